# The commands of xperf-tutorial(7) print what the page shows.
load common

PAGE=$TOP/Documentation/xperf-tutorial.7.md

# Splits the page's sessions into the files N.command and N.shown, and prints how many there are.
split_page() {
	awk '/^    \$ / { nr++; inside = 1; print substr($0, 7) >(nr ".command"); printf "" >(nr ".shown"); next }
	     /^[^ ]/ { inside = 0 }
	     inside { print substr($0, 5) >(nr ".shown") }
	     END { print nr + 0 }' "$PAGE"
}

# Leaves what every run on every CPU prints, with each line as <LINE>. A lane that is zero stays, and
# so does a number that is part of a word, as in example.c:16.
mask() {
	# The figures decide where a sentence wraps, so each paragraph of a finding becomes one line.
	awk '/^  [^ =]/ && !/^  (r  |[0-9.]+s  |May save:|Remedy:|More:)/ && inside { printf " %s", $0; next }
	     { printf "%s%s", (NR > 1 ? "\n" : ""), $0; inside = /^  (Arithmetic|May save:|Remedy:)/ }
	     END { if (NR) print "" }' | sed -E '
		/^$/d
		# A busy machine adds warnings.
		/^xperf: [0-9]+ samples, /!{ /^xperf: |^# .*[Ii]ncomplete: /d }
		s/[0-9]+ lost, path [^,]+/N lost, path P/
		# The figures decide how wide a column is.
		s/\.{4,}/RULE/g
		s/May save:.*/ESTIMATE/
		s/first at [0-9.]+ +s/first at T s/
		s/\s+/ /g
		# Which operands a finding shows depends on where the CPU takes its interrupts.
		s/^ [=r] (XMM[0-9]+|mem) f32 [0-9.]+$/OPERAND/
		:number
		s/ [-+]?([0-9]+\.[0-9]+|[1-9][0-9]*)([%sx]?)( |$)/ N\2\3/
		t number
		s/^ ?(.*)/<\1>/' | uniq | tr -d '\n'
}

# matches SHOWN PRINTED: "..." in the first file stands for any lines.
matches() {
	local pattern

	pattern=$(mask <"$1" | sed -E 's/[][*?\\()|+@!]/\\&/g; s/<\.\.\.>/*/g')
	# shellcheck disable=SC2053
	[[ $(mask <"$2") == $pattern ]]
}

@test "each command of the tutorial prints what the page shows" {
	need_cpu_flag avx2
	need_command gcc
	[ "$(gcc -dumpversion | cut -d. -f1)" = 12 ] || skip "the page shows the code of gcc 12"
	cp "$TOP/Documentation/example.c" .
	export COLUMNS=72 # what man leaves of 80
	nr_commands=$(split_page)
	[ "$nr_commands" -ge 10 ]
	for ((i = 1; i <= nr_commands; i++)); do
		cat "$i.command"
		eval "$(<"$i.command")" >printed 2>&1
		matches "$i.shown" printed || {
			head -n 40 printed
			false
		}
	done
	xperf report -q --fail-on scalar
	run -3 xperf report -q --fail-on scalar -i perf.data.old
}

@test "the README's output is the tutorial's" {
	awk '/^```$/ { if (inside) exit; inside = 1; next } inside' "$TOP/README.md" >shown
	grep -q '^scalar ' shown
	run -1 grep -vxF -f <(sed -n 's/^    //p' "$PAGE") shown
}
