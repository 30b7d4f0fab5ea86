/* Writes the struct python_layout that xperf finds in the process with the given id. */
#include <stdio.h>
#include <stdlib.h>

#include "lib/capture/python/python_find.h"

int main(int argc, char **argv)
{
	const struct python_runtime found = python_find((pid_t)strtol(argv[argc - 1], NULL, 10));

	return !found.is_present || fwrite(&found.layout, sizeof(found.layout), 1, stdout) != 1;
}
