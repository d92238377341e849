"""Ray's node types and instances as a problem's `node_types`, `nodes` and `policy`."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Any

from ray._raylet import RAY_NODE_ACCELERATOR_TYPE_KEY as ACCELERATOR_LABEL
from ray.autoscaler._private import constants
from ray.core.generated.autoscaler_pb2 import NodeStatus
from ray.core.generated.instance_manager_pb2 import Instance, NodeKind

from ._slices import Slices, as_replicas, name_replicas

Json = dict[str, Any]

STARTING = (Instance.QUEUED, Instance.REQUESTED, Instance.ALLOCATED, Instance.RAY_INSTALLING)
# An instance in any other status is past running Ray, and Ray counts it toward nothing.
COUNTED = (*STARTING, Instance.RAY_RUNNING, Instance.RAY_STOP_REQUESTED)

# Cancels a label of the node's type. Ray allows no such value, so no selector names it.
NO_VALUE = "(none)"


def unique(name: str, taken: Mapping[str, object], repeats: Counter[str]) -> str:
    """`name`, or if that is taken, `name #2` and so on."""
    candidate = name
    while candidate in taken:
        repeats[name] += 1
        candidate = f"{name} #{repeats[name] + 1}"
    return candidate


class Cluster:
    """What exists and what can be launched, in one SchedulingRequest."""

    def __init__(self, request: Any, slices: Slices) -> None:
        self._request = request
        self.slices = slices
        self.configs = request.node_type_configs or {}
        self.instances: dict[str, Any] = {}
        self.nodes: list[Json] = []
        repeats: Counter[str] = Counter()
        for instance in request.current_instances:
            if (node := self._node(instance)) is not None:
                name = instance.cloud_instance_id or instance.im_instance.instance_id or "node"
                name = unique(name, self.instances, repeats)
                self.instances[name] = instance
                self.nodes.append({"id": name, **node})

        # Ray's limits count the head, and a problem's do not.
        heads = Counter(node["type"] for node in self.nodes if node.get("head"))
        self.node_types = [
            _node_type(name, config, heads[name]) for name, config in self.configs.items()
        ]
        self._group_hosts()
        self.policy: Json = {}
        if request.idle_timeout_s is not None:
            self.policy["idle_timeout_s"] = request.idle_timeout_s
        if request.max_num_nodes is not None:
            self.policy["max_nodes"] = max(0, request.max_num_nodes - sum(heads.values()))

    def _node(self, instance: Any) -> Json | None:
        managed, live = instance.im_instance, instance.ray_node
        if managed is None or managed.status not in COUNTED:
            return None
        config = self.configs.get(managed.instance_type)
        node: Json = {"type": managed.instance_type or "unknown"}
        if managed.node_kind == NodeKind.HEAD:
            node["head"] = True
        elif self._is_outdated(managed, config):
            node["outdated"] = True

        if live is not None:
            node.update(_running(live, config))
        elif managed.status in STARTING:
            if config is None and "outdated" not in node and "head" not in node:
                return None
            node["state"] = "pending"
        if live is None and (config is None or managed.status == Instance.RAY_RUNNING):
            node["resources"] = {}  # nothing says what it offers

        leaving = live is not None and live.status in (NodeStatus.DRAINING, NodeStatus.DEAD)
        if leaving or managed.status == Instance.RAY_STOP_REQUESTED:
            node["state"] = "draining"
        elif managed.status == Instance.REQUESTED:
            node["protected"] = True  # the reconciler cannot end one until the provider answers
        return node

    def _is_outdated(self, managed: Any, config: Any) -> bool:
        if self._request.disable_launch_config_check:
            return False
        if config is None:
            return True
        # An instance without a hash says nothing of the config that it was launched from.
        hashes = (config.launch_config_hash, managed.launch_config_hash)
        return all(hashes) and hashes[0] != hashes[1]

    def _group_hosts(self) -> None:
        name_replicas(self.nodes, self.slices)
        self.too_wide: list[str] = []
        for node_type in self.node_types:
            hosts = self.slices.hosts_of(node_type["name"])
            if hosts > 1:
                as_replicas(node_type, hosts)
            if hosts > max(1, constants.AUTOSCALER_MAX_CONCURRENT_LAUNCHES):
                node_type["available"] = 0
                self.too_wide.append(node_type["name"])

    def room_to_launch(self) -> int:
        """How many more pods Ray's reconciler would pass to the provider in this round."""
        statuses = (each.im_instance.status for each in self.instances.values())
        waiting = sum(status in (Instance.QUEUED, Instance.REQUESTED) for status in statuses)
        return int(constants.AUTOSCALER_MAX_CONCURRENT_LAUNCHES - waiting)

    def offered(self) -> set[str]:
        """The names of the resources that the types declare."""
        return {name for node_type in self.node_types for name in node_type["resources"]}

    def totals(self, nodes: Iterable[Json]) -> Counter[str]:
        """The resources of those nodes together."""
        of_type = {each["name"]: each["resources"] for each in self.node_types}
        totals: Counter[str] = Counter()
        for node in nodes:
            totals.update(node["resources"] if "resources" in node else of_type[node["type"]])
        return totals

    def offer_everywhere(self, resources: Iterable[str]) -> None:
        """Gives every node 1 of each resource, unless it reports its own amount."""
        ones = dict.fromkeys(resources, 1)
        for holder in (*self.node_types, *self.nodes) if ones else ():
            if holder.get("resources") or "name" in holder:
                holder["resources"] = {**ones, **holder["resources"]}

    def nodes_by_label(self) -> dict[tuple[str, str], list[str]]:
        """The running nodes that have each label, the placement groups' own labels included."""
        found: dict[tuple[str, str], list[str]] = {}
        for name, instance in self.instances.items():
            if (live := instance.ray_node) is not None:
                for label in {**live.labels, **live.dynamic_labels}.items():
                    found.setdefault(label, []).append(name)
        return found


def _node_type(name: str, config: Any, heads: int) -> Json:
    node_type = {
        "name": name,
        "resources": dict(config.resources),
        "min": max(0, config.min_worker_nodes - heads),
        "max": max(0, config.max_worker_nodes - heads),
    }
    if config.labels:
        node_type["labels"] = dict(config.labels)
    if config.idle_timeout_s is not None:
        node_type["idle_timeout_s"] = config.idle_timeout_s
    if priority := getattr(config, "priority", 0):  # older releases have none
        node_type["priority"] = priority
    return node_type


def _running(live: Any, config: Any) -> Json:
    total, free = dict(live.total_resources), live.available_resources
    # Ray leaves a resource out of those available once all of it is in use.
    used = {name: round(amount - free.get(name, 0), 4) for name, amount in total.items()}
    node: Json = {"resources": total, "labels": _labels(live, config)}
    if live.idle_duration_ms > 0:
        node["idle_s"] = live.idle_duration_ms / 1000
        used.pop("object_store_memory", None)  # copies of objects that live on other nodes
    node["used"] = {name: amount for name, amount in used.items() if amount > 0}
    return node


def _labels(live: Any, config: Any) -> dict[str, str]:
    """Ray goes by a running node's own labels, while in a problem they add to its type's. A node
    from before its type gained a label must not be given work that Ray will never put there."""
    if config is None:
        return dict(live.labels)
    promised = set(config.labels or ())
    if _names_accelerator(config.resources):
        promised.add(ACCELERATOR_LABEL)
    if _names_accelerator(live.total_resources):
        promised.discard(ACCELERATOR_LABEL)
    return {**dict.fromkeys(sorted(promised), NO_VALUE), **live.labels}


def _names_accelerator(resources: Iterable[str]) -> bool:
    return any(name.startswith("accelerator_type:") for name in resources)
