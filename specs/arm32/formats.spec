# Immediates, addresses, and the fields that many instructions share.

condition cc eq ne hs lo mi pl vs vc hi ls ge lt gt le

## The condition field of an instruction that always runs.
const always = 14
const core = gpr<i32>
## The types that are computed in a core register.
const words = narrow | i32

fn rotated_left(k, n) = (k[31:0] << n | k[31:0] >> 32 - n)[31:0]
fn signed32(k) = k << 32 >> 32
## The highest even place that has no set bit below it.
fn even_start(k) = ctz(k) & 30
## The eight bits from that place up, where they stand.
fn low_chunk(k) = k & 0xFF << even_start(k)
fn is_chunk(k) = k >> even_start(k) < 0x100
fn is_rotated(k) = is_chunk(k[31:0]) || is_chunk(rotated_left(k, 8))
## How far left a rotated immediate turns to become a byte. Assemblers take the least.
fn rotation(k) =
  if k[31:8] == 0 { 0 } else if is_chunk(k[31:0]) { 32 - even_start(k) } else { 8 - even_start(rotated_left(k, 8)) }

immediate simm32 = -0x8000_0000..0x7FFF_FFFF
## A byte, rotated right by an even number of places.
immediate rotated = simm32 if is_rotated(value)
immediate only_inverted = simm32 if !is_rotated(value) && is_rotated(~value)
immediate only_negated = simm32 if !is_rotated(value) && is_rotated(-value)
immediate distance = 1..31

table shifts(code)
  shl  0
  lshr 1
  ashr 2

## The code of a rotation, which comes after those of `shifts`.
const rotate = 3
immediate shift_code = 0..3

fn shift_name(code) = if code == 0 { "lsl" } else if code == 1 { "lsr" } else if code == 2 { "asr" } else { "ror" }

# Data processing. `flags` is 1 if the instruction sets them. The formats differ in their last operand.

format with_immediate(c, opcode, flags, dst, a, value)
  let turn = rotation(value)
  [c:4 001 opcode:4 flags:1 a:4 dst:4 turn[4:1] rotated_left(value, turn):8]

format with_shifted(c, opcode, flags, dst, a, b, code, amount)
  [c:4 000 opcode:4 flags:1 a:4 dst:4 amount:5 code:2 0 b:4]

format with_register(c, opcode, flags, dst, a, b)
  with_shifted(c, opcode, flags, dst, a, b, 0, 0)

format with_shifted_by(c, opcode, dst, a, b, code, amount)
  [c:4 000 opcode:4 0 a:4 dst:4 amount:4 0 code:2 1 b:4]

# Addresses

fn magnitude(k) = if k < 0 { -k } else { k }
fn address_text(m) = "[{gpr<i32>(m.base)}{if m.has_index { index_text(m) } else { offset_text(m) }}]"
fn index_text(m) = ", {gpr<i32>(m.index)}{if m.shift != 0 { ", lsl #{m.shift}" } else { "" }}"
fn offset_text(m) = if m.offset != 0 || m.names_slot { ", #{displacement(m)}" } else { "" }

## Of words and unsigned bytes.
address mem12
  asm  address_text(it)
  mode base offset(-4095..4095)
  mode base index(1, 2, 4, 8, 16, 32, 64, 128, 256, 512, 1024, 2048, 4096)

## Of halfwords, signed bytes and pairs.
address mem8
  asm  address_text(it)
  mode base offset(-255..255)
  mode base index(1)

## Of floats.
address mem10
  asm  address_text(it)
  mode base offset(-1020..1020, 4)

## One that is computed, and not accessed.
address anywhere
  asm  address_text(it)
  mode base offset(simm32)

## `kind` holds the bits that say "byte" and "load" as 4 and 1.
format transfer12(kind, reg, m)
  if m.has_index {
    [1110 0111 1 kind:3 m.base:4 reg:4 m.shift:5 000 m.index:4]
  } else {
    [1110 0101 (m.offset >= 0):1 kind:3 m.base:4 reg:4 magnitude(m.offset):12]
  }

format transfer8(is_load, kind, reg, m)
  if m.has_index {
    [1110 0001 100 is_load:1 m.base:4 reg:4 0000 1 kind:2 1 m.index:4]
  } else {
    let size = magnitude(m.offset)
    [1110 0001 (m.offset >= 0):1 10 is_load:1 m.base:4 reg:4 (size >> 4):4 1 kind:2 1 size[3:0]]
  }
