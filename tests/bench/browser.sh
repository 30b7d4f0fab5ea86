#!/usr/bin/env bash
# usage: browser.sh [RECORDING]
# How long the browser's keys take on a million samples, and what top needs. See xperf-performance(7).
set -euo pipefail

here=$(cd "$(dirname "$0")" && pwd)
XPERF=${XPERF:-$here/../../xperf}
TOP_SECONDS=${TOP_SECONDS:-240}
recording=$(realpath -m "${1:-$here/../../build/bench/million.data}")

two_pythons="python3 '$here/interpreter.py' \$1 & python3 '$here/interpreter.py' \$1; wait"

scratch=$(mktemp -d)
trap 'tmux kill-server; rm -r "$scratch"' EXIT

tmux() {
	command tmux -S "$scratch/tmux" -f /dev/null "$@"
}

screen_has() {
	[[ $(tmux capture-pane -p) =~ $1 ]]
}

# usage: await WHAT PATTERN; prints the time since $start.
await() {
	# Looking without a pause would take one of the CPUs.
	until screen_has "$2"; do ((${EPOCHREALTIME/./} - start < 300000)) || sleep 0.05; done
	printf '  %-44s %6d ms\n' "$1" $(((${EPOCHREALTIME/./} - start) / 1000))
}

# usage: press WHAT KEY...; the answer to a key that does nothing shows that the others are done.
press() {
	tmux send-keys C-l
	while screen_has "does nothing|reading"; do :; done
	start=${EPOCHREALTIME/./}
	tmux send-keys "${@:2}" Z
	await "$1" "does nothing"
}

status_in_mb() {
	awk -v key="$2:" '$1 == key { print int($2 / 1024) }' "/proc/$1/status"
}

if [ ! -e "$recording" ]; then
	mkdir -p "${recording%/*}"
	"$XPERF" record -q -g -F 15000 -o "$recording" -- sh -c "$two_pythons" - 34
fi
echo "the browser, on $("$XPERF" script -q -i "$recording" -F tid | wc -l) samples"
start=${EPOCHREALTIME/./}
tmux new-session -d -x 120 -y 40 "$XPERF" report --tui -i "$recording"
pid=$(tmux display-message -p '#{pane_pid}')
await "the first screen" Symbol
press "search" / e Enter
press "sort by total" / Enter s Down Enter
press "open all folds" E
press "sort by thread" C s Down Down Down Enter
press "zoom to a thread" / :python Enter Enter / Enter
await "  until its findings are judged" "Findings(:| +Share)"
press "zoom to a span of time" T / 1,30 Enter
press "zoom to a binary" / _PyEval_EvalFrame Enter d
press "read a function's instructions" a
press "read the samples of one of those" Enter
screen_has "Sample 1 of"
echo "  peak memory: $(status_in_mb "$pid" VmHWM) MB"

echo "top, on the same two programs"
tmux respawn-pane -k "$XPERF" top -g sh -c "$two_pythons" - $((TOP_SECONDS + 10))
pid=$(tmux display-message -p '#{pane_pid}')
for quarter in 1 2 3 4; do
	sleep $((TOP_SECONDS / 4))
	printf '  after %3d s: %d MB, %s%% of a CPU\n' $((quarter * TOP_SECONDS / 4)) \
		"$(status_in_mb "$pid" VmRSS)" "$(ps -o pcpu= -p "$pid" | xargs)"
done
