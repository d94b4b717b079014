"""The last guard: signs that a file was not cut up as its author meant."""

import re
from collections.abc import Iterator
from itertools import zip_longest

from chaja_ingest.drafts import Draft

_HUGE_CHARS = 8_000
_MANY = 3
# An article with its title and the start of its body. A citation goes on with a particle instead.
_ARTICLE = re.compile(
    r"(?:^|(?<=\D[.|>] ))(제 ?\d+ ?조(?:의 ?\d+)?) ?\([^()\n]{1,40}\)"
    r"(?!.{0,200}[.·…]{3})(?: ?①| (?!제?\d+항)\S\S|$)",
    re.MULTILINE,
)
_NUMBER = re.compile(r"(?:^|> )제 ?(\d{1,4}) ?조")
_QUESTION = re.compile(r"^[^|\n]{4,100}\?\n[^\n]*[^?\n]$", re.MULTILINE)
# The heads of a 신구대비표.
_OLD_AND_NEW = re.compile(
    r"^[| ]*(?:현 ?행|(?:개 ?정|변 ?경) ?전)[|\s]+(?:개 ?정|변 ?경) ?\(?[후안]", re.MULTILINE
)
_TABLE_ROW = re.compile(r"^\|.{0,500}$", re.MULTILINE)
# What a font without a character map, or a wrong encoding, leaves behind.
_UNREADABLE = re.compile("[\ufffd\ue000-\uf8ff]")


def doubts(drafts: list[Draft]) -> Iterator[str]:
    for draft, following in zip_longest(drafts, drafts[1:]):
        place, text = f"“{draft.title}”", draft.text
        if len(articles := _ARTICLE.findall(text)) >= _MANY:
            yield f"{place} holds {len(articles)} articles that were not split off, from {articles[0]} on"
        elif following and (missed := _missed_article(draft, following)):
            yield f"제{missed}조 was not split off, and seems to stand in or after {place}"
        elif len(questions := _QUESTION.findall(text)) >= _MANY:
            yield f"{place} holds {len(questions)} questions that were not split off"
        elif len(_TABLE_ROW.sub("", text)) > _HUGE_CHARS:
            yield f"{place} is one section of {len(text):,} characters; its headings may have been missed"
        if _OLD_AND_NEW.search(text):
            yield f"{place} sets an old text beside a new one, and both were read; keep the one in force"
        if (unreadable := len(_UNREADABLE.findall(text))) > max(_MANY, len(text) / 20):
            yield f"{place} holds {unreadable:,} characters that could not be read"


def _missed_article(draft: Draft, following: Draft) -> int:
    """The number that is skipped between two articles, if it stands with a title in either's text."""
    first, second = (_NUMBER.search(each.title) for each in (draft, following))
    if not first or not second or int(second[1]) <= int(first[1]) + 1:
        return 0
    number = int(first[1]) + 1
    return number if re.search(rf"제 ?{number} ?조? ?[(\[【]", draft.text + following.text) else 0
