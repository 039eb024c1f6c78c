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
  select t load(at, align) if t != i32 || align >= 2
  serves reload: words if t == i32

inst LOAD_SIGNED<t: i8 | i16>(out dst: core, at: mem8<t>)
  asm    "ldrs{size_letter(t)} {dst}, {at}"
  bytes  transfer8(1, if t == i8 { 2 } else { 3 }, dst, at)

rule<t: i8 | i16> whole_bytes sext(load<t>(p)) => LOAD_SIGNED<t>([p])

inst STORE<t: whole_bytes>(at: memory_of(t), a: gpr<t>)
  asm    "str{size_letter(t)} {a}, {at}"
  bytes  transfer(t, 0, a, at)
  select store(at, a, align) if t != i32 || align >= 2
  serves spill: words if t == i32

# Pairs need an aligned address, so other words go through instructions that are not fused.

inst LOAD_ALONE(out dst: core, at: mem12<i32>)
  select i32 load(at)
  select i32 volatile_load(at)
  sequence
    LOAD<i32>(dst, at)

inst STORE_ALONE(at: mem12<i32>, a: core)
  select store(at, a)
  sequence
    STORE<i32>(at, a)

address pair
  asm  address_text(it)
  mode base offset(-255..255)

## The first registers of the pairs that `ldrd` and `strd` take.
class even = r0 | r2 | r4 | r6 | r8 | r10

fn is_pair(low, high) = low & 1 == 0 && high == low + 1 && low < r12

inst LDRD(out low: even<i32>, at: pair<i64>)
  asm    "ldrd {low}, {gpr<i32>(low + 1)}, {at}"
  also   "ldrd {low}, {at}"
  bytes  transfer8(0, 2, low, at)

inst STRD(at: pair<i64>, low: even<i32>)
  asm    "strd {low}, {gpr<i32>(low + 1)}, {at}"
  also   "strd {low}, {at}"
  bytes  transfer8(0, 3, low, at)

inst LOAD_PAIR(out low: core, out high: core, at: pair<i64>)
  fuses pair LOAD<i32>
  sequence
    let base = gpr<i32>(at.base)
    if is_pair(low, high) {
      LDRD(low, at)
    } else if low == base {
      LOAD<i32>(high, [base + at.offset + 4]); LOAD<i32>(low, at)
    } else {
      LOAD<i32>(low, at); LOAD<i32>(high, [base + at.offset + 4])
    }

inst STORE_PAIR(at: pair<i64>, low: core, high: core)
  fuses pair STORE<i32>
  sequence
    if is_pair(low, high) { STRD(at, low) } else { STORE<i32>(at, low); STORE<i32>([gpr<i32>(at.base) + at.offset + 4], high) }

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

inst LOAD_STEPPING<t: whole_bytes, is_before: 0 | 1>(out dst: core, inout base: core, step: stride)
  asm    "ldr{size_letter(t)} {dst}, {stepping_text(is_before, base, step)}"
  bytes  stepping(t, 1, is_before, dst, base, step)
  zeroes above t.bits
  fuses  before LOAD<t> if is_before == 1
  fuses  after LOAD<t> if is_before == 0

inst STORE_STEPPING<t: whole_bytes, is_before: 0 | 1>(early base: core, step: stride, a: core)
  asm    "str{size_letter(t)} {a}, {stepping_text(is_before, base, step)}"
  bytes  stepping(t, 0, is_before, a, base, step)

## A store that steps its base cannot store that register.
inst STORE_AND_STEP<t: whole_bytes, is_before: 0 | 1>(inout base: core, step: stride, a: core)
  fuses before STORE<t> if is_before == 1
  fuses after STORE<t> if is_before == 0
  sequence
    if a != base {
      STORE_STEPPING<t, is_before>(base, step, a)
    } else {
      STORE<t>([base + step * is_before], a); ADD_ANY(base, base, step)
    }

inst COPY_BYTES(temp piece: core, inout to: core, inout from: core, inout size: core)
  writes flags
  select copy_bytes(to, from, size)
  sequence
    B(test)
    whole:
    LOAD_STEPPING<i32, 0>(piece, from, 4); STORE_STEPPING<i32, 0>(to, 4, piece)
    test:
    ALU_FLAGS_IMM<sub>(size, size, 4); B_IF(cc.hs, whole)
    ALU_FLAGS_IMM<add>(size, size, 4); B_IF(cc.eq, done)
    rest:
    LOAD_STEPPING<i8, 0>(piece, from, 1); STORE_STEPPING<i8, 0>(to, 1, piece)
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

## How far from a load its literal may be.
immediate literal_reach = -4087..4103

inst LOAD_LITERAL(out dst: core, place: label(literal_reach))
  asm    "ldr {dst}, {place}"
  bits   1110 0101 (place >= 8):1 001 1111 dst:4 magnitude(place - 8):12
