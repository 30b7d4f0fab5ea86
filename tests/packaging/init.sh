#!/bin/sh
# The first process of portable.bats' guest. Its second serial port gets the samples.
[ $$ = 1 ] || exit

export PATH=/bin:/tmp/bin
mount -t proc proc /proc
mount -t sysfs sysfs /sys
mount -t devtmpfs dev /dev
mkdir /etc
echo user:x:1000:1000::/tmp:/bin/sh >/etc/passwd
# As on RHEL. Debian's own 3 leaves only timers.
sysctl -qw kernel.perf_event_paranoid=2
stty -F /dev/ttyS1 raw
su user -c 'PATH=/bin:/tmp/bin /workloads/use.sh ptrace 0.1' >/dev/ttyS1 && echo "use.sh succeeded on $(uname -r)"

# Setting a port waits until it has sent everything.
stty -F /dev/ttyS1 raw
stty -F /dev/ttyS0 raw
reboot -f
