//! The function's own side of its calling convention: parameters, variadic arguments, returns and its frame.

use smallvec::SmallVec;

use super::call::{Layout, fixed};
use super::{Progress, Selector};
use crate::error::{Error, Result};
use crate::ir::{FramePointer, Function, Op, Passing, Slot, SlotId, Tail, Type, Value};
use crate::mir::{FrameNeeds, FrameSlot, Operand, Role, SlotKind};
use crate::target::{Assignment, CallingConvention, FormId, Location, Machine, Reg, Variadic};

pub(super) struct OwnSignature {
    pub convention: &'static CallingConvention,
    pub params: Assignment,
    pub results: Assignment,
    /// The value of each of `params`.
    values: SmallVec<[Value; 8]>,
    /// Where the function builds its result, if it must hand that address back.
    pub struct_address: Value,
    /// The arguments that the caller left on the stack.
    pub incoming: SlotId,
    /// The arguments of the function's own calls.
    pub outgoing: SlotId,
    /// Where the argument registers are saved, once something needs them.
    save_area: Value,
    got_base: Value,
    pub preserved: u64,
    /// In a dynamic frame, the stack pointer moves by multiples of this.
    pub stack_align: u32,
    /// The registers that may hold unnamed arguments, with their values on entry, once a `musttail` call needs them.
    unnamed: Vec<(Reg, Value)>,
}

impl OwnSignature {
    pub fn new(machine: &Machine, function: &mut Function) -> Result<Self> {
        let Layout { convention, preserved, params, results } =
            Layout::new(machine, &function.signature, &function.param_pool)?;
        let [incoming, outgoing] = [(); 2].map(|()| function.slots.add(Slot { size: 0, align_log2: 0 }));
        let (values, struct_address, save_area) = (SmallVec::new(), Value::NONE, Value::NONE);
        Ok(Self {
            convention,
            preserved,
            stack_align: convention.stack_align,
            unnamed: Vec::new(),
            params,
            results,
            values,
            struct_address,
            incoming,
            outgoing,
            save_area,
            got_base: Value::NONE,
        })
    }
}

impl Selector<'_> {
    /// Finds what every block must know before any is lowered.
    pub(super) fn prepare(&mut self) {
        let function = &*self.function;
        self.mir.frame.returns_twice = function.calls.iter().any(|site| site.returns_twice);
        self.mir.frame.is_dynamic = self.cfg.moves_stack;
        if self.cfg.moves_stack && self.own.preserved & self.machine.base_pointer.bit() == 0 {
            self.refuse(super::call::base_pointer_clash());
        }
        let (entry, declared) = (self.function.blocks[crate::ir::Block(0)].insts, self.function.signature.params);
        let mut params = (entry.start..entry.end).map(Value);
        for index in declared.range() {
            let Some(value) = params.find(|&value| self.is(value, Op::Param)) else { break };
            match (self.function.param_pool[index].passing, self.own.params.locations[self.own.values.len()]) {
                (Passing::ByValue, Location::Stack(offset)) => {
                    let address = self.incoming_address(offset as i32);
                    self.function.insts[value] = self.function.insts[address];
                }
                (_, Location::Split { first, .. }) => {
                    let address = self.register_home(first.into());
                    self.function.insts[value] = self.function.insts[address];
                }
                (Passing::StructReturn, _) if self.own.convention.hands_back_struct_address(self.machine) => {
                    self.own.struct_address = value
                }
                _ => {}
            }
            self.own.values.push(value);
        }
    }

    /// A frame of fixed size is aligned for all its calls at once. Any other must stay so as it grows.
    pub(super) fn align_moving_stack(&mut self) {
        if self.mir.frame.is_dynamic {
            let arguments = self.function.calls.iter().flat_map(|site| self.function.params(site.signature.params));
            let aligns = arguments.map(|param| 1 << param.stack_align_log2());
            self.own.stack_align = aligns.fold(self.own.stack_align, u32::max);
        }
    }

    pub(super) fn incoming_address(&mut self, offset: i32) -> Value {
        let address = self.function.slot_address(self.own.incoming, offset);
        self.track(address)
    }

    /// The address of the global offset table, which the entry block will compute.
    pub(super) fn got_base(&mut self) -> Value {
        if self.own.got_base == Value::NONE {
            self.own.got_base = self.temporary(self.machine.word);
            self.function.insts[self.own.got_base].op = Op::GotBase;
        }
        self.own.got_base
    }

    pub(super) fn lower_entry(&mut self) {
        let (mut operands, mut on_stack) = (SmallVec::<[Operand; 16]>::new(), SmallVec::<[_; 8]>::new());
        let (mut saved, mut in_words, mut upper_halves) = (SmallVec::<[_; 16]>::new(), Vec::new(), Vec::new());
        for index in 0..self.own.values.len() {
            let value = self.own.values[index];
            match self.own.params.locations[index] {
                Location::Split { first, count } => {
                    let (home, registers) =
                        (self.register_home(first.into()), self.word_registers(self.own.convention));
                    let words = self.receive_words(&registers[first.into()..][..count.into()]);
                    let offsets = (0..).step_by(self.machine.word.bytes() as usize);
                    saved.extend(words.iter().zip(offsets).map(|(word, offset)| (Value(word.value), home, offset)));
                    operands.extend(words);
                }
                _ if self.work.values[value].progress == Progress::Unneeded || self.function.is_constant(value) => {}
                Location::Register(register) => operands.push(fixed(Role::Def, value, register)),
                Location::Stack(offset) => on_stack.push((value, offset)),
                Location::Words(registers) => in_words.push((value, self.receive_words(&registers))),
                Location::UpperHalf(register) => upper_halves.push((value, register)),
                Location::Stacked => {}
            }
        }
        operands.extend(in_words.iter().flat_map(|(_, words)| words).copied());
        if self.own.save_area != Value::NONE {
            let (unnamed, layout) = (self.unnamed_registers(), self.save_area_layout());
            for (register, _, offset) in layout {
                let value = unnamed.iter().find(|unnamed| unnamed.0 == register).map(|unnamed| unnamed.1);
                let is_wanted =
                    |&value: &Value| self.ty(value).is_integer() || !self.function.attributes.no_implicit_float;
                saved.extend(value.filter(is_wanted).map(|value| (value, self.own.save_area, offset)));
            }
        }
        operands.extend(self.own.unnamed.iter().map(|&(register, value)| fixed(Role::Def, value, register)));
        self.push_core(FormId::ENTRY, &operands);
        for (value, register) in upper_halves {
            let half = self.upper_half(register, self.ty(value));
            self.define(value, &[half]);
        }
        if self.own.params.has_upper_halves {
            self.operation(Op::DropUpperHalves, 0, Type::VOID, &[]);
        }
        in_words.iter().for_each(|(value, words)| self.float_from_words(*value, words));
        for (value, area, offset) in saved {
            let place = self.offset_address(area, offset);
            self.operation(Op::Store, 0, Type::VOID, &[place, value]);
        }
        // A parameter on the stack has its home there, unless a tail call may overwrite it.
        let is_overwritten = self.function.calls.iter().any(|site| site.tail == Tail::Required);
        for (value, offset) in on_stack {
            if is_overwritten {
                let place = self.incoming_address(offset as i32);
                let loaded = self.operation(Op::Load, 0, self.ty(value), &[place]);
                self.define(value, &[loaded]);
            } else {
                self.push_core(FormId::ENTRY, &[Operand::new(Role::MemoryDef, value.0)]);
                self.work.homes.push((value, offset));
            }
        }
        if self.own.got_base != Value::NONE {
            self.lower(self.own.got_base);
        }
        self.allocate_moved_slots();
    }

    /// What a variadic function finds in the argument registers that its named parameters leave.
    pub(super) fn unnamed_registers(&mut self) -> Vec<(Reg, Value)> {
        if self.own.unnamed.is_empty() {
            let count = Some(self.own.convention.float_count).filter(|register| register.is_some());
            let registers = self.save_area_layout().into_iter().map(|(register, ty, _)| (register, ty));
            for (register, ty) in registers.chain(count.map(|register| (register, Type::I32))) {
                if register.bit() & self.own.params.used == 0 && !self.machine.forbids(ty, self.features) {
                    let value = self.temporary(ty);
                    self.own.unnamed.push((register, value));
                }
            }
        }
        self.own.unnamed.clone()
    }

    /// Each argument register with its widest type and its offset: the integers, then the floats.
    fn save_area_layout(&self) -> SmallVec<[(Reg, Type, i64); 16]> {
        let arguments = &self.own.convention.arguments;
        let widest = [Type::V2I64, Type::F64].into_iter().find(|ty| !arguments[ty.index()].is_empty());
        let widest = widest.filter(|_| self.own.convention.variadic == Variadic::SaveArea);
        let registers = [self.machine.word]
            .into_iter()
            .chain(widest)
            .flat_map(|ty| arguments[ty.index()].iter().map(move |&register| (register, ty)));
        let mut end = 0;
        let place = |(register, ty): (Reg, Type)| {
            end += i64::from(ty.bytes());
            (register, ty, end - i64::from(ty.bytes()))
        };
        registers.map(place).collect()
    }

    pub(super) fn lower_va_start(&mut self, value: Value) {
        let (list, mut stack) = (self.operands(value)[0], self.incoming_address(self.own.params.stack_bytes as i32));
        let words = self.word_registers(self.own.convention);
        let named = self.own.params.words_used(words);
        if self.own.convention.variadic == Variadic::Adjoining && named < words.len() {
            stack = self.register_home(named);
            self.own.save_area = self.incoming_address(-((words.len() as u32 * self.machine.word.bytes()) as i32));
        }
        let (mut saved, mut offsets) = (stack, [0; 2]);
        if self.own.convention.variadic == Variadic::SaveArea {
            // Each offset is that of the first register of its kind that holds no named argument, or past the last.
            let mut is_found = [false; 2];
            let mut size = 0;
            for (register, ty, offset) in self.save_area_layout() {
                let kind = usize::from(!ty.is_integer());
                size = offset + i64::from(ty.bytes());
                if !is_found[kind] {
                    is_found[kind] = register.bit() & self.own.params.used == 0;
                    offsets[kind] = if is_found[kind] { offset } else { size };
                }
            }
            if self.own.save_area == Value::NONE {
                self.own.save_area = self.scratch(size);
            }
            saved = self.own.save_area;
        }
        let [integers, floats] = offsets.map(|offset| self.constant(Op::Const, Type::I32, &[offset]));
        self.operation(Op::FillVaList, 0, Type::VOID, &[list, saved, integers, floats, stack]);
    }

    pub(super) fn lower_return(&mut self, terminator: Value) {
        let (convention, declared) = (self.own.convention, self.function.signature.results);
        let values: SmallVec<[Value; 4]> = self.function.operands(terminator).into();
        let mut operands = SmallVec::<[Operand; 4]>::new();
        for (n, &value) in values.iter().enumerate().rev() {
            let value = self.extended(value, self.function.params(declared)[n].passing, convention);
            match self.own.results.locations[n] {
                Location::Register(_) if self.is(value, Op::Undef) => {}
                Location::Register(register) => operands.push(fixed(Role::Use, self.need(value), register)),
                Location::UpperHalf(register) => self.set_upper_half(register, value),
                Location::Words(registers) => operands.extend(self.float_to_words(value, registers)),
                _ => _ = self.operation(Op::PushResult, 0, Type::VOID, &[value]),
            }
        }
        if self.own.struct_address != Value::NONE && operands.is_empty() {
            operands.push(fixed(
                Role::Use,
                self.need(self.own.struct_address),
                convention.results[self.machine.word.index()][0],
            ));
        }
        if self.own.params.freed_bytes > u16::MAX.into() {
            self.refuse(Error::unsupported("a function that takes 64 KiB or more of arguments off the stack"));
        }
        let freed = self.word_constant(self.own.params.freed_bytes.into());
        self.work.pending.extend(operands);
        self.operation(Op::ReturnToCaller, 0, Type::VOID, &[freed]);
    }

    pub(super) fn lower_stack_operation(&mut self, value: Value) {
        let (inst, machine) = (self.function.insts[value], self.machine);
        let result = match inst.op {
            Op::FrameAddress => self.read_register(machine.frame_pointer),
            Op::StackSave => self.read_register(machine.stack_pointer),
            Op::StackRestore => return self.write_stack_pointer(inst.args[0]),
            _ => {
                let align = i64::from(self.own.stack_align).max(1 << inst.attribute.min(32));
                let (old, mask) = (self.read_register(machine.stack_pointer), self.word_constant(-align));
                let lowered = self.operation(Op::Sub, 0, machine.word, &[old, inst.args[0]]);
                let aligned = self.operation(Op::And, 0, machine.word, &[lowered, mask]);
                if let Some(interval) = self.function.attributes.probe_interval {
                    self.share(aligned);
                    let bytes = self.operation(Op::Sub, 0, machine.word, &[old, aligned]);
                    let interval = self.word_constant(interval.into());
                    self.operation(Op::ProbeStack, 0, Type::VOID, &[bytes, interval]);
                }
                self.write_stack_pointer(aligned);
                aligned
            }
        };
        self.define(value, &[result]);
    }

    /// The value of the stack pointer or the frame pointer.
    pub(super) fn read_register(&mut self, register: Reg) -> Value {
        let word = self.machine.word;
        let value = self.temporary(word);
        self.mir.frame.has_frame_pointer |= register == self.machine.frame_pointer;
        let result = Operand::of_class(Role::Def, value.0, self.machine.type_info(word).class);
        self.push_core(FormId::READ_REGISTER, &[result, Operand::new(Role::Immediate, register.0.into())]);
        value
    }

    fn write_stack_pointer(&mut self, value: Value) {
        let source = Operand::of_class(Role::Use, self.need(value).0, self.machine.type_info(self.machine.word).class);
        self.push_core(
            FormId::WRITE_REGISTER,
            &[source, Operand::new(Role::Immediate, self.machine.stack_pointer.0.into())],
        );
    }

    /// Settles the frame's kind, and with it which registers the allocator may use.
    pub(super) fn describe_frame(&mut self) {
        let (machine, own, attributes, mir) = (self.machine, &self.own, &self.function.attributes, &mut *self.mir);
        mir.slots.clear();
        mir.slots.extend(self.function.slots.iter().map(|slot| FrameSlot {
            size: slot.size,
            align_log2: slot.align_log2,
            kind: SlotKind::Local,
        }));
        mir.slots[own.incoming] =
            FrameSlot { size: own.params.stack_bytes.into(), align_log2: 0, kind: SlotKind::Incoming(0) };
        mir.slots[own.outgoing].kind = SlotKind::Outgoing;
        self.function.guard_slot.inspect(|&slot| mir.slots[slot].kind = SlotKind::Guard);
        let (frame, stack_align_log2) = (&mut mir.frame, own.convention.stack_align.ilog2() as u8);
        let align_log2 = mir.slots.iter().map(|slot| slot.align_log2).fold(stack_align_log2, u8::max);
        frame.realign_log2 = (align_log2 > stack_align_log2 || attributes.realign_stack).then_some(align_log2);
        let is_asked_for = match self.session.options.frame_pointer.unwrap_or(attributes.frame_pointer) {
            FramePointer::None => false,
            FramePointer::NonLeaf => frame.has_calls,
            FramePointer::All => true,
        };
        frame.realign_log2 = frame.realign_log2.filter(|_| !attributes.is_naked);
        frame.has_frame_pointer |=
            is_asked_for && !attributes.is_naked || frame.is_dynamic || frame.realign_log2.is_some();
        frame.probe_interval = attributes.probe_interval;
        frame.has_frame_pointer |= frame.probe_interval.is_some_and(|interval| {
            let bytes = mir.slots.iter().fold(0u64, |bytes, slot| bytes.saturating_add(slot.size));
            bytes > u64::from(interval * FrameNeeds::MOST_UNROLLED_PROBES)
        });
        frame.allocatable = machine.usable_units(self.features);
        if frame.has_frame_pointer {
            frame.allocatable &= !machine.frame_pointer.bit();
        }
        if frame.is_dynamic && frame.realign_log2.is_some() {
            frame.allocatable &= !machine.base_pointer.bit();
            frame.written |= machine.base_pointer.bit();
        }
        if attributes.saves_all_registers {
            frame.written |= own.preserved & frame.allocatable;
        }
        frame.excluded = frame.allocatable & self.session.options.excluded_units;
        frame.allocatable &= !frame.excluded;
        (frame.preserved, frame.stack_align) = (own.preserved, own.convention.stack_align);
        // Inline assembly may push without saying so.
        frame.red_zone = if attributes.no_red_zone || !mir.statements.is_empty() { 0 } else { own.convention.red_zone };
        for &(value, offset) in &self.work.homes {
            let register = &mut mir.registers[self.work.values[value].vreg];
            let size = machine.slot_bytes(register.ty).into();
            register.slot = mir.slots.add(FrameSlot { size, align_log2: 0, kind: SlotKind::Incoming(offset) });
        }
    }
}
