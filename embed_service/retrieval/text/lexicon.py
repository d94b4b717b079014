"""Words and syllables that are grammar rather than content."""


def word_set(text: str) -> frozenset[str]:
    return frozenset(text.split())


# Searched for like any word, but they say nothing of what a query is about.
FILLERS = word_set("""
    하 되 있 없 같 어떻 그렇 이렇 어떻게 어찌 왜 언제 얼마 얼마나 좀 잘 안 못 더 다 또 너무 정말 진짜
    혹시 그냥 많이 알 알리 궁금 싶 a about am an and any are as at be been but by can could did do does
    for from had has have how i if in is it its me my no not of on or s should so t that the their there
    they this to was we were what when where which who why will with would you your
""")

# The commonest last syllables of an inflected word.
PARTICLES = word_set("은 는 이 가 을 를 의 에 와 과 랑 로 도 만 요")
VERB_ENDS = word_set("다 요 까 죠 야 줘 어 아 해 지 마 자 라 고 면 서 게 래 니 냐 나 데 돼 봐 놔 켜 오")
