# How people write x86 assembly, beyond what the instructions print, and the constraints of inline assembly.

syntax att
  intel_dialect
  suffixes        "b" "w" "l" "q" "s" "t" "ll"
  register        "%ah" "%ch" "%dh" "%bh": gpr<i8>(high_byte)
  program_counter "{if word == i64 { "%rip" } else { "%eip" }}"
  directive       ".word": ".short"
  directive       ".align": ".balign"
  ignored         ".arch" "{if word == i64 { ".code64" } else { ".code32" }}"

  prefix "lock": 0xF0
  prefix "rep" "repe" "repz" "xrelease": 0xF3
  prefix "repne" "repnz" "xacquire" "bnd": 0xF2
  prefix "cs": 0x2E
  prefix "ds" "notrack": 0x3E
  prefix "es": 0x26
  prefix "fs": 0x64
  prefix "gs": 0x65
  prefix "ss": 0x36
  prefix "data16": 0x66
  prefix "addr32": 0x67 if word == i64
  prefix "rex64": 0x48 if word == i64

  condition "z": "e"
  condition "nz": "ne"
  condition "c" "nae": "b"
  condition "nc" "nb": "ae"
  condition "na": "be"
  condition "nbe": "a"
  condition "pe": "p"
  condition "po": "np"
  condition "nge": "l"
  condition "nl": "ge"
  condition "ng": "le"
  condition "nle": "g"

  mnemonic "sal": "shl"
  mnemonic "movzx": "movzb" "movzw"
  mnemonic "movsx": "movsb" "movsw" "movsl"
  mnemonic "movsxd": "movslq"
  mnemonic "cbw": "cbtw"
  mnemonic "cwde": "cwtl"
  mnemonic "cdqe": "cltq"
  mnemonic "cwd": "cwtd"
  mnemonic "cdq": "cltd"
  mnemonic "cqo": "cqto"
  mnemonic "movsd": "movsl"
  mnemonic "stosd": "stosl"
  mnemonic "lodsd": "lodsl"
  mnemonic "scasd": "scasl"
  mnemonic "cmpsd": "cmpsl"
  mnemonic "pushfd": "pushfl"
  mnemonic "popfd": "popfl"
  mnemonic "iretd": "iretl"
  mnemonic "fildq": "fildll"
  mnemonic "fistpq": "fistpll"
  mnemonic "fisttpq": "fisttpll"
  mnemonic "fwait": "wait"
  mnemonic "ud2a": "ud2"
  mnemonic "loopz": "loope"
  mnemonic "loopnz": "loopne"
  mnemonic "fcompi": "fcomip"
  mnemonic "fucompi": "fucomip"
  # AT&T syntax has the reversed names.
  intel_mnemonic "fsubp": "fsubrp"
  intel_mnemonic "fsubrp": "fsubp"
  intel_mnemonic "fdivp": "fdivrp"
  intel_mnemonic "fdivrp": "fdivp"

  constraint "r" "l" "g": gpr
  constraint "q": gpr if word == i64
  constraint "q": eax | ecx | edx | ebx if word == i32
  constraint "Q": eax | ecx | edx | ebx
  constraint "R": eax..edi
  constraint "a": eax
  constraint "b": ebx
  constraint "c": ecx
  constraint "d": edx
  constraint "S": esi
  constraint "D": edi
  constraint "A": pairs(eax, edx)
  constraint "x" "v" "Yi" "Yt" "Y2": xmm
  constraint "Yz": xmm0
  constraint "t" "f" "\{st\}" "\{st(0)\}": stacked(0)
  constraint "u" "\{st(1)\}": stacked(1)
  constraint "I": (0..31)
  constraint "J": (0..63)
  constraint "K": simm8
  constraint "L": low_mask
  constraint "M": (0..3)
  constraint "N": byte
  constraint "O": (0..127)
  constraint "e": simm32
  constraint "Z": (0..0xFFFF_FFFF)
  stacked_names "%st" "%st(1)"
  # A clobber of a wider register, or of a high byte, is one of the register that it overlaps.
  wider "ymm" "zmm": "xmm"
  wider "ah": "al"
  wider "bh": "bl"
  wider "ch": "cl"
  wider "dh": "dl"

  modifier "b": gpr<i8>(it)
  modifier "h": gpr<i8>(it + high_byte)
  modifier "w": gpr<i16>(it)
  modifier "k": gpr<i32>(it)
  modifier "q": gpr<word>(it)
  modifier "x": xmm<f32>(it)
  modifier "P" "p": it
  modifier "H": displaced(8)

  immediate_mark       "$"
  jump_text            "jmp $0"
  constant_text        "movl $1, $\{0:k\}"
  condition_text       "set$1 $\{0:b\}\n\tmovzbl $\{0:b\}, $\{0:k\}"
  condition_constraint "q"

immediate low_mask = 0xFF..0xFFFF_FFFF if value == 0xFF || value == 0xFFFF || value == 0xFFFF_FFFF
