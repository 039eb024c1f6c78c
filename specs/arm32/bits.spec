# Shifts, bit fields, extensions and bit counts.

## The opcode of `mov`. With the next bit but one, it is `mvn`.
const move = 13

inst SHIFT_IMM(out dst: core, a: core, code: shift_code, amount: distance)
  asm    "{shift_name(code)} {dst}, {a}, #{amount}"
  bytes  with_shifted(always, move, 0, dst, 0, a, code, amount)

## Takes the lowest byte of the amount, so that a shift by 32 to 255 leaves no bit of the operand.
inst SHIFT(out dst: core, a: core, code: shift_code, amount: core)
  asm    "{shift_name(code)} {dst}, {a}, {amount}"
  bytes  with_shifted_by(always, move, dst, 0, a, code, amount)

rule<op: shifts> i32 op(a, n) => SHIFT(a, op.code, n)
rule<op: shifts> i32 op(a, zext(n: i8)) => SHIFT(a, op.code, n)
rule<op: shifts> i32 op(a, n: distance) => SHIFT_IMM(a, op.code, n)
rule i32 fshr(a, a, n) => SHIFT(a, rotate, n)
rule i32 fshl(a, a, n) => SHIFT(a, rotate, sub(0, n))
rule i32 fshr(a, a, n: distance) => SHIFT_IMM(a, rotate, n)
rule i32 fshl(a, a, n: distance) => SHIFT_IMM(a, rotate, 32 - n)

fn or_shifted(a, b, code, n) = ALU_SHIFTED_BY<or>(a, b, code, n)
## What a shift by `n` of a double word leaves in its word `own`, of itself and of `other`, if `n` is at most 32.
fn funnel(own, other, code, n) = or_shifted(SHIFT(own, code, n), other, code ^ 1, ALU_IMM<rsb>(n, 32))

rule shl_wide(low, high, n) => (SHIFT(low, 0, n), or_shifted(funnel(high, low, 0, n), low, 0, ALU_IMM<sub>(n, 32)))
rule lshr_wide(low, high, n) => (or_shifted(funnel(low, high, 1, n), high, 1, ALU_IMM<sub>(n, 32)), SHIFT(high, 1, n))
rule ashr_wide(low, high, n) =>
  let near = funnel(low, high, 1, n)
  (MOV_IF(near, SHIFT(high, 2, ALU_FLAGS_IMM<sub>(n, 32)), cc.pl), SHIFT(high, 2, n))

# Bit fields

## Whether the set bits of a word are some, and neighbours.
fn is_field(k) = k[31:0] != 0 && is_power_of_two((k[31:0] >> ctz(k)) + 1)
fn field_width(k) = popcount(k[31:0])

immediate low_mask = 1..0x7FFF_FFFF if value & value + 1 == 0

table extractions(is_unsigned)
  sbfx 0
  ubfx 1

## In these three, `mask` has the field's bits set.
immediate field = simm32 if is_field(value)

inst EXTRACT<op: extractions>(out dst: core, a: core, mask: field)
  asm    "{op} {dst}, {a}, #{ctz(mask)}, #{field_width(mask)}"
  bits   1110 0111 1 op.is_unsigned:1 1 (field_width(mask) - 1):5 dst:4 (ctz(mask)):5 101 a:4

format insertion(dst, mask, source)
  [1110 0111 110 (ctz(mask) + field_width(mask) - 1):5 dst:4 (ctz(mask)):5 001 source:4]

inst BFI(inout dst: core, a: core, mask: field)
  asm    "bfi {dst}, {a}, #{ctz(mask)}, #{field_width(mask)}"
  bytes  insertion(dst, mask, a)

inst BFC(inout dst: core, mask: field)
  asm    "bfc {dst}, #{ctz(mask)}, #{field_width(mask)}"
  bytes  insertion(dst, mask, 15)

fn needs_register(k) = !is_rotated(k) && !is_rotated(~k)

rule words and(a, k: low_mask) if needs_register(k) => EXTRACT<ubfx>(a, k)
rule words and(a, k: (-0x8000_0000..-1)) if needs_register(k) && is_field(~k) => BFC(a, ~k)
rule i32 and(lshr(a, n: distance), k: low_mask) => EXTRACT<ubfx>(a, signed32(k << n))
rule i32 lshr(shl(a, left: distance), right: distance) if left <= right => EXTRACT<ubfx>(a, ones(32 - right) << right - left)
rule i32 ashr(shl(a, left: distance), right: distance) if left <= right => EXTRACT<sbfx>(a, ones(32 - right) << right - left)
rule<t: narrow> t lshr(a, n: (1..15)) if n < t.bits => EXTRACT<ubfx>(a, ones(t.bits) & -1 << n)
rule<t: narrow> t ashr(a, n: (1..15)) if n < t.bits => EXTRACT<sbfx>(a, ones(t.bits) & -1 << n)
rule words or(and(a, kept: int), and(b, k: low_mask)) if kept == ~k => BFI(a, b, k)
rule words or(and(a, kept: int), and(shl(b, n: distance), k: field)) if kept == ~k && n == ctz(k) => BFI(a, b, k)

# Extensions

table extensions(letter, is_unsigned)
  sext "s" 0
  zext "u" 1

fn size_letter(t) = if t == i8 { "b" } else if t == i16 { "h" } else { "" }

format extension(op, t, dst, addend, a)
  [1110 0110 1 op.is_unsigned:1 1 (t == i16):1 addend:4 dst:4 0000 0111 a:4]

inst EXTEND<op: extensions, t: i8 | i16>(out dst: core, a: gpr<t>)
  asm    "{op.letter}xt{size_letter(t)} {dst}, {a}"
  bytes  extension(op, t, dst, 15, a)
  zeroes above t.bits if op == zext
  extends if op == zext

inst EXTEND_ADD<op: extensions, t: i8 | i16>(out dst: core, addend: core, a: gpr<t>)
  asm    "{op.letter}xta{size_letter(t)} {dst}, {addend}, {a}"
  bytes  extension(op, t, dst, addend, a)
  select i32 add(addend, op(a))

inst LOWEST_BIT(out dst: core, a: core)
  zeroes above 1
  extends
  sequence
    ALU_IMM<and>(dst, a, 1)

rule<op: extensions, t: i8 | i16> whole_bytes op(a: t) => EXTEND<op, t>(a)
rule<op: extensions, t: i8 | i16> i32 add(a @ op(_: t), k: rotated) => ALU_IMM<add>(a, k)
rule<op: extensions, t: i8 | i16> i32 add(a @ op(_: t), k: only_negated) => ALU_IMM<sub>(a, -k)
rule whole_bytes zext(a: i1) => LOWEST_BIT(a)
rule whole_bytes sext(a: i1) => EXTRACT<sbfx>(a, 1)
rule i32 and(a, 0xFF) => EXTEND<zext, i8>(a)
rule i32 and(a, 0xFFFF) => EXTEND<zext, i16>(a)

# Counts and reversals

table rearrangements(mnemonic, upper, lower)
  ctlz       "clz"   0x16F 0xF1
  bitreverse "rbit"  0x6FF 0xF3
  bswap      "rev"   0x6BF 0xF3
  halves     "rev16" 0x6BF 0xFB

inst BITS<op: rearrangements>(out dst: core, a: core)
  asm    "{op.mnemonic} {dst}, {a}"
  bits   1110 op.upper:12 dst:4 op.lower:8 a:4
  select i32 op(a) if op in ctlz | bitreverse | bswap

rule i16 bswap(a) => BITS<halves>(a)
rule i32 cttz(a) => BITS<ctlz>(BITS<bitreverse>(a))
