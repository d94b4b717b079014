"""The embedding service under load, over the wire, with new text in every call.

    python -m benchmarks.load [overload] [indexing] [ranks] [cores] [replicas] [soak] [--model NAME]

Without names, everything but the ten-minute soak runs. The callers share the machine with the service.
"""

import argparse
import asyncio
import itertools
import random
import tempfile
import time
from contextlib import ExitStack, asynccontextmanager, contextmanager
from pathlib import Path

import aiohttp
import grpc
import numpy as np
import psutil
from grpc_health.v1 import health_pb2, health_pb2_grpc

import chaja
from benchmarks.texts import Texts
from embed_service.cpu import usable_cores
from tests.orchestrators import running_orchestrator
from tests.services import STAND_IN, running_embed_service

QUERY_TOKENS, ITEM_TOKENS, PASSAGE_TOKENS = 14, 21, 100
SEARCHED = "searched"
_ids = map(str, itertools.count())


class Bench:
    def __init__(self, service, client, model):
        self.service, self.client, self.model, self.texts = service, client, model, Texts(model)

    def documents(self, count):
        return [chaja.Document(next(_ids), text) for text in self.texts.many(count, PASSAGE_TOKENS, 0.2)]

    def items(self, count=300):
        return [chaja.Item(next(_ids), text) for text in self.texts.many(count, ITEM_TOKENS)]

    async def search(self):
        await self.client.search(SEARCHED, self.texts.new(QUERY_TOKENS))

    async def rank(self, known=()):
        items = random.sample(known, len(known)) or self.items()
        await self.client.rank(self.texts.new(QUERY_TOKENS), items)

    async def search_times(self, until):
        """Milliseconds, of searches that come at random moments, 20 a second."""
        times = []
        while not until.done():
            await asyncio.sleep(random.expovariate(20))
            times.append(1000 * await seconds(self.search()))
        await until
        return times

    async def idle_times(self):
        return await self.search_times(asyncio.create_task(asyncio.sleep(4)))

    async def compare_with_idle(self, label, work):
        idle = np.median(await self.idle_times())
        busy = await self.search_times(asyncio.create_task(work))
        median, p95, p99 = np.percentile(busy, [50, 95, 99])
        print(
            f"Search {label}: idle median {idle:.1f} ms; median {median:.1f}, p95 {p95:.1f} "
            f"({p95 / idle:.1f}x), p99 {p99:.1f}, of {len(busy)}"
        )


async def seconds(work):
    started = time.perf_counter()
    await work
    return time.perf_counter() - started


def cpu_seconds(service):
    return sum(psutil.Process(service.process.pid).cpu_times()[:2])


def loop_seconds(service):
    """The CPU time of the main thread, which runs nearly all of the service's Python."""
    main = min(psutil.Process(service.process.pid).threads(), key=lambda thread: thread.id)
    return main.user_time + main.system_time


async def capacity(call, callers, duration=3):
    """Calls a second, when each caller waits for its reply."""
    started, finished = time.perf_counter(), 0

    async def caller():
        nonlocal finished
        while time.perf_counter() - started < duration:
            await call()
            finished += 1

    await asyncio.gather(*(caller() for _ in range(callers)))
    return finished / (time.perf_counter() - started)


async def warm_up(call, callers):
    """Graphs load when they are first needed."""
    await capacity(call, callers, duration=2)


async def flood(bench, label, call, callers, duration=5):
    """Calls come at five times what `callers` get done, whatever becomes of the earlier ones."""
    await warm_up(call, callers)
    rate = await capacity(call, callers)
    outcomes, checks = {}, []

    async def attempt():
        sent = time.perf_counter()
        try:
            outcome = await call() or "served"
        except chaja.ChajaError as error:
            outcome = type(error).__name__
        outcomes.setdefault(outcome, []).append(time.perf_counter() - sent)

    async def watch_health():
        async with grpc.aio.insecure_channel(
            bench.service.target, [("grpc.enable_http_proxy", 0)]
        ) as channel:
            while time.perf_counter() - started < duration:
                check = health_pb2_grpc.HealthStub(channel).Check(health_pb2.HealthCheckRequest())
                checks.append((await seconds(check), bench.service.megabytes()))
                await asyncio.sleep(0.2)

    started, sent = time.perf_counter(), 0
    async with asyncio.TaskGroup() as calls:
        calls.create_task(watch_health())
        while (elapsed := time.perf_counter() - started) < duration:
            for _ in range(min(int(5 * rate * elapsed) - sent, 100)):
                calls.create_task(attempt())
                sent += 1
            await asyncio.sleep(0.005)
    total = time.perf_counter() - started
    slowest_check, most_memory = np.max(checks, axis=0)
    print(f"{label}: capacity {rate:.1f}/s, offered {sent / duration:.1f}/s ({sent / duration / rate:.1f}x)")
    for outcome, times in sorted(outcomes.items()):
        print(
            f"  {outcome}: {len(times)} ({len(times) / total:.1f}/s), median {np.median(times) * 1000:.0f} ms"
        )
    print(f"  slowest health check {slowest_check * 1000:.0f} ms; at most {most_memory:.0f} MB")
    afterwards = np.median(await bench.idle_times())
    print(f"  drained {total - duration:.1f} s after; then Search median {afterwards:.1f} ms")


async def overload(bench):
    print(f"Search, idle: median {np.median(await bench.idle_times()):.1f} ms")
    await flood(bench, "Search", bench.search, 32)
    await flood(bench, "Cold Rank of 300", bench.rank, 2)
    async with asking(bench) as (_, ask):
        await flood(bench, "Ask without Claude", ask, 32)
        print(f"  then an ask: {await ask()}")


async def indexing(bench):
    documents = bench.documents(10_000)

    async def upsert():
        # In parts, or building the messages would hold up this process's own searches.
        for start in range(0, len(documents), 250):
            await bench.client.upsert("indexed", documents[start : start + 250])

    await bench.compare_with_idle("while 10,000 passages are indexed", upsert())


async def ranks(bench):
    lists = [bench.items() for _ in range(40)]

    async def caller():
        while lists:
            await bench.client.rank(bench.texts.new(QUERY_TOKENS), lists.pop())

    async def callers():
        await asyncio.gather(caller(), caller())

    await bench.compare_with_idle("while cold 300-item Ranks keep arriving", callers())


async def cores(bench):
    """What a second of one core buys, from the CPU time of the services alone."""
    client, known = bench.client, bench.items()

    async def report(label, call, callers, size=1, service=bench.service):
        await warm_up(call, callers)
        started, spent, looped = time.perf_counter(), cpu_seconds(service), loop_seconds(service)
        rate = size * await capacity(call, callers, duration=5)
        busy = (cpu_seconds(service) - spent) / (time.perf_counter() - started)
        share = (loop_seconds(service) - looped) / (cpu_seconds(service) - spent)
        print(
            f"{label}: {rate:.0f}/s on {busy:.1f} cores, {rate / busy:.0f}/s a core, {share:.0%} in the loop"
        )

    await report("Searches", bench.search, 32)
    await report("Ranks of 300 known items", lambda: bench.rank(known), 16)
    await report("New items ranked", bench.rank, 2, size=300)
    await report("Passages indexed", lambda: client.upsert("upserted", bench.documents(250)), 2, size=250)
    async with asking(bench) as (orchestrator, ask):
        await report("Asks without Claude, by the orchestrator's cores", ask, 32, service=orchestrator)
        await report("The same, by the embedding service's", ask, 32)


async def replicas(bench):
    """One process with every core, against one process for each core."""
    documents = bench.documents(300)
    with tempfile.TemporaryDirectory() as folder, ExitStack() as stack:
        singles = [
            stack.enter_context(running_embed_service(Path(folder, str(n)), model=bench.model, threads=1))
            for n in range(usable_cores())
        ]
        for services in [bench.service], singles:
            for service in services:
                service.client.upsert("replicated", documents)
            async with chaja.AsyncClient(",".join(service.target for service in services)) as client:

                async def search():
                    await client.search("replicated", bench.texts.new(QUERY_TOKENS))

                await warm_up(search, 32)
                rate, alone = await capacity(search, 32), 1000 / await capacity(search, 1, duration=1)
            print(f"Processes: {len(services)}; {rate:.0f} searches a second; {alone:.1f} ms for a lone one")


@contextmanager
def shop(service):
    with tempfile.TemporaryDirectory() as folder:
        assistant = Path(folder, "shop.toml")
        assistant.write_text(f'name = "shop"\ncollection = "{SEARCHED}"')
        with running_orchestrator(folder, service.target, [assistant]) as orchestrator:
            yield orchestrator


@asynccontextmanager
async def asking(bench):
    """An orchestrator, and a call that asks it something new and names the outcome."""

    async def ask():
        question = {"message": bench.texts.new(QUERY_TOKENS)}
        async with http.post("/v1/assistants/shop/ask", json=question) as reply:
            is_fallback = (await reply.json()).get("reason") == "retrieval_unavailable"
            return f"HTTP {reply.status}{', retrieval_unavailable' if is_fallback else ''}"

    with shop(bench.service) as orchestrator:
        async with aiohttp.ClientSession(orchestrator.url, connector=aiohttp.TCPConnector(limit=0)) as http:
            yield orchestrator, ask


async def soak(bench, minutes=25):
    """Every kind of call, twice a second, with a made-up word in every text."""
    client = bench.client

    def text(tokens):
        return f"{bench.texts.new(tokens)} {''.join(chr(random.randint(0xAC00, 0xD7A3)) for _ in range(3))}"

    def items(count):
        return [chaja.Item(next(_ids), text(ITEM_TOKENS)) for _ in range(count)]

    def chat(user):
        for _ in range(5):
            orchestrator.ask("shop", text(QUERY_TOKENS))
        orchestrator.send("shop", user, user, text(QUERY_TOKENS))

    # Caches and graphs take memory up to a bound by design, so that happens first.
    for _ in range(25):
        await client.warm_items(items(1000))
    for callers in (1, 2, 32):
        await warm_up(bench.search, callers)
        await warm_up(lambda: client.embed([text(random.randint(5, PASSAGE_TOKENS))], "passage"), callers)
    with shop(bench.service) as orchestrator:
        for minute in range(1, minutes + 1):
            for _ in range(120):
                documents = [chaja.Document(next(_ids), text(PASSAGE_TOKENS)) for _ in range(10)]
                await asyncio.gather(
                    *(client.search(SEARCHED, text(QUERY_TOKENS)) for _ in range(5)),
                    client.rank(text(QUERY_TOKENS), items(20)),
                    client.embed([text(ITEM_TOKENS) for _ in range(5)], "passage"),
                    client.replace_source(SEARCHED, "changing", documents),
                    asyncio.to_thread(chat, next(_ids)),
                    asyncio.sleep(0.5),
                )
            memory = f"{bench.service.megabytes():.0f} MB and {orchestrator.megabytes():.0f} MB"
            print(f"minute {minute}: the services hold {memory}", flush=True)


SCENARIOS = {each.__name__: each for each in (overload, indexing, ranks, cores, replicas, soak)}


async def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scenarios", nargs="*", default=[name for name in SCENARIOS if name != "soak"])
    parser.add_argument("--model", default=STAND_IN)
    arguments = parser.parse_args()
    scenarios = [SCENARIOS[name] for name in arguments.scenarios]
    with (
        tempfile.TemporaryDirectory() as folder,
        running_embed_service(folder, model=arguments.model) as service,
    ):
        async with chaja.AsyncClient(service.target) as client:
            bench = Bench(service, client, arguments.model)
            await client.upsert(SEARCHED, bench.documents(300))
            for scenario in scenarios:
                await scenario(bench)


if __name__ == "__main__":
    asyncio.run(main())
