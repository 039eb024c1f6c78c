//! Which types one rebuild keeps, and the values in which the others cross calls.
//!
//! A wide integer crosses as a group of words. How a vector crosses is up to [`super::vector`], and results that find
//! no registers are left to [`super::results`].

use super::integer::limbs;
use super::rebuild::refusal;
use super::soft::Quads;
use super::vector::VectorUnit;
use crate::error::Result;
use crate::index::Span;
use crate::ir::{Grouping, Op, Param, Passing, Signature, Type, TypeMask};

/// What a rebuild removes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Step {
    /// Results that do not fit in registers go through memory.
    Results,
    /// Vectors become 128-bit pieces, or lanes of any scalar type.
    Vectors,
    /// Integers become limbs of legal types.
    Integers,
}

#[derive(Clone, Copy)]
pub(super) struct Splitting {
    pub step: Step,
    pub legal: TypeMask,
    pub quads: Quads,
    pub word: Type,
}

impl Splitting {
    pub fn at(self, step: Step) -> Self {
        Self { step, ..self }
    }

    #[inline]
    pub fn keeps(self, ty: Type) -> bool {
        match self.step {
            Step::Results => true,
            Step::Vectors => !ty.is_vector(),
            Step::Integers => self.legal.contains(ty),
        }
    }

    /// Refuses a type that this step can neither keep nor split.
    pub fn check(self, ty: Type, op: Op) -> Result<()> {
        let splits = self.step == Step::Vectors || ty.is_integer() || self.can_soften(ty);
        if splits || self.keeps(ty) { Ok(()) } else { Err(refusal(op, ty)) }
    }

    /// The type and the number of the values in which one of type `ty` crosses.
    pub fn carrier(self, vectors: &VectorUnit, ty: Type, op: Op) -> Result<(Type, usize)> {
        self.check(ty, op)?;
        match self.float_carrier(ty) {
            Some(carrier) => Ok((carrier, 1)),
            None if self.keeps(ty) => Ok((ty, 1)),
            None if ty.is_vector() => vectors.carrier(ty, op),
            None => Ok(limbs(ty, self.word)),
        }
    }

    /// What a signature becomes: that of a call if `op` is one, and the function's own if it is a return.
    pub fn signature(
        self,
        vectors: &mut VectorUnit,
        pool: &mut Vec<Param>,
        old: Signature,
        op: Op,
    ) -> Result<Signature> {
        match self.step {
            Step::Results => return self.with_result_address(vectors, pool, old, op),
            Step::Vectors => vectors.cross_call(old, pool)?,
            Step::Integers => {}
        }
        let takes = if op == Op::Return { Op::Param } else { op };
        let declared = |fixed| self.count(vectors, &pool[old.params.range()][..fixed as usize], takes);
        let fixed_params = old.fixed_params.map(declared).transpose()?;
        let params = self.param_list(vectors, pool, old.params, takes)?;
        Ok(Signature { params, results: self.param_list(vectors, pool, old.results, op)?, fixed_params, ..old })
    }

    /// How many values `params` become.
    fn count(self, vectors: &VectorUnit, params: &[Param], op: Op) -> Result<u32> {
        params.iter().map(|param| Ok(self.carrier(vectors, param.ty, op)?.1 as u32)).sum()
    }

    fn param_list(self, vectors: &VectorUnit, pool: &mut Vec<Param>, params: Span, op: Op) -> Result<Span> {
        if pool[params.range()].iter().all(|param| self.keeps(param.ty)) {
            return Ok(params);
        }
        let start = pool.len();
        for index in params.range() {
            let param = pool[index];
            let (ty, count) = self.carrier(vectors, param.ty, op)?;
            let mut later = Param { in_register: param.in_register, is_member: param.is_member, ..Param::from(ty) };
            let mut first = Param { ty, ..param };
            if self.step == Step::Vectors && param.ty.is_vector() {
                vectors.place(param, count, &mut first);
                // Later lanes follow without gaps, however wide they are.
                if ty.is_integer() {
                    (later.grouping, later.size) = (Grouping::Words, 1);
                }
            } else if count > 1 {
                first = self.first_word(param, Param { size: count as u32, ..later });
            } else if self.float_carrier(param.ty).is_some() {
                first.passing = Passing::Softened;
            }
            if param.grouping == Grouping::Members {
                let size = self.count(vectors, &pool[index..][..param.size as usize], op)?;
                first = Param { grouping: Grouping::Members, size, align_log2: param.align_log2, ..first };
            }
            let carriers = Span::append(pool, (0..count).map(|n| if n == 0 { first } else { later }));
            if self.step == Step::Vectors {
                vectors.pair_pieces(&mut pool[carriers.range()]);
            }
        }
        Ok(Span::new(start, pool.len()))
    }

    /// Makes `word` the head of the words of `wide`.
    fn first_word(self, wide: Param, word: Param) -> Param {
        let align_log2 = match self.quads {
            _ if wide.grouping == Grouping::Words => wide.align_log2,
            Quads::InWords { align_log2 } if wide.ty == Type::F128 => align_log2,
            _ => (2 * self.word.bytes()).ilog2() as u8,
        };
        let grouping = if wide.ty.bits() == 128 && !wide.is_member { Grouping::Quad } else { Grouping::Words };
        Param { grouping, align_log2, ..word }
    }
}
