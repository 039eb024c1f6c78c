# Integer arithmetic. An instruction on `i32` reads the lower halves of its operands, and has `w` in its name.

table operations(name, funct7, funct3, has_word_form)
  add       "add"   0x00 0 true
  sub       "sub"   0x20 0 true
  shl       "sll"   0x00 1 true
  xor       "xor"   0x00 4 false
  lshr      "srl"   0x00 5 true
  ashr      "sra"   0x20 5 true
  or        "or"    0x00 6 false
  and       "and"   0x00 7 false
  mul       "mul"   0x01 0 true
  smul_high "mulh"  0x01 1 false
  umul_high "mulhu" 0x01 3 false
  sdiv      "div"   0x01 4 true
  udiv      "divu"  0x01 5 true
  srem      "rem"   0x01 6 true
  urem      "remu"  0x01 7 true

const logic = and | or | xor
const shifts = shl | lshr | ashr

fn exists(op, t) = t == i64 || op.has_word_form
fn word_letter(t) = if t == i32 { "w" } else { "" }
fn sized(opcode, t) = if t == i32 { opcode | 8 } else { opcode }
## The types that a member serves: the lower bits of some results depend on the operands' lower bits alone.
fn served(op, t) = if op in logic { integers } else if op in add | sub | mul { held_in(t) } else { t }

inst ALU<op: operations, t: full>(out dst: gpr<t>, a: gpr<t>, b: gpr<t>) if exists(op, t)
  asm    "{op.name}{word_letter(t)} {dst}, {a}, {b}"
  bytes  r_type(op.funct7, b, a, op.funct3, dst, sized(register_opcode, t))
  select served(op, t) op(a, b)

inst ALU_IMM<op: operations, t: full>(out dst: gpr<t>, a: gpr<t>, value: simm12) if exists(op, t) && op in add | logic
  asm    "{op.name}i{word_letter(t)} {dst}, {a}, {value}"
  bytes  i_type(value, a, op.funct3, dst, sized(immediate_opcode, t))
  select served(op, t) op(a, value)

inst SHIFT_IMM<op: operations, t: full>(out dst: gpr<t>, a: gpr<t>, amount: (0..t.bits - 1)) if op in shifts
  asm    "{op.name}i{word_letter(t)} {dst}, {a}, {amount}"
  bytes  i_type(op.funct7 << 5 | amount, a, op.funct3, dst, sized(immediate_opcode, t))
  select t op(a, amount)

inst NEG<t: full>(out dst: gpr<t>, a: gpr<t>)
  select held_in(t) sub(0, a)
  sequence
    ALU<sub, t>(dst, zero, a)

rule<t: full> t abs(a) => let sign = ashr(a, t.bits - 1); sub(xor(a, sign), sign)
