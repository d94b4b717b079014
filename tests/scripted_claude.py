"""A local Messages API for the real SDK. It runs in a thread, so plain blocking code can use it.

    with ScriptedClaude() as claude, running_orchestrator(folder, target, [file], claude=claude):
        claude.script("specialist", {"kind": "not_found"}, Fail(529))

The agents are specialist, persona, judge, validator, phrasings and summary. Without a script the specialist
quotes the sentence that shares most with the question, the persona chats, and the validator approves.
"""

import asyncio
import json
import re
import threading
import time
from collections import defaultdict, deque
from dataclasses import dataclass, field

from aiohttp import web

from tests.claude_rules import MODELS, PromptCache, blocks_of, broken_rule, count_tokens
from tests.services import free_port

API_KEY = "scripted-claude-key"

_ERROR_TYPES = {
    400: "invalid_request_error",
    401: "authentication_error",
    402: "billing_error",
    403: "permission_error",
    404: "not_found_error",
    413: "request_too_large",
    429: "rate_limit_error",
    500: "api_error",
    504: "timeout_error",
    529: "overloaded_error",
}


@dataclass
class Say:
    """A reply: the default one with `fields` laid over it, or exactly `text`. A bare dict is `fields`."""

    fields: dict = field(default_factory=dict)
    text: str | None = None
    stop_reason: str = "end_turn"
    thinking: bool = False
    # Waits for this threading.Event before replying, or, when streaming, once `cut_after` is sent.
    gate: threading.Event | None = None
    # A stream stops short after this text, by `ending`: error, eof, drop, pings, or "" to go on.
    cut_after: str | None = None
    ending: str = ""


@dataclass
class Fail:
    status: int
    headers: dict = field(default_factory=dict)
    error_code: str | None = None


@dataclass
class Raw:
    """Status 200 with this body."""

    body: str
    content_type: str = "text/html"


def hang():
    return Say(gate=threading.Event())


@dataclass
class Call:
    body: dict
    usage: dict = field(default_factory=dict)
    cancelled: bool = False

    @property
    def agent(self):
        schema = self.body.get("output_config", {}).get("format", {}).get("schema", {})
        marks = {
            "quotes": "specialist",
            "hand_over": "persona",
            "safe": "validator",
            "phrasings": "phrasings",
        }
        if "self_harm" in schema.get("properties", {}) and "quotes" not in schema["properties"]:
            return "judge"
        return next((marks[name] for name in schema.get("properties", {}) if name in marks), "summary")

    @property
    def texts(self):
        return [block["text"] for role, block in blocks_of(self.body) if role != "system"]

    @property
    def history(self):
        """The earlier turns, without the titles or sections that are cached in front of them."""
        return [text for text in self.texts[:-1] if not text.startswith(('{"collection"', '{"sections"'))]

    @property
    def data(self):
        """This turn's JSON."""
        return json.loads(self.texts[-1])

    @property
    def sections(self):
        whole = self.texts[0].startswith('{"sections"')
        return self.data.get("sections") or (json.loads(self.texts[0])["sections"] if whole else [])

    @property
    def titles(self):
        return [section["title"] for section in self.sections]


def default_reply(call):
    if call.agent == "phrasings":
        return {"kind": "listing", "phrasings": [f"{call.data.get('title', '')} 찾아요"]}
    if call.agent == "persona":
        return {"hand_over": False, "topic": "none", "action": "none", "answer": "나도 네가 제일 좋아!"}
    if call.agent == "judge":
        return {"emergency": "unsure", "self_harm": False, "threat": False}
    if call.agent == "validator":
        return {"supported": True, "safe": True, "natural": True, "feedback": ""}
    sentences = [
        (section["id"], sentence)
        for section in call.sections
        for sentence in re.split(r"(?<=[.!?])\s+|\n", section["text"])
        if len(sentence) > 10
    ]
    if not sentences:
        return {"kind": "not_found", "quotes": [], "action": "none", "answer": ""}
    asked = _pairs(call.data["message"])
    section, sentence = max(sentences, key=lambda each: len(asked & _pairs(each[1])))
    return {
        "kind": "answer",
        "quotes": [{"id": section, "quote": sentence}],
        "action": "none",
        "answer": sentence,
    }


def default_summary(call):
    said = [message["user"] for message in call.data["messages"] if "user" in message]
    return " / ".join([call.data.get("previous_summary", "요약"), *said])[-600:]


def _pairs(text):
    return {text[at : at + 2] for at in range(len(text) - 1)}


class ScriptedClaude:
    def __init__(self, delay=0.0):
        """`delay` is the seconds that every reply takes."""
        self.delay = delay
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.environment = {"ANTHROPIC_API_KEY": API_KEY, "ANTHROPIC_BASE_URL": self.url}
        # Tests count the calls, so none is made in the background unless a test turns this on.
        self.environment["CHAJA_AUTO_PHRASINGS_LIMIT"] = "0"
        self.reset()

    def reset(self):
        self.calls = []
        # Requests that the real API would have refused.
        self.violations = []
        self._scripts = defaultdict(deque)
        self._standing = {}
        self._cache = PromptCache()

    def script(self, agent, *steps):
        """The agent's next replies. A step is a dict, Say, Fail, Raw, or a function from the Call to one."""
        self._scripts[agent].extend(steps)

    def always(self, agent, step):
        self._standing[agent] = step

    def calls_to(self, agent):
        return [call for call in self.calls if call.agent == agent]

    def __enter__(self):
        self._loop = asyncio.new_event_loop()
        self._loop.run_until_complete(self._start())
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()
        return self

    def __exit__(self, *_):
        asyncio.run_coroutine_threadsafe(self._runner.cleanup(), self._loop).result()
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    async def _start(self):
        app = web.Application(client_max_size=32 * 1024 * 1024)
        app.router.add_post("/v1/messages", self._messages)
        self._runner = web.AppRunner(app, handler_cancellation=True, access_log=None, shutdown_timeout=0.1)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", self.port, backlog=1024).start()

    async def _messages(self, request):
        call = Call(await request.json())
        if request.headers.get("Authorization") != f"Bearer {API_KEY}":
            return _failure(Fail(401))
        if call.body["model"] not in MODELS:
            return _failure(Fail(404))
        if rule := broken_rule(call.body):
            self.violations.append(rule)
            return _failure(Fail(400))
        script = self._scripts[call.agent]
        step = script.popleft() if script else self._standing.get(call.agent, {})
        step = step(call) if callable(step) else step
        self.calls.append(call)
        if isinstance(step, Fail):
            return _failure(step)
        if isinstance(step, Raw):
            return web.Response(text=step.body, content_type=step.content_type)
        try:
            return await self._say(request, call, Say(step) if isinstance(step, dict) else step)
        except asyncio.CancelledError:
            call.cancelled = True
            raise

    async def _say(self, request, call, say):
        text = say.text
        if text is None and call.agent == "summary":
            text = default_summary(call)
        elif text is None:
            text = json.dumps(default_reply(call) | say.fields, ensure_ascii=False)
        call.usage = self._cache.input_usage(call.body) | {"output_tokens": count_tokens(text)}
        content = [{"type": "thinking", "thinking": "", "signature": "c2ln"}] if say.thinking else []
        content += [{"type": "text", "text": text}] if text else []
        message = {
            "id": f"msg_{len(self.calls)}",
            "type": "message",
            "role": "assistant",
            "model": call.body["model"],
            "content": content,
            "stop_reason": say.stop_reason,
            "stop_sequence": None,
            "usage": call.usage,
        }
        await asyncio.sleep(self.delay)
        if say.cut_after is None:
            await _opened(say.gate)
        return await _stream(request, message, say) if call.body.get("stream") else web.json_response(message)


async def _opened(gate):
    while gate and not gate.is_set():  # noqa: ASYNC110 - the test's thread sets it.
        await asyncio.sleep(0.005)


def _error(status, error_code=None):
    details = {"details": {"error_code": error_code}} if error_code else {}
    return {"type": "error", "error": {"type": _ERROR_TYPES[status], "message": "scripted", **details}}


def _failure(fail):
    return web.json_response(_error(fail.status, fail.error_code), status=fail.status, headers=fail.headers)


async def _stream(request, message, say):
    response = web.StreamResponse(headers={"Content-Type": "text/event-stream"})
    await response.prepare(request)

    async def send(kind, **fields):
        await response.write(f"event: {kind}\ndata: {json.dumps(fields | {'type': kind})}\n\n".encode())

    async def send_text(index, text):
        for at in range(0, len(text), 5):
            await send(
                "content_block_delta", index=index, delta={"type": "text_delta", "text": text[at : at + 5]}
            )

    opening = {"content": [], "stop_reason": None, "usage": message["usage"] | {"output_tokens": 1}}
    await send("message_start", message=message | opening)
    await send("ping")
    for index, block in enumerate(message["content"]):
        if block["type"] == "thinking":
            await send("content_block_start", index=index, content_block=block | {"signature": ""})
            await send(
                "content_block_delta", index=index, delta={"type": "signature_delta", "signature": "c2ln"}
            )
        else:
            await send("content_block_start", index=index, content_block=block | {"text": ""})
            text = block["text"]
            cut = text.rindex(say.cut_after) + len(say.cut_after) if say.cut_after else len(text)
            await send_text(index, text[:cut])
            await _opened(say.gate)
            while say.ending == "pings":
                await send("ping")
                await asyncio.sleep(0.05)
            if say.ending == "error":
                await send("error", **_error(529))
            if say.ending == "drop":
                request.transport.close()
            if say.ending:
                return response
            await send_text(index, text[cut:])
        await send("content_block_stop", index=index)
    usage = {"output_tokens": message["usage"]["output_tokens"]}
    await send(
        "message_delta", delta={"stop_reason": message["stop_reason"], "stop_sequence": None}, usage=usage
    )
    await send("message_stop")
    return response


def eventually(condition, seconds=20):
    """Waits for something that happens in the background, and returns the condition's value."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "it did not happen in time"
        time.sleep(0.01)
    return value
