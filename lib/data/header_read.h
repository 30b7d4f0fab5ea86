/* The start of a perf.data, in either layout. */
#pragma once

#include "lib/data/header_parse.h"
#include "lib/data/input.h"

/*
 * Leaves @input at the first record, and confined to the records. In the file
 * layout it has then read the events and features; if the file was never
 * finished or has lost its end, it sets ->cut_off in the recording's totals.
 */
__must_check struct error *header_read(struct input *input, struct header_parser *parser);
