"""A real Chroma server, for tests and benchmarks."""

import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

from tests.scripted_claude import eventually
from tests.services import free_port, is_listening


@contextmanager
def chroma_server(folder):
    """Yields the process and its URL."""
    port = free_port()
    command = [Path(sys.executable).with_name("chroma"), "run", "--host", "127.0.0.1", "--port", str(port)]
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL) as process:
        try:
            eventually(lambda: is_listening(port), 60)
            yield process, f"http://127.0.0.1:{port}"
        finally:
            process.kill()
