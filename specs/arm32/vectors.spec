# Operations on vectors, by the instructions of `neon.spec`.
#
# NEON's arithmetic on floats takes denormal numbers for zero, and gives the default NaN. It has none on `f64`.

rule<row: lane_operations, op: row.operation, t: row.types> t op(a, b) => LANES<row, t>(a, b)
rule<row: unary_operations, op: row.operation, t: row.types> t op(a) => EACH_LANE<row, t>(a)
rule<row: accumulations, op: row.operation, t: up_to_words> t op(sum, mul(a, b)) => ACCUMULATE_LANES<row, t>(sum, a, b)
rule<t: up_to_words> t average(a, b) => LANES<vrhaddu, t>(a, b)
rule<t: up_to_words> t sub(z @ wide_const(), a) if z.is_zero => EACH_LANE<vneg, t>(a)

rule<t: v8i16 | v4i32 | v2i64> t ctpop(a) =>
  let narrower = if t == v8i16 { v16i8 } else if t == v4i32 { v8i16 } else { v4i32 }
  EACH_LANE<vpaddlu, narrower>(ctpop(bitcast<narrower>(a)))

fn low_words(a) = NARROW_TO_LOW<vmovn, v4i32>(a)

rule v2i64 mul(a, b) =>
  let crossed = EACH_LANE<vpaddlu, v4i32>(LANES<vmul, v4i32>(a, EACH_LANE<vrev64, v4i32>(b)))
  add(MULTIPLY_HALVES<vmullu, v4i32>(low_words(a), low_words(b), 0), shl_lanes(crossed, 32))

# Constants and memory

fn is_splat_of_byte(c, t) = c.low_half == c.high_half && c.low_half == repeated_bits(c.low_half[7:0], t.lane.bits)

rule all_vectors c @ wide_const() if is_splat_of_byte(c, v16i8) => SPLAT_BYTE<v16i8>(c.low_half[7:0])
rule<t: v8i16 | v4i32> t c @ wide_const() if is_splat_of_byte(c, t) && c.first_lane != 0 => SPLAT_BYTE<t>(c.first_lane)
rule all_vectors c @ wide_const() => QUAD_LITERAL(c.low_half, c.high_half)

rule<t: all_vectors> store(p, a: t) => VST1(p, a)
rule v2f64 vector_of(load<f64>(p)) => LOAD_LOW(p)
rule store(p, lane_at<f64>(a: v2f64, half)) => STORE_HALF(p, a, half)

# Bits

rule integer_vectors and(a, b) => BITS<vand>(a, b)
rule integer_vectors or(a, b) => BITS<vorr>(a, b)
rule integer_vectors xor(a, b) => BITS<veor>(a, b)
rule integer_vectors xor(a, c @ wide_const()) if is_splat_of(c, -1) => VMVN(a)
rule integer_vectors and(xor(b, c @ wide_const()), a) if is_splat_of(c, -1) => BITS<vbic>(a, b)

# Shifts

fn negated(a, t) = sub(wide_const<t>(0), a)

rule<t: integer_vectors> t shl(a, amounts) => SHIFT_LANES<vshiftu, t>(a, amounts)
rule<t: integer_vectors> t lshr(a, amounts) => SHIFT_LANES<vshiftu, t>(a, negated(amounts, t))
rule<t: integer_vectors> t ashr(a, amounts) => SHIFT_LANES<vshifts, t>(a, negated(amounts, t))

rule<op: shl_lanes | lshr_lanes | ashr_lanes, t: integer_vectors> t op(a, n: (1..t.lane.bits - 1)) => SHIFT_LANES_BY<op, t>(a, n)
rule<t: integer_vectors> t shl_lanes(a, n) => SHIFT_LANES<vshiftu, t>(a, VDUP<v16i8>(n))
rule<t: integer_vectors> t lshr_lanes(a, n) => SHIFT_LANES<vshiftu, t>(a, VDUP<v16i8>(sub(0, n)))
rule<t: integer_vectors> t ashr_lanes(a, n) => SHIFT_LANES<vshifts, t>(a, VDUP<v16i8>(sub(0, n)))

# Comparisons

rule<row: lane_comparisons, t: row.types> t icmp_mask(p, a, b) if p == row.predicate => LANES<row, t>(a, b)
rule up_to_words icmp_mask(p, a, b) if p == sle || p == ule => icmp_mask(swapped(p), b, a)
rule v2i64 icmp_mask(eq, a, b) => let same = LANES<vceq, v4i32>(a, b); BITS<vand>(EACH_LANE<vrev64, v4i32>(same), same)
rule v2i64 icmp_mask(sgt, a, b) => ashr_lanes(ssub_sat(b, a), 63)

rule<row: float_comparisons> v4f32 fcmp_mask(p, a, b) if p == row.predicate => LANES<row, v4f32>(a, b)
rule v4f32 fcmp_mask(p, a, b) if p == olt || p == ole => fcmp_mask(p ^ 6, b, a)
rule v4f32 fcmp_mask(p, a, b) if p == one || p == ord => BITS<vorr>(fcmp_mask(p - 4, a, b), fcmp_mask(ogt, b, a))
rule v4f32 fcmp_mask(p, a, b) if p >= uno => VMVN(fcmp_mask(15 - p, a, b))

# Each lane keeps its own bit of the answer, and neighbours are summed until two sums are left.

fn weighed(a, t, low, high) = and(ashr_lanes(a, t.lane.bits - 1), wide_const<t>(low, high))
fn summed(a, t) = EACH_LANE<vpaddlu, t>(a)
fn both_sums(sums, shift) = or(GET_LANE<v4i32>(sums, 0), shl(GET_LANE<v4i32>(sums, 2), shift))

rule i32 sign_bits(a: v16i8) =>
  both_sums(summed(summed(summed(weighed(a, v16i8, 0x8040_2010_0804_0201, 0x8040_2010_0804_0201), v16i8), v8i16), v4i32), 8)
rule i32 sign_bits(a: v8i16) => both_sums(summed(summed(weighed(a, v8i16, 0x8_0004_0002_0001, 0x8_0004_0002_0001), v8i16), v4i32), 4)
rule i32 sign_bits(a: v4i32) => both_sums(summed(weighed(a, v4i32, 0x2_0000_0001, 0x2_0000_0001), v4i32), 2)
rule i32 sign_bits(a: v2i64) => both_sums(lshr_lanes(a, 63), 1)

# Widths

rule<how: lane_extensions, op: how.low, t: up_to_words> doubled(t) op(a: t) => EXTEND_HALF<how, t>(a, 0)
rule<how: lane_extensions, op: how.high, t: up_to_words> doubled(t) op(a: t) => EXTEND_HALF<how, t>(a, 1)
rule<op: sext_low | sext_high, t: up_to_words> doubled(t) mul(op(a: t), op(b: t)) =>
  MULTIPLY_HALVES<vmulls, t>(a, b, if op == sext_low { 0 } else { 1 })
rule<op: zext_low | zext_high, t: up_to_words> doubled(t) mul(op(a: t), op(b: t)) =>
  MULTIPLY_HALVES<vmullu, t>(a, b, if op == zext_low { 0 } else { 1 })
rule<op: umul_high | smul_high, t: up_to_words> t op(a, b) =>
  let how = if op == umul_high { "vmullu" } else { "vmulls" }
  SHUFFLE_BOTH<vuzp, t>(MULTIPLY_HALVES<how, t>(a, b, 0), MULTIPLY_HALVES<how, t>(a, b, 1)).second
rule<t: up_to_words> t pack_signed(a: doubled(t), b) => NARROW_BOTH<vqmovns, t>(a, b)
rule<t: up_to_words> t pack_unsigned(a: doubled(t), b) => NARROW_BOTH<vqmovnsu, t>(a, b)

# Shuffles

rule<row: double_shuffles, op: row.first, t: up_to_words> t op(a, b) if op != even_lanes => SHUFFLE_BOTH<row, t>(a, b).first
rule<row: double_shuffles, op: row.second, t: up_to_words> t op(a, b) => SHUFFLE_BOTH<row, t>(a, b).second
rule<t: up_to_words> t even_lanes(a, b) => NARROW_BOTH<vmovn, t>(a, b)
rule v2i64 interleave_low(a, b) => COPY_HALF<1>(a, b, 0)
rule v2i64 interleave_high(a, b) => COPY_HALF<0>(b, a, 1)
rule v16i8 slide_lanes(a, b, place) => VEXT(a, b, place)
rule<t: up_to_words> t splat_lane(a, place) => SPLAT_LANE<t>(a, place)

# Lanes

rule<op: vector_of | splat, t: up_to_words> t op(a: t.lane) => VDUP<t>(a)
rule<op: vector_of | splat> v4f32 op(a: f32) => SPLAT_SINGLE(a)
rule v2f64 vector_of(a: f64) => FROM_HALF<1>(a)
rule v2f64 splat(a: f64) => FROM_HALF<2>(a)

rule<t: up_to_words> t.lane lane_at(a: t, place) => GET_LANE<t>(a, place)
rule f32 lane_at(a: v4f32, place) => GET_SINGLE(a, place)
rule f64 lane_at(a: v2f64, place) => GET_HALF(a, place)

rule<t: up_to_words> t with_lane(a, new: t.lane, place) => SET_LANE<t>(a, new, place)
rule v4f32 with_lane(a, new: f32, place) => SET_SINGLE(a, new, place)
rule v2f64 with_lane(a, new: f64, place) => SET_HALF(a, new, place)
