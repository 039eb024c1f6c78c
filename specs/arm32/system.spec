# Instructions for the processor's state and the system. Only intrinsics emit any of them.

table hints(code)
  nop   0
  yield 1
  wfe   2
  wfi   3
  sev   4
  csdb  20

inst HINT<op: hints>()
  asm    "{op}"
  bits   0xE3_20F0:24 op.code:8

table barriers(code)
  dsb 4
  dmb 5
  isb 6

table barrier_scopes(code)
  oshst 2
  osh   3
  nshst 6
  nsh   7
  ishst 10
  ish   11
  st    14
  sy    15

inst BARRIER<op: barriers, scope: barrier_scopes>() if op.code != 6 || scope.code == 15
  asm    "{op} {scope}"
  also   "{op}" if scope.code == 15
  bits   0xF5_7FF0:24 op.code:4 scope.code:4

inst SVC(number: (0..0xFF_FFFF))
  asm    "svc #{number}"
  also   "swi #{number}"
  bits   0xEF:8 number:24

inst BREAKPOINT<is_undefined: 0 | 1>(number: (0..0xFFFF))
  asm    "{if is_undefined == 1 { "udf" } else { "bkpt" }} #{number}"
  also   "bkpt" if is_undefined == 0 && number == 0
  bits   1110 (if is_undefined == 1 { 0x7F } else { 0x12 }):8 (number >> 4):12 is_undefined:1 111 number[3:0]

inst MRS(out dst: core, is_saved: (0..1))
  asm    "mrs {dst}, {if is_saved == 1 { "spsr" } else { "apsr" }}"
  also   "mrs {dst}, cpsr" if is_saved == 0
  bits   1110 0001 0 is_saved:1 00 1111 dst:4 0:12

table status_fields(mask)
  APSR_nzcvq  8
  APSR_g      4
  APSR_nzcvqg 12
  CPSR_f      8
  CPSR_c      1
  CPSR_fc     9
  CPSR_fsxc   15
  CPSR        9

inst MSR<fields: status_fields>(a: core)
  asm    "msr {fields}, {a}"
  bits   0xE12:12 fields.mask:4 0xF00:12 a:4

table float_statuses(number)
  fpsid 0
  fpscr 1
  fpexc 8

inst FLOAT_STATUS<is_read: 0 | 1, status: float_statuses>(reg: core)
  asm    if is_read == 1 { "vmrs {reg}, {status}" } else { "vmsr {status}, {reg}" }
  also   if is_read == 1 { "fmrx {reg}, {status}" } else { "fmxr {status}, {reg}" }
  also   "{if is_read == 1 { "mrc" } else { "mcr" }} p10, #7, {reg}, cr{status.number}, cr0, #0"
  bits   1110 1110 111 is_read:1 status.number:4 reg:4 0xA10:12

immediate coprocessor = 14..15
immediate nibble = 0..15

inst COPROCESSOR<is_read: 0 | 1>(p: coprocessor, first: (0..7), reg: core, n: nibble, m: nibble, second: (0..7))
  asm    "{if is_read == 1 { "mrc" } else { "mcr" }} p{p}, #{first}, {reg}, c{n}, c{m}, #{second}"
  also   "{if is_read == 1 { "mrc" } else { "mcr" }} p{p}, #{first}, {reg}, c{n}, c{m}" if second == 0
  also   "{if is_read == 1 { "mrc" } else { "mcr" }} {p}, #{first}, {reg}, cr{n}, cr{m}, #{second}"
  bits   1110 1110 first:3 is_read:1 n:4 reg:4 p:4 second:3 1 m:4

inst COPROCESSOR_PAIR<is_read: 0 | 1>(p: coprocessor, opcode: nibble, out low: core, out high: core, m: nibble)
  asm    "{if is_read == 1 { "mrrc" } else { "mcrr" }} p{p}, #{opcode}, {low}, {high}, c{m}"
  bits   1110 1100 010 is_read:1 high:4 low:4 p:4 opcode:4 m:4
