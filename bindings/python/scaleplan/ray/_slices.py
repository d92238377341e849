"""KubeRay's multi-host replicas, such as TPU slices, of which Ray's request says nothing.

The operator deletes a whole replica with any one of its pods, and Ray's provider rounds each
launch down to whole replicas. So hosts must come and go together.
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from itertools import chain, count
from typing import Any

# KubeRay's label, and that of GKE's TPU webhook, which came before it.
REPLICA_LABELS = ("ray.io/worker-group-replica-name", "replicaIndex")
SLICE_HEAD = re.compile(r"TPU-.+-head")


@dataclass
class Slices:
    """`hosts` has the pods in one replica of each group, and `replicas` the replica of each pod."""

    hosts: Mapping[str, int] = field(default_factory=dict)
    replicas: Mapping[str, str] = field(default_factory=dict)

    def hosts_of(self, group: str) -> int:
        return max(1, self.hosts.get(group, 1))

    def observe(self, answer: Mapping[str, Any]) -> None:
        """Learns from a RayCluster or a list of its pods, as the API server sends them."""
        if answer.get("kind") == "RayCluster":
            groups = answer["spec"].get("workerGroupSpecs", ())
            self.hosts = {each["groupName"]: each.get("numOfHosts", 1) for each in groups}
        elif answer.get("kind") == "PodList":
            self.replicas = {
                pod["metadata"]["name"]: pod["metadata"]["labels"][label]
                for pod in answer["items"]
                for label in reversed(REPLICA_LABELS)
                if label in pod["metadata"]["labels"]
            }


def observing_provider(slices: Slices) -> Any:
    """Ray's KubeRayProvider, keeping `slices` up to date from what it reads in each round."""
    from ray.autoscaler.v2.instance_manager.cloud_providers.kuberay import cloud_provider

    class Provider(cloud_provider.KubeRayProvider):  # type: ignore[misc]
        def _get(self, remote_path: str) -> Any:
            answer = super()._get(remote_path)
            slices.observe(answer)
            return answer

    return Provider


def name_replicas(nodes: Iterable[dict[str, Any]], slices: Slices) -> None:
    """Puts each host in a replica, and protects those whose replica is not wholly known."""
    groups: dict[str, list[dict[str, Any]]] = {}
    for node in nodes:
        groups.setdefault(node["type"], []).append(node)
    for group, hosts in groups.items():
        if (size := slices.hosts_of(group)) == 1:
            continue
        named = Counter(slices.replicas[h["id"]] for h in hosts if h["id"] in slices.replicas)
        # A host with no pod yet completes a replica before it begins another.
        gaps = chain(
            (name for name, known in named.items() for _ in range(size - known)),
            (f"unknown {number // size}" for number in count()),
        )
        for host in hosts:
            host["replica"] = slices.replicas.get(host["id"]) or next(gaps)
            if named[host["replica"]] < size:
                host["protected"] = True


def as_replicas(node_type: dict[str, Any], hosts: int) -> None:
    """Ray counts a group's limits in pods, and expects a slice's head resource on every host."""
    resources = node_type["resources"]
    heads = {name: resources.pop(name) for name in list(resources) if SLICE_HEAD.fullmatch(name)}
    node_type.update(hosts=hosts, min=node_type["min"] // hosts, max=node_type["max"] // hosts)
    if heads:
        node_type["replica_resources"] = heads


def pods_to_launch(launch: Mapping[str, int], slices: Slices, room: int) -> dict[str, int]:
    """The pods for so many replicas of each group. Ray passes on only `room` more at a time, and
    a replica that this cuts in two never starts, so what is over waits for a later round."""
    if all(slices.hosts_of(group) == 1 for group in launch):
        return dict(launch)
    pods = {}
    for group in sorted(launch, key=slices.hosts_of, reverse=True):
        hosts = slices.hosts_of(group)
        pods[group] = min(launch[group], max(0, room) // hosts) * hosts
        # All that it wants is taken, so that smaller launches cannot keep it waiting.
        room -= launch[group] * hosts
    return {group: number for group, number in pods.items() if number}
