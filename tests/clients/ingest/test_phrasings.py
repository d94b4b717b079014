import json

import pytest

from chaja_ingest import ingest

ASKED = ("돈 돌려받고 싶어요", "결제 취소되나요?")
RECORD = {"title": "환불", "text": "7일 안에 됩니다.", "phrasings": ASKED}


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.json", json.dumps([RECORD])),
        ("a.jsonl", json.dumps(RECORD)),
        ("a.csv", f"질문,답변,유사 질문\n환불,7일 안에 됩니다.,{' | '.join(ASKED)}"),
        ("a.csv", 'title,text,Phrasings\n환불,7일 안에 됩니다.,"{}\r\n{}"'.format(*ASKED)),
        ("a.md", "## 환불\n7일 안에 됩니다.\n<!-- phrasings:\n{}\n\n{}\n-->".format(*ASKED)),
        ("a.md", "## 환불\n<!-- phrasings: {} | {} -->\n7일 안에 됩니다.".format(*ASKED)),
        ("a.html", "<h2>환불<!-- 유사 질문: {} | {} --></h2><p>7일 안에 됩니다.".format(*ASKED)),
    ],
)
def test_phrasings_are_neither_text_nor_metadata(name, text):
    (document,) = ingest(text.encode(), name).documents()
    assert (document.title, document.text, document.metadata) == ("환불", "7일 안에 됩니다.", {})
    assert document.phrasings == ASKED


def test_an_internal_sections_phrasings_go_with_it():
    text = "## 환불\n됩니다.\n## 쿠폰 [내부]\n<!-- phrasings: 직원 할인 -->\n있습니다.\n## 배송\n갑니다."
    assert [each.phrasings for each in ingest(text.encode(), "a.md").documents()] == [(), ()]
