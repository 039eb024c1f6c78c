//! Objects, and the assembly text that must give their equals.

use std::fs;
use std::path::Path;
use std::process::Command;

use frazil::ir::Linkage::{Common, External, Internal, Private, Weak};
use frazil::ir::*;
use frazil_harness::process::Run;
use frazil_harness::toolchain::{ORACLE_LLVM, llvm};

use crate::machines::{NARROW, Platform, WIDE};
use crate::program::{Data, Line, Program, RETURN, call};

/// A module with every kind of symbol, section and field.
fn sampler((machine, _): Platform) -> Program {
    let (mut program, word) = (Program::new(machine), machine.object.word_bytes);
    let constant = || Data::Bytes(1.5f64.to_le_bytes().into());
    let group = program.module.comdats.add(Comdat { name: b"inline"[..].into(), deduplicate: true });
    let loose = program.module.comdats.add(Comdat { name: b"no symbol"[..].into(), deduplicate: false });

    let helper = program.function("helper", Internal, vec![Line::Label, RETURN, Line::Label, RETURN], vec![constant()]);
    let lines = vec![Line::Label, call(Symbol::Global(helper)), Line::Label, RETURN];
    let inline = program.function("inline", Weak, lines, vec![constant(), Data::Table(vec![1, 0])]);
    program.module.globals[inline].comdat = Some(group);
    let near = program.function("near", External, vec![RETURN], vec![]);
    program.module.globals[near].dso_local = true;
    let chosen = program.add("chosen", External, GlobalKind::Indirect { resolver: helper });
    let optional = program.add("optional", Weak, GlobalKind::ExternalFunction);
    program.add("unused", External, GlobalKind::ExternalFunction);
    let odd = program.function("a, b; c#", Internal, vec![RETURN], vec![]);
    let mut lines = vec![Line::Depth(32)];
    lines.extend([helper, odd, inline, near, chosen, optional].map(|callee| call(Symbol::Global(callee))));
    lines.extend([call(Symbol::Runtime("memcpy")), call(Symbol::Runtime("helper")), RETURN]);
    let caller = program.function("1st caller's (own)", External, lines, vec![Data::Bytes(vec![7; 12])]);
    program.module.globals[caller].visibility = Visibility::Protected;

    let string = program.variable("a, \"string\"", Private, true, b"\"\\\n\xff1\0");
    program.contents(string).string_unit = Some(1);
    let number = program.variable("", Private, true, &[1; 16]);
    for merged in [string, number] {
        program.module.globals[merged].unnamed_address = true;
    }
    let data = program.variable("data", External, false, &[1, 2, 3, 4, 5, 6, 7, 8]);
    program.variable("", Internal, false, &[0; 9]);
    program.variable("common", Common, false, &[0; 24]);
    let hidden = program.variable("hidden", External, true, &[9]);
    program.module.globals[hidden].visibility = Visibility::Hidden;
    program.module.globals[hidden].retained = true;
    for (name, byte) in [("thread_data", 1), ("thread_zeros", 0)] {
        let id = program.variable(name, External, false, &[byte; 4]);
        program.module.globals[id].thread_local = Some(TlsModel::GeneralDynamic);
    }
    for (name, section, read_only) in [("first", "set", true), ("second", "set", false), ("note", ".note.x", true)] {
        let id = program.variable(name, External, read_only, &[0; 16]);
        program.module.globals[id].section = Some(section.as_bytes().into());
    }
    let member = program.variable("member", Internal, false, &[3]);
    program.module.globals[member].comdat = Some(loose);
    let sparse = program.variable("sparse", External, false, &[1]);
    program.contents(sparse).pieces.push(Piece { offset: 9000, bytes: vec![2] });
    program.contents(sparse).size = 20000;
    program.point(sparse, word, Place::Global(sparse), None, 0);
    program.add("middle", Weak, GlobalKind::Alias { target: data, offset: 4, size: 2 });
    program.add("other_name", External, GlobalKind::Alias { target: near, offset: 0, size: 0 });

    let pointers = program.variable("pointers", External, true, &[]);
    for (target, addend) in [(string, 0), (string, 2), (number, 0), (data, -1), (helper, 0), (optional, 0), (near, 0)] {
        program.point(pointers, word, Place::Global(target), None, addend);
    }
    let [entry, second] = [0, 1].map(|block| Place::Block(helper, Block(block)));
    program.point(pointers, word, second, None, 0);
    let distances = program.variable("distances", External, true, &[]);
    program.point(distances, 2, entry, Some(second), -2);
    program.point(distances, 4, Place::Global(string), Some(Place::Global(distances)), 0);
    program.point(distances, 4, Place::Global(near), Some(Place::Global(distances)), 1);

    let structor = |priority, function, associated| Structor { priority, function, associated };
    program.module.constructors = vec![structor(65535, helper, None), structor(101, inline, Some(inline))];
    program.module.destructors = vec![structor(200, helper, None)];
    program
}

fn output(command: &mut Command) -> String {
    let finished = command.require().unwrap();
    assert_eq!(finished.stderr, "", "{}", command.display());
    finished.stdout
}

fn read_elf(options: &str, file: &Path) -> String {
    output(Command::new("readelf").args(["-W", options]).arg(file))
}

/// Writes the program's object, and those that the two assemblers make of its text.
fn three_objects(program: &Program, (_, tools): Platform, folder: &Path) -> [std::path::PathBuf; 3] {
    let [own, gnu, mc, text] = ["own.o", "gnu.o", "mc.o", "text.s"].map(|name| folder.join(name));
    fs::write(&own, program.object().unwrap()).unwrap();
    fs::write(&text, program.assembly().unwrap()).unwrap();
    output(tools.gnu("as").arg(&text).arg("-o").arg(&gnu));
    output(llvm("llvm-mc", ORACLE_LLVM).args(["-filetype=obj", "-triple", tools.triple]).arg(&text).arg("-o").arg(&mc));
    [own, gnu, mc]
}

/// Links a library, and describes all that is loaded of it.
fn linked(object: &Path, (_, tools): Platform) -> String {
    let library = object.with_file_name("library.so");
    output(
        tools
            .gnu("gcc")
            .args(["-shared", "-nostdlib", "-Wl,--build-id=none,--sort-section=name"])
            .arg(object)
            .arg("-o")
            .arg(&library),
    );
    let sections = [".rodata", ".data", ".data.rel.ro", ".tdata", ".init_array", ".fini_array", "set"];
    let data =
        output(tools.gnu("objdump").args(["-s", "-R"]).args(sections.map(|name| format!("-j{name}"))).arg(&library));
    let code = output(tools.gnu("objdump").args(["-d", "--no-show-raw-insn"]).arg(&library));
    let symbols = output(tools.gnu("nm").arg("-S").arg(&library));
    let frames = read_elf("--debug-dump=frames-interp", &library);
    // Assemblers differ in how they pad code and unwind entries, and in which local labels they keep.
    let code = code.lines().filter(|line| ["call", "ret"].iter().any(|word| line.contains(word)));
    let frames = frames.lines().map(|line| line.split_once(" FDE ").map_or(line, |(_, entry)| &entry[12..]));
    let lines = data.lines().chain(code).chain(symbols.lines()).chain(frames);
    lines.filter(|line| !line.contains(" .L") && !line.contains(" CIE ")).collect::<Vec<_>>().join("\n")
}

#[test]
fn text_assembles_to_the_equal_of_the_object() {
    for platform in [WIDE, NARROW] {
        for apart in [false, true] {
            let mut program = sampler(platform);
            (program.options.function_sections, program.options.data_sections) = (apart, apart);
            let folder = tempfile::tempdir().unwrap();
            let [own, gnu, mc] = three_objects(&program, platform, folder.path()).map(|file| linked(&file, platform));
            for (assembler, theirs) in [("as", gnu), ("llvm-mc", mc)] {
                let difference = own.lines().zip(theirs.lines()).find(|(own, theirs)| own != theirs);
                assert!(own == theirs, "{assembler} for {}, sections apart: {apart}: {difference:#?}", platform.0.name);
            }
        }
    }
}

#[test]
fn sections_symbols_and_relocations_are_as_recorded() {
    for platform in [WIDE, NARROW] {
        let file = tempfile::NamedTempFile::new().unwrap();
        fs::write(&file, sampler(platform).object().unwrap()).unwrap();
        assert!(read_elf("-p.comment", file.path()).contains(concat!("Frazil ", env!("CARGO_PKG_VERSION"))));
        insta::assert_snapshot!(platform.0.name, read_elf("-Sgsr", file.path()));
    }
}

#[test]
fn more_sections_than_a_header_counts() {
    let mut program = Program::new(WIDE.0);
    program.options.data_sections = true;
    for index in 0..66_000u32 {
        program.variable(&format!("v{index}"), External, true, &index.to_le_bytes());
    }
    let folder = tempfile::tempdir().unwrap();
    let [object, source, executable] = ["many.o", "main.c", "main"].map(|name| folder.path().join(name));
    fs::write(&object, program.object().unwrap()).unwrap();
    fs::write(&source, "extern int v1, v65300, v65999; int main() { return v1 + v65300 + v65999 != 131300; }").unwrap();
    output(&mut WIDE.1.link(&[object, source], &executable));
    output(&mut WIDE.1.execute(&executable));
}

#[test]
fn huge_zero_variables_take_no_room() {
    let mut program = Program::new(WIDE.0);
    let huge = program.variable("huge", External, false, &[]);
    program.contents(huge).size = 1 << 44;
    assert!(program.object().unwrap().len() < 1000 && program.assembly().unwrap().len() < 1000);
    program.contents(huge).read_only = true;
    assert_eq!(program.object().unwrap_err().to_string(), "not supported: an object of more than 2 GiB");
}

#[test]
fn what_cannot_be_expressed_is_refused() {
    type Fault = fn(&mut Program, GlobalId, GlobalId);
    let faults: [(Fault, &str); 8] = [
        (|program, _, _| _ = program.variable("v", Internal, true, &[]), "another symbol has the same name"),
        (|program, v, _| program.module.globals[v].section = Some(b".bss.x"[..].into()), "holds only zeros"),
        (|program, v, _| program.module.globals[v].section = Some(b".tdata"[..].into()), "holds only thread-locals"),
        (|program, v, _| program.module.globals[v].linkage = Common, "a common variable that is not zero"),
        (|program, v, e| program.point(v, 1, Place::Global(e), None, 0), "an address in a field of 1 bytes"),
        (|program, v, e| program.point(v, 4, Place::Global(v), Some(Place::Global(e)), 0), "only the linker knows"),
        (|program, v, e| program.point(v, 2, Place::Global(e), None, 1 << 20), "1048576 in a `half` relocation"),
        (
            |program, v, target| program.module.globals[v].kind = GlobalKind::Alias { target, offset: 0, size: 0 },
            "an alias",
        ),
    ];
    for (fault, cause) in faults {
        let mut program = Program::new(NARROW.0);
        let variable = program.variable("v", External, false, &[1]);
        let external = program.add("e", External, GlobalKind::ExternalVariable);
        fault(&mut program, variable, external);
        let message = program.object().unwrap_err().to_string();
        assert!(message.contains("`v`") && message.contains(cause), "{message}");
    }
}

#[test]
fn a_name_stays_a_name_in_text_or_is_refused() {
    let mut names: Vec<_> =
        (1..128u8).map(char::from).flat_map(|c| [format!("{c}"), format!("{c}a"), format!("a{c}b")]).collect();
    names.extend([".1", "1f", ".text", ".Lx", "/*", "a//b", "rax", "é"].map(String::from));
    names.sort();
    names.dedup();
    let define = |names: &[String]| {
        let mut program = Program::new(WIDE.0);
        let table = program.variable("table", External, false, &[]);
        for name in names {
            let own = Symbol::Global(program.module.globals.next_id());
            let lines = vec![call(own), Line::Field("movq {}@GOTPCREL(%rip), %rax", &[0x48, 0x8b, 0x05], "got", own)];
            let id = program.function(name, External, lines, vec![]);
            program.point(table, 8, Place::Global(id), None, 1);
        }
        program
    };
    define(&names).object().unwrap();
    names.retain(|name| define(std::slice::from_ref(name)).assembly().is_ok());
    assert!(names.len() > 250);
    let folder = tempfile::tempdir().unwrap();
    let [own, gnu, mc] = three_objects(&define(&names), WIDE, folder.path()).map(|file| {
        let listing = output(WIDE.1.gnu("objdump").args(["-r", "-j.text", "-j.data"]).arg(file));
        let fields = listing.lines().filter(|line| line.contains("R_X86_64"));
        fields.map(|line| line.replace("REX_GOTPCRELX ", "GOTPCREL ")).collect::<Vec<_>>()
    });
    assert_eq!(own.len(), names.len() * 3);
    for theirs in [gnu, mc] {
        assert_eq!(own.iter().zip(&theirs).find(|(own, theirs)| own != theirs), None);
        assert_eq!(own.len(), theirs.len());
    }
}
