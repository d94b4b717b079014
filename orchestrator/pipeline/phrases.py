"""Turns of speech, in Korean and English, that say how a message relates to the conversation."""

import re

from orchestrator.pipeline.turn import Turn
from orchestrator.reply import Reply
from orchestrator.text import squash

_DECORATION = re.compile(r"[\W_ㅋㅎㅠㅜ\u1100-\u11ff]+")
_GREETING = re.compile(r"(안녕(하세요|하십니까)?|반가워요?|반갑습니다|여보세요|하이|hi|hello|hey){1,2}")
_THANKS = re.compile(
    r"(아|오|네|넵|응|ok|okay)?(알겠(어요?|습니다))?(정말|너무|진짜|답변)?"
    r"(고마워요?|고맙습니다|감사(해요?|합니다|드려요|드립니다)?|땡큐|thanks|thankyou)"
)
_RECALL = re.compile(
    r"((내|제)가)?(방금|아까|조금전에?)전?에?((내|제)가)?(뭐라고?|뭘|무슨말을?)(했|말했|물어봤|물었).{0,4}"
    r"|whatdidijust(say|ask)"
)
_POINTER = re.compile(
    r"(?<!\w)(그럼|그러면|그렇다면|그래도|그래서|그[거건걸게것곳때런럴]|[이저][거건걸게것]|거기|그 "
    r"|해당|아까|방금|(?:it|that|those|them|then|there|what about|how about)\b)",
    re.IGNORECASE,
)
_FAR_POINTER = re.compile(
    r"아까|처음에|맨 ?처음|전에 (?:말|물|얘기)|앞에서|\bearlier\b|\bat first\b", re.IGNORECASE
)
_FRAGMENT_WORDS = 2
_FRAGMENT_CHARS = 12


def leans_on_context(message: str) -> bool:
    """A fragment such as "시간은?", or a message that points back with "그건" or "that"."""
    is_fragment = len(message.split()) <= _FRAGMENT_WORDS and len(message) <= _FRAGMENT_CHARS
    return (is_fragment and not is_courtesy(message)) or bool(_POINTER.search(message))


def points_far_back(message: str) -> bool:
    return bool(_FAR_POINTER.search(message))


def is_courtesy(message: str) -> bool:
    bare = _bare(message)
    return any(pattern.fullmatch(bare) for pattern in (_GREETING, _THANKS, _RECALL))


def courtesy(turn: Turn) -> Reply | None:
    """Without Claude: a reply to a message that is only a greeting, thanks or "what did I just say?"."""
    texts, bare, earlier = turn.config.texts, _bare(turn.question.message), turn.question.earlier
    if _GREETING.fullmatch(bare):
        answer = texts.greeting
    elif _THANKS.fullmatch(bare):
        answer = texts.thanks
    elif _RECALL.fullmatch(bare) and earlier:
        answer = f"{texts.recall} “{earlier[0]}”"
    else:
        return None
    return Reply(answer=answer, reason="answered", agent=turn.config.specialist.name)


def _bare(message: str) -> str:
    return _DECORATION.sub("", squash(message))
