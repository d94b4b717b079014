"""The grounded agent: evidence, Claude, the quote check, and a second look before it refuses."""

from dataclasses import dataclass

import chaja
from orchestrator import metrics
from orchestrator.claude.requests import Request, build_request
from orchestrator.config.schema import AssistantConfig
from orchestrator.errors import ClaudeFailure
from orchestrator.pipeline import phrases
from orchestrator.pipeline.agents.briefing import Briefing
from orchestrator.pipeline.agents.specialist_prompt import specialist_prompt
from orchestrator.pipeline.checks.figures import PriceCheck, adds_a_figure
from orchestrator.pipeline.checks.grounding import Draft, checked_sources
from orchestrator.pipeline.checks.streaming import stream_once_checked
from orchestrator.pipeline.checks.validator import Rejection, reviewed
from orchestrator.pipeline.claude_calls import ClaudeCalls
from orchestrator.pipeline.evidence import quoting
from orchestrator.pipeline.evidence.records import RECORDS_ID
from orchestrator.pipeline.evidence.retriever import Evidence, Retriever, Section
from orchestrator.pipeline.evidence.sections import first_look, second_look, top_sections
from orchestrator.pipeline.turn import Emit, Outcome, fixed_reply
from orchestrator.reply import Reply
from orchestrator.text import clean, paragraphs


@dataclass(frozen=True, slots=True)
class _NoAnswer:
    """Claude found nothing, or its draft failed a check. Wider evidence might do better."""

    # The draft's start may have reached the client, and the next draft must not be joined to it.
    partly_streamed: bool = False


async def respond(
    briefing: Briefing,
    claude: ClaudeCalls,
    retriever: Retriever,
    *,
    topic: str | None = None,
    emit: Emit = None,
) -> Outcome:
    config, cited = claude.config, set[str]()
    # The validator must see a whole reply before the user sees any of it.
    emit = None if config.validator else emit
    try:
        first = evidence = await first_look(retriever, topic)
    except chaja.ChajaError as error:
        return Outcome(retriever.unavailable(error))

    async def attempt(step: str, rejected: Rejection | None, emit: Emit) -> Reply | _NoAnswer:
        sections = evidence.sections
        if briefing.records:
            sections = [*sections, Section(RECORDS_ID, config.texts.records, briefing.records.text)]
        prices = PriceCheck(sections, briefing.asked)
        on_text = stream_once_checked(emit, sections, prices) if emit else None
        request = request_for(config, briefing, evidence, rejected)
        draft = await claude.ask(step, request, Draft, on_text=on_text)
        return await _checked(draft, sections, prices, retriever)

    async def write(rejected: Rejection | None) -> Reply:
        nonlocal evidence
        reply = await attempt("answer", rejected, emit)
        if (
            isinstance(reply, _NoAnswer)
            and evidence is first
            and (wider := await second_look(retriever, first))
        ):
            evidence = wider
            claude.trace.usage.second_looks += 1
            metrics.SECOND_LOOKS.labels(config.name).inc()
            reply = await attempt("second_look", rejected, None if reply.partly_streamed else emit)
        if isinstance(reply, _NoAnswer):
            return fixed_reply(config, "not_found")
        cited.update(source.id for source in reply.sources)
        return reply

    try:
        return Outcome(await reviewed(write, briefing.asked, claude, needs_review=True), first.revision)
    except ClaudeFailure:
        # If only the validator failed, the sections that the unchecked answer cited are the ones to quote.
        if relevant := [section for section in evidence.sections if section.id in cited]:
            to_quote = Evidence([], query=briefing.asked.message, relevant=relevant)
            return Outcome(await quoting.after_failure(retriever, to_quote))
        return Outcome(await quoting.after_failure(retriever, None if first.whole else first))
    except chaja.ChajaError as error:
        return Outcome(retriever.unavailable(error))


def request_for(
    config: AssistantConfig, briefing: Briefing, evidence: Evidence, rejected: Rejection | None = None
) -> Request:
    sections = None if evidence.whole else [section.for_prompt() for section in evidence.sections]
    data = {"sections": sections} | briefing.for_prompt(rejected)
    return build_request(config, specialist_prompt(config), data, briefing.asked.history, evidence.whole)


async def _checked(
    draft: Draft, sections: list[Section], prices: PriceCheck, retriever: Retriever
) -> Reply | _NoAnswer:
    config = retriever.config
    if draft.kind == "off_topic":
        return fixed_reply(config, "not_found")
    if draft.kind == "not_found":
        return _NoAnswer()

    sources, answer = checked_sources(draft, sections), clean(draft.answer)
    if sources is None or (sources and prices.is_invented(answer, [source.quote for source in sources])):
        metrics.UNSUPPORTED.labels(config.name).inc()
        return _NoAnswer(partly_streamed=bool(sources))
    is_small_talk = not sources and await _is_small_talk(draft, retriever)
    if config.specialist.general_knowledge and not is_small_talk:
        general = clean(draft.general_knowledge)
        if not sources:
            answer, general = "", paragraphs(answer, general)
        answer = paragraphs(answer, general and f"{config.texts.general_knowledge} {general}")
    elif not sources and not is_small_talk:
        metrics.UNSUPPORTED.labels(config.name).inc()
        return _NoAnswer()
    action = config.action_named(draft.action)
    return Reply(
        answer=answer, action=action, reason="answered", agent=config.specialist.name, sources=sources
    )


async def _is_small_talk(draft: Draft, retriever: Retriever) -> bool:
    """Small talk needs no quote, so that label must not carry a claim about the policy."""
    if draft.kind != "small_talk" or adds_a_figure(draft.answer, retriever.asked):
        return False
    is_question = phrases.is_plain_question(retriever.asked.message)
    return not (is_question and (await top_sections(retriever, 1)).matches_well)
