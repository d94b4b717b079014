"""Puts unanswered questions that ask the same thing together. The embedding service judges what is alike."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

import chaja
from orchestrator.conversations.unanswered import Question

# The start of a long message is enough to place it, and keeps each call small.
_COMPARED_CHARS = 300


@dataclass(frozen=True, slots=True)
class QuestionGroup:
    # The most asked of them.
    question: str
    count: int
    last_asked_at: datetime
    questions: list[Question]


async def group(client: chaja.AsyncClient, questions: Sequence[Question]) -> list[QuestionGroup]:
    """Takes and returns the most asked first."""
    items = {each.id: chaja.Item(each.id, text=each.question[:_COMPARED_CHARS]) for each in questions}
    left = {each.id: each for each in questions}
    groups = []
    while left:
        first = left.pop(next(iter(left)))
        others = [item for item in items.values() if item.id != first.id]
        like = set()
        if left:
            ranked = await client.rank(items[first.id].text, others, dynamic_top_k=True, listings=False)
            like = {item.id for item in ranked.items}
        members = [first, *(left.pop(key) for key in list(left) if key in like)]
        count, last = sum(each.count for each in members), max(each.last_asked_at for each in members)
        groups.append(QuestionGroup(first.question, count, last, members))
    return sorted(groups, key=lambda each: (each.count, each.last_asked_at), reverse=True)
