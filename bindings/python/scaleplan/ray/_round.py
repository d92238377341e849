"""One round of the autoscaler: a SchedulingRequest as a problem, and its plan."""

from __future__ import annotations

import time
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from .. import LoadedProblem, Plan, Tracker, load, plan
from ._cluster import Cluster, Json
from ._failures import avoided_types
from ._prices import set_prices
from ._resize import Resizes, is_within_limits
from ._settings import Settings
from ._shares import Shares, spread_shares
from ._slices import Slices
from ._work import EXISTS_LABEL, Work


@dataclass
class Context:
    """What a round needs besides Ray's request."""

    prices: Mapping[str, float | str] | None
    settings: Settings
    slices: Slices = field(default_factory=Slices)
    shares: Shares = field(default_factory=Shares)
    tracker: Tracker = field(default_factory=Tracker)


class Round:
    def __init__(
        self, request: Any, context: Context, revision: str | None = None, grow: bool = False
    ) -> None:
        self.request = request
        self.context = context
        self._revision = revision
        self._tracker: Tracker | None = None
        self.cluster = Cluster(request, context.slices)
        self.unpriced = set_prices(self.cluster, context.prices, context.settings)
        self.avoided = avoided_types(request)
        self.resizes = Resizes(request, self.cluster, grow)
        self.work = Work(request, self.cluster)
        self.stuck = context.shares.stuck(self.work)
        stuck = [ask for ask in self.work.asks.values() if ask.name in self.stuck]
        spread_shares(self.cluster.nodes, stuck)
        self.cluster.offer_everywhere(sorted(self.work.implicit_resources))
        for node in self.cluster.nodes if self.work.holds_back else ():
            node.setdefault("labels", {})[EXISTS_LABEL] = "true"

    def document(self) -> Json:
        """The problem before the settings are applied and before it is checked."""
        return {
            **({} if self._revision is None else {"revision": self._revision}),
            "policy": self.cluster.policy,
            "node_types": self.cluster.node_types,
            "nodes": self.cluster.nodes,
            **self.work.sections(),
        }

    def problem(self) -> LoadedProblem:
        document = self.document()
        # These come after the user's settings, which must not undo them.
        ours = [f"node_types[{name}].priority={a.priority}" for name, a in self.avoided.items()]
        ours += [f"node_types[{name}].available=0" for name in self.unpriced.withheld]
        ours += ["policy.max_launch=0"] if self.unpriced.running else []
        if "adaptive" in self.context.settings.policy:
            # Ray fails its own launches, so the tracker must not.
            ours += ["policy.launch_timeout_s=1e15"]
        return load(document, set=self.context.settings.applying_to(document) + ours)

    def solve(self, time_limit_s: float) -> tuple[Round, LoadedProblem, Plan]:
        """The round comes back as planned: this one, or one in which pods are resized."""
        deadline = time.monotonic() + time_limit_s
        problem, result = self._solve_by(deadline)
        if self.resizes.can_grow and (result.launch or result.unmet):
            grown = Round(self.request, self.context, self._revision, grow=True)
            if is_within_limits(grown.cluster, problem.to_dict()):
                grown_problem, grown_result = grown._solve_by(deadline)
                if grown.resizes.queue(grown_result, result):
                    return grown, grown_problem, grown_result
        return self, problem, result

    def remember(self, problem: LoadedProblem, result: Plan) -> None:
        """Lets `policy.adaptive` learn from the plan that is used."""
        if self._tracker is not None:
            self._tracker.remember(problem, result)
            self.context.tracker = self._tracker

    def _observed(self, problem: LoadedProblem) -> LoadedProblem:
        """A round may plan several times, so each try has a copy of the tracker."""
        if "adaptive" not in self.context.settings.policy:
            return problem
        self._tracker = Tracker(self.context.tracker.to_dict())
        return self._tracker.observe(problem, time.monotonic())

    def _solve_by(self, deadline: float) -> tuple[LoadedProblem, Plan]:
        """Plans, and plans again for as long as unmet work has a fallback left."""
        while True:
            problem = self._observed(self.problem())
            result = plan(problem, time_limit_s=max(0, deadline - time.monotonic()))
            if not self.work.fall_back(result.unmet):
                return problem, result
