"""Adds up gcov's JSON, from standard input, and fails if the tests take too few branches.

gcovr stops at the negative counts that gcov derives around a longjmp; here they count as not taken.
"""

import collections
import json
import sys

LEAST_PERCENT = {"core": 95, "adapters": 90}


def main() -> bool:
    taken: dict[str, dict[tuple[int, int], bool]] = collections.defaultdict(dict)
    for report in map(json.loads, sys.stdin):
        for source in report["files"]:
            _, inside, name = source["file"].rpartition("/lib/")
            for line in source["lines"] if inside and not source["file"].startswith("/usr") else []:
                for index, branch in enumerate(line["branches"]):
                    key = line["line_number"], index
                    taken[name][key] = taken[name].get(key, False) or branch["count"] > 0

    missed = {name: sorted(k for k, hit in hits.items() if not hit) for name, hits in taken.items()}
    for name in sorted(missed, key=lambda name: -len(missed[name]))[:10]:
        lines = " ".join(str(line) for line in sorted({line for line, _ in missed[name]}))
        print(f"lib/{name} misses {len(missed[name])}, on lines {lines}")
    short = False
    for part, least in LEAST_PERCENT.items():
        names = [name for name in taken if name.startswith("core/") == (part == "core")]
        total = sum(len(taken[name]) for name in names)
        percent = 100 - 100 * sum(len(missed[name]) for name in names) / total
        print(f"{part}: {percent:.1f}% of {total} branches; at least {least}% is due")
        short |= percent < least
    return short


if __name__ == "__main__":
    sys.exit(main())
