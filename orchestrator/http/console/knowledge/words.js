import { count, number } from "../shared/format.js";
import { localise } from "../shared/language.js";

export const words = localise({
  title: ["What the bot knows", "챗봇이 아는 내용"],
  help: [
    "It answers from these files. Open a section to read it.",
    "챗봇은 이 파일들을 보고 답해요. 항목을 누르면 내용을 볼 수 있어요.",
  ],
  notUsed: [
    (name) => `${name} does not answer from this collection.`,
    (name) => `${name} 챗봇은 이 컬렉션을 보고 답하지 않아요.`,
  ],
  drop: ["Drop a file here to add or update it", "추가하거나 고칠 파일을 여기에 끌어다 놓으세요"],
  formats: [
    "Word, HWP, PDF, Excel, Markdown and more. Nothing changes until you confirm.",
    "한글, 워드, PDF, 엑셀, 마크다운 등. 확인을 누르기 전에는 아무것도 바뀌지 않아요.",
  ],
  choose: ["Choose a file", "파일 선택"],
  empty: ["There are no files yet.", "아직 파일이 없어요."],
  noCollection: ["This server has no collection or assistant yet.", "이 서버에는 아직 컬렉션이나 챗봇이 없어요."],
  writtenAnswers: ["Answers written here", "직접 쓴 답변"],
  noFile: ["Added by a program", "프로그램이 추가한 내용"],
  sections: [(sections) => count(sections, "section"), (sections) => `항목 ${number(sections)}개`],
  phrasingCount: [(all) => count(all, "phrasing"), (all) => `질문 표현 ${number(all)}개`],
  remove: ["Remove", "삭제"],
  removeFile: ["Remove this file", "이 파일 삭제"],
  removeWarning: [
    (name) => `The bot will no longer answer from “${name}”, and the questions that you linked to it are lost.`,
    (name) => `챗봇이 더는 “${name}” 내용으로 답하지 않고, 연결해 둔 질문도 함께 사라져요.`,
  ],

  onlyQuotes: [
    "The whole text cannot be shown. This is what was quoted:",
    "전체 내용은 볼 수 없어요. 인용한 부분은 다음과 같아요.",
  ],
  lostQuotes: ["This quote was not found in the section as it is now:", "지금의 항목에서는 이 인용문을 찾지 못했어요."],
  phrasings: ["How people ask for this", "이 항목을 찾는 질문 표현"],
  kinds: {
    pinned_phrasings: ["Linked by you", "직접 연결한 질문"],
    phrasings: ["From the file", "파일에 있던 표현"],
    written_phrasings: ["Written by Claude", "Claude가 쓴 표현"],
  },
  newPhrasing: ["Another way to ask", "다른 질문 표현"],
  add: ["Add", "추가"],
  unlink: [(text) => `Remove “${text}”`, (text) => `“${text}” 삭제`],
  edit: ["Edit this answer", "답변 고치기"],
  removeAnswer: ["Remove this answer", "답변 삭제"],
  answerTitle: ["Title", "제목"],
  answerText: ["Answer", "답변"],
  save: ["Save", "저장"],

  previewHelp: [
    "Nothing has changed yet. This is what the file would do.",
    "아직 아무것도 바뀌지 않았어요. 반영하면 이렇게 바뀌어요.",
  ],
  noChanges: ["The bot already knows everything in this file.", "이 파일의 내용은 이미 모두 반영되어 있어요."],
  changes: { added: ["Added", "추가"], changed: ["Changed", "변경"], removed: ["Removed", "삭제"] },
  unchanged: ["Unchanged", "그대로"],
  internal: ["Kept internal", "내부용으로 제외"],
  internalHelp: ["The bot never sees these.", "챗봇은 이 내용을 보지 못해요."],
  warnings: ["Check these places", "확인이 필요한 곳"],
  pinsGo: [
    "Questions linked to a removed section go with it. A section with a new heading counts as a new one.",
    "삭제되는 항목에 연결한 질문은 함께 사라져요. 제목을 바꾼 항목은 새 항목으로 봐요.",
  ],
  before: ["Before", "이전"],
  after: ["After", "이후"],
  confirm: ["Confirm", "확인하고 반영"],
  stored: [
    (name, { added, changed, removed }) => `${name} is in use: ${added} added, ${changed} changed, ${removed} removed.`,
    (name, { added, changed, removed }) =>
      `${name} 파일을 반영했어요. 추가 ${added}, 변경 ${changed}, 삭제 ${removed}.`,
  ],
});
