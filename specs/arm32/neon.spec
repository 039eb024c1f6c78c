# The instructions of NEON. Every vector lives in a Q register, and one of 64 bits in its lower half.
#
# A row's opcode is the whole instruction for bytes in D registers, with every register field zero. Its other columns
# say which operation or which intrinsic it is; `vectors.spec` and `intrinsics.spec` make the rules from them.

const quad = vfp<v2i64>
const half_quad = vfp<f64>
## The Q registers whose lanes are S registers.
class low_quads = q0..q7

const up_to_words = v16i8 | v8i16 | v4i32

fn low_of(q) = vfp<f64>(2 * q)
fn high_of(q) = vfp<f64>(2 * q + 1)
## The half that holds a lane, and the lane's place in it.
fn half_with(q, place, t) = vfp<f64>(2 * q + place / (t.lanes / 2))
fn within_half(place, t) = place & t.lanes / 2 - 1
fn size_code(t) = ctz(t.lane.bytes)
fn doubled(t) = if t == v16i8 { v8i16 } else if t == v8i16 { v4i32 } else { v2i64 }

## The registers are numbered as D registers. An opcode of more than 32 bits is refused, which is where an immediate
## puts the bits that do not fit.
format simd(opcode, d, n, m)
  let middle = opcode | n[3:0] << 16
  [(opcode >> 23):9 (d >> 4):1 middle[21:16] d[3:0] opcode[11:8] (opcode[7] | n >> 4):1 opcode[6] (m >> 4):1 opcode[4] m[3:0]]

format simd_quads(opcode, d, n, m)
  simd(opcode | 0x40, 2 * d, 2 * n, 2 * m)

# Two inputs of one type

table lane_operations(mnemonic, opcode, types, operation)
  vadd   "vadd.i"  0xF200_0800 integer_vectors add
  vsub   "vsub.i"  0xF300_0800 integer_vectors sub
  vmul   "vmul.i"  0xF200_0910 up_to_words     mul
  vqadds "vqadd.s" 0xF200_0010 integer_vectors sadd_sat
  vqaddu "vqadd.u" 0xF300_0010 integer_vectors uadd_sat
  vqsubs "vqsub.s" 0xF200_0210 integer_vectors ssub_sat
  vqsubu "vqsub.u" 0xF300_0210 integer_vectors usub_sat
  vmaxs  "vmax.s"  0xF200_0600 up_to_words     smax
  vmaxu  "vmax.u"  0xF300_0600 up_to_words     umax
  vmins  "vmin.s"  0xF200_0610 up_to_words     smin
  vminu  "vmin.u"  0xF300_0610 up_to_words     umin
  vaddf  "vadd.f"  0xF200_0D00 v4f32           fadd
  vsubf  "vsub.f"  0xF220_0D00 v4f32           fsub
  vmulf  "vmul.f"  0xF300_0D10 v4f32           fmul

table lane_comparisons(mnemonic, opcode, types, predicate)
  vceq  "vceq.i" 0xF300_0810 up_to_words eq
  vcgts "vcgt.s" 0xF200_0300 up_to_words sgt
  vcgtu "vcgt.u" 0xF300_0300 up_to_words ugt
  vcges "vcge.s" 0xF200_0310 up_to_words sge
  vcgeu "vcge.u" 0xF300_0310 up_to_words uge

table float_comparisons(mnemonic, opcode, types, predicate)
  vceqf "vceq.f" 0xF200_0E00 v4f32 oeq
  vcgtf "vcgt.f" 0xF320_0E00 v4f32 ogt
  vcgef "vcge.f" 0xF300_0E00 v4f32 oge

table magnitude_comparisons(mnemonic, opcode, types)
  vacge "vacge.f" 0xF300_0E10 v4f32
  vacgt "vacgt.f" 0xF320_0E10 v4f32

table lane_intrinsics(mnemonic, opcode, types, name)
  vhadds   "vhadd.s"    0xF200_0000 up_to_words   "vhadds"
  vhaddu   "vhadd.u"    0xF300_0000 up_to_words   "vhaddu"
  vrhadds  "vrhadd.s"   0xF200_0100 up_to_words   "vrhadds"
  vrhaddu  "vrhadd.u"   0xF300_0100 up_to_words   "vrhaddu"
  vhsubs   "vhsub.s"    0xF200_0200 up_to_words   "vhsubs"
  vhsubu   "vhsub.u"    0xF300_0200 up_to_words   "vhsubu"
  vabds    "vabd.s"     0xF200_0700 up_to_words   "vabds"
  vabdu    "vabd.u"     0xF300_0700 up_to_words   "vabdu"
  vmulp    "vmul.p"     0xF300_0910 v16i8         "vmulp"
  vqdmulh  "vqdmulh.s"  0xF200_0B00 (v8i16 | v4i32) "vqdmulh"
  vqrdmulh "vqrdmulh.s" 0xF300_0B00 (v8i16 | v4i32) "vqrdmulh"
  vabdf    "vabd.f"     0xF320_0D00 v4f32         "vabds"
  vmaxf    "vmax.f"     0xF200_0F00 v4f32         "vmaxs"
  vminf    "vmin.f"     0xF220_0F00 v4f32         "vmins"
  vrecps   "vrecps.f"   0xF200_0F10 v4f32         "vrecps"
  vrsqrts  "vrsqrts.f"  0xF220_0F10 v4f32         "vrsqrts"

const lane_binaries = lane_operations | lane_comparisons | float_comparisons | magnitude_comparisons | lane_intrinsics

fn at_size(op, t) = if t == v4f32 { op.opcode } else { op.opcode | size_code(t) << 20 }

inst LANES<op: lane_binaries, t: op.types>(out dst: quad, a: quad, b: quad) if neon
  asm    "{op.mnemonic}{t.lane.bits} {dst}, {a}, {b}"
  bytes  simd_quads(at_size(op, t), dst, a, b)

## The amount is the lowest byte of each lane, and shifts right if it is negative.
table lane_shifts(mnemonic, opcode)
  vshifts   "vshl.s"   0xF200_0400
  vshiftu   "vshl.u"   0xF300_0400
  vqshifts  "vqshl.s"  0xF200_0410
  vqshiftu  "vqshl.u"  0xF300_0410
  vrshifts  "vrshl.s"  0xF200_0500
  vrshiftu  "vrshl.u"  0xF300_0500
  vqrshifts "vqrshl.s" 0xF200_0510
  vqrshiftu "vqrshl.u" 0xF300_0510

inst SHIFT_LANES<op: lane_shifts, t: integer_vectors>(out dst: quad, a: quad, amounts: quad) if neon
  asm    "{op.mnemonic}{t.lane.bits} {dst}, {a}, {amounts}"
  bytes  simd_quads(at_size(op, t), dst, amounts, a)

table accumulations(opcode, operation)
  vmla 0xF200_0900 add
  vmls 0xF300_0900 sub

inst ACCUMULATE_LANES<op: accumulations, t: up_to_words>(inout dst: quad, a: quad, b: quad) if neon
  asm    "{op}.i{t.lane.bits} {dst}, {a}, {b}"
  bytes  simd_quads(at_size(op, t), dst, a, b)

table vector_logic(opcode)
  vand 0xF200_0110
  vbic 0xF210_0110
  vorr 0xF220_0110
  veor 0xF300_0110

inst BITS<op: vector_logic>(out dst: quad, a: quad, b: quad) if neon
  asm    "{op} {dst}, {a}, {b}"
  also   "vmov {dst}, {a}" if op.opcode == 0xF220_0110 && b == a
  bytes  simd_quads(op.opcode, dst, a, b)

inst MOVE_QUAD(out dst: quad, a: quad)
  serves move: all_vectors
  sequence
    BITS<vorr>(dst, a, a)

inst VBSL(inout mask: quad, a: quad, b: quad) if neon
  asm    "vbsl {mask}, {a}, {b}"
  bytes  simd_quads(0xF310_0110, mask, a, b)
  select integer_vectors bit_select(mask, a, b)

inst VEXT(out dst: quad, a: quad, b: quad, place: (0..15)) if neon
  asm    "vext.8 {dst}, {a}, {b}, #{place}"
  bytes  simd_quads(0xF2B0_0000 | place[3:0] << 8 | place >> 4 << 32, dst, a, b)

## These combine the neighbouring lanes of two D registers.
table pairwise(mnemonic, opcode, types, name)
  vpadd  "vpadd.i" 0xF200_0B10 up_to_words "vpadd"
  vpmaxs "vpmax.s" 0xF200_0A00 up_to_words "vpmaxs"
  vpmaxu "vpmax.u" 0xF300_0A00 up_to_words "vpmaxu"
  vpmins "vpmin.s" 0xF200_0A10 up_to_words "vpmins"
  vpminu "vpmin.u" 0xF300_0A10 up_to_words "vpminu"
  vpaddf "vpadd.f" 0xF300_0D00 v4f32       "vpadd"
  vpmaxf "vpmax.f" 0xF300_0F00 v4f32       "vpmaxs"
  vpminf "vpmin.f" 0xF320_0F00 v4f32       "vpmins"

inst PAIRWISE<op: pairwise, t: op.types>(out dst: half_quad, a: half_quad, b: half_quad) if neon
  asm    "{op.mnemonic}{t.lane.bits} {dst}, {a}, {b}"
  bytes  simd(at_size(op, t), dst, a, b)

inst PAIRWISE_LOW<op: pairwise, t: op.types>(out dst: quad, a: quad, b: quad) if neon
  sequence
    PAIRWISE<op, t>(low_of(dst), low_of(a), low_of(b))

# One input

table unary_operations(mnemonic, opcode, types, operation)
  vrev16 "vrev16." 0xF3B0_0100 v16i8           reverse_in_16
  vrev32 "vrev32." 0xF3B0_0080 (v16i8 | v8i16) reverse_in_32
  vrev64 "vrev64." 0xF3B0_0000 up_to_words     reverse_in_64
  vclz   "vclz.i"  0xF3B0_0480 up_to_words     ctlz
  vcnt   "vcnt."   0xF3B0_0500 v16i8           ctpop
  vabs   "vabs.s"  0xF3B1_0300 up_to_words     abs
  vabsf  "vabs.f"  0xF3B1_0700 v4f32           fabs
  vnegf  "vneg.f"  0xF3B1_0780 v4f32           fneg

table unary_intrinsics(mnemonic, opcode, types, name)
  vcls     "vcls.s"    0xF3B0_0400 up_to_words "vcls"
  vqabs    "vqabs.s"   0xF3B0_0700 up_to_words "vqabs"
  vqneg    "vqneg.s"   0xF3B0_0780 up_to_words "vqneg"
  vrecpeu  "vrecpe.u"  0xF3B3_0400 v4i32       "vrecpe"
  vrecpef  "vrecpe.f"  0xF3B3_0500 v4f32       "vrecpe"
  vrsqrteu "vrsqrte.u" 0xF3B3_0480 v4i32       "vrsqrte"
  vrsqrtef "vrsqrte.f" 0xF3B3_0580 v4f32       "vrsqrte"

## Each sum of two neighbours is a lane of twice the width.
table pair_sums(mnemonic, opcode, types)
  vpaddls "vpaddl.s" 0xF3B0_0200 up_to_words
  vpaddlu "vpaddl.u" 0xF3B0_0280 up_to_words

table negations(mnemonic, opcode, types)
  vneg "vneg.s" 0xF3B1_0380 up_to_words

fn at_unary_size(op, t) = op.opcode | size_code(t) << 18

inst EACH_LANE<op: unary_operations | unary_intrinsics | pair_sums | negations, t: op.types>(out dst: quad, a: quad) if neon
  asm    "{op.mnemonic}{t.lane.bits} {dst}, {a}"
  bytes  simd_quads(at_unary_size(op, t), dst, 0, a)

table pair_accumulations(mnemonic, opcode)
  vpadals "vpadal.s" 0xF3B0_0600
  vpadalu "vpadal.u" 0xF3B0_0680

inst ADD_PAIRS<op: pair_accumulations, t: up_to_words>(inout dst: quad, a: quad) if neon
  asm    "{op.mnemonic}{t.lane.bits} {dst}, {a}"
  bytes  simd_quads(at_unary_size(op, t), dst, 0, a)

inst VMVN(out dst: quad, a: quad) if neon
  asm    "vmvn {dst}, {a}"
  bytes  simd_quads(0xF3B0_0580, dst, 0, a)

table lane_conversions(types, opcode, result, source)
  sitofp "f32.s32" 0xF3BB_0600 v4f32 v4i32
  uitofp "f32.u32" 0xF3BB_0680 v4f32 v4i32
  fptosi "s32.f32" 0xF3BB_0700 v4i32 v4f32
  fptoui "u32.f32" 0xF3BB_0780 v4i32 v4f32

inst CONVERT_LANES<op: lane_conversions>(out dst: quad, a: quad) if neon
  asm    "vcvt.{op.types} {dst}, {a}"
  bytes  simd_quads(op.opcode, dst, 0, a)
  select op.result op(a: op.source)

## Each makes two shuffles at once.
table double_shuffles(opcode, first, second)
  vtrn 0xF3B2_0080 transpose_even transpose_odd
  vuzp 0xF3B2_0100 even_lanes     odd_lanes
  vzip 0xF3B2_0180 interleave_low interleave_high

inst SHUFFLE_BOTH<op: double_shuffles, t: up_to_words>(inout first: quad, inout second: quad) if neon
  asm    "{op}.{t.lane.bits} {first}, {second}"
  bytes  simd_quads(at_unary_size(op, t), first, 0, second)

# Shifts by a constant

## The field holds the lane's width plus the count for a shift left, and twice the width less the count for one right.
fn shift_field(field) = field[5:0] << 16 | field[6] << 7
fn left_by(count, t) = shift_field(t.lane.bits + count) | (count & -t.lane.bits) << 32
fn right_by(count, t) = shift_field(2 * t.lane.bits - count) | (count - 1 & -t.lane.bits) << 32

table constant_shifts(mnemonic, opcode, is_left)
  shl_lanes  "vshl.i"   0xF280_0510 true
  lshr_lanes "vshr.u"   0xF380_0010 false
  ashr_lanes "vshr.s"   0xF280_0010 false
  vqshlu     "vqshlu.s" 0xF380_0610 true

table inserting_shifts(mnemonic, opcode, is_left)
  vsli "vsli." 0xF380_0510 true
  vsri "vsri." 0xF380_0410 false

fn counts_of(op, t) = if op.is_left { 0..t.lane.bits - 1 } else { 1..t.lane.bits }
fn with_count(op, count, t) = op.opcode | (if op.is_left { left_by(count, t) } else { right_by(count, t) })

inst SHIFT_LANES_BY<op: constant_shifts, t: integer_vectors>(out dst: quad, a: quad, count: counts_of(op, t)) if neon
  asm    "{op.mnemonic}{t.lane.bits} {dst}, {a}, #{count}"
  bytes  simd_quads(with_count(op, count, t), dst, 0, a)

inst SHIFT_INTO<op: inserting_shifts, t: integer_vectors>(inout dst: quad, a: quad, count: counts_of(op, t)) if neon
  asm    "{op.mnemonic}{t.lane.bits} {dst}, {a}, #{count}"
  bytes  simd_quads(with_count(op, count, t), dst, 0, a)

# From halves to whole registers, and back. `t` has the narrow lanes.

table lane_extensions(letter, opcode, low, high)
  with_signs "s" 0xF280_0A10 sext_low sext_high
  with_zeros "u" 0xF380_0A10 zext_low zext_high

inst VMOVL<op: lane_extensions, t: up_to_words>(out dst: quad, a: half_quad) if neon
  asm    "vmovl.{op.letter}{t.lane.bits} {dst}, {a}"
  bytes  simd(op.opcode | t.lane.bits << 16, 2 * dst, 0, a)

inst EXTEND_HALF<op: lane_extensions, t: up_to_words>(out dst: quad, a: quad, half: (0..1)) if neon
  sequence
    VMOVL<op, t>(dst, vfp<f64>(2 * a + half))

table long_products(mnemonic, opcode, types)
  vmulls  "vmull.s"   0xF280_0C00 up_to_words
  vmullu  "vmull.u"   0xF380_0C00 up_to_words
  vmullp  "vmull.p"   0xF280_0E00 v16i8
  vqdmull "vqdmull.s" 0xF280_0D00 (v8i16 | v4i32)

inst LONG_PRODUCT<op: long_products, t: op.types>(out dst: quad, a: half_quad, b: half_quad) if neon
  asm    "{op.mnemonic}{t.lane.bits} {dst}, {a}, {b}"
  bytes  simd(at_size(op, t), 2 * dst, a, b)

inst MULTIPLY_HALVES<op: long_products, t: op.types>(out dst: quad, a: quad, b: quad, half: (0..1)) if neon
  sequence
    LONG_PRODUCT<op, t>(dst, vfp<f64>(2 * a + half), vfp<f64>(2 * b + half))

table narrowings(mnemonic, opcode)
  vmovn    "vmovn.i"   0xF3B2_0200
  vqmovns  "vqmovn.s"  0xF3B2_0280
  vqmovnu  "vqmovn.u"  0xF3B2_02C0
  vqmovnsu "vqmovun.s" 0xF3B2_0240

inst NARROW<op: narrowings, t: up_to_words>(out dst: half_quad, a: quad) if neon
  asm    "{op.mnemonic}{2 * t.lane.bits} {dst}, {a}"
  bytes  simd(at_unary_size(op, t), dst, 0, 2 * a)

inst NARROW_TO_LOW<op: narrowings, t: up_to_words>(out dst: quad, a: quad) if neon
  sequence
    NARROW<op, t>(low_of(dst), a)

inst NARROW_BOTH<op: narrowings, t: up_to_words>(early dst: quad, a: quad, b: quad) if neon
  sequence
    NARROW<op, t>(low_of(dst), a); NARROW<op, t>(high_of(dst), b)

# Lookups. An index past the table gives zero, or with `vtbx` leaves the byte as it was.

table lookups(opcode)
  vtbl 0xF3B0_0800
  vtbx 0xF3B0_0840

inst LOOK_UP_8<op: lookups>(inout dst: half_quad, choices: half_quad, indices: half_quad) if neon
  asm    "{op}.8 {dst}, \{{choices}\}, {indices}"
  bytes  simd(op.opcode, dst, choices, indices)

inst LOOK_UP_16<op: lookups>(inout dst: half_quad, choices: quad, indices: half_quad) if neon
  asm    "{op}.8 {dst}, \{{low_of(choices)}, {high_of(choices)}\}, {indices}"
  bytes  simd(op.opcode | 0x100, dst, 2 * choices, indices)

inst LOOK_UP_LOW<op: lookups, size: 8 | 16>(inout dst: quad, choices: quad, indices: quad) if neon
  sequence
    if size == 8 { LOOK_UP_8<op>(low_of(dst), low_of(choices), low_of(indices)) } else { LOOK_UP_16<op>(low_of(dst), choices, low_of(indices)) }

inst LOOK_UP(early dst: quad, choices: quad, indices: quad) if neon
  select v16i8 lookup_bytes(choices, indices)
  sequence
    LOOK_UP_16<vtbl>(low_of(dst), choices, low_of(indices)); LOOK_UP_16<vtbl>(high_of(dst), choices, high_of(indices))

# Lanes and core registers

fn half_places(t) = 0..t.lanes / 2 - 1
fn all_places(t) = 0..t.lanes - 1

## The lane's size and place are one field: its byte offset, and the lowest bit set for halfwords.
format lane_transfer(t, opcode, whole, place, reg)
  let offset = place * t.lane.bytes
  [1110 1110 opcode[1] (t == v16i8):1 (offset >> 2):1 opcode[0] whole[3:0] reg:4 1011 (whole >> 4):1 (offset[1:0] | (if t == v8i16 { 1 } else { 0 })):2 1 0000]

inst TO_LANE<t: up_to_words>(inout dst: half_quad, a: core, place: half_places(t)) if neon
  asm    "vmov.{t.lane.bits} {dst}[{place}], {a}"
  bytes  lane_transfer(t, 0, dst, place, a)

inst FROM_LANE<t: up_to_words>(out dst: core, a: half_quad, place: half_places(t)) if neon
  asm    "vmov.{if t == v4i32 { "" } else { "u" }}{t.lane.bits} {dst}, {a}[{place}]"
  bytes  lane_transfer(t, if t == v4i32 { 1 } else { 3 }, a, place, dst)

inst SET_LANE<t: up_to_words>(inout dst: quad, a: core, place: all_places(t)) if neon
  sequence
    TO_LANE<t>(half_with(dst, place, t), a, within_half(place, t))

inst GET_LANE<t: up_to_words>(out dst: core, a: quad, place: all_places(t)) if neon
  zeroes above t.lane.bits
  sequence
    FROM_LANE<t>(dst, half_with(a, place, t), within_half(place, t))

inst VDUP<t: up_to_words>(out dst: quad, a: core) if neon
  asm    "vdup.{t.lane.bits} {dst}, {a}"
  bits   1110 1110 1 (t == v16i8):1 10 dst[2:0] 0 a:4 1011 dst[3] 0 (t == v8i16):1 1 0000

inst VDUP_LANE<t: up_to_words>(out dst: quad, a: half_quad, place: half_places(t)) if neon
  asm    "vdup.{t.lane.bits} {dst}, {a}[{place}]"
  bytes  simd(0xF3B0_0C40 | (2 * place + 1) * t.lane.bytes << 16 | (place & -(t.lanes / 2)) << 32, 2 * dst, 0, a)

inst SPLAT_LANE<t: up_to_words>(out dst: quad, a: quad, place: all_places(t)) if neon
  sequence
    VDUP_LANE<t>(dst, half_with(a, place, t), within_half(place, t))

inst SPLAT_SINGLE(out dst: quad, a: vfp<f32>) if neon
  sequence
    VDUP_LANE<v4i32>(dst, vfp<f64>(a >> 1), a & 1)

inst GET_SINGLE(out dst: vfp<f32>, a: low_quads<v4f32>, place: (0..3)) if neon
  sequence
    if dst != 4 * a + place { FLOAT_UNARY<copy, f32>(dst, vfp<f32>(4 * a + place)) }

inst SET_SINGLE(inout dst: low_quads<v4f32>, a: vfp<f32>, place: (0..3)) if neon
  sequence
    FLOAT_UNARY<copy, f32>(vfp<f32>(4 * dst + place), a)

inst MOVE_DOUBLE(out dst: half_quad, a: half_quad)
  sequence
    if dst != a { FLOAT_UNARY<copy, f64>(dst, a) }

inst GET_HALF(out dst: half_quad, a: quad, half: (0..1)) if neon
  sequence
    MOVE_DOUBLE(dst, vfp<f64>(2 * a + half))

inst SET_HALF(inout dst: quad, a: half_quad, half: (0..1)) if neon
  sequence
    MOVE_DOUBLE(vfp<f64>(2 * dst + half), a)

inst FROM_HALF<halves: 1 | 2>(out dst: quad, a: half_quad) if neon
  sequence
    MOVE_DOUBLE(low_of(dst), a)
    if halves == 2 { MOVE_DOUBLE(high_of(dst), a) }

## Sets one half of a register from a half of another.
inst COPY_HALF<to: 0 | 1>(inout dst: quad, a: quad, from: (0..1)) if neon
  sequence
    MOVE_DOUBLE(vfp<f64>(2 * dst + to), vfp<f64>(2 * a + from))

inst QUAD_MOVE_IF(inout dst: quad, a: quad, c: cc) if neon
  select all_vectors select(c, a, dst)
  sequence
    FLOAT_MOVE_IF<f64>(low_of(dst), low_of(a), c); FLOAT_MOVE_IF<f64>(high_of(dst), high_of(a), c)

# Constants

inst SPLAT_BYTE<t: up_to_words>(out dst: quad, value: (0..255)) if neon
  asm    "vmov.i{t.lane.bits} {dst}, #{value}"
  bits   1111 001 (value >> 7):1 1 dst[3] 000 value[6:4] dst[2:0] 0 (if t == v16i8 { 14 } else if t == v8i16 { 8 } else { 0 }):4 0101 value[3:0]

inst QUAD_LITERAL(out dst: quad, low: int, high: int) if neon
  sequence
    FLOAT_LITERAL<f64>(low_of(dst), low); FLOAT_LITERAL<f64>(high_of(dst), high)

# Memory. These take any alignment, and no offset.

format element_transfer(is_load, kind, size, first, pointer)
  [1111 0100 0 (first >> 4):1 is_load:1 0 pointer:4 first[3:0] kind:4 size:2 00 1111]

inst VLD1(out dst: quad, pointer: core) if neon
  asm    "vld1.8 \{{low_of(dst)}, {high_of(dst)}\}, [{pointer}]"
  bytes  element_transfer(1, 10, 0, 2 * dst, pointer)
  select all_vectors load(pointer)

inst VST1(pointer: core, a: quad) if neon
  asm    "vst1.8 \{{low_of(a)}, {high_of(a)}\}, [{pointer}]"
  bytes  element_transfer(0, 10, 0, 2 * a, pointer)

inst VLD1_HALF(out dst: half_quad, pointer: core) if neon
  asm    "vld1.8 \{{dst}\}, [{pointer}]"
  bytes  element_transfer(1, 7, 0, dst, pointer)

inst VST1_HALF(pointer: core, a: half_quad) if neon
  asm    "vst1.8 \{{a}\}, [{pointer}]"
  bytes  element_transfer(0, 7, 0, a, pointer)

inst LOAD_LOW(out dst: quad, pointer: core) if neon
  sequence
    VLD1_HALF(low_of(dst), pointer)

inst STORE_HALF(pointer: core, a: quad, half: (0..1)) if neon
  sequence
    VST1_HALF(pointer, vfp<f64>(2 * a + half))

address two_doubles
  asm  address_text(it)
  mode base offset(-1020..1012, 4)

inst RELOAD_QUAD(out dst: quad, at: two_doubles<v2i64>)
  serves reload: all_vectors
  sequence
    VLDR<f64>(low_of(dst), at); VLDR<f64>(high_of(dst), [gpr<i32>(at.base) + at.offset + 8])

inst SPILL_QUAD(at: two_doubles<v2i64>, a: quad)
  serves spill: all_vectors
  sequence
    VSTR<f64>(at, low_of(a)); VSTR<f64>([gpr<i32>(at.base) + at.offset + 8], high_of(a))

# Structures of two to four lanes, spread over every other D register. The rules use q8 to q11 for them.

class spread_starts = d0..d25

fn spread_text(first, count) =
  "{first}, {vfp<f64>(first + 2)}{if count > 2 { ", {vfp<f64>(first + 4)}" } else { "" }}{if count > 3 { ", {vfp<f64>(first + 6)}" } else { "" }}"

inst SPREAD<is_load: 0 | 1, count: 2 | 3 | 4, t: up_to_words>(first: spread_starts<f64>, pointer: core) if neon
  asm    "v{if is_load == 1 { "ld" } else { "st" }}{count}.{t.lane.bits} \{{spread_text(first, count)}\}, [{pointer}]"
  bytes  element_transfer(is_load, 17 - 4 * count, size_code(t), first, pointer)

## The lower halves go to or from `low`, and with 128 bits the upper halves to or from `high`.
inst SPREAD_ALL<is_load: 0 | 1, count: 2 | 3 | 4, t: up_to_words>(low: core, high: core, bits: (64..128)) if neon
  sequence
    SPREAD<is_load, count, t>(d16, low)
    if bits == 128 { SPREAD<is_load, count, t>(d17, high) }

inst VLD2<t: up_to_words>(out a: q8<t>, out b: q9<t>, low: core, high: core, bits: (64..128)) if neon
  sequence
    SPREAD_ALL<1, 2, t>(low, high, bits)

inst VLD3<t: up_to_words>(out a: q8<t>, out b: q9<t>, out c: q10<t>, low: core, high: core, bits: (64..128)) if neon
  sequence
    SPREAD_ALL<1, 3, t>(low, high, bits)

inst VLD4<t: up_to_words>(out a: q8<t>, out b: q9<t>, out c: q10<t>, out d: q11<t>, low: core, high: core, bits: (64..128)) if neon
  sequence
    SPREAD_ALL<1, 4, t>(low, high, bits)

inst VST2<t: up_to_words>(a: q8<t>, b: q9<t>, low: core, high: core, bits: (64..128)) if neon
  sequence
    SPREAD_ALL<0, 2, t>(low, high, bits)

inst VST3<t: up_to_words>(a: q8<t>, b: q9<t>, c: q10<t>, low: core, high: core, bits: (64..128)) if neon
  sequence
    SPREAD_ALL<0, 3, t>(low, high, bits)

inst VST4<t: up_to_words>(a: q8<t>, b: q9<t>, c: q10<t>, d: q11<t>, low: core, high: core, bits: (64..128)) if neon
  sequence
    SPREAD_ALL<0, 4, t>(low, high, bits)
