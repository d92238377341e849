"""Pods and `ray status` become nodes, and a plan a patch."""

import json
import unittest

from manifests import EXAMPLES, Case, cluster, cluster_spec, codes, counts, group, pod, resource

LIVE, STATUS = str(EXAMPLES / "live.yaml"), (EXAMPLES / "status.txt").read_text()
VERSION = {"resourceVersion": "7"}
NOON = 1741089600


def unschedulable(since):
    condition = {"type": "PodScheduled", "reason": "Unschedulable", "message": "no GPUs"}
    return {"phase": "Pending", "conditions": [condition | {"lastTransitionTime": since}]}


def waiting(reason, phase="Pending"):
    return {"phase": phase, "containerStatuses": [{"state": {"waiting": {"reason": reason}}}]}


def slices(*replicas):
    label = "ray.io/worker-group-replica-name"
    return [pod(f"{name}{host}", labels={label: name}) for name in replicas for host in (0, 1)]


class Pods(Case):
    def test_states(self):
        pods = {
            "running": ({"phase": "Running"}, "running", None),
            "starting": (waiting("ContainerCreating"), "pending", None),
            "young": (unschedulable("2025-03-04T11:45:01Z"), "pending", None),
            "old": (unschedulable("2025-03-04T13:45:00+02:00"), "failed", 0),
            "no-image": (waiting("ImagePullBackOff"), "failed", 0),
            "crashing": (waiting("CrashLoopBackOff", "Running"), "failed", None),
            "evicted": ({"phase": "Failed", "reason": "Evicted"}, "failed", 0),
        }
        file = self.listed(cluster(), *(pod(name, status=row[0]) for name, row in pods.items()))
        nodes = self.nodes(file, "--now", str(NOON))
        for name, (_, state, idle_s) in pods.items():
            self.assertEqual(
                (nodes[name]["state"], nodes[name].get("idle_s")), (state, idle_s), name
            )
        self.assertEqual(nodes["old"]["message"], "Unschedulable: no GPUs")

    def test_other_pods_are_left_out(self):
        cleanup = pod("cleanup", labels={"ray.io/node-type": "redis-cleanup"})
        file = self.listed(cluster(), pod("theirs", owner="d"), cleanup, pod("h", "headgroup"))
        self.assertEqual(list(self.nodes(file)), ["h"])

    def test_a_pod_that_is_leaving_hides_no_ordered_one(self):
        workers = group(replicas=2, scaleStrategy={"workersToDelete": ["b"]})
        going = pod("c", deletionTimestamp="2025-03-04T12:00:00Z")
        file = self.listed(cluster(workers), pod("a"), pod("b"), going)
        self.assertEqual([self.nodes(file)[name]["state"] for name in "bc"], ["draining"] * 2)
        self.assertEqual(self.plan(file, "--demand", "CPU=4")["launch"], [])
        self.assertEqual(self.plan(file, "--demand", "CPU=4,count=2")["targets"], {"w": 3})

    def test_a_slice_goes_whole_and_only_if_its_hosts_are_known(self):
        manifest = cluster(group(replicas=2, numOfHosts=2))
        idle = self.save({"nodes": [{"id": name, "idle_s": 99} for name in ["a0", "a1", "b0"]]})
        plan = self.plan(self.listed(manifest, *slices("a", "b")), idle)
        self.assertEqual([entry["node"] for entry in plan["terminate"]], ["a0", "a1"])
        unlabelled = [pod(name) for name in ["a0", "b0", "a1", "b1"]]
        self.assertEqual(self.plan(self.listed(manifest, *unlabelled), idle)["terminate"], [])

    def test_an_unknown_pod_stays_even_over_the_limit(self):
        file = self.listed(cluster(group(maxReplicas=1)), pod("a"), pod("b"), pod("c", "removed"))
        plan = self.plan(file)
        self.assertEqual((plan["terminate"], codes(plan["warnings"])), ([], ["usage-unknown"]))


class Status(Case):
    def status(self, text=STATUS):
        return self.save(text, "status.txt")

    def test_use_idleness_and_demand(self):
        plan = self.plan(LIVE, self.status())
        self.assertEqual((plan["targets"], plan["warnings"]), ({"cpu": 0, "gpu": 3}, []))

    def test_as_a_terminal_or_powershell_saves_it(self):
        text = 'Defaulted container "ray-head" out of: ray-head, autoscaler\n' + STATUS
        for saved in [text.replace("\n", "\r\n"), text.encode("utf-16")]:
            self.assertEqual(
                self.convert(LIVE, self.status(saved)), self.convert(LIVE, self.status())
            )

    def test_it_stands_in_for_the_pods(self):
        manifest = self.listed(cluster(group("cpu", replicas=1), group("gpu", replicas=1)))
        nodes = self.nodes(manifest, self.status())
        self.assertEqual([node["type"] for node in nodes.values()], ["headgroup", "gpu", "cpu"])
        self.assertEqual(nodes["train-cpu-worker-7hd9w"]["resources"]["CPU"], 8)

    def test_without_v_its_nodes_are_full(self):
        manifest = self.listed(cluster(group("cpu", replicas=1), group("gpu", replicas=1)))
        plan = self.plan(manifest, self.status(STATUS.split("Node: ")[0]), "--demand", "CPU=1")
        self.assertEqual((len(plan["launch"]), plan["terminate"]), (1, []))
        self.assertIn("with -v", plan["warnings"][0]["hint"])

    def test_a_pod_is_also_known_by_its_address(self):
        file = self.listed(cluster(), pod("a", status={"phase": "Running", "podIP": "10.0.0.7"}))
        status = self.status(STATUS.replace("train-cpu-worker-7hd9w (cpu)", "10.0.0.7"))
        self.assertEqual(self.nodes(file, status)["a"]["idle_s"], 312)
        self.assertIn("2 of the nodes", self.plan(file, status)["warnings"][0]["message"])

    def test_rays_hidden_resources(self):
        lines = (
            " {'CPU': 1.0, 'node:__internal_implicit_resource_app:D': 0.25}:"
            " 9+ pending tasks/actors\n"
            " {'node:__internal_head__': 0.001}: 1+ pending tasks/actors\n"
        )
        status = self.status(STATUS.replace("Pending Demands:\n", "Demands:\n" + lines))
        self.assertEqual(self.convert(LIVE, status)["demands"][0]["max_per_node"], 4)
        self.assertEqual(self.plan(LIVE, status)["unmet"], [])

    def test_a_failure_may_quote_json(self):
        quoted = STATUS.replace(" (no failures)", ' gpu: LaunchFailed - 403\n{"code": 403}')
        self.assertEqual(len(self.convert(LIVE, self.status(quoted))["demands"]), 1)

    def test_damage_is_refused(self):
        for text, phrase in [
            (STATUS[: STATUS.index("Resources")], "ends before its demands"),
            (STATUS.replace("0.0/8.0 CPU", "none/8.0 CPU"), "should read like"),
            (STATUS.replace("+ pending tasks/actors", "+ pending\ntasks/actors"), "wrapped"),
            (STATUS + STATUS, "second status"),
            ("No cluster status. It may take a few seconds to start up.\n", "no status"),
        ]:
            self.refused(["plan", LIVE, self.status(text)], "status.txt:", phrase)
        self.refused(["plan", self.status()], "Give the RayCluster too")


class Patch(Case):
    def patch(self, *words):
        done = self.call("plan", "-o", "patch", *words)
        self.assertEqual(done.returncode, 0, done.stderr)
        return [
            (step["op"], step["path"], step["value"]) for step in json.loads(done.stdout)
        ], done.stderr

    def test_it_is_guarded_and_keeps_deletions_under_way(self):
        workers = group(replicas=2, scaleStrategy={"workersToDelete": ["earlier"]})
        manifest = cluster(group("other"), workers, metadata=VERSION)
        file = self.listed(manifest, pod("earlier"), pod("a"), pod('b"'))
        steps, said = self.patch(file, self.save({"nodes": [{"id": 'b"', "idle_s": 60}]}))
        at = "/spec/workerGroupSpecs/1/"
        wanted = [
            ("replace", "/metadata/resourceVersion", "7"),
            ("replace", at + "replicas", 1),
            ("replace", at + "scaleStrategy", {"workersToDelete": ["earlier", 'b"']}),
        ]
        self.assertEqual(steps, wanted)
        self.assertIn("autoscaler-also-writes", said)

    def test_a_long_list_loses_the_pods_that_are_gone(self):
        names = [f"gone-{number}" for number in range(300)] + ["going"]
        manifest = cluster(group(replicas=1, scaleStrategy={"workersToDelete": names}))
        file = self.listed(manifest, pod("going"), pod("a"))
        steps, _ = self.patch(file, self.save("nodes: [{id: a, idle_s: 60}]"))
        self.assertEqual(steps[-1][2], {"workersToDelete": ["going", "a"]})

    def test_nothing_to_do(self):
        self.assertEqual(self.patch(self.listed(cluster(metadata=VERSION))), ([], ""))

    def test_without_a_version_it_tests_the_groups_name(self):
        steps, said = self.patch(self.listed(cluster()), "--demand", "CPU=4,count=2")
        at = "/spec/workerGroupSpecs/0/"
        self.assertEqual(steps, [("test", at + "groupName", "w"), ("add", at + "replicas", 2)])
        self.assertIn("patch-unguarded", said)

    def test_what_no_patch_can_do_is_refused(self):
        service = resource("RayService", "s", {"rayClusterConfig": cluster_spec()})
        self.refused(
            ["plan", "-o", "patch", self.listed(service)], "RayCluster that this RayService"
        )
        file = self.listed(cluster(group(replicas=1, maxReplicas=1), metadata=VERSION))
        command = ["plan", "-o", "patch", file]
        raised = ["--set", "node_types.w.max=5", "--demand", "CPU=4,count=3"]
        self.refused(command + raised, "maxReplicas forbids")
        self.refused(command + ["--set", "policy.max_nodes=0"], "without naming pods")
        extra = self.save("node_types: [{name: x, min: 1, resources: {CPU: 1}}]")
        self.refused(command + [extra], "type x", "no worker group")
        self.refused(["plan", "-o", "patch", extra], "KubeRay RayCluster")

    def test_replicas_stay_between_the_groups_own_limits(self):
        at = "/spec/workerGroupSpecs/0/"
        deletion = ("add", at + "scaleStrategy", {"workersToDelete": ["a"]})
        for limits, facts, replicas in (
            ({"maxReplicas": 1}, "{id: a, idle_s: 1}", 1),
            ({"minReplicas": 3}, "{id: a, idle_s: 0, state: failed}", 3),
        ):
            live = cluster(group(replicas=3, **limits), metadata=VERSION)
            file = self.listed(live, pod("a"), pod("b"), pod("c"))
            extra = self.save(f"node_types: [{{name: w, available: 0}}]\nnodes: [{facts}]")
            steps, _ = self.patch(file, extra)
            self.assertEqual(steps[1:], [("replace", at + "replicas", replicas), deletion])

    def test_the_patched_cluster_has_nothing_to_do(self):
        manifest = cluster(group(replicas=1, numOfHosts=2), metadata=VERSION)
        demand = ["--demand", "CPU=4,count=3"]
        self.assertEqual(
            counts(self.plan(self.listed(manifest, *slices("a")), *demand)["launch"]), {"w": 2}
        )
        steps, _ = self.patch(self.listed(manifest, *slices("a")), *demand)
        manifest["spec"]["workerGroupSpecs"][0]["replicas"] = steps[1][2]
        self.assertEqual(self.patch(self.listed(manifest, *slices("a")), *demand)[0], [])


if __name__ == "__main__":
    unittest.main()
