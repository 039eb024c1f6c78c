//! Inputs, outputs, errors and threads.

use crate::Folder;

const SEVEN: &str = "define i32 @main() {\n  ret i32 7\n}\n";

/// Many functions, of which those in `faulty` return a value that does not exist.
fn many_functions(faulty: &[usize]) -> String {
    let function = |index| {
        let result = if faulty.contains(&index) { "%absent" } else { "%b" };
        format!(
            "define double @f{index}(double %a) {{\n  %b = fadd double %a, {}.0\n  ret double {result}\n}}\n",
            index % 7
        )
    };
    (0..400).map(function).collect()
}

#[test]
fn objects_and_text_link_and_run() {
    let folder = Folder::with("in.ll", SEVEN);
    for (compile, link) in [
        ("frazil in.ll", "in.s"),
        ("frazil -filetype=obj in.ll", "in.o"),
        ("frazil -O0 -verify-machineinstrs -mcpu=native in.ll -o named.o", "named.o"),
        ("frazil -filetype obj <in.ll >piped.o", "piped.o"),
        ("cat in.ll | frazil - -o /dev/stdout | cat >piped.s", "piped.s"),
        ("frazil --relocation-model=static in.ll -o static.o", "-no-pie static.o"),
    ] {
        assert_eq!(folder.output(&format!("{compile} && gcc {link} && ./a.out; echo $?")), "7\n", "{compile}");
    }
    folder.output("frazil in.ll -o /dev/null");
}

#[test]
fn help_and_version_go_to_standard_output() {
    let folder = Folder::with("in.ll", "");
    assert_eq!(folder.output("frazil -version"), concat!("frazil ", env!("CARGO_PKG_VERSION"), "\n"));
    assert!(folder.output("frazil --help").contains("--relocation-model"));
    assert!(folder.error("frazil -filetyp=obj").contains("--filetype"));
}

#[test]
fn an_error_names_the_file_and_keeps_the_earlier_output() {
    let folder = Folder::with("in.ll", "\n@a = global nonsense 1\n");
    folder.output("echo old >out.o");
    assert!(folder.error("frazil in.ll -o out.o").starts_with("frazil: error: in.ll:2:"));
    assert!(folder.error("frazil absent.bc -o out.o").starts_with("frazil: error: absent.bc: cannot read it: "));
    assert_eq!(folder.output("cat out.o; ls -A"), "old\nin.ll\nout.o\n");
}

#[test]
fn a_failed_write_is_an_error_and_keeps_the_earlier_output() {
    let folder = Folder::with("in.ll", "@a = constant [1000000 x i8] zeroinitializer");
    folder.output("echo old >out.o");
    assert!(folder.error("trap '' XFSZ; ulimit -f 8; frazil in.ll -o out.o").contains("out.o: cannot write it: "));
    assert_eq!(folder.output("cat out.o; ls -A"), "old\nin.ll\nout.o\n");
    assert!(folder.error("frazil in.ll -o absent/out.o").contains("absent/out.o: cannot write it: "));
    let closed = folder.shell("frazil in.ll -filetype=obj -o - | true").stderr;
    assert!(closed.starts_with("frazil: error: <stdout>: cannot write it: "), "{closed}");
}

#[test]
fn a_full_disk_is_an_error() {
    let folder = Folder::with("in.ll", "@a = global i8 1");
    for kind in ["obj", "asm"] {
        let message = folder.error(&format!("frazil in.ll -filetype={kind} -o /dev/full"));
        assert!(message.contains("/dev/full: cannot write it: No space left"), "{message}");
    }
}

/// The limit on file sizes sends its signal in the middle of the writing, which a timer could not.
#[test]
fn a_signal_leaves_the_earlier_output() {
    let folder = Folder::with("in.ll", "@a = constant [1000000 x i8] zeroinitializer");
    folder.output("echo old >out.o; mkfifo slow.ll");
    let while_writing = folder.output("ulimit -c 0; (ulimit -f 8; frazil in.ll -o out.o); kill -l $?; cat out.o");
    let while_reading =
        folder.output("timeout --preserve-status -s INT 0.2 \"$FRAZIL\" slow.ll -o out.o; kill -l $?; cat out.o");
    assert_eq!([while_writing, while_reading], ["XFSZ\nold\n", "INT\nold\n"]);
}

#[test]
fn output_goes_to_devices_pipes_and_links() {
    let folder = Folder::with("in.ll", "@a = global i8 1");
    folder.output("frazil in.ll -o plain.o && frazil in.ll -filetype=obj -o /dev/null && test -c /dev/null");
    folder.output("mkfifo pipe.o; cat pipe.o >named.o & frazil in.ll -o pipe.o && wait && test -p pipe.o");
    folder.output("frazil in.ll -filetype=obj -o /dev/stdout | cat >unnamed.o");
    folder.output("ln -s target.o link.o && frazil in.ll -o link.o && test -L link.o");
    for copy in ["named.o", "unnamed.o", "target.o"] {
        assert_eq!(folder.read(copy), folder.read("plain.o"), "{copy}");
    }
}

#[test]
fn other_targets_are_refused_unless_the_option_overrides_them() {
    for triple in ["riscv64-linux-gnu", "x86_64-apple-darwin", "x86_64-pc-windows-msvc", "x86_64-linux-gnux32"] {
        let folder = Folder::with("in.ll", &format!("target triple = \"{triple}\"\n"));
        assert!(folder.error("frazil in.ll").contains(triple));
        folder.output("frazil in.ll -mtriple=x86_64-linux-gnu");
    }
    let folder = Folder::with("in.ll", "target datalayout = \"e-p:32:32\"\n");
    assert!(folder.error("frazil in.ll -mtriple=x86_64").contains("pointers of 4 bytes"));
}

#[test]
fn dumps_name_the_predicates_of_vectors() {
    let module = "define <4 x i32> @f(<4 x float> %a, <4 x float> %b) {
        %less = fcmp olt <4 x float> %a, %b
        %mask = sext <4 x i1> %less to <4 x i32>
        ret <4 x i32> %mask
    }";
    let dump = Folder::with("in.ll", module).output("frazil in.ll -o out.o -print-after=legalize 2>&1");
    assert!(dump.lines().any(|line| line.contains("fcmp_mask") && line.ends_with("olt")), "{dump}");
}

#[test]
fn output_and_dumps_do_not_depend_on_the_threads() {
    let folder = Folder::with("in.ll", &many_functions(&[]));
    let results = [1, 2, 7].map(|threads| {
        folder.output(&format!("frazil in.ll -threads={threads} -o out.o -print-after=read 2>dump"));
        folder.output(&format!("frazil in.ll -threads={threads} -o out.s"));
        ["out.o", "out.s", "dump"].map(|name| folder.read(name))
    });
    assert!(results[0].iter().all(|bytes| bytes.len() > 4000));
    assert!(results[0] == results[1] && results[0] == results[2]);
}

#[test]
fn the_first_faulty_function_is_reported_by_any_number_of_threads() {
    let folder = Folder::with("in.ll", &many_functions(&[200, 201, 202, 399]));
    for threads in [1, 2, 3, 7] {
        let message = folder.error(&format!("frazil in.ll -threads={threads}"));
        assert!(message.contains("`f200`"), "{message}");
    }
}

#[test]
fn passes_are_timed() {
    let table = Folder::with("in.ll", SEVEN).output("frazil in.ll -time-passes 2>&1");
    assert!(["regalloc ", "write ", "total "].iter().all(|row| table.contains(row)), "{table}");
}

#[test]
fn the_cpu_is_checked_unless_a_function_names_it() {
    let count = "define i32 @f(i32 %a) #0 {\n %n = call i32 @llvm.ctpop.i32(i32 %a)\n ret i32 %n\n}\n";
    let folder = Folder::with("in.ll", &format!("{count}attributes #0 = {{ nounwind }}"));
    let counts = |options: &str| folder.output(&format!("frazil in.ll -o - {options}")).contains("popcnt");
    assert!(!counts("-mcpu=generic") && !counts("-mcpu=x86-64") && counts("-mcpu=haswell"));
    assert_eq!(counts("-mcpu=native"), is_x86_feature_detected!("popcnt"));
    assert!(!counts("-mcpu=native -mattr=-popcnt"));
    let message = folder.error("frazil in.ll -mcpu=hasswell");
    assert!(message.contains("`hasswell`") && message.contains(", haswell, "), "{message}");
    Folder::with("in.ll", &format!("{count}attributes #0 = {{ \"target-cpu\"=\"future\" }}")).output("frazil in.ll");
}
