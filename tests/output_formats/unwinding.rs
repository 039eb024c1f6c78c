//! Unwind tables, and what else an object tells the tools about its code.

use std::fs;

use frazil::options::Level;

use crate::program::{Program, output, platforms, read_elf};

pub const FRAMES: &str = include_str!("frames.ll");

/// Has values in preserved registers when it catches. On ARM this is Thumb code.
const CATCHER: &str = r#"
    #include <cstdio>
    extern "C" void top(int);
    extern "C" void use(void *) {}
    extern "C" void bottom() { throw 42; }
    volatile int integer = 1;
    volatile double real = 0.5;
    int main() {
        int a = integer, b = integer + 1, c = integer + 2, d = integer + 3, e = integer + 4, f = integer + 5;
        double x = real, y = real + 1, z = real + 2;
        try { top(100); } catch (int thrown) { std::printf("%d %d%d%d%d%d%d %g %g %g", thrown, a, b, c, d, e, f, x, y, z); }
    }"#;

#[test]
fn an_exception_passes_through_every_kind_of_frame() {
    for platform in platforms() {
        let (tools, folder) = (platform.tools, tempfile::tempdir().unwrap());
        let [source, catcher, executable] = ["main.cc", "main.o", "main"].map(|name| folder.path().join(name));
        fs::write(&source, CATCHER).unwrap();
        output(tools.gcc().arg(source).arg("-o").arg(&catcher));
        for (level, apart) in [(Level::O2, false), (Level::Om1, true)] {
            let mut program = Program::new(platform, FRAMES);
            (program.options.level, program.options.function_sections) = (level, apart);
            for object in program.three_objects(folder.path()) {
                output(tools.link(&[&catcher, &object], &executable).args(["-lstdc++", "-Wl,--gc-sections"]));
                assert_eq!(output(&mut tools.execute(&executable)), "42 123456 0.5 1.5 2.5", "{object:?}, {level:?}");
            }
        }
    }
}

#[test]
fn assemblers_make_the_same_exception_index_and_attributes() {
    for platform in platforms() {
        let folder = tempfile::tempdir().unwrap();
        let [own, gnu, mc] = Program::new(platform, FRAMES).three_objects(folder.path()).map(|object| {
            // Of the index, the opcodes; the order of its sections is free.
            let listing = read_elf("-u", &object) + &read_elf("-A", &object);
            let mut lines: Vec<_> = listing.lines().filter(|line| line.starts_with("  ")).map(str::to_owned).collect();
            lines.sort();
            lines
        });
        let format = &platform.machine.object;
        assert_eq!(own.iter().any(|line| line.contains("Tag_")), !format.attribute.is_empty());
        for theirs in [gnu, mc] {
            // An assembler may state more, such as the name of the architecture.
            let is_wanted = |line: &String| !line.contains("Tag_") || own.contains(line);
            assert_eq!(own, theirs.into_iter().filter(is_wanted).collect::<Vec<_>>());
        }
    }
}

#[test]
fn markers_tell_code_from_data_as_the_assemblers_do() {
    for platform in platforms() {
        let (folder, format) = (tempfile::tempdir().unwrap(), &platform.machine.object);
        let [own, gnu, mc] = Program::new(platform, FRAMES).three_objects(folder.path()).map(|object| {
            let listing = output(platform.tools.gnu("objdump").args(["-t", "--special-syms", "-j.text"]).arg(object));
            let markers =
                listing.lines().filter_map(|line| Some((&line[..line.find(' ')?], line.rsplit_once(" $")?.1)));
            let mut markers: Vec<_> = markers.map(|(place, kind)| (place.to_owned(), kind[..1].to_owned())).collect();
            // Only a change between code and data matters.
            markers.sort();
            markers.dedup_by(|later, earlier| later.1 == earlier.1);
            markers
        });
        assert_eq!(own.len() > 2, !format.data_marker.is_empty());
        assert_eq!([&own, &own], [&gnu, &mc]);
    }
}
