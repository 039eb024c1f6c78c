//! Images in this process's memory. The tests of `frazil run` cover what a whole program can see.

use std::ffi::c_void;

use frazil::jit::{Host, Image};
use frazil::options::Output;

use crate::program::{Program, platforms};

/// Links a module, and gives the addresses of some of its globals.
fn link<const N: usize>(source: &str, names: [&str; N]) -> (Image, [usize; N]) {
    let host = platforms().find(|platform| platform.tools.name == std::env::consts::ARCH).unwrap();
    let linked = Program::new(host, source).compile(Output::Memory, |driver| {
        let (unit, mut host) = (driver.unit()?, Host::default());
        let image = Image::link(&unit, &mut host)?;
        let addresses = names.map(|name| image.address(unit.plan.symbol(name.as_bytes()).unwrap()).unwrap());
        Ok((image, addresses))
    });
    linked.unwrap()
}

fn entry(address: usize) -> extern "C-unwind" fn(usize) -> usize {
    // SAFETY: every function of these tests takes a word or nothing, and gives a word.
    unsafe { std::mem::transmute(address) }
}

fn read<T: Copy>(address: usize) -> T {
    // SAFETY: the tests pass addresses of live variables.
    unsafe { std::ptr::with_exposed_provenance::<T>(address).read() }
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
fn data_has_its_size_alignment_and_protection() {
    let source = r#"
        @huge = common global [68719476736 x i8] zeroinitializer
        @text = internal global [8 x i8] c"seven..\00"
        @pointer = constant ptr getelementptr (i8, ptr @text, i32 2), align 1048576
        @number = constant i32 1
        declare i64 @strlen(ptr)
        define i64 @length(ptr %text) {
          %length = call i64 @strlen(ptr %text)
          ret i64 %length
        }"#;
    let (_image, [huge, text, pointer, number, length]) = link(source, ["huge", "text", "pointer", "number", "length"]);
    assert_eq!(entry(length)(read(pointer)), 5);
    assert_eq!((pointer % (1 << 20), read::<u8>(huge + (1 << 35))), (0, 0));
    assert_eq!([length, number, pointer, text].map(protection), ["r-x", "r--", "r--", "rw-"]);
}

#[test]
fn each_thread_has_its_own_thread_locals_and_its_librarys() {
    let source = "
        @own = internal thread_local global { i8, ptr } { i8 42, ptr @get_own }
        @errno = external thread_local global i32
        define ptr @get_own() {
          ret ptr @own
        }
        define ptr @get_errno() {
          ret ptr @errno
        }";
    let (_image, getters) = link(source, ["get_own", "get_errno"]);
    let [own, imported] = getters.map(entry);
    let look = move || {
        assert_eq!((own(0), read::<u8>(own(0)), read::<usize>(own(0) + 8)), (own(0), 42, getters[0]));
        // SAFETY: it only gives an address.
        assert_eq!(imported(0), unsafe { libc::__errno_location() }.addr());
        own(0)
    };
    assert_ne!(look(), std::thread::spawn(look).join().unwrap());
}

#[test]
fn a_panic_unwinds_through_the_code() {
    extern "C-unwind" fn fail() {
        std::panic::resume_unwind(Box::new(7))
    }
    let (_image, [function]) = link("define ptr @f(ptr %g) {\n call void %g()\n ret ptr %g\n}", ["f"]);
    let caught = std::panic::catch_unwind(|| entry(function)((fail as *const c_void).addr()));
    assert_eq!(caught.unwrap_err().downcast_ref(), Some(&7));
}
