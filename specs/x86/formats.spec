# Immediates, addresses, prefixes and ModRM.

immediate byte = 0..255
immediate simm8 = -0x80..0x7F
immediate simm32 = -0x8000_0000..0x7FFF_FFFF
## The immediate of an instruction that works on `t`.
immediate simm(t) = (if t == i64 { least(i32) } else { least(t) })..(if t == i64 { ~least(i32) } else { ~least(t) })
## The small code model leaves this much room around every symbol.
immediate symbol_offset = -0x100_0000..0xFF_FFFF

## Types that are computed in a register of type `t`.
fn held_in(t) = if t == i32 { narrow | i32 } else { t }
fn suffix(t) = if t == i8 { "b" } else if t == i16 { "w" } else if t == i32 { "l" } else { "q" }
fn is_bare(m) = !m.has_base && !m.has_index

## Position-independent 32-bit code finds a symbol from the global offset table, whose address is then the base.
fn is_from_got(m) = word == i32 && pic && m.has_symbol

fn address_text(m) =
  if is_bare(m) { "{displacement(m)}{if m.has_symbol && word == i64 { "(%rip)" } else { "" }}" } else {
    "{displacement(m)}{if is_from_got(m) { "@GOTOFF" } else { "" }}({base_text(m)}{index_text(m)})"
  }
fn base_text(m) = if m.has_base { "{gpr<word>(m.base)}" } else { "" }
fn index_text(m) = if m.has_index { ",{gpr<word>(m.index)},{1 << m.shift}" } else { "" }

## An index need not have a scale, and 64-bit code may compute an address in 32 bits.
fn unscaled_text(m) = "{displacement(m)}({base_text(m)}{if m.has_index { ",{gpr<word>(m.index)}" } else { "" }})"
fn narrow_text(m) = "{displacement(m)}({if m.has_base { "{gpr<i32>(m.base)}" } else { "" }}{narrow_index_text(m)})"
fn narrow_index_text(m) =
  if m.has_index { ",{gpr<i32>(m.index)}{if m.shift == 0 && !m.names_slot { "" } else { ",{1 << m.shift}" }}" } else { "" }

address mem
  asm  address_text(it)
  also unscaled_text(it) if it.has_index
  also "%fs:{address_text(it)}": 0x64
  also "%gs:{address_text(it)}": 0x65
  also "%fs:{unscaled_text(it)}": 0x64 if it.has_index
  also "%gs:{unscaled_text(it)}": 0x65 if it.has_index
  also "%cs:{address_text(it)}": 0x2E
  also "%ds:{address_text(it)}": 0x3E
  also "%es:{address_text(it)}": 0x26
  also narrow_text(it): 0x67 if word == i64 && !is_bare(it)
  requires it.shift in 0..3 && !(it.has_index && it.index == esp)
  mode base offset(simm32)
  mode base index(1, 2, 4, 8) offset(simm32)
  mode symbol offset(symbol_offset)
  mode symbol base offset(symbol_offset) if !pic
  mode symbol index(1, 2, 4, 8) offset(symbol_offset) if word == i32 || !pic
  mode symbol base index(1, 2, 4, 8) offset(symbol_offset) if !pic

## Without a REX prefix, the numbers of `spl` to `dil` mean `ah` to `bh`.
fn is_new_byte(r) = r.type == i8 && r is register && r in 4..15
## Only assembly text names those four. They are numbered from here, so that their low bits are the encoding.
const high_byte = 20
fn high_bit(r) = if r.type == i8 { if r is register { r[4] } else { 0 } } else { 0 }

format rex(wide, reg, rm)
  if word == i64 {
    let extension = reg[3] << 2 | (if rm is memory { rm.index[3] << 1 | rm.base[3] } else { rm[3] })
    if wide || extension != 0 || is_new_byte(reg) || is_new_byte(rm) {
      [0100 wide:1 (extension | (high_bit(reg) | high_bit(rm)) << 3):3]
    }
  }

## The prefixes that make an instruction work on `t`.
format sized(t, reg, rm)
  if t == i16 { 66 }
  rex(t == i64, reg, rm)

format displacement32(m)
  if is_from_got(m) { got_offset(m) 00 00 00 00 } else if m.has_symbol { absolute(m) 00 00 00 00 } else { [m.offset:s32] }

format sib(m, base)
  if m.has_index { [m.shift[1:0] m.index[2:0] base[2:0]] } else { [00 100 base[2:0]] }

format memory_modrm(reg, m)
  if m.has_base {
    let size = if m.has_symbol { 2 } else if m.offset == 0 && m.base[2:0] != 5 { 0 } else if m.offset in simm8 { 1 } else { 2 }
    if m.has_index || m.base[2:0] == 4 { [size[1:0] reg[2:0] 100] sib(m, m.base) } else { [size[1:0] reg[2:0] m.base[2:0]] }
    if size == 1 { [m.offset[7:0]] } else if size == 2 { displacement32(m) }
  } else if word == i64 && m.has_symbol && !m.has_index {
    [00 reg[2:0] 101] relative(m) 00 00 00 00
  } else if word == i64 || m.has_index {
    [00 reg[2:0] 100] sib(m, 5) displacement32(m)
  } else {
    [00 reg[2:0] 101] displacement32(m)
  }

format modrm(reg, rm)
  if rm is memory { memory_modrm(reg + 0, rm) } else { [11 reg[2:0] rm[2:0]] }

## A one-byte opcode whose lowest bit says that the operands are wider than a byte.
format plain(t, opcode, reg, rm)
  sized(t, reg, rm) [opcode[7:1] (t != i8):1] modrm(reg, rm)

## An opcode after the escape byte.
format escaped(t, opcode, reg, rm)
  sized(t, reg, rm) 0F [opcode:8] modrm(reg, rm)

## Bit 1 of the opcode says which operand is the destination. Between registers, assemblers leave it clear.
format directed(t, opcode, dst, src)
  if src is memory { plain(t, opcode | 2, dst, src) } else { plain(t, opcode, src, dst) }

## In 32-bit mode, the accumulator has a short way to and from a plain address.
fn is_direct_access(reg, rm) = word == i32 && rm is memory && reg == 0 && is_bare(rm)

format direct_access(t, opcode, m)
  sized(t, 0, 0) [opcode[7:1] (t != i8):1] displacement32(m)

format immediate(t, value)
  if t == i8 { [value:s8] } else if t == i16 { [value:s16] } else { [value:s32] }

## The three-byte VEX prefix, and what follows it.
format vex_of_length(is_256, t, prefix, map, opcode, reg, extra, rm)
  let x = if rm is memory { rm.index[3] } else { 0 }
  let b = if rm is memory { rm.base[3] } else { rm[3] }
  C4 [(~reg)[3] (~x)[0] (~b)[0] map:5] [(t == i64):1 (~extra)[3:0] is_256:1 prefix:2] [opcode:8] modrm(reg, rm)

## That of a 128-bit or general-register instruction.
format vex(t, prefix, map, opcode, reg, extra, rm)
  vex_of_length(false, t, prefix, map, opcode, reg, extra, rm)
