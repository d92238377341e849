"""Node types that failed to launch a short while ago, and so are the last resort."""

from __future__ import annotations

import time
from collections.abc import Iterable
from typing import Any, NamedTuple

from ray.autoscaler.v2.instance_manager.instance_manager import InstanceManager
from ray.core.generated.instance_manager_pb2 import Instance

FAILED_TO_START = (Instance.ALLOCATION_FAILED, Instance.ALLOCATION_TIMEOUT)
# Refusals by KubeRay's provider that say nothing of what is in stock.
NOT_A_STOCK_OUT = ("There are workers to be deleted", "Launch capped by maxReplicas")

# Ray's score stays low until a node of the type starts, and a type that is passed over never
# starts one. Without an end, one stock-out would send all later work to dearer types.
AVOID_FAILED_TYPE_S = 600
LAST_RESORT = -1_000_000_000


class Avoided(NamedTuple):
    priority: int
    cause: str


def avoided_types(request: Any) -> dict[str, Avoided]:
    """They come after all others, and last of all the one that failed last."""
    scores = request.cloud_resource_availabilities or {}
    # Later releases drop old instances with their history, and say instead what has recovered.
    recovery = getattr(request, "recoverable_resource_availabilities", None) or {}
    doubted = {name for name, score in scores.items() if score < 1 and recovery.get(name, 0) < 1}
    now_s = time.time()
    failures = {
        **dict.fromkeys(doubted, (now_s, "")),
        **_last_failures(request.current_instances, doubted),
    }
    badness = {
        name: (failed_s, -scores.get(name, 1))
        for name, (failed_s, _) in sorted(failures.items())
        if now_s - failed_s < AVOID_FAILED_TYPE_S and name in (request.node_type_configs or ())
    }
    ranks = sorted(set(badness.values()))
    return {
        name: Avoided(LAST_RESORT - ranks.index(each), failures[name][1])
        for name, each in badness.items()
    }


def keep_causes() -> None:
    """Has Ray write why a launch failed into the instance's history, where it leaves it out."""
    update_instance = getattr(InstanceManager, "_update_instance", None)
    if update_instance is None or hasattr(update_instance, "keeps_causes"):
        return

    def update_and_keep(instance: Any, update: Any) -> Any:
        updated = update_instance(instance, update)
        if update.new_instance_status in FAILED_TO_START:
            updated.status_history[-1].details = update.details
        return updated

    vars(update_and_keep)["keeps_causes"] = True
    if isinstance(vars(InstanceManager).get("_update_instance"), staticmethod):
        InstanceManager._update_instance = staticmethod(update_and_keep)


def _last_failures(instances: Iterable[Any], doubted: set[str]) -> dict[str, tuple[float, str]]:
    """When and why each type last failed to launch. Ray's scores count timeouts, not refusals."""
    failures: dict[str, tuple[float, str]] = {}
    for managed in (each.im_instance for each in instances if each.im_instance is not None):
        name = managed.instance_type
        if managed.status in FAILED_TO_START or name in doubted:
            for change in managed.status_history:
                if change.instance_status in FAILED_TO_START and not any(
                    words in change.details for words in NOT_A_STOCK_OUT
                ):
                    failure = (change.timestamp_ns / 1e9, change.details)
                    failures[name] = max(failures.get(name, failure), failure)
    return failures
