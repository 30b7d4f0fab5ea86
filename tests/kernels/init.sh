#!/bin/bash
# The guest's first process. Runs the tests of plan.bash, and prints TAP on the second serial port.

if [ $$ != 1 ]; then
	echo "$0 changes kernel settings, and is only for the guests of 'make test-kernels'" >&2
	exit 1
fi

export PATH=/bin PYTHONUTF8=1 PYTHONHOME=/usr
mount -t proc proc /proc
mount -t sysfs sysfs /sys
mount -t devtmpfs dev /dev
mount -t tmpfs tmp /tmp
ln -s /proc/self/fd /dev/fd
exec </dev/null >/dev/ttyS1
stty -F /dev/ttyS1 raw
# shellcheck source=/dev/null
source /choice

# usage: full TEST SETTING...
full() {
	[ -n "$SHORT" ] || printf '%s\n' "${@:2}" | sed "s/^/$1 /"
}

# usage: short KERNEL TEST SETTING...
short() {
	[ -z "$SHORT" ] || [ "$1" != "$KERNEL" ] || printf '%s\n' "${@:3}" | sed "s/^/$2 /"
}

# Each test has a directory of its own, and a copy of xperf there that it may give capabilities to.
run_test() {
	local who=${2%%:*} paranoid=${2:(-4):1} scope=${2:(-1)}

	sysctl -qw kernel.perf_event_paranoid="$paranoid" kernel.yama.ptrace_scope="$scope" \
		kernel.perf_event_mlock_kb=516 &&
		mkdir -m 777 /tmp/test && cp /bin/xperf /tmp/test &&
		env -C /tmp/test WHO="$who" PARANOID="$paranoid" SCOPE="$scope" \
			contain 300 bash -c "source /tests.bash; $1"
}

# A ptrace_scope of 3 cannot be undone, so the plan is sorted by scope.
count=0
# shellcheck source=/dev/null
while read -r -u 3 test setting; do
	count=$((count + 1))
	if run_test "$test" "$setting" >/tmp/log 2>&1 3<&-; then
		echo "ok $count - $KERNEL $test $setting"
	else
		echo "not ok $count - $KERNEL $test $setting"
		tail -n 20 /tmp/log | cut -c -400 | sed 's/^/# /'
	fi
	rm -rf /tmp/test
done 3< <(source /plan.bash | grep -E -- "$ONLY" | sort -s -t : -k 3,3)
[ $count != 0 ] || [ -n "$ONLY" ] || echo "not ok - $KERNEL has no test in the plan"
echo "1..$count"

# Setting the port waits until it has sent everything.
stty -F /dev/ttyS1 raw
reboot -f
