"""Headings that only their type shows."""

from chaja_ingest.content import Line
from chaja_ingest.exclusions import Exclusions
from chaja_ingest.readers.sizes import levels_from_sizes
from chaja_ingest.sections.split import split_sections
from chaja_ingest.tables import table_lines

BODY = "책은 두 주 동안 빌릴 수 있고, 기다리는 사람이 없으면 한 번 더 늘릴 수 있습니다."
PARTS = [("1. 대출", 14), (BODY, 10), ("2. 반납", 14), (BODY, 10)]


def sections(*lines):
    lines = levels_from_sizes(Line(text, size=size) for text, size in lines)
    return {each.title: each.text for each in split_sections(lines, "a", Exclusions()).drafts}


def test_a_signature_heads_nothing_and_is_kept():
    found = sections(*PARTS, ("솔밭 도서관", 18), ("관장 귀하", 18))
    assert found == {"1. 대출": BODY, "2. 반납": f"{BODY}\n솔밭 도서관\n관장 귀하"}


def test_a_cover_and_its_contents_are_no_parents():
    cover = [("이용 안내", 30), ("솔밭 도서관", 24), ("목 차", 20), ("1. 대출 3", 16), ("2. 반납 4", 16)]
    assert sections(*cover, *PARTS) == {"이용 안내": "솔밭 도서관", "1. 대출": BODY, "2. 반납": BODY}


def test_running_text_in_a_second_size_is_no_heading():
    point = "○ 빌린 책은 어느 분관에서나 돌려줄 수 있으며 문을 닫은 뒤에는 반납함을 이용"
    found = sections(*PARTS, (point, 12), (BODY, 10), (point, 12), (BODY, 10))
    assert list(found) == ["1. 대출", "2. 반납"]


def test_a_number_and_a_title_in_two_boxes_are_one_line():
    assert table_lines([[[Line("2")], [], [Line("반납", size=14)]]]) == [Line("2. 반납", size=14)]
