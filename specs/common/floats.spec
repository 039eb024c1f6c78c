# Float operations in terms of simpler ones, and the C library's functions that serve them.

const short_floats = f32 | f64

fn libm_suffix(t) = if t == f32 { "f" } else if t == f64 { "" } else { "l" }
fn same_size_integer(t) = if t == f32 { i32 } else { i64 }
## 2 to the power of `n`, as a float.
fn two_to(n, t) = if t == f64 { fconst<f64>(1023 + n << 52) } else { fpext<t>(fconst<f32>(127 + n << 23)) }

rule floats fadd(a, fneg(b)) => fsub(a, b)
rule floats fadd(a, fmul(fneg(b), c)) => fsub(a, fmul(b, c))
rule f32 fmul(a, fconst(0x4000_0000)) => fadd(a, a)
rule f64 fmul(a, fconst(0x4000_0000_0000_0000)) => fadd(a, a)

table roundings(name)
  floor  "floor"
  ceil   "ceil"
  ftrunc "trunc"
  rint   "rint"
  sqrt   "sqrt"

expand<t: floats, op: roundings> t op(a) => runtime<t>("{op.name}{libm_suffix(t)}", a)
expand<t: floats> t frem(a, b) => runtime<t>("fmod{libm_suffix(t)}", a, b)
expand<t: floats> t fma(a, b, c) => runtime<t>("fma{libm_suffix(t)}", a, b, c)
expand floats fmin(a, b) => select(fcmp(uno, a, a), b, select(fcmp(olt, b, a), b, a))
expand floats fmax(a, b) => select(fcmp(uno, a, a), b, select(fcmp(ogt, b, a), b, a))

## The sign of a float, in the top bit of an integer.
fn sign_word(a, t) = if t == f32 { bitcast<i32>(a) } else { bitcast<i64>(a) }

expand<t: short_floats> t copysign(a, b) if t.bits <= word.bits =>
  select(icmp(slt, sign_word(b, t), 0), fneg(fabs(a)), fabs(a))
expand f64 copysign(a, b) if word == i32 =>
  let (low, high) = split_float(b)
  select(icmp(slt, high, 0), fneg(fabs(a)), fabs(a))

expand<t: floats, s: narrow> t sitofp(a: s) => sitofp(sign32(a))
expand<t: floats, s: narrow> t uitofp(a: s) => sitofp(zero32(a))
expand<t: narrow, s: floats, op: fptosi | fptoui> t op(a: s) => trunc(fptosi<i32>(a))
expand floats uitofp(a: i32) if word == i64 => sitofp(zext<i64>(a))
expand<s: floats> i32 fptoui(a: s) if word == i64 => trunc(fptosi<i64>(a))

rule floats uitofp(a @ lshr<word>(_, n: (1..word.bits - 1))) => sitofp(a)
# Both halves are exact, so only their sum is rounded.
expand f64 uitofp(a: i64) => fadd(fmul(sitofp<f64>(lshr(a, 32)), two_to(32, f64)), sitofp<f64>(and(a, 0xFFFF_FFFF)))
# Halving keeps the lowest bit, so that the conversion rounds as it would have.
expand f32 uitofp(a: word) =>
  let is_large = icmp(slt, a, 0)
  let float = sitofp<f32>(select(is_large, or(lshr(a, 1), and(a, 1)), a))
  select(is_large, fadd(float, float), float)
expand<t: floats> t uitofp(a: word) if t.bits > word.bits =>
  fadd(sitofp<t>(xor(a, least(word))), two_to(word.bits - 1, t))
expand<s: floats> word fptoui(a: s) =>
  let limit = two_to(word.bits - 1, s)
  select(fcmp(olt, a, limit), fptosi<word>(a), xor(fptosi<word>(fsub(a, limit)), least(word)))
