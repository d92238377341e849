"""Holds the plan's counts of DRA devices against the real scheduler.

with-servers check_claims.py SCALEPLAN [SEED...]

Nodes have seeded random ResourceSlices, and no node can be launched. Waves of Pods are planned
from the API server's own Lists: each Pod must be bound when it is pinned to its planned Node, and
each that the plan leaves unmet must then be refused.
"""

import collections
import itertools
import json
import pathlib
import random
import subprocess
import sys
import tempfile

from api import wait_for
from check_scheduler import HOST, NODES, PODS, api, pinned, verdicts, wait_until_bound

DRIVER = "gpu.example.com"
GROUP = "/apis/resource.k8s.io/v1"
CLAIMS = f"{GROUP}/namespaces/default/resourceclaims"
TEMPLATES = f"{GROUP}/namespaces/default/resourceclaimtemplates"
SLICES, CLASSES = f"{GROUP}/resourceslices", f"{GROUP}/deviceclasses"
MODELS = {"T4": "16Gi", "A100": "40Gi", "H100": "80Gi"}
MODEL = f"device.attributes['{DRIVER}'].model"
MEMORY = f"device.capacity['{DRIVER}'].memory"
TESTS = [
    None,
    None,
    f"{MODEL} == 'A100'",
    f"{MODEL}.lowerAscii().matches('^.100$')",
    f"{MODEL} in ['T4', 'H100'] || {MODEL}.startsWith('V')",
    f"{MEMORY}.compareTo(quantity('40Gi')) >= 0 && {MODEL} != 'H100'",
    f"{MEMORY}.isGreaterThan(quantity('40Gi'))",
]


def selectors(expression):
    return [{"cel": {"expression": expression}}] if expression else []


def add_node(name, model, count):
    offers = {"cpu": 64, "pods": 110}
    status = {"capacity": offers, "allocatable": offers}
    api.create(NODES, {"metadata": {"name": name, "labels": {HOST: name}}, "status": status})
    device = {
        "attributes": {"model": {"string": model}},
        "capacity": {"memory": {"value": MODELS[model]}},
    }
    spec = {
        "driver": DRIVER,
        "nodeName": name,
        "pool": {"name": name, "generation": 1, "resourceSliceCount": 1},
        "devices": [{"name": f"gpu-{i}", **device} for i in range(count)],
    }
    api.create(SLICES, {"metadata": {"name": name}, "spec": spec})


def make_app(rng, app, serial):
    """Its Pods, and the spec of the claim that each is to have, or None if they share one."""
    request = {
        "deviceClassName": DRIVER,
        "count": rng.choice((1, 1, 2, 3)),
        "selectors": selectors(rng.choice(TESTS)),
    }
    spec = {"devices": {"requests": [{"name": "gpu", "exactly": request}]}}
    is_shared = rng.random() < 0.25
    api.create(
        CLAIMS if is_shared else TEMPLATES,
        {"metadata": {"name": app}, "spec": spec if is_shared else {"spec": spec}},
    )
    entry = {"name": "gpu", "resourceClaimName" if is_shared else "resourceClaimTemplateName": app}
    owner = {
        "apiVersion": "apps/v1",
        "kind": "ReplicaSet",
        "name": app,
        "uid": app,
        "controller": True,
    }
    pods = [
        {
            "apiVersion": "v1",
            "kind": "Pod",
            "metadata": {"name": f"{app}-{next(serial)}", "ownerReferences": [owner]},
            "spec": {"containers": [{"name": "c", "image": "none"}], "resourceClaims": [entry]},
        }
        for _ in range(rng.randint(1, 3))
    ]
    return pods, None if is_shared else spec


def create_pod(pod, claim_spec):
    """Also does the claim controller's part, since none runs here."""
    made = api.create(PODS, pod)["metadata"]
    if not claim_spec:
        return
    name, uid = made["name"], made["uid"]
    owner = {"apiVersion": "v1", "kind": "Pod", "name": name, "uid": uid, "controller": True}
    api.create(CLAIMS, {"metadata": {"name": name, "ownerReferences": [owner]}, "spec": claim_spec})
    status = {"status": {"resourceClaimStatuses": [{"name": "gpu", "resourceClaimName": name}]}}
    api.call("PATCH", f"{PODS}/{name}/status", status, "application/merge-patch+json")


def plan_for(program, waiting):
    documents = [api.get(path) for path in (NODES, PODS, CLAIMS, TEMPLATES, SLICES, CLASSES)]
    documents.append({"apiVersion": "v1", "kind": "List", "items": waiting})
    with tempfile.TemporaryDirectory() as folder:
        for i, document in enumerate(documents):
            pathlib.Path(folder, f"{i}.json").write_text(json.dumps(document))
        options = ["-o", "json", "--set", "node_types.*.available=0"]
        plan = json.loads(subprocess.check_output([program, "plan", folder, *options]))
    assert not plan["launch"] and not plan["warnings"], plan
    return plan


def check_wave(program, apps, tally):
    plan = plan_for(program, [pod for pods, _ in apps.values() for pod in pods])
    expected = {}
    for placement in plan["placements"]:
        for demand, count in placement["demands"].items():
            pods, claim_spec = apps[demand.removeprefix("default/").split(".")[0]]
            for _ in range(count):
                pod = pods.pop()
                create_pod(pinned(pod, placement["node"]), claim_spec)
                expected[pod["metadata"]["name"]] = placement["node"]
                tally["bound" if claim_spec else "bound on a shared claim"] += 1
    wait_until_bound(expected)
    refused = [(pods[0], claim_spec) for pods, claim_spec in apps.values() if pods]
    for pod, claim_spec in refused:
        create_pod(pod, claim_spec)

    def decided():
        """The scheduler first refuses a Pod whose claim is yet to be made."""
        found = verdicts() or {}
        answers = [found.get(pod["metadata"]["name"], "") for pod, _ in refused]
        return all(
            "cannot allocate all claims" in each or each.startswith("node-") for each in answers
        ) and [answers]

    (answers,) = wait_for("the refusals", decided)
    for (pod, _), verdict in zip(refused, answers):
        assert "cannot allocate" in verdict, f"{pod} was unmet, but is bound to {verdict}"
        api.delete(f"{PODS}/{pod['metadata']['name']}")
        tally["refused"] += 1


def check_seed(program, seed, tally):
    rng, serial = random.Random(seed), itertools.count()
    for i in range(6):
        add_node(f"node-{seed}-{i}", rng.choice(list(MODELS)), rng.choice((1, 2, 4, 8)))
    for _ in range(3):
        names = [f"app{seed}x{next(serial)}" for _ in range(5)]
        check_wave(program, {name: make_app(rng, name, serial) for name in names}, tally)
    for claim in api.get(CLAIMS)["items"]:
        api.call(
            "PATCH",
            f"{CLAIMS}/{claim['metadata']['name']}",
            {"metadata": {"finalizers": None}},
            "application/merge-patch+json",
        )
    for path in (PODS, CLAIMS, SLICES, NODES):
        api.delete(path)


def main(program, *seeds):
    api.create(
        CLASSES,
        {
            "metadata": {"name": DRIVER},
            "spec": {"selectors": selectors(f"device.driver == '{DRIVER}'")},
        },
    )
    tally = collections.Counter()
    for seed in seeds or range(3):
        print(f"seed {seed}", flush=True)
        check_seed(program, int(seed), tally)
    print(", ".join(f"{count} {what}" for what, count in sorted(tally.items())))
    for what in ("bound", "bound on a shared claim", "refused"):
        assert tally[what] >= 5, f"too few were {what} to show anything"


if __name__ == "__main__":
    main(*sys.argv[1:])
