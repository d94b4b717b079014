import re

from playwright.sync_api import expect

from chaja import Document
from tests.orchestrator.http.console.pages import add_filter, press, search, titles


def test_hits_follow_typing_with_the_services_scores_highlights_and_suggestions(page, client):
    search(page, "")
    page.get_by_label("Query").press_sequentially("헬메")
    press(page.get_by_role("group", name="Suggestions"), "헬멧")
    expect(page.get_by_label("Query")).to_have_value("헬멧")
    signals = client.search("console", "헬멧").hits[0].signals
    scores = page.locator(".hit").first.locator("dd:not(.final dd)")
    expect(scores).to_have_text([f"{signals.keyword:.2f}", f"{signals.vector:.3f}"])
    # Two emoji stand before it, each of two UTF-16 units.
    assert page.locator(".hit mark").all_text_contents() == ["헬멧"]

    # The first call to use the reranker may have to compile it.
    signals = client.with_options(timeout=600).search("console", "헬멧", rerank=True).hits[0].signals
    press(page, "Options")
    page.get_by_role("checkbox", name="Rerank").check()
    expect(scores.last).to_have_text(f"{signals.rerank:.2f}")


def test_filters_offer_the_collections_keys_and_read_amounts_as_people_write_them(page, client):
    search(page, "자전거")
    add_filter(page, "price", "under", "50,000")
    expect(titles(page)).to_have_text(["접이식"])
    keys = page.get_by_label("Filter key").locator("option")
    expect(keys).to_have_text([key.name for key in client.list_keys("console")])

    value = page.get_by_label("Filter value")
    value.fill("비싼")
    expect(value).to_have_attribute("aria-invalid", "true")
    expect(page.locator(".filter")).to_contain_text("Enter a number")
    expect(titles(page)).to_have_count(0)
    value.fill("5만")
    expect(titles(page)).to_have_text(["접이식"])

    for key, operators in (("state", ["is", "is not"]), ("tags", ["has", "lacks"])):
        page.get_by_label("Filter key").select_option(key)
        expect(page.get_by_label("Filter operator").locator("option")).to_have_text(operators)

    amounts = {"1만 5천원": 15000, "1.1만": 11000, "만원": 10000, "2억3천만": 230_000_000, "５００": 500}
    amounts |= {"-0.5": -0.5, "0": 0, "₩1,200": 1200, "5,0": None, "5 0": None, "원": None, "-": None}
    parse = "async texts => texts.map((await import('/console/search/where.js')).parseAmount)"
    assert page.evaluate(parse, list(amounts)) == list(amounts.values())


def test_a_tag_or_a_count_filters_once(page):
    search(page, "자전거")
    expect(titles(page)).to_have_count(2)
    for _ in range(2):
        press(page, "tags 운동")
        expect(titles(page)).to_have_text(["접이식"])
    expect(page.locator(".filter")).to_have_count(1)
    press(page, "Remove filter")
    page.get_by_label("Counts").check()
    press(page.get_by_role("group", name="state"), "used 1")
    expect(titles(page)).to_have_text(["로드"])


def test_sort_paging_conditions_and_similar(page):
    search(page, "머그컵")
    press(page, "Options")
    page.get_by_label("On a page").select_option("5")
    page.get_by_label("Sort").select_option("price:desc")
    expect(titles(page)).to_have_text([f"컵 {n}" for n in (7, 6, 5, 4, 3)])
    expect(page.locator(".total")).to_have_text("7 matches")
    press(page, "Next")
    expect(titles(page)).to_have_text(["컵 2", "컵 1"])
    expect(page.get_by_role("button", name="Next")).to_be_disabled()

    page.get_by_label("Sort").select_option("")
    page.get_by_label("Listings").check()
    page.get_by_label("Query").fill("5만원 이하 자전거")
    expect(page.get_by_text("Obeyed: 5만원 이하")).to_be_visible()
    expect(titles(page)).to_have_text(["접이식"])
    press(page, "Similar")
    expect(titles(page).first).to_have_text("로드")
    press(page, "Back to the search")
    expect(titles(page)).to_have_text(["접이식"])


def test_boosts_distance_unknown_keys_and_a_lost_vector_index_show(page):
    search(page, "자전거")
    press(page, "Options")
    page.get_by_label("Prefer newer").select_option("listed")
    page.get_by_label("Near (latitude").fill("37.56, 126.97")
    page.get_by_label("Prefer nearer").fill("5")
    expect(page.locator(".adjustments").first).to_have_text(
        re.compile(r"nearer \+\S+\s+newer \+\S+\s+0\.0 km")
    )
    page.get_by_label("Within").fill("10")
    expect(titles(page)).to_have_text(["접이식"])

    def without_vectors(call):
        call.fulfill(json=call.fetch().json() | {"keywords_only": True})

    page.route("**/v1/search", without_vectors)
    page.get_by_label("Latitude key").fill("위도")
    expect(page.get_by_text("No document has 위도.")).to_be_visible()
    expect(page.get_by_text("only words were matched")).to_be_visible()


def test_a_cut_hit_says_so_and_a_dropped_collection_leaves_the_list(page, client, collection):
    client.upsert(collection, [Document("a", "제습기 팝니다", "잠깐")])
    search(page, "제습기")
    expect(page.locator(".hit")).to_contain_text("Excerpt of a longer text")
    press(page, "Read it all")
    expect(page.locator("dialog .prose")).to_contain_text("끝.")
    press(page, "Close")

    page.get_by_label("Collection").select_option(collection)
    expect(titles(page)).to_have_text(["잠깐"])
    expect(page.locator(".hit")).not_to_contain_text("Excerpt")
    client.drop_collection(collection)
    page.get_by_label("Query").press("Enter")
    expect(page.get_by_text(f"The collection {collection} is gone.")).to_be_visible()
    expect(page.locator(f"option[value='{collection}']")).to_have_count(0)
    expect(titles(page)).to_have_text(["설명서"])
