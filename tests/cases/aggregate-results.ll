; An aggregate that no registers return lies in memory as it would be stored. To show that, each function here is
; called as one that takes the memory as `sret`, which is the same to the convention.
; targets: x86_64 i686 armv7a

%natural = type { i8, double, i32, i32, i32, i32 }
%wide = type { i8, i128, i64, i64 }
%nested = type { { i64, i8 }, i8, i64, i64, i64 }
%packed = type <{ i8, i64, double, i64, i64, i16 }>
%vectors = type { i32, <5 x i64>, i8, <4 x i32>, i8 }

@format = constant [4 x i8] c"%x\0A\00"
@source = global [256 x i8] zeroinitializer, align 64
@result = global [256 x i8] zeroinitializer, align 64
@members = global [256 x i8] zeroinitializer, align 64

declare i32 @printf(ptr, ...)

; Prints a checksum of @members, and numbers the bytes of @source.
define void @show() noinline {
entry:
  br label %next
next:
  %at = phi i32 [ 0, %entry ], [ %after, %next ]
  %sum = phi i32 [ 0, %entry ], [ %added, %next ]
  %member = getelementptr i8, ptr @members, i32 %at
  %byte = load i8, ptr %member
  %word = zext i8 %byte to i32
  %scaled = mul i32 %sum, 31
  %added = add i32 %scaled, %word
  %place = getelementptr i8, ptr @source, i32 %at
  %number = trunc i32 %at to i8
  store i8 %number, ptr %place
  %after = add i32 %at, 1
  %more = icmp ult i32 %after, 256
  br i1 %more, label %next, label %done
done:
  call i32 (ptr, ...) @printf(ptr @format, i32 %added)
  ret void
}

define %natural @get_natural() noinline {
  %value = load %natural, ptr @source
  ret %natural %value
}

define %wide @get_wide() noinline {
  %value = load %wide, ptr @source
  ret %wide %value
}

define %nested @get_nested() noinline {
  %value = load %nested, ptr @source
  ret %nested %value
}

define %packed @get_packed() noinline {
  %value = load %packed, ptr @source
  ret %packed %value
}

define %vectors @get_vectors() noinline {
  %value = load %vectors, ptr @source
  ret %vectors %value
}

define i32 @main() {
  call void @show()
  call void @get_natural(ptr sret(%natural) @result)
  %natural.stored = load %natural, ptr @result
  store %natural %natural.stored, ptr @members
  call void @show()
  %natural.returned = call %natural @get_natural()
  store %natural %natural.returned, ptr @members
  call void @show()
  call void @get_wide(ptr sret(%wide) @result)
  %wide.stored = load %wide, ptr @result
  store %wide %wide.stored, ptr @members
  call void @show()
  %wide.returned = call %wide @get_wide()
  store %wide %wide.returned, ptr @members
  call void @show()
  call void @get_nested(ptr sret(%nested) @result)
  %nested.stored = load %nested, ptr @result
  store %nested %nested.stored, ptr @members
  call void @show()
  %nested.returned = call %nested @get_nested()
  store %nested %nested.returned, ptr @members
  call void @show()
  call void @get_packed(ptr sret(%packed) @result)
  %packed.stored = load %packed, ptr @result
  store %packed %packed.stored, ptr @members
  call void @show()
  %packed.returned = call %packed @get_packed()
  store %packed %packed.returned, ptr @members
  call void @show()
  call void @get_vectors(ptr sret(%vectors) @result)
  %vectors.stored = load %vectors, ptr @result
  store %vectors %vectors.stored, ptr @members
  call void @show()
  %vectors.returned = call %vectors @get_vectors()
  store %vectors %vectors.returned, ptr @members
  call void @show()
  ret i32 0
}
