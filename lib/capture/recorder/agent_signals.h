/* What can make the agent's signals on this kernel, for this user. */
#pragma once

#include "lib/capture/capture.h"

/*
 * Sets capture->agent_signals for @workload, which has yet to exec. Fails, with the
 * reason, if there is nothing, or if ptrace should be used instead.
 */
__must_check struct error *agent_signals_choose(struct capture *capture, pid_t workload);
