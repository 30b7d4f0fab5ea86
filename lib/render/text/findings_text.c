#include "lib/render/text/findings_text.h"

#include <inttypes.h>

#include "lib/base/number.h"
#include "lib/base/text.h"
#include "lib/render/reg_tokens.h"
#include "lib/render/text/lanes.h"

enum {
	INDENT = 2,
	DEFAULT_COLUMNS = 80,
	MAX_PROSE_COLUMNS = 100,
};

static const struct {
	const char *name;
	const char *mark;
} roles[] = {
	[ROLE_INPUT] = { "input", "r" },
	[ROLE_RESULT] = { "result", "=" },
	[ROLE_MASK] = { "mask", "m" },
	[ROLE_DIRTY] = { "dirty", "!" },
};

static void describe_symptom(struct buffer *out, const struct finding *finding)
{
	static const char *const symptoms[] = {
		[FINDING_DENORMAL] = "Arithmetic reads or writes denormals",
		[FINDING_NAN] = "Arithmetic reads or writes NaNs",
		[FINDING_INF] = "Arithmetic reads or writes infinities",
		[FINDING_SCALAR] = "Floating-point arithmetic works on one lane",
		[FINDING_NARROW] = "Packed work uses narrower registers than this CPU has",
		[FINDING_DIRTY_UPPER] = "SSE code runs with the upper halves in use",
		[FINDING_MASK_WASTE] =
			"Masked instructions have a quarter of their lanes or less active",
		[FINDING_FP_MODE] = "The floating-point mode is not the default",
	};

	if (finding->kind == FINDING_FP_TRAP)
		buffer_printf(out,
			      "This instruction raised an exception in %" PRIu64
			      " recorded trap%s, first at ",
			      finding->samples, finding->samples == 1 ? "" : "s");
	else
		buffer_printf(out, "%s in %" PRIu64 " of %" PRIu64 " samples, first at ",
			      symptoms[finding->kind], finding->samples, finding->out_of);
}

void finding_describe(struct buffer *out, const struct finding *finding)
{
	describe_symptom(out, finding);
	buffer_add_fixed(out, finding->began / NSEC_PER_MSEC, 3, 0);
	buffer_add_string(out, " s.");
	if (*finding->detail)
		buffer_printf(out, " %s", finding->detail);
	if (finding->only_in)
		buffer_printf(out, " Only in %s.", finding->only_in);
}

void finding_render_evidence(struct buffer *out, const struct style *style,
			     const struct finding *finding)
{
	const struct style bounded = { style->color, style->columns ?: DEFAULT_COLUMNS + INDENT };
	const struct evidence *evidence = &finding->evidence;
	struct lane_row rows[ARRAY_SIZE(evidence->operands)];

	if (!*finding->instruction)
		return;
	buffer_add_repeated(out, ' ', INDENT + 3);
	color_begin(out, style, COLOR_CYAN);
	buffer_add_string(out, finding->instruction);
	color_end(out, style, COLOR_CYAN);
	buffer_add_char(out, '\n');
	for (unsigned int i = 0; i < evidence->nr_operands; i++) {
		const struct evidence_operand *operand = &evidence->operands[i];

		rows[i] = (struct lane_row){
			.mark = roles[operand->role].mark,
			.lanes = { operand->bytes, operand->type, operand->nr_lanes,
				   operand->active },
			.masked_off = ~operand->active,
			.certain = insn_knows_its_lanes(&evidence->insn),
		};
		memcpy(rows[i].name, operand->name, sizeof(rows[i].name));
	}
	lane_rows_render(out, &bounded, INDENT, rows, evidence->nr_operands);
}

void finding_limit_describe(struct buffer *out, const struct finding_limit *limit)
{
	finding_kinds_format(limit->kinds, out);
	buffer_printf(out, ": %s.", limit->reason);
}

/* Moves @text to @out as indented lines that break at spaces. */
static void add_paragraph(struct buffer *out, const struct style *style, struct buffer *text)
{
	size_t columns = min(style->columns ?: DEFAULT_COLUMNS, MAX_PROSE_COLUMNS), column = 0;
	const char *word = buffer_string(text);

	for (size_t size; (size = strcspn(word, " ")); word += size + strspn(word + size, " ")) {
		if (column && column + 1 + size > columns) {
			buffer_add_char(out, '\n');
			column = 0;
		}
		buffer_add_repeated(out, ' ', column ? 1 : INDENT);
		buffer_add(out, word, size);
		column += (column ? 1 : INDENT) + size;
	}
	buffer_add_char(out, '\n');
	out->failed |= text->failed;
	text->size = 0;
}

static void render_heading(struct buffer *out, const struct style *style,
			   const struct finding *finding, bool with_event)
{
	bool of_thread = finding->kind == FINDING_FP_MODE;
	bool is_wrong = BIT(finding->kind) & (FINDINGS_OF_VALUES | BIT(FINDING_FP_TRAP));
	const char *color = is_wrong ? COLOR_BOLD ";" COLOR_RED : COLOR_BOLD ";" COLOR_YELLOW;

	buffer_add_char(out, '\n');
	color_begin(out, style, color);
	buffer_add_string(out, finding_kind_name(finding->kind));
	color_end(out, style, color);
	buffer_add_string(out, "  ");
	buffer_add_percent(out, finding->percent, 0);
	if (with_event || finding->kind == FINDING_FP_TRAP)
		buffer_printf(out, " of %s", finding->event);
	buffer_add_string(out, "  ");
	color_begin(out, style, COLOR_BOLD);
	buffer_add_string(out, of_thread ? finding->dso : finding->sym);
	color_end(out, style, COLOR_BOLD);
	if (of_thread)
		buffer_printf(out, "  first seen in %s", finding->sym);
	else
		buffer_printf(out, "  %s", finding->dso);
	buffer_printf(out, "%s%s\n", *finding->srcline ? "  " : "", finding->srcline);
}

static bool has_several_events(const struct findings *findings)
{
	const char *event = NULL;

	vector_for_each(finding, findings) {
		if (finding->kind == FINDING_FP_TRAP)
			continue;
		if (event && strcmp(event, finding->event))
			return true;
		event = finding->event;
	}
	return false;
}

void finding_render(struct buffer *out, const struct style *style, const struct finding *finding,
		    bool with_event)
{
	__cleanup_buffer struct buffer text = {};

	render_heading(out, style, finding, with_event);
	finding_describe(&text, finding);
	add_paragraph(out, style, &text);
	finding_render_evidence(out, style, finding);
	buffer_printf(&text, "Remedy: %s", finding_remedy(finding->kind));
	add_paragraph(out, style, &text);
	buffer_printf(out, "%*sMore: %s\n", INDENT, "", finding->command);
}

void finding_limits_render(struct buffer *out, const struct style *style,
			   const struct findings *findings)
{
	__cleanup_buffer struct buffer text = {};

	vector_for_each(limit, &findings->limits) {
		finding_limit_describe(&text, limit);
		add_paragraph(out, style, &text);
	}
}

void findings_render(struct buffer *out, const struct style *style, const struct findings *findings)
{
	bool with_event = has_several_events(findings);

	color_begin(out, style, COLOR_BOLD);
	buffer_add_string(out, findings->nr ? "# Findings" : "# Findings: none");
	color_end(out, style, COLOR_BOLD);
	buffer_add_char(out, '\n');
	vector_for_each(finding, findings)
		finding_render(out, style, finding, with_event);
	if (findings->limits.nr)
		buffer_add_string(out, findings->nr ? "\n# Not judged in full\n" :
						      "# Not judged in full\n");
	finding_limits_render(out, style, findings);
}

static struct json_object *operand_json(const struct evidence_operand *operand)
{
	struct json_object *object = json_object_new_object(), *active;

	json_set_text(object, "name", operand->name);
	json_set_text(object, "role", roles[operand->role].name);
	json_set_text(object, "type", lane_type_name(operand->type));
	json_set(object, "lanes", json_lanes(operand->bytes, operand->type, operand->nr_lanes));
	active = json_set_array(object, "active");
	for (unsigned int i = 0; i < operand->nr_lanes; i++)
		json_append(active, json_object_new_boolean(operand->active >> i & 1));
	return object;
}

static struct json_object *evidence_json(const struct finding *finding)
{
	struct json_object *object = json_object_new_object(), *operands;
	const struct evidence *evidence = &finding->evidence;
	char address[32];

	snprintf(address, sizeof(address), "0x%" PRIx64, finding->address);
	json_set_text(object, "instruction", finding->instruction);
	json_set_text(object, "address", address);
	json_set_u64(object, "time_ns", evidence->time);
	operands = json_set_array(object, "operands");
	for (unsigned int i = 0; i < evidence->nr_operands; i++)
		json_append(operands, operand_json(&evidence->operands[i]));
	return object;
}

struct json_object *finding_json(const struct finding *finding)
{
	struct json_object *object = json_object_new_object();
	__cleanup_buffer struct buffer text = {};

	json_set_text(object, "kind", finding_kind_name(finding->kind));
	json_set_text(object, "sym", finding->sym);
	json_set_text(object, "dso", finding->dso);
	json_set_text(object, "srcline", finding->srcline);
	json_set_u64(object, "samples", finding->samples);
	json_set_real(object, "percent", finding->percent);
	json_set_u64(object, "out_of", finding->out_of);
	json_set_s64(object, "tid", finding->evidence.tid);
	json_set_text(object, "event", finding->event);
	json_set_real(object, "began", (double)finding->began / NSEC_PER_SEC);
	finding_describe(&text, finding);
	json_set_text(object, "description", buffer_string(&text));
	json_set(object, "evidence", evidence_json(finding));
	json_set_text(object, "remedy", finding_remedy(finding->kind));
	json_set_text(object, "command", finding->command);
	if (finding->only_in)
		json_set_text(object, "only_in", finding->only_in);
	return object;
}

void findings_set_json(struct json_object *object, const struct findings *findings)
{
	struct json_object *found = json_set_array(object, "findings");
	struct json_object *limits = json_set_array(object, "unjudged");

	vector_for_each(finding, findings)
		json_append(found, finding_json(finding));
	vector_for_each(limit, &findings->limits) {
		struct json_object *entry = json_append(limits, json_object_new_object());
		struct json_object *kinds = json_set_array(entry, "kinds");

		for_each_bit(kind, limit->kinds)
			json_append(kinds, json_text(finding_kind_name(kind)));
		json_set_text(entry, "reason", limit->reason);
	}
}
