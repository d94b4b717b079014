import math
import secrets
import time
from argparse import ArgumentParser, Namespace
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean, median
from typing import Any

from chaja import ChajaError, Client, Hit
from chaja_cli.arguments import MODES, add_client_options, count
from chaja_cli.commands.collections import choose_collection
from chaja_cli.connect import all_documents, client_for
from chaja_cli.errors import CommandError
from chaja_cli.output import Progress, excerpt, print_json, print_table, progress, say
from chaja_cli.scoring import answers
from chaja_cli.scoring.questions import LabelledQuestion, read_corpus, read_questions, resolve_labels

DEPTH = 10
_CUTS = (1, 2, 5, 10)

# By mode, then by measure.
Scores = dict[str, dict[str, float]]


@dataclass(frozen=True, slots=True)
class Trial:
    question: str
    expected: list[str]
    # Where the first right document came, if in the top 10.
    rank: int | None
    ndcg: float
    top_hit: str
    milliseconds: float


def declare(command: ArgumentParser) -> None:
    command.set_defaults(run=run)
    add = command.add_argument
    add(
        "questions",
        metavar="PATH",
        type=Path,
        help="a sheet of questions and right sections, or a BEIR folder",
    )
    add("-c", "--collection", metavar="NAME", help="without it, a BEIR corpus is indexed for this run only")
    add("--mode", choices=(*MODES, "rerank"), action="append", help="repeatable (default: all but rerank)")
    add("--limit", metavar="N", type=count, help="use at most N questions, evenly spaced")
    add("--misses", metavar="N", type=count, default=10, help="worst misses to show (default: %(default)s)")
    answers.declare(command)
    add_client_options(command)


def run(args: Namespace) -> int:
    if args.answers:
        return answers.run(args)
    _score_search(args)
    return 0


def _score_search(args: Namespace) -> None:
    questions = [question for question in read_questions(args.questions) if question.expected]
    if not questions:
        raise CommandError(f"no question in {args.questions} names its section")
    if args.limit:
        questions = questions[:: max(1, len(questions) // args.limit)][: args.limit]
    modes = list(dict.fromkeys(args.mode or MODES))
    trials: dict[str, list[Trial]] = {mode: [] for mode in modes}
    bare_trials: defaultdict[str, list[Trial]] = defaultdict(list)
    with client_for(args) as client, progress() as show, _collection(client, args, show) as collection:
        documents = list(all_documents(client, collection))
        labels = resolve_labels(questions, documents)
        phrased = any(each.phrasings or each.written_phrasings or each.pinned_phrasings for each in documents)
        for mode in modes:
            _try(
                client, collection, LabelledQuestion("준비"), mode, labels
            )  # The reranker loads on first use.
        for number, question in enumerate(questions):
            show(f"Asking {len(questions):,} questions", number, len(questions))
            for mode in modes:
                trials[mode].append(_try(client, collection, question, mode, labels))
                if phrased:
                    bare_trials[mode].append(
                        _try(client, collection, question, mode, labels, phrasings=False)
                    )
        model = client.get_model().name
    scores = {mode: _summary(each) for mode, each in trials.items()}
    bare = {mode: _summary(each) for mode, each in bare_trials.items()}
    missed = [trial for trial in trials[modes[0]] if trial.rank != 1]
    misses = sorted(missed, key=lambda trial: trial.ndcg)[: args.misses]
    if args.json:
        scored = {"modes": scores, "without_phrasings": bare, "misses": misses}
        print_json({"model": model, "questions": len(questions), **scored})
    else:
        say(f"{len(questions):,} questions, model {model}\n")
        _print(scores, bare, misses)


@contextmanager
def _collection(client: Client, args: Namespace, show: Progress) -> Iterator[str]:
    if args.collection or not (args.questions / "corpus.jsonl").exists():
        yield choose_collection(client, args.collection)
        return
    corpus, name = read_corpus(args.questions), f"eval-{secrets.token_hex(6)}"
    try:
        show(f"Indexing {len(corpus):,} documents as {name}, for this run only", 0, 1)
        client.replace_source(name, "corpus.jsonl", corpus)
        yield name
    finally:
        with suppress(ChajaError):
            client.drop_collection(name)


def _try(
    client: Client,
    collection: str,
    question: LabelledQuestion,
    mode: Any,
    labels: dict[str, set[str]],
    phrasings: bool = True,
) -> Trial:
    rerank = mode == "rerank"
    start = time.perf_counter()
    hits = client.search(
        collection,
        question.text,
        top_k=DEPTH,
        mode="hybrid" if rerank else mode,
        rerank=rerank,
        use_phrasings=phrasings,
    ).hits
    milliseconds = (time.perf_counter() - start) * 1000
    gains = _gains(hits, question, labels)
    rank = next((number for number, gain in enumerate(gains, 1) if gain), None)
    top_hit = (hits[0].title or hits[0].id) if hits else ""
    score = ndcg(gains, list(question.expected.values()))
    return Trial(question.text, list(question.expected), rank, score, top_hit, milliseconds)


def _gains(hits: list[Hit], question: LabelledQuestion, labels: dict[str, set[str]]) -> list[float]:
    """A title that several documents share counts once."""
    unmet = dict(question.expected)
    return [unmet.pop(next((label for label in unmet if hit.id in labels[label]), ""), 0) for hit in hits]


def ndcg(gains: list[float], grades: list[float]) -> float:
    def discounted(values: list[float]) -> float:
        return sum(value / math.log2(rank + 1) for rank, value in enumerate(values[:DEPTH], 1))

    return discounted(gains) / discounted(sorted(grades, reverse=True)) if grades else 0


def _summary(trials: list[Trial]) -> dict[str, float]:
    times = sorted(trial.milliseconds for trial in trials)
    return {
        f"ndcg@{DEPTH}": fmean(trial.ndcg for trial in trials),
        **{f"hit@{cut}": fmean((trial.rank or math.inf) <= cut for trial in trials) for cut in _CUTS},
        "median_ms": median(times),
        "p95_ms": times[math.ceil(0.95 * len(times)) - 1],
    }


def _print(scores: Scores, bare: Scores, misses: list[Trial]) -> None:
    named = scores | {f"{mode}, no phrasings": each for mode, each in bare.items()}
    columns = ["Mode", f">nDCG@{DEPTH}", *(f">hit@{cut}" for cut in _CUTS), ">Median ms", ">p95 ms"]
    rows = [
        [mode, *(f"{value:.1f}" if name.endswith("ms") else f"{value:.3f}" for name, value in each.items())]
        for mode, each in named.items()
    ]
    print_table(columns, rows)
    if len(embedding := [mode for mode in named if not mode.startswith("keyword")]) > 1:
        say(f"Only the times of {embedding[0]} include embedding the query; the others found it cached.")
    if misses:
        say(f"\nWorst misses ({next(iter(scores))})")
        print_table(
            [">Rank", "Question", "Expected", "Came first"],
            [
                (
                    each.rank or f">{DEPTH}",
                    *map(excerpt, (each.question, ", ".join(each.expected), each.top_hit)),
                )
                for each in misses
            ],
        )
