"""Authors' comments, which are never indexed."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace

from chaja_ingest.content import Line
from chaja_ingest.errors import FileError
from chaja_ingest.marks import MARKER, is_marked
from chaja_ingest.text import tidy

UNCLOSED_COMMENT = "a comment starts with <!-- and is never closed with -->"
# Word turns the two hyphens into a dash.
_COMMENT_EDGE = re.compile("(<!(?:--|[–—])|(?:--|[–—])>)")


def without_comments(lines: Iterable[Line]) -> Iterator[Line]:
    """Drops <!-- comments -->, in any format and across lines. `<!-- [internal] -->` stays as a mark."""
    inside = False
    for line in lines:
        if (not inside and "<!" not in line.text) or (line.level and inside and is_marked(line.text)):
            yield line
            continue
        kept = []
        for piece in _COMMENT_EDGE.split(line.text):
            if _COMMENT_EDGE.fullmatch(piece) and piece.endswith(">") == inside:
                inside = not inside
            elif not inside or MARKER.fullmatch(piece.strip()):
                kept.append(piece)
        if text := tidy(" ".join(kept)):
            yield replace(line, text=text)
    if inside:
        raise FileError(UNCLOSED_COMMENT)
