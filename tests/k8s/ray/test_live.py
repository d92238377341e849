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

    def test_a_slice_with_a_host_missing_from_the_inputs_stays(self):
        file = self.listed(cluster(group(replicas=1, numOfHosts=3)), *slices("a"))
        idle = self.save({"nodes": [{"id": name, "idle_s": 99} for name in ["a0", "a1"]]})
        self.assertEqual(self.plan(file, idle)["terminate"], [])

    def test_a_slice_leaves_with_any_of_its_hosts(self):
        workers = group(replicas=1, numOfHosts=2, scaleStrategy={"workersToDelete": ["a0"]})
        file = self.listed(cluster(workers), *slices("a", "b"))
        self.assertEqual(self.nodes(file)["a1"]["state"], "draining")
        plan = self.plan(file, self.save("nodes: [{id: a1, idle_s: 99}]"))
        self.assertEqual((plan["terminate"], plan["targets"]), ([], {}))

    def test_pods_of_no_cluster_in_the_inputs_are_pointed_out(self):
        service = resource("RayService", "s", {"rayClusterConfig": cluster_spec()})
        (found,) = self.plan(self.listed(service, pod("a", owner="s-x7k2p")))["warnings"]
        self.assertIn("a is of the RayCluster s-x7k2p", found["message"])

    def test_ray_has_ended_though_a_sidecar_runs(self):
        killed = {"name": "ray", "state": {"terminated": {"reason": "OOMKilled"}}}
        sidecar = {"name": "logs", "state": {"running": {}}}
        worker = pod("a", status={"phase": "Running", "containerStatuses": [sidecar, killed]})
        for policy, wanted in [("Never", ("failed", "OOMKilled")), ("Always", ("running", None))]:
            worker["spec"] = {"restartPolicy": policy, "containers": [{"name": "ray"}]}
            node = self.nodes(self.listed(cluster(), worker))["a"]
            self.assertEqual((node["state"], node.get("message")), wanted)

    def test_namesakes_in_two_namespaces_are_not_mixed(self):
        manifest = cluster()
        del manifest["metadata"]["namespace"]
        file = self.listed(manifest, pod("a"), pod("b", namespace="ml2"))
        self.refused(["plan", file], "namespaces ml and ml2", "--cluster")
        self.assertEqual(sorted(self.nodes(file, "--cluster", "ml/c")), ["a", "c-head"])

    def test_pods_that_are_missing_from_the_inputs_are_pointed_out(self):
        for available, wanted in [(1, []), (2, ["usage-unknown"])]:
            manifest = cluster(group(replicas=2)) | {
                "status": {"availableWorkerReplicas": available}
            }
            file = self.listed(manifest, pod("a", status={"phase": "Pending"}))
            self.assertEqual(codes(self.plan(file)["warnings"]), wanted)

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

    def test_without_v_its_nodes_offer_only_what_is_certain(self):
        manifest = self.listed(cluster(group("cpu", replicas=1), group("gpu", replicas=1)))
        status = self.status(STATUS.split("Node: ")[0])
        for count, launch in [(6, 0), (7, 1)]:
            plan = self.plan(manifest, status, "--demand", f"CPU=1,count={count}")
            self.assertEqual((len(plan["launch"]), plan["terminate"]), (launch, []))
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

    def test_work_that_is_pinned_to_a_node(self):
        worker = pod("train-gpu-worker-m5c8z", status={"phase": "Running", "podIP": "10.0.0.7"})
        status = self.status(STATUS.replace("'GPU': 1.0}: 2+", "'node:10.0.0.7': 0.001}: 2+"))
        plan = self.plan(self.listed(cluster(), worker), status)
        self.assertEqual([(u["count"], u["reason"]) for u in plan["unmet"]], [(1, "at_limit")])

    def test_a_pod_from_which_ray_has_yet_to_join_is_pending(self):
        unready = {"phase": "Running", "conditions": [{"type": "Ready", "status": "False"}]}
        late = self.listed(pod("late", "gpu", unready, owner="train"))
        node = self.nodes(LIVE, late, self.status())["late"]
        self.assertEqual((node["state"], node["protected"]), ("pending", True))
        self.assertEqual(self.nodes(LIVE, late)["late"]["state"], "running")

    def test_a_pod_with_two_ray_nodes_is_not_idle(self):
        busy = "Node: train-cpu-worker-7hd9w (cpu)\n Usage:\n  1.0/1.0 CPU\n\n"
        for text in [STATUS + busy, STATUS.replace("Node: train-head", busy + "Node: train-head")]:
            self.assertEqual(self.plan(LIVE, self.status(text))["terminate"], [])

    def test_older_releases(self):
        text = STATUS.replace("headgroup", "head-group").replace("0B/32.00GiB", "1.50/32.000 GiB")
        nodes = self.nodes(self.listed(cluster(group("cpu"), group("gpu"))), self.status(text))
        self.assertEqual([name for name in nodes if nodes[name].get("head")], ["train-head-x2k4q"])
        worker = nodes["train-cpu-worker-7hd9w"]
        self.assertEqual(
            (worker["used"], worker["resources"]["memory"]), ({"memory": 3 * 2**29}, 2**35)
        )

    def test_a_launchers_starting_nodes_are_not_launched_again(self):
        types = {name: {"resources": {"CPU": 4, "GPU": 1}} for name in ("headgroup", "gpu", "cpu")}
        types["cpu"] = {"resources": {"CPU": 8}}
        config = self.save(
            {"max_workers": 9, "head_node_type": "headgroup", "available_node_types": types}
        )
        for lines, launch in [
            ("(no pending nodes)", {"gpu": 2}),
            ("10.0.0.9: gpu, waiting-for-ssh", {"gpu": 1}),
            ("gpu, 2 launching", {}),
        ]:
            status = self.status(STATUS.replace("(no pending nodes)", lines))
            self.assertEqual(counts(self.plan(config, status)["launch"]), launch, lines)

    def test_a_failure_may_quote_json(self):
        quoted = STATUS.replace(" (no failures)", ' gpu: LaunchFailed - 403\n{"code": 403}')
        self.assertEqual(len(self.convert(LIVE, self.status(quoted))["demands"]), 1)

    def test_damage_is_refused(self):
        for text, phrase in [
            (STATUS[: STATUS.index("GCS")], "ends after its title"),
            (STATUS.replace("\n", " "), "lost its line breaks"),
            (STATUS.replace("0.0/8.0 CPU", "none/8.0 CPU"), "should read like"),
            (STATUS.replace("+ pending tasks/actors", "+ pending\ntasks/actors"), "wrapped"),
            (STATUS.replace("(no pending nodes)", "gpu, 100001 launching"), "more than 100000"),
            ("No cluster status. It may take a few seconds to start up.\n", "no status"),
        ]:
            self.refused(["plan", LIVE, self.status(text)], "status.txt:", phrase)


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

    def test_only_a_pods_name_is_deleted(self):
        manifest = cluster(group("cpu", replicas=1), group("gpu", replicas=1), metadata=VERSION)
        file = self.listed(manifest)
        steps, _ = self.patch(file, self.save(STATUS, "status.txt"))
        self.assertIn({"workersToDelete": ["train-cpu-worker-7hd9w"]}, [step[2] for step in steps])
        for name in ["10.0.0.7", "5b357e41f184c8000869e8de97252cc0291fd17"]:
            status = self.save(STATUS.replace("train-cpu-worker-7hd9w", name), "status.txt")
            self.refused(["plan", "-o", "patch", file, status], f"removes {name}, which is not")
        file = self.listed(manifest, pod("cpu-a", "cpu"))
        mistyped = self.save("nodes: [{id: cpu-b, type: cpu, idle_s: 99}]")
        self.refused(["plan", "-o", "patch", file, mistyped], "removes cpu-b")

    def test_the_operator_is_never_left_to_choose_a_pod(self):
        manifest = cluster(group(replicas=3), metadata=VERSION, enableInTreeAutoscaling=False)
        for status, replicas in [({"phase": "Failed"}, 3), (waiting("ImagePullBackOff"), 2)]:
            steps, _ = self.patch(
                self.listed(manifest, pod("a"), pod("b"), pod("c", status=status))
            )
            self.assertEqual(
                [step[2] for step in steps[1:]], [replicas, {"workersToDelete": ["c"]}]
            )
        fewer = ["--set", "policy.max_nodes=2"]
        file = self.listed(manifest, pod("a"), pod("b"))
        self.refused(["plan", "-o", "patch", file, *fewer], "once all its Pods exist")
        manifest["spec"]["enableInTreeAutoscaling"] = True
        self.assertEqual(self.patch(self.listed(manifest, pod("a"), pod("b")), *fewer)[0][1][2], 2)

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
