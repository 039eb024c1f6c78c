; Every way that we know for input to put chosen bytes in code. Each constant has 0x3C909 in its upper bits, or makes a
; derived one that has, so that the lowest byte and a half may vary with rounding and offsets.

@bytes = internal global [16 x i8] zeroinitializer
declare void @use(ptr, i64, double, float)

define i32 @immediates(i32 %a, ptr %p) {
  %b = xor i32 %a, u0x3C909010
  %c = add i32 %b, u0x3C909020
  %d = mul i32 %c, u0x3C909031
  %e = and i32 %d, u0x3C909040
  store i32 u0x3C909050, ptr %p
  %less = icmp ult i32 %e, u0x3C909060
  %f = select i1 %less, i32 u0x3C909070, i32 %e
  %old = atomicrmw add ptr %p, i32 u0x3C909080 seq_cst
  %g = sub i32 %f, %old
  ret i32 %g
}

define i64 @wide(i64 %a, ptr %p) {
  store i128 u0x3C9090903C9090A03C9090B03C9090C0, ptr %p
  %b = xor i64 %a, u0x3C9090D03C9090E0
  ret i64 %b
}

define i32 @negated(i32 %a) {
  %b = sub i32 %a, u0xC36F6F10
  ret i32 %b
}

; The division becomes a multiplication by 0x3C909101.
define i32 @exact_quotient(i32 %a) {
  %b = udiv exact i32 %a, u0x84906F01
  ret i32 %b
}

define void @offsets(ptr %p, i32 %a) {
  %slot = alloca [16 x i8]
  %q = getelementptr i8, ptr %p, i32 u0x3C909110
  store volatile i32 %a, ptr %q
  %r = getelementptr i32, ptr %p, i32 u0x0F242448
  store volatile i32 %a, ptr %r
  store volatile i32 %a, ptr getelementptr (i8, ptr @bytes, i32 u0x3C909130)
  %s = getelementptr i8, ptr %slot, i32 u0x3C909140
  store volatile i32 %a, ptr %s
  ret void
}

define void @frame() {
  %small = alloca i32
  %large = alloca [1016107344 x i8]
  %last = alloca i32
  call void @use(ptr %small, i64 0, double 0.0, float 0.0)
  call void @use(ptr %large, i64 0, double 0.0, float 0.0)
  call void @use(ptr %last, i64 0, double 0.0, float 0.0)
  ret void
}

define void @arguments(ptr %p) {
  call void @use(ptr inttoptr (i32 u0x3C909160 to ptr), i64 u0x3C9091703C909180, double 0x3C9091903C9091A0, float 0x3F92123620000000)
  store float 0x3F92123820000000, ptr %p
  call void @llvm.memcpy.p0.p0.i32(ptr %p, ptr @bytes, i32 u0x3C9091D0, i1 false)
  ret void
}

define double @floats(double %a, float %b) {
  %c = fadd double %a, 0x3C9091E03C9091F0
  %d = fmul float %b, 0x3F92124020000000
  %e = fpext float %d to double
  %f = fsub double %c, %e
  ret double %f
}

define void @vectors(ptr %p, ptr %q) {
  %a = load <4 x i32>, ptr %p
  %b = xor <4 x i32> %a, <i32 u0x3C909210, i32 u0x3C909220, i32 u0x3C909230, i32 u0x3C909240>
  %c = add <4 x i32> %b, <i32 u0x3C909250, i32 u0x3C909250, i32 u0x3C909250, i32 u0x3C909250>
  store <4 x i32> %c, ptr %p
  store <4 x i8> <i8 u0x60, i8 u0x92, i8 u0x90, i8 u0x3C>, ptr %q
  %r = getelementptr i8, ptr %q, i32 32
  store <8 x i16> <i16 u0x9270, i16 u0x3C90, i16 u0x9280, i16 u0x3C90, i16 u0x9290, i16 u0x3C90, i16 u0x92A0, i16 u0x3C90>, ptr %r
  ret void
}

define i32 @cases(i32 %a) {
entry:
  switch i32 %a, label %other [
    i32 u0x3C909300, label %first
    i32 u0x3C909400, label %second
    i32 u0x3C909500, label %first
    i32 u0x3C909501, label %second
    i32 u0x3C909502, label %third
    i32 u0x3C909503, label %first
    i32 u0x3C909504, label %third
  ]
first:
  br label %other
second:
  br label %other
third:
  br label %other
other:
  %b = phi i32 [ u0x3C909610, %entry ], [ u0x3C909620, %first ], [ 1, %second ], [ 2, %third ]
  ret i32 %b
}

; These small cases make the mask of a bit test.
define i32 @mask(i32 %a) {
  switch i32 %a, label %no [
    i32 0, label %yes  i32 8, label %yes  i32 12, label %yes  i32 15, label %yes  i32 20, label %yes
    i32 23, label %yes  i32 26, label %yes  i32 27, label %yes  i32 28, label %yes  i32 29, label %yes
  ]
yes:
  ret i32 1
no:
  ret i32 0
}
