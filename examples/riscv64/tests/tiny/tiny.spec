target tiny
  draft
  word                 i64
  architectures        "riscv64"
  data_layout          "e-m:e-p:64:64-i64:64-i128:128-n32:64-S128"
  stack_pointer        x2
  frame_pointer        x8
  base_pointer         x9
  link_register        x1
  function_align       4
  elf_machine          243
  elf_flags            4
  explicit_addends
  unwind_section_type  1
  dwarf_return_address 1
  code_fill            0x13 0 0 0
  comment              "#"
  type_prefix          "@"

bank gpr
  view integers: x0..x31
  dwarf 0..31
  allocate x10..x17

convention c
  arguments integers: x10..x17
  results integers: x10 x11
  stack_align 16
  extends_to i64

# Unwind tables need this one.
relocation distance32 = symbol - place
  elf  57
  bits value:s32

inst ADD(out dst: gpr<i64>, a: gpr<i64>, b: gpr<i64>)
  asm    "add {dst}, {a}, {b}"
  bits   0000000 b:5 a:5 000 dst:5 0110011
  select integers add(a, b)

inst MV(out dst: gpr<i64>, src: gpr<i64>)
  asm    "mv {dst}, {src}"
  bits   0:12 src:5 000 dst:5 0010011
  serves move: integers

inst RET()
  asm    "ret"
  bits   0x8067:32
  returns

rule return_to_caller(_) => RET()
