"""Why a download failed, against a stand-in for the Hub on the loopback interface."""

import json
import os
import socket
import subprocess
import sys
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import pytest

REFUSALS = {
    "gated": (403, "GatedRepo"),
    "missing": (401, "RepoNotFound"),
    "busy": (429, ""),
    "broken": (500, ""),
}
SCRIPT = """
import sys, time
time.sleep = lambda seconds: None  # the client backs off between its tries
from earwitness.errors import ModelError
from earwitness.runtime.hub import locate
for name in sys.argv[1:]:
    try:
        locate(f"someone/{name}", ["*.json"], lambda folder: False)
    except ModelError as error:
        print(error)
"""


class Hub(BaseHTTPRequestHandler):
    def do_GET(self):
        """As on the real Hub, a gated repository may be listed, and only its files are refused."""
        file = {"type": "file", "path": "config.json", "rfilename": "config.json", "size": 2, "oid": "b" * 40}
        listing = [file] if "/tree/" in self.path else {"id": "someone/gated", "sha": "a" * 40, "siblings": [file]}
        status, code = next((answer for name, answer in REFUSALS.items() if name in self.path), (404, ""))
        if self.path.startswith("/api/models/someone/gated"):
            status, code = 200, ""
        body = json.dumps(listing if status == 200 else {}).encode()
        self.send_response(status)
        self.send_header("X-Error-Code", code)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(body)

    do_HEAD = do_GET

    def log_message(self, *_):
        pass


@pytest.fixture
def errors(tmp_path):
    def run(port, *names, offline="0"):
        environment = {key: value for key, value in os.environ.items() if not key.startswith("HF_")}
        environment |= {"HF_HOME": str(tmp_path), "HF_ENDPOINT": f"http://127.0.0.1:{port}", "HF_HUB_OFFLINE": offline}
        environment |= {"no_proxy": "127.0.0.1", "NO_PROXY": "127.0.0.1"}
        command = [sys.executable, "-c", SCRIPT, *names]
        return subprocess.run(command, env=environment, capture_output=True, text=True, check=True).stdout.splitlines()

    return run


def test_a_refusal_keeps_its_cause(errors):
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as hub:
        Thread(target=hub.serve_forever, daemon=True).start()
        gated, missing, busy, broken = errors(hub.server_port, *REFUSALS)
        hub.shutdown()
    assert "someone/gated is gated" in gated
    assert "no such repository" in missing
    assert "rate limit" in busy
    assert "error 500" in broken


@pytest.mark.parametrize(("offline", "cause"), [("0", "check the connection"), ("1", "HF_HUB_OFFLINE is set")])
def test_no_connection(errors, offline, cause):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        (message,) = errors(deaf.getsockname()[1], "model", offline=offline)
    assert cause in message
