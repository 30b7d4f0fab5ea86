/* The text of a str. */
#pragma once

#include "lib/capture/python/layout.h"
#include "lib/capture/python/memory_view.h"

/*
 * Writes it as UTF-8 with a NUL, or "..." and as much of its end as fits @capacity. Returns how
 * many bytes that took.
 */
size_t python_string_copy(struct memory_view *view, const struct python_layout *layout, u64 string,
			  u8 *out, size_t capacity);
