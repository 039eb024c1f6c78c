# Multiplication and division.

format multiply(opcode, high, low, a, b)
  [1110 0000 opcode:4 high:4 low:4 b:4 1001 a:4]

inst MUL(out dst: core, a: core, b: core)
  asm    "mul {dst}, {a}, {b}"
  also   "mul {dst}, {a}" if b == dst
  bytes  multiply(0, dst, 0, a, b)
  select words mul(a, b)

inst MLA(out dst: core, a: core, b: core, addend: core)
  asm    "mla {dst}, {a}, {b}, {addend}"
  bytes  multiply(2, dst, addend, a, b)
  select i32 add(mul(a, b), addend)

inst MLS(out dst: core, a: core, b: core, minuend: core)
  asm    "mls {dst}, {a}, {b}, {minuend}"
  bytes  multiply(6, dst, minuend, a, b)
  select i32 sub(minuend, mul(a, b))

fn odd_part(k) = k >> ctz(k)

rule i32 mul(a, k: (3..0x7FFF_FFFF)) if is_power_of_two(odd_part(k) - 1) =>
  shl(ALU_SHIFTED<add>(a, a, 0, ctz(odd_part(k) - 1)), ctz(k))
rule i32 mul(a, k: (7..0x7FFF_FFFF)) if is_power_of_two(k + 1) => ALU_SHIFTED<rsb>(a, a, 0, ctz(k + 1))

table long_multiplies(mnemonic, opcode)
  umul_wide "umull" 8
  smul_wide "smull" 12

inst MULL<op: long_multiplies>(out low: core, out high: core, a: core, b: core)
  asm    "{op.mnemonic} {low}, {high}, {a}, {b}"
  bytes  multiply(op.opcode, high, low, a, b)
  select op(a, b)

inst SMMUL(out dst: core, a: core, b: core)
  asm    "smmul {dst}, {a}, {b}"
  bits   1110 0111 0101 dst:4 1111 b:4 0001 a:4
  select i32 smul_high(a, b)

inst SMULBB(out dst: core, a: gpr<i16>, b: gpr<i16>)
  asm    "smulbb {dst}, {a}, {b}"
  bits   1110 0001 0110 dst:4 0000 b:4 1000 a:4
  select i32 mul(sext(a), sext(b))

table divisions(is_unsigned, helper)
  sdiv 0 "__aeabi_idiv"
  udiv 1 "__aeabi_uidiv"

inst DIVIDE<op: divisions>(out dst: core, a: core, b: core) if hardware_divide
  asm    "{op} {dst}, {a}, {b}"
  also   "{op} {dst}, {b}" if a == dst
  bits   1110 0111 00 op.is_unsigned:1 1 dst:4 1111 b:4 0001 a:4
  select i32 op(a, b)

rule<op: divisions> i32 op(a, b) => runtime<i32>(op.helper, a, b)
rule i32 srem(a, b) if !hardware_divide => let (quotient, rest) = runtime<i32, i32>("__aeabi_idivmod", a, b); rest
rule i32 urem(a, b) if !hardware_divide => let (quotient, rest) = runtime<i32, i32>("__aeabi_uidivmod", a, b); rest

table long_divisions(helper, gives_remainder)
  sdiv_wide "__aeabi_ldivmod"  false
  udiv_wide "__aeabi_uldivmod" false
  srem_wide "__aeabi_ldivmod"  true
  urem_wide "__aeabi_uldivmod" true

rule<op: long_divisions> op(a_low, a_high, b_low, b_high) =>
  let (low, high, rest_low, rest_high) = runtime<i32, i32, i32, i32>(op.helper, a_low, a_high, b_low, b_high)
  if op.gives_remainder { (rest_low, rest_high) } else { (low, high) }
