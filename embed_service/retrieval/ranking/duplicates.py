"""Recognises hits that repeat the evidence of a better one."""

import re
from collections.abc import Sequence, Set
from dataclasses import dataclass
from functools import cached_property, lru_cache

from embed_service.retrieval.text.words import Word, fold, read

# The share of content terms that two copies have in common.
LEAST_OVERLAP = 0.8
# Hits past this many are checked only for exact copies, as comparing every pair takes quadratic time.
MOST_COMPARED = 50

_NUMBER = re.compile(
    r"\d+(?:[.,]\d+)*|하루|이틀|사흘|나흘|닷새|열흘|보름|(?<![가-힣])[일이삼사오육칠팔구십백천]{1,8}(?=만\s?원|\s?원|주일|개월|년)"
    r"|(?<![가-힣])(?:한|두|세|네|다섯|여섯|일곱|여덟|아홉|열|스무)(?=\s|[번개달명살])"
    r"|\b(?:one|two|three|four|five|six|seven|eight|nine|ten|twelve|once|twice|hundred|thousand)\b"
)
_NEGATION = re.compile(
    r"[않없못]|아[니닙닌님닐]|안\s?[되돼됩된됨]|금지|제외|마[세십]|말아|(?<![가-힣])(?:안(?![내전녕])|[불미무비](?=[가-힣]{2})|불가)"
    r"|n['’]t\b|\b(?:no|not|never|cannot|without|none|neither|except)\b|\b(?:non|un|in|dis)(?=-?[a-z]{5})"
)


@lru_cache(maxsize=512)
def _content(text: str) -> frozenset[int]:
    """Cached, as the same few sections are the hits of most questions."""
    return frozenset(term for word in read(fold(text)) for term in word.content)


@dataclass(frozen=True)
class Evidence:
    text: str

    @cached_property
    def facts(self) -> tuple[list[str], list[str]]:
        """What must agree exactly: the numbers, and the negations."""
        folded = fold(self.text)
        negations = [found.replace(" ", "") for found in _NEGATION.findall(folded)]
        return [number.replace(",", "") for number in _NUMBER.findall(folded)], negations

    @property
    def content(self) -> Set[int]:
        return _content(self.text)

    def repeats(self, other: "Evidence", asked: Set[int] = frozenset()) -> bool:
        """`asked` holds the query's terms: a text that adds one of them is new."""
        shared = len(self.content & other.content)
        either = len(self.content) + len(other.content) - shared
        # The added 1 is stricter on short texts, where a single word changes the meaning.
        if not shared or (shared != either and shared < LEAST_OVERLAP * (either + 1)):
            return self.text == other.text
        return self.facts == other.facts and not (self.content - other.content) & asked


class Shown:
    """The evidence of the hits so far."""

    def __init__(self, query: Sequence[Word]) -> None:
        self._asked = {term for word in query for term in word.content}
        self._texts: set[str] = set()
        self._evidence: list[Evidence] = []

    def add_if_new(self, text: str) -> bool:
        if text in self._texts:
            return False
        self._texts.add(text)
        if len(self._evidence) < MOST_COMPARED:
            evidence = Evidence(text)
            if any(evidence.repeats(other, self._asked) for other in self._evidence):
                return False
            self._evidence.append(evidence)
        return True
