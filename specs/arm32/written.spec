# Data processing that people write and no rule emits. Any of it may take a condition: see `syntax.spec`.

relocation got_offset = symbol - got
  elf      24
  operator "" "(GOTOFF)"
  bits     value[31:0]
relocation got_distance = got - place
  elf      25
  bits     value[31:0]
relocation got_slot = got_entry - got
  elf      26
  operator "" "(GOT)"
  bits     value[31:0]
relocation type_information = got_entry - place
  elf      41
  operator "" "(target2)"
  bits     value[31:0]
relocation tls_module = tls_descriptor - place
  elf      105
  operator "" "(TLSLDM)"
  bits     value[31:0]
relocation tls_in_module = tls_offset
  elf      106
  operator "" "(TLSLDO)"
  bits     value[31:0]

## Every operation of the group. `other` does the same with the immediate negated, or inverted if `inverts`.
table data_operations(opcode, other, inverts)
  and 0  "bic" true
  eor 1  ""    false
  sub 2  "add" false
  rsb 3  ""    false
  add 4  "sub" false
  adc 5  "sbc" true
  sbc 6  "adc" true
  rsc 7  ""    false
  tst 8  ""    false
  teq 9  ""    false
  cmp 10 "cmn" false
  cmn 11 "cmp" false
  orr 12 ""    false
  mov 13 "mvn" true
  bic 14 "and" true
  mvn 15 "mov" true

fn is_test(op) = op.opcode in 8..11
fn is_move(op) = op.opcode & 13 == 13
fn has_other(op) = 0b1110_1100_0111_0101 >> op.opcode & 1 != 0
fn flags_letter(op, s) = if s == 1 && !is_test(op) { "s" } else { "" }
## The registers before the last operand. A test has no result and a move no first input, so `a` serves as both.
fn leading(op, dst, a) = if is_test(op) || is_move(op) { "{a}" } else { "{dst}, {a}" }
fn is_short(op, dst, a) = dst == a && !is_test(op) && !is_move(op)
fn result_field(op, dst, a) = if is_test(op) { dst * 0 } else if is_move(op) { a + 0 } else { dst + 0 }
fn input_field(op, a) = if is_move(op) { 0 } else { a + 0 }
fn result_kind(op) = if is_test(op) || is_move(op) { r0<i32> } else { core }
fn other_value(op, value) = if op.inverts { ~value } else { -value }

## A shift right by 32 is encoded as one by 0.
immediate shift_amount(code) = (if code == 0 { 0 } else { 1 })..(if code in 1..2 { 32 } else { 31 })
fn shift_text(code, amount) = "{shift_name(code)} #{amount}"

inst DATA_IMM<op: data_operations, s: 0 | 1>(dst: result_kind(op), a: core, value: rotated) if s == 1 || !is_test(op)
  asm    "{op}{flags_letter(op, s)} {leading(op, dst, a)}, #{value}"
  also   "{op}{flags_letter(op, s)} {a}, #{value}" if is_short(op, dst, a)
  also   "{op.other}{flags_letter(op, s)} {leading(op, dst, a)}, #{other_value(op, value)}" if has_other(op) && !is_rotated(other_value(op, value))
  also   "{op.other}{flags_letter(op, s)} {a}, #{other_value(op, value)}" if has_other(op) && is_short(op, dst, a) && !is_rotated(other_value(op, value))
  also   "neg{flags_letter(op, s)} {dst}, {a}" if op.opcode == 3 && value == 0
  bytes  with_immediate(always, op.opcode, s, result_field(op, dst, a), input_field(op, a), value)

inst DATA<op: data_operations, s: 0 | 1>(dst: result_kind(op), a: core, b: core, extends: (0..1)) if s == 1 || !is_test(op)
  asm    "{op}{flags_letter(op, s)} {leading(op, dst, a)}, {b}{if extends == 1 { ", rrx" } else { "" }}"
  also   "{op}{flags_letter(op, s)} {a}, {b}" if is_short(op, dst, a) && extends == 0
  also   "rrx{flags_letter(op, s)} {a}, {b}" if op.opcode == move && extends == 1
  bytes  with_shifted(always, op.opcode, s, result_field(op, dst, a), input_field(op, a), b, extends * 3, 0)

inst DATA_SHIFTED<op: data_operations, s: 0 | 1>(dst: result_kind(op), a: core, b: core, code: shift_code, amount: distance) if s == 1 || !is_test(op)
  asm    "{op}{flags_letter(op, s)} {leading(op, dst, a)}, {b}, {shift_text(code, amount)}"
  also   "{op}{flags_letter(op, s)} {leading(op, dst, a)}, {b}, asl #{amount}" if code == 0
  also   "{op}{flags_letter(op, s)} {a}, {b}, {shift_text(code, amount)}" if is_short(op, dst, a)
  bytes  with_shifted(always, op.opcode, s, result_field(op, dst, a), input_field(op, a), b, code, amount)

inst DATA_SHIFTED_BY<op: data_operations, s: 0 | 1>(dst: result_kind(op), a: core, b: core, code: shift_code, amount: core) if s == 1 || !is_test(op)
  asm    "{op}{flags_letter(op, s)} {leading(op, dst, a)}, {b}, {shift_name(code)} {amount}"
  bits   1110 000 op.opcode:4 s:1 input_field(op, a):4 result_field(op, dst, a):4 amount:4 0 code:2 1 b:4

inst ANY_SHIFT_IMM<code: (0..3), s: 0 | 1>(out dst: core, a: core, amount: shift_amount(code))
  asm    "{shift_name(code)}{if s == 1 { "s" } else { "" }} {dst}, {a}, #{amount}"
  also   "{shift_name(code)}{if s == 1 { "s" } else { "" }} {dst}, #{amount}" if a == dst
  also   "mov{if s == 1 { "s" } else { "" }} {dst}, {a}, {shift_text(code, amount)}"
  bytes  with_shifted(always, move, s, dst, 0, a, code, if amount == 32 { 0 } else { amount + 0 })

inst ANY_SHIFT<s: 0 | 1>(out dst: core, a: core, code: shift_code, amount: core)
  asm    "{shift_name(code)}{if s == 1 { "s" } else { "" }} {dst}, {a}, {amount}"
  also   "{shift_name(code)}{if s == 1 { "s" } else { "" }} {dst}, {amount}" if a == dst
  bits   1110 0001 101 s:1 0000 dst:4 amount:4 0 code:2 1 a:4

inst MOVW(out dst: core, value: (0..0xFFFF))
  asm    "movw {dst}, #{value}"
  also   "mov {dst}, #{value}" if !is_rotated(value)
  bytes  halfword(always, 0, dst, value)

immediate address_reach = -0x7FFF_0000..0x7FFF_0000 if is_rotated(magnitude(value - 8))

inst ADR(out dst: core, place: label(address_reach))
  asm    "adr {dst}, {place}"
  bytes  with_immediate(always, if place >= 8 { 4 } else { 2 }, 0, dst, 15, magnitude(place - 8))

## A linker may make `blx` of a plain `bl`, but not of this.
inst BL_IF(c: cc, callee: symbol)
  asm    "bl{c} {callee}"
  bytes  jump24(callee, -8) [c:4 1011 0:24]

# Multiplication

table wide_multiplies(opcode)
  umaal 4
  umull 8
  umlal 10
  smull 12
  smlal 14

inst WIDE_MULTIPLY<op: wide_multiplies, s: 0 | 1>(out low: core, out high: core, a: core, b: core) if s == 0 || op.opcode != 4
  asm    "{op}{if s == 1 { "s" } else { "" }} {low}, {high}, {a}, {b}"
  bytes  multiply(op.opcode + s, high, low, a, b)

inst MULS(out dst: core, a: core, b: core)
  asm    "muls {dst}, {a}, {b}"
  bytes  multiply(1, dst, 0, a, b)

inst MLAS(out dst: core, a: core, b: core, addend: core)
  asm    "mlas {dst}, {a}, {b}, {addend}"
  bytes  multiply(3, dst, addend, a, b)

## Each has a form without an addend, whose field for it is `none`, and one with, called `adding`.
table partial_multiplies(adding, upper, lower, plain_upper, plain_lower, none)
  smulbb "smlabb" 0x10 8  0x16 8  0
  smultb "smlatb" 0x10 10 0x16 10 0
  smulbt "smlabt" 0x10 12 0x16 12 0
  smultt "smlatt" 0x10 14 0x16 14 0
  smulwb "smlawb" 0x12 8  0x12 10 0
  smulwt "smlawt" 0x12 12 0x12 14 0
  smuad  "smlad"  0x70 1  0x70 1  15
  smuadx "smladx" 0x70 3  0x70 3  15
  smusd  "smlsd"  0x70 5  0x70 5  15
  smusdx "smlsdx" 0x70 7  0x70 7  15
  smmul  "smmla"  0x75 1  0x75 1  15
  smmulr "smmlar" 0x75 3  0x75 3  15
  usad8  "usada8" 0x78 1  0x78 1  15

inst PARTIAL_MULTIPLY<op: partial_multiplies>(out dst: core, a: core, b: core)
  asm    "{op} {dst}, {a}, {b}"
  bits   1110 op.plain_upper:8 dst:4 op.none:4 b:4 op.plain_lower:4 a:4

inst PARTIAL_MULTIPLY_ADD<op: partial_multiplies>(out dst: core, a: core, b: core, addend: core)
  asm    "{op.adding} {dst}, {a}, {b}, {addend}"
  bits   1110 op.upper:8 dst:4 addend:4 b:4 op.lower:4 a:4

# Saturation, and the parts of a register

table saturating(code)
  qadd  0
  qsub  1
  qdadd 2
  qdsub 3

inst SATURATING<op: saturating>(out dst: core, a: core, b: core)
  asm    "{op} {dst}, {a}, {b}"
  bits   1110 0001 0 op.code:2 0 b:4 dst:4 0000 0101 a:4

inst SATURATE<is_unsigned: 0 | 1>(out dst: core, bits: (1 - is_unsigned..32 - is_unsigned), a: core, amount: (-31..31))
  asm    "{if is_unsigned == 1 { "u" } else { "s" }}sat {dst}, #{bits}, {a}{if amount == 0 { "" } else if amount > 0 { ", lsl #{amount}" } else { ", asr #{-amount}" }}"
  bits   1110 0110 1 is_unsigned:1 1 (bits - 1 + is_unsigned):5 dst:4 magnitude(amount):5 (amount < 0):1 01 a:4

table parallel_kinds(code)
  s  1
  q  2
  sh 3
  u  5
  uq 6
  uh 7

table parallel_operations(code)
  add16 0
  asx   1
  sax   2
  sub16 3
  add8  4
  sub8  7

inst PARALLEL<kind: parallel_kinds, op: parallel_operations>(out dst: core, a: core, b: core)
  asm    "{kind}{op} {dst}, {a}, {b}"
  bits   1110 0110 0 kind.code:3 a:4 dst:4 1111 op.code:3 1 b:4

inst SEL(out dst: core, a: core, b: core)
  asm    "sel {dst}, {a}, {b}"
  bits   1110 0110 1000 a:4 dst:4 1111 1011 b:4

inst PACK<is_top: 0 | 1>(out dst: core, a: core, b: core, amount: (is_top..31))
  asm    "pkh{if is_top == 1 { "tb" } else { "bt" }} {dst}, {a}, {b}{if amount == 0 { "" } else { ", {shift_text(is_top * 2, amount)}" }}"
  bits   1110 0110 1000 a:4 dst:4 amount:5 is_top:1 01 b:4

inst REVSH(out dst: core, a: core)
  asm    "revsh {dst}, {a}"
  bits   0xE6FF:16 dst:4 0xFB:8 a:4

table extension_sizes(code)
  b16 0
  b   2
  h   3

immediate byte_turn = 0..24 if value & 7 == 0
fn turn_text(turn) = if turn == 0 { "" } else { ", ror #{turn}" }

inst EXTEND_TURNED<op: extensions, size: extension_sizes>(out dst: core, a: core, turn: byte_turn)
  asm    "{op.letter}xt{size} {dst}, {a}{turn_text(turn)}"
  bits   1110 0110 1 op.is_unsigned:1 size.code:2 1111 dst:4 (turn >> 3 | turn[2:0] << 2):2 00 0111 a:4

inst EXTEND_TURNED_ADD<op: extensions, size: extension_sizes>(out dst: core, addend: core, a: core, turn: byte_turn)
  asm    "{op.letter}xta{size} {dst}, {addend}, {a}{turn_text(turn)}"
  bits   1110 0110 1 op.is_unsigned:1 size.code:2 addend:4 dst:4 (turn >> 3 | turn[2:0] << 2):2 00 0111 a:4

# The rules' own bit fields are masks, which no text can be read back to.

inst EXTRACT_BITS<op: extractions>(out dst: core, a: core, start: (0..31), width: (1..32))
  asm      "{op} {dst}, {a}, #{start}, #{width}"
  requires start + width <= 32
  bits     1110 0111 1 op.is_unsigned:1 1 (width - 1):5 dst:4 start:5 101 a:4

inst INSERT_BITS(inout dst: core, a: core, start: (0..31), width: (1..32))
  asm      "bfi {dst}, {a}, #{start}, #{width}"
  also     "bfc {dst}, #{start}, #{width}" if a == pc
  requires start + width <= 32
  bits     1110 0111 110 (start + width - 1):5 dst:4 start:5 001 a:4

# Floats

table more_float_arithmetic(opcode)
  vnmls 2
  vnmla 3
  vnmul 5

inst MORE_FLOAT<op: more_float_arithmetic, t: short_floats>(inout dst: vfp<t>, a: vfp<t>, b: vfp<t>)
  asm    "{op}.{precision(t)} {dst}, {a}, {b}"
  bytes  float_binary(t, op.opcode, dst, a, b)

inst VCMPE<t: short_floats>(a: vfp<t>, b: vfp<t>)
  asm    "vcmpe.{precision(t)} {a}, {b}"
  bytes  float_unary(always, t, 9, a, b)

inst VCMPE_ZERO<t: short_floats>(a: vfp<t>)
  asm    "vcmpe.{precision(t)} {a}, #0"
  also   "vcmpe.{precision(t)} {a}, #0.0"
  bytes  float_unary(always, t, 11, a, 0)

## Rounds as the status register says, and not toward zero.
inst TO_INTEGER_ROUNDED<op: to_integers, t: short_floats>(out dst: vfp<f32>, a: vfp<t>)
  asm    "vcvtr.{op.name}.{precision(t)} {dst}, {a}"
  bytes  float_unary(always, t, op.opcode - 1, dst, a)
