#include "lib/render/script_detail.h"

#include "lib/base/number.h"

/* The fields of union perf_mem_data_src, which older kernel headers lack in part. */
#define SOURCE_BITS(source, name, count) ((source) >> PERF_MEM_##name##_SHIFT & low_bits(count))
#define PERF_MEM_LEVEL_HOPS_SHIFT 43

/* Appends the names of the set bits, joined by " or ". False if there are none. */
static bool add_alternatives(struct buffer *out, u64 bits, const char *const *names)
{
	bool any = false;

	for (; *names; names++, bits >>= 1) {
		if (bits & 1 && **names) {
			buffer_add_string(out, any ? " or " : "");
			buffer_add_string(out, *names);
			any = true;
		}
	}
	return any;
}

#define NAMES(...) ((const char *const[]){ __VA_ARGS__, NULL })

static void add_outcome(struct buffer *out, bool named, u64 bits)
{
	buffer_add_string(out, named ? "" : "N/A");
	buffer_add_string(out, bits & PERF_MEM_LVL_HIT ? " hit" : "");
	buffer_add_string(out, bits & PERF_MEM_LVL_MISS ? " miss" : "");
}

static void add_level(struct buffer *out, u64 source)
{
	static const char *const hops[8] = { NULL, "core, same node", "node, same socket",
					     "socket, same board", "board" };
	static const char *const numbered[16] = { [9] = "CXL", "I/O",  "Any cache", "LFB/MAB",
						  "RAM",       "PMEM", "N/A" };
	u64 bits = SOURCE_BITS(source, LVL, 14), number = SOURCE_BITS(source, LVLNUM, 4);
	const char *hop = hops[SOURCE_BITS(source, LEVEL_HOPS, 3)];
	bool named = false;

	buffer_add_string(out, SOURCE_BITS(source, REMOTE, 1) ? "Remote " : "");
	if (hop)
		buffer_printf(out, "%s ", hop);
	else
		named = add_alternatives(out, bits,
					 NAMES("N/A", "", "", "L1", "LFB/MAB", "L2", "L3",
					       "Local RAM", "Remote RAM (1 hop)",
					       "Remote RAM (2 hops)", "Remote Cache (1 hop)",
					       "Remote Cache (2 hops)", "I/O", "Uncached"));
	buffer_add_string(out, named && number ? " or " : "");
	if (numbered[number])
		buffer_add_string(out, numbered[number]);
	else if (number)
		buffer_printf(out, "L%d", (int)number);
	add_outcome(out, named || number, bits);
}

/* The name of the lowest set bit. */
static const char *first_name(u64 bits, const char *const *names, const char *otherwise)
{
	for (; *names; names++, bits >>= 1) {
		if (bits & 1)
			return *names;
	}
	return otherwise;
}

void buffer_add_data_source(struct buffer *out, u64 data_src)
{
	u64 tlb = SOURCE_BITS(data_src, TLB, 7), blocked = SOURCE_BITS(data_src, BLK, 3);
	u64 snoop = SOURCE_BITS(data_src, SNOOP, 5) | SOURCE_BITS(data_src, SNOOPX, 2) << 5;

	buffer_printf(out, "|OP %s|LVL ",
		      first_name(data_src, NAMES("N/A", "LOAD", "STORE", "PFETCH", "EXEC"), "No"));
	add_level(out, data_src);
	buffer_add_string(out, "|SNP ");
	if (!add_alternatives(out, snoop,
			      NAMES("N/A", "None", "Hit", "Miss", "HitM", "Fwd", "Peer")))
		buffer_add_string(out, "N/A");
	buffer_add_string(out, "|TLB ");
	add_outcome(out,
		    add_alternatives(out, tlb, NAMES("N/A", "", "", "L1", "L2", "Walker", "Fault")),
		    tlb);
	buffer_printf(out, "|LCK %s|BLK %s%s%s",
		      first_name(SOURCE_BITS(data_src, LOCK, 2), NAMES("N/A", "Yes"), "No"),
		      !blocked || blocked & PERF_MEM_BLK_NA ? " N/A" : "",
		      blocked & PERF_MEM_BLK_DATA ? " Data" : "",
		      blocked & PERF_MEM_BLK_ADDR ? " Addr" : "");
}

void buffer_add_page_size(struct buffer *out, u64 size)
{
	const char *unit = "BKMG";

	if (!size) {
		buffer_add_string(out, "N/A");
		return;
	}
	for (; size >= 1024 && unit[1]; unit++)
		size /= 1024;
	buffer_add_unsigned(out, size, 0);
	buffer_add_char(out, *unit);
}

void buffer_add_misc(struct buffer *out, u32 record_type, u16 misc)
{
	static const char *const modes[8] = { "", "K", "U", "H", "G", "g", "", "" };
	bool flagged = misc & PERF_RECORD_MISC_MMAP_DATA;

	buffer_add_string(out, modes[misc & PERF_RECORD_MISC_CPUMODE_MASK]);
	if (flagged && (record_type == PERF_RECORD_MMAP || record_type == PERF_RECORD_MMAP2))
		buffer_add_char(out, 'M');
	if (flagged && record_type == PERF_RECORD_COMM)
		buffer_add_char(out, 'E');
	if (flagged &&
	    (record_type == PERF_RECORD_SWITCH || record_type == PERF_RECORD_SWITCH_CPU_WIDE))
		buffer_add_string(out, misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT ? "Sp" : "S");
}

u64 sample_nr_branches(const struct sample *sample)
{
	return sample->branch_stack.size ? *(const unaligned_u64 *)sample->branch_stack.data : 0;
}

struct branch sample_branch(const struct session_sample *item, u64 n)
{
	static const char *const types[16] = { "",	 "COND",      "UNCOND",	  "IND",
					       "CALL",	 "IND_CALL",  "RET",	  "SYSCALL",
					       "SYSRET", "COND_CALL", "COND_RET", "ERET",
					       "IRQ",	 "SERROR",    "NO_TX",	  "" };
	bool has_index = item->event->attr.perf.branch_sample_type & PERF_SAMPLE_BRANCH_HW_INDEX;
	const unaligned_u64 *words = (const unaligned_u64 *)item->sample.branch_stack.data;
	struct perf_branch_entry entry;

	memcpy(&entry, words + 1 + has_index + n * (sizeof(entry) / sizeof(u64)), sizeof(entry));
	return (struct branch){ .from = entry.from,
				.to = entry.to,
				.prediction = entry.predicted ? 'P' : "-M"[entry.mispred],
				.in_transaction = entry.in_tx,
				.aborted = entry.abort,
				.cycles = entry.cycles,
				.type = types[entry.type] };
}

struct byte_span sample_insn_bytes(const struct script *script, const struct session_sample *item,
				   const struct insn *insn)
{
	struct code_view code = code_view_of(script->arch, item->location, &item->sample);

	if (!insn->length || code.at + insn->length > code.bytes.size)
		return (struct byte_span){};
	return (struct byte_span){ code.bytes.data + code.at, insn->length };
}
