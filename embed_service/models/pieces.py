"""A Unigram tokenizer.json, run by sentencepiece in an eighth of the memory that `tokenizers` needs for it.

Only the search for pieces moves. `tokenizers` still finds the special tokens, normalises and splits into
words, because the two libraries treat odd Unicode differently.
"""

import json
from collections.abc import Iterable, Iterator
from itertools import accumulate, chain, groupby
from pathlib import Path
from typing import Any

import sentencepiece
import tokenizers
from tokenizers.models import BPE

PIECES_FILE = "pieces.model"
_WORDS_FILE = "pieces.json"

# sentencepiece adds scores in single precision, where rounding would decide a tie such as 0|00 against 00|0.
# Multiples of this step add up exactly over this many words.
_SCORE_STEP = 2**-13
_RUN_WORDS = 32
# The id of every ordinary word in a tokenizer without a vocabulary.
_WORD = 0
_NOT_A_CHARACTER = "\U0010ffff"


class Pieces:
    def __init__(self, folder: Path) -> None:
        self.rules = tokenizers.Tokenizer.from_file(str(folder / _WORDS_FILE))
        self._letters = tokenizers.Tokenizer.from_file(str(folder / _WORDS_FILE))
        self._letters.model = BPE(self.rules.get_vocab(with_added_tokens=False), [], unk_token="")
        self._model = sentencepiece.SentencePieceProcessor(model_file=str(folder / PIECES_FILE))
        added = self.rules.get_added_tokens_decoder()
        self._special = {key: self._model.piece_to_id(token.content) for key, token in added.items()}
        self._unknown = self._model.id_to_piece(self._model.unk_id())

    def ids(self, texts: list[str]) -> list[list[int]]:
        runs = [list(self._runs(words)) for words in self.rules.encode_batch(texts, add_special_tokens=False)]
        found = self._search(chain(*runs), int)
        return [list(chain(*(next(found) if isinstance(run, str) else [run] for run in own))) for own in runs]

    def ends(self, text: str) -> list[int]:
        [words] = self.rules.encode_batch([text], add_special_tokens=False)
        [letters] = self._letters.encode_batch([text], add_special_tokens=False)
        runs, offsets = list(self._runs(words)), letters.offsets
        found = self._search(runs, str)
        sizes = chain(*(map(len, next(found)) if isinstance(run, str) else [1] for run in runs))
        return [offsets[count - 1][1] for count in accumulate(sizes)]

    def _search(self, runs: Iterable[str | int], kind: Any) -> Iterator[Any]:
        """Each text's pieces, in one call: after every call, this thread waits for the interpreter."""
        texts = [run for run in runs if isinstance(run, str)]
        # A call with a list starts a thread, which a lone query should not wait for.
        if len(texts) == 1:
            return iter([self._model.encode(texts[0], out_type=kind)])
        return iter(self._model.encode(texts, out_type=kind, num_threads=1) if texts else [])

    def _runs(self, words: tokenizers.Encoding) -> Iterator[str | int]:
        """Each special token's id, and the normalised text between them in runs of a few words."""
        texts, start = words.tokens, 0
        for key, group in groupby(words.ids):
            end = start + len(list(group))
            if key == _WORD:
                for first in range(start, end, _RUN_WORDS):
                    run = "".join(texts[first : min(end, first + _RUN_WORDS)])
                    # Normalising can produce "<unk>", which only `tokenizers` would read as that piece.
                    yield run.replace(self._unknown, _NOT_A_CHARACTER * len(self._unknown))
            else:
                yield from [self._special[key]] * (end - start)
            start = end


def save_pieces(tokenizer: dict[str, Any], folder: Path) -> None:
    """Writes the files that `Pieces` reads, or nothing if it cannot stand in for this tokenizer.json."""
    if not _suits(tokenizer):
        return
    from sentencepiece.sentencepiece_model_pb2 import ModelProto  # type: ignore[attr-defined]

    model, kinds = ModelProto(), ModelProto.SentencePiece
    for index, (piece, score) in enumerate(tokenizer["model"]["vocab"]):
        kind = kinds.UNKNOWN if index == tokenizer["model"]["unk_id"] else kinds.NORMAL
        model.pieces.add(piece=piece, score=round(score / _SCORE_STEP) * _SCORE_STEP, type=kind)
    rules = model.normalizer_spec
    rules.add_dummy_prefix = rules.remove_extra_whitespaces = rules.escape_whitespaces = False
    (folder / PIECES_FILE).write_bytes(model.SerializeToString())
    # A Unigram model that knows no piece returns each word whole.
    empty = {"type": "Unigram", "unk_id": _WORD, "vocab": [["", 0]]}
    words = tokenizer | {"model": empty, "padding": None, "truncation": None}
    (folder / _WORDS_FILE).write_text(json.dumps(words))


def _suits(tokenizer: dict[str, Any]) -> bool:
    """Words are joined again before the search, so each must start with a mark that no piece crosses."""
    model, splitter = tokenizer["model"], tokenizer.get("pre_tokenizer") or {}
    if not isinstance(model.get("vocab"), list) or model.get("byte_fallback") or model["unk_id"] is None:
        return False
    last_step = (splitter.get("pretokenizers") or [splitter])[-1]
    pieces = [piece for piece, _ in model["vocab"]]
    ids = {piece: index for index, piece in enumerate(pieces)}
    return (
        last_step.get("replacement") == "▁"
        and last_step.get("add_prefix_space", True)
        and last_step.get("prepend_scheme", "always") == "always"
        and "▁" in ids
        and len(ids) == len(pieces)
        and all(piece and "\0" not in piece and "▁" not in piece[1:] for piece in pieces)
        and all(ids.get(token["content"]) == token["id"] for token in tokenizer["added_tokens"])
    )
