# Directives and expressions, for x86-64.
	.file "directives.s"
	.set width, 4
	.equ twice, width * 2
	count = 0

	.macro entry name:req, size=width, rest:vararg
	.globl \name
	.type \name, @object
\name\():
	.fill \size, 1, count
	.ifnb \rest
	.byte \rest
	.endif
	.size \name, . - \name
	count = count + 1
	.endm

	.macro countdown n
	.if \n == 0
	.exitm
	.endif
.Lstep\@: .byte \n
	countdown (\n - 1)
	.endm

	.data
	entry first
	entry second 2
	entry third, 1, 7, 8, 9
	entry size=3, name=fourth
	countdown 3
	.irp value, 1, 2, twice
	.rept 2; .short \value; .endr
	.endr
	.irpc digit, 123
	.byte \digit
	.endr
	.ifdef missing
	.error "not reached"
	.elseif twice > 7 && !(width & 1)
	.ascii "yes\t\101\x42\"", "; # /* kept */"
	.else
	.err
	.endif
	.ifc a,a
	.asciz "same"
	.endif
	.byte 'a', '\n', -1, 0b101, 017, 1 + 2 * 3, 1 | 2 + 4, 7 / 2 % 2, 1 << 4 >> 1, ~0 ^ 3, 2 < 3 /* all ones */
	.balign 8, 0xEE
	.word 1
	.long later - first, external + 4, external - ., .data + 1
	.quad second, 0xFFFFFFFFFFFFFFFF, weak_alias
	.octa 0x0102030405060708090a0b0c0d0e0f10
	.float 1.5
	.double -2.5e3
	.uleb128 300, later - first
	.sleb128 -300, first - later
	.skip 200, 1
	.p2align 6, , 3
	.org . + 3, 9
later:	.zero 5000
	.byte 1
	.weakref weak_alias, perhaps
	.set other_name, second + 1
	.globl other_name, number
	.set number, 42
	.comm common, 24, 8
	.local own
	.comm own, 10, 4

	.section .rodata.str1.1, "aMS", @progbits, 1
.Ltext:	.string "merged"
	.pushsection .text.inline, "axG", @progbits, shared, comdat
	.weak shared
	.hidden shared
shared:	ret
	.popsection
	.section .tbss, "awT", @nobits
	.globl per_thread
per_thread: .zero 8
	.previous
	.string "more"

	.text
	.globl function
	.type function, @function
	.symver function, function@V1
function:
	.cfi_startproc
	.file 1 "one.c"
	.file 2 "folder/two.c"
	.loc 1 10 3
	PUSH %RBP
	.cfi_adjust_cfa_offset 8
	.cfi_rel_offset rbp, 0
	.loc 2 400 0 prologue_end
	mov %rsp, %rbp
	.cfi_def_cfa_register %rbp
	.cfi_remember_state
1:	jz 1f
	jnae 2f
	.fill 120, 1, 0x90
	.loc 1 9 1 is_stmt 0
	jmp 1b
1:	lea .Ltext(%rip), %rdi
	call puts@PLT
	call local
	jne external
	.cfi_undefined %rip
	.cfi_escape 0x2e, 0x10
2:	leave
	.cfi_restore_state
	ret
	.cfi_endproc
	.size function, . - function
local:	mov $later - first, %eax
	addq $first + 4, %rax
	movl $first, second + 2(%rip)
	movabs $first, %rax
	movl first(,%rax,8), %eax
	mov %fs:per_thread@tpoff, %rax
	mov per_thread@gottpoff(%rip), %rax
	mov external@GOTPCREL(%rip), %rax
	ret
