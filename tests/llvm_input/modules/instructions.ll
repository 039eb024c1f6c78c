; Every instruction but calls.
target datalayout = "e-m:e-p:32:32-i64:64-v128:64:128-a:0:32-n32-S64"

%pair = type { i32, { i8, double }, {}, [2 x i16] }

define i64 @arithmetic(i32 %a, i64 %b, float %x, i77 %odd) {
  %1 = add nuw nsw i32 1, %a
  %2 = or disjoint i32 %1, 4
  %3 = sdiv exact i32 %2, -3
  %4 = icmp ult i32 7, %3
  %5 = select i1 %4, i32 %3, i32 poison
  %6 = sext i32 %5 to i64
  %7 = inttoptr i64 %b to ptr
  %8 = ptrtoint ptr %7 to i32
  %9 = freeze i32 undef
  %10 = urem i32 %8, %9
  %11 = frem fast float %x, 2.5
  %12 = fneg float %11
  %13 = fcmp nnan ule float %12, 0x7FF0000000000000
  %14 = fcmp true float %x, %x
  %15 = xor i1 %13, %14
  %16 = fpext float %x to double
  %17 = bitcast double %16 to i64
  %18 = ashr i77 %odd, 70
  %19 = uitofp nneg i77 %18 to half
  ret i64 %6
}

define void @addresses(ptr %base, i8 %small, i64 %large, i32 %count) {
entry:
  %slot = alloca %pair, i32 3, align 64
  %empty = alloca {}
  %dynamic = alloca [3 x i32], i32 %count
  %member = getelementptr inbounds %pair, ptr %base, i8 %small, i32 3, i64 %large
  %field = getelementptr %pair, ptr %slot, i32 1, i32 1, i32 1
  %same = getelementptr [0 x i8], ptr %dynamic, i32 %count, i32 0
  %value = load volatile i16, ptr %member, align 1
  store i16 %value, ptr %field
  br label %later
later:
  %again = alloca i64
  store ptr %same, ptr %again
  ret void
}

define %pair @aggregates(%pair %given, ptr %place, i1 %flag) {
entry:
  %loaded = load %pair, ptr %place, align 8
  br label %loop
loop:
  %current = phi { i8, double } [ { i8 1, double 2.0 }, %entry ], [ %next, %loop ]
  %byte = extractvalue %pair %loaded, 1, 0
  %next = insertvalue { i8, double } %current, i8 %byte, 0
  br i1 %flag, label %loop, label %exit, !prof !0
exit:
  %changed = insertvalue %pair zeroinitializer, { i8, double } %next, 1
  %chosen = select i1 %flag, %pair %changed, %pair %given
  store %pair %chosen, ptr %place, align 4
  ret %pair %chosen
}

define <2 x float> @vectors(<2 x float> %a, <4 x i8> %bytes, i64 %index) {
  %sum = fadd <2 x float> %a, <float 1.0, float undef>
  %lane = extractelement <2 x float> %sum, i64 %index
  %put = insertelement <2 x float> poison, float %lane, i8 1
  %mixed = shufflevector <2 x float> %put, <2 x float> %a, <3 x i32> <i32 3, i32 poison, i32 1>
  %spread = shufflevector <2 x float> %put, <2 x float> poison, <2 x i32> zeroinitializer
  %less = fcmp olt <2 x float> %spread, zeroinitializer
  %wide = zext <4 x i8> %bytes to <4 x i32>
  %whole = bitcast <4 x i8> %bytes to i32
  %picked = select <2 x i1> %less, <2 x float> %a, <2 x float> %spread
  ret <2 x float> %picked
}

; The entry block is split twice, and its successor's phi still names it.
define i32 @atomics(ptr %p, i32 %a, float %x) {
entry:
  %read = load atomic float, ptr %p acquire, align 4
  store atomic ptr %p, ptr %p seq_cst, align 4
  fence syncscope("singlethread") seq_cst
  fence release
  %pair = cmpxchg weak volatile ptr %p, i32 %a, i32 5 release acquire
  %pointers = cmpxchg ptr %p, ptr null, ptr %p monotonic monotonic, align 4
  %won = extractvalue { i32, i1 } %pair, 1
  %less = atomicrmw sub ptr %p, i32 %a monotonic
  %swapped = atomicrmw xchg ptr %p, float %x acq_rel
  %wide = atomicrmw add ptr %p, i64 1 seq_cst, align 8
  %sum = atomicrmw fadd ptr %p, float %x seq_cst
  br i1 %won, label %done, label %retry, !prof !0
retry:
  %inverted = atomicrmw nand ptr %p, i32 %a acquire
  br label %done
done:
  %result = phi i32 [ %less, %entry ], [ %inverted, %retry ]
  %lanes = phi <2 x i32> [ <i32 1, i32 2>, %entry ], [ zeroinitializer, %retry ]
  ret i32 %result
}

; Values are used in blocks that come before their definitions, and unreachable code refers to itself.
define i32 @disorder(i32 %a, ptr %p) {
  br label %define
use:
  %twice = add i32 %frozen, %frozen
  %first = extractvalue { i32, i32 } %both, 0
  switch i32 %first, label %end [
    i32 -1, label %use
    i32 2, label %end
  ], !prof !1
define:
  %frozen = freeze i32 %a
  %both = load { i32, i32 }, ptr %p
  br label %use
end:
  ret i32 %twice
  %late = add i32 %late, 1
  store i32 %late, ptr %round
  %round = getelementptr i8, ptr %about, i32 0
  %about = freeze ptr %round
  unreachable
}

!0 = !{!"branch_weights", !"expected", i32 2000, i32 1}
!1 = !{!"branch_weights", i32 1, i32 0, i32 -1}
