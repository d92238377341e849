"""A cluster in simulated time. docs/simulator.md describes the model and its settings."""

from __future__ import annotations

import json
import math
import os
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from ctypes import c_void_p
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ._errors import FileError
from ._library import (
    DEMANDS,
    GANGS,
    NODES,
    OBSERVER,
    PLANNER,
    WORKLOADS,
    FilePath,
    Owned,
    c,
    call,
    decode,
    encode,
    read_tree,
    receive,
    receive_text,
)
from ._load import AnyProblem, Option, loaded, option_text
from ._problem import Demand, Gang
from ._records import to_json
from ._solve import AnyPlan, plan_document

__all__ = ["Event", "Simulation", "compare", "report", "simulate"]

# In the order of scaleplan_sim_event and scaleplan_sim_format.
_EVENTS = (
    "launched",
    "ready",
    "failed",
    "draining",
    "terminated",
    "interrupted",
    "started",
    "stopped",
    "finished",
)
_TEXT, _JSON, _HTML = range(3)


@dataclass(frozen=True)
class Event:
    """Something that happened to a node, or to one copy of a `job` on it."""

    kind: str
    time_s: float
    node: str
    job: str | None


Planner = Callable[[dict[str, Any]], AnyPlan]
Observer = Callable[[Event], object]


def _planner_for_c(planner: Planner, failures: list[BaseException]) -> Any:
    def plan(_context: object, problem: int, lent_plan: int) -> int:
        try:
            asked = json.loads(receive_text(c.json_write, c.problem_root(problem)))
            answer = plan_document(planner(asked))
            call(c.json_read, c.plan_root(lent_plan), b"<plan>", answer, len(answer))
        except BaseException as failure:
            failures.append(failure)
            return 1
        return 0

    return PLANNER(plan)


def _observer_for_c(observer: Observer, failures: list[BaseException]) -> Any:
    def observe(_context: object, event: int, at: float, node: bytes, job: bytes) -> None:
        try:
            if not failures:
                observer(Event(_EVENTS[event], at, decode(node), decode(job) if job else None))
        except BaseException as failure:
            failures.append(failure)

    return OBSERVER(observe)


def _work_in_c(work: Demand | Gang | Mapping[str, Any]) -> tuple[Owned, int]:
    """A problem that holds the work, and its record there."""
    fields = work if isinstance(work, Mapping) else vars(work)
    if "movable" in fields:
        node = {"id": "job", "type": "job", "workloads": [work]}
        holder = read_tree("problem", to_json({"nodes": [node]}))
        return holder, c.record_at(c.record_at(holder.root, NODES, 0), WORKLOADS, 0)
    key, field = ("gangs", GANGS) if "bundles" in fields else ("demands", DEMANDS)
    holder = read_tree("problem", to_json({key: [work]}))
    return holder, c.record_at(holder.root, field, 0)


class Simulation:
    """One run, whose clock the caller advances.

    The problem's node types, policy, floors and nodes are the cluster at time 0. `planner` takes
    the place of `scaleplan.plan`: it is given each round's problem as a dict, and returns a plan.
    `observer` is given each Event. Neither may call the simulation. The other keywords are
    settings, such as `boot_s=120` or `placer="spread"`.
    """

    def __init__(
        self,
        problem: AnyProblem,
        planner: Planner | None = None,
        observer: Observer | None = None,
        **settings: Option,
    ) -> None:
        self._sim = receive("sim", c.sim_new, loaded(problem)._tree)
        self._in_use = threading.Lock()
        for name, value in settings.items():
            if value is not None:
                call(c.sim_set, self._sim, encode(name), option_text(value))
        # An exception cannot cross C, so a callback leaves it here.
        self._failures: list[BaseException] = []
        if planner is not None:
            self._planner = _planner_for_c(planner, self._failures)
            c.sim_set_planner(self._sim, self._planner, None)
        if observer is not None:
            self._observer = _observer_for_c(observer, self._failures)
            c.sim_set_observer(self._sim, self._observer, None)

    @contextmanager
    def _alone(self) -> Iterator[Owned]:
        if not self._in_use.acquire(blocking=False):
            raise RuntimeError("the simulation is in use, by another thread or by its own callback")
        try:
            yield self._sim
        finally:
            self._in_use.release()

    def submit(
        self,
        work: Demand | Gang | Mapping[str, Any],
        submit_s: float | None = None,
        duration_s: float = math.inf,
    ) -> None:
        """Adds a demand, a gang or a workload that arrives at `submit_s`, by default now. Without
        a duration it runs until `finish`. Consolidation may move demands and movable workloads."""
        _holder, record = _work_in_c(work)
        at = self.now_s if submit_s is None else submit_s
        with self._alone() as sim:
            call(c.sim_submit, sim, record, at, duration_s)

    def read_trace(self, trace: FilePath | bytes) -> None:
        """Submits each job of a trace, given as a file's path or as its bytes."""
        name = "<trace>" if isinstance(trace, bytes) else os.fspath(trace)
        try:
            content = trace if isinstance(trace, bytes) else Path(trace).read_bytes()
        except OSError as error:
            raise FileError(f"{name}: {error.strerror}") from None
        with self._alone() as sim:
            call(c.sim_read_trace, sim, encode(name), content, len(content))

    def finish(self, job: str) -> None:
        """Ends, now, the running copies of each job with this id."""
        self._step(c.sim_finish, encode(job))

    def stock_out(self, type: str, from_s: float, until_s: float) -> None:
        """Refuses launches of a type for that while."""
        with self._alone() as sim:
            call(c.sim_stock_out, sim, encode(type), from_s, until_s)

    @property
    def now_s(self) -> float:
        with self._alone() as sim:
            return float(c.sim_now_s(sim))

    @property
    def next_s(self) -> float:
        """When something next happens; infinity once nothing more can."""
        with self._alone() as sim:
            return float(c.sim_next_s(sim))

    def advance(self, until_s: float = math.inf) -> None:
        """Runs all that happens up to and at `until_s`; by default, until nothing more can."""
        # One instant at a time, so that Ctrl-C and a callback's exception end a long run.
        while (next_s := self.next_s) < until_s:
            self._step(c.sim_advance, next_s)
        self._step(c.sim_advance, until_s)

    def _step(self, function: Any, argument: float | bytes) -> None:
        with self._alone() as sim:
            try:
                call(function, sim, argument)
            finally:
                if self._failures:
                    raise self._failures.pop() from None

    def summary(self) -> dict[str, Any]:
        """The results so far, as `scaleplan simulate -o json` gives them."""
        return dict(json.loads(_write([self], _JSON)))

    def report(self) -> str:
        """The results so far as one HTML page."""
        return report([self])

    def __str__(self) -> str:
        return compare([self])


def _write(runs: Sequence[Simulation], form: int) -> str:
    with ExitStack() as held:
        pointers = [held.enter_context(run._alone()).pointer for run in runs]
        return receive_text(c.sim_write, (c_void_p * len(runs))(*pointers), len(runs), form)


def compare(runs: Sequence[Simulation]) -> str:
    """Runs side by side, for people, each under its `name` setting."""
    return _write(runs, _TEXT).rstrip("\n")


def report(runs: Sequence[Simulation]) -> str:
    """The same as one HTML page."""
    return _write(runs, _HTML)


def simulate(
    problem: AnyProblem,
    trace: FilePath | bytes,
    planner: Planner | None = None,
    observer: Observer | None = None,
    **settings: Option,
) -> Simulation:
    """Replays a whole trace, and returns the finished run."""
    run = Simulation(problem, planner, observer, **settings)
    run.read_trace(trace)
    run.advance()
    return run
