"""How a model is meant to be run, read from its own files."""

import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from safetensors import SafetensorError, safe_open

from chaja import Role
from embed_service.models.files import ModelUnavailable, digest, file_digest, locate, read_json
from embed_service.settings import Settings
from service_kit.errors import StartupError

E5_PREFIXES: dict[Role, str] = {"query": "query: ", "passage": "passage: "}

_E5_NAME = re.compile(r"(?<![a-z0-9])(?:m|ko)?e5(?![a-z0-9])", re.IGNORECASE)
# In a model card: an E5 title, an E5 base model, or a usage example with the passage prefix.
_E5_CARD = re.compile(
    r"^#+ .*\bm?e5-(?:small|base|large)|^base_model:\s+(?:- )?\S*\be5-|^\s*['\"]passage: ",
    re.IGNORECASE | re.MULTILINE,
)
# Renamed and stripped of its card, a published E5 model is still known by its first weights.
_E5_WEIGHTS = {"646d2f4799689ff1a710f08a"}  # intfloat/e5-small-v2


@dataclass(frozen=True)
class ModelSpec:
    name: str
    folder: Path
    # For a cross-encoder, "score".
    pooling: str
    window: int
    prefixes: dict[Role, str]
    # Covers the weights, the tokenizer and the architecture.
    files_digest: str

    @property
    def fingerprint(self) -> str:
        return digest(self.files_digest, self.pooling, self.window, self.prefixes)


def embedder_spec(settings: Settings) -> ModelSpec:
    folder = _model_folder(settings.model, settings.cache_dir)
    prefixes = _declared_prefixes(folder)
    if not any(prefixes.values()) and _is_e5(settings.model, folder):
        prefixes = dict(E5_PREFIXES)
    overrides: dict[Role, str | None] = {"query": settings.query_prefix, "passage": settings.passage_prefix}
    prefixes |= {role: "" if text == "none" else text for role, text in overrides.items() if text}
    pooling = settings.pooling or _pooling(folder)
    window = _window(folder, settings.window)
    return ModelSpec(
        settings.model, folder, pooling, window, prefixes, _files_digest(folder, settings.cache_dir)
    )


def reranker_spec(settings: Settings) -> ModelSpec:
    folder = _model_folder(settings.reranker, settings.cache_dir)
    files_digest = _files_digest(folder, settings.cache_dir)
    return ModelSpec(settings.reranker, folder, "score", _window(folder, None), {}, files_digest)


def modules(folder: Path) -> list[tuple[str, Path]]:
    """Each sentence-transformers module's class and folder. A class from elsewhere keeps its full path."""
    return [
        (re.sub(r"^sentence_transformers\.(.*\.)?", "", module["type"]), folder / module["path"])
        for module in read_json(folder / "modules.json")
    ]


def pooling_config(folder: Path) -> dict[str, Any]:
    return next((read_json(path / "config.json") for kind, path in modules(folder) if kind == "Pooling"), {})


def _model_folder(name: str, cache_dir: Path) -> Path:
    folder = locate(name, cache_dir)
    if not (folder / "config.json").exists() and not (folder / "modules.json").exists():
        raise ModelUnavailable(f"{name} is not a model folder: it has no config.json or modules.json")
    return folder


def _pooling(folder: Path) -> str:
    config = pooling_config(folder)
    modes = config.get("pooling_mode") or [
        re.sub(r"^pooling_mode_|_tokens?$", "", key)
        for key, chosen in config.items()
        if key.startswith("pooling_mode_") and chosen
    ]
    return modes if isinstance(modes, str) else "+".join(modes) or "mean"


def _window(folder: Path, wanted: int | None) -> int:
    config = read_json(folder / "config.json")
    positions = config.get("max_position_embeddings", 512) - first_position(config)
    if wanted and wanted > positions:
        raise StartupError(f"CHAJA_WINDOW is {wanted}, but the model has only {positions} positions")
    declared = (
        wanted
        or read_json(folder / "sentence_bert_config.json").get("max_seq_length")
        or read_json(folder / "tokenizer_config.json").get("model_max_length")
    )
    return int(min(declared or positions, positions))


def first_position(config: dict[str, Any]) -> int:
    """These families count positions from just after the padding token's id."""
    skips = config.get("model_type") in ("roberta", "xlm-roberta", "camembert", "mpnet")
    return int(config.get("pad_token_id", 1)) + 1 if skips else 0


def _declared_prefixes(folder: Path) -> dict[Role, str]:
    config = read_json(folder / "config_sentence_transformers.json")
    prompts = config.get("prompts") or {}
    default = prompts.get(config.get("default_prompt_name")) or ""
    passage = prompts.get("document") or prompts.get("passage") or prompts.get("corpus")
    return {"query": prompts.get("query") or default, "passage": passage or default}


def _is_e5(name: str, folder: Path) -> bool:
    origin = " ".join(
        [
            Path(name).name,
            Path(read_json(folder / "config.json").get("_name_or_path", "")).name,
            Path(read_json(folder / "tokenizer_config.json").get("name_or_path", "")).name,
        ]
    )
    # The instruct variants take a task description in place of these prefixes.
    if "instruct" in origin.lower():
        return False
    card = folder / "README.md"
    return bool(
        _E5_NAME.search(origin)
        or (card.exists() and _E5_CARD.search(card.read_text("utf-8", "replace")))
        or _first_weights(folder) in _E5_WEIGHTS
    )


def _first_weights(folder: Path) -> str:
    with suppress(OSError, SafetensorError), safe_open(folder / "model.safetensors", "numpy") as file:
        return digest(file.get_tensor("embeddings.LayerNorm.weight").tolist())
    return ""


def _files_digest(folder: Path, cache_dir: Path) -> str:
    files = [
        path
        for place in sorted({folder, *(path for _, path in modules(folder))})
        for pattern in ("*.safetensors", "*.bin", "tokenizer.json", "config.json")
        for path in sorted(place.glob(pattern))
    ]
    return digest([file_digest(path, cache_dir) for path in files])
