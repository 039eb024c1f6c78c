//! Calls. Arguments on the stack become stores, and those in registers fixed operands of the call instruction.

use smallvec::SmallVec;

use super::Selector;
use crate::error::{Error, Result};
use crate::ir::{CallSite, Convention, Op, Param, Passing, Signature, SlotId, Tail, Type, Value};
use crate::mir::{Operand, Role};
use crate::target::{Assignment, CallingConvention, ClassId, Form, FormId, FormTraits, Location, Machine, Reg};

/// Where a signature's values go.
pub(super) struct Layout {
    pub convention: &'static CallingConvention,
    /// What the convention preserves, but for the registers of the results.
    pub preserved: u64,
    pub params: Assignment,
    pub results: Assignment,
}

impl Layout {
    pub fn new(machine: &Machine, signature: &Signature, pool: &[Param]) -> Result<Self> {
        let convention = machine.convention_of(signature)?;
        let params = &pool[signature.params.range()];
        let unplaced = || Error::unsupported("a call of the runtime whose results find no registers");
        let results = convention.assign_results(machine, &pool[signature.results.range()]).ok_or_else(unplaced)?;
        let preserved = convention.preserved & !results.used;
        Ok(Self {
            convention,
            preserved,
            params: convention.assign_params(machine, params, signature.fixed_params)?,
            results,
        })
    }
}

pub(super) fn base_pointer_clash() -> Error {
    Error::unsupported("a dynamic `alloca` with a calling convention that does not preserve the base pointer")
}

pub(super) fn fixed(role: Role, value: Value, register: Reg) -> Operand {
    Operand::of_class(role, value.0, ClassId::only(register))
}

impl Selector<'_> {
    /// The call that a `return` follows, if it can be a jump.
    pub(super) fn tail_call_before(&mut self, terminator: Value) -> Option<Value> {
        let (call, site) = self.function.last_call(self.block.start..terminator.0)?;
        let is_wanted = site.tail == Tail::Required || site.tail == Tail::Allowed && self.optimizes();
        (is_wanted && self.can_jump_to(call, &site, terminator)).then_some(call)
    }

    fn can_jump_to(&self, call: Value, site: &CallSite, terminator: Value) -> bool {
        let (function, own) = (&*self.function, &self.own);
        let Ok(callee) = Layout::new(self.machine, &site.signature, &function.param_pool) else { return false };
        let (ours, theirs) = (&own.results, &callee.results);
        let (our_results, their_results) =
            (function.params(function.signature.results), function.params(site.signature.results));
        let passes_results = function.operands(terminator).iter().enumerate().all(|(n, &value)| {
            n < their_results.len()
                && value == call.result(n)
                && ours.locations[n] == theirs.locations[n]
                && [Passing::Plain, their_results[n].passing].contains(&our_results[n].passing)
        });
        let mut arguments = function.params(site.signature.params).iter().zip(&function.operands(call)[1..]);
        let struct_address =
            arguments.find(|(param, _)| param.passing == Passing::StructReturn).map(|(_, &address)| address);
        let words = self.machine.allocatable & self.machine.class(self.machine.type_info(self.machine.word).class);
        let stack_room = if site.tail == Tail::Required { own.params.stack_bytes } else { 0 };
        passes_results
            && !theirs.locations[our_results.len()..].contains(&Location::Stacked)
            && (own.struct_address == Value::NONE || struct_address == Some(own.struct_address))
            && own.preserved & !callee.preserved == 0
            && callee.params.stack_bytes <= stack_room
            && callee.params.freed_bytes == own.params.freed_bytes
            // The callee's address may need a register that is neither restored nor an argument.
            && words & !(own.preserved | callee.params.used) != 0
            && !self.mir.frame.returns_twice
            && !site.untracked
            // A `va_list` may point into the frame.
            && (function.signature.fixed_params.is_none() || site.tail == Tail::Required)
    }

    pub(super) fn lower_call(&mut self, call: Value, is_jump: bool) {
        let site = self.function.calls[self.function.insts[call].table_index()];
        if site.tail == Tail::Required && !is_jump {
            return self.refuse(Error::unsupported("this `musttail` call, which cannot be made a jump"));
        }
        let layout = match Layout::new(self.machine, &site.signature, &self.function.param_pool) {
            Ok(layout) => layout,
            Err(fault) => return self.refuse(fault),
        };
        let callee = self.function.operands(call)[0];
        // The rules for direct calls do not see through a copy.
        let is_hidden = self.session.options.avoids_stubs && self.is(callee, Op::Symbol) && !self.is_direct(callee);
        let callee = if is_hidden { self.operation(Op::Copy, 0, self.machine.word, &[callee]) } else { callee };
        let params = self.function.params(site.signature.params).iter().copied();
        let mut arguments: SmallVec<[_; 8]> = params.zip(self.function.operands(call)[1..].iter().copied()).collect();
        let unwinding = site.unwinds.then(|| self.cfg.unwinding_edge(self.node));
        unwinding.inspect(|&edge| self.need_phi_inputs(edge));
        self.prepare_call_arguments(&mut arguments, &layout, is_jump);
        let folded_loads = self.folds_loads;
        let reserved = if layout.convention.pushes_arguments && !is_jump {
            self.push_arguments(&arguments, &layout)
        } else {
            let reserved = if is_jump { 0 } else { self.reserve_arguments(layout.params.stack_bytes) };
            self.store_arguments(&arguments, &layout, is_jump);
            reserved
        };
        // No load reads what has just been written, unless that took the place of the function's own arguments.
        self.folds_loads |= folded_loads && !is_jump;
        let is_variadic = site.signature.fixed_params.is_some();
        let forwards = is_variadic && site.tail == Tail::Required;
        let mut operands = self.register_arguments(&arguments, &layout, is_variadic && !forwards);
        if forwards {
            operands.extend(
                self.unnamed_registers().into_iter().map(|(register, value)| fixed(Role::Use, value, register)),
            );
        }
        if self.mir.frame.is_dynamic && layout.preserved & self.machine.base_pointer.bit() == 0 {
            self.refuse(base_pointer_clash());
        }
        let mut in_words = Vec::new();
        if !is_jump {
            for (n, &place) in layout.results.locations.iter().enumerate() {
                match place {
                    Location::Register(register) => operands.push(fixed(Role::Def, call.result(n), register)),
                    Location::Words(registers) => in_words.push((call.result(n), self.receive_words(&registers))),
                    _ => {}
                }
            }
            operands.extend(in_words.iter().flat_map(|(_, words)| words).copied());
            operands.extend(unwinding.map(|edge| Operand::new(Role::Unwinds, edge.0)));
            let preserved = if site.returns_twice { 0 } else { layout.preserved };
            operands.push(self.wide_operand(Role::Clobbers, !preserved as i64));
            operands
                .extend((layout.params.freed_bytes != 0).then(|| Operand::new(Role::Frees, layout.params.freed_bytes)));
            self.mir.frame.written |= !layout.preserved;
        }
        self.work.pending.extend_from_slice(&operands);
        let untracked = site.untracked && self.session.module.protection.branches && !self.is(callee, Op::Symbol);
        self.operation(if is_jump { Op::JumpTo } else { Op::CallTo }, untracked.into(), Type::VOID, &[callee]);
        if !is_jump {
            self.adjust_stack(reserved - i64::from(layout.params.freed_bytes));
            in_words.iter().for_each(|(result, words)| self.float_from_words(*result, words));
            self.take_results(call, &layout.results);
            if layout.params.has_upper_halves || layout.results.has_upper_halves {
                self.operation(Op::DropUpperHalves, 0, Type::VOID, &[]);
            }
        }
    }

    /// A frame of fixed size has room for all arguments. Any other makes it around each call, and gives how much.
    fn reserve_arguments(&mut self, bytes: u32) -> i64 {
        if !self.mir.frame.is_dynamic {
            let outgoing = &mut self.function.slots[self.own.outgoing];
            outgoing.size = outgoing.size.max(bytes.into());
            return 0;
        }
        let reserved = i64::from(bytes.next_multiple_of(self.own.stack_align));
        self.adjust_stack(-reserved);
        reserved
    }

    fn adjust_stack(&mut self, amount: i64) {
        if amount != 0 {
            let amount = self.immediate(amount);
            self.push_core(FormId::ADJUST_STACK, &[amount]);
        }
    }

    /// Widens the arguments that ask for it, and computes those that may take a call of their own.
    fn prepare_call_arguments(&mut self, arguments: &mut [(Param, Value)], layout: &Layout, is_jump: bool) {
        for (param, value) in arguments {
            if self.is(*value, Op::TlsSymbol) || *value >= self.first_made && !self.function.is_constant(*value) {
                *value = self.need(*value);
            }
            *value = self.extended(*value, param.passing, layout.convention);
            // A jump's arguments overwrite the function's own, so all are read before any is written.
            if is_jump && param.passing == Passing::ByValue {
                let copy = self.scratch(param.size.into());
                self.copy_without_call(copy, *value, param.size.into());
                *value = copy;
            }
        }
    }

    /// Pushes the integers, the last first, and makes room for anything else. Gives how far the stack has grown.
    fn push_arguments(&mut self, arguments: &[(Param, Value)], layout: &Layout) -> i64 {
        let aligns = arguments.iter().map(|(param, _)| 1 << param.stack_align_log2());
        let total = layout.params.stack_bytes.next_multiple_of(aligns.fold(layout.convention.stack_align, u32::max));
        let folded_loads = self.folds_loads;
        let mut top = i64::from(total);
        for (&(param, value), &location) in arguments.iter().zip(&layout.params.locations).rev() {
            let Location::Stack(offset) = location else { continue };
            let is_pushed = param.ty.is_integer() && param.passing != Passing::ByValue;
            self.adjust_stack(i64::from(offset + if is_pushed { self.machine.word.bytes() } else { 0 }) - top);
            (top, self.folds_loads) = (offset.into(), folded_loads);
            if is_pushed {
                self.operation(Op::PushArgument, 0, Type::VOID, &[value]);
            } else {
                self.store_argument(self.own.outgoing, 0, param, value);
            }
        }
        total.into()
    }

    fn store_arguments(&mut self, arguments: &[(Param, Value)], layout: &Layout, is_jump: bool) {
        if is_jump && layout.params.stack_bytes > 0 {
            self.folds_loads = false;
        }
        let area = if is_jump { self.own.incoming } else { self.own.outgoing };
        for (&(param, value), &location) in arguments.iter().zip(&layout.params.locations) {
            match location {
                Location::Stack(offset) => self.store_argument(area, offset, param, value),
                Location::Split { count, .. } => {
                    let in_registers = u32::from(count) * self.machine.word.bytes();
                    let rest = self.offset_address(value, in_registers.into());
                    self.store_argument(
                        area,
                        0,
                        Param { size: param.size.saturating_sub(in_registers), ..param },
                        rest,
                    );
                }
                _ => {}
            }
        }
    }

    fn store_argument(&mut self, area: SlotId, offset: u32, param: Param, value: Value) {
        let place = self.function.slot_address(area, offset as i32);
        self.track(place);
        self.function.slots[area].align_log2 = self.function.slots[area].align_log2.max(param.stack_align_log2());
        if param.passing == Passing::ByValue {
            self.copy_without_call(place, value, param.size.into());
        } else {
            self.operation(Op::Store, self.machine.word.bytes().ilog2() as u8, Type::VOID, &[place, value]);
        }
    }

    fn register_arguments(
        &mut self,
        arguments: &[(Param, Value)],
        layout: &Layout,
        is_variadic: bool,
    ) -> SmallVec<[Operand; 12]> {
        let (mut operands, mut floats) = (SmallVec::new(), 0);
        for (&(param, value), &location) in arguments.iter().zip(&layout.params.locations) {
            match location {
                Location::Register(register) => {
                    floats += i64::from(!self.ty(value).is_integer());
                    operands.push(fixed(Role::Use, self.need(value), register));
                }
                Location::UpperHalf(register) => self.set_upper_half(register, value),
                Location::Words(registers) => operands.extend(self.float_to_words(value, registers)),
                Location::Split { first, count } => {
                    let registers = &self.word_registers(layout.convention)[first.into()..][..count.into()];
                    operands.extend(self.bytes_to_words(param, value, registers));
                }
                Location::Stack(_) | Location::Stacked => {}
            }
        }
        if is_variadic && layout.convention.float_count.is_some() {
            let count = self.constant(Op::Const, Type::I32, &[floats]);
            operands.push(fixed(Role::Use, self.need(count), layout.convention.float_count));
        }
        operands
    }

    pub(super) fn extended(&mut self, value: Value, passing: Passing, convention: &CallingConvention) -> Value {
        let op = match passing {
            Passing::ZeroExtended => Op::Zext,
            Passing::SignExtended => Op::Sext,
            Passing::Plain if convention.sign_extends.contains(self.ty(value)) => Op::Sext,
            _ => return value,
        };
        let (ty, wide) = (self.ty(value), convention.extends_to);
        if ty.is_integer() && ty.bits() < wide.bits() { self.operation(op, 0, wide, &[value]) } else { value }
    }

    pub(super) fn set_upper_half(&mut self, register: Reg, half: Value) {
        self.operation(Op::SetUpperHalf, self.machine.number_of(register, self.ty(half)), Type::VOID, &[half]);
    }

    pub(super) fn upper_half(&mut self, register: Reg, ty: Type) -> Value {
        self.operation(Op::UpperHalf, self.machine.number_of(register, ty), ty, &[])
    }

    /// Fetches the results that are not simply in a register.
    fn take_results(&mut self, call: Value, places: &Assignment) {
        for (n, &place) in places.locations.iter().enumerate() {
            let (result, ty) = (call.result(n), self.ty(call.result(n)));
            let value = match place {
                Location::Stacked => self.operation(Op::PopResult, 0, ty, &[]),
                Location::UpperHalf(register) => self.upper_half(register, ty),
                _ => continue,
            };
            self.define(result, &[value]);
        }
    }

    /// Keeps the pending operands for the call or return being made, since its arguments may take other calls.
    #[inline(never)]
    pub(super) fn set_pending_aside(&mut self) {
        self.work.claimed.push(self.work.pending.len());
    }

    /// Adds the operands of a call or a return to the instruction being made. A call that a rule makes by itself
    /// follows the C convention.
    #[inline(never)]
    pub(super) fn push_call_operands(&mut self, form: &Form) {
        self.work.claimed.pop();
        let start = self.work.claimed.last().copied().unwrap_or(0);
        if form.is(FormTraits::CALLS) {
            self.mir.frame.has_calls = true;
            if self.work.pending.len() == start {
                let preserved = self.machine.convention(Convention::C).map_or(0, |convention| convention.preserved);
                self.mir.frame.written |= !preserved;
                let clobbers = self.wide_operand(Role::Clobbers, !preserved as i64);
                self.work.pending.push(clobbers);
            }
        }
        self.work.operands.extend_from_slice(&self.work.pending[start..]);
        self.work.pending.truncate(start);
    }
}
