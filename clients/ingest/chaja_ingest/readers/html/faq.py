"""Finds the questions of an FAQ page by their markup, and opens the panels that hold their answers."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator

from selectolax.lexbor import LexborHTMLParser, LexborNode

from chaja_ingest.content import QUESTION_CHARS, QUESTION_LABEL, is_question, is_sentence
from chaja_ingest.readers.html.elements import (
    PLAIN,
    Build,
    build,
    neighbours,
    outermost,
    siblings,
    text_of,
    wrappers,
)

_FIELD = "+ input:not([type=radio], [type=checkbox]), + select, + textarea"
_CONTROLS = (
    f"summary, button, dt, label:not(:has({_FIELD})), "
    "[aria-expanded], [aria-controls], [data-toggle], [data-bs-toggle]"
)
_CLICKABLE = "[onclick], [role=button], a[href^='#'], a[href^='javascript:']"
_NAMED = "[class*=question i]"
_HEADINGS = "h1, h2, h3, h4, h5, h6"
_CANDIDATES = ", ".join((_CONTROLS, _HEADINGS, *PLAIN, "tr"))
_TARGETS = ("aria-controls", "data-target", "data-bs-target", "href")
# An icon's name, a date or a count may follow it.
_QUESTION_MARK = re.compile(r"[?？][\W\d]{0,20}(?:[a-z]+_[a-z_]+|add)?$")
# A `Q` in an element of its own, with no space after it.
_BADGE = re.compile(r"Q[\[가-힣]")
_ANSWER_CLASS = re.compile(r"answer|(?<![a-z])a(?![a-z])|content|body|panel|desc", re.IGNORECASE)


def mark_questions(page: LexborHTMLParser) -> None:
    """Sets the attribute `question` on each, and takes `hidden` off the panel that it opens."""
    controls = {node.mem_id for node in page.css(_CONTROLS)}
    questions = list(_questions(page, controls))
    for node in questions:
        node.attrs["question"] = ""
    for node in page.css("[question] [question]"):
        if "question" in node.attributes:
            del node.attrs["question"]
    by_id = {node.id: node for node in page.css("[id]")}
    named = {node.mem_id: [by_id[name] for name in _target_ids(node) if name in by_id] for node in questions}
    unnamed = [node for node in questions if not named[node.mem_id]]
    for panel in [*(panel for panels in named.values() for panel in panels), *_panels_beside(unnamed)]:
        for node in wrappers(panel):
            if "hidden" in node.attributes:
                del node.attrs["hidden"]


def _questions(page: LexborHTMLParser, controls: set[int]) -> Iterator[LexborNode]:
    """Elements that are built alike are all questions if enough of them ask: `취소하고 싶어요` does not."""
    alike: defaultdict[Build, dict[int, LexborNode]] = defaultdict(dict)
    unseen = {node.mem_id for node in page.css("nav *, body [hidden], body [hidden] *")}
    for inner in page.css(_CANDIDATES):
        is_control = inner.mem_id in controls
        if inner.mem_id in unseen or not 3 < len(text_of(inner)) <= QUESTION_CHARS:
            continue
        if is_control or not _holds_answer(inner):
            node = outermost(inner)
            if _stands_alone(node, is_control):
                alike[build(node)][node.mem_id] = node
    for group in alike.values():
        nodes = list(group.values())
        is_control = any(each.mem_id in controls for each in wrappers(nodes[0]))
        asking = [node for node in nodes if _asks(text_of(node), is_control or node.css_matches(_NAMED))]
        answers_too = any(next(siblings(node)).mem_id in group for node in nodes)
        enough_ask = len(asking) * (4 if is_control else 2) >= len(nodes) > (not is_control)
        may_open = is_control or asking or nodes[0].css_matches(_CLICKABLE)
        if not answers_too and (enough_ask or (may_open and _are_accordion(nodes))):
            yield from nodes
        else:
            yield from (node for node in asking if is_control or _closed_neighbours(node))


def _are_accordion(controls: list[LexborNode]) -> bool:
    """Topics such as `배송 안내` that each open sentences. A menu opens links instead."""
    panels = [_closed_neighbours(node) for node in controls if not is_sentence(text_of(node))]
    explained = sum(any(is_sentence(text_of(panel)) for panel in each) for each in panels)
    return explained > 1 and explained * 2 >= len(controls)


def _asks(text: str, is_control: bool) -> bool:
    """A control may also state a problem. One that gives an order is an ordinary button."""
    words = re.sub(r"[^\w.]+$", "", text)
    states = (
        is_control and (is_sentence(words) or words.endswith("요")) and not words.rstrip(".").endswith("세요")
    )
    is_labelled = QUESTION_LABEL.match(text) or _BADGE.match(text)
    return states or is_question(words) or bool(is_labelled or _QUESTION_MARK.search(text))


def _panels_beside(questions: list[LexborNode]) -> Iterator[LexborNode]:
    """A hidden element after a question is its answer if other questions have one like it."""
    closed = [(node, _closed_neighbours(node)) for node in questions]

    def pair(question: LexborNode, panel: LexborNode) -> tuple[Build, Build]:
        return build(question)[:3], build(panel)[:3]

    counts = Counter(each for node, panels in closed for each in {pair(node, panel) for panel in panels})
    for node, panels in closed:
        classes = [panel.attributes.get("class") or "" for panel in panels]
        fits = [
            (counts[pair(node, panel)], bool(_ANSWER_CLASS.search(names)))
            for panel, names in zip(panels, classes, strict=True)
        ]
        if fits and (
            max(fits)[0] > 1
            or node.css_matches(_NAMED)
            or (node.css_matches(_CONTROLS) and _asks(text_of(node), False))
        ):
            best = panels[fits.index(max(fits))]
            yield from (
                (each for each in panels if build(each) == build(best)) if best.tag == "dd" else [best]
            )


def _holds_answer(node: LexborNode) -> bool:
    """A short question and its short answer, in one wrapper."""
    whole = text_of(node)
    parts = map(text_of, node.css(f"p, div, dd, li, [hidden], {_CONTROLS}"))
    has_parts = not _asks(whole, False) and any(3 < len(part) < len(whole) for part in parts)
    return has_parts and (any(map(text_of, node.css("[hidden]"))) or not _closed_neighbours(node))


def _stands_alone(node: LexborNode, is_control: bool) -> bool:
    """It has something after it to be its answer, and is no part of a sentence or of a table's row."""
    following = next(siblings(node), None)
    if following is None or node.tag in ("td", "th", "thead", "tbody"):
        return False
    if node.tag == "tr":
        return bool(_closed_neighbours(node)) or len(following.css("td")) == 1 < len(node.css("td, th"))
    is_inline = node.tag in ("span", "a", "strong", "b") and not is_control
    return not is_inline or not any(each.is_text_node for each in neighbours(node))


def _closed_neighbours(question: LexborNode) -> list[LexborNode]:
    """The hidden elements after a question that has no visible answer."""
    closed = []
    for sibling in siblings(question):
        if any("hidden" in each.attributes for each in wrappers(sibling)):
            closed.append(sibling)
        elif sibling.is_element_node and _starts_next(sibling, question):
            break
        else:
            return []
    return closed


def _starts_next(sibling: LexborNode, question: LexborNode) -> bool:
    is_alike = build(sibling)[:2] == build(question)[:2] and (
        question.tag != "p" or _asks(text_of(sibling), False)
    )
    return is_alike or sibling.css_matches(f"[question], {_HEADINGS}")


def _target_ids(question: LexborNode) -> Iterator[str]:
    for node in question.css("*"):
        for name in _TARGETS:
            value = node.attributes.get(name) or ""
            if name == "aria-controls" or value.startswith("#"):
                yield from value.removeprefix("#").split()
