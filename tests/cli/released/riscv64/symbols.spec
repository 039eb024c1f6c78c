# Relocations, and the addresses of symbols, blocks and thread-locals.

relocation data64 = symbol
  elf  2
  bits value:64
relocation data32 = symbol
  elf  1
  bits value:32
relocation distance32 = symbol - place
  elf  57
  bits value:s32
relocation plt = callee - place
  elf  19
  bits value[11:0] unit[51:32] upper(value):s20 unit[11:0]
relocation absolute_upper = symbol
  elf  26
  bits upper(value):s20 unit[11:0]
relocation absolute_lower = symbol
  elf  27
  bits value[11:0] unit[19:0]
relocation relative_upper = symbol - place
  elf  23
  bits upper(value):s20 unit[11:0]
relocation got_upper = got_entry - place
  elf  20
  bits upper(value):s20 unit[11:0]
relocation tls_initial_upper = tls_offset_entry - place
  elf  21
  bits upper(value):s20 unit[11:0]
relocation tls_dynamic_upper = tls_descriptor - place
  elf  22
  bits upper(value):s20 unit[11:0]
## The rest of any of the four above. It names the place of that one, not the symbol.
relocation relative_lower = previous
  elf  24
  bits value[11:0] unit[19:0]
relocation tls_local_upper = tls_offset
  elf  29
  bits upper(value):s20 unit[11:0]
relocation tls_local_lower = tls_offset
  elf  30
  bits value[11:0] unit[19:0]

## The code model leaves this much room around every symbol.
immediate symbol_offset = -0x1000..0xFF_FFFF

format add_lower(dst)
  i_type(0, dst, 0, dst, immediate_opcode)

format load_lower(dst)
  i_type(0, dst, 3, dst, load_opcode)

inst ABSOLUTE_ADDRESS(out dst: gpr<word>, s: symbol) if !pic
  asm    "lui {dst}, %hi({s})\n\taddi {dst}, {dst}, %lo({s})"
  bytes  absolute_upper(s) lui(0, dst) absolute_lower(s) add_lower(dst)

inst RELATIVE_ADDRESS(out dst: gpr<word>, s: symbol) if pic
  asm    "lla {dst}, {s}"
  bytes  relative_upper(s) auipc(0, dst) relative_lower(s) add_lower(dst)

inst LOAD_GOT(out dst: gpr<word>, s: symbol)
  asm    "1:\tauipc {dst}, %got_pcrel_hi({s})\n\tld {dst}, %pcrel_lo(1b)({dst})"
  bytes  got_upper(s) auipc(0, dst) relative_lower(s) load_lower(dst)

rule s @ symbol() if s.is_direct && s.offset in symbol_offset => ABSOLUTE_ADDRESS(s)
rule s @ symbol() if s.is_direct && s.offset in symbol_offset => RELATIVE_ADDRESS(s)
rule s @ symbol() if s.offset != 0 => add(bare(s), s.offset)
rule s @ symbol() => LOAD_GOT(s)

inst THREAD_POINTER(out dst: gpr<word>)
  select thread_pointer()
  sequence
    MV(dst, tp)

inst TLS_LOCAL_OFFSET(out dst: gpr<word>, s: symbol)
  asm    "lui {dst}, %tprel_hi({s})\n\taddi {dst}, {dst}, %tprel_lo({s})"
  bytes  tls_local_upper(s) lui(0, dst) tls_local_lower(s) add_lower(dst)

inst TLS_INITIAL_OFFSET(out dst: gpr<word>, s: symbol)
  asm    "la.tls.ie {dst}, {s}"
  bytes  tls_initial_upper(s) auipc(0, dst) relative_lower(s) load_lower(dst)

inst TLS_GET_ADDRESS(out dst: a0<word>, s: symbol)
  asm    "la.tls.gd a0, {s}\n\tcall __tls_get_addr"
  bytes  tls_dynamic_upper(s) auipc(0, a0) relative_lower(s) add_lower(a0)
  bytes  plt("__tls_get_addr") auipc(0, ra) jalr(0, ra, ra)
  calls

rule s @ tls_symbol() if s.tls_model == local_exec => add(thread_pointer(), TLS_LOCAL_OFFSET(s))
rule s @ tls_symbol() if s.tls_model == initial_exec => add(thread_pointer(), TLS_INITIAL_OFFSET(s))
rule s @ tls_symbol() => TLS_GET_ADDRESS(s)
