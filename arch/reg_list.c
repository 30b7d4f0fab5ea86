#include "arch/reg_list.h"

#include <ctype.h>

#include "lib/base/text.h"
#include "lib/perf/attr.h"

enum {
	MAX_REG_NAME = 32
};

/* "r12" is the stem r and the number 12. */
struct reg_name {
	char stem[MAX_REG_NAME];
	int number; /* -1 for none */
};

static bool split_name(const char *text, struct reg_name *ret)
{
	size_t length = 0;
	u64 number;

	text += *text == '%';
	while (isalpha((u8)text[length]))
		length++;
	if (length >= sizeof(ret->stem))
		return false;
	*ret = (struct reg_name){ .number = -1 };
	memcpy(ret->stem, text, length);
	if (!text[length])
		return length;
	if (!text_to_u64(text + length, &number) || number > INT16_MAX)
		return false;
	ret->number = number;
	return true;
}

static bool has_stem(const struct reg_name *name, const char *stem)
{
	return stem && !strcasecmp(name->stem, stem);
}

static bool is_spelled(const struct reg_name *name, const char *spelling)
{
	struct reg_name other;

	return spelling && split_name(spelling, &other) && has_stem(name, other.stem) &&
	       name->number == other.number;
}

static u64 gpr_bit(const struct arch *arch, const struct reg_name *name)
{
	for (unsigned int n = 0; n < arch->nr_regs; n++) {
		if (is_spelled(name, arch->reg_names[n]))
			return BIT(n);
	}
	for (const struct reg_alias *alias = arch->aliases; alias && alias->name; alias++) {
		if (is_spelled(name, alias->name))
			return BIT(alias->reg);
	}
	return 0;
}

static u32 class_bits(const struct reg_name *name, unsigned int count, u32 whole_class)
{
	if (name->number < 0)
		return whole_class;
	return (unsigned int)name->number < count ? BIT(name->number) : 0;
}

static bool add_register(const struct arch *arch, const struct reg_name *name, struct reg_set *set)
{
	struct reg_set found = {
		.gprs = gpr_bit(arch, name),
		.fp_control = is_spelled(name, arch->fp_control_name),
	};

	for (unsigned int i = 0; i < MAX_VECTOR_CLASSES; i++) {
		const struct vector_class *class = &arch->vector_classes[i];

		if (has_stem(name, class->name))
			found.vectors[i] = class_bits(name, arch->nr_vectors, class->whole);
	}
	if (has_stem(name, arch->pred_name) || has_stem(name, arch->pred_alias))
		found.preds = class_bits(name, arch->nr_preds, low_bits(arch->nr_preds));
	reg_set_add(set, &found);
	return !reg_set_is_empty(&found);
}

static struct error *unknown_register(const struct arch *arch, const char *item)
{
	__cleanup_buffer struct buffer known = {};
	struct reg_set all = {
		.preds = low_bits(arch->nr_preds),
		.fp_control = arch->fp_control_name,
	};

	for (unsigned int n = 0; n < arch->nr_regs; n++)
		all.gprs |= arch->reg_names[n] ? BIT(n) : 0;
	for (unsigned int i = 0; i < MAX_VECTOR_CLASSES; i++)
		all.vectors[i] = arch->vector_classes[i].name ? low_bits(arch->nr_vectors) : 0;
	reg_set_format(arch, &all, REG_LIST_OPTION, &known);
	if (!arch->nr_vectors)
		return error_new(ERROR_USAGE,
				 "unknown register '%s'; of %s registers, xperf knows %s", item,
				 arch->name, known.size ? buffer_string(&known) : "none");
	return error_new(ERROR_USAGE, "unknown register '%s'; %s has %s", item, arch->name,
			 buffer_string(&known));
}

static struct error *parse_item(const struct arch *arch, const char *item, struct reg_set *set)
{
	__cleanup_free char *first_text = strdup(item);
	struct reg_name first, last;
	char *last_text = first_text;

	if (!first_text)
		return &error_no_memory;
	strsep(&last_text, "-");
	if (!split_name(text_trim(first_text), &first) || !add_register(arch, &first, set))
		return unknown_register(arch, item);
	if (!last_text)
		return NULL;

	if (first.number < 0 || !split_name(text_trim(last_text), &last) || last.number < 0 ||
	    (*last.stem && !has_stem(&first, last.stem)))
		return error_new(
			ERROR_USAGE,
			"bad register range '%s'; a range joins two numbered registers of one class, as in %s",
			item, arch->range_example);
	if (last.number < first.number)
		return error_new(ERROR_USAGE, "register range '%s' runs backward; write %s%d-%d",
				 item, first.stem, last.number, first.number);
	while (first.number++ < last.number) {
		if (!add_register(arch, &first, set))
			return unknown_register(arch, item);
	}
	return NULL;
}

struct error *reg_set_parse(const struct arch *arch, const char *text, struct reg_set *ret)
{
	__cleanup_free char *copy = strdup(text);
	char *list = copy, *item;

	if (!copy)
		return &error_no_memory;
	*ret = (struct reg_set){};
	while ((item = text_next_item(&list)))
		TRY(parse_item(arch, item, ret));
	if (reg_set_is_empty(ret))
		return error_new(ERROR_USAGE, "no register in '%s'; give a list such as %s", text,
				 arch->list_example);
	return NULL;
}

static void format_class(const char *stem, u64 mask, char separator, struct buffer *out)
{
	for (unsigned int first = next_bit(mask, 0), end; first < 64; first = next_bit(mask, end)) {
		end = next_bit(~mask, first);
		buffer_printf(out, "%s%u", stem, first);
		if (end > first + 1)
			buffer_printf(out, "-%u", end - 1);
		buffer_add_char(out, separator);
	}
}

void reg_set_format(const struct arch *arch, const struct reg_set *set, enum reg_list_style style,
		    struct buffer *out)
{
	char separator = style == REG_LIST_PERF ? ' ' : ',';
	struct reg_name run = {}, name;
	size_t start = out->size;
	u64 run_numbers = 0;

	for_each_bit(n, set->gprs) {
		const char *spelling = arch_reg_name(arch, n, REGS_ABI_SIMD);

		if (style == REG_LIST_OPTION && split_name(spelling, &name) && name.number >= 0) {
			run = name;
			run_numbers |= BIT(name.number);
			continue;
		}
		format_class(run.stem, run_numbers, separator, out);
		run_numbers = 0;
		buffer_printf(out, "%s%c", spelling, separator);
	}
	format_class(run.stem, run_numbers, separator, out);
	for (unsigned int i = 0; i < MAX_VECTOR_CLASSES; i++)
		format_class(arch->vector_classes[i].name, set->vectors[i], separator, out);
	format_class(arch->pred_name, set->preds, separator, out);
	if (set->fp_control)
		buffer_printf(out, "%s%c", arch->fp_control_name, separator);
	if (out->size > start)
		out->size--;
}
