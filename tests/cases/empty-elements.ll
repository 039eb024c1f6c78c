; Any number of elements without a size take no room, on the stack and in an address.

@count = global i32 1000000000

define i32 @main() {
  %count = load volatile i32, ptr @count
  %array = alloca {}, i32 %count
  %last = getelementptr {}, ptr %array, i32 %count
  %moved = icmp ne ptr %last, %array
  %status = zext i1 %moved to i32
  ret i32 %status
}
