"""What the scheduler tells users, through Ray's event log. Nothing is said twice in a row."""

from __future__ import annotations

import logging
from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Mapping
from typing import Any

from ray.autoscaler._private.util import is_placement_group_resource

from .. import Plan, Unmet
from ._failures import AVOID_FAILED_TYPE_S
from ._reply import infeasible, resources_after
from ._round import Round
from ._versions import unread_fields, version_warning

logger = logging.getLogger("scaleplan.ray")

# Every driver prints each event, so a flood of distinct shapes is cut short.
MOST_EXPLANATIONS = 20
LONGEST_CAUSE = 300


class Events:
    def __init__(self, event_logger: Any, shadow: bool) -> None:
        self._event_logger = event_logger
        self._prefix = "scaleplan (shadow)" if shadow else "scaleplan"
        self._last_round: set[Hashable] = set()
        self._this_round: set[Hashable] = set()

    def next_round(self) -> None:
        self._last_round, self._this_round = self._this_round, set()

    def _is_news(self, key: Hashable) -> bool:
        known = key in self._last_round or key in self._this_round
        self._this_round.add(key)
        return not known

    def _say(self, level: str, message: str, cause: BaseException | None = None) -> None:
        # Names come from users' code, and events are printed on terminals.
        text = "".join(c if c.isprintable() else repr(c)[1:-1] for c in message)
        line = f"{self._prefix}: {text}"
        getattr(logger, level)("%s", line, exc_info=cause)
        # AutoscalerEventLogger has no call for free text, but the logger that it wraps does.
        if (events := getattr(self._event_logger, "_logger", None)) is not None:
            getattr(events, level)(line)

    def warn(self, message: str, cause: BaseException | None = None) -> None:
        if self._is_news(message):
            self._say("warning", message, cause)

    def check_ray(self, request: Any) -> None:
        if warning := version_warning():
            self.warn(warning)
        for name in unread_fields(request):
            self.warn(f"Ray's {name} is set, but has no effect under scaleplan.")

    def failed(self, error: Exception) -> None:
        self.warn(
            f"planning failed, so Ray's own scheduler decides. {type(error).__name__}: {error}",
            error,
        )

    def fell_back(self, round: Round | None, reply: Any, theirs: Any) -> None:
        """`round` is None if not even the cluster could be read."""
        if round is not None:
            self._warn_of_cluster(round)
            self._usual_lines(round, reply, reply)
        why = "to keep to the limits" if round else "since the limits cannot be checked"
        if _launches(reply) != _launches(theirs):
            self.warn(f"Ray would launch {_launches(theirs)}: cut to {_launches(reply)}, {why}.")
        if _removals(reply) != _removals(theirs):
            self.warn(
                f"Ray would remove {_removals(theirs)}: cut to {_removals(reply)}, since the rest "
                "may be busy or needed."
            )

    def _warn_of_cluster(self, round: Round) -> None:
        for warning in price_warnings(round):
            self.warn(warning)
        if limits := round.context.settings.policy.get("limits"):
            for name in sorted(limits.keys() - round.cluster.offered()):
                self.warn(f"no type declares {name}, so limits.{name} holds back no launch.")
        for name, avoided in round.avoided.items():
            cause = f" ({avoided.cause[:LONGEST_CAUSE]})" if avoided.cause else ""
            if self._is_news(("avoided", name)):
                self._say(
                    "warning",
                    f"avoiding {name}, which failed to launch{cause}. For "
                    f"{AVOID_FAILED_TYPE_S // 60} minutes it gets only work that no other type "
                    "can take.",
                )
        for name in round.cluster.too_wide:
            self.warn(
                f"a replica of {name} has more hosts than Ray launches at once, so none can start. "
                "In autoscalerOptions.env, set AUTOSCALER_MAX_CONCURRENT_LAUNCHES to at least "
                f"{round.cluster.slices.hosts_of(name)}."
            )

    def explain(self, round: Round, plan: Plan) -> list[Unmet]:
        """Says why work is unmet, and returns the entries that are new."""
        self._warn_of_cluster(round)
        self._explain_stuck(round, plan)
        news = [
            entry
            for entry in worth_reporting(round, plan)
            if entry.reason != "deferred" and self._is_news((entry.id, entry.count, entry.reason))
        ]
        for entry in news[:MOST_EXPLANATIONS]:
            self._say("warning", f"{entry.id} x{entry.count} {entry.message} {entry.hint}".strip())
        if len(news) > MOST_EXPLANATIONS:
            self._say("warning", f"{len(news) - MOST_EXPLANATIONS} more requests cannot be met.")
        return news

    def _explain_stuck(self, round: Round, plan: Plan) -> None:
        stuck = dict(list(round.stuck.items())[:MOST_EXPLANATIONS])
        for name, wait in stuck.items():
            if self._is_news(("stuck", name)):
                self._say(
                    "warning",
                    f"{name} keeps waiting, though {wait.node} has {wait.free:g} {wait.device} "
                    "free in all. That is probably split over several devices, so another node "
                    "is needed.",
                )
        # Ray's nodes go by the sum too, so the one that queued a task or actor does not pass it on.
        for placement in plan.placements if stuck else ():
            instance = round.cluster.instances.get(placement.node or "")
            if instance is None or instance.ray_node is None:
                continue
            for ask in map(round.work.ask_of, placement.demands):
                queued = ask.name in stuck and ask.section == "demands"
                if queued and self._is_news(("has room", ask.name)):
                    selector = {"ray.io/node-id": instance.im_instance.node_id}
                    self._say(
                        "warning",
                        f"{ask.name} has room on {placement.node}, but Ray may keep it queued "
                        f"elsewhere. If so, submit it again with label_selector={selector}.",
                    )

    def decided(self, round: Round, plan: Plan, reply: Any) -> None:
        """Ray's usual lines, which people's alerts look for, and ours."""
        self._usual_lines(round, reply, infeasible(round, self.explain(round, plan)))
        for each in getattr(reply, "to_ippr", ()):
            self._inform(
                f"resizing {each.cloud_instance_id} to {each.desired_cpu:g} CPUs and "
                f"{each.desired_memory / 2**30:g} GiB."
            )
        if plan.launch and not plan.cost.estimated and self._is_news(plan.digest):
            self._say(
                "info",
                f"these launches cost {plan.cost.launch:.2f}/h; no plan costs less than "
                f"{plan.cost.lower_bound:.2f}/h.",
            )

    def _usual_lines(self, round: Round, reply: Any, unmet: Any) -> None:
        acts = bool(reply.to_launch or reply.to_terminate)
        if self._event_logger is not None:
            self._event_logger.log_cluster_scheduling_update(
                cluster_resources=resources_after(round, reply) if acts else {},
                launch_requests=reply.to_launch,
                terminate_requests=reply.to_terminate,
                infeasible_requests=unmet.infeasible_resource_requests,
                infeasible_gang_requests=unmet.infeasible_gang_resource_requests,
                infeasible_cluster_resource_constraints=(
                    unmet.infeasible_cluster_resource_constraints
                ),
            )

    def compare(self, plan: Plan, ours: Any, theirs: Any, prices: Mapping[str, float]) -> float:
        """Says what we would have done in place of Ray's scheduler. Returns the saving per hour,
        or 0 unless Ray launches, and for as much work as we do."""
        cost, their_cost = (_cost(reply.to_launch, prices) for reply in (ours, theirs))
        if ours.to_launch or theirs.to_launch:
            saving = f"{'saves' if cost <= their_cost else 'adds'} {abs(their_cost - cost):.2f}/h"
            message = (
                f"would launch {_launches(ours)} for {cost:.2f}/h, where Ray launches "
                f"{_launches(theirs)} for {their_cost:.2f}/h: that {saving}"
                f"{' at estimated prices' if plan.cost.estimated else ''}."
            )
            if _unmet(ours) != _unmet(theirs):
                message += f" It leaves {_unmet(ours)} requests unmet, and Ray {_unmet(theirs)}."
            self._inform(message)
        if ours.to_terminate or theirs.to_terminate:
            self._inform(f"would remove {_removals(ours)}, where Ray removes {_removals(theirs)}.")
        deferred = any(entry.reason == "deferred" for entry in plan.unmet)
        alike = theirs.to_launch and _unmet(ours) == _unmet(theirs) and not deferred
        return their_cost - cost if alike else 0

    def _inform(self, message: str) -> None:
        if self._is_news(message):
            self._say("info", message)


def price_warnings(round: Round) -> Iterator[str]:
    estimated, withheld, running = map(", ".join, round.unpriced)
    if estimated:
        yield f"no price for {estimated}, so all prices are estimated. Give each type a price."
    if withheld:
        outcome = f"nothing is launched while {running} has nodes" if running else "it is not used"
        yield (
            f"no price for {withheld}, so under max_price {outcome}. Add the price, and restart "
            "the autoscaler."
        )


def worth_reporting(round: Round, plan: Plan) -> list[Unmet]:
    return [entry for entry in plan.unmet if not _waits_for_its_group(round, entry)]


def _waits_for_its_group(round: Round, entry: Unmet) -> bool:
    """A task in a placement group asks for resources that only the group can provide."""
    ask = round.work.asks.get(entry.id)
    if ask is None or ask.section != "demands":
        return False
    return any(map(is_placement_group_resource, ask.source.resources_bundle))


def _cost(launches: Iterable[Any], prices: Mapping[str, float]) -> float:
    return float(sum(prices[each.instance_type] * each.count for each in launches))


def _unmet(reply: Any) -> int:
    return (
        len(reply.infeasible_resource_requests)
        + len(reply.infeasible_gang_resource_requests)
        + len(reply.infeasible_cluster_resource_constraints)
    )


def _launches(reply: Any) -> str:
    return _listed({each.instance_type: each.count for each in reply.to_launch})


def _removals(reply: Any) -> str:
    return _listed(Counter(each.instance_type for each in reply.to_terminate))


def _listed(counts: Mapping[str, int]) -> str:
    return ", ".join(f"{count} {name}" for name, count in sorted(counts.items())) or "nothing"
