/* Elementary functions over arrays: from libmvec if the compiler vectorizes them, or from SLEEF. */
#include <math.h>
#include <time.h>

#define COUNT 4096

#ifdef SLEEF
#include <sleef.h>

#if defined(__AVX512F__)
#define FUNCTION_f(name) Sleef_##name##f16_u10
#define FUNCTION_(name) Sleef_##name##d8_u10
#define TYPE_f __m512
#define TYPE_ __m512d
#else
#define FUNCTION_f(name) Sleef_##name##f8_u10
#define FUNCTION_(name) Sleef_##name##d4_u10
#define TYPE_f __m256
#define TYPE_ __m256d
#endif
#else
#define FUNCTION_f(name) name##f
#define FUNCTION_(name) name
#define TYPE_f float
#define TYPE_ double
#endif

float in_f[COUNT] __attribute__((aligned(64))), out_f[COUNT] __attribute__((aligned(64)));
double in_[COUNT] __attribute__((aligned(64))), out_[COUNT] __attribute__((aligned(64)));

#define APPLY(name, suffix)                                                            \
	for (unsigned int i = 0; i < sizeof(in_##suffix) / sizeof(TYPE_##suffix); i++) \
	((TYPE_##suffix *)out_##suffix)[i] =                                           \
		FUNCTION_##suffix(name)(((TYPE_##suffix *)in_##suffix)[i])

#define APPLY_BOTH(name)                           \
	do {                                       \
		APPLY(name, f);                    \
		APPLY(name, );                     \
		__asm__ volatile("" ::: "memory"); \
	} while (0)

int main(void)
{
	for (int i = 0; i < COUNT; i++)
		in_[i] = in_f[i] = 0.01f + (float)(i * 37 % COUNT) / 500;
	while (clock() < CLOCKS_PER_SEC * 3 / 2) {
		APPLY_BOTH(exp);
		APPLY_BOTH(log);
		APPLY_BOTH(sin);
		APPLY_BOTH(atan);
		APPLY_BOTH(tanh);
		APPLY_BOTH(erf);
	}
	return 0;
}
