#include "lib/data/gaps.h"

#include <inttypes.h>
#include <stdio.h>

/* The two clocks never quite agree, least of all over a short run. */
#define ENOUGH_COVERAGE 0.9
#define MIN_MISSING_TIME (50 * NSEC_PER_MSEC)
/* A program that does nothing but call small functions has a few percent. */
#define USUAL_UNREAD_PYTHON 0.1
#define MIN_UNREAD_PYTHON 20

#define add_text(texts, ...) \
	snprintf((texts)->items[(texts)->nr++], sizeof(*(texts)->items), __VA_ARGS__)

struct gap_texts gaps_describe(const struct note_gaps *gaps)
{
	double coverage = gaps->cpu_time ? (double)gaps->sampled_time / (double)gaps->cpu_time : 1;
	struct gap_texts texts = {};

	if (gaps->unsampled_threads)
		add_text(&texts, "%" PRIu64 " %s not sampled", gaps->unsampled_threads,
			 gaps->unsampled_threads > 1 ? "threads were" : "thread was");
	if (gaps->dropped_traps)
		add_text(
			&texts, "%" PRIu64 " %s dropped%s", gaps->dropped_traps,
			gaps->dropped_traps > 1 ? "traps were" : "trap was",
			gaps->dropped_traps > TRAPS_BEFORE_PAUSE ?
				"; after so many, trapping pauses at times, and may miss a rare one" :
				"");
	if (gaps->unread_operands)
		add_text(&texts, "the memory operands of %" PRIu64 " sample%s were not read",
			 gaps->unread_operands, gaps->unread_operands > 1 ? "s" : "");
	if (gaps->unknown_python)
		add_text(&texts,
			 "%" PRIu64 " sample%s no Python frames: the interpreter is no release of "
			 "64-bit CPython 3.9 to 3.14, or its file is gone",
			 gaps->unknown_python, gaps->unknown_python > 1 ? "s have" : " has");
	if (gaps->unread_python >= MIN_UNREAD_PYTHON &&
	    (double)gaps->unread_python > USUAL_UNREAD_PYTHON * (double)gaps->with_python)
		add_text(&texts,
			 "%" PRIu64 " samples have no Python frames: those were half built, or too "
			 "slow to read at this rate",
			 gaps->unread_python);
	if (coverage < ENOUGH_COVERAGE && gaps->cpu_time - gaps->sampled_time >= MIN_MISSING_TIME)
		add_text(&texts,
			 "samples cover %d%% of the %.2f s of CPU time that the kernel accounted; "
			 "short-lived tasks, or stalls of a virtual machine, can cause that",
			 (int)(100.0 * (double)gaps->sampled_time / (double)gaps->cpu_time),
			 (double)gaps->cpu_time / NSEC_PER_SEC);
	return texts;
}

void gaps_add(struct note_gaps *sum, const struct note_gaps *more)
{
	sum->unsampled_threads += more->unsampled_threads;
	sum->dropped_traps += more->dropped_traps;
	sum->unread_operands += more->unread_operands;
	sum->with_python += more->with_python;
	sum->unknown_python += more->unknown_python;
	sum->unread_python += more->unread_python;
	/* Samples of an unknown total would hide what another recording misses. */
	if (more->cpu_time) {
		sum->cpu_time += more->cpu_time;
		sum->sampled_time += more->sampled_time;
	}
}
