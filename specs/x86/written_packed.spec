# SSE instructions that no rule selects, for the assembler.

table vector_loads(prefix, opcode, reads)
  movaps   0    0x28 v2i64
  movapd   0x66 0x28 v2i64
  movupd   0x66 0x10 v2i64
  movdqa   0x66 0x6F v2i64
  movdqu   0xF3 0x6F v2i64
  movq     0xF3 0x7E f64
  movddup  0xF2 0x12 f64
  movsldup 0xF3 0x12 v2i64
  movshdup 0xF3 0x16 v2i64
  pmovsxbd 0x66 0x3821 f32
  pmovsxbq 0x66 0x3822 i16
  pmovsxwq 0x66 0x3824 f32
  pmovzxbd 0x66 0x3831 f32
  pmovzxbq 0x66 0x3832 i16
  pmovzxwq 0x66 0x3834 f32

inst MOVE_INTO_VECTOR<op: vector_loads>(out dst: vector, src: vector | mem<op.reads>)
  asm    "{op} {src}, {dst}"
  bytes  packed_op(op.prefix, op.opcode, false, dst, src)

table partial_loads(prefix, opcode, reads)
  movd     0x66 0x6E   f32
  movlps   0    0x12   f64
  movhps   0    0x16   f64
  movlpd   0x66 0x12   f64
  movhpd   0x66 0x16   f64
  movntdqa 0x66 0x382A v2i64

inst LOAD_INTO_VECTOR<op: partial_loads>(inout dst: vector, src: mem<op.reads>)
  asm    "{op} {src}, {dst}"
  bytes  packed_op(op.prefix, op.opcode, false, dst, src)

table vector_stores(prefix, opcode, writes)
  movaps  0    0x29 v2i64
  movapd  0x66 0x29 v2i64
  movupd  0x66 0x11 v2i64
  movdqa  0x66 0x7F v2i64
  movdqu  0xF3 0x7F v2i64
  movntps 0    0x2B v2i64
  movntpd 0x66 0x2B v2i64
  movntdq 0x66 0xE7 v2i64
  movd    0x66 0x7E f32
  movq    0x66 0xD6 f64
  movlps  0    0x13 f64
  movhps  0    0x17 f64
  movlpd  0x66 0x13 f64
  movhpd  0x66 0x17 f64

inst STORE_FROM_VECTOR<op: vector_stores>(dst: mem<op.writes>, src: vector)
  asm    "{op} {src}, {dst}"
  bytes  packed_op(op.prefix, op.opcode, false, src, dst)

table register_merges(prefix, opcode)
  movss   0xF3 0x10
  movups  0    0x10
  movhlps 0    0x12
  movlhps 0    0x16

inst MERGE_VECTORS<op: register_merges>(inout dst: vector, src: vector)
  asm    "{op} {src}, {dst}"
  bytes  packed_op(op.prefix, op.opcode, false, dst, src)

table float_twins(prefix, opcode)
  unpcklps 0    0x14
  unpcklpd 0x66 0x14
  unpckhps 0    0x15
  unpckhpd 0x66 0x15
  andpd    0x66 0x54
  andnpd   0x66 0x55
  orpd     0x66 0x56
  xorpd    0x66 0x57

inst FLOAT_TWIN<op: float_twins>(inout dst: vector, src: vector_or_memory)
  asm    "{op} {src}, {dst}"
  bytes  packed_op(op.prefix, op.opcode, false, dst, src)

table controlled_float_twins(prefix, opcode)
  shufpd  0x66 0xC6
  blendps 0x66 0x3A0C
  blendpd 0x66 0x3A0D

inst FLOAT_TWIN_BY<op: controlled_float_twins>(inout dst: vector, src: vector_or_memory, control: byte)
  asm    "{op} ${control}, {src}, {dst}"
  bytes  packed_op(op.prefix, op.opcode, false, dst, src) [control:8]
