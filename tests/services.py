"""Starts the real services as processes, for tests and benchmarks."""

import os
import random
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import grpc
import httpx
import psutil
from prometheus_client.parser import text_string_to_metric_families

import chaja

STAND_IN = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
E5 = "intfloat/e5-small-v2"


# Below those that the system hands out by itself, and a range of its own for each test process.
_FIRST_PORT = 10_000 + int(os.environ.get("PYTEST_XDIST_WORKER", "gw0")[2:]) * 2_000
_ports = iter(random.SystemRandom().sample(range(_FIRST_PORT, _FIRST_PORT + 2_000), 2_000))


def free_port():
    """Never the same one twice, since a service may take seconds to bind it."""
    for port in _ports:
        with suppress(OSError), socket.create_server(("127.0.0.1", port)):
            return port
    raise RuntimeError("no free port is left")


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def clean_environment(**settings):
    """This process's variables without its Chaja and Claude ones. `data_dir=x` sets CHAJA_DATA_DIR."""
    # Without bytecode, each of the many starts would compile the project again.
    unwanted = ("CHAJA_", "ANTHROPIC_", "PYTHONDONTWRITEBYTECODE")
    kept = {
        name: value
        for name, value in os.environ.items()
        if name == "CHAJA_CACHE_DIR" or not name.startswith(unwanted)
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
            if is_listening(self.port):
                return self
            time.sleep(0.02)
        raise RuntimeError(f"the service did not start:\n{self.log}")

    def megabytes(self):
        return psutil.Process(self.process.pid).memory_info().rss / 2**20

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


class EmbedService(Service):
    """`client`, the bare `channel` and `metric` use neither a key nor TLS."""

    def __init__(self, data_dir, port=None, **settings):
        port = port or free_port()
        given = {"model": STAND_IN, "data_dir": data_dir, "grpc_port": port, "metrics_port": free_port()}
        given |= settings
        super().__init__("embed_service", port, **given)
        self.data_dir = Path(data_dir)
        self.metrics_port = given["metrics_port"]
        self.client = chaja.Client(self.target)
        self.channel = grpc.insecure_channel(self.target, [("grpc.enable_http_proxy", 0)])

    def metric(self, name, **labels):
        """The sum of the samples that have these labels."""
        page = httpx.get(f"http://127.0.0.1:{self.metrics_port}/metrics", trust_env=False, verify=False)
        families = text_string_to_metric_families(page.raise_for_status().text)
        samples = [sample for family in families for sample in family.samples if sample.name == name]
        return sum(sample.value for sample in samples if labels.items() <= sample.labels.items())

    def __exit__(self, *_):
        self.client.close()
        self.channel.close()
        super().__exit__()


@contextmanager
def running_embed_service(data_dir, port=None, **settings):
    with EmbedService(data_dir, port, **settings) as service:
        yield service.wait_until_listening()
