"""Bedrock's and Vertex's wire formats on 127.0.0.1, in front of the scripted Claude."""

import base64
import json
import re
import struct
import threading
import zlib
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote

import httpx

from tests.scripted_claude import API_KEY

_BEDROCK = re.compile(
    r"/model/(?:global|us)\.anthropic\.(.+?)(?:-\d{8}-v1:0)?/invoke(-with-response-stream)?"
)
_VERTEX = re.compile(
    r"/v1/projects/shop/locations/global/publishers/anthropic/models/(.+?)(?:@\d{8})?:(?:raw|(streamRaw))Predict"
)


class Cloud(ThreadingHTTPServer):
    def __init__(self, claude):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.claude = httpx.Client(
            base_url=claude.url, headers={"Authorization": f"Bearer {API_KEY}"}, trust_env=False, verify=False
        )
        # (path, Authorization, body)
        self.requests = []
        # From a request's body to None, or to (status, headers, JSON) to send in place of Claude's reply.
        self.override = lambda body: None

    def environment(self, provider):
        """Credentials and the address are explicit, so that no SDK looks for any."""
        url = f"http://127.0.0.1:{self.server_port}"
        return {"CHAJA_CLAUDE_PROVIDER": provider, "CHAJA_AUTO_PHRASINGS_LIMIT": "0"} | {
            "bedrock": {
                "ANTHROPIC_BEDROCK_BASE_URL": url,
                "AWS_REGION": "ap-northeast-2",
                "AWS_ACCESS_KEY_ID": "DUMMYKEY",
                "AWS_SECRET_ACCESS_KEY": "dummy-secret",
                "AWS_BEARER_TOKEN_BEDROCK": "",
                "AWS_EC2_METADATA_DISABLED": "true",
            },
            "vertex": {
                "ANTHROPIC_VERTEX_BASE_URL": f"{url}/v1",
                "ANTHROPIC_VERTEX_PROJECT_ID": "shop",
                "CLOUD_ML_REGION": "global",
                "CLOUDSDK_AUTH_ACCESS_TOKEN": "dummy-token",
            },
        }[provider]


@contextmanager
def running_cloud(claude):
    with Cloud(claude) as cloud, cloud.claude:
        threading.Thread(target=cloud.serve_forever, args=(0.05,), daemon=True).start()
        yield cloud
        cloud.shutdown()


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        path, body = unquote(self.path), json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append((path, self.headers["Authorization"], body))
        route = _BEDROCK.fullmatch(path) or _VERTEX.fullmatch(path)
        if reply := self.server.override(body) if route else (404, {}, {"message": "no such path"}):
            status, headers, content = reply
            return self._send(status, "application/json", json.dumps(content).encode(), headers)
        fields = {name: value for name, value in body.items() if name != "anthropic_version"}
        reply = self.server.claude.post(
            "/v1/messages", json=fields | {"model": route[1], "stream": bool(route[2])}
        )
        if route.re is _BEDROCK and route[2] and reply.is_success:
            frames = map(_frame, re.findall(r"^data: (.*)", reply.text, re.MULTILINE))
            return self._send(200, "application/vnd.amazon.eventstream", b"".join(frames))
        return self._send(reply.status_code, reply.headers["Content-Type"], reply.content)

    def _send(self, status, content_type, content, headers=None):
        self.send_response(status)
        for name, value in {
            "Content-Type": content_type,
            "Content-Length": len(content),
            **(headers or {}),
        }.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *_):
        pass


def _frame(event):
    """One message of AWS's binary event stream."""
    payload = json.dumps({"bytes": base64.b64encode(event.encode()).decode()}).encode()
    headers = b"".join(
        bytes([len(name)]) + name + b"\x07" + struct.pack(">H", len(value)) + value
        for name, value in {b":message-type": b"event", b":event-type": b"chunk"}.items()
    )
    lengths = struct.pack(">II", 16 + len(headers) + len(payload), len(headers))
    message = lengths + struct.pack(">I", zlib.crc32(lengths)) + headers + payload
    return message + struct.pack(">I", zlib.crc32(message))
