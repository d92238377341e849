"""Answers about a Karpenter cluster in three zones that could mislead."""

import unittest

from objects import container, controller, node, pod, thing
from supply import INSTANCE, POOL, ZONE, convert, plan, run
from test_pools import AWS, CONSOLIDATE, DISK, NO_GRACE, needs, nodeclass, nodepool

LIST = "name,vcpu,memory_gib,price\nm5.large,2,8,0.1\nm5.2xlarge,8,32,0.4\n"
RESERVE = "--reserve CPU=200m,memory=10%"
WEB = {"app": "web"}
READY = {"phase": "Running", "conditions": [{"type": "Ready", "status": "True"}]}
LOSE_A = f"{RESERVE} --without {ZONE}=a"


def spread(**more):
    rule = {"maxSkew": 1, "topologyKey": ZONE, "whenUnsatisfiable": "DoNotSchedule"}
    rule = {**rule, "labelSelector": {"matchLabels": WEB}, **more}
    return {"topologySpreadConstraints": [rule]}


def pool(**disruption):
    return nodepool(needs(ZONE, "In", *"abc"), disruption={"budgets": [], **disruption})


def nodes():
    labels = {POOL: "p", INSTANCE: "m5.2xlarge"}
    offers = {"cpu": "7800m", "memory": "29Gi"}
    return [node(zone, {**labels, ZONE: zone}, offers) for zone in "abc"]


def running(zones="abc", **spec):
    spec["containers"] = [container(cpu="500m")]
    return [pod(f"web-{z}", z, "ReplicaSet/web", WEB, status=READY, **spec) for z in zones]


def deployment(replicas, cpu="500m", **spec):
    template = {"containers": [container(cpu=cpu)], **spec}
    return controller("Deployment", "new", labels=WEB, template=template, replicas=replicas)


def zones_of(found):
    return sorted({name[-1] for name in found["launch"]})


def text(command, *documents):
    done = run(command, LIST, *documents)
    assert done.returncode == 0, done.stderr
    return done.stdout


class Limits(unittest.TestCase):
    LARGE = needs(INSTANCE, "In", "m5.large")
    DAEMON = controller("DaemonSet", "d", template={"containers": [container(cpu="200m")]})

    def test_a_pool_counts_whole_machines(self):
        limited = nodepool(self.LARGE, limits={"cpu": 100})
        for options, more in ((RESERVE, []), ("", [nodeclass()]), (RESERVE, [self.DAEMON])):
            found = plan(LIST, limited, deployment(60, "1500m"), *more, options=options)
            self.assertEqual(sum(found["launch"].values()), 50)
            self.assertIn("to 120.", found["unmet"][0]["hint"])

    def test_a_pool_counts_whole_disks(self):
        limited = nodepool(self.LARGE, limits={DISK: "200Gi"})
        found = plan(LIST, limited, nodeclass(), deployment(60, "1500m"))
        self.assertEqual(sum(found["launch"].values()), 10)

    def test_so_does_a_quota_in_a_file(self):
        quota = {"quotas": [{"name": "q", "limits": {"CPU": 100}}]}
        for more in ([], [nodepool(self.LARGE)]):
            work = deployment(60, "1500m"), self.DAEMON
            found = plan(LIST, quota, *work, *more, options="--where name=m5.large")
            self.assertEqual(sum(found["launch"].values()), 50)

    def test_a_reserve_changes_no_label(self):
        found = convert(LIST, nodepool(needs(AWS + "memory", "In", "8192")), options=RESERVE)
        self.assertEqual(
            [t["labels"][INSTANCE] for t in found["node_types"].values()], ["m5.large"]
        )


class Zones(unittest.TestCase):
    def test_a_lost_zone_still_holds_a_spread_back(self):
        cluster = LIST, pool(), *nodes()
        found = plan(*cluster, *running(**spread()), options=LOSE_A)
        self.assertEqual([each["count"] for each in found["unmet"]], [1])
        self.assertAlmostEqual(found["cost"]["before"], 0.8)
        self.assertEqual(found["gone"], [])
        done = run(f"plan --strict {LOSE_A}", *cluster, *running(**spread()))
        self.assertEqual(done.returncode, 1)
        self.assertIn("After the loss of 1 node, some work is unmet", done.stdout)

    def test_unless_it_honours_taints(self):
        usual = {
            "key": "node.kubernetes.io/unreachable",
            "operator": "Exists",
            "effect": "NoExecute",
        }
        for tolerations in ([], [{**usual, "tolerationSeconds": 300}]):
            pods = running(tolerations=tolerations, **spread(nodeTaintsPolicy="Honor"))
            self.assertEqual(plan(LIST, pool(), *nodes(), *pods, options=LOSE_A)["unmet"], [])

    def test_from_empty_keeps_the_zones_of_today(self):
        cluster = LIST, pool(), *nodes(), *running(**spread())
        self.assertEqual(zones_of(plan(*cluster, options="--from-empty")), list("abc"))
        found = plan(*cluster, options=f"--from-empty {LOSE_A}")
        self.assertEqual((zones_of(found), found["unmet"]), (list("bc"), []))

    def test_from_empty_says_what_waits_today(self):
        said = text("plan --from-empty", pool(), *nodes(), *running(), deployment(7))
        self.assertIn("Today's figure leaves 7 copies of work waiting", said)
        self.assertIn("which the new one includes.", said)
        said = text("plan --from-empty", pool(), *nodes(), *running(), deployment(1, 99))
        self.assertIn("which the new one includes unless unmet.", said)
        self.assertNotIn("leaves", text("plan --from-empty", pool(), *nodes(), *running()))

    def test_a_spread_in_one_zone_is_warned_of(self):
        self.assertIn("minDomains: 3", plan(LIST, pool(), deployment(6, **spread()))["assumed"])
        drained = plan(LIST, pool(), *nodes(), *running(**spread()), CONSOLIDATE)
        self.assertIn("minDomains: 3", drained["assumed"])
        for work in (deployment(1, **spread()), deployment(6, **spread(minDomains=3))):
            self.assertNotIn("minDomains", plan(LIST, pool(), work)["assumed"])


class Removals(unittest.TestCase):
    def test_drains_that_a_budget_must_pace(self):
        for allowed in (1, 3):
            spec = {"selector": {"matchLabels": WEB}, "maxUnavailable": allowed}
            budget = thing("PodDisruptionBudget", "b", spec, api="policy/v1")
            found = plan(LIST, pool(), *nodes(), *running(), budget, CONSOLIDATE)
            self.assertEqual(found["gone"], list("abc"))
            said = "3 Pods of the PodDisruptionBudget default/b, which allows"
            self.assertEqual(said in found["assumed"], allowed == 1)

    def test_why_names_the_rule_of_the_pool(self):
        closed = [{"nodes": "0", "reasons": ["Underutilized"]}]
        for name, disruption, cause in (
            ("c", {"consolidateAfter": "Never"}, "consolidateAfter: Never"),
            ("a", {"consolidateAfter": "Never"}, "consolidateAfter: Never"),
            ("a", {"consolidationPolicy": "WhenEmpty"}, "consolidationPolicy: WhenEmpty"),
            ("a", {"budgets": closed}, "a disruption budget that lets no such Node go"),
        ):
            cluster = pool(**disruption), *nodes(), *running("ab"), CONSOLIDATE, NO_GRACE
            said = text(f"why {name}", *cluster)
            self.assertIn(f"Its NodePool p has {cause}", said)
            self.assertIn("Fix ", said)
            self.assertNotRegex(said, "max_terminate|never drained")

    def test_a_plan_blames_the_pool_and_not_max_terminate(self):
        cluster = *nodes(), *running("ab"), CONSOLIDATE, NO_GRACE
        said = text("plan", pool(consolidateAfter="Never"), *cluster)
        cause = "NodePool p lets no Node go, by its consolidateAfter, budgets or replicas"
        self.assertIn(f"Its {cause}. [budget]", said)
        self.assertIn(f"its {cause} [deferred]\n  `scaleplan why NODE` names the rule", said)
        self.assertNotIn("max_terminate", said)
        paced = text("plan", pool(budgets=[{"nodes": "1"}]), *nodes(), *running("a"), NO_GRACE)
        self.assertIn("leaves it for a later plan [deferred]", paced)

    def test_why_says_that_the_node_of_a_pod_is_drained(self):
        cluster = pool(), *nodes(), *running()
        self.assertIn("This plan drains a,", text("why default/web-a", *cluster, CONSOLIDATE))
        self.assertNotIn("drains", text("why default/web-a", *cluster))

    def test_why_counts_the_room_that_there_is(self):
        said = text("why default/new", pool(), *nodes(), *running(), deployment(7, 5))
        self.assertIn("can take only 3 of the 7 copies", said)


class Spelling(unittest.TestCase):
    def test_a_kind_in_the_wrong_case_is_refused(self):
        for meant in (nodeclass(), thing("PersistentVolume", "v")):
            done = run("plan", LIST, {**meant, "kind": meant["kind"].capitalize()}, deployment(1))
            self.assertEqual(done.returncode, 2)
            self.assertIn(f"Write kind: {meant['kind']}.", done.stderr)
