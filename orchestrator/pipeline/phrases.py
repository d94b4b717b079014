"""The few turns of speech, in Korean and English, that are read without a model."""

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
_FOR_A_PERSON = re.compile(
    r"(상담[원사]|직원|담당자|(?<![그이저른방대한는은던])사람)[님분]?(이?랑|[과와]|하고|한테|에게|[을를]|으?로)?(좀|직접|바로|빨리)*"
    r"(연결|바꿔|불러|통화|대화|얘기|이야기|상담|문의)(좀|[을를])?(해|시켜)?(좀)?"
    r"(줘(?!도)|주세|주실|주시겠|주십|달라|부탁(드립니다)?|바랍|원[해합]|요청|하고싶|할래|할수있|가능|요?$)"
    r"|^(상담[원사]|agent|human)(요|이?필요.{0,3}|please)?$"
    r"|((talk|speak|chat|connectme|transferme)(to|with)|iwant|ineed)"
    r"(an?)?(real|live)?(human|person|agent|representative)"
)
_FOR_FACTS = re.compile(
    r"(?:요|니다|니까)(?![가-힣])|어떻게|어떡|며칠|방법|(?i:\b(?:how|what|when|why|should)\b)"
)


def asks_for_facts(message: str) -> bool:
    """Put politely or with a question word, as one speaks to an adviser and not to a pet."""
    return bool(_FOR_FACTS.search(message))


def asks_for_a_person(message: str) -> bool:
    return bool(_FOR_A_PERSON.search(_bare(message)))


def only_asks_for_a_person(message: str) -> bool:
    """Nothing comes before the request, and no more than a verb's ending after it."""
    found = _FOR_A_PERSON.match(_bare(message))
    return found is not None and len(found.string) - found.end() <= 3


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
