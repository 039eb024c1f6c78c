//! Debug information, as gdb, `addr2line` and LLVM's verifier read it.

use frazil_harness::frazil::LEVELS;
use frazil_harness::process::Run;
use frazil_harness::toolchain::{ARMV7A, I686, ORACLE_LLVM, TARGETS, Target, X86_64};

use crate::Folder;

/// Prints where the call on line 11 returns to. That line is inlined into line 18, and is left and entered again.
const PROGRAM: &str = r#"extern "C" int printf(const char *, ...);
namespace outer {
struct Counter {
  int total;
  __attribute__((noinline)) void leaf(int n) {
    total += n;
    printf("%p\n", (char *)__builtin_return_address(0) - 1);
    total++;
  }
  __attribute__((always_inline)) void middle(int n) {
    leaf(n * 3);
    if (__builtin_expect(total > 99, 0)) printf("%d %lld\n", n, total * 77777777777LL / (n + 1));
  }
};
template <class T> __attribute__((noinline)) T top(T n) {
  Counter counter{0};
  for (T i = 0; i < n; i++)
    counter.middle(i);
  switch (counter.total) { case 1: return printf(""); case 5: return n; case 7: return n / 9; default: return 1; }
}
}
int main(int count, char **) {
  return outer::top(count) + 1 == 99;
}
"#;

/// Starts `program` so that it waits for gdb at the socket `stub`.
const EMULATOR: &str = "rm -f stub; timeout 60 qemu-arm -L /usr/arm-linux-gnueabihf -g stub program >/dev/null 2>&1 & \
                        while [ ! -S stub ] && kill -0 $!; do sleep 0.05; done;";

fn compile(folder: &Folder, target: &Target, version: u32, flags: &[&str]) {
    let mut clang = target.clang(version, &["-g", "-fno-exceptions", "-fno-pic", "-fstack-protector-strong"]);
    clang.args(flags).args(["in.cc", "-o", "in.bc"]).current_dir(&folder.0).require().unwrap();
}

/// Verifies the debug information of `in.o`, and links it as `program`.
fn link(folder: &Folder, target: &Target) {
    folder.output(&format!("llvm-dwarfdump-{ORACLE_LLVM} --verify in.o"));
    target.link(&[folder.path("in.o")], &folder.path("program")).arg("-no-pie").require().unwrap();
}

#[test]
fn gdb_stops_at_a_line_and_shows_the_inlined_frame() {
    let folder = Folder::with("in.cc", PROGRAM);
    let through_text = |target: &Target| format!("-o in.s && {} in.s -o in.o", target.gnu("as").display());
    let builds = [
        (&X86_64, "-O2", "-O2 -o in.o".to_owned()),
        (&X86_64, "-O0", "-Om1 -o in.o".to_owned()),
        // These have only `.debug_frame` to unwind by.
        (&X86_64, "-O2 -fno-asynchronous-unwind-tables", "-o in.o".to_owned()),
        (&I686, "-O2 -fno-asynchronous-unwind-tables", through_text(&I686)),
        (&ARMV7A, "-O2", "-o in.o".to_owned()),
        (&ARMV7A, "-O2 -funwind-tables", through_text(&ARMV7A)),
    ];
    for (target, flags, way) in builds {
        let level = format!("{} {flags}", target.name);
        compile(&folder, target, ORACLE_LLVM, &flags.split(' ').collect::<Vec<_>>());
        folder.output(&format!("frazil -relocation-model=static in.bc {way}"));
        link(&folder, target);
        let has_own_frames = folder.output("readelf --sections in.o").contains(".debug_frame");
        assert_eq!(has_own_frames, flags.contains("-fno-") || target.is_emulated(), "{level}");
        let (emulator, start) = match target.is_emulated() {
            true => (EMULATOR, "-ex 'target remote stub' -ex continue"),
            false => ("", "-ex run"),
        };
        let commands =
            format!("-ex 'break in.cc:7' -ex 'break outer::top<int>' {start} -ex continue -ex backtrace -ex next");
        let gdb = "gdb-multiarch -nx -batch -ex 'set print address off'";
        let session = folder.output(&format!("{emulator} {gdb} {commands} program"));
        let shown = |line: &&str| line.starts_with('#') || line.starts_with("Breakpoint") && line.contains(" () ");
        let expected = [
            "Breakpoint 2, outer::top<int> () at in.cc:16",
            "Breakpoint 1, outer::Counter::leaf () at in.cc:7",
            "#0  outer::Counter::leaf () at in.cc:7",
            "#1  outer::Counter::middle () at in.cc:11",
            "#2  outer::top<int> () at in.cc:18",
            "#3  main () at in.cc:23",
        ];
        assert_eq!(session.lines().filter(shown).collect::<Vec<_>>(), expected, "{level}: {session}");
        assert!(session.contains("\n8\t    total++;\n"), "{level}: {session}");
    }
}

#[test]
fn addr2line_names_a_call_and_its_inlined_frame() {
    let folder = Folder::with("in.cc", PROGRAM);
    for target in TARGETS {
        compile(&folder, target, ORACLE_LLVM, &["-O1"]);
        let ways = [
            "-o in.o".to_owned(),
            "-Om1 -function-sections -o in.o".to_owned(),
            format!("-asm-verbose -o in.s && {} in.s -o in.o", target.gnu("as").display()),
            format!("-Om1 -o in.s && llvm-mc-{ORACLE_LLVM} -triple={} -filetype=obj in.s -o in.o", target.triple),
        ];
        for way in ways {
            folder.output(&format!("frazil -relocation-model=static in.bc {way}"));
            link(&folder, target);
            let address = target.execute(&folder.path("program")).require().unwrap().stdout;
            let mut addr2line = target.gnu("addr2line");
            let frames = addr2line.arg("-Cfipse").arg(folder.path("program")).arg(address.trim()).require().unwrap();
            let expected =
                "outer::Counter::middle(int) at in.cc:11\n (inlined by) int outer::top<int>(int) at in.cc:18\n";
            assert_eq!(frames.stdout, expected, "{} {way}", target.name);
        }
    }
}

#[test]
fn each_version_gives_one_object_from_text_and_bitcode_with_the_code_that_it_has_without_lines() {
    let folder = Folder::with("in.cc", PROGRAM);
    for (version, target) in [15, 16, 19, 22].into_iter().zip(TARGETS.into_iter().cycle()) {
        compile(&folder, target, version, &["-O2"]);
        folder.output(&format!("llvm-dis-{version} in.bc && opt-{version} -strip-debug in.bc -o plain.bc"));
        for level in LEVELS {
            let frazil = format!("frazil -{level} -relocation-model=static");
            folder.output(&format!("{frazil} in.bc -o in.o && {frazil} -threads=3 in.ll -o text.o && cmp in.o text.o"));
            let entries = folder.output(&format!("llvm-dwarfdump-{ORACLE_LLVM} in.o"));
            assert!(entries.contains("DW_AT_call_line\t(18)") && entries.contains("DW_LANG_C_plus_plus"), "{entries}");
            folder.output(&format!("{frazil} plain.bc -o plain.o"));
            let [described, plain] = ["in.o", "plain.o"]
                .map(|object| folder.output(&format!("llvm-objdump-{ORACLE_LLVM} --disassemble --reloc - <{object}")));
            assert_eq!(described, plain, "{version} {level}");
            assert!(!folder.output("readelf --sections plain.o").contains(".debug"));
        }
    }
}

#[test]
fn locations_that_lead_nowhere_are_left_out() {
    let module = r#"
define void @f(ptr %p) !dbg !1 {
  store volatile i8 1, ptr %p, !dbg !DILocation(line: 2, scope: !1)
  store volatile i8 2, ptr %p, !dbg !DILocation(line: 3, scope: !4)
  store volatile i8 3, ptr %p, !dbg !5
  store volatile i8 4, ptr %p, !dbg !DILocation(line: 5, scope: !99)
  ret void, !dbg !DILocation(line: 6, scope: !1)
}
!0 = distinct !DICompileUnit(language: DW_LANG_C99, file: !2, emissionKind: LineTablesOnly)
!1 = distinct !DISubprogram(name: "f", scope: !3, file: !2, line: 1, unit: !0)
!2 = !DIFile(filename: "a \22b\22\0A.c", directory: "/")
!3 = !DINamespace(name: "round", scope: !3)
!4 = distinct !DILexicalBlock(scope: !4, file: !2)
!5 = distinct !DILocation(line: 4, scope: !1, inlinedAt: !5)
"#;
    let folder = Folder::with("in.ll", module);
    let text = folder.output("frazil in.ll -o -");
    let directives: Vec<_> = text.lines().filter(|line| line.contains(".loc") || line.contains(".file")).collect();
    let expected =
        ["\t.file\t1 \"a \\\"b\\\"\\n.c\"", "\t.loc 1 1 0 is_stmt 1", "\t.loc 1 2 0 prologue_end", "\t.loc 1 6 0"];
    assert_eq!(directives, expected);
}
