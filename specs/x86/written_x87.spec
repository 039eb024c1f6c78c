# The x87 instructions that people write and no rule emits.

immediate depth = 0..7

table x87_bare(code)
  ftst    0xD9E4
  fxam    0xD9E5
  fld1    0xD9E8
  fldl2t  0xD9E9
  fldl2e  0xD9EA
  fldpi   0xD9EB
  fldlg2  0xD9EC
  fldln2  0xD9ED
  fldz    0xD9EE
  f2xm1   0xD9F0
  fyl2x   0xD9F1
  fptan   0xD9F2
  fpatan  0xD9F3
  fxtract 0xD9F4
  fprem1  0xD9F5
  fdecstp 0xD9F6
  fincstp 0xD9F7
  fprem   0xD9F8
  fyl2xp1 0xD9F9
  fsincos 0xD9FB
  frndint 0xD9FC
  fscale  0xD9FD
  fsin    0xD9FE
  fcos    0xD9FF
  fucompp 0xDAE9
  fcompp  0xDED9
  fnclex  0xDBE2
  fninit  0xDBE3
  fclex   0x9BDBE2
  finit   0x9BDBE3

inst X87_BARE<op: x87_bare>()
  asm    "{op}"
  bytes  code_bytes(op.code)

inst STATUS_TO_ACCUMULATOR<waits: 0 | 1>(out dst: eax<i16>)
  asm    "f{if waits == 1 { "" } else { "n" }}stsw {dst}"
  also   "f{if waits == 1 { "" } else { "n" }}stsw"
  bytes  if waits == 1 { 9B } DF E0

## `shape` is 0 for one register, 1 for that and then the top, and 2 for the top and then that.
table x87_stacked(opcode, digit, shape)
  fld      0xD9 0 0
  fxch     0xD9 1 0
  ffree    0xDD 0 0
  fst      0xDD 2 0
  fstp     0xDD 3 0
  fcom     0xD8 2 0
  fcomp    0xD8 3 0
  fucom    0xDD 4 0
  fucomp   0xDD 5 0
  fadd     0xD8 0 1
  fmul     0xD8 1 1
  fsub     0xD8 4 1
  fsubr    0xD8 5 1
  fdiv     0xD8 6 1
  fdivr    0xD8 7 1
  fucomi   0xDB 5 1
  fcomi    0xDB 6 1
  fucomip  0xDF 5 1
  fcomip   0xDF 6 1
  fcmovb   0xDA 0 1
  fcmove   0xDA 1 1
  fcmovbe  0xDA 2 1
  fcmovu   0xDA 3 1
  fcmovnb  0xDB 0 1
  fcmovne  0xDB 1 1
  fcmovnbe 0xDB 2 1
  fcmovnu  0xDB 3 1
  faddp    0xDE 0 2
  fmulp    0xDE 1 2
  fsubp    0xDE 4 2
  fsubrp   0xDE 5 2
  fdivp    0xDE 6 2
  fdivrp   0xDE 7 2

fn stacked_pair(shape, other, top) = if shape == 0 { other } else if shape == 1 { "{other}, {top}" } else { "{top}, {other}" }

inst X87_STACKED<op: x87_stacked>(n: depth)
  asm    "{op} {stacked_pair(op.shape, "%st({n})", "%st")}"
  also   "{op} {stacked_pair(op.shape, "%st({n})", "%st(0)")}" "{op} %st({n})" if op.shape != 0
  also   "{op} {stacked_pair(op.shape, "%st", "%st")}" "{op} {stacked_pair(op.shape, "%st", "%st(0)")}" if n == 0
  also   "{op}" if n == 1 && (op.shape == 2 || op.shape == 0 && op.opcode != 0xDD && op.digit != 0 || op.opcode == 0xDD && op.digit > 3)
  bytes  [op.opcode:8] [11 op.digit:3 n:3]

inst X87_INTO<op: x87_stacked>(n: (1..7)) if op.opcode == 0xD8 && op.digit < 2
  asm    "{op} %st, %st({n})"
  also   "{op} %st(0), %st({n})"
  bytes  DC [11 op.digit:3 n:3]

## `type` is what the instruction touches, or `void` for a whole state.
table x87_accesses(type, opcode, digit, waits)
  fsts     f32  0xD9 2 false
  fstl     f64  0xDD 2 false
  filds    i16  0xDF 0 false
  fists    i16  0xDF 2 false
  fistl    i32  0xDB 2 false
  fistps   i16  0xDF 3 false
  fisttps  i16  0xDF 1 false
  fisttpl  i32  0xDB 1 false
  fisttpll i64  0xDD 1 false
  fnstsw   i16  0xDD 7 false
  fstsw    i16  0xDD 7 true
  fstcw    i16  0xD9 7 true
  fldenv   void 0xD9 4 false
  fnstenv  void 0xD9 6 false
  fstenv   void 0xD9 6 true
  frstor   void 0xDD 4 false
  fnsave   void 0xDD 6 false
  fsave    void 0xDD 6 true

inst X87_ACCESS<op: x87_accesses>(at: mem<op.type>)
  asm    "{op} {at}"
  bytes  if op.waits { 9B } x87_access(op.opcode, op.digit, at)

inst X87_WITH_MEMORY<op: x87_stacked, t: short_floats>(at: mem<t>) if op.opcode == 0xD8
  asm    "{op}{if t == f32 { "s" } else { "l" }} {at}"
  bytes  x87_access(if t == f32 { 0xD8 } else { 0xDC }, op.digit, at)

table x87_integer_arithmetic(digit)
  fiadd  0
  fimul  1
  ficom  2
  ficomp 3
  fisub  4
  fisubr 5
  fidiv  6
  fidivr 7

inst X87_WITH_INTEGER<op: x87_integer_arithmetic, t: i16 | i32>(at: mem<t>)
  asm    "{op}{if t == i16 { "s" } else { "l" }} {at}"
  bytes  x87_access(if t == i16 { 0xDE } else { 0xDA }, op.digit, at)
