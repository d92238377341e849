"""Files, manifests, dicts and dataclasses, joined into one problem in the library's memory."""

from __future__ import annotations

import json
import os
import threading
from collections.abc import Callable, Iterable, Mapping
from ctypes import byref, c_bool, c_double
from typing import Any, Union

from ._errors import InvalidError
from ._library import (
    DEMANDS,
    FLOORS,
    GANGS,
    FilePath,
    Owned,
    c,
    call,
    encode,
    make,
    receive,
    write_tree,
)
from ._problem import Demand, Gang, Problem
from ._records import build, to_json

Source = Union[Problem, Mapping[str, Any], FilePath, bytes]
"""A problem or a manifest: as an object, as a file's path, or as a file's bytes."""
Option = Union[str, float, Iterable[str], Mapping[str, Union[str, float]], None]


class Origins:
    """The loader, which knows where everything came from, and serves one thread at a time."""

    def __init__(self, loader: Owned) -> None:
        self.loader = loader
        self.lock = threading.Lock()


class LoadedProblem:
    """A valid problem that remembers its files, for warnings, lint and patches. It never changes,
    so threads may share it."""

    def __init__(self, tree: Owned, origins: Origins) -> None:
        self._tree = tree
        self._origins = origins

    def to_json(self) -> str:
        """The bytes that `scaleplan convert` prints."""
        return write_tree(self._tree)

    def to_dict(self) -> dict[str, Any]:
        return dict(json.loads(self.to_json()))

    def to_problem(self) -> Problem:
        """A copy as dataclasses, to read or to edit."""
        return build(Problem, self.to_dict())

    def prices(self) -> dict[str, float]:
        """The given or estimated price of one node of each type."""
        names = [each["name"] for each in self.to_dict()["node_types"]]
        prices = (c_double * len(names))()
        call(c.problem_prices, self._tree, prices, byref(c_bool()))
        return dict(zip(names, prices))


AnyProblem = Union[LoadedProblem, Source]


def load(
    *sources: AnyProblem,
    demands: Iterable[str | Demand | Mapping[str, Any]] = (),
    floors: Iterable[str | Demand | Mapping[str, Any]] = (),
    gangs: Iterable[str | Gang | Mapping[str, Any]] = (),
    set: Iterable[str] | Mapping[str, Any] = (),
    **options: Option,
) -> LoadedProblem:
    """Joins problems and Kubernetes manifests, as the command line does with its files.

    The keywords are the command line's input options: `demands=["GPU=1,count=3"]`,
    `set={"policy.max_nodes": 10}`, `cluster="train"`.
    """
    loader = make("loader", "new")
    for name, value in options.items():
        if value is not None and name in ("effort", "scheduler"):
            call(c.loader_set, loader, encode(f"policy.{name}={value}"))
        elif value is not None:
            call(c.loader_set_option, loader, encode(name.replace("_", "-")), option_text(value))
    for number, source in enumerate(sources, 1):
        _add(loader, source, "<problem>" if len(sources) == 1 else f"<input {number}>")
    for field, specs in ((DEMANDS, demands), (FLOORS, floors), (GANGS, gangs)):
        for spec in _each(specs):
            call(c.loader_add_spec, loader, field, spec)
    if isinstance(set, Mapping):
        set = [f"{path}={to_json(value).decode()}" for path, value in set.items()]
    for assignment in _each(set):
        call(c.loader_set, loader, assignment)
    return LoadedProblem(receive("problem", c.loader_finish, loader), Origins(loader))


def loaded(problem: AnyProblem) -> LoadedProblem:
    return problem if isinstance(problem, LoadedProblem) else load(problem)


def edited(problem: LoadedProblem, edit: Callable[[Owned], None]) -> LoadedProblem:
    """A copy on whose tree `edit` has been called."""
    tree = make("problem", "clone", problem._tree)
    edit(tree)
    return LoadedProblem(tree, problem._origins)


def option_text(value: Option) -> bytes:
    """A keyword's value as the command line spells it: "a,b" for a list, "a=1,b=2" for a dict."""
    if isinstance(value, Mapping):
        value = [f"{key}={entry}" for key, entry in value.items()]
    return encode(",".join(map(str, _listed(value))))


def _listed(value: Any) -> Iterable[Any]:
    several = isinstance(value, Iterable) and not isinstance(value, (str, Mapping))
    return value if several else [value]


def _each(specs: Any) -> list[bytes]:
    return [encode(spec) if isinstance(spec, str) else to_json(spec) for spec in _listed(specs)]


def _add(loader: Owned, source: AnyProblem, name: str) -> None:
    if isinstance(source, str) and "\n" in source:
        raise InvalidError("a str is taken as a path. Give a document as bytes: text.encode().")
    if isinstance(source, (str, os.PathLike)):
        call(c.loader_add_file, loader, encode(source))
        return
    if isinstance(source, (bytes, bytearray)):
        document = bytes(source)
    elif isinstance(source, LoadedProblem):
        document = source.to_json().encode()
    elif isinstance(source, (Problem, Mapping)):
        document = to_json(source)
    else:
        raise InvalidError(
            f"{name} is a {type(source).__name__}. Give a Problem, a dict, a path or bytes."
        )
    call(c.loader_add_bytes, loader, encode(name), document, len(document))
