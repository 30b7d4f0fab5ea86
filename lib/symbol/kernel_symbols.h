/* Symbols of the recorded kernel and its modules, from a kallsyms that is known to be theirs. */
#pragma once

#include "lib/symbol/binary.h"

/* The texts that the kernels of a store have read. NULL without memory. */
struct kallsyms_texts *kallsyms_texts_create(void);
/* Call before any kernel is destroyed. */
void kallsyms_texts_destroy(struct kallsyms_texts *texts);

/* @binary is the kernel's dso. Returns NULL without memory. */
struct kernel *kernel_create(struct binary *binary);
void kernel_destroy(struct kernel *kernel);

/* The recording had symbol @name at @address, which tells how far the kernel has moved since. */
void kernel_set_reference(struct kernel *kernel, const char *name, u64 address);

/* Only the first call does anything. Do not hold the lock of the kernel's binary. */
void kernel_load(struct kernel *kernel);
void kernel_load_in_background(struct kernel *kernel);

/* After kernel_load(), with the lock of the kernel's binary held. */
bool kernel_find_symbol(struct kernel *kernel, u64 address, struct raw_symbol *ret);

/* Fills the symbol table of @module, whose lock the caller holds. */
__must_check struct error *kernel_load_module(struct kernel *kernel, struct binary *module);
