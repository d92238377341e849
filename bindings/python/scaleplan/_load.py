"""Files, manifests, dicts and dataclasses, joined into one problem in the library's memory."""

from __future__ import annotations

import json
import os
import threading
from collections.abc import Callable, Iterable, Mapping
from ctypes import byref, c_bool, c_double
from typing import Any, Union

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
from ._problem import Problem
from ._records import build, to_json

Source = Union[Problem, Mapping[str, Any], FilePath, bytes]
"""A problem or a manifest: as an object, as a file's path, or as a file's bytes."""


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
    *sources: Source,
    demands: Iterable[str] = (),
    floors: Iterable[str] = (),
    gangs: Iterable[str] = (),
    set: Iterable[str] = (),
    **options: str | float,
) -> LoadedProblem:
    """Joins problems and Kubernetes manifests, as the command line does with its files.

    The keywords are the command line's options: `demands=["GPU=1,count=3"]`,
    `set=["policy.max_nodes=10"]`, `cluster="train"`.
    """
    loader = make("loader", "new")
    for name, value in options.items():
        call(c.loader_set_option, loader, encode(name.replace("_", "-")), encode(str(value)))
    for number, source in enumerate(sources, 1):
        _add(loader, source, "<problem>" if len(sources) == 1 else f"<input {number}>")
    for field, specs in ((DEMANDS, demands), (FLOORS, floors), (GANGS, gangs)):
        for spec in _each(specs):
            call(c.loader_add_spec, loader, field, spec)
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


def _each(texts: Iterable[str]) -> list[bytes]:
    return [encode(text) for text in ([texts] if isinstance(texts, str) else texts)]


def _add(loader: Owned, source: Source, name: str) -> None:
    if isinstance(source, (str, os.PathLike)):
        call(c.loader_add_file, loader, encode(source))
        return
    document = source if isinstance(source, bytes) else to_json(source)
    call(c.loader_add_bytes, loader, encode(name), document, len(document))
