; Calls, inline assembly and intrinsics.
target datalayout = "e-m:e-i64:64-i128:128-f80:128-n8:16:32:64-S128"

%big = type { [3 x i64] }

@local = thread_local global i32 0

declare zeroext i8 @narrow(i8 signext, ptr byval(%big) align 16, i32 inreg)
declare i32 @printf(ptr noundef captures(none), ...)
declare i32 @setjmp(ptr) returns_twice
declare void @fail() #0
declare fastcc { i64, double } @both([2 x float], ptr nest)

define void @calls(ptr sret(%big) initializes((0, 8), (16, 24)) %result, ptr %callee, i8 range(i8 0, 9) %byte) {
entry:
  %inherited = call i8 @narrow(i8 %byte, ptr %result, i32 1)
  %mismatched = call i8 @narrow(i8 %byte)
  %count = notail call i32 (ptr, ...) @printf(ptr null, double 1.0, { i64, i64 } zeroinitializer, i8 zeroext %byte)
  %pair = tail call fastcc { i64, double } @both([2 x float] undef, ptr %callee)
  %again = call range(i32 0, 2) i32 @setjmp(ptr %result)
  call preserve_mostcc void %callee(i128 range(i128 0, 36893488147419103232) 1) memory(argmem: read)
  br label %failure
failure:
  call void @fail()
  unreachable
}

define i32 @forwards(i32 %a) "disable-tail-calls"="true" {
  %plain = tail call i32 @forwards(i32 %a)
  %result = musttail call i32 @forwards(i32 %plain)
  ret i32 %result
}

define i32 @assembly(i32 %a, ptr %p) {
  call void asm sideeffect "", "~{memory},~{dirflag}"()
  %pair = call { i32, i64 } asm "", "=*m,=&r,={ax},1,r|m"(ptr elementtype(i32) %p, i32 %a, i32 5)
  call void asm "", "=*imr,=*m,0"(ptr elementtype(i32) %p, ptr elementtype(i32) %p, i32 %a)
  %first = extractvalue { i32, i64 } %pair, 0
  ret i32 %first
}

define void @memory(ptr %p, i32 %size, ...) {
  %list = alloca [24 x i8], align 8
  call void @llvm.lifetime.start.p0(ptr %list)
  call void @llvm.va_start.p0(ptr %list)
  call void @llvm.va_copy.p0(ptr %p, ptr %list)
  call void @llvm.va_end.p0(ptr %list)
  call void @llvm.memcpy.p0.p0.i32(ptr align 4 %p, ptr align 8 %list, i32 %size, i1 false)
  call void @llvm.memset.p0.i64(ptr align 16 %p, i8 0, i64 32, i1 true)
  call void @llvm.memcpy.inline.p0.p0.i64(ptr align 8 %p, ptr align 8 %list, i64 11, i1 false)
  call void @llvm.lifetime.end.p0(ptr %list)
  call void @llvm.assume(i1 true) [ "align"(ptr %p, i64 8) ]
  call void @llvm.prefetch.p0(ptr %p, i32 1, i32 2, i32 1)
  %saved = call ptr @llvm.stacksave.p0()
  call void @llvm.stackrestore.p0(ptr %saved)
  %own = call ptr @llvm.threadlocal.address.p0(ptr @local)
  %masked = call ptr @llvm.ptrmask.p0.i64(ptr %own, i64 -16)
  %entry = call ptr @llvm.load.relative.i32(ptr %masked, i32 %size)
  %caller = call ptr @llvm.returnaddress(i32 1)
  call void @llvm.clear_cache(ptr %entry, ptr %caller)
  %unknown = call i64 @llvm.objectsize.i64.p0(ptr %p, i1 false, i1 true, i1 false)
  %expected = call i64 @llvm.expect.i64(i64 %unknown, i64 0)
  store i64 %expected, ptr %p
  call void @llvm.trap()
  unreachable
}

define void @numbers(i32 %a, double %x, x86_fp80 %long, <2 x half> %halves) {
  %zeros = call i32 @llvm.ctlz.i32(i32 %a, i1 true)
  %size = call i32 @llvm.abs.i32(i32 %a, i1 true)
  %rotated = call i32 @llvm.fshl.i32(i32 %a, i32 %a, i32 3)
  %checked = call { i32, i1 } @llvm.smul.with.overflow.i32(i32 3, i32 %a)
  %order = call i8 @llvm.scmp.i8.i32(i32 %a, i32 0)
  %fused = call double @llvm.fmuladd.f64(double %x, double %x, double 1.0)
  %power = call x86_fp80 @llvm.powi.f80.i32(x86_fp80 %long, i32 %a)
  %rounded = call i32 @llvm.lround.i32.f64(double %x)
  %parts = call { double, i32 } @llvm.frexp.f64.i32(double %x)
  %angles = call { double, double } @llvm.sincos.f64(double %x)
  %logs = call <2 x half> @llvm.log2.v2f16(<2 x half> %halves)
  %total = call half @llvm.vector.reduce.fadd.v2f16(half 0.0, <2 x half> %logs)
  %finite = call i1 @llvm.is.fpclass.f64(double %x, i32 504)
  %mode = call i32 @llvm.get.rounding()
  %clamped = call i8 @llvm.fptoui.sat.i8.f64(double %x)
  ret void
}

attributes #0 = { cold noreturn uwtable(sync) "unknown"="}" }
