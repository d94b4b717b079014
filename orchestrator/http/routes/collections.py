"""Collections and their documents as JSON. The embedding service checks the values."""

from typing import Any

from aiohttp import web
from pydantic import BaseModel, ConfigDict, Field

import chaja
from orchestrator.http.bodies import Body
from orchestrator.http.routing import Routes
from orchestrator.http.state import retrieval_for
from orchestrator.limits import BATCH_BODY_BYTES
from service_kit.access import Access

routes = Routes("collections")

_DOCUMENTS = "/v1/collections/{collection}/documents"


class NewDocument(Body):
    model_config = ConfigDict(use_attribute_docstrings=True)

    id: str
    title: str = ""
    text: str = ""
    metadata: dict[str, Any] = Field(default_factory=dict)
    source: str = ""
    """Where it came from, such as a file's name. Without one, the stored source stays."""
    phrasings: list[str] = Field(default_factory=list, fail_fast=True)
    """Other ways in which people ask for it. They are searched, and never part of a hit."""


class UpsertBody(Body):
    documents: list[NewDocument] = Field(fail_fast=True)


class MetadataBody(Body):
    model_config = ConfigDict(use_attribute_docstrings=True)

    updates: dict[str, dict[str, Any]]
    """By document id, the keys to set. Other keys stay, and a null removes its key."""


class DeleteBody(Body):
    ids: list[str] = Field(fail_fast=True)


class Collections(BaseModel):
    collections: list[chaja.Collection]


class Keys(BaseModel):
    keys: list[chaja.MetadataKey]


class Upserted(BaseModel):
    revision: str


class Deleted(BaseModel):
    deleted: int


@routes.get("/v1/collections")
async def list_collections(request: web.Request) -> Collections:
    """List the collections."""
    return Collections(collections=await retrieval_for(request).list_collections())


@routes.get("/v1/collections/{collection}/keys", Access.READ)
async def list_keys(request: web.Request, collection: str) -> Keys:
    """List the metadata keys in use, with the types of their values."""
    return Keys(keys=await retrieval_for(request).list_keys(collection))


@routes.post(_DOCUMENTS, max_bytes=BATCH_BODY_BYTES)
async def upsert_documents(request: web.Request, collection: str, body: UpsertBody) -> Upserted:
    """Add or replace whole documents, creating the collection if needed."""
    documents = [chaja.Document(**vars(document)) for document in body.documents]
    return Upserted(revision=await retrieval_for(request).upsert(collection, documents))


@routes.post(f"{_DOCUMENTS}/metadata", max_bytes=BATCH_BODY_BYTES)
async def update_metadata(request: web.Request, collection: str, body: MetadataBody) -> chaja.MetadataChanges:
    """Merge keys into documents' metadata. Embeds nothing."""
    return await retrieval_for(request).update_metadata(collection, body.updates)


@routes.post(f"{_DOCUMENTS}/delete", max_bytes=BATCH_BODY_BYTES)
async def delete_documents(request: web.Request, collection: str, body: DeleteBody) -> Deleted:
    """Remove documents, and say how many existed."""
    return Deleted(deleted=await retrieval_for(request).delete(collection, body.ids))
