"""The Messages API's rules and prompt cache, as its documentation gives them."""

import hashlib
import json

# Each model's smallest cached prefix, in tokens.
MODELS = {
    "claude-sonnet-5-6": 512,
    "claude-sonnet-5-5": 512,
    "claude-sonnet-5": 1024,
    "claude-sonnet-4-6": 1024,
    "claude-haiku-5-5": 512,
    "claude-haiku-4-5": 4096,
    "claude-opus-5-6": 512,
}

_FIELDS = {"model", "max_tokens", "system", "messages", "output_config", "stream", "metadata"}
_BOUNDS = {"minimum", "maximum", "minLength", "maxLength", "maxItems", "multipleOf"}
_LOOK_BACK_BLOCKS = 20


def count_tokens(text):
    """Not Claude's tokenizer, which is not public: three bytes to a token."""
    return -(-len(text.encode()) // 3)


def blocks_of(body):
    """(role, block) in the order that the cache reads them."""
    turns = [
        ("system", body.get("system") or []),
        *((each["role"], each["content"]) for each in body["messages"]),
    ]
    return [
        (role, block)
        for role, content in turns
        for block in ([{"type": "text", "text": content}] if isinstance(content, str) else content)
    ]


def broken_rule(body):
    messages, blocks = body["messages"], [block for _, block in blocks_of(body)]
    output = body.get("output_config", {})
    rules = {
        f"unexpected fields {set(body) - _FIELDS}": set(body) <= _FIELDS,
        "max_tokens is required": "max_tokens" in body,
        "the first message must be the user's": messages and messages[0]["role"] == "user",
        "prefill is not supported": messages and messages[-1]["role"] == "user",
        "roles must be user or assistant": all(each["role"] in ("user", "assistant") for each in messages),
        "content must not be empty": all(each["content"] for each in messages),
        "blocks must be text that is not blank": all(block.get("text", "").strip() for block in blocks),
        "at most 4 cache markers": sum("cache_control" in block for block in blocks) <= 4,
        "this model has no effort setting": not (body["model"] == "claude-haiku-4-5" and "effort" in output),
        "the schema is not supported": _supported(output.get("format", {}).get("schema", {})),
    }
    return next((rule for rule, holds in rules.items() if not holds), None)


def _supported(schema):
    closed = schema.get("type") != "object" or schema.get("additionalProperties") is False
    parts = [*schema.get("properties", {}).values(), *([schema["items"]] if "items" in schema else [])]
    return closed and not _BOUNDS & set(schema) and all(map(_supported, parts))


class PromptCache:
    def __init__(self):
        self._written = set()

    def input_usage(self, body):
        settings = json.dumps([body["model"], body.get("output_config")])
        digest, total, prefixes, markers = hashlib.sha256(settings.encode()), 0, [], []
        for place, (role, block) in enumerate(blocks_of(body)):
            digest.update(f"\0{role}\0{block['text']}".encode())
            total += count_tokens(block["text"])
            prefixes.append((digest.hexdigest(), total))
            if "cache_control" in block and total >= MODELS[body["model"]]:
                markers.append(place)
        reachable = [each for place in markers for each in prefixes[: place + 1][-_LOOK_BACK_BLOCKS:]]
        read = max((tokens for key, tokens in reachable if key in self._written), default=0)
        cached = prefixes[markers[-1]][1] if markers else 0
        self._written.update(prefixes[place][0] for place in markers)
        return {
            "input_tokens": total - cached,
            "cache_read_input_tokens": read,
            "cache_creation_input_tokens": cached - read,
        }
