//! Keeps large constants out of the code, so that whoever writes the input cannot choose executable bytes.
//!
//! Each such constant becomes `concealed`, which no rule and no address mode can look into: those of the input
//! before selection starts, and those that rules derive as they are made. Where its value is needed, it is loaded
//! from the function's data, or made from two random numbers. A frame's size is a constant of the input's choosing
//! too, so the slots that would make it large go in an area that is allocated on entry.

use std::hash::{BuildHasher, RandomState};

use super::{Selected, Selector};
use crate::error::Error;
use crate::index::IdVec;
use crate::ir::{Inst, Op, Passing, Slot, SlotId, Type, Value};
use crate::options::Protection;

/// The constants that stay as they are. Each has at most two bytes that are not all zeros or all ones.
const SMALL: std::ops::RangeInclusive<i64> = -0x8000..=0x1_0000;
/// The most bytes of slots that stay in the frame.
const MAX_FRAME_BYTES: u64 = 0x8000;

/// What a `concealed` was, by its attribute. It keeps that operation's arguments.
const CONCEALABLE: [Op; 5] = [Op::Const, Op::Fconst, Op::WideConst, Op::Symbol, Op::Slot];

/// The state of protecting one function.
pub(super) struct Protector {
    protection: Protection,
    random: u64,
    /// The offset in `area` of each slot that has left the frame.
    moved: IdVec<SlotId, Option<i64>>,
    area: Value,
    area_shape: Slot,
}

pub(super) fn is_small(number: i64) -> bool {
    SMALL.contains(&number)
}

impl Protector {
    /// The next number of a SplitMix64 sequence.
    fn key(&mut self) -> i64 {
        self.random = self.random.wrapping_add(0x9E37_79B9_7F4A_7C15);
        let mixed = (self.random ^ self.random >> 30).wrapping_mul(0xBF58_476D_1CE4_E5B9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94D0_49BB_1331_11EB);
        (mixed ^ mixed >> 31) as i64
    }

    fn offset_in_area(&self, slot: SlotId) -> Option<i64> {
        self.moved.get(slot.0 as usize).copied().flatten()
    }
}

impl Selector<'_> {
    /// Conceals the constants among the values before `given`, if the options ask for that.
    pub(super) fn start_protecting(&mut self, given: Value) {
        let Some(protection) = self.session.options.protection else { return };
        let id = u64::from(self.function.id.0);
        let random = self.session.options.seed.map_or_else(|| RandomState::new().hash_one(id), |seed| seed ^ id << 32);
        let area_shape = Slot { size: 0, align_log2: 0 };
        let mut protector = Protector { protection, random, moved: IdVec::default(), area: Value::NONE, area_shape };
        self.refuse_large_arguments();
        self.move_large_slots(&mut protector);
        // Assembly may need an operand to be a constant, and can plant what it likes anyway.
        for value in self.function.insts.ids().take(self.first_made.0 as usize) {
            for position in 0..if self.is(value, Op::InlineAsm) { self.function.operands(value).len() } else { 0 } {
                let operand = self.function.insts[self.function.operands(value)[position]];
                if operand.op == Op::Const || operand.op == Op::Symbol {
                    self.function.operands_mut(value)[position] = self.revealed(operand);
                }
            }
        }
        self.protector = Some(Box::new(protector));
        (0..given.0).for_each(|index| self.conceal(Value(index)));
    }

    /// The stack pointer moves by their size in one instruction.
    fn refuse_large_arguments(&mut self) {
        let function = &*self.function;
        let is_large = function.calls.iter().map(|site| site.signature).chain([function.signature]).any(|signature| {
            let copied = function.params(signature.params).iter().filter(|param| param.passing == Passing::ByValue);
            !is_small(copied.map(|param| i64::from(param.size)).sum())
        });
        if is_large {
            self.refuse(Error::unsupported("more than 64 KiB of arguments while constants are randomized or pooled"));
        }
    }

    fn move_large_slots(&mut self, protector: &mut Protector) {
        let (mut room, area) = (MAX_FRAME_BYTES, &mut protector.area_shape);
        for id in self.function.slots.ids() {
            let slot = &mut self.function.slots[id];
            let left = room.checked_sub(slot.size.saturating_add((1 << slot.align_log2) - 1));
            if left.is_some() || slot.size == 0 || self.function.guard_slot == Some(id) {
                room = left.unwrap_or(0);
                protector.moved.push(None);
                continue;
            }
            let offset = area.size.next_multiple_of(1 << slot.align_log2);
            let size = offset.saturating_add(slot.size);
            if i32::try_from(size).is_err() {
                return self.refuse(Error::unsupported("a stack frame of 2 GiB or more"));
            }
            *area = Slot { size, align_log2: area.align_log2.max(slot.align_log2) };
            *slot = Slot { size: 0, align_log2: 0 };
            protector.moved.push(Some(offset as i64));
        }
        if area.size != 0 {
            protector.area = self.temporary(self.machine.word);
            self.mir.frame.is_dynamic = true;
            // The area's size may come from the function's data, and by then it is too late to ask for this.
            if self.machine.pic_uses_got_base && self.session.options.is_pic() {
                self.got_base();
            }
        }
    }

    /// Ends the function's entry by allocating the slots that have left the frame.
    pub(super) fn allocate_moved_slots(&mut self) {
        let Some(&Protector { area, area_shape, .. }) = self.protector.as_deref() else { return };
        if area != Value::NONE {
            let size = self.word_constant(area_shape.size as i64);
            let start = self.operation(Op::DynamicAlloca, area_shape.align_log2, self.machine.word, &[size]);
            self.define(area, &[start]);
        }
    }

    /// Conceals the constants that have been made since the last value was tracked.
    #[cold]
    pub(super) fn conceal_new(&mut self) {
        (self.work.values.len()..self.function.insts.len()).for_each(|index| self.conceal(Value(index as u32)));
    }

    fn conceal(&mut self, value: Value) {
        let Some(protector) = &self.protector else { return };
        let inst = self.function.insts[value];
        let is_large = match inst.op {
            Op::Const => !is_small(inst.bits()),
            Op::Fconst => !is_small(inst.ty.unsigned(inst.bits()) as i64) || inst.ty.bits() > 16 && inst.bits() != 0,
            // A shift may need its amounts to be such a constant.
            Op::WideConst
                if inst.ty.is_vector()
                    && self.function.as_splat_const(value).is_some_and(|lane| (-64..=64).contains(&lane)) =>
            {
                false
            }
            Op::WideConst => value < self.first_made && !matches!(self.constant_bits(value), Some(0 | u128::MAX)),
            Op::Symbol => !is_small(inst.offset().into()),
            Op::Slot => !is_small(inst.offset().into()) || protector.offset_in_area(inst.slot()).is_some(),
            _ => false,
        };
        if let Some(kind) = CONCEALABLE.iter().position(|&op| is_large && op == inst.op) {
            self.function.insts[value] = Inst { op: Op::Concealed, attribute: kind as u8, ..inst };
        }
    }

    /// A new constant that stays in sight.
    fn revealed(&mut self, constant: Inst) -> Value {
        self.work.values.push(Selected::new(true));
        self.function.push(constant.op, 0, constant.ty, constant.args)
    }

    fn revealed_number(&mut self, ty: Type, number: i64) -> Value {
        self.work.values.push(Selected::new(true));
        self.function.constant(ty, number)
    }

    pub(super) fn lower_concealed(&mut self, value: Value) {
        let Some(protector) = &mut self.protector else { return self.refuse_operation(value) };
        let concealed = self.function.insts[value];
        let inst @ Inst { op, ty, args, .. } = Inst { op: CONCEALABLE[usize::from(concealed.attribute)], ..concealed };
        let result = match op {
            Op::Symbol | Op::Slot => {
                let moved =
                    protector.offset_in_area(inst.slot()).filter(|_| op == Op::Slot).map(|at| (protector.area, at));
                let bare = Inst { args: [args[0], Value(0), Value(0)], ..inst };
                let (base, start) = moved.unwrap_or_else(|| (self.revealed(bare), 0));
                let offset = self.word_constant(start + i64::from(inst.offset()));
                self.operation(Op::Add, 0, ty, &[base, offset])
            }
            Op::Const if protector.protection == Protection::Randomize => {
                let key = protector.key();
                let blinded = self.revealed_number(ty, inst.bits() ^ key);
                // The copy keeps a rule from joining the two again.
                let (blinded, key) = (self.operation(Op::Copy, 0, ty, &[blinded]), self.revealed_number(ty, key));
                self.operation(Op::Xor, 0, ty, &[blinded, key])
            }
            _ => {
                let constant = self.revealed(inst);
                let place = self.pooled(constant);
                self.operation(Op::Load, ty.bytes().next_power_of_two().ilog2() as u8, ty, &[place])
            }
        };
        self.define(value, &[result]);
    }
}
