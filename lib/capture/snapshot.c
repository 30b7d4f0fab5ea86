#include "lib/capture/snapshot.h"

#include "lib/capture/operand_cache.h"
#include "lib/capture/remote_memory.h"

void snapshot_read_code(struct snapshot *snapshot)
{
	u64 ip = snapshot->gprs[HOST_IP], before = SNAPSHOT_CODE_REACH;
	size_t size = remote_read(snapshot->tid, ip - before, snapshot->code,
				  before + SNAPSHOT_CODE_REACH);

	/* The page before may not be mapped. */
	if (!size && ip % HOST_PAGE_SIZE < before) {
		before = ip % HOST_PAGE_SIZE;
		size = remote_read(snapshot->tid, ip - before, snapshot->code,
				   before + SNAPSHOT_CODE_REACH);
	}
	snapshot->code_size = size > before ? size : 0;
	snapshot->code_before = size > before ? before : 0;
}

void snapshot_read_python(struct snapshot *snapshot, const struct snapshot_shape *shape,
			  struct python_request *python)
{
	u8 *out = (u8 *)snapshot + snapshot_python_offset(snapshot->state.vector_qwords);
	const size_t capacity =
		shape->python_kinds & BIT(snapshot->kind) ? PYTHON_STACK_SIZE : PYTHON_LINE_SIZE;

	snapshot->python_size = 0;
	snapshot->python_outcome = PYTHON_ABSENT;
	if (!python)
		return;
	python->time = snapshot->kind == SNAPSHOT_OF_TRAP ? 0 : snapshot->time;
	snapshot->python_outcome = python_read(python, out, capacity, &snapshot->python_size);
}

static void *address_of(const struct memory_operand *operand, const u64 *gprs)
{
	u64 address = (operand->base < 0 ? 0 : gprs[operand->base]) +
		      (operand->index < 0 ? 0 : gprs[operand->index] * operand->scale) +
		      operand->displacement;

	return (void *)(host_is_64_bit(gprs) ? address : (u32)address);
}

/* One system call reads them all, up to the first that is not there. */
static void read_operands(struct snapshot *snapshot, const struct operand_decoder *decoder)
{
	const struct found_operands found = operand_cache_find(decoder, snapshot);
	struct iovec from[SAMPLE_MAX_OPERANDS], to[SAMPLE_MAX_OPERANDS];

	for (unsigned int next = 0; next < found.count; next++) {
		struct snapshot_operand *kept = snapshot->operands + snapshot->nr_operands;
		unsigned int count = found.count - next;
		size_t done;

		for (unsigned int i = 0; i < count; i++) {
			const struct memory_operand *operand = &found.items[next + i];

			kept[i].insn_offset = operand->insn_offset;
			kept[i].size = operand->size;
			to[i] = (struct iovec){ kept[i].bytes, operand->size };
			from[i] = (struct iovec){ address_of(operand, snapshot->gprs),
						  operand->size };
		}
		done = remote_read_spans(snapshot->tid, from, to, count);
		for (; next < found.count && done >= found.items[next].size; next++) {
			done -= found.items[next].size;
			snapshot->nr_operands++;
		}
	}
}

void snapshot_read_data(struct snapshot *snapshot, const struct snapshot_shape *shape,
			const struct operand_decoder *decoder)
{
	const size_t offset = snapshot_stack_offset(snapshot);

	snapshot->nr_operands = 0;
	snapshot->lacks_decoder = !decoder;
	snapshot->stack_size = snapshot->stack_reach = snapshot->nr_stack_words = 0;
	if (decoder && snapshot->code_size)
		read_operands(snapshot, decoder);
	if (snapshot->kind != SNAPSHOT_OF_SAMPLE && shape->stack_size)
		snapshot->stack_size =
			remote_read(snapshot->tid, snapshot->gprs[HOST_SP], (u8 *)snapshot + offset,
				    min(shape->stack_size, SNAPSHOT_MAX_SIZE - offset));
}
