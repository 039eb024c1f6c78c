define i32 @folded_load(i32 %a, ptr %p) nounwind {
  %b = load i32, ptr %p
  %difference = sub i32 %a, %b
  ret i32 %difference
}

define void @read_modify_write(ptr %p) nounwind {
  %old = load i32, ptr %p
  %new = or i32 %old, 64
  store i32 %new, ptr %p
  ret void
}

define ptr @address_arithmetic(ptr %p, i32 %i) nounwind {
  %field = getelementptr { i32, i32 }, ptr %p, i32 %i, i32 1
  ret ptr %field
}

define void @compare_and_branch(i32 %a, ptr %p) nounwind {
  %small = icmp slt i32 %a, 10
  br i1 %small, label %then, label %end
then:
  store i32 %a, ptr %p
  br label %end
end:
  ret void
}

define i32 @choice(i32 %a, i32 %b, i32 %c) nounwind {
  %below = icmp ult i32 %a, %b
  %chosen = select i1 %below, i32 %b, i32 %c
  ret i32 %chosen
}

define i32 @division_by_ten(i32 %a) nounwind {
  %quotient = udiv i32 %a, 10
  ret i32 %quotient
}

define i32 @jump_table(i32 %a) nounwind {
  switch i32 %a, label %other [i32 0, label %b0  i32 1, label %b1  i32 2, label %b2  i32 3, label %b3  i32 4, label %b1]
b0:
  ret i32 7
b1:
  ret i32 3
b2:
  ret i32 9
b3:
  ret i32 4
other:
  unreachable
}

define i32 @tail_call(i32 %a) nounwind {
  %result = musttail call i32 @jump_table(i32 %a)
  ret i32 %result
}

define void @small_copy(ptr %to, ptr %from) nounwind {
  call void @llvm.memcpy.p0.p0.i32(ptr align 4 %to, ptr align 4 %from, i32 12, i1 false)
  ret void
}
