#include "lib/render/archive/archive_write.h"

#include "lib/analysis/findings/thresholds.h"
#include "lib/render/archive/source_excerpts.h"
#include "lib/render/script_detail.h"

DEFINE_INTEGER_MAP(location_set, const struct location *);

struct rehearsal {
	struct session *session;
	struct disassembler disassembler;
	struct rehearser {
		struct location_set sampled;
		struct collector collector;
	} all;
};

static void rehearser_deinit(void *state)
{
	struct rehearser *rehearser = state;

	location_set_deinit(&rehearser->sampled);
	collector_deinit(&rehearser->collector);
}

static void rehearsal_deinit(struct rehearsal *rehearsal)
{
	rehearser_deinit(&rehearsal->all);
	disassembler_deinit(&rehearsal->disassembler);
}

static struct error *add_location(struct location_set *set, const struct location *location)
{
	const struct location **slot = location_set_get(set, location->id);

	if (slot)
		*slot = location;
	return slot ? NULL : &error_no_memory;
}

static void look_up(const struct session_sample *item, u64 address)
{
	location_symbol(
		resolver_locate_address(item->resolver, item->thread, address, item->sample.time));
}

/* script names these too. Any field of a tracepoint may point to a function of the kernel. */
static void look_up_details(const struct session_sample *item)
{
	const struct sample *sample = &item->sample;

	if (sample->addr)
		look_up(item, sample->addr);
	for (u64 n = 0; n < sample_nr_branches(sample); n++) {
		look_up(item, sample_branch(item, n).from);
		look_up(item, sample_branch(item, n).to);
	}
	for (size_t at = 0; at + sizeof(u64) <= sample->raw.size; at += sizeof(u32)) {
		s64 word = *(const unaligned_u64 *)(sample->raw.data + at);

		if (word < 0)
			look_up(item, word);
	}
}

static struct error *rehearse(void *context, void *state, void *batch __maybe_unused,
			      const struct session_sample *item)
{
	struct stack stack =
		resolver_stack(item->resolver, item->thread, &item->event->attr, &item->sample);
	struct rehearsal *rehearsal = context;
	struct rehearser *rehearser = state;

	location_functions(item->location);
	for (size_t i = 0; i < stack.nr; i++)
		location_functions(stack.frames[i].location);
	look_up_details(item);
	TRY(add_location(&rehearser->sampled, item->location));
	return collector_add(&rehearser->collector, &rehearsal->disassembler,
			     session_recording(rehearsal->session), item, NULL);
}

static struct error *merge_rehearser(void *context, void *state)
{
	struct rehearser *all = &((struct rehearsal *)context)->all, *rehearser = state;

	hash_map_for_each(entry, &rehearser->sampled)
		TRY(add_location(&all->sampled, entry->value));
	return collector_merge(&all->collector, &rehearser->collector);
}

static struct error *add_source(const struct rehearsal *rehearsal, struct bundle_writer *writer)
{
	__cleanup(source_excerpts_deinit) struct source_excerpts excerpts = {};

	hash_map_for_each(entry, &rehearsal->all.sampled)
		TRY(source_excerpts_add(&excerpts, rehearsal->disassembler.arch, entry->value));
	return source_excerpts_archive(&excerpts, writer);
}

struct error *archive_write(struct session *session, bool with_source, struct bundle_writer *writer)
{
	static const struct session_ops ops = { .worker_size = sizeof(struct rehearser),
						.sample = rehearse,
						.merge = merge_rehearser,
						.worker_deinit = rehearser_deinit };
	__cleanup(rehearsal_deinit) struct rehearsal rehearsal = { .session = session,
								   .disassembler.arch =
									   session_arch(session) };
	__cleanup(findings_deinit) struct findings findings = {};

	TRY(session_check_archivable(session));
	TRY(session_run(session, &ops, &rehearsal));
	/* A finding may look for its cause in a library that has no samples. */
	TRY(collector_conclude(&rehearsal.all.collector, session, &findings));
	TRY(machine_archive(session_machine(session), writer));
	if (with_source)
		TRY(add_source(&rehearsal, writer));
	return session_archive_recording(session, writer);
}
