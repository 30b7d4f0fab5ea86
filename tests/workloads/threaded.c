/*
 * An interpreter in assembly, whose handlers are reached through a table and never return.
 * On top of its frame lies a stale return address, from a function that has ended.
 */
#include "budget.h"

__asm__(".text\n"
	".p2align 4\n"
	".type interpret, @function\n"
	"interpret: push %rbx; sub $24, %rsp; lea .Lhandlers(%rip), %rbx\n"
	"	lea .Lstale(%rip), %rax; mov %rax, (%rsp); jmp *(%rbx)\n"
	".p2align 4\n"
	".Lspin: mov $1000000, %ecx; 1: dec %ecx; jnz 1b; jmp *8(%rbx)\n"
	".p2align 4\n"
	".Lhalt: add $24, %rsp; pop %rbx; ret\n"
	".size interpret, . - interpret\n"
	".type ended, @function\n"
	"ended: .cfi_startproc; .cfi_undefined rip; call *%rax; .Lstale: ret; .cfi_endproc\n"
	".size ended, . - ended\n"
	".pushsection .data\n"
	".p2align 3\n"
	".Lhandlers: .quad .Lspin, .Lhalt\n"
	".popsection");

void interpret(void);

int main(void)
{
	for_cpu_seconds(0.1)
		interpret();
	return 0;
}
