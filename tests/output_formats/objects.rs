//! Objects, and the assembly text that must give their equals.

use std::fs;
use std::path::Path;

use frazil_harness::toolchain::Target;

use crate::program::{Platform, Program, output, platforms, read_elf};

pub const SAMPLER: &str = include_str!("sampler.ll");

fn wide_platform() -> Platform {
    platforms().find(|platform| platform.machine.object.word_bytes == 8).unwrap()
}

/// Links a library, and describes all that is loaded of it.
fn linked(object: &Path, tools: &Target) -> String {
    let library = object.with_file_name("library.so");
    let flags = ["-shared", "-nostdlib", "-Wl,--build-id=none,--sort-section=name"];
    output(tools.gnu("gcc").args(flags).arg(object).arg("-o").arg(&library));
    let sections = [".rodata", ".data", ".data.rel.ro", ".tdata", ".init_array", ".fini_array", "set"];
    let data =
        output(tools.gnu("objdump").args(["-s", "-R"]).args(sections.map(|name| format!("-j{name}"))).arg(&library));
    let code = output(tools.gnu("objdump").args(["-d", "--no-show-raw-insn"]).arg(&library));
    let symbols = output(tools.gnu("nm").arg("-S").arg(&library));
    let frames = read_elf("--debug-dump=frames-interp", &library) + &read_elf("-u", &library);
    // Assemblers differ in how they pad code and unwind entries, and in which local labels they keep.
    let code = code.lines().filter(|line| line.ends_with('>'));
    let frames = frames.lines().map(|line| line.split_once(" FDE ").map_or(line, |(_, entry)| &entry[12..]));
    let lines = data.lines().chain(code).chain(symbols.lines()).chain(frames);
    lines.filter(|line| !line.contains(" .L") && !line.contains(" CIE ")).collect::<Vec<_>>().join("\n")
}

#[test]
fn text_assembles_to_the_equal_of_the_object() {
    for platform in platforms() {
        for apart in [false, true] {
            let mut program = Program::new(platform, SAMPLER);
            (program.options.function_sections, program.options.data_sections) = (apart, apart);
            let folder = tempfile::tempdir().unwrap();
            let [own, gnu, mc] = program.three_objects(folder.path()).map(|file| linked(&file, platform.tools));
            for (assembler, theirs) in [("as", gnu), ("llvm-mc", mc)] {
                let (target, difference) = (platform.tools.name, own.lines().zip(theirs.lines()).find(|(a, b)| a != b));
                assert!(own == theirs, "{assembler} for {target}, sections apart: {apart}: {difference:#?}");
            }
        }
    }
}

/// Places and sizes are left out, since they change with the code.
#[test]
fn sections_symbols_and_data_relocations_are_as_recorded() {
    for platform in platforms() {
        let file = tempfile::NamedTempFile::new().unwrap();
        fs::write(&file, Program::new(platform, SAMPLER).object().unwrap()).unwrap();
        assert!(read_elf("-p.comment", file.path()).contains(concat!("Frazil ", env!("CARGO_PKG_VERSION"))));
        let listing = |options: &[&str]| output(platform.tools.gnu("objdump").args(options).arg(file.path()));
        let digits = usize::from(platform.machine.object.word_bytes) * 2;
        let symbols = listing(&["-t"]);
        let symbols = symbols.lines().filter_map(|line| line.split_once('\t'));
        let symbols = symbols.map(|(kind, name)| format!("{}{}", &kind[digits + 1..], &name[digits..]));
        let fields = listing(&["-r", "-j.data", "-j.data.rel.ro", "-j.init_array", "-j.init_array.101"]);
        let fields = fields.lines().filter(|line| line.contains(" R_"));
        let fields = fields.map(|line| line[digits + 1..].split(['+', '-']).next().unwrap().to_owned());
        let lines: Vec<_> = symbols.filter(|line| !line.contains(".L$")).chain(fields).collect();
        insta::assert_snapshot!(platform.tools.name, lines.join("\n"));
    }
}

#[test]
fn more_sections_than_a_header_counts() {
    let (platform, folder) = (wide_platform(), tempfile::tempdir().unwrap());
    let variables: String = (0..66_000).map(|index| format!("@v{index} = constant i32 {index}\n")).collect();
    let mut program = Program::new(platform, &variables);
    program.options.data_sections = true;
    let [object, source, executable] = ["many.o", "main.c", "main"].map(|name| folder.path().join(name));
    fs::write(&object, program.object().unwrap()).unwrap();
    fs::write(&source, "extern int v1, v65300, v65999; int main() { return v1 + v65300 + v65999 != 131300; }").unwrap();
    output(&mut platform.tools.link(&[object, source], &executable));
    output(&mut platform.tools.execute(&executable));
}

#[test]
fn huge_zero_variables_take_no_room() {
    let huge = |kind| Program::new(wide_platform(), &format!("@huge = {kind} [{} x i8] zeroinitializer", 1u64 << 44));
    assert!(huge("global").object().unwrap().len() < 1000 && huge("global").assembly().unwrap().len() < 1000);
    assert_eq!(huge("constant").object().unwrap_err().to_string(), "not supported: an object of more than 2 GiB");
}

#[test]
fn what_cannot_be_expressed_is_refused() {
    let faults = [
        ("global i8 1, section \".bss.x\"", "holds only zeros"),
        ("global i8 1, section \".tdata\"", "holds only thread-locals"),
        ("common global i8 1", "all zeros can be `common`"),
        ("global i8 ptrtoint (ptr @e to i8)", "an address in a field of 1 bytes"),
        ("global WORD sub (WORD ptrtoint (ptr @v to WORD), WORD ptrtoint (ptr @e to WORD))", "only the linker knows"),
        ("alias i8, ptr @e", "alias"),
    ];
    for platform in platforms() {
        for (definition, cause) in faults {
            let program = Program::new(platform, &format!("@e = external global i8\n@v = {definition}"));
            let message = program.object().unwrap_err().to_string();
            assert!(message.contains("`v`") && message.contains(cause), "{message}");
        }
    }
}

/// Each name is called, has its address taken and is pointed to: as a declaration, which goes through the offset
/// table, and as a local definition.
#[test]
fn a_name_stays_a_name_in_text_or_is_refused() {
    let mut names: Vec<_> =
        (1..128u8).map(char::from).flat_map(|c| [format!("{c}"), format!("{c}a"), format!("a{c}b")]).collect();
    names.extend([".1", "1f", ".text", ".Lx", "/*", "a//b", "rax", "r0", "lr", "é"].map(String::from));
    // LLVM takes a leading byte 1 off a name.
    names.retain(|name| !name.starts_with('\x01'));
    names.sort();
    names.dedup();
    for (platform, is_declared) in platforms().flat_map(|platform| [(platform, true), (platform, false)]) {
        let define = |names: &[String]| {
            let uses = names.iter().enumerate().map(|(index, name)| {
                let name = format!("@\"{}\"", name.bytes().map(|byte| format!("\\{byte:02X}")).collect::<String>());
                let own = match is_declared {
                    true => format!("declare void {name}()"),
                    false => format!("define hidden void {name}() section \"far\" {{\n ret void\n}}"),
                };
                let user = format!("define ptr @user{index}() {{\n call void {name}()\n ret ptr {name}\n}}");
                format!("{own}\n{user}\n@field{index} = global ptr {name}\n")
            });
            Program::new(platform, &uses.collect::<String>())
        };
        define(&names).object().unwrap();
        let mut names = names.clone();
        names.retain(|name| match define(std::slice::from_ref(name)).assembly() {
            Ok(_) => true,
            Err(error) => !error.to_string().contains("in assembly text (an object can hold it)"),
        });
        assert!(names.len() > 240 && names.contains(&"a,b".into()) != is_declared);
        let folder = tempfile::tempdir().unwrap();
        let [own, gnu, mc] = define(&names).three_objects(folder.path()).map(|file| {
            let listing = output(platform.tools.gnu("objdump").args(["-r", "-j.text", "-j.data"]).arg(file));
            let targets = listing.lines().filter_map(|line| line.split_once(" R_")?.1.split_once(' '));
            // An assembler may name a local place by its section.
            let is_local = |target: &&str| target.starts_with(".L$") || target.starts_with("far");
            targets
                .map(|(_, target)| target.trim_start())
                .filter(|target| !is_local(target))
                .collect::<Vec<_>>()
                .join("\n")
        });
        assert!(own.lines().count() > names.len() * 2);
        for theirs in [gnu, mc] {
            assert_eq!(own.lines().zip(theirs.lines()).find(|(a, b)| a != b), None, "{}", platform.tools.name);
            assert_eq!(own.len(), theirs.len());
        }
    }
}
