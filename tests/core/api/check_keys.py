#!/usr/bin/env python3
"""check_keys.py LIBRARY FIELDS_H [--refresh]: each key's comment says what the field table does."""

import ctypes
import itertools
import pathlib
import re
import sys
import textwrap

library, header = ctypes.CDLL(sys.argv[1]), pathlib.Path(sys.argv[2])
library.scaleplan_kind_name.restype = ctypes.c_char_p
text = header.read_text()
forms = {int(value): name for name, value in re.findall(r"SCALEPLAN_FORM_(\w+) = (\d+)", text)}
names = map(library.scaleplan_kind_name, itertools.count(1))
kinds = dict(enumerate((name.decode() for name in itertools.takewhile(bool, names)), 1))


def described(match):
    owners = {}
    for kind, name in kinds.items():
        form, child = (
            call(kind, int(match["key"]))
            for call in (library.scaleplan_field_form, library.scaleplan_field_child)
        )
        if form:
            owners.setdefault(forms[form] + (f" of {kinds[child]}" if child else ""), []).append(
                name
            )
    comment = "; ".join(f"{form} in {', '.join(names)}" for form, names in owners.items())
    lines = textwrap.wrap(f"/* {comment} */", 96, subsequent_indent=" * ")
    return "".join(f"    {line}\n" for line in lines) + match["line"]


KEY = r"(?:    /\*[^/]*/\n)?(?P<line>    SCALEPLAN_FIELD_\w+ = (?P<key>[1-9]\d*))"
wanted = re.sub(KEY, described, text)
if "--refresh" in sys.argv:
    header.write_text(wanted)
elif wanted != text:
    sys.exit(f"The comments in {header} differ from the field table. Run this with --refresh.")
