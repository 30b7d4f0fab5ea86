"""Recordings of given stacks. Their names are in a JIT map, so read them with --symfs ."""
import os

from perf_data import *

USER = (1 << 64) - 512
FIELDS = IDENTIFIER | BASIC | CPU | PERIOD


class Profile:
    def __init__(self, chains=True, events=1, pid=7, first=b""):
        self.chains, self.events, self.pid = chains, events, pid
        self.addresses, self.time, self.parts = {}, 10**9, [first]
        anonymous = struct.pack("<IIQQQ", pid, pid, 0x1000, 1 << 30, 0) + padded(b"//anon")
        self.side_band(1, anonymous, pid)
        self.name(pid, b"app")

    def side_band(self, kind, body, tid):
        self.parts.append(record(kind, body + struct.pack("<IIQQQ", self.pid, tid, self.time, 0, 1)))

    def name(self, tid, name):
        self.side_band(3, struct.pack("<II", self.pid, tid) + padded(name), tid)
        return self

    def lose(self, count):
        self.side_band(2, words(1, count), self.pid)
        return self

    def add(self, stack, count, tid=None, period=10**6, event=0, cpu=0, misc=2):
        """@stack is "outer inner", or a list of bytes. Samples are a millisecond apart."""
        names = stack.encode().split() if isinstance(stack, str) else stack
        ips = [self.addresses.setdefault(name, 0x1008 + 16 * len(self.addresses)) for name in names]
        chain = words(len(ips) + 1, USER, *reversed(ips)) if self.chains else b""
        for _ in range(count):
            self.time += 10**6
            fields = (event + 1, ips[-1], self.pid, tid or self.pid, self.time, cpu, period)
            self.parts.append(record(9, struct.pack("<QQIIQQQ", *fields) + chain, misc))
        return self

    def save(self, path="perf.data"):
        os.makedirs("tmp", exist_ok=True)
        with open(f"tmp/perf-{self.pid}.map", "wb") as file:
            file.writelines(b"%x 10 %s\n" % (ip - 8, name) for name, ip in self.addresses.items())
        fields = FIELDS | CALLCHAIN * self.chains
        events = [(attr(fields, config=2 * n), (n + 1,)) for n in range(self.events)]
        save(pipe_file(b"".join(self.parts), events), path)


def calls():
    """100 samples, with a shared leaf and a recursion."""
    profile = Profile().add("main mid leaf", 40).add("main mid", 25)
    return profile.add("main rec rec rec leaf", 20).add("main other leaf", 15)
