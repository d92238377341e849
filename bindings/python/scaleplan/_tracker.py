"""What a control loop remembers between rounds."""

from __future__ import annotations

import json
import threading
import time
from collections.abc import Mapping
from typing import Any

from ._library import FilePath, c, call, encode, make, read_tree, write_tree
from ._load import AnyProblem, LoadedProblem, edited, loaded
from ._records import to_json
from ._solve import AnyPlan, plan_document


class Tracker:
    """Times idle and pending nodes, and holds back types whose launches fail.

    `state` is an earlier tracker's `to_dict()`.
    """

    def __init__(self, state: Mapping[str, Any] | None = None) -> None:
        self._lock = threading.Lock()
        if state is None:
            self._tree = make("tracker", "new", None)
        else:
            self._tree = read_tree("tracker", to_json(state))

    @classmethod
    def load(cls, path: FilePath) -> Tracker:
        """Reads a file that `save`, or the command line's `--state`, wrote."""
        tracker = cls()
        call(c.json_read_file, tracker._tree.root, encode(path))
        return tracker

    def observe(self, problem: AnyProblem, now_s: float | None = None) -> LoadedProblem:
        """Call it once a round, and plan what it returns. `now_s` is by default the time now."""
        problem = loaded(problem)
        with self._lock:
            now = time.time() if now_s is None else now_s
            return edited(problem, lambda tree: call(c.tracker_observe, self._tree, tree, now))

    def remember(self, problem: AnyProblem, plan: AnyPlan) -> None:
        """Has the next round start from this plan. `problem` is what `observe` returned."""
        tree = read_tree("plan", plan_document(plan))
        problem = loaded(problem)
        with self._lock:
            call(c.tracker_remember, self._tree, problem._tree, tree)

    def save(self, path: FilePath) -> None:
        """Replaces the file in one step, so that a crash leaves the old state or the new."""
        with self._lock:
            call(c.json_write_file, self._tree.root, encode(path))

    def to_dict(self) -> dict[str, Any]:
        with self._lock:
            return dict(json.loads(write_tree(self._tree)))
