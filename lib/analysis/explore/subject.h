/* The recordings that are being explored: their profile, and the means to read them again. */
#pragma once

#include "lib/analysis/profile/profile.h"

/* What the profile of a subject must have, at least. */
#define SUBJECT_DETAILS                                                              \
	(DETAIL_THREAD | DETAIL_INPUT | DETAIL_INSN | DETAIL_PYTHON | DETAIL_STACK | \
	 DETAIL_WOVEN | DETAIL_FINDINGS | DETAIL_TIMELINE)

/* A new recording may take its name at any time. */
struct held_input {
	const char *path;
	int fd;
	struct file_watch *watch; /* NULL for a directory */
};

struct subject {
	struct session_options options; /* their filter and their store are lent */
	VECTOR(struct held_input) inputs;
	struct profile profile;
	struct buffer warnings; /* that reading it gave; a line each */
};

__must_check struct error *subject_create(const struct session_options *options,
					  struct subject **ret);
void subject_destroy(struct subject *subject);
DEFINE_CLEANUP(struct subject, subject_destroy)

/* Takes over @fd, also on failure. @path is what it was opened as, or what to call it. */
__must_check struct error *subject_hold(struct subject *subject, const char *path, int fd);

/* @options must outlive the session. */
__must_check struct error *subject_open(const struct held_input *input,
					struct session_options *options, struct session **ret);

/* From the first sample to the last, in the input where that is longest. */
u64 subject_duration(const struct subject *subject);

size_t subject_count_warnings(const struct subject *subject);

/* Copies the first input to @path, as record would write it. */
__must_check struct error *subject_save(const struct subject *subject, const char *path);
