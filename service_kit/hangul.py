"""Hangul syllables as letters (The Unicode Standard, "Conjoining Jamo Behavior")."""

# In Unicode's order.
INITIALS = "ㄱㄲㄴㄷㄸㄹㅁㅂㅃㅅㅆㅇㅈㅉㅊㅋㅌㅍㅎ"
VOWELS = "ㅏㅐㅑㅒㅓㅔㅕㅖㅗㅘㅙㅚㅛㅜㅝㅞㅟㅠㅡㅢㅣ"
FINALS = "ㄱㄲㄳㄴㄵㄶㄷㄹㄺㄻㄼㄽㄾㄿㅀㅁㅂㅄㅅㅆㅇㅈㅊㅋㅌㅍㅎ"
_ENDINGS = ("", *FINALS)


def decompose(syllable: str) -> tuple[str, str, str]:
    """한 gives ㅎ, ㅏ and ㄴ. The final is empty if there is none."""
    rest, final = divmod(ord(syllable) - ord("가"), len(_ENDINGS))
    initial, vowel = divmod(rest, len(VOWELS))
    return INITIALS[initial], VOWELS[vowel], _ENDINGS[final]


def compose(initial: str, vowel: str, final: str = "") -> str:
    start = INITIALS.index(initial) * len(VOWELS) + VOWELS.index(vowel)
    return chr(ord("가") + start * len(_ENDINGS) + _ENDINGS.index(final))


def starting_with(initial: str, vowel: str = "") -> str:
    """A regex for any syllable that starts with these letters."""
    return f"[{compose(initial, vowel or VOWELS[0])}-{compose(initial, vowel or VOWELS[-1], FINALS[-1])}]"
