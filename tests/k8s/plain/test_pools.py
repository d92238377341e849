"""Karpenter's NodePools and Cluster API's groups of Machines, beyond the worked cases."""

import pathlib
import random
import unittest

import yaml
from objects import GI, GPU, HOST, REQUIRED, container, controller, node, pod, thing
from supply import CAPACITY, INSTANCE, MI, POOL, ZONE, convert, plan, priced, run
from test_damage import places

AWS = "karpenter.k8s.aws/instance-"
LIST = """name,arch,vcpu,memory_gib,gpus,gpu_model,price,pods
c6g.xlarge,arm64,4,8,0,,0.136,58
m4.xlarge,amd64,4,16,0,,0.2,58
m5.xlarge,amd64,4,16,0,,0.192,58
m6a.2xlarge,amd64,8,32,0,,0.346,58
g4ad.xlarge,amd64,4,16,1,Radeon Pro V520,0.379,8
g4dn.xlarge,amd64,4,16,1,T4,0.526,29
"""
# Noon UTC on Monday 2 March 2026.
NOON = "--now 1772452800"
NO_GRACE = {"policy": {"idle_timeout_s": 0}}
CONSOLIDATE = {"policy": {"consolidate": {"max_nodes": 9}}}
DISK = "ephemeral-storage"


def needs(key, test, *values):
    return {"key": key, "operator": test, "values": values}


M5 = needs(INSTANCE, "In", "m5.xlarge")


def nodepool(*requirements, name="p", template=None, status=None, annotations=None, **spec):
    reference = {"group": "karpenter.k8s.aws", "kind": "EC2NodeClass", "name": "c"}
    inner = {"requirements": requirements, "nodeClassRef": reference, **(template or {})}
    spec["template"] = {"spec": inner}
    return thing("NodePool", name, spec, status, "karpenter.sh/v1", annotations=annotations)


def nodeclass(status=None, **spec):
    return thing("EC2NodeClass", "c", spec, status, "karpenter.k8s.aws/v1")


def member(name, instance="m5.xlarge", metadata=None, **spec):
    metadata = {"creationTimestamp": "2026-03-02T00:00:00Z", **(metadata or {})}
    found = node(name, {POOL: "p", INSTANCE: instance}, metadata=metadata, **spec)
    found["status"]["capacity"] = {"cpu": 4, "memory": "15500Mi"}
    return found


def big(name, **spec):
    return pod(name, containers=[container(cpu=3)], **spec)


def offered(*documents):
    return convert(LIST, *documents)["node_types"]


class Requirements(unittest.TestCase):
    def instances(self, *requirements):
        return sorted(t["labels"][INSTANCE] for t in offered(nodepool(*requirements)).values())

    def test_each_operator(self):
        for requirements, instances in (
            ([needs(AWS + "cpu", "Gte", "8")], ["m6a.2xlarge"]),
            ([needs(AWS + "cpu", "Gt", "8")], []),
            ([needs(AWS + "memory", "Lte", "8192")], ["c6g.xlarge"]),
            ([needs(AWS + "memory", "Lt", "8192")], []),
            ([needs(AWS + "gpu-name", "Exists")], ["g4ad.xlarge", "g4dn.xlarge"]),
            ([needs(AWS + "gpu-manufacturer", "In", "nvidia")], ["g4dn.xlarge"]),
            ([needs(AWS + "hypervisor", "NotIn", "nitro")], ["m4.xlarge"]),
            ([needs("beta.kubernetes.io/arch", "In", "arm64")], ["c6g.xlarge"]),
            (
                [
                    needs(AWS + "gpu-count", "DoesNotExist"),
                    needs(AWS + "cpu-manufacturer", "In", "amd"),
                ],
                ["m6a.2xlarge"],
            ),
        ):
            self.assertEqual(self.instances(*requirements), instances, requirements)

    def test_a_fact_that_the_list_lacks_is_warned_of(self):
        found = plan(LIST, nodepool(M5, needs(AWS + "local-nvme", "Gt", "100")), big("w"))
        self.assertEqual(found["launch"], {"p/m5.xlarge": 1})
        self.assertIn(
            "instance-local-nvme, which the price list does not give", found["not-modelled"]
        )

    def test_so_is_one_that_a_pod_selects_on_until_a_column_gives_it(self):
        selects = big("w", nodeSelector={AWS + "local-nvme": "150"})
        self.assertIn("A Pod selects on", plan(LIST, nodepool(), selects)["not-modelled"])
        given = f"name,vcpu,memory_gib,price,{AWS}local-nvme\n"
        given += "m5.xlarge,4,16,1,\nm5d.xlarge,4,16,2,150\n"
        found = plan(given, nodepool(), selects)
        self.assertEqual((found["launch"], found["not-modelled"]), ({"p/m5d.xlarge": 1}, ""))

    def test_a_pool_that_allows_nothing_or_has_no_list_says_so(self):
        self.assertIn(
            "allows no row",
            plan(LIST, nodepool(needs(AWS + "cpu", "Gt", "99")), big("w"))["not-modelled"],
        )
        self.assertIn("docs/prices.md", plan(nodepool(), big("w"))["not-modelled"])
        found = plan(nodepool(limits={"cpu": 8}), member("n"), big("a"), big("b"), big("c"))
        self.assertEqual((found["launch"], len(found["unmet"])), ({"p": 1}, 1))

    def test_a_label_of_the_pools_own_is_chosen_to_suit_the_pod(self):
        pool = nodepool(M5, needs("team", "Exists"), needs("tier", "In", "a", "b", "c"))
        problem = convert(LIST, pool, big("w", nodeSelector={"team": "x", "tier": "c"}))
        ((name, _),) = plan(LIST, pool, big("w", nodeSelector={"team": "x", "tier": "c"}))[
            "launch"
        ].items()
        self.assertLessEqual(
            {"team": "x", "tier": "c"}.items(), problem["node_types"][name]["labels"].items()
        )
        for selector in ({"tier": "d"}, {"other": "x"}):
            self.assertEqual(plan(LIST, pool, big("w", nodeSelector=selector))["launch"], {})

    def test_zones_come_from_the_requirements_within_the_subnets(self):
        subnets = nodeclass({"subnets": [{"zone": "a"}, {"zone": "b"}]})
        self.assertEqual(list(offered(nodepool(M5), subnets)), ["p/m5.xlarge/a", "p/m5.xlarge/b"])
        (only,) = offered(nodepool(M5, needs(ZONE, "In", "b", "c")), subnets).values()
        self.assertEqual(only["labels"][ZONE], "b")

    def test_a_list_without_capacity_types_prices_on_demand(self):
        both = nodepool(M5, needs(CAPACITY, "In", "spot", "on-demand"))
        self.assertEqual([t["labels"][CAPACITY] for t in offered(both).values()], ["on-demand"])
        found = plan(LIST, both, nodeclass(), big("w", nodeSelector={CAPACITY: "spot"}))
        self.assertEqual((found["launch"], found["targets"]), ({"p/m5.xlarge/spot": 1}, {"p": 1}))
        self.assertIn("no price for its own capacity type", found["assumed"])

    def test_another_makers_gpu_serves_no_pod_that_asks_for_nvidias(self):
        asks = pod(containers=[container({GPU: 1})])
        self.assertEqual(plan(LIST, nodepool(), asks)["launch"], {"p/g4dn.xlarge": 1})

    def test_a_file_changes_a_row_for_every_pool(self):
        sold_out = {"node_types": [{"name": "c6g.xlarge", "available": 0}]}
        self.assertEqual(plan(LIST, nodepool(), sold_out, big("w"))["launch"], {"p/m5.xlarge": 1})

    def test_slips_are_refused_with_their_line(self):
        for pool, words in (
            (nodepool(needs("k", "Within", "a")), "needs a key and an operator"),
            (nodepool(needs("k", "Gt", "many")), "one whole number"),
            (nodepool(limits={"cpu": "lots"}), "cpu"),
            (nodepool(template={"taints": [{}]}), "a taint needs a key"),
            (nodepool(disruption={"consolidateAfter": "soon"}), "a duration"),
            (
                nodepool(disruption={"budgets": [{"schedule": "0 25 * * *", "duration": "1h"}]}),
                "cron",
            ),
        ):
            done = run("plan", LIST, pool)
            self.assertEqual(done.returncode, 2, words)
            self.assertRegex(done.stderr, rf"0\.json:\d+: .*{words}")

    def launched_labels(self, key, *documents):
        """That label of each node that is launched."""
        types, launches = offered(*documents), plan(LIST, *documents)["launch"]
        return sorted(
            types[name]["labels"].get(key) for name in launches for _ in range(launches[name])
        )

    def test_a_node_affinity_chooses_a_label_as_a_selector_does(self):
        pool = nodepool(M5, needs("tier", "In", "a", "b", "c"))
        for terms, tiers in (
            ([[needs("tier", "In", "c", "d")]], ["c"]),
            (
                [[needs("tier", "In", "d")], [needs("tier", "Exists"), needs("tier", "In", "b")]],
                ["b"],
            ),
            ([[needs("tier", "In", "d")]], []),
            ([[needs("tier", "DoesNotExist")]], []),
        ):
            required = {"nodeSelectorTerms": [{"matchExpressions": term} for term in terms]}
            waits = big("w", affinity={"nodeAffinity": {REQUIRED: required}})
            self.assertEqual(self.launched_labels("tier", pool, waits), tiers, terms)

    def test_a_pod_that_refuses_a_pools_first_value_gets_another(self):
        for key, values in (("tier", ["a", "b"]), (CAPACITY, ["on-demand", "spot"])):
            pool = nodepool(M5, needs(key, "In", *values))
            required = {
                "nodeSelectorTerms": [{"matchExpressions": [needs(key, "NotIn", values[0])]}]
            }
            waits = big("w", affinity={"nodeAffinity": {REQUIRED: required}})
            self.assertEqual(self.launched_labels(key, pool, waits), values[1:])

    def test_a_pod_that_compares_a_label_gets_a_value_that_passes(self):
        for test, values, chosen in (("Gt", "159", "9"), ("Lt", "951", "1")):
            required = {"nodeSelectorTerms": [{"matchExpressions": [needs("rank", test, "5")]}]}
            waits = big("w", affinity={"nodeAffinity": {REQUIRED: required}})
            pool = nodepool(M5, needs("rank", "In", *values))
            self.assertEqual(self.launched_labels("rank", pool, waits), [chosen])

    def test_a_spread_over_a_label_of_the_pools_own_gets_each_value(self):
        def racks(key, **rule):
            rule |= {"topologyKey": key, "maxSkew": 1, "labelSelector": {"matchLabels": {"a": "w"}}}
            spec = {"topologySpreadConstraints": [rule]}
            web = controller("Deployment", "w", labels={"a": "w"}, replicas=3, template=spec)
            return self.launched_labels("rack", nodepool(M5, needs("rack", "In", *"123")), web)

        self.assertEqual(racks("rack", whenUnsatisfiable="DoNotSchedule", minDomains=3), [*"123"])
        self.assertEqual(len(racks("rack", whenUnsatisfiable="ScheduleAnyway")), 1)
        self.assertEqual(len(racks(HOST, whenUnsatisfiable="DoNotSchedule", minDomains=3)), 3)

    def test_a_windows_class_launches_only_windows_on_amd64(self):
        windows, system = nodeclass(amiFamily="Windows2022"), "kubernetes.io/os"
        types = offered(nodepool(), windows).values()
        self.assertEqual(
            {(t["labels"][system], t["labels"]["kubernetes.io/arch"]) for t in types},
            {("windows", "amd64")},
        )
        for name, launch in (("windows", {"p/m5.xlarge": 1}), ("linux", {})):
            found = plan(LIST, nodepool(), windows, big("w", nodeSelector={system: name}))
            self.assertEqual(found["launch"], launch)

    def test_a_templates_label_rules_out_rows_that_have_another_value(self):
        pool = nodepool()
        pool["spec"]["template"]["metadata"] = {"labels": {AWS + "family": "m6a"}}
        self.assertEqual(list(offered(pool)), ["p/m6a.2xlarge"])

    def test_a_pod_may_select_by_a_labels_older_name(self):
        selects = big("w", nodeSelector={"beta.kubernetes.io/instance-type": "m4.xlarge"})
        self.assertEqual(plan(LIST, nodepool(), selects)["launch"], {"p/m4.xlarge": 1})

    def test_a_pool_that_refuses_on_demand_launches_spot(self):
        pool = nodepool(M5, needs(CAPACITY, "NotIn", "on-demand"))
        self.assertEqual(self.launched_labels(CAPACITY, pool, big("w")), ["spot"])

    def test_a_file_outranks_what_is_derived_from_a_rows_name(self):
        stated = {"node_types": [{"name": "m4.xlarge", "labels": {AWS + "hypervisor": "nitro"}}]}
        pool = nodepool(needs(AWS + "family", "In", "m4"), needs(AWS + "hypervisor", "In", "nitro"))
        self.assertEqual(
            self.launched_labels(AWS + "hypervisor", pool, stated, big("w")), ["nitro"]
        )

    def test_another_providers_pool_gets_none_of_ec2s_labels_or_reserves(self):
        reference = {"group": "karpenter.azure.com", "kind": "AKSNodeClass", "name": "c"}
        pool = nodepool(M5, template={"nodeClassRef": reference})
        (only,) = offered(pool, big("w", nodeSelector={"team": "x"})).values()
        self.assertEqual((only["resources"]["CPU"], only["resources"]["memory"]), (4, 16 * GI))
        self.assertNotIn(AWS + "family", only["labels"])


class Reserves(unittest.TestCase):
    def amounts(self, instance="m5.xlarge", **spec):
        pool = nodepool(needs(INSTANCE, "In", instance))
        (only,) = offered(pool, nodeclass(**spec)).values()
        found = only["resources"]
        return found["CPU"], found["memory"] / MI, found["pods"], found.get(DISK, 0) / GI

    def test_the_defaults(self):
        self.assertEqual(self.amounts(), (3.92, 14162, 58, 17))
        self.assertEqual(self.amounts("c6g.xlarge"), (3.92, 6525, 58, 17))

    def test_max_pods_changes_the_reserve_only_on_bottlerocket(self):
        self.assertEqual(self.amounts(kubelet={"maxPods": 110})[1:3], (14162, 110))
        rocket = [{"alias": "bottlerocket@latest"}]
        self.assertEqual(
            self.amounts(kubelet={"maxPods": 110}, amiSelectorTerms=rocket)[1:3], (13590, 110)
        )
        self.assertEqual(self.amounts(kubelet={"podsPerCore": 2})[2], 8)

    def test_settings_override_by_key(self):
        kubelet = {
            "kubeReserved": {"cpu": "200m"},
            "systemReserved": {"cpu": "100m", "memory": "162Mi"},
            "evictionHard": {"nodefs.available": "5%"},
        }
        volume = {"deviceName": "/dev/xvda", "ebs": {"volumeSize": "100Gi"}}
        self.assertEqual(
            self.amounts(kubelet=kubelet, blockDeviceMappings=[volume]), (3.7, 14000, 58, 94)
        )

    def test_what_is_guessed_is_said_until_a_node_tells(self):
        bare = "name,vcpu,memory_gib,price\nm5.xlarge,4,16,0.192\n"
        self.assertIn("pod limit", plan(bare, nodepool(), nodeclass(), big("w"))["assumed"])
        self.assertIn("EC2NodeClass is not in", plan(LIST, nodepool(), big("w"))["assumed"])
        found = plan(bare, nodepool(), member("n"), big("on", on="n"), big("w"))
        self.assertEqual((found["launch"], found["warnings"]), ({"p/m5.xlarge": 1}, []))

    def test_a_daemon_that_runs_in_the_pool_is_charged_to_all_of_it(self):
        found = offered(nodepool(), member("n"), pod("d", "n", "DaemonSet/d"))
        self.assertEqual(found["p/m6a.2xlarge"]["resources"]["CPU"], 6.91)

    def test_windows_has_110_pods_and_a_larger_disk_on_another_device(self):
        self.assertEqual(self.amounts(amiFamily="Windows2022"), (3.92, 13590, 110, 44))
        volumes = [
            {"deviceName": "/dev/sda1", "ebs": {"volumeSize": "100Gi"}},
            {"deviceName": "/dev/xvda", "ebs": {"volumeSize": "10Gi"}},
        ]
        self.assertEqual(self.amounts(amiFamily="Windows2022", blockDeviceMappings=volumes)[3], 89)

    def test_the_volume_that_is_marked_as_the_root_holds_the_pods_data(self):
        volumes = [
            {"deviceName": "/dev/xvda", "rootVolume": False, "ebs": {"volumeSize": "10Gi"}},
            {"deviceName": "/dev/xvdc", "rootVolume": True, "ebs": {"volumeSize": "200Gi"}},
        ]
        self.assertEqual(self.amounts(blockDeviceMappings=volumes)[3], 179)

    def test_a_custom_image_uses_its_last_volume(self):
        volumes = [{"deviceName": f"/dev/sd{n}", "ebs": {"volumeSize": f"{n}0Gi"}} for n in (1, 3)]
        self.assertEqual(self.amounts(amiFamily="Custom", blockDeviceMappings=volumes)[3], 26)

    def test_raid0_uses_the_instance_store(self):
        for heading, size in ((AWS + "local-nvme", 150), (DISK, 150 * 10**9)):
            prices = f"name,vcpu,memory_gib,price,{heading}\nm5d.xlarge,4,16,1,{size}\n"
            found = convert(prices, nodepool(), nodeclass(instanceStorePolicy="RAID0"))
            self.assertEqual(found["node_types"]["p/m5d.xlarge"]["resources"][DISK], 135e9 - GI)

    def test_a_threshold_of_100_percent_is_off(self):
        kubelet = {"evictionHard": {"memory.available": "100%", "nodefs.available": "100%"}}
        self.assertEqual(self.amounts(kubelet=kubelet), (3.92, 14262, 58, 19))

    def test_bottlerocket_has_no_pods_per_core(self):
        self.assertEqual(self.amounts(amiFamily="Bottlerocket", kubelet={"podsPerCore": 2})[2], 58)

    def test_an_older_pool_has_the_kubelets_settings_itself(self):
        (only,) = offered(nodepool(M5, template={"kubelet": {"maxPods": 20}}), nodeclass()).values()
        self.assertEqual(only["resources"]["pods"], 20)

    def test_the_usual_pod_limits(self):
        """Each is interfaces * (addresses - 1) + 2."""
        rows = {
            "t3.micro,2,1": 2 * 1 + 2,
            "t3.small,2,2": 3 * 3 + 2,
            "t3.large,2,8": 3 * 11 + 2,
            "m5.24xlarge,96,384": 15 * 49 + 2,
        }
        prices = "name,vcpu,memory_gib,price\n" + "".join(f"{row},1\n" for row in rows)
        types = convert(prices, nodepool(), nodeclass())["node_types"]
        for row, pods in rows.items():
            self.assertEqual(types["p/" + row.split(",")[0]]["resources"]["pods"], pods, row)

    def test_the_pod_limit_is_no_guess_where_the_class_settles_all_that_follows_from_it(self):
        bare = "name,vcpu,memory_gib,price\nm5.xlarge,4,16,0.192\n"
        for spec, is_guess in (
            ({"kubelet": {"maxPods": 30}}, True),
            ({"kubelet": {"maxPods": 30, "kubeReserved": {"memory": "1Gi"}}}, False),
            ({"kubelet": {"maxPods": 30}, "amiFamily": "Bottlerocket"}, False),
            ({"amiFamily": "Windows2022"}, False),
        ):
            found = plan(bare, nodepool(), nodeclass(**spec), big("w"))
            self.assertEqual(found["launch"], {"p/m5.xlarge": 1})
            self.assertEqual("pod limit" in found["assumed"], is_guess, spec)

    def test_slips_in_the_kubelets_settings_are_refused(self):
        for kubelet, words in (
            ({"evictionHard": {"memory.available": "few%"}}, "a quantity or a percentage"),
            ({"systemReserved": {"cpu": "lots"}}, "cpu"),
            ({"podsPerCore": "many"}, "podsPerCore"),
        ):
            done = run("plan", LIST, nodepool(), nodeclass(kubelet=kubelet))
            self.assertEqual(done.returncode, 2, kubelet)
            self.assertIn(words, done.stderr)


class Limits(unittest.TestCase):
    def launched(self, *documents, **pool):
        return sum(
            plan(
                LIST,
                nodepool(M5, **pool),
                *documents,
                controller(
                    "Deployment", "d", replicas=9, template={"containers": [container(cpu=3)]}
                ),
            )["launch"].values()
        )

    def test_each_kind_of_limit(self):
        self.assertEqual(self.launched(limits={"nodes": 2}), 2)
        self.assertEqual(self.launched(limits={"memory": "45464Mi"}), 2)
        self.assertEqual(self.launched(limits={"memory": "45465Mi"}), 3)

    def test_nodes_count_though_they_are_of_no_type_or_not_shown(self):
        drifted = member("n", "m3.xlarge", unschedulable=True)
        self.assertEqual(self.launched(drifted, limits={"cpu": 12}), 2)
        self.assertEqual(self.launched(limits={"cpu": 12}, status={"resources": {"cpu": 8}}), 1)

    def test_the_annotation_is_preferred(self):
        for text in ("cpu=12, memory=1Ti", '{"cpu": "12"}'):
            self.assertEqual(
                self.launched(limits={"cpu": 0}, annotations={"scaleplan/limits": text}), 3
            )

    def test_a_pool_past_its_limit_launches_nothing_and_loses_nothing(self):
        found = plan(
            LIST,
            nodepool(limits={"cpu": 0}),
            member("m"),
            member("n"),
            big("a"),
            pod(containers=[container(cpu=6)]),
        )
        self.assertEqual((found["launch"], found["gone"]), ({}, []))
        self.assertIn("past its limit of 0", found["warnings"][0]["message"])

    def test_a_static_pool_has_just_its_replicas(self):
        self.assertEqual(self.launched(replicas=2), 2)
        self.assertEqual(plan(LIST, nodepool(M5, replicas=2))["targets"], {"p": 2})

    def test_a_node_outside_the_pools_is_not_theirs(self):
        found = plan(LIST, nodepool(), NO_GRACE, node(labels={INSTANCE: "m5.xlarge"}))
        self.assertEqual(found["gone"], [])


class Claims(unittest.TestCase):
    def claim(self, minute="11:59", status=None, labels=None, **spec):
        created = f"2026-03-02T{minute}:00Z"
        labels = {POOL: "p", **(labels or {})}
        return thing(
            "NodeClaim",
            "c",
            spec,
            status,
            "karpenter.sh/v1",
            labels=labels,
            creationTimestamp=created,
        )

    def test_one_that_is_not_launched_offers_what_it_asks_for(self):
        claim = self.claim(resources={"requests": {"cpu": 3, "pods": 1}})
        found = plan(LIST, nodepool(M5), claim, big("a"), big("b"), options=NOON)
        self.assertEqual(
            (found["launch"], found["placements"][0]["node"]), ({"p/m5.xlarge": 1}, "c")
        )

    def test_one_whose_node_has_joined_counts_once(self):
        for status in ({"nodeName": "n"}, {"providerID": "aws:///i-1"}):
            found = convert(
                LIST, nodepool(), self.claim(status=status), member("n", providerID="aws:///i-1")
            )
            self.assertEqual(list(found["nodes"]), ["n"])

    def test_one_that_is_overdue_is_not_waited_for(self):
        claim = self.claim("11:00", requirements=[M5])
        self.assertEqual(
            plan(LIST, nodepool(M5), claim, big("a"), options=NOON)["launch"], {"p/m5.xlarge": 1}
        )


class Disruption(unittest.TestCase):
    def removed(self, *others, annotations=None, **disruption):
        """Of twelve empty Nodes."""
        pool = nodepool(M5, disruption=disruption, annotations=annotations)
        nodes = [member(f"n{number}") for number in range(12)]
        return len(plan(LIST, pool, NO_GRACE, *nodes, *others, options=NOON)["gone"])

    def drained(self, *others, since="00:05", ready="True", **disruption):
        """Of two Nodes whose Pods would fit on a third."""
        status = {
            "startTime": f"2026-03-02T{since}:00Z",
            "conditions": [{"type": "Ready", "status": ready}],
        }
        objects = [member("a"), pod("anchor", "a"), member("b"), member("c")]
        objects += [pod(f"on-{name}", name, "ReplicaSet/r", status=status) for name in "bc"]
        pool = nodepool(M5, disruption={"budgets": [{"nodes": "100%"}], **disruption})
        return len(plan(LIST, pool, CONSOLIDATE, *objects, *others, options=NOON)["drain"])

    def test_the_strictest_budget_holds_and_a_tenth_by_default(self):
        self.assertEqual(self.removed(), 2)
        self.assertEqual(self.removed(budgets=[{"nodes": "50%"}, {"nodes": "4"}]), 4)
        self.assertEqual(self.removed(budgets=[{"nodes": "0", "reasons": ["Drifted"]}]), 12)
        self.assertEqual(self.removed(member("leaving", unschedulable=True)), 1)

    def test_a_budget_holds_while_its_schedule_is_active(self):
        for schedule, duration, is_active in (
            ("0 9 * * mon-fri", "8h", True),
            ("0 9 * * mon-fri", "3h", False),
            ("0 9 * * 0,6", "8h", False),
            ("0 18 * * 5", "66h1m", True),
            ("*/15 * * * *", "1m", True),
            ("0 0 15 * mon", "24h", True),
            ("@monthly", "24h", False),
            ("@daily", "12h30m", True),
        ):
            budgets = [{"nodes": "0", "schedule": schedule, "duration": duration}]
            self.assertEqual(self.removed(budgets=budgets), 0 if is_active else 12, schedule)

    def test_a_budget_may_be_for_one_reason(self):
        for reason, removed, drained in (("Empty", 0, 2), ("Underutilized", 12, 0)):
            budgets = [{"nodes": "0", "reasons": [reason]}]
            self.assertEqual(self.removed(CONSOLIDATE, budgets=budgets), removed)
            self.assertEqual(self.drained(budgets=budgets), drained)

    def test_the_delay_is_of_work_that_is_unchanged_and_ready(self):
        self.assertEqual(self.drained(consolidateAfter="1h"), 2)
        self.assertEqual(self.drained(consolidateAfter="1h", since="11:01"), 0)
        self.assertEqual(self.drained(consolidateAfter="1h", ready="False"), 0)
        longer = {"policy": {"consolidate": {"after_s": 7200}}}
        self.assertEqual(self.drained(longer, consolidateAfter="1m", since="11:01"), 0)

    def test_never_and_when_empty(self):
        self.assertEqual(self.drained(consolidationPolicy="WhenEmpty"), 0)
        self.assertEqual(
            (self.drained(consolidateAfter="Never"), self.removed(consolidateAfter="Never")), (0, 0)
        )
        self.assertEqual(self.removed(consolidateAfter="1m"), 0)
        real = {"scaleplan/consolidate-after": "0s"}
        self.assertEqual(self.removed(consolidateAfter="Never", annotations=real), 2)

    def test_a_pool_turns_no_removal_on(self):
        pool = nodepool(disruption={"consolidateAfter": "0s"})
        self.assertEqual(plan(LIST, pool, member("n"))["gone"], [])

    def test_why_names_the_rule_of_the_pool_that_keeps_an_empty_node(self):
        for disruption, word in (
            ({"budgets": [{"nodes": "0"}]}, "budget"),
            ({"consolidateAfter": "Never"}, "Never"),
        ):
            objects = LIST, nodepool(M5, disruption=disruption), NO_GRACE, member("n")
            said = run(f"why n {NOON}", *objects).stdout
            self.assertIn("holds no work, but stays", said)
            self.assertRegex(said, f"Its NodePool p .*{word}")
            self.assertNotRegex(said, "max_terminate|idle_timeout_s")


class Machines(unittest.TestCase):
    API = "cluster.x-k8s.io/v1beta2"
    SIZE = {"cpu": "4", "memory": "16Gi"}

    def group(self, kind="MachineDeployment", size=SIZE, bounds=(0, 5), status=None, **spec):
        annotations = {f"capacity.cluster-autoscaler.kubernetes.io/{k}": v for k, v in size.items()}
        for end, count in zip(("min", "max"), bounds):
            annotations[f"cluster.x-k8s.io/cluster-api-autoscaler-node-group-{end}-size"] = str(
                count
            )
        return thing(kind, "md", spec, status, self.API, annotations=annotations)

    def owned(self, name, owner="md-x7k2p", **metadata):
        annotations = {"cluster.x-k8s.io/owner-name": owner, **metadata.get("annotations", {})}
        return node(name, {}, metadata={"annotations": annotations})

    def test_its_annotations_make_a_type(self):
        size = self.SIZE | {"maxPods": "30", "ephemeral-disk": "50Gi", "labels": "a=1,b="}
        size |= {"taints": "k=v:NoSchedule,l:NoExecute,m:PreferNoSchedule"}
        found = convert(self.group("MachinePool", size, (1, 5)))["node_types"]["md"]
        self.assertEqual(
            found["resources"], {"CPU": 4, "memory": 16 * GI, DISK: 50 * GI, "pods": 30}
        )
        self.assertEqual((found["labels"], found["min"], found["max"]), ({"a": "1", "b": ""}, 1, 5))
        self.assertEqual(found["taints"], [{"key": "k", "value": "v"}, {"key": "l"}])

    def test_its_template_gives_its_size_and_a_list_its_price(self):
        reference = {"infrastructureRef": {"kind": "AWSMachineTemplate", "name": "t"}}
        spec = {"template": {"spec": {"instanceType": "m5.xlarge"}}}
        template = thing(
            "AWSMachineTemplate",
            "t",
            spec,
            {"capacity": self.SIZE},
            "infrastructure.cluster.x-k8s.io/v1beta2",
        )
        found = plan(LIST, self.group(size={}, template={"spec": reference}), template, big("w"))
        self.assertEqual((found["launch"], found["cost"]["launch"]), ({"md": 1}, 0.192))

    def test_its_nodes_are_found_by_their_owner_or_their_machine(self):
        labels = {"cluster.x-k8s.io/deployment-name": "md"}
        machine = thing("Machine", "m", {}, {"nodeRef": {"name": "b"}}, self.API, labels=labels)
        nodes = [self.owned("a", **priced(2)), node("b", {}), self.owned("c", "md-large-x7k2p")]
        for size in (self.SIZE, {}):
            found = convert(self.group(size=size), machine, *nodes)
            self.assertEqual([n["type"] for n in found["nodes"].values()], ["md", "md", "unpooled"])
            self.assertEqual(found["node_types"]["md"]["resources"]["CPU"], 3.92)
            self.assertEqual(found["node_types"]["md"]["price"], 2)

    def test_replicas_on_their_way_are_waited_for(self):
        found = plan(self.group(replicas=2), *map(big, "abc"))
        self.assertEqual((found["launch"], found["targets"]), ({"md": 1}, {"md": 3}))

    def test_running_machines_that_are_not_shown_offer_no_room(self):
        found = plan(self.group(replicas=2, status={"readyReplicas": 2}), NO_GRACE, big("a"))
        self.assertEqual((found["launch"], found["targets"]), ({"md": 1}, {"md": 3}))
        self.assertIn("2 running Machines", found["not-modelled"])

    def test_a_group_without_bounds_or_a_size_is_left_alone(self):
        self.assertIn("keeps its size", plan(self.group(bounds=()), big("a"))["assumed"])
        self.assertEqual(plan(self.group(bounds=()), NO_GRACE, self.owned("n"))["gone"], [])
        self.assertIn("does not say how large", plan(self.group(size={}), big("a"))["not-modelled"])


class Damage(unittest.TestCase):
    def test_no_field_that_is_null_or_of_the_wrong_type_crashes_it(self):
        rng, seeds = random.Random(1), pathlib.Path(__file__).parents[3] / "fuzz/corpus/manifest"
        odd = (None, "", "x", "=,:", "%", -1, 1e300, True, [], [1], [[]], [{}], {}, {"x": {}})
        for name in ("karpenter.yaml", "cluster-api.yaml"):
            objects = list(yaml.safe_load_all((seeds / name).read_text()))
            for parent, key in [place for item in objects for place in places(item)]:
                kept = parent[key]
                for value in rng.sample(odd, 3) if key != "kind" else ():
                    parent[key] = value
                    done = run("plan", *objects, CONSOLIDATE, *rng.choice(([], [LIST], [LIST])))
                    is_refused = done.returncode == 2 and ".json:" in done.stderr
                    self.assertTrue(
                        done.returncode == 0 or is_refused, (key, parent[key], done.stderr)
                    )
                parent[key] = kept
