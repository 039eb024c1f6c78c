# LLVM's intrinsics for x86. Those of AVX and AVX2 are in `avx.spec`, and later ones in `avx512.spec`.

rule<op: packed_intrinsics> op.result intrinsic("x86.{op.name}", a: op.type, b: op.type) => PACKED<op>(a, b)
rule<op: aes_rounds | hash_steps> op.type intrinsic("x86.{op.name}", a: op.type, b: op.type) => PACKED<op>(a, b)
rule<op: unary_intrinsics> op.result intrinsic("x86.{op.name}", a: op.type) => PACKED_UNARY<op>(a)
rule<op: controlled_intrinsics> op.result intrinsic("x86.{op.name}", a: op.type, b: op.type, const<i8>(control)) =>
  PACKED_BY<op>(a, b, control)
rule v2i64 intrinsic("x86.aesni.aeskeygenassist", a: v2i64, const<i8>(round)) => UNARY_BY<aeskeygenassist>(a, round)

rule v4i32 intrinsic("x86.sse2.cvttps2dq", a: v4f32) => PACKED_UNARY<cvttps2dq>(a)
rule v4i32 intrinsic("x86.sse2.cvttpd2dq", a: v2f64) => PACKED_UNARY<cvttpd2dq>(a)
rule v4f32 intrinsic("x86.sse2.cvtpd2ps", a: v2f64) => PACKED_UNARY<cvtpd2ps>(a)
rule v4f32 intrinsic("x86.sse41.round.ps", a: v4f32, const<i32>(mode: (0..15))) => UNARY_BY<roundps>(a, mode)
rule v2f64 intrinsic("x86.sse41.round.pd", a: v2f64, const<i32>(mode: (0..15))) => UNARY_BY<roundpd>(a, mode)

# Shifts. A count past the lane's width shifts everything out.

rule<op: packed_shifts> op.type intrinsic("x86.sse2.{op.name}.{op.size}", a: op.type, n: op.type) => PACKED<op>(a, n)
rule<op: packed_shifts> op.type intrinsic("x86.sse2.{op.name}i.{op.size}", a: op.type, n: i32) =>
  PACKED<op>(a, TO_VECTOR<i32>(n))
rule<op: packed_shifts> op.type intrinsic("x86.sse2.{op.name}i.{op.size}", a: op.type, const<i32>(n: byte)) =>
  PACKED_SHIFT<op>(a, n)

# Floats. An intrinsic for the first lane leaves the others of its first operand.

fn float_family(t) = if t == v4f32 { "x86.sse" } else { "x86.sse2" }

rule<test: float_tests | negated_float_tests, t: float_vectors> t intrinsic("{float_family(t)}.cmp.{packed(t)}", a: t, b: t, const<i8>(p)) if p == test.code =>
  PACKED_MASK<test, t>(a, b)
rule<test: float_tests | negated_float_tests, t: float_vectors> t intrinsic("{float_family(t)}.cmp.{scalar(t.lane)}", a: t, b: t, const<i8>(p)) if p == test.code =>
  MASK<test, t.lane>(a, b)
rule<op: extremes, t: float_vectors> t intrinsic("{float_family(t)}.{op}.{scalar(t.lane)}", a: t, b: t) =>
  EXTREME<op, t.lane>(a, b)

table estimates(opcode)
  rcp   0x53
  rsqrt 0x52

inst ESTIMATE<op: estimates>(inout dst: xmm<v4f32>)
  asm    "{op}ss {dst}, {dst}"
  bytes  packed_op(0xF3, op.opcode, false, dst, dst)
  select v4f32 intrinsic("x86.sse.{op}.ss", dst)

inst ROUND_FIRST<t: float_vectors>(inout dst: xmm<t>, src: xmm<t> | mem<t.lane>, mode: (0..15)) if sse41
  asm    "round{scalar(t.lane)} ${mode}, {src}, {dst}"
  bytes  packed_op(0x66, if t == v4f32 { 0x3A0A } else { 0x3A0B }, false, dst, src) [mode:8]
  select t intrinsic("x86.sse41.round.{scalar(t.lane)}", dst, src, const<i32>(mode))

inst NARROW_FIRST(inout dst: xmm<v4f32>, src: xmm<v2f64> | mem<f64>)
  asm    "cvtsd2ss {src}, {dst}"
  bytes  packed_op(0xF2, 0x5A, false, dst, src)
  select v4f32 intrinsic("x86.sse2.cvtsd2ss", dst, src)

inst TO_NEAREST_INTEGER<t: full, s: short_floats>(out dst: gpr<t>, src: xmm<s> | mem<s>)
  asm    "cvt{scalar(s)}2si {src}, {dst}"
  bytes  scalar_op(s, t, 0x2D, dst, src)

fn to_integer_name(how, t, s) = "{float_family(s)}.{how}{scalar(s.lane)}2si{if t == i64 { "64" } else { "" }}"

rule<t: full, s: float_vectors> t intrinsic(to_integer_name("cvt", t, s), a: s) => TO_NEAREST_INTEGER<t, s.lane>(a)
rule<t: full, s: float_vectors> t intrinsic(to_integer_name("cvtt", t, s), a: s) => TO_INTEGER<t, s.lane>(a)

inst COMI<t: short_floats>(a: xmm<t>, b: xmm<t> | mem<t>)
  asm    "comi{scalar(t)} {b}, {a}"
  bytes  packed_op(if t == f32 { 0 } else { 0x66 }, 0x2F, false, a, b)
  writes flags

table float_comparers(is_quiet)
  comi  false
  ucomi true

table float_orders(name, is_reversed, code)
  is_greater  "gt" false cc.a
  is_at_least "ge" false cc.ae
  is_less     "lt" true  cc.a
  is_at_most  "le" true  cc.ae

fn compared(how, t, a, b) = if how.is_quiet { UCOMI<t.lane>(a, b) } else { COMI<t.lane>(a, b) }
fn comparer_name(how, name, t) = "{float_family(t)}.{how}{name}.{scalar(t.lane)}"
fn flag_of(code) = MOVZX<i8>(SET(code))

rule<how: float_comparers, order: float_orders, t: float_vectors> i32 intrinsic(comparer_name(how, order.name, t), a: t, b: t) =>
  if order.is_reversed { compared(how, t, b, a) } else { compared(how, t, a, b) }
  flag_of(order.code)
rule<how: float_comparers, t: float_vectors> i32 intrinsic(comparer_name(how, "eq", t), a: t, b: t) =>
  compared(how, t, a, b); zext(and(SET(cc.e), SET(cc.np)))
rule<how: float_comparers, t: float_vectors> i32 intrinsic(comparer_name(how, "neq", t), a: t, b: t) =>
  compared(how, t, a, b); zext(or(SET(cc.ne), SET(cc.p)))

# Tests of bits

inst PTEST(a: vector, b: vector_or_memory) if sse41
  asm    "ptest {b}, {a}"
  bytes  packed_op(0x66, 0x3817, false, a, b)
  writes flags

table vector_tests(letters, code)
  none_shared "z"   cc.e
  all_covered "c"   cc.b
  some_shared "nzc" cc.a

rule<op: vector_tests> i32 intrinsic("x86.sse41.ptest{op.letters}", a: v2i64, b: v2i64) => PTEST(a, b); flag_of(op.code)

# Strings

table string_answers(opcode, place)
  i 1 ecx<i32>
  m 0 xmm0<v16i8>

inst PCMPISTR<op: string_answers>(out answer: op.place, a: xmm<v16i8>, b: xmm<v16i8> | mem<v16i8>, mode: byte) if sse42
  asm    "pcmpistr{op} ${mode}, {b}, {a}"
  bytes  packed_op(0x66, 0x3A62 + op.opcode, false, a, b) [mode:8]
  writes flags
  select string_answer(op) intrinsic("x86.sse42.pcmpistr{op}128", a, b, const<i8>(mode))

inst PCMPESTR<op: string_answers>(out answer: op.place, a: xmm<v16i8>, a_length: eax<i32>, b: xmm<v16i8> | mem<v16i8>, b_length: edx<i32>, mode: byte) if sse42
  asm    "pcmpestr{op} ${mode}, {b}, {a}"
  bytes  packed_op(0x66, 0x3A60 + op.opcode, false, a, b) [mode:8]
  writes flags
  select string_answer(op) intrinsic("x86.sse42.pcmpestr{op}128", a, a_length, b, b_length, const<i8>(mode))

fn string_answer(op) = if op.opcode == 1 { i32 } else { v16i8 }

table string_flags(name, code)
  above    "ia" cc.a
  carry    "ic" cc.b
  overflow "io" cc.o
  sign     "is" cc.s
  zero     "iz" cc.e

rule<flag: string_flags> i32 intrinsic("x86.sse42.pcmpistr{flag.name}128", a: v16i8, b: v16i8, const<i8>(mode)) =>
  PCMPISTR<i>(a, b, mode); flag_of(flag.code)
rule<flag: string_flags> i32 intrinsic("x86.sse42.pcmpestr{flag.name}128", a: v16i8, m: i32, b: v16i8, n: i32, const<i8>(mode)) =>
  PCMPESTR<i>(a, m, b, n, mode); flag_of(flag.code)

inst CRC32<t: whole_bytes>(inout dst: gpr<lane_register(t)>, src: gpr<t> | mem<t>) if crc32
  asm    "crc32{suffix(t)} {src}, {dst}"
  bytes  if t == i16 { 66 } packed_op(0xF2, if t == i8 { 0x38F0 } else { 0x38F1 }, t == i64, dst, src)
  zeroes above 32
  select lane_register(t) intrinsic("x86.sse42.crc32.{lane_register(t).bits}.{t.bits}", dst, src)

# Bit fields and carries

table bit_gatherers(prefix)
  pdep 3
  pext 2

inst GATHER_BITS<op: bit_gatherers, t: full>(out dst: gpr<t>, src: gpr<t>, mask: gpr<t> | mem<t>) if bmi2
  asm    "{op}{suffix(t)} {mask}, {src}, {dst}"
  bytes  vex(t, op.prefix, 2, 0xF5, dst, src, mask)
  zeroes above t.bits
  select t intrinsic("x86.bmi.{op}.{t.bits}", src, mask)

table bit_fields(opcode, needs)
  bzhi  0xF5 bmi2
  bextr 0xF7 bmi

inst FIELD<op: bit_fields, t: full>(out dst: gpr<t>, src: gpr<t> | mem<t>, control: gpr<t>) if op.needs
  asm    "{op}{suffix(t)} {control}, {src}, {dst}"
  bytes  vex(t, 0, 2, op.opcode, dst, control, src)
  writes flags
  zeroes above t.bits
  select t intrinsic("x86.bmi.{op}.{t.bits}", src, control)

rule<t: full> t and(a, add(shl(1, n), -1)) => FIELD<bzhi, t>(a, n)
rule<t: full> t and(a, xor(shl(-1, n), -1)) if bmi => FIELD<bzhi, t>(a, n)

table lowest_bits(digit)
  blsr   1
  blsmsk 2
  blsi   3

inst LOWEST_BIT<op: lowest_bits, t: full>(out dst: gpr<t>, src: gpr<t> | mem<t>) if bmi
  asm    "{op}{suffix(t)} {src}, {dst}"
  bytes  vex(t, 0, 2, 0xF3, op.digit, dst, src)
  writes flags
  zeroes above t.bits

rule<t: full> t and(add(a, -1), a) => LOWEST_BIT<blsr, t>(a)
rule<t: full> t xor(add(a, -1), a) => LOWEST_BIT<blsmsk, t>(a)
rule<t: full> t and(sub(0, a), a) => LOWEST_BIT<blsi, t>(a)

inst RORX<t: full>(out dst: gpr<t>, src: gpr<t> | mem<t>, count: (0..t.bits - 1)) if bmi2
  asm    "rorx{suffix(t)} ${count}, {src}, {dst}"
  bytes  vex(t, 3, 3, 0xF0, dst, 0, src) [count:8]
  zeroes above t.bits

rule<t: full> t fshr(a, a, n: int) => RORX<t>(a, n & t.bits - 1)
rule<t: full> t fshl(a, a, n: int) => RORX<t>(a, -n & t.bits - 1)

fn carry_from(carry) = ALU_IMM<add, i32>(zext<i32>(carry), -1)

rule<t: full> (i8, t) intrinsic("x86.addcarry.{t.bits}", carry: i8, a: t, b: t) =>
  carry_from(carry); let sum = ALU<adc, t>(a, b); (SET(cc.b), sum)
rule<t: full> (i8, t) intrinsic("x86.subborrow.{t.bits}", borrow: i8, a: t, b: t) =>
  carry_from(borrow); let difference = ALU<sbb, t>(a, b); (SET(cc.b), difference)

# Memory and the processor's state

inst LDDQU(out dst: vector, src: mem<v16i8>) if sse3
  asm    "lddqu {src}, {dst}"
  bytes  packed_op(0xF2, 0xF0, false, dst, src)
  select v16i8 effectful_intrinsic("x86.sse3.ldu.dq", src)

inst MASKMOVDQU(src: xmm<v16i8>, mask: xmm<v16i8>, to: edi<word>)
  asm    "maskmovdqu {mask}, {src}"
  bytes  packed_op(0x66, 0xF7, false, src, mask)
  select effectful_intrinsic("x86.sse2.maskmov.dqu", src, mask, to: word)

table control_accesses(digit, touches, name)
  ldmxcsr 2 i32 "sse.ldmxcsr"
  stmxcsr 3 i32 "sse.stmxcsr"
  clflush 7 i8  "sse2.clflush"

inst CONTROL_ACCESS<op: control_accesses>(at: mem<op.touches>)
  asm    "{op} {at}"
  bytes  packed_op(0, 0xAE, false, op.digit, at)
  select effectful_intrinsic("x86.{op.name}", at)

table half_fences(code, name)
  lfence 0xE8 "sse2.lfence"
  sfence 0xF8 "sse.sfence"

inst HALF_FENCE<op: half_fences>()
  asm    "{op}"
  bytes  0F AE [op.code:8]
  select effectful_intrinsic("x86.{op.name}")

rule effectful_intrinsic("x86.sse2.mfence") => MFENCE()

inst PAUSE()
  asm    "pause"
  bytes  F3 90
  select effectful_intrinsic("x86.sse2.pause")

inst EMMS()
  asm    "emms"
  bytes  0F 77
  select effectful_intrinsic("x86.mmx.emms")

inst MONITOR(at: eax<word>, extensions: ecx<i32>, hints: edx<i32>) if sse3
  asm    "monitor"
  bytes  0F 01 C8
  select effectful_intrinsic("x86.sse3.monitor", at: word, extensions, hints)

inst MWAIT(extensions: ecx<i32>, hints: eax<i32>) if sse3
  asm    "mwait"
  bytes  0F 01 C9
  select effectful_intrinsic("x86.sse3.mwait", extensions, hints)

inst RDTSCP(out low: eax<word>, out high: edx<word>, out processor: ecx<i32>)
  asm    "rdtscp"
  bytes  0F 01 F9

inst XGETBV(out low: eax<word>, out high: edx<word>, which: ecx<i32>)
  asm    "xgetbv"
  bytes  0F 01 D0

fn joined_halves(both) = if word == i64 { or(shl(both.high, 32), both.low) } else { (both.low, both.high) }

rule i64 effectful_intrinsic("x86.rdtsc") => joined_halves(RDTSC())
rule i64 effectful_intrinsic("x86.xgetbv", which: i32) => joined_halves(XGETBV(which))
rule (i64, i32) effectful_intrinsic("x86.rdtscp") =>
  let all = RDTSCP()
  if word == i64 { (joined_halves(all), all.processor) } else { all }

table random_sources(digit, needs)
  rdrand 6 rdrnd
  rdseed 7 rdseed

inst RANDOM<op: random_sources, t: i16 | full>(out dst: gpr<t>) if op.needs
  asm    "{op}{suffix(t)} {dst}"
  bytes  escaped(t, 0xC7, op.digit, dst)
  writes flags

rule<op: random_sources, t: i16 | full> (t, i32) effectful_intrinsic("x86.{op}.{t.bits}") =>
  let number = RANDOM<op, t>(); (number, flag_of(cc.b))
