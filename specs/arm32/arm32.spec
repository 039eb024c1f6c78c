# ARMv7-A in the A32 encoding, with VFPv3 and hard floats, in unified syntax.

feature hardware_divide "hwdiv-arm"
feature reserve_r9 "reserve-r9"
feature d32
feature vfp3 = d32
feature neon = vfp3

cpu "cortex-a5" "cortex-a8" "cortex-a9" = neon
cpu "cortex-a7" "cortex-a12" "cortex-a15" "cortex-a17" "krait" "cortex-a32" "cortex-a35" "cortex-a53" "cortex-a55" "cortex-a57" "cortex-a72" "cortex-a73" "cortex-a76" =
  neon && hardware_divide

target arm32
  word                   i32
  architectures          "armv7a" "armv7" "armv7l" "armv7hl" "armv7ve" "arm"
  environments           "gnueabihf" "musleabihf" "eabihf"
  refused_features       "+strict-align" "+soft-float" "+execute-only" "+long-calls" "+no-movt" "-fp64" "-fpregs" "-vfp3d16" "+harden-sls-retbr" "+harden-sls-blr"
  data_layout            "e-m:e-p:32:32-Fi8-i64:64-v128:64:128-a:0:32-n32-S64"
  stack_pointer          sp
  frame_pointer          r11
  base_pointer           r6
  link_register          lr
  scratch_register       lr
  exception_pointer      r0
  exception_selector     r1
  quads_in_words
  quad_align             4
  function_align         4
  elf_machine            40
  elf_flags              0x0500_0000
  unwind_format          exception_index
  unwind_section_type    0x7000_0001
  dwarf_return_address   14
  structor_elf_type      38
  structor_suffix        "(target1)"
  code_fill              0x00 0xF0 0x20 0xE3
  code_marker            "$a"
  data_marker            "$d"
  comment                "@"
  type_prefix            "%"
  preamble               ".syntax unified" ".arch armv7-a" ".arm"
  preamble               ".arch_extension idiv" if hardware_divide
  preamble               ".fpu vfpv3" if d32
  preamble               ".fpu vfpv3-d16" if !d32
  preamble               ".fpu neon" if neon
  attribute_section      ".ARM.attributes"
  attribute_section_type 0x7000_0003
  attribute_vendor       "aeabi"
  attribute_directive    ".eabi_attribute"
  attribute 5: "7-A"                # The CPU's name
  attribute 6: 10                   # The architecture is v7
  attribute 7: 65                   # Its profile is A
  attribute 8: 1                    # A32 may be used
  attribute 9: 2                    # So may Thumb-2
  attribute 10: 4                   # VFPv3 with 16 D registers
  attribute 10: 3 if d32            # With 32
  attribute 12: 1 if neon           # NEON may be used
  attribute 15: 1 if pic            # Data is addressed from pc
  attribute 16: 1 if pic            # Constants are too
  attribute 17: 2                   # Imports may go through the global offset table
  attribute 20: 1                   # Denormal numbers are needed
  attribute 23: 3                   # So are infinities and NaNs
  attribute 24: 1                   # Code relies on 8-byte alignment
  attribute 25: 1                   # It keeps the stack so aligned
  attribute 28: 1                   # Floats are passed in VFP registers
  attribute 34: 1                   # Accesses may be unaligned
  attribute 44: 2 if hardware_divide

include "registers.spec"
include "formats.spec"
include "arithmetic.spec"
include "multiply.spec"
include "bits.spec"
include "conditions.spec"
include "moves.spec"
include "control.spec"
include "symbols.spec"
include "atomics.spec"
include "vfp.spec"
include "syntax.spec"
include "written.spec"
include "written_memory.spec"
include "system.spec"
include "neon.spec"
include "vectors.spec"
include "intrinsics.spec"
