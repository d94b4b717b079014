import threading

from playwright.sync_api import expect

from tests.orchestrator.http.console.pages import (
    GOODS,
    HELMET,
    MARKUP,
    choose,
    press,
    say,
    search,
    set_profile,
)
from tests.scripted_claude import Say, eventually

QUESTION = "로드 자전거는 헬멧도 주나요?"
ANSWER = {"quotes": [{"id": "road", "quote": HELMET}], "answer": "네, 헬멧도 함께 드려요."}


def test_a_reply_streams_then_shows_its_cost_and_opens_its_source(page, claude):
    gate = threading.Event()
    claude.script("specialist", Say(ANSWER, cut_after="네, 헬멧도 함", gate=gate))
    reply = say(page, QUESTION)
    expect(reply).to_contain_text("네, 헬멧")
    expect(reply).to_have_attribute("aria-busy", "true")
    gate.set()
    expect(reply.locator(".agent")).to_have_text("support")
    expect(reply.locator(".answer")).to_have_text(ANSWER["answer"])
    usage = page.evaluate("JSON.parse(sessionStorage['chaja-thread-market'])[0].reply.usage")
    assert usage["cost_usd"] > 0
    reply.get_by_text(f"${usage['cost_usd']:.4f}").click()
    expect(reply.locator(".tokens")).to_contain_text(
        f"out {sum(c.usage['output_tokens'] for c in claude.calls)}"
    )
    expect(reply.locator(".steps dt")).to_contain_text(["retrieval", "answer", "total"])

    reply.locator(".source").click()
    expect(page.locator("dialog .prose")).to_have_text(GOODS[1].text)
    assert page.locator("dialog mark").all_text_contents() == [HELMET]
    page.keyboard.press("Escape")
    expect(reply.locator(".source")).to_be_focused()

    expect(say(page, "접이식도요?").locator(".agent")).to_be_visible()
    assert ANSWER["answer"] in "".join(claude.calls_to("specialist")[-1].texts)
    press(page, "New chat")
    expect(say(page, "접이식 자전거 있어요?").locator(".agent")).to_be_visible()
    assert ANSWER["answer"] not in "".join(claude.calls_to("specialist")[-1].texts)


def test_a_double_click_on_send_gives_one_answer(page, claude):
    gate = threading.Event()
    claude.script("specialist", Say(ANSWER, gate=gate))
    message = page.get_by_label("Message")
    message.fill(QUESTION)
    # This Enter only finishes a Hangul syllable.
    message.dispatch_event("keydown", {"key": "Enter", "isComposing": True})
    expect(message).to_have_value(QUESTION)
    page.get_by_role("button", name="Send").dblclick()
    gate.set()
    expect(page.locator(".answer")).to_have_text([ANSWER["answer"]])
    expect(page.locator(".question")).to_have_text([QUESTION])


def test_stopping_cancels_claude_and_gives_the_question_back(page, claude):
    claude.script("specialist", Say(ANSWER, cut_after="네, 헬멧도 함", ending="pings"))
    reply = say(page, QUESTION)
    expect(reply).to_contain_text("네, 헬멧")
    press(page, "Stop")
    expect(reply).to_have_text("Stopped.")
    expect(page.get_by_label("Message")).to_have_value(QUESTION)
    expect(page.get_by_label("Message")).to_be_focused()
    eventually(lambda: claude.calls_to("specialist")[0].cancelled)


def test_the_persona_gets_its_profile_and_the_vet_quotes_the_records(page, claude):
    choose(page, "quick-pet")
    set_profile(page, "{name")
    expect(page.get_by_role("alert")).to_contain_text("must be JSON")
    press(page, "Cancel")
    set_profile(page, '{"id": "demo-dog", "name": "초코", "species": "dog"}', "demo-user")
    expect(say(page, "안녕").locator(".agent")).to_have_text("pet")
    assert claude.calls_to("persona")[0].data["profile"]["name"] == "초코"

    claude.script("persona", {"hand_over": True, "topic": "none", "answer": "그건 물어봐 줄게!"})
    claude.script("specialist", {"quotes": [{"id": "records", "quote": "5.4kg"}], "answer": "5.4kg이에요."})
    reply = say(page, "최근 체중 괜찮아?")
    expect(reply.locator(".agent")).to_have_text("vet")
    reply.get_by_role("button", name="건강 기록").click()
    expect(page.locator("dialog blockquote")).to_have_text("5.4kg")


def test_markup_in_documents_and_messages_stays_text(page, claude):
    expect(page.locator(".file summary", has_text="굵게")).to_contain_text(MARKUP)
    search(page, "주전자 img")
    for part in ("h3", ".excerpt", ".tag", ".origin"):
        expect(page.locator(".hit").first.locator(part)).to_contain_text(MARKUP)

    kettle = GOODS[2]
    claude.script("specialist", {"quotes": [{"id": kettle.id, "quote": kettle.text}], "answer": kettle.text})
    reply = say(page, f"주전자 {MARKUP}")
    reply.locator(".source").click()
    for part in (".source", ".answer", ".question", "dialog h2", "dialog mark"):
        expect(page.locator(part)).to_contain_text(MARKUP)
    expect(page.locator(":is(main, dialog) :is(img, b, script)")).to_have_count(0)
