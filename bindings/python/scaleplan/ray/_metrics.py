"""Prometheus metrics, on the endpoint of Ray's autoscaler."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from typing import Any, get_args, get_type_hints

from .. import Unmet

REASONS = get_args(get_type_hints(Unmet)["reason"])
SOLVE_BUCKETS_S = (0.001, 0.005, 0.025, 0.1, 0.5, 1, 2.5, 5, 10)


class Metrics:
    def __init__(self, registry: Any, session: str | None, shadow: bool) -> None:
        # Ray runs without this package too, and then has no registry.
        import prometheus_client as prometheus  # type: ignore[import-not-found]

        def metric(kind: Any, name: str, text: str, *labels: str, **options: Any) -> Any:
            names = ("SessionName", *labels)  # as on Ray's own, which its dashboards filter by
            made = kind(name, text, names, namespace="scaleplan", registry=registry, **options)
            return made if labels else made.labels(session)

        self._session = session
        self._unmet = metric(
            prometheus.Gauge, "unmet_requests", "Requests that the plan does not serve.", "reason"
        )
        self._fallbacks = metric(
            prometheus.Counter, "fallback_rounds", "Rounds that could not be planned."
        )
        self._solve = metric(
            prometheus.Histogram, "solve_seconds", "Time to plan a round.", buckets=SOLVE_BUCKETS_S
        )
        if shadow:
            text = "The price per hour of Ray's launches so far, less that of scaleplan's."
            self._saving = metric(prometheus.Gauge, "shadow_saving_per_hour", text)

    def planned(self, unmet: Iterable[Unmet], seconds: float) -> None:
        counts = Counter(dict.fromkeys(REASONS, 0))
        for entry in unmet:
            counts[entry.reason] += entry.count
        for reason, count in counts.items():
            self._unmet.labels(self._session, reason).set(count)
        self._solve.observe(seconds)

    def fell_back(self) -> None:
        self._fallbacks.inc()
        self._unmet.clear()  # not known, which is not zero

    def saved(self, per_hour: float) -> None:
        self._saving.inc(per_hour)
