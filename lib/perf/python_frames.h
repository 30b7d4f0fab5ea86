/* The Python frames of a sample: the payload of its ITEM_PYTHON. See xperf-format(5). */
#pragma once

#include "lib/base/text.h"

enum {
	PYTHON_CALLED_NATIVELY = 1 << 0, /* the outermost frame of one call of the interpreter */
	PYTHON_CALLERS_OMITTED = 1 << 1, /* so the next frame, if any, may not be its caller */
};

/* The innermost comes first. Strings may follow each, and a NUL follows the last. */
struct python_frame_head {
	u32 line;
	u16 file; /* these two are where in the payload a string starts */
	u16 function;
	u16 size; /* up to the next frame */
	u8 flags;
} __packed;

struct python_frame {
	const char *file; /* these two are untrusted text */
	const char *function;
	u32 line;
	u8 flags;
};

/* Takes the frame at *@at, which starts as 0. False after the last, or at a damaged one. */
static inline bool python_frame_next(struct byte_span payload, size_t *at, struct python_frame *ret)
{
	const struct byte_span rest = byte_span_from(payload, *at);
	const struct python_frame_head *head = (const void *)rest.data;

	if (rest.size <= sizeof(*head) || rest.data[rest.size - 1] || head->size < sizeof(*head) ||
	    head->file >= payload.size || head->function >= payload.size)
		return false;
	*ret = (struct python_frame){ (const char *)payload.data + head->file,
				      (const char *)payload.data + head->function, head->line,
				      head->flags };
	*at += head->size;
	return true;
}

/* A sample's line is the innermost of those with the last of these that it has. */
enum python_owner {
	OWNER_OTHER,	 /* a package, its launcher or the standard library */
	OWNER_UNCERTAIN, /* the text of python -c, but also of any exec() */
	OWNER_USER,
};

static inline enum python_owner python_file_owner(const char *path)
{
	static const char *const made_up[] = { "<frozen ",	    "<__array_function__",
					       "<decorator-gen",    "<timeit-src>",
					       "<attrs ",	    "<eval_with_key>",
					       "<lambdifygenerated" };
	static const char *const folders[] = { "site-packages/", "dist-packages/", "lib/python3.",
					       "lib64/python3." };
	bool is_launcher = false;

	if (text_starts_with(path, "<string>"))
		return OWNER_UNCERTAIN;
	array_for_each(start, made_up) {
		if (text_starts_with(path, *start))
			return OWNER_OTHER;
	}
	for (const char *part = path, *at = path; *at; at++) {
		is_launcher &= *at != '.';
		if (*at != '/')
			continue;
		array_for_each(folder, folders) {
			if (text_starts_with(part, *folder))
				return OWNER_OTHER;
		}
		is_launcher = text_starts_with(part, "bin/");
		part = at + 1;
	}
	return is_launcher ? OWNER_OTHER : OWNER_USER;
}
