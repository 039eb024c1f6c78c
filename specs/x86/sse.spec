# `float` and `double` in SSE registers.

fn scalar(t) = if t == f32 { "ss" } else { "sd" }

## The prefix that picks the scalar type, then the opcode. `size` is the type of a general register, if there is one.
format scalar_op(t, size, opcode, reg, rm)
  if t == f32 { F3 } else { F2 } escaped(size, opcode, reg, rm)

inst MOVAPS(out dst: xmm<v2i64>, src: xmm<v2i64>)
  asm    "movaps {src}, {dst}"
  bytes  escaped(i32, 0x28, dst, src)
  serves move: f32 f64 all_vectors

inst LOAD_VECTOR(out dst: xmm<v2i64>, src: mem<v2i64>)
  asm    "movups {src}, {dst}"
  bytes  escaped(i32, 0x10, dst, src)
  select all_vectors load(src)
  serves reload: all_vectors

inst STORE_VECTOR(dst: mem<v2i64>, src: xmm<v2i64>)
  asm    "movups {src}, {dst}"
  bytes  escaped(i32, 0x11, src, dst)
  serves spill: all_vectors

rule<t: all_vectors> store(p, a: t) => STORE_VECTOR([p], a)

inst LOAD_FLOAT<t: short_floats>(out dst: xmm<t>, src: mem<t>)
  asm    "mov{scalar(t)} {src}, {dst}"
  bytes  scalar_op(t, i32, 0x10, dst, src)
  select t load(src)
  serves reload: t

inst STORE_FLOAT<t: short_floats>(dst: mem<t>, src: xmm<t>)
  asm    "mov{scalar(t)} {src}, {dst}"
  bytes  scalar_op(t, i32, 0x11, src, dst)
  select store(dst, src)
  serves spill: t

inst ZERO_VECTOR(out dst: xmm<v2i64>)
  asm    "xorps {dst}, {dst}"
  bytes  escaped(i32, 0x57, dst, dst)
  select short_floats fconst(0)

# A constant that is given where memory is wanted goes to the function's read-only data.
rule<t: short_floats> t c @ fconst() => LOAD_FLOAT<t>(c)
rule all_vectors c @ wide_const() if c.is_zero => ZERO_VECTOR()
rule all_vectors c @ wide_const() => LOAD_VECTOR(c)

table float_arithmetic(mnemonic, opcode)
  fadd "add" 0x58
  fmul "mul" 0x59
  fsub "sub" 0x5C
  fdiv "div" 0x5E

inst FLOAT<op: float_arithmetic, t: short_floats>(inout dst: xmm<t>, src: xmm<t> | mem<t>)
  asm    "{op.mnemonic}{scalar(t)} {src}, {dst}"
  bytes  scalar_op(t, i32, op.opcode, dst, src)
  select t op(dst, src)

table extremes(opcode, predicate, exchanged)
  min 0x5D olt ogt
  max 0x5F ogt olt

inst EXTREME<op: extremes, t: short_floats>(inout dst: xmm<t>, src: xmm<t> | mem<t>)
  asm    "{op}{scalar(t)} {src}, {dst}"
  bytes  scalar_op(t, i32, op.opcode, dst, src)
  select t select(fcmp(op.predicate, dst, src), dst, src)
  select t select(fcmp(op.exchanged, src, dst), dst, src)

# These leave the upper lanes of `dst` as they were. Giving them a zero or the operand avoids a wait for old ones.

inst SQRT<t: short_floats>(inout dst: xmm<t>)
  asm    "sqrt{scalar(t)} {dst}, {dst}"
  bytes  scalar_op(t, i32, 0x51, dst, dst)
  select t sqrt(dst)

table sse_roundings(control)
  floor  9
  ceil   10
  ftrunc 11
  rint   4

inst ROUND<op: sse_roundings, t: short_floats>(inout dst: xmm<t>) if sse41
  asm    "round{scalar(t)} ${op.control}, {dst}, {dst}"
  bytes  66 rex(false, dst, dst) 0F 3A [0000101 (t == f64):1] modrm(dst, dst) [op.control:8]
  select t op(dst)

inst CONVERT_FLOAT<t: short_floats, s: short_floats>(inout dst: xmm<t>) if t != s
  asm    "cvt{scalar(s)}2{scalar(t)} {dst}, {dst}"
  bytes  scalar_op(s, i32, 0x5A, dst, dst)

rule f64 fpext(a: f32) => CONVERT_FLOAT<f64, f32>(a)
rule f32 fptrunc(a: f64) => CONVERT_FLOAT<f32, f64>(a)

inst FROM_INTEGER<t: short_floats, s: full>(inout dst: xmm<t>, src: gpr<s> | mem<s>)
  asm    "cvtsi2{scalar(t)}{suffix(s)} {src}, {dst}"
  bytes  scalar_op(t, s, 0x2A, dst, src)

rule<t: short_floats, s: full> t sitofp(a: s) => FROM_INTEGER<t, s>(0, a)

inst TO_INTEGER<t: full, s: short_floats>(out dst: gpr<t>, src: xmm<s> | mem<s>)
  asm    "cvtt{scalar(s)}2si {src}, {dst}"
  also   "cvtt{scalar(s)}2si{suffix(t)} {src}, {dst}"
  bytes  scalar_op(s, t, 0x2C, dst, src)
  select t fptosi(src)

fn move_suffix(t) = if t == i32 { "d" } else { "q" }
fn same_size_float(t) = if t == i32 { f32 } else { f64 }

inst TO_VECTOR<t: full>(out dst: xmm<same_size_float(t)>, src: gpr<t>)
  asm    "mov{move_suffix(t)} {src}, {dst}"
  bytes  66 escaped(t, 0x6E, dst, src)
  select same_size_float(t) bitcast(src)

inst FROM_VECTOR<t: full>(out dst: gpr<t>, src: xmm<same_size_float(t)>)
  asm    "mov{move_suffix(t)} {src}, {dst}"
  bytes  66 escaped(t, 0x7E, src, dst)
  select t bitcast(src)

rule f64 join_float(low, high) if word == i32 => PACKED<punpckldq>(TO_VECTOR<i32>(low), TO_VECTOR<i32>(high))
rule split_float(a: f64) if word == i32 => (FROM_VECTOR<i32>(a), FROM_VECTOR<i32>(UNARY_BY<pshufd>(a, 0x55)))

table vector_logic(opcode)
  andps  0x54
  andnps 0x55
  orps   0x56
  xorps  0x57

inst LOGIC<op: vector_logic>(inout dst: xmm<v2i64>, src: xmm<v2i64> | mem<v2i64>)
  asm    "{op} {src}, {dst}"
  bytes  escaped(i32, op.opcode, dst, src)
  commutes if op.opcode != 0x55

fn sign_mask(t) = wide_const<v2i64>(1 << t.bits - 1)
fn magnitude_mask(t) = wide_const<v2i64>(ones(t.bits - 1))

rule<t: short_floats> t fneg(a) => LOGIC<xorps>(a, sign_mask(t))
rule<t: short_floats> t fabs(a) => LOGIC<andps>(a, magnitude_mask(t))
rule<t: short_floats> t copysign(a, b) => LOGIC<orps>(LOGIC<andps>(a, magnitude_mask(t)), LOGIC<andps>(b, sign_mask(t)))

inst UCOMI<t: short_floats>(a: xmm<t>, b: xmm<t> | mem<t>)
  asm    "ucomi{scalar(t)} {b}, {a}"
  bytes  if t == f64 { 66 } escaped(i32, 0x2E, a, b)
  writes flags

# Each test, with the predicate that it answers, and the one that it answers with its operands exchanged.
table float_tests(mnemonic, code, forward, backward)
  equal     "eq"    0 oeq oeq
  less      "lt"    1 olt ogt
  at_most   "le"    2 ole oge
  unordered "unord" 3 uno uno
  unequal   "neq"   4 une une

table negated_float_tests(mnemonic, code, forward)
  not_less    "nlt" 5 fuge
  not_at_most "nle" 6 fugt
  ordered     "ord" 7 ord

inst MASK<test: float_tests | negated_float_tests, t: short_floats>(inout dst: xmm<t>, src: xmm<t> | mem<t>)
  asm    "cmp{test.mnemonic}{scalar(t)} {src}, {dst}"
  bytes  scalar_op(t, i32, 0xC2, dst, src) [test.code:8]

fn blend(mask, a, b) = LOGIC<orps>(LOGIC<andps>(a, mask), LOGIC<andnps>(mask, b))

rule<test: float_tests, t: short_floats> t select(fcmp(p, x: t, y), a, b) if p == test.forward =>
  blend(MASK<test, t>(x, y), a, b)
rule<test: float_tests, t: short_floats> t select(fcmp(p, x: t, y), a, b) if p == test.backward && test.code in 1..2 =>
  blend(MASK<test, t>(y, x), a, b)

rule<t: short_floats> t select(fcmp(olt, x: t, y), fconst(0), b) => LOGIC<andnps>(MASK<less, t>(x, y), b)
rule<t: short_floats> t select(fcmp(ogt, x: t, y), a, fconst(0)) => LOGIC<andps>(MASK<less, t>(y, x), a)

## An unordered result looks like less, so these predicates are tested with the operands exchanged.
fn is_reversed(p) = p == olt || p == ole || p == fugt || p == fuge
## The code for a float predicate, from `ogt` up to `fule`.
fn float_code(p) = 0x62624AB5373700 >> 4 * p & 15

rule<t: short_floats> cond fcmp(p, a: t, b) if p == oeq || p == une =>
  TEST_IMM<i8>(FROM_VECTOR<i32>(MASK<equal, t>(a, b)), 1); cc.e ^ p[0]
rule<t: short_floats> cond fcmp(p, a: t, b) if is_reversed(p) => UCOMI<t>(b, a); float_code(p)
rule<t: short_floats> cond fcmp(p, a: t, b) => UCOMI<t>(a, b); float_code(p)

inst FLOAT_MOVE_IF(inout dst: xmm<v2i64>, src: xmm<v2i64>, c: cc)
  sequence
    JCC(c ^ 1, kept)
    MOVAPS(dst, src)
    kept:

rule short_floats | all_vectors select(c, a, b) => FLOAT_MOVE_IF(b, a, c)
