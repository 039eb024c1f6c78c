# Integer arithmetic and logic. Narrow values are computed in 32 bits.

table alu(digit)
  add 0
  or  1
  adc 2
  sbb 3
  and 4
  sub 5
  xor 6

const plain_alu = add | or | and | sub | xor

## An operation on an immediate has a short form for a small one, and another for the accumulator.
format alu_immediate(t, digit, dst, value)
  if t != i8 && value in simm8 {
    plain(t, 0x82, digit, dst) [value:s8]
  } else {
    if dst is register && dst == 0 { sized(t, 0, 0) [00 digit:3 10 (t != i8):1] } else { plain(t, 0x80, digit, dst) }
    immediate(t, value)
  }

inst ALU<op: alu, t: whole_bytes>(inout dst: gpr<t>, src: gpr<t> | mem<t>)
  asm    "{op}{suffix(t)} {src}, {dst}"
  bytes  directed(t, op.digit << 3, dst, src)
  reads  flags if op.digit in 2..3
  writes flags
  zeroes above t.bits if t in full
  commutes if op == add
  select held_in(t) op(dst, src) if t in full && op in or | and | sub | xor

inst ALU_IMM<op: alu, t: full>(inout dst: gpr<t>, value: simm32)
  asm    "{op}{suffix(t)} ${value}, {dst}"
  bytes  alu_immediate(t, op.digit, dst, value)
  reads  flags if op.digit in 2..3
  writes flags
  zeroes above t.bits
  select held_in(t) op(dst, value) if op in or | and | xor

inst ALU_MEM<op: alu, t: whole_bytes>(dst: mem<t>, src: gpr<t>) if op in plain_alu
  asm    "{op}{suffix(t)} {src}, {dst}"
  bytes  plain(t, op.digit << 3, src, dst)
  writes flags
  select store(dst, op<t>(load(dst), src))

inst ALU_MEM_IMM<op: alu, t: whole_bytes>(dst: mem<t>, value: simm(t)) if op in plain_alu
  asm    "{op}{suffix(t)} ${value}, {dst}"
  bytes  alu_immediate(t, op.digit, dst, value)
  writes flags
  select store(dst, op<t>(load(dst), value))

table unary(opcode, digit)
  not 0xF6 2
  neg 0xF6 3
  inc 0xFE 0
  dec 0xFE 1

inst UNARY<op: unary, t: full>(inout dst: gpr<t>)
  asm    "{op}{suffix(t)} {dst}"
  bytes  if word == i32 && op.opcode == 0xFE { [0100 op.digit:1 dst:3] } else { plain(t, op.opcode, op.digit, dst) }
  writes flags if op.digit != 2
  zeroes above t.bits

rule<t: full> held_in(t) xor(a, -1) => UNARY<not, t>(a)
rule<t: full> held_in(t) sub(0, a) => UNARY<neg, t>(a)

# With `lea`, addition needs no copy when its result takes a register of its own.

inst SUM<t: full>(out dst: gpr<t>, a: gpr<t>, b: gpr<t> | mem<t>)
  writes flags
  zeroes above t.bits
  select held_in(t) add(a, b)
  sequence
    if dst == a {
      ALU<add, t>(dst, b)
    } else if b is memory {
      MOV<t>(dst, b); ALU<add, t>(dst, a)
    } else if dst == b {
      ALU<add, t>(dst, a)
    } else {
      LEA<t>(dst, [a + b])
    }

inst SUM_IMM<t: full>(out dst: gpr<t>, a: gpr<t>, value: simm32)
  writes flags
  zeroes above t.bits
  select held_in(t) add(a, value)
  sequence
    if dst != a {
      LEA<t>(dst, [a + value])
    } else if value == 1 {
      UNARY<inc, t>(dst)
    } else if value == -1 {
      UNARY<dec, t>(dst)
    } else {
      ALU_IMM<add, t>(dst, value)
    }

immediate scale = 1..3

rule<t: full> held_in(t) add(a, shl(b, n: scale)) => LEA<t>([a + (b << n)])
rule<t: full> held_in(t) add(add(a, b), k: simm32) => LEA<t>([a + b + k])
rule<t: full> held_in(t) add(add(a, shl(b, n: scale)), k: simm32) => LEA<t>([a + (b << n) + k])
rule<t: full> held_in(t) add(shl(b, n: scale), k: simm32) => LEA<t>([(b << n) + k])
rule<t: full> held_in(t) sub(a, k: (-0x7FFF_FFFF..0x7FFF_FFFF)) => SUM_IMM<t>(a, -k)

rule full and(a, 0xFF) => MOVZX<i8>(a)
rule full and(a, 0xFFFF) => MOVZX<i16>(a)
rule i64 and(a, 0xFFFF_FFFF) => MOV<i32>(a)
rule i64 and(a, k: (0..0xFFFF_FFFE)) => ALU_IMM<and, i32>(a, k << 32 >> 32)
rule whole_bytes zext(a: i1) => ALU_IMM<and, i32>(a, 1)

inst ANDN<t: full>(out dst: gpr<t>, a: gpr<t>, b: gpr<t> | mem<t>) if bmi
  asm    "andn{suffix(t)} {b}, {a}, {dst}"
  bytes  vex(t, 0, 2, 0xF2, dst, a, b)
  writes flags
  zeroes above t.bits
  select t and(xor(a, -1), b)

# Double words

rule add_wide(a_low, a_high, b_low, b_high) => (ALU<add, word>(a_low, b_low), ALU<adc, word>(a_high, b_high))
rule sub_wide(a_low, a_high, b_low, b_high) => (ALU<sub, word>(a_low, b_low), ALU<sbb, word>(a_high, b_high))
rule add_wide(a_low, a_high, b_low, high: simm32) => (ALU<add, word>(a_low, b_low), ALU_IMM<adc, word>(a_high, high))
rule sub_wide(a_low, a_high, b_low, high: simm32) => (ALU<sub, word>(a_low, b_low), ALU_IMM<sbb, word>(a_high, high))
rule add_wide(a_low, a_high, low: simm32, high: simm32) =>
  (ALU_IMM<add, word>(a_low, low), ALU_IMM<adc, word>(a_high, high))

# Multiplication and division

inst IMUL<t: full>(inout dst: gpr<t>, src: gpr<t> | mem<t>)
  asm    "imul{suffix(t)} {src}, {dst}"
  bytes  escaped(t, 0xAF, dst, src)
  writes flags
  zeroes above t.bits
  select held_in(t) mul(dst, src)

inst IMUL_IMM<t: full>(out dst: gpr<t>, src: gpr<t> | mem<t>, value: simm32)
  asm    "imul{suffix(t)} ${value}, {src}, {dst}"
  also   "imul{suffix(t)} ${value}, {dst}" if src == dst
  bytes  if value in simm8 { plain(t, 0x6A, dst, src) [value:s8] } else { plain(t, 0x68, dst, src) [value:s32] }
  writes flags
  zeroes above t.bits

fn odd_part(k) = k >> ctz(k)

rule<t: full> held_in(t) mul(a, k: int) if k in simm32 && !(k > 0 && odd_part(k) in 1..9 && odd_part(k) != 7) => IMUL_IMM<t>(a, k)
rule<t: full> t mul(a, k: int) if k > 0 && odd_part(k) in 3..9 && odd_part(k) != 7 =>
  shl(LEA<t>([a + (a << ctz(odd_part(k) - 1))]), ctz(k))

table widening(mnemonic, digit)
  umul_wide "mul"  4
  smul_wide "imul" 5

inst MULTIPLY<op: widening, t: full>(inout low: eax<t>, out high: edx<t>, src: gpr<t> | mem<t>)
  asm    "{op.mnemonic}{suffix(t)} {src}"
  bytes  plain(t, 0xF6, op.digit, src)
  writes flags
  select op(low, src) if t == word

table divisions(digit)
  div  6
  idiv 7

inst DIVIDE<op: divisions, t: full>(inout quotient: eax<t>, inout remainder: edx<t>, divisor: gpr<t> | mem<t>)
  asm    "{op}{suffix(t)} {divisor}"
  bytes  plain(t, 0xF6, op.digit, divisor)
  writes flags
  zeroes above t.bits

inst SIGN<t: full>(out high: edx<t>, low: eax<t>)
  asm    if t == i32 { "cltd" } else { "cqto" }
  bytes  sized(t, 0, 0) 99

rule<t: full> t udiv(a, b) => DIVIDE<div, t>(a, 0, b).quotient
rule<t: full> t urem(a, b) => DIVIDE<div, t>(a, 0, b).remainder
rule<t: full> t sdiv(a, b) => DIVIDE<idiv, t>(a, SIGN<t>(a), b).quotient
rule<t: full> t srem(a, b) => DIVIDE<idiv, t>(a, SIGN<t>(a), b).remainder
rule<t: full> t udivrem(a, b) => DIVIDE<div, t>(a, 0, b)
rule<t: full> t sdivrem(a, b) => DIVIDE<idiv, t>(a, SIGN<t>(a), b)
