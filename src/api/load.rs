//! Modules that start as LLVM IR.

use super::module::Item;
use super::{Linkage, Module, Target};
use crate::compile::{apply_relocation_model, check_pointers};
use crate::error::Result;
use crate::ir::{self, Function, GlobalKind};
use crate::llvm::{self, ReadOptions};
use crate::target::triple;

impl Module {
    /// Reads LLVM bitcode or text. More can be added to the module: declaring one of its names gives a handle to
    /// that, and what it imports can be defined.
    ///
    /// ```
    /// use frazil::{Jit, Linkage, Module, Signature, Target};
    ///
    /// let ir = b"declare i32 @base()
    ///            define i32 @answer() {
    ///              %base = call i32 @base()
    ///              %sum = add i32 %base, 2
    ///              ret i32 %sum
    ///            }";
    /// let mut module = Module::from_llvm(&Target::host()?, ir)?;
    /// let base = module.declare_function("base", &Signature::of::<extern "C" fn() -> i32>(), Linkage::Local)?;
    /// let mut f = module.define_function(base)?;
    /// let forty = f.int(frazil::Type::I32, 40);
    /// f.ret(&[forty]);
    /// f.finish()?;
    ///
    /// let jit = Jit::new();
    /// jit.add(&module)?;
    /// // SAFETY: the function has this type and is sound.
    /// assert_eq!(unsafe { jit.function::<extern "C" fn() -> i32>("answer") }?(), 42);
    /// # Ok::<(), frazil::Error>(())
    /// ```
    ///
    /// # Errors
    /// If the input is damaged, is for another target, or holds something that Frazil refuses.
    pub fn from_llvm(target: &Target, bytes: &[u8]) -> Result<Self> {
        let (machine, mut module) = (target.machine(), Self::new(target));
        llvm::triple(bytes)?.map(|stated| triple::machine(&[machine], Some(&stated))).transpose()?;
        let bodies;
        (module.ir, bodies) =
            llvm::read(bytes, &ReadOptions { default_data_layout: machine.data_layout, ..Default::default() })?;
        check_pointers(&module.ir, machine)?;
        apply_relocation_model(&mut module.ir, machine, &target.0.options);
        let (mut reader, mut function) = (bodies.reader(), Function::default());
        for id in module.ir.globals.ids() {
            let global = &module.ir.globals[id];
            let mut body = None;
            if matches!(global.kind, GlobalKind::Function) {
                reader.read(id, &mut function).map_err(|error| module.within(error, id))?;
                body = Some(Box::new(function.clone()));
            }
            let linkage = match global.linkage {
                _ if !global.is_defined() => Linkage::Import,
                ir::Linkage::Internal | ir::Linkage::Private => Linkage::Local,
                _ => Linkage::Export,
            };
            module.items.add(Item { linkage, signature: None, body, is_defined: global.is_defined() });
        }
        module.keep_whole();
        Ok(module)
    }
}
