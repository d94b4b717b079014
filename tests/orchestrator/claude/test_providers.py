import asyncio
import json

import pytest

from orchestrator.claude import providers
from orchestrator.claude.client import Claude
from orchestrator.claude.models import KNOWN, id_at, known_model, price_of
from orchestrator.claude.requests import Prompt, build_request, object_schema, string_schema
from orchestrator.config.schema import AssistantConfig, Price
from orchestrator.errors import ClaudeFailure
from orchestrator.reply import Usage
from service_kit.errors import StartupError
from tests.orchestrator.claude.clouds import running_cloud
from tests.orchestrators import running_orchestrator
from tests.scripted_claude import Say

QUESTION = "배송비는 누가 내나요?"


@pytest.fixture
def cloud(claude):
    with running_cloud(claude) as cloud:
        yield cloud


@pytest.fixture
def call(cloud, monkeypatch):
    """Makes calls on one client, and returns their texts."""

    def call(provider, *messages, model="claude-haiku-5-5", on_text=None, **variables):
        for name, value in (cloud.environment(provider) | variables).items():
            monkeypatch.setenv(name, value)
        config = AssistantConfig(name="shop", collection="policy")
        prompt = Prompt(model, "Reply.", object_schema(answer=string_schema("The reply.")))

        async def run():
            client = Claude(provider)
            limits = {"deadline": asyncio.get_running_loop().time() + 60, "slots": asyncio.Semaphore()}
            requests = [
                build_request(config, prompt, {"message": each, "messages": [{}]}) for each in messages
            ]
            try:
                return [
                    await client.complete(request, **limits, usage=Usage(), prices={}, on_text=on_text)
                    for request in requests
                ]
            finally:
                await client.close()

        return asyncio.run(run())

    return call


@pytest.mark.parametrize(
    ("model", "name"),
    [
        ("global.anthropic.claude-sonnet-5-6", "claude-sonnet-5-6"),
        ("us.anthropic.claude-sonnet-4-6", "claude-sonnet-4-6"),
        ("us-gov.anthropic.claude-sonnet-5-v1:0", "claude-sonnet-5"),
        ("apac.anthropic.claude-haiku-4-5-20251001-v1:0", "claude-haiku-4-5"),
        ("arn:aws:bedrock:us-east-1:1:inference-profile/us.anthropic.claude-haiku-5-5", "claude-haiku-5-5"),
        ("claude-haiku-4-5@20251001", "claude-haiku-4-5"),
        ("claude-haiku-4-5-20251001", "claude-haiku-4-5"),
        ("global.anthropic.claude-sonnet-5-7", None),
    ],
)
def test_a_model_is_known_by_any_providers_id(model, name):
    assert known_model(model) is KNOWN.get(name)


def test_a_configured_price_wins():
    price = Price(input=2.2, output=11, cache_read=0.11)
    for name in ("us.anthropic.claude-sonnet-5-6", "claude-sonnet-5-6"):
        assert price_of("us.anthropic.claude-sonnet-5-6", {name: price}) == price


@pytest.mark.parametrize(
    ("provider", "model", "sent"),
    [
        ("anthropic", "claude-haiku-4-5", "claude-haiku-4-5"),
        ("bedrock", "claude-haiku-4-5", "global.anthropic.claude-haiku-4-5-20251001-v1:0"),
        ("bedrock", "us.anthropic.claude-sonnet-5-5", "us.anthropic.claude-sonnet-5-5"),
        ("vertex", "claude-haiku-4-5-20251001", "claude-haiku-4-5@20251001"),
        ("vertex", "claude-haiku-4-5@20251001", "claude-haiku-4-5@20251001"),
    ],
)
def test_a_plain_name_becomes_the_providers_id(provider, model, sent):
    assert id_at(provider, model) == sent


@pytest.mark.parametrize(
    ("provider", "authorization", "streamed_path"),
    [
        (
            "bedrock",
            "AWS4-HMAC-SHA256 Credential=DUMMYKEY/",
            "/model/global.anthropic.claude-sonnet-5-6/invoke-with-response-stream",
        ),
        ("vertex", "Bearer dummy-token", "/models/claude-sonnet-5-6:streamRawPredict"),
    ],
)
def test_an_assistant_with_default_models_answers_and_streams(
    cloud, tmp_path, embed_service, assistant_files, provider, authorization, streamed_path
):
    files, variables = [assistant_files["shop"]], cloud.environment(provider)
    with running_orchestrator(tmp_path, embed_service.target, files, **variables) as server:
        reply = server.ask("shop", QUESTION)
        with server.stream("/v1/assistants/shop/ask", message=QUESTION) as stream:
            events = list(stream)
    assert reply["reason"] == "answered"
    assert reply["usage"]["cost_usd"] > 0
    assert "".join(data["text"] for event, data in events if event == "delta") == reply["answer"]
    assert events[-1][1]["usage"]["cache_read_input_tokens"] > 0
    assert any(path.endswith(streamed_path) for path, _, _ in cloud.requests)
    assert all(header.startswith(authorization) for _, header, _ in cloud.requests)


@pytest.mark.parametrize(
    ("provider", "model", "effort"),
    [
        ("bedrock", "us.anthropic.claude-sonnet-4-6", "low"),
        ("bedrock", "global.anthropic.claude-haiku-5-5", "low"),
        ("vertex", "claude-haiku-4-5@20251001", None),
    ],
)
def test_effort_follows_the_model_under_a_providers_id(call, cloud, provider, model, effort):
    call(provider, "hello", model=model)
    assert cloud.requests[0][2]["output_config"].get("effort") == effort


def test_bedrock_takes_its_api_key(call, cloud):
    call("bedrock", "hello", AWS_BEARER_TOKEN_BEDROCK="dummy-bearer")
    assert cloud.requests[0][1] == "Bearer dummy-bearer"


def test_a_model_without_structured_outputs_gets_the_schema_in_its_prompt(call, cloud, claude):
    refusal = 400, {}, {"message": "output_config.format: Extra inputs are not permitted"}
    cloud.override = lambda body: refusal if "format" in body["output_config"] else None
    claude.always("summary", Say(text='```json\n{"answer": "네"}\n```'))
    streamed = []
    replies = call("bedrock", "one", "two", on_text=streamed.append)
    assert list(map(json.loads, replies)) == [{"answer": "네"}] * 2
    assert all(replies[0].startswith(text) for text in streamed)
    # The refusal is met once.
    assert ['"answer"' in body["system"][0]["text"] for _, _, body in cloud.requests] == [False, True, True]


@pytest.mark.parametrize(
    ("provider", "header", "shape"),
    [
        ("bedrock", "x-amzn-RequestId", lambda text: {"message": text}),
        ("vertex", "request-id", lambda text: [{"error": {"code": 400, "message": text}}]),
        ("vertex", "request-id", lambda text: {"error": {"type": "invalid_request_error", "message": text}}),
    ],
)
def test_a_400_is_logged_with_its_explanation_and_id_but_no_users_text(
    call, cloud, caplog, provider, header, shape
):
    said = "환불 Minsu\nSecretplan 4821"
    explanation = f"max_tokens: too large for {said} or {json.dumps(said)}"
    cloud.override = lambda _: (400, {header: "req_0123"}, shape(explanation))
    with pytest.raises(ClaudeFailure) as raised:
        call(provider, said)
    (record,) = [each for each in caplog.records if each.name.startswith("orchestrator")]
    assert (record.outcome, record.claude_request_id) == ("invalid_request_error", "req_0123")
    assert record.explanation == 'max_tokens: too large for … or "…"'
    assert str(raised.value).endswith(f"{record.explanation}; req_0123")


@pytest.mark.parametrize(
    ("provider", "name"), [("bedrock", "AWS_REGION"), ("vertex", "ANTHROPIC_VERTEX_PROJECT_ID")]
)
def test_a_missing_variable_is_named_at_the_start(cloud, monkeypatch, provider, name):
    for each, value in (cloud.environment(provider) | {name: "", "AWS_DEFAULT_REGION": ""}).items():
        monkeypatch.setenv(each, value)
    with pytest.raises(StartupError, match=name):
        providers.connect(provider)
