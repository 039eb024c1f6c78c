//! Gives the fast convention to local functions that take or return long vectors, as LLVM's optimizer would have.
//!
//! In the C convention such a vector belongs in a wide register, which it takes time to fill or which the specs lack. A
//! function that is only ever called by name, from its own module, need agree with no other compiler. To know which
//! those are, every body is read once beforehand, but only in a module that has a candidate.

use rustc_hash::FxHashSet;

use super::globals::{Declaration, Entity, Source};
use super::types::{TypeId, Types};
use crate::error::Result;
use crate::ir::{
    Bodies, BodyReader, Convention, Function, GlobalId, GlobalKind, Linkage, Module, Op, Place, Symbol, Tail, Type,
    Value,
};

type Functions = FxHashSet<GlobalId>;

fn is_long(ty: Type) -> bool {
    ty.is_vector() && ty.lanes() * ty.lane().bits().max(8) > 128
}

fn passes_long_vector(types: &Types, function: TypeId) -> bool {
    let Some(ty) = types.function(function).ok().filter(|ty| !ty.variadic) else { return false };
    let mut scalars = Vec::new();
    types.members(ty.params).iter().map(|param| param.ty).chain([ty.result]).any(|passed| {
        scalars.clear();
        types.flatten(passed, 0, &mut scalars).is_ok() && scalars.iter().any(|scalar| is_long(scalar.0))
    })
}

/// The local functions of the C convention that pass long vectors, and that nothing outside a body refers to.
pub fn candidates(source: &Source<'_>, module: &Module) -> Functions {
    if !source.types.scalars().any(is_long) {
        return Functions::default();
    }
    let is_candidate = |declaration: &&Declaration<'_>| {
        matches!(declaration.entity, Entity::Function { convention: 0, body: Some(_) })
            && matches!(declaration.linkage, Linkage::Internal | Linkage::Private)
            && passes_long_vector(&source.types, declaration.ty)
    };
    let mut functions: Functions = source.declarations.iter().filter(is_candidate).map(|found| found.id).collect();
    if functions.is_empty() {
        return functions;
    }
    // These include the lists of symbols that assembly text uses.
    let listed = source.constants.operands.iter().filter_map(|operand| source.declarations.get(operand.0 as usize));
    listed.for_each(|declaration| _ = functions.remove(&declaration.id));
    for global in module.globals.iter() {
        match &global.kind {
            GlobalKind::Alias { target, .. } | GlobalKind::Indirect { resolver: target } => {
                _ = functions.remove(target)
            }
            GlobalKind::Variable(variable) => {
                let places = variable.references.iter().flat_map(|field| [field.target].into_iter().chain(field.minus));
                places.for_each(|(Place::Global(target) | Place::Block(target, _))| _ = functions.remove(&target));
            }
            _ => {}
        }
    }
    functions
}

/// `bodies`, in which those of the `candidates` that are only called have the fast convention.
pub fn hasten<'a>(module: &Module, bodies: Box<dyn Bodies + 'a>, mut candidates: Functions) -> Box<dyn Bodies + 'a> {
    // A faulty body is reported when it is compiled.
    if candidates.is_empty() || remove_exposed(module, &*bodies, &mut candidates).is_err() {
        return bodies;
    }
    Box::new(Hastened { bodies, functions: candidates })
}

fn global_at(function: &Function, address: Value) -> Option<GlobalId> {
    let inst = &function.insts[address];
    if let Symbol::Global(id) = (inst.op == Op::Symbol).then(|| function.resolve(inst.symbol()))? {
        Some(id)
    } else {
        None
    }
}

/// Removes the functions whose address is taken, and those whose convention `naked` or `musttail` relies on.
fn remove_exposed(module: &Module, bodies: &dyn Bodies, functions: &mut Functions) -> Result<()> {
    let (mut reader, mut function) = (bodies.reader(), Function::default());
    for id in module.globals.ids().filter(|&id| matches!(module.globals[id].kind, GlobalKind::Function)) {
        reader.read(id, &mut function)?;
        if function.attributes.is_naked || function.calls.iter().any(|site| site.tail == Tail::Required) {
            functions.remove(&id);
        }
        for user in function.blocks.ids().flat_map(|block| function.block_insts(block)) {
            let site = (function.op(user) == Op::Call).then(|| function.calls[function.insts[user].table_index()]);
            let is_plain_call =
                site.is_some_and(|site| site.signature.convention == Convention::C && site.tail != Tail::Required);
            let exposed = function.operands(user).iter().skip(is_plain_call.into());
            exposed.filter_map(|&operand| global_at(&function, operand)).for_each(|id| _ = functions.remove(&id));
        }
    }
    Ok(())
}

struct Hastened<B, F> {
    bodies: B,
    functions: F,
}

impl Bodies for Hastened<Box<dyn Bodies + '_>, Functions> {
    fn size(&self, id: GlobalId) -> u64 {
        self.bodies.size(id)
    }

    fn reader(&self) -> Box<dyn BodyReader + '_> {
        Box::new(Hastened { bodies: self.bodies.reader(), functions: &self.functions })
    }
}

impl BodyReader for Hastened<Box<dyn BodyReader + '_>, &Functions> {
    fn read(&mut self, id: GlobalId, function: &mut Function) -> Result<()> {
        self.bodies.read(id, function)?;
        if self.functions.contains(&id) {
            function.signature.convention = Convention::FAST;
        }
        for value in function.insts.ids() {
            let callee = (function.op(value) == Op::Call).then(|| global_at(function, function.operands(value)[0]));
            if callee.flatten().is_some_and(|callee| self.functions.contains(&callee)) {
                let site = function.insts[value].table_index();
                function.calls[site].signature.convention = Convention::FAST;
            }
        }
        Ok(())
    }
}
