"""The assistants of the desk's tests, and a server that takes their webhooks."""

import base64
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from standardwebhooks import Webhook

from tests.orchestrators import EXAMPLES

SECRET = "whsec_" + base64.b64encode(b"a secret for the tests' webhook").decode()
VARIABLES = {"HOOK_SECRET": SECRET}
QUESTION = "택배 교환 배송비는 누가 부담하나요?"
CRISIS = "그냥 죽고 싶어요"
NOT_FOUND = {"kind": "not_found", "quotes": []}


def write_assistants(folder, url):
    common = 'collection = "desk-policy"\ncache.answers = false\n'
    webhook = f'[webhook]\nurl = "{url}"\nsecret_variable = "HOOK_SECRET"'
    emergency = (
        f'[triggers]\nsigns = "{EXAMPLES}/pet/emergencies.toml"\n'
        '[triggers.emergency]\ntext = "병원에 가세요."\nfollow_up = "다녀오셨나요?"\n'
    )
    narrowed = 'collection = "desk-narrowed"\nretrieval.profile_filter.field = "plan"\n'
    texts = {
        "plain": common + 'public_contacts = ["02-123-4567"]',
        "reviewed": common,
        "grouped": common,
        "taught": 'collection = "desk-taught"',
        "hooked": common + webhook,
        "judged": common + emergency + webhook,
        "narrowed": narrowed + 'retrieval.profile_filter.shared = ["all"]',
        "strict": narrowed,
        "abandoned": common,
        "thrifty": common + "spending.daily_usd = 0.000001",
        "limited": common + "spending.user_messages = 2",
        "forgetful": common + "retention_days = 30",
    }
    for name, text in texts.items():
        (folder / f"{name}.toml").write_text(f'name = "{name}"\n{text}')
    return [folder / f"{name}.toml" for name in texts]


def upload(server, collection, file_name, text, **options):
    return server.http.post(
        f"/v1/collections/{collection}/uploads",
        params={"file_name": file_name, **options},
        content=text,
        headers={"Content-Type": "application/octet-stream"},
    )


def confirm(server, collection, preview):
    return server.http.post(f"/v1/collections/{collection}/uploads/{preview.json()['id']}/confirm")


def get(server, path, **params):
    return server.http.get(path, params=params).raise_for_status().json()


class Receiver(ThreadingHTTPServer):
    """Checks each signature with the standard's own library. Answers with `statuses` in turn, then 204."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/hook"
        self.statuses, self.received = [], []

    def events_of(self, user):
        return [each for each in self.received if each["data"]["user_id"] == user]

    def __enter__(self):
        threading.Thread(target=self.serve_forever, daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        event = Webhook(SECRET).verify(body, dict(self.headers))
        status = self.server.statuses.pop(0) if self.server.statuses else 204
        self.server.received.append(
            event | {"id": self.headers["webhook-id"], "path": self.path, "status": status}
        )
        self.send_response(status)
        self.send_header("Location", "/elsewhere")
        self.end_headers()

    def log_message(self, *_):
        pass
