/* As of perf 6.12. A command's own option counts before a row here. */
#include "cmd/perf_habits.h"

#include "lib/base/text.h"

#define DONE_ANYWAY NULL

static const struct habit habits[] = {
	{ "record", "-T --timestamp --timestamp-boundary -P --period -R --raw-samples",
	  DONE_ANYWAY },
	{ "record", "--buildid-all --buildid-mmap --sample-identifier", DONE_ANYWAY },
	{ "record top", "--no-bpf-event --inherit", DONE_ANYWAY },
	{ "record top", "-b --branch-any -j --branch-filter --branch-history --stitch-lbr",
	  "it records no branches; -g records the callers" },
	{ "record top", "-G --cgroup -u --uid", "name the processes with -p, or take all with -a" },
	{ "record top", "--all-cgroups --namespaces",
	  "tell containers apart by process, with 'xperf report -s pid'" },
	{ "record top", "-i --no-inherit",
	  "children are always sampled; 'xperf report --pid' leaves them out" },
	{ "record top", "-r --realtime", "if samples are lost, make the buffers larger with -m" },
	{ "record top", "--filter --exclude-perf --setup-filter",
	  "filter when reading, as with 'xperf report --comms'" },
	{ "record top", "--num-thread-synthesize --proc-map-timeout --synth --tail-synthesize",
	  "it notes the running processes by itself, so leave this out" },
	{ "record top", "--overwrite", "'xperf top' keeps the last seconds, and can save them" },
	{ "record top", "--group", "write a group as -e '{a,b}'" },
	{ "record", "-n --no-samples", "-s counts each thread's events beside the samples" },
	{ "record", "-S --snapshot --aux-sample",
	  "it records no hardware trace; --switch-output starts a new file at a signal" },
	{ "record", "--affinity --aio --threads --mmap-flush --no-buffering --per-thread",
	  "one process writes the file; -m sets the size of its buffers" },
	{ "record", "--debuginfod", "give it to 'xperf report'" },
	{ "record", "--dry-run", "'xperf list --explain EVENT' checks an event" },
	{ "record", "--kcore --vmlinux", "'xperf archive' keeps the kernel's symbols" },
	{ "record", "--kernel-callchains --user-callchains",
	  "-g records both; --all-user or --all-kernel samples one mode" },
	{ "record", "--off-cpu", "--switch-events records when threads leave the CPU" },
	{ "record", "--running-time --transaction",
	  "see 'xperf record --help' for what a sample can carry" },
	{ "record", "--strict-freq", "-F max takes the highest rate that is allowed" },
	{ "record", "--switch-output-event", "--switch-output takes a signal, a size or a time" },
	{ "record", "--clang-opt --clang-path", "it loads no BPF programs; see 'xperf list'" },

	{ "report script annotate top", "-k --vmlinux --ignore-vmlinux --demangle-kernel",
	  "the kernel's names come from /proc/kallsyms, or from --kallsyms FILE" },
	{ "report annotate diff", "-m --modules",
	  "the names in modules come from /proc/kallsyms, or from --kallsyms FILE" },
	{ "report script annotate top", "--addr2line --objdump",
	  "it reads source lines and instructions by itself, so leave this out" },
	{ "report annotate top", "--prefix --prefix-strip",
	  "source files are looked for under --symfs DIR" },
	{ "report script annotate diff", "-D --dump-raw-trace --dump-unsorted-raw-trace",
	  "see 'xperf script --show-task-events --show-mmap-events', or give the file to perf" },
	{ "report script annotate", "--itrace", "it skips hardware trace; give the file to perf" },
	{ "report script", "-I --show-info", "--header shows what it knows of a recording" },
	{ "report script", "--switch-on --switch-off --show-on-off-events",
	  "--time chooses a span" },
	{ "report script", "--stitch-lbr", "record whole stacks with --call-graph dwarf" },
	{ "report annotate", "--no-group --skip-empty", DONE_ANYWAY },
	{ "report top", "--asm-raw --source --percent-type --sym-annotate",
	  "see 'xperf annotate --help'" },
	{ "report top", "--ignore-callees -p --parent -x --exclude-other",
	  "'xperf report -S FUNCTION -g caller' shows what runs under a function" },
	{ "report top", "--raw-trace", "'xperf script' shows the payload of tracepoints" },

	{ "report", "--no-branch-stack", DONE_ANYWAY },
	{ "report", "-b --branch-stack --branch-history --total-cycles",
	  "'xperf script -F +brstacksym' shows the branches" },
	{ "report", "--group --group-sort-idx --show-ref-call-graph",
	  "each event has a table of its own, and -e chooses one" },
	{ "report", "--mem-mode", "'xperf script -F +addr,+data_src,+weight' shows each access" },
	{ "report", "--disable-order", "records are always read in order of time" },
	{ "report", "--pretty", "-t and --json give forms for other programs" },
	{ "report", "--samples", "the browser lists a row's samples; so does 'xperf regs -S'" },
	{ "report", "--socket-filter", "name the socket's CPUs with -C" },
	{ "report", "--symbol-filter", "use -S '*TEXT*'" },
	{ "report", "--ns", "-s time shows nanoseconds if --time-quantum has any" },
	{ "report", "--full-source-path", "see 'xperf script -F +srcline --full-source-path'" },
	{ "report", "--mmaps", "see 'xperf script --show-mmap-events'" },
	{ "report", "--tasks", "use -s pid,tid, or 'xperf script --show-task-events'" },

	{ "script", "-s --script -g --gen-script -l --list -a --all-cpus",
	  "it runs no scripts; pipe 'xperf script --json' into yours" },
	{ "script", "--dlfilter --dlarg --list-dlfilters",
	  "pipe 'xperf script --json' into your filter" },
	{ "script", "--call-trace --call-ret-trace --graph-function --insn-trace --max-blocks",
	  "it skips hardware trace; -F +decoded shows each sample's instruction" },
	{ "script", "--xed", "-F +decoded shows each sample's instruction" },
	{ "script", "--guest-code --guestkallsyms --guestmodules --guestmount --guestvmlinux",
	  "it has no names for a guest's code; record inside the guest" },
	{ "script",
	  "--show-bpf-events --show-cgroup-events --show-namespace-events --show-text-poke-events",
	  "'xperf report --stats' counts such records" },
	{ "script", "--show-round-events", "it always puts the records in order of time" },
	{ "script", "--addr-range", "-S takes the function at an address" },
	{ "script", "--debug-mode", "it always warns of lost and misplaced samples" },
	{ "script", "-L --Latency", "-F +misc shows each sample's mode" },
	{ "script", "--per-event-dump", "each line names its event, so split them with grep" },
	{ "script", "--show-kernel-path",
	  "the kernel's names come from /proc/kallsyms, or from --kallsyms FILE" },
	{ "script", "--stop-bt", "--max-stack shortens stacks" },

	{ "annotate", "--stdio2 -l --print-line --skip-missing", DONE_ANYWAY },
	{ "annotate", "--tui", "open 'xperf report', and choose the function there" },
	{ "annotate", "--group", "-e chooses one event" },
	{ "annotate", "--data-type --type-stat --insn-stat",
	  "the listing shows the types of lanes, and the strides of accesses" },

	{ "top", "--force", DONE_ANYWAY },
	{ "top", "-K --hide_kernel_symbols", "use --all-user" },
	{ "top", "-U --hide_user_symbols", "use --all-kernel" },
	{ "top", "-z --zero", "--window sets how long samples count" },
	{ "top", "-f --count-filter --percent-limit", "-E limits the rows of --stdio" },
	{ "top",
	  "-H --hierarchy --fields -n --show-nr-samples --show-total-period -w --column-widths --percentage --group-sort-idx --max-stack",
	  "-s chooses the columns, and 'xperf report' has more for a saved recording" },
	{ "top", "--comms --dsos --symbols", "zoom in on a row, or name the processes with -p" },
	{ "top", "--switch-on --switch-off --show-on-off-events",
	  "see --control in 'man xperf-record'" },
	{ "top", "-D --dump-symtab", "-v says where symbols are from" },

	{ "diff", "--compute -F --formula -o --order -p --period -b --baseline-only --percentage",
	  "it compares the time of each function; --json has the figures" },
	{ "diff", "-s --sort", "it compares functions; 'xperf report -s' sums by other keys" },
	{ "diff", "-t --field-separator", "--json is the form for other programs" },
	{ "diff", "--cycles-hist --stream", "it reads no branches, and compares functions" },

	{ "list", "-d --desc --no-desc --long-desc --details --deprecated --debug",
	  "--explain EVENT tells more of an event" },
	{ "list", "-j --json --raw-dump", "the first word of an event's line is its name" },
	{ "list", "-o --output", "redirect standard output" },
	{ "list", "--unit --cputype", "'xperf list pmu' shows the events of the PMUs" },

	{ "archive", "--all", DONE_ANYWAY },
	{ "archive", "--unpack", "every command reads an archive as it is, with -i" },
};

static const struct {
	const char *commands;
	const char *nearest;
} lacking_commands[] = {
	{ "stat iostat",
	  "'xperf record -s' counts events while it samples, and 'xperf report -T' prints them" },
	{ "trace ftrace probe kmem kwork lock",
	  "'xperf record -e' takes tracepoints; see 'xperf list tracepoint'" },
	{ "sched timechart",
	  "see 'xperf record --switch-events' and 'xperf script --show-switch-events'" },
	{ "mem c2c", "see 'xperf record -d -W' and 'xperf script -F +addr,+data_src,+weight'" },
	{ "inject data",
	  "'xperf convert' rewrites a recording, and 'xperf script --json' exports it" },
	{ "buildid-list buildid-cache",
	  "'xperf record' fills the cache, and 'xperf archive' packs a recording's binaries" },
	{ "evlist", "'xperf report --header-only' shows a recording's events" },
	{ "kallsyms", "'xperf annotate SYMBOL' finds a function that has samples" },
	{ "kvm", "run 'xperf record' inside the guest" },
	{ "daemon", "see 'xperf record --switch-output'" },
	{ "config", "it reads no configuration, only options; see 'xperf --help'" },
	{ "test check", "'xperf list regs' shows what works on this machine" },
	{ "bench", "'xperf diff' compares two runs of a program of yours" },
};

const struct habit *habit_find(const char *command, const char *option, bool by_prefix)
{
	const struct habit *found = NULL;

	array_for_each(habit, habits) {
		if (!text_has_word(habit->commands, command, false) ||
		    !text_has_word(habit->options, option, by_prefix))
			continue;
		if (found)
			return NULL;
		found = habit;
	}
	return found;
}

const char *habit_nearest_command(const char *command)
{
	array_for_each(row, lacking_commands) {
		if (text_has_word(row->commands, command, false))
			return row->nearest;
	}
	return NULL;
}
