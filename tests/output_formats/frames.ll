; Every kind of frame. Each function keeps values in preserved registers while it calls the next, and the last calls
; @bottom.
declare void @bottom()
declare void @use(ptr)
@integers = global [8 x i32] zeroinitializer
@floats = global [4 x double] zeroinitializer

define void @top(i32 %size) uwtable {
  call void (i32, ...) @variadic(i32 %size, i32 2, double 3.0)
  call void @use(ptr null)
  ret void
}

define internal void @variadic(i32 %size, ...) {
  %list = alloca [4 x ptr]
  call void @llvm.va_start.p0(ptr %list)
  call void @use(ptr %list)
  call void @busy(i32 %size)
  ret void
}

define internal void @busy(i32 %size) {
  %slot = alloca [300 x i8]
  %kept = load volatile [8 x i32], ptr @integers
  %more = load volatile [4 x double], ptr @floats
  call void @use(ptr %slot)
  call void @large(i32 %size)
  store volatile [8 x i32] %kept, ptr @integers
  store volatile [4 x double] %more, ptr @floats
  ret void
}

define void @large(i32 %size) section "other" {
  %slot = alloca [70000 x i8]
  %kept = load volatile i32, ptr @integers
  %last = getelementptr i8, ptr %slot, i32 69000
  store volatile i32 %kept, ptr %last
  call void @use(ptr %slot)
  call void @framed(i32 %size)
  store volatile i32 %kept, ptr @integers
  ret void
}

$framed = comdat any
define linkonce_odr void @framed(i32 %size) "frame-pointer"="all" comdat {
  %more = load volatile double, ptr @floats
  call void @dynamic(i32 %size)
  store volatile double %more, ptr @floats
  ret void
}

define internal void @dynamic(i32 %size) {
  %fixed = alloca i32
  %slot = alloca i8, i32 %size
  %kept = load volatile [8 x i32], ptr @integers
  call void @use(ptr %fixed)
  call void @use(ptr %slot)
  call void @aligned(i32 %size)
  store volatile [8 x i32] %kept, ptr @integers
  ret void
}

define internal void @aligned(i32 %size) {
  %fixed = alloca i32, align 128
  %slot = alloca i8, i32 %size
  %more = load volatile [4 x double], ptr @floats
  call void @use(ptr %fixed)
  call void @use(ptr %slot)
  call void @bottom()
  store volatile [4 x double] %more, ptr @floats
  ret void
}

define void @leaf() nounwind {
  ret void
}
