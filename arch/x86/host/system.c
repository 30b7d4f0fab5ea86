/* What is particular to Linux on x86-64. */
#include "arch/host.h"

const struct host_system host_system = {
	.loader = "/lib64/ld-linux-x86-64.so.2",
	.kernel_end = UINT64_C(0xffffffffc0000000), /* where the modules' area starts */
	.min_signal_stack = 2048,
	.signal_frame_size = 4096,
	.cpu_name_key = "model name",
	.cpu_id_keys = { "vendor_id", "cpu family", "model", "stepping" },
	.cpu_flags_key = "flags",
};
