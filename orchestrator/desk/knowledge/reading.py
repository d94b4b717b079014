"""Has a child process read a file, so that no file can stall chat or take its memory."""

import asyncio
import os
import sys
from asyncio.subprocess import DEVNULL, PIPE
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass

from pydantic import BaseModel
from pydantic_core import to_json

import chaja
from orchestrator import limits
from orchestrator.errors import ApiError


@dataclass(frozen=True, slots=True)
class Choices:
    """The options of `chaja index`."""

    exclude_sections: Sequence[str] = ()
    exclude_columns: Sequence[str] = ()
    id_column: str = ""
    title_column: str = ""
    text_columns: Sequence[str] = ()
    publish_columns: Sequence[str] = ()
    forget: bool = False


@dataclass(frozen=True, slots=True)
class Job:
    file_name: str
    source: str
    choices: Choices
    # The settings of each source in the collection.
    stored: Mapping[str, str]
    prefix_ids: bool = False


class Reading(BaseModel):
    error: str = ""
    source: str = ""
    documents: list[chaja.Document] = []
    # The ids that a sheet gave its rows.
    own_ids: list[str] = []
    settings: str | None = None
    left_out: list[str] = []
    notes: list[str] = []
    warnings: list[str] = []


async def read_file(job: Job, data: bytes) -> Reading:
    # The child parses a stranger's bytes, so it gets none of the server's keys.
    environment = {"PYTHONPATH": os.pathsep.join(sys.path), "PYTHONUTF8": "1", "OPENBLAS_NUM_THREADS": "1"}
    command = (sys.executable, "-m", "orchestrator.desk.knowledge.reader", str(limits.UPLOAD_MEMORY_BYTES))
    child = await asyncio.create_subprocess_exec(
        *command, stdin=PIPE, stdout=PIPE, stderr=DEVNULL, env=environment
    )
    try:
        async with asyncio.timeout(limits.UPLOAD_SECONDS):
            output, _ = await child.communicate(to_json(job) + b"\n" + data)
    except TimeoutError:
        raise ApiError(400, f"the file could not be read within {limits.UPLOAD_SECONDS} seconds") from None
    finally:
        with suppress(ProcessLookupError):
            child.kill()
        await child.wait()
    if child.returncode:
        memory = f"{limits.UPLOAD_MEMORY_BYTES >> 20:,} MiB"
        raise ApiError(400, f"the file is damaged, or takes over {memory} of memory to read")
    reading = await asyncio.to_thread(Reading.model_validate_json, output)
    if reading.error:
        raise ApiError(400, reading.error)
    return reading
