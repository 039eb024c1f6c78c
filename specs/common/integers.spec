# Integer operations in terms of simpler ones.
#
# A `rule` here competes with a target's own. An `expand` serves only where no rule matches.

const integers = i1 | i8 | i16 | i32 | i64
const whole_bytes = i8 | i16 | i32 | i64
const narrow = i1 | i8 | i16
const full = i32 | i64
const floats = f32 | f64 | f80
const scalars = integers | floats
const comparisons = icmp | icmp_wide | fcmp | overflow_tests
const overflow_tests = uadd_overflows | sadd_overflows | ssub_overflows | umul_overflows | smul_overflows

# The multiplier and shift that divide by a constant, and whether the multiplier needs one more bit than it has.
extern unsigned_multiplier(divisor, bits)
extern unsigned_shift(divisor, bits)
extern unsigned_overflows(divisor, bits)
extern signed_multiplier(divisor, bits)
extern signed_shift(divisor, bits)
# The number that gives 1 when multiplied by an odd one, modulo 2^64.
extern inverse(odd)

fn ones(n) = -1 >>> 64 - n
fn unsigned(k, t) = k & ones(t.bits)
fn least(t) = -1 << t.bits - 1
fn is_power_of_two(k) = popcount(k) == 1
fn is_signed(p) = p >= slt
fn is_equality(p) = p <= ne
## The predicate that gives the same answer with the operands exchanged.
fn swapped(p) = if is_equality(p) { p } else if is_signed(p) { p ^ 14 } else { p ^ 6 }

rule<t: scalars | all_vectors> t copy(a) => a
rule<t: integers, s: integers> t trunc(a: s) => a
rule<t: integers, s: integers> t anyext(a: s) => a
expand<t: scalars | all_vectors> t volatile_load(p, align) => load<t>(p, align)

# Narrow values are computed in 32 bits.

fn any32(a) = anyext<i32>(a)
fn zero32(a) = zext<i32>(a)
fn sign32(a) = sext<i32>(a)

expand<op: add | sub | mul | and | or | xor> narrow op(a, b) => trunc(op(any32(a), any32(b)))
expand<op: udiv | urem | umin | umax | usub_sat> narrow op(a, b) => trunc(op(zero32(a), zero32(b)))
expand<op: sdiv | srem | smin | smax> narrow op(a, b) => trunc(op(sign32(a), sign32(b)))
expand narrow shl(a, n) => trunc(shl(any32(a), zero32(n)))
expand narrow lshr(a, n) => trunc(lshr(zero32(a), zero32(n)))
expand narrow ashr(a, n) => trunc(ashr(sign32(a), zero32(n)))
expand narrow abs(a) => trunc(abs(sign32(a)))
expand narrow ctpop(a) => trunc(ctpop(zero32(a)))
expand<t: narrow> t ctlz(a) => trunc(ctlz(or(shl(any32(a), 32 - t.bits), 1 << 31 - t.bits), 1))
expand<t: narrow> t cttz(a) => trunc(cttz(or(any32(a), 1 << t.bits), 1))
expand<t: narrow> t cttz(a, 1) => trunc(cttz(any32(a), 1))
expand<t: narrow> t bitreverse(a) => trunc(lshr(bitreverse(any32(a)), 32 - t.bits))
expand<t: i1 | i8> t bswap(a) => a
expand i16 bswap(a) => trunc(lshr(bswap(any32(a)), 16))
expand<t: narrow> t umul_high(a, b) => trunc(lshr(mul(zero32(a), zero32(b)), t.bits))
expand<t: narrow> t smul_high(a, b) => trunc(ashr(mul(sign32(a), sign32(b)), t.bits))
expand<t: narrow> t select(c, a, b) => trunc(select(c, any32(a), any32(b)))

expand<t: narrow> cond icmp(p, a: t, k: int) if is_signed(p) => icmp(p, sign32(a), k + 0)
expand<t: narrow> cond icmp(p, a: t, k: int) => icmp(p, zero32(a), unsigned(k, t))
expand<t: narrow> cond icmp(p, a: t, b) if is_signed(p) => icmp(p, sign32(a), sign32(b))
expand<t: narrow> cond icmp(p, a: t, b) => icmp(p, zero32(a), zero32(b))

rule<t: full, s: i8 | i16> t zext(and<s>(a, k: int)) => and(anyext<t>(a), unsigned(k, s))
rule<t: full> t add(a, sext(c @ icmp<i1>())) => sub(a, zext<t>(c))

# A comparison whose answer has been widened, and tests for a power of two.
rule<t: whole_bytes> cond icmp(ne, zext<t>(c: i1), 0) => c
rule<t: whole_bytes, s: whole_bytes> cond icmp(eq, zext<t>(icmp(ne, a: s, b)), 0) => icmp(eq, a, b)
rule<t: full> cond icmp(ult, ctpop<t>(a), 2) => icmp(eq, and(a, add(a, -1)), 0)
rule<t: full> cond icmp(ugt, ctpop<t>(a), 1) => icmp(ne, and(a, add(a, -1)), 0)
rule<t: full> cond icmp(p, ctpop<t>(a), 1) if is_equality(p) =>
  let below = add(a, -1)
  icmp(if p == eq { ugt } else { ule }, xor(a, below), below)

# Extensions

rule<t: integers, s: integers> t zext(const<s>(k)) => const<t>(unsigned(k, s))
rule<t: integers, s: integers> t sext(const<s>(k)) => const<t>(k)
rule<t: integers, s: integers> t anyext(const<s>(k)) => const<t>(k)
expand<t: integers, s: integers> t zext(a: s) => and(anyext<t>(a), ones(s.bits))
expand<t: integers> t sext(a: i1) => sub(0, zext<t>(a))
expand<t: integers, s: whole_bytes> t sext(a: s) => ashr(shl(anyext<t>(a), t.bits - s.bits), t.bits - s.bits)

expand i1 load(p) => trunc(load<i8>(p))
expand store(p, a: i1) => store(p, zext<i8>(a))

# Division by a constant

rule<t: full> t udiv(a, d: int) if is_power_of_two(unsigned(d, t)) => lshr(a, ctz(d))
rule<t: full> t udiv(a, d: int, 1) if d != 0 && !is_power_of_two(unsigned(d, t)) =>
  mul(lshr(a, ctz(d)), inverse(unsigned(d, t) >>> ctz(d)))
rule<t: full> t udiv(a, d: int, 0) if popcount(unsigned(d, t)) > 1 && unsigned_overflows(d, t.bits) == 0 =>
  lshr(umul_high(a, unsigned_multiplier(d, t.bits)), unsigned_shift(d, t.bits))
rule<t: full> t udiv(a, d: int, 0) if popcount(unsigned(d, t)) > 1 && unsigned_overflows(d, t.bits) != 0 =>
  let high = umul_high(a, unsigned_multiplier(d, t.bits))
  lshr(add(lshr(sub(a, high), 1), high), unsigned_shift(d, t.bits))

## What a shift rounds toward zero when it divides by the power of two `d`.
fn biased(a, d, t) = add(a, lshr(ashr(a, t.bits - 1), t.bits - ctz(d)))

rule<t: full> t sdiv(a, d: int, 1) if d != 0 => mul(ashr(a, ctz(d)), inverse(d >> ctz(d)))
rule<t: full> t sdiv(a, d: int, 0) if d > 1 && is_power_of_two(d) => ashr(biased(a, d, t), ctz(d))
rule<t: full> t sdiv(a, 2, 0) => ashr(add(a, lshr(a, t.bits - 1)), 1)
rule<t: full> t sdiv(a, d: int, 0) if d > 1 && !is_power_of_two(d) && signed_multiplier(d, t.bits) > 0 =>
  add(ashr(smul_high(a, signed_multiplier(d, t.bits)), signed_shift(d, t.bits)), lshr(a, t.bits - 1))
rule<t: full> t sdiv(a, d: int, 0) if d > 1 && !is_power_of_two(d) && signed_multiplier(d, t.bits) < 0 =>
  add(ashr(add(smul_high(a, signed_multiplier(d, t.bits)), a), signed_shift(d, t.bits)), lshr(a, t.bits - 1))
rule<t: full> t sdiv(a, d: int, 0) if d < -1 && d != least(t) => sub(0, sdiv(a, -d))

rule<t: full> t urem(a, d: int) if is_power_of_two(unsigned(d, t)) => and(a, d - 1)
rule<t: full> t urem(a, d: int) if popcount(unsigned(d, t)) > 1 => sub(a, mul(udiv(a, d), d))
rule<t: full> t srem(a, d: int) if d > 1 && !is_power_of_two(d) => sub(a, mul(sdiv(a, d), d))
rule<t: full> t srem(a, d: int) if d > 1 && is_power_of_two(d) => sub(a, and(biased(a, d, t), -d))
rule integers udivrem(a, d: int) => let quotient = udiv(a, d); (quotient, sub(a, mul(quotient, d)))
rule integers sdivrem(a, d: int) => let quotient = sdiv(a, d); (quotient, sub(a, mul(quotient, d)))
rule i32 lshr(umul_high(a, k: int), n: (1..31)) if word == i64 => trunc(lshr(mul(zext<i64>(a), unsigned(k, i32)), 32 + n))
rule i32 ashr(smul_high(a, k: int), n: (1..31)) if word == i64 => trunc(ashr(mul(sext<i64>(a), k + 0), 32 + n))
rule<t: narrow> t udiv(a, d: int) => trunc(udiv(zero32(a), unsigned(d, t)))
rule<t: narrow> t urem(a, d: int) => trunc(urem(zero32(a), unsigned(d, t)))
rule<t: narrow, op: sdiv | srem> t op(a, d: int) => trunc(op(sign32(a), d + 0))

rule<op: shl | lshr | ashr | add> integers op(a, 0) => a
rule integers mul(a, 1) => a
rule<t: full> t mul(a, k: int) if k > 1 && is_power_of_two(k) => shl(a, ctz(k))
rule<t: narrow> t shl(a, n: int) if n > 0 => trunc(shl(any32(a), n + 0))
rule<t: narrow> t lshr(a, n: int) if n > 0 => trunc(lshr(zero32(a), n + 0))
rule<t: narrow> t ashr(a, n: int) if n > 0 => trunc(ashr(sign32(a), n + 0))

expand integers udivrem(a, b) => let quotient = udiv(a, b); (quotient, sub(a, mul(quotient, b)))
expand integers sdivrem(a, b) => let quotient = sdiv(a, b); (quotient, sub(a, mul(quotient, b)))
expand full urem(a, b) => sub(a, mul(udiv(a, b), b))
expand full srem(a, b) => sub(a, mul(sdiv(a, b), b))
expand word umul_high(a, b) => let (low, high) = umul_wide(a, b); high
expand word smul_high(a, b) => let (low, high) = smul_wide(a, b); high
expand i32 umul_high(a, b: int) if word == i64 => trunc(lshr(mul(zext<i64>(a), unsigned(b, i32)), 32))
expand i32 smul_high(a, b: int) if word == i64 => trunc(ashr(mul(sext<i64>(a), b + 0), 32))
expand i32 umul_high(a, b) if word == i64 => trunc(lshr(mul(zext<i64>(a), zext<i64>(b)), 32))
expand i32 smul_high(a, b) if word == i64 => trunc(ashr(mul(sext<i64>(a), sext<i64>(b)), 32))

# Choices

expand full smin(a, b) => select(icmp(slt, a, b), a, b)
expand full smax(a, b) => select(icmp(sgt, a, b), a, b)
expand full umin(a, b) => select(icmp(ult, a, b), a, b)
expand full umax(a, b) => select(icmp(ugt, a, b), a, b)
expand full abs(a) => select(icmp(slt, a, 0), sub(0, a), a)

rule i1 select(a, b, 0) => and(a, b)
rule i1 select(a, -1, b) => or(a, b)

# Overflow and saturation

expand<t: integers> cond uadd_overflows(a: t, b) => icmp(ult, add(a, b), a)
expand<t: integers> cond sadd_overflows(a: t, b) => let sum = add(a, b); icmp(slt, and(xor(sum, a), xor(sum, b)), 0)
expand<t: integers> cond ssub_overflows(a: t, b) => icmp(slt, and(xor(a, b), xor(sub(a, b), a)), 0)
expand<t: integers> cond umul_overflows(a: t, b) => icmp(ne, umul_high(a, b), 0)
expand<t: integers> cond smul_overflows(a: t, b) => icmp(ne, smul_high(a, b), ashr(mul(a, b), t.bits - 1))

## The greatest value if `a` is not negative, else the least.
fn extreme(a, t) = xor(ashr(a, t.bits - 1), ~least(t))

expand integers uadd_sat(a, b) => let sum = add(a, b); select(icmp(ult, sum, a), -1, sum)
expand full usub_sat(a, b) => select(icmp(ult, a, b), 0, sub(a, b))
expand<t: integers> t sadd_sat(a, b) => select(sadd_overflows(a, b), extreme(a, t), add(a, b))
expand<t: integers> t ssub_sat(a, b) => select(ssub_overflows(a, b), extreme(a, t), sub(a, b))

# Bits

expand i1 fshl(high, _, _) => high
expand i1 fshr(_, low, _) => low
expand<t: whole_bytes, op: fshl | fshr> t op(high, low, n: int) if n & t.bits - 1 != 0 =>
  let left = (if op == fshl { n } else { -n }) & t.bits - 1
  or(shl(high, left), lshr(low, t.bits - left))
expand<t: whole_bytes> t fshl(high, low, n) =>
  or(shl(high, and(n, t.bits - 1)), lshr(lshr(low, 1), and(xor(n, -1), t.bits - 1)))
expand<t: whole_bytes> t fshr(high, low, n) =>
  or(shl(shl(high, 1), and(xor(n, -1), t.bits - 1)), lshr(low, and(n, t.bits - 1)))

fn each_byte(byte) = byte * 0x0101_0101_0101_0101
## Exchanges the bits under `mask` with those `n` places above them.
fn exchange(a, mask, n) = or(shl(and(a, mask), n), and(lshr(a, n), mask))
fn smear(a, n) = or(a, lshr(a, n))

expand<t: full> t ctpop(a) =>
  let twos = sub(a, and(lshr(a, 1), each_byte(0x55)))
  let fours = add(and(twos, each_byte(0x33)), and(lshr(twos, 2), each_byte(0x33)))
  lshr(mul(and(add(fours, lshr(fours, 4)), each_byte(0x0F)), each_byte(1)), t.bits - 8)
expand<t: full> t ctlz(a) =>
  let filled = smear(smear(smear(smear(smear(a, 1), 2), 4), 8), 16)
  ctpop(xor(if t == i64 { smear(filled, 32) } else { filled }, -1))
expand full cttz(a) => ctpop(and(xor(a, -1), add(a, -1)))
expand full bitreverse(a) => exchange(exchange(exchange(bswap(a), each_byte(0x0F), 4), each_byte(0x33), 2), each_byte(0x55), 1)
expand<t: full> t bswap(a) =>
  let pairs = exchange(a, 0x00FF_00FF_00FF_00FF, 8)
  let halves = if t == i64 { exchange(pairs, 0x0000_FFFF_0000_FFFF, 16) } else { pairs }
  fshl(halves, halves, t.bits / 2)

expand prefetch(_) => 0
expand stack_guard(variable) => load<word>(variable, 2)

# A `va_list` is a pointer, unless the target says otherwise.
expand fill_va_list(list, _, _, _, stack) => store(list, stack)
expand va_copy(to, from) => store(to, load<word>(from))

# As with `llc`, a target that lets programs read no counter gives zero.
expand cycle_count() => (const<word>(0), const<word>(0))
