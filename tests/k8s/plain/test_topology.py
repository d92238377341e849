"""Spread, affinity and volumes. check_topology.py in tests/servers tries the real scheduler."""

import unittest

from objects import (
    HOST,
    REQUIRED,
    SMALL,
    answer,
    apart_from,
    container,
    controller,
    node,
    pod,
    run,
    thing,
)
from work import ZONE

STORAGE = "storage.k8s.io/v1"
TYPES = {
    "node_types": [
        {**SMALL, "name": z, "labels": {ZONE: z}, "price": 1 + i} for i, z in enumerate("abc")
    ]
}
WEB = {"app": "web"}


def outcome(*objects, types=TYPES, options=""):
    """The types that are launched, a letter for each node, and the warnings by code."""
    found = answer(f"plan -o json {options}", types, *objects)
    said = {}
    for warning in found["warnings"]:
        said[warning["code"]] = said.get(warning["code"], "") + warning["message"]
    return "".join(each["type"] * each["count"] for each in found["launch"]), said


def bought(*objects, **more):
    return outcome(*objects, **more)[0]


def full(zone, name=None, labels=None, **fields):
    """A Node with no room, and its Pod."""
    name = name or f"n{zone}"
    return [
        node(name, {ZONE: zone}),
        pod(f"on-{name}", name, labels=labels, containers=[container(cpu=3.9)], **fields),
    ]


def spread(key=ZONE, **rule):
    rule = {"topologyKey": key, "maxSkew": 1, "labelSelector": {"matchLabels": WEB}, **rule}
    return {"topologySpreadConstraints": [{"whenUnsatisfiable": "DoNotSchedule", **rule}]}


def web(replicas, **spec):
    return controller("Deployment", "web", labels=WEB, replicas=replicas, template=spec)


class Spread(unittest.TestCase):
    NODES = [*full("a"), *full("b"), *full("c")]

    def test_a_selector_that_is_absent_or_empty_counts_nobody(self):
        self.assertEqual(bought(*self.NODES, web(3, **spread())), "abc")
        for selector in (None, {}):
            self.assertEqual(bought(*self.NODES, web(3, **spread(labelSelector=selector))), "a")

    def test_only_its_own_namespace_and_pods_that_stay_are_counted(self):
        def launched(**metadata):
            return bought(*full("a", labels=WEB, metadata=metadata), *full("b"), web(1, **spread()))

        found = [
            launched(),
            launched(namespace="other"),
            launched(deletionTimestamp="2025-01-01T00:00:00Z"),
        ]
        self.assertEqual(found, ["b", "a", "a"])

    def test_a_spread_over_a_single_node_is_warned_of(self):
        launched, said = outcome(web(3, **spread(HOST)))
        self.assertEqual(launched, "a")
        self.assertIn(
            "default/web is spread over Nodes, but has all its Pods on one", said["assumed"]
        )
        for work in (web(1, **spread(HOST)), web(6, **spread(HOST))):
            self.assertEqual(outcome(work)[1], {})
        self.assertEqual(outcome(web(3, **spread(HOST, minDomains=2))), ("aa", {}))

    def test_the_affinity_policy(self):
        def unmet(**rule):
            work = web(2, nodeSelector={ZONE: "a"}, **spread(**rule))
            return len(answer("plan -o json", TYPES, *self.NODES, work)["unmet"])

        self.assertEqual([unmet(), unmet(nodeAffinityPolicy="Ignore")], [0, 1])

    def test_a_template_has_its_pods_hash_unless_it_has_changed(self):
        rule = spread(matchLabelKeys=["pod-template-hash"])
        running = {"labels": WEB | {"pod-template-hash": "1"}, "owner": "ReplicaSet/web-1", **rule}
        objects = [*full("a", **running), *full("b")]
        self.assertEqual(bought(*objects, web(2, containers=[container(cpu=3.9)], **rule)), "b")
        self.assertEqual(bought(*objects, web(1, containers=[container(cpu=3)], **rule)), "a")

    def test_a_volumes_zone_does_not_narrow_the_domains(self):
        pods = [pod(name, labels=WEB, **mounts(name), **spread()) for name in "xy"]
        found = answer(
            "plan -o json", TYPES, *self.NODES, *bound("x", "a"), *bound("y", "a"), *pods
        )
        self.assertEqual(len(found["unmet"]), 1)

    def test_a_pool_that_is_known_by_its_nodes_launches_in_each_zone(self):
        def pool(*more, **fields):
            objects = [*full("a", **fields), *full("b")]
            for each in objects[::2]:
                each["metadata"]["labels"]["agentpool"] = "p"
            return [each["type"] for each in answer("plan -o json", *objects, *more)["launch"]]

        self.assertEqual(pool(web(2, **spread())), ["p/a", "p/b"])
        self.assertEqual(pool(web(2), affinity=apart_from("web", ZONE)), ["p/b"])

    def test_only_the_labels_that_rules_test_are_kept(self):
        pods = [
            pod(name, owner="StatefulSet/web", labels=WEB | {"pod": name}, **spread())
            for name in "xy"
        ]
        found = answer("convert", TYPES, *pods, pod("other", labels={"app": "db"}))["demands"]
        self.assertEqual(
            [(d.get("count"), d.get("labels")) for d in found],
            [(2, WEB | {"metadata.namespace": "default"}), (None, None)],
        )

    def test_slips_are_refused_with_their_line(self):
        for words, rule in {
            "needs a topologyKey": {"topologyKey": None},
            "maxSkew must be": {"maxSkew": 0},
            "matchLabels or matchExpressions": {"labelSelector": WEB},
            "matchLabelKeys must": {"matchLabelKeys": "app"},
        }.items():
            done = run("plan", TYPES, web(1, **spread(**rule)))
            self.assertRegex(done.stderr, rf"0\.json:\d+: .*{words}")


class Affinity(unittest.TestCase):
    def near(self, **rule):
        rule = {"topologyKey": ZONE, "labelSelector": {"matchLabels": WEB}, **rule}
        return pod(affinity={"podAffinity": {REQUIRED: [rule]}})

    def test_namespaces_by_name_and_by_label(self):
        running = [
            *full("b", labels=WEB, metadata={"namespace": "x"}),
            *full("c", labels=WEB, metadata={"namespace": "y"}),
        ]
        spaces = [thing("Namespace", "x"), thing("Namespace", "y", labels={"team": "a"})]
        by_team = self.near(namespaceSelector={"matchLabels": {"team": "a"}})
        by_name = self.near(namespaceSelector={"matchLabels": {"kubernetes.io/metadata.name": "y"}})
        self.assertEqual(outcome(*running, self.near()), ("", {}))
        self.assertEqual(outcome(*running, self.near(namespaces=["y"])), ("c", {}))
        self.assertEqual(outcome(*running, self.near(namespaceSelector={})), ("b", {}))
        self.assertEqual(outcome(*running, by_name), ("c", {}))
        self.assertEqual(outcome(*running, *spaces, by_team), ("c", {}))
        self.assertIn("no Namespace is in the input", outcome(*running, by_team)[1]["assumed"])

    def test_mismatch_label_keys(self):
        rule = apart_from("web", HOST, mismatchLabelKeys=["tenant"])
        pods = [
            pod(f"p{i}", labels=WEB | {"tenant": tenant}, affinity=rule)
            for i, tenant in enumerate("xxy")
        ]
        self.assertEqual(outcome(*pods), ("aa", {}))

    def test_a_job_may_select_the_label_that_its_controller_adds(self):
        rule = apart_from("web", labelSelector={"matchLabels": {"job-name": "j"}})
        self.assertEqual(
            bought(controller("Job", "j", parallelism=3, template={"affinity": rule})), "aaa"
        )

    def test_types_that_state_no_zone_are_warned_of(self):
        found = outcome(web(2, affinity=apart_from("web", ZONE)), types={"node_types": [SMALL]})
        self.assertIn("do not state", found[1]["not-modelled"])


class Daemons(unittest.TestCase):
    """A new Node has its daemons before any other Pod."""

    AGENT = {"app": "agent"}
    IDLE = {"containers": [container()]}
    SHY = web(2, affinity=apart_from("agent"))

    def agent(self, **spec):
        return controller("DaemonSet", "agent", labels=self.AGENT, template=self.IDLE | spec)

    def running(self, on, **spec):
        return pod(f"agent-{on}", on, "DaemonSet/agent", self.AGENT, **self.IDLE, **spec)

    def test_nothing_is_launched_for_a_pod_that_every_new_node_would_refuse(self):
        for cluster in ([], [node("n", {ZONE: "a"}), self.running("n")]):
            found = answer("plan -o json", TYPES, self.agent(), self.SHY, *cluster)
            self.assertEqual((found["launch"], found["warnings"]), ([], []))
            self.assertEqual([(u["count"], u["reason"]) for u in found["unmet"]], [(2, "no_match")])
            self.assertIn(
                f"podAntiAffinity over {HOST} with the daemon default/agent",
                found["unmet"][0]["message"],
            )

    def test_it_goes_to_a_type_that_the_daemon_leaves_alone(self):
        self.assertEqual(outcome(self.agent(nodeSelector={ZONE: "a"}), self.SHY), ("b", {}))

    def test_the_daemons_own_rule_counts_too(self):
        rule = {"affinity": apart_from("web")}
        self.assertEqual(bought(self.agent(nodeSelector={ZONE: "a"}, **rule), web(1)), "b")
        nodes = [node("n", {ZONE: "a"}), self.running("n", **rule), *full("b")]
        nodes.append(pod("other", "nb", "DaemonSet/other", **self.IDLE))
        self.assertEqual(bought(*nodes, web(1)), "b")

    def test_a_rule_that_selects_other_pods_changes_nothing(self):
        other = {"matchExpressions": [{"key": "app", "operator": "NotIn", "values": ["agent"]}]}
        for rule in ({"labelSelector": other}, {"namespaces": ["other"]}):
            self.assertEqual(
                bought(self.agent(), web(1, affinity=apart_from("agent", **rule))), "a"
            )

    def test_a_node_of_that_type_without_the_daemon_is_still_used(self):
        tainted = node("n", {ZONE: "a"}, taints=[{"key": "t", "effect": "NoSchedule"}])
        work = web(2, affinity=apart_from("agent"), tolerations=[{"operator": "Exists"}])
        found = answer("plan -o json", TYPES, self.agent(), tainted, work)
        self.assertEqual([each["node"] for each in found["placements"]], ["n"])

    def test_a_node_that_is_starting_will_have_the_daemon(self):
        starting = {"nodes": [{"id": "n", "type": "a", "state": "pending"}]}
        found = answer("plan -o json", TYPES | starting, self.agent(), self.SHY)
        self.assertEqual(found["placements"], [])

    def test_the_nodes_that_it_avoids_are_still_domains_of_its_spread(self):
        work = web(3, affinity=apart_from("agent"), **spread())
        found = answer(
            "plan -o json", TYPES, self.agent(nodeSelector={ZONE: "a"}), *full("a"), work
        )
        self.assertEqual([each["count"] for each in found["unmet"]], [1])

    def test_over_zones_the_daemons_of_other_launches_are_warned_of(self):
        work = web(1, affinity=apart_from("agent", ZONE))
        launched, said = outcome(self.agent(nodeSelector={ZONE: "a"}), work)
        self.assertEqual(launched, "b")
        self.assertIn("selects daemons", said["not-modelled"])

    def test_without_its_daemon_set_a_daemon_that_every_node_runs_is_expected(self):
        launched, said = outcome(node("n", {ZONE: "a"}), self.running("n"), self.SHY)
        self.assertEqual(launched, "")
        self.assertIn("default/agent is a DaemonSet that is not in the input", said["assumed"])


def zones(*names, key=ZONE):
    return {"matchExpressions": [{"key": key, "operator": "In", "values": names}]}


def volume(name, *terms, labels=None, **spec):
    affinity = {"required": {"nodeSelectorTerms": terms}} if terms else None
    return thing(
        "PersistentVolume",
        name,
        {"csi": {"driver": "disk"}, "nodeAffinity": affinity, **spec},
        labels=labels,
    )


def claim(name, status=None, metadata=None, **spec):
    return thing("PersistentVolumeClaim", name, spec, status, **metadata or {})


def bound(name, zone, **spec):
    return [claim(name, volumeName=name, **spec), volume(name, zones(zone))]


def mounts(*names):
    return {
        "volumes": [{"name": name, "persistentVolumeClaim": {"claimName": name}} for name in names]
    }


def storage_class(name="fast", mode="WaitForFirstConsumer", provisioner="disk", allowed="bc"):
    topologies = [{"matchLabelExpressions": [{"key": ZONE, "values": list(allowed)}]}]
    default = {"storageclass.kubernetes.io/is-default-class": "true"}
    fields = {
        "provisioner": provisioner,
        "volumeBindingMode": mode,
        "allowedTopologies": topologies,
    }
    return thing("StorageClass", name, api=STORAGE, annotations=default) | fields


def csi_node(name, count):
    return thing(
        "CSINode",
        name,
        {"drivers": [{"name": "disk", "allocatable": {"count": count}}]},
        api=STORAGE,
    )


class Volumes(unittest.TestCase):
    def test_all_volumes_and_the_pods_own_affinity_must_hold(self):
        claims = [claim(name, volumeName=name) for name in "xy"]
        volumes = [volume("x", zones("a"), zones("c"), zones("b")), volume("y", zones("b", "c"))]
        own = {"nodeAffinity": {REQUIRED: {"nodeSelectorTerms": [zones("a"), zones("c")]}}}
        self.assertEqual(bought(*claims, *volumes, pod(**mounts("x", "y"))), "b")
        self.assertEqual(bought(*claims, *volumes, pod(affinity=own, **mounts("x", "y"))), "c")

    def test_other_ways_to_name_a_zone(self):
        for each in (
            volume("x", zones("b", key="topology.ebs.csi.aws.com/zone")),
            volume("x", labels={ZONE: "c__b"}),
        ):
            self.assertEqual(bought(claim("x", volumeName="x"), each, pod(**mounts("x"))), "b")

    def test_new_claims_follow_the_default_class_or_their_selected_node(self):
        ephemeral = pod(volumes=[{"name": "v", "ephemeral": {"volumeClaimTemplate": {"spec": {}}}}])
        self.assertEqual(bought(storage_class(), ephemeral), "b")
        self.assertEqual(bought(storage_class(), ephemeral, *bound("p-v", "c")), "c")
        selected = claim("x", metadata={"annotations": {"volume.kubernetes.io/selected-node": "m"}})
        found = answer(
            "plan -o json",
            TYPES,
            storage_class(),
            node("n", {ZONE: "b"}),
            node("m", {ZONE: "c"}),
            selected,
            pod(**mounts("x")),
        )
        self.assertEqual(found["placements"][0]["node"], "m")

    def test_a_free_volume_serves_one_claim(self):
        local = storage_class(provisioner="kubernetes.io/no-provisioner")
        claims = [claim(name, resources={"requests": {"storage": "2Gi"}}) for name in "xy"]
        volumes = [
            volume(zone, zones(zone), storageClassName="fast", capacity={"storage": size})
            for zone, size in (("a", "1Gi"), ("c", "2Gi"))
        ]
        launched, said = outcome(
            local, *claims, *volumes, *(pod(name, **mounts(name)) for name in "xy")
        )
        self.assertEqual(launched, "c")
        self.assertIn("y, which matches no free PersistentVolume", said["held"])

    def test_a_claim_that_no_launch_helps_holds_its_pod(self):
        for words, objects in {
            "is not in the input": [claim("other")],
            "is not in the input,": [thing("PersistentVolumeClaimList", "l")],
            "is being deleted": bound(
                "x", "a", metadata={"deletionTimestamp": "2025-01-01T00:00:00Z"}
            ),
            "has lost its volume": bound("x", "a", status={"phase": "Lost"}),
            "is not bound": [claim("x"), storage_class(mode="Immediate")],
            "is ReadWriteOncePod": [
                *bound("x", "a", accessModes=["ReadWriteOncePod"]),
                *full("a", **mounts("x")),
            ],
        }.items():
            launched, said = outcome(*objects, pod(**mounts("x")), options="--queued")
            self.assertEqual(launched, "", words)
            self.assertIn(f"PersistentVolumeClaim x, which {words}", said["held"])

    def test_a_kind_that_is_missing_is_named(self):
        for kind, objects in {
            "whose PersistentVolumeClaim is": [],
            "whose PersistentVolume is": [claim("x", volumeName="x")],
            "whose StorageClass is": [claim("x", storageClassName="fast")],
            "No CSINode is": bound("x", "a"),
        }.items():
            launched, said = outcome(*objects, pod(**mounts("x")))
            self.assertEqual((launched, list(said)), ("a", ["assumed"]))
            self.assertIn(kind, said["assumed"])

    def test_a_stateful_sets_missing_ordinals_keep_their_claims(self):
        db = controller(
            "StatefulSet",
            "db",
            replicas=2,
            ordinals={"start": 1},
            volumeClaimTemplates=[{"metadata": {"name": "data"}}],
        )
        claims = [*bound("data-db-0", "a"), *bound("data-db-1", "b"), *bound("data-db-2", "c")]
        self.assertEqual(bought(db, *claims), "bc")
        first = pod("db-1", "n", "StatefulSet/db", **mounts("data-db-1"))
        self.assertEqual(bought(db, *claims, node("n", {ZONE: "b"}), first), "c")

    def test_attachments_are_distinct_volumes_and_types_learn_the_limit(self):
        small = {"containers": [container(cpu=0.1)]}
        cluster = [
            node("n", {ZONE: "a"}),
            csi_node("n", 2),
            *(each for name in "wxyz" for each in bound(name, "a")),
        ]
        cluster += [pod(name, "n", **small, **mounts("w")) for name in ("one", "two")]
        self.assertEqual(bought(*cluster, pod(**mounts("x"))), "")
        self.assertEqual(bought(*cluster, pod(**mounts("x", "y"))), "a")
        self.assertEqual(
            len(answer("plan -o json", TYPES, *cluster, pod(**mounts(*"xyz")))["unmet"]), 1
        )

    def test_a_pod_moves_only_if_its_volumes_are_known_and_its_own(self):
        def moves(*objects):
            found = answer(
                "convert",
                TYPES,
                node("n", {ZONE: "a"}),
                pod("p", "n", "Job/j", **mounts("x")),
                *objects,
            )
            return any(workload.get("movable") for workload in found["nodes"][0]["workloads"])

        sharer = pod("q", "n", "Job/k", **mounts("x"))
        self.assertEqual(
            [moves(*bound("x", "a")), moves(), moves(*bound("x", "a"), sharer)],
            [True, False, False],
        )

    def local(self, zone, size, **spec):
        return volume(
            zone, zones(zone), storageClassName="fast", capacity={"storage": size}, **spec
        )

    def test_of_several_free_volumes_the_smallest_is_taken_with_a_warning(self):
        objects = [storage_class(provisioner="kubernetes.io/no-provisioner"), pod(**mounts("x"))]
        volumes = [self.local("a", "9Gi"), self.local("b", "2Gi"), self.local("c", "5Gi")]
        volumes[1]["status"] = {"phase": "Available"}
        launched, said = outcome(*objects, claim("x"), *volumes)
        self.assertEqual(launched, "b")
        self.assertIn("several free volumes", said["not-modelled"])
        volumes[1]["status"] = {"phase": "Released"}
        self.assertEqual(bought(*objects, claim("x"), *volumes), "c")

    def test_a_reserved_volume_serves_only_its_claim_and_before_any_other(self):
        objects = [storage_class(provisioner="kubernetes.io/no-provisioner"), pod(**mounts("x"))]
        for space, name, size, zone in (
            ("default", "x", "1Gi", "c"),
            ("default", "x", "9Gi", "c"),
            ("default", "y", "1Gi", "b"),
            ("other", "x", "1Gi", "b"),
        ):
            reserved = self.local("c", size, claimRef={"namespace": space, "name": name})
            launched, said = outcome(*objects, claim("x"), self.local("b", "5Gi"), reserved)
            self.assertEqual(launched, zone, (space, name, size))
            self.assertNotIn("not-modelled", said)

    def test_a_drivers_own_zones_are_kept_where_a_node_shows_that_they_differ(self):
        key = "topology.ebs.csi.aws.com/zone"
        objects = [claim("x", volumeName="x"), volume("x", zones("b", key=key)), pod(**mounts("x"))]
        for labels, expected in (
            ({ZONE: "b", key: "b"}, ZONE),
            ({ZONE: "a", key: "b"}, key),
            ({key: "b"}, key),
        ):
            (demand,) = answer("convert", TYPES, node("n", labels), *objects)["demands"]
            self.assertEqual(demand["selector"], {expected: "b"}, labels)

    def test_an_empty_term_of_a_pods_affinity_matches_nothing_beside_a_volume(self):
        own = {"nodeAffinity": {REQUIRED: {"nodeSelectorTerms": [{}, zones("c")]}}}
        objects = [claim("x", volumeName="x"), volume("x", zones("b", "c"))]
        self.assertEqual(bought(*objects, pod(affinity=own, **mounts("x"))), "c")

    def test_the_older_kinds_of_disk_count_against_their_drivers_limit(self):
        limit = csi_node("n", 1)
        limit["spec"]["drivers"][0]["name"] = "ebs.csi.aws.com"
        old = volume("x", csi=None, awsElasticBlockStore={"volumeID": "vol-1"})
        objects = [node("n", {ZONE: "b"}), limit, claim("x", volumeName="x"), old, claim("y")]
        objects += [
            storage_class(provisioner="kubernetes.io/aws-ebs"),
            pod("r", "n", **mounts("x")),
        ]
        self.assertEqual(bought(*objects, pod()), "")
        self.assertEqual(bought(*objects, pod(**mounts("y"))), "b")


class Ages(unittest.TestCase):
    def test_like_pods_have_the_age_of_the_youngest(self):
        pods = [
            pod(f"p{i}", "n", "Job/j", status={"startTime": f"1970-01-01T00:0{i}:00Z"})
            for i in (1, 3, 2)
        ]
        for options, age in (("--now 600", 420), ("", None)):
            (workload,) = answer(f"convert {options}", TYPES, node("n", {ZONE: "a"}), *pods)[
                "nodes"
            ][0]["workloads"]
            self.assertEqual(workload.get("age_s"), age)
        found = answer(
            "convert", TYPES | {"policy": {"adaptive": {}}}, node("n", {ZONE: "a"}), *pods
        )
        self.assertGreater(found["nodes"][0]["workloads"][0]["age_s"], 420)
