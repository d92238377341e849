"""Rollouts, Jobs' finer rules, odd objects, advice in Kubernetes' words, and KubeRay's Pods."""

import unittest

from objects import (
    GPU,
    POOLS,
    answer,
    apart_from,
    container,
    controller,
    convert,
    node,
    plan,
    pod,
    run,
    thing,
)
from work import leader_worker_set, said, work

ENDING = {"deletionTimestamp": "2025-01-01T00:00:00Z"}


def app(image="app:1", cpu=1.9):
    return {"containers": [container(cpu=cpu) | {"image": image}]}


class Rollouts(unittest.TestCase):
    """Four Pods fill two Nodes."""

    def running(self, owner="ReplicaSet/web-1", **spec):
        pods = [pod(f"p{i}", f"n{i % 2}", owner, **app() | spec) for i in range(4)]
        return [node("n0"), node("n1"), *pods]

    def launched(self, *objects):
        found = answer("plan -o json --set policy.idle_timeout_s=0", POOLS, *objects)
        self.assertEqual(found["terminate"], [])
        return sum(launch["count"] for launch in found["launch"])

    def test_the_strategy_decides_the_room_that_a_new_image_needs(self):
        for strategy, nodes in (
            (None, 1),
            ({"rollingUpdate": {"maxSurge": "100%"}}, 2),
            ({"rollingUpdate": {"maxSurge": 0}}, 0),
            ({"type": "Recreate"}, 0),
        ):
            web = controller(
                "Deployment", "web", replicas=4, strategy=strategy, template=app("app:2")
            )
            self.assertEqual(self.launched(*self.running(), web), nodes, strategy)
            self.assertIn("rollout is planned", said("assumed", *self.running(), web))

    def test_larger_pods_reuse_the_old_ones_nodes(self):
        web = controller("StatefulSet", "web", replicas=4, template=app(cpu=3))
        self.assertEqual(self.launched(*self.running("StatefulSet/web"), web), 2)

    def test_a_manifest_with_no_count_keeps_the_present_one(self):
        web = controller("Deployment", "web", template=app(cpu=1))
        self.assertEqual(work(*self.running(), web)[1], [1] * 4)

    def test_each_change_of_placement_is_a_rollout(self):
        for change in (
            {"nodeSelector": {"a": "b"}},
            {"tolerations": [{"key": "k"}]},
            {"affinity": apart_from("web")},
        ):
            web = controller("Deployment", "web", replicas=4, template=app() | change)
            self.assertEqual(len(work(*self.running(), web)[1]), 4, change)
            self.assertEqual(work(*self.running(**change), web)[1], [], change)

    def test_what_admission_adds_is_no_change(self):
        web = controller("Deployment", "web", replicas=4, template=app())
        for added in (
            app("mirror.example/app:1@sha256:0f"),
            {"containers": [*app()["containers"], container(cpu=0.01) | {"name": "proxy"}]},
            {"tolerations": [{"key": "node.kubernetes.io/not-ready", "operator": "Exists"}]},
            {"nodeSelector": {"size": "small"}},
        ):
            self.assertEqual(plan(POOLS, *self.running(**added), web)["warnings"], [], added)

    def test_a_clusters_own_object_is_no_what_if(self):
        web = controller("Deployment", "web", replicas=4, template=app("app:2"))
        web["metadata"]["uid"] = "1"
        self.assertEqual(work(*self.running(), web)[1], [])

    def test_a_rollout_that_is_not_planned_is_warned_of(self):
        agent = controller("DaemonSet", "agent", template=app(cpu=2))
        self.assertIn("rollout", said("not-modelled", *self.running("DaemonSet/agent"), agent))


class Jobs(unittest.TestCase):
    def test_indexes_that_failed_are_not_run_again(self):
        job = controller(
            "Job", "j", {"succeeded": 1, "failedIndexes": "1,3-5,9"}, parallelism=10, completions=10
        )
        self.assertEqual(len(work(job)[1]), 4)

    def test_when_a_terminating_pod_is_replaced(self):
        def asked(**spec):
            return len(
                work(
                    node(), pod("p", "n", "Job/j", metadata=ENDING), controller("Job", "j", **spec)
                )[1]
            )

        found = [
            asked(),
            asked(podReplacementPolicy="Failed"),
            asked(podFailurePolicy={"rules": []}),
        ]
        self.assertEqual(found, [1, 0, 0])

    def test_only_its_own_controller_runs_it_here(self):
        self.assertEqual(
            work(controller("Job", "j", managedBy="kubernetes.io/job-controller"))[1], [1]
        )
        self.assertEqual(
            work(controller("Job", "j", managedBy="example.org/other"), options="--queued")[1], []
        )


class Running(unittest.TestCase):
    def test_every_local_volume_must_be_listed_as_safe_to_lose(self):
        def moves(listed):
            notes = {
                "annotations": {
                    "cluster-autoscaler.kubernetes.io/safe-to-evict-local-volumes": listed
                }
            }
            volumes = [{"name": "tmp", "emptyDir": {}}, {"name": "logs", "hostPath": {"path": "/"}}]
            found = convert(POOLS, node(), pod("p", "n", "Job/j", metadata=notes, volumes=volumes))
            return found["nodes"]["n"]["workloads"][0].get("movable", False)

        self.assertEqual([moves("logs,tmp"), moves("tmp"), moves("tmp,log")], [True, False, False])

    def test_a_new_daemon_with_no_room_is_held(self):
        def found(cpu):
            return said(
                "held", node(), pod(on="n", **app(cpu=cpu)), controller("DaemonSet", "agent")
            )

        self.assertIn(
            "DaemonSet default/agent has no room for its Pod on 1 Node: n has too little CPU",
            found(3),
        )
        self.assertEqual(found(2.92), "")

    def test_from_empty_names_the_constraints_that_are_lost(self):
        objects = [node(), pod("own", "n", schedulerName="other"), pod("plain", "n")]
        self.assertEqual(said("not-modelled", *objects), "")
        self.assertRegex(
            said("not-modelled", *objects, options="--from-empty"), "schedulerName.*: default/own.$"
        )


class Odd(unittest.TestCase):
    SPECS = [
        {"containers": [container(cpu="many")]},
        {"containers": [container(**{f"r{i}": 1 for i in range(65)})]},
        {"containers": [container(**{"r" * 5000: 1})]},
        {"tolerations": [{"key": f"k{i}"} for i in range(1001)]},
        {"tolerations": [{"key": "k", "operator": "Later"}]},
        {"nodeSelector": {f"k{i}": "v" for i in range(1001)}},
        {"priority": 1e12},
    ]

    def test_a_clusters_odd_object_is_named_and_the_rest_is_planned(self):
        for spec in self.SPECS:
            odd = controller("Deployment", "odd", template=spec)
            self.assertEqual(run("plan", POOLS, odd).returncode, 2)
            odd["metadata"]["uid"] = "1"
            for live in (odd, pod("odd", metadata={"uid": "1"}, **spec)):
                self.assertEqual(work(live, pod())[1], [1])
                self.assertIn("default/odd cannot be read", said("not-modelled", live, pod()))

    def test_an_odd_pods_node_stays_and_takes_no_more(self):
        for spec in self.SPECS:
            found = answer(
                "plan -o json --set policy.idle_timeout_s=0",
                POOLS,
                node(),
                pod("odd", "n", **spec),
                pod(),
            )
            self.assertEqual(
                (found["launch"], found["terminate"]), ([{"type": "small", "count": 1}], [])
            )


class Words(unittest.TestCase):
    def test_hints_for_pods_speak_of_pods(self):
        zoned = {"leaderworkerset.sigs.k8s.io/exclusive-topology": "rack"}
        objects = [
            pod("bundle", **app(cpu=64)),
            pod("selects", nodeSelector={"size": "large"}),
            pod("device", containers=[container({GPU: 1})]),
            leader_worker_set("large", cpu=64),
            leader_worker_set("racked", annotations=zoned),
            leader_worker_set("many", size=40),
        ]
        found = answer(
            "plan -o json --set node_types.small.max=3 --demand CPU=64", POOLS, *objects
        )["unmet"]
        words = {unmet["id"]: f"{unmet['message']} {unmet['hint']}" for unmet in found}
        self.assertEqual(len(words), 7)
        self.assertIn("bundles", words.pop(next(key for key in words if "/" not in key)))
        self.assertIn("nodeSelector", words["default/selects"])
        for text in words.values():
            self.assertNotRegex(text, "(?i)bundle|gang|drop within|the selector")

    def test_every_name_is_given_however_many_there_are(self):
        text = said("held", *(controller("Job", f"job-{i}-x", suspend=True) for i in range(30)))
        self.assertEqual([i for i in range(30) if f"job-{i}-x" not in text], [])


class KubeRay(unittest.TestCase):
    def cluster(self, image="ray:1", **fields):
        group = {"groupName": "w", "replicas": 2, "template": {"spec": app(image, 2)}}
        return {
            "headGroupSpec": {"template": {"spec": app(cpu=1)}},
            "workerGroupSpecs": [group],
            **fields,
        }

    def asked(self, *objects, options=""):
        return work(*objects, options=f"--layer kubernetes {options}")[1]

    def ray(self, kind, spec, name="demo", **metadata):
        return thing(kind, name, spec, api="ray.io/v1", **metadata)

    def test_the_autoscaler_and_the_submitter(self):
        scaling = self.cluster(enableInTreeAutoscaling=True)
        self.assertEqual(self.asked(self.ray("RayCluster", scaling)), [1.5, 2, 2])
        scaling["autoscalerOptions"] = {"resources": {"limits": {"cpu": 2}}}
        self.assertEqual(self.asked(self.ray("RayCluster", scaling)), [2, 2, 3])
        for mode, wanted in {
            None: [0.5, 1, 2, 2],
            "SidecarMode": [1.5, 2, 2],
            "HTTPMode": [1, 2, 2],
        }.items():
            job = self.ray("RayJob", {"rayClusterSpec": self.cluster(), "submissionMode": mode})
            self.assertEqual(self.asked(job), wanted)

    def test_a_suspended_job_is_held(self):
        job = self.ray(
            "RayJob", {"rayClusterSpec": self.cluster(), "suspend": True}, resourceVersion="1"
        )
        self.assertEqual(
            [self.asked(job), self.asked(job, options="--queued")], [[], [0.5, 1, 2, 2]]
        )

    def test_a_clusters_running_pods_count_once(self):
        worker = pod("w", "n", "RayCluster/demo", {"ray.io/cluster": "demo", "ray.io/group": "w"})
        self.assertEqual(self.asked(node(), worker, self.ray("RayCluster", self.cluster())), [1, 2])

    def test_only_an_upgrade_needs_a_second_cluster(self):
        owners = [{"kind": "RayService", "name": "demo", "controller": True}]
        live = self.ray(
            "RayCluster", self.cluster(), "demo-x", resourceVersion="1", ownerReferences=owners
        )

        def asked(image, **spec):
            return self.asked(
                node(),
                live,
                self.ray("RayService", {"rayClusterConfig": self.cluster(image), **spec}),
            )

        self.assertEqual(
            [asked("ray:1"), asked("ray:2"), asked("ray:2", upgradeStrategy={"type": "None"})],
            [[], [1, 2, 2], []],
        )
