"""Opens a page's closed tabs, which any visitor can read with a click."""

import re
from collections import defaultdict
from collections.abc import Iterator

from selectolax.lexbor import LexborHTMLParser, LexborNode

_TAB = re.compile(r"tab(?!l|index)", re.IGNORECASE)
_POINTER = re.compile(r"aria-controls|href|for|rel|onclick|data-.*")


def open_tabs(page: LexborHTMLParser) -> None:
    """A closed tab is named by a visible control, and stands beside an open one that is built like it."""
    if page.css_first("[hidden][id]") is None:
        return
    unseen = {node.mem_id for node in page.css("[hidden], [hidden] *")}
    by_id = {node.id: node for node in page.css("[id]")}
    rows: defaultdict[tuple[object, ...], dict[int, LexborNode]] = defaultdict(dict)
    for control in page.css("a, button, label, li, div, span"):
        for panel in (by_id[name] for name in _names(control) if name in by_id):
            if control.mem_id not in unseen and panel.parent and any(map(_says_tab, (control, panel))):
                rows[panel.parent.mem_id, panel.tag][panel.mem_id] = panel
    for row in rows.values():
        shown = {kind for key, panel in row.items() if key not in unseen for kind in _kinds(panel)}
        for panel in row.values():
            if "hidden" in panel.attributes and not shown.isdisjoint(_kinds(panel)):
                del panel.attrs["hidden"]


def _names(control: LexborNode) -> Iterator[str]:
    for name, value in control.attributes.items():
        if value and _POINTER.fullmatch(name) and (name != "href" or value.startswith(("#", "javascript:"))):
            yield from re.findall(r"[\w-]+", value)


def _says_tab(node: LexborNode) -> bool:
    """In its own attributes, or in those of the item or the list that holds it."""
    nodes = (node, node.parent, node.parent and node.parent.parent)
    return any(_TAB.search(str(each.attributes)) for each in nodes if each and each.is_element_node)


def _kinds(panel: LexborNode) -> list[str]:
    return f"{panel.attributes.get('class') or ''} {panel.attributes.get('role') or ''}".split() or [""]
