#include <inttypes.h>

#include "arch/reg_list.h"
#include "cmd/command.h"
#include "cmd/output.h"
#include "cmd/reading.h"
#include "lib/analysis/findings/detect.h"
#include "lib/base/log.h"
#include "lib/base/text.h"
#include "lib/render/reg_tokens.h"
#include "lib/render/text/regs_view.h"

struct skipped {
	u64 without_vectors;
	u64 without_wanted;
};

struct regs {
	struct reading reading;
	const char *names;
	u64 where; /* kinds of finding */
	u64 limit;
	bool summarize;

	struct disassembler disassembler;
	struct reg_set wanted;
	struct typing_options options;
	struct regs_view view;

	u64 shown;
	struct skipped skipped;
	struct register_summary summary;
};

struct regs_worker {
	struct insn_window_cache windows;
	struct register_summary summary;
};

/* Where a block's text ends, and what its batch had skipped by then. */
struct block {
	size_t end;
	struct skipped skipped;
};

struct regs_batch {
	struct buffer text;
	VECTOR(struct block) blocks;
	struct skipped skipped;
};

/* What --where takes. */
static const struct {
	enum finding_kind kind;
	unsigned int lane_classes;
} conditions[] = {
	{ FINDING_NAN, BIT(LANE_NAN) },
	{ FINDING_INF, BIT(LANE_INF) },
	{ FINDING_DENORMAL, BIT(LANE_DENORMAL) },
	{ FINDING_FP_TRAP, 0 },
};

/* With a lane type of the user's choice, in any register shown; else in the arithmetic nearby. */
static bool meets_condition(const struct regs *regs, const struct insn_window *window,
			    const struct sample *sample, const struct typed_regs *typed)
{
	unsigned int classes = 0;

	if (sample->trap_flags && regs->where & BIT(FINDING_FP_TRAP))
		return true;
	if (!regs->names && !regs->options.force_type) {
		struct sample_facts facts;

		sample_facts_init(&facts, regs->options.arch, window, sample);
		classes = facts.classes;
	} else {
		for (size_t i = 0; i < typed->nr_vectors; i++) {
			if (typed->vectors[i].certain)
				classes |= lanes_classes(&typed->vectors[i].lanes);
		}
	}
	array_for_each(condition, conditions) {
		if (regs->where & BIT(condition->kind) && classes & condition->lane_classes)
			return true;
	}
	return false;
}

static struct error *add_sample(void *context, void *worker_state, void *batch_state,
				const struct session_sample *at)
{
	const struct sample *sample = &at->sample;
	struct regs_worker *worker = worker_state;
	struct regs_batch *batch = batch_state;
	struct regs *regs = context;
	const struct insn_window *window;
	struct typed_regs typed;

	if (batch->blocks.nr >= regs->limit)
		return NULL;
	if (!regs->options.arch->nr_vectors || !sample_has_vectors(sample)) {
		batch->skipped.without_vectors++;
		return NULL;
	}
	TRY(insn_window_find(&worker->windows, &regs->disassembler, at->location, sample, &window));
	typed_regs_take(&regs->options, window, sample, &typed);
	if (!typed.registers.nr) {
		batch->skipped.without_wanted++;
		return NULL;
	}
	if (regs->where && !meets_condition(regs, window, sample, &typed))
		return NULL;
	if (regs->summarize) {
		register_summary_add(&worker->summary, &typed);
		return NULL;
	}
	regs_view_render(&batch->text, &regs->view, at, resolver_python(at->resolver, sample),
			 &typed);
	buffer_add_char(&batch->text, '\n');
	return vector_append(&batch->blocks, (struct block){ batch->text.size, batch->skipped });
}

static struct error *print_batch(void *context, void *batch_state)
{
	struct regs_batch *batch = batch_state;
	struct regs *regs = context;
	u64 count = min(batch->blocks.nr, regs->limit - regs->shown);

	regs->shown += count;
	if (count && regs->shown == regs->limit) {
		batch->text.size = batch->blocks.items[count - 1].end;
		batch->skipped = batch->blocks.items[count - 1].skipped;
	}
	regs->skipped.without_vectors += batch->skipped.without_vectors;
	regs->skipped.without_wanted += batch->skipped.without_wanted;
	batch->skipped = (struct skipped){};
	batch->blocks.nr = 0;
	if (count)
		TRY(output_write(&batch->text));
	return regs->shown == regs->limit ? &session_stop : NULL;
}

static struct error *merge_worker(void *context, void *worker)
{
	register_summary_merge(&((struct regs *)context)->summary,
			       &((struct regs_worker *)worker)->summary);
	return NULL;
}

static void deinit_worker(void *worker)
{
	insn_window_cache_deinit(&((struct regs_worker *)worker)->windows);
}

static void deinit_batch(void *state)
{
	struct regs_batch *batch = state;

	buffer_deinit(&batch->text);
	vector_deinit(&batch->blocks);
}

static struct error *choose_registers(struct regs *regs, const struct recording *recording)
{
	if (regs->names && !strcasecmp(regs->names, "all")) {
		regs->names = NULL;
		regs->view.extent = REGS_ALL;
	} else if (regs->names) {
		regs->view.extent = REGS_NAMED;
	} else if (regs->where && regs->options.force_type) {
		regs->view.extent = REGS_ALL; /* any may be the one that matched */
	}
	if (regs->names || recording->has_shown_regs)
		regs->options.wanted = &regs->wanted;
	if (regs->names)
		return reg_set_parse(regs->options.arch, regs->names, &regs->wanted);
	regs->wanted = recording_shown_regs(recording);
	return NULL;
}

static struct error *account_for_skipped(const struct regs *regs, const struct recording *recording)
{
	const struct skipped *skipped = &regs->skipped;
	const struct arch *arch = regs->options.arch;
	u64 used = regs->shown + regs->summary.samples;

	if (!arch->nr_vectors) {
		log_warning("xperf cannot show %s vector registers; 'xperf script -F +iregs' has "
			    "the general ones",
			    arch->name);
		return NULL;
	}
	if (skipped->without_wanted && !used && regs->names)
		return error_new(ERROR_OTHER,
				 "no sample in '%s' holds '%s'; record with --intr-regs",
				 recording->name, regs->names);
	if (skipped->without_vectors)
		log_warning("skipped %" PRIu64 " sample%s without vector state%s",
			    skipped->without_vectors, skipped->without_vectors == 1 ? "" : "s",
			    recording->totals.vector_samples || used ?
				    "" :
				    "; 'xperf record' takes it unless told otherwise");
	if (skipped->without_wanted)
		log_warning("skipped %" PRIu64 " without the registers asked for",
			    skipped->without_wanted);
	if (!used && regs->where && recording->totals.vector_samples)
		log_warning("no sample matches --where");
	return NULL;
}

static struct error *run(struct regs *regs)
{
	static const struct session_ops ops = {
		.worker_size = sizeof(struct regs_worker),
		.batch_size = sizeof(struct regs_batch),
		.streams = true,
		.sample = add_sample,
		.consume = print_batch,
		.merge = merge_worker,
		.worker_deinit = deinit_worker,
		.batch_deinit = deinit_batch,
	};
	__cleanup(session_destroy_p) struct session *session = NULL;
	__cleanup_buffer struct buffer text = {};
	const struct recording *recording;

	if (regs->summarize && regs->limit != UINT64_MAX)
		return error_new(ERROR_USAGE, "--summary covers all samples; use --time, not -n");
	TRY(reading_open_only(&regs->reading, &session));
	recording = session_recording(session);
	regs->disassembler.arch = regs->options.arch = session_arch(session);
	TRY(choose_registers(regs, recording));
	regs->view.options = &regs->options;
	regs->view.show_event = recording->events.nr > 1;
	regs->view.no_inline = regs->reading.session.no_inline;
	TRY(session_run(session, &ops, regs));
	if (regs->summary.samples) {
		register_summary_render(&text, &regs->view.style, &regs->summary);
		TRY(output_write(&text));
	}
	TRY(account_for_skipped(regs, recording));
	return session_conclude(session);
}

static struct error *option_where(const struct option_spec *option, const char *arg)
{
	__cleanup_free char *copy = strdup(arg);
	u64 *where = option->value, kind = 0;
	char *rest = copy, *name;

	if (!copy)
		return &error_no_memory;
	for (char *bar = copy; (bar = strchr(bar, '|'));)
		*bar = ',';
	while ((name = text_next_item(&rest))) {
		kind = 0;
		array_for_each(condition, conditions) {
			if (!strcasecmp(name, finding_kinds[condition->kind]->where))
				kind = BIT(condition->kind);
		}
		if (!kind)
			break;
		*where |= kind;
	}
	if (kind)
		return NULL;
	return error_new(ERROR_USAGE, "unknown condition '%s'; use nan, inf, denormal or trap",
			 name ?: arg);
}

static struct error *option_lanes(const struct option_spec *option, const char *arg)
{
	struct typing_options *options = option->value;
	struct lane_choice choice;

	TRY(lane_choice_parse(arg, &choice));
	if (choice.as_perf)
		return error_new(ERROR_USAGE, "only 'xperf script' prints perf's tokens");
	options->force_type = !choice.automatic;
	options->type = choice.type;
	return NULL;
}

int cmd_regs(int argc, char **argv)
{
	struct regs regs = { .limit = UINT64_MAX };
	const struct option_spec options[] = {
		OPT_U64('n', "max-count", "N", &regs.limit, "stop after N samples"),
		OPT_STRING('r', "regs", "REGS", &regs.names,
			   "all, or as in YMM0-3,AX; default: those used nearby"),
		OPT_CALLBACK('w', "where", "LIST", option_where, &regs.where,
			     "only samples with a nan, inf or denormal lane, or of a trap"),
		OPT_CALLBACK(0, "lanes", "TYPE", option_lanes, &regs.options,
			     "auto (default), " LANE_TYPE_NAMES),
		OPT_FLAG(0, "summary", &regs.summarize, "give each register's lane statistics"),
		OPT_SYNTAX(&regs.reading.session.att_syntax),
		OPT_READING(&regs.reading),
		OPT_OUTPUT,
		{}
	};
	const struct usage usage = {
		.synopsis =
			"xperf regs [-i FILE] [-n N] [--regs REGS] [--where LIST] [--summary] [OPTIONS]",
		.options = options,
	};
	struct error *err;

	parse_options(argc, argv, &usage);
	regs.view.style = output_begin();
	err = output_end(run(&regs));
	disassembler_deinit(&regs.disassembler);
	reading_deinit(&regs.reading);
	return exit_status(err);
}
