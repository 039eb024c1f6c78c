# Addition, subtraction and logic. The last operand may be a rotated immediate, or a register that is shifted first.

table alu(mnemonic, opcode)
  and "and" 0
  xor "eor" 1
  sub "sub" 2
  rsb "rsb" 3
  add "add" 4
  adc "adc" 5
  sbc "sbc" 6
  rsc "rsc" 7
  or  "orr" 12
  bic "bic" 14

const plain_alu = add | sub | and | or | xor
const logic = and | or | xor

fn takes_carry(op) = op.opcode in 5..7

inst ALU<op: alu>(out dst: core, a: core, b: core)
  asm    "{op.mnemonic} {dst}, {a}, {b}"
  bytes  with_register(always, op.opcode, 0, dst, a, b)
  reads  flags if takes_carry(op)
  select words op(a, b) if op in plain_alu

inst ALU_IMM<op: alu>(out dst: core, a: core, value: rotated)
  asm    "{op.mnemonic} {dst}, {a}, #{value}"
  bytes  with_immediate(always, op.opcode, 0, dst, a, value)
  reads  flags if takes_carry(op)
  select words op(a, value) if op in plain_alu

inst ALU_SHIFTED<op: alu>(out dst: core, a: core, b: core, code: shift_code, amount: distance) if !takes_carry(op)
  asm    "{op.mnemonic} {dst}, {a}, {b}, {shift_name(code)} #{amount}"
  bytes  with_shifted(always, op.opcode, 0, dst, a, b, code, amount)

inst ALU_SHIFTED_BY<op: alu>(out dst: core, a: core, b: core, code: shift_code, amount: core) if !takes_carry(op)
  asm    "{op.mnemonic} {dst}, {a}, {b}, {shift_name(code)} {amount}"
  bytes  with_shifted_by(always, op.opcode, dst, a, b, code, amount)

inst ALU_FLAGS<op: alu>(out dst: core, a: core, b: core) if op in add | sub | or || op.opcode == 6
  asm    "{op.mnemonic}s {dst}, {a}, {b}"
  bytes  with_register(always, op.opcode, 1, dst, a, b)
  reads  flags if takes_carry(op)
  writes flags

inst ALU_FLAGS_IMM<op: alu>(out dst: core, a: core, value: rotated) if op.opcode in 2..7 && op.opcode != 5
  asm    "{op.mnemonic}s {dst}, {a}, #{value}"
  bytes  with_immediate(always, op.opcode, 1, dst, a, value)
  reads  flags if takes_carry(op)
  writes flags

rule words add(a, k: only_negated) => ALU_IMM<sub>(a, -k)
rule words sub(a, k: only_negated) => ALU_IMM<add>(a, -k)
rule words sub(k: rotated, a) => ALU_IMM<rsb>(a, k)
rule words and(a, k: only_inverted) => ALU_IMM<bic>(a, ~k)
rule words and(a, xor(b, -1)) => ALU<bic>(a, b)

rule<op: plain_alu, s: shifts> i32 op(a, s(b, n: distance)) => ALU_SHIFTED<op>(a, b, s.code, n)
rule<op: plain_alu, s: shifts> i32 op(a, s(b, n)) => ALU_SHIFTED_BY<op>(a, b, s.code, n)
rule<op: plain_alu> i32 op(a, fshl(b, b, n: distance)) => ALU_SHIFTED<op>(a, b, rotate, 32 - n)
rule<s: shifts> i32 sub(s(b, n: distance), a) => ALU_SHIFTED<rsb>(a, b, s.code, n)
rule<s: shifts> i32 and(a, xor(s(b, n: distance), -1)) => ALU_SHIFTED<bic>(a, b, s.code, n)
rule<s: shifts> i32 and(a, xor(s(b, n), -1)) => ALU_SHIFTED_BY<bic>(a, b, s.code, n)
# An immediate is worth more than a shift: folding the shift would take a register for the constant.
rule<op: logic | add, s: shifts> i32 op(a @ s(_, n: distance), k: rotated) => ALU_IMM<op>(a, k)
rule<s: shifts> i32 add(a @ s(_, n: distance), k: only_negated) => ALU_IMM<sub>(a, -k)
rule<s: shifts> i32 and(a @ s(_, n: distance), k: only_inverted) => ALU_IMM<bic>(a, ~k)
rule<s: shifts> i32 sub(k: rotated, a @ s(_, n: distance)) => ALU_IMM<rsb>(a, k)

rule i32 smax(a, 0) => ALU_SHIFTED<bic>(a, a, 2, 31)

inst STEP(out dst: core, a: core, is_down: (0..1), amount: rotated)
  sequence
    if is_down == 1 { ALU_IMM<sub>(dst, a, amount) } else { ALU_IMM<add>(dst, a, amount) }

## Adds any constant, eight bits at a time, with no other register and no change to the flags.
inst ADD_ANY(out dst: core, a: core, amount: simm32)
  sequence
    let is_down = if amount < 0 { 1 } else { 0 }
    let whole = magnitude(amount)
    let second = whole - low_chunk(whole)
    let third = second - low_chunk(second)
    let fourth = third - low_chunk(third)
    if whole != 0 { STEP(dst, a, is_down, signed32(whole - second)) } else if dst != a { MOV(dst, a) }
    if second != 0 { STEP(dst, dst, is_down, second - third) }
    if third != 0 { STEP(dst, dst, is_down, third - fourth) }
    if fourth != 0 { STEP(dst, dst, is_down, fourth) }

rule i32 add(a, k: (-0xFFFF..0xFFFF)) if !is_chunk(magnitude(k)) => ADD_ANY(a, k)

# Double words

rule add_wide(a_low, a_high, b_low, b_high) => (ALU_FLAGS<add>(a_low, b_low), ALU<adc>(a_high, b_high))
rule sub_wide(a_low, a_high, b_low, b_high) => (ALU_FLAGS<sub>(a_low, b_low), ALU<sbc>(a_high, b_high))
rule add_wide(a_low, a_high, b_low, high: rotated) => (ALU_FLAGS<add>(a_low, b_low), ALU_IMM<adc>(a_high, high))
rule sub_wide(a_low, a_high, b_low, high: rotated) => (ALU_FLAGS<sub>(a_low, b_low), ALU_IMM<sbc>(a_high, high))
rule add_wide(a_low, a_high, low: rotated, high: rotated) =>
  (ALU_FLAGS_IMM<add>(a_low, low), ALU_IMM<adc>(a_high, high))
rule add_wide(a_low, a_high, low: only_negated, -1) => (ALU_FLAGS_IMM<sub>(a_low, -low), ALU_IMM<sbc>(a_high, 0))
rule sub_wide(low: rotated, high: rotated, b_low, b_high) =>
  (ALU_FLAGS_IMM<rsb>(b_low, low), ALU_IMM<rsc>(b_high, high))
