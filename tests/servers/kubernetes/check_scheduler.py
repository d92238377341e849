"""Holds plans for seeded random Pods against the real scheduler.

with-servers check_scheduler.py SCALEPLAN [SEED...]

Each Pod must be bound when it is pinned to its planned Node, and each that the plan refuses must
be refused with an empty Node of every type there. A second wave is planned from the API server's
own Lists, onto the Nodes and beside what is left of the first.
"""

import collections
import copy
import itertools
import json
import pathlib
import random
import subprocess
import sys
import tempfile

from api import Api, wait_for

PODS = "/api/v1/namespaces/default/pods"
NODES = "/api/v1/nodes"
HOST = "kubernetes.io/hostname"
GPU = "nvidia.com/gpu"
REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution"
OVERHEAD = {"cpu": "250m", "memory": "120Mi"}
REFUSALS = {"too_large", "no_match", "unknown_resource"}
api = Api()


def make_types(rng):
    types = {}
    for i, cpu in enumerate((2, 4, 4, 8, 8)):
        resources = {"CPU": cpu, "memory": f"{cpu * rng.choice((1, 2, 4))}Gi"}
        labels = {"pool": f"t{i}", "tier": rng.choice("abc"), "generation": str(rng.randint(3, 7))}
        taints = []
        if i in (2, 4):
            resources["GPU"] = i // 2
            taints.append({"key": GPU})
        if rng.random() < 0.4:
            taints.append({"key": "team", "value": rng.choice("xy")})
        if rng.random() < 0.4:
            labels["spot"] = "true"
        if rng.random() < 0.4:
            resources["pods"] = rng.randint(2, 4)
        price = cpu + 8 * resources.get("GPU", 0) + rng.random()
        types[f"t{i}"] = {
            "price": price,
            "resources": resources,
            "labels": labels,
            "taints": taints,
        }
    return types


def make_container(rng, name, scale):
    amounts = {
        "cpu": f"{250 * rng.randint(1, scale)}m",
        "memory": f"{256 * rng.randint(1, scale)}Mi",
    }
    doubled = {"cpu": f"{scale}", "memory": f"{scale}Gi"}
    resources = rng.choice(
        ({}, {"requests": amounts}, {"limits": amounts}, {"requests": amounts, "limits": doubled})
    )
    return {"name": name, "image": "none", "resources": resources}


def make_expression(rng):
    return rng.choice(
        (
            {"key": "tier", "operator": "In", "values": rng.sample("abcd", 2)},
            {"key": "tier", "operator": "NotIn", "values": rng.sample("abc", 1)},
            {"key": "spot", "operator": "NotIn", "values": ["true"]},
            {"key": "spot", "operator": rng.choice(("Exists", "DoesNotExist"))},
            {"key": "generation", "operator": rng.choice(("Gt", "Lt")), "values": ["5"]},
        )
    )


def make_toleration(rng):
    toleration = rng.choice(
        (
            {"operator": "Exists"},
            {"key": GPU, "operator": "Exists"},
            {"key": GPU},
            {"key": "team", "operator": "Exists"},
            {"key": "team", "value": rng.choice("xy")},
            {"key": "team"},
        )
    )
    # A problem file's taint has no effect, so only Nodes can show that NoExecute does not match.
    effects = ("", "NoSchedule", "PreferNoSchedule") + ("NoExecute",) * ("key" not in toleration)
    return {**toleration, "effect": rng.choice(effects)}


def make_spec(rng, app):
    scale = rng.choice((2, 4, 8, 8, 36))
    spec = {"containers": [make_container(rng, f"c{i}", scale) for i in range(rng.randint(1, 2))]}
    spec["initContainers"] = [make_container(rng, f"i{i}", scale) for i in range(rng.randint(0, 3))]
    for container in spec["initContainers"]:
        if rng.random() < 0.5:
            container["restartPolicy"] = "Always"
    first, affinity = spec["containers"][0], spec.setdefault("affinity", {})
    spec["tolerations"] = [make_toleration(rng) for _ in range(rng.randint(0, 3))]
    if rng.random() < 0.3:
        spec["tolerations"].append({"operator": "Exists"})
    if rng.random() < 0.2:
        first["resources"].setdefault("limits", {})[GPU] = rng.choice((1, 1, 2, 3))
    if rng.random() < 0.2:
        spec |= {"runtimeClassName": "sandbox", "overhead": OVERHEAD}
    if rng.random() < 0.1:
        spec["containers"] = [{"name": "c", "image": "none"}]
        spec["initContainers"] = []
        spec["resources"] = {rng.choice(("requests", "limits")): {"cpu": f"{250 * scale}m"}}
    if rng.random() < 0.25:
        spec["nodeSelector"] = {"tier": rng.choice("abc")}
    if rng.random() < 0.35:
        sizes = [rng.choice((0, 1, 1, 1, 2)) for _ in range(rng.randint(1, 2))]
        terms = [{"matchExpressions": [make_expression(rng) for _ in range(n)]} for n in sizes]
        affinity["nodeAffinity"] = {REQUIRED: {"nodeSelectorTerms": terms}}
    if rng.random() < 0.15:
        rule = {"topologyKey": HOST, "labelSelector": {"matchLabels": {"app": app}}}
        affinity["podAntiAffinity"] = {REQUIRED: [rule]}
    if rng.random() < 0.2:
        port = {"containerPort": rng.choice((80, 443)), "protocol": rng.choice(("TCP", "UDP"))}
        spec["hostNetwork"] = rng.random() < 0.3
        first["ports"] = [
            port if spec["hostNetwork"] else {**port, "hostPort": port["containerPort"]}
        ]
    return spec


def make_pods(apps, rng, serial):
    """By the id of their demand."""
    pods = {}
    for app, spec in apps.items():
        owner = {"apiVersion": "apps/v1", "kind": "ReplicaSet", "name": app, "uid": app}
        metadata = {"labels": {"app": app}, "ownerReferences": [{**owner, "controller": True}]}
        pods[f"default/{app}"] = [
            {
                "apiVersion": "v1",
                "kind": "Pod",
                "metadata": {**metadata, "name": f"{app}-{next(serial)}"},
                "spec": spec,
            }
            for _ in range(rng.randint(1, 3))
        ]
    return pods


def add_node(name, node_type):
    names = {"CPU": "cpu", "GPU": GPU}
    offers = {"pods": 110} | {names.get(k, k): v for k, v in node_type["resources"].items()}
    node = {
        "metadata": {"name": name, "labels": {**node_type["labels"], HOST: name}},
        "spec": {"taints": [{**taint, "effect": "NoSchedule"} for taint in node_type["taints"]]},
        "status": {"capacity": offers, "allocatable": offers},
    }
    api.create(NODES, node)


def pinned(pod, node):
    pod = copy.deepcopy(pod)
    pod["spec"].setdefault("nodeSelector", {})[HOST] = node
    return pod


def plan_for(program, types, pods):
    documents = {
        "pools": {"node_types": [{"name": name, **fields} for name, fields in types.items()]},
        "nodes": api.get(NODES),
        "bound": api.get(PODS),
        "waiting": {"apiVersion": "v1", "kind": "List", "items": sum(pods.values(), [])},
    }
    with tempfile.TemporaryDirectory() as folder:
        files = [pathlib.Path(folder, f"{name}.json") for name in documents]
        for file in files:
            file.write_text(json.dumps(documents[file.stem]))
        return json.loads(subprocess.check_output([program, "plan", *files, "-o", "json"]))


def verdicts():
    """Each Pod's Node, or why it has none. Nothing until the scheduler has seen them all."""
    found = {}
    for pod in api.get(PODS)["items"]:
        conditions = pod["status"].get("conditions", [])
        refusals = [c["message"] for c in conditions if c.get("reason") == "Unschedulable"]
        found[pod["metadata"]["name"]] = pod["spec"].get("nodeName") or next(iter(refusals), None)
    return found if all(found.values()) else None


def wait_until_bound(expected):
    """A Pod that comes before the scheduler has heard of its Node is refused at first."""
    try:
        wait_for("the Pods", lambda: expected.items() <= (verdicts() or {}).items(), 40)
    except TimeoutError:
        found = verdicts() or {}
        wrong = {name: found.get(name) for name in expected if found.get(name) != expected[name]}
        sys.exit(f"not bound as planned: {wrong}")


def check_placements(plan, types, pods, serial, tally):
    loads = []
    for placement in plan["placements"]:
        for _ in range(placement.get("count", 1)):
            node = placement.get("node") or f"node-{next(serial)}"
            if "type" in placement:
                add_node(node, types[placement["type"]])
            loads.append((node, placement))
    expected = {}
    for node, placement in loads:
        for demand, count in placement["demands"].items():
            for _ in range(count):
                pod = pods[demand].pop()
                api.create(PODS, pinned(pod, node))
                expected[pod["metadata"]["name"]] = node
                tally["bound on new Nodes" if "type" in placement else "bound beside others"] += 1
    wait_until_bound(expected)


def check_refusals(plan, types, pods, tally):
    assert {u["id"]: u["count"] for u in plan["unmet"]} == {k: len(v) for k, v in pods.items() if v}
    spares = {f"spare-{name}": node_type for name, node_type in types.items()}
    for name, node_type in spares.items():
        add_node(name, node_type)
    # Once these are bound, the scheduler knows the spare Nodes.
    probe = {
        "containers": [{"name": "c", "image": "none"}],
        "tolerations": [{"operator": "Exists"}],
    }
    for name in spares:
        api.create(PODS, pinned({"metadata": {"name": name}, "spec": probe}, name))
    wait_until_bound({name: name for name in spares})
    for name in spares:
        api.delete(f"{PODS}/{name}")
    refused = {}
    for unmet in plan["unmet"]:
        assert unmet["reason"] in REFUSALS, unmet
        pod = pods[unmet["id"]][0]
        api.create(PODS, pod)
        refused[pod["metadata"]["name"]] = unmet
        tally[unmet["reason"]] += 1
    found = wait_for("the refusals", verdicts)
    for name, unmet in refused.items():
        assert "nodes are available" in found[name], f"bound to {found[name]}, but: {unmet}"
        api.delete(f"{PODS}/{name}")
    for name in spares:
        api.delete(f"{NODES}/{name}")


def check_seed(program, seed, tally):
    rng, serial = random.Random(seed), itertools.count()
    types = make_types(rng)
    apps = {f"app{i}": make_spec(rng, f"app{i}") for i in range(40)}
    for wave in (range(0, 30), range(15, 40)):
        pods = make_pods({f"app{i}": apps[f"app{i}"] for i in wave}, rng, serial)
        plan = plan_for(program, types, pods)
        check_placements(plan, types, pods, serial, tally)
        check_refusals(plan, types, pods, tally)
        for name in sorted(verdicts())[::3]:
            api.delete(f"{PODS}/{name}")
    api.delete(PODS)
    api.delete(NODES)


def main(program, *seeds):
    sandbox = {
        "metadata": {"name": "sandbox"},
        "handler": "none",
        "overhead": {"podFixed": OVERHEAD},
    }
    api.create("/apis/node.k8s.io/v1/runtimeclasses", sandbox)
    tally = collections.Counter()
    for seed in seeds or range(4):
        print(f"seed {seed}", flush=True)
        check_seed(program, int(seed), tally)
    print(", ".join(f"{count} {what}" for what, count in sorted(tally.items())))
    for what in ("bound on new Nodes", "bound beside others", "too_large", "no_match"):
        assert tally[what] >= 5, f"too few were {what} to show anything"


if __name__ == "__main__":
    main(*sys.argv[1:])
