# Loads and stores that people write and no rule emits: every way to index, and lists of registers.

## `code` is 0 or 1 for words and bytes, and otherwise 4 more than the bits that tell the other sizes apart.
table transfers(is_load, code)
  str   0 0
  ldr   1 0
  strb  0 1
  ldrb  1 1
  strh  0 5
  ldrh  1 5
  ldrsb 1 6
  ldrsh 1 7
  ldrd  0 6
  strd  0 7

fn is_dual(op) = op.is_load == 0 && op.code > 5
fn transferred(op) = if is_dual(op) { even<i32> } else { core }
fn transferred_text(op, reg) = if is_dual(op) { "{reg}, {gpr<i32>(reg + 1)}" } else { "{reg}" }
immediate transfer_step(op) = (if op.code < 4 { -4095 } else { -255 })..(if op.code < 4 { 4095 } else { 255 })

## `way` is 0 to step the base afterward, 2 to leave it, and 3 to step it first. These are the bits P and W.
immediate way = 0..3 if value != 1
fn indexed_text(way, base, step) = if way == 0 { "[{base}], {step}" } else { "[{base}, {step}]{if way == 3 { "!" } else { "" }}" }

format any_transfer(op, way, is_up, is_immediate, reg, base, low)
  if op.code < 4 {
    [1110 01 (is_immediate == 0):1 (way >> 1):1 is_up:1 op.code:1 way[0] op.is_load:1 base:4 reg:4 low:12]
  } else {
    [1110 000 (way >> 1):1 is_up:1 is_immediate:1 way[0] op.is_load:1 base:4 reg:4 (low >> 4):4 1 op.code[1:0] 1 low[3:0]]
  }

inst TRANSFER_IMM<op: transfers>(early reg: transferred(op), early base: core, way: way, step: transfer_step(op))
  asm      "{op} {transferred_text(op, reg)}, {indexed_text(way, base, "#{step}")}"
  also     "{op} {reg}, {indexed_text(way, base, "#{step}")}" if is_dual(op)
  requires way == 2 || base != reg && !(is_dual(op) && base == reg + 1)
  bytes    any_transfer(op, way, if step < 0 { 0 } else { 1 }, 1, reg, base, magnitude(step))

fn signed_text(is_up, index) = "{if is_up == 1 { "" } else { "-" }}{index}"

inst TRANSFER_INDEXED<op: transfers>(early reg: transferred(op), early base: core, way: way, is_up: (0..1), early index: core)
  asm      "{op} {transferred_text(op, reg)}, {indexed_text(way, base, signed_text(is_up, index))}"
  also     "{op} {transferred_text(op, reg)}, {indexed_text(way, base, "+{index}")}" if is_up == 1
  requires way == 2 || base != reg && !(is_dual(op) && base == reg + 1)
  bytes    any_transfer(op, way, is_up, 0, reg, base, index + 0)

inst TRANSFER_SHIFTED<op: transfers>(early reg: core, early base: core, way: way, is_up: (0..1), index: core, code: shift_code, amount: distance) if op.code < 4
  asm      "{op} {reg}, {indexed_text(way, base, "{signed_text(is_up, index)}, {shift_text(code, amount)}")}"
  requires way == 2 || base != reg
  bytes    any_transfer(op, way, is_up, 0, reg, base, amount << 7 | code << 5 | index | code >> 2 << 12)

immediate transfer_reach(op) = (if op.code < 4 { -4087 } else { -247 })..(if op.code < 4 { 4103 } else { 263 })

inst TRANSFER_LITERAL<op: transfers>(out reg: transferred(op), place: label(transfer_reach(op))) if op.is_load == 1 || op.code == 6
  asm    "{op} {transferred_text(op, reg)}, {place}"
  bytes  any_transfer(op, 2, if place < 8 { 0 } else { 1 }, 1, reg, 15, magnitude(place - 8))

inst LDREXD_ANY(out low: even<i32>, pointer: core)
  asm    "ldrexd {low}, {gpr<i32>(low + 1)}, [{pointer}]"
  also   "ldrexd {low}, [{pointer}]"
  bits   0xE1B:12 pointer:4 low:4 0xF9F:12

inst STREXD_ANY(early failed: core, low: even<i32>, pointer: core)
  asm      "strexd {failed}, {low}, {gpr<i32>(low + 1)}, [{pointer}]"
  also     "strexd {failed}, {low}, [{pointer}]"
  bits     0xE1A:12 pointer:4 failed:4 0xF9:8 low:4

inst PLI(base: core, offset: (0..4095))
  asm    "pli [{base}{if offset == 0 { "" } else { ", #{offset}" }}]"
  bits   0xF4D:12 base:4 1111 offset:12

## `code` has the bits P and U. A load and a store also have names for the kind of stack that they serve.
table list_orders(code, popping, pushing)
  da 0 "fa" "ed"
  ia 1 "fd" "ea"
  db 2 "ea" "fd"
  ib 3 "ed" "fa"

fn list_name(is_load) = if is_load == 1 { "ldm" } else { "stm" }
fn list_text(base, steps, registers) = "{base}{if steps == 1 { "!" } else { "" }}, \{{registers}\}"

inst TRANSFER_LIST<is_load: 0 | 1, order: list_orders>(base: core, steps: (0..1), registers: list(core))
  asm      "{list_name(is_load)}{order} {list_text(base, steps, registers)}"
  also     "{list_name(is_load)}{if is_load == 1 { order.popping } else { order.pushing }} {list_text(base, steps, registers)}"
  also     "{list_name(is_load)} {list_text(base, steps, registers)}" if order.code == 1
  requires steps == 0 || is_load == 0 || registers >> base & 1 == 0
  bits     1110 100 order.code:2 0 steps:1 is_load:1 base:4 registers:16

fn is_run(registers) = is_power_of_two((registers >> ctz(registers)) + 1)

inst FLOAT_LIST<is_load: 0 | 1, is_down: 0 | 1, t: short_floats>(base: core, steps: (is_down..1), registers: list(vfp<t>))
  asm      "v{list_name(is_load)}{if is_down == 1 { "db" } else { "ia" }} {list_text(base, steps, registers)}"
  also     "v{list_name(is_load)} {list_text(base, steps, registers)}" if is_down == 0
  also     "{if is_load == 1 { "vpop" } else { "vpush" }} \{{registers}\}" if is_load != is_down && base == sp && steps == 1
  also     "v{list_name(is_load)}{if is_down == 1 { "db" } else { "ia" }}.{t.bits} {list_text(base, steps, registers)}"
  also     "{if is_load == 1 { "vpop" } else { "vpush" }}.{t.bits} \{{registers}\}" if is_load != is_down && base == sp && steps == 1
  requires is_run(registers) && (t == f32 || popcount(registers) <= 16)
  bytes    let first = vfp<t>(ctz(registers))
  bytes    [1110 110 is_down:1 (1 - is_down):1 fifth(first):1 steps:1 is_load:1 base:4 four(first):4 101 (t == f64):1 (popcount(registers) * t.bytes / 4):8]

## `way` is 15 to leave the base, 13 to step it past the registers, and otherwise the register to add to it.
fn element_step_text(way) = if way == 15 { "" } else if way == 13 { "!" } else { ", {gpr<i32>(way)}" }
fn element_list_kind(count) = 0x2_6A_70 >> 4 * count & 15

inst ELEMENT_LIST<is_load: 0 | 1, size: (0..3)>(registers: list(vfp<f64>), base: core, way: nibble) if neon
  asm      "v{if is_load == 1 { "ld" } else { "st" }}1.{8 << size} \{{registers}\}, [{base}]{element_step_text(way)}"
  requires is_run(registers) && popcount(registers) <= 4
  bytes    let first = ctz(registers)
  bytes    [1111 0100 0 (first >> 4):1 is_load:1 0 base:4 first[3:0] element_list_kind(popcount(registers)):4 size:2 00 way:4]
