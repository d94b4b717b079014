"""The console in real Chromium."""

import os
import shutil
import threading

import pytest
from playwright.sync_api import expect, sync_playwright

from chaja import Document
from tests.orchestrators import running_orchestrator
from tests.scripted_claude import Say, eventually

BACKEND_KEY, READ_KEY = "backend-key-for-tests", "read-only-key-for-tests"
MARKUP = '<img src=x onerror="document.title=1"><b>굵게</b> &amp; <script>document.title=1</script>'
DOCUMENTS = [
    Document(
        "folding", "접이식 자전거를 내놓습니다.", "접이식", {"price": 90000, "tags": ["운동"], "size": "20"}
    ),
    Document("road", "로드 자전거와 헬멧을 함께 드립니다.", "로드", {"price": 800000, "size": 20}),
    Document(f"id {MARKUP}", f"주전자 안내 {MARKUP}", f"제목 {MARKUP}", {MARKUP: MARKUP}, MARKUP),
]

expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def browser():
    path = shutil.which("chromium") or shutil.which("chromium-browser")
    if not path:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("the console's tests need chromium on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture(scope="module")
def server(browser, tmp_path_factory, embed_service, client, assistant_files, claude_server):
    client.upsert("console", DOCUMENTS)
    folder = tmp_path_factory.mktemp("console")
    (folder / "market.toml").write_text('name = "market"\ncollection = "console"\ncache.answers = false')
    files = [folder / "market.toml", assistant_files["quick-pet"]]
    options = {"claude": claude_server, "api_key": BACKEND_KEY, "read_key": READ_KEY}
    with running_orchestrator(folder, embed_service.target, files, **options) as server:
        yield server


@pytest.fixture
def locked_page(browser, server, claude):
    """Fails its test on a script error, a breach of the content policy, or a key or another host in a URL."""
    problems, urls = [], []
    with browser.new_context(viewport={"width": 1280, "height": 800}) as context:
        page = context.new_page()
        page.on("pageerror", problems.append)
        page.on("console", lambda line: "Failed to load resource" in line.text or problems.append(line.text))
        page.on("request", lambda request: urls.append(request.url))
        page.goto(server.url)
        yield page
        urls.append(page.url)
    assert not problems
    assert all(url.startswith(server.url) and "key-for-tests" not in url for url in urls)


@pytest.fixture
def page(locked_page):
    enter_key(locked_page, BACKEND_KEY)
    expect(locked_page.get_by_label("Collection")).to_have_value("console")
    return locked_page


def enter_key(page, key):
    page.get_by_label("API key").fill(key)
    page.get_by_role("button", name="Connect").click()


def say(page, message):
    page.get_by_label("Message").fill(message)
    page.get_by_label("Message").press("Enter")
    return page.locator(".reply").last


def titles(page):
    return page.locator(".hit h3")


def test_only_its_own_files_are_served_under_a_strict_policy(keyless):
    policy = keyless.http.get("/").headers["Content-Security-Policy"]
    assert "default-src 'none'" in policy
    assert "unsafe" not in policy
    assert keyless.http.get("/console/..%2Froutes.py").status_code == 404


def test_a_server_without_keys_asks_for_none(browser, keyless):
    with browser.new_context() as context:
        page = context.new_page()
        page.goto(keyless.url)
        expect(page.get_by_text("No Claude key")).to_be_visible()
        expect(say(page, "택배 배송비는 누가 내나요?").locator(".reason")).to_have_text("quoted")
        expect(page.get_by_role("dialog")).to_be_hidden()


def test_the_key_is_asked_for_kept_and_forgotten(locked_page):
    page = locked_page
    enter_key(page, "wrong")
    expect(page.get_by_text("That key was refused.")).to_be_visible()
    enter_key(page, f" {READ_KEY} ")
    expect(page.get_by_role("radio", name="market")).to_be_checked()

    page.reload()
    expect(page.get_by_role("textbox", name="Collection")).to_have_value("console")
    page.get_by_label("Query").fill("헬멧")
    expect(titles(page).first).to_have_text("로드")
    page.get_by_label("Collection").fill("absent")
    expect(page.locator("#search-error")).to_contain_text("absent")

    page.get_by_role("button", name="Key", exact=True).click()
    with page.expect_navigation():
        page.get_by_role("button", name="Forget key").click()
    expect(page.get_by_role("dialog")).to_be_visible()
    expect(page.get_by_role("radio", name="market")).to_have_count(0)


def test_search_follows_typing_and_shows_the_services_scores(page, client):
    page.get_by_label("Query").press_sequentially("로드 헬멧")
    signals = client.search("console", "로드 헬멧").hits[0].signals
    scores = page.locator(".hit").first.locator("dd:not(.final dd)")
    expect(scores).to_have_text([f"{signals.keyword:.2f}", f"{signals.vector:.3f}", "–"])

    # The first call to use the reranker may have to compile it.
    signals = client.with_options(timeout=600).search("console", "로드 헬멧", rerank=True).hits[0].signals
    page.get_by_role("checkbox", name="Rerank").check()
    expect(scores.last).to_have_text(f"{signals.rerank:.2f}")


def test_filters_are_typed_or_taken_from_a_hit(page):
    page.get_by_label("Query").fill("자전거")
    for tag in ("tags 운동", "size 20"):
        expect(titles(page)).to_have_count(3)
        page.locator(".hit", has_text="접이식").get_by_role("button", name=tag).click()
        expect(titles(page)).to_have_text(["접이식"])
        page.get_by_label("Remove filter").click()

    page.get_by_role("button", name="Add filter").click()
    page.get_by_label("Filter key").fill("price")
    page.get_by_label("Filter operator").select_option(label=">")
    page.get_by_label("Filter value").fill("100000")
    expect(titles(page)).to_have_text(["로드"])
    page.get_by_label("Filter value").fill("비싼")
    expect(page.locator("#search-error")).to_contain_text("must be a number")
    expect(titles(page)).to_have_count(0)


def test_markup_in_documents_and_messages_stays_text(page, claude):
    page.get_by_label("Query").fill("주전자 img")
    hit = page.locator(".hit").first
    for part in ("h3", ".excerpt", ".tag", ".origin"):
        expect(hit.locator(part)).to_contain_text(MARKUP)

    quote = {"id": DOCUMENTS[2].id, "quote": DOCUMENTS[2].text}
    claude.script("specialist", {"quotes": [quote], "answer": DOCUMENTS[2].text})
    reply = say(page, f"주전자 {MARKUP}")
    for part in ("blockquote", "summary", ".answer"):
        expect(reply.locator(part)).to_contain_text(MARKUP)
    expect(page.locator(".question")).to_contain_text(MARKUP)
    expect(page.locator("main :is(img, b, script)")).to_have_count(0)


def test_a_reply_streams_then_shows_its_sources_agent_tokens_and_steps(page, claude):
    gate = threading.Event()
    claude.script("specialist", Say({"answer": "네, 헬멧도 함께 드려요."}, cut_after="네, 헬멧도", gate=gate))
    reply = say(page, "로드 자전거는 헬멧도 주나요?")
    expect(reply).to_contain_text("네, 헬멧")
    expect(reply).to_have_attribute("aria-busy", "true")
    gate.set()
    expect(reply.locator(".agent")).to_have_text("support")
    expect(reply.locator(".answer")).to_have_text("네, 헬멧도 함께 드려요.")
    expect(reply.locator("blockquote")).to_have_text(DOCUMENTS[1].text)
    expect(reply.locator(".tokens")).to_contain_text(
        f"{sum(c.usage['output_tokens'] for c in claude.calls)} out"
    )
    expect(reply.locator(".steps dt")).to_contain_text(["retrieval", "answer", "total"])

    expect(say(page, "접이식도요?").locator(".agent")).to_be_visible()
    assert "헬멧도 함께 드려요" in "".join(claude.calls_to("specialist")[-1].texts)
    page.get_by_role("button", name="New chat").click()
    expect(say(page, "접이식 자전거 있어요?").locator(".agent")).to_be_visible()
    assert "헬멧도 함께 드려요" not in "".join(claude.calls_to("specialist")[-1].texts)


def test_stopping_cancels_claude_and_leaves_no_half_answer(page, claude):
    claude.script("specialist", Say({"answer": "네, 헬멧도 드려요."}, cut_after="네, 헬멧도", ending="pings"))
    reply = say(page, "로드 자전거는 헬멧도 주나요?")
    expect(reply).to_contain_text("네, 헬멧")
    page.get_by_role("button", name="Stop").click()
    expect(reply).to_have_text("Stopped.")
    eventually(lambda: claude.calls[0].cancelled)


def test_the_second_assistant_takes_a_profile(page, claude):
    page.get_by_role("radio", name="quick-pet").check()
    page.get_by_text("Profile and user").click()
    page.get_by_label("Profile").fill("{name")
    say(page, "안녕")
    expect(page.locator("#chat-error")).to_contain_text("not valid JSON")
    page.get_by_label("Profile").fill('{"name": "초코"}')
    expect(say(page, "안녕").locator(".agent")).to_have_text("pet")
    assert claude.calls_to("persona")[0].data["profile"] == {"name": "초코"}


def test_enter_that_finishes_a_hangul_syllable_does_not_send(page):
    message = page.get_by_label("Message")
    message.fill("안녕")
    message.dispatch_event("keydown", {"key": "Enter", "isComposing": True})
    expect(message).to_have_value("안녕")
    expect(page.locator(".question")).to_have_count(0)


def test_a_phone_shows_one_pane_at_a_time_and_nothing_spills(page):
    spills = (
        "[...document.querySelectorAll('html, .pane, .scroller')].some(e => e.scrollWidth > e.clientWidth)"
    )
    page.set_viewport_size({"width": 320, "height": 640})
    page.get_by_label("Query").fill("주전자")
    expect(titles(page)).to_have_count(3)
    expect(page.get_by_label("Message")).to_be_hidden()
    assert not page.evaluate(spills)
    page.get_by_role("radio", name="Chat").check()
    expect(say(page, "주전자" * 50).locator(".agent")).to_be_visible()
    expect(page.get_by_label("Query")).to_be_hidden()
    assert not page.evaluate(spills)
