# Branches, calls and frames. A label's reach counts from the start of the instruction.

inst JMP(target: label(-126..129))
  asm    "jmp {target}"
  bytes  EB [(target - 2):s8]
  grows  JMP_FAR
  serves jump

inst JMP_FAR(target: label(-0x7FFF_FFFB..0x7FFF_FFFF))
  asm    "jmp {target}"
  bytes  E9 [(target - 5):s32]

inst JCC(c: cc, target: label(-126..129))
  asm     "j{c} {target}"
  bytes   [0111 c:4] [(target - 2):s8]
  grows   JCC_FAR
  inverts c ^ 1
  select  branch(c)

inst JCC_FAR(c: cc, target: label(-0x7FFF_FFFA..0x7FFF_FFFF))
  asm     "j{c} {target}"
  bytes   0F [1000 c:4] [(target - 6):s32]

inst JMP_INDIRECT(target: gpr<word> | mem<word>)
  asm    "jmp{suffix(word)} *{target}"
  also   "jmp *{target}"
  bytes  plain(i32, 0xFE, 4, target)
  select indirect_branch(target)

inst CALL(callee: symbol)
  asm    "call{suffix(word)} {callee}@PLT"
  bytes  E8 plt(callee) 00 00 00 00
  calls

inst CALL_INDIRECT(callee: gpr<word> | mem<word>)
  asm    "call{suffix(word)} *{callee}"
  bytes  plain(i32, 0xFE, 2, callee)
  calls
  select call_to(callee)

inst TAIL_CALL(callee: symbol)
  asm    "jmp {callee}@PLT"
  bytes  E9 plt(callee) 00 00 00 00
  returns

inst TAIL_CALL_INDIRECT(callee: tail_call_gpr<word>)
  returns
  select jump_to(callee)
  sequence
    JMP_INDIRECT(callee)

inst CALL_GOT(got: gpr<i32>, callee: symbol) if word == i32
  asm    "calll *{callee}@GOT({got})"
  requires got != esp
  bytes  FF [10 010 got:3] got_call(callee) 00 00 00 00
  calls

## In position-independent 32-bit code the linker's stubs need `ebx`. A call through the table itself does not.
fn is_callable(s) = s.offset == 0 && (word == i64 || !pic || s.is_direct)

rule call_to(callee @ symbol()) if is_callable(callee) => CALL(callee)
rule call_to(callee @ symbol()) if word == i32 && callee.offset == 0 && pic && !callee.is_direct => CALL_GOT(got_base(), callee)
rule jump_to(callee @ symbol()) if is_callable(callee) => TAIL_CALL(callee)

inst RET()
  asm    "ret{suffix(word)}"
  bytes  C3
  returns

inst RET_FREEING(bytes: (1..0xFFFF)) if word == i32
  asm    "retl ${bytes}"
  bytes  C2 [bytes:16]
  returns
  select return_to_caller(bytes)

rule return_to_caller(_) => RET()

inst UD2()
  asm    "ud2"
  bytes  0F 0B
  select trap()

inst INT3()
  asm    "int3"
  bytes  CC
  select debug_trap()

inst RDTSC(out low: eax<word>, out high: edx<word>)
  asm    "rdtsc"
  bytes  0F 31

rule cycle_count() => RDTSC()

inst PUSH(src: gpr<word>)
  asm    "push{suffix(word)} {src}"
  bytes  rex(false, 0, src) [01010 src[2:0]]
  serves save: word

inst PUSH_ARGUMENT(src: gpr<i32> | mem<i32>) if word == i32
  asm    "pushl {src}"
  bytes  if src is memory { plain(i32, 0xFE, 6, src) } else { [01010 src:3] }
  pushes

inst PUSH_IMM(value: simm32) if word == i32
  asm    "pushl ${value}"
  bytes  if value in simm8 { 6A [value:s8] } else { 68 [value:s32] }
  pushes

inst PUSH_SYMBOL(s: symbol) if word == i32
  asm    "pushl ${s}"
  bytes  68 absolute(s) 00 00 00 00
  pushes

rule<t: narrow | i32> push_argument(a: t) if word == i32 => PUSH_ARGUMENT(a)
rule<t: narrow | i32> push_argument(const<t>(k)) if word == i32 => PUSH_IMM(k)
rule push_argument(s @ symbol<word>()) if word == i32 && !pic && s.is_direct => PUSH_SYMBOL(s)

inst POP(out dst: gpr<word>)
  asm    "pop{suffix(word)} {dst}"
  bytes  rex(false, 0, dst) [01011 dst[2:0]]
  serves restore: word

inst ADJUST_STACK(amount: (-0x7FFF_FFFF..0x7FFF_FFFF))
  writes flags
  serves adjust_stack
  sequence
    if amount < 0 { ALU_IMM<sub, word>(esp, -amount) } else { ALU_IMM<add, word>(esp, amount) }

inst ALIGN_STACK(alignment: (1..0x4000_0000))
  writes flags
  serves align_stack
  sequence
    ALU_IMM<and, word>(esp, -alignment)

inst PROBE_DOWN(inout bytes: gpr<word>, interval: (16..0x1_0000))
  writes flags
  select probe_stack(bytes, interval)
  sequence
    JMP(test)
    again:
    ALU_IMM<sub, word>(esp, interval); TEST<word>(bytes, [esp])
    test:
    ALU_IMM<sub, word>(bytes, interval); JCC(cc.a, again)
    ALU_IMM<add, word>(bytes, interval); ALU<sub, word>(esp, bytes); TEST<word>(bytes, [esp])

## Every register may hold an argument, so the counter's is put by on the stack.
inst PROBE_STACK(bytes: (0..0x7FFF_FF00), interval: (16..0x1_0000))
  writes flags
  serves probe_stack
  sequence
    if bytes == 0 { TEST<word>(eax, [esp]) } else {
      PUSH(eax); MOV_IMM(eax, bytes); PROBE_DOWN(eax, interval)
      MOV<word>(eax, [esp + bytes]); ALU_IMM<add, word>(esp, word.bytes)
    }

inst FAR_JUMP(target: int) if word == i64
  serves far_jump
  sequence
    MOV_IMM64(r11, target); JMP_INDIRECT(r11)

inst FAR_JUMP(target: simm32) if word == i32
  serves far_jump
  sequence
    PUSH_IMM(target); RET()

inst JUMP_THROUGH(place: int) if word == i64
  serves jump_through
  sequence
    MOV_IMM64(r11, place); JMP_INDIRECT([r11])

inst JUMP_THROUGH(place: simm32) if word == i32
  asm    "jmpl *{place}"
  bytes  FF 25 [place:s32]
  serves jump_through

rule caller_frame(frame) => load<word>(frame)
rule return_address(frame) => load<word>(add(frame, word.bytes))

format nop(size)
  if size == 2 || size == 6 || size == 9 { 66 }
  if size <= 2 { 90 } else if size == 3 { 0F 1F 00 } else if size == 4 { 0F 1F 40 00 } else if size <= 6 { 0F 1F 44 00 00 }
  else if size == 7 { 0F 1F 80 00 00 00 00 } else { 0F 1F 84 00 00 00 00 00 }

inst PADDING(size: (1..15))
  asm    ".nops {size}, 9"
  bytes  if size > 9 { nop(9) nop(size - 9) } else { nop(size) }
  serves pad
