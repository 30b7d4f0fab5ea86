#include "lib/capture/snapshot.h"

#include "lib/capture/remote_memory.h"

void snapshot_read_code(struct snapshot *snapshot)
{
	u64 ip = snapshot->gprs[X86_IP], before = SNAPSHOT_CODE_REACH;
	size_t size = remote_read(snapshot->tid, ip - before, snapshot->code,
				  before + SNAPSHOT_CODE_REACH);

	/* The page before may not be mapped. */
	if (!size && ip % X86_PAGE_SIZE < before) {
		before = ip % X86_PAGE_SIZE;
		size = remote_read(snapshot->tid, ip - before, snapshot->code,
				   before + SNAPSHOT_CODE_REACH);
	}
	snapshot->code_size = size > before ? size : 0;
	snapshot->code_before = size > before ? before : 0;
}

static void read_operands(struct snapshot *snapshot, const struct operand_decoder *decoder)
{
	struct memory_operand found[SAMPLE_MAX_OPERANDS];
	unsigned int count =
		find_memory_operands(decoder, snapshot->gprs, snapshot->code, snapshot->code_size,
				     snapshot->code_before, found, ARRAY_SIZE(found));

	for (unsigned int i = 0; i < count; i++) {
		struct snapshot_operand *operand = &snapshot->operands[snapshot->nr_operands];

		operand->insn_offset = found[i].insn_offset;
		operand->size = found[i].size;
		if (remote_read(snapshot->tid, found[i].address, operand->bytes, found[i].size) ==
		    found[i].size)
			snapshot->nr_operands++;
	}
}

void snapshot_read_data(struct snapshot *snapshot, const struct snapshot_shape *shape,
			const struct operand_decoder *decoder)
{
	u8 *stack = (u8 *)snapshot + snapshot_stack_offset(snapshot->state.vector_qwords);

	snapshot->nr_operands = 0;
	snapshot->lacks_decoder = !decoder;
	snapshot->stack_size = 0;
	if (decoder && snapshot->code_size && snapshot->gprs[X86_CS] == X86_USER_CS_64)
		read_operands(snapshot, decoder);
	if (snapshot->kind != SNAPSHOT_OF_SAMPLE && shape->stack_size)
		snapshot->stack_size = remote_read(snapshot->tid, snapshot->gprs[X86_SP], stack,
						   shape->stack_size);
}
