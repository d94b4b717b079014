"""Chaja beside its peers, over the wire, taking turns, with new text in every call.

A file of texts has one on each line, or is JSONL with a `text` field. Without files, the bundled example's
words are strung together.
"""

import argparse
import asyncio
import random
import statistics
import sys
import tempfile
import time
from collections import defaultdict
from contextlib import AsyncExitStack
from pathlib import Path

from benchmarks.peers import servers
from benchmarks.texts import Supply, Texts
from chaja.v1 import retrieval_pb2 as pb
from tests.services import STAND_IN

QUERY, PASSAGE = pb.TEXT_ROLE_QUERY, pb.TEXT_ROLE_PASSAGE
ROWS = {
    "query": "Embed one query",
    "clients": "16 clients, wall time a query",
    "search": "Search, 12 sections",
    "passages": "Embed 64 passages",
    "new": "Rank 300 new items",
    "known": "Rank 300 items met before",
    "memory": "Resident memory after mixed load, MB",
    "restart": "Restart until the first answer",
}


async def timed(call):
    started = time.perf_counter()
    await call
    return (time.perf_counter() - started) * 1000


class Workloads:
    """Each makes one round's text, and returns what times a server on it, in ms."""

    def __init__(self, questions, titles, prose, passage_tokens):
        self._questions, self._titles, self._prose = questions, titles, prose
        self._passage_tokens = passage_tokens
        self._random = random.Random(0)
        self._known_items = self._items()
        self._sections = [pb.Document(id=str(n), text=text) for n, text in enumerate(prose.take(12, 150))]

    async def prepare(self, server):
        if server.stub:
            await server.stub.Upsert(pb.UpsertRequest(collection="policy", documents=self._sections))
            await server.stub.Rank(pb.RankRequest(query="first", items=self._known_items))

    def query(self):
        questions = self._questions.take(40)

        async def run(server):
            return [await timed(server.embed([question], QUERY)) for question in questions]

        return run

    def clients(self):
        shares = [self._questions.take(10) for _ in range(16)]

        async def client(server, questions):
            for question in questions:
                await server.embed([question], QUERY)

        async def run(server):
            return [await timed(asyncio.gather(*(client(server, share) for share in shares))) / 160]

        return run

    def search(self):
        requests = [
            pb.SearchRequest(collection="policy", query=each, top_k=2) for each in self._questions.take(40)
        ]

        async def run(server):
            return [await timed(server.stub.Search(request)) for request in requests] if server.stub else []

        return run

    def passages(self, count=64, tokens=None):
        passages = self._prose.take(count, tokens or self._passage_tokens)

        async def run(server):
            return [await timed(server.embed(passages, PASSAGE))]

        return run

    def new(self):
        request = pb.RankRequest(query=self._titles.query(), items=self._items())

        async def run(server):
            if server.stub:
                return [await timed(server.stub.Rank(request))]
            texts = [request.query, *(item.title for item in request.items)]
            return [await timed(server.embed(texts, PASSAGE))]

        return run

    def known(self):
        requests = [
            pb.RankRequest(query=self._titles.query(), items=self._random.sample(self._known_items, 300))
            for _ in range(30)
        ]

        async def run(server):
            times = []
            while server.stub and len(times) < len(requests) and sum(times) < 500:
                times.append(await timed(server.stub.Rank(requests[len(times)])))
            return times

        return run

    def mixed(self):
        """Everything at once, with passages of every length up to the model's window."""
        runs = [self.query(), self.clients(), self.search(), self.new(), self.known()]
        runs += [self.passages(8, tokens) for tokens in (40, 100, 200, 450)]
        return lambda server: asyncio.gather(*(run(server) for run in runs))

    def _items(self):
        return [pb.Item(id=str(n), title=text) for n, text in enumerate(self._titles.take(300))]


async def measure(contenders, workloads, rows, rounds):
    """Medians, by row and server."""
    times = defaultdict(lambda: defaultdict(list))
    async with AsyncExitStack() as stack:
        for server in contenders:
            await server.start()
            stack.push_async_callback(server.stop)
            await workloads.prepare(server)
        for turn in range(rounds + 1):
            for row in (row for row in rows if row not in ("memory", "restart")):
                run = getattr(workloads, row)()
                for place in range(len(contenders)):
                    server = contenders[(place + turn) % len(contenders)]
                    # The last server's threads spin for a moment.
                    await asyncio.sleep(0.1)
                    taken = await run(server)
                    # The first round warms up.
                    times[row][server.name] += taken if turn else []
        if "memory" in rows:
            run = workloads.mixed()
            for server in contenders:
                await run(server)
                times["memory"][server.name] = [server.megabytes()]
        for server in contenders * min(rounds, 3) if "restart" in rows else ():
            await server.stop()
            times["restart"][server.name].append(await server.start() * 1000)
    return {
        ROWS[row]: {name: statistics.median(taken) for name, taken in by_server.items() if taken}
        for row, by_server in times.items()
    }


def table(medians, names):
    lines = [["Median, ms", *names, "Best peer ÷ Chaja"], ["---"] * (len(names) + 2)]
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
            unit = "" if row == ROWS["memory"] else " ms"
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
    files = {"type": Path, "nargs": "+", "metavar": "FILE"}
    parser.add_argument("--model", default=STAND_IN)
    parser.add_argument("--questions", **files)
    parser.add_argument("--titles", **files)
    parser.add_argument("--passages", **files)
    parser.add_argument("--passage-tokens", type=int, default=100, help="passages are cut to about this")
    parser.add_argument("--rows", nargs="+", choices=ROWS, default=list(ROWS))
    parser.add_argument("--rounds", type=int, default=7)
    parser.add_argument(
        "--against", nargs="*", choices=servers.PEERS, default=servers.PEERS, help="with no name, Chaja alone"
    )
    parser.add_argument("--peers", type=Path, default=Path("benchmarks/.peers"), help="where their venvs go")
    parser.add_argument("--chart", type=Path, metavar="FILE.svg")
    options = parser.parse_args()

    texts = Texts(options.model)
    supplies = [
        Supply("questions", options.questions, texts, 16),
        Supply("titles", options.titles, texts, 21),
        Supply("passages", options.passages, texts, options.passage_tokens),
    ]
    with tempfile.TemporaryDirectory() as data_dir:
        contenders = [servers.chaja(options.model, data_dir)]
        contenders += [servers.peer(name, options.peers.resolve(), texts) for name in options.against]
        workloads = Workloads(*supplies, options.passage_tokens)
        medians = asyncio.run(measure(contenders, workloads, options.rows, options.rounds))
    print(*(supply.describe() for supply in supplies if supply.lengths), sep="\n", file=sys.stderr)
    print(table(medians, [server.name for server in contenders]))
    if options.chart:
        options.chart.write_text(chart(medians), "utf-8")


if __name__ == "__main__":
    main()
