"""Single sections: reading one, teaching it questions, and the answers that are written at the desk."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

import chaja
from orchestrator.conversations.address import digest
from orchestrator.errors import ApiError

# The source of every answer that is written at the desk. No file has this name, as it has no suffix.
WRITTEN_ANSWERS = "written-answers"


async def get(client: chaja.AsyncClient, collection: str, section_id: str) -> chaja.Document:
    if found := await client.get_documents(collection, [section_id]):
        return found[0]
    raise ApiError(404, "there is no such section")


async def get_written(client: chaja.AsyncClient, collection: str, section_id: str) -> chaja.Document:
    section = await get(client, collection, section_id)
    if section.source != WRITTEN_ANSWERS:
        raise ApiError(409, "this section was not written at the desk: change it where it came from")
    return section


async def pin(
    client: chaja.AsyncClient,
    collection: str,
    section_id: str,
    add: Sequence[str],
    remove: Sequence[str] = (),
) -> chaja.Document:
    await client.pin_phrasings(collection, section_id, add, remove)
    return await get(client, collection, section_id)


async def write(
    client: chaja.AsyncClient, collection: str, title: str, text: str, metadata: Mapping[str, Any]
) -> str:
    """Returns the id. It comes from the content, so a retry adds no second copy."""
    section_id = f"{WRITTEN_ANSWERS}#{digest(title, text, json.dumps(metadata, sort_keys=True))[:12]}"
    await client.upsert(collection, [chaja.Document(section_id, text, title, metadata, WRITTEN_ANSWERS)])
    return section_id
