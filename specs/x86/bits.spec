# Shifts, rotations and bit counts.

table shifts(mnemonic, digit, prefix)
  fshl "rol" 0 0
  fshr "ror" 1 0
  shl  "shl" 4 1
  lshr "shr" 5 3
  ashr "sar" 7 2

const plain_shifts = shl | lshr | ashr

inst SHIFT<op: shifts, t: whole_bytes>(inout dst: gpr<t>, count: ecx<i8>)
  asm    "{op.mnemonic}{suffix(t)} {count}, {dst}"
  bytes  plain(t, 0xD2, op.digit, dst)
  writes flags
  zeroes above t.bits if t in full

inst SHIFT_IMM<op: shifts, t: whole_bytes>(inout dst: gpr<t>, count: (0..t.bits - 1))
  asm    "{op.mnemonic}{suffix(t)} ${count}, {dst}"
  bytes  if count == 1 { plain(t, 0xD0, op.digit, dst) } else { plain(t, 0xC0, op.digit, dst) [count:8] }
  writes flags
  zeroes above t.bits if t in full

inst SHIFTX<op: shifts, t: full>(out dst: gpr<t>, src: gpr<t> | mem<t>, count: gpr<t>) if op in plain_shifts && bmi2
  asm    "{op.mnemonic}x{suffix(t)} {count}, {src}, {dst}"
  bytes  vex(t, op.prefix, 2, 0xF7, dst, count, src)
  zeroes above t.bits
  select t op(src, count)
  select t op(src, and(count, t.bits - 1))

# The processor takes the count modulo 32 or 64.
rule<op: plain_shifts, t: full> t op(a, n) => SHIFT<op, t>(a, n)
rule<op: plain_shifts, t: full> t op(a, and(n, t.bits - 1)) => SHIFT<op, t>(a, n)
rule<op: plain_shifts, t: full, s: i8 | i32> t op(a, zext(n: s)) if !bmi2 => SHIFT<op, t>(a, n)
rule<op: plain_shifts, t: full, s: i8 | i32> t op(a, zext(and<s>(n, t.bits - 1))) if !bmi2 => SHIFT<op, t>(a, n)
rule<op: plain_shifts, t: full> t op(a, n: int) => SHIFT_IMM<op, t>(a, n & t.bits - 1)
rule<op: lshr | ashr, t: i8 | i16> t op(a, n: (1..t.bits - 1)) if n != 0 && n != -1 => SHIFT_IMM<op, t>(a, n)
rule<t: full> t shl(a, 1) => SUM<t>(a, a)

rule<op: fshl | fshr, t: whole_bytes> t op(a, a, n) => SHIFT<op, t>(a, n)
rule<op: fshl | fshr, t: whole_bytes> t op(a, a, n: int) => SHIFT_IMM<op, t>(a, n & t.bits - 1)

table funnels(mnemonic, opcode)
  fshl "shld" 0xA4
  fshr "shrd" 0xAC

inst FUNNEL<op: funnels, t: full>(inout dst: gpr<t>, src: gpr<t>, count: ecx<i8>)
  asm    "{op.mnemonic}{suffix(t)} {count}, {src}, {dst}"
  bytes  escaped(t, op.opcode + 1, src, dst)
  writes flags

inst FUNNEL_IMM<op: funnels, t: full>(inout dst: gpr<t>, src: gpr<t>, count: (0..t.bits - 1))
  asm    "{op.mnemonic}{suffix(t)} ${count}, {src}, {dst}"
  bytes  escaped(t, op.opcode, src, dst) [count:8]
  writes flags
  select t fshl(dst, src, count) if op == fshl
  select t fshr(src, dst, count) if op == fshr

rule<t: full> t fshl(high, low, n) => FUNNEL<fshl, t>(high, low, n)
rule<t: full> t fshr(high, low, n) => FUNNEL<fshr, t>(low, high, n)

inst BSWAP<t: full>(inout dst: gpr<t>)
  asm    "bswap{suffix(t)} {dst}"
  bytes  sized(t, 0, dst) 0F [11001 dst[2:0]]
  zeroes above t.bits
  select t bswap(dst)

rule i16 bswap(a) => SHIFT_IMM<fshl, i16>(a, 8)

inst POPCNT<t: full>(out dst: gpr<t>, src: gpr<t> | mem<t>) if popcnt
  asm    "popcnt{suffix(t)} {src}, {dst}"
  bytes  F3 escaped(t, 0xB8, dst, src)
  writes flags
  select t ctpop(src)

inst LZCNT<t: full>(out dst: gpr<t>, src: gpr<t> | mem<t>) if lzcnt
  asm    "lzcnt{suffix(t)} {src}, {dst}"
  bytes  F3 escaped(t, 0xBD, dst, src)
  writes flags

# A processor without BMI takes this for `bsf`, which differs only for zero.
inst TZCNT<t: full>(out dst: gpr<t>, src: gpr<t> | mem<t>)
  asm    "tzcnt{suffix(t)} {src}, {dst}"
  bytes  F3 escaped(t, 0xBC, dst, src)
  writes flags
  select t cttz(src, nonzero) if bmi || nonzero == 1

table scans(opcode)
  bsf 0xBC
  bsr 0xBD

inst SCAN<op: scans, t: full>(out dst: gpr<t>, src: gpr<t> | mem<t>)
  asm    "{op}{suffix(t)} {src}, {dst}"
  bytes  escaped(t, op.opcode, dst, src)
  writes flags

rule<t: full> t ctlz(a) => LZCNT<t>(a)
rule<t: full> t ctlz(a, 1) if !lzcnt => xor(SCAN<bsr, t>(a), t.bits - 1)
rule<t: full> t xor(ctlz(a, 1), t.bits - 1) => SCAN<bsr, t>(a)
rule<t: full> t ctlz(a) => xor(CMOV<t>(SCAN<bsr, t>(a), 2 * t.bits - 1, cc.e), t.bits - 1)
rule<t: full> t cttz(a) => CMOV<t>(SCAN<bsf, t>(a), t.bits, cc.e)
