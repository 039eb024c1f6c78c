//! `frazil run`.

use crate::{Folder, status};

#[test]
fn a_program_gets_its_arguments_and_gives_its_status() {
    let folder = Folder::with_c(
        r#"#include <math.h>
        #include <stdio.h>
        #include <stdlib.h>
        extern char **environ;
        int main(int count, char **words, char **environment) {
            for (char **word = words; *word; word++) fprintf(stdout, "%s|", *word);
            printf("%s %d %g", getenv("WORD"), environment == environ, cbrt(count * 9));
            return 40 + count;
        }"#,
    );
    for level in ["-O2", "-Om1"] {
        let finished = folder.shell(&format!("export WORD=set; frazil run {level} in.bc --help 'a b'"));
        assert_eq!((status(&finished), &*finished.stdout), (Some(43), "in.bc|--help|a b|set 1 3"));
    }
}

#[test]
fn start_up_and_exit_are_as_in_an_executable() {
    let folder = Folder::with_c(
        r#"#include <stdio.h>
        #include <stdlib.h>
        static void handler(void) { puts("handler"); }
        __attribute__((constructor)) static void late(void) { puts("late"); atexit(handler); }
        __attribute__((constructor(200))) static void early(void) { puts("early"); }
        __attribute__((destructor(200))) static void last(void) { puts("last"); }
        __attribute__((destructor)) static void first(void) { puts("first"); }
        static int seven(void) { return 7; }
        static void *resolve(void) { return seven; }
        int chosen(void) __attribute__((ifunc("resolve")));
        __attribute__((weak)) void absent(void);
        __attribute__((section("set"), used)) static const int a = 1;
        __attribute__((section("set"), used, retain)) static const int b = 2;
        extern const int __start_set[], __stop_set[];
        int main(void) { printf("%d %d %d\n", chosen(), absent != 0, (int)(__stop_set - __start_set)); exit(0); }"#,
    );
    assert_eq!(folder.output("frazil run in.bc"), "early\nlate\n7 0 2\nhandler\nfirst\nlast\n");
}

#[test]
fn thread_locals_last_as_long_as_their_thread() {
    let folder = Folder::with_c(
        r#"#include <pthread.h>
        #include <stdio.h>
        _Thread_local volatile long counter = 5, zeros[1000];
        static pthread_key_t key;
        static void leave(void *unused) { printf("%ld ", counter + zeros[999]); }
        static void *work(void *step) { counter += (long)step; zeros[999]++; pthread_setspecific(key, step); return 0; }
        int main(void) {
            counter = 100;
            pthread_key_create(&key, leave);
            for (long step = 1; step < 4; step++) {
                pthread_t thread;
                pthread_create(&thread, 0, work, (void *)step);
                pthread_join(thread, 0);
            }
            leave(0);
        }"#,
    );
    assert_eq!(folder.output("frazil run in.bc"), "7 8 9 100 ");
}

#[test]
fn nothing_runs_if_a_symbol_is_missing() {
    let folder = Folder::with_c(
        "int lost(void), puts(const char *); extern int gone; int main() { puts(\"x\"); return lost() + gone; }",
    );
    assert_eq!(folder.error("frazil run in.bc >out"), "frazil: error: in.bc: undefined symbols `gone`, `lost`\n");
    assert_eq!(folder.read("out"), b"");
    assert!(Folder::with_c("int main = 1;").error("frazil run in.bc").contains("no function `main`"));
}

#[test]
fn a_cpp_program_throws_and_destroys() {
    let folder = Folder::with_c("");
    folder.write("in.cc", include_str!("program.cc"));
    let printed = folder.output("clang++-22 -O2 -c -emit-llvm in.cc -o in.bc && frazil run in.bc");
    assert_eq!(printed, include_str!("program.out"));
}

#[test]
fn a_rust_program_panics_and_starts_threads() {
    let folder = Folder::with_c("");
    folder.write(
        "in.rs",
        r#"thread_local!(static NAME: String = std::env::args().nth(1).unwrap_or_default());
        fn main() {
            std::panic::set_hook(Box::new(|_| ()));
            let failed = std::thread::spawn(|| NAME.with(|name| assert_eq!(name.len(), 99))).join().is_err();
            let caught = std::panic::catch_unwind(|| std::panic::panic_any(vec![1.5, 2.0])).unwrap_err();
            println!("{failed} {:?} {}", caught.downcast_ref::<Vec<f64>>(), NAME.with(String::clone));
        }"#,
    );
    let line = "rustc -O -C prefer-dynamic --emit=llvm-bc in.rs && \
                frazil run -load $(rustc --print target-libdir)/libstd-*.so in.bc word";
    assert_eq!(folder.output(line), "true Some([1.5, 2.0]) word\n");
}

#[test]
fn a_library_is_loaded() {
    let folder = Folder::with_c("int seven(void); int main(void) { return seven(); }");
    folder.write("seven.c", "int seven(void) { return 7; }");
    let finished = folder.shell("gcc -shared seven.c -o seven.so && frazil run -load ./seven.so in.bc");
    assert_eq!(status(&finished), Some(7));
    assert!(folder.error("frazil run -load ./absent.so in.bc").contains("cannot load ./absent.so"));
}

#[test]
fn gdb_and_perf_are_told_the_names() {
    let folder = Folder::with_c(
        r#"#include <stdio.h>
        #include <unistd.h>
        __attribute__((noinline)) void in_memory(void) { printf("%d %lx\n", getpid(), (long)in_memory); }
        int main(void) { in_memory(); }"#,
    );
    let gdb = format!(
        "gdb -nx -batch -iex 'set debuginfod enabled off' -ex 'set breakpoint pending on' -ex 'break in_memory' -ex run --args {} run",
        env!("CARGO_BIN_EXE_frazil")
    );
    assert!(folder.shell(&format!("{gdb} -gdb-names in.bc")).stdout.contains(" in in_memory ()"));
    let printed = folder.output("frazil run -perf-names in.bc");
    let (process, address) = printed.trim().split_once(' ').unwrap();
    let path = format!("/tmp/perf-{process}.map");
    let map = std::fs::read_to_string(&path).unwrap();
    std::fs::remove_file(path).unwrap();
    assert!(map.lines().any(|line| line.starts_with(address) && line.ends_with(" in_memory")), "{map}");
}
