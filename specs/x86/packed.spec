# The SSE instructions that work on whole registers, up to SSE4.2, and those for AES, SHA and carry-less products.
#
# A row has the prefix and the opcode after `0F`, and the feature that the instruction needs. Its other columns say
# which operation or which intrinsic it is; `vectors.spec` and `intrinsics.spec` make the rules from them.

const vector = xmm<v2i64>
const vector_or_memory = xmm<v2i64> | mem<v2i64>

format packed_op(prefix, opcode, is_wide, reg, rm)
  if prefix != 0 { [prefix:8] }
  rex(is_wide, reg, rm) 0F
  if opcode > 0xFF { [opcode[15:8]] }
  [opcode[7:0]] modrm(reg, rm)

table packed_operations(prefix, opcode, needs, operation, type)
  paddb      0x66 0xFC   true  add             v16i8
  paddw      0x66 0xFD   true  add             v8i16
  paddd      0x66 0xFE   true  add             v4i32
  paddq      0x66 0xD4   true  add             v2i64
  psubb      0x66 0xF8   true  sub             v16i8
  psubw      0x66 0xF9   true  sub             v8i16
  psubd      0x66 0xFA   true  sub             v4i32
  psubq      0x66 0xFB   true  sub             v2i64
  paddsb     0x66 0xEC   true  sadd_sat        v16i8
  paddsw     0x66 0xED   true  sadd_sat        v8i16
  paddusb    0x66 0xDC   true  uadd_sat        v16i8
  paddusw    0x66 0xDD   true  uadd_sat        v8i16
  psubsb     0x66 0xE8   true  ssub_sat        v16i8
  psubsw     0x66 0xE9   true  ssub_sat        v8i16
  psubusb    0x66 0xD8   true  usub_sat        v16i8
  psubusw    0x66 0xD9   true  usub_sat        v8i16
  pmullw     0x66 0xD5   true  mul             v8i16
  pmulld     0x66 0x3840 sse41 mul             v4i32
  pminub     0x66 0xDA   true  umin            v16i8
  pminuw     0x66 0x383A sse41 umin            v8i16
  pminud     0x66 0x383B sse41 umin            v4i32
  pmaxub     0x66 0xDE   true  umax            v16i8
  pmaxuw     0x66 0x383E sse41 umax            v8i16
  pmaxud     0x66 0x383F sse41 umax            v4i32
  pminsb     0x66 0x3838 sse41 smin            v16i8
  pminsw     0x66 0xEA   true  smin            v8i16
  pminsd     0x66 0x3839 sse41 smin            v4i32
  pmaxsb     0x66 0x383C sse41 smax            v16i8
  pmaxsw     0x66 0xEE   true  smax            v8i16
  pmaxsd     0x66 0x383D sse41 smax            v4i32
  pand       0x66 0xDB   true  and             integer_vectors
  por        0x66 0xEB   true  or              integer_vectors
  pxor       0x66 0xEF   true  xor             integer_vectors
  punpcklbw  0x66 0x60   true  interleave_low  v16i8
  punpcklwd  0x66 0x61   true  interleave_low  v8i16
  punpckldq  0x66 0x62   true  interleave_low  v4i32
  punpcklqdq 0x66 0x6C   true  interleave_low  v2i64
  punpckhbw  0x66 0x68   true  interleave_high v16i8
  punpckhwd  0x66 0x69   true  interleave_high v8i16
  punpckhdq  0x66 0x6A   true  interleave_high v4i32
  punpckhqdq 0x66 0x6D   true  interleave_high v2i64
  addps      0    0x58   true  fadd            v4f32
  addpd      0x66 0x58   true  fadd            v2f64
  mulps      0    0x59   true  fmul            v4f32
  mulpd      0x66 0x59   true  fmul            v2f64
  subps      0    0x5C   true  fsub            v4f32
  subpd      0x66 0x5C   true  fsub            v2f64
  divps      0    0x5E   true  fdiv            v4f32
  divpd      0x66 0x5E   true  fdiv            v2f64

table packed_comparisons(prefix, opcode, needs, predicate, type)
  pcmpeqb 0x66 0x74   true  eq  v16i8
  pcmpeqw 0x66 0x75   true  eq  v8i16
  pcmpeqd 0x66 0x76   true  eq  v4i32
  pcmpeqq 0x66 0x3829 sse41 eq  v2i64
  pcmpgtb 0x66 0x64   true  sgt v16i8
  pcmpgtw 0x66 0x65   true  sgt v8i16
  pcmpgtd 0x66 0x66   true  sgt v4i32
  pcmpgtq 0x66 0x3837 sse42 sgt v2i64

## The count is the lower half of the second operand. With an immediate for it, `group` and `digit` are the opcode.
table packed_shifts(prefix, opcode, needs, group, digit, operation, type, name, size)
  psllw 0x66 0xF1 true 0x71 6 shl_lanes  v8i16 "psll" "w"
  pslld 0x66 0xF2 true 0x72 6 shl_lanes  v4i32 "psll" "d"
  psllq 0x66 0xF3 true 0x73 6 shl_lanes  v2i64 "psll" "q"
  psrlw 0x66 0xD1 true 0x71 2 lshr_lanes v8i16 "psrl" "w"
  psrld 0x66 0xD2 true 0x72 2 lshr_lanes v4i32 "psrl" "d"
  psrlq 0x66 0xD3 true 0x73 2 lshr_lanes v2i64 "psrl" "q"
  psraw 0x66 0xE1 true 0x71 4 ashr_lanes v8i16 "psra" "w"
  psrad 0x66 0xE2 true 0x72 4 ashr_lanes v4i32 "psra" "d"

## `wide` names the intrinsic that does the same to each half of 256 bits.
table packed_intrinsics(prefix, opcode, needs, result, type, name, wide)
  packsswb  0x66 0x63   true  v16i8 v8i16 "sse2.packsswb.128"     "avx2.packsswb"
  packssdw  0x66 0x6B   true  v8i16 v4i32 "sse2.packssdw.128"     "avx2.packssdw"
  packuswb  0x66 0x67   true  v16i8 v8i16 "sse2.packuswb.128"     "avx2.packuswb"
  packusdw  0x66 0x382B sse41 v8i16 v4i32 "sse41.packusdw"        "avx2.packusdw"
  pavgb     0x66 0xE0   true  v16i8 v16i8 "sse2.pavg.b"           "avx2.pavg.b"
  pavgw     0x66 0xE3   true  v8i16 v8i16 "sse2.pavg.w"           "avx2.pavg.w"
  pmaddwd   0x66 0xF5   true  v4i32 v8i16 "sse2.pmadd.wd"         "avx2.pmadd.wd"
  pmulhw    0x66 0xE5   true  v8i16 v8i16 "sse2.pmulh.w"          "avx2.pmulh.w"
  pmulhuw   0x66 0xE4   true  v8i16 v8i16 "sse2.pmulhu.w"         "avx2.pmulhu.w"
  psadbw    0x66 0xF6   true  v2i64 v16i8 "sse2.psad.bw"          "avx2.psad.bw"
  pshufb    0x66 0x3800 ssse3 v16i8 v16i8 "ssse3.pshuf.b.128"     "avx2.pshuf.b"
  phaddw    0x66 0x3801 ssse3 v8i16 v8i16 "ssse3.phadd.w.128"     "avx2.phadd.w"
  phaddd    0x66 0x3802 ssse3 v4i32 v4i32 "ssse3.phadd.d.128"     "avx2.phadd.d"
  phaddsw   0x66 0x3803 ssse3 v8i16 v8i16 "ssse3.phadd.sw.128"    "avx2.phadd.sw"
  pmaddubsw 0x66 0x3804 ssse3 v8i16 v16i8 "ssse3.pmadd.ub.sw.128" "avx2.pmadd.ub.sw"
  phsubw    0x66 0x3805 ssse3 v8i16 v8i16 "ssse3.phsub.w.128"     "avx2.phsub.w"
  phsubd    0x66 0x3806 ssse3 v4i32 v4i32 "ssse3.phsub.d.128"     "avx2.phsub.d"
  phsubsw   0x66 0x3807 ssse3 v8i16 v8i16 "ssse3.phsub.sw.128"    "avx2.phsub.sw"
  psignb    0x66 0x3808 ssse3 v16i8 v16i8 "ssse3.psign.b.128"     "avx2.psign.b"
  psignw    0x66 0x3809 ssse3 v8i16 v8i16 "ssse3.psign.w.128"     "avx2.psign.w"
  psignd    0x66 0x380A ssse3 v4i32 v4i32 "ssse3.psign.d.128"     "avx2.psign.d"
  pmulhrsw  0x66 0x380B ssse3 v8i16 v8i16 "ssse3.pmul.hr.sw.128"  "avx2.pmul.hr.sw"
  minps     0    0x5D   true  v4f32 v4f32 "sse.min.ps"            "avx.min.ps.256"
  minpd     0x66 0x5D   true  v2f64 v2f64 "sse2.min.pd"           "avx.min.pd.256"
  maxps     0    0x5F   true  v4f32 v4f32 "sse.max.ps"            "avx.max.ps.256"
  maxpd     0x66 0x5F   true  v2f64 v2f64 "sse2.max.pd"           "avx.max.pd.256"
  addsubps  0xF2 0xD0   sse3  v4f32 v4f32 "sse3.addsub.ps"        "avx.addsub.ps.256"
  addsubpd  0x66 0xD0   sse3  v2f64 v2f64 "sse3.addsub.pd"        "avx.addsub.pd.256"
  haddps    0xF2 0x7C   sse3  v4f32 v4f32 "sse3.hadd.ps"          "avx.hadd.ps.256"
  haddpd    0x66 0x7C   sse3  v2f64 v2f64 "sse3.hadd.pd"          "avx.hadd.pd.256"
  hsubps    0xF2 0x7D   sse3  v4f32 v4f32 "sse3.hsub.ps"          "avx.hsub.ps.256"
  hsubpd    0x66 0x7D   sse3  v2f64 v2f64 "sse3.hsub.pd"          "avx.hsub.pd.256"

table aes_rounds(prefix, opcode, needs, type, name)
  aesenc     0x66 0x38DC aes v2i64 "aesni.aesenc"
  aesenclast 0x66 0x38DD aes v2i64 "aesni.aesenclast"
  aesdec     0x66 0x38DE aes v2i64 "aesni.aesdec"
  aesdeclast 0x66 0x38DF aes v2i64 "aesni.aesdeclast"

table hash_steps(prefix, opcode, needs, type, name)
  sha1nexte  0 0x38C8 sha v4i32 "sha1nexte"
  sha1msg1   0 0x38C9 sha v4i32 "sha1msg1"
  sha1msg2   0 0x38CA sha v4i32 "sha1msg2"
  sha256msg1 0 0x38CC sha v4i32 "sha256msg1"
  sha256msg2 0 0x38CD sha v4i32 "sha256msg2"

table packed_others(prefix, opcode, needs)
  pandn   0x66 0xDF   true
  pmuludq 0x66 0xF4   true
  pmuldq  0x66 0x3828 sse41

const commuting = add | mul | and | or | xor | sadd_sat | uadd_sat | smin | smax | umin | umax | fadd | fmul
const packed_binaries = packed_comparisons | packed_shifts | packed_intrinsics | aes_rounds | hash_steps | packed_others

inst PACKED<op: packed_operations | packed_binaries>(inout dst: vector, src: vector_or_memory) if op.needs
  asm    "{op} {src}, {dst}"
  bytes  packed_op(op.prefix, op.opcode, false, dst, src)
  commutes if op in packed_operations && op.operation in commuting || op in packed_comparisons && op.predicate == eq

inst PACKED_SHIFT<op: packed_shifts>(inout dst: vector, count: byte)
  asm    "{op} ${count}, {dst}"
  bytes  packed_op(0x66, op.group, false, op.digit, dst) [count:8]

table byte_shifts(digit)
  pslldq 7
  psrldq 3

inst SHIFT_BYTES<op: byte_shifts>(inout dst: vector, count: byte)
  asm    "{op} ${count}, {dst}"
  bytes  packed_op(0x66, 0x73, false, op.digit, dst) [count:8]

# One input. `reads` is as much of it as the instruction takes from memory.

table unary_operations(prefix, opcode, needs, reads, operation, result, type)
  pabsb     0x66 0x381C ssse3 v2i64 abs            v16i8 v16i8
  pabsw     0x66 0x381D ssse3 v2i64 abs            v8i16 v8i16
  pabsd     0x66 0x381E ssse3 v2i64 abs            v4i32 v4i32
  pmovsxbw  0x66 0x3820 sse41 f64   sext_low       v8i16 v16i8
  pmovsxwd  0x66 0x3823 sse41 f64   sext_low       v4i32 v8i16
  pmovsxdq  0x66 0x3825 sse41 f64   sext_low       v2i64 v4i32
  pmovzxbw  0x66 0x3830 sse41 f64   zext_low       v8i16 v16i8
  pmovzxwd  0x66 0x3833 sse41 f64   zext_low       v4i32 v8i16
  pmovzxdq  0x66 0x3835 sse41 f64   zext_low       v2i64 v4i32
  sqrtps    0    0x51   true  v2i64 sqrt           v4f32 v4f32
  sqrtpd    0x66 0x51   true  v2i64 sqrt           v2f64 v2f64
  cvtdq2ps  0    0x5B   true  v2i64 sitofp         v4f32 v4i32
  cvttps2dq 0xF3 0x5B   true  v2i64 fptosi         v4i32 v4f32
  cvtps2pd  0    0x5A   true  f64   convert_low    v2f64 v4f32
  cvtdq2pd  0xF3 0xE6   true  f64   convert_low    v2f64 v4i32
  cvtpd2ps  0x66 0x5A   true  v2i64 convert_narrow v4f32 v2f64
  cvttpd2dq 0x66 0xE6   true  v2i64 convert_narrow v4i32 v2f64

table unary_intrinsics(prefix, opcode, needs, reads, result, type, name)
  rcpps      0    0x53   true  v2i64 v4f32 v4f32 "sse.rcp.ps"
  rsqrtps    0    0x52   true  v2i64 v4f32 v4f32 "sse.rsqrt.ps"
  cvtps2dq   0x66 0x5B   true  v2i64 v4i32 v4f32 "sse2.cvtps2dq"
  cvtpd2dq   0xF2 0xE6   true  v2i64 v4i32 v2f64 "sse2.cvtpd2dq"
  phminposuw 0x66 0x3841 sse41 v2i64 v8i16 v8i16 "sse41.phminposuw"
  aesimc     0x66 0x38DB aes   v2i64 v2i64 v2i64 "aesni.aesimc"

inst PACKED_UNARY<op: unary_operations | unary_intrinsics>(out dst: vector, src: vector | mem<op.reads>) if op.needs
  asm    "{op} {src}, {dst}"
  bytes  packed_op(op.prefix, op.opcode, false, dst, src)

# With an immediate.

table controlled_unaries(prefix, opcode, needs)
  pshufd          0x66 0x70   true
  pshuflw         0xF2 0x70   true
  pshufhw         0xF3 0x70   true
  roundps         0x66 0x3A08 sse41
  roundpd         0x66 0x3A09 sse41
  aeskeygenassist 0x66 0x3ADF aes

inst UNARY_BY<op: controlled_unaries>(out dst: vector, src: vector_or_memory, control: byte) if op.needs
  asm    "{op} ${control}, {src}, {dst}"
  bytes  packed_op(op.prefix, op.opcode, false, dst, src) [control:8]

table controlled_shuffles(prefix, opcode, needs)
  shufps  0    0xC6   true
  pblendw 0x66 0x3A0E sse41
  palignr 0x66 0x3A0F ssse3

table controlled_intrinsics(prefix, opcode, needs, result, type, name)
  dpps      0x66 0x3A40 sse41  v4f32 v4f32 "sse41.dpps"
  dppd      0x66 0x3A41 sse41  v2f64 v2f64 "sse41.dppd"
  mpsadbw   0x66 0x3A42 sse41  v8i16 v16i8 "sse41.mpsadbw"
  pclmulqdq 0x66 0x3A44 pclmul v2i64 v2i64 "pclmulqdq"
  sha1rnds4 0    0x3ACC sha    v4i32 v4i32 "sha1rnds4"

inst PACKED_BY<op: controlled_shuffles | controlled_intrinsics>(inout dst: vector, src: vector_or_memory, control: byte) if op.needs
  asm    "{op} ${control}, {src}, {dst}"
  bytes  packed_op(op.prefix, op.opcode, false, dst, src) [control:8]

# From memory this would take the first lane, whatever the control says.
inst INSERTPS(inout dst: vector, src: vector, control: byte) if sse41
  asm    "insertps ${control}, {src}, {dst}"
  bytes  packed_op(0x66, 0x3A21, false, dst, src) [control:8]
  select v4f32 intrinsic("x86.sse41.insertps", dst: v4f32, src: v4f32, const<i8>(control))

## These take a third input in `xmm0`.
table with_first_register(prefix, opcode, needs, type, name)
  pblendvb    0x66 0x3810 sse41 v16i8 "sse41.pblendvb"
  blendvps    0x66 0x3814 sse41 v4f32 "sse41.blendvps"
  blendvpd    0x66 0x3815 sse41 v2f64 "sse41.blendvpd"
  sha256rnds2 0    0x38CB sha   v4i32 "sha256rnds2"

inst PACKED_WITH<op: with_first_register>(inout dst: vector, src: vector_or_memory, third: xmm0<v2i64>) if op.needs
  asm    "{op} {third}, {src}, {dst}"
  bytes  packed_op(op.prefix, op.opcode, false, dst, src)
  select op.type intrinsic("x86.{op.name}", dst: op.type, src: op.type, third: op.type)

fn packed(t) = if t == v4f32 { "ps" } else { "pd" }

inst PACKED_MASK<test: float_tests | negated_float_tests, t: float_vectors>(inout dst: vector, src: vector_or_memory)
  asm    "cmp{test.mnemonic}{packed(t)} {src}, {dst}"
  bytes  packed_op(if t == v4f32 { 0 } else { 0x66 }, 0xC2, false, dst, src) [test.code:8]

inst ALL_ONES(out dst: vector)
  sequence
    PACKED<pcmpeqd>(dst, dst)

# Between lanes and other registers.

## A scalar float is the first lane of its register, so nothing is to be done.
inst AS_IT_IS(inout dst: vector)
  sequence
    let same = dst

inst MOVE_LOW_HALF(inout dst: vector, src: vector)
  asm    "movsd {src}, {dst}"
  bytes  packed_op(0xF2, 0x10, false, dst, src)

fn lane_register(t) = if t == i64 { i64 } else { i32 }
fn lane_letter(t) = if t == i8 { "b" } else if t == i16 { "w" } else if t == i32 { "d" } else { "q" }

inst PEXTR<t: whole_bytes>(out dst: gpr<lane_register(t)>, src: vector, place: (0..15)) if t == i16 || sse41
  asm    "pextr{lane_letter(t)} ${place}, {src}, {dst}"
  bytes  if t == i16 { packed_op(0x66, 0xC5, false, dst, src) } else { packed_op(0x66, if t == i8 { 0x3A14 } else { 0x3A16 }, t == i64, src, dst) }
  bytes  [place:8]
  zeroes above t.bits

inst PINSR<t: whole_bytes>(inout dst: vector, src: gpr<lane_register(t)> | mem<t>, place: (0..15)) if t == i16 || sse41
  asm    "pinsr{lane_letter(t)} ${place}, {src}, {dst}"
  bytes  packed_op(0x66, if t == i8 { 0x3A20 } else if t == i16 { 0xC4 } else { 0x3A22 }, t == i64, dst, src) [place:8]

table sign_gatherers(prefix, opcode, type, as_float, name, wide)
  pmovmskb 0x66 0xD7 v16i8 v16i8 "sse2.pmovmskb.128" "avx2.pmovmskb"
  movmskps 0    0x50 v4i32 v4f32 "sse.movmsk.ps"     "avx.movmsk.ps.256"
  movmskpd 0x66 0x50 v2i64 v2f64 "sse2.movmsk.pd"    "avx.movmsk.pd.256"

inst SIGNS<op: sign_gatherers>(out dst: gpr<i32>, src: vector)
  asm    "{op} {src}, {dst}"
  bytes  packed_op(op.prefix, op.opcode, false, dst, src)
  zeroes above 16
  select i32 sign_bits(src: op.type)
  select i32 intrinsic("x86.{op.name}", src: op.as_float)
