import pytest
from hypothesis import given
from hypothesis import strategies as st

from orchestrator.claude.requests import Message
from orchestrator.conversations.history import for_prompt
from orchestrator.conversations.masking import mask

SPELLINGS = {
    "[전화번호]": [
        *("010-1234-5678", "01012345678", "010 1234 5678", "010.1234.5678", "010 - 1234 - 5678"),
        *("010-12345678", "011-123-4567", "+82 10-1234-5678", "+82-010-1234-5678", "+821012345678"),
        *("02-123-4567", "(02) 1234-5678", "031)123-4567", "070-1234-5678", "0504-1234-5678"),
        *("\uff10\uff11\uff10-\uff11\uff12\uff13\uff14-5678", "010\u20131234\u20135678"),
        *("공일공 일이삼사 오육칠팔", "공1공-12삼4-오678", "010-일이삼사-오육칠팔", "+1 (415) 555-0132"),
    ],
    "[주민번호]": ["900101-1234567", "9001011234567", "900101 2234567", "050315 - 4234567", "900101-1******"],
    "[카드번호]": [
        *("1234-5678-9012-3456", "4111 1111 1111 1111", "4111111111111111", "3782-822463-10005"),
        "5365-10**-****-1234",
    ],
    "[계좌번호]": [
        "110-123-456789",
        "123456-01-123456",
        "1002-123-456789",
        "3333-01-1234567",
        "302-1234-5678-91",
    ],
    "[여권번호]": ["M12345678", "m123A4567"],
    "[이메일]": ["gil.dong+shop@mail.example.co.kr", "gildong @ example.com", "gildong골뱅이example.com"],
}


@pytest.mark.parametrize(("kind", "text"), [(kind, text) for kind in SPELLINGS for text in SPELLINGS[kind]])
def test_usual_spellings_are_masked(kind, text):
    assert mask(f"제 정보는 {text}입니다. 3개 샀어요") == f"제 정보는 {kind}입니다. 3개 샀어요"


@pytest.mark.parametrize(
    ("text", "masked"),
    [
        ("국민 12345601123456 홍길동", "국민 [계좌번호] 홍길동"),
        ("110123456789 신한은행으로 환불", "[계좌번호] 신한은행으로 환불"),
        ("계좌 110 123 456789", "계좌 [계좌번호]"),
        ("카드번호 1234567890123456", "카드번호 [카드번호]"),
        ("여권번호 S12345678", "여권번호 [여권번호]"),
        ("주민번호 123456-1234567", "주민번호 [주민번호]"),
        ("주문했는데 01012345678로 연락", "주문했는데 [전화번호]로 연락"),
        ("연락처 010-1234-5678/010-2222-3333", "연락처 [전화번호]/[전화번호]"),
        ("연락처 1.010-1234-5678 원하시면", "연락처 1.[전화번호] 원하시면"),
        ("Call 415-555-0132 or write to a@example.com.", "Call [phone] or write to [email]."),
    ],
)
def test_the_words_around_a_number_say_what_it_is(text, masked):
    assert mask(text) == masked


@pytest.mark.parametrize(
    "text",
    [
        *("주문번호 2024011512345678", "2024011512345678 결제 카드 바꿀래요", "주문번호는 240115-1234567"),
        *("20240115-0001234 환불 계좌 바꿀래요", "ORD-240115-1234567", "운송장 번호: 6123-4567-8901"),
        *("주문번호 123456789012 입금했어요", "612345678901 배송 조회", "order #123-1234567-1234567"),
        *("1,234,567,890원 입금", "입금 1500000001원", "1000 2000 3000 4000", "2021 2022 2023 2024"),
        *("2024-01-15 14:30에 입금", "입금일 2024.01.15-2024.01.20", "사업자등록번호 123-45-67890 입금"),
        *("1588-1234", "080-123-4567", "109 112 119", "8801043014809", "SM-S918N 256GB", "9788936434120"),
    ],
)
def test_order_numbers_prices_dates_and_company_numbers_stay(text):
    assert mask(text) == text


def test_a_listed_public_contact_stays_in_any_spelling():
    assert mask("021234567 말고 02-123-4568", ["02-123-4567"]) == "021234567 말고 [전화번호]"


def test_a_history_keeps_the_companys_number_and_loses_an_echo_of_the_users():
    history = [
        Message("user", "메일은 me@example.com"),
        Message("assistant", "me@example.com 확인. 문의는 help@example.com, 02-123-4567"),
    ]
    assert [each.content for each in for_prompt(history, [])] == [
        "메일은 [이메일]",
        "[이메일] 확인. 문의는 help@example.com, 02-123-4567",
    ]


def test_cutting_a_long_message_leaves_no_half_of_a_number():
    (message,) = for_prompt([Message("user", "가" * 3_990 + "900101-1234567")], [])
    assert message.content == "가" * 3_990 + "[주민번호]"


@given(st.text("가나 다.,?\n"), st.sampled_from([*SPELLINGS]), st.data())
def test_only_the_number_goes_whatever_surrounds_it(words, kind, data):
    text = data.draw(st.sampled_from(SPELLINGS[kind]))
    assert mask(f"{words}번호 {text} {words}") == f"{words}번호 {kind} {words}"
