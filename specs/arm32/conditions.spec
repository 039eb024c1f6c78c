# Comparisons, and conditional execution.

## The code for an integer predicate, in the order eq ne ult uge ugt ule slt sge sgt sle.
fn code_of(p) = 0xDC_AB_98_23_10 >> 4 * p & 15

table tests(opcode)
  tst 8
  cmp 10
  cmn 11

inst TEST<op: tests>(a: core, b: core)
  asm    "{op} {a}, {b}"
  bytes  with_register(always, op.opcode, 1, 0, a, b)
  writes flags

inst TEST_IMM<op: tests>(a: core, value: rotated)
  asm    "{op} {a}, #{value}"
  bytes  with_immediate(always, op.opcode, 1, 0, a, value)
  writes flags

inst TEST_SHIFTED<op: tests>(a: core, b: core, code: shift_code, amount: distance)
  asm    "{op} {a}, {b}, {shift_name(code)} #{amount}"
  bytes  with_shifted(always, op.opcode, 1, 0, a, b, code, amount)
  writes flags

inst CMP_IF(a: core, b: core, c: cc)
  asm    "cmp{c} {a}, {b}"
  bytes  with_register(c, 10, 1, 0, a, b)
  writes flags

inst CMP_IMM_IF(a: core, value: rotated, c: cc)
  asm    "cmp{c} {a}, #{value}"
  bytes  with_immediate(c, 10, 1, 0, a, value)
  writes flags

rule cond c => TEST_IMM<tst>(c, 1); cc.ne
rule cond icmp(p, a: i32, b) => TEST<cmp>(a, b); code_of(p)
rule cond icmp(p, a: i32, k: rotated) => TEST_IMM<cmp>(a, k); code_of(p)
rule cond icmp(p, a: i32, k: only_negated) => TEST_IMM<cmn>(a, -k); code_of(p)
rule<s: shifts> cond icmp(p, a: i32, s(b, n: distance)) => TEST_SHIFTED<cmp>(a, b, s.code, n); code_of(p)
rule cond icmp(p, and<i32>(a, b), 0) if is_equality(p) => TEST<tst>(a, b); code_of(p)
rule cond icmp(p, or<i32>(a, b), 0) if is_equality(p) => ALU_FLAGS<or>(a, b); code_of(p)
rule<t: i8 | i16 | i32> cond icmp(p, and<t>(a, k: int), 0) if is_equality(p) && is_rotated(unsigned(k, t)) =>
  TEST_IMM<tst>(a, signed32(unsigned(k, t))); code_of(p)
rule<t: i8 | i16> cond icmp(slt, a: t, 0) => TEST_IMM<tst>(a, 1 << t.bits - 1); cc.ne
rule<t: i8 | i16> cond icmp(sgt, a: t, -1) => TEST_IMM<tst>(a, 1 << t.bits - 1); cc.eq
rule cond icmp(p, a: i8, 0) if is_equality(p) => TEST_IMM<tst>(a, 0xFF); code_of(p)

# Two comparisons in a row. The second runs only if the first leaves the answer open, so the second's condition must
# also give the right answer on the flags of the first.

## When a predicate holds, as a set of: equal, below and less, below but greater, above but less, above and greater.
fn outcomes(p) = 0b01011_10100_10101_01010_00111_11000_11001_00110_11110_00001 >> 5 * p & 31
fn implies(p, q) = outcomes(p) & ~outcomes(q) == 0

table junctions(inverts)
  and 0
  or  1

fn chains(op, p, q) = if op == and { implies(q, p) } else { implies(p, q) }

rule<op: junctions> cond op(icmp(p, a: i32, b), icmp(q, c: i32, d)) if chains(op, p, q) =>
  TEST<cmp>(a, b); CMP_IF(c, d, code_of(p) ^ op.inverts); code_of(q)
rule<op: junctions> cond op(icmp(p, a: i32, k: rotated), icmp(q, c: i32, d)) if chains(op, p, q) =>
  TEST_IMM<cmp>(a, k); CMP_IF(c, d, code_of(p) ^ op.inverts); code_of(q)
rule<op: junctions> cond op(icmp(p, a: i32, k: rotated), icmp(q, c: i32, l: rotated)) if chains(op, p, q) =>
  TEST_IMM<cmp>(a, k); CMP_IMM_IF(c, l, code_of(p) ^ op.inverts); code_of(q)
rule cond select(a, b, 0) => and(a, b)
rule cond select(a, -1, b) => or(a, b)

## Whether a predicate is one of less and not less, which a subtraction with borrow answers.
fn is_less(p) = p & 2 != 0

rule cond icmp_wide(p, a_low, a_high, b_low, b_high) if is_less(p) =>
  TEST<cmp>(a_low, b_low); ALU_FLAGS<sbc>(a_high, b_high); code_of(p)
rule cond icmp_wide(p, a_low, a_high, b_low, b_high) =>
  TEST<cmp>(b_low, a_low); ALU_FLAGS<sbc>(b_high, a_high); code_of(swapped(p))
rule cond icmp_wide(p, a_low, a_high, low: rotated, high: rotated) if is_less(p) =>
  TEST_IMM<cmp>(a_low, low); ALU_FLAGS_IMM<sbc>(a_high, high); code_of(p)
rule cond icmp_wide(p, a_low, a_high, low: rotated, high: rotated) =>
  ALU_FLAGS_IMM<rsb>(a_low, low); ALU_FLAGS_IMM<rsc>(a_high, high); code_of(swapped(p))

rule cond uadd_overflows(a: i32, b) => TEST<cmn>(a, b); cc.hs
rule cond sadd_overflows(a: i32, b) => TEST<cmn>(a, b); cc.vs
rule cond ssub_overflows(a: i32, b) => TEST<cmp>(a, b); cc.vs

# An instruction whose name ends in `_IF` leaves `dst` as it was unless its condition holds.

inst MOV_IF(inout dst: core, a: core, c: cc)
  asm    "mov{c} {dst}, {a}"
  bytes  with_register(c, move, 0, dst, 0, a)
  select words select(c, a, dst)

immediate short_constant = simm32 if !needs_register(value) || value in 0..0xFFFF

inst CONSTANT_IF(inout dst: core, value: short_constant, c: cc)
  asm    constant_text("{c}", dst, value)
  bytes  constant(c, dst, value)
  select words select(c, value, dst)

inst CONSTANT_UNLESS(inout dst: core, value: short_constant, c: cc)
  select words select(c, dst, value)
  sequence
    CONSTANT_IF(dst, value, c ^ 1)

inst ALU_IF<op: alu>(inout dst: core, a: core, b: core, c: cc) if op in plain_alu
  asm    "{op.mnemonic}{c} {dst}, {a}, {b}"
  bytes  with_register(c, op.opcode, 0, dst, a, b)
  select i32 select(c, op(a, b), dst)

inst ALU_IMM_IF<op: alu>(inout dst: core, a: core, value: rotated, c: cc) if op in plain_alu || op.opcode == 3
  asm    "{op.mnemonic}{c} {dst}, {a}, #{value}"
  bytes  with_immediate(c, op.opcode, 0, dst, a, value)
  select i32 select(c, op(a, value), dst) if op in plain_alu

inst ALU_UNLESS<op: plain_alu>(inout dst: core, a: core, b: core, c: cc)
  select i32 select(c, dst, op(a, b))
  sequence
    ALU_IF<op>(dst, a, b, c ^ 1)

inst ALU_IMM_UNLESS<op: plain_alu>(inout dst: core, a: core, value: rotated, c: cc)
  select i32 select(c, dst, op(a, value))
  sequence
    ALU_IMM_IF<op>(dst, a, value, c ^ 1)

rule i32 select(c, add(a, k: only_negated), other) => ALU_IMM_IF<sub>(other, a, -k, c)
rule i32 select(c, other, add(a, k: only_negated)) => ALU_IMM_UNLESS<sub>(other, a, -k, c)
rule i32 abs(a) => TEST_IMM<cmp>(a, 0); ALU_IMM_IF<rsb>(a, a, 0, cc.mi)

inst SET(out dst: core, c: cc)
  zeroes above 1
  sequence
    CONSTANT(dst, 0); CONSTANT_IF(dst, 1, c)

rule<op: comparisons> i1 c @ op() => SET(c)
rule i1 and(a, c @ icmp()) => CONSTANT_UNLESS(a, 0, c)
rule i1 or(a, c @ icmp()) => CONSTANT_IF(a, 1, c)
rule<op: icmp | fcmp> i32 add(a, zext(c @ op<i1>())) => ALU_IMM_IF<add>(a, a, 1, c)
