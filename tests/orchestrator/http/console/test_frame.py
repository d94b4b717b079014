"""Keys, a lost server, the keyboard, a phone and the language."""

from playwright.sync_api import expect

from tests.orchestrator.http.console.pages import (
    BACKEND_KEY,
    READ_KEY,
    add_filter,
    choose,
    enter_key,
    go,
    press,
    say,
    search,
    set_profile,
    spills,
    titles,
)
from tests.orchestrators import running_orchestrator


def test_only_its_own_files_are_served_under_a_strict_policy(server):
    policy = server.http.get("/").headers["Content-Security-Policy"]
    assert "default-src 'none'" in policy
    assert "unsafe" not in policy
    for path in ("..%2Froutes%2Fconsole.py", "..%2Froutes/console.py", "chat/absent.js"):
        assert server.http.get(f"/console/{path}").status_code == 404


def test_a_dismissed_prompt_says_that_a_key_is_needed_and_a_typo_keeps_the_working_one(new_page):
    page = new_page(key=None)
    press(page, "Cancel")
    expect(page.get_by_role("alert")).to_contain_text("A key is needed.")
    expect(page.get_by_role("button", name="Send")).to_be_hidden()
    press(page, "Enter a key")
    enter_key(page, f" {BACKEND_KEY} ")

    press(page, "Key")
    for typo in ("wrong", "한글"):
        enter_key(page, typo)
        expect(page.get_by_role("dialog")).to_contain_text("That key was refused.")
    press(page, "Cancel")
    expect(say(page, "헬멧도 주나요?").locator(".reason")).to_have_text("Answered")

    press(page, "Key")
    with page.expect_navigation():
        press(page, "Forget key")
    expect(page.get_by_label("API key")).to_be_visible()
    assert page.evaluate("sessionStorage.length") == 0


def test_a_failed_first_call_is_retried(new_page):
    def fail_it(page):
        page.clock.install()
        page.route("**/v1/assistants", lambda call: call.abort())

    page = new_page(prepare=fail_it)
    expect(page.get_by_role("alert")).to_contain_text("The server cannot be reached.")
    expect(page.get_by_role("button", name="Send")).to_be_hidden()
    page.unroute("**/v1/assistants")
    page.clock.fast_forward(3_000)
    expect(page.get_by_label("Message")).to_be_visible()
    expect(page.get_by_role("alert")).to_have_count(0)


def test_the_search_and_the_thread_outlast_a_new_key_and_a_reload(new_page):
    page = new_page(key=None)
    enter_key(page, READ_KEY)
    choose(page, "quick-pet")
    page.get_by_role("textbox", name="Collection").fill("console")
    page.get_by_label("Query").fill("자전거")
    add_filter(page, "price", "over", "100000")
    expect(titles(page)).to_have_text(["로드"])
    expect(say(page, "안녕").locator(".agent")).to_have_text("pet")
    page.get_by_label("Message").fill("쓰다 만 말")
    go(page, "Review")
    expect(page.get_by_role("alert").first).to_contain_text("needs the backend key")
    go(page, "Search")

    def is_as_it_was():
        expect(page.get_by_role("combobox", name="Collection")).to_have_value("console")
        expect(page.get_by_label("Filter value")).to_have_value("100000")
        expect(titles(page)).to_have_text(["로드"])
        expect(page.locator(".question")).to_have_text(["안녕"])
        expect(page.get_by_label("Message")).to_have_value("쓰다 만 말")

    press(page, "Key")
    enter_key(page, BACKEND_KEY)
    is_as_it_was()
    page.reload()
    is_as_it_was()


def test_a_server_without_keys_asks_for_none_and_search_recovers_from_its_restart(
    new_page, tmp_path, embed_service, assistant_files
):
    arguments = (tmp_path, embed_service.target, [assistant_files["shop"]])
    with running_orchestrator(*arguments) as first:
        page = new_page(first.url, key=None)
        expect(page.get_by_text("No Claude key")).to_be_visible()
        expect(say(page, "택배 배송비는 누가 내나요?").locator(".reason")).to_have_text("Quoted")
        search(page, "자전거")
        page.get_by_label("Collection").select_option("console")
        expect(titles(page)).to_have_count(2)
        add_filter(page, "price", "over", "100000")
        expect(titles(page)).to_have_text(["로드"])
    page.get_by_label("Filter value").press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("The server cannot be reached.")
    with running_orchestrator(*arguments, port=first.port):
        expect(titles(page)).to_have_text(["로드"])
        expect(page.get_by_role("alert")).to_have_count(0)


def test_a_hung_search_clears_the_old_hits_and_times_out(new_page):
    page = new_page(prepare=lambda page: page.clock.install())
    search(page, "헬멧")
    expect(titles(page)).to_have_text(["로드"])
    page.route("**/v1/search", lambda call: None)
    with page.expect_request("**/v1/search"):
        page.get_by_label("Query").fill("접이식")
    expect(titles(page)).to_have_count(0)
    page.clock.fast_forward(31_000)
    expect(page.get_by_role("alert")).to_contain_text("took too long")


def test_the_keyboard_reaches_the_message_box_at_once_and_stays_there(page):
    message = page.get_by_label("Message")
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    expect(message).to_be_focused()
    page.keyboard.insert_text("헬멧도 주나요?")
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    expect(page.locator(".reason")).to_have_text("Answered")
    expect(message).to_be_focused()


def test_on_a_phone_nothing_spills_and_guidance_has_the_screen(new_page):
    page = new_page(viewport={"width": 320, "height": 640}, has_touch=True, is_mobile=True)
    for view, part in (("Knowledge", ".file"), ("Review", ".chart")):
        go(page, view)
        expect(page.locator(part).first).to_be_visible()
        assert not spills(page)
    search(page, "주전자")
    expect(titles(page)).to_have_count(1)
    press(page, "Add filter")
    assert page.get_by_label("Filter key").bounding_box()["width"] > 280
    expect(page.get_by_label("Message")).to_be_hidden()
    assert not spills(page)

    go(page, "Chat")
    choose(page, "quick-pet")
    set_profile(page, '{"name": "초코", "species": "dog"}')
    reply = say(page, "강아지가 초콜릿을 먹고 경련을 해요")
    expect(reply.locator(".reason")).to_have_text("Emergency")
    expect(reply.locator("header")).to_be_in_viewport(ratio=1)
    assert page.get_by_role("log").bounding_box()["height"] > 640 * 2 / 3
    expect(page.get_by_label("Query")).to_be_hidden()
    assert not spills(page)


def test_a_korean_browser_gets_korean(new_page):
    page = new_page(locale="ko-KR")
    expect(page.locator("html")).to_have_attribute("lang", "ko")
    for view, heading in (
        ("미답변", "답하지 못한 질문"),
        ("상담 내역", "대화 목록"),
        ("지식", "챗봇이 아는 내용"),
    ):
        go(page, view)
        expect(page.get_by_role("heading", name=heading)).to_be_visible()
    go(page, "검색")
    page.get_by_label("검색어", exact=True).fill("자전거")
    expect(page.locator(".total")).to_have_text("2건 일치")
