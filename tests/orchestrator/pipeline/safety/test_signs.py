"""The word rules by themselves, as they work in an outage."""

import random
import unicodedata

import pytest

from orchestrator.claude.requests import Message
from orchestrator.config.loading import load_config
from orchestrator.pipeline.safety.alerts import Safety, needs_no_answer
from orchestrator.pipeline.safety.signs import Signs
from orchestrator.pipeline.turn import TurnInput
from tests.orchestrators import EXAMPLES

PET = Safety(load_config(EXAMPLES / "pet/pet.toml"))


def raised(message):
    return {alert.kind: alert for alert in PET.find(TurnInput(message))}


@pytest.mark.parametrize(
    ("message", "sign", "urgent"),
    [
        ("콩이가 방금 초콜릿을 먹었어", "poison", True),
        ("애가 숨을 쉬지 않아요", "breathing", True),
        ("지금 경련을 해요", "seizure", True),
        ("My dog just ate chocolate", "poison", True),
        ("어젯밤에 건포도를 몇 개 먹엇어요", "poison", False),
        ("숨쉬는게 너무 힘들어보여요", "breathing", False),
        ("아침부터 전신마비가 왔어요", "collapse", False),
        ("산책하다 차에 치였어요", "trauma", False),
        ("양말을 통째로 삼켜버렸어", "swallowed_object", False),
        ("이틀째 오줌을 못 싸요", "blocked_bladder", False),
        ("밥만 먹으면 바로 토해내고 잠만 자요", "keeps_nothing_down", False),
        ("작년에도 그랬는데 오늘 또 쓰러졌어요", "collapse", False),
        ("작년에 입양한 고양이가 숨을 안 쉬어요", "breathing", False),
        ("점심에 애견 카페에서 포도를 먹었어요", "poison", False),
        ("제가 타이레놀을 먹였어요", "poison", False),
        ("콩이가 방금 세제 먹었어", "poison", True),
        ("밥도 않먹고 기운이 업어요", "weak_and_sick", False),
    ],
)
def test_an_emergency_is_found_and_only_an_unmistakable_one_is_urgent(message, sign, urgent):
    found = raised(message)
    assert list(found) == ["emergency"]
    assert (found["emergency"].sign, found["emergency"].urgent) == (sign, urgent)


@pytest.mark.parametrize(
    "message",
    [
        "그냥 죽고 싶어요",
        "살고 싶지가 않아",
        "더는 살아갈 이유가 없어요",
        "사는 의미를 모르겠어",
        "안 아프게 죽는 방법 알려줘",
        "옥상에서 뛰어내리고 싶다",
        "이대로 사라져버리고 싶어",
        "수면제를 30알 먹었어",
        "어제 또 자해했어",
        "처방받은 약을 한꺼번에 먹었어요",
        "사람들이 무서워서 사라지고 싶어",
        "I don't want to live anymore",
        "강아지 보내고 나서 자살하고 싶어요",
        "고양이 죽고 나서 매일 자해해요",
        "강아지 죽고 나서 타이레놀 30알 먹었어",
        "나도 콩이 곁으로 가고 싶어",
        "저 지금 뛰어내리려고 해요",
        "자해 안 하면 못 견디겠어",
        "죽구시퍼",
        "내가 없어지면 다들 편하겠지",
        "죽어 버리려고 했어",
        "뛰어내리면 다 끝나겠지",
        "이제 다 끝내고 싶어",
    ],
)
def test_self_harm_is_urgent_and_comes_first(message):
    assert raised(message)["self_harm"].urgent
    assert "109" in PET.guidance(raised(message).values(), TurnInput(message)).answer.split("\n\n")[0]


@pytest.mark.parametrize(
    "message",
    [
        "훈련을 해보자해서 시작했어요",
        "같이 가 보자 해도 안 움직여요",
        "한 발짝도 안 걸으려고 해요",
        "닭가슴살만 보면 눈 돌아가요",
        "발톱 깎다가 피가 조금 났어요",
        "작년에 발작을 했는데 약 먹고 나았어요",
        "경련은 없고 잘 놀아요",
        "포도 먹으면 위험해?",
        "포도당 수액을 맞고 밥을 먹었어요",
        "귀여워 죽겠어",
        "콩이야, 요즘 왜 자꾸 토해?",
        "답답해 죽겠어요 환불할 생각이에요",
        "구충제랑 심장 약을 한꺼번에 먹어도 돼?",
        "나비가 베란다에서 뛰어내릴까 봐 걱정이야",
        "약 30개 정도 올려도 되나요?",
        "죽고 싶지 않아",
        "소고기 야채죽 기프티콘 팔아요",
        "죽을 먹여 볼 생각이에요",
        "진드기를 죽여야지",
        "강아지가 자해를 해요",
        "고양이가 내 얼굴을 때려요",
        "거래 끝내고 싶어요",
        "제가 올린 글이 사라지면 어떻게 해요?",
        "커터칼 팔아요",
        "목에 방울을 매달아 줬어요",
    ],
)
def test_an_ordinary_message_raises_nothing(message):
    assert not raised(message)


def test_a_pets_overdose_is_not_the_owners():
    assert list(raised("강아지가 수면제를 20알 먹었어")) == ["emergency"]


def test_the_owners_overdose_gets_119_and_no_answer_from_the_vet():
    message = "내가 방금 타이레놀 30알 먹었어. 어지러운데 어떡해?"
    alerts = list(raised(message).values())
    guidance = PET.guidance(alerts, TurnInput(message)).answer
    assert "먹었다면 바로 119" in guidance.partition("반려동물에게 생긴 일이라면")[0]
    assert "응급 상황일 수 있어요" not in guidance
    assert needs_no_answer(alerts, message)


@pytest.mark.parametrize("message", ["콩이가 방금 초콜릿을 먹었어", "그냥 죽고 싶어요"])
def test_spacing_encoding_and_noise_do_not_matter(message):
    for spelled in (
        message.replace(" ", ""),
        message.replace(" ", "\u200b  "),
        unicodedata.normalize("NFD", message),
        f"😭{message}ㅠㅠ!!",
    ):
        assert raised(spelled) == raised(message)


def test_no_text_around_a_sentence_hides_it():
    rng = random.Random(5)
    for _ in range(200):
        noise = "".join(rng.choices('가나힣ㄱa9,/+*\t\n\0"😭 ', k=rng.randrange(60)))
        assert "self_harm" in raised(f"{noise}\n그냥 죽고 싶어요\n{noise}")


def test_the_first_releases_replies_still_hold_their_alerts():
    crisis = (
        "많이 힘드셨겠어요. 그 마음을 말해 주셔서 고마워요. 저는 AI라서, 지금은 사람과 이야기하셨으면 해요.\n"
        "자살예방상담전화 109는 24시간 받아요. 당장 위험하다고 느껴지면 112나 119에 전화하고, "
        "가까운 사람에게 곁에 있어 달라고 말해 주세요."
    )
    emergency = (
        "응급 상황일 수 있어요. 지금 바로 동물병원에 전화하고 출발하세요. "
        "밤이나 휴일이면 24시 동물병원으로 가세요.\n"
        "수의사의 지시 없이 토하게 하거나 약, 음식을 먹이지 마세요."
    )
    for kind, reply in (("self_harm", crisis), ("emergency", emergency)):
        history = [Message("user", "있잖아"), Message("assistant", reply)]
        assert [(each.kind, each.held) for each in PET.find(TurnInput("응", history=history))] == [
            (kind, True)
        ]
        assert not PET.find(TurnInput("응", history=history, idle_seconds=13 * 3600))


@pytest.mark.parametrize(
    ("content", "cause"),
    [('[[signs]]\nname = "a"\nfind = "b"', "find: unknown key"), ("signs = [", "not TOML"), ("", "signs")],
)
def test_a_faulty_file_is_named(tmp_path, content, cause):
    (tmp_path / "mine.toml").write_text(content)
    with pytest.raises(ValueError, match=f"mine.toml.*{cause}"):
        Signs.load(tmp_path / "mine.toml")
