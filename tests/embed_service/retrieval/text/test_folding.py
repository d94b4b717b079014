import os
import subprocess
import sys

import pytest

from embed_service.retrieval.analysis import analyse
from embed_service.retrieval.text.folding import fold
from tests.embed_service.retrieval.building import keyword_search, snapshot_of


@pytest.mark.parametrize(
    ("typed", "wanted", "other"),
    [
        ("영화 관람권 2만원", "영화 관람권 20,000원|", "영화 관람권 2,000원|"),
        ("식사권 35000원", "식사권 3만 5천원|", "식사권 3만원|"),
        ("칠만원 식사권", "7만 원 식사권|", "3만원 식사권|"),
        ("1.5만원 쿠폰", "쿠폰 만오천원|", "쿠폰 1만원|"),
        ("만원권", "상품권 10,000원권|", "상품권 5,000원권|"),
        ("상품권 오만원", "상품권 5만원권|", "상품권 15만원|"),
        ("회원권 두 달", "2개월 회원권|", "3개월 회원권|"),
        ("3개월 회원권", "회원권 석달|", "회원권 1달|"),
        ("의자 4개", "의자 네 개|", "의자 두 개|"),
        ("삼개월 회원권", "3개월 회원권|", "6개월 회원권|"),
        ("AS 신청", "A/S 맡기기|", "교환 맡기기|"),
        ("에이에스", "A/S 맡기기|", "교환 맡기기|"),
        ("r&d", "RD 센터|", "R 언어|"),
        ("M 셔츠", "S/M 셔츠|", "L 셔츠|"),
        ("wifi", "Wi-Fi 설정|", "유선 설정|"),
        ("Wi-Fi", "WiFi 설정|", "유선 설정|"),
        ("C# 입문", "C# 입문 교재 한 권|", "C 입문|"),
        ("C 입문", "C 입문 교재 한 권|", "C++ 입문|"),
        ("S21+", "S21+ 자급제 팝니다|", "S21|"),
        ("이용 약관", "利用 約款|", "약관 동의|"),
        ("不動産", "부동산 중개|", "자동차 중개|"),
        ("상의", "상·하의 세트|", "하의 세트|"),
        ("중학교", "초ㆍ중ㆍ고등학교 안내|", "고등학교 안내|"),
    ],
)
def test_one_thing_is_found_however_it_is_written(typed, wanted, other):
    found, _ = keyword_search(snapshot_of([other, wanted, "원목 책장|"]), typed, listings=False)
    assert found[0] == wanted


@pytest.mark.parametrize(
    "text",
    [
        "사원 모집",
        "만일 천장이 새면",
        "엔진 오일",
        "물·커피",
        "1+1 행사",
        "제3조 5항",
        "네 개인 정보",
        "5달러",
    ],
)
def test_words_that_only_look_like_numbers_or_signs_stay(text):
    assert fold(text) == text


def test_another_process_gives_the_same_analysis():
    code = "from embed_service.retrieval.analysis import analyse; print(analyse('LG 냉장고 2대', '깨끗해요'))"
    env = os.environ | {"PYTHONHASHSEED": "7", "PYTHONUTF8": "1"}
    printed = subprocess.check_output([sys.executable, "-c", code], env=env, encoding="utf-8")
    assert printed.strip() == str(analyse("LG 냉장고 2대", "깨끗해요"))
