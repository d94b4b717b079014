import pytest

from tests.clients.ingest.reading import drafts, sections


@pytest.mark.parametrize(
    ("rows", "last"),
    [
        (
            "<tr><td>방<td>1시간<td>2시간<tr><td>강당<td>900원<td>1500원",
            "| 방: 강당 | 1시간: 900원 | 2시간: 1500원 |",
        ),
        (
            "<tr><th rowspan=2>방<th colspan=2>요금<tr><th>낮<th>밤<tr><td>강당<td>900원<td>무료",
            "| 방: 강당 | 요금 낮: 900원 | 요금 밤: 무료 |",
        ),
        ("<tr><th>방<th>요금" + "<tr><td>강당<td>무료" * 9, "| 방: 강당 | 요금: 무료 |"),
        ("<tr><td>공방<td>4명<td>400원<tr><td>강당<td>90명<td>900원", "| 강당 | 90명 | 900원 |"),
        ("<tr><th>상호<td>글방" + "<tr><th>주소<td>서울" * 9, "| 주소 | 서울 |"),
    ],
    ids=["header", "two-row-header", "two-columns", "no-header", "form"],
)
def test_a_row_carries_its_column_names_only_if_the_table_has_them(tmp_path, rows, last):
    assert sections(tmp_path / "a.html", f"<table>{rows}</table>")["a"].split("\n")[-1] == last


def test_old_and_new_rules_side_by_side_are_named(tmp_path):
    table = "| 현행 | 개정안 |\n|---|---|\n| 두 주 빌립니다. | 세 주 빌립니다. |"
    [warning] = drafts(tmp_path / "a.md", f"## 대출\n{table}").warnings
    assert "“대출” sets an old text beside a new one" in warning
