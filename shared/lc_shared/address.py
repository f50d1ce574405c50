"""The daemon's socket and lock, which follow from the state folder alone."""

import _socket
import os
import sys

_LONGEST = 100  # sun_path holds 104 bytes on macOS and 108 on Linux.


def socket_path(state: str, name: str = "daemon") -> str:
    path = os.path.join(state, f"{name}.sock")
    if len(os.fsencode(path)) <= _LONGEST:
        return path
    import hashlib

    return f"/tmp/lc-{os.getuid()}/{hashlib.sha256(os.fsencode(path)).hexdigest()[:24]}.sock"


def lock_path(state: str) -> str:
    """The file that a daemon keeps locked for as long as it lives, with its process id inside."""
    return os.path.join(state, "daemon.lock")


def log_path(state: str) -> str:
    return os.path.join(state, "daemon.log")


def make_private(folder: str) -> None:
    """Create `folder` for this user alone, and refuse one that someone else has planted."""
    os.makedirs(folder, mode=0o700, exist_ok=True)
    if {os.lstat(folder).st_uid, os.stat(folder).st_uid} != {os.getuid()}:
        raise PermissionError(f"{folder} belongs to another user")
    os.chmod(folder, 0o700)


def peer_pid(connection: _socket.socket) -> int:
    """The process that last called `listen` on the socket at the other end."""
    if sys.platform == "linux":
        credentials = connection.getsockopt(_socket.SOL_SOCKET, _socket.SO_PEERCRED, 12)
    else:
        credentials = connection.getsockopt(0, 2, 4)  # SOL_LOCAL, LOCAL_PEERPID
    return int.from_bytes(credentials[:4], sys.byteorder)


def peer_uid(connection: _socket.socket) -> int:
    """The user at the other end of a Unix socket, as the kernel knows it."""
    if sys.platform == "linux":
        credentials = connection.getsockopt(_socket.SOL_SOCKET, _socket.SO_PEERCRED, 12)  # struct ucred
    else:
        credentials = connection.getsockopt(0, 1, 76)  # SOL_LOCAL, LOCAL_PEERCRED: struct xucred
    return int.from_bytes(credentials[4:8], sys.byteorder)
