"""A JSON List's Pods are read in part, and must amount to what they do when read whole."""

import json
import os
import pathlib
import subprocess
import tempfile
import unittest

from objects import POOLS, REQUIRED, apart_from, container, node, pod, sidecar

UNREAD = {"env": [{"name": "A", "value": "]}\\"}], "livenessProbe": {"exec": {"command": ["x"]}}}
DISKS = ["awsElasticBlockStore", "gcePersistentDisk", "azureDisk", "cinder", "rbd", "iscsi"]
VOLUMES = ["hostPath", "emptyDir", "persistentVolumeClaim", "ephemeral", "secret", *DISKS]
PORT = {"name": "http", "containerPort": 80, "protocol": "UDP", "hostIP": "10.0.0.1"}
HELD = {"name": "c", "ready": True, "resources": {"requests": {"cpu": "500m"}}}
REFUSED = {"type": "PodResizePending", "reason": "Infeasible", "message": "no room"}
LOSABLE = "cluster-autoscaler.kubernetes.io/safe-to-evict-local-volumes"
VARIANTS = [
    *({"volumes": [{"name": "v", source: {}}]} for source in VOLUMES),
    {"containers": [UNREAD | container(cpu=2) | {"ports": [PORT | {"hostPort": 81}]}]},
    {"containers": [{"ports": [PORT]}], "hostNetwork": True},
    {"initContainers": [sidecar(cpu="100m")], "status": {"initContainerStatuses": [HELD]}},
    {"status": {"containerStatuses": [HELD], "conditions": [REFUSED]}},
    {"status": {"containerStatuses": [HELD | {"allocatedResources": {"cpu": 3}}]}},
    {"status": {"conditions": [{"type": "Ready", "status": "False"}]}},
    {"status": {"phase": "Succeeded"}},
    {"resources": {"requests": {"cpu": 3}}, "status": HELD | {"resize": "Infeasible"}},
    {"resources": {"requests": {"cpu": 1}}, "status": {"allocatedResources": {"cpu": 2}}},
    {"metadata": {"annotations": {"kubernetes.io/config.mirror": "1", "other": "x"}}},
    {"metadata": {"annotations": {"karpenter.sh/do-not-evict": "true"}}},
    {"metadata": {"annotations": {"cluster-autoscaler.kubernetes.io/safe-to-evict": "false"}}},
    {"status": {"nominatedNodeName": "n"}},
    {"metadata": {"deletionTimestamp": "2025-01-01T00:00:00Z"}},
    {"metadata": {"annotations": {"karpenter.sh/do-not-disrupt": "true"}, "namespace": "ml"}},
    {"metadata": {"managedFields": [UNREAD], "uid": "1"}, "runtimeClassName": "kata"},
    {"name": None, "metadata": {"generateName": "made-"}},
    {"runtimeClassName": "kata", "overhead": {"cpu": 1}},
    {"resources": {"requests": {"cpu": 3}}, "priority": 7},
    {"priorityClassName": "high", "schedulerName": "other"},
    {"nodeSelector": {"size": "large"}, "tolerations": [{"key": "k", "operator": "Exists"}]},
    {"labels": {"app": "a"}, "affinity": apart_from("a")},
    {"affinity": {"podAffinity": {REQUIRED: [{"topologyKey": "zone"}]}}},
    {"topologySpreadConstraints": [{"maxSkew": 1}], "resourceClaims": [{"name": "gpu"}]},
    {"topologySpreadConstraints": [{"topologyKey": "size", "labelSelector": {}}]},
    {"volumes": [{"name": "v", "emptyDir": {}}], "metadata": {"annotations": {LOSABLE: "v"}}},
    {"schedulingGates": [{"name": "wait"}]},
    {"containers": [UNREAD | container(cpu="many")]},
    {"containers": [UNREAD | {"ports": {"hostPort": 80}}]},
    {"containers": ["c"]},
]


def answers(text, suffix):
    """Under a YAML name, the same text is read whole."""
    with tempfile.TemporaryDirectory() as folder:
        name = "list" + suffix
        pathlib.Path(folder, name).write_text(text)
        pathlib.Path(folder, "pools.json").write_text(json.dumps(POOLS))
        runs = [
            subprocess.run(
                [os.path.abspath(os.environ["SCALEPLAN"]), command, name, "pools.json"],
                cwd=folder,
                capture_output=True,
                text=True,
            )
            for command in ("convert", "lint")
        ]
    return [(run.returncode, (run.stdout + run.stderr).replace(name, "list")) for run in runs]


class Members(unittest.TestCase):
    def test_same_problem_findings_and_lines(self):
        for variant in VARIANTS:
            bound = pod(**{"name": "b", "on": "n", "owner": "ReplicaSet/r", **variant})
            items = [node(), bound, pod(**variant)]
            text = json.dumps({"items": items, "kind": "List"}, indent=1)
            self.assertEqual(answers(text, ".json"), answers(text, ".yaml"), variant)

    def test_like_pods_keep_their_own_names_nodes_and_lines(self):
        for variant in VARIANTS:
            items = [node(), node("m")]
            for i, on in enumerate(["n", "m", "m", "", None, None] * 3):
                owner = [None, "ReplicaSet/r", "DaemonSet/d"][i // 6]
                items.append(pod(**{"name": f"p{i}", "on": on, "owner": owner, **variant}))
                items[-1]["metadata"]["uid"] = f"u{i}"
            text = json.dumps({"items": items, "kind": "List"}, indent=1)
            self.assertEqual(answers(text, ".json"), answers(text, ".yaml"), variant)

    def test_like_pods_keep_their_own_labels(self):
        ray = {"ray.io/cluster": "r", "ray.io/node-type": "head"}
        sets = [{"app": "a"}, {"app": "b"}, {}, {"app": "b"}, ray, "text"]
        pods = [pod(f"p{i}", f"n{i}", "Job/j", labels) for i, labels in enumerate(sets)]
        items = [*(node(f"n{i}") for i in range(6)), *pods, pod(affinity=apart_from("b"))]
        text = json.dumps({"kind": "List", "items": items})
        found = answers(text, ".json")
        self.assertEqual(found, answers(text, ".yaml"))
        nodes = json.loads(found[0][1])["nodes"]
        selected = [n["id"] for n in nodes if n["workloads"][0].get("labels", {}).get("app") == "b"]
        self.assertEqual(selected, ["n1", "n3"])

    def test_like_pods_whose_keys_have_escapes(self):
        items = [node(), *(pod(name, "n", "Job/j") for name in "ab")]
        text = json.dumps({"kind": "List", "items": items})
        self.assertEqual(
            answers(text.replace('"name"', '"n\\u0061me"'), ".json"), answers(text, ".json")
        )

    def test_a_like_pod_is_still_checked(self):
        pods = [pod(name, "n", "Job/j") for name in ("a", "b", "bad")]
        text = json.dumps({"kind": "List", "items": pods}).replace("bad", "\\q")
        self.assertIn("is not valid JSON", answers(text, ".json")[0][1])

    def test_the_items_of_another_typed_list_are_read_whole(self):
        bare = {key: value for key, value in node().items() if key != "kind"}
        text = json.dumps({"kind": "NodeList", "items": [bare]})
        found = answers(text, ".json")
        self.assertEqual(found, answers(text, ".yaml"))
        self.assertEqual(json.loads(found[0][1])["nodes"][0]["resources"]["CPU"], 3.92)

    def test_a_pod_list_holds_other_kinds_whole(self):
        bare = {key: value for key, value in pod().items() if key != "kind"}
        text = json.dumps({"kind": "PodList", "items": [bare, node()]})
        found = answers(text, ".json")
        self.assertEqual(found, answers(text, ".yaml"))
        self.assertEqual(found[0][0], 0)

    def test_tolerations_count_but_not_their_seconds(self):
        taint = {"key": "k", "value": "v", "effect": "NoExecute"}
        kinds = [taint, taint | {"tolerationSeconds": 5}, taint | {"value": "w"}]
        kinds += [taint | {"effect": "NoSchedule"}]
        pods = [pod(f"p{i}", owner="Job/j", tolerations=[kind]) for i, kind in enumerate(kinds)]
        text = json.dumps({"kind": "List", "items": [node(taints=[taint]), *pods]})
        found = answers(text, ".json")
        self.assertEqual(found, answers(text, ".yaml"))
        demands = json.loads(found[0][1])["demands"]
        self.assertEqual([demand.get("count", 1) for demand in demands], [2, 1, 1])

    def test_only_what_is_read_is_checked(self):
        text = json.dumps({"kind": "List", "items": [pod(dnsPolicy="x", priority=1)]}, indent=1)
        self.assertEqual(answers(text.replace('"x"', "bare"), ".json"), answers(text, ".json"))
        code, message = answers(text.replace('"priority": 1', '"priority": bare'), ".json")[0]
        line = text[: text.index('"priority"')].count("\n") + 1
        self.assertEqual(code, 2)
        self.assertIn(f"list:{line}: is not valid JSON near `bare", message)
