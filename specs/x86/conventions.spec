# The System V calling conventions, and their variants.

convention c fast cold sysv64 if word == i64
  arguments integers: rdi rsi rdx rcx r8 r9
  arguments f32 f64 all_vectors: xmm0..xmm7
  results integers: rax rdx rcx
  results f32 f64: xmm0 xmm1
  results f16: xmm0..xmm2
  results all_vectors: xmm0..xmm3
  stacked_results f80
  last_stacked_results f32 f64
  preserved rbx rbp r12..r15
  nest r10
  stack_align 16
  slot_align i128 f80 all_vectors: 16
  vectors widened
  upper_halves_with avx
  wider_vectors_with avx512f
  red_zone 128
  extends_to i32
  wide_integers whole
  variadic save_area
  float_count rax
  structs split
  small_structs 16
  returns_struct_address

rule fill_va_list(list, saved, integers_at, floats_at, stack) if word == i64 =>
  store(list, integers_at)
  store(add(list, 4), floats_at)
  store(add(list, 8), stack)
  store(add(list, 16), saved)
rule va_copy(to, from) if word == i64 => memcpy(to, from, 24, 3)

rule word next_argument(list, _, is_float) if word == i64 =>
  let counter = add(list, 4 * is_float)
  let (at, stack) = (load<i32>(counter), load<word>(add(list, 8)))
  let is_saved = icmp(ult, at, 48 + 128 * is_float)
  let saved = add(load<word>(add(list, 16)), zext<word>(at))
  store(counter, select(is_saved, add(at, 8 + 8 * is_float), at))
  store(add(list, 8), select(is_saved, stack, add(stack, 8)))
  select(is_saved, saved, stack)
rule word next_argument(list, size) if word == i32 => let at = load<word>(list); store(list, add(at, size)); at

## A result's registers are never preserved.
convention preserve_most = c if word == i64
  preserved rax rbx rcx rdx rsi rdi rbp r8..r10 r12..r15

convention preserve_none = c if word == i64
  arguments i32 i64: r12..r15 rdi rsi rdx rcx r8 r9 r11 rax
  wide_integers anywhere
  preserved rbp

## What a variadic function follows. It takes all its arguments on the stack.
convention variadic_c if word == i32
  results integers: eax edx ecx
  results f32 f64: xmm0..xmm2
  stacked_results floats
  last_stacked_results f32 f64
  preserved ebx ebp esi edi
  nest ecx
  stack_align 16
  extends_to i32
  pushes_arguments
  returns_struct_address
  callee_frees struct_address
  structs copied
  member_align i64 f64 f80: 4
  results all_vectors: xmm0..xmm3
  slot_align i128 all_vectors: 16
  vectors widened
  vectors_need stated_sse2
  upper_halves_with avx
  wider_vectors_with avx512f

convention c cold = variadic_c if word == i32
  requested integers: eax edx ecx
  requested f32 f64: xmm0..xmm2
  arguments all_vectors: xmm0..xmm2
  variadic_follows "variadic_c"

convention fast = c if word == i32
  arguments integers: ecx edx
  arguments f32 f64: xmm0..xmm2
  requested integers: ecx edx
  stacked_results f80
  nest eax
  slot_align f64: 8
  callee_frees nothing

convention stdcall = c if word == i32
  callee_frees all

convention fastcall = stdcall if word == i32
  requested i32: ecx edx
  requested i1 i8 i16: ecx edx eax
  nest eax
  slot_align i128: 4

convention thiscall = stdcall if word == i32
  arguments integers: ecx
  requested integers: ecx
  struct_address_on_stack
  slot_align i128: 4
