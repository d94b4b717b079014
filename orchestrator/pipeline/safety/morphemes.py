"""Finds phrases in a text by whole morphemes, whatever the spacing, particles and conjugation."""

import re
import threading
from collections.abc import Iterable, Iterator
from itertools import accumulate
from typing import NamedTuple

import mecab_ko

from orchestrator.text import sentence_spans
from service_kit.text import normalize, without_invisible

Span = tuple[int, int]


class _Morpheme(NamedTuple):
    text: str
    tag: str


_SENTENCE_END = _Morpheme(".", "SF")
# The tags of endings and particles start with these.
_GRAMMAR = ("E", "J")
_DICTIONARY_ENDING = re.compile("(?<!니)다$")
_NOT_A_LETTER = re.compile(r"[^가-힣a-z0-9]+")
# The past tense is often typed with ㅅ for ㅆ, which the tagger does not know.
_PAST_TENSE = str.maketrans(
    "엇앗햇졋렷켯겻혓쳣왓됫됬겟잇엿줫셧갓낫쌋", "었았했졌렸켰겼혔쳤왔됐됐겠있였줬셨갔났쌌"
)
# Words that are often typed as they sound: 않먹어요, 죽고시퍼, 죽을려고.
_MISSPELT = {
    re.compile(r"않(?= ?[먹마좋나쉬움싸누멈보돼되])"): "안",
    re.compile(r"(?<=[고구])\s?(?:시[퍼포]|싶퍼|십어)"): " 싶어",
    re.compile(r"(?<=[고구])\s?(?:싶[따당]|십[다따]|시프다)"): " 싶다",
    re.compile(r"구(?= ?싶)"): "고",
    re.compile(r"(?<=기)\s?(?:시러|실어)"): " 싫어",
    re.compile(r"(?<=[운힘력이도])\s?업(?=[어고구네습는])"): " 없",
    re.compile(r"을려(?=[고구다])"): "으려",
}
# The dictionary spells one ending in several ways.
_ENDINGS = str.maketrans("았였아여ㅏㅓ\u11ab\u11af\u1106\u1107", "었었어어어어ㄴㄹㅁㅂ")
_DIGITS = str.maketrans("123456789", "0" * 9)
# They stand inside a phrase without changing it: 숨을 (잘) 못 쉬다.
_FILLERS = re.compile(
    "잘|너무|좀|조금|많이|엄청|아예|전혀|제대로|막|다|또|정말|진짜|그냥|거의|도통|일절|자꾸|되게|넘|확|콱|더|이제"
)
_SHORT_NEGATION = {"않": "안", "못하": "못", "못": "못"}
# A condition is no denial: 자해 안 하면 못 견뎌.
_DENIED_AFTER = re.compile(
    "(?:증상|증세)?[은는이가도을를]?(?:없(?!어[지져졌질])|아니|안[하해했])(?!으?면|이|고는)"
    "|하?[지진][는도]?않(?!으면|고는)"
)

_tagger = mecab_ko.Tagger()
_tagger_lock = threading.Lock()


def _tagged(sentence: str) -> list[list[str]]:
    """For each morpheme, its text and then mecab-ko-dic's fields."""
    letters = without_invisible(normalize("NFKC", sentence)).casefold().replace("'", "").replace("’", "")
    letters = _NOT_A_LETTER.sub(" ", letters).translate(_PAST_TENSE).translate(_DIGITS)
    for misspelt, word in _MISSPELT.items():
        letters = misspelt.sub(word, letters)
    with _tagger_lock:
        lines = _tagger.parse(letters).splitlines()[:-1]
    return [line.replace("\t", ",").split(",") for line in lines]


def _as_written(tagged: list[list[str]]) -> list[_Morpheme]:
    # In a misspelt run of Korean words, any syllable may start one.
    return [
        _Morpheme(piece, tag) for text, tag, *_ in tagged for piece in (text if tag == "UNKNOWN" else [text])
    ]


def _in_dictionary_form(tagged: list[list[str]]) -> list[_Morpheme]:
    """Stems and endings, without particles: 피를 토했어 is 피, 토하, 었, 어.

    A compound is taken apart (전신마비), and 먹지 않아 is read as 안 먹어.
    """
    found: list[_Morpheme] = []
    for written, whole_tag, *_, kind, _, _, expression in tagged:
        parts = expression if kind in ("Inflect", "Compound", "Preanalysis") else f"{written}/{whole_tag}"
        for text, tag, *_ in (part.split("/") for part in parts.split("+")):
            if text in _SHORT_NEGATION and len(found) > 1 and found[-1].text in ("지", "질"):
                found[-2:] = [_Morpheme(_SHORT_NEGATION[text], "MAG"), found[-2]]
            elif tag.startswith("E"):
                # 먹여 and 죽여 are other verbs than 먹어 and 죽어.
                is_causative = text[0] in "여였" and bool(found) and found[-1].text in ("먹", "죽")
                found.append(_Morpheme("이" * is_causative + text.translate(_ENDINGS), tag))
            elif text == "가" and found and found[-1].text in ("내", "제"):
                # Without its particle, 제가 would be found in 수면제.
                found.append(_Morpheme(text, tag))
            elif not tag.startswith("J") and not (tag == "MAG" and _FILLERS.fullmatch(text)):
                found.append(_Morpheme(text, tag))
    return found


# The tagger sometimes takes a word's last syllable for a particle (포도 as 포 and 도), so both are searched.
_FORMS = (_in_dictionary_form, _as_written)


class Phrases:
    """A phrase that ends in the dictionary's 다 stands for every ending.

    One that holds a filler needs it: 다 끝내고 싶다 is not 끝내고 싶다.
    """

    def __init__(self, phrases: Iterable[str]) -> None:
        forms = {
            "".join(each.text for each in form(_tagged(phrase)))
            for phrase in phrases
            for form in ([_as_written] if any(map(_FILLERS.fullmatch, phrase.split())) else _FORMS)
        }
        self.forms = sorted({_DICTIONARY_ENDING.sub("", form) for form in forms} - {""})
        self.longest = max(map(len, self.forms), default=0)


def readings(text: str) -> list["Reading"]:
    sentences = [_tagged(text[start:end]) for start, end in sentence_spans(text)]
    return [
        Reading([each for tagged in sentences for each in (*form(tagged), _SENTENCE_END)]) for form in _FORMS
    ]


class Reading:
    """A text as its morphemes. A span counts their letters."""

    def __init__(self, morphemes: list[_Morpheme]) -> None:
        self._letters = "".join(each.text for each in morphemes)
        edges = list(accumulate((len(each.text) for each in morphemes), initial=0))
        self._ends = set(edges)
        # No phrase starts at an ending: 해 보자 해 does not hold 자해.
        self._starts = {
            at for at, each in zip(edges, morphemes, strict=False) if not each.tag.startswith(_GRAMMAR)
        }

    def find(self, phrases: Phrases, within: Span | None = None) -> Iterator[Span]:
        """Where the text says one of the phrases, and does not deny it ("안 토해요", "경련은 없어요")."""
        first, last = within or (0, len(self._letters))
        for form in phrases.forms:
            start = self._letters.find(form, max(first, 0), last)
            while start >= 0:
                end = start + len(form)
                if start in self._starts and end in self._ends and not self._is_denied(start, end):
                    yield start, end
                start = self._letters.find(form, start + 1, last)

    def has(self, phrases: Phrases, within: Span | None = None) -> bool:
        return any(self.find(phrases, within))

    def has_beside(self, phrases: Phrases, span: Span, gap: int = 0) -> bool:
        """Whether one of the phrases overlaps the span, or is at most `gap` letters from it."""
        found = self.find(phrases, self.sentence_around(span, phrases.longest + gap))
        return any(start - gap <= span[1] and span[0] <= end + gap for start, end in found)

    def sentence_around(self, span: Span, letters: int) -> Span:
        """At most this many letters to each side."""
        first, last = max(span[0] - letters, 0), span[1] + letters
        before = self._letters.rfind(_SENTENCE_END.text, first, span[0])
        after = self._letters.find(_SENTENCE_END.text, span[1], last)
        return max(first, before + 1), last if after < 0 else after

    def _is_denied(self, start: int, end: int) -> bool:
        follows_not = start - 1 in self._starts and self._letters[start - 1] == "안"
        return follows_not or bool(_DENIED_AFTER.match(self._letters, end))
