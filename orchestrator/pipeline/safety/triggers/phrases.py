"""The phrase syntax as regular expressions, and the form of a message that they search."""

import re
from collections.abc import Mapping

from service_kit.hangul import compose, decompose, starting_with
from service_kit.text import normalize, without_invisible

GAP_CHARS = 12

_SAME_VOWEL = {"ㅐ": "ㅔ", "ㅒ": "ㅖ", "ㅙ": "ㅚ", "ㅞ": "ㅚ"}
_SAME_FINAL = {"ㅆ": "ㅅ", "ㄶ": "ㄴ", "ㅀ": "ㄹ"}
# In text without spaces, the best sign of a word's start is the particle or ending before it.
_WORD_STARTS_AFTER = " .이가을를은는도에서데고"

# Tears (ㅠㅠ) part words as emoji do. So do Arabic ligatures, which NFKC makes up to 18 times longer.
_SEPARATOR = re.compile(r"[\W_ㅠㅜㅡ\ufdf0-\ufdff]+")
_SENTENCE_END = re.compile(r"[!?\n。！？]|(?<!\.)\.(?!\.)")
# The past tense typed as it sounds: 삼켜써 for 삼켰어.
_LINKED_PAST = re.compile("([가-힣])(?<![벌애다])써")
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
    initial, vowel, final = decompose(chr(code))
    return ord(compose(initial, _SAME_VOWEL.get(vowel, vowel), _SAME_FINAL.get(final, final)))


# 내 (my) and 네 (your) sound alike but tell who is meant.
_SPELLING = {code: _same_sound(code) for code in range(ord("가"), ord("힣") + 1) if chr(code) != "내"}


def _fold(text: str) -> str:
    return normalize("NFKC", text).casefold().translate(_SPELLING)


def normalise(message: str) -> str:
    """Folded words, with one space between them or a full stop where a sentence ends."""
    text = re.sub("['’]", "", without_invisible(message))
    text = re.sub(r"(?<=\d)\.(?=\d)", " ", text)
    text = _SEPARATOR.sub(lambda gap: "." if _SENTENCE_END.search(gap[0]) else " ", text)
    return _LINKED_PAST.sub(_unlink, _fold(text)).strip(" .") + "."


def _unlink(found: re.Match[str]) -> str:
    initial, vowel, final = decompose(found[1])
    return found[0] if final else compose(initial, vowel, "ㅅ") + "어"


def _look_behind(token: str) -> str:
    """`^` or `(<!a|b)`, checked after the syllable that follows: `re` is fastest on a leading literal."""
    syllable = token[-1] if token[-1].isalpha() else ""
    if token.startswith("^"):
        return f"{syllable}(?<![^{_WORD_STARTS_AFTER}]{syllable})"
    words = token.removesuffix(syllable)[3:-1].split("|")
    return syllable + "".join(f"(?<!{re.escape(word)}{syllable})" for word in words)


def _compiled(name: str, source: str) -> re.Pattern[str]:
    pattern = re.compile(source)
    if pattern.match(""):
        raise ValueError(f"the list {name!r} has a phrase that matches every message")
    return pattern


class Phrases:
    """Translates word lists to regular expressions."""

    def __init__(self, lists: Mapping[str, list[str]], never_skip: list[str]) -> None:
        self._lists = lists
        self._open: list[str] = []
        self._gap = ""
        stops = "|".join(map(self._phrase, never_skip)) or "(?!)"
        # An English word says about as much as a Hangul syllable or two, so it counts as one step.
        self._gap = f"(?:(?!{stops})(?>[a-z]{{1,20}}|[^.])){{0,{GAP_CHARS}}}?"

    def compile(self, name: str) -> re.Pattern[str]:
        return _compiled(name, self._source(name))

    def spelling(self, standard: str, variants: list[str]) -> tuple[re.Pattern[str], str]:
        """What to look for in a normalised message, and what to put in its place."""
        pattern = _compiled(standard, "|".join(map(self._phrase, variants)))
        return pattern, normalise(standard).rstrip(".")

    def _source(self, name: str) -> str:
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
            return f"(?:{self._source(token[1:-1])})"
        if re.fullmatch(r"~\w+", token):
            word = token[1:]
            slips = (
                word[:at] + starting_with(decompose(word[at])[0]) + word[at + 1 :] for at in range(len(word))
            )
            return f"(?:{'|'.join(slips)})"
        if "a" <= token[0] <= "z":
            ending = "[a-z]{0,8}" if token.endswith("*") else ""
            return f"{token[0]}(?<![a-z].){token[1:].rstrip('*')}{ending}(?![a-z])"
        if token[1:] == "*":
            return starting_with(*decompose(token[0])[:2])
        if token.isalnum():
            return token
        raise ValueError(f"{token!r} has no meaning in {phrase!r}")
