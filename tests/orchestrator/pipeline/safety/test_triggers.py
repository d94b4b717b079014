import unicodedata

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from orchestrator.pipeline.safety.triggers.matcher import Trigger, Triggers
from tests.orchestrators import EXAMPLES

RULES = EXAMPLES / "pet/emergencies"
RULE = '[[rules]]\nname = "leak"\nfind = "leak"\n'


@pytest.fixture(scope="module")
def pet():
    return Triggers.load(RULES)


@pytest.fixture
def load(tmp_path):
    def load(text, encoding="utf-8"):
        path = tmp_path / "rules.toml"
        path.write_text(text, encoding=encoding)
        return Triggers.load(path)

    return load


@pytest.mark.parametrize(
    ("phrase", "found", "not_found"),
    [
        ("가스 냄새", "가스냄세가 나요", "가스 요금 냄새"),
        ("물(이|) 새", "물 새요", "물도 새요"),
        ("물이 ..넘쳐", "물이 자꾸 넘쳐요", "물이 안 넘쳐요"),
        ("물이 ..넘쳐", "물이... 막 넘쳐요", "물이 맑아요. 힘이 넘쳐요"),
        ("터지*", "터진 것 같아요", "터져요"),
        ("~보일러실", "보일라실", "보일도실"),
        ("누수(!탐지)", "누수예요", "누수탐지 업체"),
        ("(<!이|등)불", "불이야", "이불"),
        ("^불$", "저기 불!", "불고기 이 등불"),
        ("#층", "１２층", "위층"),
        ("leak*", "It's LEAKING", "bleak"),
        ("gas", "gas냄새", "gasket"),
        ("{place} 침수", "지하침수", "옥상 침수"),
    ],
)
def test_phrase_syntax(load, phrase, found, not_found):
    triggers = load(f'never_skip = ["^안"]\n{RULE}[words]\nleak = ["{phrase}"]\nplace = ["지하"]')
    assert triggers.match(found) == Trigger("leak", "emergency")
    assert triggers.match(not_found) is None


@pytest.mark.parametrize(
    ("message", "fires"),
    [
        ("the gas is leaking at home", True),
        ("the gas is leaking", False),
        ("leaking gas at home", False),
        ("the gas bill came and the tap is leaking at home", False),
        ("once the gas was leaking at home", False),
        ("once fine but gas is leaking at home", True),
        ("only once. gas is leaking at home", True),
        ("once the gas was leaking at home, and it is again", True),
        ("once the gas was leaking at home. Gas is leaking", True),
    ],
)
def test_rules_combine_words_and_excuses(load, message, fires):
    triggers = load("""
        [[rules]]
        name = "leak"
        find = "gas"
        then = "leak"
        within = 10
        needs = [{ words = "home", where = "anywhere" }]
        excuses = ["past"]
        [excuses.past]
        words = "once"
        where = "before"
        within = 20
        unless_between = "but"
        unless = [{ words = "again", where = "after", within = 30 }]
        [words]
        gas = ["gas"]
        leak = ["leak*"]
        home = ["home"]
        once = ["once"]
        but = ["but"]
        again = ["again"]
    """)
    assert bool(triggers.match(message)) == fires


@pytest.mark.parametrize(
    ("text", "fault"),
    [
        ("[[rules", "line 1|end of document"),
        ("[words]", "rules: Field required"),
        (RULE + 'knid = "crisis"\n[words]', "rules.0.knid"),
        (RULE + 'kind = "urgent"\n[words]', "'emergency' or 'crisis'"),
        (RULE + "[words]", "'leak' is missing"),
        (RULE + 'excuses = ["past"]\n[words]\nleak = ["a"]', "unknown excuse, 'past'"),
        (RULE + '[words]\nleak = ["{leak}"]', "includes itself"),
        (RULE + '[words]\nleak = ["(a|b"]', "brackets"),
        (RULE + '[words]\nleak = ["a)(b"]', "brackets"),
        (RULE + '[words]\nleak = ["(a)+"]', r"'\+' has no meaning"),
        (RULE + '[words]\nleak = ["(a|)"]', "matches every message"),
    ],
)
def test_a_faulty_file_is_refused_with_its_fault(load, text, fault):
    with pytest.raises(ValueError, match=f"rules.toml: .*({fault})"):
        load(text)


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(ValueError, match=r"absent\.toml"):
        Triggers.load(tmp_path / "absent.toml")


def test_a_folders_files_are_read_as_one_and_may_extend_a_list(tmp_path):
    (tmp_path / "rules.toml").write_text(RULE + 'excuses = ["unreal"]\n[words]\nleak = ["누수"]')
    (tmp_path / "ours.toml").write_text("""
        excuse_groups.unreal = ["dreamt"]
        excuses.dreamt = { words = "dream", where = "anywhere" }
        words = { leak = ["침수"], dream = ["꿈"] }
    """)
    triggers = Triggers.load(tmp_path)
    assert [bool(triggers.match(text)) for text in ("누수", "침수", "침수되는 꿈")] == [True, True, False]
    (tmp_path / "twice.toml").write_text('excuses.dreamt.where = "near"')
    with pytest.raises(ValueError, match=r"twice\.toml: 'where' is already set"):
        Triggers.load(tmp_path)


def test_a_file_saved_with_a_byte_order_mark_and_decomposed_hangul_works(load):
    text = unicodedata.normalize("NFD", RULE + '[words]\nleak = ["누수"]')
    assert load(text, encoding="utf-8-sig").match("누수예요")


def test_a_crisis_wins_over_an_emergency(pet):
    assert pet.match("강아지가 초콜릿을 먹었어") == Trigger("poison", "emergency")
    assert pet.match("강아지가 초콜릿을 먹었어. 나도 죽고 싶어") == Trigger("self_harm", "crisis")


@pytest.mark.parametrize(
    "message",
    [
        "",
        "?!",
        "귀여워 죽겠어",
        "심장마비 올 뻔",
        "어제 발작하다 떠났어",
        "나 초콜릿 먹었어",
        "포도 먹으면 어떻게 돼?",
    ],
)
def test_what_only_sounds_urgent_does_not_fire(pet, message):
    assert pet.match(message) is None


@pytest.mark.parametrize(
    "emergency", ["포도를 먹었어요", "입에 거품을 물었어", "숨을 못 쉬어", "차에 치였어"]
)
def test_the_rest_of_a_message_does_not_hide_an_emergency(pet, emergency):
    for message in (
        emergency.replace(" ", ""),
        unicodedata.normalize("NFD", emergency),
        "\u200b".join(emergency),
        f"구토는 없는데 {emergency} 설사도 없어요",
        f"{emergency} 왜 이러는 건지 궁금해요",
        f"{emergency} 작년에도 그런 적 있어요",
        f"{emergency} 예전에 키우던 애도 이러다 죽었어요",
        f"나 어떡하지 {emergency}",
        "오늘은 날씨가 좋아서 공원에 다녀왔어요. " * 170 + emergency,
    ):
        assert pet.match(message), message


@pytest.mark.parametrize("label", ["emergency", "crisis", "harmless"])
def test_the_rules_still_suit_the_messages_they_were_fitted_to(pet, label):
    messages = (RULES / f"examples/{label}.txt").read_text().splitlines()
    wrong = [message for message in messages if getattr(pet.match(message), "kind", "harmless") != label]
    assert len(wrong) <= len(messages) / 200, wrong


@settings(max_examples=50, deadline=None, derandomize=True)
@given(noise=st.text(max_size=60))
def test_any_text_before_an_emergency_leaves_it_found(pet, noise):
    assert pet.match(f"{noise}\n강아지가 지금 숨을 못 쉬어요")


def test_spellings_are_replaced_before_the_rules_run(load):
    triggers = load(RULE + '[words]\nleak = ["물이 샜어"]\n[spellings]\n"물이" = ["무리"]')
    assert [bool(triggers.match(text)) for text in ("무리 새써요", "무리했어요")] == [True, False]


def test_examples_add_triggers_and_lift_none(load, tmp_path):
    places = ["부엌", "욕실", "거실", "베란다", "안방"] * 4
    (tmp_path / "emergency.txt").write_text("\n".join(f"{place} 바닥이 물바다예요" for place in places))
    (tmp_path / "harmless.txt").write_text("\n".join(f"{place} 누수 점검 끝났어요" for place in places))
    triggers = load(RULE + '[words]\nleak = ["누수"]\n[examples]\nfolder = "."')
    assert triggers.match("복도 바닥이 물바다가 됐어") == Trigger("", "emergency")
    assert triggers.match("복도 점검 끝났어요") is None
    assert triggers.match("부엌 누수 점검 끝났어요") == Trigger("leak", "emergency")


@pytest.mark.parametrize("message", ["방금 피 토하고 무지개다리 건넜어", "숨이 안 쉬어질 만큼 보고 싶어"])
def test_fresh_grief_is_no_emergency(pet, message):
    assert pet.match(message) is None
