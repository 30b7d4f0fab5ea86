/* A line on the terminal that says how far reading has come, once it has taken a second. */
#pragma once

#include "lib/base/util.h"

/* False, and nothing is shown, unless stderr is a terminal and the user has not asked for quiet. */
bool progress_start(void);

/* As struct session_options calls it. */
void progress_update(u64 done, u64 total);

/* Makes way for a message. */
void progress_wipe(void);

/* Makes way for good, when output starts to go to the terminal. */
void progress_end(void);
