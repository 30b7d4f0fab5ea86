#!/usr/bin/env bash
# Records healthy real programs, and fails on any finding that the file `expected` does not allow.
#
# usage: run.sh [NAME]...
#
# Recordings and inputs stay in $CORPUS. With REUSE=1, a recording that is there is only read.
set -euo pipefail

here=$(cd "$(dirname "$0")" && pwd)
XPERF=${XPERF:-$here/../../xperf}
CORPUS=${CORPUS:-$here/../../build/corpus}
SKIPPED=77

skip() {
	echo "$name: skipped, $1"
	exit $SKIPPED
}

needs() {
	for command; do
		command -v "$command" >/dev/null || skip "$command is not installed"
	done
}

needs_library() {
	/sbin/ldconfig -p | grep -F "$1 " >/dev/null || skip "$1 is not installed"
}

# input FILE...: has make_FILE write each one that is not there yet.
input() {
	local file

	for file; do
		[[ -e $file ]] && continue
		"make_${file//./_}" "new.$file"
		mv "new.$file" "$file"
	done
}

record() {
	needs "$1"
	rm -f "../$name.data"
	"$XPERF" record -N -o "../$name.data" -- "$@" >/dev/null 2>"$name.log" </dev/null && return
	cat "$name.log" >&2
	rm -f "../$name.data"
	return 1
}

# shellcheck source=tests/corpus/programs.bash
source "$here/programs.bash"

mapfile -t all < <(compgen -A function program_ | sed 's/^program_//; s/_/-/g')
(($#)) || set -- "${all[@]}"
for name; do
	[[ " ${all[*]} " == *" $name "* ]] && continue
	echo "the corpus has no program '$name'; it has: ${all[*]}" >&2
	exit 2
done

mkdir -p "$CORPUS/inputs"
cd "$CORPUS/inputs"
failed=() skipped=()
for name; do
	if [[ -z ${REUSE-} || ! -e ../$name.data ]]; then
		# In the background, since `set -e` does nothing in a command that is being tested.
		"program_${name//-/_}" &
		wait $! || case $? in
		"$SKIPPED") skipped+=("$name") && continue ;;
		*) failed+=("$name") && continue ;;
		esac
	fi
	"$XPERF" report --json -i "../$name.data" | "$here/judge.py" "$name" || failed+=("$name")
done
echo "$(($# - ${#failed[@]} - ${#skipped[@]})) passed," \
	"${#skipped[@]} skipped${skipped:+ (${skipped[*]})}, ${#failed[@]} failed${failed:+ (${failed[*]})}"
((${#failed[@]} == 0))
