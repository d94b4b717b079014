"""Measures query repair and suggestions on a file of listing titles, one a line. It needs no model.

    python benchmarks/query_repair.py TITLES [--size 8000] [--show]

The first SIZE titles, shuffled, are the collection. Real words that it lacks come from the other titles.
"""

import argparse
import random
import re
import string
import time
from collections import Counter
from collections.abc import Callable, Iterable
from pathlib import Path
from statistics import median, quantiles

from embed_service.retrieval.analysis import analyse
from embed_service.retrieval.index.keyword_index import KeywordIndex, Shard
from embed_service.retrieval.index.postings import InvertedPostings, Postings
from embed_service.retrieval.index.vocabulary import Vocabulary
from embed_service.retrieval.query.suggestions import suggest
from embed_service.retrieval.query.understanding import understand
from embed_service.retrieval.text.hangul import are_neighbours, from_keys, to_keys
from embed_service.retrieval.text.words import word
from embed_service.search.setup import load_synonyms

SAMPLE = 600
SOUND_ALIKE = dict(zip("oprRtTzv", "poRrTtrq", strict=True))


def common_words(titles: Iterable[str], least: int) -> list[str]:
    """Words that several different titles have, which makes a seller's own typo unlikely."""
    counts = Counter(each for title in set(titles) for each in set(re.findall(r"\b[가-힣]{2,7}\b", title)))
    return sorted(each for each, count in counts.items() if count >= least and word(each).kind == "noun")


def slip(text: str, chance: random.Random) -> str | None:
    """A neighbouring key, a dropped key, two keys swapped, or a letter that sounds alike."""
    keys = to_keys(text)
    at = chance.randrange(len(keys))
    beside = [key for key in string.ascii_lowercase if key != keys[at] and are_neighbours(key, keys[at])]
    pair, rest = keys[at : at + 2], keys[at + 1 :]
    ends = [
        chance.choice(beside) + rest,
        rest,
        pair[::-1] + rest[1:],
        SOUND_ALIKE.get(pair[0], pair[0]) + rest,
    ]
    return from_keys(keys[:at] + chance.choice(ends))


def index_of(titles: list[str]) -> KeywordIndex:
    keywords = [analyse(title, "") for title in titles]
    vocabulary = Vocabulary.without_repeats(each.names for each in keywords)
    shard = Shard(0, InvertedPostings.of(Postings.of(keywords)), vocabulary)
    return KeywordIndex([shard], KeywordIndex.of(keywords).lengths)


def report_time(name: str, work: Callable[[str], object], texts: list[str]) -> None:
    times = []
    for text in texts:
        start = time.thread_time()
        work(text)
        times.append(1_000 * (time.thread_time() - start))
    print(f"{name}: median {median(times):.2f} ms, p95 {quantiles(times, n=20)[-1]:.2f} ms of CPU")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("titles", type=Path)
    parser.add_argument("--size", type=int, default=8_000)
    parser.add_argument("--show", action="store_true", help="print the false rewrites and missed slips")
    options = parser.parse_args()
    chance, synonyms = random.Random(0), load_synonyms(None)
    titles = options.titles.read_text("utf-8").splitlines()
    chance.shuffle(titles)
    stored, others = titles[: options.size], titles[options.size :]
    index, everything = index_of(stored), "\n".join(stored)

    lacking = [each for each in common_words(others, 2) if each not in everything]
    rewritten = {each: found for each in lacking if (found := understand(each, index, synonyms).corrected)}
    print(f"real words that the collection lacks: {len(rewritten)} of {len(lacking)} rewritten")

    held = common_words(stored, 3)
    tried = [(slip(each, chance), each) for each in chance.choices(held, k=5 * SAMPLE)]
    slips = [(typed, meant) for typed, meant in tried if typed and typed not in everything][:SAMPLE]
    outcomes: dict[str, list[str]] = {"replaced": [], "added": [], "replaced wrongly": [], "missed": []}
    for typed, meant in slips:
        query = understand(typed, index, synonyms)
        if query.corrected:
            outcome = "replaced" if query.corrected == meant else "replaced wrongly"
        else:
            outcome = "added" if any(alias.text == meant for alias in query.aliases) else "missed"
        outcomes[outcome].append(f"{typed} ({meant})")
    print(f"{len(slips)} slips:", ", ".join(f"{len(found)} {name}" for name, found in outcomes.items()))
    if options.show:
        print(rewritten, outcomes["replaced wrongly"], outcomes["missed"], sep="\n")

    words = chance.choices(held, k=SAMPLE)
    report_time("a word", lambda text: understand(text, index, synonyms, listings=True), words)
    report_time("a slip", lambda text: understand(text, index, synonyms), [typed for typed, _ in slips])
    report_time(
        "a suggestion",
        lambda text: suggest(text, index, 10),
        [each[: chance.randint(1, 2)] for each in words],
    )


if __name__ == "__main__":
    main()
