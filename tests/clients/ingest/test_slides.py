import pptx

from tests.clients.ingest.reading import sections


def test_slides_publish_only_what_an_audience_sees(tmp_path):
    deck = pptx.Presentation()
    for title, body in (
        ("주차", "요금은 "),
        ("메모 [내부]", "SECRET"),
        ("", "SECRET"),
        ("숨김", "SECRET"),
        ("대관", ""),
    ):
        slide = deck.slides.add_slide(deck.slide_layouts[1])
        slide.shapes.title.text, slide.placeholders[1].text = title, body
        slide.notes_slide.notes_text_frame.text = "SECRET"
    deck.slides[3].element.set("show", "0")
    paragraph = deck.slides[0].placeholders[1].text_frame.paragraphs[0]
    struck, live = paragraph.add_run(), paragraph.add_run()
    struck.text, struck.font.bold, live.text = "SECRET", True, "무료"
    deck.slides[0].element.xpath("//a:rPr[@b]")[0].set("strike", "sngStrike")
    slide.shapes.add_textbox(deck.slide_width * 2, 0, 100, 100).text = "SECRET"
    table = slide.shapes.add_table(2, 3, 0, 0, 900, 900).table
    for cell, text in zip(table.iter_cells(), ("방", "평일", "주말", "강당", "9000원", ""), strict=True):
        cell.text = text
    table.cell(1, 1).merge(table.cell(1, 2))
    deck.save(tmp_path / "a.pptx")
    assert sections(tmp_path / "a.pptx") == {
        "주차": "요금은 무료",
        "대관": "| 방 | 평일 | 주말 |\n| 방: 강당 | 평일/주말: 9000원 |",
    }
