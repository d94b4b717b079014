"""What the console's tests search, and the steps that several of them take."""

import time

from playwright.sync_api import expect

from chaja import Document

BACKEND_KEY, READ_KEY = "backend-key-for-tests", "read-only-key-for-tests"
MARKUP = '<img src=x onerror="document.title=1"><b>굵게</b> &amp; <script>document.title=1</script>'
HELMET = "헬멧을 함께 드립니다."
NOT_FOUND = {"kind": "not_found", "quotes": []}
SEOUL, BUSAN = {"lat": 37.56, "lng": 126.97}, {"lat": 35.18, "lng": 129.07}
GOODS = [
    Document(
        "folding",
        "접이식 자전거를 내놓습니다.",
        "접이식",
        {"price": 40000, "tags": ["운동"], "size": "20", "state": "new", "listed": time.time()} | SEOUL,
    ),
    Document(
        "road",
        f"🚲🚲 로드 자전거입니다. {HELMET} 직거래만 합니다.",
        "로드",
        {"price": 800000, "size": 20, "state": "used"} | BUSAN,
    ),
    Document(f"id {MARKUP}", f"주전자 안내 {MARKUP}", f"제목 {MARKUP}", {MARKUP: MARKUP}, MARKUP),
    Document("manual", "제습기의 물통은 날마다 비웁니다. " * 120 + "끝.", "설명서"),
    *(Document(f"cup-{n}", f"머그컵 {n}개", f"컵 {n}", {"price": 100000 + n}) for n in range(1, 8)),
]

expect.set_options(timeout=30_000)


def press(scope, name):
    scope.get_by_role("button", name=name, exact=True).click()


def go(page, view):
    page.get_by_role("link", name=view).click()


def choose(page, assistant):
    page.get_by_label("Assistant").select_option(assistant)


def enter_key(page, key):
    page.get_by_label("API key").fill(key)
    press(page, "Connect")


def say(page, message):
    page.get_by_label("Message").fill(message)
    page.get_by_label("Message").press("Enter")
    return page.locator("#chat .reply").last


def set_profile(page, profile, user_id=""):
    press(page, "Profile")
    page.get_by_label("Profile, as JSON").fill(profile)
    page.get_by_label("User id").fill(user_id)
    press(page, "Save")


def search(page, query):
    go(page, "Search")
    page.get_by_label("Query").fill(query)


def add_filter(page, key, operator, value):
    press(page, "Add filter")
    page.get_by_label("Filter key").last.select_option(key)
    page.get_by_label("Filter operator").last.select_option(label=operator)
    page.get_by_label("Filter value").last.fill(value)


def titles(page):
    return page.locator(".hit h3")


def spills(page):
    boxes = "[...document.querySelectorAll('html, nav, .pane, .scroller, dialog')]"
    return page.evaluate(f"{boxes}.some(box => box.scrollWidth > box.clientWidth)")
