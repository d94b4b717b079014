"""Guesses what a word that the collection lacks was meant to be, from the collection's own words."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from rapidfuzz.distance import OSA

from embed_service.retrieval.index.keyword_index import KeywordIndex
from embed_service.retrieval.index.vocabulary import Vocabulary
from embed_service.retrieval.listings.lexicon import DESCRIPTORS
from embed_service.retrieval.query.slips import is_a_compound, is_a_slip, is_a_word, is_likely, is_respelling
from embed_service.retrieval.query.suggestions import completions
from embed_service.retrieval.query.synonyms import Synonyms
from embed_service.retrieval.text.hangul import blur, from_keys, initials_pattern, to_keys
from embed_service.retrieval.text.lexicon import PARTICLES
from embed_service.retrieval.text.words import fold, read, spelling, word

MOST_GUESSES = 3
MOST_WEIGHED = 8
FEW_DOCUMENTS = 500
# A word in so few documents may be a slip, if another is so many times commoner.
RARE = 3
COMMONER = 10
_LONE_LETTER = re.compile("[ㄱ-ㅣ]")
_LAUGHING_OR_CRYING = re.compile("[ㅋㅎㅠㅜ]+|ㅇㅇ+|ㄴㄴ+|ㄷㄷ+")


class Guess(NamedTuple):
    # The likeliest first.
    spellings: list[str]
    # What was typed can hardly have been meant, so the guess may replace it.
    is_sure: bool
    # Few fingers would slip that way, so what it finds is shown but is no match.
    is_far: bool = False


@dataclass(frozen=True)
class Speller:
    index: KeywordIndex
    synonyms: Synonyms
    # In a sentence an odd word is more often a rare one than a typo.
    in_sentence: bool

    def guess(self, typed: str, *, is_last: bool) -> Guess | None:
        """`typed` is a run of Hangul or of Latin letters. The query's last one may be unfinished."""
        may_go_on = is_last and not self.in_sentence
        if typed.isascii():
            return self._guess_latin(typed, may_go_on)
        if _LAUGHING_OR_CRYING.fullmatch(typed):
            return None
        finished = self._completions(typed) if may_go_on and typed[0] >= "가" else []
        if _LONE_LETTER.search(typed):
            found = finished or self._initials(typed) or self._latin_keys(typed) or self._near(typed, 1)
            return Guess(found, is_sure=True) if found else None
        guess = self._hangul_typo(typed)
        # A word that stops one key short is found either way.
        if finished and not (guess and guess.is_sure):
            return Guess(finished, is_sure=False)
        return guess

    def in_place_of_rare(self, typed: str, *, is_last: bool) -> Guess | None:
        """In a large collection some seller has made the same slip, which must not hide the rest."""
        if self.in_sentence or self.index.size <= FEW_DOCUMENTS or is_a_word(typed) or is_a_compound(typed):
            return None
        holders = self._holders(typed)
        if holders > RARE:
            return None
        guess = self._hangul_typo(typed)
        found = guess.spellings if guess and guess.is_sure else self._completions(typed) if is_last else []
        found = [name for name in found[:1] if self._holders(name) >= COMMONER * max(holders, 1)]
        return Guess(found, is_sure=False) if found else None

    def _holders(self, text: str) -> int:
        return len(self.index.holding(word(text).bigrams).rows)

    def _guess_latin(self, typed: str, may_go_on: bool) -> Guess | None:
        if found := self._wrong_layout(typed):
            # Many short names, such as DHL, spell one syllable by chance.
            return Guess(found, is_sure=len(found[0]) > 1)
        typed = typed.lower()
        if found := self._latin_typo(typed):
            is_sure = is_a_slip(typed, found[0])
            return Guess(found, is_sure, is_far=not is_sure and not found[0].startswith(typed))
        found = self._completions(typed) if may_go_on and len(typed) > 2 else []
        return Guess(found, is_sure=False) if found else None

    def _completions(self, typed: str) -> list[str]:
        found = completions(typed, self.index)
        return sorted(found, key=lambda name: (-found[name], len(name), name))[:MOST_GUESSES]

    def presence(self, text: str) -> int:
        """Grows with the documents that have the text, the more so in their titles. 0 if none has."""
        found = self.index.holding(spelling(read(fold(text))))
        return int((found.prominence.astype(int) ** 2 + 1).sum())

    def _presence_by_any_name(self, name: str) -> int:
        return self.presence(name) or max(map(self.presence, self.synonyms.by_key.get(name, ())), default=0)

    def _known(self, search: Callable[[Vocabulary], set[str]]) -> dict[str, int]:
        """With how many documents have each. A typo may also be in a synonym of what they have."""
        return dict.fromkeys(search(self.synonyms.vocabulary), 0) | self.index.names(search)

    def _commonest(self, holders: dict[str, int]) -> list[str]:
        leading = sorted(holders, key=lambda name: (-holders[name], name))[:MOST_WEIGHED]
        weighed = sorted((-self._presence_by_any_name(name), name) for name in leading)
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
        guess = self._hangul_typo(hangul) if hangul and len(hangul) > 2 else None
        return guess.spellings if guess and guess.is_sure else []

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
        return self._commonest({name: count for name, count in near.items() if name[0] == typed[0]})[:1]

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

    def _hangul_typo(self, typed: str) -> Guess | None:
        if self.in_sentence and not word(typed).nouns and word(typed).stem != typed:
            return None
        for start, end in self._suspect_spans(typed):
            suspect = typed[start:end]
            if is_a_word(suspect):
                found = [name for name in self._near(suspect, 0) if is_respelling(suspect, name)]
            else:
                edits = 2 if len(suspect) >= 5 else 1
                found = self._near(suspect, edits)
            # 창문형에어컨 is made of real words, so only a likely slip is worth a guess.
            if found and (not is_a_compound(suspect) or is_likely(suspect, found[0])):
                mended = typed[:start] + found[0] + typed[end:]
                return Guess([mended], self._is_sure(suspect, found[0]), not is_likely(suspect, found[0]))
        return None

    def _is_sure(self, typed: str, name: str) -> bool:
        if not is_a_word(name):
            # One document among many may have a slip of its own.
            is_alone = self.index.size > FEW_DOCUMENTS and self.index.holders([name]).get(name) == 1
            if is_alone or is_a_word(typed) or is_a_compound(typed):
                return False
        if len(typed) > 2:
            return is_likely(typed, name)
        # Two syllables are one key away from too many real names for that to prove anything.
        return blur(to_keys(typed)) == blur(to_keys(name)) and not is_a_word(typed)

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
        near = self._known(lambda names: names.near_hangul(typed, edits))
        near.pop(typed, None)
        if not near:
            return []
        keys = to_keys(typed)

        def distance(name: str) -> tuple[int, int]:
            return OSA.distance(blur(keys), blur(to_keys(name))), OSA.distance(keys, to_keys(name))

        if self.in_sentence:
            near = {name: count for name, count in near.items() if word(name).kind == "noun"}
        # Here swaps of sound-alike letters count too. If all are such, three syllables may have a second.
        most = max(edits, 1) + (len(typed) > 2)
        distances = {name: distance(name) for name in near}
        distances = {
            name: both for name, both in distances.items() if both[1] <= (most if not both[0] else edits)
        }
        for least in sorted(set(distances.values())):
            if found := self._commonest({name: near[name] for name in distances if distances[name] == least}):
                return found[:1]
        return []
