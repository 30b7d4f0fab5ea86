#include "lib/render/text/findings_text.h"

#include "lib/base/number.h"
#include "lib/base/text.h"
#include "lib/render/finding_prose.h"
#include "lib/render/text/lanes.h"
#include "lib/render/text/paragraph.h"
#include "lib/symbol/display_name.h"

enum {
	INDENT = PARAGRAPH_INDENT,
	MAX_PYTHON_LINES = 4,
};

static const char *const role_marks[] = {
	[ROLE_INPUT] = "r",
	[ROLE_RESULT] = "=",
	[ROLE_MASK] = "m",
	[ROLE_DIRTY] = "!",
};

void finding_render_evidence(struct buffer *out, const struct style *style,
			     const struct finding *finding)
{
	const struct style bounded = { style->color, style->columns ?: PARAGRAPH_COLUMNS + INDENT };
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
			.mark = role_marks[operand->role],
			.lanes = { operand->bytes, operand->type, operand->nr_lanes,
				   operand->active },
			.nr_used = operand->nr_lanes,
			.faults = operand->role <= ROLE_RESULT ? evidence->faults :
								 (struct lane_set){},
			.certain = insn_knows_its_lanes(&evidence->insn),
		};
		memcpy(rows[i].name, operand->name, sizeof(rows[i].name));
	}
	lane_rows_render(out, &bounded, INDENT, rows, evidence->nr_operands);
}

const char *finding_color(const struct finding *finding)
{
	if (finding->is_note)
		return COLOR_BOLD;
	if (finding_kinds[finding->kind]->tone == TONE_WRONG)
		return COLOR_BOLD ";" COLOR_RED;
	return COLOR_BOLD ";" COLOR_YELLOW;
}

static void render_heading(struct buffer *out, const struct style *style,
			   const struct finding *finding, bool with_event)
{
	bool of_thread = finding_kinds[finding->kind]->scope == SCOPE_THREADS;
	const char *color = finding_color(finding);

	color_begin(out, style, color);
	buffer_add_string(out, finding_kind_name(finding->kind));
	color_end(out, style, color);
	buffer_add_string(out, "  ");
	buffer_add_percent(out, finding->percent, 0);
	if (with_event || finding_kind_is_trap(finding->kind))
		buffer_printf(out, " of %s", finding->event);
	buffer_add_string(out, "  ");
	color_begin(out, style, COLOR_BOLD);
	name_add_short(out, of_thread ? finding->dso : finding->sym, style_name_size(style));
	color_end(out, style, COLOR_BOLD);
	buffer_add_string(out, of_thread ? "  first seen in " : "  ");
	name_add_short(out, of_thread ? finding->sym : finding->dso, style_name_size(style));
	buffer_printf(out, "%s%s\n", *finding->srcline ? "  " : "", finding->srcline);
}

static void render_python(struct buffer *out, const struct finding *finding)
{
	const size_t nr = min(finding->python.nr, MAX_PYTHON_LINES);

	for (size_t i = 0; i < nr; i++) {
		buffer_printf(out, "%*s%-8s", INDENT, "", i ? "" : "Python:");
		buffer_add_share(out, finding->python.items[i].samples,
				 finding_python_whole(finding), 4);
		buffer_add_string(out, "  ");
		python_place_add(out, finding->python.items[i].place);
		buffer_add_char(out, '\n');
	}
	if (nr < finding->python.nr)
		buffer_printf(out, "%*sand %zu more\n", INDENT + 14, "", finding->python.nr - nr);
}

static bool has_several_events(const struct findings *findings)
{
	const char *event = NULL;

	vector_for_each(finding, findings) {
		if (finding_kind_is_trap(finding->kind))
			continue;
		if (event && strcmp(event, finding->event))
			return true;
		event = finding->event;
	}
	return false;
}

void finding_render_body(struct buffer *out, const struct style *style,
			 const struct finding *finding, bool with_event)
{
	__cleanup_buffer struct buffer text = {};

	render_heading(out, style, finding, with_event);
	render_python(out, finding);
	finding_describe(&text, finding);
	paragraph_add(out, style, &text);
	finding_render_evidence(out, style, finding);
	if (finding->saving.basis) {
		finding_describe_saving(&text, finding);
		paragraph_add(out, style, &text);
	}
	if (*finding->remedy) {
		buffer_printf(&text, "Remedy: %s", finding->remedy);
		paragraph_add(out, style, &text);
	}
}

void finding_render(struct buffer *out, const struct style *style, const struct finding *finding,
		    bool with_event)
{
	buffer_add_char(out, '\n');
	finding_render_body(out, style, finding, with_event);
	buffer_printf(out, "%*sMore: ", INDENT, "");
	finding_add_command(out, finding, style_name_size(style));
	buffer_add_char(out, '\n');
}

void finding_limits_render(struct buffer *out, const struct style *style,
			   const struct findings *findings)
{
	__cleanup_buffer struct buffer text = {};

	vector_for_each(limit, &findings->limits) {
		finding_limit_describe(&text, limit);
		paragraph_add(out, style, &text);
	}
}

static void render_title(struct buffer *out, const struct style *style, const char *title)
{
	color_begin(out, style, COLOR_BOLD);
	buffer_add_string(out, title);
	color_end(out, style, COLOR_BOLD);
	buffer_add_char(out, '\n');
}

void findings_render(struct buffer *out, const struct style *style, const struct findings *findings)
{
	bool with_event = has_several_events(findings);
	size_t first_note = findings_count(findings);

	render_title(out, style, first_note ? "# Findings" : "# Findings: none");
	for (size_t i = 0; i < findings->nr; i++) {
		if (i == first_note) {
			buffer_add_char(out, '\n');
			render_title(out, style, "# Notes");
		}
		finding_render(out, style, &findings->items[i], with_event);
	}
	if (findings->nr_ignored)
		buffer_printf(out, "%s# Ignored: %zu\n", findings->nr ? "\n" : "",
			      findings->nr_ignored);
	if (findings->limits.nr)
		buffer_add_string(out, findings->nr ? "\n# Not judged in full\n" :
						      "# Not judged in full\n");
	finding_limits_render(out, style, findings);
}
