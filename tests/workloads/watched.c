/* Writes 100 times to a known address, with the count in XMM7; then faults in 2000 pages. */
#include <stdint.h>
#include <sys/mman.h>

#define WATCHED ((void *)0x200000000)

enum {
	WRITES = 100,
	PAGES = 2000,
	PAGE_BYTES = 4096,
};

static __attribute__((noinline)) void write_watched(volatile uint64_t *word)
{
	for (uint64_t count = 1; count <= WRITES; count++)
		__asm__ volatile("movq %1, %%xmm7; movq %1, %0"
				 : "=m"(*word)
				 : "r"(count)
				 : "xmm7");
}

int main(void)
{
	char *memory = mmap(WATCHED, (size_t)(1 + PAGES) * PAGE_BYTES, PROT_READ | PROT_WRITE,
			    MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0);

	if (memory != WATCHED || madvise(memory, (size_t)(1 + PAGES) * PAGE_BYTES, MADV_NOHUGEPAGE))
		return 1;
	write_watched((volatile uint64_t *)memory);
	for (int page = 1; page <= PAGES; page++)
		((volatile char *)memory)[page * PAGE_BYTES] = 1;
	return 0;
}
