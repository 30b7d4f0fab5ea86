"""Prints the median of the gaps that it sees in the clock, in microseconds. At 4 kHz, that is a sample.

usage: stolen.py flat | calls | library | deep [LEAST_MICROSECONDS]
"""
import statistics
import sys
import time

GAP = 1000 * int(sys.argv[2] if sys.argv[2:] else 3)
now = time.perf_counter_ns


class Meter:
    def __init__(self):
        self.start = self.last = now()
        self.gaps = []

    def tick(self, *_):
        moment = now()
        if moment - self.last > GAP:
            self.gaps.append(moment - self.last)
        self.last = moment
        return moment - self.start < 3e8


def flat(meter):
    while meter.tick():
        pass


def made(count, file, first):
    """A chain of so many different functions, each of which calls the next."""
    scope = {"step0": first}
    for n in range(1, count + 1):
        body = "".join("    unused = meter\n" for _ in range(5))
        exec(compile(f"def step{n}(meter):\n{body}    return step{n - 1}(meter)", file, "exec"), scope)
    return scope[f"step{count}"]


def calls(meter):
    """Each sample finds one of 64 functions."""
    chains = [made(4, "own.py", Meter.tick) for _ in range(16)]
    meter.__init__()
    while all(chain(meter) for chain in chains):
        pass


def in_package():
    scope = {}
    source = "def inner(meter):\n    while meter.tick():\n        pass"
    exec(compile(source, "/site-packages/inner.py", "exec"), scope)
    tick = Meter.tick.__code__.replace(co_filename="/site-packages/meter.py")
    Meter.tick.__code__ = tick
    return scope["inner"]


work = {"flat": lambda: flat, "calls": lambda: calls,
        "library": lambda: made(8, "/site-packages/layers.py", in_package()),
        "deep": lambda: made(50, "own.py", flat)}[sys.argv[1]]()
meter = Meter()
work(meter)
print(f"{statistics.median(meter.gaps) / 1000:.2f}")
