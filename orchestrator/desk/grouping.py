"""Puts unanswered questions that ask the same thing together. The embedding service scores each pair."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from statistics import median

import chaja
from orchestrator.conversations.unanswered import Question

# The start of a long message is enough to place it, and keeps each call small.
_COMPARED_CHARS = 300
# The rest of the weight is on shared words. docs/desk.md has the measurements.
_COSINE_WEIGHT = 0.7
_LEAST_LIKENESS = 0.6
_UNRELATED = [
    chaja.Item(text, text=text)
    for text in (
        "오늘 날씨가 참 좋네요",
        "What is the capital of Peru?",
        "냉장고 문이 안 닫혀요",
        "How do I bake bread?",
        "기차는 몇 시에 출발하나요?",
    )
]


@dataclass(frozen=True, slots=True)
class QuestionGroup:
    # The most asked of them.
    question: str
    count: int
    last_asked_at: datetime
    questions: list[Question]


async def group(client: chaja.AsyncClient, questions: Sequence[Question]) -> list[QuestionGroup]:
    """Takes and returns the most asked first. Each group is the questions that are like its first."""
    items = {each.id: chaja.Item(each.id, text=each.question[:_COMPARED_CHARS]) for each in questions}
    left = {each.id: each for each in questions}
    groups = []
    while left:
        first = left.pop(next(iter(left)))
        like = await _like(client, items[first.id], items.values()) if left else set()
        members = [first, *(left.pop(key) for key in list(left) if key in like)]
        count, last = sum(each.count for each in members), max(each.last_asked_at for each in members)
        groups.append(QuestionGroup(first.question, count, last, members))
    return sorted(groups, key=lambda each: (each.count, each.last_asked_at), reverse=True)


async def _like(client: chaja.AsyncClient, question: chaja.Item, items: Iterable[chaja.Item]) -> set[str]:
    """Models differ in their range of cosines, so unrelated text counts as 0, and the question as 1."""
    ranked = (await client.rank(question.text, [*items, *_UNRELATED], listings=False)).items
    cosines = defaultdict(float, {each.id: each.signals.vector or 0 for each in ranked})
    floor = median(cosines[each.id] for each in _UNRELATED)
    span = max(cosines[question.id] - floor, 1e-6)
    return {
        each.id
        for each in ranked
        if _COSINE_WEIGHT * (cosines[each.id] - floor) / span
        + (1 - _COSINE_WEIGHT) * (each.signals.coverage or 0)
        >= _LEAST_LIKENESS
    }
