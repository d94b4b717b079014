"""Several tables in a sheet, private columns, and Excel's own formats."""

import io
import json

import openpyxl
import pytest
import xlwt

from chaja_ingest import ColumnOptions, FileError, Options, ingest


def documents(text, name="a.csv"):
    data = text.encode() if isinstance(text, str) else text
    return [(each.title, each.text, each.metadata) for each in ingest(data, name).documents()]


def workbook(text):
    book, saved = openpyxl.Workbook(), io.BytesIO()
    for line in text.split("\n"):
        book.active.append([cell or None for cell in line.split(",")])
    book.save(saved)
    return saved.getvalue()


FAQ = [("주차는?", "무료", {}), ("예약은?", "전화로", {})]
FEES = [
    ("대관료 > 강당", "공간: 강당 | 시간당: 9000", {"시간당": 9000}),
    ("대관료 > 공방", "공간: 공방 | 시간당: 4000", {"시간당": 4000}),
]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("질문,답변,,질문,답변\n주차는?,무료,,예약은?,전화로", FAQ),
        ("질문,답변,질문,답변\n주차는?,무료,예약은?,전화로", FAQ),
        ("질문,답변\n주차는?,무료\n답변,질문\n전화로,예약은?", FAQ),
        ("질문,답변\n주차는?,무료\n예약은?,전화로\n\n대관료\n공간,시간당\n강당,9000\n공방,4000", FAQ + FEES),
        ("질문,답변\n주차는?,무료\n\n예약은?,전화로", FAQ),
        (
            "지역,요금\n섬,9000\n\n질문,답변\n주차는?,무료\n예약은?,전화로",
            [("섬", "지역: 섬 | 요금: 9000", {"요금": 9000}), *FAQ],
        ),
        (
            "질문,답변,,지역,요금\n주차는?,무료,,섬,9000\n예약은?,전화로,,,",
            [*FAQ, ("섬", "지역: 섬 | 요금: 9000", {"요금": 9000})],
        ),
        ("상품명,설명,,가격,재고\n붓,가는 붓,,900,3", [("붓", "가는 붓", {"가격": 900, "재고": 3})]),
        (
            "담당 부서명,강좌명,설명\n교육,도예,흙을 빚어요",
            [("도예", "흙을 빚어요", {"담당 부서명": "교육"})],
        ),
    ],
)
def test_each_table_is_read_under_its_own_header(text, expected):
    assert documents(text) == documents(workbook(text), "a.xlsx") == expected


def test_a_marked_caption_stops_the_file():
    with pytest.raises(FileError, match="internal mark"):
        documents("질문,답변\n주차는?,무료\n\n할인 [내부]\n등급,요금\n직원,0")


@pytest.mark.parametrize(
    ("name", "value"),
    [
        *(
            (name, 700)
            for name in (
                "원가",
                "매입 단가(원)",
                "마진율",
                "Unit Cost",
                "관리자 메모",
                "공급처 전화",
                "이메일",
            )
        ),
        ("비고", "김 과장 010-0000-0000"),
        ("비고", "원가 700원"),
        ("pricing", {"list": 900, "cost": 700}),
    ],
)
def test_a_private_column_is_left_out_until_it_is_published(name, value):
    data = json.dumps([{"상품명": "붓", name: value}]).encode()
    result = ingest(data, "a.json")
    assert (result.documents()[0].metadata, list(result.private_columns)) == ({}, [name])
    assert name in result.left_out[0]
    published = ingest(data, "a.json", Options(columns=ColumnOptions(publish=[name])))
    again = ingest(data, "a.json", stored={"a.json": published.settings})
    assert published.documents()[0].metadata == again.documents()[0].metadata == {name: value}


@pytest.mark.parametrize(
    "name",
    [
        "회원가",
        "메모리",
        "shipping cost",
        "고객센터 전화",
        "판매가",
        "지원 가능",
        "무료 전화",
        "거래 사항",
        "A/S 연락처",
    ],
)
def test_a_column_that_only_sounds_private_is_sent(name):
    assert documents(f"상품명,{name}\n붓,900") == [("붓", "붓", {name: 900})]


def test_date_serials_become_dates():
    book, saved = openpyxl.Workbook(), io.BytesIO()
    book.active.append(["상품명", "등록일", "가격", "행사"])
    book.active.append(["붓", 45352, 45352, 45352])
    book.active["D2"].number_format = 'yyyy"년" m"월" d"일"'
    book.save(saved)
    metadata = {"등록일": "2024-03-01", "가격": 45352, "행사": "2024-03-01"}
    assert documents(saved.getvalue(), "a.xlsx") == [("붓", "붓", metadata)]


def test_xls_publishes_nothing_hidden_or_struck():
    book, saved, struck = xlwt.Workbook(), io.BytesIO(), xlwt.easyfont("struck_out on")
    sheet, hidden = book.add_sheet("질문"), book.add_sheet("숨김")
    for number, row in enumerate(
        [["질문", "답변", "기타", "행사"], ["주차는?", None, "SECRET"], ["SECRET"] * 2]
    ):
        for column, value in enumerate(row):
            if value:
                sheet.write(number, column, value)
                hidden.write(number, column, value)
    sheet.write_rich_text(1, 1, [("유료", struck), ("무료", xlwt.Font())])
    sheet.write(1, 3, 45352, xlwt.easyxf(num_format_str="yyyy-mm-dd"))
    sheet.col(2).hidden = sheet.row(2).hidden = hidden.visibility = 1
    book.save(saved)
    assert documents(saved.getvalue(), "a.xls") == [("주차는?", "무료", {"행사": "2024-03-01"})]


def test_totals_and_failed_formulas_are_no_data_and_an_ambiguous_date_is_named():
    result = ingest("상품명,가격,입고\n붓,#N/A,1/2/2024\n먹,900,\n합계,900,".encode(), "a.csv")
    assert [each.metadata for each in result.drafts] == [{"입고": "1/2/2024"}, {"가격": 900}]
    assert result.left_out == ["row 4, “합계”"]
    assert "“1/2/2024” in column “입고”" in result.warnings[0]


@pytest.mark.parametrize("name", ["buy_price", "발주처", "비고(내부용)", "예약자 연락처"])
def test_a_private_name_is_enough(name):
    assert documents(f"상품명,{name}\n붓,900") == [("붓", "붓", {})]


@pytest.mark.parametrize(
    ("first", "second", "text"),
    [
        ("상품명,가격\n붓,10\n먹,20", "기종,월 대여료\n가,1\n나,2", "기종: 나 | 월 대여료: 2"),
        ("상품명,가격\n붓,10\n먹,20", "업체,납품단가\n가,1\n나,2", "업체: 나"),
        ("상품명,가격\n붓,10\n먹,20", "빛깔,크기\n가,대\n나,소", "빛깔: 나 | 크기: 소"),
        ("질문,답변\n언제?,내일\n어디?,여기", "분점,여는 때\n가,낮\n나,밤", "분점: 나 | 여는 때: 밤"),
    ],
)
def test_a_second_table_is_known_by_its_values(first, second, text):
    found = documents(f"{first}\n,\n{second}")
    assert (len(found), found[-1][1]) == (4, text)


def test_words_among_prices_start_no_table():
    found = documents("상품명,가격\n붓,10\n먹,20\n,\n벼루,무료\n종이,30\n,\n물감,품절\n연적,품절\n문진,품절")
    assert [title for title, *_ in found] == ["붓", "먹", "벼루", "종이", "물감", "연적", "문진"]
