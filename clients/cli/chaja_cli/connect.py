"""The connection to the embedding service."""

import os
from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from chaja import DEFAULT_TARGET, AccessDenied, Client, Document, Unavailable
from chaja.limits import BATCH_DOCUMENTS
from chaja_cli.errors import CommandError

# A large file is one commit, and embedding it can take hours.
_WRITE_SECONDS = 24 * 3600


@contextmanager
def connect(
    target: str | None, api_key: str | None, tls: bool = False, ca: Path | None = None
) -> Iterator[Client]:
    target = target or DEFAULT_TARGET
    authorities = ca.read_bytes() if ca else None
    with Client(
        target, api_key=api_key, tls=tls, root_certificates=authorities, write_timeout=_WRITE_SECONDS
    ) as client:
        try:
            yield client
        except Unavailable as error:
            raise CommandError(
                f"the embedding service at {target} is not available; start it with `chaja serve`, "
                f"or check --target and --tls ({error})"
            ) from error
        except AccessDenied as error:
            raise CommandError(f"{error} (the key comes from CHAJA_API_KEY)") from error


@contextmanager
def client_for(args: Namespace) -> Iterator[Client]:
    with connect(args.target, os.environ.get("CHAJA_API_KEY"), args.tls, args.tls_ca) as client:
        yield client


def all_documents(client: Client, collection: str) -> Iterator[Document]:
    token = ""
    while True:
        page = client.list_documents(collection, page_size=BATCH_DOCUMENTS, page_token=token)
        yield from page.documents
        if not (token := page.next_page_token):
            return
