# The program behaves as it does unprofiled, whatever happens to xperf.
load common
load recording

@test "undisturbed passes at 4 kHz on each path" {
	for path in agent ptrace; do
		xperf record --capture=$path -F 4000 "$WORKLOADS/undisturbed"
		between 300 "$(total vector_samples)" 100000
	done
}

@test "undisturbed passes where perf events are refused" {
	for program in undisturbed undisturbed-static; do
		"$WORKLOADS/refuse" perf_event_open "$XPERF" record -F 4000 "$WORKLOADS/$program"
		between 20 "$(total vector_samples)" 100000
	done
}

@test "a program's signals are its own" {
	for habit in $(some "$WORKLOADS/signal_habits"); do
		for path in auto ptrace; do
			same_under_record --capture=$path -F 10000 -- "$WORKLOADS/signal_habits" "$habit"
		done
	done
}

@test "a signal to the process goes to its main thread" {
	for mode in waits computes; do
		[ "$(xperf record -q --capture=ptrace -F 10000 "$WORKLOADS/main_thread" $mode)" = 0 ]
	done
	# The agent cannot see one that comes during its last instructions.
	between 0 "$(xperf record -q --capture=agent -F 10000 "$WORKLOADS/main_thread" waits)" 30
}

@test "reading code and operands never faults" {
	for habit in $(some "$WORKLOADS/memory_habits"); do
		for path in agent ptrace; do
			same_under_record --capture=$path -F 10000 -- "$WORKLOADS/memory_habits" "$habit"
			between 20 "$(total vector_samples)" 1000000
		done
	done
}

@test "a program's children are its own" {
	for habit in $(some "$WORKLOADS/process_habits"); do
		for path in agent ptrace; do
			same_under_record --capture=$path -F 10000 -- "$WORKLOADS/process_habits" "$habit" echo ran
		done
	done
}

@test "children that share their parent's events come to no harm of them" {
	for habit in $(some "$WORKLOADS/family_habits"); do
		"$WORKLOADS/family_habits" "$habit" >alone
		xperf record -F 10000 "$WORKLOADS/family_habits" "$habit" | diff alone -
		# The sibling that outlives the habit keeps its registers.
		between 100 "$(xperf script -F ip,sym,iregs | grep -c 'outlive.*MM')" 100000
		# Only a process itself can stop its timers.
		[ "$habit" != is_traced_by_its_parent ] || continue
		heed "$WORKLOADS/refuse" perf_event_open "$XPERF" record -F 10000 "$WORKLOADS/family_habits" "$habit" | diff alone -
	done
}

@test "environment, descriptors, limits, priority and signal state are as without xperf" {
	trap '' USR1
	for path in auto ptrace; do
		LD_PRELOAD=libm.so.6 ASAN_OPTIONS=verify_asan_link_order=0 same_under_record --capture=$path -- sh -c 'env | grep -v ^_=; ls /proc/self/fd; ulimit -a; nice
			grep -E "^(Sig(Blk|Ign)|Cpus_allowed)" /proc/self/status; grep -c libm.so /proc/self/maps; env -i env'
	done
}

# Starts a recording in a process group of its own. Its workload goes on until job_ends_normally.
start_job() {
	rm -f pid enough status
	set -m
	"$XPERF" record -q "$@" -F 10000 sh -c 'echo $$ >pid
		until "$0" blocked 0.15; status=$?; [ $status != 0 ] || [ -e enough ]; do :; done
		echo $status >status' "$WORKLOADS/lockstep" &
	set +m
	recorder=$!
	wait_until test -s pid
	sleep "0.0$((RANDOM % 60))"
}

job_ends_normally() {
	touch enough
	wait_until test -s status
	[ "$(cat status)" = 0 ]
}

@test "the program outlives kill -9 of xperf, also of one that is stopped" {
	for path in agent ptrace; do
		for round in {1..8}; do
			start_job --capture=$path
			[ $((round % 2)) = 0 ] || kill -STOP $recorder
			kill -9 $recorder
			job_ends_normally
		done
	done
}

@test "the program outlives kill -9 of the recorder and the monitor at once" {
	for path in agent ptrace ptrace ptrace; do
		for _ in {1..4}; do
			start_job --capture=$path
			kill -9 "$(monitor_of $recorder)" $recorder
			job_ends_normally
		done
	done
}

@test "a suspended job goes on when xperf is killed" {
	for path in agent ptrace; do
		start_job --capture=$path
		kill -TSTP -- -$recorder
		wait_until is_stopped $recorder
		sleep 0.05
		kill -9 $recorder
		job_ends_normally
	done
}

@test "a stopped process in an orphaned group is not hung up when xperf ends" {
	run -0 setsid -w sh -c 'sleep 60 & kill -STOP $!; "$0" record -q true; "$0" record -q -p $! -- true
		sleep 0.1; grep State /proc/$!/status; kill -9 $!' "$XPERF"
	[[ $output == *stopped* ]]
}

@test "a signal to the whole job reaches the program once" {
	set -m
	"$XPERF" record sh -c 'trap "echo got" TERM; touch ready; while [ ! -e done ]; do sleep 0.01; done' >out &
	set +m
	wait_until test -e ready
	kill -TERM -- -$!
	sleep 0.2
	touch 'done'
	wait $!
	[ "$(cat out)" = got ]
}

@test "a signal that the program sends to its job does not end xperf" {
	run -0 setsid -w "$XPERF" record sh -c 'trap "echo got" ALRM; kill -ALRM 0; sleep 0.1'
	[[ ${lines[0]} = got && ${lines[1]} == *samples* ]]
}

@test "sampling each page fault does not keep a traced program from going on" {
	run -0 "$XPERF" record --capture=ptrace -e page-faults -c 1 sh -c 'ls -l /'
	between 50 "$(total samples)" 2000
}

@test "Ctrl-Z, fg, Ctrl-C and a shell's job control work in a terminal" {
	for path in agent ptrace; do
		python3 "$BATS_TEST_DIRNAME/job_control.py" "$XPERF" record --capture=$path -F 4000
	done
}

@test "a build with AddressSanitizer and LeakSanitizer runs and exits as usual" {
	echo '#include <stdlib.h>
	int main(int argc, char **argv) { for (volatile int i = 0; i < 3e7; i++); return argc > 1 && !malloc(8); }' >leaky.c
	for compiler in gcc clang; do
		need_command $compiler
		$compiler -fsanitize=address leaky.c -o leaky
		for path in auto ptrace; do
			same_under_record --capture=$path -- sh -c ./leaky
			run -1 xperf record --capture=$path ./leaky leak
			[[ $output == *"detected memory leaks"* ]]
		done
		[[ $output == *"no vector registers for 'leaky': it has LeakSanitizer"* ]]
	done
}

@test "LeakSanitizer finds a leak however often its program is sampled" {
	echo '#include <stdlib.h>
	int main(void) { return !malloc(8); }' >leaky.c
	# The check stops the thread wherever it is. In a lazy binding, stale pointers count as live.
	export LD_BIND_NOW=1
	for options in -fsanitize=address '-fsanitize=address -static-libasan'; do
		# shellcheck disable=SC2086
		gcc $options leaky.c -o leaky
		for _ in {1..15}; do
			run -1 xperf record -F 30000 ./leaky
			[[ $output == *"detected memory leaks"* ]]
		done
	done
}

@test "a set-user-ID program keeps its privilege" {
	enter_public_directory "$(command -v id)" "$WORKLOADS/process_habits-static"
	chmod u+s id
	[ "$(as_nobody ./id -u)" = 0 ] || skip "$PUBLIC is mounted nosuid"
	for path in auto ptrace; do
		for starter in '' env './process_habits-static vforks'; do
			# shellcheck disable=SC2086
			run -0 as_nobody ./xperf record --capture=$path $starter ./id -u
			[[ $output =~ (^|$'\n')0$'\n' && $output == *"'id': it is set-user-ID"* ]]
		done
	done
}

@test "a debugger's program runs as usual" {
	need_command strace
	run -0 xperf record strace -f -o trace "$WORKLOADS/lockstep" threads 0.1
	[[ $output == *"'lockstep': it is being debugged"* ]]
}

@test "runtimes give the same output, and their registers" {
	need_command node
	need_command make
	echo 'int main(void) { double sum = 0;
		_Pragma("omp parallel for reduction(+:sum)") for (int i = 0; i < 100000000; i++) sum += i % 7;
		__builtin_printf("%f", sum); }' >openmp.c
	printf 'all: a b c\n\t./openmp\na b c:\n\t@gcc -O2 -fopenmp openmp.c -o $@.tmp && mv $@.tmp openmp\n' >Makefile
	for path in agent ptrace; do
		same_under_record --capture=$path -F 4000 -- env -u MAKEFLAGS make -j3
		[ -x openmp ]
		same_under_record --capture=$path -F 4000 -- node -e 'let x = 0; for (let i = 0; i < 5e7; i++) x += Math.sqrt(i); console.log(x)'
		between 100 "$(total vector_samples)" 100000
		same_under_record --capture=$path -F 4000 -- python3 -c 'import multiprocessing, subprocess
print(multiprocessing.Pool(3).map(sum, [range(2000000)] * 6), subprocess.check_output("echo x", shell=True))'
		between 100 "$(total vector_samples)" 100000
	done
}

@test "a JVM gives the same output" {
	need_command javac
	echo 'class Work { static int[] a; public static void main(String[] args) { long sum = 0;
		for (int i = 0; i < 20000000; i++) { a = i % 100000 == 0 ? null : new int[2];
			try { sum += a.length; } catch (NullPointerException e) { sum--; } }
		System.out.println(sum); } }' >Work.java
	javac Work.java
	for path in agent ptrace; do
		same_under_record --capture=$path -F 4000 -- java -cp . Work
		between 100 "$(total vector_samples)" 100000
	done
}

@test "a Go program gives the same output, and is traced" {
	need_command go
	echo 'package main
	func main() { done := make(chan int); for g := 0; g < 4; g++ { go func() { x := 0; for i := 0; i < 1e8; i++ { x += i & 3 }; done <- x }() }
		println(<-done + <-done + <-done + <-done) }' >work.go
	GOCACHE=$PWD/cache go build -o work work.go
	same_under_record -F 4000 -- sh -c './work; :'
	between 100 "$(total vector_samples)" 100000
}
