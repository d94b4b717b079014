import pytest

from orchestrator.config.loading import load_config
from orchestrator.pipeline.assistant import load_assistants
from orchestrator.settings import Settings
from service_kit.errors import StartupError

MINIMAL = 'name = "shop"\ncollection = "정책"\n'


def triggers(signs, action="none"):
    guidance = f'{{text = "x", follow_up = "y", action = "{action}"}}'
    return f'triggers = {{signs = "{signs}", emergency = {guidance}, crisis = {guidance}}}'


def test_a_file_from_windows_notepad_reads_the_same(tmp_path):
    text = MINIMAL + 'rules = """\n하나\n둘"""'
    (tmp_path / "clean.toml").write_text(text)
    (tmp_path / "saved.toml").write_text(text, encoding="utf-8-sig", newline="\r\n")
    assert load_config(tmp_path / "saved.toml") == load_config(tmp_path / "clean.toml")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b'name = "shop"', "collection: Field required"),
        (MINIMAL.encode("cp949"), "not UTF-8"),
        (b"name = ", "not valid TOML"),
        *(
            ((MINIMAL + line).encode(), cause)
            for line, cause in [
                ("retrieval.topk = 3", "retrieval.topk: unknown key"),
                ("retrieval.top_k = 0", "retrieval.top_k"),
                ('language = "fr"', "language"),
                ('texts.not_found = " "', "texts.not_found"),
                ('persona = {rules = "x", hand_over_phrases = [""]}', "must not be blank"),
                ('records = {sqlite = "a", query = "SELECT 1", when = ["x"]}', ":user_id"),
                ('records = {sqlite = "a", query = "x", when = ["x"], time_zone = "Mars"}', "time_zone"),
                ('records = {url_variable = "UNSET_URL", query = ":user_id", when = ["x"]}', "UNSET_URL"),
                (triggers("gone.toml"), "gone.toml"),
                (triggers("a").replace("signs", "rules"), "rules is no longer read.*docs/safety.md"),
                ('validator.risky_terms = ["a"]', "no longer read"),
                ('triggers.signs = "a"', "go together"),
                (triggers("a").replace('"y"', '"x"'), "follow_up must differ"),
                (triggers("a", action="run"), "'run'"),
            ]
        ),
    ],
)
def test_a_faulty_file_is_named_with_its_fault(tmp_path, content, cause):
    path = tmp_path / "shop.toml"
    path.write_bytes(content)
    with pytest.raises(StartupError, match=rf"shop\.toml.*{cause}"):
        load_assistants([path], None, None, 1)


def test_two_assistants_cannot_share_a_name(tmp_path):
    (tmp_path / "shop.toml").write_text(MINIMAL)
    with pytest.raises(StartupError, match="already names"):
        load_assistants([tmp_path / "shop.toml"] * 2, None, None, 1)


def test_assistants_come_from_the_variable_or_from_repeated_options(monkeypatch):
    monkeypatch.setenv("CHAJA_ASSISTANT", "a.toml:b,c.toml")
    assert [path.name for path in Settings().assistant] == ["a.toml", "b,c.toml"]
    options = ["--assistant", "정책 1.toml", "--assistant", "d.toml"]
    assert [path.name for path in Settings(_cli_parse_args=options).assistant] == ["정책 1.toml", "d.toml"]
