#include "lib/capture/ptrace/tracee_stub.h"

#include <stdlib.h>
#include <string.h>
#include <sys/ptrace.h>

#include "lib/base/proc.h"
#include "lib/capture/remote_memory.h"

/* The end of the vDSO's last page, which the kernel pads with zeros. */
struct padding {
	u64 margin[4]; /* the image itself ends with a few zeros */
	u64 code[HOST_STUB_SIZE / sizeof(u64)];
};

static u64 end_of_vdso(pid_t tid)
{
	__cleanup_buffer struct buffer text = {};
	const char *maps = proc_read(&text, tid, "maps"), *line = strstr(maps, "  [vdso]\n");

	if (!line)
		return 0;
	while (line > maps && line[-1] != '\n')
		line--;
	return strtoull(strchr(line, '-') + 1, NULL, 16);
}

u64 stub_install(pid_t tid)
{
	u64 end = end_of_vdso(tid), address = end - sizeof(host_stub);
	struct padding padding;

	if (!end ||
	    remote_read(tid, end - sizeof(padding), &padding, sizeof(padding)) != sizeof(padding))
		return 0;
	if (!memcmp(padding.code, host_stub, sizeof(host_stub)))
		return address;
	if (memcmp(&padding, &(struct padding){}, sizeof(padding)))
		return 0;

	/* As with a debugger's breakpoint, the process gets a copy of the page. */
	memcpy(padding.code, host_stub, sizeof(host_stub));
	for (size_t i = 0; i < ARRAY_SIZE(padding.code); i++) {
		if (ptrace(PTRACE_POKETEXT, tid, address + i * sizeof(u64), padding.code[i]))
			return 0;
	}
	return address;
}
