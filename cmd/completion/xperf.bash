# Completion for bash. Commands, options and values all come from xperf itself.

# The words that option $2 of command $1 takes; $3 is the name of its argument in --help.
_xperf_values() {
	case $1:$2:$3 in
	*:*:*\|*) tr '|' ' ' <<<"${3%%\[*}" ;;
	record:--event:* | top:--event:* | list:--explain:*)
		"$xperf" list 2>/dev/null | awk '/ event\]$/ && !/\[Raw/ { print $1; if ($2 == "OR") print $3 }'
		;;
	*:*:REGS) "$xperf" record '-I?' 2>&1 | sed -n 's/.*available registers://p' ;;
	*:--fields:* | *:--sort:* | *:--capture:* | *:--trap:* | *:--fp-mode:* | *:--fail-on:* | *:--ignore:* | *:--where:* | *:--percent-type:*)
		"$xperf" "$1" "$2=?" 2>&1 | sed -E 's/.*; (the [a-z]+ are|use)//; s/,| (or|and)\b//g'
		;;
	*:--lanes:*) echo hex auto f16 bf16 f32 f64 {i,u}{8,16,32,64} ;;
	*:--color:*) echo always never auto ;;
	list:--pmu:*) echo tremont p4 ;;
	esac
}

# "SHORT LONG ARGUMENT IS_OPTIONAL" for each option of command $1, with - for none.
_xperf_options() {
	"$xperf" "$1" --help 2>/dev/null | sed -nE '
		s/^      --/  -, --/
		s/^  (-.?), (--[a-z0-9-]+)\[=([^]]+)\].*/\1 \2 \3 yes/p
		s/^  (-.?), (--[a-z0-9-]+) ([^ ]+).*/\1 \2 \3 -/p
		s/^  (-.?), (--[a-z0-9-]+).*/\1 \2 - -/p'
}

# Offers the words in $2 for the last item of the list $1.
_xperf_offer() {
	local item=${1##*,} word
	for word in $2; do
		[[ ${word,,} == "${item,,}"* ]] && COMPREPLY+=("${1%"$item"}$word")
	done
}

_xperf_offer_value() {
	case $3 in
	FILE) compopt -o filenames 2>/dev/null; mapfile -t COMPREPLY < <(compgen -f -- "$4") ;;
	DIR) compopt -o filenames 2>/dev/null; mapfile -t COMPREPLY < <(compgen -d -- "$4") ;;
	*) _xperf_offer "$4" "$(_xperf_values "$1" "$2" "$3")" ;;
	esac
}

# Completes $cur after the command and its arguments in "$@".
_xperf_arguments() {
	local command=$1 short long argument optional word pending=
	local -A long_of=() argument_of=() needs_word=()

	while read -r short long argument optional; do
		long_of[$short]=$long long_of[$long]=$long argument_of[$long]=$argument
		[[ $argument != - && $optional == - ]] && needs_word[$long]=yes
	done < <(_xperf_options "$command")

	for word in "${@:2}"; do
		if [[ $pending ]]; then
			pending=
		elif [[ $command =~ ^(record|top)$ && ($word != -* || $word == --) ]]; then
			# The rest is the workload's command line.
			[[ $word == -- && $word == "${*: -1}" ]] && break
			compopt -o default 2>/dev/null
			return
		elif [[ ${needs_word[${long_of[$word]:-none}]-} ]]; then
			pending=${long_of[$word]}
		fi
	done

	long=${cur%%=*}
	if [[ $pending ]]; then
		_xperf_offer_value "$command" "$pending" "${argument_of[$pending]}" "$cur"
	elif [[ $cur == --*=* ]]; then
		_xperf_offer_value "$command" "$long" "${argument_of[$long]-}" "${cur#*=}"
		COMPREPLY=("${COMPREPLY[@]/#/$long=}")
	elif [[ $cur == -* ]]; then
		_xperf_offer "$cur" "${!argument_of[*]} --help"
	elif [[ $command =~ ^(record|top)$ ]]; then
		compopt -o filenames 2>/dev/null
		mapfile -t COMPREPLY < <(compgen -c -- "$cur")
	elif [[ $command == list && " $* " == *" --explain "* ]]; then
		_xperf_offer_value list --explain EVENT "$cur"
	elif [[ $command == list ]]; then
		_xperf_offer "$cur" "hw cache sw pmu model tracepoint regs"
	else
		compopt -o default 2>/dev/null
	fi
}

_xperf() {
	# COMP_WORDS would split sched:sched_switch and --lanes=f32.
	local line=${COMP_LINE:0:COMP_POINT} words cur xperf kept

	cur=${line##*[[:space:]]}
	read -ra words <<<"${line%"$cur"}"
	xperf=${words[0]/#\~/$HOME}
	COMPREPLY=()
	if ((${#words[@]} == 1)) || [[ ${words[1]} == help ]]; then
		_xperf_offer "$cur" "$("$xperf" --help | awk '/^  [a-z]/ { print $1 }') --help --version"
	else
		_xperf_arguments "${words[@]:1}"
	fi

	# Readline replaces only what follows the last of its word breaks.
	kept=${cur%"${cur##*["${COMP_WORDBREAKS//[^=:]/} "]}"}
	COMPREPLY=("${COMPREPLY[@]#"$kept"}")
}

complete -F _xperf xperf
