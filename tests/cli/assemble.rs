//! `frazil as`, and what inline assembly refuses.

use frazil::assemble::{Settings, object};
use frazil::target::BUILT_IN;
use proptest::prelude::*;
use proptest::sample::{Index, select};

use super::Folder;

/// Each with its triple and GNU's assembler for it.
const TEXTS: [(&str, &str, &str); 3] = [
    ("x86_64", "x86_64-linux-gnu-as", include_str!("assembly/directives.s")),
    ("x86_64", "x86_64-linux-gnu-as", include_str!("assembly/spellings-x86.s")),
    ("armv7a", "arm-linux-gnueabihf-as", include_str!("assembly/spellings-arm.s")),
];

/// What a linker makes of an object, and what tools read in it. Assemblers may encode the tables differently.
fn meaning(folder: &Folder, assembler: &str, object: &str) -> String {
    let linker = assembler.replace("-as", "-ld");
    let places = "-Ttext=0x10000 -Tdata=0x20000 -Tbss=0x30000 --section-start=.rodata=0x40000";
    let externals = "external puts symbol personality __aeabi_unwind_cpp_pr1 __aeabi_unwind_cpp_pr0";
    let externals: String = externals.split(' ').map(|name| format!(" --defsym {name}=0x50000")).collect();
    folder.output(&format!(
        "{linker} -e 0 --no-relax {places}{externals} {object} -o linked &&
         llvm-objdump-22 -s -j .text -j .data -j .rodata -j .ARM.exidx -j .ARM.extab linked 2>/dev/null &&
         llvm-nm-22 -S --extern-only {object} | grep -v _GLOBAL_OFFSET_TABLE_ &&
         (readelf --debug-dump=frames-interp linked | grep '^0000000000' || true) &&
         (llvm-dwarfdump-22 --debug-line linked | grep ^0x || true)"
    ))
}

#[test]
fn objects_mean_what_those_of_gnu_as_do() {
    for (triple, assembler, text) in TEXTS {
        let folder = Folder::with("in.s", text);
        folder.output(&format!("frazil as -mtriple={triple} in.s -o own.o && {assembler} in.s -o gnu.o"));
        let [own, gnu] = ["own.o", "gnu.o"].map(|object| meaning(&folder, assembler, object));
        let difference = own.lines().zip(gnu.lines()).find(|(own, gnu)| own != gnu);
        assert!(own == gnu && own.contains("Contents of section .text"), "{difference:#?}");
    }
}

/// The bytes of a text's code, as GNU `as` makes them too.
fn code(triple: &str, text: &str) -> Vec<u8> {
    let (folder, assembler) = (Folder::with("in.s", text), TEXTS.iter().find(|one| one.0 == triple).unwrap().1);
    folder.output(&format!("frazil as -mtriple={triple} in.s -o own && {assembler} in.s -o gnu"));
    folder.output("for name in own gnu; do llvm-objcopy-22 --dump-section .text=$name.bytes $name; done");
    assert_eq!(folder.read("own.bytes"), folder.read("gnu.bytes"), "{text}");
    folder.read("own.bytes")
}

#[test]
fn a_repeated_line_means_what_its_words_now_do() {
    assert_eq!(code("x86_64", "n = 1\nint $n\nint $n\nn = 2\nint $n\n"), [0xCD, 1, 0xCD, 1, 0xCD, 2]);
    let dialects = code("x86_64", "push 8\n.intel_syntax noprefix\npush 8\n");
    assert!(dialects.starts_with(&[0xFF]) && dialects.ends_with(&[0x6A, 8]));
    let renamed = code("armv7a", "to .req r1\nbx to\n.unreq to\nto .req r2\nbx to\n");
    assert_eq!([renamed[0], renamed[4]], [0x11, 0x12]);
}

#[test]
fn an_empty_value_of_irp_has_its_turn() {
    assert_eq!(code("x86_64", ".irp x, a,,b\n.ascii \"<\\x>\"\n.endr\n"), b"<a><><b>");
}

#[test]
fn conditions_compare_words_and_strings() {
    let text = ".ifc a b,a \t b\n.byte 1\n.endif\n.ifeqs \"a,b\", \"a,\\142\"\n.byte 2\n.endif\n.ifnc a b,ab\n.byte 3\n.endif\n";
    assert_eq!(code("x86_64", text), [1, 2, 3]);
    assert!(Folder::with("in.s", "late == 1").error("frazil as in.s").contains("expected an expression"));
}

#[test]
fn the_target_of_a_weakref_is_weak_unless_it_is_named_too() {
    let text = ".long before\n.weakref a, before\n.weakref b, after\n.weakref c, only\n.long a, b, c, after";
    let symbols = Folder::with("in.s", text).output("frazil as in.s && nm --portability a.out | cut -d' ' -f1,2");
    assert_eq!(symbols, "after U\nbefore U\nonly w\n");
}

#[test]
fn a_number_in_quotes_is_a_name() {
    let symbols = Folder::with("in.s", ".globl \"12\"\n\"12\": ret").output("frazil as in.s && nm a.out");
    assert!(symbols.ends_with(" T 12\n"), "{symbols}");
}

#[test]
fn the_note_about_the_stack_keeps_what_is_put_in_it() {
    let folder = Folder::with("in.s", ".section .note.GNU-stack\n.long outside");
    assert!(folder.output("frazil as --32 in.s && readelf --relocs a.out").contains(".rel.note.GNU-stack"));
}

#[test]
fn limits_hold_for_the_whole_text() {
    let sections = Folder::with("in.s", ".irpc name, abcdefgh\n.section \\name\n.fill 1 << 29, 1, 1\n.endr");
    assert!(sections.error("ulimit -v 400000 && frazil as in.s").contains("more than 1 GiB"));
    let parameters = Folder::with("in.s", &format!(".macro m {}\n.endm", "a ".repeat(257)));
    assert!(parameters.error("frazil as in.s").contains("more than 256 parameters"));
}

#[test]
fn line_ends_and_a_byte_order_mark_do_not_matter() {
    for (triple, _, text) in TEXTS {
        let folder = Folder::with("in.s", text);
        folder.write("other.s", &format!("\u{feff}{}", text.replace('\n', "\r\n\r\n")));
        folder
            .output(&format!("frazil as -mtriple={triple} in.s -o a.o && frazil as -mtriple={triple} other.s -o b.o"));
        assert_eq!(folder.read("a.o"), folder.read("b.o"));
    }
}

#[test]
fn the_flags_of_gnu_as_are_taken() {
    let folder = Folder::with("in.s", ".include \"defined.s\"\nmov eax, first + second\n.incbin \"defined.s\", 1, 3");
    folder.write("include/defined.s", ".set first, 1\n");
    folder.output("echo ret | frazil as --32 --noexecstack -g -Iinclude --defsym second=0x10 -msyntax=intel in.s - ");
    assert!(
        folder
            .output("llvm-objdump-22 -s -j .text a.out")
            .contains("elf32-i386\nContents of section .text:\n 0000 b8110000 00736574 c3 ")
    );
    assert!(folder.error("frazil as --nonsense in.s").contains("no option `--nonsense`"));
    assert!(folder.error("frazil as absent.s").contains("absent.s: cannot read it"));
}

#[test]
fn errors_name_the_line_and_the_cause() {
    let deep = format!(".long {}1", "(".repeat(100_000));
    let faults = [
        ("x86_64", "nop\nvfnord %eax"),
        ("x86_64", "add %eax, %bx"),
        ("x86_64", "add $1, (%rax)"),
        ("x86_64", "addq $0xFFFFFFFF, %rax"),
        ("x86_64", "mov %ah, %sil"),
        ("x86_64", "mov (%rax,%rsp), %eax"),
        ("x86_64", "mov (%rax,%rbx,3), %eax"),
        ("x86_64", "loop 1f\n.skip 200\n1:"),
        ("x86_64", "jmp 1f"),
        ("x86_64", "jmp .Labsent"),
        ("x86_64", "a:\n/* two\nlines */ a:"),
        ("x86_64", "# 40 \"first.S\"\n.byte 256"),
        ("x86_64", ".long a * 2"),
        ("x86_64", ".long a - b"),
        ("x86_64", "a = b\nb = a\n.long a"),
        ("x86_64", ".long 1 / 0"),
        ("x86_64", ".if 1\nnop"),
        ("x86_64", ".macro m\nnop"),
        ("x86_64", ".macro m\nm\n.endm\nm"),
        ("x86_64", ".rept 100000\n.rept 100000\nnop\n.endr\n.endr"),
        ("x86_64", &deep),
        ("x86_64", ".fill 1 << 31, 1, 1"),
        ("x86_64", "a: .skip 1 - (b - a)\nb:"),
        ("x86_64", ".bss\n.byte 1"),
        ("x86_64", ".section .note.GNU-stack, \"x\""),
        ("x86_64", ".cfi_startproc"),
        ("x86_64", ".code16"),
        ("armv7a", ".thumb"),
        ("armv7a", "add r0, r1, #0x101"),
        ("armv7a", "add r0, r1, #:lower16:a"),
        ("armv7a", "vpush {d0, d2}"),
        ("armv7a", ".pad #4"),
        ("armv7a", ".fnstart\n.pad #8\n.setfp fp, sp, #0x8000000000000000"),
    ];
    let messages = faults.map(|(triple, text)| {
        let folder = Folder::with("in.s", text);
        let message = folder.error(&format!("frazil as -mtriple={triple} in.s"));
        assert!(!folder.path("a.out").exists());
        format!("{:.50}\n    {message}", text.replace('\n', "; "))
    });
    insta::assert_snapshot!(messages.concat());
}

#[test]
fn inline_assembly_that_cannot_be_compiled_is_refused() {
    let statements = [
        r#"call void asm "nop\0Avfnord", ""()"#,
        r#"call void asm "mov $1, %eax", "r"(i32 %n)"#,
        r#"call void asm "mov ${0:z}, %eax", "r"(i32 %n)"#,
        r#"call void asm "int $0", "i"(i32 %n)"#,
        r#"call void asm "shl $0, %eax", "I"(i32 32)"#,
        r#"call void asm "nop", "y"(i32 %n)"#,
        r#"call void asm "nop", "{ax},{ax}"(i32 %n, i32 1)"#,
        r#"call void asm "nop", "Q,Q,~{ax},~{bx},~{cx}"(i32 %n, i32 1)"#,
        r#"%p = alloca i8, i32 %n call void asm "nop", "r,~{rbp}"(ptr %p)"#,
        r#"call void asm ".data", ""()"#,
        r#"call void asm "f: nop", ""()"#,
        r#"call void asm "a: nop", ""() call void asm "a: nop", ""()"#,
    ];
    let messages = statements.map(|statement| {
        let folder = Folder::with("in.ll", &format!("define void @f(i32 %n) {{ {statement} ret void }}"));
        format!("{statement}\n    {}", folder.error("frazil -mtriple=x86_64 -verify-machineinstrs in.ll -o out.o"))
    });
    insta::assert_snapshot!(messages.concat());
}

#[test]
fn text_passes_on_an_instruction_that_the_specs_lack() {
    let folder =
        Folder::with("in.ll", r#"define void @f(i32 %n) { call void asm "vfnord $0", "{cx}"(i32 %n) ret void }"#);
    assert!(folder.output("frazil -mtriple=x86_64 in.ll -o -").contains("\tvfnord %ecx\n"));
}

#[test]
fn a_statement_describes_its_own_pushes_to_unwinders() {
    let text = r"push %rax; .cfi_adjust_cfa_offset 8; pop %rax; .cfi_adjust_cfa_offset -8";
    let folder =
        Folder::with("in.ll", &format!(r#"define void @f() {{ call void asm "{text}", "~{{rbx}}"() ret void }}"#));
    let rows = folder.output("frazil -mtriple=x86_64 in.ll -o f.o && readelf --debug-dump=frames-interp f.o");
    let offsets: Vec<_> = rows
        .lines()
        .skip_while(|row| !row.contains("FDE"))
        .filter_map(|row| row.split_once("rsp+")?.1.split(' ').next())
        .collect();
    assert_eq!(offsets[..4], ["8", "16", "24", "16"], "{rows}");
}

#[test]
fn programs_with_assembly_run_in_memory() {
    let source = include_str!("../cases/inline-assembly-x86.c")
        .replace("#include \"support/case.h\"", include_str!("../cases/support/case.h"));
    let folder = Folder::with_c(&source);
    assert_eq!(folder.output("frazil run in.bc"), folder.output("clang-22 -O1 in.c -o program && ./program"));
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 400,
        failure_persistence: None,
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        ..ProptestConfig::default()
    })]

    /// A word of a good text takes the place of another, or gives way to an extreme.
    #[test]
    fn damaged_text_is_no_cause_for_panic(
        (triple, _, text) in select(&TEXTS[..]),
        changes in prop::collection::vec(any::<[Index; 2]>(), 1..4),
    ) {
        let extremes = ["-1", "0", "0x7FFFFFFFFFFFFFFF", "0x8000000000000000", "65536", ".", "\"", "'", "\\", "(", "\n", "\0", "é", ""];
        let mut words: Vec<_> = text.split_inclusive(|next: char| !next.is_alphanumeric() && next != '_').flat_map(|word| {
            let (word, mark) = word.split_at(word.len() - 1);
            [word, mark]
        }).filter(|word| !word.is_empty()).collect();
        for [place, choice] in changes {
            let (place, other) = (place.index(words.len()), *choice.get(&words));
            words[place] = if place % 2 == 0 { other } else { *choice.get(&extremes) };
        }
        let machine = BUILT_IN.iter().find(|machine| machine.architectures.contains(&triple)).unwrap();
        if let Err(error) = object(machine, "in.s", words.concat().as_bytes(), &Settings::default()) {
            prop_assert!(error.to_string().starts_with("in.s:") && error.kind() != frazil::ErrorKind::Internal, "{error}");
        }
    }
}
