"""One connection to the daemon."""

from __future__ import annotations

import _socket  # `socket` adds enums and selectors, for a tenth of the time that `lc ask` takes.
import os
from collections import deque
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any, Self

from lc_client.errors import ClientError, Disconnected, RemoteError, Unresponsive
from lc_shared import PROTOCOL, __version__, address, errors, folders, framing

if TYPE_CHECKING:
    from lc_shared.events import Event

GONE = "The daemon has gone. Your work is saved: see `lc ls`, and go on with `lc resume`."
HUNG = "The daemon does not answer. End it with `lc daemon stop --now`, then go on with `lc resume --all`."
HELLO_SECONDS = 20


class Client:
    """Connects, starting the daemon unless `start` is false. One thread may send while another receives.

    Runs that this client starts use its `cwd`, `env` and umask. A read that takes longer than `timeout`
    seconds raises TimeoutError.
    """

    def __init__(
        self,
        *,
        cwd: str | os.PathLike[str] | None = None,
        env: Mapping[str, str] | None = None,
        start: bool = True,
        timeout: float | None = None,
    ) -> None:
        env = os.environ if env is None else env
        self.state = folders.state_folder(env)
        self._last_id = 0
        hello = _hello(cwd, env)
        for attempts_left in reversed(range(5)):
            self._socket = self._connect(env, start)
            self._socket.settimeout(timeout or HELLO_SECONDS)
            self._decoder = framing.Decoder()
            self._inbox: deque[dict[str, Any]] = deque()
            try:
                self.id: str = self.call("hello", **hello)["client"]
                self._socket.settimeout(timeout)
                return
            except TimeoutError:
                self.close()
                raise Unresponsive(HUNG) from None
            except (Disconnected, RemoteError) as error:
                self.close()
                leaving = isinstance(error, Disconnected) or error.code == errors.MAKING_WAY
                if not (leaving and attempts_left):
                    raise

    def call(self, method: str, /, **params: Any) -> Any:
        """Send a request and return its result. Events that come first are kept for `events`."""
        wanted, others = self.request(method, **params), []
        try:
            while (message := self.receive()).get("id", 0) not in (wanted, None):
                others.append(message)
        finally:
            self._inbox.extendleft(reversed(others))
        return result_of(message)

    def events(self) -> Iterator[Event]:
        """The events of every session that this client is subscribed to, as they come."""
        while True:
            if (message := self.receive()).get("method") == "event":
                yield message["params"]

    def request(self, method: str, /, **params: Any) -> int:
        """Send a request without waiting, and return the id that its response will have."""
        self._last_id += 1
        self.send({"jsonrpc": "2.0", "id": self._last_id, "method": method, "params": params})
        return self._last_id

    def send(self, message: object) -> None:
        try:
            self._socket.sendall(framing.encode(message))
        except framing.FrameError as error:
            raise ClientError(str(error)) from None
        except ConnectionError:
            raise Disconnected(GONE) from None

    def receive(self) -> dict[str, Any]:
        """The next JSON-RPC message: a response, or an `event` notification."""
        while not self._inbox:
            self._read()
        return self._inbox.popleft()

    def receive_ready(self) -> list[dict[str, Any]]:
        """For an event loop: call it when `pending`, or when `fileno` is readable. It may be empty."""
        if not self._inbox:
            self._read()
        messages = list(self._inbox)
        self._inbox.clear()
        return messages

    @property
    def pending(self) -> bool:
        return bool(self._inbox)

    def fileno(self) -> int:
        return self._socket.fileno()

    def close(self) -> None:
        self._socket.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _read(self) -> None:
        try:
            chunk = self._socket.recv(1 << 18)
        except ConnectionError:
            chunk = b""
        if not chunk:
            raise Disconnected(GONE)
        try:
            self._inbox.extend(self._decoder.feed(chunk))
        except framing.FrameError as error:
            raise ClientError(f"The daemon's reply cannot be read. {error}") from None

    def _connect(self, env: Mapping[str, str], start: bool) -> _socket.socket:
        if connection := dial(self.state):
            return connection
        if not start:
            raise Disconnected("The daemon is not running.")
        from lc_client.launch import launch

        return launch(self.state, env, dial)


def call(method: str, /, **params: Any) -> Any:
    """One request, on a connection of its own."""
    with Client() as client:
        return client.call(method, **params)


def result_of(response: dict[str, Any]) -> Any:
    if error := response.get("error"):
        raise RemoteError(error["code"], error["message"])
    return response["result"]


def dial(state: str) -> _socket.socket | None:
    path = address.socket_path(state)
    connection = _socket.socket(_socket.AF_UNIX, _socket.SOCK_STREAM)
    try:
        connection.connect(path)
    except OSError:
        connection.close()
        return None
    # The first message holds the whole environment, keys and all.
    if address.peer_uid(connection) != os.getuid():
        connection.close()
        raise ClientError(f"{path} is served by another user. Set LCAGENT_HOME to a folder of your own.")
    return connection


def _hello(cwd: str | os.PathLike[str] | None, env: Mapping[str, str]) -> dict[str, Any]:
    try:
        directory = os.getcwdb() if cwd is None else os.fsencode(os.path.realpath(cwd))
    except FileNotFoundError:
        raise ClientError("The current directory no longer exists. Change to one that does.") from None
    umask = os.umask(0o077)
    os.umask(umask)
    variables = {os.fsencode(name): os.fsencode(value) for name, value in env.items()}
    return {"protocol": PROTOCOL, "version": __version__, "cwd": directory, "env": variables, "umask": umask}
