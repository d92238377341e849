"""The scheduler that Ray's reconciler calls once a round."""

from __future__ import annotations

import logging
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from ray.autoscaler.v2.scheduler import IResourceScheduler, ResourceDemandScheduler

from .. import LoadedProblem, Plan
from .._library import FilePath
from .._records import to_json
from ._events import Events
from ._reply import reply_for
from ._round import Round
from ._slices import Slices, observing_provider

logger = logging.getLogger("scaleplan.ray")


class Scheduler(IResourceScheduler):  # type: ignore[misc]
    """Takes the place of Ray's ResourceDemandScheduler.

    `prices` gives the hourly price of one node of each type; without it, prices are estimated.
    With `shadow`, Ray's scheduler still decides, and this one only logs what it would have done.
    `replay_dir` receives each round's problem and plan. `set` changes each round's problem, as in
    `["policy.max_price=200"]`. After `time_limit_s`, the best plan so far is used.
    """

    def __init__(
        self,
        event_logger: Any = None,
        prices: Mapping[str, float | str] | None = None,
        *,
        shadow: bool = False,
        replay_dir: FilePath | None = None,
        set: Sequence[str] = (),
        time_limit_s: float = 5,
    ) -> None:
        self._prices = prices
        self._shadow = shadow
        self._replay_dir = None if replay_dir is None else Path(replay_dir)
        self._settings = set
        self._time_limit_s = time_limit_s
        self._slices = Slices()
        self._rounds = 0
        self._events = Events(event_logger, shadow)
        self._rays_own = ResourceDemandScheduler(event_logger)

    def schedule(self, request: Any) -> Any:
        """A SchedulingReply for a SchedulingRequest; Ray's own, should planning fail."""
        self._rounds += 1
        self._events.next_round()
        round = None
        try:
            round = Round(
                request, self._prices, self._settings, self._slices, f"round {self._rounds}"
            )
            problem, plan = round.solve(self._time_limit_s)
            reply = reply_for(round, plan)
        except Exception as error:
            with _best_effort():
                self._events.failed(error)
                if round is not None and self._replay_dir is not None:
                    self._record({"failed-problem.json": to_json(round.document()).decode()})
            return self._rays_own.schedule(request)

        decision = self._rays_own.schedule(request) if self._shadow else reply
        with _best_effort():
            if self._shadow:
                self._events.explain(round, plan)
                self._events.compare(plan, reply, decision, problem.prices())
            else:
                self._events.decided(round, plan, reply)
            self._record_round(problem, plan)
        return decision

    def _record_round(self, problem: LoadedProblem, plan: Plan) -> None:
        if self._replay_dir is not None:
            self._record({"problem.json": problem.to_json(), "plan.json": plan.to_json()})

    def _record(self, documents: dict[str, str]) -> None:
        assert self._replay_dir is not None
        try:
            _write_replay(self._replay_dir, documents)
        except OSError as error:
            self._events.warn(f"cannot write to {self._replay_dir}: {error.strerror}.")


def _write_replay(folder: Path, documents: dict[str, str]) -> None:
    """Replaces each file in one step, so that a copy never holds half of one."""
    folder.mkdir(parents=True, exist_ok=True)
    for name, document in documents.items():
        unfinished = folder / f".{name}.partial"
        unfinished.write_text(document, encoding="utf-8")
        unfinished.replace(folder / name)


@contextmanager
def _best_effort() -> Iterator[None]:
    """A fault in reporting must not cost the cluster its round."""
    try:
        yield
    except Exception:
        logger.exception("scaleplan could not report on this round.")


def install(**options: Any) -> None:
    """Has each autoscaler that this process builds from now on use `Scheduler(**options)`."""
    from ray.autoscaler.v2 import autoscaler

    # Ray has no hook, so a release that renames these must fail here, not run without us.
    if not all(
        hasattr(autoscaler, name) for name in ("ResourceDemandScheduler", "KubeRayProvider")
    ):
        raise RuntimeError(
            "this version of Ray builds its scheduler in a way that is not supported"
        )
    Scheduler(**options)  # refuses a wrong option now, while the caller is there to see it
    slices = Slices()

    def build(event_logger: Any = None) -> Scheduler:
        logger.info("scaleplan is the autoscaler's scheduler, with %s", options)
        scheduler = Scheduler(event_logger, **options)
        scheduler._slices = slices
        return scheduler

    autoscaler.KubeRayProvider = observing_provider(slices)
    autoscaler.ResourceDemandScheduler = build
