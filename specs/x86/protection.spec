# Indirect branch tracking: each indirect jump or call must land on a mark, unless it has the `notrack` prefix.

inst ENDBR()
  asm    "endbr{word.bits}"
  bytes  F3 0F 1E [1111101 (word == i32):1]
  serves branch_mark

inst JMP_UNTRACKED(target: gpr<word>)
  asm    "notrack jmp{suffix(word)} *{target}"
  bytes  3E plain(i32, 0xFE, 4, target)
  select indirect_branch(target, 1)

inst CALL_UNTRACKED(callee: gpr<word> | mem<word>)
  asm    "notrack call{suffix(word)} *{callee}"
  bytes  3E plain(i32, 0xFE, 2, callee)
  calls
  select call_to(callee, 1)
