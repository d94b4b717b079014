"""A request that succeeds, for each operation. Any module here may define:

- `SAMPLES`: by operation id, a `Sample`, or a function that prepares the server and returns one.
  An operation without a body needs none if `USUAL_VALUES` do for it.
- `READ_KEY`: the ids of the operations that the read-only key may call.
"""

import pkgutil
from dataclasses import dataclass, field
from importlib import import_module

USUAL_VALUES = {
    "name": "shop",
    "id": "c-1",
    "user_id": "u-1",
    "file": "main.js",
    "folder": "chat",
    "part": "chat.js",
    "collection": "orchestrator-policy",
}


@dataclass
class Sample:
    # JSON, or a file's bytes.
    body: dict | bytes | None = None
    # Of parameters in the path and the query.
    values: dict = field(default_factory=dict)
    # It is sent to the server that has the scripted Claude.
    needs_claude: bool = False


def load():
    return {name: sample for module in _modules() for name, sample in getattr(module, "SAMPLES", {}).items()}


def for_the_read_key():
    return {name for module in _modules() for name in getattr(module, "READ_KEY", ())}


def _modules():
    return [import_module(f"{__name__}.{module.name}") for module in pkgutil.iter_modules(__path__)]
