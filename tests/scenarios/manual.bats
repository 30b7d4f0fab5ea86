# Each command's --help and its manual page say the same.
load common

# section COMMAND HEADING
section() {
	awk -v heading="# $2" '/^# / { inside = $0 == heading; next } inside' \
		"$TOP/Documentation/xperf-$1.1.md"
}

words() {
	tr -d '`' | tr -s ' \n' '\n' | grep .
}

@test "each synopsis is that of the manual page" {
	for command in $(some commands); do
		echo "$command"
		diff <(xperf "$command" --help | sed '/^$/q; s/^usage://' | words) <(section "$command" SYNOPSIS | some words)
	done
}

@test "each option is in the command's manual page, or among the common ones" {
	for command in $(some commands); do
		for option in $(xperf "$command" --help | some grep -oP '^  (-., |    )--[\w-]+' | tr -d ,); do
			grep -sqP -- "(?<![\w-])$option(?![a-z-])" \
				"$TOP"/Documentation/xperf{.1,-reading.7,-"$command".1}.md || echo "$command $option" >>missing
		done
	done
	[ ! -e missing ] || diff missing /dev/null
}

@test "each option that a manual page describes exists" {
	run -2 xperf script --no-such-option --help --help
	[[ $output == *"unknown or ambiguous"* ]]
	for command in $(some commands); do
		for option in $(section "$command" OPTIONS | grep -B1 '^: ' | grep -v '^: ' | some grep -oP -- '--\w[\w-]*'); do
			# --help ends the parsing before anything runs.
			run xperf "$command" "$option" --help --help
			[[ $output != *"unknown or ambiguous"* ]]
		done
	done
}

@test "each kind of finding has its section in the manual" {
	run -2 xperf report --fail-on '?'
	tr -s ', ' '\n' <<<"${output##*the kinds are }" | some grep -vx and | sort >kinds
	sed -n 's/^## //p' "$TOP/Documentation/xperf-findings.7.md" | tr -s ', ' '\n' | grep -vx and | sort | diff kinds -
}

@test "make install puts the pages and the completions in place" {
	need_command lowdown
	[ "$XPERF" -ef "$TOP/xperf" ] || skip "only the default build is installed"
	make -s -C "$TOP" -o xperf install DESTDIR="$PWD" PREFIX=/usr
	for command in $(some commands); do
		grep -q "^.TH.*xperf" "usr/share/man/man1/xperf-$command.1"
	done
	[ -s usr/share/bash-completion/completions/xperf ]
	[ -s usr/share/zsh/site-functions/_xperf ]
}
