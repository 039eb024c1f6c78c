# `long double`. Each rule pushes its operands on the x87 stack and leaves it empty.

table x87_memory(load_text, load_opcode, load_digit, store_text, store_opcode, store_digit)
  f32 "flds"   0xD9 0 "fstps"   0xD9 3
  f64 "fldl"   0xDD 0 "fstpl"   0xDD 3
  f80 "fldt"   0xDB 5 "fstpt"   0xDB 7
  i32 "fildl"  0xDB 0 "fistpl"  0xDB 3
  i64 "fildll" 0xDF 5 "fistpll" 0xDF 7

format x87_access(opcode, digit, at)
  rex(false, 0, at) [opcode:8] modrm(digit, at)

inst FLD<t: x87_memory>(src: mem<t.key>)
  asm    "{t.load_text} {src}"
  bytes  x87_access(t.load_opcode, t.load_digit, src)

inst FSTP<t: x87_memory>(dst: mem<t.key>)
  asm    "{t.store_text} {dst}"
  bytes  x87_access(t.store_opcode, t.store_digit, dst)

inst POP_X87<t: floats | full>(out dst: mem<t>)
  sequence
    FSTP<t>(dst)

inst SPILL_X87(dst: mem<f80>, top: x87<f80>)
  serves spill: f80
  sequence
    FSTP<f80>(dst)

inst RELOAD_X87(out top: x87<f80>, src: mem<f80>)
  serves reload: f80
  sequence
    FLD<f80>(src)

rule f80 load(p) => FLD<f80>([p]); POP_X87<f80>()
rule store(p, a: f80) => FLD<f80>(a); FSTP<f80>([p])
rule f80 c @ wide_const() => FLD<f80>(c); POP_X87<f80>()
rule<s: short_floats> f80 fpext(a: s) => FLD<s>(a); POP_X87<f80>()
rule<s: full> f80 sitofp(a: s) => FLD<s>(a); POP_X87<f80>()
rule<t: short_floats> t fptrunc(a: f80) => FLD<f80>(a); POP_X87<t>()
rule<t: floats> push_result(a: t) => FLD<t>(a)
rule<t: floats> t pop_result() => POP_X87<t>()

# AT&T syntax has the reversed names for subtraction and division.
table x87_arithmetic(mnemonic, opcode)
  fadd "faddp"  0xC1
  fmul "fmulp"  0xC9
  fsub "fsubrp" 0xE9
  fdiv "fdivrp" 0xF9

inst X87_BINARY<op: x87_arithmetic>()
  asm    "{op.mnemonic} %st, %st(1)"
  also   op.mnemonic
  bytes  DE [op.opcode:8]

rule<op: x87_arithmetic> f80 op(a, b) => FLD<f80>(a); FLD<f80>(b); X87_BINARY<op>(); POP_X87<f80>()

table x87_unary(mnemonic, opcode)
  fneg "fchs"  0xE0
  fabs "fabs"  0xE1
  sqrt "fsqrt" 0xFA

inst X87_UNARY<op: x87_unary>()
  asm    op.mnemonic
  bytes  D9 [op.opcode:8]

rule<op: x87_unary> f80 op(a) => FLD<f80>(a); X87_UNARY<op>(); POP_X87<f80>()

rule f80 copysign(a, b) =>
  let copy = scratch(16)
  store(copy, b)
  select(icmp(slt, load<i8>(add(copy, 9)), 0), fneg(fabs(a)), fabs(a))

inst FUCOMIP()
  asm    "fucomip %st(1), %st"
  bytes  DF E9
  writes flags

inst FDROP()
  asm    "fstp %st(0)"
  bytes  DD D8

rule cond fcmp(p, a: f80, b) if p == oeq || p == une =>
  FLD<f80>(b); FLD<f80>(a); FUCOMIP(); FDROP(); TEST<i8>(SET(cc.e), SET(cc.np)); cc.e ^ p[0]
rule cond fcmp(p, a: f80, b) if is_reversed(p) => FLD<f80>(a); FLD<f80>(b); FUCOMIP(); FDROP(); float_code(p)
rule cond fcmp(p, a: f80, b) => FLD<f80>(b); FLD<f80>(a); FUCOMIP(); FDROP(); float_code(p)

rule f80 select(c, a, b) =>
  let both = scratch(32)
  store(both, a)
  store(add(both, 16), b)
  load<f80>(select(c, both, add(both, 16)))

inst FNSTCW(out dst: mem<i16>)
  asm    "fnstcw {dst}"
  bytes  x87_access(0xD9, 7, dst)

inst FLDCW(src: mem<i16>)
  asm    "fldcw {src}"
  bytes  x87_access(0xD9, 5, src)

const toward_zero = 0xC00

rule<t: full> t fptosi(a: f80) =>
  let control = FNSTCW()
  FLDCW(or(control, toward_zero))
  FLD<f80>(a)
  let integer = POP_X87<t>()
  FLDCW(control)
  integer

# In 32-bit mode only the x87 converts 64-bit integers.

rule<t: floats> t sitofp_wide(low, high) if word == i32 =>
  FLD<i64>(join_float<f64>(low, high)); POP_X87<t>()
rule<s: floats> fptosi_wide(a: s) if word == i32 =>
  let (control, integer) = (FNSTCW(), scratch(8))
  FLDCW(or(control, toward_zero))
  FLD<s>(a)
  FSTP<i64>([integer])
  FLDCW(control)
  (load<i32>(integer), load<i32>(add(integer, 4)))
