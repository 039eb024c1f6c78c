//! `frazil cc` and `frazil c++`, by themselves and under the tools that builds use.

use std::fs::{self, Permissions};
use std::net::{TcpListener, TcpStream};
use std::os::unix::fs::PermissionsExt;
use std::process::{Child, Command};
use std::time::Duration;

use frazil::layout::MARK;
use frazil_harness::process::Run;
use frazil_harness::toolchain::{ARMV7A, I686, ORACLE_LLVM, X86_64};

use crate::{Folder, status};

const CC: &str = env!("CARGO_BIN_EXE_frazil-cc");
const CXX: &str = env!("CARGO_BIN_EXE_frazil-cxx");

const MAIN: &str = "#include <stdio.h>\n#include \"twice.h\"\nint main(void) { printf(\"%d\\n\", twice(N)); }\n";
const THROWER: &str = r#"#include <stdexcept>
#include <cstdio>
int main() { try { throw std::runtime_error("caught"); } catch (std::exception &e) { std::puts(e.what()); } }
"#;

fn project() -> Folder {
    let folder = Folder::with("main.c", MAIN);
    folder.write("twice.h", "int twice(int);\n");
    folder.write("twice.c", "int calls = 1;\nint twice(int n) { return calls++, 2 * n; }\n");
    folder.write("thrower.cc", THROWER);
    folder
}

impl Folder {
    /// Checks that Frazil made an object, or some of a program, and that clang's back end did not.
    pub fn assert_marked(&self, name: &str) {
        let comments = self.output(&format!("readelf --string-dump=.comment {name}"));
        assert!(comments.contains(MARK) && !comments.contains("clang"), "{name}: {comments}");
    }
}

#[test]
fn programs_are_compiled_and_linked() {
    let folder = project();
    folder.write("flags", "-O2 \"-DN=20 + 1\"\ntwice.c");
    assert_eq!(folder.output("frazil cc main.c @flags -o one && ./one"), "42\n");
    assert_eq!(folder.output(&format!("{CC} -c -DN=2 main.c twice.c && {CC} main.o twice.o && ./a.out")), "4\n");
    assert_eq!(folder.output("frazil cc -x c -DN=3 - -x none twice.o -o piped <main.c && ./piped"), "6\n");
    assert_eq!(folder.output("ln -s \"$FRAZIL\" frazil-c++ && ./frazil-c++ -g thrower.cc -o two && ./two"), "caught\n");
    let shared = "frazil cc -fPIC -shared twice.c -o libt.so && frazil cc main.o -L. -lt -o three";
    assert_eq!(folder.output(&format!("{shared} && LD_LIBRARY_PATH=. ./three")), "4\n");
    ["one", "main.o", "twice.o", "piped", "two", "libt.so"].into_iter().for_each(|name| folder.assert_marked(name));
    for (target, flag) in [(&I686, "-m32".to_owned()), (&ARMV7A, format!("--target={}", ARMV7A.triple))] {
        folder.output(&format!("FRAZIL_CLANG=clang-15 {CC} {flag} -O1 -c -DN=4 main.c twice.c"));
        folder.assert_marked("main.o");
        target.link(&[folder.path("main.o"), folder.path("twice.o")], &folder.path("cross")).require().unwrap();
        assert_eq!(target.execute(&folder.path("cross")).require().unwrap().stdout, "8\n");
    }
}

#[test]
fn assembly_files_go_to_frazils_assembler() {
    let folder = project();
    folder.write("parts/body.s", "leal EXTRA(%rdi,%rdi), %eax\nret\n");
    folder.write("fast.S", "#define NAME twice\n.globl NAME\nNAME:\n.include \"body.s\"\n");
    let compile = "frazil cc -c -g -Iparts -Wa,-defsym,EXTRA=1 fast.S";
    assert_eq!(folder.output(&format!("{compile} && frazil cc -DN=3 main.c fast.o && ./a.out")), "7\n");
    folder.assert_marked("fast.o");
    assert_eq!(folder.output("frazil cc -save-temps -O2 -g -DN=4 main.c twice.c && ./a.out"), "8\n");
    folder.assert_marked("main.o");
    folder.write("wrong.s", "ret\nnonsense\n");
    assert!(folder.error("frazil cc -c wrong.s").contains("wrong.s:2"));
}

#[test]
fn diagnostics_status_and_files_are_clangs() {
    let lines = [
        "-c main.c twice.c",
        "-c -Wall -lm -DN=1/0 main.c",
        "-c absent.c",
        "-c -fno-such-flag twice.c",
        "-DN=1 -E -P -dD twice.c",
        "-DN=1 -MM main.c",
        "-DN=1 -MMD -MP -c main.c && cat main.d",
        "-DN=1 -MD -MF deps -MT other -c main.c -o out.o && cat deps",
        "-fsyntax-only main.c",
        "-S twice.c",
        "-dumpmachine",
        "",
    ];
    for line in lines {
        let [own, clangs] = ["frazil cc".to_owned(), format!("clang-{ORACLE_LLVM}")].map(|compiler| {
            let folder = project();
            let finished = folder.shell(&format!("touch main.o && {compiler} {line}"));
            (status(&finished), finished.stdout, finished.stderr, folder.output("ls -A"))
        });
        assert_eq!(own, clangs, "{line}");
    }
    assert!(project().error("frazil cc -DN=1 main.c").contains("undefined reference to `twice'"));
}

#[test]
fn flags_for_the_back_end_have_their_effect() {
    let folder = project();
    folder.write("count.c", "extern int e; int v = 1; int count(int n) { return __builtin_popcount(n) + e; }\n");
    let text = |flags: &str| folder.output(&format!("frazil cc -S -o - -O1 count.c {flags}"));
    let plain = text("");
    let effects = [
        ("-ffunction-sections", ".text.count"),
        ("-fdata-sections", ".data.v"),
        ("-march=x86-64-v2", "popcnt"),
        ("-mpopcnt", "popcnt"),
        ("-fno-omit-frame-pointer", "%rbp"),
        ("-fno-pic", " e(%rip)"),
        ("-fstack-protector-all", "__stack_chk_fail"),
        ("-fverbose-asm", "# block"),
        ("-g", ".loc"),
    ];
    for (flag, sign) in effects {
        assert!(text(flag).contains(sign) && !plain.contains(sign), "{flag}");
    }
    for target in [&X86_64, &I686] {
        let compile = format!("frazil cc --target={} -O2 -fno-plt -fPIC -DN=3 main.c twice.c", target.triple);
        let relocations = folder.output(&format!("{compile} -c && readelf --relocs --wide main.o"));
        assert!(relocations.lines().filter(|line| line.contains("printf")).all(|line| line.contains("GOT")));
        target.link(&[folder.path("main.o"), folder.path("twice.o")], &folder.path("program")).require().unwrap();
        assert_eq!(target.execute(&folder.path("program")).require().unwrap().stdout, "6\n");
    }
    for (level, own) in [("-O0", "-Om1"), ("-Os", "-O2")] {
        let by_hand = format!("frazil cc {level} -c -emit-llvm count.c && frazil {own} count.bc -o by_hand.o");
        folder.output(&format!("{by_hand} && frazil cc {level} -c count.c && cmp count.o by_hand.o"));
    }
}

#[test]
fn flags_that_change_no_behaviour_are_taken() {
    let folder = project();
    folder.write("response", "-flto=thin -fwhole-program-vtables");
    let tuning = "-falign-loops=32 -fno-unique-section-names -fsplit-machine-functions -Wframe-larger-than=9999";
    for flags in ["-flto", "@response", "-gsplit-dwarf", "-gz", "-gdwarf-2", "-gdwarf-3", tuning] {
        let driver = format!("frazil cc -Werror -O2 -g {flags}");
        let build = format!("{driver} -DN=4 -c -- main.c twice.c && {driver} main.o twice.o && ./a.out");
        assert_eq!(folder.output(&build), "8\n", "{flags}");
        folder.assert_marked("twice.o");
        let place = folder.output("addr2line -e a.out $(nm a.out | awk '$3 == \"twice\" { print $1 }')");
        assert!(place.contains("twice.c:2"), "{flags}: {place}");
    }
}

#[test]
fn what_frazil_would_not_do_is_refused() {
    let folder = project();
    let refusals = [
        ("-c -flto -fsanitize=cfi -fvisibility=hidden -fno-sanitize-ignorelist", "the flag `-flto`"),
        ("-c -femulated-tls", "the flag `-femulated-tls`"),
        ("-c -fstack-usage", "the flag `-fstack-usage`"),
        ("-c -fsjlj-exceptions", "the flag `-fsjlj-exceptions`"),
        ("-S -masm=intel", "the flag `-mllvm -x86-asm-syntax=intel`"),
        ("-c -mcmodel=large", "a code model other than `small`"),
        ("-c --target=s390x-linux-gnu", "the target `s390x-unknown-linux-gnu`"),
    ];
    for (flags, cause) in refusals {
        let message = folder.error(&format!("frazil cc {flags} twice.c -o out"));
        assert!(message.contains(&format!("not supported: {cause}")) && !folder.path("out").exists(), "{message}");
    }
    assert!(folder.error("PATH=/nowhere frazil cc twice.c").contains("`apt install clang-19`"));
}

#[test]
fn cmake_knows_the_compilers() {
    let folder = project();
    let lists = "cmake_minimum_required(VERSION 3.18)\nproject(p C CXX)\nadd_library(twice twice.c)\n\
                 add_executable(thrower thrower.cc)\ntarget_link_libraries(thrower twice)\n\
                 message(STATUS \"${CMAKE_CXX_COMPILER_ID} ${CMAKE_SIZEOF_VOID_P} ${CMAKE_CXX_IMPLICIT_LINK_LIBRARIES}\")\n";
    folder.write("CMakeLists.txt", lists);
    let log = folder.output(&format!("CC={CC} CXX={CXX} cmake -B build . && cmake --build build && build/thrower"));
    assert!(log.contains("-- Clang 8 stdc++;m;") && log.ends_with("caught\n"), "{log}");
    folder.assert_marked("build/libtwice.a");
    assert!(folder.output("frazil cc --version").ends_with(&format!("Back end: {MARK}\n")));
}

#[test]
fn ccache_keeps_frazils_objects() {
    let folder = project();
    let compile = format!("ccache {CC} -O2 -g -MD -DN=1 -c main.c");
    let twice = format!("{compile} && mv main.o first.o && rm main.d && {compile} && cmp main.o first.o");
    let counts = folder.output(&format!("export CCACHE_DIR=$PWD/cache && {twice} && ccache --print-stats"));
    assert!(counts.contains("\ncache_miss\t1\n") && counts.contains("_cache_hit\t1\n"), "{counts}");
    assert!(folder.output("cat main.d").contains("twice.h"));
    folder.assert_marked("main.o");
}

struct Server(Child);

impl Drop for Server {
    fn drop(&mut self) {
        _ = self.0.kill();
        _ = self.0.wait();
    }
}

#[test]
fn distcc_compiles_on_a_server() {
    let folder = project();
    // A server that root starts becomes another user, who must be able to run the compiler.
    fs::set_permissions(&folder.0, Permissions::from_mode(0o755)).unwrap();
    folder.output(&format!(
        "mkdir bin && install \"$FRAZIL\" {CC} bin && ln -s frazil bin/frazil-c++ && ls $PWD/bin/* >allowed"
    ));
    let address = TcpListener::bind("127.0.0.1:0").and_then(|listener| listener.local_addr()).unwrap();
    let mut server = Command::new("distccd");
    server.args(["--daemon", "--no-detach", "--no-fork", "--log-stderr", "--log-level=critical"]);
    server.args(["--listen=127.0.0.1", "--allow=127.0.0.1"]).arg(format!("--port={}", address.port()));
    let _server = Server(server.env("DISTCC_CMDLIST", folder.path("allowed")).spawn().expect("distccd is installed"));
    let mut attempts = std::iter::repeat_with(|| std::thread::sleep(Duration::from_millis(20))).take(1000);
    assert!(attempts.any(|()| TcpStream::connect(address).is_ok()), "distccd does not listen");

    // Without the fallback, only the server can compile.
    let settings = format!("export PATH=$PWD/bin:$PATH DISTCC_DIR=$PWD DISTCC_HOSTS={address} DISTCC_FALLBACK=0");
    let compile = "distcc frazil-cc -O2 -g -DN=5 -c main.c && distcc frazil-c++ -c thrower.cc";
    let link = "frazil-cc main.o twice.c && ./a.out && frazil-c++ thrower.o && ./a.out";
    assert_eq!(folder.output(&format!("{settings} && {compile} && {link}")), "10\ncaught\n");
    ["main.o", "thrower.o"].into_iter().for_each(|name| folder.assert_marked(name));
}

#[test]
fn the_intrinsics_of_avx512_agree_with_their_definitions() {
    let folder = Folder::with("in.c", include_str!("avx512.c"));
    // Frazil uses no instruction of AVX-512, so this runs without it.
    for clang in ["clang-19", "clang-22"] {
        let compile = format!("FRAZIL_CLANG={clang} frazil cc -O1 -march=icelake-server in.c");
        assert_eq!(folder.output(&format!("{compile} && ./a.out")), "done\n");
    }
}

/// No case can test this, since `llc` gets it wrong.
#[test]
fn arguments_stay_aligned_in_a_frame_that_grows() {
    let program = r#"#include <stdarg.h>
typedef int ints __attribute__((vector_size(32)));
typedef struct { _Alignas(64) int words[16]; } block;
__attribute__((noinline)) int misalignment(block copy) { void *volatile at = &copy; return (long)at % 64; }
__attribute__((noinline)) int last_lane(int n, ...) { va_list list; va_start(list, n); return va_arg(list, ints)[7]; }
__attribute__((noinline)) int with_vector(int size) { volatile char bytes[size]; return last_lane(bytes[0] = 0, (ints){0} + size); }
__attribute__((noinline)) int with_block(int size) { volatile char bytes[size]; return misalignment((block){bytes[0] = 0}); }
int main(void) {
  for (int size = 16; size <= 64; size += 16)
    if (with_vector(size) != size || with_block(size) != 0) return 1;
}
"#;
    Folder::with("in.c", program).output("frazil cc -O1 -mavx in.c && ./a.out");
}
