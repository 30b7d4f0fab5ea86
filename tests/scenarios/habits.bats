# What a user of perf types gets an answer, also where xperf lacks it.
load common

# The long and the short options of perf's command $1.
perf_options() {
	perf "$1" --list-opts | tr ' ' '\n'
	{ perf "$1" -h 2>&1 || true; } | grep -oP '^    \K-\w\b'
}

# means COMMAND ABBREVIATION OPTION: the complaint about a value, given or missing, names the option.
means() {
	run xperf "$1" "$2=1" --help
	[[ $output == *"takes no value" ]] || run xperf "$1" "$2"
	[[ $output == "xperf: option '$3' "* ]]
}

@test "an option that only perf has gets a line with the nearest thing" {
	run -2 xperf top -K
	[ "$output" = "xperf: 'top -K' is perf's, and not in xperf; use --all-user" ]
	for typed in --mem-mode --mem-mode=1 --mem-m; do
		run -2 xperf REPORT -n "$typed"
		[[ $output == "xperf: 'report ${typed%=1}' is perf's, and not in xperf; 'xperf script -F +addr"* ]]
	done
	run -2 xperf report -nk vmlinux
	[[ $output == *"'report -k' is perf's"*--kallsyms* ]]
	run -2 xperf report --no-header
	[ "$output" = "xperf: 'report --no-header' is not in xperf; leave it out, and --header as well" ]
}

@test "so does a command" {
	run -2 xperf Inject -i perf.data
	[[ $output == "xperf: 'inject' is perf's, and not in xperf; 'xperf convert' "* ]]
}

@test "an option for what xperf does anyway is accepted, but not as an abbreviation of another" {
	run -0 xperf annotate --stdio2 -ql --help
	run -2 xperf annotate --stdio2=yes
	[[ $output == *"'--stdio2' takes no value" ]]
	run -2 xperf record --timestamp=yes
	[[ $output == *"'--timestamp' takes no value" ]]
}

@test "what neither has is unknown" {
	for typed in -Y --frobnicate --no-frobnicate --s --= -n-header -n-; do
		run -2 xperf report "$typed"
		[[ $output == "xperf: unknown "* ]]
	done
}

@test "no option or command of the installed perf is unknown" {
	need_command perf
	[[ $(printf '%s\n' "$(perf --version)" 'perf version 6.13' | sort -V | head -1) != *' 6.13' ]] ||
		skip "the table is of perf 6.12"
	for command in record report script annotate top diff list; do
		for option in $(some perf_options "$command"); do
			negation=${option/#--/--no-}
			for typed in "$option" "${negation/#--no-no-/--}"; do
				# --help ends the parsing before anything runs.
				"$XPERF" "$command" "$typed" --help --help 2>&1 >/dev/null | sed "s/^/$command $typed: /" >>said
			done
		done
	done
	for command in $(some perf --list-cmds); do
		"$XPERF" "$command" --help 2>>said >/dev/null || true
	done
	grep -q "is perf's" said
	run -1 grep -E 'unknown (or ambiguous )?(option|command)' said
}

@test "the abbreviations of the first release keep their meaning" {
	means record --d --delay
	means record --m --mmap-pages
	means record --p --pid
	means record --ti --tid
	means record --al --all-cpus
	means top --a --all-cpus
	means report --fie --field-separator
	means report --thr --threads
	means report --no-c --no-children
	means report --show-t --show-total-period
	means top --ti --tid
	means script --fu --full-source-path
	means annotate --fu --full
	means annotate --st --stdio
	means annotate --no-s --no-source
	run -0 xperf annotate --h
	[[ $output == usage:* ]]
}

@test "a newer option may be abbreviated too" {
	means record --switch-e --switch-events
	means convert --out --output
}

@test "a long option's value may be the next word, among operands" {
	run -1 xperf annotate dot --input -- --no-source
	[[ $output == *"'--'"* ]]
	run -1 xperf report -- --stdio
	[[ $output == *"'--stdio'"* ]]
}
