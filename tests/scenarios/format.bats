# A recording of each released format version opens, whole, and converts. Never re-record these.
load common

# The recorded programs are gone, so only what the file itself holds is compared.
reads_as() {
	xperf convert -i "$TOP/tests/recordings/$1" -o file.data
	xperf convert -i "$TOP/tests/recordings/$1" -o pipe.data -z0 --layout pipe
	for file in "$TOP/tests/recordings/$1" file.data pipe.data; do
		xperf script -i "$file" -G --ns -F "comm,pid,tid,time,period,event,ip,$2" >out 2>warnings
		run -1 grep -E 'cut off|damaged' warnings
		[ "$(wc -l <out)" = "$3" ]
		[ "$(sha256sum <out)" = "$4  -" ]
	done
}

@test "version 1: both register blocks and call chains" {
	reads_as v1-lockstep.data iregs,uregs 129 \
		32fd93c1579f1bfd45117ad9c39c7546dd88e1a9a1f15d5258734ce8c8313180
}

@test "version 1: uncompressed" {
	reads_as v1-plain.data iregs 4 \
		51764456bd4006054f2d7665325f7f5bf716be51a44244178477b46342e965e9
}

@test "version 1: traps, with their code" {
	reads_as v1-trap.data iregs 3 \
		4358ebc503545c548a7661a7621ee4405ab2a6cd3aaf6584fb2e1d5ab225de8d
	[ "$(xperf regs -i "$TOP/tests/recordings/v1-trap.data" 2>/dev/null | grep -c "divss")" = 3 ]
}

@test "version 2: the file layout" {
	reads_as v2-file.data iregs,uregs 58 \
		d79ab373f0eedeec07bebd0e269691fd5e78a4e14a27ba0d00e12c23bd8a9b0d
}

@test "version 2: the pipe layout" {
	reads_as v2-pipe.data iregs 10 \
		c51826145e4ecbe8218941d341f520ae34dece9ea80d193e573367e67ba6a1fb
}
