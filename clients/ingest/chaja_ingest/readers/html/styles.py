"""Applies a page's own style sheets, as far as they hide or strike text."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any

import cssselect
import tinycss2
from selectolax.lexbor import LexborHTMLParser, LexborNode, SelectolaxError

_PROPERTIES = re.compile(
    "display|visibility|opacity|transition|animation|(max-)?(height|width)|overflow(-y)?|left|top|text-indent"
    "|clip|font-size|text-decoration(-line)?"
)
_CLIPPED = re.compile(r"rect\([01px, ]+\)")
_ZERO = re.compile(r"0(\.0+)?[a-z%]*")
_OFF_SCREEN = re.compile(r"-\d{4,}px|-\d{3,}r?em")
# An inline style outranks every selector.
_INLINE = (1 << 20, 0, 0)

# Whether it is important, and its selector's specificity.
_Weight = tuple[bool, tuple[int, int, int]]


def apply_styles(page: LexborHTMLParser) -> None:
    """Sets the attribute `hidden` or `struck` on each element that its style makes so."""
    nodes: dict[int, LexborNode] = {}
    declared: defaultdict[int, list[tuple[_Weight, str, str]]] = defaultdict(list)
    for node, specificity, declarations in _matches(page):
        nodes[node.mem_id] = node
        declared[node.mem_id] += [
            ((important, specificity), name, value) for important, name, value in declarations
        ]
    for node in page.css("dialog:not([open])"):
        node.attrs["hidden"] = ""
    for key, node in nodes.items():
        style = {name: value for _, name, value in sorted(declared[key], key=lambda each: each[0])}
        # Around other elements, a font size of 0 only closes the gaps between them.
        is_shrunk = _ZERO.fullmatch(style.get("font-size", "")) and next(node.iter(), None) is None
        if _hides(style) or is_shrunk:
            node.attrs["hidden"] = ""
        if "line-through" in style.get("text-decoration", "") + style.get("text-decoration-line", ""):
            node.attrs["struck"] = ""


def _hides(style: dict[str, str]) -> bool:
    def is_zero(*names: str) -> bool:
        return any(_ZERO.fullmatch(style.get(name, "")) for name in names)

    return (
        style.get("display") == "none"
        or style.get("visibility") in ("hidden", "collapse")
        # What fades in as the page is scrolled starts out transparent.
        or (is_zero("opacity") and not style.keys() & {"transition", "animation"})
        or (is_zero("height", "max-height") and "hidden" in (style.get("overflow"), style.get("overflow-y")))
        or (is_zero("height", "max-height") and is_zero("opacity"))
        or (is_zero("width", "max-width") and style.get("overflow") == "hidden")
        or bool(_CLIPPED.fullmatch(style.get("clip", "")))
        or any(_OFF_SCREEN.fullmatch(style.get(name, "")) for name in ("left", "top", "text-indent"))
    )


def _matches(
    page: LexborHTMLParser,
) -> Iterator[tuple[LexborNode, tuple[int, int, int], list[tuple[bool, str, str]]]]:
    sheets = [node.text() for node in page.css("style") if _is_for_screen(node.attributes.get("media") or "")]
    for rule in _rules(rule for sheet in sheets for rule in tinycss2.parse_stylesheet(sheet)):
        if declarations := _declarations(rule.content):
            for selector in _selectors(rule.prelude):
                try:
                    found = page.css(selector)
                except SelectolaxError:  # A browser skips what it does not know, too.
                    continue
                specificity = _specificity(selector)
                yield from ((node, specificity, declarations) for node in found)
    for node in page.css("[style]"):
        if _PROPERTIES.search(style := (node.attributes["style"] or "").lower()):
            yield node, _INLINE, _declarations(style)


def _rules(rules: Iterable[Any]) -> Iterator[Any]:
    for rule in rules:
        if rule.type == "qualified-rule":
            yield rule
        elif _is_group(rule) and _is_for_screen(tinycss2.serialize(rule.prelude)):
            yield from _rules(tinycss2.parse_rule_list(rule.content))


def _is_group(rule: Any) -> bool:
    return (
        rule.type == "at-rule"
        and rule.lower_at_keyword in ("media", "layer", "supports")
        and bool(rule.content)
    )


def _is_for_screen(media: str) -> bool:
    """The page is read as a wide screen shows it."""
    return any(not re.search("print|max-width", query, re.IGNORECASE) for query in media.split(","))


def _selectors(tokens: list[Any]) -> list[str]:
    parts = "".join("\0" if token == "," else token.serialize() for token in tokens).split("\0")
    return [part.strip() for part in parts if not re.search("::|:before|:after", part)]


def _specificity(selector: str) -> tuple[int, int, int]:
    try:
        return cssselect.parse(selector)[0].specificity()
    except cssselect.SelectorError:
        return 0, 1, 0


def _declarations(block: Any) -> list[tuple[bool, str, str]]:
    return [
        (each.important, each.lower_name, tinycss2.serialize(each.value).strip().lower())
        for each in tinycss2.parse_blocks_contents(block, skip_comments=True)
        if each.type == "declaration" and _PROPERTIES.fullmatch(each.lower_name)
    ]
