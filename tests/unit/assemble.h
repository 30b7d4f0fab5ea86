/* Machine code for tests, from the assembler. It is data, so the CPU need not know it. */
#pragma once

#include "lib/perf/sample.h"

/* Intel syntax; write braces as %{ and %}. */
#define ASSEMBLE(text)                                                          \
	({                                                                      \
		const u8 *start_, *end_;                                        \
		__asm__(".pushsection .rodata\n.intel_syntax noprefix\n8:" text \
			"\n9:\n.att_syntax\n.popsection\n"                      \
			"lea 8b(%%rip), %0\nlea 9b(%%rip), %1"                  \
			: "=r"(start_), "=r"(end_));                            \
		(struct byte_span){ start_, end_ - start_ };                    \
	})
