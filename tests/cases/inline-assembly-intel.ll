; Inline assembly as rustc writes it: the Intel dialect, early results, symbols, labels and module-level text.
; targets: x86_64

module asm ".intel_syntax"
module asm ".pushsection .text.scaled,\22ax\22, @progbits"
module asm ".globl scaled"
module asm ".hidden scaled"
module asm "scaled:"
module asm "  movsxd rax, dword ptr [rip + table + 4]"
module asm "  imul rax, rdi"
module asm "  ret"
module asm ".popsection"
module asm ".att_syntax"

@table = internal global [4 x i32] [i32 1, i32 20, i32 300, i32 -4000]
@format = private constant [21 x i8] c"%ld %ld %ld %ld %ld\0A\00"

declare i32 @printf(ptr, ...)
declare hidden i64 @scaled(i64)

define internal i64 @negated(i64 %n) {
  %result = sub i64 0, %n
  ret i64 %result
}

define i32 @main() {
  %leaf = call { i64, i32, i32, i32 } asm sideeffect inteldialect "mov ${0:q}, rbx\0Acpuid\0Axchg ${0:q}, rbx", "=&r,=&{ax},=&{cx},=&{dx},1,2,~{memory}"(i32 0, i32 0)
  %highest = extractvalue { i64, i32, i32, i32 } %leaf, 1
  %has_more = icmp ugt i32 %highest, 0
  %a = zext i1 %has_more to i64
  %b = call i64 asm inteldialect "movzx ${0:k}, byte ptr [${1:q} + 4*${2:q}]\0Aadd ${0:k}, dword ptr 4[${1:q}]\0Asal ${0:q}, ${3:c}\0Acmp ${0:b}, 0x10\0Asetnz ${0:b}", "=&r,r,r,i,~{flags}"(ptr @table, i64 2, i32 3)
  %c = call i64 asm sideeffect alignstack inteldialect "test spl, 15\0Ajz 2f\0Aud2\0A2: call ${1:P}\0Alea rcx, [rip + ${2:c}]\0Acdqe\0Aadd eax, [rcx + 12]", "={ax},s,s,{di},~{rcx},~{rdx},~{rsi},~{rdi},~{r8},~{r9},~{r10},~{r11},~{xmm0},~{ymm1},~{xmm16},~{k1},~{st},~{st(1)},~{dirflag},~{fpsr},~{flags},~{memory}"(ptr @negated, ptr @table, i64 7)
  %d = call i64 @scaled(i64 3)
  callbr void asm sideeffect inteldialect "cmp ${0:q}, 60\0Aje ${1:l}", "r,!i,~{flags}"(i64 %d) to label %other [label %equal]
equal:
  br label %done
other:
  br label %done
done:
  %e = phi i64 [ 1, %equal ], [ 0, %other ]
  call i32 (ptr, ...) @printf(ptr @format, i64 %a, i64 %b, i64 %c, i64 %d, i64 %e)
  ret i32 0
}
