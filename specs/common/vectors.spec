# Operations on 128-bit vectors, and some of them in terms of others.
#
# No target needs a rule for any of these, nor for arithmetic at a vector type. The legalizer makes only those that
# the function's features can lower, and computes the rest lane by lane. It uses vector registers at all once
# `vector_of` can be lowered. Then so must be, at all six types: `wide_const`, `load`, `store`, `select`, `lane_at`,
# `vector_of`, `splat`, the bitwise operations of integers, and `with_lane` or `interleave_low`.

const integer_vectors = v16i8 | v8i16 | v4i32 | v2i64
const float_vectors = v4f32 | v2f64
const all_vectors = integer_vectors | float_vectors

## A vector whose first lane is `a`. The others hold any bits.
op vector_of(a: S) -> T for T: vector, S: scalar is optional
## A vector with `a` in every lane.
op splat(a: S) -> T for T: vector, S: scalar is optional
## The lane at a fixed place.
op lane_at(a: S, place: int) -> T for T: scalar, S: vector is optional
## A vector with the lane at a fixed place replaced.
op with_lane(a: T, new: S, place: int) -> T for T: vector, S: scalar is optional

## Compares integer lanes by a `predicate`. A lane of the result is all ones where it holds, and else zero.
op icmp_mask(predicate: int, a: T, b: T) -> T for T: vector is optional
## The same for float lanes, by a `float_predicate`.
op fcmp_mask(predicate: int, a: T, b: T) -> T for T: vector is optional
## The bits of `a` where those of the mask are set, and else those of `b`.
op bit_select(mask: T, a: T, b: T) -> T for T: vector is optional
## The highest bit of each lane, the first lowest.
op sign_bits(a: S) -> i32 for S: vector is optional

## The mean of unsigned lanes, rounded up.
op average(a: T, b: T) -> T for T: vector is commutative optional
## The product of the lower halves of each lane, as unsigned.
op umul_halves(a: T, b: T) -> T for T: vector is commutative optional
## The same, as signed.
op smul_halves(a: T, b: T) -> T for T: vector is commutative optional
## The products of signed lanes, summed in pairs of neighbours into lanes of twice their width.
op sum_products(a: S, b: S) -> T for T: vector, S: vector is commutative optional
## The float `a` where it is less than `b`, and else `b`.
op lesser(a: T, b: T) -> T for T: vector is optional
## The float `a` where it is greater than `b`, and else `b`.
op greater(a: T, b: T) -> T for T: vector is optional

## Shifts every lane left by the same amount.
op shl_lanes(a: T, amount: i32) -> T for T: vector is optional
## Shifts every lane right by the same amount, filling with zeros.
op lshr_lanes(a: T, amount: i32) -> T for T: vector is optional
## Shifts every lane right by the same amount, filling with its sign.
op ashr_lanes(a: T, amount: i32) -> T for T: vector is optional

## The lower half of the lanes, widened with zeros to twice their width.
op zext_low(a: S) -> T for T: vector, S: vector is optional
## The upper half, widened with zeros.
op zext_high(a: S) -> T for T: vector, S: vector is optional
## The lower half, widened with their signs.
op sext_low(a: S) -> T for T: vector, S: vector is optional
## The upper half, widened with their signs.
op sext_high(a: S) -> T for T: vector, S: vector is optional
## The lanes of `a` and then those of `b`, each clamped to the signed integer of half its width.
op pack_signed(a: S, b: S) -> T for T: vector, S: vector is optional
## The same, to the unsigned integer. The lanes are still taken as signed.
op pack_unsigned(a: S, b: S) -> T for T: vector, S: vector is optional
## The lower half of the lanes, which are floats or signed integers, as floats of twice their width.
op convert_low(a: S) -> T for T: vector, S: vector is optional
## Float lanes as floats or signed integers of half their width, followed by zeros.
op convert_narrow(a: S) -> T for T: vector, S: vector is optional

# Shuffles. The legalizer builds any other from these.

## The lower halves of `a` and `b`, a lane of each in turn.
op interleave_low(a: T, b: T) -> T for T: vector is optional
## The upper halves of `a` and `b`, a lane of each in turn.
op interleave_high(a: T, b: T) -> T for T: vector is optional
## The even lanes of `a`, then those of `b`.
op even_lanes(a: T, b: T) -> T for T: vector is optional
## The odd lanes of `a`, then those of `b`.
op odd_lanes(a: T, b: T) -> T for T: vector is optional
## The even lanes of `a` and `b`, one of each in turn.
op transpose_even(a: T, b: T) -> T for T: vector is optional
## The odd lanes of `a` and `b`, one of each in turn.
op transpose_odd(a: T, b: T) -> T for T: vector is optional
## The lanes of `a` from a place on, then the first of `b`.
op slide_lanes(a: T, b: T, place: int) -> T for T: vector is optional
## One lane of `a` in every lane.
op splat_lane(a: T, place: int) -> T for T: vector is optional
## The lanes within each 16 bits in reverse order.
op reverse_in_16(a: T) -> T for T: vector is optional
## The lanes within each 32 bits in reverse order.
op reverse_in_32(a: T) -> T for T: vector is optional
## The lanes within each 64 bits in reverse order.
op reverse_in_64(a: T) -> T for T: vector is optional
## Each of the first four lanes is the one of them that its two bits of `picks` name. Any others stay.
op permute_low(a: T, picks: int) -> T for T: vector is optional
## The same for the last four lanes.
op permute_high(a: T, picks: int) -> T for T: vector is optional
## Two of the four lanes of `a` and then two of `b`, each named by two bits of `picks`.
op pick_pairs(a: T, b: T, picks: int) -> T for T: vector is optional
## Each of up to eight lanes is that of `b` if its bit of `picks` is set, and else that of `a`.
op blend_lanes(a: T, b: T, picks: int) -> T for T: vector is optional
## For each index from 0 to 15 that byte of `a`, and zero for each from 128 up.
op lookup_bytes(a: T, indices: T) -> T for T: vector is optional

## The number whose every `bits` bits are the lowest of `k`.
fn repeated_bits(k, bits) =
  if bits == 64 { k } else { (k & ones(bits)) * (if bits == 8 { 0x0101_0101_0101_0101 } else if bits == 16 { 0x1_0001_0001_0001 } else { 0x1_0000_0001 }) }
## The constant with `k` in every lane.
fn splat_const(k, t) = wide_const<t>(repeated_bits(k, t.lane.bits), repeated_bits(k, t.lane.bits))
## Whether a matched constant has `k` in every lane.
fn is_splat_of(c, k) = c.is_splat && c.first_lane == k

rule<t: all_vectors, s: all_vectors> t bitcast(a: s) if t != s => a

expand<t: integer_vectors> t bit_select(mask, a, b) => or(and(a, mask), and(xor(mask, splat_const(-1, t)), b))

# A target compares for `eq` and `sgt` at least.

expand<t: integer_vectors> t icmp_mask(p, a, b) if p == slt || p == ult => icmp_mask(swapped(p), b, a)
expand<t: integer_vectors> t icmp_mask(ugt, a, b) =>
  let sign = splat_const(least(t.lane), t)
  icmp_mask(sgt, xor(a, sign), xor(b, sign))
fn with_signs_flipped(c, t) =
  wide_const<t>(c.low_half ^ repeated_bits(least(t.lane), t.lane.bits), c.high_half ^ repeated_bits(least(t.lane), t.lane.bits))
expand<t: integer_vectors> t icmp_mask(p, a, c @ wide_const()) if p == ugt || p == ult =>
  icmp_mask(if p == ugt { sgt } else { slt }, xor(a, splat_const(least(t.lane), t)), with_signs_flipped(c, t))
expand<t: integer_vectors> t icmp_mask(p, a, b) if p & 1 == 1 => xor(icmp_mask(p ^ 1, a, b), splat_const(-1, t))

table lane_extremes(predicate)
  smin slt
  smax sgt
  umin ult
  umax ugt

expand<op: lane_extremes, t: integer_vectors> t op(a, b) => bit_select(icmp_mask(op.predicate, a, b), a, b)
expand<t: integer_vectors> t abs(a) => let sign = ashr_lanes(a, t.lane.bits - 1); sub(xor(a, sign), sign)
expand<t: integer_vectors> t usub_sat(a, b) => and(sub(a, b), icmp_mask(ugt, a, b))
expand<t: integer_vectors> t uadd_sat(a, b) => let sum = add(a, b); or(icmp_mask(ugt, a, sum), sum)
