/* When to sample: record's --delay and --control. */
#pragma once

#include "lib/base/error.h"
#include "lib/base/vector.h"

/* Rising times, at each of which sampling is switched on or off. */
struct switch_times {
	VECTOR(u64);
	bool starts_off;
};

bool switch_times_are_on(const struct switch_times *times, u64 time);

enum control_command {
	CONTROL_NONE, /* for now */
	CONTROL_ENABLE,
	CONTROL_DISABLE,
	CONTROL_STOP,
	CONTROL_IDLE, /* nothing to do but to answer */
};

struct control {
	struct switch_times delays; /* in nanoseconds from the start */
	size_t next_delay;
	int commands; /* these two are descriptors, or -1 */
	int answers;
	char *text;	  /* that was read last */
	const char *rest; /* of that */
	const char *end;
};

#define CONTROL_INIT                          \
	{                                     \
		.commands = -1, .answers = -1 \
	}

void control_deinit(struct control *control);

/* "MSECS", "-1", or "10-20,30-40". */
__must_check struct error *control_parse_delay(struct control *control, const char *text);

/* "fifo:COMMANDS[,ANSWERS]", or "fd:" with their numbers. */
__must_check struct error *control_open(struct control *control, const char *text);

/* How long from @elapsed to the next switch that --delay asks for; or UINT64_MAX. */
u64 control_time_to_delay(const struct control *control, u64 elapsed);
enum control_command control_take_delay(struct control *control, u64 elapsed);

/* Call when the descriptor of commands is ready. Then take each, obey it, and answer. */
void control_read(struct control *control);
enum control_command control_take_command(struct control *control);
void control_answer(const struct control *control);
