"""No manifest crashes the reader, whatever is null or of the wrong type."""

import pathlib
import random
import re
import unittest

import yaml
from objects import POOLS, run

CLUSTER = pathlib.Path(__file__).with_name("cluster.yaml")
SEEDS = CLUSTER.parents[3] / "fuzz/corpus/manifest"


def places(value):
    if isinstance(value, (dict, list)):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield value, key
            yield from places(value[key])


class Damage(unittest.TestCase):
    def test_each_field_in_turn(self):
        self.damage(CLUSTER)

    def test_each_field_of_workloads_and_claims(self):
        self.damage(SEEDS / "workloads.yaml")

    def test_each_field_of_rules_and_volumes(self):
        self.damage(SEEDS / "topology.yaml")

    def damage(self, path):
        rng, objects = random.Random(1), list(yaml.safe_load_all(path.read_text()))
        self.assertEqual(run("convert", *objects).returncode, 0)
        for parent, key in [place for item in objects for place in places(item)]:
            kept = parent[key]
            for parent[key] in (
                None,
                rng.choice(("", "x", -1, 1e300, True)),
                rng.choice(([], [1], [[]], {}, {"x": {}})),
            ):
                done = run("plan", *objects, *rng.choice(([], [POOLS])))
                refused = (
                    done.returncode == 2
                    and done.stderr
                    and not re.search("memory(?!:| must)", done.stderr)
                )
                self.assertTrue(done.returncode == 0 or refused, (key, parent[key], done.stderr))
            parent[key] = kept
