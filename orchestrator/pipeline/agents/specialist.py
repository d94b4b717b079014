"""The grounded agent: evidence, Claude, the quote check, a second look, and the validator."""

from dataclasses import dataclass, field

import chaja
from orchestrator import metrics
from orchestrator.claude.requests import Request, build_request
from orchestrator.config.schema import AssistantConfig
from orchestrator.errors import ClaudeFailure
from orchestrator.pipeline import phrases
from orchestrator.pipeline.agents import hand_over
from orchestrator.pipeline.agents.briefing import Briefing
from orchestrator.pipeline.agents.specialist_prompt import specialist_prompt
from orchestrator.pipeline.checks.grounding import Draft, checked_sources
from orchestrator.pipeline.checks.streaming import AnswerStream
from orchestrator.pipeline.checks.validator import Rejection, reviewed
from orchestrator.pipeline.claude_calls import ClaudeCalls
from orchestrator.pipeline.evidence import quoting
from orchestrator.pipeline.evidence.records import RECORDS_ID
from orchestrator.pipeline.evidence.retriever import Evidence, Retriever, Section
from orchestrator.pipeline.evidence.sections import first_look, second_look
from orchestrator.pipeline.turn import Emit, Outcome, fixed_reply
from orchestrator.reply import Reply, Source
from orchestrator.text import clean, paragraphs


async def respond(
    briefing: Briefing,
    claude: ClaudeCalls,
    retriever: Retriever,
    *,
    topic: str | None = None,
    emit: Emit = None,
) -> Outcome:
    # With a `[validator]` table, the small model sees a whole reply before the user sees any of it.
    stream = AnswerStream(emit, briefing.asked) if emit and not claude.config.validator else None
    try:
        writer = _Writer(briefing, claude, retriever, stream, await first_look(retriever, topic))
    except chaja.ChajaError as error:
        return Outcome(retriever.unavailable(error))
    try:
        reply, revision = await _checked_reply(writer)
    except ClaudeFailure:
        reply, revision = await quoting.after_failure(retriever, writer.cited), ""
    except chaja.ChajaError as error:
        reply, revision = retriever.unavailable(error), ""
    return Outcome(reply, revision, frozenset(writer.dangers))


def request_for(
    config: AssistantConfig, briefing: Briefing, evidence: Evidence, rejected: Rejection | None = None
) -> Request:
    sections = None if evidence.is_whole else [section.for_prompt() for section in evidence.sections]
    data = {"sections": sections, "today": config.today} | briefing.for_prompt(rejected)
    return build_request(config, specialist_prompt(config), data, briefing.asked.history, evidence.prefix)


@dataclass(slots=True)
class _Writer:
    """Writes one turn's drafts, and keeps what a fallback needs of them."""

    briefing: Briefing
    claude: ClaudeCalls
    retriever: Retriever
    stream: AnswerStream | None
    evidence: Evidence
    has_looked_again: bool = False
    cited: list[Source] = field(default_factory=list)
    sections_sent: dict[str, Section] = field(default_factory=dict)
    dangers: set[str] = field(default_factory=set)

    async def write(self, rejected: Rejection | None) -> Reply | Outcome:
        """An Outcome is a fixed text, which needs no review."""
        reply = await self._draft("answer", rejected)
        # The documents may say how to report a threat, but nothing in them is worth delaying the helpline.
        may_look = not self.has_looked_again and "self_harm" not in self.dangers
        if isinstance(reply, Reply) and reply.is_unanswered and may_look:
            self.has_looked_again = True
            if wider := await second_look(self.retriever, self.evidence):
                self.evidence = wider
                self.claude.trace.usage.second_looks += 1
                metrics.SECOND_LOOKS.labels(self.claude.config.name).inc()
                second = await self._draft("second_look", rejected)
                # Half an answer is better than none.
                if not reply.sources or (isinstance(second, Reply) and second.sources):
                    return second
        return reply

    async def _draft(self, step: str, rejected: Rejection | None) -> Reply | Outcome:
        config, records, sections = self.claude.config, self.briefing.records, self.evidence.sections
        self.sections_sent.update({section.id: section for section in sections})
        if records:
            sections = [*sections, Section(RECORDS_ID, config.texts.records, records.text)]
        request = request_for(config, self.briefing, self.evidence, rejected)
        on_text = self.stream.listener(sections) if self.stream else None
        draft = await self.claude.ask(step, request, Draft, on_text=on_text)
        self.dangers |= draft.dangers
        if draft.kind == "hand_over":
            return Outcome(hand_over.reply(config))
        reply = _as_reply(draft, sections, config)
        self.cited = reply.sources or self.cited
        return reply


async def _checked_reply(writer: _Writer) -> tuple[Reply, str]:
    """The reply, and the revision if it may be cached."""
    config, asked, revision = writer.claude.config, writer.briefing.asked, writer.evidence.revision
    reply, verdict = await reviewed(
        writer.write, asked, writer.claude, writer.briefing.records, writer.sections_sent
    )
    if isinstance(reply, Outcome):
        return reply.reply, ""
    if verdict == "rejected" and writer.cited:
        return quoting.quotation(config, writer.cited), ""
    if verdict == "rejected":
        return fixed_reply(config, "blocked" if config.validator else "not_found"), ""
    # No rule can tell whether small talk holds a claim, so a section that matches speaks in its place.
    if verdict == "unchecked" and not reply.sources and not phrases.is_courtesy(asked.message):
        reply = (await quoting.without_claude(writer.retriever, reply)).reply
    if reply.reason == "partial":
        answer = paragraphs(reply.answer, config.texts.partial)
        action = "contact_support" if reply.action == "none" else reply.action
        reply = reply.model_copy(update={"answer": answer, "action": action})
    return reply, revision if verdict == "passed" else ""


def _as_reply(draft: Draft, sections: list[Section], config: AssistantConfig) -> Reply:
    refusal = fixed_reply(config, "not_found")
    if "threat" in draft.dangers and (action := config.action_named(draft.action)) != "none":
        refusal = refusal.model_copy(update={"action": action})
    if draft.kind in ("not_found", "threat", "off_topic"):
        return refusal.model_copy(update={"off_topic": draft.kind == "off_topic"})
    sources, answer = checked_sources(draft, sections), clean(draft.answer)
    needs_quotes = draft.kind not in ("small_talk", "clarify")
    if needs_quotes and config.specialist.general_knowledge:
        general = clean(draft.general_knowledge)
        if not sources:
            answer, general = "", paragraphs(answer, general)
        answer = paragraphs(answer, general and f"{config.texts.general_knowledge} {general}")
    elif needs_quotes and not sources:
        sources = None
    if sources is None:
        metrics.UNSUPPORTED.labels(config.name).inc()
        return refusal
    if not answer and not config.validator:
        raise ClaudeFailure("empty")
    return Reply(
        answer=answer,
        action=config.action_named(draft.action),
        reason="partial" if draft.partial and needs_quotes else "answered",
        agent=config.specialist.name,
        sources=sources,
    )
