"""`why` and --without."""

import json
import unittest

from support import ROOT, Case

SHOP = ROOT / "docs/examples/shop"
ZONE = "topology.kubernetes.io/zone"
PROBLEM = """
node_types:
- {name: a, price: 1, resources: {CPU: 4}, labels: {zone: a}, min: 1, ordered: 3}
- {name: b, price: 2, resources: {CPU: 4}, labels: {zone: b}, max: 5, ordered: 3}
nodes:
- {id: a1, type: a, protected: true, workloads: [{id: db, resources: {CPU: 4}}]}
- {id: a2, type: a, used: {CPU: 4}}
- {id: a3, type: a, state: failed, message: no disk}
- {id: b1, type: b, workloads: [{id: web, movable: true, resources: {CPU: 4}}]}
- {id: b2, type: b, labels: {zone: a}, workloads: [{id: job, resources: {CPU: 4}}]}
- {id: b3, type: b, state: pending}
"""


def pod(name, space="shop", metadata=None, status=None, **spec):
    spec["containers"] = [{"name": "c", "resources": {"requests": {"cpu": spec.pop("cpu", 1)}}}]
    metadata = {"name": name, "namespace": space, "uid": name, **(metadata or {})}
    return {"kind": "Pod", "metadata": metadata, "spec": spec, "status": status or {}}


def owned_by(name, **more):
    return {"ownerReferences": [{"kind": "StatefulSet", "name": name, "controller": True}], **more}


def refused_with(message):
    return {"conditions": [{"type": "PodScheduled", "status": "False", "message": message}]}


class Questions(Case):
    def shop(self, *objects):
        extra = self.save({"kind": "List", "items": objects}, "more.json")
        return SHOP / "types.yaml", SHOP / "cluster.yaml", extra

    def why(self, name, *words):
        """The state, and the lines of each topic. The text must say all that the JSON does."""
        answer = json.loads(self.text("why", name, *words, "-o", "json"))
        text = self.text("why", name, *words)
        self.assertTrue(text.startswith(answer["answer"]), text)
        topics = {}
        for line in answer["details"]:
            self.assertIn(line["message"], text)
            topics[line["topic"]] = topics.get(line["topic"], "") + line["message"]
        return answer["state"], topics


class Why(Questions):
    def test_each_state_in_a_problem(self):
        words = self.save(PROBLEM), "--demand=id=x,CPU=4,count=2", "--demand=id=y,CPU=9"
        words += ("--gang=id=g;CPU=4,count=2,selector.zone=a",)
        for name, state, topic, phrase in (
            ("x", "placed", "plan", "1 on 1 starting node: b3"),
            ("y", "unmet", "cause", "needs CPU 9"),
            ("g", "placed", "plan", "2 on 2 new nodes: a, at 2.00/h or 1460.00/month"),
            ("db", "running", "runs", "a1"),
            ("a1", "busy", "cause", "protected"),
            ("a2", "busy", "cause", "lists no workloads"),
            ("a3", "failed", "cause", "no disk"),
            ("b1", "busy", "fix", "policy.consolidate"),
            ("b2", "busy", "cause", "job is not movable"),
            ("b3", "pending", "type", "2.00/h"),
        ):
            found, topics = self.why(name, *words)
            self.assertEqual(found, state, name)
            self.assertIn(phrase, topics[topic])

    def test_nodes_that_are_idle_or_go(self):
        idle = self.save(PROBLEM.replace("state: pending", "idle_s: 90"))
        self.assertEqual(self.why("b3", idle)[0], "kept")
        self.assertEqual(self.why("b3", idle, "--set=idle_timeout_s=60")[0], "removed")
        state, topics = self.why("b1", *self.shop(), "--set=policy.consolidate.max_nodes=1")
        self.assertEqual(state, "drained")
        self.assertIn("cheaper on", topics["plan"])

    def test_names(self):
        files = self.shop(pod("x"), pod("x", "bank"), pod("a1"))
        for name, meant in {
            "ledger": "Deployment shop/ledger",
            "deploy/web": "Deployment shop/web",
            "deployment.apps/shop/web": "Deployment shop/web",
            "rs/web-6c9f": "ReplicaSet shop/web-6c9f",
            "web-6c9f-k2x8p": "Pod shop/web-6c9f-k2x8p",
            "bank/x": "Pod bank/x",
            "a1": "Node a1",
            "pods/a1": "Pod shop/a1",
        }.items():
            self.assertRegex(self.text("why", name, *files), f"^{meant} ")
        self.refused(["why", "x", *files], "Pod/shop/x, Pod/bank/x")
        self.refused(["why", "shop/legder", *files], "Did you mean shop/ledger?")
        self.refused(["why", "led", *files], "Did you mean shop/ledger?")
        self.refused(["why", "job/web", *files], "no Pod, workload or node")
        self.refused(["why", "web"], "NAME FILE...")

    def test_a_pod_is_not_answered_for_by_its_unlike_sibling(self):
        small = pod("db-0", metadata=owned_by("db"), status=refused_with("one"))
        large = pod("db-1", metadata=owned_by("db"), status=refused_with("two"), cpu=99)
        files = self.shop(small, large)
        for name, state, said in (
            ("db-0", "placed", "one"),
            ("db-1", "unmet", "two"),
            ("db", "unmet", "onetwo"),
        ):
            found, topics = self.why(name, *files)
            self.assertEqual((found, topics["scheduler"]), (state, said))

    def test_pods_that_wait_for_no_node(self):
        files = self.shop(
            pod("gated", schedulingGates=[{"name": "quota"}]),
            pod("done", status={"phase": "Succeeded"}),
            pod("pulling", nodeName="b1", status={"phase": "Pending"}),
        )
        self.assertEqual(self.why("gated", *files)[0], "held")
        self.assertEqual(self.why("done", *files)[0], "none")
        self.assertIn("finished", self.why("done", *files)[1]["cause"])
        self.assertIn("not Ready", self.why("pulling", *files)[1]["runs"])

    def test_only_its_own_warnings_are_shown(self):
        files = self.shop(pod("x", schedulerName="own"), pod("x-2", schedulerName="own"))
        warned = self.why("x", *files)[1]["warning"]
        self.assertRegex(warned, "^shop/x .*1 other warning")
        self.assertNotIn("x-2", warned)

    def test_what_keeps_a_node(self):
        cause = self.why("b2", *self.shop())[1]["cause"]
        self.assertRegex(cause, "shop/ledger-6c9f-w5n9t.*shop/keep-one-up")
        keep = owned_by("db", annotations={"karpenter.sh/do-not-disrupt": "true"})
        for pinned, phrase in (
            (pod("p", nodeName="b1"), "controller"),
            (pod("p", nodeName="b1", metadata=keep), "do-not-disrupt"),
            (pod("p", nodeName="b1", metadata=owned_by("db"), volumes=[{"emptyDir": {}}]), "Dir"),
        ):
            cause = self.why("b1", *self.shop(pinned))[1]["cause"]
            self.assertRegex(cause, f"Pod shop/p .*{phrase}")
            self.assertNotIn("web", cause)

    def test_a_long_list_is_counted(self):
        files = self.shop(*(pod(f"p{i}", nodeName="b1") for i in range(11)))
        self.assertEqual(json.loads(self.text("why", "b1", *files, "-ojson"))["left_out"], 3)
        self.assertIn("and 3 more", self.text("why", "b1", *files))

    def test_names_and_messages_stay_text(self):
        odd = 'a"\x1b[2J\u202e\n\t%s'
        files = self.shop(pod(odd, status=refused_with(odd), nodeSelector={odd: odd}))
        for output in ("text", "json"):
            text = self.text("why", f"shop/{odd}", *files, "-o", output)
            self.assertIn("[2J", text)
            self.assertNotRegex(text, "[\x1b\u202e\t]")

    def test_each_reason_to_keep_an_idle_node_has_its_own_fix(self):
        for fields, policy, cause, fix in (
            ({}, {"idle_timeout_s": 60}, "has not run out", "--state FILE"),
            ({}, {"idle_timeout_s": 5, "max_terminate": 0}, "a later plan", "raise max_terminate"),
            ({"min": 1}, {"idle_timeout_s": 5}, "at its min", "Lower the min"),
        ):
            problem = {
                "node_types": [{"name": "w", "price": 1, "resources": {"CPU": 4}, **fields}],
                "nodes": [{"id": "n", "type": "w", "idle_s": 10}],
                "policy": policy,
            }
            state, topics = self.why("n", self.save(problem))
            self.assertEqual(state, "kept")
            self.assertIn(cause, topics["cause"])
            self.assertIn(fix, topics["fix"])

    def test_a_head_at_an_estimated_price_lists_its_work_and_not_its_daemons(self):
        workloads = [
            {"id": "agent", "daemon": True, "resources": {"CPU": 1}},
            {"id": "driver", "resources": {"CPU": 1}},
        ]
        problem = {
            "node_types": [{"name": "w", "resources": {"CPU": 4}}],
            "nodes": [{"id": "n", "type": "w", "head": True, "workloads": workloads}],
        }
        state, topics = self.why("n", self.save(problem))
        self.assertEqual((state, topics["runs"]), ("busy", "driver."))
        self.assertIn("It is the head.", topics["cause"])
        self.assertRegex(topics["type"], "by estimated prices.*CPU 50%")

    def test_work_that_is_drained_to_a_node_yet_to_be_launched(self):
        problem = """
        policy: {consolidate: {}}
        node_types:
        - {name: big, price: 9, resources: {CPU: 32}}
        - {name: small, price: 1, resources: {CPU: 2}}
        nodes: [{id: n, type: big, workloads: [{id: web, movable: true, resources: {CPU: 1}}]}]
        """
        state, topics = self.why("n", self.save(problem))
        self.assertEqual((state, topics["plan"]), ("drained", "Its work is cheaper on new nodes."))


class Without(Questions):
    def test_what_is_left(self):
        left = self.convert(self.save(PROBLEM), "--without", "zone=a")
        self.assertEqual([node["id"] for node in left["nodes"]], ["b1", "b3"])
        self.assertEqual(sorted(d["id"] for d in left["demands"]), ["a2", "db", "job"])
        a, b = left["node_types"]
        self.assertEqual((a["available"], a.get("min"), a.get("ordered")), (0, None, None))
        self.assertEqual((b.get("available"), b["ordered"]), (None, 2))

    def test_lost_and_waiting_copies_still_keep_apart(self):
        copy = "{id: api, max_per_node: 1, resources: {CPU: 1}}"
        saved = self.save(
            f"""
node_types: [{{name: w, price: 1, resources: {{CPU: 4}}}}]
nodes: [{{id: n, type: w, labels: {{zone: a}}, workloads: [{copy}]}}]
demands: [{copy}]"""
        )
        for option in ("--without=zone=a", "--from-empty"):
            self.assertEqual(self.plan(saved, option)["launch"], [{"type": "w", "count": 2}])

    def test_lost_work_keeps_away_from_its_namesakes(self):
        copy = "{id: db, anti_affinity: [{key: node}], resources: {CPU: 1}}"
        saved = self.save(
            f"""
node_types: [{{name: w, price: 1, resources: {{CPU: 4}}}}]
nodes:
- {{id: n, type: w, labels: {{zone: a}}, workloads: [{copy}]}}
- {{id: m, type: w, workloads: [{{id: db}}]}}"""
        )
        self.assertEqual(
            self.plan(saved, "--without=zone=a")["launch"], [{"type": "w", "count": 1}]
        )

    def test_the_price_of_surviving(self):
        words = self.save(PROBLEM), "--without=zone=a"
        self.assertEqual(self.plan(*words)["launch"], [{"type": "b", "count": 2}])
        self.assertRegex(self.text("plan", *words), "^.* 4 nodes, all work .* 8.00/h, against 9.00")
        self.text("verify", *words, self.save(self.plan(*words), "plan.json"))

    def test_not_surviving(self):
        done = self.call(
            "plan", self.save(PROBLEM), "--without=zone=a", "--without=zone=b", "--strict"
        )
        self.assertEqual(done.returncode, 1)
        self.assertIn("6 nodes, some work is unmet", done.stdout)

    def test_a_type_that_might_be_lost_too_is_not_launched_in_silence(self):
        words = self.save(PROBLEM), "--without=zone=a"
        self.assertEqual(self.plan(*words)["warnings"], [])
        warned = self.plan(*words, "--set=node_types.b.labels={}")["warnings"]
        self.assertEqual([warning["code"] for warning in warned], ["assumed"])

    def test_a_pool_over_two_zones_grows_in_the_one_that_is_left(self):
        objects = []
        for zone in "ab":
            labels = {"eks.amazonaws.com/nodegroup": "g", ZONE: zone}
            objects += [
                {
                    "kind": "Node",
                    "metadata": {"name": zone, "labels": labels},
                    "status": {"allocatable": {"cpu": 4, "pods": 9}},
                },
                pod(f"on-{zone}", nodeName=zone, cpu=3),
            ]
        saved = self.save({"kind": "List", "items": objects}, "list.json")
        for lost, left in ("ab", "ba"):
            words = saved, f"--without={ZONE}={lost}"
            zones = {t["name"]: t["labels"].get(ZONE) for t in self.convert(*words)["node_types"]}
            launched = [(zones[e["type"]], e["count"]) for e in self.plan(*words)["launch"]]
            self.assertEqual(launched, [(left, 1)])

    def test_a_gang_forgets_its_lost_nodes(self):
        gang = "--gang={id: g, placed: [a1, b1], bundles: [{resources: {CPU: 1}}]}"
        left = self.convert(self.save(PROBLEM), gang, "--without=zone=a")
        self.assertEqual(left["gangs"][0]["placed"], ["b1"])

    def test_why_follows_a_lost_pod(self):
        state, topics = self.why("ledger-6c9f-w5n9t", *self.shop(), f"--without={ZONE}=b")
        self.assertEqual(state, "placed")
        self.assertIn("lost", topics["cause"])

    def test_slips_and_actions_are_refused(self):
        saved = self.save(PROBLEM)
        self.refused(["plan", saved, "--without=zone=c"], "no node or type has the label zone=c")
        self.refused(["plan", saved, "--without=zone"], "a label and its value")
        self.refused(["plan", saved, "--without=zone=a", "--state=s.json"], "only asks what if")
        self.refused(["plan", saved, "--without=zone=a", "-opatch"], "only asks what if")


if __name__ == "__main__":
    unittest.main()
