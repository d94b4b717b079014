"""`chaja compare`'s table, chart and verdict."""

from chaja_cli.output import print_table, say

Figures = dict[str, float | None]

SETUPS = {"whole": "Whole policy", "whole-cached": "Whole policy, cached", "top-k": "Top-k, cached"}
_ROWS = {
    "sections_sent": ("Sections in a first prompt", ",.1f"),
    "prompt_characters": ("Characters in a first prompt", ",.0f"),
    "estimated_tokens": ("Estimated tokens in it", ",.0f"),
    "evidence_sent": ("Right section in it", ".0%"),
    "input_tokens": ("Input tokens, total", ",.0f"),
    "cache_read_tokens": ("  read from the cache", ",.0f"),
    "output_tokens": ("Output tokens, total", ",.0f"),
    "second_looks": ("Second looks", ",.0f"),
    "cost_usd": ("Cost in USD, total", ",.4f"),
    "median_ms": ("Median latency, ms", ",.0f"),
    "keyword_accuracy": ("Keyword accuracy", ".0%"),
    "failed": ("Failed turns", ",.0f"),
}
_CHARTED = ("input_tokens", "cost_usd", "median_ms", "keyword_accuracy")
_BAR_CELLS = 36


def print_report(figures: dict[str, Figures], questions: int, rounds: int) -> None:
    say(f"\n{questions} questions" + f", {rounds} rounds; totals include second looks" * bool(rounds) + "\n")
    rows = [
        [label, *("-" if each[key] is None else format(each[key], style) for each in figures.values())]
        for key, (label, style) in _ROWS.items()
        if key in figures["whole"]
    ]
    print_table(["", *(f">{SETUPS[name]}" for name in figures)], rows)
    for key in _CHARTED if rounds else ("estimated_tokens",):
        _print_chart(key, {name: value for name, each in figures.items() if (value := each[key]) is not None})
    say(f"\n{_verdict(figures) if rounds else _NO_KEY}")


_NO_KEY = (
    "There is no ANTHROPIC_API_KEY, so Claude was not called: cost, latency, accuracy, cache use and\n"
    "second looks were not measured. A smaller prompt need not be cheaper: cached tokens cost far less."
)


def _print_chart(key: str, values: dict[str, float]) -> None:
    label, style = _ROWS[key]
    if values:
        say(f"\n{label}")
    for name, value in values.items():
        bar = "█" * round(_BAR_CELLS * value / (max(values.values()) or 1))
        say(f"  {SETUPS[name]:<21} {bar} {value:{style}}")


def _verdict(figures: dict[str, Figures]) -> str:
    costs = {
        name: cost for name, each in figures.items() if (cost := each["cost_usd"]) and not each["failed"]
    }
    if len(costs) < len(figures):
        return "Costs cannot be compared: turns failed, or a model's price is unknown."
    cheapest = min(costs, key=costs.__getitem__)
    if cheapest == "top-k":
        share = costs["top-k"] / costs["whole-cached"]
        return f"Top-k is the cheapest set-up here, at {share:.0%} of the cached whole policy's cost."
    share = costs[cheapest] / costs["top-k"]
    return (
        f"“{SETUPS[cheapest]}” is the cheapest set-up here, at {share:.0%} of top-k's cost.\n"
        "To use it, set `whole_policy = true` under [retrieval]. The cache needs a question every 5 minutes."
    )
