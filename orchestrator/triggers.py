"""Messages that must get fixed guidance, recognised by word rules and no model.

The header of the bundled `emergencies.toml` documents the file. Its phrases have no unbounded repetition and
every look around a match has a fixed reach, so time is linear in the message.
"""

import re
import tomllib
import unicodedata
from bisect import bisect_left
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Literal, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError

Kind = Literal["emergency", "crisis"]
Span = tuple[int, int]

GAP_CHARS = 12
# Of the `then` words in reach only the nearest are tried, which bounds the work on repetitive text.
MAX_PARTNERS = 3

# A Hangul syllable is _FIRST + (initial * 21 + vowel) * 28 + final.
_FIRST, _FINALS, _PER_INITIAL = ord("가"), 28, 21 * 28
_SAME_VOWEL = {1: 5, 3: 7, 10: 11, 15: 11}  # ㅐ ㅔ, ㅒ ㅖ, ㅙ ㅚ ㅞ
_SAME_FINAL = {20: 19, 6: 4, 15: 8}  # ㅆ ㅅ, ㄶ ㄴ, ㅀ ㄹ
# In text without spaces, the best sign of a word's start is the particle or ending before it.
_WORD_STARTS_AFTER = " .이가을를은는도에서데고"

_INVISIBLE = re.compile("['’\u00ad\u200b-\u200d\u2060\ufeff]")
# Tears (ㅠㅠ) part words as emoji do. So do Arabic ligatures, which NFKC makes up to 18 times longer.
_SEPARATOR = re.compile(r"[\W_ㅠㅜㅡ\ufdf0-\ufdff]+")
_SENTENCE_END = re.compile(r"[!?\n。！？]|(?<!\.)\.(?!\.)")
_GUARD = re.compile(r"(?:\^|\(<![^()]+\))(?:[가-힣](?!\*))?")
_TOKEN = re.compile(_GUARD.pattern + r"|\(!|\.\.|\{\w+\}|~[가-힣]+|[a-z]+\*?|[가-힣]\*|.", re.DOTALL)
_SYMBOLS = {
    "(": "(?:",
    "(!": "(?!",
    ")": ")",
    "|": "|",
    " ": "[ .]?",
    ".": r"\.",
    "#": r"\d{1,4}",
    "$": r"(?!\w)",
}


def _same_sound(code: int) -> int:
    initial, rest = divmod(code - _FIRST, _PER_INITIAL)
    vowel, final = divmod(rest, _FINALS)
    vowel, final = _SAME_VOWEL.get(vowel, vowel), _SAME_FINAL.get(final, final)
    return _FIRST + initial * _PER_INITIAL + vowel * _FINALS + final


# 내 (my) and 네 (your) sound alike but tell who is meant.
_SPELLING = {code: _same_sound(code) for code in range(_FIRST, ord("힣") + 1) if chr(code) != "내"}


def _fold(text: str) -> str:
    return unicodedata.normalize("NFKC", text).casefold().translate(_SPELLING)


def _normalise(message: str) -> str:
    """Folded words, with one space between them or a full stop where a sentence ends."""
    text = _INVISIBLE.sub("", message)
    text = re.sub(r"(?<=\d)\.(?=\d)", " ", text)
    text = _SEPARATOR.sub(lambda gap: "." if _SENTENCE_END.search(gap[0]) else " ", text)
    return _fold(text).strip(" .") + "."


def _syllables_like(syllable: str, block: int) -> str:
    first = ord(syllable) - (ord(syllable) - _FIRST) % block
    return f"[{chr(first)}-{chr(first + block - 1)}]"


def _look_behind(token: str) -> str:
    """`^` or `(<!a|b)`, checked after the syllable that follows: `re` is fastest on a leading literal."""
    syllable = token[-1] if token[-1].isalpha() else ""
    if token.startswith("^"):
        return f"{syllable}(?<![^{_WORD_STARTS_AFTER}]{syllable})"
    words = token.removesuffix(syllable)[3:-1].split("|")
    return syllable + "".join(f"(?<!{re.escape(word)}{syllable})" for word in words)


class _Phrases:
    """Translates the file's word lists to regular expressions."""

    def __init__(self, lists: Mapping[str, list[str]], never_skip: list[str]) -> None:
        self._lists = lists
        self._open: list[str] = []
        self._gap = ""
        stops = "|".join(map(self._phrase, never_skip)) or "(?!)"
        self._gap = f"(?:(?!{stops})[^.]){{0,{GAP_CHARS}}}?"

    def source(self, name: str) -> str:
        if not self._lists.get(name):
            raise ValueError(f"the word list {name!r} is missing or empty")
        if name in self._open:
            raise ValueError(f"the word list {name!r} includes itself")
        self._open.append(name)
        source = "|".join(map(self._phrase, self._lists[name]))
        self._open.pop()
        return source

    def _phrase(self, phrase: str) -> str:
        depth, parts = 0, []
        for token in _TOKEN.findall(_fold(phrase).strip()):
            depth += (token in ("(", "(!")) - (token == ")")
            if depth < 0:
                break
            parts.append(self._token(token, phrase))
        if depth:
            raise ValueError(f"the brackets in {phrase!r} do not pair up")
        return "".join(parts)

    def _token(self, token: str, phrase: str) -> str:
        if token in _SYMBOLS:
            return _SYMBOLS[token]
        if token == "..":
            return self._gap
        if _GUARD.fullmatch(token):
            return _look_behind(token)
        if re.fullmatch(r"\{\w+\}", token):
            return f"(?:{self.source(token[1:-1])})"
        if re.fullmatch(r"~\w+", token):
            word = token[1:]
            slips = (
                word[:at] + _syllables_like(word[at], _PER_INITIAL) + word[at + 1 :]
                for at in range(len(word))
            )
            return f"(?:{'|'.join(slips)})"
        if "a" <= token[0] <= "z":
            ending = "[a-z]{0,8}" if token.endswith("*") else ""
            return f"{token[0]}(?<![a-z].){token[1:].rstrip('*')}{ending}(?![a-z])"
        if token[1:] == "*":
            return _syllables_like(token[0], _FINALS)
        if token.isalnum():
            return token
        raise ValueError(f"{token!r} has no meaning in {phrase!r}")


class _Table(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class _Cue(_Table):
    words: str
    where: Literal["before", "after", "inside", "near", "anywhere"]
    within: int = Field(1, ge=0, le=200)


class _Exception(_Cue):
    other_sentences: bool = False
    unless_between: str | None = None
    unless: list[_Cue] = Field(default_factory=list)


class _Rule(_Table):
    name: str
    kind: Kind = "emergency"
    find: str
    then: str | None = None
    within: int = Field(30, ge=0, le=200)
    needs: list[_Cue] = Field(default_factory=list)
    exceptions: list[str] = Field(default_factory=list)


class _File(_Table):
    rules: list[_Rule] = Field(min_length=1)
    exceptions: dict[str, _Exception] = Field(default_factory=dict)
    words: dict[str, list[str]]
    never_skip: list[str] = Field(default_factory=list)

    def lists_in_use(self) -> set[str]:
        names = {name for rule in self.rules for name in (rule.find, rule.then)}
        names |= {cue.words for rule in self.rules for cue in rule.needs}
        for exception in self.exceptions.values():
            names |= {exception.words, exception.unless_between, *(cue.words for cue in exception.unless)}
        return {name for name in names if name is not None}


class _Scan:
    """One message. Each word list is searched for at most once, and only if a rule gets that far."""

    def __init__(self, message: str, patterns: Mapping[str, re.Pattern[str]]) -> None:
        self._text = _normalise(message)
        self._patterns = patterns
        self._found: dict[str, list[Span]] = {}

    def matches(self, rule: _Rule) -> Iterator[Span]:
        for start, end in self._spans(rule.find):
            if rule.then is None:
                yield start, end
            else:
                for _, last in islice(self._starting(rule.then, end, end + rule.within), MAX_PARTNERS):
                    yield start, last

    def has(self, cue: _Cue, match: Span) -> bool:
        return bool(self._cues(cue, match))

    def excuses(self, exception: _Exception, match: Span) -> bool:
        for cue in self._cues(exception, match):
            between = self._text[min(cue[1], match[1]) : max(cue[0], match[0])]
            if "." in between and not exception.other_sentences:
                continue
            stretch = (cue[1], match[1] - 1) if cue[0] < match[0] else (match[0], cue[0])
            if not (exception.unless_between and self._starting(exception.unless_between, *stretch)):
                return not any(self.has(other, match) for other in exception.unless)
        return False

    def _cues(self, cue: _Cue, match: Span) -> list[Span]:
        start, end = match
        if cue.where == "anywhere":
            return self._spans(cue.words)[:1]
        if cue.where == "after":
            return self._starting(cue.words, end, end + cue.within)
        if cue.where == "inside":
            return self._starting(cue.words, start, end - 1)
        # A cue's reach counts from its end, so look back far enough to find where a long one starts.
        last = start - 1 if cue.where == "before" else end + cue.within
        spans = self._starting(cue.words, start - cue.within - 3 * GAP_CHARS, last)
        return [span for span in spans if span[1] >= start - cue.within]

    def _starting(self, words: str, first: int, last: int) -> list[Span]:
        spans = self._spans(words)
        return spans[bisect_left(spans, (first, 0)) : bisect_left(spans, (last + 1, 0))]

    def _spans(self, words: str) -> list[Span]:
        if words not in self._found:
            spans = self._found[words] = []
            # Matches may overlap, so that one which is excused cannot swallow the next.
            while found := self._patterns[words].search(self._text, spans[-1][0] + 1 if spans else 0):
                spans.append(found.span())
                if found.start() == len(self._text):
                    break
        return self._found[words]


@dataclass(frozen=True)
class Trigger:
    name: str
    kind: Kind


class Triggers:
    def __init__(self, file: _File) -> None:
        for rule in file.rules:
            if unknown := set(rule.exceptions) - set(file.exceptions):
                raise ValueError(f"the rule {rule.name!r} names an unknown exception, {min(unknown)!r}")
        phrases = _Phrases(file.words, file.never_skip)
        self._patterns = {name: re.compile(phrases.source(name)) for name in sorted(file.lists_in_use())}
        for name, pattern in self._patterns.items():
            if pattern.match(""):
                raise ValueError(f"the word list {name!r} has a phrase that matches every message")
        self._rules = sorted(file.rules, key=lambda rule: rule.kind != "crisis")
        self._exceptions = file.exceptions

    @classmethod
    def load(cls, path: Path | str) -> Self:
        """Read a rules file. Raises ValueError, naming the file and its fault."""
        try:
            return cls(_File.model_validate(tomllib.loads(Path(path).read_text(encoding="utf-8-sig"))))
        except ValidationError as error:
            faults = (f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}" for fault in error.errors())
            raise ValueError(f"{path}: {'; '.join(faults)}") from None
        except (OSError, ValueError) as error:
            raise ValueError(f"{path}: {error}") from None

    def match(self, message: str) -> Trigger | None:
        """The first rule that the message sets off, crisis rules being tried before the others."""
        scan = _Scan(message, self._patterns)
        for rule in self._rules:
            for match in scan.matches(rule):
                if all(scan.has(cue, match) for cue in rule.needs) and not any(
                    scan.excuses(self._exceptions[name], match) for name in rule.exceptions
                ):
                    return Trigger(rule.name, rule.kind)
        return None
