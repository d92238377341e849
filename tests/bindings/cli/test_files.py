"""Files as people save them, files with mistakes, and several files at once."""

import codecs
import json
import unittest

from support import TYPES, VERSION_1, Case

CLEAN = {
    "version": 1,
    "node_types": [{"name": "大きい🚀", "price": 0.5, "resources": {"CPU": 2}, "max": 10}],
    "nodes": [{"id": "no", "type": "大きい🚀", "labels": {"zone": "010"}, "head": True}],
}
AS_YAML = """# größer
node_types:
  - name: 大きい🚀
    price: 0.5
    resources: {CPU: 2}
    max: 10
nodes:
  - {id: no, type: 大きい🚀, labels: {zone: 010}, head: true}
"""


class Ordinary(Case):
    def test_encodings_and_line_ends(self):
        texts = {"p.yaml": AS_YAML, "p.json": json.dumps(CLEAN, indent=1, ensure_ascii=False)}
        for name, text in texts.items():
            windows = text.replace("\n", "\r\n")
            for saved in (
                text,
                windows,
                codecs.BOM_UTF8 + windows.encode(),
                codecs.BOM_UTF16_LE + windows.encode("utf-16-le"),
                codecs.BOM_UTF16_BE + text.encode("utf-16-be"),
            ):
                self.assertEqual(self.convert(self.save(saved, name)), CLEAN)

    def test_other_spellings(self):
        for old, new in (
            ("0.5", '"0.5"'),
            ("10", "'10'"),
            ("max: 10", "max: 1e1"),
            ("CPU: 2", "CPU: 2000m"),
            ("true", "Yes"),
            ("max: 10", "<<: {max: 10, price: 7}\n    min: null"),
            ("nodes:", "---\n---\n$schema: x.json\nnodes:"),
        ):
            text = AS_YAML.replace(old, new, 1)
            self.assertNotEqual(text, AS_YAML)
            self.assertEqual(self.convert(self.save(text)), CLEAN)

    def test_the_content_decides_on_standard_input(self):
        for text in (AS_YAML, json.dumps(CLEAN)):
            self.assertEqual(json.loads(self.text("convert", "-", input=text)), CLEAN)

    def test_amounts_are_exact(self):
        amounts = '{"a": 399999999999999.0001, "b": 0.29999999999999999, "c": 1e-9, "d": "1.5Ki"}'
        name = self.save('{"node_types": [{"name": "w", "resources": ' + amounts + "}]}", "p.json")
        expected = '{"a": 399999999999999.0001, "b": 0.3, "c": 0.0001, "d": 1536}'
        self.assertIn(expected, self.text("convert", name))

    def test_a_problem_of_version_1(self):
        path = VERSION_1 / "problem.json"
        self.assertEqual(self.text("convert", path), path.read_text())
        self.assertIn("no rule", self.text("verify", path, VERSION_1 / "plan.json"))


class Mistakes(Case):
    def test_each_is_named_with_its_place_and_fix(self):
        for text, *phrases in (
            ("demands:\n- id: a\n  cuont: 2", "p.yaml:4: demands[0]:", "Did you mean count?"),
            ("demands: [{GPU: 1}]", "Move it under resources"),
            ("max_nodes: 3", "Move it under policy"),
            ("policy: {idleTimeoutSeconds: 3}", "idle_timeout_s?"),
            ("policy: {zzz: 3}", "Its keys are idle_timeout_s, max_nodes"),
            ("launch: []", "looks like a plan"),
            ("policy: {max_price: '1,5'}", "policy.max_price", "decimal point"),
            ("policy: {idle_timeout_s: 5m}", "Write seconds"),
            ("policy: {max_nodes: many}", '"many" is not a number'),
            ("policy: {max_nodes: [1]}", "must be a number, not a list"),
            ("policy:\n  effort: fast\n  max_nodes: 1.5", "p.yaml:4: policy.max_nodes", "whole"),
            ("policy: {effort: best}", "fast, balanced, thorough"),
            ("policy: {devices: {a: 1}}", "a list of text"),
            ("policy: {devices: [[]]}", "devices[0]: must be text"),
            ("demands: {id: a}", "must be a list"),
            ("demands: [7]", "demands[0]: must be a map"),
            ("demands: [{id: [a]}]", "id: must be text"),
            ("demands: [{resources: [CPU]}]", "must be a map"),
            ("demands: [{resources: {CPU: }}]", "resources.CPU", "not null"),
            ("demands: [{selector: {a: {like: b}}}]", "selector.a", "not, exists"),
            ("demands: [{selector: {a: {}}}]", "names no test"),
            ("demands: [{selector: {a: }}]", "selector.a", "not null"),
            ("demands: [{selector: {a: {exists: 2}}}]", "true or false"),
            ("demands: [{selector: [zone]}]", "selector[0]: must be a map"),
            ("nodes: [{id: a, type: w, head: maybe}]", "nodes[0].head", "true or false"),
            ("nodes: [{id: a, type: w, labels: {a: []}}]", "labels.a: must be text"),
            ("nodes: [{id: a, type: w, used: {GPU: [1, x]}}]", "used.GPU[1]"),
            ("nodes:\n- {id: a, type: w}\n- {id: a, type: w}", "p.yaml:4: nodes[1]"),
            ("colour: 1\nversion: 2", "version"),
            ("{{- if .Values.a }}\n# note\npolicy: {}", "p.yaml:2", "helm template"),
            ("revision: '{{ a }}'" + "\n" * 9 + "policy: ]", "p.yaml:11: is not valid YAML"),
            ("policy: {{ .Values.policy }}", "p.yaml:2", "helm template"),
        ):
            with self.subTest(text):
                self.refused(["convert", self.save(TYPES + text)], *phrases)

    def test_json_has_lines_too(self):
        text = '{"node_types": [],\n"demands": [\n{},\n{"count":\n-1}]}'
        self.refused(["convert", self.save(text, "p.json")], "p.json:4: demands[1].count")

    def test_files_that_are_no_problem(self):
        for content, phrase in (
            ("# nothing\n", "is empty"),
            ("```yaml\nnode_types: []\n```", "Markdown"),
            ('// note\n{"node_types": []}', "not valid JSON near `// note`"),
            ("some words", "is not a problem"),
            ("demands: []", "p: no input gives node_types"),
            ('{"node_types": []} {}', "trailing text"),
            ('{"node_types": [], "nodes": [{} {}]}', "not valid JSON"),
            ("revision: café".encode("latin-1"), "0xE9"),
            (TYPES.encode("utf-16-le"), "byte order mark"),
        ):
            self.refused(["convert", self.save(content, "p")], phrase)
        self.refused(["convert", "absent.yaml"], "absent.yaml: cannot be read: No such file")
        self.refused(["convert", "."], "holds no .yaml")

    def test_a_plan_is_read_as_strictly(self):
        problem = self.save(TYPES)
        for text, phrase in (
            (TYPES, "top of a problem"),
            ("{}\n---\n{}", "second document"),
            ("placements: [{devices: [1]}]", "placements[0].devices: must be a map"),
            ("placements: [{devices: {GPU: 1}}]", "devices.GPU: must be a list"),
            ("placements: [{devices: {GPU: [{a: x}]}}]", "devices.GPU[0].a"),
        ):
            self.refused(["verify", problem, self.save(text, "plan.yaml")], "plan.yaml:", phrase)


class Limits(Case):
    def test_deep_nesting(self):
        for name in ("p.json", "p.yaml"):
            for key in ("policy", "nodes"):
                for text in ("[" * 100_000, "[" * 200 + "]" * 200 + "}"):
                    self.refused(["convert", self.save(f'{{"{key}": {text}', name)], "levels deep")

    def test_multiplying_aliases(self):
        levels = "".join(f"n{i + 1}: &n{i + 1} [{f'*n{i}, ' * 9}]\n" for i in range(30))
        for first in ("x", "x" * 100_000):
            self.refused(["convert", self.save(f"n0: &n0 {first}\n{levels}")], "aliases multiply")

    def test_invisible_characters_are_named(self):
        for name, text, words in (
            ("a.yaml", f"{TYPES}\ufeff---\npolicy: {{}}\n", "byte order mark after"),
            ("a.json", '{"version": 1}\n\ufeff{"version": 1}', "byte order mark after"),
            ("b.yaml", f"version:\u00a01\n{TYPES}", "no-break space"),
        ):
            self.refused(["convert", self.save(text, name)], words)

    def test_a_long_name_is_cut_between_characters(self):
        for letter in "ж大🚀":
            key = "x" + letter * 60
            shown = key.encode()[:80].decode(errors="ignore")
            for text in (f"{key}: 1", f"{key}: 1\n{key}: 2"):
                self.refused(["convert", self.save(TYPES + text)], f'key "{shown}"')

    def test_many_tag_directives(self):
        directives = "".join(f"%TAG !t{i}! tag:t\n" for i in range(1001))
        self.refused(["convert", self.save(f"{directives}---\n{TYPES}")], "%TAG directives")

    def test_an_option_for_no_input(self):
        self.refused(["convert", self.save(TYPES), "--reserve", "CPU=1"], "is for a price list")

    def test_an_alias_for_each_of_many_nodes_is_ordinary(self):
        labels = json.dumps({f"label{i}": "value" for i in range(20)})
        first = f"nodes:\n- &n {{id: n, type: w, labels: {labels}, used: {{CPU: 1}}}}\n"
        rest = "".join(f"- {{<<: *n, id: n{i}}}\n" for i in range(20_000))
        self.assertEqual(len(self.convert(self.save(TYPES + first + rest))["nodes"]), 20_001)

    def test_a_file_past_the_limit_is_not_read(self):
        with open(self.folder / "sparse.json", "wb") as file:
            file.truncate(2**32 + 1)
        self.refused(["convert", "sparse.json"], "4 GiB")
        self.refused(["convert", "/dev/zero"], "not UTF-8")


class Joining(Case):
    FIRST = """
revision: a
policy: {max_nodes: 5, limits: {CPU: 9}}
node_types: [{name: w, resources: {CPU: 4, GPU: 1}, taints: [{key: a}]}]
nodes: [{id: n, type: w, workloads: [{}]}, {id: m, type: w, used: {CPU: 1}}]
demands: [{count: 2}]
launch_failures: [w]
"""

    def test_later_files_add_and_override(self):
        later = """
version: 1
revision: b
policy: {limits: {GPU: 2}}
node_types: [{name: v, price: 2, resources: {}}, {name: w, price: 1, resources: {CPU: 8}, taints: []}]
nodes: [{id: n, used: {}, idle_s: 7}, {id: m, workloads: []}]
demands: [{count: 3}]
launch_failures: [v]
"""  # noqa: E501
        self.assertEqual(
            self.convert(self.save(self.FIRST), self.save(later, "later.yaml")),
            {
                "version": 1,
                "revision": "b",
                "policy": {"max_nodes": 5, "limits": {"CPU": 9, "GPU": 2}},
                "node_types": [
                    {"name": "w", "price": 1, "resources": {"CPU": 8, "GPU": 1}, "taints": []},
                    {"name": "v", "price": 2, "resources": {}},
                ],
                "nodes": [
                    {"id": "n", "type": "w", "used": {}, "idle_s": 7},
                    {"id": "m", "type": "w", "workloads": []},
                ],
                "demands": [{"id": "d0", "count": 2}, {"id": "d1", "count": 3}],
                "launch_failures": ["w", "v"],
            },
        )

    def test_a_fault_is_blamed_on_the_file_that_has_it(self):
        for later, *phrases in (
            ("node_types:\n- {name: w}\n- {name: w}", "later.yaml:3", "repeated"),
            ("nodes:\n- {id: x, type: w}\n- {id: x}", "later.yaml:3", "repeated"),
            ("\nnode_types: [{name: ww, max: 1}]", "later.yaml:2", "resources"),
            ("\n\nnodes: [{type: w}]", "later.yaml:3", "id"),
        ):
            files = [self.save(self.FIRST), self.save(later, "later.yaml")]
            self.refused(["convert", *files], *phrases)

    def test_default_ids_give_way(self):
        text = (
            "demands: [{id: d1}, {}, {id: d1-2}, {id: g0}, {id: g0-2.0}]\ngangs: [{bundles: [{}]}]"
        )
        problem = self.convert(self.save(TYPES + text))
        self.assertEqual(problem["demands"][1]["id"], "d1-3")
        self.assertEqual(problem["gangs"], [{"id": "g0-2", "bundles": [{"id": "g0-2.0-2"}]}])


if __name__ == "__main__":
    unittest.main()
