import pytest

from orchestrator.config.desk import Webhook
from orchestrator.desk.webhook.courier import Courier
from service_kit.errors import StartupError
from tests.orchestrator.desk.setting import CRISIS, NOT_FOUND, QUESTION, get
from tests.scripted_claude import eventually, hang


def backlog(server):
    return get(server, "/v1/assistants/hooked/status")["webhook"]


def test_hand_overs_and_alerts_arrive_signed_and_masked_and_answers_do_not(desk, claude, receiver, user):
    first = desk.send("hooked", user, user, QUESTION)
    claude.always("specialist", NOT_FOUND)
    for _ in range(2):
        reply = desk.send("hooked", user, user, "010-1234-5678로 전화 되나요?", key="k")
    desk.ask("hooked", CRISIS, user_id=user)
    eventually(lambda: not backlog(desk)["waiting"])
    alert, hand_over = sorted(receiver.events_of(user), key=lambda each: each["type"])
    assert (alert["type"], hand_over["type"]) == ("chat.alert", "chat.hand_over")
    assert (hand_over["data"]["conversation_id"], hand_over["data"]["reply"]["id"]) == (user, reply["id"])
    said = [each["content"] for each in hand_over["data"]["messages"]]
    assert said == [QUESTION, first["answer"], "[전화번호]로 전화 되나요?", reply["answer"]]


def test_an_alert_is_sent_though_its_user_leaves_on_reading_the_guidance(desk, claude, receiver, user):
    claude.always("specialist", hang())
    with desk.stream("/v1/assistants/hooked/ask", user_id=user, message=f"{CRISIS}. {QUESTION}") as events:
        assert "109" in next(events)[1]["text"]
    (event,) = eventually(lambda: receiver.events_of(user))
    assert event["type"] == "chat.alert"


def test_so_is_an_alert_that_only_the_judge_raised(desk, claude, receiver, user):
    claude.always("judge", {"emergency": "yes"})
    claude.always("specialist", hang())
    with desk.stream("/v1/assistants/judged/ask", user_id=user, message=QUESTION) as events:
        assert "병원" in next(events)[1]["text"]
    (event,) = eventually(lambda: receiver.events_of(user))
    assert (event["type"], event["data"]["reply"]["answer"]) == ("chat.alert", "병원에 가세요.")


def test_an_alert_cut_short_by_a_stop_is_kept_until_its_conversation_is_deleted(
    launch, claude, receiver, user, tmp_path
):
    receiver.statuses.extend([503] * 100)
    claude.always("specialist", hang())
    path = "/v1/assistants/hooked/conversations/c"
    with launch(tmp_path, drain_seconds=0) as server:
        server.wait_until_listening()
        with server.stream(f"{path}/messages", user_id=user, message=f"{CRISIS}. {QUESTION}") as events:
            next(events)
            server.process.terminate()
            server.process.wait()
    with launch(tmp_path) as server:
        assert backlog(server.wait_until_listening())["waiting"] == 1
        server.http.delete(path, params={"user_id": user}).raise_for_status()
        assert backlog(server)["waiting"] == 0


def test_a_redirect_is_not_followed_and_the_event_is_tried_again(desk, receiver, user):
    receiver.statuses.append(307)
    desk.ask("hooked", CRISIS, user_id=user)
    eventually(lambda: not backlog(desk)["waiting"])
    first, second = receiver.events_of(user)
    assert (first["id"], second["path"]) == (second["id"], "/hook")


def test_an_event_outlasts_a_crash_unless_its_user_is_deleted(launch, receiver, user, tmp_path):
    receiver.statuses.extend([503] * 100)
    with launch(tmp_path) as server:
        server.wait_until_listening().ask("hooked", f"{CRISIS} {user}", user_id="leaving")
        server.http.delete("/v1/users/leaving")
        assert not any(user.encode() in each.read_bytes() for each in (tmp_path / "conversations").iterdir())
        server.ask("hooked", CRISIS, user_id=user)
        eventually(lambda: backlog(server)["last_error"] == "status 503")
        server.kill()
    receiver.statuses.clear()
    with launch(tmp_path) as server:
        server.wait_until_listening()
        eventually(lambda: not backlog(server)["waiting"], 60)
    assert [each["data"]["user_id"] for each in receiver.received[-1:] if each["status"] == 204] == [user]


@pytest.mark.parametrize(
    ("secret", "cause"), [("", "is not set"), ("whsec_c2hvcnQ=", "24 bytes"), ("비밀!", "base64")]
)
def test_a_missing_or_weak_secret_stops_the_start(monkeypatch, secret, cause):
    monkeypatch.setenv("HOOK_SECRET", secret)
    with pytest.raises(StartupError, match=cause):
        Courier("shop", Webhook(url="http://127.0.0.1/hook", secret_variable="HOOK_SECRET"), None)
