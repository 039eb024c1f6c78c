; Odd vectors, some of which the C convention refuses, cross the calls of `fastcc` functions.
; targets: x86_64 i686 armv7a

@format = constant [10 x i8] c"%d %d %d\0A\00"

declare i32 @printf(ptr, ...)

define fastcc <3 x double> @doubles(<3 x double> %a) noinline {
  %turned = shufflevector <3 x double> %a, <3 x double> poison, <3 x i32> <i32 2, i32 0, i32 1>
  ret <3 x double> %turned
}

define fastcc <3 x i128> @wide(<3 x i128> %a) noinline {
  %sum = add <3 x i128> %a, %a
  ret <3 x i128> %sum
}

define fastcc <3 x fp128> @quads(<3 x fp128> %a) noinline {
  %turned = shufflevector <3 x fp128> %a, <3 x fp128> poison, <3 x i32> <i32 1, i32 2, i32 0>
  ret <3 x fp128> %turned
}

define void @show(<3 x i32> %lanes) {
  %first = extractelement <3 x i32> %lanes, i32 0
  %second = extractelement <3 x i32> %lanes, i32 1
  %third = extractelement <3 x i32> %lanes, i32 2
  call i32 (ptr, ...) @printf(ptr @format, i32 %first, i32 %second, i32 %third)
  ret void
}

define i32 @main() {
  %doubles = call fastcc <3 x double> @doubles(<3 x double> <double 1.0, double 2.0, double 3.0>)
  %whole = fptosi <3 x double> %doubles to <3 x i32>
  call void @show(<3 x i32> %whole)

  %given = shl <3 x i128> <i128 5, i128 7, i128 9>, splat (i128 62)
  %wide = call fastcc <3 x i128> @wide(<3 x i128> %given)
  %lowered = lshr <3 x i128> %wide, splat (i128 62)
  %narrow = trunc <3 x i128> %lowered to <3 x i32>
  call void @show(<3 x i32> %narrow)

  %bits = bitcast <3 x i128> %given to <3 x fp128>
  %quads = call fastcc <3 x fp128> @quads(<3 x fp128> %bits)
  %back = bitcast <3 x fp128> %quads to <3 x i128>
  %shifted = lshr <3 x i128> %back, splat (i128 62)
  %low = trunc <3 x i128> %shifted to <3 x i32>
  call void @show(<3 x i32> %low)
  ret i32 0
}
