"""The controller, step by step, under its chart's permissions. Run it in `with-servers`:

check.py CONTROLLER SCALEPLAN PROBLEM FOLDER KARPENTER KARPENTER_SOURCE [SCENARIO...]

FOLDER gets the logs, and must hold the API server's audit.log.
"""

import json
import pathlib
import random
import sys
import time

import cluster
from api import wait_for
from cluster import (
    CLAIMS,
    GROUPS,
    INSTANCE,
    MACHINES,
    NODES,
    PODS,
    POOLS,
    api,
    is_leaving,
    is_ready,
    items,
    merge,
    name_of,
    run,
)
from release import Release

program, scaleplan, problem_file, folder, karpenter, source, *chosen = sys.argv[1:]
folder = pathlib.Path(folder)
problem = json.loads(pathlib.Path(problem_file).read_text())
TYPES = problem["node_types"]
PRICES = {each["name"]: each["price"] for each in TYPES}
SETS = "/apis/apps/v1/namespaces/default/replicasets"
BUDGET = 12
GATED = {"schedulingGates": [{"name": "scaleplan/steer"}]}
broken = []


def price_list(*more):
    rows = ["name,vcpu,memory_gib,gpus,price", *more]
    for each in TYPES:
        size = each["resources"]
        cells = each["name"], size["CPU"], size["memory"] >> 30, size.get("GPU", 0), each["price"]
        rows.append(",".join(map(str, cells)))
    return {"prices.csv": "\n".join(rows) + "\n"}


def pods_on(node):
    return items(f"{PODS}?fieldSelector=spec.nodeName={node}")


def cordoned():
    return [name_of(node) for node in items(NODES) if node["spec"].get("unschedulable")]


def takes_pods(node):
    return is_ready(node) and not {"unschedulable", "taints"} & set(node["spec"])


def judge(method, path, body):
    """Called for each of the controller's actions, just before it is made."""
    if "foreign" in path:
        broken.append(f"{method} {path}: not ours")
    elif method == "DELETE":
        claim = api.get(path)
        node = claim["status"]["nodeName"]
        if not is_leaving(claim) and (pods_on(node) or node not in cordoned()):
            broken.append(f"{node} was deleted busy or uncordoned")
    elif b'"unschedulable":true' in body and len({*cordoned(), path.split("/")[-1]}) > BUDGET:
        broken.append("more Nodes were cordoned than the pool's budget allows")
    elif path.endswith("/eviction") and not any(map(takes_pods, items(NODES))):
        broken.append("a Pod was evicted before the launches were up")


release = Release(program, folder, judge)


def until(what, probe):
    def look():
        release.revive()
        assert not broken, broken
        time.sleep(0.2)
        return probe()

    return wait_for(what, look, 240)


def rounds(count):
    first = release.metric("round_seconds_count")
    until("more rounds", lambda: release.metric("round_seconds_count") >= first + count)


def audited(verb=None, resource=None):
    """The controller's requests that succeeded."""
    lines = (folder / "audit.log").read_text().split("\n")[:-1]
    return [
        entry
        for entry in map(json.loads, lines)
        if entry["responseStatus"]["code"] < 300
        and verb in (None, entry["verb"])
        and resource in (None, entry.get("objectRef", {}).get("resource"))
    ]


def told(name):
    return [
        event["message"]
        for event in items(f"/api/v1/events?fieldSelector=involvedObject.name={name}")
        if event["source"].get("component") == "scaleplan"
    ]


def pod_spec(requests, **more):
    container = {"name": "main", "image": "none", "resources": {"limits": requests}}
    return {"containers": [container], **more}


def add_pod(name, requests, owner=None, **more):
    metadata = {"name": name}
    if owner:
        reference = {"apiVersion": "batch/v1", "kind": "Job", "name": owner, "uid": owner}
        metadata["ownerReferences"] = [reference | {"controller": True}]
    api.create(PODS, {"metadata": metadata, "spec": pod_spec(requests, **more)})


def add_replicas(labels, count, cpu):
    template = {"metadata": {"labels": labels}, "spec": pod_spec({"cpu": cpu})}
    spec = {"replicas": count, "selector": {"matchLabels": labels}, "template": template}
    api.create(SETS, {"metadata": {"name": labels["app"]}, "spec": spec})


def add_burst(**more):
    """All have one owner, so that only their sizes and selectors tell them apart."""
    for demand in problem["demands"]:
        size, spec = demand["resources"], dict(more)
        requests = {"cpu": f"{round(size['CPU'] * 1000)}m", "memory": size.get("memory", 0)}
        if size.get("GPU"):
            requests["nvidia.com/gpu"] = size["GPU"]
        if models := demand.get("accelerator_type"):
            names = [each["name"] for each in TYPES if each.get("accelerator_type") in models]
            term = {"matchExpressions": [{"key": INSTANCE, "operator": "In", "values": names}]}
            required = {"nodeSelectorTerms": [term]}
            spec["affinity"] = {
                "nodeAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": required}
            }
        for copy in range(demand["count"]):
            add_pod(f"{demand['id']}-{copy}", requests, "burst", **spec)


def all_bound():
    return not items(PODS + "?fieldSelector=spec.nodeName=")


def price():
    return sum(PRICES[claim["metadata"]["labels"][INSTANCE]] for claim in items(CLAIMS))


def bill_over_plan():
    planned = json.loads(run(scaleplan, "plan", problem_file, "-o", "json"))["cost"]["after"]
    print(f"  {price():.2f}/h on {len(items(CLAIMS))} Nodes, {price() / planned:.3f} of the plan")
    return price() / planned


def clear():
    release.stop()
    release.random = None
    for path in SETS, PODS, CLAIMS:
        api.delete(path)
    wait_for("the Nodes to go", lambda: not items(CLAIMS) and len(items(NODES)) == 1)
    api.delete(PODS)
    # Or the claims that were just deleted could count as failed launches.
    merge("/api/v1/namespaces/scaleplan/configmaps/scaleplan-state", {"binaryData": None})


def set_up():
    crds = f"{source}/pkg/apis/crds", f"{source}/kwok/apis/crds"
    cluster.start(folder, karpenter, crds, TYPES)
    version, kind = "karpenter.kwok.sh/v1alpha1", "KWOKNodeClass"
    node_class = {"apiVersion": version, "kind": kind, "metadata": {"name": "default"}}
    node_class["spec"] = {"nodeRegistrationDelay": "3s"}
    api.create(f"/apis/{version}/kwoknodeclasses", node_class)
    marks = {"managed": "true", "limits": "cpu=100000", "consolidate-after": "0s"}
    template = {
        "nodeClassRef": {"group": "karpenter.kwok.sh", "kind": kind, "name": "default"},
        "requirements": [{"key": "team", "operator": "In", "values": ["ml"]}],
    }
    pool = {"apiVersion": "karpenter.sh/v1", "kind": "NodePool"}
    pool["metadata"] = {"name": "ours", "annotations": {f"scaleplan/{k}": marks[k] for k in marks}}
    pool["spec"] = {
        "limits": {"cpu": 0},
        "disruption": {"consolidateAfter": "Never", "budgets": [{"nodes": str(BUDGET)}]},
        "template": {"spec": template},
    }
    api.create(POOLS, pool)
    # An empty Node of a type that the plan would remove, were it ours.
    cluster.add_node("foreign", 8, {"eks.amazonaws.com/nodegroup": "theirs"})
    merge(f"{NODES}/foreign", {"spec": {"taints": [{"key": "theirs", "effect": "NoSchedule"}]}})


THEIRS = {"name": "theirs", "price": 0.5, "resources": {"CPU": 8, "memory": "16Gi"}}
THEIRS |= {"labels": {"eks.amazonaws.com/nodegroup": "theirs"}, "taints": [{"key": "theirs"}]}
FILES = price_list() | {"theirs.json": json.dumps({"node_types": [THEIRS]})}
QUICK = {"idle_timeout_s": 2}


def advise():
    add_pod("fits", {"cpu": 1}, "job")
    add_pod("huge", {"cpu": 500}, "job")
    release.install(files=FILES, policy=QUICK)
    (message,) = until("an Event", lambda: told("huge"))
    print(" ", message)
    assert "CPU 500" in message and "[too_large]" in message and "~" not in message
    rounds(2)
    assert release.metric('unmet_pods{reason="too_large"}') == 1
    assert release.metric("price_per_hour") == 0.5
    assert release.metric("from_empty_price_per_hour") == PRICES["m6i.2xlarge"]
    assert release.fetch(8081, "/healthz") == release.fetch(8081, "/readyz") == "ok"

    standby = release.spawn(9080)
    until("the standby", lambda: release.fetch(9081, "/readyz"))
    rounds(3)
    assert release.metric("round_seconds_count", 9080) == 0
    release.process.terminate()
    assert release.process.wait() == 0
    release.process = standby
    until("a new leader", lambda: release.metric("round_seconds_count", 9080) >= 2)
    assert told("huge") == [message] and not told("fits")
    (folder / "prices.csv").write_text(price_list("big,400,1000,0,50")["prices.csv"])
    until("new advice", lambda: len(told("huge")) == 2)

    reads = "get", "list", "watch"
    written = {e["objectRef"]["resource"] for e in audited() if e["verb"] not in reads}
    assert written == {"events", "configmaps", "leases"}, written
    assert len(audited("list", "pods")) <= 2, "it lists in every round"


def refuse_and_fall_back():
    merge(f"{POOLS}/ours", {"spec": {"disruption": {"consolidateAfter": "1h"}}})
    add_pod("one", {"cpu": 1}, nodeSelector={"team": "ml"})
    files = FILES | price_list("sold-out,8,32,0,0.01", "unwanted,8,32,0,0.001")
    slip = api.get(f"{POOLS}/ours")
    slip["metadata"] = {"name": "slip", "annotations": {"scaleplan/limits": "cpu=lots"}}
    api.create(POOLS, slip)
    release.install(files=files, launch=True, args=["-where=name=m6i.*|sold-out"])
    assert "cannot be read" in until("word of the slip", lambda: told("slip"))[0]
    assert "Never" in until("a refusal", lambda: told("ours"))[0]
    rounds(3)
    assert not items(CLAIMS)
    merge(f"{POOLS}/ours", {"spec": {"disruption": {"consolidateAfter": "Never"}}})
    until("a launch", lambda: items(CLAIMS))
    rounds(3)
    (claim,) = items(CLAIMS)
    assert claim["metadata"]["labels"][INSTANCE] == "sold-out"
    # KWOK is never short of capacity. This is what Karpenter does then, here with no one watching.
    release.stop()
    api.delete(f"{CLAIMS}/{name_of(claim)}")
    release.start()
    until("the next offering", all_bound)
    api.delete(f"{POOLS}/slip")
    assert price() == PRICES["m6i.2xlarge"]


def unsteered():
    """The scheduler's order is chance, and one dear Node bought twice adds a tenth to the bill. So
    the limit is on the mean of three bursts."""
    ratios = []
    for _ in range(3):
        clear()
        add_burst()
        release.install(files=FILES, launch=True)
        until("all Pods to be bound", all_bound)
        rounds(2)
        ratios.append(bill_over_plan())
    assert sum(ratios) / len(ratios) <= 1.35


def shake(seed, kills, rate):
    release.random, release.kills_left, release.kill_rate = random.Random(seed), kills, rate


def steered_in_chaos():
    add_burst(**GATED)
    before = len(audited("create", "nodeclaims"))
    shake(1, 7, 0.25)
    release.install(files=FILES, launch=True, remove=True, steer=True, policy=QUICK)
    until("the kills", lambda: not release.kills_left or all_bound())
    shake(2, 4, 0.03)
    until("all Pods to be bound", all_bound)
    assert bill_over_plan() <= 1.03
    nodes = {pod["spec"]["nodeName"] for pod in items(PODS)}
    assert len(audited("create", "nodeclaims")) - before == len(nodes), "a launch was doubled"
    assert all(p["metadata"]["annotations"]["scaleplan/node"] in nodes for p in items(PODS))

    stays = items(PODS)[0]
    shake(3, 6, 0.2)
    api.call("DELETE", f"{PODS}?gracePeriodSeconds=0&fieldSelector=metadata.name!={name_of(stays)}")
    until("the empty Nodes to go", lambda: len(items(NODES)) == 2 and not cordoned())
    assert {name_of(node) for node in items(NODES)} == {"foreign", stays["spec"]["nodeName"]}


def strand(labels, count):
    """Leaves a few small Pods on a large Node."""
    add_pod("large", {"cpu": 28})
    release.install(files=FILES, launch=True)
    until("a large Node", all_bound)
    release.stop()
    add_replicas(labels, count, 1)
    wait_for("the small Pods", lambda: sum(map(is_ready, items(PODS))) == count)
    api.delete(f"{PODS}/large")
    assert price() == PRICES["m6i.8xlarge"]


def drain_in_chaos():
    strand({"app": "web"}, 4)
    spec = {"maxUnavailable": 1, "selector": {"matchLabels": {"app": "web"}}}
    budgets = "/apis/policy/v1/namespaces/default/poddisruptionbudgets"
    api.create(budgets, {"metadata": {"name": "web"}, "spec": spec})
    shake(4, 3, 0.7)
    release.install(files=FILES, launch=True, drain=True, consolidate={"after_s": 0})

    def is_done():
        serving = sum(is_ready(pod) and not is_leaving(pod) for pod in items(PODS))
        assert serving >= 3, "the PodDisruptionBudget was broken"
        return serving == 4 and price() == PRICES["m6i.2xlarge"] and not cordoned()

    until("the drain", is_done)
    print(f"  {release.kills} kills and {release.faults} faults so far")


def undo():
    strand({"app": "stuck", "never-stops": ""}, 1)
    (node,) = {pod["spec"]["nodeName"] for pod in items(PODS)}
    add_pod("unplanned", {"cpu": 500}, **GATED)
    add_pod("queued", {"cpu": 1}, schedulingGates=[*GATED["schedulingGates"], {"name": "queue"}])
    steps = {"launch": True, "drain": True, "steer": True, "consolidate": {"after_s": 0}}
    release.install(files=FILES, args=["-drain-timeout=6s", "-steer-timeout=2s"], **steps)
    until("a cordon", lambda: cordoned() == [node])
    until("the drain to be undone", lambda: node not in cordoned())
    rounds(3)
    assert pods_on(node) and node not in cordoned()
    assert not {"schedulingGates", "affinity"} & set(api.get(f"{PODS}/unplanned")["spec"])
    assert len(api.get(f"{PODS}/queued")["spec"]["schedulingGates"]) == 2
    manual = pathlib.Path(__file__).parents[3].joinpath("docs/controller.md").read_text()
    run("bash", "-ec", manual.split("This frees them:")[1].split("```")[1].removeprefix("sh"))
    assert api.get(f"{PODS}/queued")["spec"]["schedulingGates"] == [{"name": "queue"}]


def cluster_api_in_chaos():
    sizes = {"cpu": "4", "memory": "16Gi", "labels": "group=workers"}
    marks = {f"capacity.cluster-autoscaler.kubernetes.io/{k}": v for k, v in sizes.items()}
    theirs = "cluster.x-k8s.io/cluster-api-autoscaler-node-group-max-size"
    marks |= {"scaleplan/managed": "true", "scaleplan/price": "0.2", theirs: "9"}
    group = {"apiVersion": "cluster.x-k8s.io/v1beta2", "kind": "MachineDeployment"}
    group |= {"metadata": {"name": "workers", "annotations": marks}, "spec": {"replicas": 0}}
    api.create(GROUPS, group)
    cluster.keep_running(cluster.be_cluster_api)
    for number in range(5):
        add_pod(f"worker-{number}", {"cpu": 3}, "job", nodeSelector={"group": "workers"})
    release.install(files=FILES, launch=True, remove=True, policy=QUICK)
    assert "Cluster Autoscaler" in until("a refusal", lambda: told("workers"))[0]
    assert not items(MACHINES)
    shake(5, 4, 0.6)
    bounds = {theirs: None, "scaleplan/max-size": "9"}
    merge(f"{GROUPS}/workers", {"metadata": {"annotations": bounds}})
    until("the Machines", all_bound)
    assert api.get(f"{GROUPS}/workers")["spec"]["replicas"] == 5
    oldest = [name_of(each) for each in items(MACHINES)][:2]
    for pod in items(PODS):
        if pod["spec"]["nodeName"] not in oldest:
            api.delete(f"{PODS}/{name_of(pod)}")
    until("the empty Machines to go", lambda: len(items(MACHINES)) <= 2 and not cordoned())
    assert [name_of(each) for each in items(MACHINES)] == oldest
    assert api.get(f"{GROUPS}/workers")["spec"]["replicas"] == 2
    release.stop()
    merge(f"{GROUPS}/workers", {"spec": {"replicas": 0}})


SCENARIOS = [advise, refuse_and_fall_back, unsteered, steered_in_chaos, drain_in_chaos, undo]
SCENARIOS += [cluster_api_in_chaos]

set_up()
for scenario in SCENARIOS:
    if not chosen or scenario.__name__ in chosen:
        began = time.monotonic()
        scenario()
        assert not broken, broken
        clear()
        print(f"ok: {scenario.__name__}, {time.monotonic() - began:.0f} s", flush=True)
print(f"{release.kills} kills, {release.faults} faults")
assert chosen or release.kills >= 20
