"""The small process that starts a session's commands, inside the sandbox or outside it.

It is sent to a bare interpreter compiled, so it imports little, and of lc only the tracer. Its stdin is a
socket to the daemon. When that closes, however the daemon ended, it kills all that it started.

A request is a length and a marshalled tuple. A report is three integers: its kind, a command's
number and a value. The daemon trusts nothing in a report beyond that, since it comes from the sandbox.
"""

import _signal  # type: ignore[import-not-found]  # `signal` and `socket` would double the start-up time.
import _socket
import ctypes
import marshal
import os
import select
import struct
import sys

from lc_daemon.workspace.tracer_program import (
    INCOMPLETE,
    MAX_BYTES,
    SECCOMP,
    SECCOMP_FLAGS,
    Tracer,
    notes,
    seccomp_filter,
)

READY = b"\0ready\0"
REPORT = struct.Struct("iii")
EXITED, GONE, EMPTY = range(3)  # The shell has exited; all that it started has; nothing at all is left.
LINUX = sys.platform == "linux"
LANDLOCK_SCOPES, LANDLOCK_SOCKETS = 6, 9  # The versions that can bar abstract and named Unix sockets.
LANDLOCK_CREATE, LANDLOCK_ADD_RULE, LANDLOCK_RESTRICT = 444, 445, 446  # System calls that libc lacks.
SPAWN_FLAGS = 4 | 8 | (0x80 if LINUX else 0x400)  # POSIX_SPAWN_SETSIGDEF, _SETSIGMASK and _SETSID.

libc = ctypes.CDLL(None, use_errno=True)


class Spawner:
    def __init__(self, tracer: Tracer | None) -> None:
        self.tracer = tracer
        self.traces: dict[int, tuple[int, bytes]] = {}  # The file for notes and the workspace, by number.
        self.daemon = _socket.socket(fileno=0)
        self.shells: dict[int, int] = {}  # Numbers, by pid.
        self.sessions: dict[int, int] = {}  # Numbers, by the pid that their shell has or had.
        self.latest = 0
        self.nothing = os.open("/dev/null", os.O_RDONLY)

    def serve(self) -> None:
        woken, wake = os.pipe()
        os.set_blocking(wake, False)
        _signal.set_wakeup_fd(wake, warn_on_full_buffer=False)
        _signal.signal(_signal.SIGCHLD, lambda *_: None)
        # A command's `pkill python` is not meant for this process.
        _signal.signal(_signal.SIGTERM, lambda *_: None)
        _signal.signal(_signal.SIGINT, lambda *_: None)
        self.daemon.sendall(READY)
        sources = [0, woken, *([self.tracer.listener] if self.tracer else [])]
        while True:
            # Only Linux hands orphans to this process. Elsewhere their end sends no signal.
            ready = select.select(sources, [], [], 1 if self.sessions else None)[0]
            if self.tracer and self.tracer.listener in ready:
                self.trace(self.tracer)
                if len(ready) == 1:
                    continue
            if woken in ready:
                os.read(woken, 4096)
            if 0 in ready:
                self.obey()
            self.reap()

    def obey(self) -> None:
        header, attached, _, _ = self.daemon.recvmsg(4, _socket.CMSG_SPACE(12))
        size = int.from_bytes(header + self.receive(4 - len(header)), "big")
        match marshal.loads(self.receive(size)):
            case ("start", number, argv, waits, env, cwd, umask, workspace):
                stdin, output, *traces = descriptors = memoryview(attached[0][2]).cast("i")
                for descriptor in descriptors:
                    os.set_inheritable(descriptor, False)
                for trace in traces:
                    os.write(trace, b"" if self.tracer else INCOMPLETE)
                    self.traces[number] = trace, workspace
                os.umask(umask)
                self.start(number, argv, env, cwd, stdin if waits else self.nothing, output)
                os.close(stdin)
                os.close(output)
            case ("signal", number, signal, pipe):
                session = next((pid for pid, its in self.sessions.items() if its == number), None)
                signal_command(session, signal, pipe)

    def trace(self, tracer: Tracer) -> None:
        try:
            id, pid, *call = tracer.receive()
            try:
                trace, workspace = self.traces[self.owner(pid)]
                if os.lseek(trace, 0, os.SEEK_CUR) < MAX_BYTES and (new := notes(workspace, pid, *call)):
                    os.write(trace, new)
            finally:
                tracer.let_through(id)
        except (OSError, KeyError):
            pass  # The process has been killed, or has outlived its command.

    def owner(self, pid: int) -> int:
        """The number of the command that `pid` belongs to. An orphan is taken for the latest's."""
        while pid > 1:
            if (session := os.getsid(pid)) in self.sessions:
                return self.sessions[session]
            pid = parent_of(pid)
        return self.latest

    def receive(self, size: int) -> bytes:
        data = b""
        while len(data) < size:
            if not (chunk := self.daemon.recv(size - len(data))):
                raise ConnectionError
            data += chunk
        return data

    def start(
        self, number: int, argv: list[bytes], env: dict[bytes, bytes], cwd: bytes, stdin: int, output: int
    ) -> None:
        self.latest = number
        try:
            os.chdir(cwd)
            pid = spawn(argv, env, [stdin, output, output])
            self.shells[pid] = self.sessions[pid] = number
        except (OSError, ValueError) as error:
            try:  # noqa: SIM105  # Importing contextlib would slow the start.
                os.write(output, f"The command could not start: {error}\n".encode(errors="replace"))
            except BrokenPipeError:
                pass  # It was to wait for a command, and is no longer wanted.
            self.daemon.sendall(REPORT.pack(EXITED, number, 126) + REPORT.pack(GONE, number, 0))
        finally:
            os.chdir("/")

    def reap(self) -> None:
        reports, children = [], True
        try:
            while (ended := os.waitpid(-1, os.WNOHANG))[0]:
                if ended[0] in self.shells:
                    code = os.waitstatus_to_exitcode(ended[1])
                    reports.append((EXITED, self.shells.pop(ended[0]), code if code >= 0 else 128 - code))
        except ChildProcessError:
            children = False
        for session in self.sessions.keys() - self.shells.keys():
            if (LINUX and not children) or not signal_command(session, 0):
                reports.append((GONE, self.sessions.pop(session), 0))
        for number in self.traces.keys() - self.sessions.values():
            os.close(self.traces.pop(number)[0])
        if not children and not self.sessions:
            reports.append((EMPTY, self.latest, 0))
        if reports:
            self.daemon.sendall(b"".join(REPORT.pack(*report) for report in reports))

    def kill_all(self) -> None:
        for session in self.sessions:
            signal_command(session, _signal.SIGKILL)
        # What has left its session is handed to this process when its parent dies, a generation at a time.
        while LINUX and (children := [pid for pid in pids() if parent_of(pid) == os.getpid()]):
            killed = [pid for pid in children if kill(pid, _signal.SIGKILL)]
            for pid in killed:
                os.waitpid(pid, 0)
            if not killed:
                return


def spawn(argv: list[bytes], env: dict[bytes, bytes], streams: list[int]) -> int:
    """Start a session. In the Pythons of conda and uv os.posix_spawn cannot, and a fork is twice as slow."""

    def array(items: list[bytes]) -> object:
        return (ctypes.c_char_p * (len(items) + 1))(*items)

    if any(b"\0" in item for item in (*argv, *env, *env.values())):
        raise ValueError("its environment holds a NUL character")
    attributes, actions, signals = (ctypes.create_string_buffer(1024) for _ in range(3))
    libc.posix_spawnattr_init(attributes)
    libc.posix_spawnattr_setflags(attributes, SPAWN_FLAGS)
    libc.posix_spawnattr_setsigmask(attributes, signals)
    for ignored in (_signal.SIGPIPE, _signal.SIGXFSZ, _signal.SIGHUP, _signal.SIGQUIT):
        libc.sigaddset(signals, ignored)
    libc.posix_spawnattr_setsigdefault(attributes, signals)
    libc.posix_spawn_file_actions_init(actions)
    for number, descriptor in enumerate(streams):
        libc.posix_spawn_file_actions_adddup2(actions, descriptor, number)
    pid, variables = ctypes.c_int(), array([b"%s=%s" % item for item in env.items()])
    failure = libc.posix_spawn(ctypes.byref(pid), argv[0], actions, attributes, array(argv), variables)
    libc.posix_spawn_file_actions_destroy(actions)
    libc.posix_spawnattr_destroy(attributes)
    if failure:
        raise OSError(failure, os.strerror(failure))
    return pid.value


def signal_command(session: int | None, signal: int, pipe: str | None = None) -> bool:
    """Signal a command's processes, and say if there were any.

    `timeout` and `set -m` leave its group. `setsid` leaves its session too, but still writes to its pipe.
    """
    found = session is not None and kill(-session, signal)
    for pid in pids() if LINUX and (signal or not found) else ():
        try:
            if os.getpgid(pid) != session and (os.getsid(pid) == session or (pipe and pipe in outputs(pid))):
                found |= kill(pid, signal)
        except OSError:
            continue
    return found


def outputs(pid: int) -> list[str]:
    return [os.readlink(f"/proc/{pid}/fd/{descriptor}") for descriptor in (1, 2)]


def kill(pid: int, signal: int) -> bool:
    try:
        os.kill(pid, signal)
    except OSError:
        return False
    return True


def pids() -> list[int]:
    return [int(name) for name in os.listdir("/proc") if name.isdigit()]


def parent_of(pid: int) -> int:
    try:
        with open(f"/proc/{pid}/stat", "rb") as file:
            return int(file.read().rpartition(b")")[2].split()[1])
    except (OSError, IndexError):
        return 0


def prepare_linux(landlock: int, traced: int) -> Tracer | None:
    def call(function: str, *arguments: int | bytes | None) -> int:
        result: int = libc[function](*(ctypes.c_long(a) if isinstance(a, int) else a for a in arguments))
        if result < 0:
            raise OSError(ctypes.get_errno(), f"{function} {arguments[0]!r} failed")
        return result

    call("prctl", 36, 1, 0, 0, 0)  # PR_SET_CHILD_SUBREAPER: orphans come here, and not to init.
    call("prctl", 4, 0, 0, 0, 0)  # PR_SET_DUMPABLE: commands cannot trace this process or take its socket.
    if landlock >= LANDLOCK_SCOPES:
        # Bar the Unix sockets that were not made by this process's descendants. A ruleset about files
        # also bars renames between folders, unless it grants REFER.
        refer, resolve_unix, scope_abstract = 1 << 13, 1 << 16, 1
        files = refer | (resolve_unix if landlock >= LANDLOCK_SOCKETS else 0)
        ruleset = call("syscall", LANDLOCK_CREATE, struct.pack("QQQ", files, 0, scope_abstract), 24, 0)
        everywhere = struct.pack("=Qi", refer, os.open("/", os.O_RDONLY))
        call("syscall", LANDLOCK_ADD_RULE, ruleset, 1, everywhere, 0)
        call("syscall", LANDLOCK_RESTRICT, ruleset, 0)
    os.closerange(3, 4096)  # A descriptor from outside would be a way through the sandbox's walls.
    if not (traced and SECCOMP):
        return None
    steps = ctypes.create_string_buffer(seccomp_filter())
    program = struct.pack("HP", len(steps) // 8, ctypes.addressof(steps))
    try:
        return Tracer(call("syscall", SECCOMP, 1, SECCOMP_FLAGS, program))
    except OSError:
        return None  # The kernel is too old, or something around lc has a listener already.


def main() -> None:
    spawner = Spawner(prepare_linux(*map(int, sys.argv[-2:])) if LINUX else None)
    os.dup2(1, 2)  # Until now the daemon was listening there for what went wrong.
    try:
        spawner.serve()
    finally:
        if os.getpid() != 1:  # When the first process of a sandbox exits, the kernel kills the rest.
            spawner.kill_all()
        os._exit(0)


if __name__ == "__main__":
    main()
