; Up to four vectors in a structure take adjacent registers or none, also where each goes lane by lane. A callee that
; takes floats shows what comes first on the stack.
; targets: armv7a

%matrix = type { [4 x <4 x float>] }

@format = constant [4 x i8] c"%d\0A\00"

declare i32 @printf(ptr, ...)

define void @show_first_on_stack([4 x double], [4 x double], float %first) noinline {
  %number = fptosi float %first to i32
  call i32 (ptr, ...) @printf(ptr @format, i32 %number)
  ret void
}

define i32 @main() {
  %matrix = insertvalue %matrix zeroinitializer, <4 x float> <float 7.0, float 8.0, float 9.0, float 10.0>, 0, 0
  call void @show_first_on_stack(<4 x float> zeroinitializer, %matrix %matrix)
  ret i32 0
}
