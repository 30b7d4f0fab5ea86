/* The values of the options in sampling.h. */
#include "arch/arch.h"
#include "arch/insn.h"
#include "cmd/sampling.h"
#include "lib/base/file.h"
#include "lib/base/text.h"

enum {
	MAX_STACK_SIZE = 65528,
	MAX_RING_PAGES = 1 << 18,
};

struct error *option_add_event(const struct option_spec *option, const char *arg)
{
	struct plan_request *request = option->value;

	return vector_append(&request->events, arg);
}

struct error *option_set_positive(const struct option_spec *option, const char *arg)
{
	if (!text_to_u64(arg, option->value) || !*(u64 *)option->value)
		return error_new(ERROR_USAGE, "--%s takes a whole number above 0, not '%s'",
				 option->long_name, arg);
	return NULL;
}

struct error *option_set_frequency(const struct option_spec *option, const char *arg)
{
	__cleanup_buffer struct buffer limit = {};

	if (strcasecmp(arg, "max"))
		return option_set_positive(option, arg);
	TRY(file_read(&limit, "/proc/sys/kernel/perf_event_max_sample_rate"));
	return option_set_positive(option, buffer_string(&limit));
}

struct error *option_set_call_graph(const struct option_spec *option, const char *arg)
{
	__cleanup_free char *copy = strdup(arg ?: "fp");
	struct plan_request *request = option->value;
	char *rest = copy;
	const char *mode = text_next_item(&rest) ?: "", *size = text_next_item(&rest);
	u64 stack_size = DEFAULT_STACK_SIZE;

	if (!strcasecmp(mode, "fp") && !size)
		request->call_graph = CALL_GRAPH_FP;
	else if (!strcasecmp(mode, "dwarf"))
		request->call_graph = CALL_GRAPH_DWARF;
	else
		return error_new(ERROR_USAGE,
				 "unknown call graph '%s'; use fp, dwarf or dwarf,BYTES", arg);
	if (size && (!text_to_u64(size, &stack_size) || !stack_size || stack_size > MAX_STACK_SIZE))
		return error_new(ERROR_USAGE, "cannot copy '%s' bytes of stack; the most is %d",
				 size, MAX_STACK_SIZE);
	request->stack_size = ALIGN(stack_size, 8);
	return NULL;
}

struct error *option_want_call_graph(const struct option_spec *option, const char *arg)
{
	const struct plan_request *request = option->value;

	return request->call_graph ? NULL : option_set_call_graph(option, arg);
}

struct error *option_set_capture(const struct option_spec *option, const char *arg)
{
	for (enum capture_path path = CAPTURE_AUTO; path <= CAPTURE_PTRACE; path++) {
		if (!strcasecmp(arg, capture_path_name(path))) {
			*(enum capture_path *)option->value = path;
			return NULL;
		}
	}
	return error_new(ERROR_USAGE,
			 "unknown capture path '%s'; use auto, kernel, agent or ptrace", arg);
}

struct error *option_set_ring_size(const struct option_spec *option, const char *arg)
{
	u64 pages, *size = option->value;

	if (!text_to_u64(arg, &pages))
		pages = text_to_size(arg, &pages) ? ALIGN(pages, getpagesize()) / getpagesize() : 0;
	if (!pages || pages > MAX_RING_PAGES)
		return error_new(ERROR_USAGE,
				 "--%s takes 1 to %d pages, or a size such as 4M, not '%s'",
				 option->long_name, MAX_RING_PAGES, arg);
	for (*size = getpagesize(); *size < pages * getpagesize();)
		*size *= 2;
	return NULL;
}

/* Its bit in a sample's trap_flags, or 0. Underflow and inexact results are too common to trap. */
static u32 exception_by_name(const char *name)
{
	const char *const *names = arch_host.insns->exception_names;

	if (!strcasecmp(name, "underflow") || !strcasecmp(name, "inexact"))
		return 0;
	for (unsigned int bit = 0; names[bit]; bit++) {
		if (!strcasecmp(name, names[bit]))
			return BIT(bit);
	}
	return 0;
}

struct error *option_add_traps(const struct option_spec *option, const char *arg)
{
	__cleanup_free char *copy = strdup(arg ?: "invalid");
	u32 *traps = option->value;
	char *rest = copy;

	for (const char *name; (name = text_next_item(&rest));) {
		if (!exception_by_name(name))
			return error_new(
				ERROR_USAGE,
				"unknown exception '%s'; use invalid, divzero, overflow or denormal",
				name);
		*traps |= exception_by_name(name);
	}
	return *traps ? NULL :
			error_new(ERROR_USAGE, "--trap names no exception; try --trap=invalid");
}

struct error *option_add_fp_mode(const struct option_spec *option, const char *arg)
{
	__cleanup_free char *copy = strdup(arg);
	unsigned int *mode = option->value;
	char *rest = copy;

	for (const char *name; (name = text_next_item(&rest));) {
		if (!strcasecmp(name, "ftz"))
			*mode |= FP_MODE_FTZ;
		else if (!strcasecmp(name, "daz"))
			*mode |= FP_MODE_DAZ;
		else
			return error_new(ERROR_USAGE,
					 "unknown floating-point mode '%s'; use ftz or daz", name);
	}
	return *mode ? NULL :
		       error_new(ERROR_USAGE, "--fp-mode names no mode; try --fp-mode=ftz,daz");
}
