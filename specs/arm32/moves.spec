# Moves, constants, loads and stores.

inst MOV(out dst: core, a: core)
  asm    "mov {dst}, {a}"
  bytes  with_register(always, move, 0, dst, 0, a)
  serves move: words

inst MVN(out dst: core, a: core)
  asm    "mvn {dst}, {a}"
  bytes  with_register(always, move + 2, 0, dst, 0, a)
  select words xor(a, -1)

format halfword(c, is_top, dst, value)
  [c:4 0011 0 is_top:1 00 (value >> 12):4 dst:4 value[11:0]]

format constant(c, dst, value)
  if is_rotated(value) {
    with_immediate(c, move, 0, dst, 0, value)
  } else if value in 0..0xFFFF {
    halfword(c, 0, dst, value)
  } else {
    with_immediate(c, move + 2, 0, dst, 0, ~value)
  }

fn constant_text(c, dst, value) =
  if is_rotated(value) { "mov{c} {dst}, #{value}" } else if value in 0..0xFFFF { "movw{c} {dst}, #{value}" } else {
    "mvn{c} {dst}, #{~value}"
  }

inst CONSTANT(out dst: core, value: short_constant)
  asm    constant_text("", dst, value)
  bytes  constant(always, dst, value)

inst MOVT(inout dst: core, value: (0..0xFFFF))
  asm    "movt {dst}, #{value}"
  bytes  halfword(always, 1, dst, value)

inst ANY_CONSTANT(out dst: core, value: simm32)
  sequence
    if value in short_constant { CONSTANT(dst, value) } else { CONSTANT(dst, value[15:0]); MOVT(dst, value[31:16]) }

rule i32 const(k) => ANY_CONSTANT(k)
rule<t: narrow> t const(k) => CONSTANT(unsigned(k, t))

inst ADDRESS(out dst: core, at: anywhere<void>)
  serves address
  sequence
    ADD_ANY(dst, at.base, at.offset)

rule at @ slot() => ADDRESS([at])

fn memory_of(t) = if t == i16 { mem8<t> } else { mem12<t> }

format transfer(t, is_load, reg, m)
  if t == i16 { transfer8(is_load, 1, reg, m) } else { transfer12(if t == i8 { 4 + is_load } else { is_load }, reg, m) }

inst LOAD<t: whole_bytes>(out dst: core, at: memory_of(t))
  asm    "ldr{size_letter(t)} {dst}, {at}"
  bytes  transfer(t, 1, dst, at)
  zeroes above t.bits
  select t load(at)
  serves reload: words if t == i32

inst LOAD_SIGNED<t: i8 | i16>(out dst: core, at: mem8<t>)
  asm    "ldrs{size_letter(t)} {dst}, {at}"
  bytes  transfer8(1, if t == i8 { 2 } else { 3 }, dst, at)

rule<t: i8 | i16> whole_bytes sext(load<t>(p)) => LOAD_SIGNED<t>([p])

inst STORE<t: whole_bytes>(at: memory_of(t), a: gpr<t>)
  asm    "str{size_letter(t)} {a}, {at}"
  bytes  transfer(t, 0, a, at)
  select store(at, a)
  serves spill: words if t == i32

## An access that also adds `step` to its base: before it if `is_before`, else after it.
format stepping(t, is_load, is_before, reg, base, step)
  let size = magnitude(step)
  if t == i16 {
    [1110 000 is_before:1 (step >= 0):1 1 is_before:1 is_load:1 base:4 reg:4 (size >> 4):4 1011 size[3:0]]
  } else {
    [1110 010 is_before:1 (step >= 0):1 (t == i8):1 is_before:1 is_load:1 base:4 reg:4 size:12]
  }

fn stepping_text(is_before, base, step) = if is_before == 1 { "[{base}, #{step}]!" } else { "[{base}], #{step}" }

immediate stride = -255..255

inst LOAD_STEPPING<t: whole_bytes, is_before: 0 | 1>(early dst: core, inout base: core, step: stride)
  asm    "ldr{size_letter(t)} {dst}, {stepping_text(is_before, base, step)}"
  bytes  stepping(t, 1, is_before, dst, base, step)

inst STORE_STEPPING<t: whole_bytes, is_before: 0 | 1>(a: core, inout base: core, step: stride)
  asm    "str{size_letter(t)} {a}, {stepping_text(is_before, base, step)}"
  bytes  stepping(t, 0, is_before, a, base, step)

inst COPY_BYTES(temp piece: core, inout to: core, inout from: core, inout size: core)
  writes flags
  select copy_bytes(to, from, size)
  sequence
    B(test)
    whole:
    LOAD_STEPPING<i32, 0>(piece, from, 4); STORE_STEPPING<i32, 0>(piece, to, 4)
    test:
    ALU_FLAGS_IMM<sub>(size, size, 4); B_IF(cc.hs, whole)
    ALU_FLAGS_IMM<add>(size, size, 4); B_IF(cc.eq, done)
    rest:
    LOAD_STEPPING<i8, 0>(piece, from, 1); STORE_STEPPING<i8, 0>(piece, to, 1)
    ALU_FLAGS_IMM<sub>(size, size, 1); B_IF(cc.ne, rest)
    done:

inst PLD(at: mem12<i8>)
  asm    "pld {at}"
  bytes  if at.has_index { [1111 0111 1101 at.base:4 1111 at.shift:5 000 at.index:4] } else { [1111 0101 (at.offset >= 0):1 101 at.base:4 1111 magnitude(at.offset):12] }
  select prefetch(at)

inst WORD(value: simm32)
  asm    ".long {value}"
  bits   value:s32
  data
