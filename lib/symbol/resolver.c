#include "lib/symbol/machine_private.h"
#include "lib/symbol/unwind.h"

enum {
	CACHE_BITS = 14,
	/* The kernel's, where the attr has none of its own. */
	DEFAULT_MAX_CHAIN = 127,
};

enum address_space {
	SPACE_USER,
	SPACE_KERNEL,
	SPACE_OTHER, /* a guest's or the hypervisor's */
};

struct cached_place {
	u64 ip;
	const struct map_tree *maps;
	const struct binary *jit;
	struct place *place;
};

struct resolver {
	struct machine *machine;
	u64 stack_ends[NR_STACK_ENDS];

	/* Of the sample at hand. */
	const struct thread_view *view;
	u64 time;
	size_t nr_frames;
	struct frame frames[STACK_MAX_FRAMES];

	/* Spares most lookups the tree, the binary's lock and its hash map. */
	struct cached_place cache[1 << CACHE_BITS];
};

struct error *resolver_create(struct machine *machine, struct resolver **ret)
{
	*ret = calloc(1, sizeof(**ret));
	if (!*ret)
		return &error_no_memory;
	(*ret)->machine = machine;
	return NULL;
}

void resolver_destroy(struct resolver *resolver)
{
	for (int end = 0; resolver && end < NR_STACK_ENDS; end++)
		resolver->machine->stack_ends[end] += resolver->stack_ends[end];
	free(resolver);
}

/* What a process inherited at its fork is in its parent's files. */
static struct place *find_jit_place(struct binary *jit, u64 ip, u64 time)
{
	struct place *own = binary_place(jit, ip, time), *place = own;

	while (place->location.dso->kind == DSO_JIT && !place->jit->function && (jit = jit->parent))
		place = binary_place(jit, ip, time);
	return jit ? place : own;
}

static struct place *find_place(const struct resolver *resolver, enum address_space space,
				const struct map_tree *maps, u64 ip)
{
	const struct binaries *binaries = &resolver->machine->binaries;
	const struct map *map = map_tree_find(maps, ip);

	if (space == SPACE_KERNEL && !maps)
		return binary_place(binaries->kernel, ip, 0);
	if (!map || (map->dso->kind == DSO_JIT && !resolver->view->jit))
		return binary_place(binaries->unknown, ip, 0);
	if (map->dso->kind == DSO_JIT)
		return find_jit_place(resolver->view->jit, ip, resolver->time);
	return binary_place(binary_of(map->dso), ip - map->start + map->offset, 0);
}

static size_t cache_index(u64 ip)
{
	return hash_integer(ip) >> (64 - CACHE_BITS);
}

void resolver_prefetch(const struct resolver *resolver, u64 ip)
{
	const struct cached_place *cached = &resolver->cache[cache_index(ip)];

	__builtin_prefetch(&cached->ip);
	__builtin_prefetch(&cached->place);
}

static inline struct place *place_at(struct resolver *resolver, enum address_space space, u64 ip)
{
	const struct thread_view *view = resolver->view;
	const struct map_tree *maps = space == SPACE_USER ? view->user_maps : view->kernel_maps;
	struct cached_place *cached = &resolver->cache[cache_index(ip)];

	if (space == SPACE_OTHER || !maps)
		return find_place(resolver, space, NULL, ip);
	if (cached->ip != ip || cached->maps != maps || cached->jit != view->jit ||
	    (view->jit && !place_exists_at(cached->place, resolver->time)))
		*cached = (struct cached_place){ ip, maps, view->jit,
						 find_place(resolver, space, maps, ip) };
	return cached->place;
}

static enum address_space space_of_address(const struct thread_view *view, u64 address)
{
	if (map_tree_find(view->user_maps, address))
		return SPACE_USER;
	return address >> 63 || map_tree_find(view->kernel_maps, address) ? SPACE_KERNEL :
									    SPACE_USER;
}

static enum address_space space_of_sample(const struct thread_view *view,
					  const struct sample *sample)
{
	switch (sample->misc & PERF_RECORD_MISC_CPUMODE_MASK) {
	case PERF_RECORD_MISC_USER:
		return SPACE_USER;
	case PERF_RECORD_MISC_KERNEL:
		return SPACE_KERNEL;
	case PERF_RECORD_MISC_CPUMODE_UNKNOWN:
		return space_of_address(view, sample->ip);
	default:
		return SPACE_OTHER;
	}
}

const struct location *resolver_locate(struct resolver *resolver, const struct thread_view *view,
				       const struct sample *sample)
{
	resolver->view = view;
	resolver->time = sample->time;
	return &place_at(resolver, space_of_sample(view, sample), sample->ip)->location;
}

const struct location *resolver_locate_address(struct resolver *resolver,
					       const struct thread_view *view, u64 address,
					       u64 time)
{
	resolver->view = view;
	resolver->time = time;
	return &place_at(resolver, space_of_address(view, address), address)->location;
}

/* False if the stack is full. */
static inline bool add_frame(struct resolver *resolver, const struct place *place, u64 ip, u32 past)
{
	if (resolver->nr_frames == STACK_MAX_FRAMES)
		return false;
	if (place->location.dso->kind != DSO_AGENT)
		resolver->frames[resolver->nr_frames++] =
			(struct frame){ &place->location, ip, past };
	return true;
}

/*
 * The byte before a return address is in the call, even if that ends its function.
 * But a signal handler returns to the start of a function that never called it.
 */
static bool add_caller(struct resolver *resolver, u64 ip)
{
	const struct place *call = place_at(resolver, SPACE_USER, ip - 1);

	if (location_symbol(&call->location))
		return add_frame(resolver, call, ip, 1);
	return add_frame(resolver, place_at(resolver, SPACE_USER, ip), ip, 0);
}

static bool is_in_c_runtime(const struct location *location)
{
	const struct symbol *symbol = location_symbol(location);
	const char *dso = location->dso->name;

	return !strncmp(dso, "libc.so", 7) || !strncmp(dso, "libc-", 5) ||
	       !strncmp(dso, "libpthread", 10) ||
	       (symbol && (!strncmp(symbol->name, "__libc_start", 12) ||
			   !strcmp(symbol->name, "start_thread")));
}

/*
 * Even a good chain ends in the C runtime, which keeps no frame pointer. One is
 * broken if it ends anywhere else in a function that has a caller, by its rule.
 */
static bool lacks_frame_pointer(const struct resolver *resolver, size_t first_user)
{
	for (size_t i = resolver->nr_frames; i-- > first_user;) {
		const struct location *location = resolver->frames[i].location;

		if (location->dso->kind != DSO_UNKNOWN)
			return (i == first_user || !is_in_c_runtime(location)) &&
			       cfi_rule(place_of(location))->kind == UNWIND_CALL;
	}
	return false;
}

static enum address_space space_of_context(u64 context)
{
	if (context == PERF_CONTEXT_USER)
		return SPACE_USER;
	return context == PERF_CONTEXT_KERNEL ? SPACE_KERNEL : SPACE_OTHER;
}

static enum stack_end add_call_chain(struct resolver *resolver, const struct event_attr *attr,
				     const struct sample *sample, bool kernel_only)
{
	enum address_space space = space_of_sample(resolver->view, sample);
	size_t nr = 0, first_user = SIZE_MAX;

	for (size_t i = 0; i < sample->nr_callchain; i++) {
		u64 ip = sample->callchain[i];
		bool fits;

		if (ip >= PERF_CONTEXT_MAX) {
			space = space_of_context(ip);
			continue;
		}
		if (space == SPACE_USER && kernel_only)
			break;
		nr++;
		if (space == SPACE_USER && first_user != SIZE_MAX) {
			fits = add_caller(resolver, ip);
		} else {
			if (space == SPACE_USER)
				first_user = resolver->nr_frames;
			fits = add_frame(resolver, place_at(resolver, space, ip), ip, 0);
		}
		if (!fits)
			return STACK_TOO_DEEP;
	}
	if (nr == (attr->perf.sample_max_stack ?: DEFAULT_MAX_CHAIN))
		return STACK_TOO_DEEP;
	return lacks_frame_pointer(resolver, first_user) ? STACK_NO_FRAME_POINTER : STACK_WHOLE;
}

static bool is_function_entry(const struct place *place)
{
	const struct symbol *symbol = location_symbol(&place->location);

	return symbol && symbol->start == place->location.address;
}

static enum unwind_result step_out(struct unwinder *unwinder, struct place *place, bool interrupted)
{
	const struct unwind_rule *rule = cfi_rule(place);

	if (rule->kind == UNWIND_CALL || rule->kind == UNWIND_SIGNAL)
		return unwinder_step(unwinder, rule);
	if (interrupted && (rule->kind == UNWIND_PLT || is_function_entry(place)))
		return unwinder_step_from_entry(unwinder);
	return unwinder_step_by_frame_pointer(unwinder);
}

static enum stack_end add_unwound(struct resolver *resolver, struct unwinder *unwinder)
{
	const u64 *ip = &unwinder->regs[unwinder->abi->ip];
	bool interrupted = true;

	for (size_t depth = 0; depth < STACK_MAX_FRAMES; depth++) {
		u64 address = *ip - !interrupted;
		struct place *place = place_at(resolver, SPACE_USER, address);
		enum unwind_kind kind = cfi_rule(place)->kind;

		/* No code is there, so the last step was a wrong guess. */
		if (depth && place->location.dso->kind == DSO_UNKNOWN)
			return STACK_NO_UNWIND_INFO;
		if (!add_frame(resolver,
			       kind == UNWIND_SIGNAL ? place_at(resolver, SPACE_USER, *ip) : place,
			       kind == UNWIND_SIGNAL ? *ip : address, 0))
			break;
		if (kind == UNWIND_OUTERMOST)
			return STACK_WHOLE;
		switch (step_out(unwinder, place, interrupted)) {
		case UNWIND_STEPPED:
			break;
		case UNWIND_OFF_THE_DUMP:
			return STACK_DUMP_TOO_SMALL;
		case UNWIND_FAILED:
			return STACK_NO_UNWIND_INFO;
		}
		if (!*ip)
			return kind == UNWIND_CALL ? STACK_WHOLE : STACK_NO_UNWIND_INFO;
		interrupted = kind == UNWIND_SIGNAL;
	}
	return STACK_TOO_DEEP;
}

struct stack resolver_stack(struct resolver *resolver, const struct thread_view *view,
			    const struct event_attr *attr, const struct sample *sample)
{
	bool has_dump = attr->perf.sample_type & PERF_SAMPLE_STACK_USER && sample->user_regs.abi;
	struct unwinder unwinder;
	bool can_unwind =
		has_dump && unwinder_init(&unwinder, resolver->machine->context.arch, sample);
	enum stack_end end;

	resolver->view = view;
	resolver->time = sample->time;
	resolver->nr_frames = 0;
	end = add_call_chain(resolver, attr, sample, can_unwind);
	if (!resolver->nr_frames && (!can_unwind || !sample_in_user_mode(sample)))
		resolver->frames[resolver->nr_frames++] =
			(struct frame){ resolver_locate(resolver, view, sample), sample->ip, 0 };
	if (can_unwind)
		end = add_unwound(resolver, &unwinder) ?: end;
	else if (has_dump && attr->perf.exclude_callchain_user)
		end = STACK_NO_UNWIND_INFO;
	/* It ran in the agent, and nothing else is known. */
	if (!resolver->nr_frames)
		add_frame(resolver, place_at(resolver, SPACE_OTHER, sample->ip), sample->ip, 0);
	resolver->stack_ends[end]++;
	return (struct stack){ resolver->frames, resolver->nr_frames, end };
}
