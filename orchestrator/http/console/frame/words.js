import { localise } from "../shared/language.js";

export const words = localise({
  title: ["Chaja console", "Chaja 콘솔"],
  views: {
    knowledge: ["Knowledge", "지식"],
    unanswered: ["Unanswered", "미답변"],
    review: ["Review", "상담 내역"],
    search: ["Search", "검색"],
    chat: ["Chat", "대화"],
  },
  skip: ["Skip to the chat", "대화로 건너뛰기"],
  assistant: ["Assistant", "챗봇"],
  noAssistant: ["This server has no assistant yet.", "이 서버에는 아직 챗봇이 없어요."],
  key: ["Key", "키"],
  keyTitle: ["Enter your key", "키를 입력해 주세요"],
  keyHelp: [
    "Whoever runs the server has it. It is kept in this tab until you close it.",
    "서버 담당자에게 받을 수 있어요. 이 탭을 닫을 때까지만 보관해요.",
  ],
  keyField: ["API key", "API 키"],
  keyRefused: ["That key was refused.", "맞지 않는 키예요."],
  connect: ["Connect", "연결"],
  forgetKey: ["Forget key", "키 지우기"],
});
