"""Completes the word that is being typed, from the words of the living rows."""

import heapq
import re
from dataclasses import replace

import numpy as np

from embed_service.retrieval.index.keyword_index import KeywordIndex
from embed_service.retrieval.index.matches import Matches
from embed_service.retrieval.text.hangul import initials_pattern, to_keys
from embed_service.retrieval.text.passages import readable
from embed_service.retrieval.text.words import WORD_CHARS, Word, fold, gaps, read, spelling, word
from service_kit.text import without_invisible

# A word this common is a fragment if one longer word makes up this share of it, as 아디다스 does of 아디.
LEAST_FRAGMENTS = 10
FRAGMENT_SHARE = 0.7
# Candidates beyond those asked for, to make up for the ones that are dropped.
SPARE = 20

_LAST_WORD = re.compile(
    f"(?:[가-힣ㄱ-ㅣ]{{1,{WORD_CHARS}}}|[A-Za-z]{{1,{WORD_CHARS}}}|[0-9]{{1,{WORD_CHARS}}})$"
)
_INITIALS = re.compile("[ㄱ-ㅎ]{2,}")


def suggest(typed: str, index: KeywordIndex, top_k: int) -> list[tuple[str, int]]:
    """`typed` with its last word completed, and how many documents hold all of that. The commonest first."""
    text = " ".join(readable(without_invisible(typed)).split())
    if not index.size or not (last := _LAST_WORD.search(text, max(0, len(text) - WORD_CHARS))):
        return []
    lead = text[: last.start()]
    before = read(fold(lead))
    if wanted := spelling(before):
        alive = np.zeros(len(index.lengths), bool)
        alive[index.holding(wanted).rows] = True
        index = replace(index, alive=alive)
    if last[0].isdecimal():
        found = _numbers(last[0], before[-1], index) if before else {}
    else:
        found = completions(last[0], index) or _by_other_keys(last[0], index)
    least = min(heapq.nlargest(top_k + SPARE, found.values()), default=0)
    leading = sorted((-count, len(name), name) for name, count in found.items() if count >= least)
    found = {name: -count for count, _, name in leading[: top_k + SPARE]}
    said = {each.text for each in before}
    best = [name for name in found if name not in said and _is_worth_showing(name, found)][:top_k]
    usual = _usual_capitals({name: found[name] for name in best if name.isascii()}, index)
    return [(lead + usual.get(name, name), found[name]) for name in best]


def completions(typed: str, index: KeywordIndex) -> dict[str, int]:
    """The words that `typed` is on the way to, key by key, with how many documents have each."""
    if typed.isascii():
        return index.names(lambda names: names.latin_starting(typed.lower()))
    keys = to_keys(typed)
    return index.names(lambda names: names.hangul_starting(keys))


def _is_worth_showing(name: str, holders: dict[str, int]) -> bool:
    if word(name).is_verb or name.endswith("니다"):
        return False
    count = holders[name]
    longer = (holders[other] for other in holders if other != name and other.startswith(name))
    return (
        count < LEAST_FRAGMENTS
        or name < "가"
        or not any(FRAGMENT_SHARE <= each / count <= 1 for each in longer)
    )


def _numbers(typed: str, previous: Word, index: KeywordIndex) -> dict[str, int]:
    """The numbers up to one digit longer that follow the word, as 13 follows 아이폰."""
    numbers = {gaps([previous, word(typed + digit)])[0]: typed + digit for digit in ["", *"0123456789"]}
    matches = Matches.of(numbers, index)
    counts = zip(matches.terms.tolist(), matches.rows_per_term().tolist(), strict=True)
    return {numbers[term]: count for term, count in counts if count}


def _by_other_keys(typed: str, index: KeywordIndex) -> dict[str, int]:
    """Reads it as initials, or as typed in the wrong layout."""
    if typed.isascii():
        return index.names(lambda names: names.hangul_starting(typed))
    if _INITIALS.fullmatch(typed):
        pattern = "".join(initials_pattern(typed) or ())
        return index.names(lambda names: names.matching(f"{pattern}.*"))
    keys = to_keys(typed).lower()
    return completions(keys, index) if len(keys) > 2 and min(typed) < "가" else {}


def _usual_capitals(holders: dict[str, int], index: KeywordIndex) -> dict[str, str]:
    """For each Latin word, the commonest way in which titles write it with capitals, if any do."""
    written = index.names(lambda names: [each for name in holders for each in names.with_capitals(name)])
    return {each.lower(): each for each in sorted(written, key=lambda each: (written[each], each))}
