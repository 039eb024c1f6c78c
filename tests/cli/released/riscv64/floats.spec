# The F and D extensions.

const float_opcode = 0b1010011
## Rounding modes.
const toward_zero = 1
const current_mode = 7

fn format_letter(t) = if t == f32 { "s" } else { "d" }
fn format_bit(t) = if t == f32 { 0 } else { 1 }

format float_type(funct5, t, rs2, rs1, funct3, rd)
  r_type(funct5 << 2 | format_bit(t), rs2, rs1, funct3, rd, float_opcode)

inst FLOAD<t: short_floats>(out dst: fpr<t>, src: mem<t>)
  asm    "fl{size_letter(t)} {dst}, {src}"
  bytes  i_type(src.offset, src.base, ctz(t.bytes), dst, 0b0000111)
  select t load(src)
  serves reload: t

inst FSTORE<t: short_floats>(dst: mem<t>, src: fpr<t>)
  asm    "fs{size_letter(t)} {src}, {dst}"
  bytes  s_type(src, dst, ctz(t.bytes), 0b0100111)
  select store(dst, src)
  serves spill: t

table float_operations(name, funct5, funct3)
  fadd       "fadd"   0x00 current_mode
  fsub       "fsub"   0x01 current_mode
  fmul       "fmul"   0x02 current_mode
  fdiv       "fdiv"   0x03 current_mode
  copysign   "fsgnj"  0x04 0
  other_sign "fsgnjn" 0x04 1
  xor_signs  "fsgnjx" 0x04 2
  fmin       "fmin"   0x05 0
  fmax       "fmax"   0x05 1

inst FLOAT<op: float_operations, t: short_floats>(out dst: fpr<t>, a: fpr<t>, b: fpr<t>)
  asm    "{op.name}.{format_letter(t)} {dst}, {a}, {b}"
  bytes  float_type(op.funct5, t, b, a, op.funct3, dst)

rule<op: fadd | fsub | fmul | fdiv | copysign | fmin | fmax, t: short_floats> t op(a, b) => FLOAT<op, t>(a, b)
rule<t: short_floats> t fneg(a) => FLOAT<other_sign, t>(a, a)
rule<t: short_floats> t fabs(a) => FLOAT<xor_signs, t>(a, a)

inst FMV<t: short_floats>(out dst: fpr<t>, src: fpr<t>)
  serves move: t
  sequence
    FLOAT<copysign, t>(dst, src, src)

inst FSQRT<t: short_floats>(out dst: fpr<t>, a: fpr<t>)
  asm    "fsqrt.{format_letter(t)} {dst}, {a}"
  bytes  float_type(0x0B, t, 0, a, current_mode, dst)
  select t sqrt(a)

inst FMADD<t: short_floats>(out dst: fpr<t>, a: fpr<t>, b: fpr<t>, c: fpr<t>)
  asm    "fmadd.{format_letter(t)} {dst}, {a}, {b}, {c}"
  bytes  r_type(c << 2 | format_bit(t), b, a, current_mode, dst, 0b1000011)
  select t fma(a, b, c)

# Comparisons

table float_relations(name, funct3)
  at_most  "le" 0
  below    "lt" 1
  equal_to "eq" 2

inst FCMP<r: float_relations, t: short_floats>(out dst: gpr<i1>, a: fpr<t>, b: fpr<t>)
  asm    "f{r.name}.{format_letter(t)} {dst}, {a}, {b}"
  bytes  float_type(0x14, t, b, a, r.funct3, dst)
  zeroes above 1

rule<t: short_floats> i1 fcmp(oeq, a: t, b) => FCMP<equal_to, t>(a, b)
rule<t: short_floats> i1 fcmp(olt, a: t, b) => FCMP<below, t>(a, b)
rule<t: short_floats> i1 fcmp(ogt, a: t, b) => FCMP<below, t>(b, a)
rule<t: short_floats> i1 fcmp(ole, a: t, b) => FCMP<at_most, t>(a, b)
rule<t: short_floats> i1 fcmp(oge, a: t, b) => FCMP<at_most, t>(b, a)
rule<t: short_floats> i1 fcmp(one, a: t, b) => or(FCMP<below, t>(a, b), FCMP<below, t>(b, a))
# A predicate that holds for a NaN is the opposite of one that does not.
rule<t: short_floats> i1 fcmp(p, a: t, b) if p >= uno => xor(fcmp(15 - p, a, b), -1)
rule<t: short_floats> i1 fcmp(_, a: t, b) => and(FCMP<equal_to, t>(a, a), FCMP<equal_to, t>(b, b))

# Conversions. Assemblers give those that are always exact the rounding mode 0.

fn is_unsigned(op) = op in fptoui | uitofp
fn integer_letters(op, t) = "{if t == i32 { "w" } else { "l" }}{if is_unsigned(op) { "u" } else { "" }}"
fn integer_code(op, t) = (if t == i32 { 0 } else { 2 }) + (if is_unsigned(op) { 1 } else { 0 })

inst TO_INTEGER<op: fptosi | fptoui, t: full, s: short_floats>(out dst: gpr<t>, a: fpr<s>)
  asm    "fcvt.{integer_letters(op, t)}.{format_letter(s)} {dst}, {a}, rtz"
  bytes  float_type(0x18, s, integer_code(op, t), a, toward_zero, dst)
  select t op(a)

inst TO_FLOAT<op: sitofp | uitofp, t: short_floats, s: full>(out dst: fpr<t>, a: gpr<s>)
  asm    "fcvt.{format_letter(t)}.{integer_letters(op, s)} {dst}, {a}"
  bytes  float_type(0x1A, t, integer_code(op, s), a, if t.bits > s.bits { 0 } else { current_mode }, dst)
  select t op(a)

inst WIDEN(out dst: fpr<f64>, a: fpr<f32>)
  asm    "fcvt.d.s {dst}, {a}"
  bytes  float_type(0x08, f64, 0, a, 0, dst)
  select f64 fpext(a)

inst NARROW(out dst: fpr<f32>, a: fpr<f64>)
  asm    "fcvt.s.d {dst}, {a}"
  bytes  float_type(0x08, f32, 1, a, current_mode, dst)
  select f32 fptrunc(a)

inst TO_BITS<t: short_floats>(out dst: gpr<same_size_integer(t)>, a: fpr<t>)
  asm    "fmv.x.{size_letter(t)} {dst}, {a}"
  bytes  float_type(0x1C, t, 0, a, 0, dst)
  select same_size_integer(t) bitcast(a)

inst FROM_BITS<t: short_floats>(out dst: fpr<t>, a: gpr<same_size_integer(t)>)
  asm    "fmv.{size_letter(t)}.x {dst}, {a}"
  bytes  float_type(0x1E, t, 0, a, 0, dst)
  select t bitcast(a)

inst FZERO<t: short_floats>(out dst: fpr<t>)
  select t fconst(0)
  sequence
    FROM_BITS<t>(dst, zero)

rule f32 fconst(bits) => FROM_BITS<f32>(bits << 32 >> 32)
rule f64 fconst(bits) => FROM_BITS<f64>(bits + 0)
