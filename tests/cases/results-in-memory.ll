; The address of results that find no registers is passed by every kind of call.
; targets: x86_64 i686 armv7a

%many = type { i64, i65, half, i64, i64, i32 }

@format = constant [14 x i8] c"%llx %llx %x\0A\00"

declare i32 @printf(ptr, ...)
declare i32 @__gxx_personality_v0(...)
declare ptr @__cxa_begin_catch(ptr)
declare void @__cxa_end_catch()
declare void @_ZSt17__throw_bad_allocv()

define %many @make(i32 %seed) noinline uwtable {
  %fails = icmp eq i32 %seed, 0
  br i1 %fails, label %throw, label %build
throw:
  call void @_ZSt17__throw_bad_allocv()
  unreachable
build:
  %word = zext i32 %seed to i64
  %wide = sext i32 %seed to i65
  %a = insertvalue %many zeroinitializer, i64 %word, 0
  %b = insertvalue %many %a, i65 %wide, 1
  %c = insertvalue %many %b, i32 %seed, 5
  ret %many %c
}

define void @show(%many %value) noinline {
  %word = extractvalue %many %value, 0
  %wide = extractvalue %many %value, 1
  %shifted = lshr i65 %wide, 4
  %high = trunc i65 %shifted to i64
  %last = extractvalue %many %value, 5
  call i32 (ptr, ...) @printf(ptr @format, i64 %word, i64 %high, i32 %last)
  ret void
}

define %many @forward(i32 %seed) noinline {
  %next = add i32 %seed, 1
  %made = tail call %many @make(i32 %next)
  ret %many %made
}

; The callee writes to this function's frame, which must outlive the call.
define void @discard(i32 %seed) noinline {
  tail call %many @make(i32 %seed)
  ret void
}

define %many @variadic(i32 %named, ...) noinline {
  %list = alloca [3 x i64]
  call void @llvm.va_start(ptr %list)
  %unnamed = va_arg ptr %list, i32
  call void @llvm.va_end(ptr %list)
  %seed = sub i32 %named, %unnamed
  %made = call %many @make(i32 %seed)
  ret %many %made
}

define %many @caught(i32 %seed) noinline uwtable personality ptr @__gxx_personality_v0 {
entry:
  %before = call %many @make(i32 77)
  %made = invoke %many @make(i32 %seed) to label %done unwind label %catch
catch:
  %pad = landingpad { ptr, i32 } catch ptr null
  %exception = extractvalue { ptr, i32 } %pad, 0
  call ptr @__cxa_begin_catch(ptr %exception)
  call void @__cxa_end_catch()
  br label %done
done:
  %result = phi %many [ %made, %entry ], [ %before, %catch ]
  ret %many %result
}

define i32 @main() {
  %forwarded = call %many @forward(i32 -9)
  call void @discard(i32 3)
  %varied = call %many (i32, ...) @variadic(i32 5, i32 400)
  %returned = call %many @caught(i32 6)
  %thrown = call %many @caught(i32 0)
  call void @show(%many %forwarded)
  call void @show(%many %varied)
  call void @show(%many %returned)
  call void @show(%many %thrown)
  ret i32 0
}
