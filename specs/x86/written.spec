# Integer instructions and operands that people write and no rule emits.

# Relocations

relocation got_relative = got_entry - end if word == i64
  elf      9
  operator "" "@GOTPCREL"
  bits     value:s32
relocation got_offset = symbol - got if word == i64
  elf      25
  operator "" "@GOTOFF"
  bits     value:64
relocation relative = symbol - end if word == i32
  elf      2
  bits     value[31:0]
relocation tls_initial_absolute = tls_offset_entry if word == i32
  elf      15
  operator "" "@INDNTPOFF"
  bits     value[31:0]
relocation tls_module = tls_descriptor - end if word == i64
  elf      20
  operator "" "@TLSLD"
  bits     value:s32
relocation tls_module = tls_descriptor - got if word == i32
  elf      19
  operator "" "@TLSLDM"
  bits     value[31:0]
relocation tls_in_module = tls_offset
  elf      if word == i64 { 21 } else { 32 }
  operator "" "@DTPOFF"
  bits     value[31:0]
relocation tls_in_module64 = tls_offset if word == i64
  elf      17
  operator "" "@DTPOFF"
  bits     value:64

# Moves

const short = i8 | i16

inst MOV_SHORT<t: short>(out dst: gpr<t>, src: gpr<t> | mem<t>)
  asm    "mov{suffix(t)} {src}, {dst}"
  bytes  if is_direct_access(dst, src) { direct_access(t, 0xA0, src) } else { directed(t, 0x88, dst, src) }

inst MOV_SHORT_IMM<t: short>(out dst: gpr<t>, value: simm(t))
  asm    "mov{suffix(t)} ${value}, {dst}"
  bytes  sized(t, 0, dst) [1011 (t != i8):1 dst[2:0]] immediate(t, value)

inst MOVABS(out dst: gpr<i64>, value: int) if word == i64
  asm    "movabsq ${value}, {dst}"
  bytes  rex(true, 0, dst) [10111 dst[2:0]] [value:64]

table extensions(opcode)
  movz 0xB6
  movs 0xBE

inst MOV_EXTENDED<op: extensions, t: i16 | i64, s: short>(out dst: gpr<t>, src: gpr<s> | mem<s>) if t != s
  asm    "{op}{suffix(s)}{suffix(t)} {src}, {dst}"
  bytes  escaped(t, op.opcode + (s.bits >> 4), dst, src)

inst MOVBE<t: i16 | full, is_store: 0 | 1>(reg: gpr<t>, at: mem<t>)
  asm    "movbe{suffix(t)} {if is_store == 1 { "{reg}, {at}" } else { "{at}, {reg}" }}"
  bytes  sized(t, reg, at) 0F 38 [1111000 is_store:1] modrm(reg, at)

inst MOVNTI<t: full>(at: mem<t>, src: gpr<t>)
  asm    "movnti{suffix(t)} {src}, {at}"
  bytes  escaped(t, 0xC3, src, at)

## With the accumulator one byte does, but for 64-bit code's `eax` with itself, which would be `nop`.
inst EXCHANGE<t: whole_bytes>(a: gpr<t>, b: gpr<t>)
  asm    "xchg{suffix(t)} {a}, {b}"
  bytes  if t == i8 || a != 0 && b != 0 || t == i32 && word == i64 && a == b { plain(t, 0x86, b, a) }
    else if t == i64 && a == b { 90 } else { sized(t, 0, a + b) [10010 (a + b)[2:0]] }

inst PUSH_MEMORY(src: mem<word>)
  asm    "push{suffix(word)} {src}"
  bytes  plain(i32, 0xFE, 6, src)

inst PUSH_NUMBER(value: simm32) if word == i64
  asm    "pushq ${value}"
  bytes  if value in simm8 { 6A [value:s8] } else { 68 [value:s32] }

inst POP_MEMORY(dst: mem<word>)
  asm    "pop{suffix(word)} {dst}"
  bytes  plain(i32, 0x8E, 0, dst)

table strings(opcode)
  movs 0xA4
  cmps 0xA6
  stos 0xAA
  lods 0xAC
  scas 0xAE

fn string_operands(op, t) =
  if op.opcode == 0xA4 { "({gpr<word>(6)}), ({gpr<word>(7)})" } else if op.opcode == 0xA6 { "({gpr<word>(7)}), ({gpr<word>(6)})" }
  else if op.opcode == 0xAA { "{gpr<t>(0)}, ({gpr<word>(7)})" }
  else { "({gpr<word>(if op.opcode == 0xAC { 6 } else { 7 })}), {gpr<t>(0)}" }

inst STRING<op: strings, t: whole_bytes>()
  asm    "{op}{suffix(t)}"
  also   "{op}{suffix(t)} {string_operands(op, t)}"
  also   "{op}{suffix(t)} ({gpr<word>(6)}), %es:({gpr<word>(7)})" if op.opcode == 0xA4
  also   "{op}{suffix(t)} {gpr<t>(0)}, %es:({gpr<word>(7)})" if op.opcode == 0xAA
  bytes  sized(t, 0, 0) [(op.opcode >> 1):7 (t != i8):1]

# Arithmetic

inst ALU_SHORT_IMM<op: alu, t: short>(inout dst: gpr<t>, value: simm(t))
  asm    "{op}{suffix(t)} ${value}, {dst}"
  bytes  alu_immediate(t, op.digit, dst, value)

inst CARRY_MEM<op: alu, t: whole_bytes>(dst: mem<t>, src: gpr<t>) if op.digit in 2..3
  asm    "{op}{suffix(t)} {src}, {dst}"
  bytes  plain(t, op.digit << 3, src, dst)

inst CARRY_MEM_IMM<op: alu, t: whole_bytes>(dst: mem<t>, value: simm(t)) if op.digit in 2..3
  asm    "{op}{suffix(t)} ${value}, {dst}"
  bytes  alu_immediate(t, op.digit, dst, value)

inst CMP_MEM<t: whole_bytes>(a: mem<t>, b: gpr<t>)
  asm    "cmp{suffix(t)} {b}, {a}"
  bytes  plain(t, 0x38, b, a)

table one_operand(opcode, digit)
  inc  0xFE 0
  dec  0xFE 1
  not  0xF6 2
  neg  0xF6 3
  mul  0xF6 4
  imul 0xF6 5
  div  0xF6 6
  idiv 0xF6 7

inst ONE_OPERAND<op: one_operand, t: whole_bytes>(a: gpr<t> | mem<t>) if t in short || op.digit < 4
  asm    "{op}{suffix(t)} {a}"
  bytes  if word == i32 && op.digit < 2 && t != i8 && a is register { sized(t, 0, 0) [0100 op.digit:1 a:3] }
    else { plain(t, op.opcode, op.digit, a) }

table word_operations(prefix, opcode)
  imul   0 0xAF
  bsf    0 0xBC
  bsr    0 0xBD
  popcnt 1 0xB8
  tzcnt  1 0xBC
  lzcnt  1 0xBD

inst WORD_OPERATION<op: word_operations>(out dst: gpr<i16>, src: gpr<i16> | mem<i16>)
  asm    "{op}w {src}, {dst}"
  bytes  66 if op.prefix == 1 { F3 } escaped(i32, op.opcode, dst, src)

table carry_chains(prefix)
  adcx 0x66
  adox 0xF3

inst CARRY_CHAIN<op: carry_chains, t: full>(inout dst: gpr<t>, src: gpr<t> | mem<t>)
  asm    "{op}{suffix(t)} {src}, {dst}"
  bytes  [op.prefix:8] sized(t, dst, src) 0F 38 F6 modrm(dst, src)

inst MULX<t: full>(out high: gpr<t>, out low: gpr<t>, src: gpr<t> | mem<t>)
  asm    "mulx{suffix(t)} {src}, {low}, {high}"
  bytes  vex(t, 3, 2, 0xF6, high, low, src)

inst WIDEN_ACCUMULATOR<t: i16 | full>()
  asm    if t == i16 { "cbtw" } else if t == i32 { "cwtl" } else { "cltq" }
  bytes  sized(t, 0, 0) 98

inst SIGN_WORD()
  asm    "cwtd"
  bytes  66 99

table exchanges(opcode)
  xadd    0xC0
  cmpxchg 0xB0

inst EXCHANGING<op: exchanges, t: whole_bytes>(at: gpr<t> | mem<t>, value: gpr<t>)
  asm    "{op}{suffix(t)} {value}, {at}"
  bytes  escaped(t, op.opcode + (if t == i8 { 0 } else { 1 }), value, at)

inst CMPXCHG_BYTES<t: full>(at: mem<void>)
  asm    "cmpxchg{t.bytes * 2}b {at}"
  bytes  escaped(t, 0xC7, 1, at)

# Shifts and bits

table rotations(digit)
  rol 0
  ror 1
  rcl 2
  rcr 3
  shl 4
  shr 5
  sar 7

inst ROTATE<op: rotations, t: whole_bytes>(dst: gpr<t> | mem<t>, count: ecx<i8>)
  asm    "{op}{suffix(t)} {count}, {dst}"
  bytes  plain(t, 0xD2, op.digit, dst)

inst ROTATE_IMM<op: rotations, t: whole_bytes>(dst: gpr<t> | mem<t>, count: byte)
  asm    "{op}{suffix(t)} ${count}, {dst}"
  also   "{op}{suffix(t)} {dst}" if count == 1
  bytes  if count == 1 { plain(t, 0xD0, op.digit, dst) } else { plain(t, 0xC0, op.digit, dst) [count:8] }

inst FUNNEL_ANY<op: funnels, t: i16 | full>(dst: gpr<t> | mem<t>, src: gpr<t>, count: ecx<i8>)
  asm    "{op.mnemonic}{suffix(t)} {count}, {src}, {dst}"
  also   "{op.mnemonic}{suffix(t)} {src}, {dst}"
  bytes  escaped(t, op.opcode + 1, src, dst)

inst FUNNEL_ANY_IMM<op: funnels, t: i16 | full>(dst: gpr<t> | mem<t>, src: gpr<t>, count: byte)
  asm    "{op.mnemonic}{suffix(t)} ${count}, {src}, {dst}"
  bytes  escaped(t, op.opcode, src, dst) [count:8]

table bit_tests(digit)
  bt  4
  bts 5
  btr 6
  btc 7

inst BIT_TEST<op: bit_tests, t: i16 | full>(a: gpr<t> | mem<t>, bit: gpr<t>)
  asm    "{op}{suffix(t)} {bit}, {a}"
  bytes  escaped(t, 0x83 + (op.digit << 3), bit, a)

inst BIT_TEST_IMM<op: bit_tests, t: i16 | full>(a: gpr<t> | mem<t>, bit: byte)
  asm    "{op}{suffix(t)} ${bit}, {a}"
  bytes  escaped(t, 0xBA, op.digit, a) [bit:8]

# Conditions and control

inst SET_MEMORY(dst: mem<i8>, c: cc)
  asm    "set{c} {dst}"
  bytes  escaped(i8, 0x90 + c, 0, dst)

inst CMOV_WORD(inout dst: gpr<i16>, src: gpr<i16> | mem<i16>, c: cc)
  asm    "cmov{c}w {src}, {dst}"
  bytes  escaped(i16, 0x40 + c, dst, src)

## Only 64-bit code can go through a stub without being asked to.
format branch_to(s)
  if word == i64 && s.offset == 0 { plt(s) } else { relative(s) } 00 00 00 00

inst CALL_SYMBOL(callee: symbol)
  asm    "call{suffix(word)} {callee}"
  bytes  E8 branch_to(callee)

inst JMP_SYMBOL(target: symbol)
  asm    "jmp {target}"
  bytes  E9 branch_to(target)

inst JCC_SYMBOL(c: cc, target: symbol)
  asm    "j{c} {target}"
  bytes  0F [1000 c:4] branch_to(target)

table counted_branches(opcode)
  loopne 0xE0
  loope  0xE1
  loop   0xE2
  zero   0xE3

inst COUNTED_BRANCH<op: counted_branches>(target: label(-126..129))
  asm    "{if op.opcode != 0xE3 { "{op}" } else if word == i64 { "jrcxz" } else { "jecxz" }} {target}"
  bytes  [op.opcode:8] [(target - 2):s8]

inst RET_AND_FREE(bytes: (0..0xFFFF))
  asm    "ret{suffix(word)} ${bytes}"
  bytes  C2 [bytes:16]

table frame_operations(opcode)
  leave 0xC9
  pushf 0x9C
  popf  0x9D
  pusha 0x60
  popa  0x61

inst FRAME_OPERATION<op: frame_operations>() if word == i32 || op.opcode > 0x61
  asm    "{op}{suffix(word)}"
  bytes  [op.opcode:8]

inst LONG_NOP<t: i16 | i32>(at: gpr<t> | mem<t>)
  asm    "nop{suffix(t)} {at}"
  bytes  escaped(t, 0x1F, 0, at)

# Scalar floats. The rules' own forms of some take one register twice, so as not to wait for the old result.

table scalar_unaries(type, opcode)
  sqrtss   f32 0x51
  sqrtsd   f64 0x51
  rsqrtss  f32 0x52
  rcpss    f32 0x53
  cvtss2sd f32 0x5A
  cvtsd2ss f64 0x5A

inst SCALAR_UNARY<op: scalar_unaries>(inout dst: xmm<op.type>, src: xmm<op.type> | mem<op.type>)
  asm    "{op} {src}, {dst}"
  bytes  scalar_op(op.type, i32, op.opcode, dst, src)

table float_comparisons(prefix, type)
  cmpps 0    v4f32
  cmppd 0x66 v2f64
  cmpss 0xF3 f32
  cmpsd 0xF2 f64

inst COMPARE_BY<op: float_comparisons>(inout dst: xmm<op.type>, src: xmm<op.type> | mem<op.type>, test: (0..7))
  asm    "{op} ${test}, {src}, {dst}"
  bytes  if op.prefix != 0 { [op.prefix:8] } escaped(i32, 0xC2, dst, src) [test:8]
