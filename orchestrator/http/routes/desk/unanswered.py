"""The questions that found no answer, and putting them right."""

from typing import Annotated, Any

from aiohttp import web
from pydantic import BaseModel, Field

import chaja
from chaja.limits import PHRASING_CHARS
from orchestrator import limits
from orchestrator.conversations import unanswered
from orchestrator.conversations.unanswered import Question
from orchestrator.desk import grouping
from orchestrator.desk.knowledge import sections
from orchestrator.errors import ApiError
from orchestrator.http.bodies import Body, Text
from orchestrator.http.routing import Routes
from orchestrator.http.state import CHAT, desk_for, retrieval_for
from orchestrator.pipeline.assistant import Assistant
from orchestrator.reply import Reply

routes = Routes("unanswered")

# A section has room for 64, and the rest of a large group adds little.
_PINS_AT_ONCE = 8


class UnansweredQuestions(BaseModel):
    questions: list[Question]


class QuestionGroups(BaseModel):
    groups: list[grouping.QuestionGroup]
    # Different questions that were too rare to be among those grouped.
    not_shown: int


class QuestionsBody(Body):
    ids: list[str] = Field(min_length=1, max_length=limits.GROUPED_QUESTIONS)


class _LessonBody(QuestionsBody):
    # To pin in place of the users' own words.
    phrasings: list[Annotated[Text, Field(max_length=PHRASING_CHARS)]] | None = Field(
        None, min_length=1, max_length=_PINS_AT_ONCE
    )


class PickBody(_LessonBody):
    section_id: str


class AnswerBody(_LessonBody):
    text: Text
    title: Text | None = None
    metadata: dict[str, Any] = Field(default_factory=dict)


class Lesson(BaseModel):
    section: chaja.Document
    question: str
    reply: Reply


@routes.get("/v1/assistants/{name}/unanswered")
async def list_unanswered(
    request: web.Request,
    assistant: Assistant,
    limit: Annotated[int, Field(ge=1, le=limits.UNANSWERED_QUESTIONS)] = 100,
) -> UnansweredQuestions:
    """List questions that found no answer, most asked first."""
    questions = await desk_for(request).store.read(unanswered.most_asked, assistant.config, limit)
    return UnansweredQuestions(questions=questions)


@routes.get("/v1/assistants/{name}/unanswered/groups")
async def group_unanswered(
    request: web.Request,
    assistant: Assistant,
    limit: Annotated[int, Field(ge=1, le=limits.GROUPED_QUESTIONS)] = 200,
) -> QuestionGroups:
    """List the most asked of them, with like ones together."""
    store = desk_for(request).store
    questions = await store.read(unanswered.most_asked, assistant.config, limit)
    rest = await store.read(unanswered.count, assistant.config.name) - len(questions)
    groups = await grouping.group(retrieval_for(request), questions)
    return QuestionGroups(groups=groups, not_shown=max(rest, 0))


@routes.post("/v1/assistants/{name}/unanswered/pick")
async def pick_section(request: web.Request, assistant: Assistant, body: PickBody) -> Lesson:
    """Pin questions to the section that answers them."""
    return await _teach(request, assistant, await _find(request, assistant, body.ids), body, body.section_id)


@routes.post("/v1/assistants/{name}/unanswered/answer")
async def write_answer(request: web.Request, assistant: Assistant, body: AnswerBody) -> Lesson:
    """Store an answer to questions as a new section."""
    questions = await _find(request, assistant, body.ids)
    title = body.title or _phrasings(questions, body)[0]
    collection, metadata = assistant.config.collection, _findable(assistant, body.metadata)
    section_id = await sections.write(retrieval_for(request), collection, title, body.text, metadata)
    return await _teach(request, assistant, questions, body, section_id)


@routes.post("/v1/assistants/{name}/unanswered/dismiss")
async def dismiss_unanswered(request: web.Request, assistant: Assistant, body: QuestionsBody) -> None:
    """Delete several questions."""
    await _delete(request, assistant, await _find(request, assistant, body.ids))


@routes.delete("/v1/assistants/{name}/unanswered/{question_id}")
async def delete_unanswered(request: web.Request, assistant: Assistant, question_id: str) -> None:
    """Delete one question."""
    await _delete(request, assistant, await _find(request, assistant, [question_id]))


async def _find(request: web.Request, assistant: Assistant, ids: list[str]) -> list[Question]:
    return await desk_for(request).store.read(unanswered.with_ids, assistant.config, ids)


async def _delete(request: web.Request, assistant: Assistant, questions: list[Question]) -> None:
    store = desk_for(request).store
    await store.write(unanswered.delete, assistant.config.name, questions)
    await store.erase_deleted()


def _phrasings(questions: list[Question], body: _LessonBody) -> list[str]:
    return body.phrasings or [
        " ".join(each.question.split())[:PHRASING_CHARS] for each in questions[:_PINS_AT_ONCE]
    ]


def _findable(assistant: Assistant, metadata: dict[str, Any]) -> dict[str, Any]:
    """A section without the profile filter's key is left out for every profile."""
    narrowing = assistant.config.retrieval.profile_filter
    if not narrowing or metadata.get(narrowing.field) not in (None, ""):
        return metadata
    if not narrowing.shared:
        raise ApiError(400, f"give metadata.{narrowing.field}, by which this assistant chooses sections")
    return metadata | {narrowing.field: narrowing.shared[0]}


async def _teach(
    request: web.Request, assistant: Assistant, questions: list[Question], body: _LessonBody, section_id: str
) -> Lesson:
    collection, question = assistant.config.collection, questions[0].question
    section = await sections.pin(retrieval_for(request), collection, section_id, _phrasings(questions, body))
    await _delete(request, assistant, questions)
    reply = await request.app[CHAT].try_out(assistant, question)
    return Lesson(section=section, question=question, reply=reply)
