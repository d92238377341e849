"""The output for people. The pages under docs/ hold whole examples."""

import json
import re
import unittest

from support import TYPES, Case


class Text(Case):
    def shown(self, text, *words):
        return re.sub(" +", " ", self.text("plan", self.save(text), *words))

    def test_nothing_to_do(self):
        self.assertEqual(self.shown(TYPES), "Nothing to do.\n")
        text = self.shown(TYPES + "nodes: [{id: n, type: w}]", "--demand", "CPU=1")
        self.assertIn("Nothing to do: the waiting work fits", text)
        self.assertIn("1 existing w CPU 25%", text)

    def test_nothing_to_do_never_hides_a_stuck_node(self):
        for node, phrase in (
            ("state: failed, message: no disk", "n7 w failed: no disk"),
            ("state: pending", "n7 w pending"),
            ("state: draining", "n7 w draining"),
        ):
            text = self.shown(TYPES + f"nodes: [{{id: n7, type: w, {node}}}]")
            self.assertNotIn("Nothing to do", text)
            self.assertIn(phrase, text)
        self.assertIn(
            "2 nodes are still pending", self.shown(TYPES, "--set=node_types.w.ordered=2")
        )

    def test_what_demand_waits_on(self):
        problem = """
node_types: [{name: w, resources: {CPU: 4}, max: 5}]
nodes:
  - {id: r, type: w, used: {CPU: 1}}
  - {id: p, type: w, state: pending}
  - {id: f, type: w, state: failed}
  - {id: g, type: w, state: failed}
demands: [{id: a, resources: {CPU: 3}, count: 4}, {id: b, resources: {CPU: 3, GPU: 0}}]
"""
        text = self.shown(problem, "-o", "status")
        self.assertIn("w 1 - 1 - 2\n", text)
        self.assertIn("CPU 1/4\n", text)
        self.assertIn(
            "a 4 × CPU 3 1 on pending nodes, 1 on new nodes, 2 unmet [at_limit]; "
            "would fit on failed node f and 1 more\n b 1 × CPU 3 1 on running nodes\n",
            text,
        )
        self.assertIn("Prices are estimated", self.shown(problem))

    def test_only_a_list_past_its_limit_shares_rows(self):
        demands = [{"id": f"w{i}", "resources": {"CPU": 1}} for i in range(41)]
        text = self.shown(f"{TYPES}demands: {json.dumps(demands[:40])}", "-ostatus")
        self.assertIn("w39 1 × CPU 1", text)
        text = self.shown(f"{TYPES}demands: {json.dumps(demands)}", "-ostatus")
        self.assertIn("w0 and 40 like it 41 × CPU 1", text)
        self.assertIn("lists every name", text)

    def test_what_is_stuck_comes_first(self):
        text = self.shown(TYPES, "--demand=CPU=1", "--demand=CPU=9")
        self.assertEqual(re.findall(r"^\w.*", text, re.M)[:3], ["Unmet", "Launch", "Cost"])
        self.assertIn("0.00/month now, 730.00/month after.", text)

    def test_small_prices_keep_their_digits(self):
        for price in ("0.0042", "0.000031"):
            words = f"--set=node_types.w.price={price}", "--demand=CPU=1"
            self.assertIn(f"+{price}/h", self.shown(TYPES, *words))
            self.assertIn(f"from empty {price}/h", self.shown(TYPES, *words, "--from-empty"))

    def test_removal_and_what_is_kept(self):
        text = self.shown(
            TYPES
            + "policy: {idle_timeout_s: 60}\n"
            + "nodes: [{id: a, type: w, idle_s: 9000}, {id: b, type: w, idle_s: 15}]"
        )
        self.assertIn("Remove\n a w idle for 2.5 h -1.00/h\n", text)
        self.assertIn("2.00/h now, 1.00/h after.", text)
        self.assertIn("b w its idle timeout has not run out [not_yet]", text)
        self.assertIn("runs out in 45 s", text)

    def test_long_lists_say_what_they_leave_out_but_actions_are_whole(self):
        nodes = [{"id": f"n{i}", "type": "w", "idle_s": 1, "outdated": True} for i in range(50)]
        demands = [{"resources": {"CPU": 5 + i}} for i in range(45)]
        text = self.shown(f"{TYPES}nodes: {json.dumps(nodes)}\ndemands: {json.dumps(demands)}")
        ids = " ".join(sorted(node["id"] for node in nodes))
        batch = re.search(r"50 × w outdated -50.00/h (.*)", text).group(1)
        self.assertEqual(" ".join(sorted(batch.split())), ids)
        self.assertIn("and 5 more, which -o json lists", text)

    def test_names_stay_text(self):
        name = 'a"</script>\x1b[2J\x9b\u202e\n\t%s\\'
        problem = {
            "revision": name,
            "node_types": [{"name": name, "resources": {name: 1}, "accelerator_type": name}],
            "nodes": [{"id": name, "type": name, "state": "failed", "message": name}],
            "demands": [
                {"id": name, "resources": {name: 1}},
                {"resources": {name: 2}, "selector": {name: name}},
            ],
        }
        saved = self.save(problem, "p.json")
        self.assertEqual(self.plan(saved)["launch"], [{"type": name, "count": 1}])
        for words in (
            ["plan", saved],
            ["plan", saved, "-o", "json"],
            ["convert", saved],
            ["verify", saved, self.save({"launch": [{"type": name + "x", "count": 1}]}, "q.json")],
            ["convert", self.save({name: 1}, "r.json")],
            ["convert", name.replace("/", "")],
            [name.replace("\u202e", "")],
        ):
            done = self.call(*words)
            self.assertIn("[2J", done.stdout + done.stderr)
            self.assertNotRegex(done.stdout + done.stderr, "[\x1b\x9b\u202e\t]")


if __name__ == "__main__":
    unittest.main()
