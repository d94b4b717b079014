"""Which engine and precision a model gets, and what happens when it cannot be had."""

import logging
import subprocess
import sys

import pytest

from embed_service.cpu import usable_cores
from embed_service.models import samples
from embed_service.models.fast import compile, quantize
from embed_service.models.fast.compile import compile_model
from embed_service.models.fast.runtime import options
from embed_service.models.fast.support import unsupported_reason
from embed_service.models.files import ModelUnavailable, recall
from embed_service.models.spec import E5_PREFIXES, embedder_spec
from embed_service.settings import Settings
from service_kit.errors import StartupError
from tests.embed_service.models.loading import TEXTS, assert_parity, edited, loaded, reference
from tests.services import clean_environment

PROMPTS = "config_sentence_transformers.json"


def spec_of(folder, **options):
    return embedder_spec(Settings(model=str(folder), **options))


@pytest.mark.parametrize(
    ("file", "changes", "reason"),
    [
        ("config.json", {"hidden_act": "relu"}, "hidden_act"),
        ("config.json", {"position_embedding_type": "relative_key"}, "position_embedding_type"),
        ("config.json", {"auto_map": {"AutoModel": "custom.Model"}}, "auto_map"),
        ("1_Pooling/config.json", {"pooling_mode": "max"}, "pooling is max"),
        ("1_Pooling/config.json", {"include_prompt": False}, "leaves the prompt out"),
        ("tokenizer_config.json", {"truncation_side": "left"}, "cuts the start"),
        (PROMPTS, {"truncate_dim": 128}, "truncates"),
    ],
)
def test_the_fast_engine_declines_what_it_would_get_wrong(toy, tmp_path, file, changes, reason):
    assert reason in unsupported_reason(spec_of(edited(toy, tmp_path / "other", file, **changes)))


async def test_such_a_model_runs_on_sentence_transformers(toy, tmp_path):
    folder = edited(toy, tmp_path / "other", "1_Pooling/config.json", pooling_mode="max")
    with loaded(folder) as embedder:
        assert embedder.engine.name == "sentence-transformers"
        assert_parity(await embedder.embed(TEXTS, "query"), reference(folder).encode_query(TEXTS))
    with pytest.raises(StartupError, match="pooling is max"), loaded(folder, engine="openvino"):
        pass


def test_an_e5_model_with_empty_prompts_gets_the_e5_prefixes(toy, tmp_path):
    folder = edited(toy, tmp_path / "ours", PROMPTS, prompts={"query": "", "document": ""})
    assert spec_of(folder).prefixes == E5_PREFIXES


def test_options_override_the_files_and_change_the_fingerprint(toy):
    changed = [spec_of(toy, query_prefix="none"), spec_of(toy, pooling="cls"), spec_of(toy, window=64)]
    assert (changed[0].prefixes["query"], changed[1].pooling, changed[2].window) == ("", "cls", 64)
    assert len({spec.fingerprint for spec in [spec_of(toy), *changed]}) == 4
    with pytest.raises(StartupError, match="only 512 positions"):
        spec_of(toy, window=600)


def test_a_missing_or_wrong_folder_is_named(tmp_path):
    with pytest.raises(ModelUnavailable, match="does not exist"):
        spec_of(tmp_path / "missing")
    with pytest.raises(ModelUnavailable, match="not a model folder"):
        spec_of(tmp_path)


def test_compiling_steps_down_when_int8_is_not_close_enough(toy, tmp_path, monkeypatch):
    monkeypatch.setattr(quantize, "HEADROOM", 0.02)
    progress = "\n".join(compile_model(spec_of(toy), "int8", [(1, 16)], 1, tmp_path))
    assert "not close enough" in progress
    # Which of the two passes depends on the CPU.
    assert recall(tmp_path / "manifest.json")["precision"] in ("int8-weights", "fp32")


def test_a_cpu_without_int8_kernels_calibrates_nothing_and_does_not_claim_int8(toy, tmp_path, monkeypatch):
    """With this option OpenVINO runs a quantised graph in floats, as it does on Arm."""
    monkeypatch.setattr(compile, "options", lambda *a, **k: options(*a, **k) | {"LP_TRANSFORMS_MODE": False})
    monkeypatch.delattr(samples, "calibration_tokens")
    assert "no int8 kernels" in "\n".join(compile_model(spec_of(toy), "int8", [(1, 16)], 1, tmp_path))
    assert recall(tmp_path / "manifest.json")["precision"] in ("int8-weights", "fp32")


@pytest.mark.parametrize("damage", [b"", b"\xff", b"[]", b"{}", b"0" * 64])
def test_a_damaged_memo_does_not_change_the_fingerprint(toy, tmp_path, damage):
    fingerprint = spec_of(toy, cache_dir=tmp_path).fingerprint
    memos = list(tmp_path.glob("digests/*"))
    assert memos
    for memo in memos:
        memo.write_bytes(damage)
    assert spec_of(toy, cache_dir=tmp_path).fingerprint == fingerprint


async def test_a_model_is_compiled_once_and_again_when_damaged(toy, tmp_path, caplog):
    caplog.set_level(logging.INFO)

    async def compiles():
        caplog.clear()
        with loaded(toy, cache_dir=tmp_path, precision="fp32") as embedder:
            assert (await embedder.embed(["환불"], "query")).any()
        return "compiling" in caplog.text

    assert [await compiles(), await compiles()] == [True, False]
    [blob] = tmp_path.glob("compiled/*/any.blob")
    with blob.open("r+b") as file:
        file.seek(blob.stat().st_size // 2)
        file.write(bytes(4_096))
    assert await compiles()
    blob.with_name("manifest.json").write_bytes(b"")
    assert await compiles()


def test_check_model_passes_a_good_model(toy):
    command = [sys.executable, "-m", "chaja_cli", "check-model", str(toy)]
    done = subprocess.run(command, env=clean_environment(), capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert "mean cosine 0.99" in done.stdout


@pytest.mark.parametrize(
    "files",
    [
        {"cpu.max": "150000 100000\n"},
        {"cpu/cpu.cfs_quota_us": "50000\n", "cpu/cpu.cfs_period_us": "100000\n"},
    ],
)
def test_threads_follow_the_cpu_quota(tmp_path, files):
    (tmp_path / "cpu").mkdir()
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    assert usable_cores(tmp_path) == 1
