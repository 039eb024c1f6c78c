//! Floats and `byval` bytes that a convention passes in integer registers.

use smallvec::SmallVec;

use super::Selector;
use super::call::fixed;
use crate::ir::{Op, Param, Type, Value};
use crate::mir::{Operand, Role};
use crate::target::{CallingConvention, Reg};

impl Selector<'_> {
    /// The operands that hand a float over in one register or two.
    pub(super) fn float_to_words(&mut self, value: Value, [low, high]: [Reg; 2]) -> SmallVec<[Operand; 2]> {
        let op = if high.is_some() { Op::SplitFloat } else { Op::Bitcast };
        let bits = self.operation(op, 0, self.carrier_of(value), &[value]);
        let parts = [low, high].into_iter().filter(|register| register.is_some()).enumerate();
        parts.map(|(n, register)| fixed(Role::Use, self.need(bits.result(n)), register)).collect()
    }

    /// The integer that holds a float's bits, or each word of them.
    fn carrier_of(&self, float: Value) -> Type {
        if self.ty(float) == Type::F32 { Type::I32 } else { self.machine.word }
    }

    /// The operands that take new words from these registers.
    pub(super) fn receive_words(&mut self, registers: &[Reg]) -> SmallVec<[Operand; 4]> {
        let registers = registers.iter().filter(|register| register.is_some());
        registers.map(|&register| fixed(Role::Def, self.temporary(self.machine.word), register)).collect()
    }

    /// Defines a float from the words that have been received.
    pub(super) fn float_from_words(&mut self, value: Value, words: &[Operand]) {
        let mut words: SmallVec<[Value; 2]> = words.iter().map(|word| Value(word.value)).collect();
        if self.carrier_of(value) != self.machine.word {
            words[0] = self.operation(Op::Trunc, 0, self.carrier_of(value), &words);
        }
        let float =
            self.operation(if words.len() == 2 { Op::JoinFloat } else { Op::Bitcast }, 0, self.ty(value), &words);
        self.define(value, &[float]);
    }

    /// The operands that hand the first of a parameter's bytes over in `registers`.
    pub(super) fn bytes_to_words(
        &mut self,
        param: Param,
        mut from: Value,
        registers: &[Reg],
    ) -> SmallVec<[Operand; 4]> {
        let word = self.machine.word;
        // The last word would reach past the end of the bytes.
        if param.size < registers.len() as u32 * word.bytes() {
            let copy = self.scratch((registers.len() as u32 * word.bytes()).into());
            self.copy_without_call(copy, from, param.size.into());
            from = copy;
        }
        let load = |(&register, offset)| {
            let place = self.offset_address(from, offset);
            let loaded = self.operation(Op::Load, 0, word, &[place]);
            fixed(Role::Use, self.need(loaded), register)
        };
        registers.iter().zip((0..).step_by(word.bytes() as usize)).map(load).collect()
    }

    /// Where an argument register goes so as to adjoin the arguments on the stack. The frame makes room for it.
    pub(super) fn register_home(&mut self, index: usize) -> Value {
        let count = self.word_registers(self.own.convention).len() - index;
        let bytes = count as u32 * self.machine.word.bytes();
        self.mir.frame.argument_area = self.mir.frame.argument_area.max(bytes);
        self.incoming_address(-(bytes as i32))
    }

    pub(super) fn word_registers(&self, convention: &CallingConvention) -> &'static [Reg] {
        convention.arguments[self.machine.word.index()]
    }
}
