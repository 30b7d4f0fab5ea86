/*
 * Three named threads. The filters of "early" and "late" fall into denormals, one after the other,
 * while "clean" never does, and flushes them to zero. All three also count, without vectors.
 *
 * usage: voices [healthy]
 */
#include <immintrin.h>
#include <pthread.h>
#include <time.h>

#define LOOP __attribute__((noinline))

struct voice {
	const char *name;
	double loud_seconds;
	double silent_seconds;
	pthread_t thread;
};

static double thread_seconds(void)
{
	struct timespec now;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static LOOP void filter(float level)
{
	__m128 state = _mm_set1_ps(level), gain = _mm_set1_ps(1);

	for (int i = 0; i < 20000; i++)
		__asm__ volatile(".rept 8; mulps %1, %0; .endr" : "+x"(state) : "x"(gain));
}

static LOOP void count(void)
{
	for (int i = 0; i < 400000; i++)
		__asm__ volatile("");
}

static LOOP void play(float level, double seconds)
{
	for (double end = thread_seconds() + seconds; thread_seconds() < end;) {
		filter(level);
		count();
	}
}

static void *sing(void *argument)
{
	const struct voice *voice = argument;

	pthread_setname_np(pthread_self(), voice->name);
	if (!voice->silent_seconds)
		_MM_SET_FLUSH_ZERO_MODE(_MM_FLUSH_ZERO_ON);
	play(0.5f, voice->loud_seconds);
	play(1e-41f, voice->silent_seconds);
	return NULL;
}

int main(int argc, char **argv)
{
	struct voice voices[] = {
		{ .name = "early", .loud_seconds = 0.1, .silent_seconds = 0.3 },
		{ .name = "late", .loud_seconds = 0.25, .silent_seconds = 0.15 },
		{ .name = "clean", .loud_seconds = 0.4 },
	};

	(void)argv;
	for (int i = 0; i < 3; i++) {
		if (argc > 1)
			voices[i].silent_seconds = 0;
		if (pthread_create(&voices[i].thread, NULL, sing, &voices[i]))
			return 1;
	}
	for (int i = 0; i < 3; i++)
		pthread_join(voices[i].thread, NULL);
	return 0;
}
