# Atomics, as the psABI maps C's orderings.

## The accesses that a fence orders.
immediate accesses = 1..3
const writes = 1
const reads = 2
const both = 3

fn access_letters(a) = "{if a & reads != 0 { "r" } else { "" }}{if a & writes != 0 { "w" } else { "" }}"

inst FENCE(before: accesses, after: accesses)
  asm    "fence {access_letters(before)}, {access_letters(after)}"
  bytes  i_type(before << 4 | after, 0, 0, 0, 0b0001111)

rule fence(relaxed) => 0
rule fence(acquire) => FENCE(reads, both)
rule fence(release) => FENCE(both, writes)
rule fence() => FENCE(both, both)

rule<t: whole_bytes> t atomic_load(p, relaxed) => LOAD<t>([p])
rule<t: whole_bytes> t atomic_load(p, acquire) => let value = LOAD<t>([p]); FENCE(reads, both); value
rule<t: whole_bytes> t atomic_load(p) => FENCE(both, both); let value = LOAD<t>([p]); FENCE(reads, both); value
rule<t: whole_bytes> atomic_store(p, a: t, relaxed) => STORE<t>([p], a)
rule<t: whole_bytes> atomic_store(p, a: t, release) => FENCE(both, writes); STORE<t>([p], a)
rule<t: whole_bytes> atomic_store(p, a: t) => FENCE(both, writes); STORE<t>([p], a); FENCE(both, both)

## The `aq` and `rl` bits for an ordering, in the order relaxed acquire release acq_rel seq_cst.
fn order_bits(o) = 0x3_3_1_2_0 >> 4 * o & 3
fn order_suffix(o) = if o == 0 { "" } else if o == 1 { ".rl" } else if o == 2 { ".aq" } else { ".aqrl" }

format atomic(funct5, order, rs2, at, t, rd)
  [funct5:5 order:2 rs2:5 at:5 ctz(t.bytes):3 rd:5 0101111]

table updates(name, funct5)
  atomic_add  "add"  0x00
  atomic_swap "swap" 0x01
  atomic_xor  "xor"  0x04
  atomic_or   "or"   0x08
  atomic_and  "and"  0x0C

inst AMO<op: updates, t: full>(out old: gpr<t>, at: gpr<word>, value: gpr<t>, order: (0..3))
  asm    "amo{op.name}.{size_letter(t)}{order_suffix(order)} {old}, {value}, ({at})"
  bytes  atomic(op.funct5, order, value, at, t, old)

rule<op: updates, t: full> t op(p, a, o) => AMO<op, t>(p, a, order_bits(o))

inst LR<t: full>(out old: gpr<t>, at: gpr<word>)
  asm    "lr.{size_letter(t)}.aqrl {old}, ({at})"
  bytes  atomic(2, 3, 0, at, t, old)

inst SC<t: full>(out failed: gpr<word>, at: gpr<word>, value: gpr<t>)
  asm    "sc.{size_letter(t)}.rl {failed}, {value}, ({at})"
  bytes  atomic(3, 1, value, at, t, failed)

inst CMPXCHG<t: full>(early old: gpr<t>, temp failed: gpr<word>, at: gpr<word>, expected: gpr<word>, new: gpr<t>)
  sequence
    again:
    LR<t>(old, at); BRANCH(not_equal, old, expected, done)
    SC<t>(failed, at, new); BRANCH(not_equal, failed, zero, again)
    done:

rule<t: full> t cmpxchg(p, expected, new) => CMPXCHG<t>(p, whole(expected), new)

# A byte or a halfword is changed within the four aligned bytes that hold it.

fn container(p) = and(p, -4)
fn position(p) = trunc<i32>(shl(and(p, 3), 3))
fn placed(a, n) = shl(zero32(a), n)

## Stores `old`, but for the bits under `mask`, which are those of `new`.
inst SC_MASKED(temp failed: gpr<word>, at: gpr<word>, old: gpr<i32>, new: gpr<i32>, mask: gpr<i32>)
  sequence
    ALU<xor, i64>(failed, new, old); ALU<and, i64>(failed, failed, mask); ALU<xor, i64>(failed, failed, old)
    SC<i32>(failed, at, failed)

inst UPDATE_MASKED<op: updates>(early old: gpr<i32>, temp new: gpr<i32>, at: gpr<word>, value: gpr<i32>, mask: gpr<i32>)
  sequence
    again:
    LR<i32>(old, at)
    if op == atomic_swap { MV(new, value) } else { ALU<plain(op), i64>(new, old, value) }
    SC_MASKED(new, at, old, new, mask); BRANCH(not_equal, new, zero, again)

fn plain(op) = if op == atomic_add { add } else if op == atomic_xor { xor } else if op == atomic_or { or } else { and }

inst CMPXCHG_MASKED(early old: gpr<i32>, temp work: gpr<i32>, at: gpr<word>, expected: gpr<i32>, new: gpr<i32>, mask: gpr<i32>)
  sequence
    again:
    LR<i32>(old, at)
    ALU<xor, i64>(work, old, expected); ALU<and, i64>(work, work, mask); BRANCH(not_equal, work, zero, done)
    SC_MASKED(work, at, old, new, mask); BRANCH(not_equal, work, zero, again)
    done:

## As a whole register, so that the bits above the container's are outside it.
fn mask_at(n, t) = zext<i64>(shl(const<i32>(ones(t.bits)), n))

rule<op: updates, t: i8 | i16> t op(p, a) =>
  let n = position(p)
  trunc(lshr(UPDATE_MASKED<op>(container(p), placed(a, n), mask_at(n, t)), n))
rule<t: i8 | i16> t cmpxchg(p, expected, new) =>
  let n = position(p)
  trunc(lshr(CMPXCHG_MASKED(container(p), placed(expected, n), placed(new, n), mask_at(n, t)), n))
