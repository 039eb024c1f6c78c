//! Operations that belong to one kind of processor.

use super::{FunctionBuilder, Value};
use crate::api::require;
use crate::error::Error;
use crate::ir::{Constraint, InlineAsm, Op, Type};

/// # The target's own instructions
impl FunctionBuilder<'_> {
    /// One of the intrinsics that the target's specs declare, by LLVM's name without `llvm.`. Gives the first result;
    /// [`Self::result`] has the others. Compiling fails if the target lacks a feature that it needs, or an operand that
    /// must be a constant is not.
    ///
    /// ```
    /// # use frazil::{Linkage, Module, Signature, Target, Type};
    /// # let mut module = Module::new(&Target::from_triple("x86_64")?);
    /// # let id = module.declare_function("f", &Signature::new(&[Type::V8I16], &[Type::V4I32]), Linkage::Export)?;
    /// # let mut f = module.define_function(id)?;
    /// let lanes = f.param(0);
    /// let sums = f.intrinsic("x86.sse2.pmadd.wd", &[lanes, lanes]);
    /// f.ret(&[sums]);
    /// f.finish()?;
    /// assert!(module.assembly()?.contains("pmaddwd"));
    /// # Ok::<(), frazil::Error>(())
    /// ```
    #[track_caller]
    pub fn intrinsic(&mut self, name: &str, operands: &[Value]) -> Value {
        self.compute("intrinsic", |this| {
            let (machine, shown) = (this.machine, name.escape_debug());
            let lack = || Error::invalid(format_args!("{} has no intrinsic `{shown}`", machine.name));
            let (known, ids) =
                (&machine.intrinsics[machine.intrinsic_named(name).ok_or_else(lack)?], this.take_all(operands)?);
            let fits = known.params.iter().eq(operands.iter().map(|operand| &operand.ty));
            require!(fits, "`{shown}` takes {:?}", known.params);
            let first = this.work.function.intrinsic(name.into(), &ids, known.results);
            this.work.operands = ids;
            Ok(first)
        })
    }

    /// Inline assembly, which runs exactly once and in order. Gives the first output; [`Self::result`] has the others.
    ///
    /// The text and the constraints are as LLVM has them: `$0` is the first output and the inputs follow. A constraint
    /// is letters such as `r`, or a register such as `{ax}`. That of an output may start with `&` if it is written
    /// before all inputs are read, and that of an input may be the number of the output whose register it shares.
    /// `clobbers` are registers, `cc` and `memory`. An object or the JIT needs the cargo feature `assembler`.
    ///
    /// ```
    /// # use frazil::{Linkage, Module, Signature, Target, Type};
    /// # let mut module = Module::new(&Target::from_triple("x86_64")?);
    /// # let id = module.declare_function("f", &Signature::new(&[Type::I32], &[Type::I32]), Linkage::Export)?;
    /// # let mut f = module.define_function(id)?;
    /// let number = f.param(0);
    /// let rotated = f.inline_asm("rcll $$1, $0", &[("r", Type::I32)], &[("0", number)], &["cc"]);
    /// f.ret(&[rotated]);
    /// f.finish()?;
    /// assert!(module.assembly()?.contains("rcll $1, %e"));
    /// # Ok::<(), frazil::Error>(())
    /// ```
    #[track_caller]
    pub fn inline_asm(
        &mut self,
        text: &str,
        outputs: &[(&str, Type)],
        inputs: &[(&str, Value)],
        clobbers: &[&str],
    ) -> Value {
        self.compute("inline_asm", |this| {
            let clobbers = clobbers.iter().map(|&name| name.into()).collect();
            let mut statement = InlineAsm { text: text.as_bytes().into(), clobbers, ..InlineAsm::default() };
            let constraint = |codes: &str, number: usize| {
                let is_plain = codes.starts_with(|first: char| first.is_ascii_alphanumeric() || first == '{');
                require!(is_plain, "`{}` is not a constraint", codes.escape_debug());
                Ok(Constraint { codes: codes.into(), number: number as u32, ..Constraint::default() })
            };
            for (number, &(codes, ty)) in outputs.iter().enumerate() {
                require!(ty != Type::VOID, "no value has the type void");
                let (early_clobber, codes) = codes.strip_prefix('&').map_or((false, codes), |rest| (true, rest));
                statement.outputs.push(Constraint { early_clobber, ..constraint(codes, number)? });
            }
            let (mut operands, mut is_free) = (Vec::new(), vec![true; outputs.len()]);
            for (number, &(codes, value)) in (outputs.len()..).zip(inputs) {
                operands.push(this.take(value)?);
                let tied_to = codes.parse::<u32>().ok();
                let mut fits =
                    |tie: usize| is_free.get_mut(tie).is_some_and(std::mem::take) && outputs[tie].1 == value.ty;
                require!(
                    tied_to.is_none_or(|tie| fits(tie as usize)),
                    "there is no free output {codes} of {}",
                    value.ty
                );
                statement.inputs.push(Constraint { tied_to, ..constraint(codes, number)? });
            }
            // The text may define and use sections and symbols.
            this.module.keep_whole();
            let types: Vec<_> = outputs.iter().map(|output| output.1).collect();
            Ok(this.work.function.inline_asm(statement, &operands, &types))
        })
    }

    /// The processor's count of cycles, as an `i64`. It is zero where a program cannot read that.
    #[track_caller]
    pub fn cycle_count(&mut self) -> Value {
        self.compute("cycle_count", |this| Ok(this.work.function.cycle_count()))
    }

    /// The secret that the C library keeps for stack protectors.
    #[track_caller]
    pub fn stack_guard(&mut self) -> Value {
        self.compute("stack_guard", |this| {
            let variable = this.work.function.runtime_symbol("__stack_chk_guard");
            let address = this.work.function.symbol(variable, 0);
            this.push(Op::StackGuard, 0, this.machine.word, &[address])
        })
    }
}
