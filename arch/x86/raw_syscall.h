/*
 * System calls that pass libc by: no errno, no cancellation point, and no
 * wrapper of a sanitizer's or the agent's own. They return -errno on failure.
 */
#pragma once

#include <sys/syscall.h>

#include "lib/base/util.h"

static inline long raw_syscall6(long number, long a, long b, long c, long d, long e, long f)
{
	register long r10 __asm__("r10") = d;
	register long r8 __asm__("r8") = e;
	register long r9 __asm__("r9") = f;

	__asm__ volatile("syscall"
			 : "+a"(number)
			 : "D"(a), "S"(b), "d"(c), "r"(r10), "r"(r8), "r"(r9)
			 : "rcx", "r11", "memory");
	return number;
}

#define raw_syscall_cast(number, a, b, c, d, e, f, ...) \
	raw_syscall6(number, (long)(a), (long)(b), (long)(c), (long)(d), (long)(e), (long)(f))
#define raw_syscall(...) raw_syscall_cast(__VA_ARGS__, 0, 0, 0, 0, 0, 0, 0)
