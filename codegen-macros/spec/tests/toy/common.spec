# A few operations, in place of specs/common.

op const() -> T for T: integer is constant
op symbol() -> word is constant
op add(a: T, b: T) -> T for T: integer is commutative
op sub(a: T, b: T) -> T for T: integer
op xor(a: T, b: T) -> T for T: integer is commutative
op negate(a: T) -> T for T: integer
op select(condition: i1, a: T, b: T) -> T for T: integer is optional
op load(address: word) -> T for T: bytes is reading
op store(address: word, value: S) for S: bytes is effectful
op fadd(a: T, b: T) -> T for T: float is commutative

const integers = i1 | i8 | i32

expand integers negate(a) => sub(0, a)
