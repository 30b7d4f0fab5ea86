#include "lib/analysis/findings/kind_table.h"

#define DECLARE_DESCRIPTOR(kind) extern const struct kind_descriptor kind##_descriptor;
#define POINT_TO_DESCRIPTOR(kind) [kind] = &kind##_descriptor,

FINDING_KINDS(DECLARE_DESCRIPTOR)

const struct kind_descriptor *const finding_kinds[NR_FINDING_KINDS] = { FINDING_KINDS(
	POINT_TO_DESCRIPTOR) };

u64 finding_kinds_needing(unsigned int needs)
{
	u64 kinds = 0;

	for_each_bit(kind, ALL_FINDING_KINDS)
		kinds |= finding_kinds[kind]->needs & needs ? BIT(kind) : 0;
	return kinds;
}

u64 finding_kinds_of_loops(void)
{
	u64 kinds = 0;

	for_each_bit(kind, ALL_FINDING_KINDS)
		kinds |= finding_kinds[kind]->judge ? BIT(kind) : 0;
	return kinds;
}

u64 finding_kinds_of_speed(void)
{
	u64 kinds = 0;

	for_each_bit(kind, ALL_FINDING_KINDS)
		kinds |= finding_kinds[kind]->tone == TONE_SLOW ? BIT(kind) : 0;
	return kinds;
}

void finding_kinds_format(u64 kinds, struct buffer *out)
{
	for_each_bit(kind, kinds) {
		unsigned int left = count_bits(kinds >> kind) - 1;

		buffer_add_string(out, finding_kind_name(kind));
		buffer_add_string(out, left > 1 ? ", " : left ? " and " : "");
	}
}

struct error *finding_kind_parse(const char *name, enum finding_kind *ret)
{
	__cleanup_buffer struct buffer names = {};

	for (*ret = 0; *ret < NR_FINDING_KINDS; ++*ret) {
		if (!strcasecmp(name, finding_kind_name(*ret)))
			return NULL;
	}
	finding_kinds_format(ALL_FINDING_KINDS, &names);
	return error_new(ERROR_USAGE, "unknown kind of finding '%s'; the kinds are %s", name,
			 buffer_string(&names));
}
