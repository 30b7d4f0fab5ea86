/* Where a CPython interpreter keeps what leads to its threads' frames. */
#pragma once

#include "lib/base/util.h"

/* Offsets, unless noted. One that a version lacks is 0. */
struct python_layout {
	u32 minor; /* of the version; 0 if the rest is not known */

	struct {
		u32 interpreters;
	} runtime;
	struct {
		u32 next, threads;
	} interpreter;
	struct {
		u32 next, id;
		u32 frame; /* in 3.11 and 3.12, a _PyCFrame */
		u32 frame_in_cframe;
	} thread;
	struct {
		u32 previous, code;
		u32 position; /* an int; from 3.11, the address of an instruction */
		u32 is_entry; /* 3.11 */
		u32 owner;    /* from 3.12 */
		u32 copy; /* which of the bytecode's copies it runs, if threads have their own */
	} frame;
	struct {
		u32 file, name, first_line, line_table, bytecode, copies;
	} code;
	struct {
		u32 type, name_in_type;
	} object;
	struct {
		u32 size, data;
	} bytes;
	struct {
		u32 length, state, ascii_data;
		u32 kind_bit; /* in the state */
	} string;
};

/* What is known of one process. It has no pointers, as it goes from the monitor to an agent. */
struct python_runtime {
	bool is_present;
	u64 address; /* of _PyRuntime */
	struct python_layout layout;
};

/*
 * For Python 3.@minor, given the first bytes of its _PyRuntime as its file has them, where
 * versions from 3.13 publish their offsets.
 */
struct python_layout python_layout_of(unsigned int minor, struct byte_span runtime);
