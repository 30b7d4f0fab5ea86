/* The machine's insides, for the files that implement machine.h and resolver.h. */
#pragma once

#include "lib/symbol/binaries.h"
#include "lib/symbol/map_tree.h"
#include "lib/symbol/resolver.h"

struct process {
	s32 pid;
	const char *comm;
	const struct map_tree *maps;
	const struct map *newest_map;
	struct binary *jit;	   /* never NULL if the maps have JIT code */
	const char *naming_option; /* for that */
};

struct thread {
	struct process *process;
	const char *comm;
	bool is_named;
	const struct thread_view *view; /* the last one given out */
};

DEFINE_INTEGER_MAP(thread_map, struct thread);
DEFINE_INTEGER_MAP(process_map, struct process *);

struct machine {
	struct symbol_context context; /* a copy of its binaries' */
	struct binaries binaries;
	struct arena arena;
	struct map_tree_builder trees;
	struct thread_map threads;
	struct process_map processes;
	const struct map_tree *kernel_maps;

	/* Added to by each resolver as it ends. */
	_Atomic u64 stack_ends[NR_STACK_ENDS];
};
