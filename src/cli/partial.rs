//! `-translate-only`: cuts a module down to some of its functions, so that it links with an object for the others.
//!
//! Local symbols become hidden global ones. Every part defines the variables, weakly, and keeps them and the tables of
//! constructors in one comdat, so a program has one copy however many parts it is made of.

use std::hash::{Hash, Hasher};
use std::ops::Range;

use crate::error::{Error, Result};
use crate::index::{Id, IdVec};
use crate::ir::{Comdat, Global, GlobalId, GlobalKind, Linkage, Module, Place, Variable, Visibility};
use crate::layout::names::definition;

/// Keeps the functions that `items` name: by name, by index among the definitions, or by a range `a:b` of those.
pub(super) fn keep_only(module: &mut Module, items: &[String]) -> Result<()> {
    let globals = &module.globals;
    let functions: Vec<_> = globals.ids().filter(|&id| matches!(globals[id].kind, GlobalKind::Function)).collect();
    let mut is_left_out = IdVec::default();
    is_left_out.reset(globals.len(), false);
    functions.iter().for_each(|&id| is_left_out[id] = true);
    for item in items {
        let named = functions.iter().position(|&id| !item.is_empty() && *globals[id].name == *item.as_bytes());
        let Some(range) = named.map(|index| index..index + 1).or_else(|| range(item, functions.len())) else {
            let (item, count) = (item.escape_debug(), functions.len());
            return Err(Error::invalid(format_args!(
                "-translate-only: `{item}` is neither a name nor an index of the module's {count} functions, nor a range"
            )));
        };
        functions.iter().take(range.end).skip(range.start).for_each(|&id| is_left_out[id] = false);
    }
    split(module, &is_left_out);
    Ok(())
}

fn range(item: &str, count: usize) -> Option<Range<usize>> {
    let Some((start, end)) = item.split_once(':') else {
        return item.parse().ok().filter(|&index| index < count).map(|index| index..index + 1);
    };
    let bound = |text: &str, default| if text.is_empty() { Some(default) } else { text.parse().ok() };
    Some(bound(start, 0)?..bound(end, usize::MAX)?).filter(|range| range.start <= range.end)
}

fn split(module: &mut Module, is_left_out: &IdVec<GlobalId, bool>) {
    // Every part of this module gets the same name, and those of other modules get others.
    let mut hasher = rustc_hash::FxHasher::default();
    module.source_name.hash(&mut hasher);
    module.globals.iter().for_each(|global| global.name.hash(&mut hasher));
    let name = format!("frazil.shared.{:016x}", hasher.finish());
    let shared = Some(module.comdats.add(Comdat { name: name.as_bytes().into(), deduplicate: true }));

    let owners: Vec<_> = module.globals.ids().map(|id| owner(module, id)).collect();
    for (id, owner) in module.globals.ids().zip(owners) {
        let global = &mut module.globals[id];
        if !global.is_defined() || global.linkage == Linkage::Common {
            continue;
        }
        if global.name.is_empty() {
            global.name = format!("{name}.{}", id.index()).into_bytes().into();
        }
        if matches!(global.linkage, Linkage::Internal | Linkage::Private) {
            (global.linkage, global.visibility) = (Linkage::External, Visibility::Hidden);
        }
        // A library cannot address an exported symbol of another object directly.
        global.dso_local &= module.is_executable;
        (global.comdat, global.unnamed_address) = (None, false);
        match owner {
            None => (global.linkage, global.comdat) = (Linkage::Weak, shared),
            Some(owner) if is_left_out[owner] => {
                let is_variable = matches!(global.kind, GlobalKind::Variable(_));
                global.kind = if is_variable { GlobalKind::ExternalVariable } else { GlobalKind::ExternalFunction };
                global.linkage = Linkage::External;
            }
            Some(_) => {}
        }
    }

    let anchor = module.globals.add(Global {
        name: name.into_bytes().into(),
        kind: GlobalKind::Variable(Variable::default()),
        linkage: Linkage::Weak,
        visibility: Visibility::Hidden,
        dso_local: true,
        thread_local: None,
        unnamed_address: false,
        retained: false,
        align_log2: 0,
        section: None,
        comdat: shared,
    });
    for structor in module.constructors.iter_mut().chain(&mut module.destructors) {
        if structor.associated.is_none_or(|id| module.globals[id].is_defined() || is_left_out[id]) {
            structor.associated = Some(anchor);
        }
    }
}

/// The function without which a global cannot be defined, if there is one.
fn owner(module: &Module, id: GlobalId) -> Option<GlobalId> {
    let id =
        definition(module, if let GlobalKind::Indirect { resolver } = module.globals[id].kind { resolver } else { id });
    match &module.globals[id].kind {
        GlobalKind::Variable(variable) => variable.references.iter().find_map(|field| match field.target {
            Place::Block(function, _) => Some(function),
            Place::Global(_) => None,
        }),
        _ => Some(id),
    }
}
