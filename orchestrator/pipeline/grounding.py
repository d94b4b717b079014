"""Checks that what Claude quotes stands in the text it was sent."""

import re
from collections.abc import Sequence
from typing import Annotated

from pydantic import BaseModel, StringConstraints

from orchestrator.pipeline.evidence import Section
from orchestrator.pipeline.turn import Question
from orchestrator.reply import Source
from orchestrator.text import clean, squash

# A shorter quote, such as "니다.", stands in any text and supports nothing.
_SHORTEST_QUOTE = 5
_FIGURE = re.compile(
    r"(?<![\d,.])\d[\d,.]{0,15}(?:%|[만천]?원|영업일|일|시|분|주|개월|달|년|회|건|day|hour|minute|week|month|year|won)"
    r"|[$₩]\d[\d,]{0,15}"
)


class Quote(BaseModel):
    id: str = ""
    quote: str


class Draft(BaseModel):
    kind: Annotated[str, StringConstraints(to_lower=True)] = "answer"
    quotes: list[Quote] = []
    action: str = ""
    answer: str
    general_knowledge: str = ""

    @property
    def declines(self) -> bool:
        return self.kind in ("not_found", "off_topic")


def checked_sources(draft: Draft, sections: Sequence[Section]) -> list[Source] | None:
    """None if any quote is made up, since the answer may rest on that very one."""
    sources: dict[tuple[str, str], Source] = {}
    for quote in draft.quotes:
        # A quote often closes a sentence that the section goes on with.
        wanted = squash(quote.quote).strip(".…")
        named_first = sorted(sections, key=lambda section: section.id != quote.id)
        section = next((section for section in named_first if wanted in section.squashed), None)
        if wanted and section is None:
            return None
        if (
            section
            and wanted
            and (len(wanted) >= _SHORTEST_QUOTE or wanted == squash(section.text).strip(".…"))
        ):
            sources[section.id, wanted] = Source(id=section.id, title=section.title, quote=clean(quote.quote))
    return list(sources.values())


def states_new_figure(answer: str, question: Question) -> bool:
    """Small talk needs no quote, so a period, price or rate in it must come from the conversation."""
    said = squash(
        "/".join([question.summary, question.message, *(each.content for each in question.history)])
    )
    return not set(_FIGURE.findall(squash(answer))) <= set(_FIGURE.findall(said))
