"""Chaja beside its three peers, over the wire, taking turns, with new text in every call.

python -m benchmarks.speed [--model NAME] [--passage-tokens N] [--rounds N] [--chart FILE.svg]
"""

import argparse
import asyncio
import statistics
import tempfile
import time
from collections import defaultdict
from contextlib import AsyncExitStack
from pathlib import Path

from benchmarks.peers import servers
from benchmarks.texts import Texts
from chaja.v1 import retrieval_pb2 as pb
from tests.services import STAND_IN

QUERY, PASSAGE = pb.TEXT_ROLE_QUERY, pb.TEXT_ROLE_PASSAGE
MEMORY, RESTART = "Memory after these, MB", "Restart until the first answer"


async def timed(call):
    started = time.perf_counter()
    await call
    return (time.perf_counter() - started) * 1000


class Workloads:
    """Each makes one round's text, and returns what times a server on it, in ms."""

    def __init__(self, texts, passage_tokens):
        self._texts, self._passage_tokens = texts, passage_tokens
        self._known_items = self._items()
        sections = texts.many(12, 150)
        self._sections = [pb.Document(id=str(n), text=text) for n, text in enumerate(sections)]

    def by_name(self):
        return {
            "Embed one query (14 tokens)": self.one_query,
            "16 clients, wall time a query": self.sixteen_clients,
            "Search, 12 sections": self.search,
            f"Embed 64 passages ({self._passage_tokens} tokens)": self.passages,
            "Rank 300 new items (21 tokens)": self.new_items,
            "Rank 300 items met before": self.known_items,
        }

    async def prepare(self, server):
        if server.stub:
            await server.stub.Upsert(pb.UpsertRequest(collection="policy", documents=self._sections))
            await server.stub.Rank(pb.RankRequest(query="first", items=self._known_items))

    def one_query(self):
        queries = self._texts.many(40, 14)

        async def run(server):
            return [await timed(server.embed([query], QUERY)) for query in queries]

        return run

    def sixteen_clients(self):
        shares = [self._texts.many(10, 14) for _ in range(16)]

        async def client(server, queries):
            for query in queries:
                await server.embed([query], QUERY)

        async def run(server):
            return [await timed(asyncio.gather(*(client(server, share) for share in shares))) / 160]

        return run

    def search(self):
        requests = [
            pb.SearchRequest(collection="policy", query=each, top_k=2) for each in self._texts.many(40, 14)
        ]

        async def run(server):
            return [await timed(server.stub.Search(request)) for request in requests] if server.stub else []

        return run

    def passages(self):
        passages = self._texts.many(64, self._passage_tokens, spread=0.25)

        async def run(server):
            return [await timed(server.embed(passages, PASSAGE))]

        return run

    def new_items(self):
        request = pb.RankRequest(query=self._texts.new(8), items=self._items())

        async def run(server):
            if server.stub:
                return [await timed(server.stub.Rank(request))]
            return [
                await timed(server.embed([request.query, *(item.title for item in request.items)], PASSAGE))
            ]

        return run

    def known_items(self):
        requests = [pb.RankRequest(query=query, items=self._known_items) for query in self._texts.many(20, 8)]

        async def run(server):
            times = []
            while server.stub and len(times) < len(requests) and sum(times) < 500:
                times.append(await timed(server.stub.Rank(requests[len(times)])))
            return times

        return run

    def _items(self):
        return [pb.Item(id=str(n), title=text) for n, text in enumerate(self._texts.many(300, 21))]


async def measure(contenders, workloads, rounds):
    """Medians, by workload and server."""
    times = defaultdict(lambda: defaultdict(list))
    async with AsyncExitStack() as stack:
        for server in contenders:
            await server.start()
            stack.push_async_callback(server.stop)
            await workloads.prepare(server)
        for turn in range(rounds + 1):
            for name, make in workloads.by_name().items():
                run = make()
                for place in range(len(contenders)):
                    server = contenders[(place + turn) % len(contenders)]
                    # The last server's threads spin for a moment.
                    await asyncio.sleep(0.1)
                    taken = await run(server)
                    # The first round warms up.
                    times[name][server.name] += taken if turn else []
        for server in contenders:
            times[MEMORY][server.name] = [server.megabytes()]
        for server in contenders * min(rounds, 3):
            await server.stop()
            times[RESTART][server.name].append(await server.start() * 1000)
    return {
        row: {name: statistics.median(taken) for name, taken in by_server.items() if taken}
        for row, by_server in times.items()
    }


def table(medians, names):
    lines = [["Median, ms", *names, "Fastest peer ÷ Chaja"], ["---"] * (len(names) + 2)]
    for row, values in medians.items():
        cells = [f"{values[name]:,.{int(values[name] < 100)}f}" if name in values else "" for name in names]
        peers = [value for name, value in values.items() if name != "Chaja"]
        lines.append([row, *cells, f"{min(peers) / values['Chaja']:.2f}" if peers else ""])
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def chart(medians):
    """Time as a share of the slowest server's, for each workload."""
    parts, y = [], 10
    for row, values in medians.items():
        parts.append(f'<text x="10" y="{(y := y + 22)}" font-weight="bold">{row}</text>')
        for name, value in values.items():
            width, fill = 420 * value / max(values.values()), "#1a7f64" if name == "Chaja" else "#b6bec8"
            unit = "" if row == MEMORY else " ms"
            parts.append(
                f'<text x="10" y="{(y := y + 16)}">{name}</text>'
                f'<rect x="150" y="{y - 10}" width="{width:.1f}" height="12" fill="{fill}"/>'
                f'<text x="{width + 156:.1f}" y="{y}">{value:,.{int(value < 100)}f}{unit}</text>'
            )
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="650" height="{y + 16}" font-family="sans-serif" '
        f'font-size="12"><rect width="100%" height="100%" fill="white"/>\n' + "\n".join(parts) + "\n</svg>\n"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default=STAND_IN)
    parser.add_argument("--passage-tokens", type=int, default=100)
    parser.add_argument("--rounds", type=int, default=7)
    parser.add_argument("--peers", type=Path, default=Path("benchmarks/.peers"), help="where their venvs go")
    parser.add_argument("--alone", action="store_true", help="time Chaja without its peers")
    parser.add_argument("--chart", type=Path)
    options = parser.parse_args()

    texts = Texts(options.model)
    with tempfile.TemporaryDirectory() as data_dir:
        contenders = [servers.chaja(options.model, data_dir)]
        if not options.alone:
            contenders += servers.peers(options.peers.resolve(), texts)
        medians = asyncio.run(measure(contenders, Workloads(texts, options.passage_tokens), options.rounds))
    print(table(medians, [server.name for server in contenders]))
    if options.chart:
        options.chart.write_text(chart(medians), "utf-8")


if __name__ == "__main__":
    main()
