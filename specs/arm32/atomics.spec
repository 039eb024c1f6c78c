# Atomics: exclusive loads and stores in a loop, with a barrier on each side that the ordering binds.

immediate order = 0..4

inst DMB()
  asm    "dmb ish"
  bits   0xF57F_F05B:32
  select fence(_)

rule fence(relaxed) => 0

inst RELEASE(ordering: order)
  sequence
    if ordering >= release { DMB() }

inst ACQUIRE(ordering: order)
  sequence
    if ordering == acquire || ordering >= acq_rel { DMB() }

rule<t: whole_bytes> t atomic_load(p, o) => let value = LOAD<t>([p]); ACQUIRE(o); value
rule<t: whole_bytes> atomic_store(p, a: t, o) => RELEASE(o); STORE<t>([p], a); ACQUIRE(o)

fn exclusive_size(t) = if t == i32 { 0 } else if t == i8 { 2 } else { 3 }

inst LDREX<t: whole_bytes>(out dst: core, pointer: core)
  asm    "ldrex{size_letter(t)} {dst}, [{pointer}]"
  also   "ldrex {dst}, [{pointer}, #0]" if t == i32
  bits   1110 0001 1 exclusive_size(t):2 1 pointer:4 dst:4 0xF9F:12

inst STREX<t: whole_bytes>(early failed: core, a: core, pointer: core)
  asm    "strex{size_letter(t)} {failed}, {a}, [{pointer}]"
  also   "strex {failed}, {a}, [{pointer}, #0]" if t == i32
  bits   1110 0001 1 exclusive_size(t):2 0 pointer:4 failed:4 0xF9:8 a:4

inst CLREX()
  asm    "clrex"
  bits   0xF57F_F01F:32

table updates(plain)
  atomic_add add
  atomic_and and
  atomic_or  or
  atomic_xor xor

inst UPDATE<op: updates, t: whole_bytes>(early old: core, temp new: core, temp failed: core, pointer: core, a: gpr<t>, o: order)
  writes flags
  sequence
    RELEASE(o)
    again:
    LDREX<t>(old, pointer); ALU<op.plain>(new, old, a); STREX<t>(failed, new, pointer)
    TEST_IMM<cmp>(failed, 0); B_IF(cc.ne, again)
    ACQUIRE(o)

inst SWAP<t: whole_bytes>(early old: core, temp failed: core, pointer: core, a: gpr<t>, o: order)
  writes flags
  sequence
    RELEASE(o)
    again:
    LDREX<t>(old, pointer); STREX<t>(failed, a, pointer)
    TEST_IMM<cmp>(failed, 0); B_IF(cc.ne, again)
    ACQUIRE(o)

inst EXCHANGE<t: whole_bytes>(early old: core, temp failed: core, pointer: core, expected: core, new: core, o: order)
  writes flags
  sequence
    RELEASE(o)
    again:
    LDREX<t>(old, pointer); TEST<cmp>(old, expected); B_IF(cc.ne, done)
    STREX<t>(failed, new, pointer); TEST_IMM<cmp>(failed, 0); B_IF(cc.ne, again)
    done:
    CLREX(); ACQUIRE(o)

rule<op: updates, t: whole_bytes> t op(p, a, o) => UPDATE<op, t>(p, a, o)
rule<t: whole_bytes> t atomic_swap(p, a, o) => SWAP<t>(p, a, o)
rule<t: whole_bytes> t cmpxchg(p, expected, new, o) => EXCHANGE<t>(p, zero32(expected), new, o)

# A double word goes through an even register and the next.

inst LDREXD(early low: r0<i32>, early high: r1<i32>, pointer: core)
  asm    "ldrexd r0, r1, [{pointer}]"
  bits   0xE1B:12 pointer:4 0x0F9F:16

inst STREXD(early failed: core, low: r2<i32>, high: r3<i32>, pointer: core)
  asm    "strexd {failed}, r2, r3, [{pointer}]"
  bits   0xE1A:12 pointer:4 failed:4 0xF92:12

inst EXCHANGE_WIDE(
    early old_low: r0<i32>, early old_high: r1<i32>, temp failed: core,
    pointer: core, expected_low: core, expected_high: core, low: r2<i32>, high: r3<i32>, o: order)
  writes flags
  sequence
    RELEASE(o)
    again:
    LDREXD(old_low, old_high, pointer)
    TEST<cmp>(old_low, expected_low); CMP_IF(old_high, expected_high, cc.eq); B_IF(cc.ne, done)
    STREXD(failed, low, high, pointer); TEST_IMM<cmp>(failed, 0); B_IF(cc.ne, again)
    done:
    CLREX(); ACQUIRE(o)

rule cmpxchg_wide(p, expected_low, expected_high, low, high, o) =>
  EXCHANGE_WIDE(p, expected_low, expected_high, low, high, o)
rule atomic_load_wide(p, o) => let both = LDREXD(p); CLREX(); ACQUIRE(o); both
