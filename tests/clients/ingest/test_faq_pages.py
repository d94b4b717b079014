import pytest

from tests.clients.ingest.reading import drafts, sections

FAQ = {
    "주차가 되나요?": "두 시간 무료입니다.",
    "예약을 바꾸고 싶어요": "전날까지 됩니다.",
    "몇 시에 닫나요?": "밤 열 시입니다.",
}
ASKED = {question: answer for question, answer in FAQ.items() if question.endswith("?")}


def page(item, faq=FAQ):
    return "".join(item.format(q=question, a=answer, n=n) for n, (question, answer) in enumerate(faq.items()))


@pytest.mark.parametrize(
    "item",
    [
        "<details><summary>{q}</summary>{a}</details>",
        "<div><button>{q}<i>+</i></button><div>{a}</div></div>",
        "<dl><dt>{q}</dt><dd style='display:none'>{a}</dd></dl>",
        "<h3><button aria-controls='p{n}'>{q}</button></h3><div id='p{n}' hidden>{a}</div>",
        "<div><a href='#p{n}' data-toggle='collapse'>{q}</a></div><div id='p{n}' class='shut'>{a}</div>",
        "<table><tr><td>{q}</td></tr><tr class='shut'><td>{a}</td></tr></table>",
        "<div><div class='ask'><p>{q}</p><p>expand_more</p></div><div class='shut'>{a}</div></div>",
        "<div class='ask'>{q}</div><div><p class='shut'>{a}</p></div>",
    ],
)
def test_each_question_is_a_section_and_opens_its_panel(tmp_path, item):
    html = f"<style>.shut {{ display: none }}</style>{page(item)}<p class='shut'>SECRET</p>"
    assert {title.rstrip("+"): text for title, text in sections(tmp_path / "a.html", html).items()} == FAQ


@pytest.mark.parametrize(
    ("name", "item", "faq"),
    [
        ("a.html", "<p>{q}</p><p>{a}</p>", ASKED),
        ("a.txt", "{q}\n{a}\n", ASKED),
        ("a.md", "- {q}\n\n    {a}\n\n", FAQ),
    ],
)
def test_plain_questions_and_toggles(tmp_path, name, item, faq):
    assert sections(tmp_path / name, page(item, faq)) == faq


def test_one_rhetorical_question_is_no_section(tmp_path):
    text = "처음이신가요?\n안내소로 오세요."
    assert sections(tmp_path / "a.md", f"## 안내\n{text}\n## 주차\n{text}") == {"안내": text, "주차": text}


@pytest.mark.parametrize(
    "style",
    [
        ".staff { display: none } p { display: block }",
        "@media screen { body > .staff, b { VISIBILITY: hidden } }",
        ".staff { display: none !important } #note { display: block }",
        ".staff { position: absolute; left: -9999px }",
        ".staff { max-height: 0; overflow: hidden }",
        ".staff { max-height: 0; opacity: 0; transition: 1s }",
        ".staff { font-size: 0 }",
        ".staff { position: absolute; clip: rect(0, 0, 0, 0) }",
        ".staff { text-decoration: line-through }",
    ],
)
def test_what_a_style_sheet_hides_stays_out(tmp_path, style):
    html = f"<style>{style}</style><h2>주차가 되나요?</h2><p class=staff id=note>SECRET</p><p>됩니다.</p>"
    assert sections(tmp_path / "a.html", html) == {"주차가 되나요?": "됩니다."}


@pytest.mark.parametrize(
    "style",
    [
        "@media print { p { display: none } }",
        "p.on { display: block } p { display: none }",
        "body { font-size: 0 } p { font-size: 1rem }",
        "p::after { display: none }",
    ],
)
def test_what_a_screen_shows_stays_in(tmp_path, style):
    assert sections(tmp_path / "a.html", f"<style>{style}</style><p class=on>됩니다.") == {"a": "됩니다."}


def test_only_a_visible_question_opens_a_panel_and_only_its_own(tmp_path):
    html = page(
        "<button aria-controls='p{n}'>{q}</button><div id='p{n}' hidden>{a}<b hidden>SECRET</b></div>"
    )
    html += (
        "<div hidden><button aria-controls='x'>직원 할인은요?</button></div><div id='x' hidden>SECRET</div>"
    )
    result = drafts(tmp_path / "a.html", html)
    assert {each.title: each.text for each in result.drafts} == FAQ
    assert result.left_out == ["elements that the page hides (5)"]


def test_an_internal_question_goes_with_its_answer(tmp_path):
    html = page("<details><summary>{q}</summary><p>{a}</p></details>", {"원가는요? [내부]": "SECRET", **FAQ})
    assert sections(tmp_path / "a.html", html) == FAQ


def test_an_ordinary_button_or_a_lone_question_opens_nothing(tmp_path):
    html = "<h2>안내</h2><p>처음이신가요?</p><p hidden>SECRET</p><h2>주차</h2><p>무료입니다.</p>"
    html += "<div><button>지금 예약하세요</button><div hidden>SECRET</div></div>"
    assert "SECRET" not in str(sections(tmp_path / "a.html", html))


def test_of_two_hidden_elements_the_answer_is_the_one_that_other_questions_have(tmp_path):
    html = page("<div><button>{q}</button><div class='reply' hidden>{a}</div></div>")
    html = html.replace("</button>", "</button><div class='staff' hidden>SECRET</div>", 1)
    assert sections(tmp_path / "a.html", html) == FAQ


def test_a_pages_only_question_is_known_by_its_class(tmp_path):
    html = "<div><em>예약</em> <p class='faq-question'>문자가 오지 않아요.</p><img hidden></div>"
    html += "<div hidden>번호를 확인하세요.</div>"
    assert sections(tmp_path / "a.html", html) == {"예약 문자가 오지 않아요.": "번호를 확인하세요."}


@pytest.mark.parametrize(
    "item",
    [
        "<dt>{q}</dt><dd hidden>{a}</dd>",
        "<h3><button aria-controls='p{n}'>{q}</button></h3><div id='p{n}' hidden>{a}</div>",
        "<h4 onclick='toggle()'>{q}</h4><div hidden>{a}</div>",
        "<li><a href='#'><span>Q</span>{q}</a><div hidden>{a}</div></li>",
    ],
)
def test_an_accordion_of_topics_is_opened(tmp_path, item):
    topics = {"주차 안내": "두 시간 무료입니다.", "예약 변경": "전날까지 됩니다."}
    assert sections(tmp_path / "a.html", page(item, topics)) == topics


def test_hidden_notes_under_plain_labels_are_no_accordion(tmp_path):
    html = page(
        "<div><p>{q}</p><p hidden>{a}</p></div>", dict.fromkeys(("작은 붓", "큰 벼루"), "SECRET입니다.")
    )
    assert "SECRET" not in str(sections(tmp_path / "a.html", html))


def test_an_answer_may_have_several_definitions(tmp_path):
    found = sections(tmp_path / "a.html", page("<dt>{q}</dt><dd hidden>{a}</dd><dd hidden>끝.</dd>"))
    assert found == {question: f"{answer}\n끝." for question, answer in FAQ.items()}


def test_a_forms_label_is_no_question(tmp_path):
    html = "<h2>문의</h2><div><label>이름을 적어요</label><input></div><div>곧 답합니다.</div><p>끝."
    assert list(sections(tmp_path / "a.html", html)) == ["문의"]


@pytest.mark.parametrize(
    "tab", ["<a role=tab href='#{}'>칸</a>", "<a data-tab='{}'>칸</a>", "<a onclick='openTab(\"{}\")'>칸</a>"]
)
def test_a_tab_is_read_only_if_a_visitor_can_open_it(tmp_path, tab):
    html = f"<nav>{tab.format('one')}{tab.format('two')}<p hidden>{tab.format('three')}</p></nav>"
    html += "<div class='pane on' id=one><h2>주차</h2>무료입니다.</div>"
    html += "<div class=pane id=two hidden><h2>예약</h2>전화하세요.<p hidden>SECRET</p></div>"
    html += "<div class=pane id=three hidden>SECRET</div>"
    assert sections(tmp_path / "a.html", html) == {"주차": "무료입니다.", "예약": "전화하세요."}


@pytest.mark.parametrize(
    ("html", "warning"),
    [
        (f"<p>안내입니다.<div id=more hidden>{page('<p>{q}<p>{a}')}</div>", "#more is hidden and holds 3"),
        ("<p>불러오는 중입니다.<script src=faq.js></script>", "almost no text"),
    ],
)
def test_a_page_that_keeps_its_answers_back_is_named(tmp_path, html, warning):
    assert warning in drafts(tmp_path / "a.html", html).warnings[0]


@pytest.mark.parametrize("label", ["{}. ", "Q{} ", "[Q{}] ", "문{}) "])
def test_a_labelled_question_may_be_a_statement(tmp_path, label):
    entries = enumerate({**FAQ, "문자가 오지 않습니다.": "번호를 확인하세요."}.items(), 1)
    faq = {label.format(number) + question: answer for number, (question, answer) in entries}
    assert sections(tmp_path / "a.txt", page("{q}\n{a}\n", faq)) == faq


def test_the_pages_footer_is_no_part_of_the_last_answer(tmp_path):
    html = page("<details><summary>{q}</summary>{a}</details>") + "<footer>전화 1588-0000</footer>"
    assert sections(tmp_path / "a.html", html) == {"a": "전화 1588-0000", **FAQ}
