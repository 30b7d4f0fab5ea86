"""Recordings of a JIT's function, with the general registers that a test chooses."""
import os
import subprocess

from perf_data import *

START = 0x1000
GENERAL = "rax rbx rcx rdx rsi rdi rbp rsp rip flags cs ss r8 r9 r10 r11 r12 r13 r14 r15".split()
COSTS = """issue load store split_load split_store forward failed_forward logic shuffle integer_multiply add
multiply estimate divide_f32 divide_f64""".split()


def assemble(text):
    """The code, and the offset of each label."""
    subprocess.run(["as", "-o", "f.o"], input=f".intel_syntax noprefix\n{text}\n".encode(), check=True)
    subprocess.run(["objcopy", "-O", "binary", "-j", ".text", "f.o", "f.bin"], check=True)
    symbols = subprocess.check_output(["nm", "f.o"], text=True).splitlines()
    with open("f.bin", "rb") as file:
        return file.read(), {line.split()[2]: int(line.split()[0], 16) for line in symbols}


def costs_note(**cycles):
    """Each is the interval, at every width. The rest count as not measured."""
    table = b"".join(struct.pack("<2I", 0, int(100 * cycles.get(name, 0))) * 4 for name in COSTS)
    return note(10, struct.pack("<4I", 300, 32, 1024, 32768) + table)


def record_code(code, stops, notes=b"", path="perf.data"):
    """@stops has an offset and the registers for each sample."""
    poke = struct.pack("<QHH", START, 0, len(code)) + code
    data = [note(1, struct.pack("<I", 1)), note(3, b"avx avx2 fma\0"), notes, mmap(b"//anon"),
            side_band(20, poke + bytes(-len(poke) % 8), 1)]
    for time, (offset, registers) in enumerate(stops, 2):
        registers = {"rsp": 0x7F0000, **registers, "rip": START + offset}
        state = words(10**6, 2, *(registers.get(name, 0) % 2**64 for name in GENERAL))
        data.append(sample(time, ip=START + offset, more=state))
    os.makedirs("tmp", exist_ok=True)
    with open("tmp/perf-7.map", "w") as file:
        file.write(f"{START:x} {len(code):x} f\n")
    save(pipe_file(b"".join(data), [(attr(BASIC | PERIOD | REGS_INTR, intr=0xFF0FFF), [])]), path)


def record_loop(text, notes=b"", **stops):
    """For each label of @text, a function from a sample's number to its registers."""
    code, labels = assemble(text)
    record_code(code, [(labels[label], registers(n)) for n in range(120) for label, registers in stops.items()], notes)
