"""Turns of speech, in Korean and English, that say how a message relates to the conversation."""

import re

from orchestrator.text import squash

_DECORATION = re.compile(r"[\W_ㅋㅎㅠㅜ\u1100-\u11ff]+")
_GREETING = re.compile(
    r"(안녕(하세요|하십니까)?|반가워요?|반갑습니다|여보세요|하이|hi|hello|hey){1,2}"
    r"|(너는?|넌)?(누구(야|세요|예요|니)|[뭐뭘]할수있(어요?|나요))|whoareyou|whatcanyoudo"
)
_THANKS = re.compile(
    r"(아|오|네|넵|응|ok|okay)?(알겠(어요?|습니다))?(정말|너무|진짜|답변)?"
    r"(고마워요?|고맙습니다|감사(해요?|합니다|드려요|드립니다)?|땡큐|thanks|thankyou)"
    r"|(네|넵)?(알겠(어요?|습니다)|수고(하세요|하셨(어요|습니다)|했어요?))|네|넵"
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
# An aspect with no subject in front of it, such as "기간은?" or "how much".
_BARE_ASPECT = re.compile(
    r"(?:(?:그럼|그러면|그리고|근데) ?)?(?:(?:(?:유효|운영|처리|소요|신청) ?)?"
    r"(?:시간|기간|기한|장소|비용|가격|금액|요금|방법|조건|횟수|한도|예외|이유|절차)"
    r"[은는이가도을를]?요?(?!\w)"
    r"|안 ?\w{1,3}면|얼마|며칠|몇|언제|어디|어떻게|어떡|누가|왜|how (?:long|much|many)|when|where|why)",
    re.IGNORECASE,
)
# "사진도 돼요?" and "바꿀 수도 있어요?" add to what came before.
_ALSO = re.compile(r"\w{1,6}(?: 수)?도 (?:\S+ ){0,2}\S+$")
# Two words can be a whole sentence: "설사를 해요".
_CLAUSE = re.compile(r"\w{2,}[을를] \w")
_REQUEST = re.compile(
    r"(?:요|니다|니까|됨|되냐|되나|죠|방법|알려 ?줘)$|누[구가] ?(?:책임|부담|내)"
    r"|얼마|며칠|몇|언제|어디|어떻[게개]|어케|어떡|가능"
    r"|(?:돼|죠|수 ?있어|없어|[줌줘남함임냐])\?|(?:(?:도|안) ?돼|되니|싶은데|안 ?나?[옴와])$"
    r"|^(?:how|what|when|where|why|who|which|can|could|do|does|is|are|will|may)\b",
    re.IGNORECASE,
)
_CASUAL_ENDING = re.compile(r"[다어아야네지해까래게데니나걸봐줘돼와워려져쳐듯]$")
_INVITATION = re.compile(r"(?:[가하놀먹자보]자|[갈줄놀]까|[할을실갈놀]래|[줄올할갈]게)$")
_QUESTION = re.compile(
    r"\?|나요|가요|까요|니까|얼마|며칠|언제|어디|어떻게|알려|궁금"
    r"|(?:죠|지요|[되맞있없](?:지|나|냐|니|는 ?거\w{0,2})|돼요?|되요|됨|가능\w{0,2})\W{0,9}$"
)
_ABOUT_THE_BOT = re.compile(
    r"(안녕하세요|저기요?|혹시|지금|거기|너는?|넌|당신은?|진짜|실제|뭐|좀|하나만?){0,4}"
    r"(((사람|상담[원사]|로?봇|챗봇|ai|인공지능)(이?에요|예요|이?세요|이?신가요|인가요|입니까|이?야|이?니|이?죠|맞.{1,2})){1,2}"
    r"|(상담|문의|질문|대화)(가능.{0,4}|(돼|되|해도|할수있|드려도).{0,4})|(물어|여쭤)봐도.{1,4}"
    r"|계(세요|신가요|시나요)|도와주?[줄실]수있.{1,3})"
    r"|areyou(an?)?(real)?(human|person|bot|robot|ai|there)|can(iask|youhelp)(me|you)?(something|aquestion)?"
)
_ABOUT_THE_CHAT = re.compile(
    r"방금|아까|뭐라고|말했|물어봤|알려 ?(?:줘|주셔)서|\b(?:said|say)\b", re.IGNORECASE
)
_TRAILING = " \n.,!?~^;ㅋㅎㅠㅜㅡ"
_FRAGMENT_WORDS = 2
_FRAGMENT_CHARS = 12


def is_request(message: str) -> bool:
    """Put as people address a help desk: politely, with a question word, or asking what is allowed."""
    return any(_REQUEST.search(text) for text in (message, message.rstrip(_TRAILING)))


def is_remark(message: str) -> bool:
    """A casual sentence, as against a request or bare keywords such as "반품 기간"."""
    return bool(_CASUAL_ENDING.search(message.rstrip(_TRAILING))) and not is_request(message)


def is_invitation(message: str) -> bool:
    """An offer or a plan put to a friend, such as "산책 갈까?"."""
    return bool(_INVITATION.search(message.rstrip(_TRAILING)))


def is_plain_question(message: str) -> bool:
    """It asks something, and not about the conversation itself."""
    is_aside = (
        is_courtesy(message) or _ABOUT_THE_CHAT.search(message) or _ABOUT_THE_BOT.fullmatch(_bare(message))
    )
    return bool(_QUESTION.search(message)) and not is_aside


def leans_on_context(message: str) -> bool:
    """It may be a follow-up: a fragment, a question with no subject, or one that points back with "그건"."""
    is_incomplete = _is_fragment(message) and not is_courtesy(message) and not _CLAUSE.match(message)
    return is_incomplete or bool(
        _POINTER.search(message) or _BARE_ASPECT.match(message) or _ALSO.match(message)
    )


def names_no_subject(message: str) -> bool:
    """It can only be a follow-up, like "시간은?"."""
    return _is_fragment(message) and bool(_BARE_ASPECT.match(message))


def _is_fragment(message: str) -> bool:
    return len(message.split()) <= _FRAGMENT_WORDS and len(message) <= _FRAGMENT_CHARS


def points_far_back(message: str) -> bool:
    return bool(_FAR_POINTER.search(message))


def is_courtesy(message: str) -> bool:
    return is_greeting(message) or is_thanks(message) or asks_to_recall(message)


def is_greeting(message: str) -> bool:
    return bool(_GREETING.fullmatch(_bare(message)))


def is_thanks(message: str) -> bool:
    return bool(_THANKS.fullmatch(_bare(message)))


def asks_to_recall(message: str) -> bool:
    """As in "what did I just say?"."""
    return bool(_RECALL.fullmatch(_bare(message)))


def _bare(message: str) -> str:
    return _DECORATION.sub("", squash(message))
