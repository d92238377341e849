#!/usr/bin/env python3
"""Runs the console examples of Markdown pages, and compares what they print.

    run_examples.py [--update] PATH/TO/scaleplan [PAGE.md...]

The pages are README.md and docs/*.md unless named. In a ```console block, each `$ command` is
followed by its exact output, where a line of `...` stands for any lines. A page's commands share
a scratch folder that holds docs/examples. --update rewrites the outputs that differ.
"""

import argparse
import difflib
import os
import pathlib
import re
import shutil
import subprocess
import sys
import tempfile

ROOT = pathlib.Path(__file__).resolve().parents[2]
BLOCK = re.compile(r"(?<=^```console\n).*?(?=^```$)", re.M | re.S)
EXAMPLE = re.compile(r"^\$ ((?:.*\\\n)*.*\n)((?:(?!\$ ).*\n)*)", re.M)


def matches(expected, actual):
    lines = expected.splitlines(keepends=True)
    pattern = "".join("(?:.*\n)*?" if line.strip() == "..." else re.escape(line) for line in lines)
    return re.fullmatch(pattern, actual) is not None


class Page:
    def __init__(self, path, program, folder):
        self.path, self.folder = path, folder
        self.status = self.ran = 0
        self.faults = []
        shutil.copytree(ROOT / "docs/examples", folder / "docs/examples")
        self.bin = folder / "build/bindings/cli"
        self.bin.mkdir(parents=True)
        (self.bin / "scaleplan").symlink_to(program)
        (folder / "scripts").mkdir()
        # The real script would install and build first.
        (folder / "scripts/try").write_text(
            '#!/bin/sh\n[ $# -gt 0 ] || set -- docs/examples/gpu-burst.yaml\nscaleplan plan "$@"\n'
        )
        (folder / "scripts/try").chmod(0o755)

    def run(self, command):
        done = subprocess.run(
            ["sh", "-c", f"(exit {self.status}); {command}"],
            cwd=self.folder,
            env={**os.environ, "PATH": f"{self.bin}{os.pathsep}{os.environ['PATH']}"},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            timeout=120,
        )
        self.status = done.returncode
        self.ran += 1
        return done.stdout

    def check(self, example):
        command, expected = example.groups()
        actual = self.run(command)
        if matches(expected, actual):
            return example.group()
        lines = difflib.unified_diff(
            expected.splitlines(True), actual.splitlines(True), "the page", "the program"
        )
        self.faults.append(f"{self.path}: $ {command}{''.join(lines)}")
        return f"$ {command}{actual}"

    def rerun(self):
        text = self.path.read_text(encoding="utf-8")
        return BLOCK.sub(lambda block: EXAMPLE.sub(self.check, block.group()), text)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--update", action="store_true")
    parser.add_argument("program", type=pathlib.Path)
    parser.add_argument("pages", type=pathlib.Path, nargs="*")
    options = parser.parse_args()
    ran = failed = 0
    for path in options.pages or [*ROOT.glob("README.md"), *sorted(ROOT.glob("docs/*.md"))]:
        with tempfile.TemporaryDirectory() as folder:
            page = Page(path, options.program.resolve(), pathlib.Path(folder))
            text = page.rerun()
        ran, failed = ran + page.ran, failed + len(page.faults)
        if not options.update:
            print(*page.faults, sep="\n", end="")
        elif page.faults:
            path.write_text(text, encoding="utf-8")
    print(f"{ran} examples, {failed} {'updated' if options.update else 'failed'}")
    return not ran or (failed > 0 and not options.update)


if __name__ == "__main__":
    sys.exit(main())
