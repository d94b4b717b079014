"""Hangul as letters and as keys on the standard (two-set) keyboard."""

import re

from service_kit.hangul import FINALS, INITIALS, VOWELS, compose, starting_with
from service_kit.text import normalize

# The keys of the initials, the vowels and the finals.
_KEY_ROWS = (
    "r R s e E f a q Q t T d w W c z x v g",
    "k o i O j p u P h hk ho hl y n nj np nl b m ml l",
    "r R rt s sw sg e f fr fa fq ft fx fv fg a q qt t T d w c z x v g",
)
INITIAL_KEYS, VOWEL_KEYS, FINAL_KEYS = map(str.split, _KEY_ROWS)


def jamo_table(initials: str, vowels: str, finals: str) -> dict[int, str]:
    """What to write for each jamo. Each argument is a spaced list in Unicode's order; "-" writes nothing."""
    return {
        code: value.strip("-")
        for first, values in ((0x1100, initials), (0x1161, vowels), (0x11A8, finals))
        for code, value in enumerate(values.split(), first)
    }


def transcribe(text: str, table: dict[int, str]) -> str:
    """Takes syllables apart, and writes each jamo as a `jamo_table` says."""
    return normalize("NFD", text).translate(table)


_LETTER_KEYS = dict(zip(INITIALS + VOWELS + FINALS, INITIAL_KEYS + VOWEL_KEYS + FINAL_KEYS, strict=True))
_LETTER_OF = {keys: letter for letter, keys in _LETTER_KEYS.items()}
_KEYS = jamo_table(*_KEY_ROWS) | str.maketrans(_LETTER_KEYS)
_NEEDLESS_SHIFT = re.compile("[^QWERTOP]")
_VOWEL = "|".join(sorted(VOWEL_KEYS, key=len, reverse=True))
_FINAL = "|".join(sorted(FINAL_KEYS, key=len, reverse=True))
# A consonant before a vowel opens the next syllable instead of closing this one.
_SYLLABLE_KEYS = re.compile(f"([{''.join(INITIAL_KEYS)}])({_VOWEL})(?:({_FINAL})(?!{_VOWEL}))?")
# Keys for sounds that are easily confused: plain, tense and aspirated consonants, and merged vowels.
_ALIKE = str.maketrans("RzExQvTWcoOPyib", "rreeqqtwwppphkn")

_PLACES = {
    key: complex(column + indent, row)
    for row, (keys, indent) in enumerate([("qwertyuiop", 0), ("asdfghjkl", 0.25), ("zxcvbnm", 0.75)])
    for column, key in enumerate(keys)
}


def to_keys(text: str) -> str:
    """자전거 gives wkwjsrj. An edit to the result is one slip of a finger."""
    return transcribe(text, _KEYS)


def from_keys(keys: str) -> str | None:
    """wkwjsrj gives 자전거. None unless every key ends up in a whole syllable."""
    keys = _NEEDLESS_SHIFT.sub(lambda key: key[0].lower(), keys)
    text = _SYLLABLE_KEYS.sub(_compose, keys)
    return text if re.fullmatch("[가-힣]+", text) else None


def _compose(keys: re.Match[str]) -> str:
    return compose(*(_LETTER_OF[key] for key in keys.groups() if key))


def blur(keys: str) -> str:
    """Equal for spellings that sound alike, such as 케리어 and 캐리어."""
    return keys.translate(_ALIKE).replace("hl", "np").replace("hp", "np")


def are_neighbours(one: str, other: str) -> bool:
    """Whether two keys touch on the keyboard, or are one key with and without Shift."""
    here, there = _PLACES.get(one.lower()), _PLACES.get(other.lower())
    return here is not None and there is not None and abs(here - there) < 1.3


def initials_pattern(typed: str) -> list[str] | None:
    """For each syllable that ㅈㅈㄱ or 자전ㄱ stands for, a regex. None if there is a lone vowel."""
    pattern = []
    for letter in typed:
        if letter in VOWELS:
            return None
        if letter not in _LETTER_KEYS:
            pattern.append(letter)
            continue
        # Keyboards join ㄴ and ㅈ into ㄵ, so one letter may hold two initials.
        pattern += [starting_with(_LETTER_OF[key]) for key in _LETTER_KEYS[letter]]
    return pattern
