from tests.orchestrator.http.samples import Sample
from tests.orchestrator.http.samples.desk import uploaded

SAMPLES = {
    "phraseItem": Sample({"title": "제습기 팔아요"}, needs_claude=True),
    "writePhrasings": lambda server: Sample({"documents": 1}, uploaded(server), needs_claude=True),
    "tryMessage": Sample({"message": "배송비는요?"}),
    "checkClaude": Sample(needs_claude=True),
}
