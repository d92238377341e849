"""What `with-servers` lacks for the controller: the controller manager and Karpenter, which are
real, and stand-ins for the kubelets and for Cluster API."""

import contextlib
import itertools
import json
import os
import subprocess
import threading
import time

from api import Api, ApiError

NODES = "/api/v1/nodes"
PODS = "/api/v1/namespaces/default/pods"
POOLS = "/apis/karpenter.sh/v1/nodepools"
CLAIMS = "/apis/karpenter.sh/v1/nodeclaims"
GROUPS = "/apis/cluster.x-k8s.io/v1beta2/namespaces/default/machinedeployments"
MACHINES = "/apis/cluster.x-k8s.io/v1beta2/namespaces/default/machines"
INSTANCE = "node.kubernetes.io/instance-type"
READY = [{"type": "Ready", "status": "True"}]

api = Api()


def items(path):
    return api.get(path)["items"]


def name_of(item):
    return item["metadata"]["name"]


def is_leaving(item):
    return "deletionTimestamp" in item["metadata"]


def is_ready(item):
    conditions = item.get("status", {}).get("conditions", [])
    return any(each["type"] == "Ready" and each["status"] == "True" for each in conditions)


def merge(path, change):
    return api.call("PATCH", path, change, "application/merge-patch+json")


def run(*command, text=None):
    return subprocess.run(command, input=text, stdout=subprocess.PIPE, text=True, check=True).stdout


def add_node(name, cpu, labels):
    offers = {"cpu": cpu, "memory": "16Gi", "pods": 110}
    status = {"capacity": offers, "allocatable": offers, "conditions": READY}
    api.create(NODES, {"metadata": {"name": name, "labels": labels}, "status": status})


def keep_running(step):
    def loop():
        while True:
            # Objects come and go between a list and a write.
            with contextlib.suppress(ApiError):
                step()
            time.sleep(0.4)

    threading.Thread(target=loop, daemon=True).start()


def be_kubelets():
    for node in items(NODES):
        if not is_ready(node):
            merge(f"{NODES}/{name_of(node)}/status", {"status": {"conditions": READY}})
    for pod in items(PODS + "?labelSelector=app"):
        if is_leaving(pod) and "never-stops" not in pod["metadata"]["labels"]:
            api.delete(f"{PODS}/{name_of(pod)}")
        elif "nodeName" in pod["spec"] and not is_ready(pod):
            status = {"phase": "Running", "conditions": READY}
            merge(f"{PODS}/{name_of(pod)}/status", {"status": status})


def cluster_api_crd(kind):
    plural = kind.lower() + "s"
    schema = {"type": "object", "x-kubernetes-preserve-unknown-fields": True}
    version = {"name": "v1beta2", "served": True, "storage": True}
    version["schema"] = {"openAPIV3Schema": schema}
    if kind == "MachineDeployment":
        scale = {"specReplicasPath": ".spec.replicas", "statusReplicasPath": ".status.replicas"}
        version["subresources"] = {"scale": scale}
    return {
        "metadata": {"name": f"{plural}.cluster.x-k8s.io"},
        "spec": {
            "group": "cluster.x-k8s.io",
            "scope": "Namespaced",
            "names": {"kind": kind, "plural": plural},
            "versions": [version],
        },
    }


machine_numbers = itertools.count(100)


def be_cluster_api():
    """One change in each call. Unless a Machine is marked, the oldest goes, busy or not."""
    for group in items(GROUPS):
        labels = {"cluster.x-k8s.io/deployment-name": name_of(group)}
        own = [each for each in items(MACHINES) if each["metadata"]["labels"] == labels]
        if len(own) < group["spec"]["replicas"]:
            name = f"machine-{next(machine_numbers)}"
            machine = {"apiVersion": group["apiVersion"], "kind": "Machine"}
            machine["metadata"] = {"name": name, "labels": labels}
            api.create(MACHINES, machine | {"status": {"nodeRef": {"name": name}}})
            add_node(name, 4, {"group": name_of(group)})
        elif len(own) > group["spec"]["replicas"]:
            marked = [each for each in own if "delete-machine" in json.dumps(each["metadata"])]
            name = name_of((marked or own)[0])
            api.delete(f"{NODES}/{name}")
            api.delete(f"{MACHINES}/{name}")


def kwok_type(node_type):
    """KWOK reserves 100m and 10Mi, so that is added to give the type's own amounts."""
    amounts = node_type["resources"]
    offering = {"topology.kubernetes.io/zone": "a", "karpenter.sh/capacity-type": "on-demand"}
    requirements = [{"key": k, "operator": "In", "values": [v]} for k, v in offering.items()]
    resources = {
        "cpu": f"{amounts['CPU'] * 1000 + 100}m",
        "memory": str(amounts["memory"] + (10 << 20)),
    }
    if "GPU" in amounts:
        resources["nvidia.com/gpu"] = str(amounts["GPU"])
    return {
        "name": node_type["name"],
        "architecture": "amd64",
        "operatingSystems": ["linux"],
        "resources": resources,
        "offerings": [{"Price": node_type["price"], "Requirements": requirements}],
    }


def start(folder, karpenter, crds, node_types):
    """The processes end with the namespaces of `with-servers`, where there is only loopback."""
    run("kubectl", "create", *(f"--filename={each}" for each in crds))
    for kind in "MachineDeployment", "Machine":
        api.create("/apis/apiextensions.k8s.io/v1/customresourcedefinitions", cluster_api_crd(kind))
    run("kubectl", "wait", "--for=condition=Established", "crd", "--all")
    (folder / "kwok.json").write_text(json.dumps([kwok_type(each) for each in node_types]))
    manager = ["kube-controller-manager", "--kubeconfig", os.environ["KUBECONFIG"]]
    manager += ["--leader-elect=false", "--secure-port=0", "--bind-address=127.0.0.1"]
    manager += ["--controllers=replicaset,disruption"]
    provider = [karpenter, "--disable-leader-election", "--metrics-port=18080"]
    provider += ["--health-probe-port=18081", f"--instance-types-file-path={folder}/kwok.json"]
    for name, command in ("manager", manager), ("karpenter", provider):
        with open(folder / f"{name}.log", "w") as log:
            subprocess.Popen(command, stdout=log, stderr=log)
    keep_running(be_kubelets)
