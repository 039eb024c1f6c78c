# How people write ARM assembly, beyond what the instructions print, and the constraints of inline assembly.

syntax unified
  predicate     cc: 28 always
  condition     "cs": "hs"
  condition     "cc": "lo"
  optional      "#"
  register      "a1" "a2" "a3" "a4" "v1" "v2" "v3" "v4" "v5" "v6" "v7" "v8": r0
  register      "sb" "sl" "fp" "ip" "r13" "r14" "r15": r9
  literal_loads "ldr"
  ignored       ".syntax" ".arch" ".arch_extension" ".object_arch" ".cpu" ".fpu" ".arm"
  ignored       ".code": "32"
  # What Thumb code needs before conditional instructions means nothing here.
  ignored       "it" "itt" "ite" "ittt" "itte" "itet" "itee"
  ignored       "itttt" "ittte" "ittet" "ittee" "itett" "itete" "iteet" "iteee"

  constraint "r" "l" "g": gpr
  constraint "r" "l" "g": pairs(r0..r9)
  constraint "w": vfp
  constraint "t": d0..d15
  constraint "x": d0..d7
  constraint "Q" "Uq" "Uv" "Uy" "Un" "Um" "Us" "Ut": memory_at_register
  constraint "I": rotated
  constraint "J": (-4095..4095)
  constraint "K": rotated_inverse
  constraint "L": rotated_negation
  constraint "M": shift_or_power
  constraint "j": (0..0xFFFF)

  modifier "Q": word(0)
  modifier "R" "H": word(1)
  modifier "P": vfp<f64>(it)
  modifier "e": vfp<f64>(it * 2)
  modifier "f": vfp<f64>(it * 2 + 1)
  modifier "B": ~it
  modifier "L": it & 0xFFFF
  modifier "q": it

  immediate_mark "#"
  jump_text      "b $0"
  constant_text  "mov $0, $1"

immediate rotated_inverse = simm32 if is_rotated(~value)
immediate rotated_negation = simm32 if is_rotated(-value)
immediate shift_or_power = simm32 if value in 0..32 || popcount(value[31:0]) == 1
