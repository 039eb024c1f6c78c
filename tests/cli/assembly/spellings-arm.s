@ How people spell ARM instructions, and its unwind tables.
	.syntax unified
	.arch armv7-a
	.fpu vfpv3
	.arm
counter .req r4
	.globl function
	.type function, %function
function:
	.fnstart
	.save {fp, lr}
	push {fp, lr}
	.setfp fp, sp, #4
	add fp, sp, #4
	.vsave {d8-d9}
	vpush {d8-d9}
	.pad #24
	sub sp, #24
	ADDEQ R0, R1, #1; addscs counter, ip, sl, LSL #3; add r0, #-4; and r0, r1, #0xFFFFFF00; cmp r0, #-1
	mov r0, #0xFF000000; mov r0, #-2; mov r0, #0x1234; movs r0, r1, lsr #32; lsls r0, #2; asr r0, r1; neg r0, r1
	rrx r0, r1; teq r0, r1, ror r2; mul r0, r1; umlals r0, r1, r2, r3; ubfx r0, r1, 4, 8; bfc r0, #0, #32
	ldrne r0, [r1, #4]!; strb r0, [r1], #-1; ldr r0, [r1, -r2, lsl #2]; ldrsh r0, [r1], r2; ldrd r0, [r2, #8]!
	ldmia r0!, {r1, r3-r5}; stmfd sp!, {r0, r1}; popeq {r4, pc}; vldmia r0, {s0-s3}; vmovgt.f32 s0, #-1.5
	it eq
	moveq r0, r1
	dmb; dsb ishst; mrc p15, 0, r0, c13, c0, 3; mrs r0, cpsr; vmrs r0, fpscr; svc 0; uxtb r0, r1, ror #8 // comment
	movw r0, #:lower16:external; movt r0, #:upper16:external
	ldr r0, =0x12345678; ldr r1, =external + 4; ldr r2, =0x12345678
	adr r0, 1f; ldrb r0, 1f; bhs 1f; blne external; bl external; bne external; bxlt lr
1:	.word external(GOT_PREL), 1b - function
	.ltorg
	.fnend
	.size function, . - function
handled:
	.fnstart
	.save {r4, lr}
	push {r4, lr}
	.personality personality
	.handlerdata
	.long 1
	.fnend
leaf:	.fnstart
	.cantunwind
	bx lr
	.fnend
