"""Prints what Search and Rank return."""

import json
from collections.abc import Sequence

from chaja import Hit, RankedItem, RankResult, SearchResult, Signals
from chaja_cli.output import print_table, say, warn

_SIGNALS = {
    "keyword": "Keyword",
    "vector": "Vector",
    "phrasing": "Phrasing",
    "rerank": "Rerank",
    "distance_km": "km",
}
_FACET_VALUES = 10


def marked(text: str, spans: Sequence[tuple[int, int]]) -> str:
    for start, end in sorted(spans, reverse=True):
        text = f"{text[:start]}«{text[start:end]}»{text[end:]}"
    return text


def print_screen(result: SearchResult | RankResult, labels: list[str], offset: int) -> None:
    """The results, with how the query was read above them and the counts below."""
    results = result.hits if isinstance(result, SearchResult) else result.items
    for key in result.unknown_keys:
        warn(f"Nothing has the key “{key}”.")
    if isinstance(result, SearchResult) and result.keywords_only:
        warn("The vector index could not be reached, so these were found by keywords alone.")
    for each in result.conditions:
        obeyed = f"without {each.without}" if each.without else json.dumps(each.where, ensure_ascii=False)
        say(f"Condition: {each.text} → {obeyed}")
    print_results(results, labels, result.corrected_query, offset)
    if results and offset + len(results) > result.total:
        say(f"Matches: {result.total:,}. From #{result.total + 1:,} on, these are only the nearest.")
    elif result.total:
        say(f"Matches: {result.total:,}")
    for key, values in result.facets.items():
        counts = ", ".join(f"{each.value} ({each.count:,})" for each in values[:_FACET_VALUES])
        say(f"{key}: {counts or 'none'}{', …' * (len(values) > _FACET_VALUES)}")


def print_results(
    results: Sequence[Hit | RankedItem], labels: list[str], corrected_query: str, offset: int = 0
) -> None:
    """The scores behind each result stand beside it, to show why it came out where it did."""
    if corrected_query:
        say(f"Searched for: {corrected_query}")
    if not results:
        say("No results.")
        return
    signals = [name for name in _SIGNALS if any(getattr(each.signals, name) is not None for each in results)]
    rows = []
    for number, (each, label) in enumerate(zip(results, labels, strict=True), offset + 1):
        scores = [each.score, *(getattr(each.signals, name) for name in signals)]
        cells = ["" if score is None else f"{score:.2f}" for score in scores]
        rows.append([number, *cells, label + _adjustments(each.signals)])
    print_table([">#", ">Score", *(f">{_SIGNALS[name]}" for name in signals), "Result"], rows)


def _adjustments(signals: Signals) -> str:
    effects = ", ".join(f"{name} {effect:+.2f}" for name, effect in sorted(signals.adjustments.items()))
    return effects and f"\n[{effects}]"
