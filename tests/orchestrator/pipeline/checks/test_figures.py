import random

import pytest

from orchestrator.pipeline.checks.figures import FigureRule

RULE = FigureRule(["5kg 이하는 3,400원이고, 반품은 14일 안에 오후 6시까지 신청합니다.", "3일 전에 받았어요"])


@pytest.mark.parametrize(
    ("answer", "unsupported"),
    [
        ("2주 안에 18:00까지 신청하시면 삼천사백 원이에요.", []),
        ("받으신 지 사흘이니 한 번 확인해 보세요. 좋은 하루 되세요!", []),
        ("1. 신청하세요.\n2. 기다리세요.", []),
        ("7일 안에 3,500원을 내세요.", ["7일", "3,500원"]),
        ("14주 안에, 오전 6시까지예요.", ["14주", "오전 6시"]),
        ("Two boxes cost 6,800 won.", ["Two", "6,800 won"]),
    ],
)
def test_a_figure_must_stand_in_a_source(answer, unsupported):
    assert RULE.unsupported(answer) == unsupported


@pytest.mark.parametrize("figure", ["14주", "다섯 시간", "3,400만 원", "3만 5천 원", "five business days"])
def test_a_new_figure_is_not_shown_while_the_answer_grows(figure):
    start = "반품은 2주 안에 신청하시고, 그다음은 "
    answer = f"{start}{figure} 정도가 필요하니 참고해 주세요."
    shown = [RULE.passing_start(answer[:end], is_finished=False) for end in range(len(answer) + 1)]
    longest = max(shown, key=len)
    assert longest.startswith(start)
    assert figure.split()[0][:4] not in longest
    assert not any(map(str.isdigit, longest.removeprefix(start)))


@pytest.mark.parametrize("figure", ["일주일", "삼천오백 원", "스물다섯 번", "토요일", "twenty-one days"])
def test_not_even_the_start_of_a_figure_in_words_is_shown(figure):
    answer = f"그 값은 {figure} 정도이니 안내를 참고해 주세요."
    shown = [RULE.passing_start(answer[:end], is_finished=False) for end in range(len(answer) + 1)]
    assert max(shown, key=len) == "그 값은 "


@pytest.mark.parametrize(
    ("source", "answer", "unsupported"),
    [
        ("제3조 환불은 7일", "제3조에 따라 3일 안에", ["3일"]),
        ("1. 신청\n2. 접수 후 7일", "2일 안에", ["2일"]),
        ("문의 02-123-4567", "02-123-4567로 2일 안에", ["2일"]),
        ("평일 오전 10시", "Monday to Friday from 10 am", []),
        ("평일에 상담합니다", "월~토 상담해요", ["토"]),
        ("오후 1시~3시", "15:00까지, 오전 3시까지", ["오전 3시"]),
        ("오전 10시부터 6시까지", "오후 6시까지", []),
        ("7일", "사나흘, or a couple of weeks", ["사나흘", "a couple of weeks"]),
        ("7일, 3회", "열나흘 동안 한번만", ["열나흘", "한번만"]),
    ],
)
def test_what_a_source_holds(source, answer, unsupported):
    assert FigureRule([source]).unsupported(answer) == unsupported


def test_a_faithful_answer_is_shown_whole_in_the_end():
    words = ["2주", "3,400원", "5킬로", "안에", "신청하세요."]
    answer = " ".join(random.Random(0).choices(words, k=30))
    assert RULE.passing_start(answer, is_finished=True) == answer
