# What the build says of its libraries, and xperf on older systems. See also tests/packaging.
load common
load recording

build() {
	env -u MAKEFLAGS -u MAKELEVEL make -s -j2 -C "$TOP" O="$PWD/out" "$@"
}

@test "one message names all that is missing or too old, and nothing is compiled" {
	mkdir -p modules include/Zydis
	printf 'Name: json-c\nDescription:\nVersion: 0.13.1\n' >modules/json-c.pc
	echo 'int ZydisDecoderDecodeBuffer(void);' >include/Zydis/Zydis.h
	PKG_CONFIG_LIBDIR=$PWD/modules run -2 build CPPFLAGS="-I$PWD/include"
	grep 'json-c  *needs 0.15, found 0.13.1' <<<"$output"
	grep 'libdw  *needs .*, found none' <<<"$output"
	grep 'Zydis  *needs 4.0' <<<"$output"
	grep 'apt-get install -y libdw-dev libelf-dev' <<<"$output"
	[[ $output == *'git clone'*zydis* && $output != *error:* && ! -e out ]]
}

@test "the README has the least versions that the build checks" {
	some awk '/^(module|header) [a-zA-Z]/ { print $2, $3 }' "$TOP/cmd/packaging/requirements.sh" >checked
	while read -r library; do
		xargs -d '\n' <"$TOP/README.md" | grep -qF "$library"
	done <checked
}

@test "record needs no system call that Linux 4.18 lacks" {
	for path in agent ptrace; do
		"$WORKLOADS/refuse" newer "$XPERF" record --capture=$path "$LOCKSTEP_REGS" "$WORKLOADS/lockstep" fork 0.2
		check_lockstep
	done
}

@test "a program gets the same versions of glibc's functions under the agent" {
	echo true >script
	chmod +x script
	xperf record --capture=agent "$WORKLOADS/versioned_calls" ./script
}
