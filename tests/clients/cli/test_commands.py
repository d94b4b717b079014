"""search, rank, collections, drop, eval and compare."""

import json
import math
import subprocess
import sys

import pytest

from chaja import Document
from chaja_cli.scoring.compare_report import print_report
from tests.scripted_claude import ScriptedClaude
from tests.services import free_port

HOSTILE = "[bold]자전거[/bold] \x1b[2J"


@pytest.fixture
def shop(client, collection):
    documents = [
        Document("refund", "환불은 7일 안에 신청해야 합니다.", "제1조 (환불)", {"fee": 0}, "terms.md"),
        Document("shipping", "배송비는 3,000원을 받습니다.", "제2조 (배송)", {"fee": 3000}, "terms.md"),
        Document("bike", "자전거는 직거래만 할 수 있습니다.", HOSTILE, source="ads.csv"),
    ]
    client.upsert(collection, documents)
    return collection


def test_help_loads_no_library():
    code = (
        "import sys, chaja_cli.main as m; m.main([]); assert not {'grpc', 'rich', 'httpx'} & set(sys.modules)"
    )
    assert "check-model" in subprocess.check_output([sys.executable, "-c", code], text=True)


def test_search_shows_users_text_as_text(cli, shop):
    out = cli("search", "자전거", "-c", shop, "-k", 1).out
    assert "[bold]자전거[/bold] \ufffd[2J  (bike)" in out
    hits = cli("search", "환불", "-c", shop, "--where", '{"fee": {"$gt": 1}}', "--json").json["hits"]
    assert [hit["id"] for hit in hits] == ["shipping"]


def test_rank_reads_a_file(cli, tmp_path):
    (tmp_path / "items.csv").write_text("상품코드,상품명\nA1,원목 책상\nB2,접이식 자전거")
    items = cli("rank", "자전거", tmp_path / "items.csv", "--json").json["items"]
    assert [(item["id"], item["title"]) for item in items] == [("B2", "접이식 자전거"), ("A1", "원목 책상")]


def test_listing_and_dropping(cli, shop):
    assert {"name": shop, "documents": 3} in cli("collections", "--json").json
    assert "give --yes" in cli("drop", shop).err
    assert cli("drop", shop, "--source", "terms.md", "--yes", "--json").json == {"removed": 2}
    assert "ads.csv" in cli("collections", shop).out
    assert cli("drop", shop, "--yes").status == 0
    missing = cli("search", "환불", "-c", shop)
    assert (missing.status, shop in missing.err) == (1, True)


@pytest.mark.parametrize("command", [("collections", "--target"), ("unanswered", "--url")])
def test_a_service_that_is_down_is_named(run, command):
    result = run(*command, address := f"127.0.0.1:{free_port()}")
    assert result.status == 1
    assert f"{address} is not available; start it with `chaja serve`" in result.err


@pytest.mark.parametrize("header", ["", "질문,정답\n"])
def test_eval_scores_a_sheet(cli, shop, tmp_path, header):
    sheet = tmp_path / "questions.csv"
    sheet.write_text(f"{header}환불 신청,refund\n배송비,배송\n직거래,제1조")
    result = cli("eval", sheet, "-c", shop, "--mode", "keyword", "--json").json
    assert result["modes"]["keyword"]["hit@1"] == pytest.approx(2 / 3)
    assert [miss["question"] for miss in result["misses"]] == ["직거래"]
    assert "Worst misses (hybrid)" in cli("eval", sheet, "-c", shop).out
    sheet.write_text(f"{header}환불 신청,없는 조항")
    assert "“없는 조항”" in cli("eval", sheet, "-c", shop).err


def test_eval_indexes_a_beir_corpus_for_the_run_only(cli, client, tmp_path):
    corpus = [{"_id": "a", "title": "", "text": "환불 기간"}, {"_id": "b", "title": "", "text": "배송 요금"}]
    (tmp_path / "corpus.jsonl").write_text("\n".join(map(json.dumps, corpus)))
    (tmp_path / "queries.jsonl").write_text(json.dumps({"_id": "q", "text": "환불 기간"}))
    (tmp_path / "qrels.tsv").write_text("query-id\tcorpus-id\tscore\nq\ta\t1\nq\tb\t2\n")
    scores = cli("eval", tmp_path, "--mode", "vector", "--json").json["modes"]["vector"]
    assert scores["ndcg@10"] == pytest.approx((1 + 2 / math.log2(3)) / (2 + 1 / math.log2(3)))
    assert not [each for each in client.list_collections() if each.name.startswith("eval-")]


@pytest.fixture
def questions(tmp_path):
    path = tmp_path / "questions.csv"
    path.write_text('question,section,keywords\n환불은 언제까지 신청?,환불,7일\n배송비는?,배송,"5,000원"')
    return path


def test_compare_without_a_key_reports_only_the_prompts(cli, shop, questions):
    out = cli("compare", questions, "-c", shop).out
    assert "Right section in it" in out
    assert "were not measured" in out
    assert "USD" not in out


def test_compare_totals_what_claude_reported(cli, shop, questions, monkeypatch, capfd):
    with ScriptedClaude() as claude:
        for name, value in claude.environment.items():
            monkeypatch.setenv(name, value)
        claude.script("specialist", {"kind": "not_found"})
        setups = cli("compare", questions, "-c", shop, "--repeat", 2, "-k", 1, "--json").json["setups"]
    sent = sum(count for call in claude.calls for name, count in call.usage.items() if "input" in name)
    assert sum(each["input_tokens"] for each in setups.values()) == sent
    assert [each["second_looks"] for each in setups.values()] == [0, 0, 1]
    assert [each["sections_sent"] for each in setups.values()] == [3, 3, 1]
    assert [each["keyword_accuracy"] for each in setups.values()] == [0.5] * 3
    assert setups["whole"]["cache_read_tokens"] == 0 < setups["whole-cached"]["cache_read_tokens"]
    setups["whole-cached"]["cost_usd"] = setups["top-k"]["cost_usd"] / 4
    print_report(setups, 2, 2)
    assert "“Whole policy, cached” is the cheapest set-up here, at 25%" in capfd.readouterr().out


def test_serve_offers_the_services_settings_without_loading_the_services():
    check = "assert not {'numpy', 'chromadb', 'anthropic', 'sqlalchemy'} & set(sys.modules)"
    code = f"import sys, chaja_cli.main as m\ntry: m.main(['serve', '--help'])\nfinally: {check}"
    out = subprocess.check_output([sys.executable, "-c", code], text=True)
    assert {"--precision", "--http-port", "--data-dir"} <= set(out.split())
    assert "--api-key" not in out
