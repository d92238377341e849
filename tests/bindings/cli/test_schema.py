"""The schemas agree with the readers, and docs/format.md with both."""

import copy
import json
import unittest

import yaml
from support import ROOT, VERSION_1, Case

try:
    from jsonschema import Draft7Validator
except ImportError:
    Draft7Validator = None


def places(value, path=()):
    yield path
    if isinstance(value, (dict, list)):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield from places(value[key], (*path, key))


def replaced(document, path, value):
    document = parent = copy.deepcopy(document)
    for key in path[:-1]:
        parent = parent[key]
    parent[path[-1]] = value
    return document


@unittest.skipUnless(Draft7Validator, "needs jsonschema")
class Schema(Case):
    def validator(self, kind):
        schema = json.loads(self.text("schema", kind))
        Draft7Validator.check_schema(schema)
        return Draft7Validator(schema)

    def test_what_is_read_or_written_is_valid(self):
        for kind in ("problem", "plan", "tracker"):
            self.validator(kind).validate(json.loads((VERSION_1 / f"{kind}.json").read_text()))
        problems, plans = self.validator("problem"), self.validator("plan")
        problems.validate(yaml.safe_load((ROOT / "docs/examples/gpu-burst.yaml").read_text()))
        for name in ("packing", "lifecycle", "explaining"):
            for case in yaml.safe_load((ROOT / f"tests/cases/{name}.yaml").read_text()).values():
                problems.validate(case["problem"])
                plans.validate(self.plan(self.save(case["problem"], "p.json")))

    def test_both_refuse_the_same_wrong_values(self):
        """A problem may also be wrong in ways that no schema sees, so those values are left out."""
        validator = self.validator("problem")
        problem = json.loads((VERSION_1 / "problem.json").read_text())
        refusals = 0
        for path in list(places(problem))[1:]:
            for value in ({"zzz": {"zzz": []}}, [[[]]], "some text", -1.5):
                wrong = replaced(problem, path, value)
                valid = validator.is_valid({path[0]: wrong[path[0]]})
                if valid and not isinstance(value, (dict, list)):
                    continue
                read = self.call("convert", "-", input=json.dumps(wrong)).returncode == 0
                self.assertEqual(read, valid, (path, value))
                refusals += not read
        self.assertGreater(refusals, 500)


class Manual(Case):
    def test_it_names_every_field_and_choice(self):
        page = (ROOT / "docs/format.md").read_text(encoding="utf-8")
        for kind in ("problem", "plan", "tracker"):
            for definition in json.loads(self.text("schema", kind))["definitions"].values():
                for name, field in definition.get("properties", {}).items():
                    for word in [name, *field.get("anyOf", [{}])[0].get("enum", [])]:
                        self.assertTrue(f"`{word}`" in page, f"docs/format.md lacks `{word}`")


if __name__ == "__main__":
    unittest.main()
