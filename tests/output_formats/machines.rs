//! Two small machines that are described by hand: one with explicit addends and 64 bits, one with neither.

use frazil::ir::TypeMask;
use frazil::target::{Machine, ObjectFormat, RelocationBase, RelocationKind, RelocationOrigin};
use frazil_harness::toolchain::{I686, Target, X86_64};

const fn kind(
    name: &'static str,
    elf_type: u32,
    base: RelocationBase,
    origin: RelocationOrigin,
    size: u8,
) -> RelocationKind {
    let patch: fn(u64, i64) -> Option<u64> = match size {
        8 => |_, value| Some(value as u64),
        4 => |_, value| i32::try_from(value).ok().map(|value| (value as u32).into()),
        _ => |_, value| i16::try_from(value).ok().map(|value| (value as u16).into()),
    };
    RelocationKind { name, elf_type, base, origin, size, is_plain: true, patch }
}

const WIDE_FORMAT: ObjectFormat = ObjectFormat {
    word_bytes: 8,
    elf_machine: 62,
    elf_flags: 0,
    explicit_addends: true,
    static_uses_got: true,
    unwind_section_type: 0x7000_0001,
    code_fill: &[0x90],
    comment: "#",
    type_prefix: "@",
    preamble: "",
    dwarf_stack_pointer: 7,
    dwarf_return_address: 16,
    call_pushes: 8,
    relocations: &[
        kind("word", 1, RelocationBase::Symbol, RelocationOrigin::Zero, 8),
        kind("relative", 2, RelocationBase::Symbol, RelocationOrigin::Place, 4),
        kind("call", 4, RelocationBase::Callee, RelocationOrigin::Place, 4),
        kind("got", 9, RelocationBase::GotEntry, RelocationOrigin::Place, 4),
        kind("tls", 19, RelocationBase::TlsDescriptor, RelocationOrigin::Place, 4),
    ],
};

const WIDE_MACHINE: Machine = Machine {
    name: "wide",
    architectures: &["x86_64"],
    data_layout: "e",
    legal_types: TypeMask::EMPTY,
    object: WIDE_FORMAT,
    far_jump: |address| [&[0xff, 0x25, 0, 0, 0, 0][..], &address.to_le_bytes()].concat(),
};

const NARROW_MACHINE: Machine = Machine {
    name: "narrow",
    object: ObjectFormat {
        word_bytes: 4,
        elf_machine: 3,
        explicit_addends: false,
        unwind_section_type: 1,
        dwarf_stack_pointer: 4,
        dwarf_return_address: 8,
        call_pushes: 4,
        relocations: &[
            kind("word", 1, RelocationBase::Symbol, RelocationOrigin::Zero, 4),
            kind("relative", 2, RelocationBase::Symbol, RelocationOrigin::Place, 4),
            kind("call", 4, RelocationBase::Callee, RelocationOrigin::Place, 4),
            kind("half", 20, RelocationBase::Symbol, RelocationOrigin::Zero, 2),
        ],
        ..WIDE_FORMAT
    },
    ..WIDE_MACHINE
};

/// A machine, and the tools that take its output.
pub type Platform = (&'static Machine, &'static Target);

pub const WIDE: Platform = (&WIDE_MACHINE, &X86_64);
pub const NARROW: Platform = (&NARROW_MACHINE, &I686);
