import json
import os
from dataclasses import dataclass

import pytest

from chaja_cli.main import main


@dataclass
class Run:
    status: int
    out: str
    err: str

    @property
    def json(self):
        assert self.status == 0, self.err
        return json.loads(self.out)


@pytest.fixture
def run(capfd, monkeypatch):
    """Runs the command in this process."""
    for name in list(os.environ):
        if name.startswith(("CHAJA_", "ANTHROPIC_")) and name != "CHAJA_CACHE_DIR":
            monkeypatch.delenv(name)

    def run(*arguments):
        status = main(list(map(str, arguments)))
        return Run(status, *capfd.readouterr())

    return run


@pytest.fixture
def cli(run, embed_service, monkeypatch):
    """The same, against the shared embedding service."""
    monkeypatch.setenv("CHAJA_TARGET", embed_service.target)
    return run
