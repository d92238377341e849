"""A problem as the objects that bench/karpenter gives to Karpenter's scheduler."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any
from uuid import NAMESPACE_DNS, uuid5

from generate import Record

ACCELERATOR, INSTANCE_TYPE = "example.com/accelerator", "node.kubernetes.io/instance-type"
HOSTNAME = "kubernetes.io/hostname"
UNLIMITED_PODS = 10**6


def has_gpus(record: Record) -> bool:
    return bool(record.get("resources", {}).get("GPU"))


def accelerator(kind: Record) -> str:
    return str(kind.get("accelerator_type", "gpu" if has_gpus(kind) else "cpu"))


def gpu_price(kind: Record) -> float:
    return float(kind["price"] / kind["resources"]["GPU"]) if has_gpus(kind) else 0


def core_price(kind: Record) -> float:
    return float(kind["price"] / (kind["resources"].get("CPU") or 1))


@dataclass
class Layout:
    """How the types are divided into NodePools. The one with the least `rank` is tried first."""

    pool: Callable[[Record], str]
    rank: Callable[[Record], Any]


def name(kind: Record) -> str:
    return str(kind["name"])


def unit_prices(kind: Record) -> tuple[float, float, float]:
    return gpu_price(kind), round(core_price(kind), 4), kind["price"]


LAYOUTS = {
    "one pool": Layout(lambda _: "all", gpu_price),
    "by accelerator": Layout(accelerator, gpu_price),
    "by type": Layout(name, lambda kind: kind["price"]),
    "by type, unit price": Layout(name, unit_prices),
}


def layouts_for(problem: Record) -> list[str]:
    """Only a NodePool has limits, so a type with a `max` needs one of its own."""
    capped = any("max" in kind for kind in problem["node_types"])
    return [key for key, layout in LAYOUTS.items() if layout.pool is name or not capped]


def quantities(resources: dict[str, float]) -> dict[str, str]:
    standard = {"CPU": "cpu", "memory": "memory"}
    return {
        standard.get(key, f"example.com/{key}"): f"{amount:.4f}".rstrip("0").rstrip(".")
        for key, amount in resources.items()
    }


def capacity(kind: Record) -> dict[str, str]:
    return quantities(kind["resources"]) | {"pods": str(UNLIMITED_PODS)}


def labels(kind: Record) -> dict[str, list[str]]:
    model = [kind["accelerator_type"]] if "accelerator_type" in kind else []
    return {INSTANCE_TYPE: [kind["name"]], ACCELERATOR: model}


def node_pool(kind: Record, layout: Layout) -> Record:
    """The NodePool that `kind` is in."""
    node_class = {"group": "example.com", "kind": "NodeClass", "name": "default"}
    spec: Record = {"template": {"spec": {"nodeClassRef": node_class}}}
    if "max" in kind:
        # Within one pass Karpenter counts resources against a limit, but not nodes.
        spec["limits"] = {"pods": str(kind["max"] * UNLIMITED_PODS)}
    return {"metadata": {"name": layout.pool(kind)}, "spec": spec}


def node(given: Record, kind: Record, layout: Layout) -> Record:
    own = {
        HOSTNAME: given["id"],
        "karpenter.sh/nodepool": layout.pool(kind),
        "karpenter.sh/registered": "true",
        "karpenter.sh/initialized": "true",
    }
    of_type = {key: values[0] for key, values in labels(kind).items() if values}
    return {
        "metadata": {"name": given["id"], "labels": own | of_type},
        "spec": {"providerID": given["id"]},
        "status": {"capacity": capacity(kind), "allocatable": capacity(kind)},
    }


def pod(pod_name: str, resources: dict[str, float], spec: Record, group: str = "") -> Record:
    container = {"name": "main", "resources": {"requests": quantities(resources)}}
    return {
        "metadata": {
            "name": pod_name,
            # Karpenter orders Pods of one size by their UIDs, which are random in a cluster.
            "uid": str(uuid5(NAMESPACE_DNS, pod_name)),
            "namespace": "default",
            "labels": {"group": group},
        },
        "spec": spec | {"containers": [container]},
    }


def accelerators_wanted(demand: Record) -> list[str]:
    wanted = demand.get("accelerator_type", [])
    return [wanted] if isinstance(wanted, str) else list(wanted)


def pods(demand: Record, group: str, prefix: str) -> Iterator[Record]:
    """`max_per_node` counts over all the Pods of `group`."""
    spec: Record = {}
    wanted = map(accelerators_wanted, demand.get("parts", [demand]))
    if terms := [{"key": ACCELERATOR, "operator": "In", "values": one} for one in wanted if one]:
        required = {"nodeSelectorTerms": [{"matchExpressions": terms}]}
        spec["affinity"] = {
            "nodeAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": required}
        }
    if "max_per_node" in demand:
        # Karpenter can always add an empty host, so a skew over hosts is a limit on each.
        spec["topologySpreadConstraints"] = [
            {
                "topologyKey": HOSTNAME,
                "maxSkew": demand["max_per_node"],
                "whenUnsatisfiable": "DoNotSchedule",
                "labelSelector": {"matchLabels": {"group": group}},
            }
        ]
    for copy in range(demand.get("count", 1)):
        yield pod(f"{prefix}-{copy}", demand.get("resources", {}), spec, group)


def gang_pods(gang: Record, group: str) -> Iterator[Record]:
    """Karpenter has no gangs, so it is given only their rules of placement."""
    if gang.get("strategy") == "STRICT_PACK":
        total: Counter[str] = Counter()
        for bundle in gang["bundles"]:
            for key, amount in bundle.get("resources", {}).items():
                total[key] += amount * bundle.get("count", 1)
        yield from pods({"resources": total, "parts": gang["bundles"]}, group, group)
        return
    for index, bundle in enumerate(gang["bundles"]):
        own = f"{group}-{index}"
        if gang.get("strategy") == "STRICT_SPREAD":
            yield from pods(bundle | {"max_per_node": 1}, group, own)
        else:
            yield from pods(bundle, own, own)


def objects(problem: Record, layout_name: str) -> Record:
    layout = LAYOUTS[layout_name]
    types = {kind["name"]: kind for kind in sorted(problem["node_types"], key=layout.rank)}
    pools = {layout.pool(kind): node_pool(kind, layout) for kind in types.values()}
    nodes = problem.get("nodes", [])
    demands, gangs = enumerate(problem.get("demands", [])), enumerate(problem.get("gangs", []))
    return {
        "types": [
            {
                "name": kind["name"],
                "nodePool": layout.pool(kind),
                "price": kind["price"],
                "capacity": capacity(kind),
                "labels": labels(kind),
            }
            for kind in types.values()
        ],
        "nodePools": list(pools.values()),
        "nodes": [node(given, types[given["type"]], layout) for given in nodes],
        "running": [
            pod(f"on-{given['id']}", given["used"], {"nodeName": given["id"]})
            for given in nodes
            if given.get("used")
        ],
        "pending": [
            *(one for index, demand in demands for one in pods(demand, f"d{index}", f"d{index}")),
            *(one for index, gang in gangs for one in gang_pods(gang, f"g{index}")),
        ],
    }
