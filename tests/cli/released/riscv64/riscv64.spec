# RV64GC's scalar instructions, without the compressed forms, under the LP64D convention.

target riscv64
  word                 i64
  architectures        "riscv64" "riscv64gc"
  refused_features     "-m" "-a" "-f" "-d" "+e"
  data_layout          "e-m:e-p:64:64-i64:64-i128:128-n32:64-S128"
  stack_pointer        sp
  frame_pointer        s0
  base_pointer         s1
  link_register        ra
  scratch_register     t1
  quads_in_words
  function_align       4
  elf_machine          243
  elf_flags            4 # Doubles are passed in float registers.
  explicit_addends
  unwind_section_type  1
  dwarf_return_address 1
  code_fill            0x13 0 0 0
  comment              "#"
  type_prefix          "@"
  preamble             ".option arch, rv64g" ".option norelax"

# `t1` is never allocated: far jumps, tail calls and large frames need a register at any point.
bank gpr
  view integers: zero ra sp gp tp t0..t2 s0 s1 a0..a7 s2..s11 t3..t6
  dwarf 0..31
  allocate a0..a7 t0 t2 t3..t6 s0 s1 s2..s11

bank fpr
  view f32 f64: ft0..ft7 fs0 fs1 fa0..fa7 fs2..fs11 ft8..ft11
  dwarf 32..63
  allocate fa0..fa7 ft0..ft7 ft8..ft11 fs0 fs1 fs2..fs11

convention c fast cold
  arguments integers: a0..a7
  arguments f32 f64: fa0..fa7
  results integers: a0 a1
  results f32 f64: fa0 fa1
  preserved s0 s1 s2..s11 fs0 fs1 fs2..fs11
  nest t2
  stack_align 16
  extends_to i64
  sign_extends i32
  floats_as_integers
  wide_integers straddling
  variadic adjoining

include "formats.spec"
include "moves.spec"
include "arithmetic.spec"
include "conditions.spec"
include "control.spec"
include "symbols.spec"
include "atomics.spec"
include "floats.spec"
