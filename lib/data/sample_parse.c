#include "lib/data/sample_codec.h"
#include "lib/perf/item.h"
#include "lib/perf/reg_set.h"

/* Newer than the oldest kernel headers that xperf builds with. */
#define BRANCH_SAMPLE_COUNTERS BIT(19)

/* Far above any architecture's, and low enough that sizes cannot overflow. */
enum {
	SIMD_COUNT_MAX = 256
};

static struct byte_span parse_span(struct cursor *in, u64 size)
{
	const u8 *data = cursor_bytes(in, size);

	return (struct byte_span){ data, data ? size : 0 };
}

static struct byte_span parse_read(struct cursor *in, u64 format)
{
	unsigned int times = count_bits(
		format & (PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING));
	unsigned int per_value = 1 + count_bits(format & (PERF_FORMAT_ID | READ_FORMAT_LOST));
	const u8 *start = in->at;

	cursor_array(in, format & PERF_FORMAT_GROUP ? cursor_u64(in) : 1, per_value * sizeof(u64));
	cursor_array(in, times, sizeof(u64));
	return (struct byte_span){ start, in->at - start };
}

static struct byte_span parse_branch_stack(struct cursor *in, u64 type)
{
	const u8 *start = in->at;
	u64 count = cursor_u64(in);

	if (type & PERF_SAMPLE_BRANCH_HW_INDEX)
		cursor_u64(in);
	cursor_array(in, count, sizeof(struct perf_branch_entry));
	if (type & BRANCH_SAMPLE_COUNTERS)
		cursor_array(in, count, sizeof(u64));
	return (struct byte_span){ start, in->at - start };
}

static u32 parse_simd_count(struct cursor *in)
{
	u64 count = cursor_u64(in);

	in->overrun |= count > SIMD_COUNT_MAX;
	return in->overrun ? 0 : count;
}

/* A register of no width is none, and one that no reader has room for is absent. */
static u32 usable_regs(u32 nr, u32 max_nr, u32 qwords, u32 max_qwords)
{
	return qwords && qwords <= max_qwords ? min(nr, max_nr) : 0;
}

static void parse_simd(struct cursor *in, struct sample_regs *regs)
{
	struct simd_regs *simd = &regs->simd;

	regs->abi |= REGS_ABI_SIMD;
	simd->nr_vectors = parse_simd_count(in);
	simd->vector_qwords = parse_simd_count(in);
	simd->nr_preds = parse_simd_count(in);
	simd->pred_qwords = parse_simd_count(in);
	simd->vectors = cursor_array(in, simd->nr_vectors, simd->vector_qwords * sizeof(u64));
	simd->preds = cursor_array(in, simd->nr_preds, simd->pred_qwords * sizeof(u64));
	simd->nr_vectors =
		usable_regs(simd->nr_vectors, MAX_VECTORS, simd->vector_qwords, VECTOR_MAX_QWORDS);
	simd->nr_preds = usable_regs(simd->nr_preds, MAX_PREDS, simd->pred_qwords, PRED_MAX_QWORDS);
}

static void parse_regs(struct cursor *in, u64 mask, struct sample_regs *regs)
{
	regs->abi = cursor_u64(in);
	if (!regs->abi)
		return;
	regs->mask = mask;
	regs->values = cursor_array(in, count_bits(mask), sizeof(u64));
	if (regs->abi & REGS_ABI_SIMD)
		parse_simd(in, regs);
}

static struct byte_span parse_user_stack(struct cursor *in)
{
	struct byte_span stack = parse_span(in, cursor_u64(in));

	if (stack.size) {
		u64 valid = cursor_u64(in);

		stack.size = min(stack.size, valid);
	}
	return stack;
}

static void parse_item(u32 tag, struct cursor *in, struct sample *sample)
{
	switch (tag) {
	case ITEM_FP_STATE:
		sample->has_fp_state = true;
		sample->in_use = cursor_u64(in);
		sample->fp_control = cursor_u32(in);
		break;
	case ITEM_INTR_SIMD:
		parse_simd(in, &sample->intr_regs);
		break;
	case ITEM_USER_SIMD:
		sample->user_regs.abi |= REGS_ABI_SIMD;
		if (cursor_left(in))
			parse_simd(in, &sample->user_regs);
		else
			sample->user_regs.simd = sample->intr_regs.simd;
		break;
	case ITEM_CODE: {
		const struct item_code *code = cursor_bytes(in, sizeof(*code));

		sample->code = parse_span(in, cursor_left(in));
		sample->code_before = code ? code->before : 0;
		in->overrun |= sample->code_before > sample->code.size;
		break;
	}
	case ITEM_OPERAND: {
		const struct item_operand *operand = cursor_bytes(in, sizeof(*operand));

		if (operand && sample->nr_operands < SAMPLE_MAX_OPERANDS)
			sample->operands[sample->nr_operands++] =
				(struct sample_operand){ operand->insn_offset,
							 parse_span(in, cursor_left(in)) };
		break;
	}
	case ITEM_FPU:
		sample->fpu = parse_span(in, cursor_left(in));
		break;
	case ITEM_PYTHON:
		sample->python = parse_span(in, cursor_left(in));
		break;
	case ITEM_TRAP:
		sample->trap_flags = cursor_u32(in);
		break;
	case ITEM_FAR_STACK:
		sample->far_stack.reach = cursor_u32(in);
		sample->far_stack.nr = cursor_left(in) / sizeof(struct stack_word);
		sample->far_stack.items =
			cursor_array(in, sample->far_stack.nr, sizeof(struct stack_word));
		break;
	default:
		sample->has_unknown_items = true;
	}
}

static void parse_items(struct cursor *in, struct sample *sample)
{
	struct cursor payload;
	u32 tag;

	while (item_next(in, &tag, &payload)) {
		parse_item(tag, &payload, sample);
		in->overrun |= payload.overrun;
	}
}

static u64 parse_field(struct cursor *in, u64 present)
{
	return present ? cursor_u64(in) : 0;
}

static void parse_tid(struct cursor *in, u64 type, struct sample *sample)
{
	sample->pid = type & PERF_SAMPLE_TID ? (s32)cursor_u32(in) : -1;
	sample->tid = type & PERF_SAMPLE_TID ? (s32)cursor_u32(in) : -1;
}

/* The run of fields that samples and other records have in the same order. */
static void parse_id_and_cpu(struct cursor *in, u64 type, struct sample *sample)
{
	if (type & PERF_SAMPLE_ID)
		sample->id = cursor_u64(in);
	sample->stream_id = parse_field(in, type & PERF_SAMPLE_STREAM_ID);
	sample->cpu = type & PERF_SAMPLE_CPU ? (s32)cursor_u64(in) : -1;
}

struct error *sample_parse(const struct event_attr *attr, const struct record_header *record,
			   bool has_items, struct sample *ret)
{
	struct cursor in = cursor_over(record, record->size);
	const struct perf_event_attr *perf = &attr->perf;
	u64 type = perf->sample_type;

	/* A memset() of this size would be inlined, and take longer than all the rest. */
	explicit_bzero(ret, sizeof(*ret));
	ret->misc = record->misc;
	ret->period = perf->freq || !perf->sample_period ? 1 : perf->sample_period;
	cursor_bytes(&in, sizeof(*record));
	ret->id = parse_field(&in, type & PERF_SAMPLE_IDENTIFIER);
	ret->ip = parse_field(&in, type & PERF_SAMPLE_IP);
	parse_tid(&in, type, ret);
	ret->time = parse_field(&in, type & PERF_SAMPLE_TIME);
	ret->addr = parse_field(&in, type & PERF_SAMPLE_ADDR);
	parse_id_and_cpu(&in, type, ret);
	if (type & PERF_SAMPLE_PERIOD)
		ret->period = cursor_u64(&in);
	if (type & PERF_SAMPLE_READ)
		ret->read = parse_read(&in, perf->read_format);
	if (type & PERF_SAMPLE_CALLCHAIN) {
		ret->nr_callchain = cursor_u64(&in);
		ret->callchain = cursor_array(&in, ret->nr_callchain, sizeof(u64));
	}
	if (type & PERF_SAMPLE_RAW)
		ret->raw = parse_span(&in, cursor_u32(&in));
	if (type & PERF_SAMPLE_BRANCH_STACK)
		ret->branch_stack = parse_branch_stack(&in, perf->branch_sample_type);
	if (type & PERF_SAMPLE_REGS_USER)
		parse_regs(&in, perf->sample_regs_user, &ret->user_regs);
	if (type & PERF_SAMPLE_STACK_USER)
		ret->user_stack = parse_user_stack(&in);
	ret->weight = parse_field(&in, type & PERF_SAMPLE_WEIGHT_TYPE);
	ret->data_src = parse_field(&in, type & PERF_SAMPLE_DATA_SRC);
	ret->transaction = parse_field(&in, type & PERF_SAMPLE_TRANSACTION);
	if (type & PERF_SAMPLE_REGS_INTR)
		parse_regs(&in, perf->sample_regs_intr, &ret->intr_regs);
	ret->phys_addr = parse_field(&in, type & PERF_SAMPLE_PHYS_ADDR);
	ret->cgroup = parse_field(&in, type & PERF_SAMPLE_CGROUP);
	ret->data_page_size = parse_field(&in, type & PERF_SAMPLE_DATA_PAGE_SIZE);
	ret->code_page_size = parse_field(&in, type & PERF_SAMPLE_CODE_PAGE_SIZE);
	if (type & PERF_SAMPLE_AUX)
		ret->aux = parse_span(&in, cursor_u64(&in));
	if (has_items)
		parse_items(&in, ret);

	if (in.overrun)
		return error_new(ERROR_FORMAT, "a sample of %u bytes is too short for its fields",
				 record->size);
	return NULL;
}

struct error *sample_parse_id(const struct event_attr *attr, const struct record_header *record,
			      struct sample *ret)
{
	u64 type = attr->perf.sample_id_all ? attr->perf.sample_type : 0;
	size_t size = sample_id_size(attr);
	struct cursor in;

	if (record->size < sizeof(*record) + size)
		return error_new(ERROR_FORMAT, "a record of type %u and %u bytes is too short",
				 record->type, record->size);
	in = cursor_over((const u8 *)record + record->size - size, size);
	*ret = (struct sample){ .misc = record->misc };
	parse_tid(&in, type, ret);
	ret->time = parse_field(&in, type & PERF_SAMPLE_TIME);
	parse_id_and_cpu(&in, type, ret);
	if (type & PERF_SAMPLE_IDENTIFIER)
		ret->id = cursor_u64(&in);
	return NULL;
}
