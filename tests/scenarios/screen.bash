# For the scenarios that drive xperf in tmux.

tmux() {
	command tmux -u -S "$BATS_TEST_TMPDIR/tmux" -f /dev/null "$@"
}

teardown() {
	[ -n "${BATS_TEST_COMPLETED-}" ] || screen || true
	tmux kill-server 2>/dev/null || true
	tell_failures
}

# usage: in_terminal [COLUMNSxROWS] SCRIPT
# In SCRIPT, xperf leaves its id in ./pid. Afterwards ./status has its status, and ./modes.* the
# terminal's modes before and after.
in_terminal() {
	local size=80x24

	need_command tmux
	[[ $1 != [0-9]*x[0-9]* ]] || { size=$1 && shift; }
	rm -f pid status
	cat >in_terminal.sh <<-END
		unset PAGER COLUMNS LINES NO_COLOR
		export TERM=screen
		ulimit -c 0
		trap : INT QUIT
		xperf() { bash -c 'echo \$\$ >pid && exec "\$@"' - ${XPERF@Q} "\$@"; }
		stty -g >modes.before
		$1
		echo \$? >status.new
		stty -g >modes.after
		mv status.new status
		echo "[the end]"
		exec sleep 600
	END
	tmux new-session -d -x "${size%x*}" -y "${size#*x}" -c "$PWD" bash in_terminal.sh
	# Commands go to the newest session, and the server lives as long as it has one.
	tmux kill-session -a
}

screen() {
	tmux capture-pane -p
}

screen_has() {
	screen | grep -qP -- "$1"
}

screen_lacks() {
	! screen_has "$1"
}

# Waits until each pattern is in some line.
see() {
	for pattern; do
		wait_until screen_has "$pattern" || return
	done
}

# Returns when xperf has dealt with the keys, and has read all that they need. They must not
# end in a prompt. A key that does nothing gets an answer, which the next takes away.
press() {
	tmux send-keys "$@" Z
	see 'does nothing'
	tmux send-keys C-l
	wait_until screen_lacks 'does nothing|reading \d+%'
}

# Waits for the script's end, and holds its status and the terminal against what they should be.
ends_with() {
	see '\[the end\]'
	[ "$(<status)" = "$1" ] || { echo "the status is $(<status)" && return 1; }
	diff modes.before modes.after
	[ "$(tmux display-message -p '#{alternate_on}#{cursor_flag}#{keypad_cursor_flag}')" = 010 ]
}

# The rows of the table on stdin, be it the browser's or the report's, without marks and padding.
table_rows() {
	sed -nE 's/^[ >]?[ +-]? +([0-9.]+%.*\[[.k]\] [^ ]+).*/\1/p' | tr -s ' ' | sort
}
