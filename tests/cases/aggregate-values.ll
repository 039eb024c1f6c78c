; Aggregates as values: built, taken apart, loaded, stored, chosen, carried around a loop, passed and returned.
%inner = type { i8, [2 x i64], double }
%outer = type { i1, %inner, {}, <{ i8, i32 }>, i17 }

@format = private constant [26 x i8] c"%d %lld %lld %g %d %d %d\0A\00"
@start = global %outer { i1 true, %inner { i8 1, [2 x i64] [i64 2, i64 -3], double 4.5 }, {} zeroinitializer, <{ i8, i32 }> <{ i8 5, i32 6 }>, i17 -7 }

declare i32 @printf(ptr, ...)

define void @show(%outer %value) noinline {
  %flag = extractvalue %outer %value, 0
  %inner = extractvalue %outer %value, 1
  %first = extractvalue %inner %inner, 1, 0
  %second = extractvalue %outer %value, 1, 1, 1
  %real = extractvalue %inner %inner, 2
  %packed = extractvalue %outer %value, 3, 1
  %odd = extractvalue %outer %value, 4
  %byte = extractvalue %inner %inner, 0
  %flag32 = zext i1 %flag to i32
  %odd32 = sext i17 %odd to i32
  %byte32 = sext i8 %byte to i32
  call i32 (ptr, ...) @printf(ptr @format, i32 %flag32, i64 %first, i64 %second, double %real, i32 %packed, i32 %odd32, i32 %byte32)
  ret void
}

; Too large for the result registers.
define %outer @change(%outer %value, i64 %n) noinline {
  %first = extractvalue %outer %value, 1, 1, 0
  %moved = insertvalue %outer %value, i64 %first, 1, 1, 1
  %result = insertvalue %outer %moved, i64 %n, 1, 1, 0
  ret %outer %result
}

define { i64, double, i1 } @three(i64 %n) noinline {
  %partial = insertvalue { i64, double, i1 } { i64 poison, double 2.5, i1 undef }, i64 %n, 0
  %odd = trunc i64 %n to i1
  %result = insertvalue { i64, double, i1 } %partial, i1 %odd, 2
  ret { i64, double, i1 } %result
}

define <2 x float> @swap(<2 x float> %pair) noinline {
  %swapped = shufflevector <2 x float> %pair, <2 x float> poison, <2 x i32> <i32 1, i32 0>
  %sum = fadd <2 x float> %swapped, <float 1.0, float 2.0>
  ret <2 x float> %sum
}

define i32 @main() {
entry:
  %slot = alloca %outer
  %loaded = load %outer, ptr @start
  br label %loop
loop:
  %a = phi %outer [ %loaded, %entry ], [ %b, %loop ]
  %b = phi %outer [ zeroinitializer, %entry ], [ %changed, %loop ]
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %three = call { i64, double, i1 } @three(i64 %i)
  %n = extractvalue { i64, double, i1 } %three, 0
  %odd = extractvalue { i64, double, i1 } %three, 2
  %chosen = select i1 %odd, %outer %a, %outer %b
  %frozen = freeze %outer %chosen
  call void @show(%outer %frozen)
  %changed = call %outer @change(%outer %a, i64 %n)
  %next = add i64 %i, 1
  %more = icmp ult i64 %next, 5
  br i1 %more, label %loop, label %done
done:
  store %outer %changed, ptr %slot
  %field = getelementptr %outer, ptr %slot, i32 0, i32 1, i32 2
  %pair = call <2 x float> @swap(<2 x float> <float 10.0, float 20.0>)
  %lane = extractelement <2 x float> %pair, i32 0
  %real = fpext float %lane to double
  store double %real, ptr %field
  %stored = load %outer, ptr %slot
  call void @show(%outer %stored)
  ret i32 0
}
