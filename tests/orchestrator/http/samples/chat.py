from tests.orchestrator.http.samples import Sample

QUESTION = "택배 배송비는 누가 내나요?"

READ_KEY = {"ask", "listAssistants"}
SAMPLES = {
    "ask": Sample({"message": QUESTION, "history": [{"role": "user", "content": "안녕"}]}),
    "sendMessage": Sample({"message": QUESTION, "user_id": "u-1"}),
    "preview": Sample({"message": QUESTION}),
}
