"""What can go wrong for a client. Each message is one line, fit to show."""

from lc_shared import errors


class ClientError(Exception):
    code = errors.FAILED


class UsageError(ClientError):
    """A mistake that the client itself has found in what it was given."""

    code = errors.USAGE


class Disconnected(ClientError):
    """The daemon is not there, or has gone."""


class Unresponsive(ClientError, TimeoutError):
    """The daemon is there, but is suspended or stuck."""


class RemoteError(ClientError):
    """The daemon refused a request. `code` is one of `lc_shared.errors`."""

    def __init__(self, code: int, message: str) -> None:
        super().__init__(message)
        self.code = code
