; Slots that share names, within a function and between two, and names that no assembler takes.
declare void @use(ptr, ptr)

define i32 @sum(i32 %limit, ptr %flag) nounwind {
entry:
  %count = alloca [2 x i32]
  br label %loop
loop:
  %total = phi i32 [0, %entry], [%next, %loop]
  call void @use(ptr %count, ptr null)
  %second = getelementptr i32, ptr %count, i32 1
  %step = load i32, ptr %second
  %next = add i32 %total, %step
  %more = icmp slt i32 %next, %limit
  br i1 %more, label %loop, label %done
done:
  ret i32 %next
}

define void @again() nounwind {
  %count = alloca i32
  %"count$2" = alloca i32
  %"a b" = alloca i32
  %"a\0A.byte 1 # \22 /* ;" = alloca i32
  %a_b = alloca i32
  call void @use(ptr %count, ptr %"count$2")
  call void @use(ptr %"a b", ptr %a_b)
  store i32 1, ptr %"a\0A.byte 1 # \22 /* ;"
  %"line\0A.byte 2" = load volatile ptr, ptr %count
  call void @use(ptr %"line\0A.byte 2", ptr %"a\0A.byte 1 # \22 /* ;")
  ret void
}
