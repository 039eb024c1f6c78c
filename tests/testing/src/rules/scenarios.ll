; What has no value for the interpreter to compare: calls, symbols, frames and thread-locals.
; `scenarios.c` calls each function and checks what it gives.

@far = external global [0 x i8]
@near = dso_local global [16 x i32] [i32 0, i32 1, i32 2, i32 3, i32 4, i32 5, i32 6, i32 7, i32 8, i32 9, i32 10, i32 11, i32 12, i32 13, i32 14, i32 15]
@own_thread_local = dso_local thread_local global i32 41
@other_thread_local = external thread_local global i32

%large = type { [75 x i32] }
%six = type { i32, i32, i32, i32, i32, i32 }

declare i32 @weigh(i32, i32, i32)
declare i32 @weigh_many(i32, i32, i32, i32, i32, i32, i32, i32, i32, i8 signext, i16 zeroext, i1 zeroext, i32, ptr, ptr)
declare float @halve_float(float)
declare double @halve_double(double)
declare i32 @sum_list(i32, ptr)
declare double @sum_doubles(i32, ...)
declare i32 @has_secret(ptr)
declare void @fill(ptr, i32)
declare i32 @sum_words(ptr, i32)

define void @symbols(ptr %out) {
  store volatile ptr @near, ptr %out
  %1 = getelementptr ptr, ptr %out, i32 1
  store volatile ptr getelementptr (i8, ptr @near, i32 8), ptr %1
  %2 = getelementptr ptr, ptr %out, i32 2
  store volatile ptr getelementptr (i8, ptr @near, i32 -12), ptr %2
  %3 = getelementptr ptr, ptr %out, i32 3
  store volatile ptr getelementptr (i8, ptr @near, i32 1879048192), ptr %3
  %4 = getelementptr ptr, ptr %out, i32 4
  store volatile ptr @far, ptr %4
  %5 = getelementptr ptr, ptr %out, i32 5
  store volatile ptr getelementptr (i8, ptr @far, i32 20), ptr %5
  %6 = getelementptr ptr, ptr %out, i32 6
  store volatile ptr @weigh, ptr %6
  ret void
}

define i32 @globals(i32 %index) {
  %fixed = load i32, ptr getelementptr (i32, ptr @near, i32 3)
  %place = getelementptr i32, ptr @near, i32 %index
  %indexed = load i32, ptr %place
  %sum = add i32 %fixed, %indexed
  store i32 %sum, ptr getelementptr (i32, ptr @near, i32 15)
  %other = load i32, ptr getelementptr (i8, ptr @far, i32 4)
  ret i32 %other
}

define ptr @own_thread_address() {
  ret ptr @own_thread_local
}

; The arguments live across what may be a hidden call.
define i32 @thread_locals(i32 %a, i32 %b, i32 %c) {
  %own = load volatile i32, ptr @own_thread_local
  %other = load volatile i32, ptr @other_thread_local
  %1 = mul i32 %own, %a
  %2 = mul i32 %other, %b
  %3 = add i32 %1, %2
  %4 = sub i32 %3, %c
  ret i32 %4
}

define ptr @thread_pointer() {
  %1 = call ptr @llvm.thread.pointer.p0()
  ret ptr %1
}

define i64 @cycles() {
  %1 = call i64 @llvm.readcyclecounter()
  ret i64 %1
}

define internal i32 @own_weigh(i32 %a, i32 %b, i32 %c) {
  %1 = sub i32 %a, %b
  %2 = xor i32 %1, %c
  ret i32 %2
}

define i32 @calls(i32 %a, ptr %callee, ptr %in_memory) {
  %1 = call i32 @weigh(i32 %a, i32 2, i32 1000)
  %2 = call i32 @own_weigh(i32 %1, i32 %a, i32 5)
  %3 = call i32 %callee(i32 %2, i32 %1, i32 %a)
  %loaded = load ptr, ptr %in_memory
  %4 = call i32 %loaded(i32 1, i32 2, i32 3)
  %5 = add i32 %3, %4
  ret i32 %5
}

define i32 @stack_arguments(i32 %a, ptr %in_memory) {
  %byte = trunc i32 %a to i8
  %half = trunc i32 %a to i16
  %bit = trunc i32 %a to i1
  %loaded = load i32, ptr %in_memory
  %1 = call i32 @weigh_many(i32 1, i32 -2, i32 300, i32 %a, i32 5, i32 6, i32 7, i32 -80000, i32 %a, i8 signext %byte, i16 zeroext %half, i1 zeroext %bit, i32 %loaded, ptr @near, ptr @far)
  ret i32 %1
}

define i32 @tail_call(i32 %a, i32 %b, i32 %c) {
  %1 = musttail call i32 @weigh(i32 %c, i32 %a, i32 %b)
  ret i32 %1
}

define i32 @own_tail_call(i32 %a, i32 %b, i32 %c) {
  %1 = musttail call i32 @own_weigh(i32 %c, i32 %a, i32 %b)
  ret i32 %1
}

define i32 @indirect_tail_call(ptr %callee, i32 %b, i32 %c) {
  %1 = musttail call i32 %callee(ptr null, i32 %c, i32 %b)
  ret i32 %1
}

define float @floats(float %a, double %b) {
  %1 = call float @halve_float(float %a)
  %2 = call double @halve_double(double %b)
  %3 = fptrunc double %2 to float
  %4 = fsub float %1, %3
  ret float %4
}

define double @doubles(double %a) {
  %1 = call double (i32, ...) @sum_doubles(i32 2, double %a, double 0.25)
  ret double %1
}

define void @structure(ptr sret(%six) %out, i32 %a) {
  %last = getelementptr i32, ptr %out, i32 5
  store i32 %a, ptr %last
  ret void
}

define internal i32 @sum_large(ptr byval(%large) align 4 %copy) {
  %1 = call i32 @sum_words(ptr %copy, i32 75)
  call void @fill(ptr %copy, i32 75)
  ret i32 %1
}

define i32 @by_value(ptr %large) {
  %1 = call i32 @sum_large(ptr byval(%large) align 4 %large)
  ret i32 %1
}

; Sums its arguments from a list and from a copy of that.
define i32 @variadic(i32 %count, ...) {
  %list = alloca [4 x i64]
  %copy = alloca [4 x i64]
  call void @llvm.va_start.p0(ptr %list)
  call void @llvm.va_copy.p0(ptr %copy, ptr %list)
  %1 = call i32 @sum_list(i32 %count, ptr %list)
  %2 = call i32 @sum_list(i32 %count, ptr %copy)
  %3 = add i32 %1, %2
  ret i32 %3
}

; Passes its unnamed arguments on, after a call that changes their registers.
define i32 @thunk(i32 %count, ...) {
  %1 = call double (i32, ...) @sum_doubles(i32 1, double 2.0)
  %more = fptosi double %1 to i32
  %2 = add i32 %count, %more
  %3 = musttail call i32 (i32, ...) @variadic(i32 %2, ...)
  ret i32 %3
}

; Slots that are far apart, over-aligned and of a size known late.
define i32 @slots(i32 %count) {
  %wide = alloca [20000 x i32]
  %aligned = alloca [4 x i32], align 256
  %dynamic = alloca i32, i32 %count
  call void @fill(ptr %wide, i32 20000)
  call void @fill(ptr %aligned, i32 4)
  call void @fill(ptr %dynamic, i32 %count)
  %last = getelementptr i32, ptr %wide, i32 19999
  %1 = load i32, ptr %last
  %2 = call i32 @sum_words(ptr %aligned, i32 4)
  %3 = call i32 @sum_words(ptr %dynamic, i32 %count)
  %address = ptrtoint ptr %aligned to i32
  %skew = and i32 %address, 255
  %4 = add i32 %1, %2
  %5 = add i32 %4, %3
  %6 = add i32 %5, %skew
  ret i32 %6
}

define i32 @guarded() sspreq {
  %buffer = alloca [16 x i8], align 8
  %1 = call i32 @has_secret(ptr %buffer)
  ret i32 %1
}

define internal void @look_up(ptr %out) "frame-pointer"="all" {
  %frame = call ptr @llvm.frameaddress.p0(i32 1)
  store ptr %frame, ptr %out
  %address = call ptr @llvm.returnaddress(i32 1)
  %second = getelementptr ptr, ptr %out, i32 1
  store ptr %address, ptr %second
  ret void
}

; Its frame and return address, first as its callee sees them.
define void @frames(ptr %out) "frame-pointer"="all" {
  call void @look_up(ptr %out)
  %frame = call ptr @llvm.frameaddress.p0(i32 0)
  %third = getelementptr ptr, ptr %out, i32 2
  store ptr %frame, ptr %third
  %address = call ptr @llvm.returnaddress(i32 0)
  %fourth = getelementptr ptr, ptr %out, i32 3
  store ptr %address, ptr %fourth
  ret void
}

define i32 @jumps(i32 %key) {
  switch i32 %key, label %other [i32 0, label %a i32 1, label %b i32 2, label %c i32 3, label %d i32 4, label %e i32 5, label %a i32 6, label %c]
a:
  ret i32 10
b:
  ret i32 21
c:
  ret i32 32
d:
  ret i32 43
e:
  ret i32 54
other:
  %is_odd = trunc i32 %key to i1
  %target = select i1 %is_odd, ptr blockaddress(@jumps, %odd), ptr blockaddress(@jumps, %even)
  indirectbr ptr %target, [label %odd, label %even]
odd:
  ret i32 -1
even:
  ret i32 -2
}

; Accesses that a target may fuse: in pairs, and with the step of their address.
define ptr @neighbours(ptr %to, ptr %from) {
entry:
  %from.second = getelementptr i32, ptr %from, i32 1
  %first = load i32, ptr %from, align 8
  %second = load i32, ptr %from.second, align 4
  %to.second = getelementptr i32, ptr %to, i32 1
  store i32 %second, ptr %to, align 8
  store i32 %first, ptr %to.second, align 4
  br label %loop
loop:
  %source = phi ptr [%from.second, %entry], [%next.source, %loop]
  %target = phi ptr [%to.second, %entry], [%next.target, %loop]
  %next.source = getelementptr i32, ptr %source, i32 1
  %word = load i32, ptr %next.source
  store i32 %word, ptr %target
  %next.target = getelementptr i32, ptr %target, i32 2
  %is_last = icmp eq i32 %word, 0
  br i1 %is_last, label %done, label %loop
done:
  ret ptr %next.target
}

; These may go through vector registers.
define void @bulk(ptr %bytes) {
  call void @llvm.memset.p0.i32(ptr %bytes, i8 0, i32 16, i1 false)
  %second = getelementptr i8, ptr %bytes, i32 16
  call void @llvm.memset.p0.i32(ptr %second, i8 7, i32 16, i1 false)
  %from = getelementptr i8, ptr %bytes, i32 8
  %to = getelementptr i8, ptr %bytes, i32 32
  call void @llvm.memcpy.p0.p0.i32(ptr %to, ptr %from, i32 16, i1 false)
  ret void
}
