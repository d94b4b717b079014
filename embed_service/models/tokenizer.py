"""Text to tokens, cut to the model's window."""

from collections.abc import Sequence
from typing import Protocol

import tokenizers

from chaja import Role
from embed_service.models.engine import Tokens
from embed_service.models.spec import ModelSpec
from service_kit.errors import StartupError


class Splitter(Protocol):
    """Finds a text's own tokens. Its settings never change, so threads can share it."""

    # Says which special tokens go around them.
    rules: tokenizers.Tokenizer

    def ids(self, texts: list[str]) -> list[list[int]]: ...

    def ends(self, text: str) -> list[int]:
        """The character offset at which each token ends."""


class GeneralSplitter:
    """For any tokenizer.json."""

    def __init__(self, rules: tokenizers.Tokenizer) -> None:
        self.rules = rules
        rules.no_padding()
        rules.no_truncation()

    @classmethod
    def load(cls, spec: ModelSpec) -> "GeneralSplitter":
        try:
            return cls(tokenizers.Tokenizer.from_file(str(spec.folder / "tokenizer.json")))
        except Exception as error:  # The library raises nothing narrower.
            raise StartupError(f"cannot read the tokenizer.json of {spec.name}: {error}") from error

    def ids(self, texts: list[str]) -> list[list[int]]:
        return [each.ids for each in self.rules.encode_batch_fast(texts, add_special_tokens=False)]

    def ends(self, text: str) -> list[int]:
        # Unlike `encode`, this lets other threads run.
        [encoding] = self.rules.encode_batch([text], add_special_tokens=False)
        return [end for _, end in encoding.offsets]


class Tokenizer:
    def __init__(self, spec: ModelSpec, splitter: Splitter | None = None) -> None:
        self._spec = spec
        self._splitter = splitter or GeneralSplitter.load(spec)
        self._single = _Template(self._splitter.rules, "a")
        self._pair = _Template(self._splitter.rules, "a", "a")
        self._room = spec.window - self._single.special_tokens
        self.token_ends = self._splitter.ends
        self.passage_budget = self._room - len(self.token_ends(spec.prefixes.get("passage", "").strip()))

    def encode(self, texts: Sequence[str], role: Role) -> list[Tokens]:
        prefix, room = self._spec.prefixes[role], self._room
        found = self._splitter.ids([prefix + text for text in texts])
        return [
            Tokens(*self._single.fill(ids[:room]), len(ids) > room, text, role)
            for text, ids in zip(texts, found, strict=True)
        ]

    def encode_pairs(self, query: str, passages: Sequence[str]) -> list[Tokens]:
        room = self._spec.window - self._pair.special_tokens
        first, *seconds = self._splitter.ids([query, *passages])
        first = first[: room // 2]
        room -= len(first)
        return [
            Tokens(*self._pair.fill(first, second[:room]), len(second) > room, passage, "passage")
            for passage, second in zip(passages, seconds, strict=True)
        ]


class _Template:
    """The special tokens around one text or a pair, and the token types, read from an example."""

    def __init__(self, rules: tokenizers.Tokenizer, first: str, second: str | None = None) -> None:
        encoding = rules.encode(first, second)
        # Each is a text's number or else a special token's id, and a token type.
        self._parts: list[tuple[int | None, int, int]] = []
        for part in zip(encoding.sequence_ids, encoding.ids, encoding.type_ids, strict=True):
            if part[0] is None or not self._parts or part[0] != self._parts[-1][0]:
                self._parts.append(part)
        self.special_tokens: int = encoding.sequence_ids.count(None)

    def fill(self, *texts: list[int]) -> tuple[list[int], list[int]]:
        ids: list[int] = []
        types: list[int] = []
        for text, special, kind in self._parts:
            part = [special] if text is None else texts[text]
            ids += part
            types += [kind] * len(part)
        return ids, types
