; Greets, and prints some Fibonacci numbers:  frazil run examples/hello.ll
; The module names no target, so it compiles for any.

@greeting = private constant [19 x i8] c"Hello from Frazil!\00"
@format = private constant [20 x i8] c"fibonacci(%d) = %d\0A\00"

declare i32 @puts(ptr)
declare i32 @printf(ptr, ...)

define i32 @fibonacci(i32 %n) {
entry:
  br label %loop
loop:
  %index = phi i32 [ 0, %entry ], [ %next, %loop ]
  %current = phi i32 [ 0, %entry ], [ %following, %loop ]
  %following = phi i32 [ 1, %entry ], [ %sum, %loop ]
  %sum = add i32 %current, %following
  %next = add i32 %index, 1
  %more = icmp ult i32 %index, %n
  br i1 %more, label %loop, label %done
done:
  ret i32 %current
}

define i32 @main() {
entry:
  call i32 @puts(ptr @greeting)
  br label %loop
loop:
  %n = phi i32 [ 10, %entry ], [ %next, %loop ]
  %value = call i32 @fibonacci(i32 %n)
  call i32 (ptr, ...) @printf(ptr @format, i32 %n, i32 %value)
  %next = add i32 %n, 10
  %more = icmp ule i32 %next, 40
  br i1 %more, label %loop, label %done
done:
  ret i32 0
}
