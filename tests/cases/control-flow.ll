; Graphs that a C compiler seldom leaves: blocks out of order, unreachable cycles, doubled edges, conditions used far away.
@format = private constant [4 x i8] c"%d\0A\00"

declare i32 @printf(ptr, ...)

define i32 @out_of_order(i32 %n) noinline {
entry:
  br label %define
use:
  %result = phi i32 [ %sum, %middle ], [ %self, %dead ]
  ret i32 %result
dead:
  %self = add i32 %self, 1
  %walk = getelementptr i8, ptr %walk, i32 4
  %again = load i1, ptr %walk
  br i1 %again, label %dead, label %use
middle:
  %sum = add i32 %product, 1
  br label %use
define:
  %product = mul i32 %n, 3
  br label %middle
}

define i32 @doubled_edges(i32 %n) noinline {
entry:
  %small = icmp ult i32 %n, 2
  br i1 %small, label %both, label %both
both:
  %m = phi i32 [ %n, %entry ], [ %n, %entry ]
  switch i32 %m, label %join [ i32 1, label %join  i32 2, label %other  i32 3, label %join  i32 4, label %other ]
other:
  %k = phi i32 [ 50, %both ], [ 50, %both ]
  switch i1 %small, label %constant []
constant:
  br i1 true, label %join, label %never
never:
  unreachable
join:
  %result = phi i32 [ %m, %both ], [ %m, %both ], [ %m, %both ], [ %k, %constant ]
  ret i32 %result
}

; The comparison is used after other flags were set, after a call, in a later block and around a loop.
define i32 @far_condition(i32 %n) noinline {
entry:
  %less = icmp slt i32 %n, 3
  %sum = add i32 %n, 100
  %early = select i1 %less, i32 0, i32 %sum
  call i32 (ptr, ...) @printf(ptr @format, i32 %early)
  br label %loop
loop:
  %flag = phi i1 [ %less, %entry ], [ %flipped, %loop ]
  %old = phi i32 [ undef, %entry ], [ %i, %loop ]
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %next = add i32 %i, 1
  %more = icmp sle i32 %i, %n
  %flipped = xor i1 %flag, %more
  br i1 %more, label %loop, label %after
after:
  %wide = sext i1 %flag to i32
  %mixed = xor i32 %wide, %old
  br i1 %less, label %yes, label %no
yes:
  ret i32 %mixed
no:
  %last = select i1 %more, i32 -1, i32 %next
  ret i32 %last
}

define internal fastcc i32 @fast(i32 %a, i8 signext %b, i1 zeroext %c, i64 %d, float %e, i32 %f, i32 %g, i32 %h, i32 %i) noinline {
  %wide = sext i8 %b to i32
  %narrow = trunc i64 %d to i32
  %whole = fptosi float %e to i32
  %chosen = select i1 %c, i32 %wide, i32 %narrow
  %product = mul i32 %chosen, %i
  %sum = add i32 %product, %whole
  %result = sub i32 %sum, %a
  ret i32 %result
}

define i32 @main() {
entry:
  br label %loop
loop:
  %n = phi i32 [ 0, %entry ], [ %next, %loop ]
  %a = call i32 @out_of_order(i32 %n)
  %b = call i32 @doubled_edges(i32 %n)
  %c = call i32 @far_condition(i32 %n)
  %odd = trunc i32 %n to i1
  %d = call fastcc i32 @fast(i32 %a, i8 signext -3, i1 zeroext %odd, i64 4294967301, float 7.5, i32 0, i32 0, i32 0, i32 %b)
  call i32 (ptr, ...) @printf(ptr @format, i32 %c)
  call i32 (ptr, ...) @printf(ptr @format, i32 %d)
  %next = add i32 %n, 1
  %more = icmp ult i32 %next, 6
  br i1 %more, label %loop, label %done
done:
  ret i32 0
}
