"""Reads Hanja aloud, so that 契約 and 계약 are one word."""

import re
from functools import cache
from pathlib import Path

from service_kit.hangul import compose, decompose

_RUN = re.compile("[\u4e00-\u9fff]+")


def in_hangul(text: str) -> str:
    """A syllable for each character. Those with no Korean reading stay."""
    return _RUN.sub(_read, text)


@cache
def _readings() -> dict[int, str]:
    lines = Path(__file__).with_suffix(".txt").read_text("utf-8").splitlines()
    return {ord(character): line[0] for line in lines if line[0] != "#" for character in line[2:]}


def _read(run: re.Match[str]) -> str:
    syllables = list(run[0].translate(_readings()))
    for at, syllable in enumerate(syllables):
        if not "가" <= syllable <= "힣":
            continue
        initial, vowel, final = decompose(syllable)
        before, after = (_letters(syllables, near) for near in (at - 1, at + 1))
        if at == 0 and initial in "ㄴㄹ" and not run.string[run.start() - 1 : run.start()].isalnum():
            # The initial sound rule: 利用 is 이용, and 老人 is 노인.
            syllables[at] = compose("ㅇ" if vowel in "ㅑㅕㅖㅛㅠㅣ" else "ㄴ", vowel, final)
        elif syllable in "렬률" and before and before[2] in ("", "ㄴ"):
            syllables[at] = compose("ㅇ", vowel, final)
        elif run[0][at] == "不" and after and after[0] in "ㄷㅈ":
            syllables[at] = "부"
    return "".join(syllables)


def _letters(syllables: list[str], at: int) -> tuple[str, str, str] | None:
    return decompose(syllables[at]) if 0 <= at < len(syllables) and "가" <= syllables[at] <= "힣" else None
