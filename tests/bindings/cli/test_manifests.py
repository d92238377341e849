"""Manifests as kubectl reads them, folders of them, and --strict."""

import json
import unittest

from support import TYPES, Case


def deployment(replicas="1", requests="{cpu: 1}", name="web", more=""):
    return f"""apiVersion: apps/v1
kind: Deployment
metadata: {{name: {name}}}
spec:
  replicas: {replicas}
  template:
    spec:
      containers: [{{name: c, resources: {{requests: {requests}}}}}]
      {more}
"""


def pod_json(name, requests, message="fine"):
    return f"""{{"kind": "Pod", "metadata": {{"name": "{name}", "uid": "{name}"}},
 "spec": {{"containers": [{{"resources": {{"requests": {requests}}}}}], "nodeSelector": {{}},
  "tolerations": [{{"key": "{message}", "operator": "Exists"}}]}}}}"""


class Manifests(Case):
    def demands(self, text, name="m.yaml"):
        done = self.call("convert", self.save(TYPES), self.save(text, name))
        self.assertEqual(done.stderr.count("[repeated-key]"), len(self.warnings(text, name)))
        return json.loads(done.stdout)["demands"]

    def warnings(self, text, name="m.yaml"):
        found = self.plan(self.save(TYPES), self.save(text, name))["warnings"]
        return [(warning["code"], warning.get("line")) for warning in found]

    def test_numbers_are_yaml_1_1(self):
        for text, count in {"010": 8, "0x1F": 31, "0b11": 3, "1_000": 1000, "09": 9}.items():
            self.assertEqual(self.demands(deployment(text))[0]["count"], count)
        for text, cpu in {"010": 8, "'010'": 10, "010m": 0.01}.items():
            demand = self.demands(deployment(requests=f"{{cpu: {text}}}"))[0]
            self.assertEqual(demand["resources"]["CPU"], cpu)

    def test_problem_files_keep_their_own_rules(self):
        text = TYPES + "demands: [{count: 010, resources: {CPU: 3, <<: {CPU: 1}}}]"
        demand = self.convert(self.save(text))["demands"][0]
        self.assertEqual((demand["count"], demand["resources"]), (10, {"CPU": 3}))
        self.refused(["plan", self.save(TYPES + TYPES + "---\n" + deployment())], "repeated")
        self.refused(
            ["plan", self.save('{"nodes": [{"id": "a", "id": "b"}]}', "p.json")], "repeated"
        )
        self.refused(["plan", self.save('{"revision": "\\u0000"}', "p.json")], "\\u0000")

    def test_the_last_of_a_repeated_key_is_taken_with_a_warning(self):
        text = deployment("2\n  replicas: 3")
        self.assertEqual(self.demands(text)[0]["count"], 3)
        self.assertEqual(self.warnings(text), [("repeated-key", 6)])
        self.assertEqual(len(self.warnings("---\n".join([text] * 30))), 11)

    def test_a_merge_applies_where_it_stands(self):
        for requests, cpu, warned in (
            ("{cpu: 3, <<: {cpu: 1}}", 1, [("repeated-key", 8)]),
            ("{<<: {cpu: 1}, cpu: 3}", 3, []),
            ("{<<: [{cpu: 1}, {cpu: 2}]}", 1, []),
        ):
            text = deployment(requests=requests)
            self.assertEqual(self.demands(text)[0]["resources"]["CPU"], cpu)
            self.assertEqual(self.warnings(text), warned)

    def test_json_alone_and_in_a_list(self):
        odd = pod_json("b", '{"cpu": "1", "cpu": "2"}', r"a\u0000b\\u0000")
        items = ",\n".join([pod_json("a", '{"cpu": "1"}'), odd, pod_json("c", '{"cpu": "1"}')])
        for text, line in ((odd, 2), (f'{{"items": [{items}], "kind": "List"}}', 5)):
            demand = next(d for d in self.demands(text, "m.json") if d["id"] == "default/b")
            self.assertEqual(demand["resources"]["CPU"], 2)
            self.assertEqual(demand["tolerations"][0]["key"], "a\ufffdb\\u0000")
            self.assertEqual(self.warnings(text, "m.json"), [("repeated-key", line)])

    def test_a_folder_is_its_manifests_and_problems_at_any_depth(self):
        for folder in ("d/x/y", "d/.git", "none"):
            (self.folder / folder).mkdir(parents=True)
        self.save(TYPES, "d/types.YML")
        self.save(deployment(name="a"), "d/x/y/a.yaml")
        self.save(pod_json("b", '{"cpu": "1"}'), "d/x/b.json")
        self.save(deployment(name="hidden"), "d/.git/c.yaml")
        self.save("# nothing\n", "d/empty.yaml")
        self.save("{{", "d/notes.txt")
        self.save({"name": "tool", "version": "1.0"}, "d/package.json")
        (self.folder / "d/x/loop").symlink_to("..")
        (self.folder / "d/z.yaml").symlink_to("types.YML")
        ids = [demand["id"] for demand in json.loads(self.call("convert", "d/").stdout)["demands"]]
        self.assertEqual(ids, ["default/b", "default/a"])
        warned = [(w["code"], w["file"]) for w in self.plan("d")["warnings"]]
        self.assertEqual(warned, [("assumed", "d/package.json")])
        self.refused(["plan", "none"], "none: holds no .yaml")
        self.save("demands: [{cuont: 1}]", "d/x/bad.yaml")
        self.refused(["plan", "d"], "d/x/bad.yaml:1", "count")
        (self.folder / "d/gone.yaml").symlink_to("nowhere")
        self.refused(["plan", "d"], "d/gone.yaml", "No such file")

    def test_strict(self):
        for text, status in (
            (deployment(), 0),
            (deployment("1\n  replicas: 1"), 0),
            (deployment(requests="{cpu: 64}"), 1),
            (deployment(more="schedulerName: other"), 1),
        ):
            files = self.save(TYPES), self.save(text, "m.yaml")
            done = self.call("plan", "--strict", "-o", "json", *files)
            self.assertEqual(done.returncode, status, text)
            self.assertEqual(json.loads(done.stdout), self.plan(*files))

    def test_no_claim_stands_bare_under_a_warning(self):
        types = self.save(TYPES + "nodes: [{id: n, type: w, used: {CPU: 1}}]")
        for replicas, words in (("1", []), ("9", []), ("1", ["--from-empty"])):
            doubtful = self.save(deployment(replicas, more="schedulerName: other"), "m.yaml")
            text = self.text("plan", types, doubtful, *words)
            self.assertRegex(text, "see the warning")
            self.assertNotRegex(text, "Nothing to do|cheapest possible|% (less|more)")


if __name__ == "__main__":
    unittest.main()
