# tests/lint/structure.py, on a small tree with one fault at a time.
load common

MANUAL=Documentation/xperf-internals.7.md
TABLE=tests/lint/folders

# usage: folder NAME MAIN_HEADER [BUILDS_ON]
folder() {
	mkdir -p "$1"
	echo "/* $1: a job */" >"$1/$2"
	echo "$*" >>$TABLE
	echo "    $1  a job" >>$MANUAL
}

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	mkdir -p Documentation tests/lint
	folder lib/low low.h
	folder lib/side side.h lib/low
	folder arch/one registers.h lib/low
	folder arch/two registers.h lib/low
	folder cmd command.h arch/one
	echo '#include "lib/low/low.h"' >cmd/main.c
	echo 'struct frame {};' | tee -a arch/{one,two}/registers.h
}

finds() {
	run -1 "$TOP/tests/lint/structure.py"
	[[ ${#lines[@]} = 1 && $output == *"$1"* ]]
}

@test "a sound tree passes: includes may skip a level, and architectures share names" {
	run -0 "$TOP/tests/lint/structure.py"
	[ -z "$output" ]
}

@test "an include that runs upwards" {
	echo '#include "cmd/command.h"' >lib/low/up.c
	finds "lib/low/up.c: includes cmd/command.h, but does not build on cmd"
}

@test "an include that runs sideways" {
	echo '#include "lib/side/side.h"' >>cmd/main.c
	finds "cmd/main.c: includes lib/side/side.h"
}

@test "a circle in the table" {
	sed -i '1s/$/ cmd/' $TABLE
	finds "lib/low builds on cmd, which is not above it"
}

@test "a folder that the table lacks" {
	mkdir lib/new
	touch lib/new/new.c
	finds "lib/new/new.c: its folder is not in $TABLE"
}

@test "a folder that the manual lacks" {
	sed -i /side/d $MANUAL
	finds "$MANUAL: should list the folders"
}

@test "a main header that states no job, or is gone" {
	echo '/* Odds and ends. */' >lib/side/side.h
	finds "lib/side/side.h: should open with a comment"
	rm lib/side/side.h
	finds "lib/side/side.h: should open with a comment"
}

@test "a file name in two folders" {
	touch lib/side/main.h
	finds "the file name main is used in several folders"
}

@test "a type name in two folders" {
	echo 'enum mode { A };' | tee -a lib/low/low.h cmd/main.c
	finds "the type name mode is used in several folders"
}

@test "a name of one architecture outside its folder" {
	echo 'int a = ONE_AX;' | tee -a arch/one/registers.h cmd/main.c
	finds "cmd/main.c: uses ONE_AX, which belongs to arch/one"
}

@test "a tree with no table and no source" {
	rm -r arch cmd lib
	: >$TABLE
	finds "lists no folder"
}
