"""What to search for: the parts of a question, and what a follow-up leaves unsaid."""

import re

from orchestrator.pipeline import phrases
from orchestrator.pipeline.turn import TurnInput

_CONTEXT_MESSAGES = 3
_CONTEXT_CHARS = 300
_MOST_PARTS = 4

# Words that fit any subject: pointers, aspects, question words and the plainest verbs.
_ANY_SUBJECT = re.compile(
    r"그(?:럼|러면|리고|[거건게걸때]\w?)?|근데|안|못|더|동안|정도|안에|수"
    r"|(?:유효|운영|처리|소요|신청)?(?:시간|기간|기한|장소|비용|가격|금액|요금|방법|조건|횟수|한도|예외|이유|절차)\w{0,2}"
    r"|(?:얼마|며칠|몇|언제|어디|어떻게|어떡|누가|왜|번|되|돼|해|하|할|있|없|걸[리려]|들어|내|지[나났]|넘|가능|유효)\w{0,3}"
    r"|and|what|about|how|long|much|many|when|where|why|is|it|that|does|if|after|then|take|cost|the",
    re.IGNORECASE,
)
_POINTS_BACK = re.compile(
    r"(?<!\w)(?:그[거건걸게것곳때럴]|그런(?!데)|거기|그 |해당|아까|방금|처음에"
    r"|(?:it|that|those|them|earlier)\b)",
    re.IGNORECASE,
)
_CLAUSE_END = re.compile(
    r"(?<=[?\n])|(?<=[,.며] )|(?<=[는인은한]지 )(?!알|궁금|모르)|(?<=[^라다냐려]고 )(?![싶있계]|나서)"
    r"| and (?=\w+ \w)"
)
_ASKS = re.compile(
    r"\?|뭐|뭔|무엇|무슨|얼마|며칠|몇|언제|어디|어떻|어떤|누[가구]|왜|알려|궁금"
    r"|(?:되|있|없|가능하)(?:고|나요|는지)|가능한[가지]|\b(?:how|what|when|where|why|who|can)\b",
    re.IGNORECASE,
)
_LIST_JOINT = re.compile(r"(?<=\w\w)(?:이?랑|하고|[와과,]) | 및 ")


def parts_of(message: str) -> list[str]:
    """The questions in a message that asks several, or the items of a list of three. Otherwise none."""
    parts, pending = [], ""
    for clause in _CLAUSE_END.split(message):
        pending = f"{pending} {clause.strip()}".strip()
        if _ASKS.search(clause) and re.search(r"\w\w", pending):
            parts.append(pending)
            pending = ""
    if len(parts) > 1:
        return parts[:_MOST_PARTS]
    items = _LIST_JOINT.split(message)
    return items[:_MOST_PARTS] if len(items) > 2 and all(map(str.strip, items)) else []


def _names_no_subject(message: str) -> bool:
    """It can only be a follow-up, like "시간은?" or "그 기간이 지나면요?"."""
    words = re.findall(r"\w+", message)
    return bool(words) and all(map(_ANY_SUBJECT.fullmatch, words))


def subject_of(message: str, context: str) -> str:
    """The likeliest query for a message, given what `context_of` found before it."""
    if context and _names_no_subject(message):
        return context
    return f"{context} {message}" if context and _POINTS_BACK.search(message) else message


def context_of(asked: TurnInput) -> str:
    """The user's words back to the last message that stood by itself, or else the summary."""
    earlier = [message for message in asked.earlier if not phrases.is_courtesy(message)]
    parts = []
    for message in earlier[:_CONTEXT_MESSAGES]:
        parts.append(message[:_CONTEXT_CHARS])
        if not (_names_no_subject(message) or _POINTS_BACK.search(message)):
            break
    else:
        parts.append(asked.summary[-_CONTEXT_CHARS * 2 :])
    return " ".join(reversed(parts)).strip()
