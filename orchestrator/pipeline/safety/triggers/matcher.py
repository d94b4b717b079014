"""Runs the rules over a message."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Self

from orchestrator.pipeline.safety.triggers.likeness import Likeness
from orchestrator.pipeline.safety.triggers.phrases import GAP_CHARS, Phrases, normalise
from orchestrator.pipeline.safety.triggers.rulebook import Cue, Excuse, Kind, Rule, Rulebook, read_rulebook

Span = tuple[int, int]

# Of the `then` words in reach only the nearest are tried, which bounds the work on repetitive text.
_PARTNERS = 3


@dataclass(frozen=True)
class Trigger:
    name: str
    kind: Kind


class Triggers:
    def __init__(self, book: Rulebook) -> None:
        phrases = Phrases(book.words, book.never_skip)
        self._patterns = {name: phrases.compile(name) for name in sorted(book.lists_in_use())}
        self._spellings = [phrases.spelling(*entry) for entry in book.spellings.items()]
        self.names = {rule.name for rule in book.rules}
        crises_first = sorted(book.rules, key=lambda rule: rule.kind != "crisis")
        self._rules = [(rule, book.excuses_for(rule)) for rule in crises_first]
        self._likeness, self._threshold = None, 1.0
        if examples := book.examples:
            self._threshold = examples.threshold
            self._likeness = Likeness(
                [self._standard(line) for line in examples.read("emergency")],
                [self._standard(line) for line in examples.read("harmless")],
                {name: phrases.compile(name) for name in examples.words},
            )

    @classmethod
    def load(cls, path: Path) -> Self:
        """Raises ValueError, naming the path and its fault."""
        try:
            return cls(read_rulebook(path))
        except OSError as error:
            raise ValueError(f"{error.filename}: {error.strerror}") from None
        except ValueError as error:
            raise ValueError(f"{path}: {error}") from None

    def match(self, message: str) -> Trigger | None:
        return next(iter(self.match_each_kind(message)), None)

    def match_each_kind(self, message: str) -> list[Trigger]:
        """The first rule of each kind that the message sets off. Examples count only if there is none."""
        text = self._standard(message)
        scan = _Scan(text, self._patterns)
        found: dict[Kind, Trigger] = {}
        for rule, excuses in self._rules:
            if rule.kind not in found and scan.sets_off(rule, excuses):
                found[rule.kind] = Trigger(rule.name, rule.kind)
        if not found and self._likeness and self._likeness.score(text) > self._threshold:
            return [Trigger("", "emergency")]
        return list(found.values())

    def _standard(self, message: str) -> str:
        text = normalise(message)
        for variant, standard in self._spellings:
            text = variant.sub(standard, text)
        return text


class _Scan:
    """One message. Each word list is searched for at most once, and only if a rule gets that far."""

    def __init__(self, text: str, patterns: Mapping[str, re.Pattern[str]]) -> None:
        self._text = text
        self._patterns = patterns
        self._found: dict[str, list[Span]] = {}

    def sets_off(self, rule: Rule, excuses: list[Excuse]) -> bool:
        return any(
            all(self.has(cue, match) for cue in rule.needs)
            and not any(self.is_excused(excuse, match) for excuse in excuses)
            for match in self.matches(rule)
        )

    def matches(self, rule: Rule) -> Iterator[Span]:
        for start, end in self._spans(rule.find):
            if rule.then is None:
                yield start, end
            else:
                for _, last in islice(self._starting(rule.then, end, end + rule.within), _PARTNERS):
                    yield start, last

    def has(self, cue: Cue, match: Span) -> bool:
        return bool(self._cues(cue, match))

    def is_excused(self, excuse: Excuse, match: Span) -> bool:
        for cue in self._cues(excuse, match):
            between = self._text[min(cue[1], match[1]) : max(cue[0], match[0])]
            if "." in between and not excuse.other_sentences:
                continue
            stretch = (cue[1], match[1] - 1) if cue[0] < match[0] else (match[0], cue[0])
            if not (excuse.unless_between and self._starting(excuse.unless_between, *stretch)):
                return not any(self.has(other, match) for other in excuse.unless)
        return False

    def _cues(self, cue: Cue, match: Span) -> list[Span]:
        start, end = match
        if cue.where == "anywhere":
            return self._spans(cue.words)[:1]
        if cue.where == "after":
            return self._starting(cue.words, end, end + cue.within)
        if cue.where == "inside":
            return self._starting(cue.words, start, end - 1)
        # A cue's reach counts from its end, so look back far enough to find where a long one starts.
        last = start - 1 if cue.where == "before" else end + cue.within
        spans = self._starting(cue.words, start - cue.within - 3 * GAP_CHARS, last)
        return [span for span in spans if span[1] >= start - cue.within]

    def _starting(self, words: str, first: int, last: int) -> list[Span]:
        spans = self._spans(words)
        return spans[bisect_left(spans, (first, 0)) : bisect_left(spans, (last + 1, 0))]

    def _spans(self, words: str) -> list[Span]:
        if words not in self._found:
            spans = self._found[words] = []
            # Matches may overlap, so that one which is excused cannot swallow the next.
            while found := self._patterns[words].search(self._text, spans[-1][0] + 1 if spans else 0):
                spans.append(found.span())
                if found.start() == len(self._text):
                    break
        return self._found[words]
