; A variadic function returns its floats in integer registers, and a later word fills the gap that a double has left.
; targets: armv7a

%mixed = type { float, double, i16 }

@format = constant [10 x i8] c"%f %f %d\0A\00"

declare i32 @printf(ptr, ...)

define %mixed @make(i32 %unused, ...) noinline {
  ret %mixed { float 1.5, double 2.25, i16 7 }
}

define i32 @main() {
  %words = call { i32, i32, i64 } (i32, ...) @make(i32 0)
  %first = extractvalue { i32, i32, i64 } %words, 0
  %gap = extractvalue { i32, i32, i64 } %words, 1
  %pair = extractvalue { i32, i32, i64 } %words, 2
  %float = bitcast i32 %first to float
  %widened = fpext float %float to double
  %double = bitcast i64 %pair to double
  %short = and i32 %gap, 65535
  call i32 (ptr, ...) @printf(ptr @format, double %widened, double %double, i32 %short)
  ret i32 0
}
