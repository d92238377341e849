import json
import os
import pty
import random
import re
import select
import signal
import subprocess
import unittest

from support import PROGRAM, ROOT, TYPES, VERSION_1, Case


class Usage(Case):
    def test_help_and_version(self):
        self.assertRegex(self.text("--version"), r"^scaleplan \d+\.\d+\.\d+\n$")
        self.assertEqual(self.text("help", "plan"), self.text("plan", "-h"))

    def test_the_manual_has_every_command_and_option(self):
        commands = re.findall(r"^  (\w+) +[A-Z]", self.text("--help"), re.M)
        self.assertIn("convert", commands)
        helps = "".join(self.text(command, "--help") for command in commands)
        for page in ("docs/cli.md", "docs/scaleplan.1"):
            text = (ROOT / page).read_text(encoding="utf-8").replace("\\-", "-")
            for word in {*commands, *re.findall(r"--[a-z-]+", helps)}:
                self.assertTrue(word in text, f"{page} lacks {word}")

    def test_mistakes(self):
        name = self.save(TYPES)
        for words, phrase in (
            ([], "Usage"),
            (["paln", name], "Did you mean plan?"),
            ([name], "scaleplan plan FILE"),
            (["savings", name], "--from-empty"),
            (["plan"], "too few"),
            (["verify", name], "PLAN"),
            (["plan", name, "--efort=fast"], "Did you mean --effort?"),
            (["plan", name, "-x"], "unknown option -x"),
            (["plan", name, "--stats=1"], "takes no value"),
            (["plan", name, "--effort"], "needs a value"),
            (["plan", name, "--effort", "max"], "thorough"),
            (["plan", name, "-o", "plan.json"], "> FILE"),
            (["plan", name, "--time-limit", "1m"], "seconds"),
            (["plan", name, "--time-limit", "-1"], "seconds"),
            (["schema", "node"], "tracker"),
        ):
            self.refused(words, phrase)

    def test_a_full_disk_is_an_error(self):
        with open("/dev/full", "w") as full:
            done = self.call("convert", self.save(TYPES), stdout=full)
        self.assertEqual(done.returncode, 2)
        self.assertIn("cannot be written", done.stderr)


class Specs(Case):
    def added(self, option, spec):
        problem = self.convert(self.save(TYPES + "nodes: [{id: n, type: w}]"), f"--{option}", spec)
        return problem[f"{option}s"]

    def test_a_demand(self):
        spec = (
            "id=a, GPU=0.5,memory=1Ki,resources.count=2,count=3,accelerator_type=A|B,priority=-1,"
            "selector.k8s.io/zone=a|b,selector.spot!=yes,toleration=gpu=1,tolerations=*,"
        )
        expected = {
            "id": "a",
            "resources": {"GPU": 0.5, "memory": 1024, "count": 2},
            "count": 3,
            "accelerator_type": ["A", "B"],
            "selector": {"k8s.io/zone": ["a", "b"], "spot": {"not": ["yes"]}},
            "tolerations": [{"key": "gpu", "value": "1"}, {}],
            "priority": -1,
        }
        self.assertEqual(self.added("demand", spec), [expected])
        self.assertEqual(self.added("floor", json.dumps(expected)), [expected])

    def test_a_gang(self):
        bundles = [
            {"id": "t.0", "resources": {"GPU": 8}, "count": 2},
            {"id": "t.1", "resources": {"CPU": 4}},
        ]
        expected = {"id": "t", "strategy": "SPREAD", "bundles": bundles, "placed": ["n"]}
        for spec in (
            "id=t,strategy=spread,placed=n;GPU=8,count=2;CPU=4",
            "GPU=8,count=2,strategy=SPREAD;CPU=4,id=t,placed=n;",
        ):
            self.assertEqual(self.added("gang", spec), [expected])

    def test_mistakes(self):
        for spec, phrase in (
            ("", "is empty"),
            ("GPU", "NAME=VALUE"),
            ("CPU=0,5", "point in decimals"),
            ("CPU=1,CPU=2", "repeated"),
            ("CPU=lots", "lots"),
            ("GPU=1.5", "whole"),
            ("count=x", "not a number"),
            ("selector=a", "selector.zone=a"),
            ("strategy=PACK", "--gang"),
            ("{count: [", "YAML"),
        ):
            self.refused(["convert", self.save(TYPES), "--demand", spec], f"'{spec}'", phrase)

    def test_a_gang_needs_a_bundle(self):
        for spec in ("", ";", "id=train,strategy=PACK"):
            self.refused(["convert", self.save(TYPES), "--gang", spec], "has no bundle")

    def test_rays_spellings_of_a_demand(self):
        for spec in (
            "GPU = 1 , count = 2 ",
            "{'GPU': 1.0}: 2+",
            "{'GPU': 1.0}: 2+ pending tasks/actors",
            "{'GPU': 1.0}: 2 from request_resources()",
        ):
            (found,) = self.added("demand", spec)
            self.assertEqual((found["resources"], found["count"]), ({"GPU": 1}, 2), spec)
        (found,) = self.added("demand", "{resources: {A: 1}, num_cpus: 2, memory: 1Ki}")
        self.assertEqual(found["resources"], {"A": 1, "CPU": 2, "memory": 1024})

    def test_rays_spellings_of_a_gang(self):
        shapes = "{'GPU': 1.0} * 2, {'CPU': 4.0} * 1"
        for end, strategy in (
            ("", "PACK"),
            (" (STRICT_SPREAD)", "STRICT_SPREAD"),
            (" (SPREAD): 1+ pending placement groups", "SPREAD"),
        ):
            (gang,) = self.added("gang", shapes + end)
            bundles = [(each["resources"], each.get("count", 1)) for each in gang["bundles"]]
            self.assertEqual(bundles, [({"GPU": 1}, 2), ({"CPU": 4}, 1)])
            self.assertEqual(gang.get("strategy", "PACK"), strategy)

    def test_slips_in_what_is_pasted_from_ray(self):
        for option, spec, phrase in (
            ("demand", "{'GPU': 1.0} * 2 (PACK)", "use --gang"),
            ("demand", "{'CPU': 1, num_cpus: 2}", "CPU is repeated"),
            ("demand", "{'GPU': 1, count: 3} * 2", "count is repeated"),
            ("demand", "{'GPU': 1", "YAML"),
            ("demand", 'num_cpus=1, resources={"CPU": 2, "A": 1}', "CPU is repeated"),
            ("demand", "resources=4", "cannot be given whole"),
            ("demand", "=1", "NAME=VALUE"),
            ("demand", "CPU=1,count=1,count=2", "count is repeated"),
            ("gang", "bundles=2", "cannot be given whole"),
            ("gang", "{'GPU': 1.0} * 2 (PACK): 3+ pending placement groups", "must be one gang"),
            ("gang", "{'GPU': 1.0} * 2 PACK", "must be one gang"),
            ("gang", "{'GPU': 1.0} * 2 (PACK", "must be one gang"),
            ("gang", "{'GPU': 1.0} * 2, {'CPU': 1", "must be one gang"),
            ("gang", "{'GPU': [1} * 2", "YAML"),
        ):
            self.refused(["convert", self.save(TYPES), f"--{option}", spec], phrase)


class Assignments(Case):
    PROBLEM = """
node_types:
  - {name: m5, resources: {CPU: 1}, replica_resources: {a: 1}}
  - {name: m5.max, resources: {CPU: 2, GPU: 2}, labels: {a: b, c: d}, max: 3}
nodes: [{id: n, type: m5.max, used: {CPU: 1, GPU: [0, 1]}}]
demands: [{count: 1}]
policy: {limits: {CPU: 5, GPU: 0}}
"""

    def test_paths(self):
        for assignment, path, expected in (
            ("policy.max_nodes=7", ["policy", "max_nodes"], 7),
            ("idle_timeout_s = 30", ["policy", "idle_timeout_s"], 30),
            ("node_types.m5.max.max=9", ["node_types", 1, "max"], 9),
            ("node_types.m5.max=9", ["node_types", 0, "max"], 9),
            ("node_types[m5].max=9", ["node_types", 0, "max"], 9),
            ("node_types[1].resources={a: 1}", ["node_types", 1, "resources"], {"a": 1}),
            ("node_types.*.min=1", ["node_types", 1, "min"], 1),
            ("node_types.0.labels.k8s.io/a=x=y", ["node_types", 0, "labels"], {"k8s.io/a": "x=y"}),
            ("demands.d0.count=4", ["demands", 0, "count"], 4),
            ("demands.d0.count=null", ["demands", 0], {"id": "d0"}),
            ("demands=[]", ["demands"], []),
            ("policy.limits.CPU=null", ["policy", "limits"], {"GPU": 0}),
            ("nodes.n.used.CPU=null", ["nodes", 0, "used"], {"GPU": [0, 1]}),
            ("node_types.*.labels.a=null", ["node_types", 1, "labels"], {"c": "d"}),
            ("node_types.m5.replica_resources.a=~", ["node_types", 0, "replica_resources"], {}),
        ):
            with self.subTest(assignment):
                found = self.convert(self.save(self.PROBLEM), "--set", assignment)
                for step in path:
                    found = found[step]
                self.assertEqual(found, expected)

    def test_mistakes(self):
        for assignment, phrase in (
            ("policy.max_nodes", "PATH=VALUE"),
            ("policy.max_nodes=", "null unsets"),
            ("policy.max_node=1", "Did you mean max_nodes?"),
            ("policy.max_nodes=x", "not a number"),
            ("policy.max_nodes.x=1", "set whole"),
            ("node_types.M5.min=1", "Did you mean m5?"),
            ("node_types[9].min=1", 'no entry "9"'),
            ("nodes.n=1", "one of its fields"),
            ("revision=[", "YAML"),
        ):
            self.refused(
                ["convert", self.save(self.PROBLEM), "--set", assignment], assignment, phrase
            )


class Planning(Case):
    def test_the_json_has_every_field_of_the_format(self):
        plan = self.plan(self.save(TYPES))
        self.assertTrue(plan.pop("digest"))
        lists = ("launch", "terminate", "drain", "placements", "floor_placements", "unmet", "kept")
        cost = {"launch": 0, "lower_bound": 0, "before": 0, "after": 0, "estimated": False}
        rest = {"targets": {}, "warnings": [], "cost": cost, "next_change_s": None}
        self.assertEqual(plan, {"version": 1, "revision": None, **dict.fromkeys(lists, []), **rest})

    def test_unmet_demand_fails_only_on_request(self):
        words = ["plan", self.save(TYPES), "--fail-on-unmet", "--demand"]
        self.assertEqual(self.call(*words, "CPU=4").returncode, 0)
        self.assertEqual(self.call(*words, "CPU=5").returncode, 1)
        self.assertIn("too_large", self.text("plan", "p.yaml", "--demand", "CPU=5"))

    def test_stats(self):
        done = self.call("plan", self.save(TYPES), "--stats")
        self.assertGreater(json.loads(done.stderr)["solve_s"], 0)

    def test_verify(self):
        problem = self.save(TYPES + "demands: [{resources: {CPU: 3}, count: 2}]")
        plan = self.plan(problem, "--time-limit", "0")
        self.assertIn("no rule", self.text("verify", problem, "-", input=json.dumps(plan)))
        plan["launch"][0]["count"] = 1
        done = self.call("verify", problem, self.save(plan, "plan.json"), "-o", "json")
        self.assertEqual(done.returncode, 1)
        self.assertIn(
            json.loads(done.stdout)[0]["code"], self.call("verify", problem, "plan.json").stdout
        )

    def test_a_short_run_shows_no_progress_on_a_terminal(self):
        ours, theirs = pty.openpty()
        self.addCleanup(os.close, ours)
        done = self.call("plan", self.save(TYPES), stderr=theirs, stdin=subprocess.DEVNULL)
        os.write(theirs, b"end")
        os.close(theirs)
        self.assertEqual((done.returncode, os.read(ours, 100)), (0, b"end"))

    def test_a_long_run_shows_progress_and_ctrl_c_takes_its_best_plan(self):
        pick = random.Random(1).randint
        types = [
            {
                "name": f"t{i}",
                "price": pick(80, 120),
                "resources": {r: pick(80, 120) for r in "abc"},
            }
            for i in range(60)
        ]
        demands = [{"resources": {r: pick(5, 45) for r in "abc"}, "count": 3} for _ in range(400)]
        problem = self.save({"node_types": types, "demands": demands}, "p.json")
        ours, theirs = pty.openpty()
        self.addCleanup(os.close, ours)
        self.addCleanup(os.close, theirs)
        words = [PROGRAM, "plan", problem, "--effort", "thorough", "-o", "json"]
        with subprocess.Popen(words, cwd=self.folder, stdout=subprocess.PIPE, stderr=theirs) as run:
            ready = select.select([ours, run.stdout], [], [])[0]
            run.send_signal(signal.SIGINT if ours in ready else 0)
            plan = json.load(run.stdout)
        self.assertIn(b"Searching for", os.read(ours, 4096) if ours in ready else b"")
        self.assertEqual((run.returncode, plan.get("stopped"), plan["unmet"]), (0, True, []))


class State(Case):
    PROBLEM = TYPES + "policy: {idle_timeout_s: 60}\nnodes: [{id: n1, type: w, idle_s: 0}]"

    def removed(self, now):
        plan = self.plan(self.save(self.PROBLEM), "--state", "state.json", "--now", str(now))
        return [entry["node"] for entry in plan["terminate"]]

    def test_idle_time_is_kept_between_runs(self):
        self.assertEqual([self.removed(now) for now in (1000, 1059, 1060)], [[], [], ["n1"]])
        self.assertEqual(sorted(os.listdir(self.folder)), ["p.yaml", "state.json"])

    def test_an_empty_file_starts_afresh(self):
        self.save("", "state.json")
        self.assertEqual(self.removed(1000), [])

    def test_a_tracker_of_version_1(self):
        self.save((VERSION_1 / "tracker.json").read_text(), "state.json")
        self.assertEqual(self.removed(1700000110), ["n1"])

    def test_the_file_is_replaced_and_keeps_its_link_and_mode(self):
        real = self.folder / self.save("", "real.json")
        real.chmod(0o640)
        (self.folder / "state.json").symlink_to(real)
        with real.open() as before:
            self.removed(1000)
            self.assertEqual(before.read(), "")
        self.assertEqual(json.loads(real.read_text())["time_s"], 1000)
        self.assertEqual(real.stat().st_mode & 0o777, 0o640)

    def test_another_file_is_not_overwritten(self):
        name = self.save(self.PROBLEM)
        self.refused(["plan", name, "--state", name], "not a saved tracker")
        self.assertEqual((self.folder / name).read_text(), self.PROBLEM)
        self.refused(["plan", name, "--state", "absent/state.json"], "cannot be written")
        self.refused(["plan", name, "--state", "-"], "--state")
        os.mkfifo(self.folder / "pipe")
        self.refused(["plan", name, "--state", "pipe"], "not a regular file")


if __name__ == "__main__":
    unittest.main()
