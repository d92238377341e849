"""Holds plans under spread, affinity and volumes against the real scheduler.

with-servers check_topology.py SCALEPLAN [SEED...]

Each seed is a cluster of three zones with two waves of Pods, planned from the API server's Lists.
Pinned, each Pod must be bound on its planned Node, and each that is unmet or held must be refused,
even beside an empty Node of any type. Left unpinned, planning and launching must soon bind them.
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
import time

from api import wait_for
from check_scheduler import HOST, NODES, PODS, REQUIRED, api, verdicts

ZONE = "topology.kubernetes.io/zone"
DRIVER = "disk.example.com"
CLAIMS = "/api/v1/namespaces/default/persistentvolumeclaims"
VOLUMES = "/api/v1/persistentvolumes"
CSI_NODES = "/apis/storage.k8s.io/v1/csinodes"
# A nodeSelector would narrow a spread's domains, so a Pod is pinned by a resource of its Node's.
PIN = "pin.example.com/"
ATTACHMENTS = 2
MAX_ROUNDS, MAX_PRICE_RATIO, ORDERS = 6, 1.35, 4


class Cluster:
    def __init__(self, program, seed):
        self.program, self.seed, self.rng = program, seed, random.Random(seed)
        self.serial = itertools.count()
        self.types = {
            f"{size}-{zone}": {
                "price": round(cpu * self.rng.uniform(0.8, 1.2), 3),
                "resources": {"CPU": cpu, f"volumes:{DRIVER}": ATTACHMENTS},
                "labels": {ZONE: zone, "size": size},
            }
            for zone in "abc"
            for size, cpu in (("small", 4), ("large", 8))
        }

    def name(self, stem):
        return f"{stem}-{next(self.serial)}"

    def add_node(self, node_type, **spec):
        name, stated = self.name(f"node{self.seed}"), self.types[node_type]
        driver = {"name": DRIVER, "nodeID": name, "allocatable": {"count": ATTACHMENTS}}
        api.create(CSI_NODES, {"metadata": {"name": name}, "spec": {"drivers": [driver]}})
        offers = {"cpu": stated["resources"]["CPU"], "pods": 110, PIN + name: 110}
        metadata = {"name": name, "labels": {**stated["labels"], HOST: name}}
        api.create(
            NODES,
            {
                "metadata": metadata,
                "spec": spec,
                "status": {"allocatable": offers, "capacity": offers},
            },
        )
        return name

    def add_first_nodes(self):
        taint = {"taints": [{"key": "team", "effect": "NoSchedule"}]}
        for _ in range(self.rng.randint(0, 3)):
            self.add_node(self.rng.choice(list(self.types)), **self.rng.choice(({}, {}, taint)))

    def add_claim(self):
        name = self.name(f"data{self.seed}")
        size, modes = {"storage": "1Gi"}, ["ReadWriteOnce"]
        test = {"key": ZONE, "operator": "In", "values": [self.rng.choice("abc")]}
        volume = {
            "capacity": size,
            "accessModes": modes,
            "csi": {"driver": DRIVER, "volumeHandle": name},
            "nodeAffinity": {"required": {"nodeSelectorTerms": [{"matchExpressions": [test]}]}},
        }
        api.create(VOLUMES, {"metadata": {"name": name}, "spec": volume})
        metadata = {"name": name, "annotations": {"pv.kubernetes.io/bind-completed": "yes"}}
        spec = {"volumeName": name, "accessModes": modes, "resources": {"requests": size}}
        api.create(CLAIMS, {"metadata": metadata, "spec": spec})
        return name

    def make_spread(self, app, key):
        rng = self.rng
        rule = {
            "topologyKey": key,
            "maxSkew": rng.choice((1, 1, 2)),
            "whenUnsatisfiable": "DoNotSchedule",
        }
        options = [
            {"nodeTaintsPolicy": "Honor"},
            {"nodeAffinityPolicy": "Ignore"},
            {"matchLabelKeys": ["wave"]},
        ]
        for option in options + [{"minDomains": 3}] * (key == ZONE):
            rule |= option if rng.random() < 0.3 else {}
        return rule | {"labelSelector": {"matchLabels": {"app": app}}}

    def make_spec(self, app, others):
        rng = self.rng
        requests = {"cpu": f"{500 * rng.randint(1, 6)}m"}
        spec = {"containers": [{"name": "c", "image": "none", "resources": {"requests": requests}}]}
        keys = [key for key, chance in ((ZONE, 0.45), (HOST, 0.2)) if rng.random() < chance]
        spec["topologySpreadConstraints"] = [self.make_spread(app, key) for key in keys]
        kind = rng.choice(("podAffinity", "podAntiAffinity", "podAntiAffinity", None, None, None))
        if kind:
            key = rng.choice((ZONE, HOST, HOST) if kind == "podAntiAffinity" else (ZONE,))
            selector = {"matchLabels": {"app": rng.choice((app, rng.choice(others)))}}
            spec["affinity"] = {kind: {REQUIRED: [{"topologyKey": key, "labelSelector": selector}]}}
        if rng.random() < 0.2:
            spec["nodeSelector"] = rng.choice(({"size": "large"}, {ZONE: rng.choice("abc")}))
        return spec

    def make_pods(self, app, spec, wave):
        """Pods with volumes each have an owner of their own, so that each is a demand."""
        has_volumes = self.rng.random() < 0.2
        for _ in range(self.rng.randint(1, 5)):
            name, own = self.name(app), copy.deepcopy(spec)
            if has_volumes:
                claim = self.add_claim() if self.rng.random() < 0.85 else "absent"
                own["volumes"] = [{"name": "v", "persistentVolumeClaim": {"claimName": claim}}]
            owner = name if has_volumes else f"{app}w{wave}"
            reference = {
                "apiVersion": "batch/v1",
                "kind": "Job",
                "name": owner,
                "uid": owner,
                "controller": True,
            }
            metadata = {
                "name": name,
                "labels": {"app": app, "wave": str(wave)},
                "ownerReferences": [reference],
            }
            yield {"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": own}

    def waves(self):
        names = [f"app{i}" for i in range(8)]
        specs = {app: self.make_spec(app, names) for app in names}
        for wave, apps in enumerate((names[:6], names[3:])):
            yield [pod for app in apps for pod in self.make_pods(app, specs[app], wave)]

    def plan(self, waiting):
        documents = [api.get(path) for path in (NODES, PODS, CLAIMS, VOLUMES, CSI_NODES)]
        documents.append({"apiVersion": "v1", "kind": "List", "items": waiting})
        documents.append({"node_types": [{"name": name, **t} for name, t in self.types.items()]})
        with tempfile.TemporaryDirectory() as folder:
            for i, document in enumerate(documents):
                pathlib.Path(folder, f"{i}.json").write_text(json.dumps(without_pins(document)))
            self.problem = subprocess.check_output([self.program, "convert", folder], text=True)
            done = subprocess.run(
                [self.program, "plan", folder, "-o", "json"], capture_output=True, text=True
            )
        self.require(done.returncode == 0, done.stderr)
        return json.loads(done.stdout)

    def require(self, holds, complaint):
        if not holds:
            sys.exit(f"{self.problem}\nseed {self.seed}, on the problem above: {complaint}")


def without_pins(tree):
    if isinstance(tree, dict):
        return {key: without_pins(value) for key, value in tree.items() if not key.startswith(PIN)}
    return [without_pins(entry) for entry in tree] if isinstance(tree, list) else tree


def name_of(pod):
    return pod["metadata"]["name"]


def pinned(pod, node):
    pod = copy.deepcopy(pod)
    pod["spec"]["containers"][0]["resources"]["limits"] = {PIN + node: 1}
    return pod


def bind(pods):
    """Offers the Pods until no more are bound, and returns the rest, which it has deleted.

    Making a Pod again is quicker than the scheduler's back-off. It may not have heard of a new Node
    yet, so one turn without progress is forgiven.
    """
    idle_turns = 0
    while pods and idle_turns < 2:
        time.sleep(0.1 + 0.4 * idle_turns)
        for pod in pods:
            api.create(PODS, pod)
        found = wait_for("the scheduler", verdicts)
        refused = [pod for pod in pods if not found[name_of(pod)].startswith("node")]
        for pod in refused:
            api.delete(f"{PODS}/{name_of(pod)}")
            pod["status"] = {"message": found[name_of(pod)]}
        idle_turns = idle_turns + 1 if len(refused) == len(pods) else 0
        pods = refused
    return pods


def check_placements(cluster, plan, wave, tally):
    """Returns the Pods that the plan does not place."""
    by_demand = collections.defaultdict(list)
    for pod in wave:
        by_demand["default/" + pod["metadata"]["ownerReferences"][0]["name"]].append(pod)
    placed = []
    for placement in plan["placements"]:
        for _ in range(placement.get("count", 1)):
            node = placement.get("node") or cluster.add_node(placement["type"])
            for demand, count in placement["demands"].items():
                placed += [pinned(by_demand[demand].pop(), node) for _ in range(count)]
    # A plan can be bound in some order, but not in every one.
    for order in range(ORDERS):
        refused = bind(random.Random(order).sample(placed, len(placed)))
        if not refused:
            break
        tally["other orders tried"] += 1
        for name in {name_of(pod) for pod in placed} - {name_of(pod) for pod in refused}:
            api.delete(f"{PODS}/{name}")
    cluster.require(not refused, f"not bound as planned: {refused}\n{plan}")
    tally["bound as planned"] += len(placed)
    return [pods[0] for pods in by_demand.values() if pods]


def check_refusals(cluster, plan, pods, tally):
    for node_type in cluster.types if pods else ():
        spare = cluster.add_node(node_type)
        bound = {name_of(pod) for pod in pods} - {name_of(pod) for pod in bind(pods)}
        cluster.require(not bound, f"{bound} can be bound beside a new {node_type}\n{plan}")
        api.delete(f"{NODES}/{spare}")
    tally["refused"] += len(pods)


def check_pinned(cluster, tally):
    cluster.add_first_nodes()
    for wave in cluster.waves():
        plan = cluster.plan(wave)
        check_refusals(cluster, plan, check_placements(cluster, plan, wave, tally), tally)


def check_unpinned(cluster, tally):
    """The scheduler may put a Pod where it shuts others out for good. Those are counted."""
    cluster.add_first_nodes()
    waiting, prices = next(cluster.waves()), []
    first = plan = cluster.plan(waiting)
    while plan["placements"]:
        cluster.require(len(prices) < MAX_ROUNDS, f"Pods still wait: {waiting}")
        for launch in plan["launch"]:
            for _ in range(launch["count"]):
                cluster.add_node(launch["type"])
        prices.append(plan["cost"]["launch"])
        waiting = bind(waiting)
        plan = cluster.plan(waiting)
    planned = sum(sum(p["demands"].values()) * p.get("count", 1) for p in first["placements"])
    bound = len(api.get(PODS)["items"])
    ratio = sum(prices) / prices[0] if prices and prices[0] else 1
    print(
        f"  unpinned: {bound} of {planned} in {len(prices)} rounds, price x {ratio:.2f}",
        flush=True,
    )
    tally["bound unpinned"] += bound
    tally["shut out"] += max(0, planned - bound)
    return sum(prices), sum(prices[:1])


def clear():
    for path in (CLAIMS, VOLUMES):
        for item in api.get(path)["items"]:
            api.call(
                "PATCH",
                f"{path}/{name_of(item)}",
                {"metadata": {"finalizers": None}},
                "application/merge-patch+json",
            )
    for path in (PODS, CLAIMS, VOLUMES, NODES, CSI_NODES):
        api.delete(path)


def main(program, *seeds):
    tally, spent, planned = collections.Counter(), 0, 0
    for seed in map(int, seeds or range(4)):
        print(f"seed {seed}", flush=True)
        check_pinned(Cluster(program, seed), tally)
        clear()
        total, first = check_unpinned(Cluster(program, seed), tally)
        spent, planned = spent + total, planned + first
        clear()
    print(", ".join(f"{count} {what}" for what, count in sorted(tally.items())))
    print(f"unpinned, {spent / planned:.2f} times the first plans' price")
    assert spent <= MAX_PRICE_RATIO * planned
    for what in ("bound as planned", "refused"):
        assert tally[what] >= 5, f"too few were {what} to show anything"


if __name__ == "__main__":
    main(*sys.argv[1:])
