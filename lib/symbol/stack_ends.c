#include "lib/symbol/stack_ends.h"

#include <inttypes.h>

#include "lib/base/log.h"

void stack_ends_warn(const _Atomic u64 counts[NR_STACK_ENDS])
{
	static const char *const reasons[NR_STACK_ENDS] = {
		[STACK_DUMP_TOO_SMALL] =
			"the stack dump ends; record with a larger one, up to --call-graph dwarf,65528",
		[STACK_OUT_OF_REACH] =
			"no dump holds the way on: it is too far up, below the stack pointer or on another stack",
		[STACK_UNREADABLE] =
			"the kernel could not read the stack, as at a page that was never touched or during execve()",
		[STACK_NO_UNWIND_INFO] =
			"code has no unwind rules and none can be derived; supply its binary, or build it with -fasynchronous-unwind-tables or .cfi directives",
		[STACK_NO_UNWINDER] =
			"the dump begins, as xperf cannot unwind this architecture; record with --call-graph fp",
		[STACK_NO_FRAME_POINTER] =
			"code keeps no frame pointer; build it with -fno-omit-frame-pointer, or record with --call-graph dwarf",
		[STACK_TOO_DEEP] =
			"they reach the limit of depth; raise the sysctl kernel.perf_event_max_stack",
		[STACK_NEVER_CAME] =
			"the kernel deferred the user frames, and they came late or never; record without deferring",
		[STACK_PYTHON_CUT] =
			"Python's frames outgrew their room, or took too long to read; a lower -F gives more time",
	};
	u64 total = 0;

	for (int end = 0; end < NR_STACK_ENDS; end++)
		total += counts[end];
	for (int end = STACK_WHOLE + 1; end < NR_STACK_ENDS; end++) {
		u64 count = counts[end];
		/* A few of these are in most recordings, and there is nothing to do about them. */
		bool is_usual =
			(end == STACK_UNREADABLE || end == STACK_NEVER_CAME) && count < total / 100;

		if (count)
			log_message(is_usual ? LOG_LEVEL_VERBOSE : LOG_LEVEL_WARNING,
				    "%" PRIu64 " of %" PRIu64
				    " stacks (%.2f%%) are cut short where %s",
				    count, total, 100.0 * count / total, reasons[end]);
	}
}
