/* A machine without maps, for tests that bring their own code. */
#pragma once

#include "arch/arch.h"
#include "lib/symbol/machine.h"

static inline struct error *empty_machine_create(struct machine **ret)
{
	static struct symbol_store *store;

	if (!store)
		TRY(symbol_store_create(&(struct symbol_options){ .buildid_dir = "/nonexistent" },
					&store));
	return machine_create(store, &arch_host, NULL, ret);
}
