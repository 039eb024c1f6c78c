@table = global [64 x i32] zeroinitializer

define void @folded(ptr %p, i64 %i) {
  %local = alloca [8 x i16]
  %up = getelementptr i8, ptr %p, i64 100
  %down = getelementptr i8, ptr %up, i64 -108
  store i8 1, ptr %down
  %next = add i64 %i, 1
  %element = getelementptr i64, ptr %p, i64 %next
  store i8 2, ptr %element
  %global = getelementptr [64 x i32], ptr @table, i64 0, i64 %i
  store i8 3, ptr %global
  %slot = getelementptr [8 x i16], ptr %local, i64 0, i64 %i
  store i8 4, ptr %slot
  ret void
}

define void @kept_apart(ptr %p, i32 %n) {
  %far = getelementptr i8, ptr %p, i64 2147483647
  %farther = getelementptr i8, ptr %far, i64 1
  store i8 1, ptr %farther
  %wraps = add i32 %n, 1
  %element = getelementptr i32, ptr %p, i32 %wraps
  store i8 2, ptr %element
  ret void
}

define void @cycles(ptr %p) {
entry:
  br label %loop
loop:
  %at = phi ptr [%p, %entry], [%next, %loop], [%itself, %dead]
  %field = getelementptr i8, ptr %at, i64 4
  store i8 1, ptr %field
  %next = getelementptr i8, ptr %at, i64 8
  store i8 2, ptr %next
  br label %loop
dead:
  %itself = getelementptr i8, ptr %itself, i64 4
  store i8 3, ptr %itself
  br label %loop
}
