"""Checks that a page has an entry for each reason in the field table, and for no other.

usage: check_docs.py FIELDS.def PAGE.md
"""

import pathlib
import re
import sys

SECTIONS = {
    "UNMET": "Unmet work",
    "KEPT": "Kept nodes",
    "TERMINATION": "Terminated nodes",
    "NOT_DRAINED": "Nodes that are not drained",
    "CHOICE": "Choices",
}

table, page = (pathlib.Path(path).read_text() for path in sys.argv[1:])
for kind, heading in SECTIONS.items():
    choices = re.search(rf"KIND\({kind},.*?FIELD\(REASON,.*?ONE_OF\((.*?)\)", table, re.DOTALL)[1]
    reasons = re.findall(r'"(\w+)"', choices)
    section = page.split(f"\n## {heading}\n")[1].split("\n## ")[0]
    entries = re.findall(r"^(?:###|\|) `(\w+)`", section, re.MULTILINE)
    assert entries == reasons, f"'{heading}' has {entries}, and the table has {reasons}"
