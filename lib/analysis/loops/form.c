#include "lib/analysis/loops/form.h"

static u32 value_at(const struct form *form, size_t index)
{
	return index < MAX_TERMS ? form->terms[index].value : 0;
}

bool form_add(struct form *sum, const struct form *more, s64 factor)
{
	struct form result = { .constant = sum->constant + (u64)more->constant * factor };
	size_t a = 0, b = 0, nr = 0;

	for (u32 value; (value = max(value_at(sum, a), value_at(more, b)));) {
		__int128 total = 0;

		if (value_at(sum, a) == value)
			total += sum->terms[a++].factor;
		if (value_at(more, b) == value)
			total += (__int128)more->terms[b++].factor * factor;
		if (!total)
			continue;
		if (nr == MAX_TERMS || total > INT32_MAX || total < -INT32_MAX)
			return false;
		result.terms[nr++] = (struct form_term){ value, total };
	}
	*sum = result;
	return true;
}
