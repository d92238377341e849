"""`simulate`, price lists and `plan --from-empty`."""

import json
import os
import pty
import subprocess
import unittest

from support import PROGRAM, Case

# One node costs 1 a second.
CLUSTER = {
    "policy": {"idle_timeout_s": 100},
    "node_types": [{"name": "w", "price": 3600, "resources": {"CPU": 4}}],
}
TRACE = "submit_s,duration_s,CPU\n0,100,4\n300,100,4\n"
PRICES = """name,arch,vcpu,memory_mib,gpus,gpu_model,usd_per_hour
m.small,amd64,2,8192,0,,0.096
m.arm,arm64,2,8192,0,,0.077
g.one,amd64,4,16384,1,A10G,1.006
"""


class Commands(Case):
    def setUp(self):
        super().setUp()
        self.save(CLUSTER, "cluster.json")
        self.save(TRACE, "trace.csv")
        self.save(PRICES, "prices.csv")

    def json(self, line, **options):
        return json.loads(self.text(*line.split(), "-o", "json", **options))

    def refuses(self, line, message):
        self.refused(line.split(), message)

    def test_summary(self):
        run = self.json("simulate cluster.json - --boot-s 20 --interval-s 5", input=TRACE)
        self.assertEqual(run["cost"], 2 * (20 + 100 + 100))
        self.assertEqual(run["wait_s"], {"mean": 20, "p50": 20, "p99": 20, "max": 20})
        counts = [run[name] for name in ("launches", "terminations", "finished", "unfinished")]
        self.assertEqual(counts, [2, 2, 2, 0])

    def test_until(self):
        run = self.json("simulate cluster.json trace.csv --until-s 320")
        self.assertEqual((run["cost"], run["unfinished"]), (260 + 20, 1))
        self.assertEqual(run["unmet"][0]["reason"], "waiting")

    def test_sweeps_multiply(self):
        runs = self.json(
            "simulate cluster.json - --sweep idle_timeout_s=30,300 --sweep boot-s=0,50", input=TRACE
        )
        self.assertEqual(
            [(run["name"], run["cost"], run["wait_s"]["mean"]) for run in runs],
            [
                ("idle_timeout_s=30 boot-s=0", 2 * 140, 10),
                ("idle_timeout_s=30 boot-s=50", 2 * 180, 50),
                ("idle_timeout_s=300 boot-s=0", 700, 5),
                ("idle_timeout_s=300 boot-s=50", 700, 25),
            ],
        )

    def test_sweep_of_a_type(self):
        runs = self.json("simulate cluster.json trace.csv --sweep node_types.w.price=3600,7200")
        self.assertEqual([run["cost"] for run in runs], [520, 1040])

    def test_a_sweep_of_one_value_is_a_list(self):
        runs = self.json("simulate cluster.json trace.csv --sweep boot_s=60")
        self.assertEqual([run["cost"] for run in runs], [520])

    def test_notes(self):
        words = ["simulate", "cluster.json", "trace.csv"]
        self.assertNotIn("Notes", self.text(*words))
        self.assertIn("never removed", self.text(*words, "--set", "idle_timeout_s=null"))
        self.assertIn("were left out", self.text(*words, "--set", "demands=[{count: 1}]"))

    def test_bad_usage(self):
        simulate = "simulate cluster.json trace.csv "
        self.refuses("simulate cluster.json", "too few arguments")
        self.refuses("simulate cluster.json absent.csv", "absent.csv: it cannot be read")
        self.refuses("simulate cluster.json .", "it cannot be read")
        self.refuses(simulate + "--boot-s soon", "boot_s: 'soon'")
        self.refuses(simulate + "--sweep idle_timeout_s", "--sweep takes a name and its values")
        self.refuses(simulate + "--sweep idle_timout_s=1,2", "idle_timeout_s")
        self.refuses(
            simulate + "--sweep idle_timeout_s=1,,2", "--sweep takes a name and its values"
        )
        self.refuses(simulate + "--sweep seed=" + ",".join("1" * 65), "at most 64 runs")
        self.refuses(simulate + "--sweep seed=1,2 --sweep seed=3", "names seed twice")
        self.refuses(simulate + "--seed 1.5", "Give a whole number")
        self.refuses(simulate + "--report -", "the path of a file")
        self.refuses(simulate + "--now noon", "--now takes seconds")
        self.refuses("simulate - -", "only once")
        self.refuses("simulate trace.csv cluster.json", "a trace of jobs goes last")
        self.refuses(simulate + "--demand CPU=1", "from the trace")
        self.refuses(simulate + "--report absent/page.html", "it cannot be written")

    def test_a_long_run_shows_progress_on_a_terminal(self):
        self.save("submit_s,duration_s,CPU\n0,1e11,4\n", "long.csv")
        ours, theirs = pty.openpty()
        words = ["simulate", "cluster.json", "long.csv", "--interruptions-per-hour", "1"]
        with subprocess.Popen([PROGRAM, *words], cwd=self.folder, stderr=theirs) as run:
            os.close(theirs)
            shown = os.read(ours, 200)
            run.kill()
        os.close(ours)
        self.assertIn(b"Run 1 of 1: 0 of 1 finished", shown)

    def test_price_list(self):
        types = self.json("convert prices.csv")["node_types"]
        self.assertEqual(len(types), 3)
        self.assertEqual(
            types[2],
            {
                "name": "g.one",
                "price": 1.006,
                "resources": {"CPU": 4, "memory": 16 << 30, "GPU": 1},
                "accelerator_type": "A10G",
                "labels": {
                    "kubernetes.io/arch": "amd64",
                    "node.kubernetes.io/instance-type": "g.one",
                },
            },
        )

    def test_price_list_from_a_spreadsheet(self):
        self.save(
            "\ufeffPrices\r\n"
            + PRICES.replace(",", ";").replace("0.0", "0,0").replace("1.0", "1,0"),
            "saved.csv",
        )
        self.assertEqual(self.json("convert saved.csv"), self.json("convert prices.csv"))

    def test_prices_in_any_locale(self):
        for text in [
            'name,cpu,price\na,1,"0,192"\nb,2,"1,006"',
            "name;cpu;price\na;1;0,192 €\nb;2;1,006\u00a0€",
            "name\tcpu\tprice\na\t1\t£0.192\nb\t2\t$ 1.006",
        ]:
            types = self.json("convert -", input=text)["node_types"]
            self.assertEqual([kind["price"] for kind in types], [0.192, 1.006], text)

    def test_versions_and_lists_are_labels(self):
        text = 'name,cpu,price,driver,zones\na,1,0.192,535.104.05,"1,2"\nb,2,1.006,550.54,"1,2,3"'
        types = self.json("convert -", input=text)["node_types"]
        self.assertEqual([kind["price"] for kind in types], [0.192, 1.006])
        del types[0]["labels"]["node.kubernetes.io/instance-type"]
        self.assertEqual(types[0]["labels"], {"driver": "535.104.05", "zones": "1,2"})

    def test_a_price_list_may_give_idle_timeouts(self):
        self.save("name,cpu,price,Idle timeout (s)\nw,4,3600,100", "timed.csv")
        self.assertEqual(self.json("simulate timed.csv trace.csv")["cost"], 520)

    def test_a_filter_may_hold_spaces(self):
        self.save(PRICES.replace("A10G", "RTX 4090"), "prices.csv")
        types = self.convert("prices.csv", "--where", "arch=amd64, gpu_model=RTX 4090")
        self.assertEqual([kind["name"] for kind in types["node_types"]], ["g.one"])

    def test_reserve_and_filter(self):
        types = self.json(
            "convert prices.csv --reserve cpu=100m,memory=25% --where arch=amd64,name=m.*|x"
        )["node_types"]
        self.assertEqual([kind["resources"] for kind in types], [{"CPU": 1.9, "memory": 6 << 30}])
        plan = self.json("plan prices.csv --reserve CPU=0.1 --demand CPU=1,count=2")
        self.assertEqual(plan["launch"], [{"type": "m.arm", "count": 2}])

    def test_bad_price_lists(self):
        self.refuses("convert prices.csv --reserve CPU", "has no value")
        self.refuses("convert prices.csv --reserve CPU=100%", "has no amount")
        self.refuses("convert prices.csv --reserve disk=1", "no column of disk")
        self.refuses("convert prices.csv --where zone=a", "no column 'zone'")
        self.refuses("convert prices.csv --where arch=z80", "no row matches")
        for old, new, message in [
            ("0.077", "ask", "bad.csv:3: usd_per_hour: 'ask' is not a number"),
            ("m.arm", "m.small", "m.small"),
            ("0.077", "-1", "bad.csv:3: "),
            ("gpus", "price", "bad.csv:1: the columns 'price' and 'usd_per_hour' give the same"),
            ("usd_per_hour", "dollars", "no row names the columns name and price"),
            ("4,16384", "four,16384", "bad.csv:4: vcpu: 'four'"),
        ]:
            self.save(PRICES.replace(old, new), "bad.csv")
            self.refuses("convert bad.csv", message)

    def from_empty(self, nodes, **rest):
        types = [
            {"name": "small", "price": 1, "resources": {"CPU": 4}},
            {"name": "big", "price": 5, "resources": {"CPU": 16}, "ordered": 3},
            {"name": "gpu", "price": 9, "resources": {"GPU": 2}, "taints": [{"key": "gpu"}]},
            {"name": "gpu-1", "price": 4, "resources": {"GPU": 1}, "taints": [{"key": "gpu"}]},
        ]
        self.save({"node_types": types, "nodes": nodes, **rest}, "today.json")
        plan = self.json("plan today.json --from-empty")
        self.assertEqual(plan["unmet"], [])
        return plan["cost"]["before"], plan["cost"]["after"]

    def test_from_empty_repacks_workloads(self):
        work = [
            {"id": "web", "resources": {"CPU": 2}},
            {"id": "log", "resources": {"CPU": 1}, "daemon": True},
        ]
        nodes = [{"id": name, "type": "big", "workloads": work} for name in "abc"]
        waiting = [{"id": "web", "resources": {"CPU": 2}}]
        self.assertEqual(self.from_empty(nodes, demands=waiting, policy={"max_launch": 1}), (15, 2))
        self.assertIn(
            "costs 15.00/h, and the cheapest found from empty 2.00/h: 87% less",
            self.text("plan", "today.json", "--from-empty"),
        )
        work[0]["max_per_node"] = 1
        self.assertEqual(self.from_empty(nodes), (15, 3))

    def test_from_empty_has_no_patch(self):
        self.refuses("plan cluster.json --from-empty -o patch", "has no patch")

    def test_from_empty_keeps_totals_together(self):
        for node, after in [
            ({"type": "big", "used": {"CPU": 3}}, 1),
            ({"type": "big", "used": {"CPU": 5}}, 5),
            ({"type": "big"}, 5),
            ({"type": "big", "idle_s": 0}, 0),
            ({"type": "big", "idle_s": 0, "head": True}, 5),
            ({"type": "gpu", "used": {"GPU": [0.3, 0]}}, 4),
            ({"type": "gpu", "used": {"GPU": [0.6, 0.6]}}, 9),
        ]:
            self.assertEqual(self.from_empty([{"id": "a", **node}])[1], after, node)


def ran(start="10:00:00", end="10:01:40"):
    times = {"startedAt": f"2025-01-01T{start}Z", "finishedAt": f"2025-01-01T{end}Z"}
    return {"state": {"terminated": times}}


def finished(name="p", cpu=4, statuses=None, **spec):
    spec["containers"] = [{"name": "c", "resources": {"requests": {"cpu": cpu}}}]
    return {
        "apiVersion": "v1",
        "kind": "Pod",
        "metadata": {"name": name, "creationTimestamp": "2025-01-01T10:00:00Z"},
        "spec": spec,
        "status": {"phase": "Succeeded", "containerStatuses": statuses or [ran()]},
    }


class FinishedPods(Case):
    # A node boots in 20 s and goes as soon as it is idle. One of `a` costs 1 a second.
    TYPES = [
        {"name": "a", "price": 3600, "resources": {"CPU": 4}, "labels": {"disk": "hdd"}, "max": 1},
        {"name": "b", "price": 7200, "resources": {"CPU": 4}, "labels": {"disk": "ssd"}},
    ]

    def words(self, trace, types=TYPES):
        cluster = self.save({"policy": {"idle_timeout_s": 0}, "node_types": types}, "cluster.json")
        return ["simulate", cluster, self.save(trace, "pods.yaml"), "--boot-s=20", "--interval-s=5"]

    def listed(self, *pods):
        return {"kind": "List", "items": pods}

    def replay(self, trace, **more):
        return json.loads(self.text(*self.words(trace, **more), "-o", "json"))

    def test_pods_may_be_documents_of_their_own(self):
        pods = [finished("p", 2), finished("q", 2)]
        run = self.replay("".join(f"---\n{json.dumps(pod)}\n" for pod in pods))
        self.assertEqual((run["finished"], run["cost"]), (2, 20 + 100))

    def test_containers_that_never_started_add_no_time(self):
        failed = ran(end="10:00:05")
        failed["state"]["terminated"]["startedAt"] = "1970-01-01T00:00:00Z"
        statuses = [failed, {"state": {"waiting": {}}}, ran()]
        self.assertEqual(self.replay(self.listed(finished(statuses=statuses)))["cost"], 20 + 100)

    def test_a_selector_holds_if_some_type_has_its_label(self):
        run = self.replay(self.listed(finished(nodeSelector={"disk": "ssd", "team": "x"})))
        self.assertEqual(run["cost"], 2 * (20 + 100))
        self.assertIn("label team", str(run["ignored"]))
        self.assertNotIn("disk", str(run["ignored"]))

    def test_the_higher_priority_starts_first(self):
        short, long = {"statuses": [ran(end="10:00:10")]}, {"statuses": [ran()]}
        for first, second, wait_s in ((short, long, 10), (long, short, 100)):
            pods = finished("low", priority=0, **second), finished("high", priority=5, **first)
            run = self.replay(self.listed(*pods), types=self.TYPES[:1])
            self.assertEqual(run["wait_s"]["max"], 20 + wait_s)

    def test_rules_between_pods_are_left_out_and_named(self):
        rule = {"topologyKey": "kubernetes.io/hostname", "labelSelector": {}}
        required = {"requiredDuringSchedulingIgnoredDuringExecution": [rule]}
        for spec in (
            {"affinity": {"podAntiAffinity": required}},
            {"affinity": {"podAffinity": required}},
            {"topologySpreadConstraints": [rule | {"maxSkew": 1}]},
        ):
            run = self.replay(self.listed(finished("p", 2, **spec), finished("q", 2, **spec)))
            self.assertEqual((run["finished"], run["launches"]), (2, 1))
            self.assertIn("affinities between Pods", str(run["ignored"]))

    def test_mistakes(self):
        undated, running = finished(), finished()
        del undated["metadata"]["creationTimestamp"]
        running["status"]["phase"] = "Running"
        term = {"matchExpressions": [{"key": "disk", "operator": "Within", "values": ["ssd"]}]}
        required = {"requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": [term]}}
        for pod, phrase in (
            (undated, "creationTimestamp"),
            (running, "no Pod that ran and finished"),
            (finished(cpu="lots"), "cpu"),
            (finished(priority="high"), "priority"),
            (finished(affinity={"nodeAffinity": required}), "operator"),
        ):
            self.refused(self.words(self.listed(pod)), "pods.yaml", phrase)


if __name__ == "__main__":
    unittest.main()
