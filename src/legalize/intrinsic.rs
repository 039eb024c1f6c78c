//! Calls of the target's intrinsics: looking them up, and splitting their operands and results.

use smallvec::SmallVec;

use super::emitter::Split;
use super::rebuild::Rebuild;
use crate::error::{Error, Result};
use crate::ir::{Function, Op, Passing, Type, Value};
use crate::target::{Features, Machine};

/// Finds each call's entry in the target's table, checks it, and drops the effect of those that have none.
pub fn look_up(function: &mut Function, machine: &Machine, features: Features) -> Result<()> {
    for value in function.insts.ids() {
        if function.op(value) != Op::EffectfulIntrinsic {
            continue;
        }
        let call = function.insts[value].table_index();
        let name = function.intrinsics[call].name.escape_debug();
        let Some(first) = machine.intrinsic_named(&function.intrinsics[call].name) else {
            return Err(Error::unsupported(format_args!("the intrinsic `llvm.{name}` on {}", machine.name)));
        };
        let fits = |&entry: &usize| {
            let known = &machine.intrinsics[entry];
            let params = function.operands(value).iter().map(|&operand| function.ty(operand));
            let results = function.results_of(value).map(|result| function.ty(result));
            params.eq(known.params.iter().copied()) && results.eq(known.results.iter().copied())
        };
        let Some(entry) = machine.signatures_of_intrinsic(first).find(fits) else {
            let (params, results) = (machine.intrinsics[first].params, machine.intrinsics[first].results);
            return Err(Error::invalid(format_args!(
                "the intrinsic `llvm.{name}` takes {params:?} and gives {results:?}"
            )));
        };
        let known = &machine.intrinsics[entry];
        if let Some(missing) = machine.features.get((known.features & !features.0).trailing_zeros() as usize) {
            let feature = missing.0;
            return Err(Error::unsupported(format_args!(
                "the intrinsic `llvm.{name}` without the feature `{feature}`"
            )));
        }
        function.intrinsics[call].entry = entry as u32;
        if !known.is_effectful {
            function.insts[value].op = Op::Intrinsic;
        }
    }
    Ok(())
}

impl Rebuild<'_> {
    pub fn intrinsic(&mut self, value: Value, operands: &[Split]) -> Result<()> {
        let (old, inst) = (self.old, self.old.insts[value]);
        self.out.vectors.cross_intrinsic();
        let mut results = SmallVec::<[Type; 4]>::new();
        for result in old.results_of(value) {
            let (ty, count) = self.carrier(old.ty(result), inst.op)?;
            results.extend(std::iter::repeat_n(ty, count));
        }
        for &operand in operands {
            self.carrier(operand.ty, inst.op)?;
            self.send(operand, Passing::Plain);
        }
        let first = self.out.function.listed(inst.op, inst.table_index(), self.values, &results);
        self.receive(old.results_of(value), first);
        Ok(())
    }
}
