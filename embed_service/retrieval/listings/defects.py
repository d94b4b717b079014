"""Recognises that a defect is denied, in a listing (고장 없음) or in a query (고장 안 난)."""

import re

from embed_service.retrieval.text.lexicon import word_set

# Whoever rules out one of these wants a thing that works, and so none of them.
FAULTY = word_set("고장 파손 불량 부품용 깨진 깨짐")

DEFECT = re.compile(
    "고장|파손|불량|하자|기스|흠집|스크래치|찍힘|잔상|번인|침수|깨짐|오염|얼룩|이염|보풀|사용감|수리|사고"
)
DENIED_DEFECTS = re.compile(
    rf"(?:{DEFECT.pattern})(?:(?:이나|나| 및|[,/·])? ?(?:{DEFECT.pattern})){{0,4}}"
    r"(?: ?(?:이력|내역))?[이가은는도]? ?(?:(?:전혀|하나도?|일절|거의) ?)?"
    r"(?:없[가-힣]{0,4}|안 ?[난나났된한][가-힣]{0,3}|[나되하]지 ?않[가-힣]{0,3}|[xX무](?![가-힣a-zA-Z]))"
    rf"|무(?<![가-힣].)(?:{DEFECT.pattern})"
)
