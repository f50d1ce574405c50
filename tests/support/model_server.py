"""A scripted model on loopback. It speaks all three dialects, and refuses what real providers refuse."""

import json
import socket
import sys
import threading
import time
from collections import deque
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

from tests.support.model_requests import DIALECTS, Malformed, Received
from tests.support.model_streams import STREAMS, Say

__all__ = ["Fail", "ModelServer", "Raw", "Say"]

DEADLINE = 60


@dataclass
class Fail:
    """An HTTP error. A `body` that is text becomes the message of a JSON error."""

    status: int
    body: str | bytes | dict | list = "It failed."
    headers: dict = field(default_factory=dict)


@dataclass
class Raw:
    """Bytes sent as they are, `piece` at a time. `cut` drops the connection before the body's end."""

    body: bytes
    status: int = 200
    headers: dict = field(default_factory=dict)
    piece: int = 1 << 16
    cut: bool = False


class ModelServer(ThreadingHTTPServer):
    request_queue_size = 256

    def __init__(self, tls=None):
        super().__init__(("127.0.0.1", 0), _Handler)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self.server_port}/v1"
        self.respond = lambda request: "ok"  # Asked once the script is empty.
        self.window = 1_000_000  # As listed; None lists no size.
        self.pages = {}  # What a path outside the dialects answers: JSON, or a function that returns it.
        self.requests, self.refused, self.visited, self.connections = [], [], [], []
        self.signed = {}  # For each signature given out: its dialect, its model and its reasoning.
        self.closing = threading.Event()
        self._script = deque()
        self._arrived = threading.Condition()

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *error):
        self.closing.set()
        self.shutdown()
        self.server_close()
        self.hang_up()
        assert not self.refused, f"the model was sent malformed requests: {self.refused}"

    def script(self, *replies):
        """Add replies, one for each request to come: text, `Say`, `Fail` or `Raw`."""
        self._script.extend(replies)

    def wait_for(self, count):
        """Wait until `count` requests have come, and return the last of those."""
        with self._arrived:
            came = self._arrived.wait_for(lambda: len(self.requests) >= count, DEADLINE)
        assert came, f"only {len(self.requests)} of {count} requests came; refused: {self.refused}"
        return self.requests[count - 1]

    def hang_up(self):
        for connection in self.connections:
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)

    def answer(self, request):
        try:
            request.check(self.signed)
        except Malformed as fault:
            self.refused.append(str(fault))
            return Fail(400, str(fault))
        with self._arrived:
            reply = self._script.popleft() if self._script else None
            self.requests.append(request)
            self._arrived.notify_all()
        return self.respond(request) if reply is None else reply

    def handle_error(self, request, client_address):
        if not isinstance(sys.exception(), OSError):  # Clients hang up mid-reply on purpose.
            super().handle_error(request, client_address)


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *args):
        pass

    def setup(self):
        super().setup()
        self.server.connections.append(self.connection)

    def do_GET(self):
        path = urlsplit(self.path).path
        self.server.visited.append(path)
        listing = {"data": [{"id": "scripted", "max_model_len": self.server.window}]}
        pages = self.server.pages
        page = pages.get(self.path) or pages.get(path, listing if path.endswith("/v1/models") else None)
        page = page() if callable(page) else page
        self._send(Raw(json.dumps(page).encode(), 404 if page is None else 200), "application/json")

    def do_POST(self):
        raw = self.rfile.read(size := int(self.headers.get("Content-Length", 0)))
        if len(raw) < size:
            raise ConnectionResetError  # The client was stopped or killed while it sent.
        dialect = DIALECTS.get(self.path.split("?")[0].partition("/v1/")[2])
        if dialect is None:
            self.do_GET()
            return
        request = Received(dialect, self.path, {k.lower(): v for k, v in self.headers.items()}, raw)
        match self.server.answer(request):
            case Fail(status, body, headers):
                body = {"error": {"message": body}} if isinstance(body, str) else body
                body = body if isinstance(body, bytes) else json.dumps(body).encode()
                self._send(Raw(body, status, headers), "application/json")
            case Raw() as reply:
                self._send(reply, "text/event-stream")
            case reply:
                self._stream(request, Say(reply) if isinstance(reply, str) else reply)

    def _stream(self, request, say):
        self._start(200, {"Content-Type": "text/event-stream"})
        ready = []  # One chunk for each event, as real servers send, but no more writes than need be.
        for event in STREAMS[request.dialect](request, say, self.server.signed):
            if event:
                ready.append(_chunk(event))
            if say.gap or (say.hold and not event):
                self.wfile.write(b"".join(ready))
                ready.clear()
                time.sleep(say.gap)
            while not event and say.hold and not say.hold.wait(0.05):
                if self.server.closing.is_set():
                    return
        self.wfile.write(b"".join(ready) + _chunk(b""))

    def _send(self, reply, content_type):
        self._start(reply.status, {"Content-Type": content_type} | reply.headers)
        for start in range(0, len(reply.body), reply.piece):
            self.wfile.write(_chunk(reply.body[start : start + reply.piece]))
        if reply.cut:
            self.close_connection = True
        else:
            self.wfile.write(_chunk(b""))

    def _start(self, status, headers):
        self.send_response(status)
        for name, value in (headers | {"Transfer-Encoding": "chunked"}).items():
            self.send_header(name, value)
        self.end_headers()


def _chunk(data):
    return b"%x\r\n%s\r\n" % (len(data), data)
