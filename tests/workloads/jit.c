/*
 * A tiny JIT compiler: runs "first" and then "second" at one address.
 *
 * usage: jit map|dump	tells profilers by /tmp/perf-PID.map or by ./jit-PID.dump
 */
#include <elf.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#include "budget.h"

/* push %rbp; mov %rsp, %rbp; 1: dec %edi; jnz 1b; pop %rbp; ret */
static const char code[] = "\x55\x48\x89\xe5\xff\xcf\x75\xfc\x5d\xc3";

static void tell_jitdump(FILE *dump, const char *name, void *address, uint64_t index)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	fwrite((uint32_t[]){ 0, 56 + strlen(name) + 1 + sizeof(code) }, 8, 1, dump);
	fwrite((uint64_t[]){ now.tv_sec * 1000000000 + now.tv_nsec, 0, (uintptr_t)address,
			     (uintptr_t)address, sizeof(code), index },
	       48, 1, dump);
	fwrite(name, strlen(name) + 1, 1, dump);
	fwrite(code, sizeof(code), 1, dump);
}

static __attribute__((noinline)) void run(void (*function)(unsigned int))
{
	for_cpu_seconds(0.1)
		function(1000000);
}

int main(int argc, char **argv)
{
	void *memory = mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC,
			    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	int is_dump = argc > 1 && !strcmp(argv[1], "dump");
	const char *names[] = { "first", "second" };
	char path[64];
	FILE *file;

	snprintf(path, sizeof(path), is_dump ? "jit-%d.dump" : "/tmp/perf-%d.map", getpid());
	file = fopen(path, "w+");
	if (!file || memory == MAP_FAILED)
		return 1;
	puts(path);
	if (is_dump) {
		fwrite((uint32_t[]){ 0x4a695444, 1, 40, EM_X86_64, 0, getpid(), 0, 0, 0, 0 }, 40, 1,
		       file);
		if (mmap(NULL, 4096, PROT_READ | PROT_EXEC, MAP_PRIVATE, fileno(file), 0) ==
		    MAP_FAILED)
			return 1;
	}
	for (int i = 0; i < 2; i++) {
		memcpy(memory, code, sizeof(code));
		if (is_dump)
			tell_jitdump(file, names[i], memory, i);
		else
			fprintf(file, "%lx %zx %s\n", (uintptr_t)memory, sizeof(code), names[i]);
		run(memory);
	}
	return fclose(file);
}
