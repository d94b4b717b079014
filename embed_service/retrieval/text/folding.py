"""One written form for the many ways to write a thing. Documents and queries both pass through it."""

import re
from functools import lru_cache

from embed_service.retrieval.text.hanja import in_hangul
from embed_service.retrieval.text.tagger import NOUN_TAGS, tagged
from service_kit.quantities import read_quantities
from service_kit.quantities.numerals import NATIVE
from service_kit.text import normalize, without_invisible

CACHED_STRETCHES = 4_096

# The reader of quantities is too slow for whole documents, so it sees only what these three find.
_SCALED = re.compile(r"\d(?<![\da-z.,].)[\d,.]{0,12} ?[십백천만억][\d,.십백천만억 ]{0,24}[가-힣]{0,3}")
_NUMERALS = "일이삼사오육칠팔구십백천만"
_IN_WORDS = re.compile(
    rf"[{_NUMERALS}](?<![가-힣\d].)[{_NUMERALS}억]{{0,12}}(?: [{_NUMERALS}]{{1,8}})?"
    " ?(?:(?:개월|년|주일|인)(?=[권용])|(?:원|개월|년|주일)[가-힣]{0,3})"
)
_COUNTED = re.compile(
    f"(?=[한두세석네넉다여일아열스])(?<![가-힣]){NATIVE}"
    " ?(?:달|개|시간|살|권|벌|마리)(?![인정])[가-힣]{0,3}"
)
_MONTHS = re.compile(r"달(?:(?<=\d달)|(?<=\d 달))(?![러력])")
_VOUCHER = re.compile(r"원(?<=[\d십백천만]원)(?:권|짜리)")
# A plus that closes a number is part of a name (S24+), and one between two things is not (1+1).
_PLUS = re.compile(r"\+(?<=\d\+)(?:(?![\w+])|(?<=[a-z]\d\d\+))")
# NFKC turns the ㆍ of Korean laws into U+119E.
_DOT = re.compile("[\u119e\u2022\u2027\u2219\u22c5\u30fb]")
_SHARED_ENDING = re.compile(r"(?<![가-힣·])((?:[가-힣]·){1,4})[가-힣]([가-힣]{1,12})")


def plain(text: str) -> str:
    """One form for upper and lower case, full-width letters and decomposed Hangul."""
    return normalize("NFKC", without_invisible(text)).casefold()


def fold(text: str) -> str:
    """`plain`, with Hanja in Hangul, amounts in digits, and what signs abbreviate written out."""
    text = plain(text)
    if "+" in text:
        text = _PLUS.sub(" 플러스 ", text)
    if text.isascii():
        return text
    text = in_hangul(_DOT.sub("·", text))
    if "·" in text:
        text = _SHARED_ENDING.sub(_written_out, text)
    text = _VOUCHER.sub("원", text)
    for numerals in (_SCALED, _IN_WORDS, _COUNTED):
        text = numerals.sub(lambda stretch: _in_digits(stretch[0]), text)
    return _MONTHS.sub("개월", text)


def _written_out(found: re.Match[str]) -> str:
    """입·출금 also says 입금, but 물·음료 does not say 물료."""
    meant = (first + found[2] for first in found[1][::2])
    heads = ((each, tagged(each)[0]) for each in meant)
    return (
        "".join(f"{each} " for each, head in heads if len(head.text) > 1 and head.tag in NOUN_TAGS) + found[0]
    )


@lru_cache(CACHED_STRETCHES)
def _in_digits(stretch: str) -> str:
    for each in reversed(read_quantities(stretch)):
        stretch = f"{stretch[: each.start]}{each.number:.15g}{each.unit}{stretch[each.end :]}"
    return stretch
