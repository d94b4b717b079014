"""Other ways to write what a query says: synonyms, the other script, and other spacing."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

from embed_service.retrieval.index.keyword_index import KeywordIndex
from embed_service.retrieval.listings.products import NAME_WORDS
from embed_service.retrieval.query.aliases import Alias
from embed_service.retrieval.query.synonyms import Synonyms
from embed_service.retrieval.text.words import Word, gaps, read, word

# A bound on the work that one query can ask for.
MOST_RESPELT = 8

# Something in the query, and another way to write it.
Pair = tuple[str, str]


def other_names(
    words: Sequence[Word], absent: set[str], index: KeywordIndex, synonyms: Synonyms
) -> list[Pair]:
    pairs = [(name, other) for name, others in synonyms.within(words) for other in others]
    names = [each.text for each in words if each.kind == "latin" and each.content]
    for each in words:
        # Among many words, only what may be a brand is worth the search.
        may_be_a_brand = each.nouns and not word(each.stem).is_common
        if each.kind in ("noun", "inflected") and (len(words) <= NAME_WORDS or may_be_a_brand):
            names += [each.text, *each.nouns]
    for name in [name for name in dict.fromkeys(names) if len(name) > 1][:MOST_RESPELT]:
        found = index.in_other_script(name)
        if name in absent:
            # 다이손 leads to Dyson, and that to the usual 다이슨.
            found |= {again for other in sorted(found)[:2] for again in index.in_other_script(other)}
        pairs += [(name, other) for other in sorted(found)]
    if len(words) <= NAME_WORDS:
        pairs += _otherwise_spaced(words, absent, index)
    return list(dict.fromkeys(pairs))


def _otherwise_spaced(words: Sequence[Word], absent: set[str], index: KeywordIndex) -> Iterator[Pair]:
    """Wi-Fi for wifi, and the reverse. Bigrams do this for Korean."""
    for left, right in pairwise(words):
        if left.kind == right.kind == "latin" and index.holders([joined := left.text + right.text]):
            yield f"{left.text} {right.text}", joined
    for text in (each.text for each in words if each.kind == "latin" and each.text in absent):
        halves = [(text[:cut], text[cut:]) for cut in range(2, len(text) - 1)]
        held = index.holders([half for both in halves for half in both])
        yield from ((text, " ".join(both)) for both in halves if all(half in held for half in both))


def beside_numbers(words: Sequence[Word], others: list[Pair]) -> Iterator[Alias]:
    """Carries another spelling over the gap to a number, so that 15프로 is the model 15 Pro."""
    for left, right in pairwise(words[: 2 * MOST_RESPELT] if others else ()):
        for name, other in others if "number" in (left.kind, right.kind) else ():
            if left.kind == "number" and right.text.startswith(name):
                yield Alias(gaps([left, *read(other)[:1]]), gaps([left, right]))
            elif right.kind == "number" and left.text.endswith(name):
                yield Alias(gaps([*read(other)[-1:], right]), gaps([left, right]))
