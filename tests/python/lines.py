"""Holds xperf's line of each instruction of a few modules against the interpreter's own."""
import argparse
import asyncio.tasks
import ctypes
import pathlib
import sys

line_at = ctypes.CDLL("./lines.so").line_at
minor = sys.version_info.minor


def check(code):
    table = code.co_lnotab if minor == 9 else code.co_linetable
    for offset in range(0, len(code.co_code), 2):
        wanted = max(ctypes.pythonapi.PyCode_Addr2Line(ctypes.py_object(code), offset), 0)
        assert line_at(minor, table, len(table), code.co_firstlineno, offset) == wanted, (code, offset)
    for constant in code.co_consts:
        if hasattr(constant, "co_code"):
            check(constant)


for module in argparse, asyncio.tasks:
    check(compile(pathlib.Path(module.__file__).read_text(), module.__file__, "exec"))
# Steps that one entry cannot hold, in both directions.
check(compile("f(\n" + "\n" * 5000 + "x, " * 200 + ")\nx", "far.py", "exec"))
