; Shapes that C++ seldom gives: an `invoke` in the entry block whose pad has phis of computed constants, phis that
; swap on the way to a pad, a pad that heads a loop, and one that ends in a `switch`.
@_ZTIi = external constant ptr
@format = constant [12 x i8] c"%d %d %llx\0A\00"
@table = global [4 x i32] [i32 1, i32 2, i32 3, i32 4]

declare i32 @__gxx_personality_v0(...)
declare ptr @__cxa_allocate_exception(i32)
declare void @__cxa_throw(ptr, ptr, ptr)
declare ptr @__cxa_begin_catch(ptr)
declare void @__cxa_end_catch()
declare i32 @printf(ptr, ...)
declare void @llvm.donothing()

define i32 @throw_if(i32 %n) noinline {
  %quiet = icmp eq i32 %n, 0
  br i1 %quiet, label %done, label %throw
throw:
  %room = call ptr @__cxa_allocate_exception(i32 4)
  store i32 %n, ptr %room
  call void @__cxa_throw(ptr %room, ptr @_ZTIi, ptr null)
  unreachable
done:
  ret i32 5
}

define i32 @take({ ptr, i32 } %landed) noinline {
  %exception = extractvalue { ptr, i32 } %landed, 0
  %place = call ptr @__cxa_begin_catch(ptr %exception)
  %n = load i32, ptr %place
  call void @__cxa_end_catch()
  ret i32 %n
}

define void @from_entry(i32 %first, i32 %second) noinline nounwind personality ptr @__gxx_personality_v0 {
entry:
  %a = invoke i32 @throw_if(i32 %first) to label %next unwind label %pad
next:
  invoke void @llvm.donothing() to label %again unwind label %pad
again:
  %b = invoke i32 @throw_if(i32 %second) to label %done unwind label %pad
pad:
  %stage = phi i32 [ 9, %entry ], [ 0, %next ], [ %a, %again ]
  %lanes = phi <2 x i32> [ <i32 1, i32 2>, %entry ], [ zeroinitializer, %next ], [ <i32 3, i32 4>, %again ]
  %place = phi ptr [ getelementptr (i32, ptr @table, i32 2), %entry ], [ null, %next ], [ @table, %again ]
  %landed = landingpad { ptr, i32 } catch ptr @_ZTIi
  %n = call i32 @take({ ptr, i32 } %landed)
  %cell = load i32, ptr %place
  %sum = add i32 %n, %cell
  %bits = bitcast <2 x i32> %lanes to i64
  call i32 (ptr, ...) @printf(ptr @format, i32 %stage, i32 %sum, i64 %bits)
  br label %done
done:
  %result = phi i32 [ %b, %again ], [ %n, %pad ]
  call i32 (ptr, ...) @printf(ptr @format, i32 %result, i32 0, i64 0)
  ret void
}

define void @looping(i32 %count, i32 %x, i32 %y, i64 %wide) noinline personality ptr @__gxx_personality_v0 {
entry:
  %unused = invoke i32 @throw_if(i32 %count) to label %done unwind label %pad
pad:
  %left = phi i32 [ %x, %entry ], [ %right, %pad ]
  %right = phi i32 [ %y, %entry ], [ %left, %pad ]
  %landed = landingpad { ptr, i32 } cleanup catch ptr null
  %n = call i32 @take({ ptr, i32 } %landed)
  %row = mul i64 %wide, 1000003
  call i32 (ptr, ...) @printf(ptr @format, i32 %left, i32 %right, i64 %row)
  %fewer = sub i32 %n, 1
  %ignored = invoke i32 @throw_if(i32 %fewer) to label %done unwind label %pad
done:
  ret void
}

define i32 @switching(i32 %thrown) noinline personality ptr @__gxx_personality_v0 {
entry:
  %unused = invoke i32 @throw_if(i32 %thrown) to label %done unwind label %pad
pad:
  %landed = landingpad { ptr, i32 } catch ptr null
  %n = call i32 @take({ ptr, i32 } %landed)
  switch i32 %n, label %done [ i32 1, label %low
                               i32 900, label %high ]
low:
  ret i32 10
high:
  ret i32 20
done:
  ret i32 30
}

define i32 @main() {
  %picked = call i32 @switching(i32 900)
  call i32 (ptr, ...) @printf(ptr @format, i32 %picked, i32 0, i64 0)
  call void @from_entry(i32 1, i32 0)
  call void @from_entry(i32 0, i32 2)
  call void @from_entry(i32 0, i32 0)
  call void @looping(i32 3, i32 10, i32 20, i64 123456789012)
  ret i32 0
}
