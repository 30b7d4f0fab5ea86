"""Checks the output of xperf script --json against what tagged.py or calls.py must give.

usage: check.py tags | stacks | calls
"""
import ast
import collections
import json
import pathlib
import re
import sys

HERE = pathlib.Path(__file__).parent
samples = [json.loads(line) for line in sys.stdin]


def python_frames(sample):
    """Each as (function, file, line), the innermost first."""
    names = (frame["sym"] for frame in sample["callchain"] if frame["dso"] == "[python]")
    found = (re.fullmatch(r"(.*) \((.*):(\d+)\)", name).groups() for name in names)
    return [(function.split(".")[-1], file, int(line)) for function, file, line in found]


def tagged():
    return [(int(sample["iregs"]["R12"], 16), sample) for sample in samples
            if sample["sym"] == "tagged_loop" and "XMM0" in (sample["iregs"] or {})]


def tags():
    seen = collections.Counter()
    for tag, sample in tagged():
        wanted = f"made{tag}.py:{tag}" if tag >= 1000 else f"tagged.py:{tag}" if tag else None
        assert sample["pyline"] == wanted, (wanted, sample)
        seen[sample["pyfunc"]] += 1
    print(*sorted(str(name).split(".")[-1] for name in seen))


def stacks():
    callers = {"plain": "everything", "generator": "everything", "coroutine": "everything",
               "__init__": "everything", "busy": "run"}
    depths = set()
    for tag, sample in tagged():
        frames = python_frames(sample)
        assert (frames[0][2] if frames else 0) == tag, sample
        assert not frames or not any("_PyEval_EvalFrame" in frame["sym"] for frame in sample["callchain"]), sample
        if frames and frames[0][0] in callers:
            assert frames[1][0] == callers[frames[0][0]], frames
        if frames and frames[0][0] == "größe_λ":
            depths.add(len(frames))
    assert depths == {303}, depths


def calls():
    tree = ast.parse((HERE / "calls.py").read_text())
    extents = {node.name: range(node.lineno, node.end_lineno + 1)
               for node in ast.walk(tree) if isinstance(node, ast.FunctionDef)}
    checked = 0
    for sample in samples:
        frames = python_frames(sample)
        if not frames or frames[0][0] not in extents:
            continue
        assert frames[-1][:2] == ("<module>", "calls.py"), frames
        for (name, _, line), (caller, _, _) in zip(frames, frames[1:]):
            assert line in extents[name], frames
            assert caller.strip("<>").split("__")[0] in name.split("__")[1].split("_"), frames
        checked += 1
    print(checked)


{"tags": tags, "stacks": stacks, "calls": calls}[sys.argv[1]]()
