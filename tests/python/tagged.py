"""Calls spin() in many ways. Its first argument is always the line that xperf should name."""
import ctypes
import sys
import threading

library = ctypes.CDLL("./spin.so")
spin = library.spin
ROUNDS = int(sys.argv[1]) if sys.argv[1:] else 4_000_000


def here():
    return sys._getframe(1).f_lineno


def plain():
    spin(here(), ROUNDS)
    spin(here(), ROUNDS)


def generator():
    for _ in range(2):
        yield spin(here(), ROUNDS)


async def coroutine():
    spin(here(), ROUNDS)


class Made:
    def __init__(self):
        spin(here(), ROUNDS // 20)


def größe_λ(depth):
    return größe_λ(depth - 1) if depth else spin(here(), ROUNDS)


def throwaway(number):
    """Each of these code objects tends to get the addresses of the one before."""
    line = 1000 + number
    exec(compile("\n" * (line - 1) + f"spin({line}, ROUNDS // 4)", f"made{line}.py", "exec"))


def everything():
    plain()
    list(generator())
    next(iter(coroutine().__await__()), None)
    for _ in range(20):
        Made()
    sorted([1, 2], key=lambda _: spin(here(), ROUNDS) or 0)
    größe_λ(300)
    for number in range(8):
        throwaway(number)


def busy(stop):
    while not stop.is_set():
        spin(here(), ROUNDS)


stop = threading.Event()
# Those that only wait push the main thread's state far down the interpreter's list.
threads = [threading.Thread(target=busy, args=[stop])]
threads += [threading.Thread(target=stop.wait) for _ in range(40)]
for thread in threads:
    thread.start()
for _ in range(6):
    everything()
stop.set()
library.spin_in_worker(ROUNDS, ctypes.CFUNCTYPE(None)(lambda: spin(here(), ROUNDS)))
