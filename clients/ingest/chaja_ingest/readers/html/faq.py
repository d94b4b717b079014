"""Finds the questions of an FAQ page by their markup, and opens the panels that hold their answers."""

import re
from collections import defaultdict
from collections.abc import Iterator

from selectolax.lexbor import LexborHTMLParser, LexborNode

from chaja_ingest.content import QUESTION_CHARS, QUESTION_LABEL, is_question, is_sentence
from chaja_ingest.marks import MARKER
from chaja_ingest.text import tidy

_CONTROLS = "summary, button, dt, label, [aria-expanded], [aria-controls], [data-toggle], [data-bs-toggle]"
_CANDIDATES = f"{_CONTROLS}, h1, h2, h3, h4, h5, h6, p, div, span, a, li, strong, b"
_TARGETS = ("aria-controls", "data-target", "data-bs-target", "href")
_SIGNS = re.compile(r"[^\w?？.]+$|(?<=[?？]) ?[a-z_]+$")
_STATES = frozenset(("active", "open", "on", "show", "collapsed", "is-open", "is-active"))


def mark_questions(page: LexborHTMLParser) -> None:
    """Sets the attribute `question` on each, and takes `hidden` off the panel that it opens."""
    controls = {node.mem_id for node in page.css(_CONTROLS)}
    questions = list(_questions(page, controls))
    for node in questions:
        node.attrs["question"] = ""
    by_id = {node.id: node for node in page.css("[id]")}
    beside = []
    for node in questions:
        named = [by_id[name] for name in _target_ids(node) if name in by_id]
        for panel in named:
            _reveal(panel)
        if not named and (closed := _closed_neighbour(node)):
            beside.append((node, closed))
    for node, closed in beside:
        # One hidden element after one plain question may be anything.
        if len(beside) > 1 or node.css_matches(_CONTROLS):
            _reveal(closed)


def _questions(page: LexborHTMLParser, controls: set[int]) -> Iterator[LexborNode]:
    """Elements that are built alike are all questions if enough of them ask: `취소하고 싶어요` does not."""
    alike: defaultdict[tuple[object, ...], dict[int, tuple[LexborNode, str]]] = defaultdict(dict)
    for inner in page.css(_CANDIDATES):
        text = _text(inner)
        if (
            3 < len(text) <= QUESTION_CHARS
            and not _is_closed(inner)
            and (inner.mem_id in controls or not _holds_answer(inner))
        ):
            node = _outermost(inner)
            if _stands_alone(node, inner.mem_id in controls):
                alike[_build(node)][node.mem_id] = node, _SIGNS.sub("", text)
    for group in alike.values():
        nodes = [node for node, _ in group.values()]
        is_control = any(each.mem_id in controls for each in _wrappers(nodes[0]))
        asking = [
            node
            for node, text in group.values()
            if is_question(text) or QUESTION_LABEL.match(text) or (is_control and is_sentence(text))
        ]
        answers_too = any(each.mem_id in group for node in nodes if (each := next(_following(node), None)))
        if not answers_too and len(asking) * (4 if is_control else 2) >= len(nodes) > (not is_control):
            yield from nodes
        elif is_control:
            yield from asking
        else:
            yield from (node for node in asking if _closed_neighbour(node))


def _text(node: LexborNode) -> str:
    text = " ".join(node.text().split())
    return tidy(MARKER.sub("", text)) if len(text) <= 2 * QUESTION_CHARS else text


def _holds_answer(node: LexborNode) -> bool:
    """A short question and its short answer, in one wrapper."""
    whole = _text(node)
    parts = map(_text, node.css(f"p, div, dd, li, [hidden], {_CONTROLS}"))
    return not is_question(whole) and any(3 < len(part) < len(whole) for part in parts)


def _outermost(node: LexborNode) -> LexborNode:
    while (parent := node.parent) and parent.tag != "body" and _text(parent) == _text(node):
        node = parent
    return node


def _stands_alone(node: LexborNode, is_control: bool) -> bool:
    """It has something after it to be its answer, and is no part of a sentence or of a table's row."""
    siblings = node.parent.iter(include_text=True) if node.parent else ()
    if node.tag in ("td", "th", "tr") or next(_following(node), None) is None:
        return False
    is_inline = node.tag in ("span", "a", "strong", "b") and not is_control
    return not is_inline or not any(each.is_text_node and _text(each) for each in siblings)


def _build(node: LexborNode) -> tuple[object, ...]:
    classes = frozenset((node.attributes.get("class") or "").split()) - _STATES
    before = node.prev
    while before is not None and (before.is_comment_node or not before.text().strip()):
        before = before.prev
    return node.tag, classes, node.parent and node.parent.tag, not classes and before is None


def _following(node: LexborNode) -> Iterator[LexborNode]:
    sibling = node.next
    while sibling is not None:
        if not sibling.is_comment_node and sibling.tag not in ("script", "style") and sibling.text().strip():
            yield sibling
        sibling = sibling.next


def _is_closed(node: LexborNode | None) -> bool:
    while node is not None and node.tag != "body":
        if node.tag == "nav" or "hidden" in node.attributes:
            return True
        node = node.parent
    return False


def _wrappers(panel: LexborNode) -> list[LexborNode]:
    """The panel, and the elements inside it that hold all of its text."""
    return [each for each in panel.css("*") if _text(each) == _text(panel)] if panel.is_element_node else []


def _closed_neighbour(question: LexborNode) -> LexborNode | None:
    """The hidden element after a question that has no visible answer."""
    closed = None
    for sibling in _following(question):
        if sibling.tag == question.tag and is_question(_text(sibling)):
            break
        is_shown = sibling.is_element_node and "hidden" not in sibling.attributes
        if is_shown and sibling.css_matches("[question], h1, h2, h3, h4, h5, h6"):
            break
        if not any("hidden" in each.attributes for each in _wrappers(sibling)):
            return None
        closed = closed or sibling
    return closed


def _target_ids(question: LexborNode) -> Iterator[str]:
    for node in question.css("*"):
        for name in _TARGETS:
            value = node.attributes.get(name) or ""
            if name == "aria-controls" or value.startswith("#"):
                yield from value.removeprefix("#").split()


def _reveal(panel: LexborNode) -> None:
    for node in _wrappers(panel):
        if "hidden" in node.attributes:
            del node.attrs["hidden"]
