/* A resolver's part for Python frames. Private to lib/symbol. */
#pragma once

#include "lib/symbol/resolver.h"
#include "lib/symbol/store.h"

/* Set the store; the rest starts as zeros. */
struct python_resolver {
	struct symbol_store *store;
	struct python_line_map known; /* spares most lookups the store's lock */
	VECTOR(struct frame) woven;
};

void python_resolver_deinit(struct python_resolver *resolver);

/* NULL without memory. */
const struct python_line *python_find_line(struct python_resolver *resolver,
					   const struct python_frame *frame);

/* In these two, @frames is a sample's. The stack is valid until the next call. */
struct python_place python_find_place(struct python_resolver *resolver, struct byte_span frames);
struct stack python_weave(struct python_resolver *resolver, struct stack native,
			  struct byte_span frames);
