; An i128 on the stack starts at a multiple of 16 bytes. A callee that takes words shows where it lies.
; targets: i686

@format = constant [4 x i8] c"%d\0A\00"

declare i32 @printf(ptr, ...)

define void @show_fifth(i32, i32, i32, i32, i32 %fifth) noinline {
  call i32 (ptr, ...) @printf(ptr @format, i32 %fifth)
  ret void
}

define i32 @main() {
  call void @show_fifth(i32 1, i128 7)
  ret i32 0
}
