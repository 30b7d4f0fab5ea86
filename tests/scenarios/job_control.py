"""Types at an interactive bash, to see that a recorded job behaves as any other.

usage: job_control.py XPERF record [OPTIONS]
"""
import os
import pty
import select
import shlex
import sys
import time

record = shlex.join(sys.argv[1:])
shell, terminal = pty.fork()
if not shell:
    os.execvpe("bash", ["bash", "--norc", "--noediting", "-i"], {**os.environ, "PS1": "ready> "})
seen = ""


def expect(text):
    global seen
    deadline = time.monotonic() + 20
    while text not in seen:
        if not select.select([terminal], [], [], max(deadline - time.monotonic(), 0))[0]:
            sys.exit(f"no {text!r} in {seen!r}")
        seen += os.read(terminal, 4096).decode()
    seen = seen.split(text, 1)[1]


def press(keys, answer):
    os.write(terminal, keys.encode())
    expect(answer)


expect("ready> ")
press(f"{record} sh -c 'echo run$((0+1)); read x; echo got$x; while :; do :; done'\n", "run1")
press("\x1a", "Stopped")
press("fg\n", "read x")
press("2\n", "got2")
press("\x03", "with vectors")
press("echo status=$?\n", "status=130")

# A program that suspends itself alone.
press(f"{record} sh -c 'kill -TSTP $$; echo back$((1+2))'\n", "Stopped")
press("fg\n", "back3")
expect("ready> ")

# A shell with jobs of its own.
press(f"{record} env PS1=inner-\\$? bash --norc --noediting -i\n", "inner-0")
press("sh -c 'echo run$((2+2)); while :; do :; done'\n", "run4")
press("\x1a", "inner-148")
press("fg\n", "while")
time.sleep(0.1)
press("\x03", "inner-130")
press("exit 5\n", "with vectors")
press("echo status=$?\n", "status=5")
os.write(terminal, b"exit\n")
os.waitpid(shell, 0)
