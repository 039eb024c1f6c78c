//! Inline assembly: each constraint becomes an operand of one instruction, or a number or a symbol in its text.
//!
//! A statement without text emits nothing, so all that matters is which outputs are which inputs: those that are
//! tied, and those that name the same register.

use super::Selector;
use super::constraint::{Allowed, Place};
use crate::built;
use crate::error::{Error, Result};
use crate::ir::{Constraint, InlineAsm, Op, Type, Value};
use crate::mir::{Binding, Bound, Operand, Role, Statement};
use crate::target::{ClassId, FormId, Reg, registers_of};

/// The instruction being made.
#[derive(Default)]
struct Draft {
    operands: Vec<Operand>,
    bindings: Vec<Binding>,
    clobbered: u64,
    /// The units of the inputs, and of the outputs, that have fixed registers.
    fixed: [u64; 2],
    /// The units that no pair may take.
    taken: u64,
    /// The positions of the operands that go on the stack of registers, and of those that come off it, with depths.
    stacked: [Vec<(u8, u8)>; 2],
}

impl Draft {
    fn add(&mut self, constraint: &Constraint, operand: Operand, ty: Type) -> u8 {
        let position = self.operands.len() as u8;
        self.operands.push(operand);
        self.bind(constraint, Bound::Operand(position, ty));
        position
    }

    fn bind(&mut self, constraint: &Constraint, to: Bound) {
        self.bindings.push(Binding { number: constraint.number, to });
    }
}

fn ties_files() -> Error {
    Error::unsupported("inline assembly that ties operands of different register files")
}

impl Selector<'_> {
    pub(super) fn lower_assembly(&mut self, value: Value) {
        let index = self.function.insts[value].table_index();
        let (assembly, inputs) = (self.function.assembly[index].clone(), self.function.operands(value).to_vec());
        let lowered = match assembly.has_code() {
            true if built::HAS_TEXT => self.lower_statement(value, index, &assembly, &inputs),
            true => Err(built::missing("inline assembly", "assembler")),
            false => self.lower_barrier(value, &assembly, &inputs),
        };
        lowered.unwrap_or_else(|fault| self.refuse(fault));
    }

    fn lower_statement(&mut self, value: Value, index: usize, assembly: &InlineAsm, inputs: &[Value]) -> Result<()> {
        let machine = self.machine;
        if inputs.len() + assembly.outputs.len() > 120 {
            return Err(Error::unsupported("inline assembly with more than 120 operands"));
        }
        let named = |name: &str| machine.register_in_constraint(name).map_or(0, |register| register.1);
        let clobbered = assembly.clobbers.iter().fold(0, |units, name| units | named(name));
        let constraints = assembly.outputs.iter().chain(&assembly.inputs);
        let taken = constraints.fold(clobbered, |units, one| units | named(one.codes.trim_matches(['{', '}'])));
        let mut draft =
            Draft { clobbered, taken, operands: vec![Operand::new(Role::Immediate, 0)], ..Draft::default() };

        let mut places = Vec::new();
        for words in assembly.outputs.chunk_by(|a, b| a.number == b.number) {
            let ty = self.ty(value.result(places.len()));
            places.extend(Allowed::new(machine, &words[0])?.places(ty, words.len(), &mut draft.taken)?);
        }
        let (mut ties, mut rest) = (vec![None; places.len()], inputs);
        for words in assembly.inputs.chunk_by(|a, b| a.number == b.number) {
            let values = rest.split_off(..words.len()).expect("each constraint has an operand");
            if words[0].tied_to.is_none() {
                self.add_input(&mut draft, words, values)?;
            }
            for (constraint, &input, output) in
                words.iter().zip(values).filter_map(|(one, input)| Some((one, input, one.tied_to? as usize)))
            {
                let is_early = assembly.outputs[output].early_clobber && inputs.len() > 1;
                let position =
                    self.add_register_input(&mut draft, constraint, input, places[output], Some(is_early))?;
                if ties[output].replace(position).is_some() {
                    return Err(Error::invalid("two inputs are tied to one output"));
                }
            }
        }
        let mut results = Vec::new();
        for (n, constraint) in assembly.outputs.iter().enumerate() {
            results.push(self.add_output(&mut draft, constraint, value.result(n), places[n], ties[n].flatten())?);
        }
        let is_popped = |&&(_, depth): &&(u8, u8)| {
            let is_tied = places.iter().zip(&ties).any(|(place, tie)| *place == Place::Stacked(depth) && tie.is_some());
            is_tied || assembly.clobbers.iter().any(|name| machine.depth_of(name) == Some(depth))
        };
        for _ in 0..draft.stacked[0].iter().filter(|input| !is_popped(input)).count() {
            draft.stacked[1].push((u8::MAX, draft.operands.len() as u8));
            draft.operands.push(Operand::new(Role::MemoryDef, self.temporary(Type::F80).0));
        }
        self.push_statement(draft, index, assembly);
        for (n, (result, place)) in results.into_iter().zip(places).enumerate() {
            let (output, ty) = (value.result(n), self.ty(value.result(n)));
            let made = match (result, place) {
                (Some(result), _) if result == output => continue,
                (Some(result), _) => self.converted(result, ty)?,
                (None, Place::Unallocated(register)) if self.is_used(output) => self.read_register(register),
                (None, _) => continue,
            };
            self.define(output, &[made]);
        }
        Ok(())
    }

    fn push_statement(&mut self, mut draft: Draft, index: usize, assembly: &InlineAsm) {
        let (machine, frame) = (self.machine, &mut self.mir.frame);
        // A naked function's statements see to the convention themselves.
        if !self.function.attributes.is_naked {
            frame.written |= draft.clobbered;
            frame.has_calls |= assembly.aligns_stack || draft.clobbered & machine.link_register.bit() != 0;
            draft.operands.push(self.wide_operand(Role::Clobbers, draft.clobbered as i64));
        }
        let [pushed, popped] = draft.stacked.map(|mut operands| {
            operands.sort_unstable();
            operands.into_iter().map(|operand| operand.1).collect()
        });
        draft.operands[0].value = self.mir.statements.len() as u32;
        self.mir.statements.push(Statement { assembly: index, bindings: draft.bindings, pushed, popped });
        self.flags_writer = self.work.insts.len();
        self.push_core(FormId::ASSEMBLY, &draft.operands);
    }

    /// Adds an input that is not tied, of one word or several.
    fn add_input(&mut self, draft: &mut Draft, words: &[Constraint], values: &[Value]) -> Result<()> {
        let (machine, constraint, inst) = (self.machine, &words[0], self.function.insts[values[0]]);
        let allowed = Allowed::new(machine, constraint)?;
        if constraint.indirect {
            let is_at_register = allowed.memory.ok_or_else(|| allowed.refusal(", for an operand in memory"))?;
            if inst.op == Op::Slot && !is_at_register && !machine.scratch_register.is_some() {
                draft.operands.push(Operand::new(Role::Slot, inst.slot().0));
                draft.bind(constraint, Bound::Slot(inst.slot(), inst.offset()));
                return Ok(());
            }
            draft.bind(constraint, Bound::Memory(draft.operands.len() as u8));
            let class = machine.type_info(machine.word).class;
            draft.operands.push(Operand::of_class(Role::Use, self.need(values[0]).0, class));
            return Ok(());
        }
        let number = match *values {
            [value] => {
                self.function.as_const(value).map(|number| if inst.ty == Type::I1 { number & 1 } else { number })
            }
            [low, high] if inst.ty == Type::I32 => self
                .function
                .as_const(low)
                .zip(self.function.as_const(high))
                .map(|(low, high)| low as u32 as i64 | high << 32),
            _ => None,
        };
        // A constant of several words goes in registers if it can, so that each word has a name.
        let may_be_number = values.len() == 1 || !allowed.has_registers();
        if let Some(number) =
            number.filter(|_| may_be_number).and_then(|number| allowed.number(number, inst.ty, values.len()))
        {
            draft.bind(constraint, Bound::Number(number));
            return Ok(());
        }
        if matches!(inst.op, Op::Symbol | Op::TlsSymbol) && allowed.takes_symbol(self.session.options.is_pic()) {
            draft.bind(constraint, Bound::Symbol(inst.symbol(), inst.offset()));
            return Ok(());
        }
        if let ([value], Some(_), false) = (values, allowed.memory, allowed.has_registers()) {
            let at = self.scratch(inst.ty.bytes().into());
            self.operation(
                Op::Store,
                inst.ty.bytes().min(machine.word.bytes()).ilog2() as u8,
                Type::VOID,
                &[at, *value],
            );
            return self.add_input(draft, &[Constraint { indirect: true, ..constraint.clone() }], &[at]);
        }
        for (&value, place) in values.iter().zip(allowed.places(inst.ty, values.len(), &mut draft.taken)?) {
            let position = self.add_register_input(draft, constraint, value, place, None)?;
            if let Some(position) =
                position.filter(|_| allowed.memory == Some(false) && !machine.scratch_register.is_some())
            {
                let operand = &mut draft.operands[usize::from(position)];
                if operand.role == Role::Use && operand.class.fixed().is_none() {
                    (operand.role, operand.detail) = (Role::UseEither, inst.ty.bytes() as u8);
                }
            }
        }
        Ok(())
    }

    /// Gives the operand's position, if it has one. `tie` says whether the output that it is tied to is early.
    fn add_register_input(
        &mut self,
        draft: &mut Draft,
        constraint: &Constraint,
        value: Value,
        place: Place,
        tie: Option<bool>,
    ) -> Result<Option<u8>> {
        match place {
            Place::Unallocated(register) if register == self.machine.stack_pointer => {
                draft.bind(constraint, Bound::Register(register));
                Ok(None)
            }
            Place::Unallocated(_) => {
                Err(Error::unsupported("an input of inline assembly in a register that is reserved"))
            }
            Place::Stacked(depth) => {
                let value = self.converted(value, Type::F80)?;
                draft.stacked[0].push((depth, draft.operands.len() as u8));
                draft.operands.push(Operand::new(Role::UseMemory, self.need(value).0));
                draft.bind(constraint, Bound::Stacked(depth));
                Ok(None)
            }
            Place::Class(class, ty) => {
                let is_alike = self.machine.type_info(self.ty(value)).shape == self.machine.type_info(ty).shape;
                let value = if is_alike { value } else { self.converted(value, ty)? };
                let mut value = self.need(value);
                if tie == Some(true) {
                    value = self.separate_copy(value);
                }
                self.claim(&mut draft.fixed[0], class, ty)?;
                let role = if tie.is_some() { Role::TiedUse } else { Role::Use };
                let shown = if tie.is_some() && is_alike && ty.is_integer() { self.ty(value) } else { ty };
                Ok(Some(draft.add(constraint, Operand::of_class(role, value.0, class), shown)))
            }
        }
    }

    /// Gives the value that the instruction defines for an output, if any.
    fn add_output(
        &mut self,
        draft: &mut Draft,
        constraint: &Constraint,
        output: Value,
        place: Place,
        tie: Option<u8>,
    ) -> Result<Option<Value>> {
        let mut held_as = |ty| if self.ty(output) == ty { output } else { self.temporary(ty) };
        match place {
            Place::Unallocated(register) => {
                draft.clobbered |= register.bit() & !self.machine.stack_pointer.bit();
                draft.bind(constraint, Bound::Register(register));
                Ok(None)
            }
            Place::Stacked(depth) => {
                let result = held_as(Type::F80);
                draft.stacked[1].push((depth, draft.operands.len() as u8));
                draft.operands.push(Operand::new(Role::MemoryDef, result.0));
                draft.bind(constraint, Bound::Stacked(depth));
                Ok(Some(result))
            }
            Place::Class(class, ty) => {
                let result = held_as(ty);
                self.claim(&mut draft.fixed[1], class, ty)?;
                let role = match tie {
                    Some(_) => Role::TiedDef,
                    None if constraint.early_clobber => Role::EarlyDef,
                    None => Role::Def,
                };
                draft.add(
                    constraint,
                    Operand { detail: tie.unwrap_or(0), ..Operand::of_class(role, result.0, class) },
                    ty,
                );
                Ok(Some(result))
            }
        }
    }

    /// Notes the units of a fixed register, which two inputs or two outputs cannot share.
    fn claim(&self, claimed: &mut u64, class: ClassId, ty: Type) -> Result<()> {
        let units = class.fixed().map_or(0, |register| self.machine.shape_of(ty).units[register.index()]);
        if let Some(register) = registers_of(*claimed & units).next() {
            let name = self.machine.name_of(register, ty);
            return Err(Error::invalid(format_args!("two operands of inline assembly ask for `{name}`")));
        }
        *claimed |= units;
        Ok(())
    }

    /// The same bits, or for the stack of registers the same number, as another type.
    fn converted(&mut self, value: Value, ty: Type) -> Result<Value> {
        let op = match self.ty(value) {
            own if own == ty => return Ok(value),
            Type::F32 | Type::F64 if ty == Type::F80 => Op::Fpext,
            Type::F80 if matches!(ty, Type::F32 | Type::F64) => Op::Fptrunc,
            own if own.bits() == ty.bits() => Op::Bitcast,
            _ => return Err(ties_files()),
        };
        Ok(self.operation(op, 0, ty, &[value]))
    }

    /// An equal value that shares its register with no other.
    fn separate_copy(&mut self, value: Value) -> Value {
        let (copy, class) = (self.temporary(self.ty(value)), self.machine.type_info(self.ty(value)).class);
        let operands =
            [Operand::of_class(Role::TiedUse, value.0, class), Operand::of_class(Role::TiedDef, copy.0, class)];
        self.push_core(FormId::ASSEMBLY, &operands);
        copy
    }

    fn lower_barrier(&mut self, value: Value, assembly: &InlineAsm, inputs: &[Value]) -> Result<()> {
        let machine = self.machine;
        let mut operands = Vec::new();
        let mut tied = vec![None; assembly.outputs.len()];
        for (constraint, &input) in assembly.inputs.iter().zip(inputs) {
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
                    let same_bits = self.converted(input, ty)?;
                    self.define(output, &[same_bits]);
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
        self.push_core(FormId::ASSEMBLY, &operands);
        Ok(())
    }

    /// The register that a constraint such as `{ax}` names, if it can hold the value.
    fn named_register(&self, constraint: &Constraint, value: Value) -> Option<Reg> {
        let machine = self.machine;
        let (register, _) = machine.register_in_constraint(constraint.codes.strip_prefix('{')?.strip_suffix('}')?)?;
        let usable = machine.class(machine.type_info(self.ty(value)).class)
            & (machine.allocatable | machine.stack_pointer.bit());
        (usable & register.bit() != 0).then_some(register)
    }

    fn is_frame_register(&self, register: Reg) -> bool {
        register == self.machine.stack_pointer || register == self.machine.frame_pointer
    }
}
