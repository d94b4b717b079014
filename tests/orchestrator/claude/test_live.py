"""Against the real Claude API, at a cost of a few cents:

CHAJA_LIVE_TEST=1 ANTHROPIC_API_KEY=... pytest tests/orchestrator/claude/test_live.py
"""

import os

import pytest

from tests.orchestrators import running_orchestrator
from tests.scripted_claude import eventually

pytestmark = pytest.mark.skipif(
    not os.environ.get("CHAJA_LIVE_TEST"), reason="calls the real Claude API: set CHAJA_LIVE_TEST=1 and a key"
)


def test_both_assistants_with_the_real_claude(tmp_path, embed_service, assistant_files):
    files = [assistant_files["shop"], assistant_files["pet"]]
    key = os.environ["ANTHROPIC_API_KEY"]
    with running_orchestrator(tmp_path, embed_service.target, files, ANTHROPIC_API_KEY=key) as service:
        assert service.send("shop", "c", "u", "직거래는 어디서 하는 게 좋아요?")["sources"]
        with service.stream(
            "/v1/assistants/shop/conversations/c/messages", user_id="u", message="시간은?"
        ) as events:
            follow_up = list(events)[-1][1]
        assert "8시" in follow_up["answer"]
        assert follow_up["usage"]["cache_read_input_tokens"] > 0
        assert service.send("shop", "c", "u", "세금계산서도 발행되나요?")["reason"] == "not_found"
        eventually(lambda: service.conversation("shop", "c", "u")["summary"], seconds=60)

        profile = {"name": "콩이", "species": "dog"}
        chatting = service.ask("pet", "콩아 사랑해", profile=profile)
        asking = service.ask("pet", "심장사상충 예방은 어떻게 해?", profile=profile)
        assert [(each["agent"], each["reason"]) for each in (chatting, asking)] == [
            ("pet", "answered"),
            ("vet", "answered"),
        ]
