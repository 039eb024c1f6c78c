# Comparisons, and the instructions that read the flags.

condition cc o no b ae e ne be a s ns p np l ge le g

## The code for an integer predicate, in the order eq ne ult uge ugt ule slt sge sgt sle.
fn code(p) = 0xEF_DC_67_32_54 >> 4 * p & 15

inst CMP<t: whole_bytes>(a: gpr<t>, b: gpr<t> | mem<t>)
  asm    "cmp{suffix(t)} {b}, {a}"
  bytes  directed(t, 0x38, a, b)
  writes flags

inst CMP_IMM<t: whole_bytes>(a: gpr<t> | mem<t>, value: simm(t))
  asm    "cmp{suffix(t)} ${value}, {a}"
  bytes  alu_immediate(t, 7, a, value)
  writes flags

inst TEST<t: whole_bytes>(a: gpr<t>, b: gpr<t> | mem<t>)
  asm    "test{suffix(t)} {a}, {b}"
  also   "test{suffix(t)} {b}, {a}" if b is memory
  bytes  plain(t, 0x84, a, b)
  writes flags
  commutes

inst TEST_IMM<t: whole_bytes>(a: gpr<t> | mem<t>, value: simm(t))
  asm    "test{suffix(t)} ${value}, {a}"
  bytes  if a is register && a == 0 { sized(t, 0, 0) [1010100 (t != i8):1] } else { plain(t, 0xF6, 0, a) } immediate(t, value)
  writes flags

inst CMP_ZERO<t: whole_bytes>(a: gpr<t> | mem<t>)
  writes flags
  sequence
    if a is memory { CMP_IMM<t>(a, 0) } else { TEST<t>(a, a) }

inst BT<t: full>(a: gpr<t>, bit: gpr<t>)
  asm    "bt{suffix(t)} {bit}, {a}"
  bytes  escaped(t, 0xA3, bit, a)
  writes flags

rule cond c => TEST_IMM<i8>(c, 1); cc.ne
rule<t: whole_bytes> cond icmp(p, a: t, b) => CMP<t>(a, b); code(p)
rule<t: whole_bytes> cond icmp(p, a @ load<t>(), b) => CMP<t>(b, a); code(swapped(p))
rule<t: whole_bytes> cond icmp(p, a: t, k: simm32) => CMP_IMM<t>(a, k); code(p)
rule<t: whole_bytes> cond icmp(p, a: t, 0) => CMP_ZERO<t>(a); code(p)
rule<t: whole_bytes> cond icmp(p, and<t>(a, b), 0) => TEST<t>(a, b); code(p)
rule<t: whole_bytes> cond icmp(p, and<t>(a, k: simm32), 0) => TEST_IMM<t>(a, k); code(p)
rule<t: i16 | full> cond icmp(p, and<t>(a, k: byte), 0) if is_equality(p) => TEST_IMM<i8>(a, k << 56 >> 56); code(p)
rule<t: full> cond icmp(p, and<t>(shl(1, n), a), 0) if is_equality(p) => BT<t>(a, n); cc.ae ^ p
rule<t: full> cond icmp(p, and<t>(lshr(a, n), 1), 0) if is_equality(p) => BT<t>(a, n); cc.ae ^ p
rule<t: full> cond trunc(lshr<t>(a, n)) => BT<t>(a, n); cc.b
rule<s: whole_bytes> cond trunc(a: s) => TEST_IMM<i8>(a, 1); cc.ne
rule cond and(a, b) => TEST<i8>(zext<i8>(a), b); cc.ne
rule cond and(a @ icmp(), b) => TEST<i8>(zext<i8>(a), b); cc.ne
rule cond or(a @ icmp(), b) => ALU<or, i8>(zext<i8>(a), zext<i8>(b)); cc.ne
rule<op: and | or> i8 zext(op<i1>(a @ icmp(), b)) => op(zext<i8>(a), zext<i8>(b))

## Whether a predicate is one of less and not less, which a subtraction with borrow answers.
fn is_less(p) = p & 2 != 0

rule cond icmp_wide(p, a_low, a_high, b_low, b_high) if is_less(p) =>
  CMP<word>(a_low, b_low); ALU<sbb, word>(a_high, b_high); code(p)
rule cond icmp_wide(p, a_low, a_high, b_low, b_high) =>
  CMP<word>(b_low, a_low); ALU<sbb, word>(b_high, a_high); code(swapped(p))

rule<t: whole_bytes> cond uadd_overflows(a: t, b) => ALU<add, t>(a, b); cc.b
rule<t: whole_bytes> cond sadd_overflows(a: t, b) => ALU<add, t>(a, b); cc.o
rule<t: whole_bytes> cond ssub_overflows(a: t, b) => CMP<t>(a, b); cc.o
rule<t: full> cond smul_overflows(a: t, b) => IMUL<t>(a, b); cc.o
rule<t: full> cond umul_overflows(a: t, b) => MULTIPLY<umul_wide, t>(a, b); cc.o

inst SET(out dst: gpr<i8>, c: cc)
  asm    "set{c} {dst}"
  bytes  escaped(i8, 0x90 + c, 0, dst)

rule<op: comparisons> i1 c @ op() => SET(c)
rule<op: icmp | fcmp> i8 zext(c @ op<i1>()) => SET(c)
rule<op: icmp | fcmp> i16 | full zext(c @ op<i1>()) => MOVZX<i8>(SET(c))

rule<t: full, s: full> t add(a, zext(icmp(ult, x: s, y))) => CMP<s>(x, y); ALU_IMM<adc, t>(a, 0)

inst CMOV<t: full>(inout dst: gpr<t>, src: gpr<t> | mem<t>, c: cc)
  asm    "cmov{c}{suffix(t)} {src}, {dst}"
  bytes  escaped(t, 0x40 + c, dst, src)
  zeroes above t.bits
  select held_in(t) select(c, src, dst)

rule<t: full> t abs(a) => CMOV<t>(UNARY<neg, t>(a), a, cc.s)
