import pytest

from chaja_cli.files import explain
from chaja_ingest import FileError, Remedy


@pytest.mark.parametrize("remedy", Remedy)
def test_every_remedy_names_an_option(remedy):
    assert " --" in explain(FileError("cause", remedy))


def test_an_unclear_sheet_says_which_options_to_give(run, tmp_path):
    (tmp_path / "a.csv").write_text("가,나\n1,2")
    error = run("rank", "의자", tmp_path / "a.csv").err
    assert "its columns are 가, 나. Choose with --title-column and --text-column" in error


def test_a_broken_sheet_of_questions_is_named(run, tmp_path):
    (tmp_path / "a.csv").write_text("질문,정답\n왜,3,000원")
    result = run("eval", tmp_path / "a.csv")
    assert (result.status, "a.csv: line 2 has 3 cells" in result.err) == (1, True)
