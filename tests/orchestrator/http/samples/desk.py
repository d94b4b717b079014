"""These change the collection of the assistant `sampled`, which no other test reads."""

from tests.orchestrator.http.samples import Sample

NAME = COLLECTION = "sampled"
PLACE = {"name": NAME, "collection": COLLECTION}
FILE = "# 규정\n\n## 배송비\n\n배송비는 보내는 사람이 냅니다.\n".encode()
SECTION = "규정.md#배송비"


def previewed(server):
    path, headers = f"/v1/collections/{COLLECTION}/uploads", {"Content-Type": "application/octet-stream"}
    preview = server.http.post(path, params={"file_name": "규정.md"}, content=FILE, headers=headers)
    return PLACE | {"upload_id": preview.raise_for_status().json()["id"]}


def uploaded(server):
    upload_id = previewed(server)["upload_id"]
    server.http.post(f"/v1/collections/{COLLECTION}/uploads/{upload_id}/confirm").raise_for_status()
    return PLACE | {"id": SECTION, "source": "규정.md"}


def unanswered(server, question):
    uploaded(server)
    files = f"/v1/collections/{COLLECTION}/files"
    for file in server.http.get(files).json()["files"]:
        server.http.delete(files, params={"source": file["source"]})
    assert server.ask(NAME, question)["reason"] == "not_found"
    uploaded(server)
    return [server.http.get(f"/v1/assistants/{NAME}/unanswered").json()["questions"][0]["id"]]


def written(server, question):
    body = {"ids": unanswered(server, question), "text": "네, 됩니다."}
    lesson = server.http.post(f"/v1/assistants/{NAME}/unanswered/answer", json=body)
    return PLACE | {"id": lesson.raise_for_status().json()["section"]["id"]}


def of_a_reply(server):
    return {"reply_id": server.send("shop", "c-1", "u-1", "배송비는요?")["id"]}


SAMPLES = {
    "previewUpload": Sample(FILE, PLACE | {"file_name": "규정.md"}),
    "confirmUpload": lambda server: Sample(values=previewed(server)),
    "discardUpload": lambda server: Sample(values=previewed(server)),
    "listFiles": lambda server: Sample(values=uploaded(server)),
    "deleteFile": lambda server: Sample(values=uploaded(server)),
    "getSection": lambda server: Sample(values=uploaded(server)),
    "changePins": lambda server: Sample({"add": ["택배비 누가 내요"]}, uploaded(server)),
    "editWrittenAnswer": lambda server: Sample({"title": "제목", "text": "본문"}, written(server, "뷁뷁")),
    "deleteWrittenAnswer": lambda server: Sample(values=written(server, "꿻꿻")),
    "pickSection": lambda server: Sample({"ids": unanswered(server, "쒫쒫"), "section_id": SECTION}, PLACE),
    "writeAnswer": lambda server: Sample({"ids": unanswered(server, "뛟뛟"), "text": "됩니다."}, PLACE),
    "dismissUnanswered": lambda server: Sample({"ids": unanswered(server, "쀍쀍")}, PLACE),
    "deleteUnanswered": lambda server: Sample(values=PLACE | {"question_id": unanswered(server, "쮋쮋")[0]}),
    "giveFeedback": lambda server: Sample({"thumb": "up"}, of_a_reply(server)),
}
