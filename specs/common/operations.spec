# The IR's operations. The IR's `Op` type and the spec checker both read this list.
#
# `T` and `S` stand for any type of the set named after `for`. `word` is the integer as wide as a pointer.
# A parameter of type `int` is not a value but a small attribute; an operation has at most one.
# The bits of a register above a narrow value are unknown, for `i1` too.

enum predicate { eq ne ult uge ugt ule slt sge sgt sle }
enum float_predicate { oeq = 1 ogt oge olt ole one ord uno ueq fugt fuge fult fule une }
enum ordering { relaxed acquire release acq_rel seq_cst }
enum tls_model { general_dynamic initial_exec local_exec }

# Constants belong to no block. They are made again wherever they are needed.

## An integer of at most 64 bits, held sign-extended.
op const() -> T for T: integer is constant
## The bits of a float of at most 64 bits.
op fconst() -> T for T: float is constant
## A value of more than 64 bits, held in the function's word pool.
op wide_const() -> T for T: any is constant
## Any bits at all.
op undef() -> T for T: any is constant builtin
## The address of a symbol, plus an offset.
op symbol() -> word is constant
## The address of this thread's copy of a symbol.
op tls_symbol() -> word is constant
## The address of a stack slot, plus an offset.
op slot() -> word is constant
## The address of a block of this function.
op block_address() -> word is constant builtin
## A constant whose value must not appear in the code. Only the selector makes these.
op concealed() -> T for T: any is constant builtin

## A parameter of the function. The parameters open the entry block, in order.
op param() -> T for T: any is builtin
## The value that the edge just taken supplies. Phis open their block.
op phi(...) -> T for T: any is builtin
## A later result of the instruction that it follows: result `n` of value `v` is value `v + n`.
op result() -> T for T: any is builtin
## A value that a machine instruction defines. Only the selector makes these.
op machine() -> T for T: any is builtin
## Its operand, unchanged.
op copy(a: T) -> T for T: any
## `a` if the condition holds, else `b`.
op select(condition: i1, a: T, b: T) -> T for T: any

## Wrapping addition.
op add(a: T, b: T) -> T for T: integer is commutative
## Wrapping subtraction.
op sub(a: T, b: T) -> T for T: integer
## Wrapping multiplication.
op mul(a: T, b: T) -> T for T: integer is commutative
## The upper half of the unsigned product.
op umul_high(a: T, b: T) -> T for T: integer is commutative
## The upper half of the signed product.
op smul_high(a: T, b: T) -> T for T: integer is commutative
## Unsigned division. `exact` is 1 if there is no remainder.
op udiv(a: T, b: T, exact: int) -> T for T: integer
## Signed division. `exact` is 1 if there is no remainder.
op sdiv(a: T, b: T, exact: int) -> T for T: integer
## Unsigned remainder.
op urem(a: T, b: T) -> T for T: integer
## Signed remainder.
op srem(a: T, b: T) -> T for T: integer
## Bitwise and.
op and(a: T, b: T) -> T for T: integer is commutative
## Bitwise or.
op or(a: T, b: T) -> T for T: integer is commutative
## Bitwise exclusive or.
op xor(a: T, b: T) -> T for T: integer is commutative
## Shift left. As with every shift, an amount of the type's width or more gives any value.
op shl(a: T, amount: T) -> T for T: integer
## Shift right, filling with zeros.
op lshr(a: T, amount: T) -> T for T: integer
## Shift right, filling with the sign.
op ashr(a: T, amount: T) -> T for T: integer
## The upper half of `high:low` shifted left by the amount modulo the width.
op fshl(high: T, low: T, amount: T) -> T for T: integer
## The lower half of `high:low` shifted right by the amount modulo the width.
op fshr(high: T, low: T, amount: T) -> T for T: integer
## Signed minimum.
op smin(a: T, b: T) -> T for T: integer is commutative
## Signed maximum.
op smax(a: T, b: T) -> T for T: integer is commutative
## Unsigned minimum.
op umin(a: T, b: T) -> T for T: integer is commutative
## Unsigned maximum.
op umax(a: T, b: T) -> T for T: integer is commutative
## Wrapping absolute value.
op abs(a: T) -> T for T: integer
## The number of leading zeros. `nonzero` is 1 if the operand is never zero.
op ctlz(a: T, nonzero: int) -> T for T: integer
## The number of trailing zeros. `nonzero` is 1 if the operand is never zero.
op cttz(a: T, nonzero: int) -> T for T: integer
## The number of set bits.
op ctpop(a: T) -> T for T: integer
## The bytes in reverse order.
op bswap(a: T) -> T for T: integer
## The bits in reverse order.
op bitreverse(a: T) -> T for T: integer
## Unsigned saturating addition.
op uadd_sat(a: T, b: T) -> T for T: integer is commutative
## Signed saturating addition.
op sadd_sat(a: T, b: T) -> T for T: integer is commutative
## Unsigned saturating subtraction.
op usub_sat(a: T, b: T) -> T for T: integer
## Signed saturating subtraction.
op ssub_sat(a: T, b: T) -> T for T: integer
## Whether the unsigned sum wraps.
op uadd_overflows(a: T, b: T) -> i1 for T: integer is commutative
## Whether the signed sum wraps.
op sadd_overflows(a: T, b: T) -> i1 for T: integer is commutative
## Whether the signed difference wraps.
op ssub_overflows(a: T, b: T) -> i1 for T: integer
## Whether the unsigned product wraps.
op umul_overflows(a: T, b: T) -> i1 for T: integer is commutative
## Whether the signed product wraps.
op smul_overflows(a: T, b: T) -> i1 for T: integer is commutative
## Compares integers by a `predicate`.
op icmp(predicate: int, a: T, b: T) -> i1 for T: integer

# Double words, as the legalizer leaves them: each is two words, the lower first.

## Double-word addition.
op add_wide(a_low: word, a_high: word, b_low: word, b_high: word) -> (word, word)
## Double-word subtraction.
op sub_wide(a_low: word, a_high: word, b_low: word, b_high: word) -> (word, word)
## The whole unsigned product of two words.
op umul_wide(a: word, b: word) -> (word, word) is commutative
## The whole signed product of two words.
op smul_wide(a: word, b: word) -> (word, word) is commutative
## Double-word unsigned division.
op udiv_wide(a_low: word, a_high: word, b_low: word, b_high: word) -> (word, word)
## Double-word signed division.
op sdiv_wide(a_low: word, a_high: word, b_low: word, b_high: word) -> (word, word)
## Double-word unsigned remainder.
op urem_wide(a_low: word, a_high: word, b_low: word, b_high: word) -> (word, word)
## Double-word signed remainder.
op srem_wide(a_low: word, a_high: word, b_low: word, b_high: word) -> (word, word)
## Double-word shift left.
op shl_wide(low: word, high: word, amount: word) -> (word, word)
## Double-word shift right, filling with zeros.
op lshr_wide(low: word, high: word, amount: word) -> (word, word)
## Double-word shift right, filling with the sign.
op ashr_wide(low: word, high: word, amount: word) -> (word, word)
## Compares double words by a `predicate` other than `eq` and `ne`.
op icmp_wide(predicate: int, a_low: word, a_high: word, b_low: word, b_high: word) -> i1
## A signed double word as a float.
op sitofp_wide(low: word, high: word) -> T for T: float
## An unsigned double word as a float.
op uitofp_wide(low: word, high: word) -> T for T: float
## A float as a signed double word.
op fptosi_wide(a: S) -> (word, word) for S: float
## A float as an unsigned double word.
op fptoui_wide(a: S) -> (word, word) for S: float

## Float addition.
op fadd(a: T, b: T) -> T for T: float is commutative
## Float subtraction.
op fsub(a: T, b: T) -> T for T: float
## Float multiplication.
op fmul(a: T, b: T) -> T for T: float is commutative
## Float division.
op fdiv(a: T, b: T) -> T for T: float
## C's `fmod`.
op frem(a: T, b: T) -> T for T: float
## `a * b + c`, rounded once.
op fma(a: T, b: T, c: T) -> T for T: float
## The operand with its sign flipped.
op fneg(a: T) -> T for T: float
## The operand with its sign cleared.
op fabs(a: T) -> T for T: float
## `a` with the sign of `b`.
op copysign(a: T, b: T) -> T for T: float
## Square root.
op sqrt(a: T) -> T for T: float
## Rounds down.
op floor(a: T) -> T for T: float
## Rounds up.
op ceil(a: T) -> T for T: float
## Rounds toward zero.
op ftrunc(a: T) -> T for T: float
## Rounds in the current mode.
op rint(a: T) -> T for T: float
## C's `fmin`.
op fmin(a: T, b: T) -> T for T: float
## C's `fmax`.
op fmax(a: T, b: T) -> T for T: float
## Compares floats by a `float_predicate`.
op fcmp(predicate: int, a: T, b: T) -> i1 for T: float

## Widens an integer with zeros.
op zext(a: S) -> T for T: integer, S: integer is widening
## Widens an integer with its sign.
op sext(a: S) -> T for T: integer, S: integer is widening
## Widens an integer with any bits.
op anyext(a: S) -> T for T: integer, S: integer is widening
## The lower bits of an integer.
op trunc(a: S) -> T for T: integer, S: integer is narrowing
## Widens a float.
op fpext(a: S) -> T for T: float, S: float is widening
## Narrows a float.
op fptrunc(a: S) -> T for T: float, S: float is narrowing
## A float as a signed integer, rounded toward zero.
op fptosi(a: S) -> T for T: integer, S: float
## A float as an unsigned integer, rounded toward zero.
op fptoui(a: S) -> T for T: integer, S: float
## A signed integer as a float.
op sitofp(a: S) -> T for T: float, S: integer
## An unsigned integer as a float.
op uitofp(a: S) -> T for T: float, S: integer
## The same bits as another type of the same size.
op bitcast(a: S) -> T for T: scalar, S: scalar is same_size
## A float twice as wide as a word, from its two words.
op join_float(low: word, high: word) -> T for T: double_float
## The two words of a float twice as wide as a word.
op split_float(a: S) -> (word, word) for S: double_float

## A vector of its operands, one for each lane.
op build_vector(...) -> T for T: vector is builtin
## One lane of a vector.
op extract_lane(vector: S, index: word) -> T for T: scalar, S: vector is builtin
## A vector with one lane replaced.
op insert_lane(vector: T, lane: S, index: word) -> T for T: vector, S: scalar is builtin
## Lanes of two vectors, picked by the operands that follow them: each an `i32` constant or `undef`.
op shuffle(...) -> T for T: vector is builtin

## Reads memory. `align` is the base-2 logarithm of the address's known alignment, here and below.
op load(address: word, align: int) -> T for T: any is reading
## Reads memory, exactly once and in order.
op volatile_load(address: word, align: int) -> T for T: any is effectful
## Writes memory, exactly once and in order.
op store(address: word, value: S, align: int) for S: any is effectful
## Copies bytes between ranges that are equal or do not overlap.
op memcpy(to: word, from: word, size: word, align: int) is effectful builtin
## Copies bytes between ranges that may overlap.
op memmove(to: word, from: word, size: word, align: int) is effectful builtin
## Fills memory with a byte.
op memset(to: word, byte: i8, size: word, align: int) is effectful builtin
## A hint that memory will be used. Bits 0 and 1 of `hint` are the locality; bit 2 is set for a write.
op prefetch(address: word, hint: int) is effectful

## An atomic read, with an `ordering`.
op atomic_load(address: word, ordering: int) -> T for T: bytes is effectful
## An atomic write.
op atomic_store(address: word, value: S, ordering: int) for S: bytes is effectful
## Atomically replaces a value, and gives the old one.
op atomic_swap(address: word, value: T, ordering: int) -> T for T: bytes is effectful
## Atomically adds, and gives the old value.
op atomic_add(address: word, value: T, ordering: int) -> T for T: bytes is effectful
## Atomic bitwise and, giving the old value.
op atomic_and(address: word, value: T, ordering: int) -> T for T: bytes is effectful
## Atomic bitwise or, giving the old value.
op atomic_or(address: word, value: T, ordering: int) -> T for T: bytes is effectful
## Atomic bitwise exclusive or, giving the old value.
op atomic_xor(address: word, value: T, ordering: int) -> T for T: bytes is effectful
## Atomically stores `new` if memory holds `expected`. Gives the old value, and never fails spuriously.
op cmpxchg(address: word, expected: T, new: T, ordering: int) -> T for T: bytes is effectful
## `cmpxchg` of a double word.
op cmpxchg_wide(address: word, expected_low: word, expected_high: word, low: word, high: word, ordering: int) -> (word, word) is effectful
## `atomic_load` of a double word.
op atomic_load_wide(address: word, ordering: int) -> (word, word) is effectful
## Orders memory accesses. With `relaxed` it binds the compiler only.
op fence(ordering: int) is effectful

## Calls its first operand with the others. The function's call table says how.
op call(...) -> T for T: any is effectful builtin
## Inline assembly. The function's assembly table holds its text and constraints.
op inline_asm(...) -> T for T: any is effectful builtin
## The exception that unwound to this block, and the selector of the clause that stopped it. It follows the phis.
op landing_pad() -> (word, word) is builtin
## Goes on unwinding, and does not return.
op resume(exception: word) is effectful builtin
## An intrinsic of the target. The function's table of intrinsics names it.
op intrinsic(...) -> T for T: any is builtin
## The same for one that touches memory or the processor's state, or is not looked up yet.
op effectful_intrinsic(...) -> T for T: any is effectful builtin
## Takes `size` bytes from the stack.
op dynamic_alloca(size: word, align: int) -> word is effectful builtin
## The stack pointer, to be restored later.
op stack_save() -> word is effectful builtin
## Frees what `dynamic_alloca` took since a `stack_save`.
op stack_restore(saved: word) is effectful builtin
## The contents of a slot matter from here on.
op lifetime_start(slot: word) is builtin
## The contents of a slot no longer matter.
op lifetime_end(slot: word) is builtin
## Sets up a `va_list`.
op va_start(list: word) is effectful builtin
## Steps a `va_list` past an argument of a constant `size`, 4 or 8, and gives its address.
op next_argument(list: word, size: word, is_float: int) -> word is effectful optional
## Copies a `va_list`.
op va_copy(to: word, from: word) is effectful
## This function's frame pointer.
op frame_address() -> word is builtin
## The frame pointer of a frame's caller.
op caller_frame(frame: word) -> word is reading
## Where the function with this frame pointer will return to.
op return_address(frame: word) -> word is reading
## The address that thread-local storage is found from.
op thread_pointer() -> word
## The lower and the upper 32 bits of a count of processor cycles.
op cycle_count() -> (word, word) is effectful
## The stack protector's secret. `variable` is where it is, unless the target keeps it with the thread.
op stack_guard(variable: word) -> word is effectful
## Stops the program.
op trap() is effectful
## Stops in the debugger.
op debug_trap() is effectful

# The selector makes these for paired divisions, and for the parts of calls and frames that differ between targets.

## The unsigned quotient and remainder.
op udivrem(a: T, b: T) -> (T, T) for T: integer
## The signed quotient and remainder.
op sdivrem(a: T, b: T) -> (T, T) for T: integer
## The call instruction. The core adds the arguments, the results and the clobbers. `untracked` is 1 if the callee may lack a `branch_mark` that the processor would ask for.
op call_to(callee: word, untracked: int) is effectful
## The jump of a tail call. The core puts the epilogue before it.
op jump_to(callee: word) is effectful
## The return instruction, which also frees a constant number of bytes of arguments.
op return_to_caller(freed: word) is effectful
## Copies bytes between ranges that do not overlap, without a call.
op copy_bytes(to: word, from: word, size: word) is effectful
## Pushes an integer argument, under a convention that `pushes_arguments`.
op push_argument(value: S) for S: integer is effectful optional
## Lowers the stack pointer by `bytes`, and touches the stack at each constant `interval` on the way and at the end.
op probe_stack(bytes: word, interval: word) is effectful optional
## The address of the global offset table. It is computed once, on entry.
op got_base() -> word is optional
## Hands back one of a convention's `stacked_results`.
op push_result(value: S) for S: any is effectful optional
## Takes one of a convention's `stacked_results`.
op pop_result() -> T for T: any is effectful optional
## Puts a vector above the 128 bits of a register, to cross a call. Moves, spills and constants must leave it there.
op set_upper_half(half: S, register: int) for S: vector is effectful optional
## What has crossed a call above the 128 bits of a register. Taking it changes no such half.
op upper_half(register: int) -> T for T: vector is effectful optional
## Says that no register's upper half is wanted any longer.
op drop_upper_halves() is effectful optional
## Fills a `va_list` from where the unnamed arguments are: among the saved registers, the first integer and the first float being at the given offsets, and on the stack.
op fill_va_list(list: word, saved: word, integers: i32, floats: i32, stack: word) is effectful

# Terminators. The block lists the successors.

## Goes to the only successor.
op jump() is terminator builtin
## Goes to the first successor if the condition holds, else to the second.
op branch(condition: i1) is terminator
## Goes to successor `n` if operand 0 equals the constant operand `n`, else to successor 0.
op switch(...) is terminator builtin
## Goes to the successor at `index`, which is in range.
op jump_table(index: word) is terminator builtin
## Goes to the successor whose `block_address` is given. `untracked` is as for `call_to`.
op indirect_branch(address: word, untracked: int) is terminator
## Goes to the first successor if the block's last call returns, and to the second, a landing pad, if it unwinds.
op invoke() is terminator builtin
## Returns its operands.
op return(...) is terminator builtin
## Is never reached.
op unreachable() is terminator builtin
