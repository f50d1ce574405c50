"""Telling the model when it may have been the sandbox that failed a command."""

import re
import sys

from lc_daemon.workspace.jobs import Job

# The first of each pair counts whatever the exit code, which `| tail` hides. All are in lower case.
_OFFLINE = re.compile(
    r"network is unreachable|could(n't| not) resolve host|failure in name resolution|failed to lookup address"
    r"|name or service not known|nodename nor servname|eai_again|enetunreach"
)
_PERHAPS_OFFLINE = re.compile(
    r"getaddrinfo|enotfound|dns error|dial tcp|failed to connect|connection refused|econnrefused"
    r"|could not find a version that satisfies|\b(curl|wget) "
)
_WALLED = re.compile(r"read-only file system")
_PERHAPS_WALLED = re.compile(
    r"erofs|operation not permitted|permission denied|eacces|resource busy|no new privileges|\.sock\b"
    r"|connect to (the docker|bus)|authentication agent|\bgit stash|path '\.' already exists"
    r"|(/tmp/|/run/|/\.(ssh|aws|kube|gnupg|docker)\b).{,300}no such file|no such file.{,300}/tmp/"
)
_NOT_EXECUTABLE = 126


def sandbox_hint(job: Job, output: str, *, network: bool, read_only: bool) -> str | None:
    end = output[-4000:].lower()
    failed = job.exit_code not in (None, 0, _NOT_EXECUTABLE) and not job.stopped
    # `curl -s` and `git stash` fail without a word.
    if not network and (_OFFLINE.search(end) or (failed and _PERHAPS_OFFLINE.search(end or job.command))):
        reach = ", and reaches only servers started in it" if sys.platform == "linux" else ""
        cure = "" if read_only else ' If the command needs more, run it again with access="network".'
        return f"The sandbox has no network{reach}.{cure}"
    if job.trace and "interrupted system call" in end:
        return "A signal may have come while the sandbox was noting a change for undo. Run the command again."
    if _WALLED.search(end) or (failed and _PERHAPS_WALLED.search(end or job.command)):
        if read_only:
            return "The session is read-only: commands can write to $TMPDIR alone."
        return (
            "The sandbox can write only to the workspace (not .git or .lc) and its own $TMPDIR, and hides "
            'secrets and outside sockets. If that was the cause, run the command again with access="full".'
        )
    return None
