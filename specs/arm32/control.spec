# Branches, calls and frames. A label's reach counts from the start of the instruction, and `pc` reads as 8 past that.

immediate branch_reach = -0x1FF_FFF8..0x200_0004 if value & 3 == 0

inst B(target: label(branch_reach))
  asm    "b {target}"
  bits   1110 1010 (target - 8 >> 2):s24
  grows  B_FAR
  serves jump

inst B_IF(c: cc, target: label(branch_reach))
  asm     "b{c} {target}"
  bits    c:4 1010 (target - 8 >> 2):s24
  grows   B_IF_FAR
  inverts c ^ 1
  select  branch(c)

## No register is free, so the target's address is made in `r0` and goes to `pc` by way of the stack.
format far_branch(distance)
  [0xE92D_0003:32]
  halfword(always, 0, 0, (distance - 20)[15:0])
  halfword(always, 1, 0, (distance - 20)[31:16])
  [0xE08F_0000:32] [0xE58D_0004:32] [0xE8BD_8001:32]

fn far_branch_text(target) =
  "push \{r0, r1\}\n\tmovw r0, #:lower16:({target}-(.+16))\n\tmovt r0, #:upper16:({target}-(.+12))\n\tadd r0, pc, r0\n\tstr r0, [sp, #4]\n\tpop \{r0, pc\}"

inst B_FAR(target: label(simm32))
  asm    far_branch_text(target)
  bytes  far_branch(target)

inst B_IF_FAR(c: cc, target: label(simm32))
  asm    "b{c} .+8\n\tb .+28\n\t{far_branch_text(target)}"
  bytes  [c:4 1010 0:24] [1110 1010 5:24] far_branch(target - 8)

inst BX(target: core)
  asm    "bx {target}"
  bits   0xE12_FFF1:28 target:4
  select indirect_branch(target)

inst JUMP_TO_SUM(a: core, b: core)
  select indirect_branch(add(a, b))
  sequence
    ALU<add>(pc, a, b)

inst BL(callee: symbol)
  asm    "bl {callee}"
  bytes  call24(callee, -8) [0xEB00_0000:32]
  calls

inst BLX(callee: core)
  asm    "blx {callee}"
  bits   0xE12_FFF3:28 callee:4
  calls
  select call_to(callee)

inst TAIL_CALL(callee: symbol)
  asm    "b {callee}"
  bytes  jump24(callee, -8) [0xEA00_0000:32]
  returns

## What the epilogue leaves alone.
class tail_call_gpr = r0 | r1 | r2 | r3 | r12

inst TAIL_CALL_INDIRECT(callee: tail_call_gpr<i32>)
  returns
  select jump_to(callee)
  sequence
    BX(callee)

rule call_to(callee @ symbol()) if callee.offset == 0 => BL(callee)
rule jump_to(callee @ symbol()) if callee.offset == 0 => TAIL_CALL(callee)

inst RETURN()
  returns
  sequence
    BX(lr)

rule return_to_caller(_) => RETURN()

# Linux takes the first for an illegal instruction, and the second for a breakpoint.
inst UDF<number: 0xFDEE | 16>()
  asm    "udf #{number}"
  bits   1110 0111 1111 number[15:4] 1111 number[3:0]

rule trap() => UDF<0xFDEE>()
rule debug_trap() => UDF<16>()

# Assemblers encode a list of one register as a plain store or load.

inst PUSH(registers: list(core))
  asm    "push \{{registers}\}"
  bytes  if popcount(registers) == 1 { stepping(i32, 0, 1, ctz(registers), 13, -4) } else { [0xE92D:16 registers:16] }
  serves save: i32

inst POP(registers: list(core))
  asm    "pop \{{registers}\}"
  bytes  if popcount(registers) == 1 { stepping(i32, 1, 0, ctz(registers), 13, 4) } else { [0xE8BD:16 registers:16] }
  serves restore: i32

inst POP_AND_RETURN(registers: list(core))
  serves restore_and_return
  sequence
    POP(registers[13:0] | 1 << pc)

inst ADJUST_STACK(amount: simm32)
  serves adjust_stack
  sequence
    ADD_ANY(sp, sp, amount)

inst ALIGN_STACK(alignment: (2..0x4000_0000))
  serves align_stack
  sequence
    BFC(sp, alignment - 1)

immediate probe_interval = 16..0x1_0000 if popcount(value) == 1

inst PROBE_DOWN(inout bytes: core, interval: probe_interval)
  writes flags
  select probe_stack(bytes, interval)
  sequence
    B(test)
    again:
    ALU_IMM<sub>(sp, sp, interval); STORE<i32>([sp], bytes)
    test:
    ALU_FLAGS_IMM<sub>(bytes, bytes, interval); B_IF(cc.hi, again)
    ALU_IMM<add>(bytes, bytes, interval); ALU<sub>(sp, sp, bytes); LOAD<i32>(bytes, [sp])

## A function with a frame has saved `lr`, which is the scratch register.
inst PROBE_STACK(bytes: (0..0x7FFF_FFFF), interval: probe_interval)
  writes flags
  serves probe_stack
  sequence
    if bytes == 0 { LOAD<i32>(lr, [sp]) } else { ANY_CONSTANT(lr, bytes); PROBE_DOWN(lr, interval) }

inst FAR_JUMP(target: simm32)
  serves far_jump
  sequence
    LOAD<i32>(pc, [pc + -4]); WORD(target)

inst JUMP_THROUGH(place: simm32)
  serves jump_through
  sequence
    LOAD<i32>(r12, [pc + 0]); LOAD<i32>(pc, [r12]); WORD(place)

rule caller_frame(frame) => load<word>(frame)
rule return_address(frame) => load<word>(add(frame, 4))
