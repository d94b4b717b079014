"""Cuts a document's lines into sections."""

import re
from itertools import pairwise

from chaja_ingest.comments import without_comments
from chaja_ingest.content import Line, is_question, is_sentence
from chaja_ingest.drafts import Draft, Drafts
from chaja_ingest.errors import FileError
from chaja_ingest.exclusions import Exclusions, name_key
from chaja_ingest.marks import is_marked, refuse_stray_mark, stray_mark
from chaja_ingest.sections.headings import LEGAL, Heading
from chaja_ingest.sections.internal import hidden_headings
from chaja_ingest.sections.review import doubts
from chaja_ingest.sections.table_of_contents import without_contents

_TITLE_LINE_CHARS = 40
_FOOTNOTE = re.compile(r"\[\^[^\]\s]+\]")


def split_sections(lines: list[Line], file_title: str, exclusions: Exclusions) -> Drafts:
    lines, headings = without_contents(list(without_comments(lines)))
    hidden = hidden_headings(headings, exclusions)
    starts = [heading.line for heading in headings] + [len(lines)]
    result = Drafts(left_out=[each.title for each, hide in zip(headings, hidden, strict=True) if hide])
    spans = list(zip(headings, starts[1:], hidden, strict=True))
    cited = _footnotes([line for heading, end, hide in spans if hide for line in lines[heading.line : end]])
    bodies = [
        (heading, [heading.rest] * bool(heading.rest) + _texts(lines[heading.line + 1 : end], cited))
        for heading, end, hide in spans
        if not hide
    ]
    preamble = _texts(lines[: starts[0]], cited)
    for title, body in [(file_title, preamble), *((heading.title, body) for heading, body in bodies)]:
        refuse_stray_mark("\n".join(body), f"in “{title}”")
        _refuse_unrecognised_heading(body, title, exclusions)
    if preamble and not (headings and _is_title_line(preamble)):
        result.drafts.append(Draft(file_title, "\n".join(preamble), phrasings=_phrasings(lines[: starts[0]])))
    ends = dict(pairwise(starts))
    kept = [heading for heading, _ in bodies]
    for index, (title, (heading, body)) in enumerate(zip(_titles(kept), bodies, strict=True)):
        has_children = index + 1 < len(kept) and kept[index + 1].rank > heading.rank
        # A heading with nothing under it may be the fact itself, such as a phone number.
        if body or (heading.kind == "styled" and not has_children and _states_a_fact(heading.label)):
            phrasings = _phrasings(lines[heading.line : ends[heading.line]])
            result.drafts.append(Draft(title, "\n".join(body) or heading.title, phrasings=phrasings))
    if len(unanswered := [each.title for each, body in bodies if not body and is_question(each.title)]) > 1:
        result.warnings.append(
            f"{len(unanswered)} questions have no answer under them, from “{unanswered[0]}” on"
        )
    result.warnings += doubts(result.drafts)
    return result


def _phrasings(lines: list[Line]) -> tuple[str, ...]:
    phrasings = tuple(each for line in lines for each in line.phrasings)
    refuse_stray_mark("\n".join(phrasings), "in its phrasings")
    return phrasings


def _footnotes(lines: list[Line]) -> tuple[str, ...]:
    """How the Markdown footnotes that these lines cite begin."""
    return tuple({f"{label}:" for line in lines for label in _FOOTNOTE.findall(line.text)})


def _texts(lines: list[Line], internal_footnotes: tuple[str, ...]) -> list[str]:
    return [line.text for line in lines if not line.text.startswith(internal_footnotes)]


def _is_title_line(lines: list[str]) -> bool:
    return len(lines) == 1 and len(lines[0]) <= _TITLE_LINE_CHARS and not _states_a_fact(lines[0])


def _states_a_fact(text: str) -> bool:
    return is_sentence(text) or any(map(str.isdigit, text))


def _refuse_unrecognised_heading(body: list[str], title: str, exclusions: Exclusions) -> None:
    for text in body:
        if (
            len(text) <= _TITLE_LINE_CHARS
            and not _states_a_fact(text)
            and "|" not in text
            and is_marked(text)
        ):
            raise stray_mark(text, f"in “{title}”")
    # The name may match in another file of the run, which must not let this one through.
    for name in set(exclusions.names) - exclusions.matched_names:
        key = name_key(name)
        for text in body:
            if key and len(text) <= len(name) + 20 and key in name_key(text) and not is_sentence(text):
                raise FileError(
                    f"“{text}” (in “{title}”) is not a recognised heading, so it cannot be excluded; "
                    "make it a heading, or do not exclude it from this file"
                )


def _titles(headings: list[Heading]) -> list[str]:
    """Puts the parents that say what a section is about before its own title: `환불 > 기간`.

    The document's title, its chapters and the name of its first set of articles add nothing to that.
    """
    outermost = min((heading.rank for heading in headings[1:]), default=0)
    parents: list[Heading] = []
    main_terms = None
    titles = []
    for index, heading in enumerate(headings):
        while parents and _closes(heading, parents[-1]):
            parents.pop()
        shown = parents[-1:] if heading.kind in LEGAL else parents[-2:]
        if heading.kind == "article" and main_terms is None:
            main_terms = shown
        titles.append(" > ".join(each.title for each in (*([] if shown == main_terms else shown), heading)))
        is_document_title = index == 0 and heading.rank < outermost and not heading.number
        if not is_document_title and heading.kind not in ("chapter", "clause"):
            parents.append(heading)
    return titles


def _closes(heading: Heading, parent: Heading) -> bool:
    """Legal numbering counts for more than heading levels: no article holds an article or an annex."""
    if heading.kind in LEGAL and parent.kind in ("article", heading.kind):
        return True
    if heading.kind in LEGAL and parent.kind == "part":
        return 0 < heading.level < parent.level
    return parent.rank >= heading.rank
