"""The kinds of value that the tables of an assistant's file share."""

from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationInfo

from orchestrator.text import squash


def _beside_the_file(path: Path, info: ValidationInfo) -> Path:
    return Path(info.context or "", path).absolute()


def _not_blank(text: str) -> str:
    if not squash(text):
        raise ValueError("must not be blank")
    return text


Name = Annotated[str, Field(pattern=r"^[\w-]{1,64}$")]
Text = Annotated[str, AfterValidator(_not_blank)]
RelativePath = Annotated[Path, AfterValidator(_beside_the_file)]


class Table(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, str_strip_whitespace=True, allow_inf_nan=False)
