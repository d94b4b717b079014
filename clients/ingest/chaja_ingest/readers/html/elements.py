"""An element's text, its neighbours and its build, by which a page's repeated parts are found."""

from collections.abc import Iterator

from selectolax.lexbor import LexborNode

from chaja_ingest.content import QUESTION_CHARS
from chaja_ingest.marks import MARKER
from chaja_ingest.text import tidy

PLAIN = ("p", "div", "span", "a", "li", "strong", "b")
_STATES = frozenset(("active", "open", "on", "show", "collapsed", "is-open", "is-active"))

# An element's tag, classes and place: the same for every question of one list.
Build = tuple[object, ...]


def text_of(node: LexborNode) -> str:
    text = " ".join(node.text().split())
    return tidy(MARKER.sub("", text)) if len(text) <= 2 * QUESTION_CHARS else text


def siblings(node: LexborNode, direction: str = "next") -> Iterator[LexborNode]:
    """Those that hold text, from the nearest on."""
    sibling = node
    while (sibling := getattr(sibling, direction)) is not None:
        if not sibling.is_comment_node and sibling.tag not in ("script", "style") and sibling.text().strip():
            yield sibling


def neighbours(node: LexborNode) -> list[LexborNode]:
    return [each for direction in ("prev", "next") if (each := next(siblings(node, direction), None))]


def outermost(node: LexborNode) -> LexborNode:
    while (parent := node.parent) and parent.tag != "body" and not neighbours(node):
        node = parent
    return node


def build(node: LexborNode) -> Build:
    classes = frozenset((node.attributes.get("class") or "").split()) - _STATES
    # Only its place tells a bare question from an answer of the same tag.
    leads = not classes and node.tag in PLAIN and next(siblings(node, "prev"), None) is None
    return node.tag, classes, node.parent and node.parent.tag, leads


def wrappers(panel: LexborNode) -> list[LexborNode]:
    """The panel, and the elements inside it that hold all of its text."""
    text = text_of(panel)
    return [each for each in panel.css("*") if text_of(each) == text] if panel.is_element_node else []
