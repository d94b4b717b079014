import { count, number } from "../shared/format.js";
import { localise } from "../shared/language.js";

export const words = localise({
  title: ["How it is doing", "상담 현황"],
  help: [(zone) => `Days are counted in ${zone} time.`, (zone) => `날짜는 ${zone} 시간 기준이에요.`],
  since: ["From", "시작일"],
  until: ["To", "종료일"],
  backwards: ["The first day must not be after the last.", "시작일이 종료일보다 늦을 수 없어요."],
  chart: ["Share answered, hand-overs and cost by day", "날짜별 답변율, 1:1 문의 연결, 비용"],
  share: ["Answered", "답변율"],
  handOvers: ["Hand-overs", "1:1 문의 연결"],
  cost: ["Cost", "비용"],
  replies: ["Replies", "답변 수"],
  date: ["Day", "날짜"],
  ofReplies: [(all) => `of ${count(all, "reply", "replies")}`, (all) => `전체 ${number(all)}건 중`],
  alerts: [(all) => count(all, "emergency", "emergencies"), (all) => `긴급 안내 ${number(all)}건`],
  inPeriod: ["in these days", "기간 합계"],
  asTable: ["Show as a table", "표로 보기"],

  budget: ["Spent today", "오늘 쓴 비용"],
  noBudget: ["No daily budget is set.", "하루 예산이 정해져 있지 않아요."],
  budgetSpent: [
    "The budget is spent. Until midnight the bot only quotes.",
    "예산을 다 썼어요. 자정까지는 문서 인용으로만 답해요.",
  ],
  rateLimit: [
    (messages, seconds) => `Each user may send ${count(messages, "message")} in ${count(seconds, "second")}.`,
    (messages, seconds) => `한 사람이 ${number(seconds)}초에 ${number(messages)}번까지 물을 수 있어요.`,
  ],
  webhook: ["Hand-overs to your team", "담당자에게 전달"],
  noWebhook: ["Not set up", "설정 안 됨"],
  noWebhookHelp: ["Nobody is told until a webhook is set.", "웹훅을 설정해야 담당자에게 알림이 가요."],
  delivered: ["Nothing is waiting", "밀린 건 없음"],
  waiting: [(all) => `${number(all)} waiting`, (all) => `${number(all)}건 대기 중`],
  oldest: [
    (when) => `The oldest is from ${when}. Sending is retried.`,
    (when) => `${when}부터 밀려 있어요. 계속 다시 보내요.`,
  ],

  conversations: ["Conversations", "대화 목록"],
  reason: ["Outcome", "결과"],
  anyReason: ["Any outcome", "모든 결과"],
  feedback: ["Feedback", "평가"],
  anyFeedback: ["Any feedback", "모든 평가"],
  export: ["Export as CSV", "CSV로 내려받기"],
  empty: [
    "No conversation fits. One-off questions, such as those asked on this page, are counted but not stored.",
    "조건에 맞는 대화가 없어요. 이 화면에서 물어본 것 같은 일회성 질문은 집계만 하고 저장하지 않아요.",
  ],
  turns: [(all) => count(all, "question"), (all) => `질문 ${number(all)}개`],
  conversationWith: [(user) => `Conversation with ${user}`, (user) => `${user} 님과의 대화`],
});
