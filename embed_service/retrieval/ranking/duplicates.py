"""Recognises hits that repeat the evidence of a better one."""

import re
from collections.abc import Sequence, Set
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from embed_service.retrieval.index.arrays import Halves
from embed_service.retrieval.index.corpus import cosines
from embed_service.retrieval.text.words import Word, fold, read

# A quick first test, which near copies pass on any model.
LEAST_COSINE = 0.8
# The share of content terms that two copies have in common.
LEAST_OVERLAP = 0.8
MOST_COMPARED = 4

_NUMBER = re.compile(
    r"\d+(?:[.,]\d+)*|하루|이틀|사흘|나흘|닷새|열흘|보름|(?<![가-힣])[일이삼사오육칠팔구십백천]{1,8}(?=만\s?원|\s?원|주일|개월|년)"
    r"|(?<![가-힣])(?:한|두|세|네|다섯|여섯|일곱|여덟|아홉|열|스무)(?=\s|[번개달명살])"
    r"|\b(?:one|two|three|four|five|six|seven|eight|nine|ten|twelve|once|twice|hundred|thousand)\b"
)
_NEGATION = re.compile(
    r"[않없못]|아[니닙닌님닐]|안\s?[되돼됩된됨]|금지|제외|마[세십]|말아|(?<![가-힣])(?:안(?![내전녕])|[불미무비](?=[가-힣]{2})|불가)"
    r"|n['’]t\b|\b(?:no|not|never|cannot|without|none|neither|except)\b|\b(?:non|un|in|dis)(?=-?[a-z]{5})"
)


@dataclass(frozen=True)
class Evidence:
    text: str
    vector: Halves

    @cached_property
    def facts(self) -> tuple[list[str], list[str]]:
        """What must agree exactly: the numbers, and the negations."""
        folded = fold(self.text)
        negations = [found.replace(" ", "") for found in _NEGATION.findall(folded)]
        return [number.replace(",", "") for number in _NUMBER.findall(folded)], negations

    @cached_property
    def content(self) -> set[int]:
        return {term for word in read(fold(self.text)) for term in word.content}

    def repeats(self, other: "Evidence", asked: Set[int] = frozenset()) -> bool:
        """`asked` holds the query's terms: a text that adds one of them is new."""
        if self.text == other.text:
            return True
        if self.facts != other.facts or not self.content or (self.content - other.content) & asked:
            return False
        shared, either = len(self.content & other.content), len(self.content | other.content)
        # The added 1 is stricter on short texts, where a single word changes the meaning.
        return shared == either or shared >= LEAST_OVERLAP * (either + 1)


class Shown:
    """The evidence of the hits so far."""

    def __init__(self, query: Sequence[Word]) -> None:
        self._asked = {term for word in query for term in word.content}
        self._evidence: list[Evidence] = []

    def add_if_new(self, evidence: Evidence) -> bool:
        closeness = cosines(np.array([other.vector for other in self._evidence]), evidence.vector).tolist()
        close = sorted(
            ((cosine, at) for at, cosine in enumerate(closeness) if cosine >= LEAST_COSINE), reverse=True
        )
        if any(evidence.repeats(self._evidence[at], self._asked) for _, at in close[:MOST_COMPARED]):
            return False
        self._evidence.append(evidence)
        return True
