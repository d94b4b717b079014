"""Matches Latin and Hangul spellings of one name, such as Dyson and 다이슨, by how they can sound.

Hangul is spelt as it sounds. Latin letters are not, so each group of them has several readings, and a
search follows only the readings that some word of the collection begins with.
"""

import re
from bisect import bisect_left
from collections.abc import Mapping, Sequence
from functools import lru_cache

from embed_service.retrieval.text.hangul import jamo_table, transcribe

# One letter a sound: A is ㅓ and N is a closing ㅇ. ㅡ only pads consonants, so it is left out.
_SOUNDS = jamo_table(
    "g k n d t l m b p s s - j c c k t p h",
    "a e ya ye A e yA ye o wa we we yo u wA we wi yu - i i",
    "k k k n n n t l k m l l l p l m p p t t N t t k t p t",
)
_DOUBLED = re.compile(r"([klmnpt])\1")

# Letters, then their readings; "-" is silence.
_READINGS_TABLE = """
    a a e ei A o | e e i A - | i i ai A y | o o A a u ou | u u A yu w | y i ai y
    ai e ei | ay e ei | au o | aw o | ae e | ea i e | ee i | eo A | eu yu - | ew yu u | ey i | ie i | oa o
    oo u | ou u au A | ow o au | on n oN | oi wa | ui wi | ue u | ar A | er A eA | ir A | or A | ur A | re A
    b b p | c k s c | d d t | f p h hw | g g j k ji | h h | j j y | k k g | l l | m m | n n N | p p b
    q k kyu | r l | s s j | t t c d | v b | w w u b | x ks j kj | z j c
    bb b | cc k c | dd d | ff p | gg g | kk k | ll l | mm m | nn n | pp p | rr l | ss s | tt t | zz j c
    ch c ci k sy | ck k | dg j ji | ds j | gh - | kn n | lk k | mb m | mp m | ng N | ph p | sch sy syu
    sh sy si swi syu s | tch ci c | th s t d | ti sy | ts c | tz c | wh hw w | wo u
    ar a | or o | oor oA | air eA | our uA | ah a | oh o
"""
# Initialisms are read out letter by letter.
_LETTER_NAMES = (
    "에이 비 씨 디 이 에프 지 에이치 아이 제이 케이 엘 엠 "
    "엔 오 피 큐 알 에스 티 유 브이 더블유 엑스 와이 제트"
)
INITIALISM_LETTERS = 4
# Shorter sounds match by chance.
LEAST_SOUNDS = 4
MOST_STEPS = 2_000
CACHED_SOUNDS = 32_768

Rules = Mapping[str, Sequence[tuple[str, str]]]


@lru_cache(CACHED_SOUNDS)
def sound(hangul: str) -> str:
    return _DOUBLED.sub(r"\1", transcribe(hangul, _SOUNDS))


def _rules(pairs: Sequence[tuple[str, str]]) -> Rules:
    """Groups (from, to) pairs by the first letter of `from`. An empty `from` is in every group."""
    firsts = {"", *(source[:1] for source, _ in pairs)}
    return {first: [pair for pair in pairs if pair[0][:1] in ("", first)] for first in firsts}


_READINGS = [
    (letters, reading.strip("-"))
    for letters, *readings in map(str.split, re.split(r"[|\n]", _READINGS_TABLE.strip()))
    for reading in readings
]
_SPELT_OUT = [(chr(letter), sound(name)) for letter, name in enumerate(_LETTER_NAMES.split(), ord("a"))]
_TO_SOUNDS, _TO_LETTERS = _rules(_READINGS), _rules([pair[::-1] for pair in _READINGS])
_TO_NAMES, _FROM_NAMES = _rules(_SPELT_OUT), _rules([pair[::-1] for pair in _SPELT_OUT])


def readings(latin: str, sounds: Sequence[str]) -> set[str]:
    """Those of `sounds` (sorted) that the Latin word can be read as."""
    found = _rewrites(latin, _TO_SOUNDS, sounds)
    if len(latin) <= INITIALISM_LETTERS:
        found |= _rewrites(latin, _TO_NAMES, sounds)
    return {each for each in found if len(each) >= LEAST_SOUNDS}


def spellings(hangul: str, latin_words: Sequence[str]) -> set[str]:
    """Those of `latin_words` (sorted) that can be read as the Hangul word."""
    heard = sound(hangul)
    if len(heard) < LEAST_SOUNDS:
        return set()
    initialisms = {
        each for each in _rewrites(heard, _FROM_NAMES, latin_words) if len(each) <= INITIALISM_LETTERS
    }
    return initialisms | _rewrites(heard, _TO_LETTERS, latin_words)


def _rewrites(source: str, rules: Rules, targets: Sequence[str]) -> set[str]:
    found = set()
    pending, last = [(0, "")] if targets else [], len(targets) - 1
    seen: set[tuple[int, str]] = set()
    while pending and len(seen) < MOST_STEPS:
        at, written = pending.pop()
        for taken, given in rules.get(source[at : at + 1], ()):
            if not source.startswith(taken, at):
                continue
            nearest = targets[bisect_left(targets, prefix := written + given, 0, last)]
            if nearest.startswith(prefix) and (state := (at + len(taken), prefix)) not in seen:
                seen.add(state)
                pending.append(state)
                if state == (len(source), nearest):
                    found.add(prefix)
    return found
