import { count, number } from "../shared/format.js";
import { localise } from "../shared/language.js";

export const words = localise({
  title: ["Questions it could not answer", "답하지 못한 질문"],
  help: ["Like ones are together, the most asked first.", "비슷한 질문끼리 묶어, 많이 물어본 순서로 보여 드려요."],
  refresh: ["Refresh", "새로 고침"],
  empty: ["No question is waiting.", "기다리는 질문이 없어요."],
  notShown: [
    (rest) => `${count(rest, "rarer question")} will show as you clear these.`,
    (rest) => `이 질문들을 처리하면 나머지 ${number(rest)}개가 이어서 나와요.`,
  ],
  times: [
    (times) => (times === 1 ? "Asked once" : `Asked ${number(times)} times`),
    (times) => `${number(times)}번 질문`,
  ],
  lastAsked: [(when) => `Last asked ${when}`, (when) => `마지막 질문 ${when}`],
  untick: ["Untick any that ask something else.", "뜻이 다른 질문은 선택을 해제하세요."],
  pick: ["Pick a section", "항목 연결"],
  write: ["Write an answer", "답변 쓰기"],
  dismiss: ["Dismiss", "무시"],
  dismissTitle: ["Dismiss this question", "이 질문 무시하기"],
  dismissWarning: [
    (question) => `“${question}” leaves the list. It comes back if someone asks it again.`,
    (question) => `“${question}” 질문을 목록에서 지워요. 누군가 다시 물으면 또 나타나요.`,
  ],
  dismissed: ["Dismissed.", "목록에서 지웠어요."],
  pickTitle: ["Which section answers it?", "어느 항목에 답이 있나요?"],
  findSection: ["Find a section", "항목 찾기"],
  noSection: ["No section was found.", "항목을 찾지 못했어요."],
  mustPick: ["Choose a section first.", "먼저 항목을 골라 주세요."],
  audience: [(key) => `Applies to (${key})`, (key) => `적용 대상 (${key})`],
  link: ["Link and try it", "연결하고 확인"],
  save: ["Save and try it", "저장하고 확인"],
  phrasings: ["Questions to remember, one on each line", "기억할 질문 (한 줄에 하나씩)"],
  privacy: [
    "These are kept for good, so take out any name or address.",
    "계속 보관되니 이름이나 주소가 있으면 지워 주세요.",
  ],
  taught: [
    (title) => `Linked to “${title}”. The bot now replies:`,
    (title) => `“${title}” 항목에 연결했어요. 이제 이렇게 답해요.`,
  ],
});
