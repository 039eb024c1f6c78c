# What only the assembler needs: the single instructions of those that are printed as several, and inline assembly.

syntax standard
  ignored       ".option" ".attribute"
  register      "x0" "x1" "x2" "x3" "x4" "x5" "x6" "x7" "x8" "x9" "x10" "x11" "x12" "x13" "x14" "x15": zero
  register      "x16" "x17" "x18" "x19" "x20" "x21" "x22" "x23" "x24" "x25" "x26" "x27" "x28" "x29" "x30" "x31": a6
  register      "fp": s0
  constraint    "f": ft0..ft11
  constraint    "I": simm12
  constraint    "A": memory_at_register
  jump_text     "j $0"
  constant_text "addi $0, zero, $1"

inst AUIPC(out dst: gpr<word>, value: (0..0xF_FFFF))
  asm    "auipc {dst}, {value}"
  bits   value:20 dst:5 0010111

inst JALR(out link: gpr<word>, target: mem<void>)
  asm    "jalr {link}, {target}"
  also   "jr {target}" if link == zero
  bytes  jalr(target.offset, target.base, link)

inst TLS_DESCRIPTOR(out dst: gpr<word>, s: symbol)
  asm    "la.tls.gd {dst}, {s}"
  bytes  tls_dynamic_upper(s) auipc(0, dst) relative_lower(s) add_lower(dst)

inst NOP()
  asm    "nop"
  bits   0x13:32

inst ECALL()
  asm    "ecall"
  bits   0x73:32
