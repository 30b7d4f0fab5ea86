load common

@test "an unknown command is a usage error" {
	run -2 xperf frobnicate
	[[ $output == *"unknown command 'frobnicate'"* ]]
}

@test "output that cannot be written is a failure" {
	run -1 bash -c '"$1" --version >/dev/full' - "$XPERF"
	[[ $output == *"No space left on device"* ]]
}
