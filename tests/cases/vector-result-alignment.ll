; The memory for a vector that no registers return is aligned as the vector is, however the stack lies.
; targets: x86_64 i686

@format = constant [4 x i8] c"%d\0A\00"
@callee = global ptr @show_misalignment

declare i32 @printf(ptr, ...)

define void @show_misalignment(ptr sret([64 x i8]) %place) {
  %address = ptrtoint ptr %place to i32
  %rest = and i32 %address, 63
  call i32 (ptr, ...) @printf(ptr @format, i32 %rest)
  ret void
}

define void @call() noinline {
  %callee = load volatile ptr, ptr @callee
  call <5 x i64> %callee()
  ret void
}

define i32 @main() {
entry:
  br label %deeper
deeper:
  %turn = phi i32 [ 0, %entry ], [ %next, %deeper ]
  %gap = alloca [16 x i8]
  store volatile i8 0, ptr %gap
  call void @call()
  %next = add i32 %turn, 1
  %again = icmp ult i32 %next, 4
  br i1 %again, label %deeper, label %done
done:
  ret i32 0
}
