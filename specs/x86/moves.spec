# Moves, loads, stores, extensions and constants.

inst MOV<t: full>(out dst: gpr<t>, src: gpr<t> | mem<t>)
  asm    "mov{suffix(t)} {src}, {dst}"
  bytes  if is_direct_access(dst, src) { direct_access(t, 0xA0, src) } else { directed(t, 0x88, dst, src) }
  zeroes above t.bits
  extends if t == i32
  select t load(src)
  select i64 zext(src) if t == i32
  serves move: held_in(t)
  serves reload: held_in(t)

inst STORE<t: whole_bytes>(dst: mem<t>, src: gpr<t>)
  asm    "mov{suffix(t)} {src}, {dst}"
  bytes  if is_direct_access(src, dst) { direct_access(t, 0xA2, dst) } else { plain(t, 0x88, src, dst) }
  select store(dst, src)
  serves spill: held_in(t) if t in full

inst STORE_IMM<t: whole_bytes>(dst: mem<t>, value: simm(t))
  asm    "mov{suffix(t)} ${value}, {dst}"
  bytes  plain(t, 0xC6, 0, dst) immediate(t, value)

rule<t: whole_bytes> store(p, const<t>(k: simm32)) => STORE_IMM<t>([p], k)
rule store(p, fconst<f32>(bits)) => STORE_IMM<i32>([p], bits << 32 >> 32)
rule store(p, fconst<f64>(bits: simm32)) if word == i64 => STORE_IMM<i64>([p], bits)

inst MOVZX<s: i8 | i16>(out dst: gpr<i32>, src: gpr<s> | mem<s>)
  asm    "movz{suffix(s)}l {src}, {dst}"
  bytes  escaped(i32, 0xB6 + (s.bits >> 4), dst, src)
  zeroes above s.bits
  extends

rule<s: i8 | i16> s load(p) => MOVZX<s>([p])
rule<s: i8 | i16> whole_bytes zext(a: s) => MOVZX<s>(a)

inst MOVSX<t: full, s: i8 | i16>(out dst: gpr<t>, src: gpr<s> | mem<s>)
  asm    "movs{suffix(s)}{suffix(t)} {src}, {dst}"
  bytes  escaped(t, 0xBE + (s.bits >> 4), dst, src)
  zeroes above t.bits
  select held_in(t) sext(src)

inst MOVSXD(out dst: gpr<i64>, src: gpr<i32> | mem<i32>) if word == i64
  asm    "movslq {src}, {dst}"
  bytes  plain(i64, 0x62, dst, src)
  select i64 sext(src)

inst ZERO(out dst: gpr<i32>)
  asm    "xorl {dst}, {dst}"
  bytes  plain(i32, 0x30, dst, dst)
  writes flags
  select integers const(0)

inst MOV_IMM(out dst: gpr<i32>, value: simm32)
  asm    "movl ${value}, {dst}"
  bytes  rex(false, 0, dst) [10111 dst[2:0]] [value:s32]
  zeroes above 32

rule held_in(i32) const(k) => MOV_IMM(k)
rule i64 const(k: (0..0xFFFF_FFFF)) => MOV_IMM(k << 32 >> 32)

inst MOV_IMM64(out dst: gpr<i64>, value: int) if word == i64
  asm    "mov{if value in simm32 { "" } else { "abs" }}q ${value}, {dst}"
  also   "movq ${value}, {dst}"
  bytes  if value in simm32 { plain(i64, 0xC6, 0, dst) [value:s32] } else { rex(true, 0, dst) [10111 dst[2:0]] [value:64] }
  select i64 const(value)

inst LEA<t: full>(out dst: gpr<t>, src: mem<void>)
  asm    "lea{suffix(t)} {src}, {dst}"
  bytes  plain(t, 0x8C, dst, src)
  zeroes above t.bits
  serves address if t == word

rule word at @ slot() => LEA<word>([at])

inst REP_MOVSB(inout to: edi<word>, inout from: esi<word>, inout size: ecx<word>) if word == i64
  asm    "rep movsb"
  bytes  F3 A4
  select copy_bytes(to, from, size)

# In 32-bit mode `esi` may be the base pointer. The core copies small sizes by itself, so there is at least a word.
inst COPY_WORDS(to: gpr<i32>, from: gpr<i32>, inout size: gpr<i32>, temp piece: gpr<i32>) if word == i32
  writes flags
  select copy_bytes(to, from, size)
  sequence
    again:
    MOV<i32>(piece, [from + size + -4]); STORE<i32>([to + size + -4], piece)
    ALU_IMM<sub, i32>(size, 4); CMP_IMM<i32>(size, 4); JCC(cc.g, again)
    MOV<i32>(piece, [from]); STORE<i32>([to], piece)

inst PREFETCH<locality: (0..3)>(at: mem<i8>)
  asm    "prefetch{if locality == 0 { "nta" } else { "t{3 - locality}" }} {at}"
  bytes  escaped(i32, 0x18, -locality & 3, at)

rule<locality: (0..3)> prefetch(p, hint) if hint & 3 == locality => PREFETCH<locality>([p])
