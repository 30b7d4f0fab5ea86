#include "lib/render/text/regs_view.h"

#include <inttypes.h>

#include "arch/reg_list.h"
#include "lib/analysis/code/access.h"
#include "lib/analysis/code/fp_control.h"
#include "lib/base/number.h"
#include "lib/base/text.h"
#include "lib/render/reg_tokens.h"
#include "lib/render/text/lanes.h"
#include "lib/symbol/display_name.h"
#include "lib/symbol/function.h"

enum {
	FEW_REGISTERS = 8, /* if no more of a sort were recorded, the user chose them */
};

static void add_colored(struct buffer *out, const struct style *style, const char *color,
			const char *text)
{
	color_begin(out, style, color);
	buffer_add_string(out, text);
	color_end(out, style, color);
}

static void render_who(struct buffer *out, const struct regs_view *view,
		       const struct session_sample *at)
{
	const struct sample *sample = &at->sample;

	color_begin(out, &view->style, COLOR_YELLOW);
	buffer_printf(out, "%s %d  ", at->thread->comm, sample->tid);
	buffer_add_fixed(out, sample->time / NSEC_PER_USEC, 6, 0);
	color_end(out, &view->style, COLOR_YELLOW);
	if (view->show_event || sample->trap_flags) {
		buffer_add_string(out, "  ");
		buffer_add_printable(out, at->event->name);
	}
	if (sample->trap_flags) {
		buffer_add_string(out, ": ");
		exceptions_format(view->options->arch, sample->trap_flags, out);
	}
	if (view->extent == REGS_BRIEF)
		buffer_add_string(out, "  ");
	else
		buffer_printf(out, "  %s\n", at->location->dso->name);
}

static void render_where(struct buffer *out, const struct regs_view *view,
			 const struct location *location)
{
	const struct source_frames *frames = location_frames(location);
	const struct source_frame *frame =
		view->no_inline ? &frames->items[frames->nr - 1] : author_frame(frames);
	const struct symbol *function = location_function(location);
	char label[FUNCTION_LABEL_MAX];

	color_begin(out, &view->style, COLOR_BOLD);
	name_add_short(out, function_label(location, label), style_name_size(&view->style));
	color_end(out, &view->style, COLOR_BOLD);
	if (function && function->start)
		buffer_printf(out, "+0x%" PRIx64, location->address - function->start);
	if (frame->line.path)
		buffer_printf(out, "  %s:%u", frame->line.name, frame->line.line);
	if (frame->symbol && frame->symbol->inlined) {
		buffer_add_string(out, " in ");
		name_add_short(out, frame->symbol->name, style_name_size(&view->style));
	}
	buffer_add_char(out, '\n');
}

static void render_python(struct buffer *out, const struct regs_view *view,
			  struct python_place place)
{
	if (!place.line)
		return;
	add_colored(out, &view->style, COLOR_DIM, "   from  ");
	python_place_add(out, place);
	buffer_add_char(out, '\n');
}

static void render_insn(struct buffer *out, const struct regs_view *view, const char *label,
			const struct insn *insn, u64 address)
{
	add_colored(out, &view->style, COLOR_DIM, label);
	color_begin(out, &view->style, COLOR_CYAN);
	view->options->arch->insns->format(insn, address, out);
	color_end(out, &view->style, COLOR_CYAN);
	buffer_add_char(out, '\n');
}

/* Returns the general registers that they name. */
static u64 render_insns(struct buffer *out, const struct regs_view *view,
			const struct session_sample *at, const struct typed_regs *typed)
{
	const struct nearby_insn *last = typed->last, *next = typed->next;
	u64 address = at->location->address;
	bool exact = sample_follows_its_ip(&at->sample);
	struct insn insn = insn_at(view->options->arch, at->location, &at->sample);

	if (!sample_live_regs(&at->sample)) {
		add_colored(out, &view->style, COLOR_DIM,
			    "   (in the kernel; the registers are the program's at its entry)\n");
		return 0;
	}
	if (!insn.length)
		add_colored(out, &view->style, COLOR_DIM, "   (the code is not at hand)\n");
	if (last && !exact)
		render_insn(out, view, "   last  ", &last->insn, address + last->offset);
	if (insn.length)
		render_insn(out, view, exact ? "   last  " : "   next  ", &insn, address);
	if (next && exact)
		render_insn(out, view, "   next  ", &next->insn, address + next->offset);
	return insn.gprs | (last ? last->insn.gprs : 0) | (next ? next->insn.gprs : 0);
}

static const char *mark_of(const struct typed_vector *vector)
{
	if (vector->read)
		return vector->written ? "rw" : "r";
	if (vector->is_mask)
		return "m";
	if (vector->is_result)
		return "=";
	return vector->written ? "w" : NULL;
}

static bool is_operand(const struct typed_regs *typed, const struct typed_vector *vector)
{
	return mark_of(vector) ||
	       (typed->last && insn_vector_type(&typed->last->insn, vector->reg->number));
}

static bool is_unused_zero(const struct typed_vector *vector)
{
	static const u8 zeros[VECTOR_MAX_BYTES];

	return !mark_of(vector) &&
	       !memcmp(vector->reg->data, zeros, vector->reg->qwords * sizeof(u64));
}

/* The inputs of @nearby that are in memory, or that are now only there. */
static size_t add_memory_rows(struct lane_row *rows, const struct regs_view *view,
			      const struct nearby_insn *nearby, const struct sample *sample)
{
	const struct typing_options *options = view->options;
	size_t nr = 0;

	for_each_bit(i, nearby ? nearby->visible : 0) {
		const struct insn_operand *operand = &nearby->insn.operands[i];
		struct lane_row row = { nearby->ran ? "<" : "r",
					.certain = insn_knows_its_lanes(&nearby->insn) };
		struct lanes *lanes = &row.lanes;

		if (operand->place < PLACE_MEMORY || !nearby_lanes(nearby, i, sample, lanes))
			continue;
		operand_name(options->arch, operand, row.name);
		if (options->force_type && options->type != lanes->type)
			*lanes = lanes_all_active(lanes->data, options->type,
						  lanes->nr * lane_size(lanes->type) /
							  lane_size(options->type));
		row.nr_used = lanes->nr;
		if (lanes->nr)
			rows[nr++] = row;
	}
	return nr;
}

/* Without code to go by, any register may matter. */
static bool keeps_to_nearby(const struct regs_view *view, const struct sample *sample,
			    const struct typed_regs *typed)
{
	return view->extent == REGS_NEARBY && typed->nr_vectors > FEW_REGISTERS &&
	       sample_live_regs(sample) && typed->window->nr_insns && !typed->window->unknown_isas;
}

static void render_vectors(struct buffer *out, const struct regs_view *view,
			   const struct sample *sample, const struct typed_regs *typed)
{
	bool only_nearby = keeps_to_nearby(view, sample, typed);
	struct lane_row rows[ARRAY_SIZE(typed->vectors) + 2 * INSN_MAX_OPERANDS];
	struct reg_set zeros = {};
	size_t nr = 0;

	if (view->extent != REGS_NAMED) {
		nr += add_memory_rows(&rows[nr], view, typed->last, sample);
		nr += add_memory_rows(&rows[nr], view, typed->next, sample);
	}
	for (size_t i = 0; i < typed->nr_vectors; i++) {
		const struct typed_vector *vector = &typed->vectors[i];

		if (only_nearby && !vector->is_near && !mark_of(vector))
			continue;
		if (view->extent == REGS_BRIEF && !is_operand(typed, vector))
			continue;
		if (!only_nearby && view->extent != REGS_NAMED && is_unused_zero(vector)) {
			zeros.vectors[vector->reg->vector_class] |= BIT(vector->reg->number);
			continue;
		}
		rows[nr] = (struct lane_row){
			.mark = mark_of(vector),
			.lanes = vector->lanes,
			.nr_used = vector->nr_used,
			.certain = vector->certain,
		};
		*register_name(rows[nr++].name, vector->reg) = '\0';
	}
	lane_rows_render(out, &view->style, 0, rows, nr);
	if (reg_set_is_empty(&zeros))
		return;
	color_begin(out, &view->style, COLOR_DIM);
	buffer_add_string(out, "   ");
	reg_set_format(view->options->arch, &zeros, REG_LIST_OPTION, out);
	buffer_add_string(out, " all zero");
	color_end(out, &view->style, COLOR_DIM);
	buffer_add_char(out, '\n');
}

/* How many bits of predicate @n the instructions nearby use; 0 if that may be all. */
static unsigned int pred_bits_used(const struct insn_window *window, unsigned int n)
{
	unsigned int most = 0;

	insn_window_for_each(nearby, window) {
		if (nearby->insn.preds & BIT(n))
			most = max(most, nearby->insn.pred_bits ?: 64u);
	}
	return most < 64 ? most : 0;
}

/* Of a predicate, only the low @bits, unless that is 0. */
static void add_scalar(struct buffer *text, const struct regs_view *view,
		       const struct register_value *reg, unsigned int bits)
{
	unsigned int mode = reg->kind == REGISTER_FP_CONTROL ?
				    view->options->arch->insns->fp_mode(*reg->data) :
				    0;
	char name[REGISTER_NAME_MAX], value[REG_TOKEN_MAX];

	*register_name(name, reg) = '\0';
	if (bits)
		snprintf(value, sizeof(value), "0x%0*" PRIx64 " (%u lane%s)", (bits + 3) / 4,
			 *reg->data & low_bits(bits), bits, bits == 1 ? "" : "s");
	else
		*register_hex(value, reg) = '\0';
	buffer_printf(text, "%s %s%s", name, value, mode ? " (" : "");
	if (mode)
		fp_mode_format(view->options->arch, mode, text);
	buffer_add_string(text, mode ? ")" : "");
}

/* The registers that are not vectors; of the general ones, those in @gprs. */
static void render_scalars(struct buffer *out, const struct regs_view *view,
			   const struct sample *sample, const struct typed_regs *typed, u64 gprs)
{
	u64 preds = keeps_to_nearby(view, sample, typed) ? typed->window->preds : UINT64_MAX;
	const struct register_list *list = &typed->registers;
	__cleanup_buffer struct buffer text = {};
	size_t column = 0;

	if (view->extent != REGS_NEARBY || list->nr <= FEW_REGISTERS ||
	    list->items[FEW_REGISTERS].kind != REGISTER_GENERAL)
		gprs = UINT64_MAX;
	for (const struct register_value *reg = list->items; reg < list->items + list->nr; reg++) {
		bool is_cut = reg->kind == REGISTER_PRED && view->extent == REGS_NEARBY &&
			      sample_live_regs(sample);

		if (reg->kind == REGISTER_VECTOR ||
		    (reg->kind == REGISTER_PRED && !(preds & BIT(reg->number))) ||
		    (reg->kind == REGISTER_GENERAL && !(gprs & BIT(reg->number))))
			continue;
		text.size = 0;
		add_scalar(&text, view, reg,
			   is_cut ? pred_bits_used(typed->window, reg->number) : 0);
		if (column && view->style.columns && column + 3 + text.size > view->style.columns) {
			buffer_add_char(out, '\n');
			column = 0;
		}
		buffer_printf(out, "   %s", buffer_string(&text));
		column += 3 + text.size;
	}
	if (column)
		buffer_add_char(out, '\n');
}

static void render_access(struct buffer *out, const char *label, struct sampled_access access)
{
	const char *verb = !access.writes ? "reads" : access.reads ? "updates" : "writes";

	if (access.size)
		buffer_printf(out, "   (%s %s %u byte%s at 0x%" PRIx64 ")\n", label, verb,
			      access.size, access.size == 1 ? "" : "s", access.address);
}

static void render_accesses(struct buffer *out, const struct arch *arch,
			    const struct session_sample *at, const struct typed_regs *typed)
{
	const struct nearby_insn *last = typed->last;
	const struct sample *sample = &at->sample;
	const struct insn insn = insn_at(arch, at->location, sample);
	const bool exact = sample_follows_its_ip(sample);

	if (last && !exact)
		render_access(out, "last",
			      sampled_access(arch, &last->insn, last->offset, true, sample));
	render_access(out, exact ? "last" : "next", sampled_access(arch, &insn, 0, exact, sample));
}

void regs_view_render(struct buffer *out, const struct regs_view *view,
		      const struct session_sample *sample, struct python_place python,
		      const struct typed_regs *typed)
{
	u64 gprs;

	render_who(out, view, sample);
	render_where(out, view, sample->location);
	render_python(out, view, python);
	gprs = render_insns(out, view, sample, typed);
	render_vectors(out, view, &sample->sample, typed);
	if (view->extent == REGS_BRIEF)
		return;
	if (view->extent != REGS_NAMED && sample_live_regs(&sample->sample))
		render_accesses(out, view->options->arch, sample, typed);
	render_scalars(out, view, &sample->sample, typed, gprs);
}

enum {
	RANGE_COLUMNS = 12,
	SHARE_COLUMNS = 6,
};

static int class_columns(enum lane_class class)
{
	return max(SHARE_COLUMNS, (int)strlen(lane_class_name(class)) + 1);
}

static void render_stats(struct buffer *out, const struct style *style, const char *name,
			 u64 samples, const struct lane_stats *stats)
{
	u64 total = lane_stats_total(stats);

	buffer_printf(out, "%-6s %-4s %8" PRIu64, name, lane_type_name(stats->type), samples);
	if (stats->has_range) {
		buffer_add_brief_lane(out, stats->min, stats->type, RANGE_COLUMNS);
		buffer_add_brief_lane(out, stats->max, stats->type, RANGE_COLUMNS);
	} else {
		buffer_printf(out, "%*s%*s", RANGE_COLUMNS, "-", RANGE_COLUMNS, "-");
	}
	for (enum lane_class class = LANE_ZERO; class < NR_LANE_CLASSES; class ++) {
		const char *color = stats->classes[class] ? lane_class_color(class) : NULL;

		color_begin(out, style, color);
		if (class == LANE_ZERO || lane_is_float(stats->type))
			buffer_add_share(out, stats->classes[class], total, class_columns(class));
		else
			buffer_add_padded(out, "-", class_columns(class));
		color_end(out, style, color);
	}
	buffer_add_share(out, stats->inactive, total, sizeof("inactive"));
	buffer_add_char(out, '\n');
}

void register_summary_render(struct buffer *out, const struct style *style,
			     const struct register_summary *summary)
{
	buffer_printf(out, "# The lanes of %" PRIu64 " sample%s\n", summary->samples,
		      summary->samples == 1 ? "" : "s");
	color_begin(out, style, COLOR_BOLD);
	buffer_printf(out, "%-6s %-4s %8s%*s%*s", "# reg", "type", "samples", RANGE_COLUMNS, "min",
		      RANGE_COLUMNS, "max");
	for (enum lane_class class = LANE_ZERO; class < NR_LANE_CLASSES; class ++)
		buffer_add_padded(out, lane_class_name(class), class_columns(class));
	buffer_add_string(out, " inactive");
	color_end(out, style, COLOR_BOLD);
	buffer_add_char(out, '\n');
	for (size_t n = 0; n < ARRAY_SIZE(summary->registers); n++) {
		array_for_each(stats, summary->registers[n]) {
			char name[REGISTER_NAME_MAX];

			snprintf(name, sizeof(name), "%s%zu", stats->stem ?: "", n);
			/* The untyped rest comes last. */
			for (unsigned int i = 1; i <= NR_LANE_TYPES; i++) {
				unsigned int type = i % NR_LANE_TYPES;

				if (stats->samples[type])
					render_stats(out, style, name, stats->samples[type],
						     &stats->lanes[type]);
			}
		}
	}
}
