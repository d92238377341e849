"""The C library: its signatures, its errors, and the owners of its objects."""

from __future__ import annotations

import ctypes
import os
import sys
from ctypes import CFUNCTYPE, byref, c_char_p, c_double, c_int, c_size_t, c_void_p
from pathlib import Path
from typing import Any, Union

from ._errors import InvalidError, OutOfMemoryError, error_for

FilePath = Union[str, "os.PathLike[str]"]

PROGRESS = CFUNCTYPE(None, c_void_p, c_double, c_double)
PLANNER = CFUNCTYPE(c_int, c_void_p, c_void_p, c_void_p)
OBSERVER = CFUNCTYPE(None, c_void_p, c_int, c_double, c_char_p, c_char_p)

# Values of scaleplan_field, which are permanent.
NODES, DEMANDS, GANGS, FLOORS, WORKLOADS = 5, 6, 7, 8, 41

_P, _TEXT, _SIZE = c_void_p, c_char_p, c_size_t

# The arguments of the calls that return a status, but for the last, which takes the error.
_FALLIBLE: dict[str, list[Any]] = {
    "json_read": [_P, _TEXT, _TEXT, _SIZE],
    "json_read_file": [_P, _TEXT],
    "json_write": [_P, _P],
    "json_write_file": [_P, _TEXT],
    "k8s_lint": [_P, _P, _P],
    "k8s_patch": [_P, _P, _P, _P, _P],
    "loader_add_bytes": [_P, _TEXT, _TEXT, _SIZE],
    "loader_add_file": [_P, _TEXT],
    "loader_add_spec": [_P, c_int, _TEXT],
    "loader_annotate": [_P, _P, _P],
    "loader_finish": [_P, _P],
    "loader_set": [_P, _TEXT],
    "loader_set_option": [_P, _TEXT, _TEXT],
    "problem_prices": [_P, _P, _P],
    "problem_set": [_P, _TEXT],
    "sim_advance": [_P, c_double],
    "sim_finish": [_P, _TEXT],
    "sim_new": [_P, _P],
    "sim_read_trace": [_P, _TEXT, _TEXT, _SIZE],
    "sim_set": [_P, _TEXT, _TEXT],
    "sim_stock_out": [_P, _TEXT, c_double, c_double],
    "sim_submit": [_P, _P, c_double, c_double],
    "sim_write": [_P, _SIZE, c_int, _P],
    "solve": [_P, _P, _P],
    "text_plan": [_P, _P, _P],
    "text_status": [_P, _P, _P],
    "tracker_observe": [_P, _P, c_double],
    "tracker_remember": [_P, _P, _P],
    "verify": [_P, _P, _P],
}

# The result, then the arguments, of the others.
_PLAIN: dict[str, list[Any]] = {
    "error_message": [_TEXT, _P],
    "k8s_cluster_name": [_TEXT, _P],
    "k8s_cluster_namespace": [_TEXT, _P],
    "loader_new": [_P],
    "options_new": [_P],
    "options_set_progress": [None, _P, PROGRESS, _P],
    "options_set_stop": [None, _P, _P, _P],
    "problem_clone": [_P, _P],
    "python_request_stop": [None, _P],
    "python_should_stop": [ctypes.c_bool, _P],
    "record_at": [_P, _P, c_int, _SIZE],
    "sim_next_s": [c_double, _P],
    "sim_now_s": [c_double, _P],
    "sim_set_observer": [None, _P, OBSERVER, _P],
    "sim_set_planner": [None, _P, PLANNER, _P],
    "version": [_TEXT],
}
for _kind in ("plan", "problem", "report", "tracker"):
    _PLAIN[f"{_kind}_new"] = _PLAIN[f"{_kind}_root"] = [_P, _P]


def _open() -> ctypes.CDLL:
    name = "libscaleplan-python.so"
    package = Path(__file__).parent
    # A build folder has it in the package. A wheel has it beside that, or where lib64 is not lib,
    # in the other site folder.
    sites = [str(package.parent), *sys.path]
    places = [package / name, *(Path(site, ".scaleplan.mesonpy.libs", name) for site in sites)]
    try:
        return ctypes.CDLL(str(next(filter(os.path.exists, places), places[0])))
    except OSError as error:
        raise ImportError(
            f"scaleplan cannot load its library: {error}. It needs cJSON, libyaml and libcsv "
            "(Debian and Ubuntu: apt install libcjson1 libyaml-0-2 libcsv3). From a checkout, "
            "`pip install .`, or build it and set PYTHONPATH=build/bindings/python."
        ) from None


class _Functions:
    """The library's functions, without their prefix. They release the interpreter's lock."""

    def __init__(self) -> None:
        self._library = _open()

    def __getattr__(self, name: str) -> Any:
        function = getattr(self._library, f"scaleplan_{name}")
        if name in _FALLIBLE:
            function.restype, function.argtypes = c_int, [*_FALLIBLE[name], _P]
        elif name.endswith("_free"):
            function.restype, function.argtypes = None, [_P]
        else:
            function.restype, *function.argtypes = _PLAIN[name]
        setattr(self, name, function)
        return function


c = _Functions()


class Owned:
    """Owns one C object, and stands for it in calls. `byref(owned.pointer)` receives one."""

    def __init__(self, kind: str) -> None:
        self.kind = kind
        self.pointer = self._as_parameter_ = c_void_p()
        self._free = getattr(c, f"{kind}_free")

    def __del__(self) -> None:
        self._free(self.pointer)

    def __reduce__(self) -> Any:
        raise TypeError(f"a {self.kind} of the C library cannot be copied; copy its to_dict()")

    @property
    def root(self) -> Any:
        """The root record, which is valid only while this object is."""
        return getattr(c, f"{self.kind}_root")(self)


def make(kind: str, verb: str, *arguments: Any) -> Owned:
    """Calls a constructor, which returns NULL only without memory."""
    owned = Owned(kind)
    owned.pointer.value = getattr(c, f"{kind}_{verb}")(*arguments)
    if not owned.pointer:
        raise OutOfMemoryError("out of memory")
    return owned


def call(function: Any, *arguments: Any) -> None:
    error = Owned("error")
    status = function(*arguments, byref(error.pointer))
    if status != 0:
        raise error_for(status, decode(c.error_message(error)))


def receive(kind: str, function: Any, *arguments: Any) -> Owned:
    """Calls a function that gives an object through its last argument before the error."""
    owned = Owned(kind)
    call(function, *arguments, byref(owned.pointer))
    return owned


def receive_text(function: Any, *arguments: Any) -> str:
    text = receive("text", function, *arguments)
    return decode(ctypes.string_at(text.pointer))


def read_tree(kind: str, document: bytes) -> Owned:
    tree = make(kind, "new", None)
    call(c.json_read, tree.root, f"<{kind}>".encode(), document, len(document))
    return tree


def write_tree(tree: Owned) -> str:
    return receive_text(c.json_write, tree.root)


def decode(text: bytes) -> str:
    return text.decode(errors="replace")


def encode(text: FilePath) -> bytes:
    """A name or a path as C takes it, which would otherwise end silently at a NUL."""
    encoded = os.fsencode(text)
    if b"\0" in encoded:
        raise InvalidError(f"{text!r} holds a NUL character. Remove it.")
    return encoded
