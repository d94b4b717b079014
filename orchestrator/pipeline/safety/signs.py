"""The word rules: a file of signs, and which of them a message shows. docs/safety.md has the format."""

import tomllib
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Annotated

from pydantic import Field, GetPydanticSchema, ValidationError
from pydantic_core import core_schema

from orchestrator.config.fields import Name, Table, Text
from orchestrator.errors import explain
from orchestrator.pipeline.safety.morphemes import Phrases, Reading, Span

# In letters: about six words.
_NEAR = 20
# Room for 작년에 한 번 발작, but not for 작년에 온 콩이가 발작.
_PAST_GAP = 3

PhraseList = Annotated[
    Phrases,
    GetPydanticSchema(
        lambda _, schema: core_schema.no_info_after_validator_function(Phrases, schema(list[Text]))
    ),
]
_NONE = Phrases([])


@dataclass(frozen=True, slots=True)
class Match:
    name: str
    # Unmistakable: shown at once, and never cleared.
    certain: bool


class Sign(Table):
    name: Name
    words: PhraseList
    together_with: PhraseList = _NONE
    within: int = Field(_NEAR, ge=1, le=500)
    unless: PhraseList = _NONE
    certain_with: PhraseList = _NONE


class Signs(Table):
    past: PhraseList = _NONE
    never_certain_with: PhraseList = _NONE
    signs: list[Sign] = Field(min_length=1)

    @staticmethod
    def load(path: Path) -> "Signs":
        """Raises ValueError or OSError."""
        try:
            return Signs.model_validate(tomllib.loads(path.read_text(encoding="utf-8-sig")))
        except ValidationError as error:
            raise ValueError(f"{path}: {explain(error)}") from None
        except ValueError as error:
            raise ValueError(f"{path} is not TOML in UTF-8: {error}") from None

    def match(self, message: Sequence[Reading]) -> Match | None:
        """The first sign that is certain, or else the first that shows at all."""
        first, in_doubt = None, any(text.has(self.never_certain_with) for text in message)
        for sign, text in product(self.signs, message):
            for span in text.find(sign.words):
                if self._counts(sign, text, span):
                    if not in_doubt and text.has(sign.certain_with, text.sentence_around(span, _NEAR)):
                        return Match(sign.name, certain=True)
                    first = first or Match(sign.name, certain=False)
        return first

    def _counts(self, sign: Sign, text: Reading, span: Span) -> bool:
        """Only what stands right beside a word can cancel it: 강아지 보내고 나서 자해했어 is the owner."""
        if text.has_beside(sign.unless, span) or text.has_beside(self.past, span, _PAST_GAP):
            return False
        partners = text.find(sign.together_with, (span[0] - sign.within, span[1] + sign.within))
        return not sign.together_with.forms or any(
            not text.has_beside(sign.unless, each) for each in partners
        )
