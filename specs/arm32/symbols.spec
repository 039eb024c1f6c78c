# Relocations, and the addresses of symbols and thread-locals.

relocation data32 = symbol
  elf  2
  operator "" "(target1)"
  bits value[31:0]
relocation distance32 = symbol - place
  elf  3
  bits value[31:0]
relocation call24 = callee - place
  elf  28
  operator "" "(PLT)"
  bits unit[31:24] (value >> 2):s24
relocation jump24 = callee - place
  elf  29
  operator "" "(PLT)"
  bits unit[31:24] (value >> 2):s24
relocation lower = symbol
  elf  43
  operator ":lower16:" ""
  bits unit[31:20] value[15:12] unit[15:12] value[11:0]
relocation upper = symbol
  elf  44
  operator ":upper16:" ""
  addend_shift 16
  bits unit[31:20] value[31:28] unit[15:12] value[27:16]
relocation lower_relative = symbol - place
  elf  45
  operator ":lower16:" ""
  bits unit[31:20] value[15:12] unit[15:12] value[11:0]
relocation upper_relative = symbol - place
  elf  46
  operator ":upper16:" ""
  addend_shift 16
  bits unit[31:20] value[31:28] unit[15:12] value[27:16]
relocation got_relative = got_entry - place
  elf  96
  operator "" "(GOT_PREL)"
  bits value[31:0]
relocation tls_dynamic = tls_descriptor - place
  elf  104
  operator "" "(TLSGD)"
  bits value[31:0]
relocation tls_initial = tls_offset_entry - place
  elf  107
  operator "" "(GOTTPOFF)"
  bits value[31:0]
relocation tls_local = tls_offset
  elf  108
  operator "" "(TPOFF)"
  bits value[31:0]

## The field of `movw` or `movt` holds a signed addend of 16 bits.
immediate symbol_offset = -0x7FF0..0x7FFF

inst ABSOLUTE_ADDRESS(out dst: core, s: symbol)
  asm    "movw {dst}, #:lower16:({s})\n\tmovt {dst}, #:upper16:({s})"
  bytes  lower(s) halfword(always, 0, dst, 0) upper(s) halfword(always, 1, dst, 0)

## How far the symbol is from what the next instruction reads as `pc`.
inst SYMBOL_DISTANCE(out dst: core, s: symbol)
  asm    "movw {dst}, #:lower16:({s}-(.+16))\n\tmovt {dst}, #:upper16:({s}-(.+12))"
  bytes  lower_relative(s, -16) halfword(always, 0, dst, 0) upper_relative(s, -12) halfword(always, 1, dst, 0)

inst RELATIVE_ADDRESS(out dst: core, s: symbol)
  sequence
    SYMBOL_DISTANCE(dst, s); ALU<add>(dst, pc, dst)

# What `movw` and `movt` cannot make goes in a literal pool.

table entries(number, operator)
  got     0 "GOT_PREL"
  initial 1 "GOTTPOFF"
  dynamic 2 "TLSGD"

format entry_word(n, s, addend)
  if n == 0 { got_relative(s, addend) } else if n == 1 { tls_initial(s, addend) } else { tls_dynamic(s, addend) }
  00 00 00 00

## How far the symbol's entry in the global offset table is from what the instruction at `reader` reads as `pc`.
inst ENTRY_DISTANCE<kind: entries>(s: symbol, reader: label(-0x2000..0))
  asm    ".long {s}({kind.operator})+(.-({reader})-8)"
  bytes  entry_word(kind.number, s, -reader - 8)
  data

## Gives what the entry holds, or the address of one that `__tls_get_addr` takes.
inst FROM_ENTRY<kind: entries>(out dst: core, s: symbol)
  sequence
    let place = pooled(ENTRY_DISTANCE<kind>(s, reader), literal_reach)
    LOAD_LITERAL(dst, place)
    reader:
    if kind.number == 2 { ALU<add>(dst, pc, dst) } else { LOAD<i32>(dst, [pc + dst]) }

inst TLS_OFFSET_WORD(s: symbol)
  asm    ".long {s}(TPOFF)"
  bytes  tls_local(s) 00 00 00 00
  data

inst TLS_OFFSET(out dst: core, s: symbol)
  sequence
    let place = pooled(TLS_OFFSET_WORD(s), literal_reach)
    LOAD_LITERAL(dst, place)

rule s @ symbol() if s.is_direct && s.offset in symbol_offset && !pic => ABSOLUTE_ADDRESS(s)
rule s @ symbol() if s.is_direct && s.offset in symbol_offset => RELATIVE_ADDRESS(s)
rule s @ symbol() if s.offset != 0 => add(bare(s), s.offset)
rule s @ symbol() => FROM_ENTRY<got>(s)

inst THREAD_POINTER(out dst: core)
  asm    "mrc p15, #0, {dst}, c13, c0, #3"
  bits   0xEE1D:16 dst:4 0xF70:12
  select thread_pointer()

rule s @ tls_symbol() if s.tls_model == local_exec => add(thread_pointer(), TLS_OFFSET(s))
rule s @ tls_symbol() if s.tls_model == initial_exec => add(thread_pointer(), FROM_ENTRY<initial>(s))
rule s @ tls_symbol() => runtime<word>("__tls_get_addr", FROM_ENTRY<dynamic>(s))
