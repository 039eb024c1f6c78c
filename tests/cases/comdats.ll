; Of two groups with one name the linker keeps the first, here gcc's, and drops all of ours with its jump table.
$_Z5twicei = comdat any
$kept = comdat any
$_ZZ7countervE5count = comdat any

@_ZZ7countervE5count = linkonce_odr global i32 0, comdat
@kept = weak_odr global i32 0, comdat
@only_here = available_externally global i32 1
@llvm.global_ctors = appending global [1 x { i32, ptr, ptr }] [{ i32, ptr, ptr } { i32 65535, ptr @initialize, ptr @kept }]
@llvm.used = appending global [1 x ptr] [ptr @kept], section "llvm.metadata"

declare i32 @from_peer()

define internal void @initialize() comdat($kept) {
  store i32 100, ptr @kept
  ret void
}

define linkonce_odr i32 @_Z5twicei(i32 %n) noinline uwtable comdat {
entry:
  switch i32 %n, label %other [ i32 0, label %zero  i32 1, label %one  i32 2, label %two  i32 3, label %three  i32 4, label %zero ]
zero:
  ret i32 -1
one:
  ret i32 -2
two:
  ret i32 -3
three:
  ret i32 -4
other:
  ret i32 -5
}

define available_externally i32 @elsewhere() noinline {
  ret i32 -1
}

define i32 @main() {
  store i32 5, ptr @_ZZ7countervE5count
  %peer = call i32 @from_peer()
  %twice = call i32 @_Z5twicei(i32 %peer)
  %kept = load i32, ptr @kept
  %elsewhere = call i32 @elsewhere()
  %partial = add i32 %twice, %kept
  %sum = add i32 %partial, %elsewhere
  %wrong = icmp ne i32 %sum, 1120
  %status = zext i1 %wrong to i32
  ret i32 %status
}
