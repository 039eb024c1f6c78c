# Relocations, and the addresses of symbols, blocks and thread-locals.

relocation data64 = symbol if word == i64
  elf  1
  bits value:64
relocation data32 = symbol if word == i64
  elf  10
  bits value:32
relocation distance64 = symbol - place if word == i64
  elf  24
  bits value:64
relocation distance32 = symbol - place if word == i64
  elf  2
  bits value:s32
relocation absolute = symbol if word == i64
  elf  11
  bits value:s32
relocation relative = symbol - end if word == i64
  elf  2
  bits value:s32
relocation plt = callee - end if word == i64
  elf  4
  operator "" "@PLT"
  bits value:s32
relocation got_load = got_entry - end if word == i64
  elf  42
  bits value:s32
relocation tls_dynamic = tls_descriptor - place if word == i64
  elf  19
  operator "" "@TLSGD"
  bits value:s32
relocation tls_initial = tls_offset_entry - end if word == i64
  elf  22
  operator "" "@GOTTPOFF"
  bits value:s32
relocation tls_local = tls_offset if word == i64
  elf  23
  operator "" "@TPOFF"
  bits value:s32

relocation absolute = symbol if word == i32
  elf  1
  bits value[31:0]
relocation distance32 = symbol - place if word == i32
  elf  2
  bits value[31:0]
relocation plt = callee - end if word == i32
  elf  4
  operator "" "@PLT"
  bits value[31:0]
relocation got_offset = symbol - got if word == i32
  elf  9
  operator "" "@GOTOFF"
  bits value[31:0]
relocation got_distance = got - place if word == i32
  elf  10
  bits value[31:0]
relocation got_load = got_entry - got if word == i32
  elf  43
  bits value[31:0]
relocation got_call = got_entry - got if word == i32
  elf  3
  operator "" "@GOT"
  bits value[31:0]
relocation tls_dynamic = tls_descriptor - got if word == i32
  elf  18
  operator "" "@TLSGD"
  bits value[31:0]
relocation tls_initial = tls_offset_entry - got if word == i32
  elf  16
  operator "" "@GOTNTPOFF"
  bits value[31:0]
relocation tls_local = tls_offset if word == i32
  elf  17
  operator "" "@NTPOFF"
  bits value[31:0]

inst LEA_SYMBOL(out dst: gpr<i64>, s: symbol) if word == i64
  asm    "leaq {s}(%rip), {dst}"
  bytes  rex(true, dst, 0) 8D [00 dst[2:0] 101] relative(s) 00 00 00 00

inst MOV_SYMBOL(out dst: gpr<i32>, s: symbol)
  asm    "movl ${s}, {dst}"
  bytes  rex(false, 0, dst) [10111 dst[2:0]] if word == i64 { data32(s) } else { absolute(s) } 00 00 00 00

inst LOAD_GOT(out dst: gpr<i64>, s: symbol) if word == i64
  asm    "movq {s}@GOTPCREL(%rip), {dst}"
  bytes  rex(true, dst, 0) 8B [00 dst[2:0] 101] got_load(s) 00 00 00 00

rule s @ symbol() if s.is_direct && s.offset in 0..0xFF_FFFF && !pic => MOV_SYMBOL(s)
rule s @ symbol() if word == i64 && s.is_direct && s.offset in symbol_offset => LEA_SYMBOL(s)
rule s @ symbol() if s.offset != 0 => add(bare(s), s.offset)
rule s @ symbol() if word == i64 => LOAD_GOT(s)

inst THREAD_POINTER(out dst: gpr<i64>) if word == i64
  asm    "movq %fs:0, {dst}"
  bytes  64 rex(true, dst, 0) 8B [00 dst[2:0] 100] 25 00 00 00 00
  select thread_pointer()

inst STACK_GUARD(out dst: gpr<i64>) if word == i64
  asm    "movq %fs:40, {dst}"
  bytes  64 rex(true, dst, 0) 8B [00 dst[2:0] 100] 25 28 00 00 00
  select stack_guard(_)

inst TLS_LOCAL_OFFSET(out dst: gpr<i64>, s: symbol) if word == i64
  asm    "movq ${s}@TPOFF, {dst}"
  bytes  plain(i64, 0xC6, 0, dst) tls_local(s) 00 00 00 00

inst TLS_INITIAL_OFFSET(out dst: gpr<i64>, s: symbol) if word == i64
  asm    "movq {s}@GOTTPOFF(%rip), {dst}"
  bytes  rex(true, dst, 0) 8B [00 dst[2:0] 101] tls_initial(s) 00 00 00 00

# The linker looks for exactly these 16 bytes, to put a faster sequence in their place.
inst TLS_GET_ADDRESS(out dst: rax<i64>, s: symbol) if word == i64
  asm    ".byte 0x66\n\tleaq {s}@TLSGD(%rip), %rdi\n\t.byte 0x66, 0x66, 0x48\n\tcallq __tls_get_addr@PLT"
  bytes  66 48 8D 3D tls_dynamic(s, -4) 00 00 00 00 66 66 48 E8 plt("__tls_get_addr") 00 00 00 00
  calls

rule s @ tls_symbol() if s.tls_model == local_exec => add(thread_pointer(), TLS_LOCAL_OFFSET(s))
rule s @ tls_symbol() if word == i64 && s.tls_model == initial_exec => add(thread_pointer(), TLS_INITIAL_OFFSET(s))
rule s @ tls_symbol() if word == i64 => TLS_GET_ADDRESS(s)

# 32-bit code has no way to read its own address but to call the next instruction. Assemblers disagree on how to
# encode an `add` of the distance, and agree on `lea`.

inst GOT_BASE(out dst: gpr<i32>) if word == i32
  asm    "calll 1f\n1:\tpopl {dst}\n\tleal _GLOBAL_OFFSET_TABLE_+(.-1b)({dst}), {dst}"
  bytes  E8 00 00 00 00 [01011 dst:3] 8D [10 dst:3 dst:3]
  bytes  got_distance("_GLOBAL_OFFSET_TABLE_", 3) 00 00 00 00
  select got_base()

inst LOAD_GOT(out dst: gpr<i32>, got: gpr<i32>, s: symbol) if word == i32
  asm    "movl {s}@GOT({got}), {dst}"
  requires got != esp
  bytes  8B [10 dst:3 got:3] got_load(s) 00 00 00 00

rule s @ symbol() if word == i32 && s.is_direct && s.offset in symbol_offset && pic => LEA<i32>([s])
rule s @ symbol() if word == i32 => LOAD_GOT(got_base(), s)

inst THREAD_POINTER(out dst: gpr<i32>) if word == i32
  asm    "movl %gs:0, {dst}"
  bytes  65 if dst == 0 { A1 } else { 8B [00 dst:3 101] } 00 00 00 00
  select thread_pointer()

inst STACK_GUARD(out dst: gpr<i32>) if word == i32
  asm    "movl %gs:20, {dst}"
  bytes  65 if dst == 0 { A1 } else { 8B [00 dst:3 101] } 14 00 00 00
  select stack_guard(_)

inst TLS_LOCAL_OFFSET(out dst: gpr<i32>, s: symbol) if word == i32
  asm    "movl ${s}@NTPOFF, {dst}"
  bytes  [10111 dst:3] tls_local(s) 00 00 00 00

inst TLS_INITIAL_OFFSET(out dst: gpr<i32>, got: gpr<i32>, s: symbol) if word == i32
  asm    "movl {s}@GOTNTPOFF({got}), {dst}"
  requires got != esp
  bytes  8B [10 dst:3 got:3] tls_initial(s) 00 00 00 00

inst TLS_GET_ADDRESS(out dst: eax<i32>, got: ebx<i32>, s: symbol) if word == i32
  asm    "leal {s}@TLSGD(,%ebx), %eax\n\tcalll ___tls_get_addr@PLT"
  bytes  8D 04 1D tls_dynamic(s) 00 00 00 00 E8 plt("___tls_get_addr") 00 00 00 00
  calls

rule s @ tls_symbol() if word == i32 && s.tls_model == initial_exec =>
  add(thread_pointer(), TLS_INITIAL_OFFSET(got_base(), s))
rule s @ tls_symbol() if word == i32 => TLS_GET_ADDRESS(got_base(), s)
