"""Bytes as text, and as the ZIP archive that office files are."""

import io
from zipfile import ZipFile

from charset_normalizer import from_bytes

from chaja_ingest.errors import FileError

# A small archive can unpack to gigabytes.
UNPACKED_BYTES = 512 * 1024 * 1024
_COMPOUND_FILE = b"\xd0\xcf\x11\xe0"


def decode(data: bytes) -> str:
    match = from_bytes(data, cp_isolation=["utf_8", "utf_16", "cp949"], threshold=10).best()
    if match is None:
        raise FileError("the file is not text in UTF-8, UTF-16 or CP949; save it as UTF-8")
    return str(match)


def from_units(units: str) -> str:
    """Joins the surrogate pairs in text that was read one UTF-16 unit at a time."""
    return units.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def open_archive(data: bytes) -> ZipFile:
    if data.startswith(_COMPOUND_FILE):
        raise FileError("the file is encrypted or in an older format; save a copy without a password")
    archive = ZipFile(io.BytesIO(data))
    if sum(member.file_size for member in archive.infolist()) > UNPACKED_BYTES:
        raise FileError(f"the file unpacks to more than {UNPACKED_BYTES >> 20} MiB; split it")
    return archive
