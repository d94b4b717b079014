"""Text to tokens, cut to the model's window."""

from collections.abc import Sequence

import tokenizers

from chaja import Role
from embed_service.models.engine import Tokens
from embed_service.models.spec import ModelSpec
from service_kit.errors import StartupError


class Tokenizer:
    """Its settings never change after this constructor, so threads can share it."""

    def __init__(self, spec: ModelSpec, backend: tokenizers.Tokenizer | None = None) -> None:
        self._spec = spec
        self._backend = backend or _load(spec)
        self._backend.no_padding()
        self._backend.no_truncation()
        self.vocabulary_size: int = self._backend.get_vocab_size(with_added_tokens=False)
        self._room = spec.window - self._backend.num_special_tokens_to_add(False)
        self.passage_budget = self._room - len(self.token_ends(spec.prefixes.get("passage", "").strip()))

    def encode(self, texts: Sequence[str], role: Role) -> list[Tokens]:
        prefix = self._spec.prefixes[role]
        encoded = []
        for text, encoding in zip(
            texts, self._without_special_tokens([prefix + text for text in texts]), strict=True
        ):
            truncated = len(encoding) > self._room
            _cut(encoding, self._room)
            whole = self._backend.post_process(encoding)
            encoded.append(Tokens(whole.ids, whole.type_ids, truncated, text, role))
        return encoded

    def encode_pairs(self, query: str, passages: Sequence[str]) -> list[Tokens]:
        room = self._spec.window - self._backend.num_special_tokens_to_add(True)
        first, *seconds = self._without_special_tokens([query, *passages])
        _cut(first, room // 2)
        encoded = []
        for passage, second in zip(passages, seconds, strict=True):
            truncated = len(first) + len(second) > room
            _cut(second, room - len(first))
            whole = self._backend.post_process(first, second)
            encoded.append(Tokens(whole.ids, whole.type_ids, truncated, passage, "passage"))
        return encoded

    def token_ends(self, text: str) -> list[int]:
        """The character offset at which each token ends."""
        [encoding] = self._backend.encode_batch([text], add_special_tokens=False)
        return [end for _, end in encoding.offsets]

    def decode(self, ids: list[int]) -> str:
        return str(self._backend.decode(ids))

    def _without_special_tokens(self, texts: list[str]) -> list[tokenizers.Encoding]:
        return list(self._backend.encode_batch_fast(texts, add_special_tokens=False))


def _cut(encoding: tokenizers.Encoding, length: int) -> None:
    if len(encoding) > length:
        # `truncate` keeps what it removes as overflow, and encoding a pair combines every piece of both
        # overflows. Truncating twice leaves an overflow of one token.
        encoding.truncate(length + 1)
        encoding.truncate(length)


def _load(spec: ModelSpec) -> tokenizers.Tokenizer:
    try:
        return tokenizers.Tokenizer.from_file(str(spec.folder / "tokenizer.json"))
    except Exception as error:  # The library raises nothing narrower.
        raise StartupError(f"cannot read the tokenizer.json of {spec.name}: {error}") from error
