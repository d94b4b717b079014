import csv
import datetime
import io
import json

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from chaja_ingest.drafts import Draft, to_documents
from chaja_ingest.errors import FileError
from chaja_ingest.readers import delimited
from tests.clients.ingest.reading import drafts, sections

ROWS = [
    ["질문", "답변", "가격"],
    ["환불은?", '3일, "카드"로\n돌려드려요', "12,000원"],
    ["배송은?", "이틀", "500"],
]
EXPECTED = [
    Draft("환불은?", '3일, "카드"로\n돌려드려요', {"가격": 12000}),
    Draft("배송은?", "이틀", {"가격": 500}),
]


def as_csv(rows, **dialect):
    buffer = io.StringIO()
    csv.writer(buffer, **dialect).writerows(rows)
    return buffer.getvalue()


@pytest.mark.parametrize(
    "data",
    [
        as_csv(ROWS),
        as_csv(ROWS).encode("cp949"),
        as_csv(ROWS, delimiter="\t").encode("utf-16"),
        "\ufeffsep=;\n" + as_csv(ROWS, delimiter=";"),
        as_csv([["자주 묻는 질문"], ["작성", "고객센터"], [], ROWS[0], ["", "", ""], *ROWS[1:]]),
        as_csv([["", *row, ""] for row in [[" 질문 (필수)", "답변*", "가격"], *ROWS[1:]]], delimiter="|"),
    ],
    ids=["clean", "cp949", "unicode-text", "semicolons", "title-rows", "padded"],
)
def test_a_sheet_reads_the_same_however_it_was_saved(tmp_path, data):
    assert drafts(tmp_path / "a.csv", data).drafts == EXPECTED


@given(
    st.lists(
        st.lists(st.text('가a ,;|\t"\n').map("가{}".format), min_size=2, max_size=2), min_size=1, max_size=6
    ),
    st.sampled_from(",;\t|"),
)
def test_the_separator_is_found_whatever_the_cells_hold(rows, separator):
    rows = [["질문", "답변"], *rows]
    sheet = delimited.read(as_csv(rows, delimiter=separator).encode()).sheets[0]
    assert [row for _, row in sheet.rows] == rows


def test_json_keeps_its_types_and_finds_records_in_a_wrapper(tmp_path):
    record = {
        "id": 7,
        "name": "의자",
        "description": "<p>접이식</p><!-- SECRET -->",
        "tags": ["캠핑"],
        "code": "12",
    }
    record["metadata"] = {"serial": 2**60, "maker": {"name": "가", "cost [internal]": "SECRET"}}
    metadata = {"tags": ["캠핑"], "code": "12", "serial": str(2**60), "maker": {"name": "가"}}
    for name, value in (("a.json", {"data": {"items": [record]}}), ("a.json", [record]), ("a.jsonl", record)):
        assert drafts(tmp_path / name, json.dumps(value)).drafts == [Draft("의자", "접이식", metadata, "7")]


def test_a_record_that_holds_a_list_of_objects_is_still_one_record(tmp_path):
    record = {"title": "의자", "text": "접이식", "options": [{"name": "빨강"}]}
    assert sections(tmp_path / "a.jsonl", json.dumps(record)) == {"의자": "접이식"}


def test_grouped_questions_keep_their_group(tmp_path):
    groups = [{"id": 1, "category": "결제", "items": [{"q": "왜?", "a": "가"}, {"q": "뭘?", "a": "나"}]}]
    expected = [Draft("왜?", "가", {"category": "결제"}), Draft("뭘?", "나", {"category": "결제"})]
    assert drafts(tmp_path / "a.json", json.dumps(groups)).drafts == expected


def test_codes_and_doubtful_numbers_stay_text(tmp_path):
    text = "상품명;우편번호;무게;날짜;재고\n의자;01234;1.500;2024. 3. 1.;TRUE\n책상;12345;2,5;;FALSE"
    assert [draft.metadata for draft in drafts(tmp_path / "a.csv", text).drafts] == [
        {"우편번호": "01234", "무게": "1.500", "날짜": "2024-03-01", "재고": True},
        {"우편번호": "12345", "무게": "2,5", "재고": False},
    ]


def test_a_workbook_publishes_nothing_hidden_or_internal(tmp_path):
    book = openpyxl.Workbook()
    sheet = book.active
    sheet.append(["분류", "질문", "답변", "원가", "마진", "메모 [내부]", "담당", "등록일"])
    sheet.append(["결제", "환불은?", "3일", *["SECRET"] * 4, datetime.date(2024, 3, 1), "SECRET"])
    sheet.append([None, "취소는?", "바로"])
    for title in ("숨긴 행", "단가는? [내부]", "할인은?"):
        sheet.append(["결제", title, "SECRET"])
    sheet.merge_cells("A2:A3")
    sheet.column_dimensions.group("D", "E", hidden=True)
    sheet.row_dimensions[4].hidden = True
    for name, state in (
        ("숨김", "hidden"),
        ("더 숨김", "veryHidden"),
        ("【내부】 단가", "visible"),
        ("초안", "visible"),
    ):
        other = book.create_sheet(name)
        other.sheet_state = state
        other.append(["질문", "답변"])
        other.append(["SECRET", "SECRET"])
    book.create_sheet("표지").append(["2024년 판"])
    book.save(tmp_path / "a.xlsx")
    result = drafts(tmp_path / "a.xlsx", exclude=["할인은?", "초안"], exclude_columns=["담당"])
    assert result.drafts == [
        Draft("환불은?", "3일", {"분류": "결제", "등록일": "2024-03-01"}),
        Draft("취소는?", "바로", {"분류": "결제"}),
    ]
    assert "metadata: 분류, 등록일" in result.notes[0]
    assert {"hidden column 마진", "hidden sheet 숨김", "hidden rows (1 in all)"} <= set(result.left_out)


def test_options_choose_the_columns(tmp_path):
    found = drafts(
        tmp_path / "a.csv", "목록\n가,나,다,라\nk,제목,하나,둘", id="가", title="나", text=["다", "라"]
    )
    assert found.drafts == [Draft("제목", "하나\n둘", id="k")]


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("a.csv", "가,나\n1,2", "its columns are 가, 나"),
        ("a.csv", "질문,처리\n왜,그냥", "its columns are 질문, 처리"),
        ("a.csv", "발화,답변\n왜,그냥", "no column is known as the question"),
        ("a.csv", "질문,답변,answer\n왜,가,a", "could be “답변” or “answer”"),
        ("a.csv", "질문,답변\n왜,3,000원", "line 2 has 3 cells"),
        ("a.csv", '질문,답변\n왜,"그냥\n뭘,다', "line 2 has a quote"),
        ("a.csv", "id,질문,답변\n1,왜,가\n1,뭘,나", "rows 2 and 3 have the same id"),
        ("a.csv", "질문,답변\n왜,가 [내부] 비밀", "row 2, column “답변”"),
        ("a.csv", "[내부] 자료\n질문,답변\n왜,가", "row 1"),
        ("a.csv", "질문,답변", "no rows"),
        ("a.jsonl", '{"text": "가"}\n{"text": }', "line 2"),
        ("a.jsonl", '{"text": "휴가\\ud83d"}', "row 1.*surrogate"),
    ],
)
def test_an_ambiguous_sheet_names_the_cause(tmp_path, name, text, cause):
    with pytest.raises(FileError, match=cause):
        drafts(tmp_path / name, text)


@given(st.lists(st.sampled_from(["", "가", "가 (2)", "나" * 2000, "나" * 2001]), max_size=8))
def test_ids_are_unique_and_within_the_limit(titles):
    ids = [each.id for each in to_documents([Draft(title, "글") for title in titles], "a.md", own_ids=True)]
    assert len(set(ids)) == len(titles)
    assert all(len(each) <= 512 for each in ids)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.json", '{"faq": {"1": {"질문": "왜", "답변": "가"}, "2": {"질문": "뭘", "답변": "나"}}}'),
        ("a.csv", "id,질문(영문),질문,답변\n1.0,why,왜,가\n2.0,what,뭘,나"),
    ],
)
def test_exports_keep_their_ids(tmp_path, name, text):
    found = [(each.id, each.title, each.text) for each in drafts(tmp_path / name, text).drafts]
    assert found == [("1", "왜", "가"), ("2", "뭘", "나")]


@pytest.mark.parametrize("second_row", [",,정가,원가 [내부],", "상품코드,상품명,정가,원가 [내부],설명"])
def test_a_header_of_two_rows(tmp_path, second_row):
    text = f"상품 목록\n상품코드,상품명,가격,,설명\n{second_row}\nA1,의자,9000,7777,접이식"
    assert drafts(tmp_path / "a.csv", text).drafts == [Draft("의자", "접이식", {"가격 정가": 9000}, "A1")]


def test_a_mark_above_the_header_stops_the_file(tmp_path):
    with pytest.raises(FileError, match="row 1"):
        drafts(tmp_path / "a.csv", "기본,,관리(내부용)\n상품명,설명,원가\n의자,접이식,7777")


def test_an_internal_answer_that_goes_on_in_the_next_rows_stays_behind(tmp_path):
    text = "질문,답변\n보상 [내부],SECRET\n,SECRET\n,SECRET\n환불,7일\n,주말 제외"
    assert [each.text for each in drafts(tmp_path / "a.csv", text).drafts] == ["7일", "주말 제외"]


def test_excels_unicode_text_is_a_sheet(tmp_path):
    data = '질문\t답변\r\n배송비\t"3000원\n제주 별도"\r\n환불\t7일\r\n'.encode("utf-16")
    assert drafts(tmp_path / "a.txt", data).drafts == [
        Draft("배송비", "3000원\n제주 별도"),
        Draft("환불", "7일"),
    ]


def test_a_stray_format_in_the_far_corner_of_a_sheet_changes_nothing(tmp_path):
    book = openpyxl.Workbook()
    sheet = book.active
    for row in (
        ["분류", "질문", "답변", "가격"],
        ["결제", "환불은?", "3일", 0],
        [None, "취소는?", "바로"],
        ["가", "나", "SECRET"],
    ):
        sheet.append(row)
    sheet.merge_cells("A2:A3")
    sheet.row_dimensions[4].hidden = True
    book.save(tmp_path / "clean.xlsx")
    sheet["XFD1048576"].number_format = "0%"
    book.save(tmp_path / "stray.xlsx")
    expected = [
        Draft("환불은?", "3일", {"분류": "결제", "가격": 0}),
        Draft("취소는?", "바로", {"분류": "결제"}),
    ]
    assert drafts(tmp_path / "stray.xlsx").drafts == drafts(tmp_path / "clean.xlsx").drafts == expected
