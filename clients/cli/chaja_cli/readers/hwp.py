"""An HWP 5 file's body. Memos and hidden comments stay behind.

The records are walked here because general extractors move tables out of their sections and publish memos.
"""

import io
import re
import struct
import zlib
from collections.abc import Iterator
from dataclasses import dataclass, field

import olefile

from chaja_cli.errors import FileError
from chaja_cli.readers.containers import UNPACKED_BYTES, from_units
from chaja_cli.readers.content import Content, Line, margin_marks
from chaja_cli.readers.hangul import Cell, Type, grid_lines, paragraph_lines, with_levels

_CHAR_SHAPE, _PARAGRAPH_SHAPE = 21, 25
_PARAGRAPH, _TEXT, _TEXT_SHAPES, _CONTROL, _LIST, _TABLE, _MEMOS = 66, 67, 68, 71, 72, 77, 93
_COMPRESSED, _PASSWORD, _DISTRIBUTION, _DRM = 1, 2, 4, 16
# Most control characters are followed by seven UTF-16 units of data.
_CONTROL_CHARACTER = re.compile("[\x01-\x09\x0b\x0c\x0e-\x17].{7}|[\x18\x1e\x1f]", re.DOTALL)
_SHOWN_AS = {"\t": " ", "\x18": "-", "\x1e": " ", "\x1f": " "}


@dataclass(slots=True)
class _Record:
    tag: int
    data: bytes
    children: list["_Record"] = field(default_factory=list)


@dataclass(slots=True)
class _Shapes:
    """What runs and paragraphs refer to by number."""

    types: list[Type]
    levels: list[int]


def read(data: bytes) -> Content:
    if data.startswith(b"HWP Document File V3"):
        raise FileError("the file is in the HWP 3 format; save it again as HWP or HWPX")
    with olefile.OleFileIO(io.BytesIO(data), raise_defects=olefile.DEFECT_INCORRECT) as file:
        (flags,) = struct.unpack_from("<I", file.openstream("FileHeader").read(), 36)
        if flags & (_PASSWORD | _DISTRIBUTION | _DRM):
            raise FileError("the file is encrypted (a password or 배포용 문서); save an ordinary copy")

        def records(stream: str) -> list[_Record]:
            packed = file.openstream(stream).read()
            return _tree(_inflate(packed) if flags & _COMPRESSED else packed)

        shapes = _shapes([each for top in records("DocInfo") for each in (top, *top.children)])
        count = sum(path[0] == "BodyText" for path in file.listdir())
        sections = [records(f"BodyText/Section{number}") for number in range(count)]
    return Content(with_levels([line for section in sections for line in _lines(section, shapes)]))


def _shapes(records: list[_Record]) -> _Shapes:
    characters = (struct.unpack_from("<iI", each.data, 42) for each in records if each.tag == _CHAR_SHAPE)
    paragraphs = (struct.unpack_from("<I", each.data) for each in records if each.tag == _PARAGRAPH_SHAPE)
    return _Shapes(
        [Type(size, bool(bits & 2)) for size, bits in characters],
        # Bits 23 and 24 are 1 for an outline, and the next three hold its level.
        [(bits >> 25 & 7) + 1 if bits >> 23 & 3 == 1 else 0 for (bits,) in paragraphs],
    )


def _inflate(packed: bytes) -> bytes:
    inflater = zlib.decompressobj(-15)
    data = inflater.decompress(packed, UNPACKED_BYTES)
    if not inflater.eof:
        raise ValueError(f"a section is cut short, or unpacks to more than {UNPACKED_BYTES >> 20} MiB")
    return data


def _tree(data: bytes) -> list[_Record]:
    parents, offset = [_Record(0, b"")], 0
    while offset < len(data):
        (header,) = struct.unpack_from("<I", data, offset)
        tag, level, size, offset = header & 0x3FF, header >> 10 & 0x3FF, header >> 20, offset + 4
        if size == 0xFFF:
            (size,), offset = struct.unpack_from("<I", data, offset), offset + 4
        if tag == _MEMOS:  # They follow the body, and run to its end.
            break
        del parents[level + 1 :]
        parents.append(_Record(tag, data[offset : offset + size]))
        parents[-2].children.append(parents[-1])
        offset += size
    return parents[0].children


def _lines(records: list[_Record], shapes: _Shapes) -> Iterator[Line]:
    for record in records:
        name = record.data[3::-1] if record.tag == _CONTROL else b""
        if record.tag == _PARAGRAPH:
            yield from _paragraph(record, shapes)
        if name == b"tbl ":
            yield from _table(record, shapes)
        elif name in (b"head", b"foot"):
            yield from margin_marks(_lines(record.children, shapes))
        elif name != b"tcmt" and not name.startswith(b"%"):  # A hidden comment; a field, such as a memo.
            yield from _lines(record.children, shapes)


def _paragraph(record: _Record, shapes: _Shapes) -> list[Line]:
    parts = {child.tag: child.data for child in record.children}
    units = "".join(chr(unit) for (unit,) in struct.iter_unpack("<H", parts.get(_TEXT, b"")))
    text = from_units(_CONTROL_CHARACTER.sub(lambda found: _SHOWN_AS.get(found[0][0], ""), units))
    used = [number for _, number in struct.iter_unpack("<II", parts.get(_TEXT_SHAPES, b""))]
    types = [shapes.types[number] for number in used if number < len(shapes.types)]
    (shape,) = struct.unpack_from("<H", record.data, 8)
    return paragraph_lines(text, types, shapes.levels[shape] if shape < len(shapes.levels) else 0)


def _table(control: _Record, shapes: _Shapes) -> list[Line]:
    start = next(index for index, record in enumerate(control.children) if record.tag == _TABLE)
    cells: list[Cell] = []
    for record in control.children[start + 1 :]:
        if record.tag == _LIST:
            column, row, _, height = struct.unpack_from("<4H", record.data, 8)
            cells.append(Cell(row, column, height, []))
        elif cells:
            cells[-1].lines.extend(_lines([record], shapes))
    return [*_lines(control.children[:start], shapes), *grid_lines(cells)]
