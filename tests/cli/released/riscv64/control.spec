# Jumps, calls and frames. A label's reach counts from the start of the instruction.

immediate anywhere = -0x7FFF_0000..0x7FFF_0000

fn long_jump_text(target) = "1:\tauipc t1, %pcrel_hi({target})\n\tjr %pcrel_lo(1b)(t1)"

format long_jump(distance)
  auipc(upper(distance), t1) jalr(lower(distance), t1, 0)

inst J(target: label(-0x10_0000..0xF_FFFC))
  asm    "j {target}"
  bytes  j_type(target, 0)
  grows  J_ANYWHERE
  serves jump

inst J_ANYWHERE(target: label(anywhere))
  asm    long_jump_text(target)
  bytes  long_jump(target)

inst JR(target: gpr<word>)
  asm    "jr {target}"
  bytes  jalr(0, target, 0)
  select indirect_branch(target)

## Assemblers take no offset after `call` and `tail`.
fn call_text(s, mnemonic, base, link) =
  if s.offset == 0 { "{mnemonic} {s}" } else { ".reloc ., R_RISCV_CALL_PLT, {s}\n\tauipc {base}, 0\n\tjalr {link}, 0({base})" }

inst CALL(callee: symbol)
  asm    call_text(callee, "call", ra, ra)
  bytes  plt(callee) auipc(0, ra) jalr(0, ra, ra)
  calls

inst CALL_INDIRECT(callee: gpr<word>)
  asm    "jalr {callee}"
  bytes  jalr(0, callee, ra)
  calls
  select call_to(callee)

inst TAIL_CALL(callee: symbol)
  asm    call_text(callee, "tail", t1, zero)
  bytes  plt(callee) long_jump(0)
  returns

## What the epilogue leaves alone, and no argument takes.
class tail_call_gpr = t3 | t4 | t5 | t6

inst TAIL_CALL_INDIRECT(callee: tail_call_gpr<word>)
  returns
  select jump_to(callee)
  sequence
    JR(callee)

rule call_to(callee @ symbol()) if callee.offset == 0 => CALL(callee)
rule jump_to(callee @ symbol()) if callee.offset == 0 => TAIL_CALL(callee)

inst RET()
  asm    "ret"
  bytes  jalr(0, ra, 0)
  returns

rule return_to_caller(_) => RET()

inst UNIMP()
  asm    "unimp"
  bits   0xC000_1073:32
  select trap()

inst EBREAK()
  asm    "ebreak"
  bits   0x0010_0073:32
  select debug_trap()

inst ADJUST_STACK(amount: simm32)
  serves adjust_stack
  sequence
    if amount in simm12 { ALU_IMM<add, i64>(sp, sp, amount) } else { LI(t1, amount); ALU<add, i64>(sp, sp, t1) }

inst ALIGN_STACK(alignment: (1..0x4000_0000))
  serves align_stack
  sequence
    if -alignment in simm12 { ALU_IMM<and, i64>(sp, sp, -alignment) } else { LI(t1, -alignment); ALU<and, i64>(sp, sp, t1) }

inst FAR_JUMP(target: int)
  asm    "auipc t1, 0\n\tld t1, 16(t1)\n\tjr t1\n\tnop\n\t.quad {target}"
  bytes  auipc(0, t1) i_type(16, t1, 3, t1, load_opcode) jalr(0, t1, 0) 13 00 00 00 [target:64]
  serves far_jump

rule caller_frame(frame) => load<word>(frame)
rule return_address(frame) => load<word>(add(frame, word.bytes))
