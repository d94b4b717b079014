import re
import unicodedata

from service_kit.hangul import compose, decompose, starting_with

SYLLABLES = "".join(map(chr, range(ord("가"), ord("힣") + 1)))


def test_every_syllable_comes_apart_as_unicode_says_and_back():
    for syllable in SYLLABLES:
        letters = decompose(syllable)
        names = [unicodedata.name(jamo).split()[-1] for jamo in unicodedata.normalize("NFD", syllable)]
        assert [unicodedata.name(letter).split()[-1] for letter in letters if letter] == names
        assert compose(*letters) == syllable


def test_a_pattern_matches_just_the_syllables_that_start_so():
    for start in [("ㅈ",), ("ㅎ",), ("ㅌ", "ㅗ")]:
        expected = [each for each in SYLLABLES if decompose(each)[: len(start)] == start]
        assert re.findall(starting_with(*start), SYLLABLES) == expected
