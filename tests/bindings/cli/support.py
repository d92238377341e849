"""Runs the program that $SCALEPLAN names, in a scratch folder."""

import json
import os
import pathlib
import subprocess
import tempfile
import unittest

PROGRAM = os.path.abspath(os.environ.get("SCALEPLAN", "build/bindings/cli/scaleplan"))
ROOT = pathlib.Path(__file__).resolve().parents[3]
VERSION_1 = ROOT / "tests/io/version-1"
TYPES = "node_types: [{name: w, price: 1, resources: {CPU: 4}}]\n"


class Case(unittest.TestCase):
    def setUp(self):
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        self.folder = pathlib.Path(scratch.name)

    def save(self, content, name="p.yaml"):
        if not isinstance(content, (str, bytes)):
            content = json.dumps(content)
        (self.folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return name

    def call(self, *words, **options):
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **options}
        return subprocess.run(
            [PROGRAM, *words], cwd=self.folder, encoding="utf-8", timeout=60, **options
        )

    def text(self, *words, **options):
        done = self.call(*words, **options)
        self.assertEqual((done.returncode, done.stderr), (0, ""))
        return done.stdout

    def convert(self, *words):
        return json.loads(self.text("convert", *words))

    def plan(self, *words):
        return json.loads(self.text("plan", "-o", "json", *words))

    def refused(self, words, *phrases, **options):
        done = self.call(*words, **options)
        self.assertEqual((done.returncode, done.stdout), (2, ""), done.stderr)
        for phrase in phrases:
            self.assertIn(phrase, done.stderr)
