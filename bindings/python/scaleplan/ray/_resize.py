"""In-place resize: KubeRay groups whose pods Ray can grow to a larger CPU and memory.

As in Ray, work takes the room that there is, then room that a resize makes, then new pods. A pod
grows to its largest size in one step, and a new one is counted at that size from the start.
"""

from __future__ import annotations

from collections import Counter
from copy import copy
from typing import Any

from .. import Plan
from ._cluster import Cluster, Json

RESIZED = ("CPU", "memory")


def _groups(request: Any) -> dict[str, Any]:
    specs = getattr(request, "ippr_specs", None)  # older releases have no such field
    return dict(specs.groups) if specs else {}


def _statuses(request: Any, cluster: Cluster) -> dict[str, Any]:
    """A copy of the status of each running pod of those groups, addressed to its Ray node."""
    groups, statuses = _groups(request), {}
    for node in cluster.nodes if groups else ():
        instance = cluster.instances[node["id"]]
        status = (request.ippr_statuses or {}).get(instance.cloud_instance_id)
        if status is not None and node["type"] in groups and instance.ray_node is not None:
            statuses[node["id"]] = copy(status)
            statuses[node["id"]].raylet_id = instance.im_instance.node_id
    return statuses


def _enlarge(holder: Json, *sizes: float) -> None:
    for name, size in zip(RESIZED, sizes):
        holder["resources"][name] = max(holder["resources"].get(name, 0), size)


class Resizes:
    """Gives the cluster the sizes that it will have. With `grow`, every pod that can is grown."""

    def __init__(self, request: Any, cluster: Cluster, grow: bool) -> None:
        self._statuses = _statuses(request, cluster)
        self.can_grow = {name for name, each in self._statuses.items() if each.can_resize_up()}
        groups = _groups(request)
        for node_type in cluster.node_types:
            if (group := groups.get(node_type["name"])) is not None:
                _enlarge(node_type, group.max_cpu, group.max_memory)
        for node in cluster.nodes:
            if (status := self._statuses.get(node["id"])) is None:
                continue
            if status.is_in_progress():
                _enlarge(node, status.desired_cpu, status.desired_memory)
            elif grow and node["id"] in self.can_grow:
                _enlarge(node, status.max_cpu(), status.max_memory())

    def queue(self, grown: Plan, as_is: Plan) -> bool:
        """Grows the pods that `grown` gives work which they did not hold in `as_is`."""
        before = _loads(as_is)
        names = self.can_grow & {name for (name, _) in _loads(grown) - before}
        for status in (self._statuses[name] for name in names):
            status.queue_resize_request(status.max_cpu(), status.max_memory())
        return bool(names)

    def requests(self) -> list[Any]:
        """Ours, and those that Ray's provider has queued, such as the undoing of a failed one."""
        return [each for each in self._statuses.values() if each.has_resize_request_to_send()]


def size_limits(problem: Json) -> list[Json]:
    """The policy and the quotas that limit what a resize adds."""
    rules = (problem.get("policy", {}), *problem.get("quotas", ()))
    return [rule for rule in rules if any(name in rule.get("limits", ()) for name in RESIZED)]


def is_within_limits(cluster: Cluster, problem: Json) -> bool:
    """A plan limits only launches, and takes the nodes' sizes as given. To be safe, a quota's
    selector is taken to match every type."""
    for rule in size_limits(problem):
        types, limits = rule.get("types"), rule["limits"]
        totals = cluster.totals(n for n in cluster.nodes if not types or n["type"] in types)
        if any(totals[name] > float(limits[name]) for name in RESIZED if name in limits):
            return False
    return True


def _loads(plan: Plan) -> Counter[tuple[str | None, str]]:
    loads: Counter[tuple[str | None, str]] = Counter()
    for placement in (*plan.placements, *plan.floor_placements):
        loads.update({(placement.node, id): count for id, count in placement.demands.items()})
    return loads
