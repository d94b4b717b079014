"""Services on a temporary folder, for `demo` and `compare`."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from chaja_cli.output import warn
from chaja_cli.processes import ServiceExited, Services, free_port, is_taken
from service_kit.addresses import LOOPBACK

STAND_IN = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
_NO_MODEL_STATUS = 3
# Settings of a real deployment, which would point throwaway services at its data or its ports.
_DEPLOYMENT = ("DATABASE_URL", "CHROMA_URL", "HOST", "API_KEY", "READ_KEY", "TLS_", "TARGET", "METRICS_PORT")


class Throwaway:
    def __init__(self, services: Services, folder: Path) -> None:
        self.services, self.folder = services, folder
        dropped = tuple(f"CHAJA_{name}" for name in _DEPLOYMENT)
        kept = {name: value for name, value in os.environ.items() if not name.upper().startswith(dropped)}
        self._environment = kept | {"CHAJA_DATA_DIR": str(folder), "CHAJA_LOG_FORMAT": "text"}

    def start_embed_service(self, model: str | None, wanted_port: int = 0) -> str:
        """Returns its target."""
        port = _port(wanted_port)
        environment = self._environment | {"CHAJA_GRPC_PORT": str(port), "CHAJA_MODEL": model or ""}
        try:
            self.services.start("embed_service", environment, LOOPBACK, port)
        except ServiceExited as error:
            if model or error.status != _NO_MODEL_STATUS:
                raise
            warn(
                f"The default model is not available. Going on with a stand-in, weaker in Korean: {STAND_IN}"
            )
            return self.start_embed_service(STAND_IN, wanted_port)
        return f"{LOOPBACK}:{port}"

    def start_orchestrator(
        self, assistants: list[Path], settings: Mapping[str, str], wanted_port: int = 0
    ) -> str:
        """Returns its URL."""
        port = _port(wanted_port)
        own = {"CHAJA_HTTP_PORT": str(port), "CHAJA_ASSISTANT": os.pathsep.join(map(str, assistants))}
        # Phrasings would be paid for unasked, and would change retrieval in the middle of a comparison.
        own["CHAJA_AUTO_PHRASINGS_LIMIT"] = "0"
        self.services.start("orchestrator", {**self._environment, **settings, **own}, LOOPBACK, port)
        return f"http://{LOOPBACK}:{port}"


def _port(wanted: int) -> int:
    return wanted if wanted and not is_taken(LOOPBACK, wanted) else free_port()


@contextmanager
def throwaway() -> Iterator[Throwaway]:
    with TemporaryDirectory(prefix="chaja-") as folder, Services() as services:
        yield Throwaway(services, Path(folder))
