"""Completes the word that is being typed, from the words of the living rows."""

import re
from dataclasses import replace

import numpy as np

from embed_service.retrieval.index.keyword_index import KeywordIndex
from embed_service.retrieval.text.hangul import initials_pattern, to_keys
from embed_service.retrieval.text.passages import readable
from embed_service.retrieval.text.words import WORD_CHARS, fold, read, spelling, word
from service_kit.text import without_invisible

_LAST_WORD = re.compile(f"(?:[가-힣ㄱ-ㅣ]{{1,{WORD_CHARS}}}|[A-Za-z]{{1,{WORD_CHARS}}})$")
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
    found = completions(last[0], index) or _by_other_keys(last[0], index)
    said = {each.text for each in before}
    best: list[str] = []
    for name in sorted(found, key=lambda name: (-found[name], len(name), name)):
        if len(best) == top_k:
            break
        if name not in said and not word(name).is_verb and not name.endswith("니다"):
            best.append(name)
    usual = _usual_capitals({name: found[name] for name in best if name.isascii()}, index)
    return [(lead + usual.get(name, name), found[name]) for name in best]


def completions(typed: str, index: KeywordIndex) -> dict[str, int]:
    """The words that `typed` is on the way to, key by key, with how many documents have each."""
    if typed.isascii():
        return index.names(lambda names: names.latin_starting(typed.lower()))
    keys = to_keys(typed)
    return index.names(lambda names: names.hangul_starting(keys))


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
