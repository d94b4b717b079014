import re
import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from chaja_ingest.content import split_lines
from chaja_ingest.errors import FileError
from chaja_ingest.exclusions import Exclusions
from chaja_ingest.sections.split import split_sections
from tests.clients.ingest.reading import drafts, sections

TERMS = """이용약관

제 1 장 총칙
제1조 (목적)
이 약관은 똠방각하 몰의 이용 조건을 정합니다.

제2조 (환불)
① 7일 안에 환불합니다.
부칙
이 약관은 오늘부터 시행합니다.
"""


def test_a_bom_and_windows_line_ends_stay_out_of_the_title(tmp_path):
    assert sections(tmp_path / "a.md", "\ufeff# 복지\r\n식대 지원") == {"복지": "식대 지원"}


@pytest.mark.parametrize(
    "data",
    [
        TERMS.encode(),
        TERMS.encode("utf-16"),
        TERMS.replace("\n", "\r\n").encode("cp949"),
        TERMS.replace("\n", "\r").encode("utf-8-sig"),
        unicodedata.normalize("NFD", TERMS).replace(" ", "\xa0").replace("\n", "\u200b\n\n\t").encode(),
    ],
    ids=["utf-8", "utf-16", "cp949", "cr", "pasted"],
)
def test_articles_are_sections_however_the_text_was_saved(tmp_path, data):
    assert sections(tmp_path / "a.txt", data) == {
        "제1조 (목적)": "이 약관은 똠방각하 몰의 이용 조건을 정합니다.",
        "제2조 (환불)": "① 7일 안에 환불합니다.",
        "부칙": "이 약관은 오늘부터 시행합니다.",
    }


@pytest.mark.parametrize(
    "heading",
    [
        *("제2조(환불)", "제 2 조 [환불]", "제2조 【환불】", "제2조 환불", "제2조. 환불", "제2조"),
        *(
            "■ 제2조 (환불)",
            "[제2조 환불]",
            "제1조의2(환불(취소))",
            "제２조（환불）",
            "Article 2. Refunds",
            "2조 (환불)",
        ),
    ],
)
def test_ways_to_write_an_article(tmp_path, heading):
    assert sections(tmp_path / "a.txt", f"제1조 (목적)\n가.\n{heading}\n나.") == {
        "제1조 (목적)": "가.",
        heading: "나.",
    }


@pytest.mark.parametrize(
    "mention",
    [
        *(
            "제2조에 따라 환불합니다.",
            "제2조(환불)에 따른 금액",
            "제2조 제1항의 경우",
            "제2조 및 제3조",
            "제2조의 기간",
        ),
        *(
            "제2조 위반 시 이용을 막습니다.",
            "제2조(환불) 규정은 따로 정합니다.",
            "제7조(해지) 신청은 앱에서 합니다.",
        ),
        *("자세한 것은 제2조 (환불)", "제2조 (환불) ........ 3", "Article 2 of the Act", "제17조 (청약철회)"),
    ],
)
def test_a_mention_of_an_article_is_not_a_section(tmp_path, mention):
    found = sections(tmp_path / "a.txt", f"제1조 (목적)\n{mention}\n제2조 (환불)\n나.")
    assert found == {"제1조 (목적)": mention, "제2조 (환불)": "나."}


def test_an_article_may_share_its_line_with_its_body(tmp_path):
    text = "제1조(목적)이 약관은 조건을 정합니다.\n제2조(환불) ① 7일입니다.\n② 끝.\n제3조(배송) 배송비 없음"
    assert sections(tmp_path / "a.txt", text) == {
        "제1조(목적)": "이 약관은 조건을 정합니다.",
        "제2조(환불)": "① 7일입니다.\n② 끝.",
        "제3조(배송)": "배송비 없음",
    }


def test_a_second_set_of_terms_names_its_articles(tmp_path):
    text = "이용약관\n제1조 (목적)\n가.\n위치기반서비스 약관\n제1조 (목적)\n나."
    assert sections(tmp_path / "a.txt", text) == {
        "제1조 (목적)": "가.",
        "위치기반서비스 약관 > 제1조 (목적)": "나.",
    }


@pytest.mark.parametrize(
    "titles",
    [
        ("1. 항목", "2. 목적"),
        ("1) 항목", "2) 목적"),
        ("■ 항목", "■ 목적"),
        ("[항목]", "[목적]"),
        ("Q. 왜?", "Q. 뭘?"),
    ],
)
def test_headings_set_by_hand_are_told_from_lists(tmp_path, titles):
    body = "1. 이름\n2. 전화번호\n3. 주소"
    assert sections(tmp_path / "a.txt", f"{titles[0]}\n{body}\n{titles[1]}\n배송.") == {
        titles[0]: body,
        titles[1]: "배송.",
    }


def test_short_lines_between_sentences_are_the_last_resort(tmp_path):
    text = "환불 안내\n7일 안에 됩니다.\n\n배송 안내\n이틀 걸립니다."
    assert sections(tmp_path / "a.txt", text) == {
        "환불 안내": "7일 안에 됩니다.",
        "배송 안내": "이틀 걸립니다.",
    }


def test_a_mark_counts_even_where_a_page_does_not_show_it(tmp_path):
    page = "<h2>환불</h2>가.<h2>메모 <i hidden>[내부]</i></h2>SECRET<h2 hidden>[내부] 단가</h2>SECRET"
    assert sections(tmp_path / "a.html", page) == {"환불": "가."}
    with pytest.raises(FileError, match="outside a recognised heading"):
        sections(tmp_path / "a.html", f"<title>[내부] 운영 안내</title>{page}")


def test_markdown_structure(tmp_path):
    text = (
        "---\ndraft: SECRET\n---\n# 정책\n## 환불 {#refund}\n**7일** 안. [안내](https://example.com/a)\n"
        "```\n# 주석\n```\n###기간\n| 종류 | 일 |\n|---|---|\n| 카드 | 3 |\n## 배송\n<배송 안내> 1. 이틀"
    )
    assert sections(tmp_path / "a.md", text) == {
        "환불": "7일 안. 안내 (https://example.com/a)\n# 주석",
        "환불 > 기간": "| 종류 | 일 |\n| 카드 | 3 |",
        "배송": "<배송 안내> 1. 이틀",
    }


def test_html_structure(tmp_path):
    page = """<nav>메뉴</nav><script>SECRET</script><form><table><tr><td>
        <h2>환불</h2><p>7일
        안<br>둘째 줄<!-- SECRET --><span style="display: none">SECRET</span></p><p hidden>SECRET</p>
        <table><tr><td rowspan=2>카드<td>3일<tr><td>5일</table></td></tr></table></form>
        <textarea>제1조 (목적)\n가.</textarea>"""
    assert sections(tmp_path / "a.html", page) == {
        "환불": "7일 안\n둘째 줄\n| 카드 | 3일 |\n| 카드 | 5일 |",
        "제1조 (목적)": "가.",
    }


@pytest.mark.parametrize(
    "internal",
    [
        *(
            "## 메모 [내부]",
            "## [Internal] memo",
            "## 메모 【내부용】",
            "## 메모 ［ 내부 ］",
            r"## 메모 \[내부\]",
        ),
        *(
            "## [내부](운영팀)",
            "## 메모 <!-- [internal] -->",
            "## **[내부]** 메모",
            "## 메모 [내\u200b부]",
            "##[내부]",
        ),
        "## 메모 [내부]\nSECRET\n### 하위\nSECRET\n#### 더",
        "## 메모 [내부]\n```\n## 코드\n```",
        "## 메모 [내부]\nSECRET\n---",
        "## 메모 [내부]\n> ## 인용한 제목",
        "## 메모 [내부]\n제3조 (환불)",
    ],
)
def test_an_internal_section_goes_with_all_that_is_under_it(tmp_path, internal):
    text = f"## 환불\n가.\n\n{internal}\nSECRET\n\n## 배송\n나."
    assert sections(tmp_path / "a.md", text) == {"환불": "가.", "배송": "나."}


@pytest.mark.parametrize(
    "quoted",
    [
        "제1조 (목적)",
        "제9조 (딴 법)",
        "제3조 (배송)",
        "제3조(배송) 위반은 눈감는다.",
        "1. 요약",
        "[별표 1] 단가",
    ],
)
def test_an_article_quoted_in_an_internal_one_does_not_end_it(tmp_path, quoted):
    text = f"제1조 (목적)\n가.\n제2조 (메모) [내부]\n{quoted}\nSECRET\n제3조 (배송)\n나."
    assert sections(tmp_path / "a.txt", text) == {"제1조 (목적)": "가.", "제3조 (배송)": "나."}


def test_an_internal_chapter_takes_its_articles(tmp_path):
    text = "제1장 운영 [내부]\n제1조 (단가)\nSECRET\n제2조 (할인)\nSECRET\n제2장 배송\n제3조 (배송)\n나."
    assert sections(tmp_path / "a.txt", text) == {"제3조 (배송)": "나."}


def test_a_list_in_an_internal_section_does_not_end_it(tmp_path):
    text = "1. 환불\n가.\n2. 메모 [내부]\n1. 하나\n2. 둘\n3. 셋\nSECRET\n3. 배송\n나."
    assert sections(tmp_path / "a.txt", text) == {"1. 환불": "가.", "3. 배송": "나."}


@pytest.mark.parametrize(
    "name", ["제2조 (운영 메모)", "운영메모", "제 2 조", unicodedata.normalize("NFD", "운영 메모")]
)
def test_a_section_is_excluded_by_its_title_words_or_number(tmp_path, name):
    text = "제1조 (목적)\n가.\n제2조 (운영 메모)\nSECRET"
    assert sections(tmp_path / "a.txt", text, exclude=[name]) == {"제1조 (목적)": "가."}


@pytest.mark.parametrize("name", ["a.md", "a.txt"])
def test_comments_go_in_every_format(tmp_path, name):
    found = sections(tmp_path / name, "제1조 (목적)\n가. <!-- SECRET\n\n제2조 (메모)\n\nSECRET --> 나.")
    assert found == {"제1조 (목적)": "가.\n나."}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("## 환불\n가.\n\n[내부] 단가는 비밀", "outside a recognised heading"),
        ("## 환불\n가.\n\n[internal]: secret", "outside a recognised heading"),
        ("## 환불\n<!-- [내부] -->\n비밀", "outside a recognised heading"),
        ("제1조(환불) 7일 안에 환불합니다. [내부] 실제로는 14일.", "outside a recognised heading"),
        ("---\ntags: [internal]\n---\n## 환불\n가.", "front matter"),
        ("## 환불\n가. <!-- 비밀", "never closed"),
        ("## 환불\n가.\n\n<!-- 비밀\n## 배송\n나.", "never closed"),
        ("**환불**\n가.\n\n**메모 [내부]**\n\n**주의**\n비밀", "unclear where"),
        ("제1조 (환불)\n가.\n제2조 (메모) [내부]\n제17조 (청약철회)\n비밀", "unclear where"),
    ],
)
def test_doubt_about_what_is_internal_stops_the_file(tmp_path, text, cause):
    with pytest.raises(FileError, match=cause):
        sections(tmp_path / "a.md", text)


NOTE_LINES = st.sampled_from(
    [
        "제1조 (가)",
        "제3조에 따른다",
        "제9조 (나)",
        "제4조(다) 라고 한다.",
        "1. 가",
        "2. 나",
        "■ 다",
        "Q. 왜?",
        "[참고]",
        "요약",
    ]
)


@given(st.lists(NOTE_LINES, max_size=12))
def test_nothing_in_an_internal_article_is_ever_published(notes):
    memo = "".join(f"{line}\nSECRET.\n" for line in notes)
    text = f"제1조 (가)\n공개.\n제2조 (나)\n공개.\n제3조 (메모) [내부]\n{memo}제4조 (다)\n공개."
    result = split_sections(split_lines(text), "a", Exclusions())
    assert [draft.text for draft in result.drafts] == ["공개."] * 3


@given(st.lists(st.one_of(NOTE_LINES, st.text("제1조장()[] .Q가", max_size=12)), max_size=12))
def test_no_body_text_is_lost(lines):
    text = "".join(f"{line}\n본문 {number}번입니다.\n" for number, line in enumerate(lines))
    published = "\n".join(draft.text for draft in split_sections(split_lines(text), "a", Exclusions()).drafts)
    assert all(f"본문 {number}번입니다." in published for number in range(len(lines)))


@pytest.mark.parametrize(
    "mark",
    [
        *(
            "(내부)",
            "(내부용)",
            "〈대외비〉",
            "<internal>",
            "(Internal Only)",
            "[내부 문서]",
            "[내부",
            "[비공개]",
        ),
        *("[Internal - do not share]", "[ｉｎｔｅｒｎａｌ]", "[내\u200d부]", "[\u202a내부\u202c]"),
    ],
)
def test_near_spellings_of_the_mark_count_in_a_heading(tmp_path, mark):
    text = f"## 환불\n가.\n## 메모 {mark}\nSECRET\n## 배송\n나."
    assert sections(tmp_path / "a.md", text) == {"환불": "가.", "배송": "나."}


@pytest.mark.parametrize("title", ["내부 통제", "제2조 (내부 규정)", "[내부 구조]", "Internal transfers"])
def test_the_word_alone_is_no_mark(tmp_path, title):
    body = "크기(내부): 30cm"
    assert sections(tmp_path / "a.md", f"## {title}\n{body}") == {title: body}


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.md", "## 환불\n가.\n## 메모 [내부]\n\n    # 주석\n    SECRET\n\n## 배송\n나."),
        ("a.md", "## 환불\n가.\n## 메모 [내부]\n원가[^1]\n## 배송\n나.\n\n[^1]: SECRET 이다\n\n    SECRET"),
        ("a.md", '+++\nnote = "SECRET"\n+++\n## 환불\n가.\n[//]: # (SECRET)\n## 배송\n나. <!— SECRET —>'),
        ("a.md", "환불\n---\n가.\n\n메모 [내부]\n---\n### 하위\nSECRET\n\n배송\n---\n나."),
        ("a.txt", "환불\n-----\n가.\n\n메모 [내부]\n-----\nSECRET\n\n배송\n-----\n나."),
        ("a.html", "<h2>환불</h2>가.<div hidden><h2>메모 [내부]</h2></div>SECRET<h2>배송</h2>나."),
        ("a.html", '<h2>환불</h2>가.<h2>메모 <img alt="[내부]"></h2>SECRET<h2>배송</h2>나.'),
    ],
)
def test_what_belongs_to_an_internal_section_goes_with_it(tmp_path, name, text):
    assert sections(tmp_path / name, text) == {"환불": "가.", "배송": "나."}


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("a.html", "<h2>메모 [내부]</h2><section><h2>하위</h2>SECRET</section>", "unclear where"),
        ("a.txt", "제1조 (환불)\n가.\n운영 메모 (내부용)\nSECRET", "outside a recognised heading"),
        ("a.csv", "질문,답변\n운영 메모 [내부],\n원가?,SECRET", "may head the rows below"),
        ("a.json", '{"title": "[내부] 운영", "faq": [{"q": "원가?", "a": "SECRET"}]}', "outside the records"),
    ],
)
def test_a_mark_whose_reach_is_unclear_stops_the_file(tmp_path, name, text, cause):
    with pytest.raises(FileError, match=cause):
        sections(tmp_path / name, text)


@pytest.mark.parametrize("page", ["", " 3"])
def test_a_table_of_contents_makes_no_sections_but_its_marks_count(tmp_path, page):
    titles = ["제1조 (목적)", "제2조 (메모)", "제3조 (환불)", "제4조 (배송)"]
    contents = "".join(f"{title}{' [내부]' * ('메모' in title)}{page}\n" for title in titles)
    text = contents + "".join(f"{title}\n가.\n" for title in titles)
    assert [draft.title for draft in drafts(tmp_path / "a.txt", text).drafts] == [titles[0], *titles[2:]]


def test_cited_laws_name_their_articles(tmp_path):
    text = "제1조 (목적)\n가.\n【법규1】민법\n제27조 (실종)\n나.\n【법규2】상법\n제28조 (상호)\n다."
    assert list(sections(tmp_path / "a.txt", text)) == [
        "제1조 (목적)",
        "【법규1】민법 > 제27조 (실종)",
        "【법규2】상법 > 제28조 (상호)",
    ]


def test_terms_pasted_into_html_keep_their_articles(tmp_path):
    page = "<div>제1조 (목적)\n조건을 정합니다.\n\n  제2조 (정의)\n회원을 말합니다.</div>"
    assert list(sections(tmp_path / "a.html", page)) == ["제1조 (목적)", "제2조 (정의)"]


@pytest.mark.parametrize("dot", [".", "-"])
def test_decimal_headings_nest_and_end_an_internal_section(tmp_path, dot):
    lines = [
        "1. 배송",
        "1.1 배송비",
        "가.",
        "1.2 지연 [내부]",
        "1.5 배 SECRET",
        "SECRET.",
        "1.2.1 예외",
        "SECRET.",
    ]
    lines += ["1.3 조회", "나.", "2. 지침 [내부]", "SECRET.", "2.1 목록", "SECRET.", "3. 탈퇴", "다."]
    text = re.sub(r"(?<=\d)\.(?=\d)", dot, "\n".join(lines))
    assert sections(tmp_path / "a.txt", text) == {
        f"1. 배송 > 1{dot}1 배송비": "가.",
        f"1. 배송 > 1{dot}3 조회": "나.",
        "3. 탈퇴": "다.",
    }


def test_numbers_start_again_under_each_roman_numeral(tmp_path):
    lines = ["Ⅰ. 배송", "1. 비용", "가.", "2. 보상 [내부]", "SECRET.", "Ⅱ. 지침 [내부]", "1. 응대", "SECRET."]
    lines += ["2. 만류", "SECRET.", "Ⅲ. 환불", "1. 기간", "나.", "2. 방법", "다."]
    assert sections(tmp_path / "a.txt", "\n".join(lines)) == {
        "Ⅰ. 배송 > 1. 비용": "가.",
        "Ⅲ. 환불 > 1. 기간": "나.",
        "Ⅲ. 환불 > 2. 방법": "다.",
    }


@pytest.mark.parametrize("groups", [("", ""), ("■ 배송", "■ 환불")])
def test_the_steps_of_an_internal_answer_are_no_sections(tmp_path, groups):
    lines = [groups[0], "Q. 보상은? [내부]", "1. 확인", "SECRET.", "2. 지급", "SECRET."]
    lines += [groups[1], "Q. 환불은?", "가."]
    assert list(sections(tmp_path / "a.txt", "\n".join(lines)).values()) == ["가."]


@pytest.mark.parametrize("mark", ["`[internal]`", unicodedata.normalize("NFD", "[내부](#memo)")])
def test_a_mark_set_as_code_or_as_a_link_counts(tmp_path, mark):
    assert sections(tmp_path / "a.md", f"## 메모 {mark}\nSECRET\n## 환불\n가.") == {"환불": "가."}


def test_an_article_may_open_with_a_citation_or_be_printed_twice(tmp_path):
    articles = [
        ("제1조(대여)", "책을 빌려준다."),
        ("제2조(연체)", "제1조의 책이 늦으면 100원을 받는다."),
        ("제2조(연체)", "제1조의 책이 늦으면 200원을 받는다."),
        ("제3조(정지)", "제2조를 어기면 빌릴 수 없다."),
        ("제4조(가입)", "각 호의 서류를 낸다."),
        ("제5조", "제4조의 서류는 돌려주지 않는다."),
    ]
    found = drafts(tmp_path / "a.txt", "\n".join(map(" ".join, articles)))
    assert [(each.title, each.text) for each in found.drafts] == articles
    assert not found.warnings


def test_short_sentences_above_paragraphs_are_headings(tmp_path):
    body = "도서관은 회원이 맡긴 정보를 책을 빌려주는 데에만 쓰고, "
    body += "다른 곳에 넘기지 않으며, 탈퇴하면 그날 안에 모두 지웁니다."
    titles = ["정보를 지킵니다.", "책을 아껴 주세요.", "의견을 듣습니다."]
    text = "".join(f"{title}\n{body}\n" for title in titles)
    assert sections(tmp_path / "a.txt", text) == dict.fromkeys(titles, body)


@pytest.mark.parametrize(
    ("text", "warning"),
    [
        ("제1조(가) 된다. 제2조(나) 된다. 제3조(다) 된다. 제4조(라) 된다.", "“제1조(가)” holds 3 articles"),
        ("제1조(가) 된다. 제2조(나) 된다.\n제3조(다) 된다.", "제2조 was not split off"),
        ("끝없이 이어지는 글입니다. " * 600, "“a” is one section of 8,999 characters"),
        ("Q. 되나요?\nQ. 있나요?\nQ. 여나요?\n엽니다.", "2 questions have no answer"),
        ("\ue000\ue001\ue002\ue003 글", "could not be read"),
    ],
    ids=["articles", "gap", "huge", "unanswered", "unreadable"],
)
def test_a_result_that_looks_wrong_names_the_place(tmp_path, text, warning):
    (found,) = drafts(tmp_path / "a.txt", text).warnings
    assert warning in found
