/*
 * The kernel takes longer to print /proc/kallsyms than xperf takes to read most
 * recordings, so one file, ~/.cache/xperf-kallsyms, keeps the part that lasts
 * until the next boot. Where that file cannot be had, nothing is said.
 */
#pragma once

#include "lib/base/buffer.h"
#include "lib/symbol/kallsyms.h"

/* Fills the empty @core with the lines for the kernel itself, as /proc/kallsyms has them now. */
bool kallsyms_cache_load(struct buffer *core);

/* Leaves out modules and BPF programs, which come and go. */
void kallsyms_cache_store(const struct kallsyms *live);
