load common

# What bash offers for a command line, sorted, on one line.
bash_offers() {
	# shellcheck disable=SC2016
	COMP_LINE="$XPERF $1" bash -c '. "$1"; COMP_POINT=${#COMP_LINE} COMP_WORDBREAKS=" =:"
		_xperf; printf "%s\n" "${COMPREPLY[@]}"' - "$TOP/cmd/completion/xperf.bash" | sort | xargs
}

# What an interactive zsh makes of each argument when Tab is pressed after it.
zsh_completes() {
	PATH=${XPERF%/*}:$PATH timeout 60 zsh -f -s "$TOP/cmd/completion" "$@" <<-'EOF'
		zmodload zsh/zpty
		zpty shell zsh -f -i
		zpty -w shell "fpath=(${(q)1} \$fpath); autoload compinit; compinit -u -D; bindkey -e"
		zpty -w shell 'save() { print -r -- $BUFFER >>completed; BUFFER= }; zle -N save; bindkey "^T" save'
		for line in $@[2,-1]; do zpty -w -n shell "xperf $line"$'\t\C-t'; done
		zpty -w shell exit
		zpty -r shell >screen
	EOF
	sed 's/^xperf //; s/ *$//' completed
}

@test "bash completes commands, options and values" {
	touch one.data
	[ "$(bash_offers 're')" = "record regs report" ]
	[ "$(bash_offers 'script --js')" = --json ]
	[ "$(bash_offers 'script -i on')" = one.data ]
	[ "$(bash_offers 'script --input=on')" = one.data ]
	[ "$(bash_offers 'script --lanes=f')" = "f16 f32 f64" ]
	[ "$(bash_offers 'script -F comm,ire')" = comm,iregs ]
	[ "$(bash_offers 'report --sort srcl')" = srcline ]
	[ "$(bash_offers 'report --fail-on nan,fp-')" = "nan,fp-flag nan,fp-mode nan,fp-trap" ]
	[ "$(bash_offers 'diff --ignore den')" = denormal ]
	[ "$(bash_offers 'regs --where d')" = denormal ]
	[ "$(bash_offers 'record -e cs,task-')" = cs,task-clock ]
	[ "$(bash_offers 'record -F 99 --intr-regs=AX,xm')" = AX,XMM0-15 ]
	[ "$(bash_offers 'record --capture=p')" = ptrace ]
	[ "$(bash_offers 'record --call-graph d')" = dwarf ]
	[ "$(bash_offers 'list --pmu t')" = tremont ]
}

@test "bash leaves the workload's arguments alone" {
	[[ $(bash_offers 'record -F 99 -- unshar') == unshare* ]]
	[ "$(bash_offers 'record ls --cap')" = "" ]
}

@test "bash offers every option that --help lists" {
	for command in $(some commands); do
		[ "$(bash_offers "$command --")" = "$( (echo --help
			xperf "$command" --help | some grep -oP '^  (-., |    )\K--[\w-]+') | sort | xargs)" ]
	done
}

@test "zsh completes commands, options and values" {
	need_command zsh
	touch one.data
	diff <(zsh_completes scr 'script --js' 'script -i on' 'script --lanes=bf' 'script -F comm,ire' \
		'report --percent-l' 'record -e cs,task-' 'record --intr-regs=AX,xm' 'record --capture=p' \
		'list --pmu t' 'report --fail-on=den') - <<-EOF
		script
		script --json
		script -i one.data
		script --lanes=bf16
		script -F comm,iregs
		report --percent-limit=
		record -e cs,task-clock
		record --intr-regs=AX,XMM0-15
		record --capture=ptrace
		list --pmu tremont
		report --fail-on=denormal
	EOF
}
