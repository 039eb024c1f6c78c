//! Images in this process's memory.

use std::ffi::c_void;

use frazil::error::Result;
use frazil::ir::Linkage::{Common, External, Internal, Weak};
use frazil::ir::*;
use frazil::jit::{Host, Image};
use frazil::options::Output;

use crate::machines::WIDE;
use crate::program::{Data, Line, Program, RETURN, call};

fn program() -> Program {
    let mut program = Program::new(WIDE.0);
    program.options.output = Output::Memory;
    program
}

fn link(program: &Program) -> Result<Image> {
    let mut host = Host::default();
    Image::link(&program.unit()?, &mut |name| host.find(name))
}

fn entry(image: &Image, id: GlobalId) -> extern "C-unwind" fn(usize) -> usize {
    // SAFETY: every function of these tests takes a word or nothing, and gives a word.
    unsafe { std::mem::transmute(image.address(id).unwrap()) }
}

fn read<T: Copy>(address: usize) -> T {
    // SAFETY: the tests pass addresses of live variables.
    unsafe { std::ptr::with_exposed_provenance::<T>(address).read() }
}

/// The lines of a function that has a frame.
fn framed(lines: impl IntoIterator<Item = Line>) -> Vec<Line> {
    let start = [Line::Plain("", &[0x50]), Line::Depth(16)];
    start.into_iter().chain(lines).chain([Line::Plain("", &[0x59]), Line::Depth(8), RETURN]).collect()
}

/// Gives the address that the offset table holds for `id`.
fn address_of(id: GlobalId) -> Vec<Line> {
    vec![Line::Field("", &[0x48, 0x8b, 0x05], "got", Symbol::Global(id)), RETURN]
}

fn protection(address: usize) -> String {
    let maps = std::fs::read_to_string("/proc/self/maps").unwrap();
    let holds = |line: &&str| {
        let mut bounds = line.split([' ', '-']).map(|bound| usize::from_str_radix(bound, 16).unwrap());
        (bounds.next().unwrap()..bounds.next().unwrap()).contains(&address)
    };
    maps.lines().find(holds).unwrap().split(' ').nth(1).unwrap()[..3].into()
}

#[test]
fn code_reaches_libraries_and_its_own_data() {
    let mut program = program();
    let huge = program.variable("huge", Common, false, &[]);
    program.contents(huge).size = 1 << 36;
    let length = program.function("length", External, framed([call(Symbol::Runtime("strlen"))]), vec![]);
    let text = program.variable("text", Internal, false, b"seven..\0");
    let pointer = program.variable("pointer", External, true, &[]);
    program.point(pointer, 8, Place::Global(text), None, 2);
    program.module.globals[pointer].align_log2 = 20;
    let lines = vec![Line::Field("", &[0x48, 0x8d, 0x05], "relative", Symbol::Data(0)), Line::Label, RETURN];
    let table = program.function("table", External, lines, vec![Data::Table(vec![0])]);
    let getters = [("absent", Weak), ("cbrt", External), ("atexit", External)].map(|(name, linkage)| {
        let import = program.add(name, linkage, GlobalKind::ExternalFunction);
        program.function(&format!("get_{name}"), External, address_of(import), vec![])
    });

    let image = link(&program).unwrap();
    let address = |id| image.address(id).unwrap();
    assert_eq!(entry(&image, length)(read(address(pointer))), 5);
    assert_eq!((address(pointer) % (1 << 20), read::<u8>(address(huge) + (1 << 35))), (0, 0));
    let jumps = entry(&image, table)(0);
    assert_eq!(jumps.wrapping_add_signed(read::<i32>(jumps) as isize), address(table) + 7);
    assert_eq!(getters.map(|id| entry(&image, id)(0) != 0), [false, true, true]);
    assert_eq!([address(length), jumps, address(pointer), address(text)].map(protection), ["r-x", "r--", "r--", "rw-"]);
}

#[test]
fn every_missing_symbol_is_named() {
    let mut program = program();
    let missing = program.add("missing_b", External, GlobalKind::ExternalFunction);
    let calls = [Symbol::Global(missing), Symbol::Runtime("missing_a"), Symbol::Global(missing)].map(call);
    program.function("f", External, calls.into(), vec![]);
    assert_eq!(link(&program).err().unwrap().to_string(), "undefined symbols `missing_a`, `missing_b`");
}

#[test]
fn each_thread_has_its_own_thread_locals() {
    let mut program = program();
    let own = program.variable("own", Internal, false, &[42; 8]);
    let getters = [own, program.add("errno", External, GlobalKind::ExternalVariable)].map(|id| {
        program.module.globals[id].thread_local = Some(TlsModel::GeneralDynamic);
        let descriptor = Line::Field("", &[0x48, 0x8d, 0x3d], "tls", Symbol::Global(id));
        program.function("", Internal, framed([descriptor, call(Symbol::Runtime("__tls_get_addr"))]), vec![])
    });
    program.point(own, 8, Place::Global(getters[0]), None, 0);
    let image = link(&program).unwrap();
    let [own, imported] = getters.map(|id| entry(&image, id));
    let look = move || {
        assert_eq!((own(0), read::<u8>(own(0)), read::<usize>(own(0) + 8)), (own(0), 42, own as usize));
        // SAFETY: it only gives an address.
        assert_eq!(imported(0), unsafe { libc::__errno_location() }.addr());
        own(0)
    };
    assert_ne!(look(), std::thread::spawn(look).join().unwrap());
}

#[test]
fn ifuncs_are_bound_and_structors_are_in_order() {
    let mut program = program();
    let seven = program.function("seven", Internal, vec![Line::Plain("", &[0xb8, 7, 0, 0, 0]), RETURN], vec![]);
    let resolver = program.function("resolver", Internal, address_of(seven), vec![]);
    let chosen = program.add("chosen", Internal, GlobalKind::Indirect { resolver });
    let caller = program.function("caller", External, framed([call(Symbol::Global(chosen))]), vec![]);
    let entries = [(65535, seven), (1000, resolver), (200, caller)];
    program.module.constructors =
        entries.map(|(priority, function)| Structor { priority, function, associated: None }).into();
    let mut image = link(&program).unwrap();
    // SAFETY: the resolver is the one above.
    unsafe { image.bind_indirect_functions() }.unwrap();
    assert_eq!([caller, chosen].map(|id| entry(&image, id)(0)), [7, 7]);
    assert_eq!(image.constructors, [caller, resolver, seven].map(|id| image.address(id).unwrap()));
}

#[test]
fn a_panic_unwinds_through_the_code() {
    extern "C-unwind" fn fail() {
        std::panic::resume_unwind(Box::new(7))
    }
    let mut program = program();
    let calls_argument = program.function("f", External, framed([Line::Plain("", &[0xff, 0xd7])]), vec![]);
    let image = link(&program).unwrap();
    let function = entry(&image, calls_argument);
    let caught = std::panic::catch_unwind(|| function((fail as *const c_void).addr()));
    assert_eq!(caught.unwrap_err().downcast_ref(), Some(&7));
}
