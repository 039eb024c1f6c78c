# Registers, and the procedure call standard.

bank gpr
  view i1 i8 i16 i32: r0..r12 sp lr pc
  dwarf 0..15
  allocate r0..r3 r12 r4..r11
  reserve r9 if reserve_r9

bank vfp
  view f32: s0..s31
  pairs f64: d0..d31
  dwarf 256..287
  pairs all_vectors: q0..q15
  allocate d0..d7 d16..d31 d8..d15
  reserve d16..d31 if !d32

## The base standard, which passes floats in core registers.
convention aapcs
  arguments integers: r0..r3
  results integers: r0..r3
  preserved r4..r11 d8..d15
  nest r12
  stack_align 8
  slot_align f64 all_vectors: 8
  vectors promoted
  extends_to i32
  adjacent_groups
  variadic adjoining
  structs copied
  small_structs 4
  member_align i128 f128 v16i8 v8i16 v4i32 v2i64 v4f32 v2f64: 8

convention c fast cold aapcs_vfp = aapcs
  arguments f32: s0..s15
  arguments f64: d0..d7
  results f32: s0..s15
  results f64: d0..d7
  arguments all_vectors: q0..q3
  results all_vectors: q0..q3
  variadic_follows "aapcs"
  uniform_floats 4

rule word next_argument(list, size: int) =>
  let at = and(add(load<word>(list), size - 1), -size)
  store(list, add(at, size))
  at
