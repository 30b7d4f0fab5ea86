#include "lib/render/script_fields.h"

#include "lib/base/text.h"

static const struct field {
	const char *name;
	enum script_field bit;
	u64 sample_type;    /* it needs one of these */
	const char *option; /* of record, to get them */
} fields[] = {
	{ "comm", FIELD_COMM, 0, NULL },
	{ "pid", FIELD_PID, PERF_SAMPLE_TID, NULL },
	{ "tid", FIELD_TID, PERF_SAMPLE_TID, NULL },
	{ "cpu", FIELD_CPU, PERF_SAMPLE_CPU, "-a or -C" },
	{ "misc", FIELD_MISC, 0, NULL },
	{ "tod", FIELD_TOD, PERF_SAMPLE_TIME, NULL },
	{ "time", FIELD_TIME, PERF_SAMPLE_TIME, NULL },
	{ "period", FIELD_PERIOD, 0, NULL },
	{ "event", FIELD_EVENT, 0, NULL },
	{ "trace", FIELD_TRACE, 0, NULL },
	{ "addr", FIELD_ADDR, PERF_SAMPLE_ADDR, "-d" },
	{ "data_src", FIELD_DATA_SRC, PERF_SAMPLE_DATA_SRC, "-d" },
	{ "weight", FIELD_WEIGHT, PERF_SAMPLE_WEIGHT_TYPE, "-W" },
	{ "ins_lat", FIELD_INS_LAT, PERF_SAMPLE_WEIGHT_STRUCT, NULL },
	{ "ip", FIELD_IP, PERF_SAMPLE_IP, NULL },
	{ "sym", FIELD_SYM, 0, NULL },
	{ "symoff", FIELD_SYMOFF, 0, NULL },
	{ "dso", FIELD_DSO, 0, NULL },
	{ "dsoff", FIELD_DSOFF, 0, NULL },
	{ "srcline", FIELD_SRCLINE, 0, NULL },
	{ "iregs", FIELD_IREGS, PERF_SAMPLE_REGS_INTR, "--intr-regs" },
	{ "uregs", FIELD_UREGS, PERF_SAMPLE_REGS_USER, "--user-regs" },
	{ "brstack", FIELD_BRSTACK, PERF_SAMPLE_BRANCH_STACK, NULL },
	{ "brstacksym", FIELD_BRSTACKSYM, PERF_SAMPLE_BRANCH_STACK, NULL },
	{ "insnlen", FIELD_INSNLEN, PERF_SAMPLE_IP, NULL },
	{ "insn", FIELD_INSN, PERF_SAMPLE_IP, NULL },
	{ "disasm", FIELD_DISASM, PERF_SAMPLE_IP, NULL },
	{ "phys_addr", FIELD_PHYS_ADDR, PERF_SAMPLE_PHYS_ADDR, "--phys-data" },
	{ "data_page_size", FIELD_DATA_PAGE_SIZE, PERF_SAMPLE_DATA_PAGE_SIZE, "--data-page-size" },
	{ "code_page_size", FIELD_CODE_PAGE_SIZE, PERF_SAMPLE_CODE_PAGE_SIZE, "--code-page-size" },
	{ "exact", FIELD_EXACT, PERF_SAMPLE_IP, NULL },
	{ "decoded", FIELD_DECODED, PERF_SAMPLE_IP, NULL },
	{ "pyline", FIELD_PYLINE, 0, NULL },
	{ "pyfunc", FIELD_PYFUNC, 0, NULL },
};

static const char *const class_names[NR_EVENT_CLASSES] = { "hw", "sw", "trace", "raw", "break" };

static struct error *parse_field(const char *name, u64 *bits)
{
	__cleanup_buffer struct buffer known = {};

	array_for_each(field, fields) {
		if (!strcasecmp(name, field->name)) {
			*bits |= field->bit;
			return NULL;
		}
		buffer_printf(&known, " %s", field->name);
	}
	return error_new(ERROR_USAGE, "unknown field '%s'; the fields are%s", name,
			 buffer_string(&known));
}

static struct error *parse_edit(char *list, const char *text, struct field_edit *edit)
{
	bool has_sign = false, has_plain = false;
	char *item;

	while ((item = text_next_item(&list))) {
		bool is_signed = *item == '+' || *item == '-';

		TRY(parse_field(text_trim(item + is_signed),
				*item == '-' ? &edit->removed : &edit->added));
		*(is_signed ? &has_sign : &has_plain) = true;
	}
	if (has_sign && has_plain)
		return error_new(ERROR_USAGE,
				 "'%s' mixes a list of fields with +FIELD or -FIELD; use one form",
				 text);
	edit->replaces = !has_sign;
	return NULL;
}

static void apply_edit(struct field_edit *to, const struct field_edit *edit)
{
	if (edit->replaces) {
		*to = *edit;
	} else {
		to->added = (to->added | edit->added) & ~edit->removed;
		to->removed = (to->removed & ~edit->added) | edit->removed;
	}
}

struct error *field_choice_parse(struct field_choice *choice, const char *text)
{
	__cleanup_free char *copy = strdup(text);
	struct field_edit edit = {};
	char *list = copy, *class;
	bool known = false;

	if (!copy)
		return &error_no_memory;
	class = strchr(list, ':') ? text_trim(strsep(&list, ":")) : NULL;
	TRY(parse_edit(list, text, &edit));
	if (!class && !edit.added && !edit.removed)
		return error_new(ERROR_USAGE, "'%s' names no field", text);
	for (size_t i = 0; i < NR_EVENT_CLASSES; i++) {
		if (!class || !strcasecmp(class, class_names[i])) {
			apply_edit(&choice->classes[i], &edit);
			known = true;
		}
	}
	if (!known)
		return error_new(ERROR_USAGE,
				 "unknown event type '%s'; the types are hw sw trace raw break",
				 class);
	return NULL;
}

static enum event_class class_of(const struct recorded_event *event)
{
	switch (event->attr.perf.type) {
	case PERF_TYPE_HARDWARE:
	case PERF_TYPE_HW_CACHE:
		return EVENT_CLASS_HW;
	case PERF_TYPE_SOFTWARE:
		return EVENT_CLASS_SW;
	case PERF_TYPE_TRACEPOINT:
		return EVENT_CLASS_TRACE;
	case PERF_TYPE_BREAKPOINT:
		return EVENT_CLASS_BREAK;
	default:
		return EVENT_CLASS_RAW;
	}
}

/* Registers that are there only for the unwinder or the findings are not shown unasked. */
static u64 default_register_fields(const struct recording *recording,
				   const struct recorded_event *event)
{
	const struct reg_set *intr = &recording->shown_intr_regs;
	const struct reg_set *user = &recording->shown_user_regs;

	if (!recording->has_shown_regs)
		return FIELD_IREGS |
		       (event->attr.perf.sample_type & PERF_SAMPLE_STACK_USER ? 0 : FIELD_UREGS);
	return (intr->gprs || reg_set_has_vector_state(intr) ? FIELD_IREGS : 0) |
	       (user->gprs || reg_set_has_vector_state(user) ? FIELD_UREGS : 0);
}

static u64 default_fields(const struct recording *recording, const struct recorded_event *event)
{
	const u32 place = FIELD_IP | FIELD_SYM | FIELD_SYMOFF | FIELD_DSO;
	u64 bits = FIELD_COMM | FIELD_TID | FIELD_CPU | FIELD_TIME | FIELD_EVENT |
		   default_register_fields(recording, event);

	switch (class_of(event)) {
	case EVENT_CLASS_TRACE:
		return bits | FIELD_TRACE | (event_has_stacks(event) ? place : 0);
	case EVENT_CLASS_RAW:
		return bits | FIELD_PERIOD | place | FIELD_ADDR | FIELD_DATA_SRC | FIELD_WEIGHT |
		       FIELD_INS_LAT | FIELD_PHYS_ADDR | FIELD_DATA_PAGE_SIZE |
		       FIELD_CODE_PAGE_SIZE;
	default:
		return bits | FIELD_PERIOD | place;
	}
}

static u64 recorded_fields(const struct recorded_event *event)
{
	u64 bits = 0;

	array_for_each(field, fields) {
		if (!field->sample_type || event->attr.perf.sample_type & field->sample_type)
			bits |= field->bit;
	}
	return bits;
}

struct error *field_choice_resolve(const struct field_choice *choice,
				   const struct recording *recording, u64 more, u64 *ret)
{
	u64 named = 0, shown = 0;

	vector_for_each(event, &recording->events) {
		const struct field_edit *edit = &choice->classes[class_of(event)];
		u64 bits = edit->replaces ? 0 : default_fields(recording, event) | more;

		bits = ((bits & ~edit->removed) | edit->added) & recorded_fields(event);
		/* Taking a field away takes those that only add to it. */
		if (edit->removed & FIELD_IP)
			bits &= ~FIELDS_OF_LOCATION | edit->added;
		if (edit->removed & FIELD_SYM)
			bits &= ~FIELD_SYMOFF;
		if (edit->removed & FIELD_DSO)
			bits &= ~FIELD_DSOFF;
		if (bits & FIELD_DSOFF)
			bits |= FIELD_DSO;
		named |= edit->added;
		shown |= edit->added & recorded_fields(event);
		ret[event->index] =
			class_of(event) == EVENT_CLASS_TRACE ? bits : bits & ~FIELD_TRACE;
	}
	array_for_each(field, fields) {
		struct error *err;

		if (!(named & ~shown & field->bit))
			continue;
		err = error_new(ERROR_OTHER, "cannot show '%s': the samples of '%s' do not have it",
				field->name, recording->name);
		return field->option ? error_advise(err, "record with %s", field->option) : err;
	}
	return NULL;
}
