"""A problem as dataclasses. docs/format.md says what each field means.

None leaves a field unset, so that the library's default applies.
"""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, Union

from ._records import holds, to_json

Quantity = Union[float, str]
"""A number, or a Kubernetes quantity such as "500m" or "16Gi"."""
Resources = Mapping[str, Quantity]
Selector = Mapping[str, Union[str, Sequence[str], Mapping[str, Any]]]
Effort = Literal["fast", "balanced", "thorough"]


@dataclass
class Taint:
    key: str
    value: str | None = None


@dataclass
class Toleration:
    key: str | None = None
    value: str | None = None


@dataclass
class NodeType:
    """What can be launched."""

    name: str
    resources: Resources
    price: float | None = None
    accelerator_type: str | None = None
    labels: Mapping[str, str] | None = None
    taints: list[Taint] | None = field(default=None, metadata=holds(Taint))
    min: int | None = None
    max: int | None = None
    hosts: int | None = None
    replica_resources: Resources | None = None
    ordered: int | None = None
    available: int | None = None
    priority: int | None = None
    idle_timeout_s: float | None = None
    pool: str | None = None
    capacity: Resources | None = None
    consolidate_after_s: float | None = None
    boot_s: float | None = None


@dataclass
class Quota:
    """Limits on a group of types."""

    name: str
    types: Sequence[str] | None = None
    selector: Selector | Sequence[Selector] | None = None
    max_nodes: int | None = None
    limits: Resources | None = None
    max_price: float | None = None
    max_terminate: int | None = None


@dataclass
class NodeFilter:
    """The nodes that make a spread's domains."""

    selector: Selector | Sequence[Selector] | None = None
    tolerated: bool | None = None


@dataclass
class Spread:
    """Keeps the selected work level over the domains of `key`."""

    key: str
    max_skew: int | None = None
    min_domains: int | None = None
    selector: Selector | Sequence[Selector] | None = None
    among: NodeFilter | None = field(default=None, metadata=holds(NodeFilter))


@dataclass
class Affinity:
    """Other work that must, or must not, be in the same domain of `key`."""

    key: str
    selector: Selector | Sequence[Selector] | None = None


@dataclass
class _Work:
    id: str | None = None
    resources: Resources | None = None
    count: int | None = None
    accelerator_type: str | Sequence[str] | None = None
    selector: Selector | Sequence[Selector] | None = None
    tolerations: list[Toleration] | None = field(default=None, metadata=holds(Toleration))
    max_per_node: int | None = None
    priority: int | None = None


@dataclass
class Demand(_Work):
    """Work that waits, a gang's bundle, or a floor."""

    labels: Mapping[str, str] | None = None
    spread: list[Spread] | None = field(default=None, metadata=holds(Spread))
    affinity: list[Affinity] | None = field(default=None, metadata=holds(Affinity))
    anti_affinity: list[Affinity] | None = field(default=None, metadata=holds(Affinity))


@dataclass
class _Running(_Work):
    """A base of its own, so that these two follow `priority` among positional arguments."""

    movable: bool | None = None
    daemon: bool | None = None


@dataclass
class Workload(Demand, _Running):
    """Work that runs on a node."""

    terminating: bool | None = None
    age_s: float | None = None


@dataclass
class Node:
    """What exists now. A running node without `idle_s` is busy."""

    id: str
    type: str
    state: Literal["running", "pending", "draining", "failed"] | None = None
    message: str | None = None
    resources: Resources | None = None
    labels: Mapping[str, str] | None = None
    taints: list[Taint] | None = field(default=None, metadata=holds(Taint))
    used: Mapping[str, Quantity | Sequence[Quantity]] | None = None
    workloads: list[Workload] | None = field(default=None, metadata=holds(Workload))
    idle_s: float | None = None
    head: bool | None = None
    protected: bool | None = None
    outdated: bool | None = None
    replica: str | None = None
    unchanged_s: float | None = None


@dataclass
class Gang:
    """Work that is placed whole or not at all."""

    id: str | None = None
    bundles: list[Demand] = field(default_factory=list, metadata=holds(Demand))
    strategy: Literal["PACK", "SPREAD", "STRICT_PACK", "STRICT_SPREAD"] | None = None
    priority: int | None = None
    within: str | None = None
    placed: Sequence[str] | None = None


@dataclass
class Consolidate:
    max_nodes: int | None = None
    min_saving: float | None = None
    min_saving_per_hour: float | None = None
    after_s: float | None = None


@dataclass
class Adaptive:
    """Chooses slots, spare nodes and moves for the bill over time."""

    wait_cost: float | None = None
    boot_s: float | None = None
    restart_s: float | None = None


@dataclass
class Policy:
    """Rules for the whole cluster."""

    idle_timeout_s: float | None = None
    max_nodes: int | None = None
    limits: Resources | None = None
    max_price: float | None = None
    max_launch: int | None = None
    max_terminate: int | None = None
    effort: Effort | None = None
    scheduler: Literal["follows", "blind"] | None = None
    consolidate: Consolidate | None = field(default=None, metadata=holds(Consolidate))
    devices: Sequence[str] | None = None
    launch_timeout_s: float | None = None
    backoff_s: float | None = None
    stale_after_s: float | None = None
    min_priority: int | None = None
    adaptive: Adaptive | None = field(default=None, metadata=holds(Adaptive))


@dataclass
class Problem:
    node_types: list[NodeType] = field(default_factory=list, metadata=holds(NodeType))
    nodes: list[Node] = field(default_factory=list, metadata=holds(Node))
    demands: list[Demand] = field(default_factory=list, metadata=holds(Demand))
    gangs: list[Gang] = field(default_factory=list, metadata=holds(Gang))
    floors: list[Demand] = field(default_factory=list, metadata=holds(Demand))
    policy: Policy = field(default_factory=Policy, metadata=holds(Policy))
    launch_failures: Sequence[str] | None = None
    revision: str | None = None
    version: int | None = None
    quotas: list[Quota] | None = field(default=None, metadata=holds(Quota))
    last_packing: Mapping[str, Any] | None = None
    forecast: Mapping[str, Any] | None = None

    def to_dict(self) -> dict[str, Any]:
        """The fields that are set, as a problem file has them."""
        return dict(json.loads(to_json(self)))
