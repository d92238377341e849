"""Planning, and the questions that can be asked about a problem and its plan."""

from __future__ import annotations

import json
import math
import threading
import time
from collections.abc import Callable, Mapping
from ctypes import byref, c_int, c_void_p, cast, string_at
from typing import Any, Union

from ._errors import InvalidError
from ._library import (
    PROGRESS,
    Owned,
    c,
    call,
    decode,
    encode,
    make,
    read_tree,
    receive,
    receive_text,
    write_tree,
)
from ._load import AnyProblem, LoadedProblem, edited, loaded
from ._plan import Finding, Patch, Plan, findings_from, plan_from
from ._problem import Effort
from ._records import to_json

AnyPlan = Union[Plan, Mapping[str, Any]]
Progress = Callable[[float, float], object]


class _Search:
    """One solve, on a thread of its own: Python handles a signal only while its main thread is
    outside C, so the caller has to be the one that waits."""

    def __init__(self, problem: LoadedProblem, progress: Progress | None) -> None:
        self._problem = problem
        self._progress = progress
        self._stop = c_int(0)
        self._done = threading.Event()
        self._plan = Owned("plan")
        self._failures: list[BaseException] = []

    def result(self, time_limit_s: float) -> Owned:
        deadline = time.monotonic() + time_limit_s
        if time_limit_s == 0:
            self._request_stop()
        try:
            threading.Thread(target=self._run, name="scaleplan").start()
            # In short waits, since a signal that comes just before one does not interrupt it.
            while (left_s := deadline - time.monotonic()) > 0:
                if self._done.wait(min(left_s, 0.05)):
                    break
        finally:
            self._request_stop()
        self._done.wait()
        if self._failures:
            raise self._failures.pop()
        return self._plan

    def _request_stop(self) -> None:
        c.python_request_stop(byref(self._stop))

    def _report(self, _context: object, cost: float, bound: float) -> None:
        try:
            if self._progress is not None and not self._failures:
                self._progress(cost, bound)
        except BaseException as failure:
            self._failures.append(failure)
            self._request_stop()

    def _run(self) -> None:
        try:
            options = make("options", "new")
            c.options_set_stop(options, cast(c.python_should_stop, c_void_p), byref(self._stop))
            if self._progress is not None:
                report = PROGRESS(self._report)
                c.options_set_progress(options, report, None)
            call(c.solve, self._problem._tree, options, byref(self._plan.pointer))
        except BaseException as failure:
            self._failures.append(failure)
        finally:
            self._done.set()


def plan(
    problem: AnyProblem,
    *,
    effort: Effort | None = None,
    time_limit_s: float | None = None,
    progress: Progress | None = None,
) -> Plan:
    """The cheapest plan that the search finds. Other threads run meanwhile, and Ctrl-C ends it.

    `effort` overrides the policy's. After `time_limit_s` the best plan so far is returned, with
    `stopped` set. `progress(cost, bound)` is called on the search's thread.
    """
    if time_limit_s is not None and not time_limit_s >= 0:
        raise InvalidError(f"time_limit_s: {time_limit_s} is not a duration. Give 0 or more.")
    problem = loaded(problem)
    if effort is not None:
        assignment = encode(f"policy.effort={effort}")
        problem = edited(problem, lambda tree: call(c.problem_set, tree, assignment))
    tree = _Search(problem, progress).result(math.inf if time_limit_s is None else time_limit_s)
    with problem._origins.lock:
        call(c.loader_annotate, problem._origins.loader, problem._tree, tree)
    return plan_from(write_tree(tree), receive_text(c.text_plan, problem._tree, tree))


def plan_document(plan: AnyPlan) -> bytes:
    return plan.to_json().encode() if isinstance(plan, Plan) else to_json(plan)


def verify(problem: AnyProblem, plan: AnyPlan) -> list[Finding]:
    """Each rule that the plan breaks; none for a valid one. The plan may be another planner's."""
    tree = read_tree("plan", plan_document(plan))
    return findings_from(write_tree(receive("report", c.verify, loaded(problem)._tree, tree)))


def status(problem: AnyProblem, plan: AnyPlan | None = None) -> str:
    """Nodes, usage and waiting demand, for people; with a plan, also what each demand waits on."""
    tree = None if plan is None else read_tree("plan", plan_document(plan))
    return receive_text(c.text_status, loaded(problem)._tree, tree)


def lint(problem: AnyProblem) -> list[Finding]:
    """What is wrong or doubtful in the problem's files and manifests."""
    problem = loaded(problem)
    with problem._origins.lock:
        report = receive("report", c.k8s_lint, problem._origins.loader, problem._tree)
    return findings_from(write_tree(report))


def patch(problem: AnyProblem, plan: AnyPlan) -> Patch:
    """The JSON Patch that carries the plan out on the RayCluster that the problem was read from."""
    problem = loaded(problem)
    loader, tree, text = (
        problem._origins.loader,
        read_tree("plan", plan_document(plan)),
        Owned("text"),
    )
    with problem._origins.lock:
        warnings = receive("report", c.k8s_patch, loader, problem._tree, tree, byref(text.pointer))
        name, namespace = c.k8s_cluster_name(loader), c.k8s_cluster_namespace(loader)
    return Patch(
        operations=json.loads(string_at(text.pointer)),
        name=name and decode(name),
        namespace=namespace and decode(namespace),
        warnings=findings_from(write_tree(warnings)),
    )
