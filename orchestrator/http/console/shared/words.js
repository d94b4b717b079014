import { localise } from "./language.js";

export const words = localise({
  loading: ["Loading…", "불러오는 중…"],
  retry: ["Try again", "다시 시도"],
  enterKey: ["Enter a key", "키 입력"],
  close: ["Close", "닫기"],
  cancel: ["Cancel", "취소"],
  more: ["Show more", "더 보기"],
  collection: ["Collection", "컬렉션"],
  unreachable: ["The server cannot be reached.", "서버에 연결할 수 없어요."],
  timedOut: ["The server took too long to answer.", "서버가 너무 오래 응답하지 않아요."],
  cutOff: ["The reply was cut off.", "답변이 중간에 끊겼어요."],
  failed: ["That did not work.", "처리하지 못했어요."],
  failures: {
    401: ["A key is needed.", "키가 필요해요."],
    403: ["You do not have access to this.", "권한이 없어요."],
    404: ["It is not there, or not any more.", "찾을 수 없어요. 삭제되었을 수 있어요."],
    409: ["It has changed in the meantime.", "그사이에 내용이 바뀌었어요."],
    413: ["It is too large.", "크기가 너무 커요."],
    429: ["There are too many requests just now.", "지금은 요청이 너무 많아요."],
    503: ["Part of the server is down.", "서버 일부가 멈춰 있어요."],
  },
});
