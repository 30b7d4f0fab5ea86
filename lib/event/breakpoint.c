#include <ctype.h>
#include <linux/hw_breakpoint.h>

#include "arch/host.h"
#include "lib/base/text.h"
#include "lib/event/resolve.h"

static u32 parse_access(const char *letters)
{
	u32 type = 0;

	for (; *letters; letters++) {
		switch (tolower((u8)*letters)) {
		case 'r':
			type |= HW_BREAKPOINT_R;
			break;
		case 'w':
			type |= HW_BREAKPOINT_W;
			break;
		case 'x':
			type |= HW_BREAKPOINT_X;
			break;
		default:
			return 0;
		}
	}
	return type;
}

struct error *breakpoint_encode(const char *text, struct perf_event_attr *ret)
{
	__cleanup_free char *copy = strdup(text);
	char *access = copy, *length_text, *address_text;
	u64 address, length;

	if (!copy)
		return &error_no_memory;
	length_text = strsep(&access, ":");
	address_text = strsep(&length_text, "/");
	ret->type = PERF_TYPE_BREAKPOINT;
	ret->bp_type = access ? parse_access(access) : HW_BREAKPOINT_RW;
	length = ret->bp_type == HW_BREAKPOINT_X ? host_pmu.code_breakpoint_size :
						   HW_BREAKPOINT_LEN_4;
	if (!text_to_u64(address_text, &address) || !ret->bp_type ||
	    (length_text && !text_to_u64(length_text, &length)))
		return error_new(
			ERROR_USAGE,
			"a breakpoint is mem:ADDRESS[/LENGTH][:r|w|rw|x], as in mem:0x404040/8:w");
	if (ret->bp_type & HW_BREAKPOINT_X && ret->bp_type != HW_BREAKPOINT_X)
		return error_new(ERROR_USAGE,
				 "a breakpoint watches data (r, w) or code (x), not both");
	ret->bp_addr = address;
	ret->bp_len = length;
	return NULL;
}
