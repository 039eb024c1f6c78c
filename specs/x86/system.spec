# Instructions for the processor's state, the system and devices. No rule emits them.

## `code` holds the bytes, the first highest.
table bare_instructions(code)
  nop        0x90
  wait       0x9B
  sahf       0x9E
  lahf       0x9F
  xlatb      0xD7
  hlt        0xF4
  cmc        0xF5
  clc        0xF8
  stc        0xF9
  cli        0xFA
  sti        0xFB
  cld        0xFC
  std        0xFD
  syscall    0x0F05
  wbinvd     0x0F09
  wrmsr      0x0F30
  rdmsr      0x0F32
  rdpmc      0x0F33
  sysenter   0x0F34
  cpuid      0x0FA2
  vmcall     0x0F01C1
  xsetbv     0x0F01D1
  xend       0x0F01D5
  xtest      0x0F01D6
  serialize  0x0F01E8
  rdpkru     0x0F01EE
  wrpkru     0x0F01EF
  vzeroupper 0xC5F877
  vzeroall   0xC5FC77
  endbr64    0xF30F1EFA
  endbr32    0xF30F1EFB

format code_bytes(code)
  if code >> 24 != 0 { [code[31:24]] } if code >> 16 != 0 { [code[23:16]] } if code >> 8 != 0 { [code[15:8]] } [code[7:0]]

inst BARE<op: bare_instructions>()
  asm    "{op}"
  bytes  code_bytes(op.code)

inst SWAPGS() if word == i64
  asm    "swapgs"
  bytes  0F 01 F8

inst INTERRUPT(number: byte)
  asm    "int ${number}"
  bytes  if number == 3 { CC } else { CD [number:8] }

inst IRET<t: full>()
  asm    "iret{suffix(t)}"
  bytes  sized(t, 0, 0) CF

inst PORT<t: i8 | i16 | i32, is_out: 0 | 1>(value: eax<t>, port: edx<i16>)
  asm    if is_out == 1 { "out{suffix(t)} {value}, {port}" } else { "in{suffix(t)} {port}, {value}" }
  also   if is_out == 1 { "out{suffix(t)} {value}, ({port})" } else { "in{suffix(t)} ({port}), {value}" }
  bytes  sized(t, 0, 0) [111011 is_out:1 (t != i8):1]

inst PORT_IMM<t: i8 | i16 | i32, is_out: 0 | 1>(value: eax<t>, port: byte)
  asm    if is_out == 1 { "out{suffix(t)} {value}, ${port}" } else { "in{suffix(t)} ${port}, {value}" }
  bytes  sized(t, 0, 0) [111001 is_out:1 (t != i8):1] [port:8]

## `wide` says whether 64-bit code has a form that ends in `64`.
table state_accesses(prefix, opcode, digit, wide)
  fxsave     0    0xAE 0 true
  fxrstor    0    0xAE 1 true
  xsave      0    0xAE 4 true
  xrstor     0    0xAE 5 true
  xsaveopt   0    0xAE 6 true
  xsavec     0    0xC7 4 true
  clflushopt 0x66 0xAE 7 false
  clwb       0x66 0xAE 6 false
  prefetchw  0    0x0D 1 false
  sgdt       0    0x01 0 false
  sidt       0    0x01 1 false
  lgdt       0    0x01 2 false
  lidt       0    0x01 3 false
  invlpg     0    0x01 7 false

inst STATE_ACCESS<op: state_accesses, t: full>(at: mem<void>) if t == i32 || op.wide
  asm    "{op}{if t == i64 { "64" } else { "" }} {at}"
  bytes  if op.prefix != 0 { [op.prefix:8] } escaped(t, op.opcode, op.digit, at)

table register_accesses(prefix, opcode, digit, needs_long_mode)
  rdfsbase 0xF3 0xAE 0 true
  rdgsbase 0xF3 0xAE 1 true
  wrfsbase 0xF3 0xAE 2 true
  wrgsbase 0xF3 0xAE 3 true

inst REGISTER_ACCESS<op: register_accesses, t: full>(reg: gpr<t>) if word == i64 || !op.needs_long_mode
  asm    "{op}{suffix(t)} {reg}"
  bytes  if op.prefix != 0 { [op.prefix:8] } escaped(t, op.opcode, op.digit, reg)

inst SHADOW_STACK<t: full, is_step: 0 | 1>(reg: gpr<t>)
  asm    "{if is_step == 1 { "incssp" } else { "rdssp" }}{if t == i64 { "q" } else { "d" }} {reg}"
  bytes  F3 if is_step == 1 { escaped(t, 0xAE, 5, reg) } else { escaped(t, 0x1E, 1, reg) }

fn segment_name(n) =
  if n == 0 { "%es" } else if n == 1 { "%cs" } else if n == 2 { "%ss" } else if n == 3 { "%ds" } else if n == 4 { "%fs" } else { "%gs" }

inst FROM_SEGMENT<t: i16 | i32>(out dst: gpr<t>, segment: (0..5))
  asm    "mov{suffix(t)} {segment_name(segment)}, {dst}"
  bytes  sized(t, 0, dst) 8C [11 segment:3 dst[2:0]]

inst TO_SEGMENT<t: i16 | i32>(src: gpr<t>, segment: (0..5))
  asm    "mov{suffix(t)} {src}, {segment_name(segment)}"
  bytes  rex(false, 0, src) 8E [11 segment:3 src[2:0]]

inst CONTROL_REGISTER<is_write: 0 | 1>(reg: gpr<word>, number: (0..4))
  asm    "mov{suffix(word)} {if is_write == 1 { "{reg}, %cr{number}" } else { "%cr{number}, {reg}" }}"
  bytes  rex(false, 0, reg) 0F [001000 is_write:1 0] [11 number:3 reg[2:0]]
