"""Keeps the Python interpreter busy in many of its parts, for so many seconds of CPU time."""
import json
import re
import sys
import time


def fibonacci(n):
    return n if n < 2 else fibonacci(n - 1) + fibonacci(n - 2)


while time.process_time() < float(sys.argv[1]):
    fibonacci(18)
    table = {str(i): [i, i / 2, "x" * (i % 9)] for i in range(2000)}
    text = json.dumps(table)
    json.loads(text)
    re.findall(r"\d+\.\d", text)
    sorted(table, key=lambda key: key[::-1])
