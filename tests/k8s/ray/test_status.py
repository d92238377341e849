"""`ray status` as people paste it, alone or beside its cluster."""

import unittest

from manifests import EXAMPLES, Case, cluster, codes, counts, group, pod

LIVE = EXAMPLES / "live.yaml"
STATUS = (EXAMPLES / "status.txt").read_text()
GPUS = {"cpu": 4, "nvidia.com/gpu": 2}


def status(usage, *waiting, active=("1 node_a", "1 node_b"), idle=(), failures=(), time="12:00:00"):
    lines = [f"======== Autoscaler status: 2026-01-05 {time}.000000 ========", "Node status"]
    for heading, entries in [
        ("Active:", active),
        ("Idle:", idle),
        ("Pending:", ()),
        ("Recent failures:", failures),
        ("Total Usage:", usage),
        ("Pending Demands:", waiting or ["(no resource demands)"]),
    ]:
        lines += [heading, *(f" {entry}" for entry in entries or ["(none)"])]
    return "\n".join(lines) + "\n"


def tasks(shape, count=1):
    return f"{shape}: {count}+ pending tasks/actors"


def each_line(change, text=STATUS):
    return "".join(change(number, line) + "\n" for number, line in enumerate(text.splitlines()))


class StatusCase(Case):
    def pasted(self, text):
        return self.save(text, "status.txt")

    def finding(self, plan, code):
        (found,) = [warning for warning in plan["warnings"] if warning["code"] == code]
        return f"{found['message']} {found['hint']}"


class Pasted(StatusCase):
    def test_every_form_gives_the_same_problem(self):
        earlier = STATUS.replace("}: 2+", "}: 9+")
        logged = "2025-03-04 09:20:00,001\tINFO autoscaler.py:400 -- "
        forms = {
            "indented": each_line(lambda _, line: "\t  " + line),
            "unindented": each_line(lambda _, line: line.strip()),
            "quoted": each_line(lambda _, line: f"> {line}".strip()),
            "coloured": each_line(lambda _, line: f"\033[1;39m{line}\033[0m\033[K\r"),
            "double spaced": each_line(lambda _, line: line + "\n"),
            "from a web page": STATUS.replace(" ", "\u00a0"),
            "old line ends": STATUS.replace("\n", "\r"),
            "fenced": f"It hangs:\n```\n$ ray status -v\n{STATUS}```\nAny ideas?",
            "with a prompt": STATUS + "ray@head:/home/ray$ ",
            "without its title": STATUS.split("\n", 1)[1],
            "with times": each_line(lambda n, line: f"2025-03-04T09:20:00.{n * 37}Z {line}"),
            "among another container's lines": each_line(
                lambda _, line: f"autoscaler {line}\nhead 3 workers started"
            ),
            "in a log": "noise\n" * 5000 + f"{logged}\n{earlier}{logged}{STATUS}{logged}Done.\n",
            "older headings": STATUS.replace("Active:", "Healthy:")
            .replace("Total Usage", "Usage")
            .replace("From request_resources", "Total Constraints")
            .replace("Pending Demands", "Total Demands"),
        }
        clean = self.convert(LIVE, self.pasted(STATUS))
        for name, text in forms.items():
            with self.subTest(name):
                self.assertEqual(self.convert(LIVE, self.pasted(text)), clean)
                self.assertEqual(self.plan(LIVE, self.pasted(text))["warnings"], [])

    def test_one_that_is_cut_short_removes_nothing_and_says_so(self):
        for text in [
            STATUS[: STATUS.index("Resources")],
            STATUS[: STATUS.index(" tasks/actors")],
            STATUS[: STATUS.index("/32.00GiB") + 3],
            STATUS.replace(" {'CPU'", " ...\n {'CPU'"),
            STATUS + STATUS[:200],
        ]:
            plan = self.plan(LIVE, self.pasted(text))
            self.assertEqual(plan["terminate"], [])
            self.assertIn("cut short", plan["warnings"][0]["message"])

    def test_a_node_that_was_cut_off_is_not_taken_for_an_empty_one(self):
        manifest = self.listed(cluster(group("cpu", replicas=1), group("gpu", GPUS, replicas=1)))
        for end in ["Node: train-gpu", "  2.0/4.0 CPU"]:
            plan = self.plan(manifest, self.pasted(STATUS[: STATUS.index(end)]))
            self.assertEqual(counts(plan["launch"]), {"gpu": 1})

    def test_a_manifest_may_quote_one(self):
        line = tasks({"GPU": 1.0})
        for text in [f"# {line}\n", f'revision: "{line}"\n']:
            problem = self.save(text + "node_types: [{name: a, resources: {CPU: 1}}]\n")
            self.assertEqual(len(self.convert(problem)["node_types"]), 1)

    def test_the_autoscalers_complaints_stand_in(self):
        start = "(autoscaler +5s) Error: No available node types can fulfill "
        log = [
            start + "resource request {'CPU': 9.0}. Add suitable node types to this cluster.",
            start + "resource requests {'CPU': 9.0}*1, {'GPU': 2.0}*3. Add suitable node types.",
            start + "placement group requests (detail=ab:STRICT_PACK|PENDING): {'GPU': 1.0}*4",
        ]
        file = self.pasted("\n".join(log * 2))
        problem = self.convert(LIVE, file)
        self.assertEqual(
            [(work["resources"], work["count"]) for work in problem["demands"]],
            [({"CPU": 9}, 1), ({"GPU": 2}, 3)],
        )
        self.assertEqual(
            [(gang["strategy"], gang["bundles"][0]["count"]) for gang in problem["gangs"]],
            [("STRICT_PACK", 4)],
        )
        self.refused(["plan", file], "does not say what the cluster has")


class Alone(StatusCase):
    USAGE = ["6.0/8.0 CPU", "0.0/2.0 GPU"]

    def test_what_cannot_start(self):
        for line, message in [
            (tasks({"GPU": 3.0}), "needs GPU 3, and the whole cluster has 2."),
            (tasks({"Disk": 1.0}), "needs Disk 1, and the whole cluster has none."),
            (tasks({"CPU": 3.0}), "needs CPU 3 each, and the cluster has 2 free of 8."),
            (
                "{'GPU': 0.5} * 3 (STRICT_SPREAD): 1+ pending placement groups",
                "needs a node for each of its 3 bundles, and the cluster has 2.",
            ),
        ]:
            plan = self.plan(self.pasted(status(self.USAGE, line)))
            self.assertEqual([unmet["message"] for unmet in plan["unmet"]], [message])
            self.assertEqual(codes(plan["warnings"]), ["assumed"])

    def test_what_totals_hide_is_a_likely_cause_and_no_refusal(self):
        for line, cause in [
            (tasks({"GPU": 2.0}), "needs GPU 2 on one node"),
            (tasks({"GPU": 1.0, "accelerator_type:T4": 0.001}), "accelerator_type:T4"),
            (tasks({"GPU": 1.0, "node:10.0.0.5": 0.001}), "pinned by node:10.0.0.5"),
            (tasks({"CPU": 1.0, "node:__internal_implicit_resource_a:B": 1.0}, 2), "max_replicas"),
            ("{'GPU': 1.0} * 2 (STRICT_SPREAD): 1+ pending placement groups", "spread over nodes"),
        ]:
            plan = self.plan(self.pasted(status(self.USAGE, line)))
            self.assertEqual(plan["unmet"], [])
            self.assertIn(cause, self.finding(plan, "pending-with-room"))

    def test_with_v_each_node_counts_and_none_goes(self):
        plan = self.plan(self.pasted(STATUS), "--demand", "id=big,CPU=10")
        self.assertEqual((plan["launch"], plan["terminate"]), ([], []))
        messages = {unmet["id"]: unmet["message"] for unmet in plan["unmet"]}
        self.assertEqual(messages["big"], "needs CPU 10 on one node, and the largest has 8.")

    def test_a_cluster_of_thousands_of_gpus(self):
        plan = self.plan(self.pasted(status(["4990.0/5000.0 GPU"], tasks({"GPU": 1.0}, 12))))
        self.assertEqual([unmet["count"] for unmet in plan["unmet"]], [2])

    def test_lint_does_not_say_never(self):
        found = self.lint(self.pasted(status(self.USAGE, tasks({"GPU": 3.0}))))
        self.assertEqual({finding["severity"] for finding in found}, {"warning"})

    def test_placement_groups_that_hold_the_room(self):
        usage = ["1.0/4.0 CPU (1.0 used of 4.0 reserved in placement groups)"]
        inside = tasks({"CPU": 1.0}, 5) + " (5+ using placement groups)"
        plan = self.plan(self.pasted(status(usage, tasks({"CPU": 3.0}), inside)))
        self.assertEqual(len(plan["unmet"]), 1)
        self.assertIn("CPU 3 looks free", self.finding(plan, "pending-with-room"))
        self.assertIn("5 ×", self.finding(plan, "held"))


class Beside(StatusCase):
    def usage(self, *words):
        text = self.call("plan", "-o", "status", *words).stdout
        return dict(line.split() for line in text.split("Usage\n")[1].split("\n\n")[0].splitlines())

    def test_usage_is_what_was_pasted_or_unknown(self):
        for pods, used, shown in [(1, 1, "1/4"), (2, 0, "0/8"), (2, 8, "8/8"), (2, 3, "unknown/8")]:
            text = status([f"{used}.0/{4 * pods}.0 CPU"], active=["1 headgroup", f"{pods} w"])
            manifest = self.listed(cluster(group(replicas=pods)))
            self.assertEqual(self.usage(manifest, self.pasted(text)), {"CPU": shown})
        no_status = self.listed(cluster(group(replicas=1)), pod("a"))
        self.assertEqual(self.usage(no_status), {"CPU": "unknown/4"})
        self.assertNotIn("100%", self.call("plan", no_status, "--demand", "CPU=1").stdout)

    def test_pods_of_a_group_that_is_all_idle_have_room(self):
        file = self.listed(
            cluster(group(replicas=1), group("b", replicas=1)), pod("a"), pod("c", "b")
        )
        text = self.pasted(status(["3.0/8.0 CPU"], active=["1 b"], idle=["1 w"]))
        plan = self.plan(file, text, "--demand", "CPU=4")
        self.assertEqual((plan["launch"], plan["terminate"]), ([], []))

    def test_nodes_that_no_autoscaler_named_are_the_replicas(self):
        file = self.listed(cluster(group(replicas=1), enableInTreeAutoscaling=False))
        plan = self.plan(file, self.pasted(status(["4.0/4.0 CPU"], tasks({"CPU": 1.0}))))
        self.assertEqual(counts(plan["launch"]), {"w": 1})
        self.assertIn("autoscaling-off", codes(plan["warnings"]))

    def test_totals_alone_are_of_the_replicas(self):
        text = f"Usage:\n 4.0/4.0 CPU\n 0B/900.00TiB memory\nDemands:\n {tasks({'CPU': 1.0})}\n"
        plan = self.plan(self.listed(cluster(group(replicas=1))), self.pasted(text))
        self.assertEqual(counts(plan["launch"]), {"w": 1})

    def test_a_gang_that_needs_another_pod_is_right_to_wait(self):
        line = "{'CPU': 4.0} * 2 (PACK): 1+ pending placement groups"
        text = status(["0.0/4.0 CPU"], line, active=["1 w"])
        plan = self.plan(self.listed(cluster(group(replicas=1))), self.pasted(text))
        self.assertEqual(counts(plan["launch"]), {"w": 1})
        self.assertNotIn("pending-with-room", codes(plan["warnings"]))

    def test_a_share_that_may_fit_on_no_gpu(self):
        text = status(["0.0/4.0 CPU", "1.2/2.0 GPU"], tasks({"GPU": 0.6}), active=["1 w"])
        plan = self.plan(self.listed(cluster(group("w", GPUS, replicas=1))), self.pasted(text))
        self.assertIn("split over GPUs", self.finding(plan, "pending-with-room"))

    def test_work_that_waits_for_a_pod_that_was_ordered(self):
        text = status(["0B/1.00GiB memory"], tasks({"CPU": 1.0}), active=["1 headgroup"])
        plan = self.plan(self.listed(cluster(group(replicas=1))), self.pasted(text))
        self.assertIn("yet to join", self.finding(plan, "pending-with-room"))

    def test_only_a_recent_failed_launch_holds_a_group_back(self):
        file = self.listed(cluster())
        for failure, words, launch in [
            ("w: Quota (latest_attempt: 00:00:05) - No more.", [], {}),
            ("w: Quota (latest_attempt: 23:59:00)", [], {}),
            ("w: Quota (latest_attempt: 22:00:00)", [], {"w": 1}),
            (
                "w: Quota (latest_attempt: 00:00:05)",
                ["--set", "node_types.w.available=1"],
                {"w": 1},
            ),
            ("w: NodeTerminated (ip: 10.0.0.4)", [], {"w": 1}),
        ]:
            text = status(
                [], tasks({"CPU": 1.0}), active=["1 headgroup"], failures=[failure], time="00:00:10"
            )
            plan = self.plan(file, self.pasted(text), *words)
            self.assertEqual(counts(plan["launch"]), launch, failure)
            self.assertIn(failure[3:], self.finding(plan, "launch-failed"))

    def test_a_groups_accelerator_is_that_of_its_nodes_if_they_agree(self):
        manifest = self.listed(cluster(group("w", GPUS, replicas=2)))
        for kinds, learnt in [(["T4", "T4"], "T4"), (["T4", "L4"], None)]:
            text = status(["0.0/8.0 CPU", "0.0/4.0 GPU"], active=["1 headgroup", "2 w"])
            for number, kind in enumerate(kinds):
                text += f"\nNode: c-w-worker-{number} (w)\n Usage:\n  0.0/4.0 CPU\n  0.0/2.0 GPU\n"
                text += f"  0.0/1.0 accelerator_type:{kind}\n"
            _, worker = self.convert(manifest, self.pasted(text))["node_types"]
            self.assertEqual(worker.get("accelerator_type"), learnt, kinds)


if __name__ == "__main__":
    unittest.main()
