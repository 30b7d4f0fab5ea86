#include "cmd/abbreviations.h"

#include "lib/base/text.h"

#define READERS "report script regs annotate diff"

/* Never add to this. */
static const struct {
	const char *commands;
	const char *long_names;
} released[] = {
	{ READERS " record top list archive", "quiet verbose" },
	{ READERS " top archive", "symfs kallsyms buildid-dir debuginfod" },
	{ READERS " top", "no-demangle demangle color" },
	{ READERS " list", "no-pager" },
	{ READERS, "input comms comm pid pids tid tids cpu cpus dsos dso symbols sym symbol time "
		   "no-inline inline threads force" },
	{ "record top",
	  "event freq count intr-regs user-regs no-regs callchains call-graph capture "
	  "trap fp-mode no-buildid-cache mmap-pages pid tid all-cpus cpu output delay" },
	{ "record", "control compression-level" },
	{ "top", "window stdio entries sort no-children ignore" },
	{ "report diff", "event percent-limit json html fail-on strict ignore" },
	{ "report", "sort show-nr-samples show-total-period show-width percentage field-separator "
		    "no-children children call-graph inverted max-stack python time-quantum header "
		    "header-only tui stdio findings folded show-unnamed pprof expect stdio-color" },
	{ "script", "fields lanes json ns hide-call-graph python max-stack full-source-path header "
		    "header-only show-mmap-events show-task-events show-switch-events "
		    "show-lost-events" },
	{ "regs", "max-count regs where lanes summary" },
	{ "annotate", "event full no-source json stdio" },
	{ "list", "pmu explain" },
	{ "archive", "input output no-source" },
};

bool option_is_released(const char *command, const char *long_name)
{
	array_for_each(row, released) {
		if (text_has_word(row->commands, command, false) &&
		    text_has_word(row->long_names, long_name, false))
			return true;
	}
	return false;
}
