"""Writes small HWP 5 and HWPX files, from Hancom's published formats."""

import io
import struct
import zipfile
import zlib

FREE, END = 0xFFFFFFFF, 0xFFFFFFFE


def record(tag, level, data):
    return struct.pack("<I", tag | level << 10 | len(data) << 20) + data


def paragraph(text, level=0, control=b"", outline=0):
    anchor = b"\x0b\x00" + control[4:8] + bytes(8) + b"\x0b\x00" if control else b""
    characters = text.encode("utf-16-le") + anchor + b"\r\x00"
    header = struct.pack("<I4xH14x", len(characters) // 2, outline)
    return record(66, level, header) + record(67, level + 1, characters) + control


def control(name, body):
    return record(71, 1, name[::-1].encode() + bytes(40)) + body


def note(name, text):
    """`fn  ` is a footnote, `head` a page header and `tcmt` a hidden comment."""
    return control(name, record(72, 2, struct.pack("<II", 1, 0)) + paragraph(text, 2))


def table(rows):
    body = record(77, 2, struct.pack("<IHH", 0, len(rows), len(rows[0])) + bytes(20))
    for y, row in enumerate(rows):
        for x, text in enumerate(row):
            body += record(72, 2, struct.pack("<IIHHHH", 1, 0, x, y, 1, 1) + bytes(22)) + paragraph(text, 2)
    return control("tbl ", body)


def memo(text):
    return record(93, 1, struct.pack("<I", 1)) + record(72, 1, struct.pack("<II", 1, 0)) + paragraph(text, 1)


def hwp(*records, flags=1):
    """A compound file whose streams are padded to 4,096 bytes, so that it needs no mini stream."""
    header = b"HWP Document File".ljust(32, b"\0") + struct.pack("<II", 0x05000300, flags)
    shapes = b"".join(record(25, 0, struct.pack("<I", bits)) for bits in (0, 1 << 23, 1 << 23 | 1 << 25))
    streams = [header, zlib.compress(shapes, wbits=-15), zlib.compress(b"".join(records), wbits=-15)]
    streams = [stream.ljust(4096, b"\0") for stream in streams]

    def entry(name, kind, right=FREE, child=FREE, start=END, size=0):
        encoded = (name + "\0").encode("utf-16-le")
        return struct.pack("<64sHBBIII36xIQ", encoded, len(encoded), kind, 1, FREE, right, child, start, size)

    directory = (
        entry("Root Entry", 5, child=1)
        + entry("DocInfo", 2, right=2, start=11, size=4096)
        + entry("BodyText", 1, right=3, child=4, start=0)
        + entry("FileHeader", 2, start=3, size=4096)
        + entry("Section0", 2, start=19, size=4096)
    )
    chain = [0xFFFFFFFD, 2, END] + [END if sector % 8 == 2 else sector + 1 for sector in range(3, 27)]
    start = bytes.fromhex("d0cf11e0a1b11ae1") + struct.pack(
        "<16x5H6x10I", 0x3E, 3, 0xFFFE, 9, 6, 0, 1, 1, 0, 4096, END, 0, END, 0, 0
    )
    allocation = struct.pack(f"<{len(chain)}I", *chain).ljust(512, b"\xff")
    return start.ljust(512, b"\xff") + allocation + directory.ljust(1024, b"\0") + b"".join(streams)


def hwpx(body, header=""):
    spaces = " ".join(
        f'xmlns:{prefix}="http://www.hancom.co.kr/hwpml/2011/{name}"'
        for prefix, name in (("hp", "paragraph"), ("hs", "section"), ("hh", "head"))
    )
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr("mimetype", "application/hwp+zip")
        archive.writestr("Contents/header.xml", f"<hh:head {spaces}>{header}</hh:head>")
        archive.writestr("Contents/section0.xml", f"<hs:sec {spaces}>{body}</hs:sec>")
    return buffer.getvalue()
