/*
 * Which traps are worth a record. A library sends all its divisions through one instruction, so
 * the budget is for each stack that leads there, and each line of Python. Another interpreter has
 * the same stack for all its lines, so the budget also comes back with time.
 *
 * Threads share the table without a lock. A race costs a record, or adds one.
 */
#include "lib/base/clock.h"
#include "lib/capture/agent/agent.h"
#include "lib/capture/remote_memory.h"

enum {
	NR_ACCOUNTS = 4096,
	ACCOUNT_PROBES = 16,
	/* Of the stack, for telling callers apart. */
	STACK_REACH = 4096,
	STACK_CHUNK_WORDS = 64,
	MAX_RETURN_ADDRESSES = 24,
	/* Traps that are so far apart come from different work. */
	QUIET_TIME = 200 * NSEC_PER_USEC,
};

struct allowance {
	u32 at_once;
	u32 after_quiet; /* so many in all, if each further one ends a quiet time */
	u64 interval;	 /* then one more for each */
};

static const struct allowance of_stack = { 8, 64, 250 * NSEC_PER_MSEC };
/* Recursion has no end of stacks. */
static const struct allowance of_instruction = { 512, 512, 10 * NSEC_PER_MSEC };

static struct account {
	u64 key;
	u64 last_trap;
	u64 last_record;
	u32 records;
} accounts[NR_ACCOUNTS];

/* glibc 2.35's _dl_find_object(), which a signal handler may call. */
static int (*find_object)(void *address, u64 result[static 16]);

void trap_budget_init(void)
{
	find_object = dlsym(RTLD_DEFAULT, "_dl_find_object");
	dlerror();
}

static u64 mix(u64 hash, u64 value)
{
	hash = (hash ^ value) * UINT64_C(0x9e3779b97f4a7c15);
	return hash ^ hash >> 32;
}

/* Of the calling thread's innermost line and the user's own. */
static u64 hash_python_lines(void)
{
	struct python_request request;
	u64 hash = 0;
	u32 size;
	u8 *lines;

	if (!python_prepare(own_tid(), &request))
		return 0;
	lines = thread_stacks_room()->python_lines;
	python_read(&request, lines, PYTHON_LINE_SIZE, &size);
	for (u32 i = 0; i < size; i++)
		hash = mix(hash, lines[i]);
	return hash;
}

/* The words on the stack that point into some binary. */
static size_t find_addresses(u64 sp, struct iovec ret[MAX_RETURN_ADDRESSES])
{
	u64 words[STACK_CHUNK_WORDS] = {}, object[16];
	size_t nr = 0, size = sizeof(words);
	const pid_t tid = own_tid();

	for (u64 at = sp; at < sp + STACK_REACH && size == sizeof(words); at += size) {
		size = remote_read(tid, at, words, sizeof(words));
		for (size_t i = 0; i < size / sizeof(u64); i++) {
			if (find_object((void *)words[i], object))
				continue;
			ret[nr++] =
				(struct iovec){ (u8 *)words[i] - HOST_CALL_SIZE, HOST_CALL_SIZE };
			if (nr == MAX_RETURN_ADDRESSES)
				return nr;
		}
	}
	return nr;
}

/* There is no unwinder here, so this goes by the words that may be return addresses. */
static __attribute__((noinline)) u64 hash_stack(u64 sp)
{
	struct iovec from[MAX_RETURN_ADDRESSES] = {}, to[MAX_RETURN_ADDRESSES];
	u8 code[MAX_RETURN_ADDRESSES][HOST_CALL_SIZE];
	u64 hash = 1;
	size_t nr;

	if (!find_object)
		return sp;
	nr = find_addresses(sp, from);
	for (size_t i = 0; i < nr; i++)
		to[i] = (struct iovec){ code[i], HOST_CALL_SIZE };
	nr = remote_read_spans(own_tid(), from, to, nr) / HOST_CALL_SIZE;
	for (size_t i = 0; i < nr; i++) {
		if (host_may_end_with_call(code[i]))
			hash = mix(hash, (uintptr_t)from[i].iov_base);
	}
	return hash;
}

/* A full table gives up the account that has been idle for longest. */
static struct account *account_for(u64 key)
{
	struct account *idlest = &accounts[key % NR_ACCOUNTS];

	for (u32 probe = 0; probe < ACCOUNT_PROBES; probe++) {
		struct account *account = &accounts[(key + probe) % NR_ACCOUNTS];

		if (account->key == key)
			return account;
		if (account->last_trap < idlest->last_trap)
			idlest = account;
	}
	*idlest = (struct account){ .key = key };
	return idlest;
}

static bool spend(u64 key, const struct allowance *allowance, u64 now, bool saw_all)
{
	struct account *account = account_for(key);
	bool was_quiet = saw_all && now > account->last_trap + QUIET_TIME;

	account->last_trap = now;
	if (account->records >= (was_quiet ? allowance->after_quiet : allowance->at_once) &&
	    now < account->last_record + allowance->interval)
		return false;
	account->records++;
	account->last_record = now;
	return true;
}

bool trap_budget_spend(const ucontext_t *context, bool saw_all)
{
	const u64 instruction = mix(0, host_frame_ip(context)), now = sampler_now();
	const u64 stack = mix(hash_stack(host_frame_sp(context)), hash_python_lines());

	return spend(mix(instruction, stack), &of_stack, now, saw_all) &&
	       spend(instruction, &of_instruction, now, saw_all);
}
