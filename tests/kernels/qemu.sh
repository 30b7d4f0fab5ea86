#!/usr/bin/env bash
# Boots a kernel of build/kernels on a copy of ROOT, and prints what its second serial port sends.
#
# usage: qemu.sh KERNEL ROOT CONSOLE_FILE TIME_LIMIT
set -euo pipefail

initrd=$(mktemp)
trap 'rm "$initrd"' EXIT
(cd "$2" && find . | cpio --quiet -o -H newc -R 0:0) >"$initrd"

# The guest's clock counts instructions, so a busy host changes nothing that a test can see. That
# also lets an interrupt land on any instruction, and not only where a translated block ends.
# It allows one CPU only: Linux 5.10 hangs on starting a second.
# Fixed addresses spare QEMU from translating each program anew.
timeout --foreground -k 10 "$4" qemu-system-x86_64 -nodefaults -display none -nic none -no-reboot \
	-accel tcg -icount shift=2,sleep=off -cpu max -smp 1 -m 1536 -serial "file:$3" -serial stdio \
	-kernel "$(dirname "$0")/../../build/kernels/$1" -initrd "$initrd" \
	-append "console=ttyS0 quiet panic=-1 mitigations=off norandmaps cryptomgr.notests KERNEL=$1" </dev/null
