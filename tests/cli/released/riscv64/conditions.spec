# Comparisons. There are no flags: a branch compares two registers, and a comparison for a value gives 0 or 1.

## What a branch tests. Flipping the lowest bit gives the opposite.
immediate relation = 0..7 if value >> 1 != 1
const equal = 0
const not_equal = 1

fn relation_name(r) =
  if r < 4 { if r == equal { "eq" } else { "ne" } } else { "{if r[0] == 0 { "lt" } else { "ge" }}{if r >= 6 { "u" } else { "" }}" }
## The relation for a predicate, in the order eq ne ult uge ugt ule slt sge sgt sle.
fn relation_of(p) = 0x54_54_76_76_10 >> 4 * p & 15
## Whether the relation takes the predicate's operands the other way round.
fn is_reversed(p) = !is_equality(p) && p & 2 == 0
## Extending with the sign keeps the order of unsigned numbers too.
fn whole(a) = sext<i64>(a)

fn branch_text(r, a, b, target) = "b{relation_name(r)} {a}, {b}, {target}"

inst BRANCH(r: relation, a: gpr<word>, b: gpr<word>, target: label(-0x1000..0xFFC))
  asm     branch_text(r, a, b, "{target}")
  bytes   b_type(target, b, a, r)
  grows   BRANCH_FAR
  inverts r ^ 1

inst BRANCH_FAR(r: relation, a: gpr<word>, b: gpr<word>, target: label(-0xF_FFFC..0x10_0000))
  asm     "{branch_text(r ^ 1, a, b, ".+8")}\n\tj {target}"
  bytes   b_type(8, b, a, r ^ 1) j_type(target - 4, 0)
  grows   BRANCH_ANYWHERE

inst BRANCH_ANYWHERE(r: relation, a: gpr<word>, b: gpr<word>, target: label(anywhere))
  asm     "{branch_text(r ^ 1, a, b, ".+12")}\n\t{long_jump_text(target)}"
  bytes   b_type(12, b, a, r ^ 1) long_jump(target - 4)

inst BRANCH_ZERO(r: relation, a: gpr<word>, target: label(-0x1000..0xFFC))
  asm     branch_text(r, a, zero, "{target}")
  bytes   b_type(target, 0, a, r)
  grows   BRANCH_ZERO_FAR
  inverts r ^ 1

inst BRANCH_ZERO_FAR(r: relation, a: gpr<word>, target: label(-0xF_FFFC..0x10_0000))
  asm     "{branch_text(r ^ 1, a, zero, ".+8")}\n\tj {target}"
  bytes   b_type(8, 0, a, r ^ 1) j_type(target - 4, 0)
  grows   BRANCH_ZERO_ANYWHERE

inst BRANCH_ZERO_ANYWHERE(r: relation, a: gpr<word>, target: label(anywhere))
  asm     "{branch_text(r ^ 1, a, zero, ".+12")}\n\t{long_jump_text(target)}"
  bytes   b_type(12, 0, a, r ^ 1) long_jump(target - 4)

rule branch(c) => BRANCH_ZERO(not_equal, zext<i64>(c), taken)
rule<t: narrow> branch(icmp(p, a: t, 0)) if is_equality(p) => BRANCH_ZERO(p, zext<i64>(a), taken)
rule<t: full> branch(icmp(p, a: t, 0)) if !is_reversed(p) => BRANCH_ZERO(relation_of(p), whole(a), taken)
rule<t: narrow> branch(icmp(p, a: t, b)) if is_signed(p) => branch(icmp(p, whole(a), whole(b)))
rule<t: narrow> branch(icmp(p, a: t, b)) if !is_signed(p) => branch(icmp(p, zext<i64>(a), zext<i64>(b)))
rule<t: full> branch(icmp(p, a: t, b)) if !is_reversed(p) => BRANCH(relation_of(p), whole(a), whole(b), taken)
rule<t: full> branch(icmp(p, a: t, b)) if is_reversed(p) => BRANCH(relation_of(p), whole(b), whole(a), taken)

table orders(letter, funct3)
  signed_less   ""  2
  unsigned_less "u" 3

inst SLT<order: orders>(out dst: gpr<word>, a: gpr<word>, b: gpr<word>)
  asm    "slt{order.letter} {dst}, {a}, {b}"
  bytes  r_type(0, b, a, order.funct3, dst, register_opcode)

inst SLT_IMM<order: orders>(out dst: gpr<word>, a: gpr<word>, value: simm12)
  asm    "slti{order.letter} {dst}, {a}, {value}"
  bytes  i_type(value, a, order.funct3, dst, immediate_opcode)

inst SET(out dst: gpr<i1>, r: (4..7), a: gpr<word>, b: gpr<word>)
  zeroes above 1
  sequence
    if r < 6 { SLT<signed_less>(dst, a, b) } else { SLT<unsigned_less>(dst, a, b) }
    if r[0] == 1 { ALU_IMM<xor, i64>(dst, dst, 1) }

inst SET_IMM(out dst: gpr<i1>, r: (4..7), a: gpr<word>, value: simm12)
  zeroes above 1
  sequence
    if r < 6 { SLT_IMM<signed_less>(dst, a, value) } else { SLT_IMM<unsigned_less>(dst, a, value) }
    if r[0] == 1 { ALU_IMM<xor, i64>(dst, dst, 1) }

inst SET_ZERO(out dst: gpr<i1>, r: (0..1), a: gpr<word>)
  zeroes above 1
  sequence
    if r == equal { SLT_IMM<unsigned_less>(dst, a, 1) } else { SLT<unsigned_less>(dst, zero, a) }

rule<t: full> i1 icmp(p, a: t, 0) if is_equality(p) => SET_ZERO(p, whole(a))
rule<t: full> i1 icmp(p, a: t, b) if is_equality(p) => SET_ZERO(p, whole(xor(a, b)))
rule<t: full> i1 icmp(p, a: t, k: simm12) if !is_equality(p) && !is_reversed(p) => SET_IMM(relation_of(p), whole(a), k)
rule<t: full> i1 icmp(p, a: t, b) if is_reversed(p) => SET(relation_of(p), whole(b), whole(a))
rule<t: full> i1 icmp(p, a: t, b) => SET(relation_of(p), whole(a), whole(b))

## Keeps `dst` if the relation holds.
inst CHOOSE<t: i64 | f32 | f64>(inout dst: register_for(t), other: register_for(t), r: relation, a: gpr<word>, b: gpr<word>)
  sequence
    BRANCH(r, a, b, done)
    if t == i64 { MV(dst, other) } else { FMV<t>(dst, other) }
    done:

inst CHOOSE_BY_ZERO<t: i64 | f32 | f64>(inout dst: register_for(t), other: register_for(t), a: gpr<word>)
  sequence
    CHOOSE<t>(dst, other, not_equal, a, zero)

fn register_for(t) = if t == i64 { gpr<t> } else { fpr<t> }
fn chosen_as(t) = if t == i64 { integers } else { t }

rule<t: i64 | f32 | f64> chosen_as(t) select(c, x, y) => CHOOSE_BY_ZERO<t>(x, y, zext<i64>(c))
rule<t: i64 | f32 | f64, s: full> chosen_as(t) select(icmp(p, a: s, b), x, y) if !is_reversed(p) =>
  CHOOSE<t>(x, y, relation_of(p), whole(a), whole(b))
rule<t: i64 | f32 | f64, s: full> chosen_as(t) select(icmp(p, a: s, b), x, y) if is_reversed(p) =>
  CHOOSE<t>(x, y, relation_of(p), whole(b), whole(a))
