// The server speaks English. These are the errors and notes on files that a support lead can meet, in Korean.

import { language } from "./language.js";

// In the English, {} stands for a name or a number, and {+} for another message. The first that fits is used.
const MESSAGES = [
  // What stands around another message.
  ["{+}. Choose with {}", "{0} 열 이름을 “질문”과 “답변”으로 바꿔 주세요."],
  ["{+}. Upload again with forget=true{}", "{0} 이름을 되돌리거나, 관리자에게 제외 설정을 바꿔 달라고 하세요."],
  ["{+}. Leave it out here too with exclude_{}", "{0} 이 파일에서도 이름 앞에 [내부]를 붙여 주세요."],
  ["left out {+}", "제외: {0}"],
  ["sheet {}: {+}", "{0} 시트: {1}"],
  ["row {}: {+}", "{0}행: {1}"],

  // Files that are refused.
  ["this kind of file cannot be read; save it as one of {}", "읽을 수 없는 형식이에요. 다음 형식으로 저장해 주세요: {0}"],
  ["the file is empty{}", "파일에 읽을 내용이 없어요."],
  ["the file is damaged, or is not a {} file{}", "파일이 손상되었거나 {0} 파일이 아니에요."],
  ["the file is damaged, or takes over {} of memory to read", "파일이 손상되었거나, 읽는 데 메모리가 {0} 넘게 들어요."],
  ["the file could not be read within {} seconds", "파일을 {0}초 안에 읽지 못했어요."],
  ["the file has over {} sections{}", "항목이 {0}개를 넘어요. 파일을 나눠 주세요."],
  ["the file holds over {} MiB of text{}", "글이 {0} MiB를 넘어요. 파일을 나눠 주세요."],
  ["the file unpacks to more than {} MiB; split it", "압축을 풀면 {0} MiB를 넘어요. 파일을 나눠 주세요."],
  ["the body must be at most {} bytes", "{0}바이트까지 보낼 수 있어요."],
  ["the file is not text in UTF-8{}", "글자를 읽을 수 없어요. UTF-8로 저장해 주세요."],
  ["the file is encrypted{}", "암호가 걸렸거나, 배포용이거나, 예전 형식이에요. 암호 없는 일반 문서로 저장해 주세요."],
  ["the PDF is encrypted{}", "PDF에 암호가 걸려 있어요. 암호 없이 저장해 주세요."],
  ["the PDF is scanned{}", "스캔한 PDF라 글자가 없어요. OCR을 거치거나 원본을 올려 주세요."],
  ["the file is a web page named .xls{}", "이름만 .xls인 웹 페이지예요. 엑셀에서 열어 .xlsx로 저장해 주세요."],
  ["the file is in the HWP 3 format{}", "한글 3.0 형식이에요. HWP나 HWPX로 다시 저장해 주세요."],
  ["a comment starts with <!--{}", "<!--로 시작한 주석이 -->로 닫히지 않았어요."],
  ["line {} has a quote that is not closed{}", "{0}번째 줄의 따옴표가 닫히지 않았어요."],
  ["line {} has {} cells but the header has {}; put{}", "{0}번째 줄은 {1}칸인데 머리글은 {2}칸이에요. 쉼표가 든 글은 따옴표로 감싸 주세요."],
  ["line {}, column {} is not valid JSON{}", "{0}번째 줄 {1}번째 글자가 JSON 형식에 맞지 않아요."],
  ["there are no rows under the header", "머리글 아래에 행이 없어요."],
  ["every row is empty in column {}", "{0} 열이 모두 비어 있어요."],
  ["rows {} and {} have the same {}", "{0}행과 {1}행의 값이 같아요: {2}"],
  ["no column is known as the {}its columns are {}", "질문이나 답변이 든 열을 찾지 못했어요. 파일의 열: {1}."],
  ["the {} could be {}its columns are {}", "어느 열을 읽을지 분명하지 않아요. 파일의 열: {2}."],
  ["there is no column {}its columns are {}", "전에 고른 열이 없어요. 파일의 열: {1}."],
  ["an internal mark stands outside a recognised heading ({}), so{}", "내부용 표시가 제목이 아닌 곳에 있어요({0}). 항목의 제목으로 옮기거나 지워 주세요."],
  ["its front matter is marked internal{}", "머리말에 내부용 표시가 있어요. 제목에 표시해 주세요."],
  ["it is unclear where the internal section {} ends, since {} may belong to it{}", "내부용 항목 {0}에 {1}까지 들어가는지 분명하지 않아요. 제목에 수준이 드러나는 스타일이나 번호를 붙여 주세요."],
  ["row {}, {}, may head the rows below it{}", "{0}행 {1} 아래의 행도 내부용인지 분명하지 않아요. 내부용 행마다 제목에 표시해 주세요."],
  ["{} that was excluded before is no longer there{}", "전에 내부용으로 제외한 항목이나 열이 보이지 않아요."],
  ["the {}“{}” was excluded from {}", "“{1}” 내용은 {2} 파일에서 내부용으로 제외했어요."],

  // What is left out.
  ["the whole file, which is marked internal", "파일 전체 (이름에 내부용 표시가 있어요)"],
  ["elements that the page hides ({})", "페이지가 숨긴 부분 {0}곳"],
  ["pages that are only pictures ({})", "그림뿐인 쪽 ({0})"],
  ["hidden slide {}", "숨긴 슬라이드 {0}"],
  ["hidden sheet {}", "숨긴 시트 {0}"],
  ["hidden rows ({} in all)", "숨긴 행 {0}개"],
  ["hidden column {}", "숨긴 열 {0}"],
  ["rows with no text: {}", "내용이 없는 행: {0}"],
  ["column {}, which looks like {+}", "{0} 열 ({1} 정보로 보여요)"],
  ["column {}, which has no name", "이름 없는 {0}번째 열"],
  ["row {}, which has no title and follows an internal row", "내부용 행에 이어지는, 제목 없는 {0}행"],
  ["row {}, “{}”", "{0}행 “{1}”"],
  ["column {}", "{0} 열"],
  ["sheet {}", "{0} 시트"],
  ["cost", "원가"],
  ["margin", "마진"],
  ["cost or margin", "원가나 마진"],
  ["a staff memo", "직원 메모"],
  ["personal data", "개인"],
  ["contact data", "연락처"],
  ["to send a column that looks private{}", "제외된 열을 공개하려면 관리자에게 요청하세요."],
  ["{} already uses some of its ids{}", "{0}에 같은 ID가 있어서, 이 파일의 ID 앞에 파일 이름을 붙여요."],

  // Places that may be misread.
  ["{} questions have no answer under them, from {} on", "{1}부터 질문 {0}개에 답이 없어요."],
  ["{} holds {} articles that were not split off, from {} on", "{0} 안의 조항 {1}개가 {2}부터 나뉘지 않았어요."],
  ["{} was not split off, and seems to stand in or after {}", "{0}가 나뉘지 않았어요. {1} 안이나 그 뒤에 있는 것 같아요."],
  ["{} holds {} questions that were not split off", "{0} 안의 질문 {1}개가 나뉘지 않았어요."],
  ["{} is one section of {} characters{}", "{0} 항목 하나가 {1}자예요. 제목을 알아보지 못했을 수 있어요."],
  ["{} sets an old text beside a new one{}", "{0}에 개정 전후의 글이 함께 있어요. 지금 적용되는 글만 남겨 주세요."],
  ["{} holds {} characters that could not be read", "{0}에 읽지 못한 글자가 {1}개 있어요."],
  ["{} is hidden and holds {} questions, which were not read", "숨겨진 {0} 안의 질문 {1}개는 읽지 않았어요."],
  ["the page has almost no text{}", "페이지에 글이 거의 없어요. 브라우저에서 열어 저장해 보세요."],
  ["page{} {} may have text drawn as shapes{}", "{1}쪽의 글자가 도형이라 읽지 못했을 수 있어요. 원본을 올려 주세요."],
  ["{} in column {} stays text{}", "{1} 열의 {0} 값은 글자로 남아요. 2024-01-31이나 1234.5처럼 써 주세요."],
  ["the rows up to {} stand above the header{}", "{0}행까지는 머리글보다 위에 있어서 읽지 않았어요."],

  // Other calls.
  ["{} files are already being read{}", "이미 파일 {0}개를 읽고 있어요. 잠시 뒤에 다시 올려 주세요."],
  ["several files have this name; choose with source: {}", "이름이 같은 파일이 여럿이에요: {0}"],
  ["{} has too many sections to preview{}", "{0} 파일은 항목이 너무 많아 미리 볼 수 없어요."],
  ["{}since the preview: upload it again", "파일을 다시 올려 주세요."],
  ["there is no such preview{}", "미리 보기가 만료되었어요. 파일을 다시 올려 주세요."],
  ["there is no such section", "그 항목이 없어요."],
  ["there is no such file", "그 파일이 없어요."],
  ["there is no such conversation", "그 대화가 없어요."],
  ["there is no such unanswered question", "이미 처리된 질문이에요."],
  ["there is no collection {}", "{0} 컬렉션이 없어요."],
  ["{} needs the backend key", "백엔드 키가 필요해요."],
  ["this user has sent too many messages: try again in {} s", "{0}초 뒤에 다시 보내 주세요."],
  ["{} requests are already in flight{}", "잠시 뒤에 다시 시도해 주세요."],
  ["{} must be at most {} characters", "{1}자까지 쓸 수 있어요."],
  ["since must not be after until", "시작일이 종료일보다 늦어요."],
  ["since and until must span 1 to {} days", "기간은 1일에서 {0}일 사이로 골라 주세요."],
  ["the embedding service {}", "검색 서비스가 제대로 응답하지 않아요."],
  ["the conversation store is unavailable", "대화 저장소에 연결할 수 없어요."],
  ["the disk is full{}", "디스크가 가득 차서 저장하지 못했어요."],
];

const GAP = /\{\+?\}/g;
const RULES = MESSAGES.map(([english, korean]) => {
  const literals = english.split(GAP).map((text) => text.replace(/[.*+?^${}()|[\]\\]/g, "\\$&"));
  return { pattern: new RegExp(`^${literals.join("(.*?)")}$`, "s"), gaps: english.match(GAP), korean };
});

/** A message that is not in the table stays in English. */
export function inReadersLanguage(message) {
  const rule = language === "ko" && RULES.find(({ pattern }) => pattern.test(message));
  if (!rule) return message;
  const [, ...values] = message.match(rule.pattern);
  const value = (_, index) => (rule.gaps[index] === "{+}" ? inReadersLanguage(values[index]) : values[index]);
  return rule.korean.replace(/\{(\d)\}/g, value);
}
