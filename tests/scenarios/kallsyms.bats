#!/usr/bin/env bats
# The cache of /proc/kallsyms. The kernel here has one function, whose name tells what was read.
# shellcheck disable=SC2154
load symbols

CACHE=.cache/xperf-kallsyms

# kernel_has NAME [FIRST_DIGITS]
kernel_has() {
	local base=${2:-ffffffff8}
	{
		seq -f "${base}0000000 t padding%g" 5000
		echo "${base}0000000 T _text"
		echo "${base}0000000 T $1"
		echo "${base}f000000 B _end"
		printf '%s\t[bpf]\n' "${base}f100000 t bpf_prog_1"
	} >kallsyms
}

# Records, and leaves a cache that has the name "old" while the kernel says "new".
fill_cache() {
	need_root
	unshare -m true || skip "no mount namespaces"
	grep -qm1 '^ffff' /proc/kallsyms || skip "kallsyms hides its addresses"
	record --no-regs -e cpu-clock:k dd if=/dev/urandom of=/dev/null bs=64k count=100 status=none
	echo 1 >boot_id
	kernel_has old
	[ "$(name)" = old ]
	kernel_has new
}

name() {
	unshare -m sh -c 'mount --bind kallsyms /proc/kallsyms &&
		mount --bind boot_id /proc/sys/kernel/random/boot_id && exec "$@"' - \
		"$XPERF" script -F sym | commonest
}

@test "the kernel's own symbols are kept in one private file, until the next boot" {
	umask 0
	fill_cache
	[ "$(name)" = old ]
	[ "$(stat -c %a .cache $CACHE)" = $'700\n600' ]
	run -1 grep -q bpf $CACHE
	echo 2 >boot_id
	[ "$(name)" = new ]
	kernel_has moved ffffffff9
	[ "$(name)" = moved ]
	[ "$(ls -A -I 'xperf-costs-*' .cache)" = xperf-kallsyms ]
}

@test "a user who may no longer see addresses gets no names from the cache" {
	fill_cache
	kernel_has new 000000000
	run -0 --separate-stderr name
	[ "$output" = "[unknown]" ]
	[[ $stderr == *kptr_restrict* ]]
}

@test "a cache that is cut short, damaged or no plain file is replaced" {
	local harm
	fill_cache
	cp $CACHE good
	for harm in "truncate -s 0" "truncate -s -1" "truncate -s -40" "truncate -s 1T" \
		"sed -i s/old/odd/" "rm $CACHE && mkfifo" "ln -sf ../boot_id"; do
		echo "$harm"
		kernel_has new
		cp good $CACHE
		eval "$harm $CACHE"
		[ "$(name)" = new ]
		kernel_has newer
		[ "$(name)" = new ]
	done
	[ "$(<boot_id)" = 1 ]
}

@test "readers that fill the cache side by side all get their names" {
	local reader readers=()
	fill_cache
	rm $CACHE
	for reader in {1..8}; do
		name >"name.$reader" 2>&1 &
		readers+=($!)
	done
	wait "${readers[@]}"
	[ "$(cat name.* | uniq -c | xargs)" = "8 new" ]
}

@test "without a home of one's own, or room in it, kallsyms is read each time" {
	fill_cache
	mkdir theirs
	chown 1 theirs
	[ "$(HOME=$PWD/theirs name 2>&1)" = new ]
	[ "$(HOME=$PWD/absent name 2>&1)" = new ]
	[ "$(unset HOME && name 2>&1)" = new ]
	[ "$(XDG_CACHE_HOME=/proc name 2>&1)" = new ]
	rm $CACHE
	[ "$(ulimit -f 100 && name 2>&1)" = new ]
	[ -z "$(find . -name absent -o -name xperf-kallsyms -o -path './theirs/*')" ]
}
