//! Refuses the globals and the fields of data that an object cannot express.

use super::Plan;
use super::names::definition;
use super::sections::is_all_zeros;
use crate::error::{Error, Result};
use crate::ir::{GlobalId, GlobalKind, Linkage, Place, Reference};
use crate::pipeline::Session;
use crate::target::{ObjectFormat, RelocationKind, RelocationOrigin};

/// The greatest alignment that a 32-bit object can state.
const MAX_ALIGN_LOG2: u8 = 31;

/// The most bytes that a variable or a section may hold: half of what an address reaches.
pub(super) fn max_size(format: &ObjectFormat) -> u64 {
    (1 << (format.word_bytes * 8 - 1)) - 1
}

pub(super) fn global(session: Session<'_>, id: GlobalId) -> Result<()> {
    let module = session.module;
    let global = &module.globals[id];
    let fault = match &global.kind {
        _ if global.linkage != Linkage::Private && global.name.contains(&0) => "a symbol's name with a zero byte",
        _ if global.align_log2 > MAX_ALIGN_LOG2 => "an alignment over 2 GiB",
        GlobalKind::Variable(variable) if variable.size > max_size(&session.machine.object) => {
            "a variable that fills half of the address space"
        }
        GlobalKind::Variable(variable) if global.linkage == Linkage::Common => match global.thread_local {
            Some(_) => "a common thread-local",
            None if !is_all_zeros(variable) => "a common variable that is not zero",
            None => return Ok(()),
        },
        _ if global.linkage == Linkage::Common => "common linkage on anything but a variable's definition",
        GlobalKind::Alias { target, .. } => match module.globals[*target].kind {
            _ if module.globals[*target].linkage == Linkage::Common => "an alias of a common variable",
            GlobalKind::Function | GlobalKind::Variable(_) => return Ok(()),
            _ => "an alias of anything but a function or variable that the module defines",
        },
        GlobalKind::Indirect { resolver } => match module.globals[definition(module, *resolver)].kind {
            GlobalKind::Function => return Ok(()),
            _ => "a resolver that is not a function that the module defines",
        },
        _ => return Ok(()),
    };
    Err(Error::unsupported(fault))
}

/// Checks one field of the variable `owner`.
pub(super) fn reference(plan: &Plan<'_>, owner: GlobalId, field: &Reference<Place>) -> Result<()> {
    let format = &plan.session.machine.object;
    match (field.target, field.minus) {
        (target, Some(minus)) if plan.is_fixed_distance(target, minus) && matches!(field.size, 1 | 2 | 4 | 8) => Ok(()),
        (Place::Global(id), _) if plan.session.module.globals[id].thread_local.is_some() => {
            Err(Error::unsupported("the address of a thread-local in an initializer"))
        }
        (_, None) => data_relocation(format, field.size, RelocationOrigin::Zero).map(drop),
        (_, Some(minus)) if plan.home_of(minus) == plan.home(owner) => {
            data_relocation(format, field.size, RelocationOrigin::Place).map(drop)
        }
        (_, Some(_)) => Err(Error::unsupported("a difference of two addresses that only the linker knows")),
    }
}

pub(crate) fn data_relocation(
    format: &ObjectFormat,
    size: u8,
    origin: RelocationOrigin,
) -> Result<&'static RelocationKind> {
    let what = if origin == RelocationOrigin::Zero { "an address" } else { "a relative address" };
    let kind = format.data_relocation(size, origin);
    kind.ok_or_else(|| Error::unsupported(format_args!("{what} in a field of {size} bytes")))
}
