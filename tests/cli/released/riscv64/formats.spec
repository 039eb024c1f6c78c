# Immediates, addresses, and the manual's instruction formats.

immediate simm12 = -0x800..0x7FF
immediate simm20 = -0x8_0000..0x7_FFFF
immediate simm32 = -0x8000_0000..0x7FFF_FFFF

## A number is the sum of its `lower` part and its `upper` part shifted left by 12.
fn lower(n) = n << 52 >> 52
fn upper(n) = n + 0x800 >> 12

## Types that an instruction of type `t` computes.
fn held_in(t) = if t == i32 { narrow | i32 } else { t }
fn size_letter(t) = if t.bits == 8 { "b" } else if t.bits == 16 { "h" } else if t.bits == 32 { "w" } else { "d" }

fn address_text(m) = "{m.offset}({gpr<word>(m.base)})"

address mem
  asm  address_text(it)
  mode base offset(simm12)

address far
  asm  address_text(it)
  mode base offset(simm32)

const load_opcode = 0b0000011
const immediate_opcode = 0b0010011
const register_opcode = 0b0110011

format r_type(funct7, rs2, rs1, funct3, rd, opcode)
  [funct7:7 rs2:5 rs1:5 funct3:3 rd:5 opcode:7]

format i_type(value, rs1, funct3, rd, opcode)
  [value:s12 rs1:5 funct3:3 rd:5 opcode:7]

format s_type(rs2, at, funct3, opcode)
  [(at.offset >> 5):s7 rs2:5 at.base:5 funct3:3 at.offset[4:0] opcode:7]

format b_type(distance, rs2, rs1, funct3)
  [(distance >> 12):s1 distance[10:5] rs2:5 rs1:5 funct3:3 distance[4:1] distance[11] 1100011]

format j_type(distance, rd)
  [(distance >> 20):s1 distance[10:1] distance[11] distance[19:12] rd:5 1101111]

format lui(value, rd)
  [value:s20 rd:5 0110111]

format auipc(value, rd)
  [value:s20 rd:5 0010111]

format jalr(offset, rs1, rd)
  i_type(offset, rs1, 0, rd, 0b1100111)
