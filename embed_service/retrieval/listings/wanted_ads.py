"""Recognises what a listing asks for, as against what it offers."""

import re

_WANTED = re.compile(
    r"(?<![요청복추연촉강])구(?:해[요용여]|[합함]니|해\s?[봅봐]|하고\s?있|하는\s?중)"
    r"|(?<![가-힣])(?:급구|사요|구해)(?![가-힣])|(?<![공도가기문완])구함(?![가-힣])"
    r"|삽니|살게요|사고\s?싶|찾(?:아요|습니다|고\s?있|는\s?중|아\s?봅니다)|(?<![판\d])매입(?![가-힣](?<![합해하중]))|(?:구매|구입)\s?(?:원|희망|합니다|해요)"
    r"|(?:파실|파시?는|(?<![가-힣])주실|가지신|있으신|(?:판매|교환|나눔|양도)\s?하실)\s?분|필요(?:해요|합니다)|받고\s?싶"
    r"|[(\[]\s?구[매입]\s?[)\]]|나눔\s?(?:받|해\s?주)|(?:있으면|있으시면|계시면)\s?(?:연락|챗|채팅|팔아)"
    r"|\b(?:wanted|wtb|looking for)\b"
)
# Where an offer ends: at a verb of giving, or at a bracket that lists what is wanted for it.
_OFFERED = re.compile(
    r"팝니다|팔아요|팔고|드려요|드립니다|드리고|드림|주고|내놓\w{0,3}|(?=[(\[][^()\[\]]{6,40}[)\]])(?<=..)"
)
_IN_RETURN = r"(?:[와과랑로]|하고)\s?(?:만\s?)?(?:맞?교환|바[꾸꿔꿉꿀])"
_TITLE_REQUEST = re.compile(rf"[가-힣a-z]{{1,24}}[ a-z\d]{{0,12}}{_IN_RETURN}")
_BODY_REQUEST = re.compile(
    rf"{_WANTED.pattern}|{_IN_RETURN}|원해요|원합니다"
    r"|(?:희망|원하는)\s?(?:교환|물품|물건|품목)|교환\s?희망\s?[:품]|검색[용어]\s?:?"
)


def is_wanted_ad(text: str) -> bool:
    return bool(_WANTED.search(text))


def is_a_request(sentence: str) -> bool:
    return bool(_BODY_REQUEST.search(sentence))


def offered_part(title: str) -> str:
    """The title without what it asks for."""
    if wanted := _WANTED.search(title):
        ends = (offer.end() for offer in _OFFERED.finditer(title))
        title = title[: max((end for end in ends if end <= wanted.start()), default=0)]
    return _TITLE_REQUEST.sub(",", title)
