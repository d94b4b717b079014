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


def test_a_faithful_answer_is_shown_whole_in_the_end():
    words = ["2주", "3,400원", "5킬로", "안에", "신청하세요."]
    answer = " ".join(random.Random(0).choices(words, k=30))
    assert RULE.passing_start(answer, is_finished=True) == answer
