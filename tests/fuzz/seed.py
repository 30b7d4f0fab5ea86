"""usage: seed.py XPERF TARGET DIRECTORY

Fills DIRECTORY with first inputs for a fuzz target, from what XPERF writes."""
import pathlib
import re
import struct
import subprocess
import sys

sys.path.insert(0, str(pathlib.Path(__file__).parent.parent / "scenarios"))
from perf_data import *

BUSY = ["sh", "-c", "i=0; while [ $i -lt 2000 ]; do i=$((i + 1)); done"]


def xperf(*args, stderr=subprocess.DEVNULL, input=None):
    output = subprocess.run([sys.argv[1], *args], input=input, stdout=subprocess.PIPE, stderr=stderr).stdout
    return output or sys.exit(f"no seed from xperf {' '.join(args)}")


def recordings():
    for options in [], ["-g"], ["--call-graph", "dwarf,256", "--user-regs=XMM0,R8"], ["-e", "cpu-clock,cs"]:
        for level in "-z0", "-z1":
            yield xperf("record", "-o", "-", "-F", "2000", level, *options, "--", *BUSY)


def records(data):
    at = 16
    while at + 8 <= len(data):
        kind, _, size = struct.unpack_from("<IHH", data, at)
        yield kind, data[at : at + size]
        at += size


def perf_data():
    yield from recordings()
    data = comm(b"a") + mmap(b"/a") + two_rings(8, batch=4)
    yield plain_file(data, features=[(3, string(b"host")), (6, string(b"aarch64")), (21, words(1, 8))])
    events = [(attr(BASIC | ID | READ, config=id, read_format=12), [id]) for id in (1, 2)]
    yield plain_file(sample(1, more=words(1, 2, 5, 1, 6, 2)), events)
    yield pipe_file(record(66, words(8)) + words(0) + record(71, words(8)) + words(0) + data)


def samples_with_attrs():
    for data in recordings():
        event = next((body[8:] for kind, body in records(data) if kind == 64), attr())
        event = event[: struct.unpack_from("<I", event, 4)[0]].ljust(176, b"\0")
        yield from [event + body for kind, body in records(data) if kind == 9][-3:]
    yield attr(-1 % 2**25, 176) + record(9, bytes(400))


def events():
    for pmu in [], ["--pmu=tremont"], ["--pmu=p4"]:
        yield from re.findall(rb"^  (\S+)", xperf("list", *pmu), re.M)[:100]
    yield from (b"{cycles:ppp,r4a00020000000001}:u", b"cpu/event=0xb7,offcore_rsp=1,name='a'/P", b"mem:0x10/4:rw,sched:*")


def registers():
    yield from xperf("record", "-I?", stderr=subprocess.STDOUT).split()
    yield from (b"rax, R8-15,ymm0-ymm7", b"zmm,K1,OPMASK0-7,MXCSR,SSP", b"bf16")


def jit():
    """xperf writes no such files, so its profile of a shell stands in for compiled code."""
    script = xperf("script", "-q", "-i", "-", "-F", "ip,sym", input=next(recordings()))
    functions = [line.split(None, 1) for line in script.splitlines()[:8]] + [[b"1000", b"f"]]
    yield b"".join(b"%s 10 %s\n" % (ip, name) for ip, name in functions)

    def entry(kind, time, body):
        return struct.pack("<IIQ", kind, 16 + len(body), time) + body

    dump = struct.pack("<6I2Q", 0x4A695444, 1, 40, 62, 0, 7, 0, 0)
    for index, (ip, name) in enumerate(functions):
        at = int(ip, 16)
        dump += entry(2, index, words(at, 1, at, 3) + b"a.js\0")
        dump += entry(0, index, words(0, at, at, 4, index) + name + b"\0\x90\x90\x90\xc3")
    yield dump + entry(1, 99, words(0, 0, 0x1000, 0x2000, 4, index))


seeds = {"perf_data": perf_data, "sample": samples_with_attrs, "events": events, "registers": registers, "jit": jit}
for number, seed in enumerate(seeds[sys.argv[2]]()):
    save(seed, f"{sys.argv[3]}/seed-{number}")
