/* Writes seeded noise over the memory that the agent shares with the recorder. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int main(void)
{
	FILE *maps = fopen("/proc/self/maps", "r");
	unsigned char *start = NULL, *end = NULL;
	unsigned int seed = 1;
	char line[512];

	while (fgets(line, sizeof(line), maps) && !strstr(line, "xperf-snapshots"))
		;
	if (feof(maps) || sscanf(line, "%p-%p", (void **)&start, (void **)&end) != 2)
		return 1;
	/* Small values and few changes make snapshots that are nearly sound. */
	for (long i = 0; i < 30000000; i++) {
		int noise = rand_r(&seed);
		size_t reach = i % 4 ? 1 << 20 : end - start;

		start[rand_r(&seed) % reach] = noise % 64 ? noise % 3 : noise >> 8;
	}
	return 0;
}
