"""One round of the autoscaler: a SchedulingRequest as a problem, and its plan."""

from __future__ import annotations

import time
from collections.abc import Mapping, Sequence
from typing import Any

from .. import LoadedProblem, Plan, load, plan
from ._cluster import Cluster, Json
from ._slices import Slices
from ._work import EXISTS_LABEL, Work


class Round:
    def __init__(
        self,
        request: Any,
        prices: Mapping[str, float | str] | None,
        settings: Sequence[str],
        slices: Slices,
        revision: str | None = None,
    ) -> None:
        self._settings = settings
        self._revision = revision
        self.request = request
        self.cluster = Cluster(request, prices, slices)
        self.work = Work(request, self.cluster)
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
        return load(self.document(), set=self._settings)

    def solve(self, time_limit_s: float) -> tuple[LoadedProblem, Plan]:
        """Plans, and plans again for as long as unmet work has a fallback left."""
        deadline = time.monotonic() + time_limit_s
        while True:
            problem = self.problem()
            result = plan(problem, time_limit_s=max(0, deadline - time.monotonic()))
            if not self.work.fall_back(result.unmet):
                return problem, result
