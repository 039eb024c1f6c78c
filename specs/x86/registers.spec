# Registers, and the System V calling conventions.

bank gpr
  prefix "%"
  view i64: rax rcx rdx rbx rsp rbp rsi rdi r8..r15 if word == i64
  dwarf     0   2   1   3   7   6   4   5   8..15   if word == i64
  view i32: eax ecx edx ebx esp ebp esi edi r8d..r15d
  view i16: ax cx dx bx sp bp si di r8w..r15w
  view i1 i8: al cl dl bl spl bpl sil dil r8b..r15b
  allocate eax ecx edx esi edi r8d..r11d ebx ebp r14d r15d r12d r13d

bank xmm
  prefix "%"
  view f32 f64 v2i64: xmm0..xmm15
  dwarf 17..32
  allocate xmm0..xmm15

# No register is allocated here, so a `long double` lives in its stack slot, and passes through the top of the stack.
bank x87
  prefix "%"
  view f80: st

## What the epilogue leaves alone, and no argument takes.
class tail_call_gpr = r11d

convention c fast cold sysv64
  arguments integers: rdi rsi rdx rcx r8 r9
  arguments f32 f64 v2i64: xmm0..xmm7
  results integers: rax rdx rcx
  results f32 f64 v2i64: xmm0 xmm1
  stacked_results f80
  preserved rbx rbp r12..r15
  nest r10
  stack_align 16
  slot_align f80 v2i64: 16
  red_zone 128
  extends_to i32
  wide_integers whole
  variadic save_area
  float_count rax
  returns_struct_address

rule fill_va_list(list, saved, integers_at, floats_at, stack) if word == i64 =>
  store(list, integers_at)
  store(add(list, 4), floats_at)
  store(add(list, 8), stack)
  store(add(list, 16), saved)
rule va_copy(to, from) if word == i64 => memcpy(to, from, 24, 3)
