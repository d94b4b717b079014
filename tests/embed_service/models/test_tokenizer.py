"""sentencepiece and the special tokens, against the `tokenizers` library."""

import random

import pytest

from embed_service.models.files import read_json
from embed_service.models.pieces import Pieces, save_pieces
from embed_service.models.spec import embedder_spec
from embed_service.models.tokenizer import GeneralSplitter, Tokenizer
from embed_service.settings import Settings
from tests.embed_service.models.loading import TEXTS
from tests.services import E5, STAND_IN

PARTS = [
    *("<s>", "</s>", "<mask>", "<unk>", "＜s＞", "＜unk＞", "▁"),
    *" \n\t\0\x85\u200d\u0301\u1100\u1161\u3000\ufeff\ufffd\U0010ffffﬁ㈜𠮷🐶",
    *("ㅋ", "ㅋㅋㅋ", "0", "000", "...", "~~~~", "(iii)"),
    *" ".join(TEXTS[:10]).split(),
]
# How other releases of transformers save the same tokenizer.
SPACES = {"type": "Replace", "pattern": {"Regex": " {2,}"}, "content": " "}
MARKS = {"type": "Metaspace", "replacement": "▁", "prepend_scheme": "always", "split": True}


def odd_texts(count):
    chance = random.Random(0)

    def part():
        anything = chr(chance.choice([chance.randrange(0xD800), chance.randrange(0xE000, 0x20000)]))
        return chance.choices([chance.choice(PARTS), " ", anything], [6, 2, 1])[0]

    return ["".join(part() for _ in range(chance.choice([0, 1, 3, 10, 10, 300]))) for _ in range(count)]


def test_sentencepiece_finds_the_same_ids_and_offsets(tmp_path):
    spec = embedder_spec(Settings(model=STAND_IN))
    saved, splitter = read_json(spec.folder / "tokenizer.json"), GeneralSplitter.load(spec)
    other = {"normalizer": {"type": "Sequence", "normalizers": [saved["normalizer"], SPACES]}}
    texts = [*TEXTS, *odd_texts(600), *(letter * count for letter in "ㅋ0." for count in range(1, 300, 7))]
    for changes in ({}, other | {"pre_tokenizer": MARKS}):
        save_pieces(saved | changes, tmp_path)
        pieces = Pieces(tmp_path)
        if changes:
            splitter.rules.normalizer = pieces.rules.normalizer
            splitter.rules.pre_tokenizer = pieces.rules.pre_tokenizer
        for text in texts:
            assert (pieces.ids([text]), pieces.ends(text)) == (splitter.ids([text]), splitter.ends(text)), (
                text
            )
        assert Tokenizer(spec, pieces).encode_pairs("환불", TEXTS) == (
            Tokenizer(spec, splitter).encode_pairs("환불", TEXTS)
        )


@pytest.mark.parametrize(
    ("model", "changes"), [(E5, {}), (STAND_IN, {"pre_tokenizer": MARKS | {"prepend_scheme": "never"}})]
)
def test_other_tokenizers_are_left_to_their_library(model, changes, tmp_path):
    save_pieces(read_json(embedder_spec(Settings(model=model)).folder / "tokenizer.json") | changes, tmp_path)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("model", [E5, STAND_IN])
def test_special_tokens_and_cuts_are_the_librarys(model):
    spec = embedder_spec(Settings(model=model, window=64))
    splitter, texts = GeneralSplitter.load(spec), [*TEXTS, *odd_texts(50)]
    tokenizer = Tokenizer(spec, splitter)
    found = tokenizer.encode(texts, "query") + tokenizer.encode_pairs("환불 <s> [SEP]", texts)
    splitter.rules.enable_truncation(64)
    expected = splitter.rules.encode_batch([spec.prefixes["query"] + text for text in texts])
    splitter.rules.enable_truncation(64, strategy="only_second")
    expected += splitter.rules.encode_batch([("환불 <s> [SEP]", text) for text in texts])
    assert [(each.ids, each.types, each.truncated) for each in found] == [
        (each.ids, each.type_ids, bool(each.overflowing)) for each in expected
    ]
