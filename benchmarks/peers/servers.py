"""Installs, starts and calls Chaja and its three peers."""

import asyncio
import json
import socket
import subprocess
import sys
import tempfile
import time
import venv
from contextlib import suppress
from pathlib import Path

import aiohttp
import grpc
import psutil

from chaja.v1 import retrieval_pb2 as pb
from chaja.v1.retrieval_pb2_grpc import RetrievalStub
from tests.services import clean_environment, free_port

HERE = Path(__file__).resolve().parent
_GRPC = ["chromadb==1.5.9", "grpcio>=1.86.1", "protobuf>=7.35.1"]
_PACKAGES = {
    "plain": ["sentence-transformers==6.3.0", *_GRPC],
    "openvino": ["sentence-transformers[openvino]==6.3.0", *_GRPC],
    "infinity": ["infinity-emb[server,optimum]==0.0.78"],
}
PEERS = list(_PACKAGES)
_ENVIRONMENT = clean_environment(
    PYTHONPATH=HERE.parents[1] / "clients" / "python", DO_NOT_TRACK=1, OPENVINO_TELEMETRY_OPTOUT=1
)


class Server:
    def __init__(self, name, command, cwd=None, environment=_ENVIRONMENT):
        self._environment = environment
        self.name, self.port = name, free_port()
        self._command, self._cwd = [str(part).replace("{port}", str(self.port)) for part in command], cwd

    async def start(self):
        """Returns the seconds until the first answer."""
        started = time.perf_counter()
        with tempfile.TemporaryFile("w+") as log:
            self.process = psutil.Popen(
                self._command, cwd=self._cwd, env=self._environment, stdout=log, stderr=log
            )
            while self.process.poll() is None:
                with suppress(OSError), socket.create_connection(("127.0.0.1", self.port)):
                    self.connect()
                    await self.embed(["ready"], pb.TEXT_ROLE_QUERY)
                    return time.perf_counter() - started
                await asyncio.sleep(0.01)
            log.seek(0)
            raise SystemExit(f"{self.name} did not start:\n{log.read()}")

    async def stop(self):
        await self._connection.close()
        self.process.terminate()
        self.process.wait()

    def megabytes(self):
        return self.process.memory_info().rss / 2**20


class GrpcServer(Server):
    def connect(self):
        self._connection = grpc.aio.insecure_channel(f"127.0.0.1:{self.port}")
        self.stub = RetrievalStub(self._connection)

    async def embed(self, texts, role):
        await self.stub.Embed(pb.EmbedRequest(texts=texts, role=role))


class Infinity(Server):
    """It embeds and nothing else."""

    stub = None

    def __init__(self, name, command, cwd, prefixes):
        super().__init__(name, command, cwd)
        self._prefixes = {pb.TEXT_ROLE_QUERY: prefixes["query"], pb.TEXT_ROLE_PASSAGE: prefixes["passage"]}

    def connect(self):
        self._connection = aiohttp.ClientSession(f"http://127.0.0.1:{self.port}", raise_for_status=True)

    async def embed(self, texts, role):
        # Base64 is its faster format.
        body = {"input": [self._prefixes[role] + text for text in texts], "encoding_format": "base64"}
        async with self._connection.post("/embeddings", json=body) as response:
            await response.json()


def chaja(model, data_dir):
    options = ["--model", model, "--data-dir", data_dir, "--grpc-port", "{port}"]
    return GrpcServer("Chaja", [sys.executable, "-m", "embed_service", *options], None, clean_environment())


def peer(name, home, texts):
    """Makes the peer's venv and model under `home`, once."""
    spec, python = texts.spec, _install(home / name, _PACKAGES[name])
    if name == "infinity":
        model = home / f"onnx-{spec.fingerprint}"
        _export(python, "export_onnx.py", spec.folder, model)
        options = "v2 --model-id ./ --engine optimum --pooling-method mean --onnx-disable-optimize"
        options += " --host 127.0.0.1 --port {port} --log-level warning"
        return Infinity(
            "Infinity", [python.with_name("infinity_emb"), *options.split()], model, spec.prefixes
        )
    server, rest = HERE / "plain_server.py", ["{port}", spec.prefixes["query"], spec.prefixes["passage"]]
    if name == "plain":
        return GrpcServer("Plain", [python, server, spec.folder, "torch", *rest])
    model = home / f"openvino-{spec.fingerprint}"
    calibration = json.dumps(texts.many(32, 14) + texts.many(32, 100))
    _export(python, "export_openvino.py", spec.folder, model, calibration)
    return GrpcServer("OpenVINO", [python, server, model, "openvino", *rest])


def _install(folder, packages):
    python, done = folder / "bin" / "python", folder / "installed"
    if not done.exists():
        print(f"installing {packages[0]}", file=sys.stderr)
        venv.create(folder, with_pip=True)
        subprocess.run([python, "-m", "pip", "install", "-q", "torch==2.13.0", *packages], check=True)
        # One peer pulls it in without using it, and it fails to import beside torch's CPU build.
        subprocess.run([python, "-m", "pip", "uninstall", "-qy", "torchvision"], check=True)
        done.touch()
    return python


def _export(python, script, source, out, standard_input=""):
    if not out.exists():
        draft = out.with_suffix(".draft")
        command = [python, HERE / script, source, draft]
        subprocess.run(
            command, input=standard_input, text=True, env=_ENVIRONMENT, stdout=sys.stderr, check=True
        )
        draft.rename(out)
