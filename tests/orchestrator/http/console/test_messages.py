"""The server's errors and notes on the Korean page."""

import ast
import re
from pathlib import Path

from playwright.sync_api import expect

import chaja_ingest
import embed_service
import orchestrator
from tests.orchestrator.http.console.pages import press

TABLE = Path(orchestrator.__file__).parent / "http/console/shared/messages.js"


def test_each_translated_message_is_still_one_that_the_server_gives():
    packages = (Path(each.__file__).parent for each in (orchestrator, chaja_ingest, embed_service))
    trees = (ast.parse(path.read_text("utf-8")) for package in packages for path in package.rglob("*.py"))
    nodes = (node for tree in trees for node in ast.walk(tree))
    said = "\n".join(str(node.value) for node in nodes if isinstance(node, ast.Constant))
    templates = re.findall(r'^  \[\s*"(.+?)",', TABLE.read_text("utf-8"), re.MULTILINE)
    pieces = {piece.strip(" .") for each in templates for piece in re.split(r"\{\+?\}", each)}
    assert len(templates) > 50
    assert [piece for piece in pieces if piece not in said] == []


def test_a_files_errors_and_notes_are_in_korean(new_page):
    page = new_page(locale="ko-KR")
    dialog = page.get_by_role("dialog")
    for name, text, shown in (
        ("a.docx", "글", ["파일이 손상되었거나 .docx 파일이 아니에요."]),
        ("a.csv", "갑,을\n하나,둘\n", ["파일의 열: 갑, 을. 열 이름을"]),
        (
            "a.csv",
            "질문,답변,원가,분류\n배송은?,사흘,700,택배\n",
            ["원가 열 (원가 정보로 보여요)", "분류: 택배"],
        ),
    ):
        with page.expect_file_chooser() as chooser:
            press(page, "파일 선택")
        chooser.value.set_files({"name": name, "mimeType": "text/plain", "buffer": text.encode()})
        for each in shown:
            expect(dialog).to_contain_text(each, timeout=30_000)
        press(dialog, "닫기")
