"""Other projects' workloads as gangs, work that is held, and autoscalers' ranges."""

import unittest

from objects import GI, HOST, POOLS, SMALL, answer, container, controller, node, plan, pod, thing
from work import (
    JOBSET,
    KUEUE,
    LWS,
    ZONE,
    autoscaler,
    job_set,
    kubeflow,
    leader_worker_set,
    replicated,
    said,
    template,
    volcano,
    work,
)

NOTHING = ([], [])
ZONES = {
    "node_types": [
        {**SMALL, "name": z, "labels": {ZONE: z}, "price": 1 + i} for i, z in enumerate("abc")
    ]
}


def gangs(*objects):
    return answer("convert", ZONES, *objects)["gangs"]


def lws_pod(group, worker, on=None, **annotations):
    labels = {
        LWS + "name": "llm",
        LWS + "group-index": str(group),
        LWS + "worker-index": str(worker),
    }
    owner = f"StatefulSet/llm-{group}" if worker else "StatefulSet/llm"
    metadata = {"annotations": {LWS + "size": "3", **annotations}}
    return pod(
        f"llm-{group}-{worker}",
        on,
        owner,
        labels,
        metadata,
        containers=[container(cpu=2 if worker else 1)],
    )


def pod_group(status=None, **spec):
    return thing("PodGroup", "g", spec, status, "scheduling.volcano.sh/v1beta1")


def grouped(name, on=None, cpu=1, **fields):
    """A Pod of that group."""
    marks = {"scheduling.k8s.io/group-name": "g"}
    metadata = {"annotations": marks, **fields.pop("metadata", {})}
    return pod(name, on, metadata=metadata, containers=[container(cpu=cpu)], **fields)


class Kinds(unittest.TestCase):
    def test_each_kinds_counts(self):
        self.assertEqual(work(leader_worker_set(replicas=2)), ([[1, 2, 2]] * 2, []))
        self.assertEqual(work(leader_worker_set(replicas=3, size=1)), ([], [1] * 3))
        self.assertEqual(work(job_set(replicated("a"), replicated("b", 2, 3))), ([[1] * 7], []))
        self.assertEqual(work(volcano()), ([[1, 2, 2, 2]], []))
        for kind, key in {"PyTorchJob": "pytorch", "TFJob": "tf", "XGBoostJob": "xgb"}.items():
            self.assertEqual(work(kubeflow(kind, key)), ([[1, 2, 2, 2]], []))

    def test_a_leader_without_a_template_is_like_its_workers(self):
        llm = leader_worker_set()
        del llm["spec"]["leaderWorkerTemplate"]["leaderTemplate"]
        self.assertEqual(work(llm), ([[2, 2, 2]], []))

    def test_pods_past_the_minimum_may_wait(self):
        self.assertEqual(work(volcano(minAvailable=2)), ([[2, 2]], [1, 2]))
        self.assertEqual(work(kubeflow(elasticPolicy={"minReplicas": 1})), ([[1, 2]], [2, 2]))
        job = volcano(minAvailable=2)
        job["spec"]["tasks"][1]["minAvailable"] = 1
        self.assertEqual(work(job), ([[1, 2]], [2, 2]))

    def test_room_for_the_rest_of_an_unmet_gang_is_warned_of(self):
        options = "--set node_types.small.max=1"
        self.assertIn(
            "cannot start", said("not-modelled", volcano(minAvailable=3), options=options)
        )
        self.assertEqual(said("not-modelled", volcano(minAvailable=2), options=options), "")

    def test_a_train_job_is_laid_over_its_runtime(self):
        api = "trainer.kubeflow.org/v1alpha1"
        trainer = {"spec": {"containers": [{**container(cpu=1), "name": "node"}]}}
        jobs = {"spec": {"replicatedJobs": [replicated("node", of=trainer)]}}
        runtime = thing(
            "ClusterTrainingRuntime",
            "torch",
            {"mlPolicy": {"numNodes": 2}, "template": jobs},
            api=api,
        )

        def job(**trainer):
            return thing(
                "TrainJob", "t", {"runtimeRef": {"name": "torch"}, "trainer": trainer}, api=api
            )

        larger = job(numNodes=3, resourcesPerNode={"limits": {"cpu": 2}})
        self.assertEqual(work(job(), runtime), ([[1, 1]], []))
        self.assertEqual([work(larger, runtime), work(larger)], [([[2, 2, 2]], [])] * 2)
        self.assertIn("runtime", said("assumed", larger))
        self.assertIn("runtime", said("not-modelled", job()))

    def test_spark_adds_its_overhead(self):
        spec = {
            "type": "Python",
            "driver": {"memory": "512m"},
            "executor": {"instances": 3, "cores": 2, "memory": "10g"},
        }
        found = answer(
            "convert",
            POOLS,
            thing("SparkApplication", "s", spec, api="sparkoperator.k8s.io/v1beta2"),
        )
        self.assertEqual(
            [
                (d.get("count", 1), d["resources"]["CPU"], d["resources"]["memory"] / GI)
                for d in found["demands"]
            ],
            [(1, 1, 0.875), (3, 2, 14)],
        )

    def test_wrapped_workloads_are_read(self):
        def wrapper(**spec):
            spec["components"] = [{"template": kubeflow()}, {"template": pod()}]
            return thing("AppWrapper", "w", spec, api="workload.codeflare.dev/v1beta2")

        self.assertEqual(work(wrapper()), ([[1, 2, 2, 2]], [1]))
        self.assertEqual(work(wrapper(suspend=True)), NOTHING)
        self.assertEqual(work(wrapper(suspend=True), options="--queued"), work(wrapper()))
        roles = [
            {"name": name, "spec": leader_worker_set()["spec"]} for name in ("prefill", "decode")
        ]
        split = thing("DisaggregatedSet", "d", {"roles": roles}, api="disaggregatedset.x-k8s.io/v1")
        self.assertEqual(work(split), ([[1, 2, 2]] * 2, []))

    def test_one_that_has_ended_or_runs_elsewhere_asks_for_nothing(self):
        self.assertEqual(
            work(job_set(status={"conditions": [{"type": "Completed", "status": "True"}]})), NOTHING
        )
        self.assertEqual(work(volcano() | {"status": {"state": {"phase": "Aborted"}}}), NOTHING)
        elsewhere = job_set(managedBy="kueue.x-k8s.io/multikueue")
        self.assertEqual(work(elsewhere), NOTHING)
        self.assertIn("JobSet default/train is managed by", said("assumed", elsewhere))

    def test_too_many_replicas_are_planned_as_pods_with_a_warning(self):
        many = leader_worker_set(replicas=10**6)
        self.assertEqual(
            [d["count"] for d in answer("convert", POOLS, many)["demands"]], [10**6, 2 * 10**6]
        )
        self.assertIn("more of them than are followed", said("not-modelled", many))


class FromPods(unittest.TestCase):
    def test_a_manifest_and_its_pods_count_once(self):
        pods = [lws_pod(0, 0, "n"), lws_pod(0, 1), lws_pod(0, 2), lws_pod(1, 0)]
        labels = {LWS + "name": "llm", LWS + "group-index": "1"}
        child = controller("StatefulSet", "llm-1", labels=labels, replicas=2)
        for more in ([], [child]):
            for metadata in ({}, {"uid": "1"}):
                found = work(node(), leader_worker_set(replicas=2, **metadata), *pods, *more)
                self.assertEqual(found, ([[1, 2, 2], [2, 2]], []))

    def test_members_that_are_not_listed_are_warned_of(self):
        self.assertIn("not in the input", said("not-modelled", lws_pod(0, 0)))
        self.assertEqual(said("not-modelled", *(lws_pod(0, i) for i in range(3))), "")

    def test_a_running_jobs_pods_speak_for_it(self):
        labels = {
            JOBSET + "jobset-name": "train",
            JOBSET + "replicatedjob-name": "w",
            JOBSET + "job-index": "0",
        }
        last = pod("last", "n", "Job/train-w-0", labels)
        self.assertEqual(work(node(), job_set(metadata={"uid": "1"}), last), NOTHING)
        self.assertEqual(work(node(), job_set(), last), ([[1, 1, 1]], []))

    def test_each_kind_of_pod_group(self):
        gang = {"gang": {"minCount": 2}}
        for api, kind, spec, fields in (
            (
                "scheduling.volcano.sh/v1beta1",
                "PodGroup",
                {"minMember": 2},
                {"metadata": {"annotations": {"scheduling.k8s.io/group-name": "g"}}},
            ),
            (
                "scheduling.x-k8s.io/v1alpha1",
                "PodGroup",
                {"minMember": 2},
                {"labels": {"scheduling.x-k8s.io/pod-group": "g"}},
            ),
            (
                "scheduling.k8s.io/v1alpha2",
                "PodGroup",
                {"schedulingPolicy": gang},
                {"schedulingGroup": {"podGroupName": "g"}},
            ),
            (
                "scheduling.k8s.io/v1alpha1",
                "Workload",
                {"podGroups": [{"name": "w", "policy": gang}]},
                {"workloadRef": {"name": "g", "podGroup": "w"}},
            ),
        ):
            with self.subTest(api):
                group, pods = (
                    thing(kind, "g", spec, api=api),
                    [pod(name, **fields) for name in "abc"],
                )
                self.assertEqual(work(group, *pods), ([[1, 1]], [1]))
                self.assertEqual(work(group, node(), pod("z", "n", **fields), *pods), ([], [1] * 3))
                self.assertEqual(work(group, pods[0]), NOTHING)
                self.assertIn("too few Pods", said("held", group, pods[0]))
                self.assertEqual(work(*pods), ([[1] * 3], []))
                self.assertIn("default/g", said("assumed", *pods))

    def test_a_gangs_running_pods_do_not_move(self):
        found = answer("convert", POOLS, node(), *(lws_pod(0, i, "n") for i in range(3)))
        self.assertEqual([w.get("movable") for w in found["nodes"][0]["workloads"]], [None] * 2)

    def test_a_basic_policy_makes_no_gang(self):
        spec = {"podGroups": [{"name": "w", "policy": {"basic": {}}}]}
        pods = [pod(name, workloadRef={"name": "g", "podGroup": "w"}) for name in "abc"]
        workload = thing("Workload", "g", spec, api="scheduling.k8s.io/v1alpha1")
        self.assertEqual(work(workload, *pods), ([], [1] * 3))

    def test_a_groups_minimum_for_each_task_is_met_first(self):
        pods = [
            grouped(
                name, cpu=cpu, labels={"volcano.sh/job-name": "j", "volcano.sh/task-spec": task}
            )
            for name, task, cpu in (("a", "w", 1), ("b", "w", 1), ("c", "ps", 2))
        ]
        self.assertEqual(
            work(pod_group(minMember=2, minTaskMember={"ps": 1}), *pods), ([[1, 2]], [1])
        )

    def test_a_pod_of_no_job_names_its_task_by_a_label_or_an_annotation(self):
        for place in ("labels", "annotations"):
            pods = [grouped(name, cpu=cpu) for name, cpu in (("a", 1), ("b", 1), ("c", 2))]
            metadata = pods[2]["metadata"]
            metadata[place] = (metadata.get(place) or {}) | {"volcano.sh/task-spec": "ps"}
            group = pod_group(minMember=2, minTaskMember={"ps": 1})
            self.assertEqual(work(group, *pods), ([[1, 2]], [1]), place)

    def test_a_nominated_member_counts_toward_the_minimum_and_a_leaving_one_does_not(self):
        objects = [pod_group(minMember=3), node(), *(grouped(name) for name in "abc")]
        nominated = grouped("z", status={"nominatedNodeName": "n"})
        leaving = grouped("z", "n", metadata={"deletionTimestamp": "2025-01-01T00:00:00Z"})
        self.assertEqual(work(*objects, nominated)[0], [[1, 1]])
        self.assertEqual(work(*objects, leaving)[0], [[1, 1, 1]])

    def test_the_group_that_volcano_makes_for_lone_pods_is_no_gang(self):
        metadata = {"annotations": {"scheduling.k8s.io/group-name": "podgroup-1234"}}
        self.assertEqual(work(*(pod(name, metadata=metadata) for name in "ab")), ([], [1, 1]))

    def test_a_group_of_one_may_move(self):
        for least, movable in ((1, True), (2, None)):
            running = grouped("a", "n", owner="ReplicaSet/r")
            found = answer("convert", POOLS, node(), pod_group(minMember=least), running)
            self.assertEqual(found["nodes"][0]["workloads"][0].get("movable"), movable)


class Topology(unittest.TestCase):
    def job(self, **annotations):
        annotations = {KUEUE + key.replace("_", "-"): value for key, value in annotations.items()}
        return thing(
            "Job", "j", {"parallelism": 4, "template": template(3, annotations)}, api="batch/v1"
        )

    def test_kueues_topologies(self):
        self.assertEqual(
            [g["within"] for g in gangs(self.job(podset_required_topology=ZONE))], [ZONE]
        )
        self.assertEqual(
            gangs(self.job(podset_required_topology=HOST))[0]["strategy"], "STRICT_PACK"
        )
        self.assertEqual(work(self.job(podset_preferred_topology=ZONE)), ([], [3] * 4))
        slices = {"podset_slice_required_topology": ZONE, "podset_slice_size": "2"}
        self.assertEqual(work(self.job(**slices)), ([[3, 3]] * 2, []))
        self.assertIn(
            "nested", said("not-modelled", self.job(podset_required_topology="block", **slices))
        )

    def test_the_rest_of_a_group_joins_its_leaders_zone(self):
        exclusive = {LWS + "exclusive-topology": ZONE}
        pods = [lws_pod(0, i, None if i else "n", **exclusive) for i in range(3)]
        found = plan(ZONES, node(labels={ZONE: "c"}), *pods)
        self.assertEqual(found["launch"], [{"type": "c", "count": 1}])

    def test_each_exclusive_replica_is_a_gang_within_a_domain(self):
        llm = leader_worker_set(replicas=2, annotations={LWS + "exclusive-topology": ZONE})
        jobs = job_set(metadata={"annotations": {f"alpha.{JOBSET}exclusive-topology": ZONE}})
        for workload in (llm, jobs):
            self.assertEqual([gang["within"] for gang in gangs(workload)], [ZONE] * 2)
            found = plan(ZONES, workload)
            self.assertEqual(
                ([each["type"] for each in found["launch"]], found["warnings"]), (["a", "b"], [])
            )

    def constrained(self, **spec):
        spec["schedulingPolicy"] = {"gang": {"minCount": 2}}
        spec["schedulingConstraints"] = {"topology": [{"key": ZONE}]}
        return thing("PodGroup", "g", spec, api="scheduling.k8s.io/v1alpha2")

    def member(self, name, on=None):
        return pod(name, on, schedulingGroup={"podGroupName": "g"}, containers=[container(cpu=3)])

    def test_a_pod_groups_constraint_keeps_it_in_the_zone_of_its_running_pod(self):
        waiting = [self.constrained(), self.member("a"), self.member("b")]
        self.assertEqual([gang["within"] for gang in gangs(*waiting)], [ZONE])
        self.assertEqual(plan(ZONES, *waiting)["launch"], [{"type": "a", "count": 2}])
        found = plan(ZONES, node(labels={ZONE: "c"}), self.member("z", "n"), *waiting)
        self.assertEqual(found["launch"], [{"type": "c", "count": 2}])

    def test_a_claim_of_the_whole_group_is_warned_of(self):
        group = self.constrained(resourceClaims=[{"name": "c", "resourceClaimName": "c"}])
        self.assertIn("resourceClaims", said("not-modelled", group, *map(self.member, "ab")))

    def test_a_fresh_start_says_that_it_forgets_a_running_gangs_topology(self):
        exclusive = {LWS + "exclusive-topology": ZONE}
        for objects, is_tied in (
            ([self.constrained(), self.member("a", "n")], True),
            ([lws_pod(0, 0, "n", **exclusive)], True),
            ([pod_group(minMember=2), grouped("a", "n"), grouped("b", "n")], False),
        ):
            found = said("not-modelled", node(), *objects, options="--from-empty")
            self.assertEqual("a gang's topology" in found, is_tied, found)

    def test_pod_sets_of_one_group_name_share_a_domain(self):
        required = {KUEUE + "podset-required-topology": ZONE}
        named = required | {KUEUE + "podset-group-name": "both"}
        for marks, expected in ((required, [[1, 1], [2, 2]]), (named, [[1, 1, 2, 2]])):
            jobs = [replicated(f"j{cpu}", 1, 2, template(cpu, marks)) for cpu in (1, 2)]
            self.assertEqual(work(job_set(*jobs)), (expected, []))

    def test_kueue_admits_a_deployments_pods_one_by_one(self):
        metadata = {"annotations": {KUEUE + "podset-required-topology": ZONE}}
        for kind in ("Deployment", "ReplicaSet"):
            web = controller(kind, "web", replicas=3)
            web["spec"]["template"]["metadata"] |= metadata
            self.assertEqual(work(web), ([], [1] * 3))

    def test_slices_of_no_whole_size_are_warned_of(self):
        for size in ({"podset_slice_size": "1.5"}, {}):
            job = self.job(podset_slice_required_topology=ZONE, **size)
            self.assertIn("gangs that", said("not-modelled", job), size)

    def test_a_leader_worker_sets_subgroups_are_warned_of(self):
        marks = {LWS + "subgroup-exclusive-topology": ZONE}
        self.assertIn("nested", said("not-modelled", *(lws_pod(0, i, **marks) for i in range(3))))


class Held(unittest.TestCase):
    def test_held_work_is_named_and_planned_with_queued(self):
        gates = {"schedulingGates": [{"name": "g"}]}
        cron = {
            "schedule": "@daily",
            "jobTemplate": {"spec": {"parallelism": 2, "template": template()}},
        }
        later = replicated("b", 1, 2, dependsOn=[{"name": "a", "status": "Complete"}])
        for words, held in {
            "Job default/j is suspended": controller("Job", "j", suspend=True, parallelism=2),
            "has a scheduling gate": controller("Deployment", "d", replicas=2, template=gates),
            "CronJob default/c runs on a schedule": thing("CronJob", "c", cron, api="batch/v1"),
            "PyTorchJob default/tune is suspended": kubeflow(
                workers=1, runPolicy={"suspend": True}
            ),
            "once others are complete": job_set(later),
        }.items():
            with self.subTest(words):
                self.assertEqual(work(held), NOTHING)
                self.assertIn(f"{words}, so nothing is launched for 2 Pods", said("held", held))
                found, others = work(held, options="--queued")
                self.assertEqual(len(sum(found, others)), 2)
                self.assertEqual(said("held", held, options="--queued"), "")

    def test_a_provisioning_request_stands_for_its_suspended_job(self):
        sets = [{"count": 3, "podTemplateRef": {"name": "t"}}]
        request = thing(
            "ProvisioningRequest", "r", {"podSets": sets}, api="autoscaling.x-k8s.io/v1"
        )
        named = thing("PodTemplate", "t") | {"template": template()}
        job = controller("Job", "j", suspend=True, parallelism=3)
        for options in ("", "--queued"):
            self.assertEqual(work(job, request, named, options=options), ([[1] * 3], []))
        self.assertIn("PodTemplate", said("not-modelled", request))
        consumes = {"annotations": {"autoscaling.x-k8s.io/consume-provisioning-request": "r"}}
        self.assertEqual(work(request, named, node(), pod(on="n", metadata=consumes)), NOTHING)
        self.assertEqual(
            work(
                request | {"status": {"conditions": [{"type": "Failed", "status": "True"}]}}, named
            ),
            NOTHING,
        )

    def test_a_group_with_no_pods_is_named_only_while_it_waits(self):
        for phase, waits in (
            (None, True),
            ("Pending", True),
            ("Inqueue", True),
            ("Completed", False),
        ):
            group = pod_group(phase and {"phase": phase}, minMember=2)
            self.assertEqual("default/g" in said("held", group), waits, phase)
            self.assertEqual(work(group), NOTHING)


class Ranges(unittest.TestCase):
    def counts(self, *objects):
        return [
            len(work(*objects, options=options)[1])
            for options in ("--replicas min", "", "--replicas max")
        ]

    def test_a_count_is_kept_within_the_range(self):
        for stated, planned in {None: 2, 0: 0, 3: 3, 9: 5}.items():
            self.assertEqual(
                self.counts(controller("Deployment", "web", replicas=stated), autoscaler()),
                [2, planned, 5],
            )

    def test_a_workload_that_is_known_only_by_its_pods(self):
        running = pod(on="n", owner="ReplicaSet/web-1", labels={"pod-template-hash": "1"})
        self.assertEqual(self.counts(node(), running, autoscaler()), [1, 1, 4])

    def test_at_the_minimum_surplus_pods_give_up_their_room_and_keep_their_nodes(self):
        pods = [pod(name, name, "StatefulSet/web", containers=[container(cpu=3)]) for name in "abc"]
        objects = [
            *map(node, "abc"),
            *pods,
            autoscaler(kind="StatefulSet"),
            pod(containers=[container(cpu=3)]),
        ]
        found = answer("plan -o json --replicas min --set policy.idle_timeout_s=0", POOLS, *objects)
        self.assertEqual((found["launch"], found["terminate"]), ([], []))
        self.assertEqual(len(plan(POOLS, *objects)["launch"]), 1)

    def test_a_leader_worker_set_scales_by_groups(self):
        objects = [leader_worker_set(), autoscaler("llm", "LeaderWorkerSet")]
        self.assertEqual(work(*objects, options="--replicas max"), ([[1, 2, 2]] * 5, []))

    def test_keda(self):
        def scaled(annotations=None, **spec):
            spec["scaleTargetRef"] = {"name": "web"}
            return thing("ScaledObject", "s", spec, api="keda.sh/v1alpha1", annotations=annotations)

        web = controller("Deployment", "web", replicas=3)
        self.assertEqual(self.counts(web, scaled(), autoscaler()), [0, 3, 100])
        self.assertEqual(
            self.counts(web, scaled({"autoscaling.keda.sh/paused-replicas": "4"})), [4] * 3
        )

    def test_a_target_that_is_missing_is_named(self):
        self.assertIn("Deployment default/web is scaled by", said("not-modelled", autoscaler()))
