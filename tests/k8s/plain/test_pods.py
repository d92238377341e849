"""What Pods and controllers ask for."""

import unittest

from objects import (
    GI,
    GPU,
    POOLS,
    REQUIRED,
    SMALL,
    answer,
    apart_from,
    container,
    controller,
    convert,
    demand,
    launches,
    node,
    plan,
    pod,
    run,
    sidecar,
    thing,
    warnings,
)


class Requests(unittest.TestCase):
    def expect(self, wanted, **spec):
        self.assertEqual(demand(pod(**spec))["resources"], {**wanted, "pods": 1})

    def test_containers_add_up_exactly(self):
        self.expect(
            {"CPU": 0.3, "memory": 3 * GI}, containers=[container(cpu=0.1, memory="1Gi")] * 3
        )

    def test_a_limit_stands_in_for_an_absent_request_but_not_for_zero(self):
        self.expect(
            {"GPU": 1, "memory": 5}, containers=[container({"cpu": 2, GPU: 1, "memory": 5}, cpu=0)]
        )

    def test_an_init_container_runs_beside_earlier_sidecars_only(self):
        self.expect({"CPU": 4}, initContainers=[sidecar(cpu=1), container(cpu=3)])
        self.expect({"CPU": 3}, initContainers=[container(cpu=3), sidecar(cpu=1)])
        self.expect({"CPU": 3, "memory": 7}, initContainers=[container(memory=7), sidecar(cpu=2)])

    def test_amounts_round_up(self):
        self.expect(
            {"CPU": 0.002, "memory": 1288490189},
            containers=[container(cpu="0.0011", memory="1.2Gi")],
        )

    def test_the_pods_own_resources_and_overhead(self):
        self.expect({"CPU": 2.25}, resources={"requests": {"cpu": 2}}, overhead={"cpu": "250m"})
        self.expect({"CPU": 1, "memory": 9}, resources={"limits": {"cpu": 3, "memory": 9}})

    def test_the_pods_own_limit_of_huge_pages_is_its_request(self):
        pages = "hugepages-2Mi"
        limits = {"limits": {pages: 8}}
        self.expect({pages: 8}, resources=limits, containers=[container({pages: 2})])

    def test_a_resize_of_the_whole_pod(self):
        def held(cpu, **status):
            status["resources"] = {"requests": {"cpu": cpu, "memory": 7}}
            work = pod(on="n", status=status, resources={"requests": {"cpu": 2}})
            return convert(POOLS, node(), work)["nodes"]["n"]["workloads"][0]["resources"]

        self.assertEqual(held(3), {"CPU": 3, "pods": 1})
        self.assertEqual([held(1.5)["CPU"], held(1.5, resize="Infeasible")["CPU"]], [2, 1.5])

    def test_one_outsize_object_does_not_stop_the_plan(self):
        disk = "ephemeral-storage"
        found = plan(
            POOLS,
            node(offers={disk: "2Pi"}),
            pod("slip", containers=[container(**{disk: "7Ei"})]),
            pod("devices", containers=[container({GPU: "1P"})]),
            pod("overuses", "n", containers=[container({GPU: 10**6, "memory": "1Ei"})]),
            pod("fits", containers=[container(**{disk: "1Ti"})]),
            controller("Job", "all", parallelism=2**31 - 1, template={"nodeSelector": {"a": "b"}}),
        )
        self.assertEqual(
            {unmet["id"] for unmet in found["unmet"]},
            {"default/slip", "default/devices", "default/all"},
        )

    def test_a_resize_holds_the_larger_size_unless_it_is_refused(self):
        def held(cpu, *conditions):
            statuses = [{"name": "c", "resources": {"requests": {"cpu": cpu}}}]
            status = {"containerStatuses": statuses, "conditions": conditions}
            problem = convert(POOLS, node(), pod(on="n", status=status))
            return problem["nodes"]["n"]["workloads"][0]["resources"]["CPU"]

        refused = {"type": "PodResizePending", "reason": "Infeasible"}
        self.assertEqual([held(2), held(0.5), held(0.5, refused)], [2, 1, 0.5])

    def test_names_follow_the_node_types_and_vendors_stay_apart(self):
        types = {"node_types": [{"name": "t", "resources": {"cpu": 4, GPU: 1}}]}
        self.assertEqual(launches(types, pod(containers=[container({GPU: 1}, cpu=1)])), {"t": 1})
        amd = pod("amd", containers=[container({"amd.com/gpu": 1})])
        self.assertIn("GPU", demand(amd)["resources"])
        self.assertIn("amd.com/gpu", demand(amd, node(offers={GPU: 1}))["resources"])

    def test_a_type_holds_110_pods_unless_it_says(self):
        many = controller("Deployment", "d", replicas=111, template={"containers": [container()]})
        self.assertEqual(launches(POOLS, many), {"small": 2})
        self.assertEqual(
            launches(POOLS, many, {"node_types": [{"name": "small", "resources": {"pods": 10}}]}),
            {"small": 12},
        )


class Placement(unittest.TestCase):
    def affinity(self, *terms):
        return {"nodeAffinity": {REQUIRED: {"nodeSelectorTerms": terms}}}

    def test_the_node_selector_holds_in_every_term(self):
        one = {"matchExpressions": [{"key": "a", "operator": "Gt", "values": ["3"]}]}
        two = {
            "matchExpressions": [
                {"key": "b", "operator": "DoesNotExist"},
                {"key": "c", "operator": "NotIn", "values": ["x"]},
            ]
        }
        self.assertEqual(
            demand(pod(nodeSelector={"k": "v"}, affinity=self.affinity(one, {}, two)))["selector"],
            [{"k": "v", "a": {"gt": 3}}, {"k": "v", "b": {"exists": False}, "c": {"not": ["x"]}}],
        )

    def test_an_empty_term_matches_nothing(self):
        self.assertEqual(
            plan(POOLS, pod(affinity=self.affinity({})))["unmet"][0]["reason"], "no_match"
        )

    def test_a_comparison_with_text_fails_only_its_own_term(self):
        small = {"matchExpressions": [{"key": "size", "operator": "Exists"}]}
        types = {"node_types": [{**SMALL, "labels": {"size": "3"}}]}
        for bound in ("x", "1.5", "1e0"):
            bad = {"matchExpressions": [{"key": "size", "operator": "Gt", "values": [bound]}]}
            self.assertEqual(launches(types, pod(affinity=self.affinity(bad))), {})
            self.assertEqual(launches(types, pod(affinity=self.affinity(bad, small))), {"small": 1})

    def test_a_node_by_its_name(self):
        term = {"matchFields": [{"key": "metadata.name", "operator": "In", "values": ["b"]}]}
        for work in (
            pod(affinity=self.affinity(term)),
            controller("Job", "j", template={"on": "b"}),
        ):
            self.assertEqual(
                plan(POOLS, node("a"), node("b"), node("c"), work)["placements"][0]["node"], "b"
            )

    def test_a_type_is_linux_unless_it_says(self):
        linux = pod(nodeSelector={"kubernetes.io/os": "linux"})
        self.assertEqual(launches(POOLS, linux), {"small": 1})
        self.assertEqual(
            launches({"node_types": [{**SMALL, "labels": {"kubernetes.io/os": "windows"}}]}, linux),
            {},
        )

    def test_a_toleration_holds_for_its_own_effect(self):
        effects = ("NoSchedule", "NoExecute", "PreferNoSchedule")
        nodes = [node(e, taints=[{"key": "k", "value": "v", "effect": e}]) for e in effects]

        def reaches(**toleration):
            work = controller(
                "Job",
                "j",
                parallelism=3,
                template={"containers": [container(cpu=3)], "tolerations": [toleration]},
            )
            return {p.get("node") for p in plan(POOLS, *nodes, work)["placements"]} - {
                None,
                "PreferNoSchedule",
            }

        self.assertEqual(reaches(key="k", value="v"), {"NoSchedule", "NoExecute"})
        self.assertEqual(reaches(operator="Exists"), {"NoSchedule", "NoExecute"})
        self.assertEqual(reaches(key="k"), set())
        self.assertEqual(reaches(operator="Exists", effect="PreferNoSchedule"), set())
        for effect in effects[:2]:
            self.assertEqual(reaches(key="k", operator="Exists", effect=effect), {effect})
            self.assertEqual(reaches(operator="Exists", effect=effect), {effect})

    def test_priority(self):
        high = {**thing("PriorityClass", "high", api="scheduling.k8s.io/v1"), "value": 7}
        self.assertEqual(demand(pod(priority=3, priorityClassName="high"), high)["priority"], 3)
        self.assertEqual(demand(pod(priorityClassName="high"), high)["priority"], 7)
        self.assertEqual(demand(pod(), {**high, "globalDefault": True})["priority"], 7)
        low = {**thing("PriorityClass", "low"), "value": 2, "globalDefault": True}
        self.assertEqual(demand(pod(), low, {**high, "globalDefault": True})["priority"], 2)
        self.assertEqual(
            demand(pod(priorityClassName="system-node-critical"))["priority"], 2000001000
        )

    def test_a_host_port_is_held_once_on_a_node(self):
        def server(name, on=None, **port):
            ports = [{"containerPort": 80, **port}]
            return pod(name, on, containers=[{"name": "c", "ports": ports}], hostNetwork=not port)

        self.assertEqual(launches(POOLS, server("a", hostPort=80), server("b")), {"small": 2})
        self.assertEqual(
            launches(POOLS, server("a", hostPort=80, protocol="UDP"), server("b")), {"small": 1}
        )
        self.assertEqual(launches(POOLS, node(), server("a", "n"), server("b")), {"small": 1})
        self.assertEqual(launches(POOLS, node(), server("a", "n", hostPort=81), server("b")), {})
        daemons = controller("DaemonSet", "d", template=server("d")["spec"])
        self.assertEqual(len(plan(POOLS, daemons, server("b"))["unmet"]), 1)
        self.assertIn(
            "more host ports",
            warnings(POOLS, *(server(f"s{i}", hostPort=i) for i in range(1, 130)))[0],
        )


class Apart(unittest.TestCase):
    def web(self, name, on=None, owner="ReplicaSet/web-1", app="web", **fields):
        return pod(name, on, owner, {"app": app}, **{"affinity": apart_from("web"), **fields})

    def test_replicas_avoid_those_that_run(self):
        for owner in ("ReplicaSet/web-1", "ReplicaSet/other", None):
            pods = [self.web("a", "n", owner), self.web("b"), self.web("c")]
            self.assertEqual(launches(POOLS, node(), *pods), {"small": 2})
            self.assertEqual(warnings(POOLS, node(), *pods), [])

    def test_bare_pods_keep_apart(self):
        self.assertEqual(
            launches(POOLS, *(self.web(name, owner=None) for name in "abc")), {"small": 3}
        )

    def test_it_binds_both_ways_within_its_namespaces(self):
        shy, plain = {"app": "db", "owner": None}, {"affinity": None, "owner": None}
        self.assertEqual(
            launches(POOLS, node(), self.web("a", "n", **shy), self.web("b", **plain)), {"small": 1}
        )
        self.assertEqual(
            launches(POOLS, node(), self.web("a", **shy), self.web("b", "n", **plain)), {"small": 1}
        )
        elsewhere = self.web("b", "n", metadata={"namespace": "x"}, **plain)
        self.assertEqual(launches(POOLS, node(), self.web("a"), elsewhere), {})
        across = self.web("a", affinity=apart_from("web", namespaces=["x"]))
        self.assertEqual(launches(POOLS, node(), across, elsewhere), {"small": 1})

    def test_an_empty_namespace_selector_is_every_namespace(self):
        everywhere = {"affinity": apart_from("web", namespaceSelector={}), "app": "db"}
        elsewhere = {"affinity": None, "metadata": {"namespace": "x"}}
        for bound, waiting in ((everywhere, elsewhere), (elsewhere, everywhere)):
            pods = [self.web("a", "n", **bound), self.web("b", **waiting)]
            self.assertEqual(launches(POOLS, node(), *pods), {"small": 1})
            self.assertEqual(warnings(POOLS, node(), *pods), [])

    def test_a_term_that_matches_no_replica_does_not_spread_them(self):
        self.assertEqual(
            launches(POOLS, self.web("a", app="db"), self.web("b", app="db")), {"small": 1}
        )

    def test_a_daemon_that_new_nodes_will_have_keeps_it_off_them(self):
        daemons = controller("DaemonSet", "d", labels={"app": "web"})
        self.assertEqual(launches(POOLS, self.web("a"), daemons), {})

    def test_two_waiting_workloads_keep_apart(self):
        pods = [self.web("a"), self.web("b", owner=None, affinity=None)]
        self.assertEqual((launches(POOLS, *pods), warnings(POOLS, *pods)), ({"small": 2}, []))


class Controllers(unittest.TestCase):
    def count(self, *objects):
        return sum(d.get("count", 1) for d in convert(POOLS, node(), *objects)["demands"].values())

    def test_only_missing_replicas_are_added(self):
        web = controller("Deployment", "web", replicas=5)
        replicas = controller("ReplicaSet", "web-abc", replicas=5)
        replicas["metadata"]["ownerReferences"] = [
            {"kind": "Deployment", "name": "web", "controller": True}
        ]
        for labels in ({"pod-template-hash": "abc"}, None):
            own = {"owner": "ReplicaSet/web-abc", "labels": labels}
            pods = [
                pod("bound", "n", **own),
                pod("waits", priority=0, **own),
                pod("gated", schedulingGates=[{"name": "g"}], **own),
                pod("evicted", "n", status={"phase": "Failed"}, **own),
                pod("ending", "n", metadata={"deletionTimestamp": "2025-01-01T00:00:00Z"}, **own),
            ]
            for controllers in ([web], [replicas], [web, replicas]):
                self.assertEqual(demand(node(), *controllers, *pods)["count"], 3)

    def test_jobs(self):
        self.assertEqual(self.count(controller("Job", "j")), 1)
        self.assertEqual(self.count(controller("Job", "j", parallelism=8, completions=5)), 5)
        self.assertEqual(
            self.count(controller("Job", "j", {"succeeded": 3}, parallelism=4, completions=5)), 2
        )
        self.assertEqual(self.count(controller("Job", "j", {"succeeded": 1}, parallelism=4)), 0)
        self.assertEqual(self.count(controller("Job", "j", suspend=True)), 0)
        self.assertEqual(
            self.count(
                controller("Job", "j", {"conditions": [{"type": "Failed", "status": "True"}]})
            ),
            0,
        )

    def test_ids_stay_distinct_and_a_repeated_object_counts_once(self):
        objects = [controller("StatefulSet", "x", replicas=2), pod("x"), pod("x")]
        self.assertEqual(list(convert(POOLS, *objects)["demands"]), ["default/x", "default/x#2"])
        self.assertEqual(self.count(*objects), 3)

    def test_a_nominated_pod_has_its_room(self):
        nominated = pod(status={"nominatedNodeName": "n"})
        self.assertEqual(self.count(nominated), 0)
        self.assertEqual(demand(nominated)["id"], "default/p")
        self.assertEqual(demand(node(ready="Unknown"), nominated)["id"], "default/p")


class Findings(unittest.TestCase):
    def test_each_gap_is_named_for_waiting_pods_only(self):
        for word, spec in {
            "disk": {"volumes": [{"rbd": {}}]},
            "resourceClaims": {"resourceClaims": [{"name": "gpu"}]},
            "schedulerName": {"schedulerName": "volcano"},
            "runtimeClassName": {"runtimeClassName": "kata"},
            "hostIP": {"containers": [{"ports": [{"hostPort": 1, "hostIP": "10.0.0.1"}]}]},
            "compares": {"tolerations": [{"key": "k", "operator": "Gt", "value": "1"}]},
            "zone": {"nodeSelector": {"topology.kubernetes.io/zone": "a"}},
        }.items():
            with self.subTest(word):
                (warning,) = plan(POOLS, pod(**spec))["warnings"][:1]
                self.assertEqual(warning["code"], "not-modelled")
                self.assertIn(word, " ".join(warnings(POOLS, pod(**spec))))
                self.assertEqual(warnings(POOLS, node(), pod(on="n", **spec)), [])

    def test_preferences_are_no_gap(self):
        spread = [{"whenUnsatisfiable": "ScheduleAnyway"}]
        self.assertEqual(
            warnings(POOLS, pod(topologySpreadConstraints=spread, volumes=[{"emptyDir": {}}])), []
        )

    def test_gaps_in_the_input(self):
        for word, objects in {
            "LimitRange": [thing("LimitRange", "l"), pod()],
            "bound to gone": [pod(on="gone")],
            "Job default/v": [thing("Job", "v", {}, api="batch.volcano.sh/v1alpha1")],
            "no spec.template": [thing("Deployment", "d", {"replicas": 2})],
        }.items():
            self.assertIn(word, warnings(POOLS, *objects)[0])

    def test_another_projects_workload_is_a_gap_unless_its_pods_are_listed(self):
        def found(**metadata):
            spec = {"workers": [{"template": {"spec": pod()["spec"]}}]}
            job = thing("Trainer", "t", spec, api="example.org/v1", **metadata)
            return warnings(POOLS, pod(), thing("Service", "s", {"ports": []}), job)

        (warning,) = found()
        self.assertIn("Trainer default/t", warning)
        self.assertEqual(found(uid="1"), [])

    def test_admission_may_add_a_devices_toleration(self):
        def found(**fields):
            types = {"node_types": [{**SMALL, "resources": {"GPU": 1}, "taints": [{"key": GPU}]}]}
            return warnings(types, pod(containers=[container({GPU: 1})], **fields))

        self.assertIn("ExtendedResourceToleration", found(tolerations=[{"key": "k"}])[0])
        self.assertEqual(found(metadata={"uid": "1"}), [])
        self.assertEqual(found(tolerations=[{"key": GPU, "operator": "Exists"}]), [])

    def test_many_warnings_are_counted(self):
        found = warnings(POOLS, *(pod(f"p{i}", schedulerName="x") for i in range(25)))
        self.assertEqual([len(found), sum("15 more" in text for text in found)], [11, 1])

    def test_a_field_that_is_misspelt_or_misplaced(self):
        def hints(template=None, **spec):
            found = plan(POOLS, controller("Job", "j", template=template, **spec))["warnings"]
            return [w["hint"] for w in found if w["code"] == "field-misspelt"]

        move = ["Move it to the Pod's spec, beside containers."]
        self.assertEqual(hints(paralelism=2), ["Rename it to parallelism."])
        self.assertEqual(hints({"nodeselector": {}}), ["Rename it to nodeSelector."])
        self.assertEqual(hints({"containers": [{"resource": {}}]}), ["Rename it to resources."])
        self.assertEqual(hints({"containers": [{"tolerations": []}]}), move)
        self.assertEqual(hints(nodeSelector={}), move)
        real = {"hostname": "h", "resources": {}, "resourceClaims": [], "nodeSelector": {}}
        self.assertEqual(hints(real, completionMode="Indexed", selector={}), [])

    def test_only_a_group_makes_a_pod_custom(self):
        self.assertEqual(launches(POOLS, {**pod(), "apiVersion": "v1.0"}), {"small": 1})

    def test_a_device_needs_an_equal_limit(self):
        def codes(limits):
            found = answer("lint -o json", POOLS, pod(containers=[container(limits, **{GPU: 1})]))
            return [finding["code"] for finding in found].count("gpu-without-limit")

        self.assertEqual([codes(None), codes({GPU: 2}), codes({GPU: "1"})], [1, 1, 0])

    def test_bad_fields_are_refused_with_their_line(self):
        def expression(**fields):
            terms = [{"matchExpressions": [{"key": "k", **fields}]}]
            return pod(affinity={"nodeAffinity": {REQUIRED: {"nodeSelectorTerms": terms}}})

        for words, bad in {
            '"2 cores" is not a quantity': pod(containers=[container(cpu="2 cores")]),
            "not a quantity": pod(containers=[container(cpu=-1)]),
            "Did you mean Pod": {**pod(), "kind": "Pods"},
            '" Pod " is no kind': {**pod(), "kind": " Pod "},
            '"" is no kind': {**pod(), "kind": ""},
            'no field "limit"': pod(containers=[{"resources": {"limit": {"cpu": 1}}}]),
            'no field "cpu"': pod(containers=[{"resources": {"cpu": 1}}]),
            "containers must be a list": pod(containers={"name": "c"}),
            "at most 64 resources": pod(containers=[container(**{f"r{i}": 1 for i in range(65)})]),
            "nodeSelector must be a map": pod(nodeSelector=["a=b"]),
            "use nodeAffinity": pod(nodeSelector={"a": ["b"]}),
            "needs a key and an operator": expression(operator="in", values=["a"]),
            "needs a list": expression(operator="In"),
            "one whole number": expression(operator="Gt", values=["1", "2"]),
            "a toleration needs": pod(tolerations=[{"value": "v"}]),
            "priorityClassName": pod(priority="high"),
            "replicas must be": controller("Deployment", "d", replicas=1.5),
            "a taint needs": node(taints=["k=v:NoSchedule"]),
            "at most 1000 taints": node(taints=[{"key": f"k{i}"} for i in range(1001)]),
            "at most 1000 containerStatuses": pod(status={"containerStatuses": [{}] * 1001}),
            "scaleplan/price": node(metadata={"annotations": {"scaleplan/price": "$1"}}),
        }.items():
            done = run("convert", POOLS, bad)
            self.assertEqual((done.returncode, done.stdout), (2, ""), words)
            self.assertRegex(done.stderr, r"0\.json:\d+: ")
            self.assertIn(words, done.stderr)
