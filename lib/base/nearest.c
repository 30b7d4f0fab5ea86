#include "lib/base/nearest.h"

#include <ctype.h>
#include <string.h>

#include "lib/base/util.h"

static bool same_letter(char a, char b)
{
	return tolower((u8)a) == tolower((u8)b);
}

/* Insertions, deletions, replacements and swaps of neighbours. */
static unsigned int edit_distance(const char *a, size_t a_length, const char *b, size_t b_length)
{
	u8 cost[NEAREST_MAX_LENGTH + 1][NEAREST_MAX_LENGTH + 1];

	for (size_t i = 0; i <= a_length; i++) {
		for (size_t j = 0; j <= b_length; j++) {
			unsigned int best = i + j;

			if (i && j) {
				best = cost[i - 1][j - 1] + !same_letter(a[i - 1], b[j - 1]);
				best = min(best, min(cost[i - 1][j], cost[i][j - 1]) + 1u);
			}
			if (i > 1 && j > 1 && same_letter(a[i - 1], b[j - 2]) &&
			    same_letter(a[i - 2], b[j - 1]))
				best = min(best, cost[i - 2][j - 2] + 1u);
			cost[i][j] = best;
		}
	}
	return cost[a_length][b_length];
}

void nearest_consider(struct nearest *nearest, const char *candidate)
{
	size_t typed_length = strlen(nearest->typed), length = strlen(candidate);
	unsigned int distance, limit = (typed_length + 2) / 3;

	if (typed_length > NEAREST_MAX_LENGTH || length > NEAREST_MAX_LENGTH)
		return;
	distance = edit_distance(nearest->typed, typed_length, candidate, length);
	/* A part of a name, such as a tracepoint without its subsystem, is as good as a slip. */
	if (typed_length > 3 && strcasestr(candidate, nearest->typed))
		distance = min(distance, 2);
	if (distance <= limit && (!*nearest->best || distance < nearest->distance)) {
		memcpy(nearest->best, candidate, length + 1);
		nearest->distance = distance;
	}
}
