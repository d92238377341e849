"""Which type a Node belongs to, and what a type takes from its Nodes."""

import os
import random
import re
import unittest

from objects import GI, GPU, HOST, POOLS, SMALL, container, node, pod
from supply import CAPACITY, INSTANCE, POOL, ZONE, convert, plan, priced

NO_GRACE = {"policy": {"idle_timeout_s": 0}}
CONSOLIDATE = {"policy": {"consolidate": {"max_nodes": 9}}}
LIST = "name,vcpu,memory_gib,price\nm.large,2,8,0.1\nm.xlarge,4,16,0.2\n"
OFFERINGS = "name,vcpu,memory_gib,price,zone,capacity_type\n" + "".join(
    f"m.xlarge,4,16,{price},{zone},{kind}\n"
    for zone in "ab"
    for kind, price in (("spot", 0.07), ("on-demand", 0.2))
)
DISK = "ephemeral-storage"


def types(*entries):
    return {"node_types": list(entries)}


def web(name, on=None, cpu=1, **spec):
    return pod(name, on, "ReplicaSet/web", containers=[container(cpu=cpu)], **spec)


class Evidence(unittest.TestCase):
    def assert_stays(self, *documents, says):
        found = plan(NO_GRACE, *documents)
        self.assertEqual(found["gone"], [])
        self.assertIn(says, found["assumed"])
        return found

    def test_a_label_contradicts_even_the_type_of_the_pools_name(self):
        found = self.assert_stays(
            POOLS, node(labels={POOL: "small", "size": "big"}), says="size=small, it has big"
        )
        self.assertIn("n is of no node type", found["assumed"])

    def test_a_size_contradicts_even_the_labels(self):
        self.assert_stays(POOLS, node(offers={"cpu": 6}), says="small has cpu 4, it has 6")
        self.assert_stays(POOLS, node(offers={"memory": "7Gi"}), says="memory 16Gi, it has 7Gi")

    def test_large_reserves_are_no_other_size(self):
        reserved = node(offers={"cpu": "1900m"})
        reserved["status"]["capacity"] = {"cpu": 4, "memory": "16Gi"}
        self.assertEqual(plan(POOLS, NO_GRACE, reserved)["gone"], ["n"])

    def test_a_price_list_goes_by_the_instance_type(self):
        self.assert_stays(LIST, node(labels={INSTANCE: "c.xlarge"}), says="c.xlarge")
        self.assert_stays(LIST, node(labels={}), says="n is of no node type")
        older = node(labels={"beta.kubernetes.io/instance-type": "m.xlarge"})
        self.assertEqual(plan(LIST, NO_GRACE, older)["gone"], ["n"])

    def test_a_row_is_found_however_the_cloud_spells_spot(self):
        def price(**labels):
            return plan(OFFERINGS, node(labels={INSTANCE: "m.xlarge", ZONE: "b", **labels}))["cost"]

        self.assertEqual(price(**{"eks.amazonaws.com/capacityType": "SPOT"})["before"], 0.07)
        self.assertEqual(price(**{"cloud.google.com/gke-spot": "true"})["before"], 0.07)
        self.assertEqual(price()["before"], 0.2)

    def test_devices_tell_apart_what_no_label_does(self):
        bare = {"name": "t", "resources": {"CPU": 4}}
        self.assert_stays(types(bare), node(offers={GPU: 1}), says="nvidia.com/gpu 0, it has 1")
        other = {**SMALL, "resources": {"GPU": 1}, "accelerator_type": "A10G"}
        labels = {**SMALL["labels"], "nvidia.com/gpu.product": "Tesla-T4"}
        self.assert_stays(types(other), node("n", labels, {GPU: 1}), says="A10G, it has T4")

    def test_equal_types_of_different_prices_leave_a_doubt(self):
        cheap, dear = {**SMALL, "name": "a", "price": 1}, {**SMALL, "name": "b", "price": 3}
        for order in ((cheap, dear), (dear, cheap)):
            found = self.assert_stays(types(*order), node(), says="a and b")
            self.assertEqual(found["cost"]["before"], 1)
        tainted = {**dear, "taints": [{"key": "k"}]}
        self.assertEqual(plan(types(cheap, tainted), NO_GRACE, node())["gone"], ["n"])

    def test_a_type_without_labels_stands_for_one_pool(self):
        def gone(name, *pools):
            bare = types({"name": name, "resources": {"CPU": 4}})
            return plan(bare, NO_GRACE, *(node(each, {POOL: each}) for each in pools))["gone"]

        self.assertEqual(
            [gone("t", "a"), gone("t", "a", "b"), gone("b", "a", "b")], [["a"], [], ["b"]]
        )

    def test_one_pool_may_hide_two_sizes(self):
        nodes = [node("a", {POOL: "p"}), node("b", {POOL: "p"}, {"cpu": 16, "memory": "60Gi"})]
        self.assertEqual(plan(NO_GRACE, *nodes)["gone"], ["a"])

    def test_no_saving_is_claimed_from_a_node_at_anothers_price(self):
        def drained(*documents, kind="spot", price=None):
            def member(name, kind, price):
                labels = {POOL: "p", INSTANCE: "m.xlarge", CAPACITY: kind}
                return node(name, labels, metadata=price and priced(price))

            nodes = member("a", "on-demand", price and 0.2), member("b", kind, price)
            found = plan(CONSOLIDATE, *nodes, pod(on="a"), web("w", "b"), *documents)
            self.assertEqual("b is busy, and cheaper" in found["assumed"], not found["gone"])
            return found["gone"]

        self.assertEqual([drained(price=0.07), drained(price=0.2)], [[], ["b"]])
        self.assertEqual([drained(LIST), drained(LIST, kind="on-demand")], [[], ["b"]])

    def test_a_problem_file_may_say_which_type_a_node_is_of(self):
        told = {"nodes": [{"id": "n", "type": "small"}]}
        self.assertEqual(
            plan(POOLS, NO_GRACE, told, node(labels={}, offers={"cpu": 9}))["gone"], ["n"]
        )


class RandomTypes(unittest.TestCase):
    """Random Nodes, and random types that mostly do not describe them."""

    SIZES = (2, 4, 8, 12, 32)
    LABELS = {POOL: ("t0", "t1", "p"), "team": "xy", "kubernetes.io/arch": ("amd64", "arm64")}

    def machine(self, draw, chance):
        cpu = draw.choice(self.SIZES)
        labels = {k: draw.choice(v) for k, v in self.LABELS.items() if draw.random() < chance}
        return cpu, cpu * draw.choice((2, 4, 4, 4, 8)), draw.choice((0, 0, 0, 1)), labels

    def cluster(self, draw):
        machines = {f"t{i}": self.machine(draw, 0.25) for i in range(draw.randint(1, 5))}
        if is_list := draw.random() < 0.3:
            machines = {name: (*each[:3], {INSTANCE: name}) for name, each in machines.items()}
        rows = [(name, *each, draw.randint(1, 9)) for name, each in machines.items()]
        if is_list:
            described = "name,vcpu,memory_gib,gpus,price\n"
            described += "".join(f"{n},{c},{m},{g},{price}\n" for n, c, m, g, _, price in rows)
        else:
            described = types(
                *(
                    {"name": n, "price": price, "labels": labels, "max": draw.choice((0, 1, 9, 9))}
                    | {"resources": {"CPU": c, "memory": m * GI, "GPU": g}}
                    for n, c, m, g, labels, price in rows
                )
            )
        facts, objects = {}, []
        for name in (f"n{i}" for i in range(draw.randint(1, 8))):
            cpu, memory, gpus, labels = self.machine(draw, 0.7)
            labels[INSTANCE] = f"t{draw.randrange(6)}"
            if draw.random() < 0.3:
                cpu, memory, gpus, own = draw.choice(list(machines.values()))
                labels |= own
            facts[name] = cpu, memory, labels
            offers = {"cpu": f"{cpu * 970}m", "memory": f"{memory * 920}Mi", GPU: gpus}
            ready = {"status": "True", "lastHeartbeatTime": "2025-01-02T00:00:00Z"}
            created = {"creationTimestamp": "2025-01-01T00:00:00Z"}
            objects.append(node(name, labels, offers, ready, created))
            objects += [web(f"on-{name}", name)] * (draw.random() < 0.5)
        return machines, facts, [described, *objects]

    def test_no_node_goes_or_is_priced_against_the_evidence(self):
        policy = {"policy": {"idle_timeout_s": 0, "consolidate": {"max_nodes": 3}}}
        strangers = removed = 0
        for seed in range(int(os.environ.get("SCALEPLAN_SEEDS", "150"))):
            machines, facts, documents = self.cluster(random.Random(seed))
            problem, found = convert(policy, *documents), plan(policy, *documents)
            before = 0
            for name, (cpu, memory, labels) in facts.items():
                fitting = [
                    each
                    for each, (c, m, _, stated) in machines.items()
                    if (c, m) == (cpu, memory) and stated.items() <= labels.items()
                ]
                given = problem["nodes"][name]
                self.assertNotIn("state", given, seed)
                if given["type"] in problem["node_types"]:
                    self.assertIn(given["type"], fitting, seed)
                    before += problem["node_types"][given["type"]]["price"]
                else:
                    strangers += 1
                    self.assertNotIn(name, found["gone"], seed)
                    self.assertIn(name, re.findall(r"\w+", found["assumed"]), seed)
            self.assertEqual(found["cost"]["before"], before, seed)
            removed += len(found["gone"])
        self.assertGreater(strangers, removed)
        self.assertGreater(removed, 0)


class Learning(unittest.TestCase):
    def test_a_file_keeps_what_it_states_and_gains_the_rest(self):
        def member(name, pods, **labels):
            labels |= {"size": "small", "team": "x", HOST: name}
            return node(name, labels, {"pods": pods, "example.com/nic": 4, DISK: "90Gi"})

        found = convert(POOLS, member("a", 58, rack="1"), member("b", 29, rack="2"))["node_types"]
        self.assertEqual(
            found["small"]["resources"],
            {"CPU": 4, "memory": 16 * GI, "pods": 29, "example.com/nic": 4, DISK: 90 * GI},
        )
        self.assertEqual(found["small"]["labels"], {"size": "small", "team": "x"})

    def test_a_price_lists_figures_give_way_in_every_row_of_the_instance_type(self):
        member = node(labels={INSTANCE: "m.xlarge", ZONE: "a", CAPACITY: "spot", "team": "x"})
        found = convert(OFFERINGS, member)["node_types"].values()
        self.assertEqual(len({(t["labels"][ZONE], t["labels"][CAPACITY]) for t in found}), 4)
        for each in found:
            self.assertEqual(each["resources"], {"CPU": 3.92, "memory": 15 * GI, "pods": 58})
            self.assertEqual(each["labels"]["team"], "x")

    def test_a_file_and_an_option_outrank_the_nodes(self):
        told = types({"name": "m.xlarge", "resources": {"pods": 20}})
        found = convert(LIST, told, node(labels={INSTANCE: "m.xlarge"}))["node_types"]["m.xlarge"]
        self.assertEqual(found["resources"], {"CPU": 3.92, "memory": 15 * GI, "pods": 20})

    def test_whole_gpus_and_their_slices_are_never_added_up(self):
        slices = "nvidia.com/mig-1g.5gb"
        member = node(labels={"size": "small", INSTANCE: "g"}, offers={slices: 7})

        def devices(described):
            (found,) = convert(described, member)["node_types"].values()
            return found["resources"].get("GPU", 0), found["resources"].get(slices, 0)

        self.assertEqual(devices("name,vcpu,gpus,price\ng,4,1,1\n"), (0, 7))
        self.assertEqual(devices(types({**SMALL, "resources": {"GPU": 1}})), (1, 0))

    def test_an_unknown_disk_is_assumed_and_a_known_one_kept_to(self):
        def scratch(name, size):
            return pod(name, containers=[container(cpu=1, **{DISK: size})])

        found = plan(POOLS, scratch("a", "300Gi"), scratch("b", "200Gi"))
        self.assertEqual(found["launch"], {"small": 1})
        self.assertIn("small has a disk of unknown size", found["assumed"])
        found = plan(POOLS, node(offers={DISK: "90Gi"}), scratch("a", "300Gi"))
        self.assertEqual((found["unmet"][0]["reason"], found["assumed"]), ("too_large", ""))
        self.assertEqual(plan(POOLS, pod())["warnings"], [])

    def test_a_taint_that_only_the_nodes_have_is_warned_of(self):
        tainted = node(taints=[{"key": "k"}])
        self.assertIn("small has no taints", plan(POOLS, tainted, pod())["assumed"])
        self.assertEqual(plan(types({**SMALL, "taints": []}), tainted, pod())["assumed"], "")


class OddNodes(unittest.TestCase):
    HUGE = {"cpu": "1M", "memory": "60Pi", "pods": "1M", GPU: "10k", "google.com/tpu": "1Ei"}

    def test_absurd_amounts_are_cut_down(self):
        for labels in ({}, {POOL: "odd"}, {"cloud.google.com/gke-tpu-topology": "999x999x999"}):
            odd = node("odd", labels, self.HUGE)
            self.assertEqual(plan(odd, pod())["placements"][0]["node"], "odd")

    def test_a_virtual_node_is_no_pool_and_uses_up_no_limit(self):
        taints = [{"key": "virtual-kubelet.io/provider"}]
        virtual = node("v", {POOL: "v", "type": "virtual-kubelet"}, self.HUGE, taints=taints)
        self.assertEqual(convert(virtual)["node_types"], {})
        limits = {"policy": {"limits": {"CPU": 100}}}
        found = plan(
            POOLS, limits, virtual, pod(), pod("q", tolerations=taints, nodeSelector={POOL: "v"})
        )
        self.assertEqual((found["launch"], found["unmet"]), ({"small": 1}, []))

    def test_a_pool_that_lacks_the_others_annotation_is_left_out(self):
        nodes = node("a", {POOL: "p"}, metadata=priced(1)), node("b", {POOL: "q"})
        found = plan(NO_GRACE, *nodes)
        self.assertEqual(found["gone"], ["a"])
        self.assertIn("b is of a pool that has no price", found["not-modelled"])

    def test_a_slice_with_a_host_too_many_is_planned(self):
        labels = {"cloud.google.com/gke-nodepool": "s", "cloud.google.com/gke-tpu-topology": "2x4"}
        hosts = [node(name, labels, {"google.com/tpu": 4}) for name in "abc"]
        self.assertEqual(plan(NO_GRACE, *hosts, pod(on="a"))["gone"], [])


class Splitting(unittest.TestCase):
    """The pool `p` has a full Node for each (zone, capacity type, price)."""

    MIXED = (("a", "spot", 0.07), ("b", "on-demand", 0.2))

    def pool(self, members=MIXED):
        for number, (zone, kind, price) in enumerate(members):
            labels = {POOL: "p", ZONE: zone, CAPACITY: kind}
            yield node(f"n{number}", labels, metadata=priced(price))
            yield pod(f"full{number}", f"n{number}", containers=[container(cpu=3)])

    def wants(self, name, **selector):
        keys = {"zone": ZONE, "kind": CAPACITY}
        chosen = {keys[key]: value for key, value in selector.items()}
        return pod(name, containers=[container(cpu=3)], nodeSelector=chosen)

    def test_it_stays_whole_while_no_waiting_work_selects_on_the_difference(self):
        self.assertEqual(plan(*self.pool(), self.wants("w"))["launch"], {"p": 1})
        self.assertEqual(
            list(convert(*self.pool(), self.wants("w", zone="z"))["node_types"]), ["p"]
        )

    def test_it_is_split_just_where_work_selects(self):
        for selector, name, cost in (
            ({"kind": "spot"}, "p/spot", 0.07),
            ({"zone": "b"}, "p/b", 0.2),
            ({"zone": "b", "kind": "spot"}, "p/b/spot", 0.07),
        ):
            found = plan(*self.pool(), self.wants("w", **selector))
            self.assertEqual((found["launch"], found["cost"]["launch"]), ({name: 1}, cost))
            self.assertEqual((found["targets"], found["cost"]["before"]), ({"p": 3}, 0.27))

    def test_a_label_that_only_spot_nodes_have(self):
        spot = {"cloud.google.com/gke-spot": "true"}
        nodes = [
            node("a", {POOL: "p"}, unschedulable=True),
            node("b", {POOL: "p", **spot}, unschedulable=True),
        ]
        found = plan(*nodes, pod(nodeSelector=spot), types({"name": "p", "price": 1}))
        self.assertEqual(found["launch"], {"p/spot": 1})
        self.assertIn("p/spot has no price for its own capacity type", found["assumed"])

    def test_a_gang_within_a_zone_splits_it(self):
        gang = {"gangs": [{"within": ZONE, "bundles": [{"resources": {"CPU": 3}, "count": 2}]}]}
        self.assertEqual(list(plan(*self.pool(), gang)["launch"].values()), [2])

    def test_the_offerings_share_one_max(self):
        waiting = [self.wants("x", zone="a"), self.wants("y", zone="b")]
        found = plan(*self.pool(), *waiting, types({"name": "p", "max": 3}))
        self.assertEqual((found["targets"], found["unmet"][0]["reason"]), ({"p": 3}, "at_limit"))
        found = plan(*self.pool(), *waiting, types({"name": "p", "available": 1}))
        self.assertEqual(found["targets"], {"p": 3})

    def test_they_share_one_min(self):
        waiting = self.wants("x", zone="b")
        self.assertEqual(
            plan(*self.pool(), waiting, types({"name": "p", "min": 5}))["targets"], {"p": 5}
        )
        idle = [node(name, {POOL: "p", ZONE: zone}) for name, zone in zip("wxyz", "aabb")]
        self.assertEqual(
            plan(NO_GRACE, *idle, waiting, types({"name": "p", "min": 3}))["targets"], {"p": 3}
        )

    def test_ordered_nodes_count_but_promise_no_zone(self):
        found = plan(*self.pool(), self.wants("x", zone="a"), types({"name": "p", "ordered": 3}))
        self.assertEqual((found["launch"], found["targets"]), ({"p/a": 1}, {"p": 4}))

    def test_a_quota_on_the_pool_still_holds(self):
        quota = {"quotas": [{"name": "p", "types": ["p"], "max_nodes": 2}]}
        found = plan(*self.pool(), self.wants("x", zone="a"), quota, types({"name": "p", "max": 9}))
        self.assertEqual((found["launch"], found["unmet"][0]["reason"]), ({}, "at_limit"))
