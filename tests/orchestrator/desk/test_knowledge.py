import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from orchestrator import limits
from orchestrator.desk.knowledge.reading import Choices, Job, read_file
from orchestrator.errors import ApiError
from tests.orchestrator.desk.setting import confirm, get, upload
from tests.scripted_claude import eventually
from tests.services import clean_environment

UPLOADS = "/v1/collections/{collection}/uploads"
FIRST = "## 배송\n\n사흘 걸립니다.\n\n## 환불\n\n7일 안에 됩니다.\n\n## 포인트\n\n1년 뒤 사라집니다.\n"
SECOND = (
    "## 배송\n\n사흘 걸립니다.\n\n## 환불\n\n14일 안에 됩니다.\n\n## 쿠폰\n\n한 번만 씁니다.\n\n"
    "## [내부] 보상 한도\n\n몰래 오만 원까지.\n"
)


def titles(sections):
    return [each["title"] for each in sections]


def index(embed_service, collection, path, *options):
    command = [sys.executable, "-m", "chaja_cli", "index", str(path), "-c", collection, *options]
    environment = clean_environment(target=embed_service.target)
    return subprocess.run(command, env=environment, check=True, capture_output=True, text=True).stdout


def test_a_preview_writes_nothing_and_its_confirmation_writes_what_it_showed(desk, collection):
    confirm(desk, collection, upload(desk, collection, "규정.md", FIRST)).raise_for_status()
    preview = upload(desk, collection, "규정.md", SECOND)
    shown, path = preview.json(), f"/v1/collections/{collection}"
    assert [titles(shown[key]) for key in ("added", "changed", "removed")] == [["쿠폰"], ["환불"], ["포인트"]]
    assert (shown["unchanged"], shown["changed"][0]["previous_text"]) == (1, "7일 안에 됩니다.")
    assert "보상 한도" in shown["kept_internal"][0]
    assert not any(
        "몰래".encode() in each.read_bytes() for each in (desk.data_dir / "conversations").iterdir()
    )
    assert titles(get(desk, f"{path}/sections")["sections"]) == ["배송", "포인트", "환불"]

    changes = confirm(desk, collection, preview).json()
    assert (changes["added"], changes["changed"], changes["removed"]) == (1, 1, 1)
    assert get(desk, f"{path}/files")["files"] == [{"source": "규정.md", "sections": 3}]
    assert get(desk, f"{path}/section", id="규정.md#환불")["text"] == "14일 안에 됩니다."
    assert confirm(desk, collection, preview).status_code == 404


def test_a_preview_is_refused_once_its_file_has_changed_but_not_for_a_new_pin(desk, client, collection):
    confirm(desk, collection, upload(desk, collection, "규정.md", FIRST))
    one, other = (upload(desk, collection, "규정.md", text) for text in (SECOND, FIRST + "끝."))
    client.pin_phrasings(collection, "규정.md#환불", ["돈 돌려줘요"])
    assert [confirm(desk, collection, each).status_code for each in (one, other)] == [200, 409]
    section = get(desk, f"/v1/collections/{collection}/section", id="규정.md#환불")
    assert section["pinned_phrasings"] == ["돈 돌려줘요"]


def test_an_upload_and_the_command_take_each_others_place(desk, embed_service, collection, tmp_path):
    (tmp_path / "규정.md").write_text(FIRST)
    confirm(desk, collection, upload(desk, collection, "규정.md", FIRST, exclude_section=["포인트", "배송"]))
    assert "0 added, 0 changed, 0 removed" in index(embed_service, collection, tmp_path / "규정.md")
    shown = upload(desk, collection, "규정.md", FIRST).json()
    assert (shown["added"], shown["unchanged"], len(shown["kept_internal"])) == ([], 1, 2)


def test_a_sheet_takes_no_ids_from_another(desk, collection):
    for name in ("a.csv", "b.csv"):
        preview = upload(desk, collection, name, "id,title,text\n1,배송,사흘 걸립니다.\n")
        confirm(desk, collection, preview).raise_for_status()
    sections = get(desk, f"/v1/collections/{collection}/sections")["sections"]
    assert [each["id"] for each in sections] == ["1", "b.csv#1"]


def test_nor_does_it_take_ids_that_another_sheet_got_after_its_preview(desk, collection):
    previews = [
        upload(desk, collection, name, f"id,title,text\n1,배송,{name}\n") for name in ("a.csv", "b.csv")
    ]
    assert [confirm(desk, collection, each).status_code for each in previews] == [200, 409]
    assert get(desk, f"/v1/collections/{collection}/section", id="1")["text"] == "a.csv"


def test_a_preview_shows_a_change_in_a_sheets_other_columns(desk, collection):
    sheet = "id,title,text,price\n1,자전거,접이식입니다.,{}\n"
    confirm(desk, collection, upload(desk, collection, "a.csv", sheet.format(500)))
    (changed,) = upload(desk, collection, "a.csv", sheet.format(700)).json()["changed"]
    assert (changed["previous_metadata"]["price"], changed["metadata"]["price"]) == (500, 700)


def test_a_file_whose_name_is_marked_internal_withdraws_its_published_self(desk, collection):
    confirm(desk, collection, upload(desk, collection, "규정.md", FIRST))
    preview = upload(desk, collection, "[내부] 규정.md", FIRST)
    assert (preview.json()["source"], len(preview.json()["removed"])) == ("규정.md", 3)
    confirm(desk, collection, preview).raise_for_status()
    assert get(desk, f"/v1/collections/{collection}/sections")["sections"] == []


def test_a_third_file_at_once_is_refused(desk, collection):
    gate = threading.Event()

    def slowly():
        yield b"## "
        gate.wait()
        yield FIRST[3:].encode()

    with ThreadPoolExecutor() as pool:
        sending = [pool.submit(upload, desk, collection, "a.md", slowly()) for _ in range(3)]
        try:
            eventually(lambda: desk.metric("chaja_http_requests_total", route=UPLOADS, status="429"))
        finally:
            gate.set()
    assert sorted(each.result().status_code for each in sending) == [200, 200, 429]


@pytest.mark.parametrize(
    ("name", "text", "options", "status", "cause"),
    [
        ("a.exe", "x", {}, 400, "cannot be read"),
        ("a.docx", "not a zip", {}, 400, "damaged"),
        ("a.md", "", {}, 400, "empty"),
        ("a.md", FIRST, {"exclude_section": "없는 절"}, 400, "exclude_section"),
        ("a.csv", "title,text\n" + "".join(f"t{n},x\n" for n in range(5_001)), {}, 400, "5,000 sections"),
        ("a.md", None, {}, 413, "at most"),
    ],
    ids=["kind", "damaged", "empty", "exclusion", "sections", "size"],
)
def test_a_bad_file_is_refused_with_its_cause(desk, collection, name, text, options, status, cause):
    response = upload(
        desk, collection, name, b"x" * (limits.UPLOAD_BYTES + 1) if text is None else text, **options
    )
    assert (response.status_code, cause in response.json()["error"]["message"]) == (status, True), (
        response.text
    )


def test_a_body_that_any_web_page_could_send_is_refused(desk, collection):
    response = desk.http.post(f"/v1/collections/{collection}/uploads?file_name=a.md", content=FIRST)
    assert response.status_code == 415


async def test_a_reader_that_runs_too_long_is_ended(monkeypatch):
    monkeypatch.setattr(limits, "UPLOAD_SECONDS", 0.001)
    with pytest.raises(ApiError, match="could not be read within"):
        await read_file(Job("a.md", "a.md", Choices(), {}), FIRST.encode())


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the limit")
async def test_a_reader_that_takes_too_much_memory_is_ended(monkeypatch):
    job, data = Job("a.json", "a.json", Choices(), {}), b"[" + b"{}," * 3_000_000 + b"{}]"
    monkeypatch.setattr(limits, "UPLOAD_MEMORY_BYTES", 200 << 20)
    assert (await read_file(Job("a.md", "a.md", Choices(), {}), FIRST.encode())).documents
    with pytest.raises(ApiError, match="over 200 MiB of memory"):
        await read_file(job, data)
