# `float` and `double` in VFP registers.

fn precision(t) = if t == f32 { "f32" } else { "f64" }
# A register's number is split into a field of four bits and one more: its lowest for a single, its highest for a double.
fn four(r) = if r.type == f32 { r >> 1 } else { r[3:0] }
fn fifth(r) = if r.type == f32 { r[0] } else { r >> 4 }

## An operation with one input, which `opcode` picks.
format float_unary(c, t, opcode, dst, a)
  [c:4 1110 1 fifth(dst):1 11 opcode[4:1] four(dst):4 101 (t == f64):1 opcode[0] 1 fifth(a):1 0 four(a):4]

table float_unaries(mnemonic, opcode)
  copy "vmov"  0
  fabs "vabs"  1
  fneg "vneg"  2
  sqrt "vsqrt" 3

inst FLOAT_UNARY<op: float_unaries, t: short_floats>(out dst: vfp<t>, a: vfp<t>)
  asm    "{op.mnemonic}.{precision(t)} {dst}, {a}"
  bytes  float_unary(always, t, op.opcode, dst, a)
  select t op(a) if op != copy
  serves move: t if op == copy

inst FLOAT_MOVE_IF<t: short_floats>(inout dst: vfp<t>, a: vfp<t>, c: cc)
  asm    "vmov{c}.{precision(t)} {dst}, {a}"
  bytes  float_unary(c, t, 0, dst, a)
  select t select(c, a, dst)

table float_arithmetic(mnemonic, opcode)
  fmul "vmul" 0b0100
  fadd "vadd" 0b0110
  fsub "vsub" 0b0111
  fdiv "vdiv" 0b1000

format float_binary(t, opcode, dst, a, b)
  [1110 1110 opcode[3] fifth(dst):1 opcode[2:1] four(a):4 four(dst):4 101 (t == f64):1 fifth(a):1 opcode[0] fifth(b):1 0 four(b):4]

inst FLOAT<op: float_arithmetic, t: short_floats>(out dst: vfp<t>, a: vfp<t>, b: vfp<t>)
  asm    "{op.mnemonic}.{precision(t)} {dst}, {a}, {b}"
  also   "{op.mnemonic}.{precision(t)} {dst}, {b}" if a == dst
  bytes  float_binary(t, op.opcode, dst, a, b)
  select t op(a, b)

# These round the product first, as the two operations would.
inst ACCUMULATE<op: fadd | fsub, t: short_floats>(inout dst: vfp<t>, a: vfp<t>, b: vfp<t>)
  asm    "{if op == fadd { "vmla" } else { "vmls" }}.{precision(t)} {dst}, {a}, {b}"
  bytes  float_binary(t, if op == fadd { 0 } else { 1 }, dst, a, b)
  select t op(dst, fmul(a, b))

# Memory. These instructions need an address that is a multiple of four.

## An offset's lowest bits go beyond the field, so that the encoder refuses them.
format float_transfer(t, is_load, reg, m)
  let words = magnitude(m.offset) >> 2 | m.offset[1:0] << 8
  [1110 1101 (m.offset >= 0):1 fifth(reg):1 0 is_load:1 m.base:4 four(reg):4 101 (t == f64):1 words:8]

inst VLDR<t: short_floats>(out dst: vfp<t>, at: mem10<t>)
  asm    "vldr {dst}, {at}"
  also   "vldr.{t.bits} {dst}, {at}" "vldr.{precision(t)} {dst}, {at}"
  bytes  float_transfer(t, 1, dst, at)
  select t load(at, align) if align >= 2
  serves reload: t

inst VSTR<t: short_floats>(at: mem10<t>, a: vfp<t>)
  asm    "vstr {a}, {at}"
  also   "vstr.{t.bits} {a}, {at}" "vstr.{precision(t)} {a}, {at}"
  bytes  float_transfer(t, 0, a, at)
  select store(at, a, align) if align >= 2
  serves spill: t

rule f32 load(p) => bitcast<f32>(load<i32>(p))
rule f64 load(p) => join_float(load<i32>(p), load<i32>(add(p, 4)))
rule store(p, a: f32) => store(p, bitcast<i32>(a))
rule store(p, a: f64) => let (low, high) = split_float(a); store(p, low); store(add(p, 4), high)
rule store(p, fconst<f32>(bits)) => store(p, const<i32>(signed32(bits)))

## The registers of a list are consecutive.
format float_list(opcode, registers)
  [1110 110 opcode[4:3] (ctz(registers) >> 4):1 opcode[1:0] 1101 (ctz(registers))[3:0] 1011 (2 * popcount(registers)):8]

inst VPUSH(registers: list(vfp<f64>))
  asm    "vpush \{{registers}\}"
  requires is_run(registers) && popcount(registers) <= 16
  bytes  float_list(0b10010, registers)
  serves save: f64

inst VPOP(registers: list(vfp<f64>))
  asm    "vpop \{{registers}\}"
  requires is_run(registers) && popcount(registers) <= 16
  bytes  float_list(0b01011, registers)
  serves restore: f64

# Constants

## An immediate float has a sign, three bits of exponent and four of fraction.
fn is_short_float(bits, t) =
  if t == f32 { bits[18:0] == 0 && bits[30:25] in 31..32 } else { bits[47:0] == 0 && bits[62:54] in 255..256 }
fn short_float(bits, t) = if t == f32 { bits[31] << 7 | bits[25:19] } else { bits[63] << 7 | bits[54:48] }

## The assembler reads a number with a point as the bits of a double.
fn unpacked_double(packed) = (if packed[6] == 1 { 0x3FC } else { 0x400 }) << 52 | packed[5:0] << 48

inst FLOAT_IMM<t: short_floats>(out dst: vfp<t>, packed: (0..255))
  asm    "fconst{if t == f32 { "s" } else { "d" }} {dst}, #{packed}"
  also   "vmov.{precision(t)} {dst}, #{if packed > 127 { "-" } else { "" }}{unpacked_double(packed)}"
  bits   1110 1110 1 fifth(dst):1 11 (packed >> 4):4 four(dst):4 101 (t == f64):1 0000 packed[3:0]

immediate float_reach = -1012..1028 if value & 3 == 0

inst VLDR_LITERAL<t: short_floats>(out dst: vfp<t>, place: label(float_reach))
  asm    "vldr {dst}, {place}"
  also   "vldr.{t.bits} {dst}, {place}"
  bits   1110 1101 (place >= 8):1 fifth(dst):1 01 1111 four(dst):4 101 (t == f64):1 (magnitude(place - 8) >> 2):8

inst DOUBLE_WORD(bits: int)
  asm    ".long {signed32(bits)}, {bits >> 32}"
  bits   bits:64
  data

inst FLOAT_LITERAL<t: short_floats>(out dst: vfp<t>, bits: int)
  sequence
    if t == f32 {
      let place = pooled(WORD(signed32(bits)), float_reach); VLDR_LITERAL<t>(dst, place)
    } else {
      let place = pooled(DOUBLE_WORD(bits), float_reach); VLDR_LITERAL<t>(dst, place)
    }

rule<t: short_floats> t fconst(bits) if is_short_float(bits, t) => FLOAT_IMM<t>(short_float(bits, t))
rule<t: short_floats> t fconst(bits) => FLOAT_LITERAL<t>(bits)

# Moves between the banks, and conversions

format single_transfer(is_to_core, single, reg)
  [1110 1110 000 is_to_core:1 four(single):4 reg:4 1010 fifth(single):1 001 0000]

format double_transfer(is_to_core, whole, low, high)
  [1110 1100 010 is_to_core:1 high:4 low:4 1011 00 fifth(whole):1 1 four(whole):4]

inst TO_SINGLE(out dst: vfp<f32>, a: core)
  asm    "vmov {dst}, {a}"
  bytes  single_transfer(0, dst, a)
  select f32 bitcast(a)

inst FROM_SINGLE(out dst: core, a: vfp<f32>)
  asm    "vmov {dst}, {a}"
  bytes  single_transfer(1, a, dst)
  select i32 bitcast(a)

inst TO_DOUBLE(out dst: vfp<f64>, low: core, high: core)
  asm    "vmov {dst}, {low}, {high}"
  bytes  double_transfer(0, dst, low, high)
  select f64 join_float(low, high)

inst FROM_DOUBLE(out low: core, out high: core, a: vfp<f64>)
  asm    "vmov {low}, {high}, {a}"
  bytes  double_transfer(1, a, low, high)
  select split_float(a)

inst CONVERT<t: short_floats, s: short_floats>(out dst: vfp<t>, a: vfp<s>) if t != s
  asm    "vcvt.{precision(t)}.{precision(s)} {dst}, {a}"
  bytes  float_unary(always, s, 15, dst, a)

rule f64 fpext(a: f32) => CONVERT<f64, f32>(a)
rule f32 fptrunc(a: f64) => CONVERT<f32, f64>(a)

table from_integers(name, opcode)
  uitofp "u32" 16
  sitofp "s32" 17

table to_integers(name, opcode)
  fptoui "u32" 25
  fptosi "s32" 27

inst FROM_INTEGER<op: from_integers, t: short_floats>(out dst: vfp<t>, a: vfp<f32>)
  asm    "vcvt.{precision(t)}.{op.name} {dst}, {a}"
  bytes  float_unary(always, t, op.opcode, dst, a)

inst TO_INTEGER<op: to_integers, t: short_floats>(out dst: vfp<f32>, a: vfp<t>)
  asm    "vcvt.{op.name}.{precision(t)} {dst}, {a}"
  bytes  float_unary(always, t, op.opcode, dst, a)

rule<op: from_integers, t: short_floats> t op(a: i32) => FROM_INTEGER<op, t>(TO_SINGLE(a))
rule<op: to_integers, t: short_floats> i32 op(a: t) => FROM_SINGLE(TO_INTEGER<op, t>(a))

# The runtime's conversions take and give floats in core registers.

table from_longs(name)
  sitofp_wide "l"
  uitofp_wide "ul"

table to_longs(name)
  fptosi_wide "l"
  fptoui_wide "ul"

rule<op: from_longs> f32 op(low, high) => bitcast<f32>(runtime<i32>("__aeabi_{op.name}2f", low, high))
rule<op: from_longs> f64 op(low, high) =>
  let (result_low, result_high) = runtime<i32, i32>("__aeabi_{op.name}2d", low, high)
  join_float(result_low, result_high)
rule<op: to_longs> op(a: f32) => runtime<i32, i32>("__aeabi_f2{op.name}z", bitcast<i32>(a))
rule<op: to_longs> op(a: f64) => let (low, high) = split_float(a); runtime<i32, i32>("__aeabi_d2{op.name}z", low, high)

# Comparisons

inst VCMP<t: short_floats>(a: vfp<t>, b: vfp<t>)
  asm    "vcmp.{precision(t)} {a}, {b}"
  bytes  float_unary(always, t, 8, a, b)

inst VCMP_ZERO<t: short_floats>(a: vfp<t>)
  asm    "vcmp.{precision(t)} {a}, #0"
  also   "vcmp.{precision(t)} {a}, #0.0"
  bytes  float_unary(always, t, 10, a, 0)

inst VMRS()
  asm    "vmrs APSR_nzcv, fpscr"
  also   "fmstat"
  bits   0xEEF1_FA10:32
  writes flags

## Takes the flags of a float comparison. For the two predicates that no code tests, unordered becomes equal.
inst FLOAT_FLAGS(p: (1..14))
  writes flags
  sequence
    VMRS()
    if p == one || p == ueq { CMP_IF(r0, r0, cc.vs) }

## The code for a float predicate, from `oeq` up to `une`.
fn float_code(p) = 0x1DB58067194AC00 >> 4 * p & 15

rule<t: short_floats> cond fcmp(p, a: t, b) => VCMP<t>(a, b); FLOAT_FLAGS(p); float_code(p)
rule<t: short_floats> cond fcmp(p, a: t, fconst(0)) => VCMP_ZERO<t>(a); FLOAT_FLAGS(p); float_code(p)
