"""Whether the fast engine computes exactly what a model's files describe."""

from typing import Any

from safetensors import SafetensorError, safe_open

from embed_service.models.files import read_json
from embed_service.models.spec import ModelSpec, modules, pooling_config
from service_kit.errors import StartupError

_ARCHITECTURE: dict[str, tuple[Any, ...]] = {
    "model_type": ("bert", "roberta", "xlm-roberta"),
    "hidden_act": ("gelu",),
    "position_embedding_type": ("absolute", None),
    "is_decoder": (False, None),
    "is_causal": (False, None),
    "auto_map": (None,),
    "quantization_config": (None,),
}
_PLAIN_TEXT = {"text": {"method": "forward", "method_output_name": "last_hidden_state"}}
_TRANSFORMER: dict[str, tuple[Any, ...]] = {
    "transformer_task": ("feature-extraction",),
    "modality_config": (_PLAIN_TEXT,),
    "module_output_name": ("token_embeddings",),
}


def unsupported_reason(spec: ModelSpec) -> str | None:
    folder = spec.folder
    config = read_json(folder / "config.json")
    for key, allowed in _ARCHITECTURE.items():
        if config.get(key) not in allowed:
            return f"its {key} is {config.get(key)}"
    for name in ("model.safetensors", "tokenizer.json"):
        if not (folder / name).exists():
            return f"it has no {name}"
    if (folder / "adapter_config.json").exists():
        return "it has an adapter"
    head = _head_reason(config) if spec.pooling == "score" else _modules_reason(spec)
    return head or _tokenizer_reason(spec) or _weights_reason(spec)


def _head_reason(config: dict[str, Any]) -> str | None:
    classifies = "".join(config.get("architectures", [])).endswith("ForSequenceClassification")
    return None if classifies and len(config.get("id2label", ())) == 1 else "it is not a one-score classifier"


def _modules_reason(spec: ModelSpec) -> str | None:
    found = modules(spec.folder)
    kinds = [kind for kind, _ in found]
    if kinds not in ([], ["Transformer", "Pooling"], ["Transformer", "Pooling", "Normalize"]):
        return f"its modules are {', '.join(kinds)}"
    if found and found[0][1] != spec.folder:
        return "its encoder is in a subfolder"
    if spec.pooling not in ("mean", "cls"):
        return f"its pooling is {spec.pooling}"
    if not pooling_config(spec.folder).get("include_prompt", True) and any(spec.prefixes.values()):
        return "its pooling leaves the prompt out"
    if read_json(spec.folder / "config_sentence_transformers.json").get("truncate_dim"):
        return "it truncates its vectors"
    for key, value in read_json(spec.folder / "sentence_bert_config.json").items():
        if value and key != "max_seq_length" and value not in _TRANSFORMER.get(key, ()):
            return f"it sets {key}"
    return None


def _tokenizer_reason(spec: ModelSpec) -> str | None:
    """transformers lets tokenizer_config.json overrule tokenizer.json."""
    config = read_json(spec.folder / "tokenizer_config.json")
    if config.get("truncation_side", "right") != "right":
        return "its tokenizer cuts the start of long texts"
    if config.get("tokenizer_class", "").startswith("BertTokenizer"):
        normalizer = read_json(spec.folder / "tokenizer.json").get("normalizer") or {}
        configured = (config.get("do_lower_case", True), config.get("strip_accents"))
        if configured != (normalizer.get("lowercase"), normalizer.get("strip_accents")):
            return "its tokenizer files disagree about letter case or accents"
    return None


def _weights_reason(spec: ModelSpec) -> str | None:
    try:
        with safe_open(spec.folder / "model.safetensors", "numpy") as file:
            names = list(file.keys())
            kinds = {file.get_slice(name).get_dtype() for name in names if name.endswith("weight")}
    except SafetensorError as error:
        raise StartupError(f"the model.safetensors of {spec.name} is damaged: {error}") from error
    if not any(name.endswith("embeddings.LayerNorm.weight") for name in names):
        return "its weights have unknown names"
    return None if kinds <= {"F32", "F16"} else f"its weights are {', '.join(sorted(kinds))}"
