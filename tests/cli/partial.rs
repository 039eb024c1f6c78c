//! `-translate-only` and `-reg-exclude`.

use frazil_harness::toolchain::ORACLE_LLVM;

use crate::Folder;

/// Local functions and variables that are shared among functions, a table of labels, a constructor and a linker set.
const PROGRAM: &str = r#"#include <stdio.h>
    #define KEPT __attribute__((noinline))
    static int counter;
    static _Thread_local int own = 5;
    __attribute__((section("set"), used)) static const int member = 1;
    extern const int __start_set[], __stop_set[];
    __attribute__((constructor)) static void start(void) { counter += puts("start"); }
    KEPT static int step(int by) { own++; return counter += by; }
    KEPT static int scale(int n) { return n * 1234 + step(1); }
    KEPT int jump(int n) {
        static void *const labels[] = {&&a, &&b, &&c};
        goto *labels[n % 3];
        a: n += step(2);
        b: n += scale(n);
        c: return n;
    }
    static int (*volatile pointer)(int) = step;
    int main(int count) {
        int result = jump(count + 2);
        printf("%d %d %d %d %d\n", result, counter, own, pointer == step, (int)(__stop_set - __start_set));
    }"#;

/// The two ways to make the rest that the documentation gives.
fn rest_by_frazil(input: &str, start: usize, end: usize) -> String {
    format!("frazil {input} -Om1 -translate-only=:{start},{end}: -o rest.o")
}

fn rest_by_llc(input: &str) -> String {
    format!(
        r#"llvm-extract-{ORACLE_LLVM} --delete {input} -o rest.bc --glob=llvm.global_ctors \
            $(nm part.o | awk '$2 == "T" {{ print "--func=" $3 }} $2 ~ /^[DR]$/ {{ print "--glob=" $3 }}') &&
        llc-{ORACLE_LLVM} -relocation-model=pic -filetype=obj rest.bc -o rest.o"#
    )
}

#[test]
fn a_part_links_with_the_rest() {
    let folder = Folder::with_c(PROGRAM);
    let expected = folder.output("gcc -w in.c && ./a.out");
    for (start, end) in [(0, 0), (0, 1), (1, 2), (2, 3), (3, 4), (1, 4), (0, 5)] {
        folder.output(&format!("frazil in.bc -translate-only={start}:{end} -o part.o"));
        assert_eq!(folder.output("nm part.o").matches(" T ").count(), end - start);
        folder.output(&rest_by_frazil("in.bc", start, end));
        assert_eq!(folder.output("gcc part.o rest.o && ./a.out"), expected, "{start}:{end}");
    }
    folder.output("frazil in.bc -translate-only=main,step -o part.s && frazil in.bc -translate-only=start,scale -translate-only=jump -o rest.o");
    assert_eq!(folder.output("gcc rest.o part.s && ./a.out"), expected);
    assert!(folder.output("nm -u rest.o").contains("U step"));
    assert!(folder.error("frazil in.bc -translate-only=mian").contains("`mian` is neither"));
}

/// A module in which `scale` is changed stands for a compiler that gets it wrong.
#[test]
fn bisection_finds_the_wrong_function() {
    let folder = Folder::with_c(&PROGRAM.replace("(int)(__stop_set - __start_set)", "0"));
    let expected = folder.output("gcc -w in.c && ./a.out");
    folder.output(&format!("llvm-dis-{ORACLE_LLVM} in.bc -o - | sed s/1234/1235/ >wrong.ll"));
    for uses_llc in [false, true] {
        let (mut start, mut end) = (0, 5);
        while end - start > 1 {
            let middle = (start + end) / 2;
            folder.output(&format!("frazil wrong.ll -translate-only={start}:{middle} -o part.o"));
            folder.output(&if uses_llc { rest_by_llc("in.bc") } else { rest_by_frazil("in.bc", start, middle) });
            let is_right = folder.output("gcc part.o rest.o && ./a.out") == expected;
            (start, end) = if is_right { (middle, end) } else { (start, middle) };
        }
        let found = folder.output(&format!("frazil wrong.ll -translate-only={start} -o part.o && nm part.o"));
        assert!(found.contains(" T scale\n"), "{found}");
    }
}

#[test]
fn an_excluded_register_is_used_only_where_it_must_be() {
    let divide = "define i64 @f(i64 %a, i64 %b) {\n %q = udiv i64 %a, %b\n %r = xor i64 %q, %a\n %s = mul i64 %r, %q\n ret i64 %s\n}";
    let folder = Folder::with("in.ll", divide);
    let text = folder.output("frazil in.ll -o - -verify-machineinstrs -reg-exclude=eax,%rdi -reg-exclude=RCX");
    let mut users = text.lines().filter(|line| line.contains("%rax") || line.contains("%rdi"));
    assert!(
        users.clone().count() >= 4 && users.all(|line| line.starts_with("\tmov")) && !text.contains("cx"),
        "{text}"
    );
    assert!(folder.error("frazil in.ll -reg-exclude=rax,r16").contains("no register `r16`"));
    let all = "rax,rbx,rcx,rdx,rsi,rdi,rbp,r8,r9,r10,r11,r12,r13,r14,r15";
    assert!(folder.error(&format!("frazil in.ll -reg-exclude={all}")).contains("more registers than are left"));
}
