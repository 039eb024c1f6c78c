# How people spell x86-64 instructions, in both dialects.
	mov $1, %al; mov $0xFFFFFFFF, %eax; mov $-1, %rax; mov $0x123456789, %rcx; movabs $1, %rdx
	mov %ah, (%rdi); movzbl %bh, %esi; xchg %ah, %ah; movzx %al, %r9w; movsx %ax, %rax; movsxd %eax, %rbx
	add $0xFF, %al; and $~0x80000000, %eax; cmp %eax, (%rbx); test (%rbx), %cl; imul $10, %eax
	lea (%rax,%rbx), %rcx; lea 8(,%rax,4), %ecx; lea (1+2)*4(%rax), %eax; lea (%eax,%ebx), %ecx; lea 0(%rip), %rax
	leal 0xd76aa478(%eax,%r10d,1), %eax
	sal %eax; shrq $1, (%rax); rcl %cl, %bx; shld %eax, %ebx; btsl $3, 4(%rsp); neg %r8b; incl (%rax)
	setz %al; setnae (%rax); cmovnz %eax, %ebx; cmovl (%rax), %rbx; cmovpo %ax, %bx
	lock; xadd %eax, (%rdi); lock incq (%rax); lock cmpxchg %rcx, (%rdx); rep stosq; repne scasb; rep; nop
	mov %fs:0x28, %rax; mov %rax, %gs:8(%rbx,%rcx); push $1; push (%rax); pop %r12; pushf; jmp *%rax; call *8(%rax)
	cqo; cdqe; int $3; int $0x80; in %dx, %al; outb %al, $0x80; xgetbv; cpuid; rdrand %rax; mov %cr3, %rax
	fld %st(1); fxch; faddp; fsubp; fsubrp %st, %st(2); fmul %st(2); fstp %st; fnstsw %ax; fildq (%rax); fimull (%rax)
	cvtsi2sd %rax, %xmm0; movq %xmm1, %rax; stmxcsr -4(%rsp)
	.intel_syntax noprefix
	mov eax, 1; mov rax, qword ptr [rbx + 8*rcx - 16]; mov BYTE PTR [rax], 'x'; mov eax, [rbx][rcx*2]; mov eax, 4[rsp]
	lea rax, [rcx + rsp]; lea rax, [rip + symbol + 4]; mov eax, offset symbol; mov rax, qword ptr fs:[0]
	movzx eax, word ptr [rdi]; movsx rax, byte ptr [rdi]; movsxd rax, dword ptr [rdi]; movzx eax, ah
	add dword ptr [rax], 1 + 2; shl rax, cl; imul eax, ebx, 3; xchg rax, r8; test al, 1; inc word ptr [rax]
	lock cmpxchg16b xmmword ptr [rdi]; lock xadd [rdi], eax; rep movsb; rep stosd; push 7; push qword ptr [rax]
2:	jnz 2b; jmp rax; call qword ptr [rax + 8]; call symbol; ret 8; out dx, al; cdq
	fld qword ptr [rax]; fstp tbyte ptr [rax]; fild word ptr [rax]; fsubp st(1), st; fdiv st, st(2); fnstcw word ptr [rsp]
	cvtsi2sd xmm0, dword ptr [rax]; movsd xmm0, qword ptr [rax]; movsd
	.att_syntax
	ret
