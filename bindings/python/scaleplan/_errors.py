"""The exceptions, one for each status of the C API."""

from __future__ import annotations


class Error(Exception):
    """A failed call. Unmet demand is not one: it is part of a plan."""


class InvalidError(Error, ValueError):
    """Bad input. The message says where, and what to do."""


class OutOfMemoryError(Error, MemoryError):
    """The library could not allocate memory."""


class LimitError(Error, ValueError):
    """Input past one of the library's stated limits."""


class InternalError(Error):
    """A fault in scaleplan itself."""


class FileError(Error, OSError):
    """A file could not be read or written."""


_BY_STATUS: dict[int, type[Error]] = {
    1: InvalidError,
    2: OutOfMemoryError,
    3: LimitError,
    4: InternalError,
    5: FileError,
}


def error_for(status: int, message: str) -> Error:
    return _BY_STATUS.get(status, Error)(message)
