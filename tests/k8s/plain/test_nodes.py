"""What Nodes offer, the state that they are in, and what may leave them."""

import unittest

from objects import (
    GI,
    GPU,
    HOST,
    POOLS,
    SMALL,
    apart_from,
    container,
    controller,
    convert,
    launches,
    node,
    plan,
    pod,
    thing,
)

POOL, INSTANCE = "karpenter.sh/nodepool", "node.kubernetes.io/instance-type"
NO_GRACE = {"policy": {"idle_timeout_s": 0}}
GPUS = {"node_types": [{**SMALL, "resources": {"CPU": 4, "GPU": 1}}]}


def annotated(key, value="true"):
    return {"annotations": {key: value}}


def aged(changed, heard, status="False", **fields):
    """A Node whose Ready condition changed, and was last heard, so many minutes after it joined."""
    at = "2025-01-01T00:{:02}:00Z".format
    ready = {
        "status": status,
        "lastTransitionTime": at(changed),
        "lastHeartbeatTime": at(heard),
        "message": "why",
    }
    return node(ready=ready, metadata={"creationTimestamp": at(0)}, **fields)


class States(unittest.TestCase):
    def state(self, *objects, types=POOLS):
        return convert(types, *objects)["nodes"]["n"].get("state", "running")

    def test_starting_and_stopped(self):
        self.assertEqual(self.state(node(ready=None)), "running")
        self.assertEqual(self.state(node(ready="False")), "pending")
        self.assertEqual(self.state(node(ready="False"), pod(on="n")), "failed")
        self.assertEqual(self.state(node(ready="Unknown")), "failed")
        self.assertEqual(self.state(aged(0, 5)), "pending")
        self.assertEqual(self.state(aged(0, 20)), "failed")
        self.assertEqual(convert(POOLS, aged(9, 9))["nodes"]["n"]["message"], "not Ready: why")

    def test_ready_but_not_finished(self):
        self.assertEqual(
            self.state(node(taints=[{"key": "node.cilium.io/agent-not-ready"}])), "pending"
        )
        self.assertEqual(self.state(node(offers={GPU: 0}), types=GPUS), "pending")
        self.assertEqual(self.state(node(offers={GPU: 1}), types=GPUS), "running")
        self.assertEqual(self.state(node(), pod(on="n"), types=GPUS), "running")

    def test_start_up_taints_are_waited_for_and_are_no_part_of_a_pool(self):
        for key in ("cni.istio.io/not-ready", "readiness.k8s.io/any-rule"):
            found = convert(node(labels={POOL: "p"}, taints=[{"key": key}]))
            self.assertEqual(found["nodes"]["n"]["state"], "pending")
            self.assertNotIn("taints", found["node_types"]["p"])

    def test_every_notice_of_the_termination_handler_means_leaving(self):
        for notice in ("rebalance-recommendation", "scheduled-maintenance"):
            taints = [{"key": f"aws-node-termination-handler/{notice}"}]
            self.assertEqual(self.state(node(taints=taints)), "draining")

    def test_a_ready_node_that_never_shows_its_devices_stays(self):
        found = plan(GPUS, NO_GRACE, aged(1, 30, "True"), pod(on="other"))
        self.assertEqual(found["kept"], [{"node": "n", "reason": "protected"}])
        self.assertIn("where small has GPU, it has none", found["warnings"][-1]["message"])
        self.assertEqual(self.state(aged(1, 30, "True"), types=GPUS), "running")
        over_limit = {"policy": {"max_nodes": 0}}
        self.assertEqual(plan(GPUS, over_limit, aged(1, 2, "True"))["terminate"], [])

    def test_slices_show_that_the_devices_are_up(self):
        self.assertEqual(
            self.state(node(offers={"nvidia.com/mig-1g.5gb": 7}), types=GPUS), "running"
        )

    def test_a_leaving_node_takes_no_work_and_is_left_alone(self):
        for leaving in (
            node(unschedulable=True),
            node(taints=[{"key": "ToBeDeletedByClusterAutoscaler", "effect": "NoSchedule"}]),
            node(taints=[{"key": "aws-node-termination-handler/spot-itn", "effect": "NoSchedule"}]),
            node(metadata={"deletionTimestamp": "2025-01-01T00:00:00Z"}),
        ):
            found = plan(POOLS, NO_GRACE, leaving, pod())
            self.assertEqual((len(found["launch"]), found["terminate"]), (1, []))

    def test_only_empty_unprotected_nodes_go(self):
        names = ["ending", "held", "mirror", "working"]
        objects = [
            *map(node, names),
            node(
                "disabled",
                metadata=annotated("cluster-autoscaler.kubernetes.io/scale-down-disabled"),
            ),
            node("control", {"size": "small", "node-role.kubernetes.io/control-plane": ""}),
            node("foreign", {POOL: "theirs"}),
            pod("a", "ending", metadata={"deletionTimestamp": "2025-01-01T00:00:00Z"}),
            pod("b", "held", "DaemonSet/d", metadata=annotated("karpenter.sh/do-not-disrupt")),
            pod("c", "mirror", metadata=annotated("kubernetes.io/config.mirror", "hash")),
            pod("d", "mirror", status={"phase": "Succeeded"}),
            pod("e", "working", containers=[container()]),
        ]
        self.assertEqual(
            [t["node"] for t in plan(POOLS, NO_GRACE, *objects)["terminate"]], ["mirror"]
        )

    def test_a_pod_keeps_a_node_that_a_problem_file_calls_idle(self):
        told = {"nodes": [{"id": "n", "type": "small", "idle_s": 99}]}
        self.assertEqual(len(plan(POOLS, NO_GRACE, told, pod(on="other"))["terminate"]), 1)
        self.assertEqual(plan(POOLS, NO_GRACE, told, pod(on="n"))["terminate"], [])
        self.assertEqual(plan(POOLS, NO_GRACE, told, node(), pod(on="n"))["terminate"], [])

    def test_a_pods_manifest_does_not_take_it_off_its_node(self):
        self.assertEqual(plan(POOLS, NO_GRACE, node(), pod(on="n"), pod())["terminate"], [])
        ended = pod(status={"phase": "Succeeded"})
        self.assertEqual(len(plan(POOLS, NO_GRACE, node(), pod(on="n"), ended)["terminate"]), 1)


class PartialListings(unittest.TestCase):
    """The Nodes `a` and `b` have kubelets, as real ones do."""

    def bound(self, *namespaces):
        return [pod(n, "a", "ReplicaSet/r", metadata={"namespace": n}) for n in namespaces]

    def page(self, pods, **metadata):
        return {"kind": "PodList", "metadata": metadata, "items": pods}

    def removed(self, *documents, warning=None):
        nodes = [node("a"), node("b")]
        for each in nodes:
            each["status"]["nodeInfo"] = {"kubeletVersion": "v1.34.3"}
        found = plan(POOLS, NO_GRACE, *nodes, *documents)
        self.assertEqual(
            [warning in w["message"] for w in found["warnings"]], [True] * bool(warning)
        )
        return [entry["node"] for entry in found["terminate"] + found["drain"]]

    def test_nodes_alone_stay(self):
        self.assertEqual(self.removed(warning="no Pods"), [])
        self.assertEqual(self.removed(pod(), self.page([]), warning="no Pods"), [])
        self.assertEqual(self.removed({"policy": {"max_nodes": 0}}, warning="no Pods"), [])

    def test_one_namespace_shows_no_node_empty(self):
        self.assertEqual(self.removed(*self.bound("ml"), pod(), warning="ml"), [])
        self.assertEqual(self.removed(self.page(self.bound("ml")), warning="ml"), [])
        self.assertEqual(self.removed(*self.bound("ml", "kube-system")), ["b"])

    def test_a_cluster_whose_work_has_finished_shrinks(self):
        system, ended = self.bound("kube-system"), pod(on="b", status={"phase": "Succeeded"})
        self.assertEqual(self.removed(*system, ended, warning="nothing else"), ["b"])
        self.assertEqual(self.removed(self.page(system)), ["b"])

    def test_nor_is_one_drained(self):
        def drained(namespace, warning=None):
            other = pod("q", "b", "ReplicaSet/r", metadata={"namespace": namespace})
            policy = {"policy": {"consolidate": {"max_nodes": 1}}}
            return self.removed(*self.bound("ml"), other, policy, warning=warning)

        self.assertEqual([len(drained("web")), len(drained("ml", "ml"))], [1, 0])

    def test_every_page_is_needed(self):
        first = self.page(self.bound("ml", "web"), **{"continue": "token"})
        self.assertEqual(self.removed(first, warning="more pages"), [])
        self.assertEqual(self.removed(first, self.page([], **{"continue": ""})), ["b"])

    def test_a_problem_file_may_vouch_for_a_node(self):
        told = {"nodes": [{"id": "b", "idle_s": 5}]}
        self.assertEqual(self.removed(told, warning="no Pods"), ["b"])


class Types(unittest.TestCase):
    def types_of(self, *documents):
        return {name: entry["type"] for name, entry in convert(*documents)["nodes"].items()}

    def test_the_most_specific_type_wins(self):
        spot = {**SMALL, "name": "spot", "labels": {"size": "small", "spot": "true"}}
        nodes = [node("a"), node("b", spot["labels"]), node("c", {"spot": "true"})]
        for order in ([SMALL, spot], [spot, SMALL]):
            self.assertEqual(
                self.types_of({"node_types": order}, *nodes),
                {"a": "small", "b": "spot", "c": "unpooled"},
            )

    def test_ties_go_by_name_then_by_size(self):
        types = [{"name": f"c{cpu}", "resources": {"CPU": cpu}} for cpu in (2, 4, 5)]
        found = self.types_of({"node_types": types}, node("a", {}), node("b", {INSTANCE: "c5"}))
        self.assertEqual(found, {"a": "c4", "b": "c5"})

    def test_pools_become_types(self):
        def member(name, zone, *taints):
            labels = {POOL: "gpu", INSTANCE: "g5.xlarge", HOST: name, "zone": zone}
            taints = [{"key": key, "effect": "NoSchedule"} for key in (GPU, *taints)]
            return node(
                name, labels, {GPU: 1}, taints=taints, metadata=annotated("scaleplan/price", "1.5")
            )

        starting = node("c", {POOL: "gpu"}, ready="False")
        found = convert(
            member("a", "x", "repair", "node.kubernetes.io/disk-pressure"),
            member("b", "y"),
            starting,
        )
        self.assertEqual(
            found["node_types"]["gpu"],
            {
                "name": "gpu",
                "price": 1.5,
                "resources": {"CPU": 3.92, "memory": 15 * GI, "pods": 58, "GPU": 1},
                "accelerator_type": "A10G",
                "labels": {POOL: "gpu", INSTANCE: "g5.xlarge"},
                "taints": [{"key": GPU}],
            },
        )
        self.assertEqual(len(found["nodes"]["a"]["taints"]), 3)

    def test_the_hosts_of_a_tpu_slice_go_together(self):
        labels = {"cloud.google.com/gke-nodepool": "s", "cloud.google.com/gke-tpu-topology": "2x4"}
        hosts = [node(name, labels, {"google.com/tpu": 4}) for name in "ab"]
        declared = {"node_types": [{"name": "t", "hosts": 2, "resources": {"TPU": 4}}]}
        for types in (NO_GRACE, NO_GRACE | declared):
            self.assertEqual(plan(types, *hosts, pod(on="a"))["terminate"], [])
            self.assertEqual(len(plan(types, *hosts)["terminate"]), 2)

    def test_a_file_may_add_a_price_to_a_pool(self):
        nodes = [
            node("a", {POOL: "p", INSTANCE: "x"}),
            node("b", {POOL: "p", INSTANCE: "y"}),
            node("c", {INSTANCE: "z"}),
        ]
        prices = {"p/x": 1, "p/y": 2, "z": 3}
        told = {"node_types": [{"name": name, "price": price} for name, price in prices.items()]}
        self.assertEqual(
            {k: t["price"] for k, t in convert(told, *nodes)["node_types"].items()}, prices
        )


class Daemons(unittest.TestCase):
    def offers(self, *objects, types=POOLS):
        resources = convert(types, *objects)["node_types"]["small"]["resources"]
        return resources["CPU"], resources["pods"]

    def test_a_daemon_set_is_charged_where_it_would_land(self):
        def daemons(**template):
            return controller("DaemonSet", "d", template=template)

        tainted = {"node_types": [{**SMALL, "taints": [{"key": "k"}]}]}
        self.assertEqual(
            self.offers(daemons(containers=[container(cpu="100m", **{"ephemeral-storage": 1})])),
            (3.9, 109),
        )
        self.assertEqual(self.offers(daemons(nodeSelector={"size": "large"})), (4, 110))
        self.assertEqual(self.offers(daemons(containers=[container({GPU: 1}, cpu=1)])), (4, 110))
        self.assertEqual(self.offers(daemons(), types=tainted), (4, 110))
        self.assertEqual(
            self.offers(daemons(tolerations=[{"operator": "Exists"}]), types=tainted), (3, 109)
        )

    def test_daemon_pods_are_charged_once_with_or_without_their_set(self):
        running = [
            node("a"),
            node("b"),
            pod("d1", "a", "DaemonSet/d"),
            pod("d2", "b", "DaemonSet/d"),
        ]
        self.assertEqual(self.offers(*running), (3, 57))
        self.assertEqual(self.offers(*running, controller("DaemonSet", "d")), (3, 57))
        self.assertEqual(
            len(convert(POOLS, *running, controller("DaemonSet", "d"))["nodes"]["a"]["workloads"]),
            1,
        )

    def test_a_new_daemon_set_takes_room_on_running_nodes(self):
        self.assertEqual(
            launches(
                POOLS, node(), pod(containers=[container(cpu=3)]), controller("DaemonSet", "d")
            ),
            {"small": 1},
        )

    def test_a_daemon_set_tolerates_pressure(self):
        pressed = node(taints=[{"key": "node.kubernetes.io/disk-pressure", "effect": "NoSchedule"}])
        found = convert(POOLS, pressed, controller("DaemonSet", "d"))
        self.assertEqual([work["id"] for work in found["nodes"]["n"]["workloads"]], ["default/d"])

    def test_a_starting_node_pays_for_its_daemons_once(self):
        objects = [
            node(ready="False"),
            pod("d", "n", "DaemonSet/d"),
            pod(containers=[container(cpu=3)]),
        ]
        self.assertEqual(plan(POOLS, *objects)["placements"][0]["node"], "n")

    def test_an_unbound_daemon_pod_launches_nothing(self):
        self.assertEqual(launches(POOLS, pod(owner="DaemonSet/d")), {})


class Movable(unittest.TestCase):
    def movable(self, *others, owner="ReplicaSet/web", **fields):
        work = pod("p", "n", owner, {"app": "web"}, **fields)
        return convert(POOLS, node(), node("m"), work, *others)["nodes"]["n"]["workloads"][0].get(
            "movable", False
        )

    def budget(self, selector, status=None, name="b", namespace=None, **spec):
        return thing(
            "PodDisruptionBudget",
            name,
            {"selector": selector, **spec},
            status,
            "policy/v1",
            namespace=namespace,
        )

    def test_by_owner_and_annotation(self):
        safe = "cluster-autoscaler.kubernetes.io/safe-to-evict"
        self.assertTrue(self.movable())
        self.assertTrue(self.movable(owner="RayCluster/r", metadata=annotated(safe)))
        self.assertTrue(self.movable(volumes=[{"emptyDir": {"medium": "Memory"}}]))
        self.assertTrue(self.movable(volumes=[{"emptyDir": {}}], metadata=annotated(safe)))
        for fields in (
            {"owner": None},
            {"owner": None, "metadata": annotated(safe)},
            {"owner": "RayCluster/r"},
            {"metadata": annotated(safe, "false")},
            {"metadata": annotated("karpenter.sh/do-not-disrupt")},
            {"volumes": [{"hostPath": {"path": "/data"}}]},
            {"volumes": [{"persistentVolumeClaim": {}}]},
        ):
            self.assertFalse(self.movable(**fields), fields)

    def test_anti_affinity_pins_no_pod(self):
        self.assertTrue(self.movable(affinity=apart_from("web", "zone")))
        self.assertTrue(self.movable(pod("q", "m", "ReplicaSet/db", affinity=apart_from("web"))))

    def test_budgets_by_selector(self):
        def expression(test, *values):
            return {"matchExpressions": [{"key": "app", "operator": test, "values": values}]}

        none = {"disruptionsAllowed": 0}
        for selector in (
            {},
            {"matchLabels": {"app": "web"}},
            expression("In", "web"),
            expression("In", "a", "web"),
            expression("NotIn", "we"),
            expression("Exists"),
        ):
            self.assertFalse(self.movable(self.budget(selector, none)), selector)
        for selector in (
            None,
            {"matchLabels": {"app": "we"}},
            expression("NotIn", "web"),
            expression("DoesNotExist"),
        ):
            self.assertTrue(self.movable(self.budget(selector, none)), selector)
        self.assertTrue(self.movable(self.budget({}, none, namespace="other")))

    def test_a_value_that_is_listed_twice_selects_once(self):
        selector = {"matchExpressions": [{"key": "app", "operator": "In", "values": ["web"] * 2}]}
        self.assertTrue(self.movable(self.budget(selector, {"disruptionsAllowed": 1})))

    def test_budgets_by_what_they_allow(self):
        one, twin = {"disruptionsAllowed": 1}, pod("q", "m", "ReplicaSet/web")
        self.assertTrue(self.movable(self.budget({}, one)))
        self.assertFalse(self.movable(self.budget({}, one), self.budget({}, one, "second")))
        self.assertFalse(self.movable(self.budget({}, minAvailable=1)))
        self.assertTrue(self.movable(self.budget({}, minAvailable=1), twin))
        self.assertFalse(self.movable(self.budget({}, minAvailable="51%"), twin))
        self.assertFalse(self.movable(self.budget({}, maxUnavailable=0)))
        self.assertTrue(self.movable(self.budget({}, maxUnavailable="1%")))
