import csv
import io
from datetime import date, timedelta

import pytest

from tests.orchestrator.desk.setting import NOT_FOUND, QUESTION, get

PATH = "/v1/assistants/reviewed"


def thumb(server, reply, thumb, assistant="reviewed"):
    path = f"/v1/assistants/{assistant}/replies/{reply['id']}/feedback"
    return server.http.put(path, json={"thumb": thumb}).status_code


def check_review(one, other, claude):
    """What is sent through one server is reviewed through the other."""
    replies = [one.send("reviewed", name, "u", QUESTION) for name in ("a", "b")]
    replies.append(one.ask("reviewed", QUESTION))
    claude.always("specialist", NOT_FOUND)
    replies.append(one.send("reviewed", "a", "u", "=1+1"))
    votes = [(0, "down"), (0, "up"), (1, "up"), (1, None), (2, "down"), (3, "down")]
    assert {thumb(other, replies[number], vote) for number, vote in votes} == {204}
    assert thumb(other, replies[0], "up", assistant="plain") == 404

    get(one, f"{PATH}/status")
    *_, yesterday, today = get(other, f"{PATH}/daily")["days"]
    assert (yesterday["replies"], yesterday["share_answered"]) == (0, None)
    counted = ("replies", "share_answered", "hand_overs", "thumbs_up", "thumbs_down")
    assert [today[name] for name in counted] == [4, 0.75, 1, 1, 2]
    assert today["cost_usd"] == pytest.approx(sum(each["usage"]["cost_usd"] for each in replies))

    def listed(**filters):
        return [each["id"] for each in get(other, f"{PATH}/conversations", **filters)["conversations"]]

    assert listed() == listed(since=today["date"], until=today["date"]) == ["a", "b"]
    assert listed(reason="not_found") == listed(feedback="down") == ["a"]
    assert listed(reason="answered", feedback="down") == listed(until=yesterday["date"]) == []
    assert listed(since=date.fromisoformat(today["date"]) + timedelta(days=1)) == []
    page = get(other, f"{PATH}/conversations", limit=1)
    assert page["conversations"][0]["reasons"] == {"answered": 1, "not_found": 1}
    assert listed(page_token=page["next_page_token"]) == ["b"]
    assert [each["feedback"] for each in other.conversation("reviewed", "a", "u")["messages"][1::2]] == [
        "up",
        "down",
    ]

    text = other.http.get(f"{PATH}/export").content.decode("utf-8-sig")
    rows = [(row["message"], row["feedback"]) for row in csv.DictReader(io.StringIO(text))]
    assert rows == [(QUESTION, "up"), (QUESTION, ""), ("'=1+1", "down")]


def test_thumbs_lists_figures_and_the_export(desk, claude):
    check_review(desk, desk, claude)


@pytest.mark.parametrize(
    "query",
    ["daily?since=2020-01-01", "daily?until=0001-01-01", "conversations?page_token=x", "export?reason=x"],
)
def test_a_bad_filter_is_refused(desk, query):
    assert desk.http.get(f"{PATH}/{query}").status_code == 400
