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
  bits value:s32
relocation got_load = got_entry - end if word == i64
  elf  42
  bits value:s32
relocation tls_dynamic = tls_descriptor - place if word == i64
  elf  19
  bits value:s32
relocation tls_initial = tls_offset_entry - end if word == i64
  elf  22
  bits value:s32
relocation tls_local = tls_offset if word == i64
  elf  23
  bits value:s32

inst LEA_SYMBOL(out dst: gpr<i64>, s: symbol) if word == i64
  asm    "leaq {s}(%rip), {dst}"
  bytes  rex(true, dst, 0) 8D [00 dst[2:0] 101] relative(s) 00 00 00 00

inst MOV_SYMBOL(out dst: gpr<i32>, s: symbol)
  asm    "movl ${s}, {dst}"
  bytes  rex(false, 0, dst) [10111 dst[2:0]] data32(s) 00 00 00 00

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

rule s @ tls_symbol() if word == i64 && s.tls_model == local_exec => add(thread_pointer(), TLS_LOCAL_OFFSET(s))
rule s @ tls_symbol() if word == i64 && s.tls_model == initial_exec => add(thread_pointer(), TLS_INITIAL_OFFSET(s))
rule s @ tls_symbol() if word == i64 => TLS_GET_ADDRESS(s)
