; Two indirect branches share targets that do nothing, and must still tell them apart.

@format = private constant [7 x i8] c"%d %d\0A\00"
@labels = internal constant [4 x ptr] [
  ptr blockaddress(@walk, %join), ptr blockaddress(@walk, %empty), ptr blockaddress(@walk, %again), ptr blockaddress(@walk, %never)
]

declare i32 @printf(ptr, ...)

define internal i32 @walk(i32 %index, i1 %detour) noinline {
entry:
  %place = getelementptr ptr, ptr @labels, i32 %index
  %label = load volatile ptr, ptr %place
  br i1 %detour, label %first, label %second
first:
  indirectbr ptr %label, [label %never, label %join, label %empty, label %again]
second:
  indirectbr ptr %label, [label %never, label %join, label %empty, label %again]
never:
  unreachable
empty:
  %way = phi i32 [ 10, %first ], [ 20, %second ]
  br label %join
join:
  %result = phi i32 [ 1, %first ], [ 2, %second ], [ %way, %empty ], [ 30, %again ]
  ret i32 %result
again:
  indirectbr ptr blockaddress(@walk, %join), [label %join]
}

; The block of the branch with one target is empty, so its edge would start where it does.
define internal i32 @single(i1 %detour) noinline {
  %label = select i1 %detour, ptr blockaddress(@single, %only), ptr blockaddress(@single, %end)
  br label %start
only:
  indirectbr ptr blockaddress(@single, %end), [label %end]
start:
  indirectbr ptr %label, [label %end, label %only]
end:
  %result = phi i32 [ 1, %start ], [ 2, %only ]
  ret i32 %result
}

define i32 @main() {
entry:
  br label %loop
loop:
  %round = phi i32 [ 0, %entry ], [ %next, %loop ]
  %index = lshr i32 %round, 1
  %detour = trunc i32 %round to i1
  %walked = call i32 @walk(i32 %index, i1 %detour)
  %single = call i32 @single(i1 %detour)
  call i32 (ptr, ...) @printf(ptr @format, i32 %walked, i32 %single)
  %next = add i32 %round, 1
  %more = icmp ult i32 %next, 6
  br i1 %more, label %loop, label %done
done:
  ret i32 0
}
