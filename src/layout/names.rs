//! The names of symbols, in objects and in assembly text alike.
//!
//! A private global is `.L` and its name. Every name that Frazil makes up starts with `.L$`, which no private
//! global's does, so the two never meet.

use std::borrow::Cow;

use crate::index::Id;
use crate::ir::{Block, GlobalId, GlobalKind, Linkage, Module, Symbol, Visibility};

/// The name that the symbol table gives a global.
pub fn global_name(module: &Module, id: GlobalId) -> Cow<'_, [u8]> {
    let global = &module.globals[id];
    match global.linkage {
        Linkage::Private if is_suffix(&global.name) => [b".L", &*global.name].concat().into(),
        Linkage::Private => format!(".L$global{}", id.index()).into_bytes().into(),
        _ if global.name.is_empty() => format!("__unnamed_{}", id.index()).into_bytes().into(),
        _ => Cow::Borrowed(&global.name),
    }
}

/// Whether code reaches `id`, which is never replaced, by a second, local name. A linker lets no code in a library
/// address an exported symbol directly, and some names cannot be operands.
pub fn has_local_alias(module: &Module, id: GlobalId) -> bool {
    let global = &module.globals[id];
    let is_wanted = match global.linkage {
        Linkage::External if global.visibility == Visibility::Default => {
            global.dso_local && !(module.is_executable && is_operand(&global.name))
        }
        Linkage::External | Linkage::Internal => !is_operand(&global.name),
        Linkage::Weak | Linkage::Common | Linkage::Private => false,
    };
    is_wanted
        && global.thread_local.is_none()
        && matches!(global.kind, GlobalKind::Function | GlobalKind::Variable(_) | GlobalKind::Alias { .. })
        && module.globals[definition(module, id)].comdat.is_none()
}

/// The function or variable in which `id` lies: itself, unless it is an alias.
pub fn definition(module: &Module, id: GlobalId) -> GlobalId {
    match module.globals[id].kind {
        GlobalKind::Alias { target, .. } => target,
        _ => id,
    }
}

/// Writes the assembly name by which the code of `function` refers to `symbol`.
pub fn write_symbol(out: &mut Vec<u8>, module: &Module, function: GlobalId, symbol: Symbol) {
    match symbol {
        Symbol::Global(id) if has_local_alias(module, id) => {
            out.extend_from_slice(b".L$local");
            match &module.globals[id].name {
                name if is_suffix(name) => out.extend(b"$".iter().chain(name)),
                _ => write_decimal(out, id.0.into()),
            }
        }
        Symbol::Global(id) => write_global(out, module, id),
        Symbol::Runtime(name) => write_name(out, name.as_bytes()),
        Symbol::Data(index) => write_numbered(out, b".L$data", function, index),
        Symbol::Label(index) => write_numbered(out, b".L$", function, index),
    }
}

/// Writes the assembly name of a global itself, never of its local alias.
pub fn write_global(out: &mut Vec<u8>, module: &Module, id: GlobalId) {
    write_name(out, &global_name(module, id));
}

/// Writes the assembly name by which data refers to a block.
pub fn write_block(out: &mut Vec<u8>, function: GlobalId, block: Block) {
    write_numbered(out, b".L$block", function, block.0);
}

/// Writes the assembly name of the word that holds a personality's address.
pub fn write_personality(out: &mut Vec<u8>, personality: GlobalId) {
    out.extend_from_slice(b".L$personality");
    write_decimal(out, personality.0.into());
}

/// Writes a name that [`is_writable`], in quotes unless it is a plain word.
pub fn write_name(out: &mut Vec<u8>, name: &[u8]) {
    let starts_as_word = match name {
        [b'.', second, ..] => !second.is_ascii_digit(),
        [first, ..] => first.is_ascii_alphabetic() || *first == b'_',
        [] => false,
    };
    if starts_as_word && name.iter().copied().all(is_word_byte) {
        out.extend_from_slice(name);
    } else {
        out.push(b'"');
        out.extend_from_slice(name);
        out.push(b'"');
    }
}

/// Whether assemblers read `name` back as a name in labels and directives. GNU `as` looks for registers and symbol
/// versions even inside quotes.
pub fn is_writable(name: &[u8]) -> bool {
    !matches!(name, [] | [b'.'] | [b'%', ..])
        && !name.iter().any(|byte| byte.is_ascii_control() || b"\"\\@".contains(byte))
}

/// Whether a writable name can also precede a relocation operator, before which GNU `as` looks for separators.
pub fn is_operand(name: &[u8]) -> bool {
    !name.iter().any(|byte| matches!(byte, b',' | b';'))
}

pub fn write_decimal(out: &mut Vec<u8>, number: u64) {
    out.extend_from_slice(itoa::Buffer::new().format(number).as_bytes());
}

fn write_numbered(out: &mut Vec<u8>, prefix: &[u8], function: GlobalId, index: u32) {
    out.extend_from_slice(prefix);
    write_decimal(out, function.0.into());
    out.push(b'_');
    write_decimal(out, index.into());
}

/// Whether `name` can follow `.L` as it is.
fn is_suffix(name: &[u8]) -> bool {
    !matches!(name, [] | [b'$', ..]) && name.iter().copied().all(is_word_byte)
}

fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'.' | b'$')
}
