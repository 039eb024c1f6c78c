# AVX, AVX2, FMA and F16C on 128 bits. An intrinsic of 256 bits is done in halves, by SSE's instructions where they serve.

fn size_bit(t) = if t.bits == 64 || t == v2f64 || t == v2i64 { i64 } else { i32 }
fn joined_lows(a, b) = PACKED<punpcklqdq>(a, b)

# The upper halves of `ymm` registers, in calls. SSE's instructions leave them alone, but slow down until they are cleared.

const passing_registers = 0..7

inst SET_UPPER_HALF<n: passing_registers>(src: vector_or_memory) if avx
  asm    "vinsertf128 $1, {src}, %ymm{n}, %ymm{n}"
  bytes  vex_of_length(true, i32, 1, 3, 0x18, n, n, src) 01

## Into memory, since writing a register would clear that one's upper half.
inst TAKE_UPPER_HALF<n: passing_registers>(out dst: mem<v2i64>) if avx
  asm    "vextractf128 $1, %ymm{n}, {dst}"
  bytes  vex_of_length(true, i32, 1, 3, 0x19, n, 0, dst) 01

rule<n: passing_registers> set_upper_half(a: v2i64, n) => SET_UPPER_HALF<n>(a)
rule<n: passing_registers> v2i64 upper_half(n) => TAKE_UPPER_HALF<n>()
rule drop_upper_halves() if avx => BARE<vzeroupper>()

# Fused products. The digits say which operands are multiplied, and then which is added, counting from `dst`.

table fused_orders(digits, opcode)
  by_last   132 0x90
  by_second 213 0xA0
  onto      231 0xB0

table fused_sums(opcode)
  fmadd  8
  fmsub  10
  fnmadd 12
  fnmsub 14

table alternating_sums(opcode)
  fmaddsub 6
  fmsubadd 7

fn float_letters(t) = if t in short_floats { scalar(t) } else { packed(t) }

inst FUSED<op: fused_sums | alternating_sums, order: fused_orders, t: short_floats | float_vectors>(inout dst: xmm<t>, a: xmm<t>, b: xmm<t> | mem<t>) if (op in fused_sums || t in float_vectors) && fma3
  asm    "v{op}{order.digits}{float_letters(t)} {b}, {a}, {dst}"
  bytes  vex(size_bit(t), 1, 2, order.opcode + op.opcode + (if t in short_floats { 1 } else { 0 }), dst, a, b)

rule<t: short_floats | float_vectors> t fma(a, b, c) => FUSED<fmadd, onto, t>(c, a, b)
rule<t: short_floats | float_vectors> t fma(a, b, fneg(c)) => FUSED<fmsub, onto, t>(c, a, b)

rule<t: float_vectors> t intrinsic("x86.fma.vfmaddsub.{packed(t)}", a: t, b: t, c: t) => FUSED<fmaddsub, onto, t>(c, a, b)
rule<t: float_vectors> twice(t) intrinsic("x86.fma.vfmaddsub.{packed(t)}.256", a: twice(t), b: twice(t), c: twice(t)) =>
  (FUSED<fmaddsub, onto, t>(c.low, a.low, b.low), FUSED<fmaddsub, onto, t>(c.high, a.high, b.high))

## AMD's FMA4, which maths libraries have in inline assembly.
inst FUSED_APART<t: short_floats>(out dst: xmm<t>, a: xmm<t>, b: xmm<t>, c: xmm<t>)
  asm    "vfmadd{scalar(t)} {c}, {b}, {a}, {dst}"
  bytes  vex(i64, 1, 3, if t == f32 { 0x6A } else { 0x6B }, dst, a, c) [b:4 0000]

# Each half alike

rule<op: packed_intrinsics> twice(op.result) intrinsic("x86.{op.wide}", a: twice(op.type), b: twice(op.type)) =>
  (PACKED<op>(a.low, b.low), PACKED<op>(a.high, b.high))
rule<op: aes_rounds> twice(v2i64) intrinsic("x86.{op.name}.256", a: twice(v2i64), b: twice(v2i64)) =>
  (PACKED<op>(a.low, b.low), PACKED<op>(a.high, b.high))

table wide_unaries(result, name)
  cvtps2dq  v4i32 "cvt.ps2dq"
  cvttps2dq v4i32 "cvtt.ps2dq"
  rcpps     v4f32 "rcp.ps"
  rsqrtps   v4f32 "rsqrt.ps"

rule<op: wide_unaries> twice(op.result) intrinsic("x86.avx.{op.name}.256", a: twice(v4f32)) =>
  (PACKED_UNARY<"{op}">(a.low), PACKED_UNARY<"{op}">(a.high))

table wide_narrowings(result, name)
  cvtpd2ps  v4f32 "cvt.pd2.ps"
  cvtpd2dq  v4i32 "cvt.pd2dq"
  cvttpd2dq v4i32 "cvtt.pd2dq"

rule<op: wide_narrowings> op.result intrinsic("x86.avx.{op.name}.256", a: twice(v2f64)) =>
  joined_lows(PACKED_UNARY<"{op}">(a.low), PACKED_UNARY<"{op}">(a.high))

table wide_blends(type, name)
  pblendvb v16i8 "avx2.pblendvb"
  blendvps v4f32 "avx.blendv.ps.256"
  blendvpd v2f64 "avx.blendv.pd.256"

rule<op: wide_blends> twice(op.type) intrinsic("x86.{op.name}", a: twice(op.type), b: twice(op.type), mask: twice(op.type)) =>
  (PACKED_WITH<"{op}">(a.low, b.low, mask.low), PACKED_WITH<"{op}">(a.high, b.high, mask.high))

rule<t: float_vectors> twice(t) intrinsic("x86.avx.round.{packed(t)}.256", a: twice(t), const<i32>(mode: (0..15))) =>
  (UNARY_BY<"round{packed(t)}">(a.low, mode), UNARY_BY<"round{packed(t)}">(a.high, mode))
rule twice(v4f32) intrinsic("x86.avx.dp.ps.256", a: twice(v4f32), b: twice(v4f32), const<i8>(control)) =>
  (PACKED_BY<dpps>(a.low, b.low, control), PACKED_BY<dpps>(a.high, b.high, control))
rule twice(v8i16) intrinsic("x86.avx2.mpsadbw", a: twice(v16i8), b: twice(v16i8), const<i8>(control)) =>
  (PACKED_BY<mpsadbw>(a.low, b.low, control), PACKED_BY<mpsadbw>(a.high, b.high, control >> 3))

fn carryless(a, b, halves) = PACKED_BY<pclmulqdq>(a, b, halves)

rule twice(v2i64) intrinsic("x86.pclmulqdq.256", a: twice(v2i64), b: twice(v2i64), const<i8>(halves)) =>
  (carryless(a.low, b.low, halves), carryless(a.high, b.high, halves))

rule<op: sign_gatherers> i32 intrinsic("x86.{op.wide}", a: twice(op.as_float)) =>
  or(shl(SIGNS<op>(a.high), op.type.lanes), SIGNS<op>(a.low))
rule twice(v16i8) effectful_intrinsic("x86.avx.ldu.dq.256", p: word) => (LDDQU([p]), LDDQU([p + 16]))
# The upper halves are cleared after each use, so there is nothing to do.
rule effectful_intrinsic("x86.avx.vzeroupper") => 0

inst TO_HALVES(out dst: vector, src: xmm<v4f32>, mode: byte) if f16c
  asm    "vcvtps2ph ${mode}, {src}, {dst}"
  bytes  vex(i32, 1, 3, 0x1D, src, 0, dst) [mode:8]
  select v8i16 intrinsic("x86.vcvtps2ph.128", src, const<i32>(mode))

rule v8i16 intrinsic("x86.vcvtps2ph.256", a: twice(v4f32), const<i32>(mode: byte)) =>
  joined_lows(TO_HALVES(a.low, mode), TO_HALVES(a.high, mode))

# Comparisons. The predicates from 8 up are AVX's.

## Those that the two-byte VEX prefix can name in any place.
class low_xmm = xmm0..xmm7

inst ANY_MASK<t: short_floats | float_vectors>(out dst: vector, a: vector, b: low_xmm<v2i64>, predicate: (0..31)) if avx
  asm    "vcmp{float_letters(t)} ${predicate}, {b}, {a}, {dst}"
  bytes  C5 [(~dst)[3] (~a)[3:0] 0 (if t == v4f32 { 0 } else if t == v2f64 { 1 } else if t == f32 { 2 } else { 3 }):2]
  bytes  C2 modrm(dst, b) [predicate:8]

rule<t: float_vectors> t intrinsic("{float_family(t)}.cmp.{packed(t)}", a: t, b: t, const<i8>(p: (8..31))) => ANY_MASK<t>(a, b, p)
rule<t: float_vectors> t intrinsic("{float_family(t)}.cmp.{scalar(t.lane)}", a: t, b: t, const<i8>(p: (8..31))) =>
  ANY_MASK<t.lane>(a, b, p)
rule<t: float_vectors> twice(t) intrinsic("x86.avx.cmp.{packed(t)}.256", a: twice(t), b: twice(t), const<i8>(p: (0..31))) =>
  (ANY_MASK<t>(a.low, b.low, p), ANY_MASK<t>(a.high, b.high, p))

# Tests of all bits, or of the lanes' signs

inst TEST_SIGNS<t: float_vectors>(a: vector, b: vector_or_memory) if avx
  asm    "vtest{packed(t)} {b}, {a}"
  bytes  vex(i32, 1, 2, if t == v4f32 { 0x0E } else { 0x0F }, a, 0, b)
  writes flags

rule<op: vector_tests, t: float_vectors> i32 intrinsic("x86.avx.vtest{op.letters}.{packed(t)}", a: t, b: t) =>
  TEST_SIGNS<t>(a, b); flag_of(op.code)

fn wide_test_name(letters, t) = if t == v2i64 { "x86.avx.ptest{letters}.256" } else { "x86.avx.vtest{letters}.{packed(t)}.256" }
fn tested(t, a) = if t == v2i64 { PTEST(a, a) } else { TEST_SIGNS<t>(a, a) }
fn in_either_half(op, a, b) = PACKED<por>(PACKED<op>(a.low, b.low), PACKED<op>(a.high, b.high))

rule<t: v2i64 | float_vectors> i32 intrinsic(wide_test_name("z", t), a: twice(t), b: twice(t)) =>
  tested(t, in_either_half("pand", a, b)); flag_of(cc.e)
rule<t: v2i64 | float_vectors> i32 intrinsic(wide_test_name("c", t), a: twice(t), b: twice(t)) =>
  tested(t, in_either_half("pandn", a, b)); flag_of(cc.e)
rule<t: v2i64 | float_vectors> i32 intrinsic(wide_test_name("nzc", t), a: twice(t), b: twice(t)) =>
  tested(t, in_either_half("pand", a, b)); let has_common = SET(cc.ne)
  tested(t, in_either_half("pandn", a, b)); zext(and(has_common, SET(cc.ne)))

# Shifts, by one count or by one for each lane

rule<op: packed_shifts> twice(op.type) intrinsic("x86.avx2.{op.name}.{op.size}", a: twice(op.type), n: op.type) =>
  (PACKED<op>(a.low, n), PACKED<op>(a.high, n))
rule<op: packed_shifts> twice(op.type) intrinsic("x86.avx2.{op.name}i.{op.size}", a: twice(op.type), n: i32) =>
  let count = TO_VECTOR<i32>(n)
  (PACKED<op>(a.low, count), PACKED<op>(a.high, count))

table lane_shifts(opcode, operation, type, name)
  vpsllvd 0x47 shl  v4i32 "psllv.d"
  vpsllvq 0x47 shl  v2i64 "psllv.q"
  vpsrlvd 0x45 lshr v4i32 "psrlv.d"
  vpsrlvq 0x45 lshr v2i64 "psrlv.q"
  vpsravd 0x46 ashr v4i32 "psrav.d"

inst SHIFT_EACH<op: lane_shifts>(out dst: vector, src: vector, counts: vector_or_memory) if avx2
  asm    "{op} {counts}, {src}, {dst}"
  bytes  vex(size_bit(op.type), 1, 2, op.opcode, dst, src, counts)
  select op.type intrinsic("x86.avx2.{op.name}", src: op.type, counts: op.type)

rule<row: lane_shifts, op: row.operation> row.type op(a, counts) => SHIFT_EACH<row>(a, counts)
rule<op: lane_shifts> twice(op.type) intrinsic("x86.avx2.{op.name}.256", a: twice(op.type), counts: twice(op.type)) =>
  (SHIFT_EACH<op>(a.low, counts.low), SHIFT_EACH<op>(a.high, counts.high))

# Permutations

fn integers_like(t) = if t.lanes == 4 { v4i32 } else { v2i64 }
fn floats_like(t) = if t.lanes == 4 { v4f32 } else { v2f64 }

inst PERMUTE<t: float_vectors>(out dst: vector, src: vector, picks: vector_or_memory) if avx
  asm    "vpermil{packed(t)} {picks}, {src}, {dst}"
  bytes  vex(i32, 1, 2, if t == v4f32 { 0x0C } else { 0x0D }, dst, src, picks)
  select t intrinsic("x86.avx.vpermilvar.{packed(t)}", src: t, picks: integers_like(t))

rule<t: float_vectors> twice(t) intrinsic("x86.avx.vpermilvar.{packed(t)}.256", a: twice(t), picks: twice(integers_like(t))) =>
  (PERMUTE<t>(a.low, picks.low), PERMUTE<t>(a.high, picks.high))

## Bit 2 of a pick chooses the half.
fn from_either_half(a, picks) =
  PACKED_WITH<blendvps>(PERMUTE<v4f32>(a.low, picks), PERMUTE<v4f32>(a.high, picks), PACKED_SHIFT<pslld>(picks, 29))
fn element_letters(t) = if t in float_vectors { packed(t) } else { lane_letter(t.lane) }

rule<t: v4i32 | v4f32> twice(t) intrinsic("x86.avx2.perm{element_letters(t)}", a: twice(t), picks: twice(v4i32)) =>
  (from_either_half(a, picks.low), from_either_half(a, picks.high))

# Masked moves

const long_lanes = v4i32 | v2i64 | float_vectors

inst MASKED_LOAD<t: float_vectors>(out dst: vector, src: mem<t>, mask: vector) if avx
  asm    "vmaskmov{packed(t)} {src}, {mask}, {dst}"
  bytes  vex(i32, 1, 2, if t == v4f32 { 0x2C } else { 0x2D }, dst, mask, src)

inst MASKED_STORE<t: float_vectors>(dst: mem<t>, mask: vector, src: vector) if avx
  asm    "vmaskmov{packed(t)} {src}, {mask}, {dst}"
  bytes  vex(i32, 1, 2, if t == v4f32 { 0x2E } else { 0x2F }, src, mask, dst)

fn masked_name(how, t) = "x86.{if t in float_vectors { "avx" } else { "avx2" }}.mask{how}.{element_letters(t)}"

rule<t: long_lanes> t effectful_intrinsic(masked_name("load", t), p: word, mask: integers_like(t)) =>
  MASKED_LOAD<floats_like(t)>([p], mask)
rule<t: long_lanes> twice(t) effectful_intrinsic("{masked_name("load", t)}.256", p: word, mask: twice(integers_like(t))) =>
  (MASKED_LOAD<floats_like(t)>([p], mask.low), MASKED_LOAD<floats_like(t)>([p + 16], mask.high))
rule<t: long_lanes> effectful_intrinsic(masked_name("store", t), p: word, mask: integers_like(t), a: t) =>
  MASKED_STORE<floats_like(t)>([p], mask, a)
rule<t: long_lanes> effectful_intrinsic("{masked_name("store", t)}.256", p: word, mask: twice(integers_like(t)), a: twice(t)) =>
  MASKED_STORE<floats_like(t)>([p], mask.low, a.low); MASKED_STORE<floats_like(t)>([p + 16], mask.high, a.high)

# Gathers. The instructions name a vector register in their address, so the lanes are fetched one by one: each by a
# masked load of a first lane, which touches no memory if it is switched off.

## Index `n` of those in a vector `s`. Where a word has 32 bits, only the lower half of a longer one counts.
fn index_at(s, indices, n) =
  if s.lane == word { lane_at<word>(indices, n) } else if s == v4i32 { sext<word>(lane_at<i32>(indices, n)) } else { lane_at<i32>(bitcast<v4i32>(indices), 2 * n) }
## Lane `place` of a vector `t`, and zeros after it.
fn alone(t, a, place) = SHIFT_BYTES<psrldq>(SHIFT_BYTES<pslldq>(a, 16 - (place + 1) * t.lane.bytes), 16 - t.lane.bytes)
fn fetched(t, base, index, scale, mask, place) =
  MASKED_LOAD<floats_like(t)>([add(base, shl(index, ctz(scale)))], alone(t, mask, place))
## The lanes for the indices `n` and `n + 1`, and then zeros. They go at `place` of the result.
fn two_fetched(t, base, s, indices, n, scale, mask, place) =
  PACKED<if t.lanes == 4 { "punpckldq" } else { "punpcklqdq" }>(
    fetched(t, base, index_at(s, indices, n), scale, mask, place),
    fetched(t, base, index_at(s, indices, n + 1), scale, mask, place + 1))
fn where_on(t, otherwise, a, mask) = PACKED_WITH<"blendv{packed(floats_like(t))}">(otherwise, a, mask)
## A vector with as many lanes as there are indices from `n` on, or as it holds.
fn gathered(t, otherwise, base, s, indices, n, scale, mask) =
  where_on(t, otherwise, if t.lanes == 4 && s == v4i32 {
    joined_lows(two_fetched(t, base, s, indices, 0, scale, mask, 0), two_fetched(t, base, s, indices, 2, scale, mask, 2))
  } else { two_fetched(t, base, s, indices, n, scale, mask, 0) }, mask)
fn gather_name(s, t) = "x86.avx2.gather.{lane_letter(s.lane)}.{element_letters(t)}"

immediate gather_scale = 1..8 if value & value - 1 == 0

rule<s: v4i32 | v2i64, t: long_lanes> t effectful_intrinsic(gather_name(s, t), a: t, p: word, i: s, mask: t, const<i8>(k: gather_scale)) =>
  let all = gathered(t, a, p, s, i, 0, k, mask)
  if s.lanes < t.lanes { joined_lows(all, zeros(v2i64)) } else { all }
rule<t: long_lanes> twice(t) effectful_intrinsic("{gather_name(integers_like(t), t)}.256", a: twice(t), p: word, i: twice(integers_like(t)), mask: twice(t), const<i8>(k: gather_scale)) =>
  (gathered(t, a.low, p, integers_like(t), i.low, 0, k, mask.low), gathered(t, a.high, p, integers_like(t), i.high, 0, k, mask.high))
rule<t: v2i64 | v2f64> twice(t) effectful_intrinsic("{gather_name(v4i32, t)}.256", a: twice(t), p: word, i: v4i32, mask: twice(t), const<i8>(k: gather_scale)) =>
  (gathered(t, a.low, p, v4i32, i, 0, k, mask.low), gathered(t, a.high, p, v4i32, i, 2, k, mask.high))
rule<t: v4i32 | v4f32> t effectful_intrinsic("{gather_name(v2i64, t)}.256", a: t, p: word, i: twice(v2i64), mask: t, const<i8>(k: gather_scale)) =>
  let both = joined_lows(two_fetched(t, p, v2i64, i.low, 0, k, mask, 0), two_fetched(t, p, v2i64, i.high, 0, k, mask, 2))
  where_on(t, a, both, mask)
