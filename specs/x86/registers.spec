# Registers.

bank gpr if word == i64
  prefix "%"
  view i64: rax rcx rdx rbx rsp rbp rsi rdi r8..r15
  dwarf     0   2   1   3   7   6   4   5   8..15
  view i32: eax ecx edx ebx esp ebp esi edi r8d..r15d
  view i16: ax cx dx bx sp bp si di r8w..r15w
  view i1 i8: al cl dl bl spl bpl sil dil r8b..r15b
  allocate rax rcx rdx rsi rdi r8..r11 rbx rbp r14 r15 r12 r13

bank gpr if word == i32
  prefix "%"
  view i32: eax ecx edx ebx esp ebp esi edi
  dwarf 0..7
  view i16: ax cx dx bx sp bp si di
  view i1 i8: al cl dl bl
  allocate eax ecx edx esi edi ebx ebp

bank xmm if word == i64
  prefix "%"
  view f32 f64 all_vectors: xmm0..xmm15
  dwarf 17..32
  allocate xmm0..xmm15
  reserve xmm0..xmm15 if !sse2

bank xmm if word == i32
  prefix "%"
  view f32 f64 all_vectors: xmm0..xmm7
  dwarf 21..28
  allocate xmm0..xmm7
  reserve xmm0..xmm7 if !sse2

# No register is allocated here, so a `long double` lives in its stack slot, and passes through the top of the stack.
bank x87
  prefix "%"
  view f80: st

## What the epilogue leaves alone. In 64-bit mode, no argument takes it either.
class tail_call_gpr = if word == i64 { r11 } else { eax | ecx | edx }
