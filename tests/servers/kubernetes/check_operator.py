"""Runs the example operator against the real API server and scheduler.

with-servers check_operator.py OPERATOR POOLS.yaml
"""

import json
import os
import pathlib
import re
import subprocess
import sys
import tempfile
import urllib.error
import urllib.request

from api import Api, wait_for

PODS = "/api/v1/namespaces/default/pods"
NODES = "/api/v1/nodes"
METRICS = "127.0.0.1:19464"
api = Api()


class Operator:
    def __init__(self, program, pools, folder):
        self.folder = pathlib.Path(folder)
        self.log = self.folder / "log"
        text = pathlib.Path(pools).read_text().replace("idle_timeout_s: 300", "idle_timeout_s: 4")
        (self.folder / "pools.yaml").write_text(text)
        self.command = [program, "-pools=pools.yaml", "-interval=200ms", "-boot=4s"]
        self.command += [f"-metrics={METRICS}", f"-server={os.environ['KUBE_SERVER']}"]
        self.command += [f"-ca-file={os.environ['KUBE_CA_FILE']}"]
        self.command += [f"-token-file={os.environ['KUBE_TOKEN_FILE']}"]

    def start(self):
        with self.log.open("a") as log:
            self.process = subprocess.Popen(self.command, cwd=self.folder, stderr=log)

    def kill(self):
        self.process.kill()
        self.process.wait()

    def counter(self, name):
        assert self.process.poll() is None, "the operator has ended"
        try:
            with urllib.request.urlopen(f"http://{METRICS}/metrics", timeout=30) as reply:
                return int(re.search(rf"^scaleplan_{name} (\d+)$", reply.read().decode(), re.M)[1])
        except urllib.error.URLError:
            return 0

    def wait_rounds(self, count):
        last = self.counter("rounds_total") + count
        wait_for("more rounds", lambda: self.counter("rounds_total") > last)

    def fleet(self):
        return json.loads((self.folder / "machines.json").read_text())

    def plans_logged(self):
        return len(re.findall(r"^\S+ \S+ plan ", self.log.read_text(), re.M))


def add_pod(name, limits, **spec):
    containers = [{"name": "c", "image": "none", "resources": {"limits": limits}}]
    api.create(PODS, {"metadata": {"name": name}, "spec": {"containers": containers, **spec}})


def bound():
    pods = api.get(PODS)["items"]
    return {p["metadata"]["name"]: p["spec"]["nodeName"] for p in pods if "nodeName" in p["spec"]}


def nodes():
    return {node["metadata"]["name"]: node for node in api.get(NODES)["items"]}


def cordon(name, annotations):
    change = {"metadata": {"annotations": annotations}, "spec": {"unschedulable": True}}
    api.call("PATCH", f"{NODES}/{name}", change, "application/merge-patch+json")


def launches_once_across_a_restart(operator):
    for i in range(3):
        add_pod(f"batch-{i}", {"cpu": "6"})
    tolerations = [{"key": "nvidia.com/gpu", "operator": "Exists"}]
    for i in range(2):
        add_pod(f"train-{i}", {"cpu": "1", "nvidia.com/gpu": "1"}, tolerations=tolerations)
    add_pod("giant", {"cpu": "64"})
    operator.start()
    wait_for("the launches", lambda: operator.counter("launched_total") == 5)
    operator.kill()
    assert not nodes(), "the restart was to come before any Node has registered"
    operator.start()
    wait_for("the Pods to be bound", lambda: len(bound()) == 5)
    operator.wait_rounds(3)
    assert operator.fleet()["Started"] == 5, operator.fleet()
    assert operator.counter("unmet_pods") == 1
    assert "default/giant" in operator.log.read_text()


def is_quiet_while_nothing_changes(operator):
    logged = operator.plans_logged()
    operator.wait_rounds(8)
    assert operator.plans_logged() == logged > 0


def spares_a_node_that_got_work_before_its_cordon(operator):
    name = bound()["batch-0"]
    cordon(name, {"scaleplan/removing": "idle"})
    wait_for("the cordon to be lifted", lambda: not nodes()[name]["spec"].get("unschedulable"))
    assert operator.counter("spared_total") == 1
    assert operator.counter("removed_total") == 0


def removes_empty_nodes_and_no_others(operator):
    places = bound()
    cordon(places["batch-1"], {})
    for name in ("batch-1", "batch-2", "train-0", "train-1"):
        api.delete(f"{PODS}/{name}")
    operator.wait_rounds(2)
    assert len(nodes()) == 5, "no node is to go before its idle timeout"
    wait_for("the empty Nodes to go", lambda: len(nodes()) <= 2)
    operator.wait_rounds(5)
    staying = {places["batch-0"], places["batch-1"]}
    assert set(nodes()) == staying == {m["Name"] for m in operator.fleet()["Machines"]}
    assert operator.counter("removed_total") == 3


def launches_beside_a_cordoned_node(operator):
    add_pod("batch-3", {"cpu": "6"})
    wait_for("the new Pod to be bound", lambda: "batch-3" in bound())
    assert operator.fleet()["Started"] == 6, operator.fleet()
    assert operator.counter("errors_total") == 0


def main(program, pools):
    with tempfile.TemporaryDirectory() as folder:
        operator = Operator(program, pools, folder)
        try:
            for step in (
                launches_once_across_a_restart,
                is_quiet_while_nothing_changes,
                spares_a_node_that_got_work_before_its_cordon,
                removes_empty_nodes_and_no_others,
                launches_beside_a_cordoned_node,
            ):
                step(operator)
                print("ok:", step.__name__.replace("_", " "))
        except BaseException:
            print(operator.log.read_text(), file=sys.stderr)
            raise
        operator.process.terminate()
        assert operator.process.wait(30) == 0


if __name__ == "__main__":
    main(*sys.argv[1:])
