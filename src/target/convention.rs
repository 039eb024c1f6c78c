//! Calling conventions, and where they put arguments and results.

use smallvec::SmallVec;

use super::{ByType, Machine, Reg};
use crate::error::{Error, Result};
use crate::ir::{Convention, Grouping, Param, Passing, Signature, Type, TypeMask};

/// One `convention` entry. `docs/spec-language.md` explains each clause.
#[derive(Debug)]
pub struct CallingConvention {
    pub names: &'static [&'static str],
    pub arguments: ByType<&'static [Reg]>,
    pub requested: ByType<&'static [Reg]>,
    pub results: ByType<&'static [Reg]>,
    pub stacked_results: TypeMask,
    /// Types that are stacked too, once their registers are taken.
    pub last_stacked_results: TypeMask,
    pub preserved: u64,
    pub nest: Reg,
    pub stack_align: u32,
    pub slot_align: ByType<u32>,
    pub red_zone: u32,
    pub extends_to: Type,
    /// Types that are widened with their sign where the signature asks for nothing.
    pub sign_extends: TypeMask,
    /// Whether an unnamed float, or one for which no register is left, goes where an integer would.
    pub floats_as_integers: bool,
    pub wide_integers: WideIntegers,
    pub variadic: Variadic,
    pub variadic_follows: &'static str,
    pub adjacent_groups: bool,
    pub vectors: super::VectorPassing,
    /// Without all of these features, vectors go lane by lane.
    pub vectors_need: u64,
    /// With any of these, a register takes 256 bits of a vector.
    pub upper_halves_with: u64,
    /// With any of these, a vector that takes several registers would go in a wider one, which the specs lack.
    pub wider_vectors_with: u64,
    pub float_count: Reg,
    pub returns_struct_address: bool,
    pub struct_address_on_stack: bool,
    pub pushes_arguments: bool,
    pub structs: Structs,
    /// The most bytes of a struct that is returned as words.
    pub small_structs: u32,
    /// The most floats or vectors of one type that make a struct travel as its members.
    pub uniform_floats: u32,
    /// The alignment of each type in a struct, or 0 for its size.
    pub member_align: ByType<u32>,
    pub callee_frees: CalleeFrees,
}

/// How the function builder passes a struct by value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Structs {
    Refused,
    /// As `byval` bytes.
    Copied,
    /// A small one as words, if all find registers. A word that holds only floats is a float.
    Split,
}

/// Which arguments the callee takes off the stack.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CalleeFrees {
    Nothing,
    /// The address of its result, if that is on the stack.
    StructAddress,
    All,
}

/// Where the two words of a wide integer go.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WideIntegers {
    /// Each takes the next place.
    Anywhere,
    /// Both in registers, or both on the stack and aligned as the whole.
    Whole,
    /// Each takes the next place, but the first is aligned as the whole if it is on the stack or unnamed.
    Straddling,
}

/// Where a variadic function finds its unnamed arguments.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Variadic {
    Stack,
    /// Also in registers, which it saves in an area of its frame.
    SaveArea,
    /// Also in integer registers, which it saves just below the arguments on the stack.
    Adjoining,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Location {
    Register(Reg),
    /// Above the 128 bits of this register.
    UpperHalf(Reg),
    /// At this offset from the stack pointer of the call.
    Stack(u32),
    /// One of the convention's `stacked_results`.
    Stacked,
    /// A float in integer registers, the lower word first. The second may be [`Reg::NONE`].
    Words([Reg; 2]),
    /// `byval` bytes: `count` of the integer registers from number `first` on, then the start of the stack.
    Split {
        first: u8,
        count: u8,
    },
}

/// The places of a signature's parameters, or of its results.
#[derive(Clone, Debug, Default)]
pub struct Assignment {
    pub locations: SmallVec<[Location; 8]>,
    pub used: u64,
    pub stack_bytes: u32,
    /// How many of those the callee takes off the stack.
    pub freed_bytes: u32,
    pub has_upper_halves: bool,
}

/// How many results a target's `push_result` can hold.
const MAX_STACKED_RESULTS: usize = 2;
/// The most that a function's arguments may take on the stack.
const MAX_ARGUMENT_BYTES: u64 = 1 << 30;

impl Machine {
    /// The convention that a signature follows.
    pub fn convention_of(&self, signature: &Signature) -> Result<&'static CallingConvention> {
        let convention = self.convention(signature.convention)?;
        let is_replaced = signature.fixed_params.is_some() && !convention.variadic_follows.is_empty();
        if is_replaced { self.convention(Convention(convention.variadic_follows)) } else { Ok(convention) }
    }

    pub fn convention(&self, convention: Convention) -> Result<&'static CallingConvention> {
        let found = self.conventions.iter().find(|known| known.names.contains(&convention.0));
        found.ok_or_else(|| {
            Error::unsupported(format_args!("the calling convention `{}` on {}", convention.0, self.name))
        })
    }
}

impl Assignment {
    fn free_registers(
        &self,
        machine: &Machine,
        registers: &'static [Reg],
        ty: Type,
    ) -> impl Iterator<Item = Reg> + use<> {
        let (shape, used) = (machine.shape_of(ty), self.used);
        registers.iter().copied().filter(move |register| shape.units[register.index()] & used == 0)
    }

    pub(super) fn take_register(&mut self, machine: &Machine, register: Reg, ty: Type) {
        self.used |= machine.shape_of(ty).units[register.index()];
        self.locations.push(Location::Register(register));
    }

    /// Places an upper half, if the lower one has a register.
    fn share_register(&mut self) -> bool {
        let Some(&Location::Register(register)) = self.locations.last() else { return false };
        self.locations.push(Location::UpperHalf(register));
        self.has_upper_halves = true;
        true
    }

    pub(super) fn take_stack(&mut self, bytes: u32, align: u32) -> Result<()> {
        let offset = u64::from(self.stack_bytes).next_multiple_of(align.into());
        if offset + u64::from(bytes) > MAX_ARGUMENT_BYTES {
            return Err(Error::unsupported("more than 1 GiB of arguments"));
        }
        self.stack_bytes = offset as u32 + bytes;
        self.locations.push(Location::Stack(offset as u32));
        Ok(())
    }
}

impl CallingConvention {
    /// Places the parameters. Of a variadic function's `params`, the first `named` are declared.
    pub fn assign_params(&self, machine: &Machine, params: &[Param], named: Option<u32>) -> Result<Assignment> {
        if self.adjacent_groups {
            return self.assign_adjacent(machine, params);
        }
        let (mut places, word) = (Assignment::default(), machine.word.bytes());
        let mut words_on_stack = 0;
        let word_registers = self.arguments[machine.word.index()];
        for (index, param) in params.iter().enumerate() {
            let is_plain = *param == Param::from(param.ty) && param.ty.is_integer() && words_on_stack == 0;
            if is_plain
                && let Some(register) =
                    places.free_registers(machine, self.arguments[param.ty.index()], param.ty).next()
            {
                places.take_register(machine, register, param.ty);
                continue;
            }
            if param.passing == Passing::UpperHalf && places.share_register() {
                continue;
            }
            let is_named = named.is_none_or(|named| index < named as usize);
            let (ty, mut align) = (param.ty, word.max(self.slot_align[param.ty.index()]));
            let own_align = 1u32.checked_shl(param.align_log2.into()).unwrap_or(u32::MAX);
            let requested =
                Some(self.requested[ty.index()]).filter(|registers| param.in_register && !registers.is_empty());
            if matches!(param.grouping, Grouping::Words | Grouping::Quad)
                && self.wide_integers == WideIntegers::Straddling
            {
                align = align.max(own_align);
                let taken = places.words_used(word_registers);
                places.used |=
                    word_registers.get(taken).filter(|_| !is_named && taken % 2 == 1).map_or(0, |odd| odd.bit());
            }
            if param.grouping == Grouping::Quad {
                align = align.max(self.slot_align[Type::I128.index()]);
            }
            let mut free = places.free_registers(machine, requested.unwrap_or(self.arguments[ty.index()]), ty);
            let mut first = free.next();
            if ty.is_float() && self.floats_as_integers && ty.bytes() <= word && (!is_named || first.is_none()) {
                first = None;
                if let Some(register) = places.free_registers(machine, word_registers, machine.word).next() {
                    places.used |= register.bit();
                    places.locations.push(Location::Words([register, Reg::NONE]));
                    continue;
                }
            }
            if (param.grouping, param.size, self.wide_integers) == (Grouping::Quad, 2, WideIntegers::Whole)
                && free.next().is_none()
            {
                (words_on_stack, align) = (2, align.max(own_align));
            }
            let next = params.get(index + 1);
            if let Some(upper) = next.filter(|next| next.passing == Passing::UpperHalf) {
                // A variadic function takes every such vector on the stack.
                (align, first) = (1 << upper.align_log2, first.filter(|_| named.is_none()));
            }
            match (param.passing, first) {
                (Passing::ByValue, _) => {
                    places.take_stack(param.size.max(1).saturating_add(word - 1) / word * word, align.max(own_align))?
                }
                (Passing::Nest, _) if self.nest.is_some() => places.take_register(machine, self.nest, ty),
                (Passing::StructReturn, _) if self.struct_address_on_stack => places.take_stack(word, align)?,
                (Passing::UpperHalf, _) => places.take_stack(ty.bytes(), align)?,
                (_, Some(register)) if words_on_stack == 0 => places.take_register(machine, register, ty),
                _ => {
                    words_on_stack = words_on_stack.max(1) - 1;
                    places.take_stack(ty.bytes().next_multiple_of(word.max(self.slot_align[ty.index()])), align)?;
                }
            }
        }
        // An address that asked for a register is not freed, even if it got none.
        let first = params.first().map(|param| (param.passing, param.in_register, places.locations[0]));
        places.freed_bytes = match self.callee_frees {
            CalleeFrees::All => places.stack_bytes,
            CalleeFrees::StructAddress if first == Some((Passing::StructReturn, false, Location::Stack(0))) => word,
            _ => 0,
        };
        Ok(places)
    }

    /// Whether a function returns the address of its result. It does not in a register that it must preserve.
    pub fn hands_back_struct_address(&self, machine: &Machine) -> bool {
        let register = self.results[machine.word.index()].first();
        self.returns_struct_address && register.is_some_and(|register| register.bit() & self.preserved == 0)
    }

    /// The result registers of the `f16` or the `f128` that a `carrier` holds.
    fn softened_results(&self, carrier: Type) -> &'static [Reg] {
        let halves = self.results[Type::F16.index()];
        if carrier == Type::F32 && !halves.is_empty() { halves } else { self.results[Type::F32.index()] }
    }

    /// Places the results, unless they do not all fit in registers.
    pub fn assign_results(&self, machine: &Machine, results: &[Param]) -> Option<Assignment> {
        let mut places = Assignment::default();
        for &Param { ty, in_register, passing, .. } in results {
            let is_softened = passing == Passing::Softened;
            let registers = if is_softened { self.softened_results(ty) } else { self.results[ty.index()] };
            let is_among = |types: TypeMask| types.contains(ty) && !is_softened;
            if passing == Passing::UpperHalf {
                places.share_register();
            } else if is_among(self.stacked_results) && (!in_register || registers.is_empty()) {
                places.locations.push(Location::Stacked);
            } else if self.adjacent_groups && registers.is_empty() {
                self.result_in_words(machine, &mut places, ty)?;
            } else if let Some(register) = places.free_registers(machine, registers, ty).next() {
                places.take_register(machine, register, ty);
            } else {
                places.locations.push(is_among(self.last_stacked_results).then_some(Location::Stacked)?);
            }
        }
        (places.locations.iter().filter(|&&place| place == Location::Stacked).count() <= MAX_STACKED_RESULTS)
            .then_some(places)
    }
}
