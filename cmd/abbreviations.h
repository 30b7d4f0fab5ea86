/* An abbreviation that worked in the first release keeps its meaning, whatever has been added. */
#pragma once

#include <stdbool.h>

bool option_is_released(const char *command, const char *long_name);
