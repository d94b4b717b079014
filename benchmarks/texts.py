"""Ever-new text of a chosen length in tokens, made of the example's words."""

import json
import random
import re
from importlib.resources import files

from embed_service.models.samples import check_texts
from embed_service.models.spec import embedder_spec
from embed_service.models.tokenizer import Tokenizer
from embed_service.settings import Settings

EXAMPLE = files("chaja_examples") / "barter"


class Texts:
    def __init__(self, model, seed=0):
        self.spec = embedder_spec(Settings(model=model))
        self._tokenizer = Tokenizer(self.spec)
        self._random = random.Random(seed)
        listings = map(json.loads, (EXAMPLE / "listings.jsonl").read_text("utf-8").splitlines())
        prose = [
            re.sub("(?s)<!--.*?-->", "", (EXAMPLE / "policy.md").read_text("utf-8")),
            *(f"{x['title']} {x['description']}" for x in listings),
        ]
        words = [word for word in " ".join(prose).split() if word != "##"]
        if self._tokenizer.vocabulary_size < 100_000:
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
