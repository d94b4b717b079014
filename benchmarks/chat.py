"""What the orchestrator costs, with a scripted Claude.

    python -m benchmarks.chat

Calls take turns, over the wire, and every uncached one has new text.
"""

import argparse
import asyncio
import json
import multiprocessing
import statistics
import tempfile
import time
from collections import Counter, defaultdict
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace

import aiohttp
import psutil

import chaja
from tests.orchestrators import EXAMPLES, policy_documents, running_orchestrator
from tests.scripted_claude import API_KEY, ScriptedClaude
from tests.services import running_embed_service

ASSISTANT = "/v1/assistants/support"
COLLECTION = "barter-policy"
QUESTIONS = [
    json.loads(line)["question"] for line in (EXAMPLES / "barter/questions.jsonl").read_text().splitlines()
]
WARM_UP_ROUNDS = 30


def serve_claude(delay, pipe):
    with ScriptedClaude(delay) as claude:
        pipe.send({"url": claude.url, "environment": claude.environment})
        pipe.recv()


@contextmanager
def claude_process(delay):
    """In a process of its own, so that it does not share the measuring client's interpreter lock."""
    spawning = multiprocessing.get_context("spawn")
    here, there = spawning.Pipe()
    process = spawning.Process(target=serve_claude, args=(delay, there), daemon=True)
    process.start()
    try:
        yield SimpleNamespace(**here.recv())
    finally:
        here.send(None)
        process.join()


async def post(http, path, body, **options):
    async with http.post(path, json=body, raise_for_status=True, **options) as response:
        return await response.json()


async def latency(target, chat, claude, rounds):
    times = defaultdict(list)

    async def timed(name, call):
        start = time.perf_counter()
        result = await call
        times[name].append((time.perf_counter() - start) * 1000)
        return result

    async with chaja.AsyncClient(target) as client, aiohttp.ClientSession() as http:
        url = chat.url + ASSISTANT
        request = (await post(http, f"{url}/preview", {"message": QUESTIONS[0]}))["request"]
        key = {"Authorization": f"Bearer {API_KEY}"}
        for number in range(WARM_UP_ROUNDS + rounds):
            if number == WARM_UP_ROUNDS:
                times.clear()
            searched, asked, sent = (
                f"{QUESTIONS[number % len(QUESTIONS)]} {3 * number + n}" for n in range(3)
            )
            await timed("Search", client.search(COLLECTION, searched, top_k=2))
            await timed("Scripted Claude", post(http, f"{claude.url}/v1/messages", request, headers=key))
            reply = await timed("ask", post(http, f"{url}/ask", {"message": asked}))
            repeat = await timed("ask, cached", post(http, f"{url}/ask", {"message": asked}))
            assert (reply["reason"], reply["cached"], repeat["cached"]) == ("answered", False, True)
            path = f"{url}/conversations/{number}/messages"
            await timed("A conversation's first turn", post(http, path, {"user_id": "u", "message": sent}))

    medians = {name: statistics.median(values) for name, values in times.items()}
    # A turn calls Claude twice: for the answer, and to check it.
    medians["Added by the orchestrator to ask"] = (
        medians["ask"] - medians["Search"] - 2 * medians["Scripted Claude"]
    )
    print("| Call | Median, ms | Searches |\n|---|---|---|")
    for name, median in medians.items():
        print(f"| {name} | {median:.2f} | {median / medians['Search']:.2f} |")


async def crowd(chat, conversations, turns):
    process, reasons, seconds, peak = psutil.Process(chat.process.pid), Counter(), [], 0

    async def converse(http, number):
        nonlocal peak
        for turn in range(turns):
            body = {
                "user_id": f"u{number}",
                "message": f"{QUESTIONS[(number + turn) % len(QUESTIONS)]} {number}",
            }
            start = time.perf_counter()
            reply = await post(http, f"{chat.url}{ASSISTANT}/conversations/crowd-{number}/messages", body)
            seconds.append(time.perf_counter() - start)
            reasons[reply["reason"]] += 1
            peak = max(peak, process.memory_info().rss)

    async with aiohttp.ClientSession(connector=aiohttp.TCPConnector(limit=0)) as http:
        await asyncio.gather(*(converse(http, number) for number in range(conversations)))
    print(
        f"\n{conversations} conversations of {turns} turns at once, against a 1 s Claude: {dict(reasons)}, "
        f"median {statistics.median(seconds):.2f} s, slowest {max(seconds):.2f} s, peak {peak / 1e6:.0f} MB"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--rounds", type=int, default=300)
    parser.add_argument("--conversations", type=int, default=200)
    parser.add_argument("--turns", type=int, default=4)
    options = parser.parse_args()
    # The pet is not asked, but its rules take memory wherever the examples are served.
    files = [EXAMPLES / "barter/support.toml", EXAMPLES / "pet/pet.toml"]
    with tempfile.TemporaryDirectory() as folder, running_embed_service(Path(folder)) as embedder:
        target = embedder.target
        with chaja.Client(target) as client:
            client.upsert(COLLECTION, policy_documents())
        with claude_process(0) as claude, running_orchestrator(folder, target, files, claude=claude) as chat:
            asyncio.run(latency(target, chat, claude, options.rounds))
        with claude_process(1) as claude, running_orchestrator(folder, target, files, claude=claude) as chat:
            asyncio.run(crowd(chat, options.conversations, options.turns))


if __name__ == "__main__":
    main()
