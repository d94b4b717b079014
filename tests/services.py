"""Starts the real services as processes, for tests and benchmarks."""

import os
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

STAND_IN = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
E5 = "intfloat/e5-small-v2"


def free_port():
    with socket.socket() as listener:
        listener.bind(("127.0.0.1", 0))
        return listener.getsockname()[1]


def clean_environment(**settings):
    """This process's variables without its Chaja and Claude ones. `data_dir=x` sets CHAJA_DATA_DIR."""
    kept = {
        name: value
        for name, value in os.environ.items()
        if name == "CHAJA_CACHE_DIR" or not name.startswith(("CHAJA_", "ANTHROPIC_"))
    }
    return kept | {
        name if name.isupper() else f"CHAJA_{name.upper()}": str(value) for name, value in settings.items()
    }


class Service:
    """`python -m module`, which listens on `port` once it is ready."""

    def __init__(self, module, port, **settings):
        self.port = port
        self.target = f"127.0.0.1:{port}"
        descriptor, name = tempfile.mkstemp(prefix=f"{module}-", suffix=".log")
        self._log = Path(name)
        self.process = subprocess.Popen(
            [sys.executable, "-m", module],
            env=clean_environment(**settings),
            stdout=descriptor,
            stderr=descriptor,
        )
        os.close(descriptor)

    @property
    def log(self):
        return self._log.read_text()

    def wait_until_listening(self, seconds=600):
        deadline = time.monotonic() + seconds
        while self.process.poll() is None and time.monotonic() < deadline:
            with socket.socket() as probe:
                if probe.connect_ex(("127.0.0.1", self.port)) == 0:
                    return self
            time.sleep(0.02)
        raise RuntimeError(f"the service did not start:\n{self.log}")

    def kill(self):
        self.process.kill()
        self.process.wait()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.terminate()
        try:
            self.process.wait(30)
        finally:
            self.kill()
            self._log.unlink()


def launch_embed_service(data_dir, port=None, **settings):
    port = port or free_port()
    return Service(
        "embed_service", port, **{"model": STAND_IN, "data_dir": data_dir, "grpc_port": port} | settings
    )


@contextmanager
def running_embed_service(data_dir, port=None, **settings):
    with launch_embed_service(data_dir, port, **settings) as service:
        yield service.wait_until_listening()
