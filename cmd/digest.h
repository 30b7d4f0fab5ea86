/* The warnings about many inputs, each said once. For one thread. */
#pragma once

/* Until digest_print(), messages are held back. Those from here on are about the input @name. */
void digest_begin_input(const char *name);

/* Prints the first of each kind, and how many inputs had one like it. */
void digest_print(void);
