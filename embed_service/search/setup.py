"""What the searcher reads and measures at start-up."""

import logging
from dataclasses import asdict
from inspect import getsource
from pathlib import Path

from embed_service.models.embedder import Embedder
from embed_service.models.files import digest, recall, remember
from embed_service.retrieval.query.synonyms import Synonyms
from embed_service.retrieval.ranking import calibration
from embed_service.retrieval.ranking.calibration import LANGUAGES, Calibration, Language
from service_kit import hangul, quantities, text
from service_kit.errors import StartupError

log = logging.getLogger(__name__)

_RETRIEVAL = Path(__file__).parent.with_name("retrieval")


def source_of(folder: Path) -> str:
    return "".join(path.read_text("utf-8") for path in sorted(folder.rglob("*.py")))


# The ranking code is part of every key, so that no release can forget to expire what depends on it.
_CODE = (
    source_of(_RETRIEVAL)
    + source_of(Path(__file__).parent)
    + source_of(Path(quantities.__file__).parent)
    + calibration.PROBE
    + getsource(text)
    + getsource(hangul)
)


def load_synonyms(path: Path | None) -> Synonyms:
    bundled = (_RETRIEVAL / "query" / "synonyms.txt").read_text("utf-8")
    try:
        return Synonyms.parse(bundled, path.read_text("utf-8-sig") if path else "")
    except UnicodeDecodeError as error:
        raise StartupError(f"the synonyms file {path} is not UTF-8; save it as UTF-8") from error
    except (OSError, ValueError) as error:
        raise StartupError(f"cannot use the synonyms file {path}: {error}") from error


async def calibrations(embedder: Embedder, cache_dir: Path) -> dict[Language, Calibration]:
    """Measured once for each model, then read back."""
    key = digest(embedder.fingerprint, _CODE)
    path = cache_dir / "calibrations" / f"{key}.json"
    if stored := recall(path):
        return {language: Calibration.from_dict(stored[language]) for language in LANGUAGES}

    measured = {}
    for language in LANGUAGES:
        questions, answers, small_talk = calibration.probe_texts(language)
        measured[language] = calibration.calibrate(
            await embedder.embed(questions, "query"),
            await embedder.embed(answers, "passage"),
            await embedder.embed(small_talk, "query"),
        )
    try:
        remember(path, {language: asdict(each) for language, each in measured.items()})
    except StartupError as error:
        log.warning("the model will be measured again at the next start: %s", error)
    return measured


def fingerprint(synonyms: Synonyms, reranker: str) -> str:
    return digest(_CODE, repr(synonyms), reranker)
