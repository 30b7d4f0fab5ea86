#include "lib/symbol/derived.h"
#include "lib/symbol/machine_private.h"
#include "lib/symbol/python_code.h"
#include "lib/symbol/unwind.h"

enum {
	CACHE_BITS = 14,
	MAX_JIT_ANCESTORS = 8,
	SMALLEST_PAGE = 4096,
	/* The kernel's, where the attr has none of its own. */
	DEFAULT_MAX_CHAIN = 127,
	/* The kernel keeps a deferred chain in one page. */
	MAX_DEFERRED_CHAIN = 510,
};

enum address_space {
	SPACE_USER,
	SPACE_KERNEL,
	SPACE_OTHER, /* a guest's or the hypervisor's */
};

struct cached_location {
	u64 ip;
	const struct map_tree *maps;
	struct binary_location *spot;
	const struct unwind_rule *rule; /* the best for the location, or NULL */
};

struct resolver {
	struct machine *machine;
	u64 stack_ends[NR_STACK_ENDS];
	struct python_resolver python;

	/* Of the sample at hand. */
	const struct thread_view *view;
	u64 time;
	size_t nr_frames;
	struct frame frames[STACK_MAX_FRAMES];

	/* Spares most lookups the tree, the binary's lock and its hash map. */
	struct cached_location cache[1 << CACHE_BITS];
};

struct error *resolver_create(struct machine *machine, struct resolver **ret)
{
	*ret = calloc(1, sizeof(**ret));
	if (!*ret)
		return &error_no_memory;
	/* A fresh page that is probed before it is written faults twice. */
	explicit_bzero((*ret)->cache, sizeof((*ret)->cache));
	(*ret)->machine = machine;
	(*ret)->python.store = machine->context.store;
	return NULL;
}

void resolver_destroy(struct resolver *resolver)
{
	if (!resolver)
		return;
	for (int end = 0; end < NR_STACK_ENDS; end++)
		resolver->machine->stack_ends[end] += resolver->stack_ends[end];
	python_resolver_deinit(&resolver->python);
	free(resolver);
}

/* What a process inherited at its fork is in its parent's files. */
static struct binary_location *find_jit_location(struct binary *jit, u64 ip, u64 time)
{
	struct binary_location *own = binary_locate(jit, ip, time);

	for (int i = 0; jit && i < MAX_JIT_ANCESTORS; i++, jit = jit->parent) {
		struct binary_location *spot = i ? binary_locate(jit, ip, time) : own;

		if (spot->location.dso->kind == DSO_JIT && spot->jit->function)
			return spot;
	}
	return own;
}

static struct binary_location *find_location(const struct resolver *resolver,
					     enum address_space space, const struct map_tree *maps,
					     u64 ip)
{
	const struct binaries *binaries = &resolver->machine->binaries;
	const struct map *map = map_tree_find(maps, ip);

	if (space == SPACE_KERNEL && !maps)
		return binary_locate(binaries->kernel, ip, 0);
	if (!map)
		return binary_locate(binaries->unknown, ip, 0);
	if (map->dso->kind == DSO_JIT)
		return find_jit_location(resolver->view->jit, ip, resolver->time);
	return binary_locate(binary_of(map->dso), ip - map->start + map->offset, 0);
}

static size_t cache_index(u64 ip)
{
	return hash_integer(ip) >> (64 - CACHE_BITS);
}

void resolver_prefetch(const struct resolver *resolver, u64 ip)
{
	const struct cached_location *cached = &resolver->cache[cache_index(ip)];

	__builtin_prefetch(&cached->ip);
	__builtin_prefetch(&cached->spot);
}

/* JIT code differs between processes that share their maps, and over time. */
static bool is_stale(const struct resolver *resolver, const struct binary_location *spot)
{
	const struct dso *dso = spot->location.dso;

	return dso->kind == DSO_JIT &&
	       (dso != &resolver->view->jit->dso || !location_exists_at(spot, resolver->time));
}

/* Valid until the next call. */
static inline struct cached_location *look_up(struct resolver *resolver, enum address_space space,
					      u64 ip)
{
	const struct thread_view *view = resolver->view;
	struct cached_location *cached = &resolver->cache[cache_index(ip)];
	const struct map_tree *maps = space == SPACE_USER   ? view->user_maps :
				      space == SPACE_KERNEL ? view->kernel_maps :
							      NULL;

	if (cached->ip != ip || cached->maps != maps || !maps ||
	    (view->jit && is_stale(resolver, cached->spot)))
		*cached =
			(struct cached_location){ ip, maps,
						  find_location(resolver, space, maps, ip), NULL };
	return cached;
}

static inline struct binary_location *locate(struct resolver *resolver, enum address_space space,
					     u64 ip)
{
	return look_up(resolver, space, ip)->spot;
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
	return &locate(resolver, space_of_sample(view, sample), sample->ip)->location;
}

const struct location *resolver_locate_address(struct resolver *resolver,
					       const struct thread_view *view, u64 address,
					       u64 time)
{
	resolver->view = view;
	resolver->time = time;
	return &locate(resolver, space_of_address(view, address), address)->location;
}

/* False if the stack is full. */
static inline bool add_frame(struct resolver *resolver, const struct binary_location *spot, u64 ip,
			     u32 past)
{
	if (resolver->nr_frames == STACK_MAX_FRAMES)
		return false;
	if (spot->location.dso->kind != DSO_AGENT)
		resolver->frames[resolver->nr_frames++] =
			(struct frame){ &spot->location, ip, past };
	return true;
}

/*
 * The byte before a return address is in the call, even if that ends its function.
 * But a signal handler returns to the start of a function that never called it.
 */
static bool add_caller(struct resolver *resolver, u64 ip)
{
	const struct binary_location *call = locate(resolver, SPACE_USER, ip - 1);

	if (location_symbol(&call->location))
		return add_frame(resolver, call, ip, 1);
	return add_frame(resolver, locate(resolver, SPACE_USER, ip), ip, 0);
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
			return (i == first_user || !location_in_c_runtime(location)) &&
			       cfi_rule(binary_location_of(location))->kind == UNWIND_CALL;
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
	size_t limit = attr->perf.sample_max_stack ?: DEFAULT_MAX_CHAIN;

	for (size_t i = 0; i < sample->nr_callchain; i++) {
		u64 ip = sample->callchain[i];
		bool fits;

		if (ip == CONTEXT_USER_DEFERRED) {
			if (kernel_only)
				break;
			if (i + 2 >= sample->nr_callchain ||
			    sample->callchain[i + 1] != PERF_CONTEXT_USER)
				return STACK_NEVER_CAME;
			limit = nr + MAX_DEFERRED_CHAIN;
		}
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
			fits = add_frame(resolver, locate(resolver, space, ip), ip, 0);
		}
		if (!fits)
			return STACK_TOO_DEEP;
	}
	if (nr == limit)
		return STACK_TOO_DEEP;
	return lacks_frame_pointer(resolver, first_user) ? STACK_NO_FRAME_POINTER : STACK_WHOLE;
}

static bool is_function_entry(const struct binary_location *spot)
{
	const struct symbol *symbol = location_symbol(&spot->location);

	return symbol && symbol->start == spot->location.address;
}

/* A step out of @callee counts only if it ends after a call, or where a signal handler does. */
static enum unwind_result check_step(struct resolver *resolver, const struct unwinder *unwinder,
				     const struct binary_location *callee,
				     enum unwind_result result)
{
	struct binary_location *caller;

	if (result != UNWIND_STEPPED)
		return result;
	caller = locate(resolver, SPACE_USER, unwinder->regs[unwinder->abi->ip] - 1);
	return derived_may_call(&caller->location, &callee->location, unwinder->abi) ||
			       cfi_rule(caller)->kind == UNWIND_SIGNAL ?
		       UNWIND_STEPPED :
		       UNWIND_FAILED;
}

/*
 * A binary's rule does not know of inline assembly that moves the stack pointer. Such code calls
 * nothing, so the doubt ends with the frame that was interrupted.
 */
static enum unwind_result step_in_doubt(struct resolver *resolver, struct unwinder *unwinder,
					struct binary_location *spot,
					const struct unwind_rule *rule)
{
	struct unwinder other = *unwinder;
	enum unwind_result result = unwinder_step(unwinder, rule), other_result;
	unsigned int sp = unwinder->abi->sp;

	if (check_step(resolver, unwinder, spot, result) != UNWIND_FAILED)
		return result;
	rule = derived_rule(spot, unwinder->abi);
	if (rule->kind != UNWIND_CALL)
		return rule->kind == UNWIND_NONE ? result : UNWIND_FAILED;
	other_result = unwinder_step(&other, rule);
	/* Both agree, so something other than a call left the address, as makecontext() does. */
	if (result == UNWIND_STEPPED && other_result == result &&
	    other.regs[sp] == unwinder->regs[sp])
		return result;
	*unwinder = other;
	return check_step(resolver, unwinder, spot, other_result);
}

static enum unwind_result step_without_rule(struct resolver *resolver, struct unwinder *unwinder,
					    const struct binary_location *spot, bool is_at_entry)
{
	enum dso_kind kind = spot->location.dso->kind;
	enum unwind_result result = is_at_entry ? unwinder->abi->step_from_entry(unwinder) :
						  unwinder->abi->step_by_frame_pointer(unwinder);

	/* Compiled code without a rule may well use the register for something else. */
	if (result != UNWIND_STEPPED && kind == DSO_FILE && !is_at_entry)
		return UNWIND_FAILED;
	/* The agent is known to keep its frame pointer. */
	return kind == DSO_AGENT ? result : check_step(resolver, unwinder, spot, result);
}

static enum unwind_result step_derived(struct resolver *resolver, struct unwinder *unwinder,
				       const struct binary_location *spot,
				       const struct unwind_rule *rule)
{
	if (rule->kind == UNWIND_LOST)
		return UNWIND_FAILED;
	return check_step(resolver, unwinder, spot, unwinder_step(unwinder, rule));
}

/* A runtime may have a subroutine build the frame, which the code then does not show. */
static enum unwind_result step_in_jit(struct resolver *resolver, struct unwinder *unwinder,
				      const struct binary_location *spot,
				      const struct unwind_rule *rule)
{
	struct unwinder before = *unwinder;
	enum unwind_result result = step_derived(resolver, unwinder, spot, rule);

	if (result != UNWIND_FAILED)
		return result;
	*unwinder = before;
	return step_without_rule(resolver, unwinder, spot, false);
}

static inline enum unwind_result step_out(struct resolver *resolver, struct unwinder *unwinder,
					  struct binary_location *spot,
					  const struct unwind_rule *rule, bool interrupted)
{
	if (rule->kind == UNWIND_NONE || rule->kind == UNWIND_PLT)
		return step_without_rule(
			resolver, unwinder, spot,
			interrupted && (rule->kind == UNWIND_PLT || is_function_entry(spot)));
	if (rule->is_derived && spot->location.dso->kind == DSO_JIT)
		return step_in_jit(resolver, unwinder, spot, rule);
	if (rule->is_derived)
		return step_derived(resolver, unwinder, spot, rule);
	if (interrupted && rule->kind == UNWIND_CALL)
		return step_in_doubt(resolver, unwinder, spot, rule);
	return unwinder_step(unwinder, rule);
}

static enum stack_end add_unwound(struct resolver *resolver, struct unwinder *unwinder)
{
	static const enum stack_end ends[] = {
		[UNWIND_OFF_THE_DUMP] = STACK_DUMP_TOO_SMALL,
		[UNWIND_OUT_OF_REACH] = STACK_OUT_OF_REACH,
		[UNWIND_FAILED] = STACK_NO_UNWIND_INFO,
	};
	const u64 *ip = &unwinder->regs[unwinder->abi->ip];
	size_t room = STACK_MAX_FRAMES - resolver->nr_frames;
	bool interrupted = true;

	for (size_t depth = 0; depth < room; depth++) {
		u64 address = *ip - !interrupted;
		struct cached_location *cached = look_up(resolver, SPACE_USER, address);
		const struct unwind_rule *rule =
			cached->rule ?:
				(cached->rule = derived_best_rule(cached->spot, unwinder->abi));
		struct binary_location *spot = cached->spot;
		enum unwind_result result;

		if (rule->kind == UNWIND_CALL)
			resolver->frames[resolver->nr_frames++] =
				(struct frame){ &spot->location, address, 0 };
		else if (rule->kind == UNWIND_SIGNAL)
			add_frame(resolver, locate(resolver, SPACE_USER, *ip), *ip, 0);
		else if (!depth || spot->location.dso->kind != DSO_UNKNOWN)
			add_frame(resolver, spot, address, 0);
		else /* No code is there, so the last step was a wrong guess. */
			return STACK_NO_UNWIND_INFO;

		if (rule->kind == UNWIND_OUTERMOST)
			return STACK_WHOLE;
		result = step_out(resolver, unwinder, spot, rule, interrupted);
		if (result != UNWIND_STEPPED)
			return ends[result];
		if (!*ip)
			return rule->kind == UNWIND_CALL ? STACK_WHOLE : STACK_NO_UNWIND_INFO;
		interrupted = rule->kind == UNWIND_SIGNAL;
	}
	return STACK_TOO_DEEP;
}

/* A dump that the kernel ended early, at a page that it could not read, was not too small. */
static enum stack_end blame_dump(const struct unwinder *unwinder, const struct event_attr *attr,
				 enum stack_end end)
{
	size_t size = unwinder->dump.size;
	bool ended_early = size < attr->perf.sample_stack_user &&
			   !((unwinder->dump_start + size) % SMALLEST_PAGE);

	return (end != STACK_WHOLE && !size && !unwinder->far.reach) ||
			       (end == STACK_DUMP_TOO_SMALL && ended_early) ?
		       STACK_UNREADABLE :
		       end;
}

struct stack resolver_stack(struct resolver *resolver, const struct thread_view *view,
			    const struct event_attr *attr, const struct sample *sample)
{
	bool has_dump = attr->perf.sample_type & PERF_SAMPLE_STACK_USER && sample->user_regs.abi;
	const struct arch *arch = resolver->machine->context.arch;
	struct unwinder unwinder;
	bool can_unwind = has_dump && unwinder_init(&unwinder, arch, sample);
	enum stack_end end;

	resolver->view = view;
	resolver->time = sample->time;
	resolver->nr_frames = 0;
	end = add_call_chain(resolver, attr, sample, can_unwind);
	if (!resolver->nr_frames && (!can_unwind || !sample_in_user_mode(sample)))
		resolver->frames[resolver->nr_frames++] =
			(struct frame){ resolver_locate(resolver, view, sample), sample->ip, 0 };
	if (can_unwind)
		end = blame_dump(&unwinder, attr, add_unwound(resolver, &unwinder)) ?: end;
	else if (has_dump && attr->perf.exclude_callchain_user)
		end = arch->abis ? STACK_NO_UNWIND_INFO : STACK_NO_UNWINDER;
	/* It ran in the agent, and nothing else is known. */
	if (!resolver->nr_frames)
		add_frame(resolver, locate(resolver, SPACE_OTHER, sample->ip), sample->ip, 0);
	resolver->stack_ends[end]++;
	return (struct stack){ resolver->frames, resolver->nr_frames, end };
}

struct python_place resolver_python(struct resolver *resolver, const struct sample *sample)
{
	return python_find_place(&resolver->python, sample->python);
}

struct stack resolver_weave(struct resolver *resolver, struct stack native,
			    const struct sample *sample)
{
	const struct stack woven = python_weave(&resolver->python, native, sample->python);

	resolver->stack_ends[native.end]--;
	resolver->stack_ends[woven.end]++;
	return woven;
}
