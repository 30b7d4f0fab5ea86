/* The lines of script's --show-*-events. */
#include <inttypes.h>
#include <sys/mman.h>

#include "lib/base/cursor.h"
#include "lib/base/text.h"
#include "lib/render/text/script_text.h"

static void add_file_identity(struct buffer *out, u16 misc, struct cursor *in)
{
	if (misc & PERF_RECORD_MISC_MMAP_BUILD_ID) {
		u8 size = cursor_u32(in);
		const u8 *id = cursor_bytes(in, BUILD_ID_MAX);

		buffer_add_string(out, " <");
		for (size_t i = 0; id && i < min(size, BUILD_ID_MAX); i++)
			buffer_printf(out, "%02x", id[i]);
		buffer_add_char(out, '>');
	} else {
		buffer_printf(out, " %02x", cursor_u32(in));
		buffer_printf(out, ":%02x", cursor_u32(in));
		buffer_printf(out, " %" PRIu64, cursor_u64(in));
		buffer_printf(out, " %" PRIu64, cursor_u64(in));
	}
}

static void add_mmap(struct buffer *out, const struct record_header *record, struct cursor *in)
{
	bool is_mmap2 = record->type == PERF_RECORD_MMAP2;
	s32 pid = cursor_u32(in), tid = cursor_u32(in);
	u64 start = cursor_u64(in), size = cursor_u64(in), offset = cursor_u64(in);

	buffer_printf(out, "MMAP%s %d/%d: [%#" PRIx64 "(%#" PRIx64 ") @ %#" PRIx64,
		      is_mmap2 ? "2" : "", pid, tid, start, size, offset);
	if (is_mmap2) {
		u32 protection, flags;

		add_file_identity(out, record->misc, in);
		protection = cursor_u32(in);
		flags = cursor_u32(in);
		buffer_printf(out, "]: %c%c%c%c ", protection & PROT_READ ? 'r' : '-',
			      protection & PROT_WRITE ? 'w' : '-',
			      protection & PROT_EXEC ? 'x' : '-', flags & MAP_SHARED ? 's' : 'p');
	} else {
		buffer_printf(out, "]: %c ", record->misc & PERF_RECORD_MISC_MMAP_DATA ? 'r' : 'x');
	}
	buffer_add_printable(out, cursor_string(in));
}

static void add_comm(struct buffer *out, const struct record_header *record, struct cursor *in)
{
	s32 pid = cursor_u32(in), tid = cursor_u32(in);

	buffer_printf(out, "COMM%s: ", record->misc & PERF_RECORD_MISC_COMM_EXEC ? " exec" : "");
	buffer_add_printable(out, cursor_string(in));
	buffer_printf(out, ":%d/%d", pid, tid);
}

static void add_task(struct buffer *out, const struct record_header *record, struct cursor *in)
{
	s32 pid = cursor_u32(in), parent_pid = cursor_u32(in);
	s32 tid = cursor_u32(in), parent_tid = cursor_u32(in);

	buffer_printf(out, "%s(%d:%d):(%d:%d)", record->type == PERF_RECORD_FORK ? "FORK" : "EXIT",
		      pid, tid, parent_pid, parent_tid);
}

static void add_switch(struct buffer *out, const struct record_header *record, struct cursor *in)
{
	bool leaves = record->misc & PERF_RECORD_MISC_SWITCH_OUT;
	bool preempted = record->misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT;
	const char *way = !leaves ? "IN" : preempted ? "OUT preempt" : "OUT";
	s32 pid = cursor_u32(in), tid = cursor_u32(in);

	if (record->type == PERF_RECORD_SWITCH)
		buffer_printf(out, "SWITCH %-11s", way);
	else
		buffer_printf(out, "SWITCH_CPU_WIDE %-11s  %s pid/tid: %5d/%-5d", way,
			      leaves ? "next" : "prev", pid, tid);
}

void script_add_record(struct buffer *out, const struct script *script,
		       const struct record_header *record, const struct session_sample *where)
{
	struct cursor in = cursor_over(record + 1, record->size - sizeof(*record));

	script_add_origin(out, script, where, record->type);
	buffer_add_string(out, "PERF_RECORD_");
	switch (record->type) {
	case PERF_RECORD_MMAP:
	case PERF_RECORD_MMAP2:
		add_mmap(out, record, &in);
		break;
	case PERF_RECORD_COMM:
		add_comm(out, record, &in);
		break;
	case PERF_RECORD_FORK:
	case PERF_RECORD_EXIT:
		add_task(out, record, &in);
		break;
	case PERF_RECORD_LOST:
		cursor_u64(&in);
		buffer_printf(out, "LOST lost %" PRIu64, cursor_u64(&in));
		break;
	default:
		add_switch(out, record, &in);
	}
	buffer_add_char(out, '\n');
}
