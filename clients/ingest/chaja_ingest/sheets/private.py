"""Columns that a shop keeps for itself. Every hit shows its metadata, so these are not sent unasked."""

import re
from collections.abc import Iterator
from typing import Any

from chaja_ingest.exclusions import name_key
from chaja_ingest.marks import is_marked

_COST = (
    "(?<![회지병학공직사응합치])원가(?![입능족이])"
    "|(매입|사입|입고|공급|도매|납품|수입|정산|발주)(단?가(?!능)|금액|액)|구[매입]단가|^[매사]입$"
    "|^(unit|item|product|purchase|supply|supplier|landed|standard|avg|average)?cost(s|price|peritem|krw|usd)?$"
    "|(purchase|supply|wholesale|buy|buying)(price|cost)|^(cogs|wholesale)$"
)
_MARGIN = (
    "마진|(?<!불)이익(?!배당)|이윤|순수익|^수익[률율금]?$"
    "|margin(?!top|bottom|left|right)|(?<!non)profit|markup"
)
_MEMO = (
    "메모(?![리지장판]|기능)|memo(?!r)|내부용$|비공개(?!여부)|관리용$|^internal$|(비고|참고|사항)내부$"
    "|^(내부|관리자|운영자|운영팀|직원|상담원|사내|md)용?(비고|참고|노트|의견|코멘트|기록|전용|$)"
    "|(staff|internal|admin|private)(note|comment|remark|only)"
)
_SUPPLIER = "(공급|매입|사입|거래|납품|도매|발주)(처(?!리)|업체|사(?![항례]|이트))|협력(사|업체)|supplier"
_PERSON = (
    "담당(자|md|직원)|주민(등록)?번호|계좌번호|생년월일|비밀번호|password"
    "|(고객|주문자|구매자|수령인|수취인|회원)(명(?!칭)|이름|주소)|customer(name|address)"
)
_CONTACT = (
    r"연락처|(전화번호|(휴대폰|핸드폰|휴대전화)(번호)?|이?메일(주소)?)\d?$|^(담당|직통|개인|집)?전화\d?$"
    r"|(?<!head)(?<!ear)(?<!micro)(?<!smart)(?<!^i)phone(number|no|\d)?$|^(tel|mobile|hp)(no|number)?$"
    "|email(address)?$|contact(number|no)?$"
)
_FOR_CUSTOMERS = re.compile(
    "센터|매장|지점|(대표|문의|상담|예약)(?![자원사인]|고객)|^as|support|store|service"
)
_NAMES = [
    (reason, re.compile(pattern))
    for reason, pattern in (
        ("cost", _COST),
        ("margin", _MARGIN),
        ("a staff memo", _MEMO),
        ("a supplier's data", _SUPPLIER),
        ("personal data", _PERSON),
    )
]
_VALUES = [
    (reason, re.compile(pattern))
    for reason, pattern in (
        # A mobile number, or a resident registration number.
        (
            "personal data",
            r"(?<![\w-])(?:(?:0|\+82[- ]?)1[016-9][-. ]?\d{3,4}[-. ]?\d{4}|\d{6}-[1-4]\d{6})(?![\d-])",
        ),
        ("personal data", r"@(?:naver|gmail|daum|hanmail|kakao|nate|hotmail|outlook|icloud|yahoo)\."),
        ("cost or margin", r"(?<![가-힣])(?:원가|매입가|사입가|공급가|마진율?)[은는이]? ?:? ?\d"),
    )
]


def private_name(name: str) -> str:
    """Why a column of this name looks private, or nothing."""
    key = name_key(re.sub(r"(?<=\S) ?\((?:원|%|KRW|USD|₩|\$)\)", "", name))
    if reason := next((reason for reason, pattern in _NAMES if pattern.search(key)), ""):
        return reason
    return "contact data" if re.search(_CONTACT, key) and not _FOR_CUSTOMERS.search(key) else ""


def private_values(values: list[Any]) -> str:
    """Why a column of these values looks private, or nothing. JSON's inner keys count as names."""
    inner = {key for value in values if isinstance(value, dict | list) for key in _keys(value)}
    if reason := next(filter(None, map(private_name, sorted(inner))), ""):
        return reason
    text = "\n".join([str(value) for value in values if isinstance(value, str | dict | list)])
    return next((reason for reason, pattern in _VALUES if pattern.search(text)), "")


def _keys(value: Any) -> Iterator[str]:
    if isinstance(value, dict):
        value = {key: each for key, each in value.items() if not is_marked(key)}
        yield from value
    for each in value.values() if isinstance(value, dict) else value if isinstance(value, list) else ():
        yield from _keys(each)
