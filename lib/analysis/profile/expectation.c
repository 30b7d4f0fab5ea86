#include "lib/analysis/profile/expectation.h"

#include <inttypes.h>

#include "lib/analysis/profile/name_items.h"
#include "lib/base/number.h"
#include "lib/base/text.h"

/* Of the samples that match. A glob also takes in the stubs and wrappers around a kernel. */
static const double MIN_FUNCTION_PERCENT = 2;

void expectations_deinit(struct expectations *expectations)
{
	vector_for_each(expectation, expectations)
		symbol_pattern_deinit(&expectation->functions);
	vector_deinit(expectations);
}

void shortfalls_deinit(struct shortfalls *shortfalls)
{
	vector_deinit(shortfalls);
}

static struct error *parse_width(const char *text, enum insn_width *ret)
{
	for (*ret = WIDTH_64; *ret < WIDTH_TILE; ++*ret) {
		if (!strcmp(text, insn_width_name(*ret)))
			return NULL;
	}
	return error_new(ERROR_USAGE, "'%s' is no width in bits, such as 128, 256 or 512", text);
}

struct error *expectations_parse(struct expectations *expectations, const char *text)
{
	__cleanup(name_items_deinit) struct name_list items = {};
	enum insn_width width = WIDTH_NONE;

	TRY(name_items_parse(&items, text));
	/* Backwards, as a name without a width has that of the next. */
	for (size_t i = items.nr; i--;) {
		char *item = items.items[i], *colon = strrchr(item, ':');

		if (colon && (colon == item || colon[-1] != ':')) {
			*colon = '\0';
			TRY(parse_width(text_trim(colon + 1), &width));
		}
		if (!width || !*text_trim(item))
			return error_new(ERROR_USAGE,
					 "--expect takes GLOB:BITS, as in 'dot*:256', not '%s'",
					 text);
		TRY(vector_append(expectations, (struct expectation){ .width = width }));
		TRY(symbol_pattern_init(&vector_last(expectations)->functions, text_trim(item)));
	}
	return NULL;
}

/* The samples that match a pattern. */
struct width_census {
	struct disassembler disassembler;
	struct shortfalls functions; /* by the profile's numbers */
	struct width_mix all;
	u64 without_code;
};

static void width_census_deinit(struct width_census *census)
{
	disassembler_deinit(&census->disassembler);
	shortfalls_deinit(&census->functions);
}

/* A loop that only copies or fills has its samples just after the moves, and so no width. */
static enum insn_width width_before(struct disassembler *disassembler, const struct code_view *code)
{
	struct insn insn;
	int offset;

	if (!code->bytes.size || !code_find_predecessors(disassembler, code, &offset, 1) ||
	    !code_decode(code, offset, &insn))
		return WIDTH_NONE;
	return insn_width(&insn);
}

static void count_entry(struct width_census *census, const struct symbol_pattern *pattern,
			const struct profile *profile, const struct profile_entry *entry)
{
	const struct place *place = &profile->places.items[entry->of.place];
	struct shortfall *function = &census->functions.items[place->function];
	unsigned int ways =
		pattern->ways | (dso_in_kernel(place->location->dso) ? 0 : MATCH_INLINED);
	enum symbol_match match = symbol_pattern_match(pattern, ways, place->location);
	enum insn_width width;
	struct code_view code;

	if (!match)
		return;
	code = code_view_of(census->disassembler.arch, place->location, NULL);
	width = entry->of.width ?: width_before(&census->disassembler, &code);
	/* Samples with vectors bring their code along. */
	if (!width && !code.bytes.size && !profile->events.items[entry->of.event].vector_samples) {
		census->without_code += entry->weight.samples;
		return;
	}
	function->function = profile->functions.items[place->function].name;
	function->is_inlined = match == MATCH_INLINED;
	function->widths.samples[width] += entry->weight.samples;
	census->all.samples[width] += entry->weight.samples;
}

static struct error *check_evidence(const struct width_census *census,
				    const struct expectation *expectation)
{
	const char *name = expectation->functions.text;
	u64 samples = width_mix_from(&census->all, WIDTH_NONE);

	if (census->without_code > samples)
		return error_new(ERROR_OTHER,
				 "the code of '%s' is not at hand, so its width is unknown", name);
	if (!samples)
		return symbol_pattern_failure(&expectation->functions);
	if (samples < MIN_FINDING_SAMPLES && !width_mix_reaches(&census->all, expectation->width))
		return error_new(ERROR_OTHER,
				 "'%s' has too few samples (%" PRIu64
				 ") to tell its width; record for longer, or raise -F",
				 name, samples);
	return NULL;
}

struct error *expectation_check(const struct expectation *expectation,
				const struct profile *profile, struct shortfalls *ret)
{
	__cleanup(width_census_deinit) struct width_census census = {
		.disassembler.arch = session_arch(profile->inputs.items[0].session),
	};
	u32 event = profile_main_event(profile);

	TRY(vector_extend(&census.functions, profile->functions.nr));
	vector_for_each(entry, &profile->entries) {
		if (entry->of.event == event)
			count_entry(&census, &expectation->functions, profile, entry);
	}
	TRY(check_evidence(&census, expectation));
	vector_for_each(function, &census.functions) {
		u64 samples = width_mix_from(&function->widths, WIDTH_NONE);

		if (samples >= MIN_FINDING_SAMPLES &&
		    percent_of(samples, width_mix_from(&census.all, WIDTH_NONE)) >=
			    MIN_FUNCTION_PERCENT &&
		    !width_mix_reaches(&function->widths, expectation->width))
			TRY(vector_append(ret, *function));
	}
	if (ret->nr || width_mix_reaches(&census.all, expectation->width))
		return NULL;
	return vector_append(ret, (struct shortfall){ .widths = census.all });
}
