"""A collection's files and sections, and uploads."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Annotated

from aiohttp import web
from pydantic import BaseModel, Field

import chaja
from chaja.limits import PHRASINGS
from orchestrator import limits
from orchestrator.desk.knowledge import sections
from orchestrator.desk.knowledge.reading import Choices
from orchestrator.desk.knowledge.uploads import UploadPreview
from orchestrator.http.bodies import Body, Text
from orchestrator.http.ids import Id
from orchestrator.http.routing import ReadFile, Routes
from orchestrator.http.state import desk_for, retrieval_for
from orchestrator.text import clean

routes = Routes("knowledge")

FileName = Annotated[str, Field(min_length=1, max_length=255)]


class File(BaseModel):
    source: str
    sections: int


class Files(BaseModel):
    files: list[File]


class Sections(BaseModel):
    sections: list[chaja.Document]
    next_page_token: str


class PinsBody(Body):
    add: list[Text] = Field(default_factory=list, max_length=PHRASINGS)
    remove: list[str] = Field(default_factory=list, max_length=PHRASINGS)


class WrittenAnswerBody(Body):
    title: Text
    text: Text


@routes.get("/v1/collections/{collection}/files")
async def list_files(request: web.Request, collection: str) -> Files:
    """List a collection's files. Sections that came from none are last, under the empty source."""
    client = retrieval_for(request)
    counts = {each.name: each.documents for each in await client.list_sources(collection)}
    counts[""] = (await client.get_collection(collection)).documents - sum(counts.values())
    return Files(files=[File(source=name, sections=count) for name, count in counts.items() if count > 0])


@routes.delete("/v1/collections/{collection}/files")
async def delete_file(request: web.Request, collection: str, source: str) -> chaja.SourceChanges:
    """Remove a file's sections. What it keeps internal stays remembered."""
    client = retrieval_for(request)
    if all(each.name != source for each in await client.list_sources(collection)):
        raise chaja.NotFound("there is no such file")
    return await client.replace_source(collection, source, [])


@routes.get("/v1/collections/{collection}/sections")
async def list_sections(
    request: web.Request,
    collection: str,
    source: str | None = None,
    limit: Annotated[int, Field(ge=1, le=1_000)] = 100,
    page_token: str = "",
) -> Sections:
    """List sections with their phrasings."""
    page = await retrieval_for(request).list_documents(
        collection, source=source, page_size=limit, page_token=page_token
    )
    return Sections(sections=page.documents, next_page_token=page.next_page_token)


@routes.get("/v1/collections/{collection}/section")
async def get_section(request: web.Request, collection: str, id: str) -> chaja.Document:
    """Read a whole section, such as a reply's source."""
    return await sections.get(retrieval_for(request), collection, id)


@routes.post("/v1/collections/{collection}/section/pins")
async def change_pins(request: web.Request, collection: str, id: str, body: PinsBody) -> chaja.Document:
    """Add and remove a section's pinned phrasings."""
    return await sections.pin(retrieval_for(request), collection, id, body.add, body.remove)


@routes.put("/v1/collections/{collection}/section")
async def edit_written_answer(
    request: web.Request, collection: str, id: str, body: WrittenAnswerBody
) -> chaja.Document:
    """Change an answer that was written at the desk."""
    client = retrieval_for(request)
    section = await sections.get_written(client, collection, id)
    await client.upsert(collection, [replace(section, title=body.title, text=body.text)])
    return await sections.get(client, collection, id)


@routes.delete("/v1/collections/{collection}/section")
async def delete_written_answer(request: web.Request, collection: str, id: str) -> None:
    """Remove an answer that was written at the desk."""
    client = retrieval_for(request)
    await sections.get_written(client, collection, id)
    await client.delete(collection, [id])


@routes.post("/v1/collections/{collection}/uploads", max_bytes=limits.UPLOAD_BYTES)
async def preview_upload(
    request: web.Request,
    collection: Id,
    read_file: ReadFile,
    file_name: FileName,
    source: str = "",
    exclude_section: Sequence[str] = (),
    exclude_column: Sequence[str] = (),
    id_column: str = "",
    title_column: str = "",
    text_column: Sequence[str] = (),
    publish_column: Sequence[str] = (),
    forget: bool = False,
) -> UploadPreview:
    """Show what a file would add, change, remove and keep internal."""
    choices = Choices(
        exclude_section, exclude_column, id_column, title_column, text_column, publish_column, forget
    )
    return await desk_for(request).uploads.preview(
        retrieval_for(request), collection, clean(file_name), read_file, choices, source
    )


@routes.post("/v1/collections/{collection}/uploads/{upload_id}/confirm")
async def confirm_upload(request: web.Request, collection: Id, upload_id: Id) -> chaja.SourceChanges:
    """Store what a preview showed."""
    return await desk_for(request).uploads.confirm(retrieval_for(request), collection, upload_id)


@routes.delete("/v1/collections/{collection}/uploads/{upload_id}")
async def discard_upload(request: web.Request, collection: Id, upload_id: Id) -> None:
    """Discard a preview."""
    await desk_for(request).uploads.discard(collection, upload_id)
