# The intrinsics of AVX-512 and VNNI that treat each 128 bits alike, by the instructions of SSE and AVX2. Libraries have
# them on paths that they choose at run time.

## One step of an intrinsic, on a part of each operand. `k` is its constant or its count.
fn step(op, a, b, c, k) =
  if op in dot_products { PACKED<paddd>(a, if op.type == v16i8 { byte_products(b, c) } else { PACKED<pmaddwd>(b, c) }) }
  else if op in ternary_logic { if op.is_parity { PACKED<pxor>(PACKED<pxor>(a, b), c) } else { by_truth_table(a, b, c, k) } }
  else if op in packed_shifts { PACKED<op>(a, k) }
  else if op in lane_shifts { SHIFT_EACH<op>(a, b) }
  else { PACKED<"{op}">(a, b) }

fn in_steps(op, bits, a, b, c, k) =
  if bits == 128 { step(op, a, b, c, k) }
  else if bits == 256 { (step(op, a.low, b.low, c.low, k), step(op, a.high, b.high, c.high, k)) }
  else {
    (step(op, a.first, b.first, c.first, k), step(op, a.second, b.second, c.second, k),
      step(op, a.third, b.third, c.third, k), step(op, a.fourth, b.fourth, c.fourth, k))
  }

# Two operands

table quartered_intrinsics(result, type, name)
  packsswb  v16i8 v8i16 "packsswb"
  packssdw  v8i16 v4i32 "packssdw"
  packuswb  v16i8 v8i16 "packuswb"
  packusdw  v8i16 v4i32 "packusdw"
  pavgb     v16i8 v16i8 "pavg.b"
  pavgw     v8i16 v8i16 "pavg.w"
  pmaddwd   v4i32 v8i16 "pmaddw.d"
  pmaddubsw v8i16 v16i8 "pmaddubs.w"
  pmulhw    v8i16 v8i16 "pmulh.w"
  pmulhuw   v8i16 v8i16 "pmulhu.w"
  pmulhrsw  v8i16 v8i16 "pmul.hr.sw"
  psadbw    v2i64 v16i8 "psad.bw"
  pshufb    v16i8 v16i8 "pshuf.b"

rule<op: quartered_intrinsics> in_bits(op.result, 512) intrinsic("x86.avx512.{op.name}.512", a: in_bits(op.type, 512), b: in_bits(op.type, 512)) =>
  in_steps(op, 512, a, b, b, 0)
rule<op: aes_rounds> in_bits(v2i64, 512) intrinsic("x86.{op.name}.512", a: in_bits(v2i64, 512), b: in_bits(v2i64, 512)) =>
  in_steps(op, 512, a, b, b, 0)
rule in_bits(v2i64, 512) intrinsic("x86.pclmulqdq.512", a: in_bits(v2i64, 512), b: in_bits(v2i64, 512), const<i8>(halves)) =>
  (carryless(a.first, b.first, halves), carryless(a.second, b.second, halves),
    carryless(a.third, b.third, halves), carryless(a.fourth, b.fourth, halves))

# Shifts

rule<op: packed_shifts> in_bits(op.type, 512) intrinsic("x86.avx512.{op.name}.{op.size}.512", a: in_bits(op.type, 512), n: op.type) =>
  in_steps(op, 512, a, a, a, n)
rule<op: packed_shifts> in_bits(op.type, 512) intrinsic("x86.avx512.{op.name}i.{op.size}.512", a: in_bits(op.type, 512), n: i32) =>
  in_steps(op, 512, a, a, a, TO_VECTOR<i32>(n))
rule<op: lane_shifts> in_bits(op.type, 512) intrinsic("x86.avx512.{op.name}.512", a: in_bits(op.type, 512), counts: in_bits(op.type, 512)) =>
  in_steps(op, 512, a, counts, counts, 0)

# Any function of three bits. Bit `4a + 2b + c` of `k` is its value.

table ternary_logic(is_parity)
  parity      true
  any_of_bits false

fn lowest_everywhere(k) = splat_const(-k[0], v2i64)
## `unset` where a bit of `a` is clear, and else `set`.
fn chosen_by(a, unset, set) = PACKED<pxor>(PACKED<pand>(PACKED<pxor>(set, unset), a), unset)
fn by_last(c, k) = PACKED<pxor>(PACKED<pand>(c, lowest_everywhere(k ^ k >> 1)), lowest_everywhere(k))
fn by_last_two(b, c, k) = chosen_by(b, by_last(c, k), by_last(c, k >> 2))
fn by_truth_table(a, b, c, k) = chosen_by(a, by_last_two(b, c, k), by_last_two(b, c, k >> 4))

rule<op: ternary_logic, t: v4i32 | v2i64, bits: 128 | 256 | 512> in_bits(t, bits) intrinsic("x86.avx512.pternlog.{lane_letter(t.lane)}.{bits}", a: in_bits(t, bits), b: in_bits(t, bits), c: in_bits(t, bits), const<i32>(k: byte)) if !op.is_parity || k == 0x96 =>
  in_steps(op, bits, a, b, c, k)

# Sums of products. Before LLVM 22 the factors have the type of the sum.

table dot_products(type)
  vpdpbusd v16i8
  vpdpwssd v8i16

## The sum of each four products of unsigned bytes and signed ones.
fn byte_products(a, b) =
  PACKED<paddd>(
    PACKED<pmaddwd>(low_bytes(a), PACKED_SHIFT<psraw>(PACKED_SHIFT<psllw>(b, 8), 8)),
    PACKED<pmaddwd>(PACKED_SHIFT<psrlw>(a, 8), PACKED_SHIFT<psraw>(b, 8)))

rule<op: dot_products, t: v4i32 | op.type, bits: 128 | 256 | 512> in_bits(v4i32, bits) intrinsic("x86.avx512.{op}.{bits}{if t == v4i32 { "" } else { " typed" }}", sum: in_bits(v4i32, bits), a: in_bits(t, bits), b: in_bits(t, bits)) =>
  in_steps(op, bits, sum, a, b, 0)
