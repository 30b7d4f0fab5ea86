/* A constant plus multiples of a few values that are not known: what addresses and counters are. */
#pragma once

#include <string.h>

#include "lib/base/util.h"

enum {
	MAX_TERMS = 4
};

/* All zeros is 0. Equal forms have equal bytes. */
struct form {
	struct form_term {
		u32 value; /* its number in a dataflow, the highest first; 0 after the last */
		s32 factor;
	} terms[MAX_TERMS];
	s64 constant;
};

#define form_for_each_term(term, form)                     \
	for (const struct form_term *term = (form)->terms; \
	     term < (form)->terms + MAX_TERMS && term->value; term++)

static inline struct form form_of_value(u32 value)
{
	return (struct form){ .terms = { { value, 1 } } };
}

static inline bool form_has_term(const struct form *form, u32 value)
{
	form_for_each_term(term, form) {
		if (term->value == value)
			return true;
	}
	return false;
}

static inline bool form_is_constant(const struct form *form)
{
	return !form->terms[0].value;
}

static inline bool forms_differ_by_constant(const struct form *a, const struct form *b)
{
	return !memcmp(a->terms, b->terms, sizeof(a->terms));
}

static inline bool forms_equal(const struct form *a, const struct form *b)
{
	return forms_differ_by_constant(a, b) && a->constant == b->constant;
}

/* Adds @factor times @more. False if no form can hold the result; *@sum is then unchanged. */
bool form_add(struct form *sum, const struct form *more, s64 factor);
