/*
 * Runs generated code until the recorder has had time to read it, and prints where each function
 * is.
 *
 * usage: generated anon|memfd|fork	one function
 *        generated replaced		one, and then a longer one that starts before it
 *        generated shortened		one, and then a shorter one at the same address
 *        generated calling		one that only calls spin()
 *        generated long		one of 100 KB
 */
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "budget.h"

enum {
	SIZE = 1 << 20
};

/* Ends in a loop of "dec %edi; jnz", after @size bytes of "inc %eax" or "inc %ecx". */
static void generate_and_run(unsigned char *start, size_t size, unsigned char reg)
{
	for (size_t at = 0; at < size; at += 2)
		memcpy(start + at, (unsigned char[]){ 0xff, 0xc0 + reg }, 2);
	memcpy(start + size, (unsigned char[]){ 0xff, 0xcf, 0x75, 0xfc, 0xc3 }, 5);
	printf("%lx %zu\n", (unsigned long)start, size + 5);
	for_cpu_seconds(0.5)
		((void (*)(unsigned int))start)(1000000);
}

static void spin(void)
{
	for_cpu_seconds(0.3) {
		unsigned int left = 1000000;

		asm volatile("1: dec %0; jnz 1b" : "+r"(left));
	}
}

/* It is "push %rax; call *%rdi; pop %rax; ret". */
static __attribute__((noinline)) int call_through(unsigned char *start)
{
	memcpy(start, (unsigned char[]){ 0x50, 0xff, 0xd7, 0x58, 0xc3 }, 5);
	((void (*)(void (*)(void)))start)(spin);
	__asm__ volatile(""); /* no tail call */
	return 0;
}

int main(int argc, char **argv)
{
	const char *mode = argc > 1 ? argv[1] : "anon";
	int fd = strcmp(mode, "memfd") ? -1 : memfd_create("code", 0), status;
	unsigned char *memory;

	if (fd >= 0 && ftruncate(fd, SIZE))
		return 1;
	memory = mmap(NULL, SIZE, PROT_READ | PROT_WRITE | PROT_EXEC,
		      fd < 0 ? MAP_PRIVATE | MAP_ANONYMOUS : MAP_SHARED, fd, 0);
	if (memory == MAP_FAILED)
		return 1;
	if (!strcmp(mode, "fork") && fork())
		return wait(&status) < 0 || status;
	if (!strcmp(mode, "calling"))
		return call_through(memory + 64);
	generate_and_run(memory + 64, strcmp(mode, "long") ? 20 : 100000, 0);
	if (!strcmp(mode, "replaced"))
		generate_and_run(memory + 32, 52, 1);
	if (!strcmp(mode, "shortened"))
		generate_and_run(memory + 64, 10, 1);
	return 0;
}
