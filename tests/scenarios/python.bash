# For the scenarios of Python programs.
# shellcheck disable=SC2034
SOURCES=$TOP/tests/python
PYTHON=/usr/bin/python3
export PYTHONDONTWRITEBYTECODE=1

setup() {
	need_command "$PYTHON"
	cd "$BATS_TEST_TMPDIR" || return
	cc -O2 -g -shared -fPIC -mno-red-zone -o spin.so "$SOURCES/spin.c"
}

# One of those that `make test-pythons` fetches, or "system".
use_python() {
	[ "$1" = system ] || PYTHON=$TOP/build/pythons/$1/bin/python3
	[ -x "$PYTHON" ] || skip "no Python $1; see make test-pythons"
}
