"""The scheduler that Ray's reconciler calls once a round."""

from __future__ import annotations

import logging
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from ray.autoscaler.v2.scheduler import IResourceScheduler, ResourceDemandScheduler

from .. import InvalidError, LoadedProblem, Plan
from .._library import FilePath
from .._records import to_json
from ._events import Events, worth_reporting
from ._fallback import cut, last_resort
from ._metrics import Metrics
from ._prices import checked_prices
from ._reply import reply_for
from ._round import Context, Round
from ._settings import Settings
from ._snapshot import request_at_start

logger = logging.getLogger("scaleplan.ray")


class Scheduler(IResourceScheduler):  # type: ignore[misc]
    """Takes the place of Ray's ResourceDemandScheduler.

    `prices` gives the hourly price of one node of each type; without it, prices are estimated.
    With `shadow`, Ray's scheduler still decides, and this one only logs what it would have done.
    `replay_dir` receives each round's problem and plan. `set` changes each round's problem, as in
    `["policy.max_price=200"]`. After `time_limit_s`, the best plan so far is used.
    A bad price or setting raises InvalidError.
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
        settings = Settings(set)
        if settings.caps_price and not (prices or settings.give_price()):
            raise InvalidError("max_price needs real prices. Give them with --prices.")
        self._context = Context(checked_prices(prices or {}), settings)
        self._shadow = shadow
        self._replay_dir = None if replay_dir is None else Path(replay_dir)
        self._time_limit_s = float(time_limit_s)
        self._rounds = 0
        self._events = Events(event_logger, shadow)
        self._metrics: Metrics | None = None
        # Where its answer may be cut, it must not announce it.
        self._rays_own = ResourceDemandScheduler(event_logger if shadow else None)

    def _start(self, config: Any, registry: Any, session: str | None) -> None:
        """Refuses settings that are wrong for this AutoscalingConfig, and exports the metrics."""
        round = Round(request_at_start(config), self._context)
        if round.unpriced.withheld:
            raise InvalidError(
                "max_price needs a price for each type that can be launched, and there is none "
                f"for {', '.join(round.unpriced.withheld)}. Add it to the prices."
            )
        offered = {name.casefold(): name for name in round.cluster.offered()}
        for name in self._context.settings.policy.get("limits", {}).keys() - offered.values():
            for meant in get_close_matches(name.rpartition("/")[2].casefold(), offered, 1, 0.8):
                raise InvalidError(f"no type offers {name}. Did you mean limits.{offered[meant]}?")
        if self._context.settings:
            round.problem()
        if registry is not None:
            self._metrics = Metrics(registry, session, self._shadow)

    def schedule(self, request: Any) -> Any:
        """A SchedulingReply for a SchedulingRequest. Should planning fail, it is Ray's own, cut
        to the limits."""
        self._rounds += 1
        self._events.next_round()
        with _best_effort():
            self._events.check_ray(request)
        started, round = time.monotonic(), None
        try:
            round = Round(request, self._context, f"round {self._rounds}")
            round, problem, plan = round.solve(self._time_limit_s)
            reply = reply_for(round, plan)
        except Exception as error:
            with _best_effort():
                if self._metrics is not None:
                    self._metrics.fell_back()
                self._events.failed(error)
                if round is not None and self._replay_dir is not None:
                    self._record({"failed-problem.json": to_json(round.document()).decode()})
            return self._fall_back(request)

        with _best_effort():
            self._context.shares.observe(round.work, round.cluster.nodes, plan)
            round.remember(problem, plan)
            if self._metrics is not None:
                self._metrics.planned(worth_reporting(round, plan), time.monotonic() - started)
        decision = self._rays_own.schedule(request) if self._shadow else reply
        with _best_effort():
            if self._shadow:
                self._events.explain(round, plan)
                saving = self._events.compare(plan, reply, decision, problem.prices())
                if self._metrics is not None:
                    self._metrics.saved(saving)
            else:
                self._events.decided(round, plan, reply)
            self._record_round(problem, plan)
        return decision

    def _fall_back(self, request: Any) -> Any:
        theirs = self._rays_own.schedule(request)
        if self._shadow:
            return theirs
        try:
            round, reply = cut(theirs, request, self._context)
        except Exception:
            round, reply = None, last_resort(theirs, self._context)
        with _best_effort():
            self._events.fell_back(round, reply, theirs)
        return reply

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
