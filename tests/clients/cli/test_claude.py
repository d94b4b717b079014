"""`enrich`, `check-claude` and `eval --answers`."""

import io
import json

import pytest

import chaja
from chaja_cli.scoring.answers import problem_with
from chaja_cli.scoring.questions import LabelledQuestion
from tests.orchestrators import copy_pet_example, pet_documents, running_orchestrator
from tests.scripted_claude import Fail, ScriptedClaude

SHIPPING = "배송비는 3,400원이며 보내는 사람이 냅니다."


@pytest.fixture(scope="module")
def servers(tmp_path_factory, embed_service, client):
    folder = tmp_path_factory.mktemp("claude-commands")
    client.upsert("tried-policy", [chaja.Document("shipping", SHIPPING, "배송비")])
    client.upsert("tried-pets", pet_documents()[:3])
    (folder / "support.toml").write_text('name = "support"\ncollection = "tried-policy"')
    pet = copy_pet_example(folder / "pet")
    pet.write_text(
        pet.read_text().replace('"pet-care"', '"tried-pets"').replace("rerank = true", "rerank = false")
    )
    with (
        ScriptedClaude() as claude,
        running_orchestrator(
            folder, embed_service.target, [folder / "support.toml", pet], claude=claude
        ) as server,
    ):
        yield server, claude


@pytest.fixture
def claude(servers, run, monkeypatch):
    server, claude = servers
    monkeypatch.setenv("CHAJA_URL", server.url)
    claude.reset()
    yield claude
    assert not claude.violations


def test_enrich_shows_the_cost_asks_and_resumes(run, claude, client, monkeypatch):
    documents = [chaja.Document(f"d{number:02}", f"물건 {number}", f"물건{number}") for number in range(40)]
    client.upsert("enriched", documents[:20])
    monkeypatch.setattr("sys.stdin", io.StringIO("n\ny\n"))
    declined = run("enrich", "-c", "enriched")
    assert (declined.status, claude.calls) == (1, [])
    assert (
        "20 documents without written phrasings. Estimated cost with claude-haiku-5-5: $0.00" in declined.out
    )
    assert "Wrote phrasings for 20 documents" in run("enrich", "-c", "enriched").out

    client.upsert("enriched", documents)
    estimate = run("enrich", "-c", "enriched", "--dry-run", "--json").json["estimated_usd"]
    result = run("enrich", "-c", "enriched", "--yes", "--json").json
    assert (result["written"], result["remaining"], len(claude.calls)) == (20, 0, 40)
    assert 0 < result["cost_usd"] < estimate["high"]
    assert "No document is waiting" in run("enrich", "-c", "enriched").out


def test_enrich_waits_for_documents_that_an_interrupted_run_holds(run, claude, client):
    client.upsert("half-enriched", [chaja.Document(str(number), "물건") for number in range(3)])
    client.claim_unphrased("half-enriched", 2, lease_seconds=2)
    assert run("enrich", "-c", "half-enriched", "--yes", "--json").json["written"] == 3


def test_enrich_stops_when_claude_fails(run, claude, client):
    client.upsert("unenriched", [chaja.Document(str(number), "물건") for number in range(40)])
    claude.always("phrasings", Fail(401))
    result = run("enrich", "-c", "unenriched", "--yes")
    assert (result.status, len(claude.calls)) == (1, 16)
    assert "40 documents left (authentication_error" in result.err
    assert "no-such" in run("enrich", "-c", "no-such").err


def test_check_claude_calls_each_agent_once_and_shows_cache_hits(run, claude):
    first = run("check-claude", "pet", "--json").json["agents"]
    agents = ["specialist", "validator", "persona", "judge", "summary", "phrasings"]
    assert [each["agent"] for each in first] == agents
    assert sorted(call.agent for call in claude.calls) == sorted(agents)
    assert all(
        each["usage"]["cost_usd"] > 0 and not each["usage"]["cache_read_input_tokens"] for each in first
    )
    assert run("check-claude", "pet", "--json").json["agents"][0]["usage"]["cache_read_input_tokens"] > 0


def test_check_claude_names_what_failed(run, claude):
    claude.script("validator", Fail(404, {"request-id": "req_7"}))
    result = run("check-claude")
    assert result.status == 1
    assert "validator: not_found_error: Claude does not know this model" in result.out
    assert "req_7" in result.out


def test_a_sheet_without_questions_is_not_guessed_at(run, tmp_path):
    (tmp_path / "q.csv").write_text("keywords,section\n14일,반품\n")
    assert "needs the columns question" in run("eval", "--answers", tmp_path / "q.csv").err


def test_answers_are_checked_afresh_and_compared_with_the_last_run(run, claude, servers, tmp_path):
    server, _ = servers
    rows = [
        {"question": "배송비 얼마예요?", "keywords": ["3400원"]},
        {"question": "다크 모드는요?", "keywords": []},
    ]
    (tmp_path / "q.jsonl").write_text("\n".join(map(json.dumps, rows)))
    command = ("eval", "--answers", tmp_path / "q.jsonl", "--last-run", tmp_path / "last.json")
    refusal = {"kind": "not_found", "quotes": [], "answer": ""}
    claude.always("specialist", lambda call: refusal if "다크" in call.data["message"] else {})
    assert server.ask("support", "배송비 얼마예요?")["answer"] == SHIPPING
    assert run(*command, "--json").json["score"] == 1

    claude.always("specialist", refusal)
    worse = run(*command)
    assert worse.status == 1
    assert f"BROKEN 배송비 얼마예요?\n  - {SHIPPING}" in worse.out
    assert run(*command, "--threshold", "50%", "--json").json["changes"] == []

    assert server.http.get("/v1/assistants/support/unanswered").json()["questions"] == []
    days = server.http.get("/v1/assistants/support/daily").json()["days"]
    assert sum(day["replies"] for day in days) == 1
    assert server.ask("support", "배송비 얼마예요?")["cached"]


@pytest.mark.parametrize(
    ("reason", "answer", "keywords", "section", "problem"),
    [
        ("answered", "14 일 안에 돼요", ["14일"], None, None),
        ("answered", "14일 안에 돼요", ["4일"], None, "lacks 4일"),
        ("answered", "3,4000원", ["3,400"], None, "lacks 3,400"),
        ("quoted", "2주 안에요", ["14일|2주"], None, None),
        ("not_found", "문의해 주세요", ["문의"], None, "was refused"),
        ("answered", "네", [], None, "should have been refused"),
        ("llm_unavailable", "", [], None, "no real answer: llm_unavailable"),
        ("answered", "네", [], "반품", None),
        ("answered", "네", [], "배송", "does not cite 배송"),
    ],
)
def test_what_counts_as_a_right_answer(reason, answer, keywords, section, problem):
    reply = {"reason": reason, "answer": answer, "sources": [{"id": "7", "title": "규정 > 반품"}]}
    assert problem_with(reply, LabelledQuestion("?", {section: 1} if section else {}, keywords)) == problem
