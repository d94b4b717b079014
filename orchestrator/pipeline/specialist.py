"""The grounded agent: evidence, Claude, the quote check, and a second look before it refuses."""

from collections.abc import Callable

from pydantic_core import from_json

import chaja
from orchestrator import metrics
from orchestrator.claude import prompts
from orchestrator.claude.requests import Request, build_request, paragraphs
from orchestrator.errors import ClaudeFailure
from orchestrator.pipeline import evidence as gather
from orchestrator.pipeline import phrases, quoting, validator
from orchestrator.pipeline.evidence import Evidence, Section
from orchestrator.pipeline.figures import PriceCheck, adds_a_figure, without_unfinished_price
from orchestrator.pipeline.grounding import Draft, checked_sources
from orchestrator.pipeline.turn import Turn
from orchestrator.reply import Reply
from orchestrator.text import clean


async def respond(turn: Turn, topic: str | None = None) -> Reply:
    if not turn.assistant.claude:
        return phrases.courtesy(turn) or await quoting.without_claude(turn, turn.fixed_reply("not_found"))
    cited: set[str] = set()
    try:
        first = evidence = await gather.first_look(turn, topic)

        async def write(rejected: validator.Rejection | None) -> Reply:
            nonlocal evidence
            reply = await _answer(turn, "answer", evidence, rejected)
            if reply is None and evidence is first and (wider := await gather.second_look(turn, first)):
                evidence = wider
                turn.usage.second_looks += 1
                metrics.SECOND_LOOKS.labels(turn.config.name).inc()
                reply = await _answer(turn, "second_look", evidence, rejected)
            cited.update(source.id for source in (reply.sources if reply else ()))
            return reply or turn.fixed_reply("not_found")

        return await validator.reviewed(turn, write, needs_review=True)
    except ClaudeFailure:
        # If only the validator failed, the sections that the unchecked answer cited are the ones to quote.
        if sections := [section for section in evidence.sections if section.id in cited]:
            return await quoting.after_failure(
                turn, Evidence([], query=turn.question.message, relevant=sections)
            )
        return await quoting.after_failure(turn, None if first.whole else first)
    except chaja.ChajaError as error:
        return gather.unavailable(turn, error)


def request_for(turn: Turn, evidence: Evidence, rejected: validator.Rejection | None = None) -> Request:
    sections = None if evidence.whole else [section.for_prompt() for section in evidence.sections]
    data = {"sections": sections} | turn.context(rejected)
    prompt = prompts.specialist(turn.config)
    return build_request(turn.config, prompt, data, turn.question.history, evidence.whole)


async def _answer(
    turn: Turn, step: str, evidence: Evidence, rejected: validator.Rejection | None
) -> Reply | None:
    """None when wider evidence might do better."""
    config, sections = turn.config, evidence.sections
    if turn.records:
        sections = [*sections, Section(prompts.RECORDS_ID, config.texts.records, turn.records.text)]
    prices = PriceCheck(sections, turn.question)
    on_text = (
        _stream_once_checked(turn.emit, sections, prices) if turn.emit and not config.validator else None
    )
    draft = await turn.ask_claude(step, request_for(turn, evidence, rejected), Draft, on_text=on_text)
    if draft.kind == "off_topic":
        return turn.fixed_reply("not_found")
    if draft.kind == "not_found":
        return None

    sources, answer = checked_sources(draft, sections), clean(draft.answer)
    if sources is None:
        supported = False
    elif sources and prices.is_invented(answer, [source.quote for source in sources]):
        # This answer's start may have been streamed, and the next one must not be joined to it.
        supported, turn.emit = False, None
    elif not sources and await _is_small_talk(turn, draft):
        supported = True
    elif config.specialist.general_knowledge:
        supported, general = True, clean(draft.general_knowledge)
        if not sources:
            answer, general = "", paragraphs(answer, general)
        answer = paragraphs(answer, general and f"{config.texts.general_knowledge} {general}")
    else:
        supported = bool(sources)
    if not supported:
        metrics.UNSUPPORTED.labels(config.name).inc()
        return None
    action = turn.action(draft.action)
    return Reply(
        answer=answer, action=action, reason="answered", agent=config.specialist.name, sources=sources or []
    )


async def _is_small_talk(turn: Turn, draft: Draft) -> bool:
    """Small talk needs no quote, so that label must not carry a claim about the policy."""
    if draft.kind != "small_talk" or adds_a_figure(draft.answer, turn.question):
        return False
    is_question = phrases.is_plain_question(turn.question.message)
    return not (is_question and (await gather.top_sections(turn, 1)).matches_well)


def _stream_once_checked(
    emit: Callable[[str], None], sections: list[Section], prices: PriceCheck
) -> Callable[[str], None]:
    """Passes the answer on as it grows, but only after complete quotes that stand in the sections."""
    sent, supported = "", None

    def on_text(text: str) -> None:
        nonlocal sent, supported
        try:
            fields = from_json(text, allow_partial="trailing-strings")
            draft = Draft.model_validate(fields)
        except ValueError:
            return
        if supported is None:
            before = list(fields)[: list(fields).index("answer")]
            complete = "kind" in before and "quotes" in before
            supported = complete and not draft.declines and bool(checked_sources(draft, sections))
        answer = without_unfinished_price(clean(draft.answer))
        supported = supported and not prices.is_invented(answer, [each.quote for each in draft.quotes])
        if supported and answer != sent and answer.startswith(sent):
            emit(answer[len(sent) :])
            sent = answer

    return on_text
