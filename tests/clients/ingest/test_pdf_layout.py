"""A PDF is read by where its text stands."""

import random

import pytest

from tests.clients.ingest.pdfs import korean_pdf, letters, rule, table, text, width
from tests.clients.ingest.reading import drafts, sections


@pytest.fixture
def read(tmp_path):
    return lambda *pages: sections(tmp_path / "a.pdf", korean_pdf(*pages))


@pytest.mark.parametrize("turn", ["", "0 1 -1 0 842 0 cm "], ids=["upright", "landscape"])
@pytest.mark.parametrize("seed", range(3))
def test_the_order_in_which_letters_are_stored_does_not_matter(read, seed, turn):
    parts = letters(50, 500, "제1조(대여) 책은 14일 동안 5권 빌린다.") + letters(
        50, 480, "제2조(연체) 하루 150원이다."
    )
    random.Random(seed).shuffle(parts)
    assert read([turn, *parts]) == {
        "제1조(대여)": "책은 14일 동안 5권 빌린다.",
        "제2조(연체)": "하루 150원이다.",
    }


def test_bold_that_is_faked_by_overprinting_is_read_once(read):
    assert read(
        [text(50 + shift, 700, "제1조(대여)") for shift in (0, 0.3, 0.6)] + [text(50, 680, "됩니다.")]
    ) == {"제1조(대여)": "됩니다."}


def test_struck_text_goes_and_underlined_text_stays(read):
    start = 50 + width("대여는 ")
    page = [
        text(50, 700, "대여는 열흘 이틀 동안이다."),
        rule(start, 703.5, start + 20, 703.5),
        rule(50, 699, 80, 699),
    ]
    assert read(page) == {"a": "대여는 이틀 동안이다."}


def test_a_struck_mark_still_counts(read):
    lines = ["제1조(메모) [내부]", "SECRET", "제2조(대여)", "됩니다."]
    page = [text(50, 700 - 20 * at, line) for at, line in enumerate(lines)]
    assert read([*page, rule(50, 703.5, 50 + width(lines[0]), 703.5)]) == {"제2조(대여)": "됩니다."}


@pytest.mark.parametrize("second", [205, 320], ids=["narrow-gutter", "wide-gutter"])
def test_columns_do_not_interleave(read, second):
    left = ["제1조(대여)", "책은 회원증이 있어야 빌린다.", "잡지는 빌려주지 않는다."]
    right = ["제2조(반납)", "반납함은 밤에도 열려 있다.", "늦으면 연체료를 받는다."]
    page = [
        text(x, 700 - 20 * at, column[at]) for at in range(3) for x, column in ((50, left), (second, right))
    ]
    assert read(page) == {each[0]: "\n".join(each[1:]) for each in (left, right)}


ROOMS = [["방", "평일", "주말"], ["작은 방", "", "9000원"], ["큰 방", "7000원", ""]]
ROOM_LINES = "| 방 | 평일 | 주말 |\n| 방: 작은 방 | | 주말: 9000원 |\n| 방: 큰 방 | 평일: 7000원 | |"


@pytest.mark.parametrize("ruled", [True, False])
def test_empty_cells_keep_their_place(read, ruled):
    assert read([part for part in table(ROOMS) if ruled or "Tj" in part]) == {"a": ROOM_LINES}


@pytest.mark.parametrize("repeated", [ROOMS[:1], []])
def test_a_table_keeps_its_header_on_the_next_page(read, repeated):
    assert read(table(ROOMS[:2], top=100), table(repeated + ROOMS[2:], top=800)) == {"a": ROOM_LINES}


def test_notes_beside_articles_stay_with_them(read):
    body = ["회원은 누구나 같은 조건으로 이용할 수 있다."] * 3
    page = table([["", ""]], column=250, height=300)
    for number, top in ((1, 680), (2, 560)):
        page += [text(54, top - 20 * at, line) for at, line in enumerate([f"제{number}조(이용)", *body])]
        page.append(text(310, top, f"해설 {number}번이다."))
    assert read(page) == {f"제{n}조(이용)": "\n".join([*body, f"해설 {n}번이다."]) for n in (1, 2)}


def test_contents_with_page_numbers_go_and_an_article_that_lost_its_unit_is_found(read):
    contents = [f"제{number}조(대여) ........ {number}" for number in (1, 2, 3)]
    lines = [*contents, "제1조(대여) 빌린다.", "제2 (반납) 돌려준다."]
    page = [text(50, 700 - 20 * at, line) for at, line in enumerate(lines)]
    assert read(page) == {"제1조(대여)": "빌린다.", "제2조(반납)": "돌려준다."}


def test_a_list_in_a_table_without_level_rules_keeps_its_values(tmp_path):
    page = [rule(50, y, 350, y) for y in (700, 500)] + [rule(x, 500, x, 700) for x in (50, 250, 350)]
    fines = {"가. 연체": "경고", "나. 낙서": "변상", "다. 분실": "변상", "라. 절도": "제명"}
    for at, (offence, fine) in enumerate(fines.items()):
        page += [text(54, 680 - 40 * at, offence), text(254, 675 - 40 * at, fine)]
    found = sections(tmp_path / "a.pdf", korean_pdf(page))
    assert found["a"].splitlines() == [f"| {offence} | {fine} |" for offence, fine in fines.items()]


def test_text_beyond_the_edge_of_the_page_stays_out(tmp_path):
    page = [text(50, 700, "주차는 무료입니다."), text(700, 700, "잘라 낸 글입니다.")]
    assert sections(tmp_path / "a.pdf", korean_pdf(page)) == {"a": "주차는 무료입니다."}


def test_a_page_of_letters_drawn_as_shapes_is_named(tmp_path):
    zigzag = " ".join(f"{at} {at % 2 * 9} l" for at in range(10))
    shapes = [f"q 1 0 0 1 {at % 20 * 20} {at // 20 * 20} cm 0 0 m {zigzag} f Q\n" for at in range(200)]
    data = korean_pdf([text(50, 700, "주차는 무료입니다.")], [text(50, 600, "동의서"), *shapes])
    [warning] = drafts(tmp_path / "a.pdf", data).warnings
    assert warning.startswith("page 2 may have text drawn as shapes")
