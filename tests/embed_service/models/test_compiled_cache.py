import shutil
from pathlib import Path

import pytest

from embed_service import models
from embed_service.models.fast.cache import source_digest


@pytest.fixture
def package(tmp_path):
    return shutil.copytree(Path(models.__file__).parent, tmp_path / "models")


@pytest.mark.parametrize(
    "file", ["samples.py", "samples.toml", "fast/rows.py", "new.py", "fast/new/data.bin"]
)
def test_a_changed_or_new_file_changes_the_key(package, file):
    assert source_digest(package) == source_digest()
    (package / file).parent.mkdir(exist_ok=True)
    with (package / file).open("ab") as edited:
        edited.write(b"\xff")
    assert source_digest(package) != source_digest()


def test_bytecode_does_not_change_the_key(package):
    (package / "__pycache__").mkdir(exist_ok=True)
    (package / "__pycache__" / "new.pyc").write_bytes(b"\xff")
    assert source_digest(package) == source_digest()
