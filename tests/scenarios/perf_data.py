"""Builds perf.data files from the format's description, for what no perf at hand would write."""
import struct
import subprocess

IP, TID, TIME, ADDR, READ, CALLCHAIN, ID, CPU, PERIOD, STREAM_ID = (1 << n for n in range(10))
REGS_USER, IDENTIFIER, REGS_INTR = 1 << 12, 1 << 16, 1 << 18
BASIC = IP | TID | TIME
ROUND = struct.pack("<IHH", 68, 0, 8)
ZSTD_HEADER = bytes.fromhex("28b52ffd0058")  # no size, no checksum, a window of 2 MiB


def words(*values):
    return struct.pack(f"<{len(values)}Q", *values)


def padded(text):
    return text + bytes(8 - len(text) % 8)


def string(text):
    return struct.pack("<I", len(padded(text))) + padded(text)


def record(kind, body, misc=2):
    return struct.pack("<IHH", kind, misc, 8 + len(body)) + body


def attr(sample_type=BASIC, size=128, config=0, read_format=0, id_all=True, intr=0, tail=b""):
    """A software event; cpu-clock by default. @tail starts at offset 144."""
    flags = id_all << 18 | 1 << 20
    fields = struct.pack("<IIQQQQQ", 1, size, config, 1000, sample_type, read_format, flags)
    return ((fields.ljust(96, b"\0") + words(intr)).ljust(144, b"\0") + tail).ljust(size, b"\0")[:size]


def sample(time, tid=7, ip=0x1000, more=b""):
    return record(9, struct.pack("<QIIQ", ip, tid, tid, time) + more)


def side_band(kind, body, time, tid=7, misc=2):
    return record(kind, body + struct.pack("<IIQ", tid, tid, time), misc)


def comm(name, time=0, tid=7):
    return side_band(3, struct.pack("<II", tid, tid) + padded(name), time, tid)


def mmap(path, time=0, tid=7):
    return side_band(1, struct.pack("<IIQQQ", tid, tid, 0x1000, 0x1000, 0) + padded(path), time, tid)


def deferring_sample(time, cookie, tid=7, before=b""):
    """For an event with CALLCHAIN. @before are its fields between the time and the chain."""
    return sample(time, tid, more=before + words(4, 2**64 - 128, 0xFFFFFFFF81000000, 2**64 - 640, cookie))


def deferred_chain(time, cookie, *frames, tid=7):
    return side_band(22, words(cookie, len(frames), *frames), time, tid)


def item(tag, payload):
    return struct.pack("<II", tag, len(payload)) + payload + bytes(-len(payload) % 8)


def note(tag, payload):
    return record(68, b"XPERFNOT" + item(tag, payload))


def feature(number, payload):
    return record(80, words(number) + payload)


ZSTD_FEATURE = struct.pack("<5I", 0, 1, 1, 1, 528384)


def zstd(data):
    return subprocess.run(["zstd", "-1"], input=data, stdout=subprocess.PIPE, check=True).stdout


def compressed(stream, kind=81, step=60000):
    """Cuts a zstd stream into records, wherever that falls."""
    parts = (stream[at : at + step] for at in range(0, len(stream), step))
    if kind == 83:
        parts = (words(len(part)) + part + bytes(-len(part) % 8) for part in parts)
    return b"".join(record(kind, part) for part in parts)


def pipe_file(data, events=((attr(), ()),)):
    return b"PERFILE2" + words(16) + b"".join(record(64, a + words(*ids)) for a, ids in events) + data


def plain_file(data, events=((attr(), ()),), features=()):
    ids = entries = b""
    for event_attr, event_ids in events:
        entries += event_attr + words(104 + len(ids), 8 * len(event_ids))
        ids += words(*event_ids)
    start = 104 + len(ids) + len(entries)
    table = sections = b""
    for _, payload in sorted(features):
        table += words(start + len(data) + 16 * len(features) + len(sections), len(payload))
        sections += payload
    header = words(104, len(entries) // len(events), 104 + len(ids), len(entries), start, len(data), 0, 0)
    bits = sum(1 << number for number, _ in features).to_bytes(32, "little")
    return b"PERFILE2" + header + bits + ids + entries + data + table + sections


def patched(data, offset, value):
    return data[:offset] + value + data[offset + len(value) :]


def samples(times, **fields):
    return b"".join(sample(time, **fields) for time in times)


def two_rings(count, rounds=True, batch=1000):
    """Times 1 to @count, as a recorder that drains two CPUs in turn would write them."""
    return b"".join(
        samples(range(at + 2, at + batch + 1, 2)) + samples(range(at + 1, at + batch, 2)) + ROUND * rounds
        for at in range(0, count, batch)
    )


def save(data, path="perf.data"):
    with open(path, "wb") as file:
        file.write(data)
