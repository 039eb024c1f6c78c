; Atomic accesses that are misaligned, or wider than two words.

@memory = global [80 x i8] zeroinitializer, align 32
@format = constant [16 x i8] c"%llx %llx %llx\0A\00"

declare i32 @printf(ptr, ...)

define i32 @main() {
  %odd = getelementptr i8, ptr @memory, i32 33
  store atomic i64 81985529216486895, ptr %odd seq_cst, align 1
  %added = atomicrmw add ptr %odd, i64 4294967297 monotonic, align 1
  %missed = cmpxchg ptr %odd, i64 5, i64 6 acquire acquire, align 1
  %found = extractvalue { i64, i1 } %missed, 0
  %swapped = cmpxchg ptr %odd, i64 %found, i64 7 seq_cst seq_cst, align 1
  %has_swapped = extractvalue { i64, i1 } %swapped, 1
  %flag = zext i1 %has_swapped to i64
  call i32 (ptr, ...) @printf(ptr @format, i64 %added, i64 %found, i64 %flag)

  atomicrmw fadd ptr %odd, float 1.5 seq_cst, align 1
  %short = atomicrmw xchg ptr %odd, i16 9 release, align 1
  %last = load atomic i64, ptr %odd acquire, align 1
  %widened = zext i16 %short to i64
  store atomic i256 -2, ptr @memory seq_cst, align 32
  atomicrmw add ptr @memory, i256 123456789012345678901234567890123456789012345678901234567890123 seq_cst, align 32
  %large = load atomic i256, ptr @memory seq_cst, align 32
  %shifted = lshr i256 %large, 160
  %part = trunc i256 %shifted to i64
  call i32 (ptr, ...) @printf(ptr @format, i64 %widened, i64 %last, i64 %part)
  ret i32 0
}
