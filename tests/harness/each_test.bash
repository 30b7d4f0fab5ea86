# The BASH_ENV of bats, which runs each test in a bash of its own. Puts that one under contain.
if [[ $0 == */bats-exec-test ]]; then
	unset BASH_ENV
	exec "$CONTAIN" "$TEST_SECONDS" "$0" "$@"
fi
