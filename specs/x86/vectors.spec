# Operations on vectors, by the instructions of `packed.spec`. SSE2 is the floor.

rule<row: packed_operations, op: row.operation> row.type op(a, b) => PACKED<row>(a, b)
rule<row: unary_operations, op: row.operation> row.result op(a: row.type) => PACKED_UNARY<row>(a)

fn zeros(t) = wide_const<t>(0)
fn pshufd_of(a, picks) = UNARY_BY<pshufd>(a, picks)

rule all_vectors c @ wide_const() if is_splat_of(c, -1) => ALL_ONES()

# Bits

rule integer_vectors and(xor(a, c @ wide_const()), b) if is_splat_of(c, -1) => PACKED<pandn>(a, b)
rule integer_vectors bit_select(mask, a, b) => PACKED<por>(PACKED<pand>(a, mask), PACKED<pandn>(mask, b))

fn masked_bytes(a, mask) = PACKED<pand>(a, splat_const(mask, v16i8))
fn bit_counts(nibbles) = PACKED<pshufb>(wide_const<v16i8>(0x0302_0201_0201_0100, 0x0403_0302_0302_0201), nibbles)

rule v16i8 ctpop(a) =>
  let twos = PACKED<psubb>(a, masked_bytes(PACKED_SHIFT<psrlw>(a, 1), 0x55))
  let fours = PACKED<paddb>(masked_bytes(twos, 0x33), masked_bytes(PACKED_SHIFT<psrlw>(twos, 2), 0x33))
  masked_bytes(PACKED<paddb>(PACKED_SHIFT<psrlw>(fours, 4), fours), 0x0F)
rule v16i8 ctpop(a) => PACKED<paddb>(bit_counts(masked_bytes(a, 0x0F)), bit_counts(masked_bytes(PACKED_SHIFT<psrlw>(a, 4), 0x0F)))
rule v8i16 ctpop(a) => PACKED_SHIFT<psrlw>(PACKED<pmullw>(ctpop(bitcast<v16i8>(a)), splat_const(0x101, v8i16)), 8)
rule v4i32 ctpop(a) => PACKED<pmaddwd>(ctpop(bitcast<v8i16>(a)), splat_const(1, v8i16))
rule v2i64 ctpop(a) => PACKED<psadbw>(ctpop(bitcast<v16i8>(a)), zeros(v2i64))

fn lane_signs(t) = splat_const(least(t.lane), t)
fn lane_magnitudes(t) = splat_const(~least(t.lane), t)

rule<t: float_vectors> t fneg(a) => LOGIC<xorps>(a, lane_signs(t))
rule<t: float_vectors> t fabs(a) => LOGIC<andps>(a, lane_magnitudes(t))
rule<t: float_vectors> t copysign(a, b) => LOGIC<orps>(LOGIC<andps>(a, lane_magnitudes(t)), LOGIC<andps>(b, lane_signs(t)))

rule<op: sse_roundings> v4f32 op(a) => UNARY_BY<roundps>(a, op.control)
rule<op: sse_roundings> v2f64 op(a) => UNARY_BY<roundpd>(a, op.control)

# From 2^31 up, the conversion gives just that bit, and that of the excess gives the rest.
rule v4i32 fptoui(a: v4f32) =>
  let small = fptosi<v4i32>(a)
  or(and(fptosi<v4i32>(fsub(a, splat_const(0x4F00_0000, v4f32))), ashr_lanes(small, 31)), small)

# Both halves convert exactly, so only the sum is rounded.
rule v4f32 uitofp(a: v4i32) =>
  let high = fmul(sitofp<v4f32>(lshr_lanes(a, 16)), splat_const(0x4780_0000, v4f32))
  fadd(high, sitofp<v4f32>(and(a, splat_const(0xFFFF, v4i32))))

# Products

rule v16i8 mul(a, b) =>
  let even = PACKED<pand>(PACKED<pmullw>(a, b), splat_const(0xFF, v8i16))
  PACKED<por>(even, PACKED<pmullw>(PACKED_SHIFT<psrlw>(a, 8), PACKED<pand>(b, splat_const(0xFF00, v8i16))))
## One word of each product: the lower for `picks` 0xE8, and the upper for 0xED. The even lanes of `b_odd` are the odd ones of `b`.
fn product_words(how, a, b, b_odd, picks) =
  PACKED<punpckldq>(pshufd_of(PACKED<how>(a, b), picks), pshufd_of(PACKED<how>(pshufd_of(a, 0xF5), b_odd), picks))

rule v4i32 mul(a, b) => product_words("pmuludq", a, b, pshufd_of(b, 0xF5), 0xE8)
rule v4i32 mul(a, c @ wide_const()) if c.is_splat && !sse41 => product_words("pmuludq", a, c, c, 0xE8)
rule v2i64 mul(a, b) =>
  let crossed = PACKED<paddq>(PACKED<pmuludq>(pshufd_of(a, 0xF5), b), PACKED<pmuludq>(pshufd_of(b, 0xF5), a))
  PACKED<paddq>(PACKED<pmuludq>(a, b), PACKED_SHIFT<psllq>(crossed, 32))

rule v8i16 umul_high(a, b) => PACKED<pmulhuw>(a, b)
rule v8i16 smul_high(a, b) => PACKED<pmulhw>(a, b)
rule v4i32 umul_high(a, b) => product_words("pmuludq", a, b, pshufd_of(b, 0xF5), 0xED)
rule v4i32 umul_high(a, c @ wide_const()) if c.is_splat => product_words("pmuludq", a, c, c, 0xED)
rule v4i32 smul_high(a, b) => product_words("pmuldq", a, b, pshufd_of(b, 0xF5), 0xED)
expand v4i32 smul_high(a, b) => sub(umul_high(a, b), add(and(ashr_lanes(a, 31), b), and(ashr_lanes(b, 31), a)))
rule v16i8 umul_high(a, b) =>
  let even = PACKED_SHIFT<psrlw>(PACKED<pmullw>(low_bytes(a), low_bytes(b)), 8)
  PACKED<por>(even, PACKED<pand>(PACKED<pmullw>(PACKED_SHIFT<psrlw>(a, 8), PACKED_SHIFT<psrlw>(b, 8)), splat_const(0xFF00, v8i16)))

fn keeps_low_words(c) = is_splat_of(c, 0xFFFF_FFFF)

rule v2i64 umul_halves(a, b) => PACKED<pmuludq>(a, b)
rule v2i64 smul_halves(a, b) => PACKED<pmuldq>(a, b)
rule v4i32 sum_products(a: v8i16, b) => PACKED<pmaddwd>(a, b)

# The legalizer finds these too, but it leaves a function alone whose vectors are all whole.
rule v2i64 mul(and(a, c @ wide_const()), and(b, d @ wide_const())) if keeps_low_words(c) && keeps_low_words(d) =>
  PACKED<pmuludq>(a, b)
rule v2i64 mul(and(a, c @ wide_const()), b @ lshr_lanes(_, 32)) if keeps_low_words(c) => PACKED<pmuludq>(a, b)
rule v2i64 mul(ashr_lanes(shl_lanes(a, 32), 32), ashr_lanes(shl_lanes(b, 32), 32)) => PACKED<pmuldq>(a, b)

rule v16i8 average(a, b) => PACKED<pavgb>(a, b)
rule v8i16 average(a, b) => PACKED<pavgw>(a, b)

# Extremes and magnitudes

table float_extremes(operation, of_numbers)
  min lesser  fmin
  max greater fmax

rule<row: float_extremes, op: row.operation, t: float_vectors> t op(a, b) => PACKED<"{row}{packed(t)}">(a, b)
rule<row: float_extremes, op: row.of_numbers, t: float_vectors> t op(a, b) =>
  let is_nan = PACKED_MASK<unordered, t>(a, a)
  LOGIC<orps>(LOGIC<andps>(b, is_nan), LOGIC<andnps>(is_nan, PACKED<"{row}{packed(t)}">(b, a)))

rule v8i16 umin(a, b) => sub(a, usub_sat(a, b))
rule v8i16 umax(a, b) => add(usub_sat(a, b), b)
rule v16i8 abs(a) => umin(sub(zeros(v16i8), a), a)
rule v8i16 abs(a) => smax(sub(zeros(v8i16), a), a)

# Shifts. Bytes are shifted as halfwords, less the bits that cross between them.

rule<row: packed_shifts, op: row.operation> row.type op(a, n: (0..row.type.lane.bits - 1)) => PACKED_SHIFT<row>(a, n)
rule<row: packed_shifts, op: row.operation> row.type op(a, n) => PACKED<row>(a, TO_VECTOR<i32>(n))

rule v16i8 shl_lanes(a, n: (0..7)) => PACKED<pand>(PACKED_SHIFT<psllw>(a, n), splat_const(0xFF << n, v16i8))
rule v16i8 lshr_lanes(a, n: (0..7)) => PACKED<pand>(PACKED_SHIFT<psrlw>(a, n), splat_const(0xFF >> n, v16i8))
rule<op: shl_lanes | lshr_lanes> v16i8 op(a, n) =>
  let all = const<i32>(0xFF)
  let kept = if op == shl_lanes { shl(all, n) } else { lshr(all, n) }
  PACKED<pand>(op(bitcast<v8i16>(a), n), splat<v16i8>(trunc<i8>(kept)))

# Before AVX2, a shift left by each lane's own amount is a product with a power of two, which a float's exponent makes.
# A shift right is done once for each lane.

expand v4i32 shl(a, n) => mul(a, bitcast<v4i32>(PACKED_UNARY<cvttps2dq>(add(shl_lanes(n, 23), splat_const(0x3F80_0000, v4i32)))))
expand<op: lshr | ashr> v4i32 op(a, n) =>
  let how = if op == lshr { "psrld" } else { "psrad" }
  let lower = PACKED<punpcklqdq>(PACKED<how>(a, PACKED<punpckldq>(n, zeros(v4i32))), PACKED<how>(a, PACKED_SHIFT<psrlq>(n, 32)))
  let upper = PACKED<punpckhqdq>(PACKED<how>(a, PACKED<punpckhdq>(n, zeros(v4i32))), PACKED<how>(a, SHIFT_BYTES<psrldq>(n, 12)))
  PACKED_BY<shufps>(lower, upper, 0xCC)
expand<op: shl | lshr> v2i64 op(a, n) =>
  let how = if op == shl { "psllq" } else { "psrlq" }
  MOVE_LOW_HALF(PACKED<how>(a, pshufd_of(n, 0xEE)), PACKED<how>(a, n))

fn with_sign_at(shifted, sign) = sub(xor(shifted, sign), sign)

rule<t: v16i8 | v2i64> t ashr_lanes(a, n) => with_sign_at(lshr_lanes(a, n), lshr_lanes(lane_signs(t), n))
rule<t: v16i8 | v2i64> t ashr_lanes(a, n: (0..t.lane.bits - 2)) =>
  with_sign_at(lshr_lanes(a, n), splat_const(1 << t.lane.bits - 1 - n, t))
rule v16i8 ashr_lanes(a, 7) => PACKED<pcmpgtb>(zeros(v16i8), a)
rule v2i64 ashr_lanes(a, 63) => PACKED_SHIFT<psrad>(pshufd_of(a, 0xF5), 31)

# Comparisons

rule<row: packed_comparisons> row.type icmp_mask(p, a, b) if p == row.predicate => PACKED<row>(a, b)
rule v2i64 icmp_mask(eq, a, b) => let words = PACKED<pcmpeqd>(a, b); PACKED<pand>(pshufd_of(words, 0xB1), words)
# Where the upper words are equal, that of the difference is the borrow from the lower ones.
rule v2i64 icmp_mask(sgt, a, b) =>
  pshufd_of(PACKED<por>(PACKED<pand>(PACKED<psubq>(b, a), PACKED<pcmpeqd>(a, b)), PACKED<pcmpgtd>(a, b)), 0xF5)
rule<t: v16i8 | v8i16 | v4i32> t icmp_mask(uge, a, b) if t == v16i8 || sse41 => icmp_mask(eq, umax(a, b), a)
rule<t: v16i8 | v8i16 | v4i32> t icmp_mask(ule, a, b) if t == v16i8 || sse41 => icmp_mask(eq, umin(a, b), a)

rule<test: float_tests | negated_float_tests, t: float_vectors> t fcmp_mask(p, a, b) if p == test.forward =>
  PACKED_MASK<test, t>(a, b)
rule<t: float_vectors> t fcmp_mask(p, a, b) if p == ogt || p == oge || p == fult || p == fule => fcmp_mask(p ^ 6, b, a)
rule<t: float_vectors> t fcmp_mask(one, a, b) => LOGIC<andps>(PACKED_MASK<ordered, t>(a, b), PACKED_MASK<unequal, t>(a, b))
rule<t: float_vectors> t fcmp_mask(ueq, a, b) => LOGIC<orps>(PACKED_MASK<unordered, t>(a, b), PACKED_MASK<equal, t>(a, b))

rule i32 sign_bits(a: v8i16) => SIGNS<pmovmskb>(PACKED<packsswb>(a, zeros(v8i16)))
rule<t: integer_vectors> i32 sign_bits(icmp_mask<t>(slt, a, z @ wide_const())) if z.is_zero => sign_bits(a)

# Widths

table lane_doublings(from, to)
  of_bytes     v16i8 v8i16
  of_halfwords v8i16 v4i32
  of_words     v4i32 v2i64

table lane_halves(interleave, with_signs, with_zeros)
  lower interleave_low  sext_low  zext_low
  upper interleave_high sext_high zext_high

rule<half: lane_halves, op: half.with_zeros, mix: half.interleave, w: lane_doublings> w.to op(a: w.from) => mix<w.from>(a, zeros(w.from))
rule<half: lane_halves, op: half.with_signs, mix: half.interleave, w: lane_doublings> w.to op(a: w.from) =>
  if w.to == v2i64 { mix<v4i32>(a, icmp_mask(sgt, zeros(v4i32), a)) } else { ashr_lanes(bitcast<w.to>(mix<w.from>(a, a)), w.from.lane.bits) }

rule<half: lane_halves, op: half.with_zeros, mix: half.interleave> v4i32 mul(op(a: v8i16), op(b: v8i16)) =>
  mix<v8i16>(mul(a, b), bitcast<v8i16>(PACKED<pmulhuw>(a, b)))

rule v16i8 pack_signed(a: v8i16, b) => PACKED<packsswb>(a, b)
rule v8i16 pack_signed(a: v4i32, b) => PACKED<packssdw>(a, b)
rule v16i8 pack_unsigned(a: v8i16, b) => PACKED<packuswb>(a, b)
rule v8i16 pack_unsigned(a: v4i32, b) => PACKED<packusdw>(a, b)

# Shuffles

fn low_bytes(a) = PACKED<pand>(a, splat_const(0xFF, v8i16))
fn low_halfwords(a) = PACKED_SHIFT<psrad>(PACKED_SHIFT<pslld>(a, 16), 16)

rule v16i8 even_lanes(a, b) => PACKED<packuswb>(low_bytes(a), low_bytes(b))
rule v16i8 even_lanes(a, a) => let kept = low_bytes(a); PACKED<packuswb>(kept, kept)
rule v16i8 odd_lanes(a, b) => PACKED<packuswb>(PACKED_SHIFT<psrlw>(a, 8), PACKED_SHIFT<psrlw>(b, 8))
rule v8i16 even_lanes(a, b) => PACKED<packssdw>(low_halfwords(a), low_halfwords(b))
rule v8i16 even_lanes(a, a) => pshufd_of(UNARY_BY<pshufhw>(UNARY_BY<pshuflw>(a, 0x88), 0x88), 0x88)
rule v8i16 odd_lanes(a, b) => PACKED<packssdw>(PACKED_SHIFT<psrad>(a, 16), PACKED_SHIFT<psrad>(b, 16))

rule v4i32 permute_low(a, picks) => pshufd_of(a, picks)
rule v8i16 permute_low(a, picks) => UNARY_BY<pshuflw>(a, picks)
rule v8i16 permute_high(a, picks) => UNARY_BY<pshufhw>(a, picks)
rule v4i32 pick_pairs(a, b, picks) => PACKED_BY<shufps>(a, b, picks)
rule v8i16 blend_lanes(a, b, picks) => PACKED_BY<pblendw>(a, b, picks)
rule v16i8 lookup_bytes(a, indices) => PACKED<pshufb>(a, indices)

rule v16i8 reverse_in_16(a) => PACKED<por>(PACKED_SHIFT<psllw>(a, 8), PACKED_SHIFT<psrlw>(a, 8))
rule v16i8 reverse_in_16(a) => PACKED<pshufb>(a, wide_const<v16i8>(0x0607_0405_0203_0001, 0x0E0F_0C0D_0A0B_0809))

rule v16i8 slide_lanes(a, b, place) => PACKED_BY<palignr>(b, a, place)
rule v16i8 slide_lanes(a, b, place) => PACKED<por>(SHIFT_BYTES<psrldq>(a, place), SHIFT_BYTES<pslldq>(b, 16 - place))
rule v16i8 slide_lanes(a, z @ wide_const(), place) if z.is_zero => SHIFT_BYTES<psrldq>(a, place)
rule v16i8 slide_lanes(z @ wide_const(), b, place) if z.is_zero => SHIFT_BYTES<pslldq>(b, 16 - place)

fn low_halfword_everywhere(a, place) = pshufd_of(UNARY_BY<pshuflw>(a, 0x55 * place), 0)

rule v8i16 splat_lane(a, place) if place < 4 => low_halfword_everywhere(a, place)
rule v8i16 splat_lane(a, place) if place >= 4 => pshufd_of(UNARY_BY<pshufhw>(a, 0x55 * (place & 3)), 0xFF)
rule v16i8 splat_lane(a, place) if place < 8 => splat_lane(bitcast<v8i16>(interleave_low(a, a)), place)
rule v16i8 splat_lane(a, place) if place >= 8 => splat_lane(bitcast<v8i16>(interleave_high(a, a)), place & 7)
rule v16i8 splat_lane(a, place) if ssse3 && place >= 0 => PACKED<pshufb>(a, splat_const(place, v16i8))

# Lanes

rule<t: integer_vectors> t vector_of(a: t.lane) => TO_VECTOR<lane_register(t.lane)>(a)
rule<t: integer_vectors> t vector_of(const<t.lane>(0)) => zeros(t)
rule<t: float_vectors> t vector_of(a: t.lane) => AS_IT_IS(a)
rule<t: v4i32 | v4f32> t vector_of(load<t.lane>(p)) => LOAD_FLOAT<f32>([p])
rule<t: v2i64 | v2f64> t vector_of(load<t.lane>(p)) => LOAD_FLOAT<f64>([p])

rule<t: v16i8 | v8i16> t splat(a: t.lane) => splat_lane(vector_of<t>(a), 0)
rule<t: v4i32 | v4f32> t splat(a: t.lane) => pshufd_of(vector_of<t>(a), 0)
rule<t: v2i64 | v2f64> t splat(a: t.lane) => pshufd_of(vector_of<t>(a), 0x44)

rule<t: integer_vectors> t.lane lane_at(a: t, place) => PEXTR<t.lane>(a, place)
rule<t: integer_vectors> t.lane lane_at(a: t, 0) => FROM_VECTOR<lane_register(t.lane)>(a)
rule i8 lane_at(a: v16i8, place) if place & 1 == 0 && !sse41 => PEXTR<i16>(a, place >> 1)
rule i8 lane_at(a: v16i8, place) => trunc(lshr(PEXTR<i16>(a, place >> 1), 8 * (place & 1)))
rule i32 lane_at(a: v4i32, place) => FROM_VECTOR<i32>(pshufd_of(a, place))
rule i64 lane_at(a: v2i64, place) if word == i64 => FROM_VECTOR<i64>(pshufd_of(a, 0xEE))
rule<t: float_vectors> t.lane lane_at(a: t, 0) => AS_IT_IS(a)
rule f32 lane_at(a: v4f32, place) => pshufd_of(a, place)
rule f64 lane_at(a: v2f64, place) => pshufd_of(a, 0xEE)

rule<t: v4i32 | v4f32> store(p, lane_at<t.lane>(a: t, 0)) => STORE_FLOAT<f32>([p], a)
rule<t: v2i64 | v2f64> store(p, lane_at<t.lane>(a: t, 0)) => STORE_FLOAT<f64>([p], a)

rule<t: integer_vectors> t with_lane(a, new: t.lane, place) => PINSR<t.lane>(a, new, place)
rule v4f32 with_lane(a, new: f32, place) => INSERTPS(a, new, place << 4)
rule v2f64 with_lane(a, new: f64, 0) => MOVE_LOW_HALF(a, new)
rule v2f64 with_lane(a, new: f64, 1) => PACKED<punpcklqdq>(a, vector_of<v2f64>(new))
