"""What an assistant says when no model speaks. `[texts]` in its file overrides any of them."""

from pydantic import BaseModel, ConfigDict

from orchestrator.text import language_of


class Texts(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, str_strip_whitespace=True, str_min_length=1)

    not_found: str = "정확한 답변을 찾지 못했어요. 고객센터로 문의해 주세요."
    partial: str = "확인하지 못한 부분은 고객센터에 1:1 문의를 남겨 주세요."
    hand_over: str = (
        "제가 충분히 도와드리지 못해 죄송해요. 고객센터에 1:1 문의를 남겨 주시면 상담원에게 전달돼요."
    )
    quoted: str = "관련된 내용을 원문 그대로 인용해 드려요."
    needs_llm: str = (
        "자유로운 대화에는 Claude 연결이 필요해요. 지금은 자료를 찾아 인용하는 것만 할 수 있어요."
    )
    llm_unavailable: str = "지금은 답변을 만들 수 없어요. 잠시 후 다시 시도해 주세요."
    retrieval_unavailable: str = "지금은 자료를 확인할 수 없어요. 잠시 후 다시 시도해 주세요."
    blocked: str = "안전한 답변을 준비하지 못했어요. 질문을 조금 바꿔서 다시 물어봐 주세요."
    general_knowledge: str = "[자료에 없는 일반 지식]"
    records: str = "기록"
    greeting: str = "안녕하세요! 궁금한 점을 물어봐 주세요."
    thanks: str = "도움이 되었다니 기뻐요. 더 궁금한 점이 있으면 물어봐 주세요."
    recall: str = "방금 이렇게 말씀하셨어요."


DEFAULTS = {
    "ko": Texts(),
    "en": Texts(
        not_found="I could not find an exact answer. Please contact support.",
        partial="For the part that I could not confirm, please contact support.",
        hand_over="I am sorry that I could not help. Please contact support to reach a person.",
        quoted="Here is the relevant text, quoted as it stands.",
        needs_llm="Free conversation needs a connection to Claude. For now I can only quote the documents.",
        llm_unavailable="I cannot write an answer right now. Please try again shortly.",
        retrieval_unavailable="I cannot reach the documents right now. Please try again shortly.",
        blocked="I could not prepare a safe answer. Please try asking another way.",
        general_knowledge="[General knowledge, not from the documents]",
        records="Records",
        greeting="Hello! What would you like to know?",
        thanks="Glad to help. Ask me if anything else comes up.",
        recall="You just said:",
    ),
}


def in_language(language: str, own: Texts, translated: Texts | None) -> Texts:
    """The built-in texts, then the assistant's own that are in this language, then its translations."""
    fitting = {name: text for name, text in own if language_of(text) == language}
    given = translated.model_dump(exclude_unset=True) if translated else {}
    return DEFAULTS[language].model_copy(update=fitting | given)
