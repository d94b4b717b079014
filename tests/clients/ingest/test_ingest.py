import pickle

import pytest

from chaja_ingest import FileError, Options, Remedy, SourceSettings, ingest

POLICY = "## 환불\n7일.\n## 단가 [내부]\nSECRET\n## 운영 메모\nSECRET".encode()
WITHOUT_MEMO = Options(exclude_sections=["운영 메모"])


def test_bytes_become_documents_without_what_is_internal():
    result = ingest(POLICY, "docs/policy.md", WITHOUT_MEMO)
    assert [(each.id, each.text, each.source) for each in result.documents()] == [
        ("policy.md#환불", "7일.", "policy.md")
    ]
    assert result.left_out == ["단가", "운영 메모"]


@pytest.mark.parametrize("name", ["[내부] policy.md", "대외비 (내부용)/policy.md"])
def test_a_marked_name_keeps_the_whole_file_out(name):
    result = ingest(POLICY, name)
    assert (result.documents(), result.settings) == ([], None)


def test_stored_settings_keep_an_exclusion_for_the_next_version_and_for_copies():
    stored = {"a.md": SourceSettings.parse(ingest(POLICY, "a.md", WITHOUT_MEMO).settings.dump())}
    assert [each.title for each in ingest(POLICY, "a.md", stored=stored).documents()] == ["환불"]
    renamed = POLICY.replace("운영".encode(), "팀".encode())
    for data, name, remedy in (
        (renamed, "a.md", Remedy.FORGET_SECTIONS),
        (POLICY, "b.md", Remedy.EXCLUDE_SECTION),
    ):
        with pytest.raises(FileError) as raised:
            ingest(data, name, stored=stored)
        assert raised.value.remedies == (remedy,)


def test_a_name_to_exclude_must_match():
    with pytest.raises(FileError, match="“운영 매모” matches no section"):
        ingest(POLICY, "a.md", Options(exclude_sections=["운영 매모"]))


def test_results_and_errors_can_leave_a_child_process():
    result = ingest(POLICY, "a.md", WITHOUT_MEMO)
    assert pickle.loads(pickle.dumps(result)) == result
    with pytest.raises(FileError) as raised:
        ingest("가,나\n1,2".encode(), "a.csv")
    error = pickle.loads(pickle.dumps(raised.value))
    assert str(error) == "no column is known as the text; its columns are 가, 나"
    assert error.remedies == (Remedy.CHOOSE_TITLE_AND_TEXT,)
