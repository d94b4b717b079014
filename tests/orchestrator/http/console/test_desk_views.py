"""Knowledge, Unanswered and Review."""

import csv

from playwright.sync_api import expect

from tests.orchestrator.http.console.pages import GOODS, MARKUP, NOT_FOUND, choose, go, press, say

POLICY = """## 배송비
배송비는 보내는 사람이 냅니다. 착불은 쓸 수 없습니다.

## 신고
약속을 어긴 상대는 채팅방에서 신고할 수 있습니다.

## [내부] 메모
보상 한도는 비밀입니다.
"""
DROP = """([name, text]) => {
    const dataTransfer = new DataTransfer();
    dataTransfer.items.add(new File([text], name));
    document.body.dispatchEvent(new DragEvent("drop", {dataTransfer, bubbles: true, cancelable: true}));
}"""


def pick_file(page, name, content):
    with page.expect_file_chooser() as chooser:
        press(page, "Choose a file")
    chooser.value.set_files({"name": name, "mimeType": "application/octet-stream", "buffer": content})


def test_from_an_upload_to_a_corrected_answer(page, claude, client):
    dialog = page.get_by_role("dialog")
    choose(page, "taught")
    expect(page.get_by_text("There are no files yet.")).to_be_visible()
    pick_file(page, "policy.md", POLICY.encode())
    expect(dialog.locator(".tally .badge")).to_have_text(["Added 2", "Kept internal 1"])
    expect(dialog).not_to_contain_text("비밀")
    assert "console-taught" not in [each.name for each in client.list_collections()]
    press(dialog, "Confirm")
    expect(page.locator(".row strong")).to_have_text(["배송비", "신고"])

    claude.script("specialist", NOT_FOUND, NOT_FOUND)
    expect(say(page, "김민수가 잠수 탔어요").locator(".reason")).to_have_text("No answer found")
    claude.reset()
    go(page, "Unanswered")
    press(page, "Pick a section")
    press(dialog, "Link and try it")
    expect(dialog).to_contain_text("Choose a section first.")
    dialog.get_by_role("radio", name="신고").check()
    dialog.get_by_label("Questions to remember").fill("상대가 잠수 탔어요")
    claude.script("specialist", lambda call: quoting(call, "신고"))
    press(dialog, "Link and try it")
    expect(page.locator(".group .answer")).to_contain_text("채팅방에서 신고")

    page.evaluate(DROP, ["policy.md", POLICY.replace("채팅방", "고객센터").replace("## 배송비", "## 택배")])
    expect(dialog.locator(".tally .badge")).to_contain_text(["Added 1", "Changed 1", "Removed 1"])
    expect(dialog.locator(".after mark")).to_contain_text("고객센터에서")
    press(dialog, "Confirm")
    page.locator(".row", has_text="고객센터").click()
    expect(dialog.locator(".chip")).to_have_text(["상대가 잠수 탔어요×"])
    dialog.get_by_label("Another way to ask").fill("노쇼")
    press(dialog, "Add")
    press(dialog, "Remove “상대가 잠수 탔어요”")
    expect(dialog.locator(".chip")).to_have_text(["노쇼×"])
    press(dialog, "Close")
    claude.script("specialist", lambda call: quoting(call, "신고"))
    expect(say(page, "노쇼 당했어요").locator(".answer")).to_contain_text("고객센터에서 신고")

    pick_file(page, "broken.docx", b"not a document")
    expect(dialog.get_by_role("alert")).to_contain_text("the file is damaged")
    press(dialog, "Close")
    press(page, "Remove this file")
    press(dialog, "Remove")
    expect(page.get_by_text("There are no files yet.")).to_be_visible()


def quoting(call, title):
    (section,) = (each for each in call.sections if each["title"] == title)
    return {"quotes": [{"id": section["id"], "quote": section["text"]}], "answer": section["text"]}


def test_an_answer_is_written_for_part_of_a_group_and_the_rest_is_dismissed(page, server, claude):
    dialog, written = page.get_by_role("dialog"), "다크 모드는 설정의 화면 메뉴에서 켭니다."
    claude.always("specialist", NOT_FOUND)
    for question in ("다크 모드는 어떻게 켜요?", "다크 모드는 어떻게 켜요?", "다크 모드는 어떻게 켜요 지금?"):
        server.ask("grouped", question)
    claude.reset()
    choose(page, "grouped")
    go(page, "Unanswered")
    expect(page.locator(".group .badge")).to_have_text(["Asked 3 times"])
    page.get_by_role("checkbox", name="지금").uncheck()
    press(page, "Write an answer")
    dialog.get_by_label("Answer", exact=True).fill(written)
    press(dialog, "Save and try it")
    expect(page.locator(".group .answer")).to_have_text(written)

    expect(page.locator(".group h3")).to_have_text(["다크 모드는 어떻게 켜요 지금?"])
    press(page, "Dismiss")
    press(dialog, "Dismiss")
    expect(page.get_by_text("Dismissed.")).to_be_visible()
    press(page, "Refresh")
    expect(page.get_by_text("No question is waiting.")).to_be_visible()

    go(page, "Knowledge")
    expect(page.locator(".file summary").last).to_have_text(f"Added by a program{len(GOODS) - 1} sections")
    page.get_by_text("Added by a program").click()
    expect(page.locator(".file").last.locator(".row")).to_have_count(len(GOODS) - 1)
    page.get_by_text("Answers written here").click()
    page.locator(".row", has_text=written).click()
    press(dialog, "Edit this answer")
    page.get_by_label("Answer", exact=True).fill("다크 모드는 아직 없습니다.")
    press(page, "Save")
    page.locator(".row", has_text="아직 없습니다").click()
    press(dialog, "Remove this answer")
    press(page, "Remove")
    expect(page.get_by_text("Answers written here")).to_have_count(0)


def test_an_answer_for_an_assistant_with_a_profile_filter_says_whom_it_suits(page, server, claude):
    claude.always("specialist", NOT_FOUND)
    server.ask("narrowed", "헬멧도 빌려주나요?")
    claude.reset()
    choose(page, "narrowed")
    go(page, "Unanswered")
    press(page, "Write an answer")
    page.get_by_label("Answer", exact=True).fill("헬멧은 무료로 빌려드립니다.")
    page.get_by_label("Applies to (plan)").fill("gold")
    press(page, "Save and try it")
    expect(page.locator(".group .answer")).to_have_text("헬멧은 무료로 빌려드립니다.")
    assert server.ask("narrowed", "헬멧도 빌려주나요?", profile={"plan": "gold"})["sources"]
    assert not server.ask("narrowed", "헬멧도 빌려주나요?", profile={"plan": "basic"})["sources"]


def test_conversations_are_counted_filtered_read_and_exported(page, server, claude):
    good = server.send("reviewed", "a", "u-1", "헬멧도 주나요?")
    claude.always("specialist", NOT_FOUND)
    poor = server.send("reviewed", "b", "u&2", f"=1+1 자전거 {MARKUP}")
    server.http.put(f"/v1/assistants/reviewed/replies/{poor['id']}/feedback", json={"thumb": "down"})
    claude.reset()
    choose(page, "reviewed")
    press(say(page, "접이식 자전거 있어요?"), "Good answer")
    expect(page.get_by_role("button", name="Good answer", pressed=True)).to_be_visible()

    go(page, "Review")
    today = server.http.get("/v1/assistants/reviewed/daily").json()["days"][-1]
    assert today["cost_usd"] > good["usage"]["cost_usd"] > 0
    expect(page.locator(".band strong")).to_have_text(["67%", "1", f"${today['cost_usd']:.4f}"])
    assert (today["thumbs_up"], today["thumbs_down"]) == (1, 1)
    rows = page.locator(".row strong")
    expect(rows).to_have_count(2)
    page.get_by_label("Outcome").select_option("answered")
    expect(rows).to_have_text(["헬멧도 주나요?"])
    page.get_by_label("Outcome").select_option("")
    page.get_by_label("Feedback").select_option("down")
    expect(rows).to_have_text([f"=1+1 자전거 {MARKUP}"])
    rows.click()
    expect(page.locator("dialog .reply")).to_contain_text(poor["answer"])
    expect(page.locator("dialog .reply")).to_contain_text("Poor answer")
    press(page, "Close")

    with page.expect_download() as download:
        press(page, "Export as CSV")
    _, row = csv.reader(download.value.path().read_text("utf-8-sig").splitlines())
    assert f"'=1+1 자전거 {MARKUP}" in row

    page.get_by_label("From", exact=True).fill("2020-01-01")
    page.get_by_label("To", exact=True).fill("2020-01-07")
    expect(page.get_by_text("No conversation fits.")).to_be_visible()
    expect(page.locator(".hand_overs .columns > span")).to_have_count(7)


def test_a_spent_budget_and_a_webhook_that_is_behind_show(page, server, claude):
    claude.always("specialist", NOT_FOUND)
    server.ask("strained", "자전거 보험도 되나요?")
    choose(page, "strained")
    go(page, "Review")
    expect(page.locator(".budget")).to_contain_text("The budget is spent.")
    expect(page.locator(".webhook")).to_contain_text("1 waiting")
