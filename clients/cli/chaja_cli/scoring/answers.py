"""`chaja eval --answers`: an assistant's replies against what is expected, and against the last run."""

import hashlib
import os
import re
import unicodedata
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError

from chaja_cli.arguments import count, json_object, variable
from chaja_cli.chat_api import assistant_path, chat_api_for
from chaja_cli.errors import CommandError
from chaja_cli.output import excerpt, print_json, progress, say, warn
from chaja_cli.scoring.questions import LabelledQuestion, read_questions
from chaja_ingest.exclusions import name_key
from service_kit.addresses import HTTP_PORT, LOOPBACK

_REFUSALS = {"not_found", "blocked", "needs_llm"}
_OUTAGES = {"llm_unavailable", "retrieval_unavailable"}


@dataclass(frozen=True, slots=True)
class Result:
    question: str
    # None if it passed.
    problem: str | None
    reason: str
    answer: str
    cost_usd: float | None


@dataclass(frozen=True, slots=True)
class Change:
    # "broken", "fixed" or "reworded".
    change: str
    question: str
    before: str
    after: str


_RESULTS = TypeAdapter(list[Result])


def declare(command: ArgumentParser) -> None:
    add = command.add_argument_group("an assistant's answers").add_argument
    add("--answers", action="store_true", help="check an assistant's answers to PATH's questions, not search")
    add("--assistant", metavar="NAME", help="default: the only one, or support")
    add("--threshold", metavar="SHARE", type=_share, default=0.9, help="exit 1 below it (default: 0.9)")
    add("--last-run", metavar="FILE", type=Path, help="compared with, then replaced (default: in the cache)")
    add("--profile", metavar="JSON", type=json_object, help="for an assistant that takes one")
    add("--user-id", metavar="ID", help="whose records an assistant reads")
    add("--parallel", metavar="N", type=count, default=4, help="questions at once (default: %(default)s)")
    url = variable("URL") or f"http://{LOOPBACK}:{variable('HTTP_PORT') or HTTP_PORT}"
    add("--url", default=url, help="the orchestrator (CHAJA_URL; default: %(default)s)")


def run(args: Namespace) -> int:
    if args.collection or args.mode:
        raise CommandError("--collection and --mode are for search; with --answers, name the --assistant", 2)
    questions = read_questions(args.questions)
    if args.limit:
        questions = questions[:: max(1, len(questions) // args.limit)][: args.limit]
    with chat_api_for(args) as api:
        name = api.choose_assistant(args.assistant)
        path = args.last_run or _usual_place(args.questions, name)
        last = _read_last_run(path)
        fixed = {"profile": args.profile, "user_id": args.user_id}

        def ask(question: LabelledQuestion) -> Result:
            reply = api.post(assistant_path(name, "trials"), fixed | {"message": question.text})
            problem, cost = problem_with(reply, question), reply["usage"]["cost_usd"]
            return Result(question.text, problem, reply["reason"], reply["answer"], cost)

        results: list[Result] = []
        with ThreadPoolExecutor(args.parallel) as pool, progress() as show:
            for result in pool.map(ask, questions):
                results.append(result)
                show(f"Asking {name} {len(questions):,} questions", len(results), len(questions))
    changes = [change for each in results if (change := _change(last.get(each.question), each))]
    passed = sum(each.problem is None for each in results)
    score = passed / len(results)
    if args.json:
        print_json(
            {"assistant": name, "passed": passed, "score": score, "results": results, "changes": changes}
        )
    else:
        _print(results, changes if last else None)
    # An outage says nothing about an answer, so the next run is compared with the one before it.
    kept = last | {each.question: each for each in results if each.reason not in _OUTAGES}
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(_RESULTS.dump_json(list(kept.values()), indent=1))
    if score < args.threshold:
        warn(f"{score:.1%} is below the threshold of {args.threshold:.1%}.")
    return int(score < args.threshold)


def problem_with(reply: dict[str, Any], question: LabelledQuestion) -> str | None:
    """A question with neither keywords nor a section is one that the assistant must refuse."""
    if reply["reason"] in _OUTAGES:
        return f"no real answer: {reply['reason']}"
    is_refusal = reply["reason"] in _REFUSALS
    if not question.keywords and not question.expected:
        return None if is_refusal else "should have been refused"
    if is_refusal:
        return "was refused"
    if question.keywords:
        missing = [keyword for keyword in question.keywords if not _holds(reply["answer"], keyword)]
        return f"lacks {', '.join(missing)}" if missing else None
    is_cited = any(
        label == source["id"] or name_key(label) in name_key(source["title"])
        for label in question.expected
        for source in reply["sources"]
    )
    return None if is_cited else f"does not cite {', '.join(question.expected)}"


def _holds(answer: str, keyword: str) -> bool:
    """Spacing, case and thousands' commas do not count, but 4일 is not in 14일. A bar parts alternatives."""
    for choice in filter(str.strip, keyword.split("|")):
        letters = "".join(_folded(choice).split())
        start = r"(?<!\d)(?<!\d\.)" * letters[0].isdigit()
        end = r"(?!\.?\d)" * letters[-1].isdigit()
        if re.search(start + r"\s*".join(map(re.escape, letters)) + end, _folded(answer)):
            return True
    return False


def _folded(text: str) -> str:
    return re.sub(r"(?<=\d),(?=\d{3})", "", unicodedata.normalize("NFKC", text).casefold())


def _share(text: str) -> float:
    with_sign = text.endswith("%")
    number = text.removesuffix("%")
    if re.fullmatch(r"\d*\.?\d+", number) and (share := float(number) / (100 if with_sign else 1)) <= 1:
        return share
    raise ArgumentTypeError(f"{text!r} is not a share such as 0.9 or 90%")


def _usual_place(questions: Path, assistant: str) -> Path:
    """Not beside the questions, where `chaja index` could take it for a document."""
    caches = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    cache = Path(variable("CACHE_DIR") or caches / "chaja")
    digest = hashlib.sha256(os.fsencode(questions.resolve())).hexdigest()[:16]
    return cache / "answers" / f"{assistant}-{digest}.json"


def _read_last_run(path: Path) -> dict[str, Result]:
    try:
        return {each.question: each for each in _RESULTS.validate_json(path.read_bytes())}
    except FileNotFoundError:
        return {}
    except ValidationError:
        raise CommandError(f"{path} is not an earlier run; delete it, or give another --last-run") from None


def _change(before: Result | None, after: Result) -> Change | None:
    if before is None:
        return None
    if bool(before.problem) != bool(after.problem):
        return Change("broken" if after.problem else "fixed", after.question, before.answer, after.answer)
    if before.answer != after.answer:
        return Change("reworded", after.question, before.answer, after.answer)
    return None


def _print(results: list[Result], changes: list[Change] | None) -> None:
    failed = [each for each in results if each.problem]
    for result in failed:
        say(f"FAILED {excerpt(result.question)}\n  {result.problem}\n  {excerpt(result.answer, 300)}\n")
    for each in sorted(changes or [], key=lambda each: each.change):
        say(f"{each.change.upper()} {excerpt(each.question)}")
        say(f"  - {excerpt(each.before, 300)}\n  + {excerpt(each.after, 300)}\n")
    passed, costs = len(results) - len(failed), [each.cost_usd for each in results]
    cost = "unknown" if None in costs else f"${sum(filter(None, costs)):.4f}"
    say(f"{passed} of {len(results)} passed ({passed / len(results):.1%}). Cost: {cost}.")
    if changes is None:
        say("There is no earlier run to compare with.")
    else:
        kinds = [each.change for each in changes]
        counts = (f"{kinds.count(kind)} {kind}" for kind in ("broken", "fixed", "reworded"))
        say(f"Since the last run: {', '.join(counts)}.")
