"""Takes personal numbers and e-mail addresses out of a text. Names and street addresses are not found.

Every repetition in these patterns has a bound, so the time is linear in the text's length.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Literal

Kind = Literal["email", "phone", "resident", "card", "account", "passport"]

_PLACEHOLDERS: dict[Kind, tuple[str, str]] = {
    "email": ("[이메일]", "[email]"),
    "phone": ("[전화번호]", "[phone]"),
    "resident": ("[주민번호]", "[ID number]"),
    "card": ("[카드번호]", "[card]"),
    "account": ("[계좌번호]", "[account]"),
    "passport": ("[여권번호]", "[passport]"),
}
_HANGUL = re.compile("[가-힣]")
# One character for one, so that a match's place holds in the text as it was typed.
_PLAIN_FORMS = (
    {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)}
    | dict.fromkeys(map(ord, "\u2010\u2011\u2012\u2013\u2014\u2015\u2212\u3161\u00b7\u318d"), ord("-"))
    | dict.fromkeys(map(ord, "\t\u00a0\u2009\u202f\u3000"), ord(" "))
)

_START = r"(?<!\d)(?<!\d[-.])"
# Not the tail of a code such as ORD-240115-1234567.
_OWN_START = _START + r"(?<![a-z])(?<![a-z]-)"
_END = r"(?!\d|-\d|원(?![래하해])| ?won\b)"
_GAP = r" {0,2}[-./_~)]? {0,2}"
_MONTH_DAY = r"(?:0[1-9]|1[0-2])(?:0[1-9]|[12]\d|3[01])"
_SPOKEN = r"[\d공영일이삼사오육륙칠팔구]"
_DATE_FIRST = re.compile(rf"20[0-3]\d(?:-?{_MONTH_DAY}|[-./]\d\d?[-./]\d\d?(?!\d))")

# How far from a number a word may stand and still say what it is.
_LABEL_CHARS = 30
_REFERENCE = re.compile(
    r"(?:(?:주문|송장|예약|접수|상품|거래|승인|등기|배송|택배"
    r"|일련|모델|쿠폰|사업자(?: ?등록)?) ?(?:번호|코드)"
    r"|주문|송장|바코드|isbn|imei|(?:order|tracking|invoice|booking|serial|reference)(?: ?(?:number|no|id))?)"
    r"(?:[은는이가요]| is)?[ \n:#.=(\[]{0,4}$",
    re.IGNORECASE,
)
_BANK = re.compile(
    r"계좌|통장|입금|송금|이체|예금주|은행|뱅크|금고|농협|수협|신협|우체국|국민|신한|새마을|카뱅|토스|씨티"
    r"|(?:우리|하나|기업|카카오|제일) ?:? ?(?=\d)|(?<![a-z])(?:account|acct|bank|kb|nh|ibk)(?![a-z])",
    re.IGNORECASE,
)
_CARD = re.compile("카드|card|visa|비자|amex", re.IGNORECASE)
_PASSPORT = re.compile("여권|passport", re.IGNORECASE)
_RESIDENT = re.compile("주민|외국인|resident", re.IGNORECASE)
# The lengths of the groups in which the large banks print an account.
_ACCOUNT_SHAPES = {
    *((3, 3, 6), (3, 2, 6), (6, 2, 6), (4, 3, 6), (4, 2, 7), (3, 6, 5)),
    *((3, 4, 4, 2), (3, 6, 2, 3), (3, 2, 4, 3), (4, 4, 4, 1)),
}


@dataclass(frozen=True, slots=True)
class Found:
    kind: Kind
    start: int
    end: int
    # The same for every spelling of it.
    value: str


def mask(text: str, public: Iterable[str] = ()) -> str:
    """For what a user wrote. The numbers and addresses in the `public` texts stay."""
    found = find(text)
    kept = values_in(public) if found else set()
    return _without(text, [each for each in found if each.value not in kept])


def mask_reply(text: str, private: set[str], public: Iterable[str] = ()) -> str:
    """A reply may give the company's landline, address or account, so these go only if they are `private`."""
    found = [each for each in find(text) if each.value in private or not _may_be_a_companys(each)]
    kept = values_in(public) if found else set()
    return _without(text, [each for each in found if each.value not in kept])


def values_in(texts: Iterable[str]) -> set[str]:
    return {each.value for text in texts for each in find(text)}


def find(text: str) -> list[Found]:
    """In order, and never overlapping: an earlier rule's match is hidden from the later ones."""
    plain = text.translate(_PLAIN_FORMS)
    found: list[Found] = []
    for kind, pattern, is_one in _RULES if _WORTH_A_LOOK.search(plain) else ():
        if matches := [match for match in pattern.finditer(plain) if is_one(match)]:
            new = [Found(kind, *match.span(), _value(kind, match[0])) for match in matches]
            plain = "".join(_pieces(plain, new, lambda each: "\0" * (each.end - each.start)))
            found += new
    return sorted(found, key=lambda each: each.start)


def _without(text: str, found: list[Found]) -> str:
    language = 0 if _HANGUL.search(text) else 1
    return "".join(_pieces(text, found, lambda each: _PLACEHOLDERS[each.kind][language]))


def _pieces(text: str, found: list[Found], replacement: Callable[[Found], str]) -> Iterator[str]:
    position = 0
    for each in found:
        yield text[position : each.start]
        yield replacement(each)
        position = each.end
    yield text[position:]


def _value(kind: Kind, text: str) -> str:
    value = re.sub(r"[^\w@]|_", "", text).lower()
    return re.sub("^820?", "0", value) if kind == "phone" else value


def _may_be_a_companys(found: Found) -> bool:
    return found.kind in ("email", "account") or (found.kind == "phone" and not found.value.startswith("01"))


def _always(_: re.Match[str]) -> bool:
    return True


def _is_near(label: re.Pattern[str], match: re.Match[str]) -> bool:
    start, end = max(match.start() - _LABEL_CHARS, 0), match.end() + _LABEL_CHARS // 2
    return bool(label.search(match.string, start, end))


def _is_no_reference(match: re.Match[str]) -> bool:
    """It does not follow words such as "주문번호는"."""
    return not _REFERENCE.search(match.string, max(match.start() - _LABEL_CHARS, 0), match.start())


def _is_resident_number(match: re.Match[str]) -> bool:
    # 880 begins every Korean barcode, and the last digit of a barcode is a checksum.
    digits = match[0]
    is_barcode = (
        digits.isdecimal()
        and digits.startswith("880")
        and sum(int(digit) * (3 if place % 2 else 1) for place, digit in enumerate(digits)) % 10 == 0
    )
    return _is_no_reference(match) and (not is_barcode or _is_near(_RESIDENT, match))


def _is_card(match: re.Match[str]) -> bool:
    groups = re.findall(r"\d+", match[0])
    digits = "".join(groups)
    is_amounts = all(group.endswith("00") or group.startswith("20") for group in groups)
    if not _is_no_reference(match) or _DATE_FIRST.match(digits):
        return False
    if len(groups) > 1:
        return not is_amounts or _is_near(_CARD, match)
    return _passes_luhn(digits) or _is_near(_CARD, match)


def _passes_luhn(digits: str) -> bool:
    doubled = (sum(divmod(int(digit) * (1 + place % 2), 10)) for place, digit in enumerate(reversed(digits)))
    return sum(doubled) % 10 == 0


def _is_account(match: re.Match[str]) -> bool:
    groups = re.findall(r"\d+", match[0])
    is_amounts = len(groups) > 1 and all(group.endswith("00") for group in groups)
    if not 10 <= sum(map(len, groups)) <= 16 or is_amounts or _DATE_FIRST.match(match[0]):
        return False
    has_a_banks_shape = "-" in match[0] and tuple(map(len, groups)) in _ACCOUNT_SHAPES
    return _is_no_reference(match) and (has_a_banks_shape or _is_near(_BANK, match))


def _rule(
    kind: Kind, pattern: str, is_one: Callable[[re.Match[str]], bool] = _always
) -> tuple[Kind, re.Pattern[str], Callable[[re.Match[str]], bool]]:
    return kind, re.compile(pattern, re.IGNORECASE | re.ASCII), is_one


_KOREA = rf"(?:\+?82{_GAP}(?:\(0\)|0)? ?|\(?0)"
_WORTH_A_LOOK = re.compile(r"\d\d|@|골뱅이|[(\[]at|[공영0] ?[일1]")
_RULES = (
    _rule(
        "email",
        r"(?<![\w.%+-])[\w.%+-]{1,64} ?(?:@|골뱅이|\(at\)|\[at\]) ?"
        r"(?:(?:[a-z\d-]{1,63}\.){1,5}[a-z]{2,24}|(?:네이버|지메일|한메일|다음|네이트)(?:\.com|\.net|닷컴)?)",
    ),
    _rule("phone", rf"(?<!\d)(?<!\d\d-){_KOREA}1[016789]{_GAP}\d{{3,4}}{_GAP}\d{{4}}{_END}"),
    _rule(
        "phone",
        rf"{_START}[공영0] ?[일1] ?[공영0](?:[ .-]{{0,3}}{_SPOKEN}){{8}}(?!\d)",
        # In words, or spaced out digit by digit.
        lambda match: bool(_HANGUL.search(match[0])) or match[0].count(" ") > 6,
    ),
    _rule(
        "card",
        rf"{_OWN_START}(?:\d{{4}}(?:{_GAP}[\d*]{{4}}){{2}}{_GAP}\d{{3,4}}"
        rf"|3\d{{3}}{_GAP}\d{{6}}{_GAP}\d{{4,5}}){_END}",
        _is_card,
    ),
    _rule(
        "resident",
        rf"{_START}(?<![a-z]-)\d\d{_MONTH_DAY}(?:{_GAP}[1-8]\d{{6}}{_END}| ?- ?[1-8][*x]{{6}})",
        _is_resident_number,
    ),
    # A mistyped one is still the user's.
    _rule(
        "resident",
        rf"{_START}\d{{6}}{_GAP}\d{{7}}{_END}",
        lambda match: _is_no_reference(match) and _is_near(_RESIDENT, match),
    ),
    # Landlines, internet phones and relay numbers. 15xx, 16xx, 18xx and 080 numbers are companies'.
    _rule(
        "phone",
        rf"{_START}{_KOREA}(?:2|[3-6][1-5]|70|50\d){_GAP}\d{{3,4}}{_GAP}\d{{4}}{_END}",
        _is_no_reference,
    ),
    _rule("phone", rf"(?<!\d)\+[1-9](?:[ .()-]{{0,2}}\d){{9,13}}{_END}"),
    _rule(
        "phone", rf"{_OWN_START}(?:\([2-9]\d\d\) ?|[2-9]\d\d[-.])\d{{3}}[-.]\d{{4}}{_END}", _is_no_reference
    ),
    _rule("account", rf"{_START}\d{{2,16}}(?:(?: ?- ?|\.)\d{{1,8}}){{0,4}}{_END}", _is_account),
    _rule("account", rf"{_START}\d{{3,6}}(?: \d{{2,8}}){{1,3}}{_END}", _is_account),
    _rule("passport", r"(?<![\w-])m(?:\d{8}|\d{3}[a-z]\d{4})(?![\w-])", _is_no_reference),
    _rule(
        "passport",
        r"(?<![\w-])(?:[a-z]{1,2}[ -]?\d{7,8}|[a-z]\d{3}[a-z]\d{4}|\d{9})(?![\w-]|원)",
        lambda match: _is_no_reference(match) and _is_near(_PASSPORT, match),
    ),
)
