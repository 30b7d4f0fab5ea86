/* An attr and then one sample, in memory of exactly its size, so that any overrun shows. */
#include "lib/data/group_read.h"
#include "lib/data/sample_codec.h"
#include "lib/render/json/regs_json.h"
#include "lib/render/script_detail.h"
#include "lib/render/text/regs_text.h"
#include "tests/fuzz/fuzz.h"

static void copy_span(struct buffer *out, struct byte_span span)
{
	buffer_add(out, span.data, span.size);
}

static void show_registers(const struct sample *sample, const struct sample_regs *regs, u8 choice)
{
	struct reg_tokens tokens = { .arch = &arch_x86,
				     .lanes = { .type = choice % NR_LANE_TYPES,
						.as_perf = choice == UINT8_MAX } };
	__cleanup_buffer struct buffer text = {};

	reg_tokens_add(&text, &tokens, sample, regs, NULL);
	stream_registers(&text, NULL, &tokens, sample, regs, NULL);
	require_printable(&text);
}

static void read_counters(const struct session_sample *item)
{
	__cleanup(counter_map_deinit) struct counter_map counters = {};
	struct group_read read = group_read_start(item->event, &item->sample);
	u64 id, period;

	do
		require(succeeds(group_read_next(&read, &counters, &id, &period)));
	while (period);
}

static void use_fields(const struct session_sample *item)
{
	const struct sample *sample = &item->sample;
	__cleanup_buffer struct buffer copy = {};

	copy_span(&copy, sample->raw);
	copy_span(&copy, sample->user_stack);
	copy_span(&copy, sample->aux);
	copy_span(&copy, sample->code);
	for (u32 i = 0; i < sample->nr_operands; i++)
		copy_span(&copy, sample->operands[i].bytes);
	buffer_add(&copy, sample->callchain, sample->nr_callchain * sizeof(u64));
	buffer_add(&copy, sample->far_stack.items,
		   sample->far_stack.nr * sizeof(struct stack_word));
	buffer_add_data_source(&copy, sample->data_src);
	for (u64 i = 0; i < sample_nr_branches(sample); i++)
		buffer_add_string(&copy, sample_branch(item, i).type);
	if (event_reads_counters(item->event))
		read_counters(item);
	show_registers(sample, &sample->intr_regs, sample->misc >> 8);
	show_registers(sample, &sample->user_regs, sample->misc >> 8);
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	__cleanup_free struct record_header *record = NULL;
	struct recorded_event event = {};
	struct session_sample item = { .event = &event };

	if (size < ATTR_SIZE_SIMD + sizeof(*record) || size - ATTR_SIZE_SIMD > UINT16_MAX)
		return 0;
	memcpy(&event.attr, data, ATTR_SIZE_SIMD);
	size -= ATTR_SIZE_SIMD;
	record = memcpy(malloc(size), data + ATTR_SIZE_SIMD, size);
	record->size = size;

	succeeds(sample_parse_id(&event.attr, record, &item.sample));
	for (int has_items = 0; has_items < 2; has_items++) {
		if (!succeeds(sample_parse(&event.attr, record, has_items, &item.sample)))
			continue;
		arch_unpack_sample(&arch_x86, &item.sample);
		use_fields(&item);
	}
	return 0;
}
