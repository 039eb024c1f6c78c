//! The address-mode optimizer: from a pointer to the richest address that an access allows.
//!
//! Each step replaces the base or the index by an operand of its definition, and is kept only if the result is a
//! legal mode. An operand is defined strictly earlier, as the analysis has checked, and phis are never entered, so
//! the walk ends. Each step takes one constant out of the expression and adds it to the offset, with overflow
//! checked. Only word arithmetic is entered, since narrower arithmetic wraps at another point.

use std::fmt;

use crate::analyze::{Node, Usage};
use crate::ir::{Function, Op, SlotId, SymbolId, Value};
use crate::target::{AddressMode, Features};

/// How many definitions one address may take in.
const MAX_STEPS: usize = 8;

/// `anchor + base + (index << shift) + offset`. A slot takes the place of a base.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Address {
    pub anchor: Anchor,
    pub base: Value,
    pub index: Value,
    pub shift: u8,
    pub offset: i32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Anchor {
    None,
    Slot(SlotId),
    Symbol(SymbolId),
}

impl Address {
    pub fn of(pointer: Value) -> Self {
        Self { anchor: Anchor::None, base: pointer, index: Value::NONE, shift: 0, offset: 0 }
    }

    /// Whether one of `modes` has this shape. A slot's own offset is not known yet, so its mode needs room for one.
    #[inline(always)]
    pub fn is_legal(&self, modes: &[AddressMode], features: Features) -> bool {
        let (is_slot, is_symbol) = (matches!(self.anchor, Anchor::Slot(_)), matches!(self.anchor, Anchor::Symbol(_)));
        let shifts = if self.index == Value::NONE { 0 } else { 1u32 << self.shift };
        modes.iter().any(|mode| {
            mode.base == (is_slot || self.base != Value::NONE)
                && mode.symbol == is_symbol
                && (mode.shifts & shifts != 0 || mode.shifts == shifts)
                && mode.takes(self.offset.into())
                && (!is_slot || mode.max > 0)
                && features.pass(mode.guard)
        })
    }

    pub fn plus(self, amount: i64, shift: u8) -> Option<Self> {
        let offset = amount.checked_mul(1 << shift)?.checked_add(self.offset.into())?;
        Some(Self { offset: offset.try_into().ok()?, ..self })
    }

    pub fn display<'a>(&'a self, function: &'a Function, module: &'a crate::ir::Module) -> impl fmt::Display {
        let printer = function.display(module);
        fmt::from_fn(move |f| {
            let mut parts = Vec::new();
            match self.anchor {
                Anchor::None => {}
                Anchor::Slot(slot) => parts.push(slot.to_string()),
                Anchor::Symbol(symbol) => parts.push(printer.symbol(symbol).to_string()),
            }
            parts.extend((self.base != Value::NONE).then(|| printer.operand(self.base).to_string()));
            parts.extend(
                (self.index != Value::NONE).then(|| format!("{} * {}", printer.operand(self.index), 1 << self.shift)),
            );
            parts.extend((self.offset != 0).then(|| self.offset.to_string()));
            write!(f, "[{}]", parts.join(" + ").replace("+ -", "- "))
        })
    }
}

/// An access, and what is known around it.
pub struct Access<'a, D> {
    pub function: &'a Function,
    /// For the function's own values. Those made since are used once, in the access's block.
    pub usage: &'a [Usage],
    pub node: Node,
    pub modes: &'a [AddressMode],
    pub features: Features,
    /// Whether code may address a symbol directly.
    pub is_direct: D,
}

impl<D: Fn(SymbolId) -> bool> Access<'_, D> {
    #[inline(always)]
    pub fn optimize(&self, pointer: Value) -> Address {
        let mut address = Address::of(pointer);
        // Whether all that has been entered is computed in this block. Entering more keeps no value live longer.
        let mut is_local = true;
        for _ in 0..MAX_STEPS {
            let (next, is_base) = match self.enter_base(address, is_local) {
                Some(next) if next.is_legal(self.modes, self.features) => (next, true),
                _ => match self.enter_index(address) {
                    Some(next) if next.is_legal(self.modes, self.features) => (next, false),
                    _ => break,
                },
            };
            is_local &= !is_base || self.usage(address.base).node == self.node;
            address = next;
        }
        address
    }

    #[inline(always)]
    fn usage(&self, value: Value) -> Usage {
        self.usage.get(value.0 as usize).copied().unwrap_or(Usage { node: self.node, count: 1, ..Usage::UNUSED })
    }

    #[inline(always)]
    fn enter_base(&self, address: Address, is_local: bool) -> Option<Address> {
        let inst = self.function.insts.get(address.base.0 as usize)?;
        let ([a, b, _], has_index) = (inst.args, address.index != Value::NONE);
        let anchored = |anchor| Address { anchor, base: Value::NONE, ..address }.plus(inst.offset().into(), 0);
        match inst.op {
            Op::Slot if address.anchor == Anchor::None => anchored(Anchor::Slot(inst.slot())),
            Op::Symbol if address.anchor == Anchor::None && (self.is_direct)(inst.symbol()) => {
                anchored(Anchor::Symbol(inst.symbol()))
            }
            Op::Add => {
                let usage = self.usage(address.base);
                match self.function.as_const(b) {
                    // Entering a loop's step would keep the old value live beside the new one.
                    Some(_) if usage.is_carried => None,
                    Some(amount) => Address { base: a, ..address }.plus(amount, 0),
                    None if has_index => None,
                    None => {
                        let is_anchor = |value| matches!(self.function.op(value), Op::Slot | Op::Symbol);
                        let (base, index) = if is_anchor(b) || self.function.op(a) == Op::Shl && !is_anchor(a) {
                            (b, a)
                        } else {
                            (a, b)
                        };
                        let is_worthwhile = is_local && usage.node == self.node && !usage.escapes
                            || self.function.op(base) == Op::Slot && usage.node == self.node;
                        is_worthwhile.then_some(Address { base, index, shift: 0, ..address })
                    }
                }
            }
            _ => None,
        }
    }

    #[inline(always)]
    fn enter_index(&self, address: Address) -> Option<Address> {
        let inst =
            self.function.insts.get(address.index.0 as usize).filter(|inst| matches!(inst.op, Op::Shl | Op::Add))?;
        let (amount, usage) = (self.function.as_const(inst.args[1])?, self.usage(address.index));
        let entered = Address { index: inst.args[0], ..address };
        match inst.op {
            _ if usage.node != self.node => None,
            Op::Shl => Some(Address {
                shift: u8::try_from(amount).ok()?.checked_add(address.shift).filter(|&shift| shift < 32)?,
                ..entered
            }),
            _ if usage.count == 1 => entered.plus(amount, address.shift),
            _ => None,
        }
    }
}
