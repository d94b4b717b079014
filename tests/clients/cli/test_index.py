import json
import shutil

import pytest

POLICY = "## 환불\n7일 안에 돌려드려요.\n## 배송\n이틀 걸려요.\n## 운영 메모\nSECRET\n"


@pytest.fixture
def index(cli, collection):
    return lambda *arguments: cli("index", "-c", collection, *arguments)


@pytest.fixture
def stored(client, collection):
    return lambda: {each.id: each.text for each in client.list_documents(collection).documents}


def write(path, text=POLICY):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


def changes(run):
    return tuple(run.json[name] for name in ("added", "changed", "removed"))


def test_running_again_syncs_one_file_and_leaves_the_others(tmp_path, index, stored):
    policy = write(tmp_path / "policy.md")
    assert changes(index(policy, write(tmp_path / "other.txt", "다른 글."), "--json")) == (4, 0, 0)
    assert changes(index(policy, "--json")) == (0, 0, 0)
    write(policy, "## 가입\n누구나.\n" + POLICY.replace("7일", "9일").replace("메모", "메모 [내부]"))
    before = stored()
    assert changes(index(policy, "--json", "--dry-run")) == (1, 1, 1)
    assert stored() == before
    assert "1 added, 1 changed, 1 removed, 1 left out" in index(policy).out
    assert set(stored()) == {"other.txt#other", "policy.md#가입", "policy.md#환불", "policy.md#배송"}


def test_a_source_is_the_same_however_its_path_is_spelt_or_moved(tmp_path, index, stored, monkeypatch):
    index(write(tmp_path / "docs/policy.md"), "--exclude-section", "운영 메모")
    monkeypatch.chdir(tmp_path / "docs")
    (tmp_path / "link").symlink_to(tmp_path / "docs")
    assert changes(index("policy.md", ".", "../link/policy.md", "--json")) == (0, 0, 0)
    monkeypatch.chdir(tmp_path)
    shutil.move("docs", "moved")
    assert changes(index("moved", "--json")) == (0, 0, 0)
    assert set(stored()) == {"policy.md#환불", "policy.md#배송"}


def test_files_of_one_name_do_not_replace_each_other(tmp_path, index, stored):
    index(first := write(tmp_path / "a/policy.md"))
    assert "--source policy.md" in index(write(tmp_path / "b/policy.md")).out
    first.unlink()
    index(write(tmp_path / "c/policy.md", "## 딴 글\n가."))
    assert {each.split("#")[0] for each in stored()} == {"policy.md", "b/policy.md", "c/policy.md"}


def test_an_exclusion_is_remembered_as_a_digest(tmp_path, index, stored, client, collection):
    policy = write(tmp_path / "policy.txt", "제1조 (환불)\n가.\n제2조 (운영 메모)\nSECRET")
    index(policy, "--exclude-section", "제2조")
    write(policy, "제1조 (환불)\n가.\n제2조 (배송)\n나.\n제3조 (운영 메모)\nSECRET")
    assert index(policy).status == 0
    assert sorted(stored().values()) == ["가.", "나."]
    assert "메모" not in str(json.loads(client.list_sources(collection)[0].settings))

    renamed = index(write(policy, "제1조 (환불)\n가.\n제2조 (팀 노트)\nSECRET"))
    assert (renamed.status, "may have been renamed" in renamed.err) == (1, True)
    copied = index(write(tmp_path / "copy.txt", "제1조 (운영 메모)\nSECRET"))
    assert (copied.status, "was excluded from policy.txt" in copied.err) == (1, True)
    assert sorted(stored().values()) == ["가.", "나."]
    index(policy, "--forget")
    assert "SECRET" in stored().values()


def test_a_name_must_match_in_some_file(tmp_path, index, stored):
    write(tmp_path / "policy.md")
    write(tmp_path / "plain.md", "## 가입\n누구나.")
    write(tmp_path / "loose.md", "## 탈퇴\n언제든.\n\n**운영 메모**\n\nSECRET\n## 끝\n끝.")
    slip = index(tmp_path, "--exclude-section", "운영 매모", "--json")
    assert (slip.status, json.loads(slip.out)["failed"]) == (1, 3)
    assert "matches no section; the file has: 환불, 배송, 운영 메모" in slip.err
    assert "loose.md: error" in index(tmp_path, "--exclude-section", "운영 메모").err
    assert set(stored()) == {"policy.md#환불", "policy.md#배송", "plain.md#가입"}


def test_a_folder_drops_its_deleted_files_but_keeps_a_broken_one(tmp_path, index, stored):
    gone, broken = write(tmp_path / "docs/gone.md", "가."), write(tmp_path / "docs/broken.md", "나.")
    outside = write(tmp_path / "outside.md", "다.")
    write(tmp_path / "docs/[내부] 단가.md", "SECRET")
    write(tmp_path / "docs/.git/notes.md", "SECRET")
    index(tmp_path / "docs", outside)
    gone.unlink()
    outside.unlink()
    write(broken, "")
    result = index(tmp_path / "docs")
    assert (result.status, "broken.md: error: the file is empty" in result.err) == (1, True)
    assert sorted(stored().values()) == ["나.", "다."]


def test_sheets_keep_their_own_ids_unless_another_source_has_them(tmp_path, index, stored):
    first = write(tmp_path / "a.csv", "id,질문,답변\n1,왜,가")
    write(tmp_path / "b.csv", "id,질문,답변\n1,뭘,나")
    index(tmp_path)
    assert stored() == {"1": "가", "b.csv#1": "나"}
    first.rename(tmp_path / "c.csv")
    assert changes(index(tmp_path, "--json", "--dry-run")) == changes(index(tmp_path, "--json")) == (1, 0, 1)
    assert stored() == {"1": "가", "b.csv#1": "나"}


def test_column_options_are_remembered(tmp_path, index, client, collection):
    sheet = write(tmp_path / "a.csv", "가,나,원가\n의자,접이식,500")
    index(sheet, "--title-column", "가", "--text-column", "나", "--exclude-column", "원가")
    assert changes(index(sheet, "--json")) == (0, 0, 0)
    assert client.list_documents(collection).documents[0].metadata == {}


def test_marking_a_file_by_its_name_removes_what_it_held(tmp_path, index, stored):
    policy = write(tmp_path / "policy.md")
    index(policy)
    assert changes(index(policy.rename(tmp_path / "policy [내부].md"), "--json")) == (0, 0, 3)
    assert stored() == {}


def test_a_files_phrasings_change_without_touching_the_others(tmp_path, index, client, collection):
    text = "## 환불\n7일 안에 돌려드려요.\n<!-- phrasings: {} -->"
    index(policy := write(tmp_path / "policy.md", text.format("돈 돌려줘요")))
    (claim,) = client.claim_unphrased(collection, 1).claims
    client.write_phrasings(collection, [(claim, ["반품하고 싶어요"])])
    client.pin_phrasings(collection, "policy.md#환불", ["결제 취소"])
    write(policy, text.format("돈은 언제 들어와요"))
    assert changes(index(policy, "--json")) == (0, 1, 0)
    assert changes(index(policy, "--json")) == (0, 0, 0)
    (document,) = client.list_documents(collection).documents
    assert list(document.phrasings) == ["돈은 언제 들어와요"]
    assert (*document.written_phrasings, *document.pinned_phrasings) == ("반품하고 싶어요", "결제 취소")


def test_the_summary_names_private_columns_and_doubtful_places(tmp_path, index, client, collection):
    def metadata():
        return client.list_documents(collection).documents[0].metadata

    sheet = write(tmp_path / "goods.csv", "상품명,원가,입고\n붓,700,1/2/2024")
    run = index(sheet)
    assert "left out: column 원가, which looks like cost" in run.out
    assert "check: “1/2/2024”" in run.out
    assert "1 place may have been misread" in run.err
    assert "원가" not in metadata()
    index(sheet, "--publish-column", "원가")
    index(sheet)
    assert metadata()["원가"] == 700
    index(sheet, "--forget")
    assert "원가" not in metadata()
