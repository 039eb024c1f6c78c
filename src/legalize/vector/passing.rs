//! How vectors cross calls, as LLVM has them do, and how they enter inline assembly and intrinsics.
//!
//! A vector goes in registers if it fills some, or does once more lanes are added or its integer lanes are widened.
//! Any other goes lane by lane.

use super::{VectorUnit, is_mask, shaped};
use crate::error::{Error, Result};
use crate::ir::{Convention, Grouping, Inst, Op, Param, Passing, Signature, Type, Value};
use crate::legalize::emitter::{Emitter, Parts, Split};
use crate::legalize::rebuild::refusal;
use crate::target::VectorPassing;

/// What the vectors at hand are about to cross.
#[derive(Clone, Copy, Default)]
pub(super) enum Crossing {
    #[default]
    Refused,
    /// Only a pair of `f32`, in which C may pass a struct. It goes as an `f64` that asks for a register.
    FloatPairs,
    Lanes,
    Registers {
        /// Whether there are vectors of 64 bits too.
        has_halves: bool,
        /// Whether one of 128 bits goes as two of those.
        splits: bool,
        /// The most bits that a register takes: 128, or 256 with its upper half.
        register_bits: u32,
        /// Whether one of more bits would go in a register that the specs lack.
        refuses_wide: bool,
    },
    Intrinsic,
}

/// How one vector crosses.
#[derive(Clone, Copy)]
enum Route {
    /// Each lane as a scalar of this type.
    Lanes(Type),
    /// As the lanes of this type, which has the same bits.
    Regrouped(Type),
    /// As a vector of type `shape`, whose bits fill some values of type `carrier`.
    Registers { shape: Type, carrier: Type },
}

impl VectorUnit {
    /// Says that the vectors that follow are in this signature.
    pub fn cross_call(&mut self, signature: Signature, pool: &[Param]) -> Result<()> {
        let (Some(machine), features) = (self.machine, self.features.0) else { return Ok(()) };
        let convention = machine.convention_of(&signature)?;
        let has_halves = convention.vectors == VectorPassing::Promoted;
        // No other compiler's code calls such a function, so it may take its vectors in any way.
        let is_free = signature.convention == Convention::FAST;
        let widening = if is_free { 0 } else { features };
        let mut passed = pool[signature.params.range()].iter().chain(&pool[signature.results.range()]);
        // LLVM places such lanes otherwise than the same scalars.
        if let Some(wide) = passed.find(|param| !is_free && param.ty.is_vector() && param.ty.lane().bits() > 64) {
            return Err(Error::unsupported(format_args!(
                "the vector type {} in a call, with lanes of over 64 bits",
                wide.ty
            )));
        }
        self.crossing = match convention.vectors {
            VectorPassing::Refused => Crossing::FloatPairs,
            _ if !self.has_registers || convention.vectors_need & !features != 0 => Crossing::Lanes,
            _ => Crossing::Registers {
                has_halves,
                splits: has_halves && convention.arguments[Type::V2I64.index()].is_empty(),
                register_bits: if convention.upper_halves_with & widening != 0 { 256 } else { 128 },
                refuses_wide: convention.wider_vectors_with & widening != 0,
            },
        };
        if !is_free && convention.keeps_members_together() {
            self.refuse_unlike_members(&pool[signature.params.range()])?;
        }
        Ok(())
    }

    /// Vectors that stay together but cross as unlike lanes have no places that two compilers agree on.
    fn refuse_unlike_members(&self, params: &[Param]) -> Result<()> {
        let heads_vectors = |param: &Param| param.grouping == Grouping::Members && param.ty.is_vector();
        for (index, first) in params.iter().enumerate().filter(|(_, param)| heads_vectors(param)) {
            for other in &params[index..][..first.size as usize] {
                if self.carrier(other.ty, Op::Call)?.0 != self.carrier(first.ty, Op::Call)?.0 {
                    return Err(Error::unsupported(format_args!(
                        "an argument that holds both {} and {}, without vector registers",
                        first.ty, other.ty
                    )));
                }
            }
        }
        Ok(())
    }

    /// Amends the first of the `count` parameters or results that `vector` became.
    pub fn place(&self, vector: Param, count: usize, first: &mut Param) {
        let word = self.machine.map_or(Type::I64, |machine| machine.word);
        let (pair, size) = (2 * word.bytes(), vector.ty.bytes().next_power_of_two());
        first.passing = Passing::Plain;
        if matches!(self.crossing, Crossing::FloatPairs) {
            first.in_register = true;
        } else if !vector.is_member && count > 1 && matches!(vector.ty.bits(), 64 | 128) {
            // The lanes of what would be one register stay together.
            (first.grouping, first.size, first.align_log2) = (Grouping::Members, count as u32, pair.ilog2() as u8);
        } else if first.ty.bits() <= word.bits() && size >= pair {
            // Where places come in aligned pairs, the first lane takes the alignment of the whole.
            (first.grouping, first.size, first.align_log2) = (Grouping::Words, 1, pair.ilog2() as u8);
        }
    }

    /// Marks each second piece of a vector, if a register takes two.
    pub fn pair_pieces(&self, pieces: &mut [Param]) {
        let Crossing::Registers { register_bits: 256, .. } = self.crossing else { return };
        for upper in pieces.iter_mut().skip(1).step_by(2).filter(|piece| piece.ty.is_vector()) {
            (upper.passing, upper.align_log2) = (Passing::UpperHalf, (2 * upper.ty.bytes()).ilog2() as u8);
        }
    }

    /// Says that the vectors that follow are operands of inline assembly.
    pub fn cross_assembly(&mut self) {
        let convention = self.machine.and_then(|machine| machine.convention(Convention::C).ok());
        let has_halves = convention.is_some_and(|convention| convention.vectors == VectorPassing::Promoted);
        let in_registers = Crossing::Registers { has_halves, splits: false, register_bits: 128, refuses_wide: false };
        self.crossing = if self.has_registers { in_registers } else { Crossing::Lanes };
    }

    /// Says that the vectors that follow are operands of an intrinsic.
    pub fn cross_intrinsic(&mut self) {
        self.crossing = if self.has_registers { Crossing::Intrinsic } else { Crossing::Refused };
    }

    fn route(&self, ty: Type, op: Op) -> Result<Route> {
        let (lane, lanes) = (ty.lane(), ty.lanes());
        let (has_halves, splits, most) = match self.crossing {
            Crossing::FloatPairs if (lane, lanes) == (Type::F32, 2) => {
                return Type::vector(Type::F64, 1).map(Route::Regrouped).ok_or_else(|| refusal(op, ty));
            }
            Crossing::Refused | Crossing::FloatPairs => return Err(refusal(op, ty)),
            // LLVM passes these in no settled way.
            Crossing::Lanes | Crossing::Registers { has_halves: true, .. } if lane == Type::F16 => {
                return Err(refusal(op, ty));
            }
            Crossing::Lanes => return Ok(Route::Lanes(lane)),
            Crossing::Intrinsic => {
                return Ok(Route::Registers { shape: ty, carrier: ty.whole_vector().ok_or_else(|| refusal(op, ty))? });
            }
            Crossing::Registers { refuses_wide: true, register_bits, .. }
                if lanes > 1 && lanes * lane.bits().max(8) > register_bits =>
            {
                return Err(Error::unsupported(format_args!(
                    "the vector type {ty} in `{}`, which these features pass in a register of more than {register_bits} bits",
                    op.info().name
                )));
            }
            Crossing::Registers { has_halves, splits, register_bits, .. } => (has_halves, splits, register_bits),
        };
        let held = if lane == Type::F16 { shaped(ty, Type::I16) } else { ty };
        let (is_regular, least) = (held.whole_vector().is_some(), if has_halves { 64 } else { 128 });
        let rounded = lanes.next_power_of_two() * lane.bits();
        let widened = |size: u32| Some(size / lanes).filter(|&bits| bits >= lane.bits().max(8)).and_then(Type::integer);
        let shape = match lanes.is_power_of_two() {
            _ if lanes == 1 && held == ty => None,
            true if is_regular && (rounded >= least || !has_halves) => Some(held),
            true if lane.is_integer() => [least, 128, most].into_iter().find_map(widened).map(|lane| shaped(ty, lane)),
            false if is_regular && ([least, 128, most].contains(&rounded) || held != ty && rounded < 128) => Some(held),
            _ => None,
        };
        Ok(match shape {
            Some(shape) if splits || has_halves && shape.bits() <= 64 => Route::Registers { shape, carrier: Type::F64 },
            Some(shape) => Route::Registers { shape, carrier: Type::V2I64 },
            None => Route::Lanes(if has_halves && lane == Type::I64 { Type::F64 } else { lane }),
        })
    }

    /// The type and the number of the values in which a vector crosses.
    pub fn carrier(&self, ty: Type, op: Op) -> Result<(Type, usize)> {
        Ok(match self.route(ty, op)? {
            Route::Lanes(lane) => (lane, ty.lanes() as usize),
            Route::Regrouped(other) => (other.lane(), other.lanes() as usize),
            Route::Registers { shape, carrier } => (carrier, shape.bits().div_ceil(carrier.bits()) as usize),
        })
    }
}

impl Emitter<'_> {
    /// The values in which a vector crosses. It has been seen to have a carrier.
    pub fn send_vector(&mut self, value: Split) -> Parts {
        match self.vectors.route(value.ty, Op::Call).expect("the signature has been checked") {
            Route::Regrouped(other) => {
                let parts = self.unpack(value);
                self.regroup(Split { parts, ..value }, other)
            }
            Route::Lanes(lane) => {
                let parts = self.unpack(value);
                self.regroup(Split { parts, ..value }, shaped(value.ty, lane))
            }
            Route::Registers { shape, carrier } => {
                let mut pieces = self.converted(value, shape);
                if shape.lanes() == 1 {
                    pieces = self.pack_as(shape.whole_vector().unwrap_or(carrier), pieces);
                }
                if carrier.is_vector() {
                    return self.cast_all(pieces, carrier);
                }
                let doubles = self.cast_all(pieces, Type::V2F64);
                self.collect(shape.bits().div_ceil(64) as usize, |out, at| out.extract(out.at(doubles, at / 2), at % 2))
            }
        }
    }

    /// The parts of the vector that has crossed in `carriers`.
    pub fn receive_vector(&mut self, ty: Type, carriers: Parts) -> Parts {
        match self.vectors.route(ty, Op::Call).expect("the signature has been checked") {
            Route::Regrouped(other) => {
                let lanes = self.regroup(Split { ty: other, parts: carriers }, ty);
                self.pack(ty, lanes)
            }
            Route::Lanes(lane) => {
                let lanes = self.regroup(Split { ty: shaped(ty, lane), parts: carriers }, ty);
                self.pack(ty, lanes)
            }
            Route::Registers { shape, carrier } => {
                let pieces = if carrier.is_vector() { carriers } else { self.pack_as(Type::V2F64, carriers) };
                let mut parts = self.cast_all(pieces, shape.whole_vector().unwrap_or(carrier));
                if shape.lanes() == 1 {
                    parts = self.unpack(Split { ty: shape, parts });
                }
                self.converted(Split { ty: shape, parts }, ty)
            }
        }
    }

    /// A vector with its lanes widened, narrowed or reinterpreted.
    fn converted(&mut self, value: Split, ty: Type) -> Parts {
        let op = match ty.bits().cmp(&value.ty.bits()) {
            _ if ty == value.ty => return value.parts,
            std::cmp::Ordering::Less => Op::Trunc,
            std::cmp::Ordering::Equal => Op::Bitcast,
            std::cmp::Ordering::Greater if is_mask(value.ty) => Op::Sext,
            std::cmp::Ordering::Greater => Op::Zext,
        };
        let inst = Inst { op, attribute: 0, ty, args: [Value(0); 3] };
        self.vector_operation(inst, &[value]).expect("any lanes can be converted one by one")
    }
}
