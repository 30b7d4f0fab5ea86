#!/usr/bin/env bash
# What Python's frames add to the cost of a sample, beside py-spy. See xperf-performance(7).
set -euo pipefail

here=$(cd "$(dirname "$0")" && pwd)
XPERF=${XPERF:-$here/../../xperf}
SPY=$here/../../build/pythons/science/bin/py-spy
ROUNDS=${ROUNDS:-21}

scratch=$(mktemp -d)
trap 'rm -r "$scratch"' EXIT
cd "$scratch"

# The same interpreter, less the two names by which xperf knows one.
LC_ALL=C sed 's/Py_GetVersion/Py_GetVersioX/g; s/\.PyRuntime/.PyRuntimX/g' /usr/bin/python3 >disguised
cp /usr/bin/python3 python3
chmod +x disguised
export PYTHONHOME=/usr

median() {
	sort -g | awk '{ values[NR] = $1 } END { print values[int((NR + 1) / 2)] }'
}

# usage: compare WORK OPTION...; the two take turns, because a shared machine changes its mood.
compare() {
	for ((round = 0; round < ROUNDS; round++)); do
		for python in disguised python3; do
			"$XPERF" record -q -N -F 4000 "${@:2}" ./$python "$here/stolen.py" "$1"
		done | xargs
	done >pairs
	printf '  %-34s %5.1f us without, %5.1f us with, %+3.0f%% (target: 20)\n' "$*" \
		"$(cut -d ' ' -f 1 pairs | median)" "$(cut -d ' ' -f 2 pairs | median)" \
		"$(awk '{ print 100 * ($2 / $1 - 1) }' pairs | median)"
}

echo "the time that a sample takes from a Python program"
for path in agent ptrace; do
	for work in flat calls library; do
		compare $work --capture=$path
	done
	compare flat --capture=$path -g
	compare deep --capture=$path -g
done

[ -x "$SPY" ] || { echo "  no py-spy; see make test-pythons" && exit; }
for work in flat deep; do
	for ((round = 0; round < ROUNDS; round++)); do
		# Its stops are too few to be the median of all gaps. It may fail to wait for a program that has ended.
		{ "$SPY" record -r 1000 -f raw -o spied -- ./python3 "$here/stolen.py" $work 100 2>&1 || true; } |
			grep -x '[0-9.]*.' || true
	done | median | xargs printf '  %-34s %5.1f us\n' "$work, py-spy"
done
