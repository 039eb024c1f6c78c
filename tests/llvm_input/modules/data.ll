; Symbols, initializers and constant expressions.
source_filename = "data.c"
target datalayout = "e-m:e-i64:64-i128:128-f80:128-n8:16:32:64-S128"

%outer = type { i8, %inner, [2 x i16] }
%inner = type <{ i8, i64 }>
%unknown = type opaque

$group = comdat any
$alone = comdat nodeduplicate

@nested = global %outer { i8 1, %inner <{ i8 2, i64 -3 }>, [2 x i16] [i16 4, i16 u0x0506] }
@string = private unnamed_addr constant [6 x i8] c"a\\\22;}\00", align 1
@sparse = internal global { i8, [1000 x i32], i8 } { i8 1, [1000 x i32] zeroinitializer, i8 2 }
@integers = constant { i1, i17, i65, i128, i128 } { i1 true, i17 -1, i65 -2, i128 -1, i128 18446744073709551616 }
@floats = constant { half, float, float, double, x86_fp80, fp128 } { half 1.5, float 0x7FF4000000000000, float -0.0, double 1.0e+100, x86_fp80 0xK4000C90FDAA22168C235, fp128 0xL00000000000000013FFF000000000000 }
@vectors = constant { <2 x float>, <4 x i16>, <2 x ptr> } { <2 x float> <float 1.0, float 2.0>, <4 x i16> splat (i16 7), <2 x ptr> <ptr @nested, ptr null> }
@pointers = constant [3 x ptr] [ptr getelementptr inbounds (%outer, ptr @nested, i64 1, i32 2, i64 -1), ptr inttoptr (i64 64 to ptr), ptr @0]
@relative = constant i32 trunc (i64 sub (i64 ptrtoint (ptr dso_local_equivalent @jumps to i64), i64 ptrtoint (ptr @relative to i64)) to i32)
@size = constant i64 ptrtoint (ptr getelementptr (%outer, ptr null, i32 1) to i64)
@labels = internal constant { ptr, i32 } { ptr blockaddress(@jumps, %second), i32 trunc (i64 sub (i64 ptrtoint (ptr blockaddress(@jumps, %first) to i64), i64 ptrtoint (ptr blockaddress(@jumps, %second) to i64)) to i32) }
@0 = internal global i32 undef, align 1
@"odd name\0A" = weak_odr hidden global i32 0, comdat($group)
@"\01verbatim" = common global i64 0
@alone = linkonce protected global i32 1, section ".alone", comdat, align 1
@counter = thread_local(initialexec) global [2 x i32] [i32 0, i32 1]
@elsewhere = external global %unknown
@maybe = extern_weak hidden global i32
@copy = available_externally constant i32 5
@llvm.global_ctors = appending global [2 x { i32, ptr, ptr }] [{ i32, ptr, ptr } { i32 101, ptr @expressions, ptr null }, { i32, ptr, ptr } { i32 65535, ptr @expressions, ptr @alone }]
@llvm.used = appending global [1 x ptr] [ptr @sparse], section "llvm.metadata"
@llvm.compiler.used = appending global [1 x ptr] [ptr @string], section "llvm.metadata"

@inside = alias i16, getelementptr (i8, ptr @second_name, i64 2)
@second_name = internal alias %inner, getelementptr (%outer, ptr @nested, i32 0, i32 1)
@chosen = ifunc void (), ptr @resolver

define internal ptr @resolver() align 32 {
  ret ptr @expressions
}

; The blocks are mentioned in another order than they are defined in.
define ptr @jumps(ptr %target) {
entry:
  indirectbr ptr %target, [label %second, label %first]
first:
  ret ptr blockaddress(@jumps, %second)
second:
  ret ptr getelementptr (i32, ptr @counter, i64 1)
}

define ptr @borrows() {
  ret ptr blockaddress(@expressions, %loop)
}

; A constant that takes instructions is computed at each use, and for a phi after the entry block.
define void @expressions() section ".text.init" {
entry:
  store i32 ptrtoint (ptr @nested to i32), ptr getelementptr (i8, ptr @sparse, i64 4)
  br label %loop
loop:
  %sum = phi i64 [ sub (i64 ptrtoint (ptr @nested to i64), i64 ptrtoint (ptr @sparse to i64)), %entry ], [ %sum, %loop ]
  %far = phi ptr [ getelementptr (i8, ptr @nested, i64 8589934592), %entry ], [ getelementptr (i8, ptr @nested, i64 8), %loop ]
  store i32 ptrtoint (ptr @nested to i32), ptr %far
  br label %loop
}
