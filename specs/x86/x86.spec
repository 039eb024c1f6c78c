# x86, in AT&T syntax. One description serves both modes: an entry that suits only one says so in its guard, and a
# family leaves out the types that a mode's registers cannot hold.

target x86_64
  word                 i64
  architectures        "x86_64" "amd64" "x86_64h"
  data_layout          "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
  default_cpu          "generic"
  stack_pointer        rsp
  frame_pointer        rbp
  base_pointer         r13
  exception_pointer    rax
  exception_selector   rdx
  call_pushes          8
  function_align       16
  loop_align           16
  elf_machine          62
  explicit_addends
  static_uses_got
  quads_in_vectors
  unwind_section_type  0x7000_0001
  dwarf_return_address 16
  protection_property  0xC000_0002
  refused_features     "+soft-float" "+retpoline" "+retpoline-indirect-calls" "+retpoline-indirect-branches" "+retpoline-external-thunk" "+lvi-cfi" "+lvi-load-hardening" "+seses" "+harden-sls-ret" "+harden-sls-ijmp" "+tagged-globals"
  code_fill            0xCC
  comment              "#"
  type_prefix          "@"

target x86_32
  word                 i32
  architectures        "i686" "i586" "i486" "i386"
  data_layout          "e-m:e-p:32:32-p270:32:32-p271:32:32-p272:64:64-i128:128-f64:32:64-f80:32-n8:16:32-S128"
  default_cpu          "generic"
  stack_pointer        esp
  frame_pointer        ebp
  base_pointer         esi
  exception_pointer    eax
  exception_selector   edx
  call_pushes          4
  function_align       16
  loop_align           16
  elf_machine          3
  pic_uses_got_base
  quads_in_words
  unwind_section_type  1
  dwarf_return_address 8
  protection_property  0xC000_0002
  refused_features     "+soft-float" "+retpoline" "+retpoline-indirect-calls" "+retpoline-indirect-branches" "+retpoline-external-thunk" "+lvi-cfi" "+lvi-load-hardening" "+seses" "+harden-sls-ret" "+harden-sls-ijmp" "+tagged-globals"
  code_fill            0xCC
  comment              "#"
  type_prefix          "@"

include "features.spec"
include "registers.spec"
include "conventions.spec"
include "formats.spec"
include "moves.spec"
include "arithmetic.spec"
include "bits.spec"
include "conditions.spec"
include "control.spec"
include "protection.spec"
include "symbols.spec"
include "atomics.spec"
include "sse.spec"
include "packed.spec"
include "vectors.spec"
include "intrinsics.spec"
include "avx.spec"
include "avx512.spec"
include "x87.spec"
include "syntax.spec"
include "written.spec"
include "system.spec"
include "written_x87.spec"
include "written_packed.spec"
