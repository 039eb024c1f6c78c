# Atomics. Plain loads acquire and plain stores release; a locked instruction orders everything.

inst XCHG<t: whole_bytes>(at: mem<t>, inout value: gpr<t>)
  asm    "xchg{suffix(t)} {value}, {at}"
  also   "xchg{suffix(t)} {at}, {value}"
  bytes  plain(t, 0x86, value, at)
  select t atomic_swap(at, value)

rule<t: whole_bytes> t atomic_load(p) => volatile_load<t>(p)
rule<t: whole_bytes> atomic_store(p, a: t, seq_cst) => XCHG<t>([p], a)
rule<t: whole_bytes> atomic_store(p, a: t) => STORE<t>([p], a)

## Assemblers put the size prefix before `lock`.
format locked(t, reg, at)
  if t == i16 { 66 } F0 rex(t == i64, reg, at)

inst XADD<t: whole_bytes>(at: mem<t>, inout value: gpr<t>)
  asm    "lock xadd{suffix(t)} {value}, {at}"
  bytes  locked(t, value, at) 0F [1100000 (t != i8):1] modrm(value, at)
  writes flags
  select t atomic_add(at, value)

inst CMPXCHG<t: whole_bytes>(at: mem<t>, inout old: eax<t>, new: gpr<t>)
  asm    "lock cmpxchg{suffix(t)} {new}, {at}"
  bytes  locked(t, new, at) 0F [1011000 (t != i8):1] modrm(new, at)
  writes flags
  select t cmpxchg(at, old, new)

table atomic_logic(plain, digit)
  atomic_and and 4
  atomic_or  or  1
  atomic_xor xor 6

inst LOCKED<op: atomic_logic, t: whole_bytes>(at: mem<t>, value: gpr<t>)
  asm    "lock {op.plain}{suffix(t)} {value}, {at}"
  bytes  locked(t, value, at) [00 op.digit:3 00 (t != i8):1] modrm(value, at)
  writes flags

inst FETCH<op: atomic_logic, t: whole_bytes>(early old: eax<t>, temp new: gpr<t>, pointer: gpr<word>, value: gpr<t>)
  writes flags
  select t op(pointer, value)
  sequence
    if t in full { MOV<t>(old, [pointer]) } else { MOVZX<t>(old, [pointer]) }
    again:
    MOV<word>(new, old)
    ALU<op.plain, word>(new, value)
    CMPXCHG<t>([pointer], old, new)
    JCC(cc.ne, again)

rule<op: atomic_logic, t: whole_bytes> t old @ op(p, a) if !old.is_used => LOCKED<op, t>([p], a); a

inst CMPXCHG_WIDE(at: mem<void>, inout low: eax<word>, inout high: edx<word>, new_low: ebx<word>, new_high: ecx<word>) if word == i32 || cx16
  asm    "lock cmpxchg{word.bytes * 2}b {at}"
  bytes  locked(word, 1, at) 0F C7 modrm(1, at)
  writes flags

# Few registers are left for the address, so it takes no index.
rule cmpxchg_wide(p, low, high, new_low, new_high) => CMPXCHG_WIDE([p + 0], low, high, new_low, new_high)
rule atomic_load_wide(p) => CMPXCHG_WIDE([p + 0], 0, 0, 0, 0)

inst MFENCE()
  asm    "mfence"
  bytes  0F AE F0
  select fence(seq_cst)

rule fence() => 0
