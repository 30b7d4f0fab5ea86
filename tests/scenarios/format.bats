# A recording of each released format version opens, whole. Never re-record these.
load common

# The recorded programs are gone, so only what the file itself holds is compared.
reads_as() {
	xperf script -i "$TOP/tests/recordings/$1" -G --ns -F "comm,pid,tid,time,period,event,ip,$2" >out 2>warnings
	run -1 grep -E 'cut off|damaged' warnings
	[ "$(wc -l <out)" = "$3" ]
	[ "$(sha256sum <out)" = "$4  -" ]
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
