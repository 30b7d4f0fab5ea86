/*
 * Rings as a kernel with a PMU would fill them, written from the ABI's tables
 * and not with xperf's codec. The basic general registers are real. The rest are:
 *
 *	vector register R, qword Q	0xBB0000000000RRQQ
 *	mask register R			0xBB00000000ff00RR
 *	R16-R31 and SSP, as bit N	0xBB00000000ee00NN
 *
 * where BB is 0x11 in the intr block and 0x22 in the user block.
 */
#include <err.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "tests/double/double.h"

#define INTR_TAG (UINT64_C(0x11) << 56)
#define USER_TAG (UINT64_C(0x22) << 56)

enum {
	MAX_RINGS = 4096,
	MAX_EVENTS = 4096,
	MAX_RECORD_WORDS = 8192,
	ABI_SIMD = 4,
	IP_BIT = 8,
};

struct shadow {
	struct perf_event_mmap_page *real;
	struct perf_event_mmap_page *fake;
	size_t size;
};

struct rewritten_event {
	u64 id;
	struct wire_attr attr;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct shadow shadows[MAX_RINGS];
static size_t nr_shadows;
static struct rewritten_event events[MAX_EVENTS];
static size_t nr_events;

/* A record on its way, in words. */
struct copy {
	const u64 *from;
	u64 *to;
};

static void copy_words(struct copy *copy, size_t count)
{
	while (count--)
		*copy->to++ = *copy->from++;
}

static u64 vector_word(u64 tag, unsigned int reg, unsigned int qword)
{
	return tag | reg << 8 | qword;
}

static void write_simd(struct copy *copy, const struct wire_attr *attr, u64 tag, u64 vectors,
		       u32 preds)
{
	bool only_xmm = double_machine()->features & DUMPS_ONLY_XMM;
	unsigned int nr_vectors = count_bits(only_xmm ? vectors & 0xffff : vectors);
	unsigned int qwords = only_xmm ? 2 : attr->vec_qwords;

	*copy->to++ = nr_vectors;
	*copy->to++ = qwords;
	*copy->to++ = count_bits(preds);
	*copy->to++ = attr->pred_qwords;
	for (unsigned int reg = 0; reg < nr_vectors; reg++) {
		/* Below ZMM width there is no state for registers 16-31. */
		for (unsigned int qword = 0; qword < qwords; qword++)
			*copy->to++ = reg < 16 || qwords == 8 ? vector_word(tag, reg, qword) : 0;
	}
	for_each_bit(reg, preds)
		*copy->to++ = tag | 0xff0000 | reg;
}

static void rewrite_regs(struct copy *copy, const struct wire_attr *attr, u64 tag, u64 mask,
			 u64 vectors, u32 preds)
{
	u64 abi = *copy->from++;

	*copy->to++ = abi && attr->simd_enabled ? abi | ABI_SIMD : abi;
	if (!abi)
		return;
	for_each_bit(bit, mask | BIT(IP_BIT)) {
		if (!(mask & BIT(bit)))
			copy->from++;
		else if (BASIC_GPRS & BIT(bit))
			copy_words(copy, 1);
		else if (attr->simd_enabled)
			*copy->to++ = tag | 0xee0000 | bit;
		else
			*copy->to++ = vector_word(tag, (bit - 32) / 2, bit % 2);
	}
	if (attr->simd_enabled)
		write_simd(copy, attr, tag, vectors, preds);
}

static void rewrite_sample(const struct wire_attr *attr, const u64 *record, u64 *out)
{
	const u64 one_word_fields = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID |
				    PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR | PERF_SAMPLE_ID |
				    PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU | PERF_SAMPLE_PERIOD;
	u64 type = attr->perf.sample_type;
	struct copy copy = { record, out };
	struct perf_event_header header;

	copy_words(&copy, 1 + count_bits(type & one_word_fields));
	if (type & PERF_SAMPLE_CALLCHAIN)
		copy_words(&copy, 1 + *copy.from);
	if (type & PERF_SAMPLE_REGS_USER)
		rewrite_regs(&copy, attr, USER_TAG, attr->perf.sample_regs_user, attr->vec_user,
			     attr->pred_user);
	if (type & PERF_SAMPLE_STACK_USER)
		copy_words(&copy, *copy.from ? 2 + *copy.from / 8 : 1);
	if (type & PERF_SAMPLE_REGS_INTR)
		rewrite_regs(&copy, attr, INTR_TAG, attr->perf.sample_regs_intr, attr->vec_intr,
			     attr->pred_intr);

	memcpy(&header, record, sizeof(header));
	header.size = (copy.to - out) * sizeof(u64);
	header.misc |= attr->perf.precise_ip >= 2 ? PERF_RECORD_MISC_EXACT_IP : 0;
	memcpy(out, &header, sizeof(header));
}

static struct perf_event_header header_of(const u64 *record)
{
	struct perf_event_header header;

	memcpy(&header, record, sizeof(header));
	return header;
}

/* xperf opens every event with PERF_SAMPLE_IDENTIFIER. */
static const u64 *rewrite(const u64 *record)
{
	static u64 out[2 * MAX_RECORD_WORDS];

	for (size_t i = 0; header_of(record).type == PERF_RECORD_SAMPLE && i < nr_events; i++) {
		if (events[i].id == record[1]) {
			rewrite_sample(&events[i].attr, record, out);
			return out;
		}
	}
	return record;
}

static u64 *word_at(const struct shadow *shadow, struct perf_event_mmap_page *ring, u64 position)
{
	return (u64 *)((u8 *)ring + getpagesize() + position % (shadow->size - getpagesize()));
}

static void pump(const struct shadow *shadow)
{
	struct perf_event_mmap_page *real = shadow->real, *fake = shadow->fake;
	static u64 record[MAX_RECORD_WORDS];

	while (real->data_tail < __atomic_load_n(&real->data_head, __ATOMIC_ACQUIRE)) {
		size_t size = header_of(word_at(shadow, real, real->data_tail)).size, new_size;
		u64 used = fake->data_head - __atomic_load_n(&fake->data_tail, __ATOMIC_ACQUIRE);
		const u64 *rewritten;

		for (size_t at = 0; at < size; at += 8)
			record[at / 8] = *word_at(shadow, real, real->data_tail + at);
		rewritten = rewrite(record);
		new_size = header_of(rewritten).size;
		if (used + new_size > shadow->size - getpagesize())
			return;
		for (size_t at = 0; at < new_size; at += 8)
			*word_at(shadow, fake, fake->data_head + at) = rewritten[at / 8];
		__atomic_store_n(&fake->data_head, fake->data_head + new_size, __ATOMIC_RELEASE);
		__atomic_store_n(&real->data_tail, real->data_tail + size, __ATOMIC_RELEASE);
	}
}

void ring_flush(void)
{
	pthread_mutex_lock(&lock);
	for (size_t i = 0; i < nr_shadows; i++)
		pump(&shadows[i]);
	pthread_mutex_unlock(&lock);
}

static void *keep_pumping(void *unused)
{
	while (!usleep(1000))
		ring_flush();
	return unused;
}

/* Signals are for xperf's own threads. */
static void start_pump(void)
{
	sigset_t all, previous;
	pthread_t thread;

	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &previous);
	if (pthread_create(&thread, NULL, keep_pumping, NULL))
		errx(99, "cannot start the pump");
	pthread_detach(thread);
	pthread_sigmask(SIG_SETMASK, &previous, NULL);
}

void ring_rewrite_event(u64 id, const struct wire_attr *attr)
{
	if (nr_events == MAX_EVENTS)
		errx(99, "too many events");
	pthread_mutex_lock(&lock);
	events[nr_events++] = (struct rewritten_event){ id, *attr };
	pthread_mutex_unlock(&lock);
}

struct perf_event_mmap_page *ring_shadow(struct perf_event_mmap_page *real, size_t size)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	void *fake = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);

	if (fake == MAP_FAILED || nr_shadows == MAX_RINGS)
		errx(99, "too many rings");
	pthread_once(&once, start_pump);
	pthread_mutex_lock(&lock);
	shadows[nr_shadows++] = (struct shadow){ real, fake, size };
	pthread_mutex_unlock(&lock);
	return fake;
}

struct perf_event_mmap_page *ring_unshadow(struct perf_event_mmap_page *ring)
{
	pthread_mutex_lock(&lock);
	for (size_t i = 0; i < nr_shadows; i++) {
		if (shadows[i].fake == ring) {
			munmap(ring, shadows[i].size);
			ring = shadows[i].real;
			shadows[i] = shadows[--nr_shadows];
			break;
		}
	}
	pthread_mutex_unlock(&lock);
	return ring;
}
