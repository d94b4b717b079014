"""Guesses what a word that the collection lacks was meant to be, from the collection's own words."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache

from rapidfuzz.distance import OSA

from embed_service.retrieval.index.keyword_index import KeywordIndex
from embed_service.retrieval.index.vocabulary import Vocabulary
from embed_service.retrieval.listings.lexicon import DESCRIPTORS
from embed_service.retrieval.query.synonyms import Synonyms
from embed_service.retrieval.text.hangul import blur, from_keys, initials_pattern, to_keys
from embed_service.retrieval.text.lexicon import PARTICLES
from embed_service.retrieval.text.tagger import GRAMMAR_TAGS, NOUN_TAGS, tagged
from embed_service.retrieval.text.words import CACHED_WORDS, fold, read, spelling, word

MOST_GUESSES = 3
MOST_WEIGHED = 30
_LONE_LETTER = re.compile("[ㄱ-ㅣ]")
_LAUGHING_OR_CRYING = re.compile("[ㅋㅎㅠㅜ]+|ㅇㅇ+|ㄴㄴ+|ㄷㄷ+")


@dataclass(frozen=True)
class Speller:
    index: KeywordIndex
    synonyms: Synonyms
    # In a sentence an odd word is more often a rare one than a typo.
    in_sentence: bool

    def guesses(self, typed: str) -> list[str]:
        """The likeliest first. `typed` is a run of Hangul or of Latin letters."""
        if typed.isascii():
            return self._wrong_layout(typed) or self._latin_typo(typed.lower())
        if _LAUGHING_OR_CRYING.fullmatch(typed):
            return []
        if _LONE_LETTER.search(typed):
            return self._initials(typed) or self._latin_keys(typed) or self._near(typed, 1)
        return self._latin_keys(typed) or self._hangul_typo(typed)

    def presence(self, text: str) -> int:
        """Grows with the documents that have the text, the more so in their titles. 0 if none has."""
        found = self.index.holding(spelling(read(fold(text))))
        return int((found.prominence.astype(int) ** 2 + 1).sum())

    def _presence_by_any_name(self, name: str) -> int:
        return self.presence(name) or max(map(self.presence, self.synonyms.by_key.get(name, ())), default=0)

    def _known(self, search: Callable[[Vocabulary], set[str]]) -> set[str]:
        """A typo may be in a synonym of what the collection holds."""
        return self.index.names(search) | search(self.synonyms.vocabulary)

    def _commonest(self, names: Iterable[str]) -> list[str]:
        weighed = sorted((-self._presence_by_any_name(name), name) for name in sorted(names)[:MOST_WEIGHED])
        return [name for presence, name in weighed[:MOST_GUESSES] if presence]

    def _is_findable(self, text: str) -> bool:
        words = read(text)
        others = [other for typed, others in self.synonyms.within(words) if typed == text for other in others]
        nouns = words[0].nouns
        is_compound = "".join(nouns) == text and all(len(noun) > 1 and self.presence(noun) for noun in nouns)
        return is_compound or any(map(self.presence, [text, *others]))

    def _wrong_layout(self, typed: str) -> list[str]:
        # Caps Lock or a phone's automatic capital is likelier than a meant Shift, unless the word exists.
        for keys in dict.fromkeys([typed, typed.lower()]):
            hangul = from_keys(keys)
            if hangul and (len(hangul) > 1 or not self.in_sentence) and self._is_findable(hangul):
                return [hangul]
        hangul = from_keys(typed)
        return self._hangul_typo(hangul) if hangul and len(hangul) > 2 else []

    def _latin_keys(self, typed: str) -> list[str]:
        keys = to_keys(typed).lower()
        return [keys] if _LONE_LETTER.search(typed) and len(keys) > 2 and self._is_findable(keys) else []

    def _latin_typo(self, typed: str) -> list[str]:
        # With no English dictionary, a real word can't be told from a typo.
        if self.in_sentence or len(typed) < 5:
            return []
        other_number = typed[:-1] if typed.endswith("s") else f"{typed}s"
        edits = 1 if len(typed) < 9 else 2
        return self._near_latin(typed, edits) or self._near_latin(other_number, edits)

    def _near_latin(self, typed: str, edits: int) -> list[str]:
        if len(typed) < 5:
            return []
        near = self._known(lambda names: names.near_latin(typed, edits))
        return self._commonest(name for name in near if name[0] == typed[0])[:1]

    def _initials(self, typed: str) -> list[str]:
        pattern = initials_pattern(typed)
        if not pattern or len(pattern) < 2:
            return []
        if whole := self._spelt(pattern):
            return whole
        for cut in range(2, min(len(pattern) - 1, 7)):
            if (first := self._spelt(pattern[:cut])) and (second := self._spelt(pattern[cut:])):
                return [f"{first[0]} {second[0]}"]
        return []

    def _spelt(self, pattern: list[str]) -> list[str]:
        return self._commonest(self.index.names(lambda names: names.matching("".join(pattern))))

    def _hangul_typo(self, typed: str) -> list[str]:
        if self.in_sentence and not word(typed).nouns and word(typed).stem != typed:
            return []
        for start, end in self._suspect_spans(typed):
            suspect = typed[start:end]
            if _is_a_word(suspect):
                found = [name for name in self._near(suspect, 0) if _is_respelling(suspect, name)]
            else:
                edits = 2 if len(suspect) >= 5 else 1
                found = self._near(suspect, edits)
            if found:
                return [typed[:start] + found[0] + typed[end:]]
        return []

    def _suspect_spans(self, typed: str) -> Iterator[tuple[int, int]]:
        """The word, then the word without its particles and without a correctly spelt noun at either end."""
        parsed, is_known = word(typed), self.index.has_word_with
        # A typo upsets the tagger, so 중고 and the like are recognised without it.
        first = typed[:2] if typed[:2] in DESCRIPTORS else parsed.pieces[0]
        last = parsed.nouns[-1] if parsed.nouns else ""
        has_prefix = 1 < len(first) < len(typed) - 1 and (first in DESCRIPTORS or is_known(first))
        starts = [0, len(first)] if has_prefix else [0]
        ends = [len(typed), len(parsed.stem)]
        if self.in_sentence and len(parsed.stem) > 1 and parsed.nouns[:1] == (parsed.stem,):
            # In a sentence, what follows a noun is a particle.
            ends = [len(parsed.stem)]
        if typed[-1] in PARTICLES:
            ends.append(len(typed) - 1)
        if len(last) > 1 and typed.rindex(last) > 1 and is_known(last):
            ends.append(typed.rindex(last))
        for start in starts:
            for end in dict.fromkeys(ends):
                if end - start > 1 and (end - start == len(typed) or not is_known(typed[start:end])):
                    yield start, end

    def _near(self, typed: str, edits: int) -> list[str]:
        near = self._known(lambda names: names.near_hangul(typed, edits)) - {typed}
        if not near:
            return []
        keys = to_keys(typed)

        def distance(name: str) -> tuple[int, int]:
            return OSA.distance(blur(keys), blur(to_keys(name))), OSA.distance(keys, to_keys(name))

        if self.in_sentence:
            near = {name for name in near if word(name).kind == "noun"}
        # Here swaps of sound-alike letters count too. Words of three syllables or more get one spare edit.
        most = max(edits, 1) + (len(typed) > 2)
        distances = {name: distance(name) for name in near if distance(name)[1] <= most}
        for least in sorted(set(distances.values())):
            if found := self._commonest(name for name in distances if distances[name] == least):
                return found[:1]
        return []


@lru_cache(CACHED_WORDS)
def _is_a_word(text: str) -> bool:
    """Whether the dictionary reads it as one word with its endings."""
    first, *rest = tagged(text)
    if first.tag == "UNKNOWN":
        return False
    endings = [each for each in rest if each.tag.startswith((*GRAMMAR_TAGS, "NNB")) or each.text == "들"]
    return endings == rest and (not rest or first.tag not in NOUN_TAGS or rest[0].text == "들")


def _is_respelling(typed: str, name: str) -> bool:
    """A real word gives way only to a variant: 거레 to 거래, but not 비자 to 피자."""
    if len(typed) > 2:
        return len(name) == len(typed)
    return to_keys(typed).replace("o", "p").lower() == to_keys(name).replace("o", "p").lower()
