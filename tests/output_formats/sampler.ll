; Every kind of symbol, section and field. WORD stands for the integer as wide as a pointer.
source_filename = "dir/a \22b\22.c"

$inline = comdat any
$loose = comdat nodeduplicate

@"a, \22string\22" = private unnamed_addr constant [6 x i8] c"\22\5C\0A\FF1\00"
@0 = private unnamed_addr constant [2 x i64] [i64 1, i64 1], align 8
@data = global [8 x i8] c"\01\02\03\04\05\06\07\08"
@1 = internal global [9 x i8] zeroinitializer
@common = common global [3 x i64] zeroinitializer, align 8
@hidden = hidden constant i8 9
@thread_data = thread_local global i32 1
@thread_zeros = thread_local global i32 0
@first = constant [2 x i64] zeroinitializer, section "set"
@second = global [2 x i64] zeroinitializer, section "set"
@note = constant [4 x i32] zeroinitializer, section ".note.x"
@member = internal global i8 3, comdat($loose)
@sparse = global { i8, [9000 x i8], i8, [9000 x i8], ptr } { i8 1, [9000 x i8] zeroinitializer, i8 2, [9000 x i8] zeroinitializer, ptr @sparse }
@pointers = constant [8 x ptr] [
  ptr @"a, \22string\22", ptr getelementptr (i8, ptr @"a, \22string\22", i32 2), ptr @0,
  ptr getelementptr (i8, ptr @data, i32 -1), ptr @helper, ptr @optional, ptr @near, ptr blockaddress(@helper, %second)]
@distances = constant [3 x WORD] [
  WORD sub (WORD ptrtoint (ptr blockaddress(@helper, %first) to WORD), WORD ptrtoint (ptr blockaddress(@helper, %second) to WORD)),
  WORD sub (WORD ptrtoint (ptr @"a, \22string\22" to WORD), WORD ptrtoint (ptr @distances to WORD)),
  WORD sub (WORD ptrtoint (ptr @near to WORD), WORD ptrtoint (ptr @distances to WORD))]
@llvm.used = appending global [1 x ptr] [ptr @hidden], section "llvm.metadata"
@llvm.global_ctors = appending global [2 x { i32, ptr, ptr }] [
  { i32, ptr, ptr } { i32 65535, ptr @near, ptr null }, { i32, ptr, ptr } { i32 101, ptr @inline, ptr @inline }]
@llvm.global_dtors = appending global [1 x { i32, ptr, ptr }] [{ i32, ptr, ptr } { i32 200, ptr @near, ptr null }]

@middle = weak alias i16, getelementptr (i8, ptr @data, i32 4)
@other_name = alias void (), ptr @near
@chosen = ifunc void (), ptr @resolver

declare extern_weak void @optional()
declare void @unused()

define internal double @helper(ptr %to) {
  indirectbr ptr %to, [label %first, label %second]
first:
  ret double 1.1
second:
  ret double 2.2
}

define weak double @inline(i32 %n) comdat {
  switch i32 %n, label %a [i32 1, label %b i32 2, label %c i32 3, label %d i32 4, label %e i32 5, label %b]
a:
  ret double 1.1
b:
  %result = call double @helper(ptr null)
  ret double %result
c:
  ret double 3.3
d:
  ret double 4.4
e:
  ret double 5.5
}

define dso_local void @near() nounwind {
  ret void
}

define internal ptr @resolver() {
  ret ptr @near
}

define internal void @"a, b; c#"() {
  ret void
}

define protected double @"1st caller's (own)"(double %x) {
  call void @"a, b; c#"()
  call double @inline(i32 1)
  call void @near()
  call void @chosen()
  call void @optional()
  %rest = frem double %x, 1.1
  ret double %rest
}
