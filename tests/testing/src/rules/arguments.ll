; Takes `count` times an `i32`, a `double` and an `i64`, and weighs them.
define i64 @next_arguments(i32 %count, ...) {
entry:
  %list = alloca [4 x i64]
  call void @llvm.va_start.p0(ptr %list)
  br label %loop
loop:
  %left = phi i32 [%count, %entry], [%next, %loop]
  %before = phi i64 [0, %entry], [%sum, %loop]
  %narrow = va_arg ptr %list, i32
  %float = va_arg ptr %list, double
  %wide = va_arg ptr %list, i64
  %whole = fptosi double %float to i32
  %0 = sub i32 %narrow, %whole
  %1 = sext i32 %0 to i64
  %2 = add i64 %1, %wide
  %3 = shl i64 %before, 1
  %sum = add i64 %2, %3
  %next = sub i32 %left, 1
  %is_last = icmp eq i32 %next, 0
  br i1 %is_last, label %done, label %loop
done:
  ret i64 %sum
}
