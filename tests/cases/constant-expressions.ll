; Constant expressions in initialisers and operands, aliases with offsets, and names that need quotes.
%record = type { i8, i32, [4 x i16] }

@format = private unnamed_addr constant [4 x i8] c"%d\0A\00"
@records = internal global [2 x %record] [%record { i8 1, i32 2, [4 x i16] [i16 3, i16 4, i16 5, i16 6] }, %record { i8 7, i32 8, [4 x i16] [i16 9, i16 10, i16 11, i16 12] }]
@field = global ptr getelementptr ([2 x %record], ptr @records, i32 0, i32 1, i32 2, i32 3)
@before = global ptr getelementptr (i8, ptr @records, i32 -4)
@size = global i32 ptrtoint (ptr getelementptr (%record, ptr null, i32 1) to i32)
@number = global ptr inttoptr (i32 1234 to ptr)
@relative = internal constant [1 x i32] [i32 trunc (i64 sub (i64 ptrtoint (ptr @records to i64), i64 ptrtoint (ptr @relative to i64)) to i32)]
@second = internal alias %record, getelementptr (%record, ptr @records, i32 1)
@again = alias %record, ptr @second
@"a name with: marks#" = global i32 13
@0 = private global i32 14
@rax = global i32 15
@empty = global {} zeroinitializer

declare i32 @printf(ptr, ...)
declare ptr @llvm.load.relative.i32(ptr, i32)

define internal void @"show it"(i32 %n) noinline {
  call i32 (ptr, ...) @printf(ptr @format, i32 %n)
  ret void
}

define internal void @show_byte(ptr %place) noinline {
  %byte = load i8, ptr %place
  %n = zext i8 %byte to i32
  call void @"show it"(i32 %n)
  ret void
}

define i32 @main(i32 %count) {
entry:
  %field = load ptr, ptr @field
  call void @show_byte(ptr %field)
  %before = load ptr, ptr @before
  %after = getelementptr i8, ptr %before, i8 8
  call void @show_byte(ptr %after)
  call void @show_byte(ptr @size)
  call void @show_byte(ptr @number)
  %related = call ptr @llvm.load.relative.i32(ptr @relative, i32 0)
  call void @show_byte(ptr %related)
  call void @show_byte(ptr getelementptr (%record, ptr @again, i32 0, i32 1))
  call void @show_byte(ptr @"a name with: marks#")
  call void @show_byte(ptr @0)
  call void @show_byte(ptr @rax)
  call void @show_byte(ptr inttoptr (i64 add (i64 ptrtoint (ptr @records to i64), i64 8) to ptr))
  call void @"show it"(i32 sub (i32 ptrtoint (ptr @second to i32), i32 ptrtoint (ptr @records to i32)))
  %alone = icmp eq i32 %count, 1
  br i1 %alone, label %join, label %other
other:
  br label %join
join:
  %place = phi ptr [ getelementptr (i8, ptr @records, i32 10), %entry ], [ @empty, %other ]
  call void @show_byte(ptr %place)
  ret i32 0
}
