; Frames of every kind that are larger than a guard page. Each hands its lowest address to `reach`, which writes
; there, and gives the sum of its arguments. `scenarios.c` runs them with room to spare, and just above a guard page.

%pages = type { [5000 x i32] }

declare i32 @reach(ptr, i32, i32, i32)

define i32 @probed_small(i32 %a, i32 %b, i32 %c) "probe-stack"="inline-asm" {
  %memory = alloca [14000 x i8]
  %1 = call i32 @reach(ptr %memory, i32 %a, i32 %b, i32 %c)
  ret i32 %1
}

define i32 @probed_large(i32 %a, i32 %b, i32 %c) {
  %1 = call i32 @in_registers(i32 inreg %a, i32 inreg %b, i32 inreg %c)
  ret i32 %1
}

define internal i32 @in_registers(i32 inreg %a, i32 inreg %b, i32 inreg %c) "probe-stack"="inline-asm" {
  %memory = alloca [100000 x i8]
  %1 = call i32 @reach(ptr %memory, i32 %a, i32 %b, i32 %c)
  ret i32 %1
}

define i32 @probed_aligned(i32 %a, i32 %b, i32 %c) "probe-stack"="inline-asm" {
  %memory = alloca [14000 x i8], align 65536
  %1 = call i32 @reach(ptr %memory, i32 %a, i32 %b, i32 %c)
  ret i32 %1
}

define i32 @probed_dynamic(i32 %a, i32 %b, i32 %c) "probe-stack"="inline-asm" "stack-probe-size"="1000" {
  %none = sub i32 %a, 1
  %empty = alloca i8, i32 %none
  %memory = alloca i8, i32 %c, align 64
  %1 = call i32 @reach(ptr %memory, i32 %a, i32 %b, i32 %c)
  %is_null = icmp eq ptr %empty, null
  %2 = select i1 %is_null, i32 0, i32 %1
  ret i32 %2
}

@pages = internal global %pages zeroinitializer

define internal i32 @take_pages(ptr byval(%pages) align 4 %copy, i32 %a, i32 %b, i32 %c) {
  %1 = call i32 @reach(ptr %copy, i32 %a, i32 %b, i32 %c)
  ret i32 %1
}

define i32 @probed_arguments(i32 %a, i32 %b, i32 %c) "probe-stack"="inline-asm" {
  %memory = alloca i8, i32 %a
  store volatile i8 0, ptr %memory
  %1 = call i32 @take_pages(ptr byval(%pages) align 4 @pages, i32 %a, i32 %b, i32 %c)
  ret i32 %1
}
