//! Integers that are read or written byte by byte, in either order, become one access.
//!
//! LLVM's optimizer leaves this to the back end. A load is recognised at its last `or`, and a store at its last byte.

use super::Translator;
use crate::index::bits_of;
use crate::ir::{Function, Inst, Op, Traits, Type, Value};

/// How many instructions may lie between the accesses.
const MAX_DISTANCE: u32 = 128;
/// Enough for eight bytes in a chain, each extended and shifted.
const MAX_DEPTH: u32 = 24;

/// An address as two values and a constant.
#[derive(Clone, Copy, Default)]
struct Place {
    bases: (Value, Value),
    offset: i64,
    /// The address itself, if the byte is the first of its access.
    address: Value,
}

/// Where each byte of an integer lies in memory, the least significant first.
#[derive(Default)]
pub(super) struct Bytes {
    places: [Place; 8],
    /// The load or store of each.
    accesses: [Value; 8],
    known: u8,
    /// The integer that is being stored.
    stored: Value,
}

fn without_constant(function: &Function, value: Value) -> (Value, i64) {
    let Inst { op, args: [a, b, _], .. } = function.insts[value];
    (op == Op::Add).then(|| function.as_const(b)).flatten().map_or((value, 0), |offset| (a, offset))
}

impl Place {
    fn of(function: &Function, address: Value) -> Self {
        let (base, offset) = without_constant(function, address);
        let (bases, more) = match function.insts[base] {
            Inst { op: Op::Add, args: [a, b, _], .. } => {
                let (index, more) = without_constant(function, b);
                ((a, index), more)
            }
            _ => ((base, Value::NONE), 0),
        };
        Self { bases, offset: offset.wrapping_add(more), address }
    }
}

impl Bytes {
    fn note(&mut self, position: u32, place: Place, access: Value) -> Option<()> {
        (position < 8 && self.known >> position & 1 == 0).then_some(())?;
        self.known |= 1 << position;
        (self.places[position as usize], self.accesses[position as usize]) = (place, access);
        Some(())
    }

    /// Notes the loaded bytes of `value`, which goes at `position`. Bytes from `end` on would have been shifted out.
    fn gather(&mut self, function: &Function, value: Value, position: u32, end: u32, depth: u32) -> Option<()> {
        let Inst { op, ty, args: [a, b, _], .. } = function.insts[value];
        let (end, depth) = (end.min(position + ty.bits() / 8), depth.checked_sub(1)?);
        match op {
            Op::Or | Op::Add => {
                self.gather(function, b, position, end, depth)?;
                self.gather(function, a, position, end, depth)
            }
            Op::Shl => {
                let amount = function.as_const(b).filter(|amount| (0..64).contains(amount) && amount % 8 == 0)?;
                self.gather(function, a, position + amount as u32 / 8, end, depth)
            }
            Op::Zext => self.gather(function, a, position, end, depth),
            Op::Load | Op::Bswap if ty.bits() % 8 == 0 && position + ty.bytes() == end => {
                let load = if op == Op::Bswap { a } else { value };
                let first =
                    (function.op(load) == Op::Load).then(|| Place::of(function, function.insts[load].args[0]))?;
                (0..ty.bytes()).try_for_each(|byte| {
                    let place = Place { offset: first.offset.wrapping_add(byte.into()), ..first };
                    self.note(if op == Op::Bswap { end - 1 - byte } else { position + byte }, place, load)
                })
            }
            _ => None,
        }
    }

    /// If the bytes are those of one integer: its type, its address, and whether they lie the most significant first.
    fn as_whole(&self) -> Option<(Type, Value, bool)> {
        let places =
            &self.places[..matches!(self.known, 0x3 | 0xF | 0xFF).then_some(self.known.count_ones() as usize)?];
        let step = places[1].offset.wrapping_sub(places[0].offset);
        let follows =
            |pair: &[Place]| pair[0].bases == pair[1].bases && pair[0].offset.wrapping_add(step) == pair[1].offset;
        let lowest = if step == 1 { places[0] } else { places[places.len() - 1] };
        (matches!(step, 1 | -1) && places.windows(2).all(follows)).then_some(())?;
        Some((Type::integer(8 * places.len() as u32)?, lowest.address, step == -1))
    }

    fn accesses(&self) -> impl Iterator<Item = Value> {
        bits_of(self.known.into()).map(|position| self.accesses[position])
    }
}

impl Translator<'_> {
    /// Whether `first` is a recent instruction of this block, and none since has any of the `traits`.
    fn is_quiet_since(&self, first: Value, traits: Traits) -> bool {
        let function = &self.function;
        let start =
            function.blocks[self.block].insts.start.max(function.insts.next_id().0.saturating_sub(MAX_DISTANCE));
        first.0 >= start && !function.insts.as_slice()[first.0 as usize + 1..].iter().any(|inst| inst.op.is(traits))
    }

    /// One load in place of `joined`, if that only puts loaded bytes together.
    #[inline(never)]
    pub(super) fn join_loads(&mut self, joined: Value) -> Option<Value> {
        let (mut bytes, result) = (Bytes::default(), self.function.ty(joined));
        result.is_integer().then(|| bytes.gather(&self.function, joined, 0, 8, MAX_DEPTH))??;
        let (ty, address, is_reversed) = bytes.as_whole()?;
        self.is_quiet_since(bytes.accesses().min()?, Traits::EFFECTFUL).then_some(())?;
        let loaded = self.function.load(ty, address, 0);
        let ordered = if is_reversed { self.function.unary(Op::Bswap, ty, loaded) } else { loaded };
        Some(self.function.resize(ordered, result, false))
    }

    /// Stores `byte`, a truncation. If it is the last of an integer, one store takes the place of them all.
    #[inline(never)]
    pub(super) fn store_byte(&mut self, address: Value, byte: Value) {
        let source = self.function.insts[byte].args[0];
        let Inst { op, args: [shifted, amount, _], .. } = self.function.insts[source];
        let amount = (op == Op::Lshr).then(|| self.function.as_const(amount)).flatten();
        let (whole, position) = match amount {
            Some(amount @ 0..64) if amount % 8 == 0 => (shifted, amount as u32 / 8),
            _ => (source, 0),
        };
        let is_next = |last| self.is_quiet_since(last, Traits::EFFECTFUL.with(Traits::READING));
        if self.stored_bytes.stored != whole || !self.stored_bytes.accesses().max().is_some_and(is_next) {
            self.stored_bytes = Bytes { stored: whole, ..Bytes::default() };
        }
        let (function, bytes) = (&mut self.function, &mut self.stored_bytes);
        let store = function.store(address, byte, 0);
        let noted = bytes.note(position, Place::of(function, address), store).and_then(|()| bytes.as_whole());
        if let Some((ty, address, is_reversed)) = noted.filter(|noted| noted.0 == function.ty(whole)) {
            std::mem::take(bytes).accesses().for_each(|store| function.erase(store));
            let ordered = if is_reversed { function.unary(Op::Bswap, ty, whole) } else { whole };
            function.store(address, ordered, 0);
        }
    }
}
