/*
 * A file capability, as from setcap, is for the recorder and the monitor. A process
 * that has one is closed to the user's others, and cannot stand for the workload.
 */
#pragma once

#include <linux/capability.h>
#include <sys/auxv.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "lib/base/util.h"

/* Makes the caller what it would be without any. Returns whether it had some. */
static inline bool drop_file_capabilities(void)
{
	struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct none[_LINUX_CAPABILITY_U32S_3] = {};

	if (!getauxval(AT_SECURE) || !getuid() || getuid() != geteuid() || getgid() != getegid())
		return false;
	return !syscall(SYS_capset, &header, none) && !prctl(PR_SET_DUMPABLE, 1);
}
