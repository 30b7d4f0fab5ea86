#include "lib/data/record_write.h"
#include "lib/data/sample_codec.h"

#define FIELDS_AFTER_INTR_REGS                                                     \
	(PERF_SAMPLE_PHYS_ADDR | PERF_SAMPLE_CGROUP | PERF_SAMPLE_DATA_PAGE_SIZE | \
	 PERF_SAMPLE_CODE_PAGE_SIZE | PERF_SAMPLE_AUX)
#define FIELDS_AFTER_USER_REGS                                                     \
	(PERF_SAMPLE_STACK_USER | PERF_SAMPLE_WEIGHT_TYPE | PERF_SAMPLE_DATA_SRC | \
	 PERF_SAMPLE_TRANSACTION | PERF_SAMPLE_REGS_INTR | FIELDS_AFTER_INTR_REGS)

static void encode_field(struct buffer *out, u64 present, u64 value)
{
	if (present)
		buffer_add_u64(out, value);
}

static void encode_span(struct buffer *out, u64 present, struct byte_span span)
{
	if (present)
		buffer_add(out, span.data, span.size);
}

static void encode_tid(struct buffer *out, u64 type, const struct sample *sample)
{
	encode_field(out, type & PERF_SAMPLE_TID, (u64)(u32)sample->tid << 32 | (u32)sample->pid);
}

static void encode_id_and_cpu(struct buffer *out, u64 type, const struct sample *sample)
{
	encode_field(out, type & PERF_SAMPLE_ID, sample->id);
	encode_field(out, type & PERF_SAMPLE_STREAM_ID, sample->stream_id);
	encode_field(out, type & PERF_SAMPLE_CPU, (u32)sample->cpu);
}

static void encode_simd(struct buffer *out, const struct simd_regs *simd)
{
	buffer_add_u64(out, simd->nr_vectors);
	buffer_add_u64(out, simd->vector_qwords);
	buffer_add_u64(out, simd->nr_preds);
	buffer_add_u64(out, simd->pred_qwords);
	buffer_add(out, simd->vectors, sizeof(u64) * simd->nr_vectors * simd->vector_qwords);
	buffer_add(out, simd->preds, sizeof(u64) * simd->nr_preds * simd->pred_qwords);
}

/*
 * perf 7.4 refuses a SIMD block that @attr does not announce, and older ones do not step over any.
 * So one stands in its place only where none of the @later fields follow. Returns whether the
 * block is left for an item.
 */
static bool encode_regs(struct buffer *out, const struct event_attr *attr, u64 later, u64 mask,
			const struct sample_regs *regs)
{
	bool in_place = attr->simd.enabled && !(attr->perf.sample_type & later);
	bool has_simd = regs->abi & REGS_ABI_SIMD;

	/* A block has all of its registers or none: there is no way to mark one absent. */
	if (!regs->abi || mask & ~regs->mask) {
		buffer_add_u64(out, PERF_SAMPLE_REGS_ABI_NONE);
		return false;
	}
	buffer_add_u64(out, in_place ? regs->abi : regs->abi & ~(u64)REGS_ABI_SIMD);
	for_each_bit(bit, mask)
		buffer_add_u64(out, *sample_regs_value(regs, bit));
	if (has_simd && in_place)
		encode_simd(out, &regs->simd);
	return has_simd && !in_place;
}

static void encode_user_stack(struct buffer *out, struct byte_span stack)
{
	buffer_add_u64(out, ALIGN(stack.size, 8));
	if (!stack.size)
		return;
	buffer_add(out, stack.data, stack.size);
	buffer_add_repeated(out, 0, -stack.size % 8);
	buffer_add_u64(out, stack.size);
}

/* @simd is NULL for an empty item. */
static void encode_simd_item(struct buffer *out, u32 tag, const struct simd_regs *simd)
{
	size_t payload_at = item_begin(out, tag);

	if (simd)
		encode_simd(out, simd);
	item_end(out, payload_at);
}

static void encode_bytes_item(struct buffer *out, u32 tag, u8 position, struct byte_span bytes)
{
	size_t payload_at = item_begin(out, tag);

	buffer_add(out, &position, sizeof(position));
	buffer_add(out, bytes.data, bytes.size);
	item_end(out, payload_at);
}

static void encode_far_stack(struct buffer *out, const struct stack_words *words)
{
	size_t payload_at = item_begin(out, ITEM_FAR_STACK);

	buffer_add_u32(out, words->reach);
	buffer_add(out, words->items, words->nr * sizeof(*words->items));
	item_end(out, payload_at);
}

static void encode_items(struct buffer *out, const struct sample *sample)
{
	const struct item_fp_state fp_state = { sample->in_use, sample->fp_control };

	if (sample->has_fp_state)
		item_add(out, ITEM_FP_STATE, &fp_state, sizeof(fp_state));
	if (sample->fpu.size)
		item_add(out, ITEM_FPU, sample->fpu.data, sample->fpu.size);
	if (sample->code.size)
		encode_bytes_item(out, ITEM_CODE, sample->code_before, sample->code);
	for (u32 i = 0; i < sample->nr_operands; i++)
		encode_bytes_item(out, ITEM_OPERAND, sample->operands[i].insn_offset,
				  sample->operands[i].bytes);
	if (sample->trap_flags)
		item_add(out, ITEM_TRAP, &sample->trap_flags, sizeof(sample->trap_flags));
	if (sample->far_stack.reach)
		encode_far_stack(out, &sample->far_stack);
	if (sample->python.size)
		item_add(out, ITEM_PYTHON, sample->python.data, sample->python.size);
}

static bool blocks_share_simd(const struct perf_event_attr *perf, const struct sample *sample)
{
	const struct sample_regs *intr = &sample->intr_regs;

	return perf->sample_type & PERF_SAMPLE_REGS_INTR && intr->abi & REGS_ABI_SIMD &&
	       !(perf->sample_regs_intr & ~intr->mask) &&
	       !memcmp(&intr->simd, &sample->user_regs.simd, sizeof(intr->simd));
}

void sample_encode(const struct event_attr *attr, const struct sample *sample, struct buffer *out)
{
	const struct perf_event_attr *perf = &attr->perf;
	bool user_simd_left = false, intr_simd_left = false;
	u64 type = perf->sample_type;
	size_t start = record_begin(out, PERF_RECORD_SAMPLE, sample->misc);

	encode_field(out, type & PERF_SAMPLE_IDENTIFIER, sample->id);
	encode_field(out, type & PERF_SAMPLE_IP, sample->ip);
	encode_tid(out, type, sample);
	encode_field(out, type & PERF_SAMPLE_TIME, sample->time);
	encode_field(out, type & PERF_SAMPLE_ADDR, sample->addr);
	encode_id_and_cpu(out, type, sample);
	encode_field(out, type & PERF_SAMPLE_PERIOD, sample->period);
	encode_span(out, type & PERF_SAMPLE_READ, sample->read);
	if (type & PERF_SAMPLE_CALLCHAIN) {
		buffer_add_u64(out, sample->nr_callchain);
		buffer_add(out, sample->callchain, sample->nr_callchain * sizeof(u64));
	}
	if (type & PERF_SAMPLE_RAW)
		buffer_add_u32(out, sample->raw.size);
	encode_span(out, type & PERF_SAMPLE_RAW, sample->raw);
	encode_span(out, type & PERF_SAMPLE_BRANCH_STACK, sample->branch_stack);
	if (type & PERF_SAMPLE_REGS_USER)
		user_simd_left = encode_regs(out, attr, FIELDS_AFTER_USER_REGS,
					     perf->sample_regs_user, &sample->user_regs);
	if (type & PERF_SAMPLE_STACK_USER)
		encode_user_stack(out, sample->user_stack);
	encode_field(out, type & PERF_SAMPLE_WEIGHT_TYPE, sample->weight);
	encode_field(out, type & PERF_SAMPLE_DATA_SRC, sample->data_src);
	encode_field(out, type & PERF_SAMPLE_TRANSACTION, sample->transaction);
	if (type & PERF_SAMPLE_REGS_INTR)
		intr_simd_left = encode_regs(out, attr, FIELDS_AFTER_INTR_REGS,
					     perf->sample_regs_intr, &sample->intr_regs);
	encode_field(out, type & PERF_SAMPLE_PHYS_ADDR, sample->phys_addr);
	encode_field(out, type & PERF_SAMPLE_CGROUP, sample->cgroup);
	encode_field(out, type & PERF_SAMPLE_DATA_PAGE_SIZE, sample->data_page_size);
	encode_field(out, type & PERF_SAMPLE_CODE_PAGE_SIZE, sample->code_page_size);
	encode_field(out, type & PERF_SAMPLE_AUX, sample->aux.size);
	encode_span(out, type & PERF_SAMPLE_AUX, sample->aux);

	if (intr_simd_left)
		encode_simd_item(out, ITEM_INTR_SIMD, &sample->intr_regs.simd);
	if (user_simd_left)
		encode_simd_item(out, ITEM_USER_SIMD,
				 blocks_share_simd(perf, sample) ? NULL : &sample->user_regs.simd);
	encode_items(out, sample);
	record_end(out, start);
}

void sample_encode_id(const struct event_attr *attr, const struct sample *sample,
		      struct buffer *out)
{
	u64 type = attr->perf.sample_id_all ? attr->perf.sample_type : 0;

	encode_tid(out, type, sample);
	encode_field(out, type & PERF_SAMPLE_TIME, sample->time);
	encode_id_and_cpu(out, type, sample);
	encode_field(out, type & PERF_SAMPLE_IDENTIFIER, sample->id);
}
