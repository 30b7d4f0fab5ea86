/* For ctypes, which releases the GIL: loops whose R12 says which line of Python they ran under. */
#include <pthread.h>
#include <stdint.h>

void spin(uint64_t line, uint64_t rounds);
void spin_in_worker(uint64_t rounds, void (*callback)(void));
void make_nan(void);
void multiply(int rounds, int are_denormal);

/* R12 is right in all of this function. */
static __attribute__((noinline, used)) void tagged_loop(uint64_t rounds)
{
	__asm__ volatile("1: dec %0; jnz 1b" : "+r"(rounds));
}

void spin(uint64_t line, uint64_t rounds)
{
	__asm__ volatile("mov %1, %%r12; call tagged_loop"
			 : "+D"(rounds)
			 : "r"(line)
			 : "r12", "cc");
}

struct work {
	uint64_t rounds;
	void (*callback)(void);
};

static void *work(void *argument)
{
	const struct work *job = argument;

	for (int i = 0; i < 10; i++) {
		spin(0, job->rounds);
		job->callback();
	}
	return NULL;
}

/* That thread has Python frames only during the callbacks. */
void spin_in_worker(uint64_t rounds, void (*callback)(void))
{
	struct work job = { rounds, callback };
	pthread_t thread;

	if (!pthread_create(&thread, NULL, work, &job))
		pthread_join(thread, NULL);
}

void make_nan(void)
{
	static volatile double zero, sink;

	sink = zero / zero;
	(void)sink;
}

void multiply(int rounds, int are_denormal)
{
	double value = are_denormal ? 1e-310 : 1.5;

	while (rounds--)
		__asm__ volatile(".rept 16; mulsd %1, %0; .endr" : "+x"(value) : "x"(1.0));
}
