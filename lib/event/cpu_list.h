/* Sets of CPUs, as -C and sysfs spell them: 0-3,8. */
#pragma once

#include "lib/base/vector.h"

/* Ascending CPU numbers. Release with vector_deinit(). */
struct cpu_list {
	VECTOR(int);
};

/* These fill an empty list, and leave it empty if they fail. */
__must_check struct error *cpu_list_parse(const char *text, struct cpu_list *ret);
__must_check struct error *cpu_list_online(struct cpu_list *ret);
__must_check struct error *cpu_list_copy(const struct cpu_list *list, struct cpu_list *ret);

/* For -C: also refuses an empty list, and a CPU that is not online. */
__must_check struct error *cpu_list_parse_online(const char *text, struct cpu_list *ret);

bool cpu_list_has(const struct cpu_list *list, int cpu);
