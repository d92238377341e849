"""Runs `kubectl scaleplan` against the real API server and scheduler.

with-servers check_plugin.py, with kubectl-scaleplan and scaleplan on PATH
"""

import json
import os
import pathlib
import subprocess
import tempfile

from api import Api, wait_for

TYPES = "node_types: [{name: w, price: 1, resources: {CPU: 4}, labels: {pool: w}}]"
api = Api()


def plugin(*words, status=0):
    command = ["kubectl", "scaleplan", *words]
    done = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert done.returncode == status, (words, done)
    assert status != 2 or not done.stdout, done
    return done.stderr if status == 2 else done.stdout


def plan(*words):
    return json.loads(plugin(*words, "types.yaml", "-o", "json"))


def add_node(name):
    offers = {"cpu": "4", "memory": "16Gi", "pods": "110"}
    status = {"capacity": offers, "allocatable": offers}
    status["conditions"] = [{"type": "Ready", "status": "True"}]
    metadata = {"name": name, "labels": {"pool": "w"}}
    api.create("/api/v1/nodes", {"metadata": metadata, "status": status})


def add_pod(space, name, cpu, **spec):
    owner = {"apiVersion": "apps/v1", "kind": "ReplicaSet", "name": f"{name}s", "uid": name}
    metadata = {"name": name, "labels": {"app": name}}
    metadata["ownerReferences"] = [{**owner, "controller": True}]
    spec["containers"] = [{"name": "c", "image": "none", "resources": {"requests": {"cpu": cpu}}}]
    api.create(f"/api/v1/namespaces/{space}/pods", {"metadata": metadata, "spec": spec})


def listed_kinds():
    """Those that the plugin passes to `kubectl get`, as a kubectl ahead on PATH sees them."""
    real = subprocess.check_output(["sh", "-c", "command -v kubectl"], text=True).strip()
    spy = pathlib.Path("spy/kubectl")
    spy.parent.mkdir(exist_ok=True)
    spy.write_text(f'#!/bin/sh\n[ "$1" != get ] || echo "$2" >kinds\nexec "{real}" "$@"\n')
    spy.chmod(0o755)
    env = {**os.environ, "PATH": f"{spy.parent.resolve()}{os.pathsep}{os.environ['PATH']}"}
    subprocess.run(["kubectl-scaleplan", "plan"], env=env, check=True, capture_output=True)
    return set(pathlib.Path("kinds").read_text().strip().split(","))


def finds_savings_across_namespaces():
    for space in ("shop", "bank"):
        api.create("/api/v1/namespaces", {"metadata": {"name": space}})
    for name in ("n1", "n2", "n3", "n4"):
        add_node(name)
    add_pod("shop", "web", "1", nodeName="n1")
    add_pod("bank", "ledger", "1", nodeName="n2")
    add_pod("default", "cache", "1", nodeName="n3")
    budget = {"minAvailable": 1, "selector": {"matchLabels": {"app": "ledger"}}}
    api.create(
        "/apis/policy/v1/namespaces/bank/poddisruptionbudgets",
        {"metadata": {"name": "keep-one-up"}, "spec": budget},
    )
    saved = plan("savings")
    assert [entry["node"] for entry in saved["terminate"]] == ["n4"], saved
    assert sorted(entry["node"] for entry in saved["drain"]) == ["n1", "n3"], saved
    text = plugin("savings", "types.yaml")
    assert text.startswith("Today's cluster costs 4.00/h") and "Drain" in text, text


def names_the_budget_that_keeps_a_node():
    text = plugin("why", "n2", "types.yaml")
    assert "bank/ledger" in text and "bank/keep-one-up" in text, text


def quotes_the_scheduler():
    add_pod("shop", "report", "1", nodeSelector={"disk": "nvme"})
    path = "/api/v1/namespaces/shop/pods/report"
    said = wait_for("its refusal", lambda: api.get(path)["status"].get("conditions"))[0]["message"]
    for name in (["shop/report"], ["report", "-n", "shop"], ["pod/report", "-nshop"]):
        answer = plan("why", *name)
        assert answer["state"] == "unmet", answer
        assert {"topic": "scheduler", "message": said} in answer["details"], answer
    assert "no Pod" in plugin("why", "report", "-n", "bank", status=2)
    assert plugin("plan", "types.yaml", "--strict", status=1).startswith("Unmet")


def buys_for_a_deployment_only_what_it_lacks():
    container = {"name": "c", "image": "none", "resources": {"requests": {"cpu": "4"}}}
    template = {"metadata": {"labels": {"a": "b"}}, "spec": {"containers": [container]}}
    spec = {"replicas": 3, "selector": {"matchLabels": {"a": "b"}}, "template": template}
    api.create(
        "/apis/apps/v1/namespaces/bank/deployments", {"metadata": {"name": "big"}, "spec": spec}
    )
    assert plan("plan", "--context", "test")["launch"] == [{"type": "w", "count": 2}]


def lists_only_the_kinds_that_the_cluster_has():
    before = listed_kinds()
    assert {"persistentvolumes", "resourceslices.resource.k8s.io"} <= before, before
    schema = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
    spec = {
        "group": "karpenter.sh",
        "scope": "Cluster",
        "names": {"plural": "nodepools", "kind": "NodePool"},
        "versions": [{"name": "v1", "served": True, "storage": True, "schema": schema}],
    }
    api.create(
        "/apis/apiextensions.k8s.io/v1/customresourcedefinitions",
        {"metadata": {"name": "nodepools.karpenter.sh"}, "spec": spec},
    )
    assert wait_for("the new kind", lambda: listed_kinds() - before) == {"nodepools.karpenter.sh"}


def never_plans_from_a_part():
    rbac = "/apis/rbac.authorization.k8s.io/v1"
    rule = {"apiGroups": [""], "resources": ["nodes"], "verbs": ["list"]}
    api.create(f"{rbac}/clusterroles", {"metadata": {"name": "nodes"}, "rules": [rule]})
    binding = {"metadata": {"name": "nodes"}, "roleRef": {"kind": "ClusterRole", "name": "nodes"}}
    binding["subjects"] = [{"kind": "User", "name": "viewer"}]
    api.create(f"{rbac}/clusterrolebindings", binding)
    refusal = plugin("savings", "types.yaml", "--as", "viewer", status=2)
    assert "forbidden" in refusal and "could not list everything" in refusal, refusal
    assert "every namespace" in plugin("plan", "-n", "shop", status=2)
    assert "would hide Pods" in plugin("plan", "-l", "app=web", status=2)
    assert "cannot reach" in plugin("plan", "--context", "absent", status=2)


def main():
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        pathlib.Path("types.yaml").write_text(TYPES)
        for step in (
            finds_savings_across_namespaces,
            names_the_budget_that_keeps_a_node,
            quotes_the_scheduler,
            buys_for_a_deployment_only_what_it_lacks,
            lists_only_the_kinds_that_the_cluster_has,
            never_plans_from_a_part,
        ):
            step()
            print("ok:", step.__name__.replace("_", " "))


if __name__ == "__main__":
    main()
