"""Ever-new text: from files, or of a chosen length in tokens and made of the example's words."""

import json
import random
import re
import statistics
from importlib.resources import files

from embed_service.models.samples import check_texts
from embed_service.models.spec import embedder_spec
from embed_service.models.tokenizer import GeneralSplitter, Tokenizer
from embed_service.settings import Settings

EXAMPLE = files("chaja_examples") / "barter"


class Texts:
    def __init__(self, model, seed=0):
        self.spec = embedder_spec(Settings(model=model))
        splitter = GeneralSplitter.load(self.spec)
        self._tokenizer = Tokenizer(self.spec, splitter)
        self._random = random.Random(seed)
        listings = map(json.loads, (EXAMPLE / "listings.jsonl").read_text("utf-8").splitlines())
        prose = [
            re.sub("(?s)<!--.*?-->", "", (EXAMPLE / "policy.md").read_text("utf-8")),
            *(f"{x['title']} {x['description']}" for x in listings),
        ]
        words = [word for word in " ".join(prose).split() if word != "##"]
        if splitter.rules.get_vocab_size() < 100_000:
            # An English model spells Hangul letter by letter, if at all.
            words = [word for word in " ".join([*words, *check_texts()[:-1]]).split() if word.isascii()]
        self._words = [(word, len(self._tokenizer.token_ends(word))) for word in words]
        self._overhead = self.spec.window - self._tokenizer.passage_budget

    def new(self, tokens, spread=0.3):
        """As the model counts them, prefix included. Lengths vary evenly by `spread` around `tokens`."""
        chosen, room = [], self._room(tokens, spread)
        while room > 0:
            word, length = self._random.choice(self._words)
            if length <= room:
                chosen.append(word)
                room -= length
        return " ".join(chosen)

    def many(self, count, tokens, spread=0.3):
        return [self.new(tokens, spread) for _ in range(count)]

    def cut(self, text, tokens, spread=0.3):
        ends = self._tokenizer.token_ends(text)
        return text[: ends[min(self._room(tokens, spread), len(ends)) - 1]]

    def tokens(self, text):
        return min(len(self._tokenizer.token_ends(text)) + self._overhead, self.spec.window)

    def _room(self, tokens, spread):
        wanted = min(round(tokens * self._random.uniform(1 - spread, 1 + spread)), self.spec.window)
        return max(wanted - self._overhead, 1)


class Supply:
    """Texts of one kind, each given once."""

    def __init__(self, kind, paths, texts, tokens):
        self.kind, self.lengths = kind, []
        self._texts, self._tokens = texts, tokens
        self._left = sorted({text for path in paths for text in _read(path)}) if paths else None
        self._random, self._asked = random.Random(0), set()
        self._random.shuffle(self._left or [])

    def take(self, count, tokens=None):
        """With `tokens`, they are cut to between half and one and a half times that."""
        if self._left is None:
            taken = self._texts.many(count, tokens or self._tokens, spread=0.5)
        elif len(self._left) < count:
            raise SystemExit(f"too few {self.kind}; name more files, or ask for fewer rounds")
        else:
            taken = [self._left.pop() for _ in range(count)]
            taken = [self._texts.cut(text, tokens, spread=0.5) for text in taken] if tokens else taken
        self.lengths += map(self._texts.tokens, taken)
        return taken

    def query(self):
        """What a shopper types: the first words of a text that is given for nothing else."""
        while True:
            words = " ".join(self.take(1)[0].split()[: self._random.randint(2, 4)])
            if words not in self._asked:
                self._asked.add(words)
                return words

    def describe(self):
        low, *_, high = deciles = statistics.quantiles(self.lengths, n=10)
        return f"{self.kind}: median {deciles[4]:.0f} tokens, eight in ten from {low:.0f} to {high:.0f}"


def _read(path):
    lines = filter(str.strip, path.read_text("utf-8").split("\n"))
    return [json.loads(line)["text"] for line in lines] if path.suffix == ".jsonl" else lines
