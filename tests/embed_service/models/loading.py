"""Models in this process, and the reference to hold them against."""

import json
import shutil
from contextlib import contextmanager

import numpy as np

from embed_service.models.embedder import Embedder
from embed_service.models.scheduler import Scheduler
from embed_service.models.spec import embedder_spec
from embed_service.settings import Settings

_POLICY = "교환을 마친 뒤 7일 안에 하자를 알리면 운영팀이 사진과 대화 기록을 보고 조정합니다. "
_MANUAL = "Hold the power button for ten seconds, then wait until the amber light stops blinking. "
# None of these calibrates or checks the engine.
TEXTS = [
    "환불",
    "연차는 며칠인가요?",
    "ㅋㅋㅋ 이거 아직 있나용??",
    "강아지가 어제부터 사료를 안 먹고 물만 마셔요",
    "ok",
    "Where is my replacement card?",
    "🐶🍫😱",
    "회의👩‍💻 일정",
    "갤럭시 S24 Ultra 256GB 티타늄 그레이, 010-0000-0000 ☎",
    "ＬＧ　그램\t16인치\r\n2023년형",
    _POLICY * 3,
    _MANUAL * 5,
    (_POLICY + _MANUAL) * 40,
]


@contextmanager
def loaded(model, **options):
    settings = Settings(**{"model": str(model), "cached_vectors": 0} | options)
    with Scheduler(settings) as scheduler:
        yield Embedder.load(embedder_spec(settings), scheduler, settings)


def reference(model):
    from sentence_transformers import SentenceTransformer

    return SentenceTransformer(str(model), device="cpu")


def cosines(vectors, others):
    return np.sum(np.asarray(vectors) * others, axis=1)


def assert_parity(vectors, expected):
    found = cosines(vectors, expected / np.linalg.norm(expected, axis=1, keepdims=True))
    assert found.mean() >= 0.995
    assert found.min() >= 0.97


def edited(source, folder, file, **changes):
    """A copy of a model with other values in one of its JSON files."""
    shutil.copytree(source, folder)
    (folder / file).write_text(json.dumps(json.loads((source / file).read_text()) | changes))
    return folder
