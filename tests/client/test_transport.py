"""Retries and the home's token, through a proxy of the test's own that misbehaves."""

import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import httpx
import pytest
from support.lab import SINE

from ridgelab import Client, RequestRefused, ServerUnreachable
from ridgelab_schemas.home import Home


@pytest.fixture
def proxy(office):
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            server.tokens.append(self.headers["Authorization"])
            body = self.rfile.read(int(self.headers["Content-Length"]))
            reply = httpx.post(office.url + self.path, content=body, headers=dict(self.headers), trust_env=False)
            match server.mishaps.pop() if server.mishaps else None:
                case "drop":
                    return
                case "gateway":
                    self.send_error(502)
                case _:
                    self.send_response(reply.status_code)
                    self.end_headers()
                    self.wfile.write(reply.content)

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.mishaps, server.tokens, server.url = [], [], f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


def test_a_lost_reply_does_not_queue_a_job_twice(office, proxy):
    token = office.add_user()
    proxy.mishaps += ["gateway", "drop", "drop"]
    job = Client(proxy.url, token).submit(SINE)
    assert len(proxy.tokens) == 4
    assert [stored.id for stored in office.client(token).jobs()] == [job.id]


def test_a_refusal_is_not_retried(proxy):
    with pytest.raises(RequestRefused, match="unknown or revoked"):
        Client(proxy.url, "wrong").submit(SINE)
    assert len(proxy.tokens) == 1


def test_the_home_s_token_goes_only_to_the_home_s_live_server(proxy, tmp_path, monkeypatch):
    monkeypatch.setenv("RIDGELAB_HOME", str(tmp_path))
    monkeypatch.delenv("RIDGELAB_URL", raising=False)
    monkeypatch.delenv("RIDGELAB_TOKEN", raising=False)
    (tmp_path / "token").write_text("secret\n")
    (tmp_path / "url").write_text(proxy.url)
    with pytest.raises(ServerUnreachable, match="No server is running"):
        Client().submit(SINE)
    with Home().advertise("http://127.0.0.1:1"), pytest.raises(ServerUnreachable, match="RIDGELAB_TOKEN"):
        Client(proxy.url).submit(SINE)
    assert proxy.tokens == []
    with Home().advertise(proxy.url), pytest.raises(RequestRefused):
        Client().submit(SINE)
    assert proxy.tokens == ["Bearer secret"]
