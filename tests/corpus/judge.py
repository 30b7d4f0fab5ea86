#!/usr/bin/env python3
"""usage: xperf report --json | judge.py PROGRAM. Holds the findings against the file `expected`."""
import json
import sys
from fnmatch import fnmatchcase
from pathlib import Path

LEAST_SAMPLES = 200


def expected(program):
    for line in Path(__file__).with_name("expected").read_text().splitlines():
        if not line or line[0] in "# \t":
            continue
        words = line.split(None, 3)
        if len(words) < 4:
            sys.exit(f"expected: '{line}' is not PROGRAM KIND GLOB REASON")
        if fnmatchcase(program, words[0]):
            yield words[1:3]


def is_allowed(finding, allowed):
    names = finding["dso"] or "", finding["sym"] or ""
    return any(kind == finding["kind"] and fnmatchcase(name, glob)
               for kind, glob in allowed for name in names)


program = sys.argv[1]
is_held_back = program.startswith("bad-")
allowed = list(expected(program))
report = json.load(sys.stdin)
failed = report["samples"] < LEAST_SAMPLES
print(f"{program}: {report['samples']} samples{', too few to judge' if failed else ''}")
for finding in report["findings"]:
    known = is_held_back or is_allowed(finding, allowed)
    failed |= not known
    print(f"  {'expected' if known else 'FAILED':8}  {finding['kind']:13} {finding['percent']:6.2f}%"
          f"  {finding['sym']}  {finding['dso']}")
if is_held_back and not any(finding["kind"] == "dispatch" for finding in report["findings"]):
    sys.exit(f"{program}: FAILED, it has no dispatch finding")
sys.exit(failed)
