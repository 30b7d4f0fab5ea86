#!/usr/bin/env bash
# Boots each of KERNELS under QEMU, with init.sh as its first process, and prints TAP.
# SHORT=1 takes the short part of the plan. ONLY is a regular expression for the tests' names.
set -euo pipefail

top=$(cd "$(dirname "$0")/../.." && pwd)
PATH=/usr/sbin:/usr/bin:/sbin:/bin
limit=$([ -n "${SHORT-}" ] && echo 20m || echo 4h)

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
root=$scratch/root

find_program() {
	type -P "$1" || ! echo "$1 is not installed; see tests/packages" >&2
}

make_root() {
	local program

	mkdir -p "$root"/{bin,usr,dev,proc,sys,tmp}
	ln -s ../bin "$root/usr/bin"
	# The shell of system() and popen() must be dynamically linked, as it is on a real machine.
	for program in bash sh env setpriv setcap python3 busybox; do
		program=$(find_program $program)
		cp "$program" "$root/bin"
	done
	cp "$XPERF" "$root/bin/xperf"
	cp "$top"/build/workloads/{lockstep*,undisturbed*,*_habits*,waits,refuse} "$root/bin"
	cp "$top"/build/harness/contain "$top"/tests/scenarios/check-lockstep "$root/bin"
	{
		# The C library loads libgcc_s when a thread exits.
		{ ldd "$root"/bin/* 2>/dev/null || true; } | grep -oP '/\S+(?= \(0x)'
		ldconfig -p | awk '/libgcc_s.so.1 .*x86-64/ { print $NF }'
		python3 -c 'import os, encodings.utf_8 as e
print(os.__file__, e.__file__, *(os.path.dirname(e.__file__) + f for f in ("/__init__.py", "/aliases.py")), sep="\n")'
	} | sort -u | xargs cp -L --parents -t "$root"
	for program in $(busybox --list); do
		[ -e "$root/bin/$program" ] || ln -s busybox "$root/bin/$program"
	done
	cp "$top"/tests/kernels/*.bash "$root"
	cp "$top"/tests/kernels/init.sh "$root/init"
	printf 'SHORT=%q ONLY=%q\n' "${SHORT-}" "${ONLY-}" >"$root/choice"
	chmod -R a+rX "$root"
}

find_program qemu-system-x86_64 >/dev/null
make_root
for kernel in $KERNELS; do
	"$top/tests/kernels/qemu.sh" "$kernel" "$root" "$scratch/console" "$limit" | tee "$scratch/tap" || true
	if ! grep -q '^1\.\.' "$scratch/tap"; then
		echo "not ok - $kernel: the guest crashed, or ran for longer than $limit"
		tail -n 40 "$scratch/console" | sed 's/^/# /'
	fi
done
