/* The memory operands of a snapshot. */
#include <sys/mman.h>

#include "lib/capture/operand_cache.h"
#include "tests/unit/unit.h"

/* vaddps (%rsi), %ymm1, %ymm2; then at the IP, vmulps 8(%rdi,%rcx,4), %xmm3, %xmm4 */
static const u8 before_ip[] = { 0xc5, 0xf4, 0x58, 0x16 };
static const u8 at_ip[] = { 0xc5, 0xe0, 0x59, 0x64, 0x8f, 0x08 };
static const u8 memory[64] = "The bytes that the two instructions read, all of them different.";

static struct snapshot snapshot;

static void prepare(const void *rsi, const void *rdi)
{
	snapshot = (struct snapshot){
		.tid = gettid(),
		.gprs = { [X86_SI] = (u64)rsi,
			  [X86_DI] = (u64)rdi,
			  [X86_CX] = 3,
			  [X86_CS] = X86_USER_CS_64 },
		.code_size = sizeof(snapshot.code),
		.code_before = SNAPSHOT_CODE_REACH,
	};
	memset(snapshot.code, 0x90, sizeof(snapshot.code));
	memcpy(snapshot.code + SNAPSHOT_CODE_REACH - sizeof(before_ip), before_ip,
	       sizeof(before_ip));
	memcpy(snapshot.code + SNAPSHOT_CODE_REACH, at_ip, sizeof(at_ip));
}

static void read_operands(void)
{
	struct operand_decoder decoder;

	assert_true(host_decoder_init(&decoder, NULL));
	snapshot_read_data(&snapshot, &(struct snapshot_shape){}, &decoder);
}

static void assert_operand(unsigned int index, int offset, const u8 *bytes, size_t size)
{
	assert_int_equal(snapshot.operands[index].insn_offset, offset);
	assert_int_equal(snapshot.operands[index].size, size);
	assert_memory_equal(snapshot.operands[index].bytes, bytes, size);
}

TEST(the_same_code_is_read_with_each_snapshots_own_registers)
{
	for (int shift = 0; shift < 3; shift++) {
		prepare(memory + shift, memory + 2 * shift);
		read_operands();
		assert_int_equal(snapshot.nr_operands, 2);
		assert_operand(0, 0, memory + 2 * shift + 20, 16);
		assert_operand(1, -4, memory + shift, 32);
	}
}

TEST(code_that_is_rewritten_is_decoded_anew)
{
	prepare(memory, memory);
	read_operands();
	snapshot.code[SNAPSHOT_CODE_REACH + sizeof(at_ip) - 1] = 9;
	read_operands();
	assert_operand(0, 0, memory + 21, 16);
}

TEST(an_operand_that_is_not_all_there_is_left_out_and_costs_no_other)
{
	u8 *pages = mmap(NULL, 2 * HOST_PAGE_SIZE, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	u8 *edge = pages + HOST_PAGE_SIZE;

	assert_int_equal(mprotect(edge, HOST_PAGE_SIZE, PROT_NONE), 0);
	prepare(memory, edge - 24);
	read_operands();
	assert_int_equal(snapshot.nr_operands, 1);
	assert_operand(0, -4, memory, 32);

	prepare(edge - 31, memory);
	read_operands();
	assert_int_equal(snapshot.nr_operands, 1);
	assert_operand(0, 0, memory + 20, 16);
	munmap(pages, 2 * HOST_PAGE_SIZE);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_same_code_is_read_with_each_snapshots_own_registers),
		cmocka_unit_test(code_that_is_rewritten_is_decoded_anew),
		cmocka_unit_test(an_operand_that_is_not_all_there_is_left_out_and_costs_no_other),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
