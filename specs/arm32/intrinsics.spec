# LLVM's intrinsics for ARM. One of NEON on 64 bits that works lane by lane takes the instruction for 128.

fn type_name(t, bits) = "v{bits / t.lane.bits}{t.lane}"
fn neon_name(name, t, bits) = "arm.neon.{name}.{type_name(t, bits)}"

rule<op: lane_intrinsics, t: op.types, n: 64 | 128> in_bits(t, n) intrinsic(neon_name(op.name, t, n), a: in_bits(t, n), b: in_bits(t, n)) =>
  LANES<op, t>(a, b)
rule<op: lane_operations, t: op.types, n: 64 | 128> in_bits(t, n) intrinsic(neon_name(op, t, n), a: in_bits(t, n), b: in_bits(t, n))
  if op.operation in smin | smax | umin | umax => LANES<op, t>(a, b)
rule<op: lane_shifts, t: integer_vectors, n: 64 | 128> in_bits(t, n) intrinsic(neon_name(op, t, n), a: in_bits(t, n), b: in_bits(t, n)) =>
  SHIFT_LANES<op, t>(a, b)
rule<op: magnitude_comparisons, n: 64 | 128> in_bits(v4i32, n) intrinsic("{neon_name(op, v4i32, n)}.{type_name(v4f32, n)}", a: in_bits(v4f32, n), b: in_bits(v4f32, n)) =>
  LANES<op, v4f32>(a, b)
rule<op: unary_intrinsics, t: op.types, n: 64 | 128> in_bits(t, n) intrinsic(neon_name(op.name, t, n), a: in_bits(t, n)) =>
  EACH_LANE<op, t>(a)
rule<t: up_to_words, n: 64 | 128> in_bits(t, n) intrinsic(neon_name("vabs", t, n), a: in_bits(t, n)) => EACH_LANE<vabs, t>(a)
rule<n: 64 | 128> in_bits(v16i8, n) intrinsic(neon_name("vbsl", v16i8, n), mask: in_bits(v16i8, n), a: in_bits(v16i8, n), b: in_bits(v16i8, n)) =>
  VBSL(mask, a, b)

# Neighbours

rule<op: pairwise, t: op.types> half(t) intrinsic(neon_name(op.name, t, 64), a: half(t), b: half(t)) => PAIRWISE_LOW<op, t>(a, b)

fn widening_name(op, t, bits) = "{neon_name(op, doubled(t), bits)}.{type_name(t, bits)}"

rule<op: pair_sums, t: up_to_words, n: 64 | 128> in_bits(doubled(t), n) intrinsic(widening_name(op, t, n), a: in_bits(t, n)) =>
  EACH_LANE<op, t>(a)
rule<op: pair_accumulations, t: up_to_words, n: 64 | 128> in_bits(doubled(t), n) intrinsic(widening_name(op, t, n), sum: in_bits(doubled(t), n), a: in_bits(t, n)) =>
  ADD_PAIRS<op, t>(sum, a)

# Widths

rule<op: long_products, t: op.types> doubled(t) intrinsic(neon_name(op, doubled(t), 128), a: half(t), b: half(t)) =>
  MULTIPLY_HALVES<op, t>(a, b, 0)
rule<op: narrowings, t: up_to_words> half(t) intrinsic(neon_name(op, t, 64), a: doubled(t)) if op.opcode != 0xF3B2_0200 =>
  NARROW_TO_LOW<op, t>(a)

## Each shifts right by a negated constant, then narrows. The columns name the two steps.
table narrowing_shifts(shift, narrowing)
  vrshiftn    "vrshiftu" "vmovn"
  vqshiftns   "vshifts"  "vqmovns"
  vqshiftnu   "vshiftu"  "vqmovnu"
  vqshiftnsu  "vshifts"  "vqmovnsu"
  vqrshiftns  "vrshifts" "vqmovns"
  vqrshiftnu  "vrshiftu" "vqmovnu"
  vqrshiftnsu "vrshifts" "vqmovnsu"

rule<op: narrowing_shifts, t: up_to_words> half(t) intrinsic(neon_name(op, t, 64), a: doubled(t), const<doubled(t)>(count: (-t.lane.bits..-1))) =>
  NARROW_TO_LOW<op.narrowing, t>(SHIFT_LANES<op.shift, doubled(t)>(a, splat_const(count, v16i8)))

table rounded_high_halves(operation)
  vraddhn add
  vrsubhn sub

rule<row: rounded_high_halves, op: row.operation, t: up_to_words> half(t) intrinsic(neon_name(row, t, 64), a: doubled(t), b: doubled(t)) =>
  NARROW_TO_LOW<vmovn, t>(SHIFT_LANES<vrshiftu, doubled(t)>(op(a, b), splat_const(-t.lane.bits, v16i8)))

# Shifts by a constant

rule<t: integer_vectors, n: 64 | 128> in_bits(t, n) intrinsic(neon_name("vqshiftsu", t, n), a: in_bits(t, n), const<in_bits(t, n)>(count: (0..t.lane.bits - 1))) =>
  SHIFT_LANES_BY<vqshlu, t>(a, count)
rule<t: integer_vectors, n: 64 | 128> in_bits(t, n) intrinsic(neon_name("vshiftins", t, n), a: in_bits(t, n), b: in_bits(t, n), const<in_bits(t, n)>(count: (0..t.lane.bits - 1))) =>
  SHIFT_INTO<vsli, t>(a, b, count)
rule<t: integer_vectors, n: 64 | 128> in_bits(t, n) intrinsic(neon_name("vshiftins", t, n), a: in_bits(t, n), b: in_bits(t, n), const<in_bits(t, n)>(count: (-t.lane.bits..-1))) =>
  SHIFT_INTO<vsri, t>(a, b, -count)

# Lookups

fn side_by_side(a, b) = COPY_HALF<1>(a, b, 0)
fn looked_up(size, choices, indices) = LOOK_UP_LOW<vtbl, size>(indices, choices, indices)
fn looked_up_further(found, size, choices, indices) = LOOK_UP_LOW<vtbx, size>(found, choices, sub(indices, splat_const(16, v16i8)))

rule half(v16i8) intrinsic("arm.neon.vtbl1", a: half(v16i8), indices: half(v16i8)) => looked_up(8, a, indices)
rule half(v16i8) intrinsic("arm.neon.vtbl2", a: half(v16i8), b: half(v16i8), indices: half(v16i8)) =>
  looked_up(16, side_by_side(a, b), indices)
rule half(v16i8) intrinsic("arm.neon.vtbl3", a: half(v16i8), b: half(v16i8), c: half(v16i8), indices: half(v16i8)) =>
  looked_up_further(looked_up(16, side_by_side(a, b), indices), 8, c, indices)
rule half(v16i8) intrinsic("arm.neon.vtbl4", a: half(v16i8), b: half(v16i8), c: half(v16i8), d: half(v16i8), indices: half(v16i8)) =>
  looked_up_further(looked_up(16, side_by_side(a, b), indices), 16, side_by_side(c, d), indices)
rule half(v16i8) intrinsic("arm.neon.vtbx1", rest: half(v16i8), a: half(v16i8), indices: half(v16i8)) =>
  LOOK_UP_LOW<vtbx, 8>(rest, a, indices)
rule half(v16i8) intrinsic("arm.neon.vtbx2", rest: half(v16i8), a: half(v16i8), b: half(v16i8), indices: half(v16i8)) =>
  LOOK_UP_LOW<vtbx, 16>(rest, side_by_side(a, b), indices)

# Memory. The last operand is the alignment, of which no use is made.

immediate alignment = 1..0x1000 if is_power_of_two(value)
const stored_vectors = integer_vectors | v4f32
const spread_vectors = up_to_words | v4f32

fn load_name(count, t, bits) = "{neon_name("vld{count}", t, bits)}.p0"
fn store_name(count, t, bits) = neon_name("vst{count}.p0", t, bits)
fn as_integers(t) = if t == v4f32 { v4i32 } else { t }
## Where the structures for the upper halves start.
fn second_part(p, count, bits) = if bits == 128 { add(p, 8 * count) } else { p }

rule<t: stored_vectors> t effectful_intrinsic(load_name(1, t, 128), p: word, const<i32>(align: alignment)) => VLD1(p)
rule<t: stored_vectors> half(t) effectful_intrinsic(load_name(1, t, 64), p: word, const<i32>(align: alignment)) => LOAD_LOW(p)
rule<t: stored_vectors> effectful_intrinsic(store_name(1, t, 128), p: word, a: t, const<i32>(align: alignment)) => VST1(p, a)
rule<t: stored_vectors> effectful_intrinsic(store_name(1, t, 64), p: word, a: half(t), const<i32>(align: alignment)) => STORE_HALF(p, a, 0)

rule<t: spread_vectors, n: 64 | 128> (in_bits(t, n), in_bits(t, n)) effectful_intrinsic(load_name(2, t, n), p: word, const<i32>(align: alignment)) =>
  VLD2<as_integers(t)>(p, second_part(p, 2, n), n)
rule<t: spread_vectors, n: 64 | 128> (in_bits(t, n), in_bits(t, n), in_bits(t, n)) effectful_intrinsic(load_name(3, t, n), p: word, const<i32>(align: alignment)) =>
  VLD3<as_integers(t)>(p, second_part(p, 3, n), n)
rule<t: spread_vectors, n: 64 | 128> (in_bits(t, n), in_bits(t, n), in_bits(t, n), in_bits(t, n)) effectful_intrinsic(load_name(4, t, n), p: word, const<i32>(align: alignment)) =>
  VLD4<as_integers(t)>(p, second_part(p, 4, n), n)

rule<t: spread_vectors, n: 64 | 128> effectful_intrinsic(store_name(2, t, n), p: word, a: in_bits(t, n), b: in_bits(t, n), const<i32>(align: alignment)) =>
  VST2<as_integers(t)>(a, b, p, second_part(p, 2, n), n)
rule<t: spread_vectors, n: 64 | 128> effectful_intrinsic(store_name(3, t, n), p: word, a: in_bits(t, n), b: in_bits(t, n), c: in_bits(t, n), const<i32>(align: alignment)) =>
  VST3<as_integers(t)>(a, b, c, p, second_part(p, 3, n), n)
rule<t: spread_vectors, n: 64 | 128> effectful_intrinsic(store_name(4, t, n), p: word, a: in_bits(t, n), b: in_bits(t, n), c: in_bits(t, n), d: in_bits(t, n), const<i32>(align: alignment)) =>
  VST4<as_integers(t)>(a, b, c, d, p, second_part(p, 4, n), n)

# Hints and barriers, as Rust's `spin_loop` and <arm_acle.h> use them

rule effectful_intrinsic("arm.hint", const<i32>(which: (0..0))) => HINT<nop>()
rule effectful_intrinsic("arm.hint", const<i32>(which: (1..1))) => HINT<yield>()
rule effectful_intrinsic("arm.clrex") => CLREX()
rule<op: barriers, scope: barrier_scopes> effectful_intrinsic("arm.{op}", const<i32>(which)) if (op.code != 6 || scope.code == 15) && which == scope.code =>
  BARRIER<op, scope>()
