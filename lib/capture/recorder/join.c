#include "lib/capture/recorder/join.h"

/* What the kernel gives a clock's samples. */
#define NO_DATA_SOURCE                                                                             \
	(PERF_MEM_S(OP, NA) | PERF_MEM_S(LVL, NA) | PERF_MEM_S(SNOOP, NA) | PERF_MEM_S(LOCK, NA) | \
	 PERF_MEM_S(TLB, NA))

bool snapshot_matches(const struct snapshot *snapshot, const struct sample *sample)
{
	const struct sample_regs *regs = &sample->intr_regs;

	if (sample->tid != snapshot->tid || sample->ip != snapshot->gprs[HOST_IP] ||
	    regs->mask != HOST_GPR_MASK)
		return false;
	/* A loop may come back to the same general registers with other vectors. */
	if (sample->time <= snapshot->previous_time || sample->time > snapshot->time)
		return false;
	return host_is_same_instant(snapshot->gprs, regs);
}

static void join_block(const struct vector_state *state, const struct simd_attr *simd,
		       bool has_vectors, bool has_preds, struct sample_regs *regs)
{
	if (!simd->enabled)
		return;
	regs->abi |= REGS_ABI_SIMD;
	regs->simd = (struct simd_regs){
		.nr_vectors = has_vectors ? state->nr_vectors : 0,
		.vector_qwords = state->vector_qwords,
		.nr_preds = has_preds ? state->nr_preds : 0,
		.pred_qwords = simd->pred_qwords,
		.vectors = state->vectors,
		.preds = state->preds,
	};
}

void snapshot_join(const struct snapshot *snapshot, const struct event_attr *attr,
		   struct sample *sample, struct join_storage *storage)
{
	const struct vector_state *state = &snapshot->state;
	const unsigned int nr_gprs = count_bits(HOST_GPR_MASK);
	struct sample_regs *regs = &sample->intr_regs;

	memmove(storage->gprs, regs->values, nr_gprs * sizeof(u64));
	memcpy(storage->gprs + nr_gprs, state->extra_gprs, state->nr_extra_gprs * sizeof(u64));
	regs->values = storage->gprs;
	regs->mask |= state->nr_extra_gprs ? HOST_EXTRA_GPR_MASK : 0;
	/* In user mode the interrupted registers are the user's. */
	sample->user_regs = *regs;
	join_block(state, &attr->simd, attr->simd.vec_intr, attr->simd.pred_intr,
		   &sample->intr_regs);
	join_block(state, &attr->simd, attr->simd.vec_user, attr->simd.pred_user,
		   &sample->user_regs);

	sample->has_fp_state = true;
	sample->fp_control = state->fp_control;
	sample->in_use = state->in_use;
	sample->fpu = (struct byte_span){ state->fpu, state->fpu_size };
	sample->code = (struct byte_span){ snapshot->code, snapshot->code_size };
	sample->code_before = snapshot->code_before;
	sample->python = (struct byte_span){ (const u8 *)snapshot +
						     snapshot_python_offset(state->vector_qwords),
					     snapshot->python_size };
	sample->nr_operands = snapshot->nr_operands;
	for (u32 i = 0; i < sample->nr_operands; i++) {
		const struct snapshot_operand *operand = &snapshot->operands[i];

		sample->operands[i] = (struct sample_operand){ operand->insn_offset,
							       { operand->bytes, operand->size } };
	}
}

struct stack_words snapshot_far_stack(const struct snapshot *snapshot, size_t dump_size,
				      const struct code_granules *code,
				      struct stack_word storage[SNAPSHOT_MAX_STACK_WORDS])
{
	const struct stack_words all = snapshot_stack_words(snapshot);
	struct stack_words kept = { .items = storage, .reach = all.reach };

	if (kept.reach <= dump_size)
		return (struct stack_words){};
	for (const struct stack_word *word = all.items; word < all.items + all.nr; word++) {
		if (word->offset + sizeof(u64) > dump_size &&
		    (word->value - snapshot->gprs[HOST_SP] <= kept.reach ||
		     code_granules_have(code, word->value)))
			storage[kept.nr++] = *word;
	}
	return kept;
}

static u64 walk_frame_pointers(const struct snapshot *snapshot, struct byte_span stack, u64 *chain)
{
	u64 sp = snapshot->gprs[HOST_SP], frame = snapshot->gprs[HOST_FP], count = 0;

	chain[count++] = PERF_CONTEXT_USER;
	chain[count++] = snapshot->gprs[HOST_IP];
	while (count <= PERF_MAX_STACK_DEPTH && stack.size >= 2 * sizeof(u64) &&
	       frame - sp <= stack.size - 2 * sizeof(u64)) {
		const unaligned_u64 *saved = (const void *)(stack.data + (frame - sp));

		chain[count++] = saved[1];
		if (saved[0] <= frame)
			break;
		frame = saved[0];
	}
	return count;
}

void snapshot_to_sample(const struct snapshot *snapshot, const struct event_attr *attr,
			struct sample *ret, struct join_storage *storage)
{
	bool is_64_bit = host_is_64_bit(snapshot->gprs);
	u64 *gpr = storage->gprs;

	*ret = (struct sample){
		.misc = PERF_RECORD_MISC_USER,
		.ip = snapshot->gprs[HOST_IP],
		.pid = snapshot->pid,
		.tid = snapshot->tid,
		.time = snapshot->time,
		.cpu = -1,
		.data_src = NO_DATA_SOURCE,
		.period = snapshot->period,
		.callchain = storage->callchain,
		.user_stack = { (const u8 *)snapshot + snapshot_stack_offset(snapshot),
				snapshot->stack_size },
		.intr_regs = { .abi = is_64_bit ? PERF_SAMPLE_REGS_ABI_64 : PERF_SAMPLE_REGS_ABI_32,
			       .mask = HOST_GPR_MASK,
			       .values = storage->gprs },
		.trap_flags = snapshot->trap_flags,
	};
	if (snapshot->kind == SNAPSHOT_OF_TRAP)
		ret->misc |= PERF_RECORD_MISC_EXACT_IP;
	for_each_bit(reg, HOST_GPR_MASK)
		*gpr++ = snapshot->gprs[reg];
	if (!attr->perf.exclude_callchain_user)
		ret->nr_callchain =
			walk_frame_pointers(snapshot, ret->user_stack, storage->callchain);
	snapshot_join(snapshot, attr, ret, storage);
}
