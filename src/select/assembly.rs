//! Inline assembly without text. It emits nothing, so all that matters is which outputs are which inputs: those that
//! are tied, and those that name the same register.

use super::Selector;
use crate::error::Error;
use crate::ir::{Constraint, Value};
use crate::mir::{Operand, Role};
use crate::target::{ClassId, FormId, Reg};

impl Selector<'_> {
    pub(super) fn lower_assembly(&mut self, value: Value) {
        let assembly = self.function.assembly[self.function.insts[value].table_index()].clone();
        if !assembly.text.trim_ascii().is_empty() {
            return self.refuse(Error::unsupported("inline assembly that is not empty"));
        }
        let (machine, inputs) = (self.machine, self.function.operands(value).to_vec());
        let mut operands = Vec::new();
        let mut tied = vec![None; assembly.outputs.len()];
        for (constraint, &input) in assembly.inputs.iter().zip(&inputs) {
            match constraint.tied_to.map(|output| output as usize).filter(|&output| output < tied.len()) {
                Some(output) => tied[output] = Some(input),
                None if constraint.indirect
                    || self.function.is_constant(input) && !constraint.codes.starts_with('{') => {}
                None => {
                    let class = self
                        .named_register(constraint, input)
                        .filter(|&register| !self.is_frame_register(register))
                        .map(ClassId::only);
                    let role = if class.is_some() { Role::Use } else { Role::Argument };
                    operands.push(Operand::of_class(role, self.need(input).0, class.unwrap_or(ClassId::NONE)));
                }
            }
        }
        for (n, (constraint, input)) in assembly.outputs.iter().zip(tied).enumerate() {
            let (output, ty) = (value.result(n), self.ty(value.result(n)));
            match (input, self.named_register(constraint, output)) {
                (Some(input), _) if machine.type_info(self.ty(input)).shape != machine.type_info(ty).shape => {
                    return self
                        .refuse(Error::unsupported("inline assembly that ties operands of different register files"));
                }
                (Some(input), _) => self.define(output, &[input]),
                (None, Some(register)) if self.is_frame_register(register) => {
                    let current = self.read_register(register);
                    self.define(output, &[current]);
                }
                (None, Some(register)) => {
                    operands.push(Operand::of_class(Role::Def, output.0, ClassId::only(register)))
                }
                (None, None) => {
                    let anything = self.function.undef(ty);
                    self.track(anything);
                    self.define(output, &[anything]);
                }
            }
        }
        self.push_core(FormId::NOTHING, &operands);
    }

    /// The register that a constraint such as `{ax}` names, if it can hold the value.
    fn named_register(&self, constraint: &Constraint, value: Value) -> Option<Reg> {
        let machine = self.machine;
        let (register, _) = machine.register_named(constraint.codes.strip_prefix('{')?.strip_suffix('}')?)?;
        let usable = machine.class(machine.type_info(self.ty(value)).class)
            & (machine.allocatable | machine.stack_pointer.bit());
        (usable & register.bit() != 0).then_some(register)
    }

    fn is_frame_register(&self, register: Reg) -> bool {
        register == self.machine.stack_pointer || register == self.machine.frame_pointer
    }
}
