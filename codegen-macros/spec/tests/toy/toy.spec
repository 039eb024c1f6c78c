# A machine with 16-bit instructions, as small as a target can be.

target toy
  word                 i32
  architectures        "toy"
  data_layout          "e-p:32:32"
  stack_pointer        r7
  frame_pointer        r6
  base_pointer         r5
  function_align       2
  elf_machine          0x70F
  unwind_section_type  1
  dwarf_return_address 8
  code_fill            0 0
  comment              "#"
  type_prefix          "@"

feature fast

bank gpr
  view i1 i8 i32: r0..r7
  dwarf 0..7
  allocate r0..r6

bank fpr
  view f32: s0..s7
  allocate s0..s7

convention c
  arguments integers: r0 r1
  results integers: r0
  stack_align 4
  extends_to i32

condition cc eq ne
immediate small = -16..15

address mem
  asm  "{it.offset}({gpr<i32>(it.base)})"
  mode base offset(small)

relocation absolute = symbol
  elf  1
  bits value[31:0]

format access(opcode, register, at)
  [opcode:5 register:3 at.base:3 at.offset:s5]

table alu(opcode)
  add 0
  sub 1
  xor 2

inst ALU<op: alu>(out dst: gpr<i32>, a: gpr<i32>, b: gpr<i32>)
  asm    "{op} {dst}, {a}, {b}"
  bits   00000 op.opcode:2 dst:3 a:3 b:3
  writes flags
  select integers op(a, b)

inst FADD(inout dst: fpr<f32>, src: fpr<f32>)
  asm    "fadd {dst}, {src}"
  bits   0000100000 dst:3 src:3
  select f32 fadd(dst, src)

inst MOVE(out dst: gpr<i32>, src: gpr<i32>)
  asm    "mov {dst}, {src}"
  bits   0000100001 dst:3 src:3
  serves move: integers

inst MOVE_IF(inout dst: gpr<i32>, src: gpr<i32>, c: cc)
  asm    "mov{c} {dst}, {src}"
  bits   000010001 c:1 dst:3 src:3

inst FMOVE(out dst: fpr<f32>, src: fpr<f32>)
  asm    "fmov {dst}, {src}"
  bits   0000100100 dst:3 src:3
  serves move: f32

inst CONSTANT(out dst: gpr<i32>, value: int)
  asm    "li {dst}, {value}"
  bytes  [0000100101000 dst:3] [value[31:0]]
  select integers const(value)

inst SYMBOL(out dst: gpr<i32>, s: symbol)
  asm    "li {dst}, {s}"
  bytes  [0000100101000 dst:3] absolute(s) 00 00 00 00

inst LOAD<t: i8 | i32>(out dst: gpr<t>, src: mem<t>)
  asm    "ld{t.bits} {dst}, {src}"
  bytes  access(8 + t.bytes, dst, src)
  select t load(src)
  serves reload: integers if t == i32

inst STORE<t: i8 | i32>(dst: mem<t>, src: gpr<t>)
  asm    "st{t.bits} {src}, {dst}"
  bytes  access(16 + t.bytes, src, dst)
  select store(dst, src)
  serves spill: integers if t == i32

inst FLOAD(out dst: fpr<f32>, src: mem<f32>)
  asm    "fld {dst}, {src}"
  bytes  access(24, dst, src)
  serves reload: f32

inst FSTORE(dst: mem<f32>, src: fpr<f32>)
  asm    "fst {src}, {dst}"
  bytes  access(25, src, dst)
  serves spill: f32

inst ADDRESS(out dst: gpr<i32>, at: mem<void>)
  asm    "lea {dst}, {at}"
  bytes  access(26, dst, at)
  serves address

inst JUMP(target: label(-1024..1023))
  asm    "jmp {target}"
  bits   11011 target:s11
  serves jump

inst STACK<action: 0 | 1 | 2>(amount: int)
  asm    "stack{action} {amount}"
  bytes  [11100000000000 action:2] [amount[31:0]]
  serves adjust_stack if action == 0
  serves align_stack if action == 1
  serves far_jump if action == 2

rule s @ symbol() => SYMBOL(s)
rule cond c => ALU<xor>(c, 1); cc.eq
