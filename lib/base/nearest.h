/* "Did you mean": the candidate that is closest to what was typed. */
#pragma once

enum {
	NEAREST_MAX_LENGTH = 127
};

struct nearest {
	const char *typed;
	char best[NEAREST_MAX_LENGTH + 1]; /* empty while none is close enough */
	unsigned int distance;
};

/* Letter case does not count; of equally close candidates the first stays. */
void nearest_consider(struct nearest *nearest, const char *candidate);
