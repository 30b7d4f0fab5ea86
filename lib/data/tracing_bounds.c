#include "lib/data/tracing_bounds.h"

#include <stdlib.h>
#include <string.h>
#include <traceevent/event-parse.h>

/* Turns *@length into "length & 8191". The library frees the new parts with the event. */
static bool bound(struct tep_print_arg **length)
{
	struct tep_print_arg *masked = malloc(sizeof(*masked)), *mask = malloc(sizeof(*mask));
	char *op = strdup("&"), *atom = strdup("8191");

	if (!masked || !mask || !op || !atom) {
		free(masked);
		free(mask);
		free(op);
		free(atom);
		return false;
	}
	*mask = (struct tep_print_arg){ .type = TEP_PRINT_ATOM, .atom = { atom } };
	*masked = (struct tep_print_arg){ .type = TEP_PRINT_OP,
					  .op = { .op = op, .left = *length, .right = mask } };
	*length = masked;
	return true;
}

static bool bound_list(struct tep_print_arg *list);

static bool bound_within(struct tep_print_arg *arg)
{
	switch (arg ? arg->type : TEP_PRINT_NULL) {
	case TEP_PRINT_HEX:
	case TEP_PRINT_HEX_STR:
		return bound_within(arg->hex.size) && bound(&arg->hex.size);
	case TEP_PRINT_INT_ARRAY:
		return bound_within(arg->int_array.count) && bound_within(arg->int_array.el_size) &&
		       bound(&arg->int_array.count);
	case TEP_PRINT_OP:
		return bound_within(arg->op.left) && bound_within(arg->op.right) &&
		       (*arg->op.op != '[' || bound(&arg->op.right));
	case TEP_PRINT_TYPE:
		return bound_within(arg->typecast.item);
	case TEP_PRINT_FLAGS:
		return bound_within(arg->flags.field);
	case TEP_PRINT_SYMBOL:
		return bound_within(arg->symbol.field);
	case TEP_PRINT_FUNC:
		return bound_list(arg->func.args);
	default:
		return true;
	}
}

static bool bound_list(struct tep_print_arg *list)
{
	for (; list; list = list->next) {
		if (!bound_within(list))
			return false;
	}
	return true;
}

bool tracing_bound_lengths(struct tep_event *event)
{
	return bound_list(event->print_fmt.args);
}
