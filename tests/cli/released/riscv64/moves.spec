# Moves, loads, stores, extensions and constants.

inst MV(out dst: gpr<word>, src: gpr<word>)
  asm    "mv {dst}, {src}"
  bytes  i_type(0, src, 0, dst, immediate_opcode)
  serves move: integers

inst LOAD<t: whole_bytes>(out dst: gpr<t>, src: mem<t>)
  asm    "l{size_letter(t)} {dst}, {src}"
  bytes  i_type(src.offset, src.base, ctz(t.bytes), dst, load_opcode)
  select t load(src) if t in full
  serves reload: integers if t == word

inst LOAD_UNSIGNED<t: i8 | i16 | i32>(out dst: gpr<t>, src: mem<t>)
  asm    "l{size_letter(t)}u {dst}, {src}"
  bytes  i_type(src.offset, src.base, 4 + ctz(t.bytes), dst, load_opcode)
  zeroes above t.bits
  select t load(src) if t != i32

rule<s: i8 | i16 | i32> whole_bytes sext(load<s>(p)) => LOAD<s>([p])
rule i64 zext(load<i32>(p)) => LOAD_UNSIGNED<i32>([p])

inst STORE<t: whole_bytes>(dst: mem<t>, src: gpr<t>)
  asm    "s{size_letter(t)} {src}, {dst}"
  bytes  s_type(src, dst, ctz(t.bytes), 0b0100011)
  select store(dst, src)
  serves spill: integers if t == word

inst STORE_ZERO<t: whole_bytes>(dst: mem<t>)
  select store(dst, const<t>(0))
  sequence
    STORE<t>(dst, zero)

# The base is always the stack's or the frame's, and so is not `dst` where that matters.
inst ADDRESS(out dst: gpr<word>, src: far<void>)
  serves address
  sequence
    if src.offset in simm12 { ALU_IMM<add, i64>(dst, gpr<word>(src.base), src.offset) } else {
      LI(dst, src.offset); ALU<add, i64>(dst, gpr<word>(src.base), dst)
    }

rule word at @ slot() => ADDRESS([at])

inst ZERO_EXTEND<s: narrow | i32>(out dst: gpr<word>, src: gpr<s>)
  zeroes above s.bits
  extends
  select whole_bytes zext(src)
  sequence
    if s.bits <= 8 { ALU_IMM<and, i64>(dst, src, ones(s.bits)) } else {
      SHIFT_IMM<shl, i64>(dst, src, 64 - s.bits); SHIFT_IMM<lshr, i64>(dst, dst, 64 - s.bits)
    }

inst SIGN_EXTEND<s: narrow | i32>(out dst: gpr<word>, src: gpr<s>)
  select whole_bytes sext(src)
  sequence
    if s == i32 { ALU_IMM<add, i32>(dst, src, 0) } else {
      SHIFT_IMM<shl, i64>(dst, src, 64 - s.bits); SHIFT_IMM<ashr, i64>(dst, dst, 64 - s.bits)
    }

inst LUI(out dst: gpr<word>, value: simm20)
  asm    "lui {dst}, {value[19:0]}"
  bytes  lui(value, dst)

inst LI(out dst: gpr<word>, value: simm32)
  select i64 const(value)
  sequence
    if value in simm12 { ALU_IMM<add, i64>(dst, zero, value) } else {
      LUI(dst, upper(value) << 44 >> 44)
      if lower(value) != 0 { ALU_IMM<add, i32>(dst, dst, lower(value)) }
    }

rule held_in(i32) const(k) => LI(k)

inst LI_SHIFTED<op: shl | lshr>(out dst: gpr<word>, value: simm32, amount: (0..63))
  sequence
    LI(dst, value); SHIFT_IMM<op, i64>(dst, dst, amount)

fn is_low_mask(k) = k > 0 && k & k + 1 == 0

rule i64 const(k) if !(k in simm32) && k >> ctz(k) in simm32 => LI_SHIFTED<shl>(k >> ctz(k), ctz(k))
rule i64 const(k) if !(k in simm32) && is_low_mask(k) => LI_SHIFTED<lshr>(-1, clz(k))
# A constant in place of memory is put in the function's data.
expand i64 k @ const() => LOAD<i64>(k)

# The core copies small sizes by itself, so there is at least a byte.
inst COPY_BYTES(inout to: gpr<word>, inout from: gpr<word>, inout size: gpr<word>, temp byte: gpr<i8>)
  select copy_bytes(to, from, size)
  sequence
    again:
    LOAD<i8>(byte, [from]); STORE<i8>([to], byte)
    ALU_IMM<add, i64>(from, from, 1); ALU_IMM<add, i64>(to, to, 1); ALU_IMM<add, i64>(size, size, -1)
    BRANCH(not_equal, size, zero, again)
