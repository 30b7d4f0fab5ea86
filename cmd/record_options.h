/* The options that only record has. */
#pragma once

#include "cmd/sampling.h"

/* Returns the command. Exits after --help or a usage error. */
char **parse_record_options(struct sampling *sampling, int argc, char **argv);
