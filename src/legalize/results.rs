//! Results that do not all fit in registers. The caller passes an address first, and the callee stores them there.
//!
//! This is done before any type is split, so that each result lies in memory as a store of its own type leaves it.

use smallvec::SmallVec;

use super::emitter::{Parts, Split};
use super::rebuild::Rebuild;
use super::splitting::{Splitting, Step};
use super::vector::VectorUnit;
use crate::built::HAS_VECTORS;
use crate::error::Result;
use crate::index::Span;
use crate::ir::{Function, Op, Param, Passing, Signature, Type, TypeMask, Value, align_at};
use crate::target::Machine;

/// The most alignment that a scalar asks for.
const MAX_SCALAR_ALIGN: u32 = 16;

/// The legal types that every convention has a place for, if they are a function's only result.
pub(super) fn always_placed(machine: &Machine) -> TypeMask {
    let is_placed =
        |&ty: &Type| machine.conventions.iter().all(|rules| rules.assign_results(machine, &[ty.into()]).is_some());
    let scalars = [Type::I1, Type::I8, Type::I16, Type::I32, Type::I64, Type::F32, Type::F64, Type::F80].into_iter();
    scalars.filter(|&ty| machine.legal_types.contains(ty)).filter(is_placed).fold(TypeMask::EMPTY, TypeMask::with)
}

/// Whether a signature's results went to memory as it became `new`.
pub(super) fn have_moved(old: Signature, new: Signature) -> bool {
    new.results.len() < old.results.len()
}

/// Where results lie in memory.
struct Area {
    offsets: SmallVec<[i64; 8]>,
    size: u64,
    align_log2: u8,
}

impl Area {
    /// Each result lies as in its aggregate, or without one at the next multiple of its alignment.
    fn of(results: &[Param]) -> Self {
        let (mut end, mut align) = (0u64, 1);
        let place = |&Param { ty, offset, .. }: &Param| {
            let most = if ty.is_vector() { u32::MAX } else { MAX_SCALAR_ALIGN };
            let (offset, own_align) = (u64::from(offset), u64::from(ty.bytes().next_power_of_two().min(most)));
            let start = if offset >= end { offset } else { end.next_multiple_of(own_align) };
            (end, align) = (start + u64::from(ty.bytes()), align.max(own_align));
            start as i64
        };
        let offsets = results.iter().map(place).collect();
        Self { offsets, size: end.next_multiple_of(align), align_log2: align.ilog2() as u8 }
    }
}

impl Splitting {
    /// Whether the function's own results, or those of any of its calls, go through memory.
    pub fn moves_results(self, vectors: &mut VectorUnit, function: &mut Function, placed: TypeMask) -> Result<bool> {
        let calls = function.calls.iter().map(|site| (site.signature, Op::Call));
        for (signature, op) in calls.chain([(function.signature, Op::Return)]) {
            let is_plain = match &function.param_pool[signature.results.range()] {
                [only] => placed.contains(only.ty),
                results => results.is_empty(),
            };
            if !is_plain && !self.fits_registers(vectors, &mut function.param_pool, signature, op)? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Whether the results will find registers once they are split.
    fn fits_registers(self, vectors: &mut VectorUnit, pool: &mut Vec<Param>, old: Signature, op: Op) -> Result<bool> {
        let (Some(machine), end) = (vectors.machine, pool.len()) else { return Ok(true) };
        let mut signature = Signature { params: Span::default(), fixed_params: old.fixed_params.and(Some(0)), ..old };
        if HAS_VECTORS && pool[old.results.range()].iter().any(|result| result.ty.is_vector()) {
            signature = self.at(Step::Vectors).signature(vectors, pool, signature, op)?;
        }
        let results = self.at(Step::Integers).signature(vectors, pool, signature, op)?.results;
        let fits = machine.convention_of(&old)?.assign_results(machine, &pool[results.range()]).is_some();
        pool.truncate(end);
        Ok(fits)
    }

    /// The signature with an address in place of its results, unless they fit in registers.
    pub fn with_result_address(
        self,
        vectors: &mut VectorUnit,
        pool: &mut Vec<Param>,
        old: Signature,
        op: Op,
    ) -> Result<Signature> {
        if self.fits_registers(vectors, pool, old, op)? {
            return Ok(old);
        }
        let start = pool.len();
        pool.push(Param { passing: Passing::StructReturn, ..self.word.into() });
        pool.extend_from_within(old.params.range());
        let fixed_params = old.fixed_params.map(|fixed| fixed + 1);
        Ok(Signature { params: Span::new(start, pool.len()), results: Span::default(), fixed_params, ..old })
    }
}

impl Rebuild<'_> {
    /// The address of a new slot for these results.
    pub fn result_slot(&mut self, results: Span) -> Value {
        let area = Area::of(self.out.function.params(results));
        self.out.function.new_slot(area.size, area.align_log2)
    }

    /// Stores the function's own results, of which a packed aggregate may misalign any.
    pub fn store_results(&mut self, results: &[Split]) {
        let area = Area::of(self.out.function.params(self.old.signature.results));
        for (result, offset) in results.iter().zip(area.offsets) {
            let (place, value) = (self.out.function.offset(self.result_address, offset), self.out.low(result.parts));
            self.out.function.store(place, value, 0);
        }
    }

    /// The parts of each result that a callee has left in `slot`.
    pub fn load_results(&mut self, results: Span, slot: Value) -> SmallVec<[Parts; 4]> {
        let area = Area::of(self.out.function.params(results));
        let load = |(result, offset): (usize, i64)| {
            let (ty, align_log2) = (self.out.function.param_pool[result].ty, align_at(area.align_log2, offset as u64));
            let place = self.out.function.offset(slot, offset);
            if !self.keeps(ty) {
                return self.out.load(Op::Load, ty, place, align_log2);
            }
            let whole = self.out.function.load(ty, place, align_log2);
            self.out.parts([whole])
        };
        results.range().zip(area.offsets).map(load).collect()
    }
}
