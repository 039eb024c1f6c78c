; targets: x86_64 i686
; A variadic `musttail` call passes on the unnamed arguments, as C++'s thunks do, even after other calls.

@format = constant [82 x i8] c"..%d %d %d %d %d %d %d %lld %.0f %.0f %.0f %.0f %.0f %.0f %.0f %.0f %.0f %.0f %s\0A\00"
@word = constant [5 x i8] c"word\00"
@noise = constant [22 x i8] c"%d %d %d %d %d %f %f\0A\00"
@target = global ptr @printf

declare i32 @printf(ptr, ...)

define i32 @thunk(ptr %this, ...) {
  %adjusted = getelementptr i8, ptr %this, i32 1
  %callee = load ptr, ptr @target
  %1 = musttail call i32 (ptr, ...) %callee(ptr %adjusted, ...)
  ret i32 %1
}

define i32 @noisy_thunk(ptr %this, ...) {
entry:
  %first = load i8, ptr %this
  %is_dot = icmp eq i8 %first, 46
  br i1 %is_dot, label %noisy, label %leave
noisy:
  call i32 (ptr, ...) @printf(ptr @noise, i32 -1, i32 -2, i32 -3, i32 -4, i32 -5, double 0.5, double 0.25)
  br label %leave
leave:
  %adjusted = getelementptr i8, ptr %this, i32 1
  %result = musttail call i32 (ptr, ...) @thunk(ptr %adjusted, ...)
  ret i32 %result
}

define i32 @main() {
  call i32 (ptr, ...) @noisy_thunk(ptr @format, i32 1, i32 2, i32 3, i32 4, i32 5, i32 6, i32 7, i64 80000000000, double 1.0, double 2.0, double 3.0, double 4.0, double 5.0, double 6.0, double 7.0, double 8.0, double 9.0, double 10.0, ptr @word)
  ret i32 0
}
