//! Intrinsics: each becomes an operation, a few operations, a call of the C library, or nothing.

use smallvec::{SmallVec, smallvec};

use super::arithmetic::{has_floats, has_integers, shaped_like};
use super::float::{FloatIntrinsic, float_intrinsic};
use super::strict::Constrained;
use super::vector::{VectorIntrinsic, vector_intrinsic};
use super::{Operand, OperandType, Translator};
use crate::error::{Error, Result};
use crate::ir::{Op, Predicate, Traits, Type, TypeSet, Value};
use crate::llvm::attributes::AttributeList;
use crate::llvm::opcodes::Comparison;

#[derive(Clone, Copy, Debug)]
pub enum Intrinsic {
    Refused,
    /// None that the reader knows, but the target may.
    OfTarget,
    /// Informs only optimizers and debuggers.
    Nothing,
    /// Gives its first argument.
    Identity,
    /// An operation whose operands and result have one type. A further argument is its attribute, if it has one.
    Arithmetic(Op),
    /// An operation whose operands and result are words.
    OnWords(Op),
    /// An operation, and the one that tells whether it overflows. Without that, it is unsigned subtraction.
    WithOverflow(Op, Option<Op>),
    /// A shift left that saturates, with the shift that undoes it.
    SaturatingShift(Op),
    /// -1, 0 or 1, by the predicate for "less".
    ThreeWay(Predicate),
    Reduce(Op),
    Transfer {
        op: Op,
        inline: bool,
    },
    Lifetime(Op),
    /// A frame's address, or its return address.
    Frame {
        return_address: bool,
    },
    Float(FloatIntrinsic),
    TypeSelector,
    Constrained(Constrained),
    /// Gives this number.
    Number(i8),
    CycleCount,
    Vector(VectorIntrinsic),
    SaveRegisters,
    Prefetch,
    Mask,
    IsConstant,
    ObjectSize,
    LoadRelative,
    ClearCache,
    RoundingMode,
    /// `__builtin_setjmp` and `__builtin_longjmp`. They are the C library's, on a `jmp_buf` in the frame. The second
    /// word of the builtin's own buffer points to that.
    SetJump,
    LongJump,
}

pub type Results = SmallVec<[Value; 2]>;

pub fn bad_signature() -> Error {
    Error::invalid("an intrinsic is called with the wrong types")
}

impl Intrinsic {
    /// `name` comes without `llvm.`, and with the types that it is overloaded on.
    pub fn named(name: &[u8]) -> Self {
        use Intrinsic::*;
        let is_type = |rest: &[u8]| {
            matches!(rest, [b'.', b'i' | b'f' | b'p' | b'v' | b'a', b'0'..=b'9', ..])
                || [&b".bf16"[..], b".ppcf128", b".nxv", b".sl_", b".s_"].iter().any(|prefix| rest.starts_with(prefix))
        };
        let stem = &name[..(0..name.len()).find(|&at| is_type(&name[at..])).unwrap_or(name.len())];
        let Ok(stem) = str::from_utf8(stem) else { return Refused };
        match stem {
            "assume"
            | "donothing"
            | "sideeffect"
            | "va_end"
            | "var.annotation"
            | "codeview.annotation"
            | "pseudoprobe"
            | "fake.use"
            | "invariant.start"
            | "invariant.end"
            | "experimental.noalias.scope.decl"
            | "dbg.declare"
            | "dbg.value"
            | "dbg.addr"
            | "dbg.assign"
            | "dbg.label" => Nothing,
            "expect"
            | "expect.with.probability"
            | "annotation"
            | "ptr.annotation"
            | "launder.invariant.group"
            | "strip.invariant.group"
            | "ssa.copy"
            | "arithmetic.fence"
            | "threadlocal.address" => Identity,
            "abs" => Arithmetic(Op::Abs),
            "smin" => Arithmetic(Op::Smin),
            "smax" => Arithmetic(Op::Smax),
            "umin" => Arithmetic(Op::Umin),
            "umax" => Arithmetic(Op::Umax),
            "ctlz" => Arithmetic(Op::Ctlz),
            "cttz" => Arithmetic(Op::Cttz),
            "ctpop" => Arithmetic(Op::Ctpop),
            "bswap" => Arithmetic(Op::Bswap),
            "bitreverse" => Arithmetic(Op::Bitreverse),
            "fshl" => Arithmetic(Op::Fshl),
            "fshr" => Arithmetic(Op::Fshr),
            "uadd.sat" => Arithmetic(Op::UaddSat),
            "sadd.sat" => Arithmetic(Op::SaddSat),
            "usub.sat" => Arithmetic(Op::UsubSat),
            "ssub.sat" => Arithmetic(Op::SsubSat),
            "fma" => Arithmetic(Op::Fma),
            "fabs" => Arithmetic(Op::Fabs),
            "copysign" => Arithmetic(Op::Copysign),
            "sqrt" => Arithmetic(Op::Sqrt),
            "floor" => Arithmetic(Op::Floor),
            "ceil" => Arithmetic(Op::Ceil),
            "trunc" => Arithmetic(Op::Ftrunc),
            "rint" => Arithmetic(Op::Rint),
            "minnum" => Arithmetic(Op::Fmin),
            "maxnum" => Arithmetic(Op::Fmax),
            "stacksave" | "stackaddress" => OnWords(Op::StackSave),
            "stackrestore" => OnWords(Op::StackRestore),
            "va_start" => OnWords(Op::VaStart),
            "va_copy" => OnWords(Op::VaCopy),
            "thread.pointer" => OnWords(Op::ThreadPointer),
            "trap" | "ubsantrap" => OnWords(Op::Trap),
            "debugtrap" => OnWords(Op::DebugTrap),
            "uadd.with.overflow" => WithOverflow(Op::Add, Some(Op::UaddOverflows)),
            "sadd.with.overflow" => WithOverflow(Op::Add, Some(Op::SaddOverflows)),
            "usub.with.overflow" => WithOverflow(Op::Sub, None),
            "ssub.with.overflow" => WithOverflow(Op::Sub, Some(Op::SsubOverflows)),
            "umul.with.overflow" => WithOverflow(Op::Mul, Some(Op::UmulOverflows)),
            "smul.with.overflow" => WithOverflow(Op::Mul, Some(Op::SmulOverflows)),
            "ushl.sat" => SaturatingShift(Op::Lshr),
            "sshl.sat" => SaturatingShift(Op::Ashr),
            "ucmp" => ThreeWay(Predicate::Ult),
            "scmp" => ThreeWay(Predicate::Slt),
            "vector.reduce.add" => Reduce(Op::Add),
            "vector.reduce.mul" => Reduce(Op::Mul),
            "vector.reduce.and" => Reduce(Op::And),
            "vector.reduce.or" => Reduce(Op::Or),
            "vector.reduce.xor" => Reduce(Op::Xor),
            "vector.reduce.smin" => Reduce(Op::Smin),
            "vector.reduce.smax" => Reduce(Op::Smax),
            "vector.reduce.umin" => Reduce(Op::Umin),
            "vector.reduce.umax" => Reduce(Op::Umax),
            "vector.reduce.fadd" => Reduce(Op::Fadd),
            "vector.reduce.fmul" => Reduce(Op::Fmul),
            "vector.reduce.fmin" => Reduce(Op::Fmin),
            "vector.reduce.fmax" => Reduce(Op::Fmax),
            "memcpy" | "memcpy.inline" => Transfer { op: Op::Memcpy, inline: stem != "memcpy" },
            "memset" | "memset.inline" => Transfer { op: Op::Memset, inline: stem != "memset" },
            "memmove" => Transfer { op: Op::Memmove, inline: false },
            "lifetime.start" => Lifetime(Op::LifetimeStart),
            "lifetime.end" => Lifetime(Op::LifetimeEnd),
            "frameaddress" => Frame { return_address: false },
            "returnaddress" => Frame { return_address: true },
            "eh.typeid.for" => TypeSelector,
            "prefetch" => Prefetch,
            "ptrmask" => Mask,
            "is.constant" => IsConstant,
            "objectsize" => ObjectSize,
            "load.relative" => LoadRelative,
            "clear_cache" => ClearCache,
            "eh.sjlj.setjmp" => SetJump,
            "eh.sjlj.longjmp" => LongJump,
            "get.rounding" | "flt.rounds" => RoundingMode,
            "eh.unwind.init" => SaveRegisters,
            "readcyclecounter" => CycleCount,
            "readsteadycounter" | "get.dynamic.area.offset" => Number(0),
            "allow.ubsan.check" => Number(1),
            _ if let Some(stem) = stem.strip_prefix("experimental.constrained.") => {
                super::strict::Constrained::named(stem).map_or(Refused, Constrained)
            }
            _ if let Some(intrinsic) = vector_intrinsic(stem) => Vector(intrinsic),
            _ if let Some(intrinsic) = float_intrinsic(stem) => Float(intrinsic),
            // These families take metadata or tokens, or mean more than a call can.
            _ if ["experimental.", "vp.", "eh.", "coro.", "call."].iter().any(|family| stem.starts_with(family)) => {
                Refused
            }
            _ => OfTarget,
        }
    }
}

impl Translator<'_> {
    pub(super) fn intrinsic(
        &mut self,
        intrinsic: Intrinsic,
        arguments: &[Value],
        result: Option<OperandType>,
        attributes: &AttributeList,
    ) -> Result<Option<Operand>> {
        let ty = if let Some(OperandType::Scalar(ty)) = result { ty } else { Type::VOID };
        let values = match (intrinsic, arguments) {
            (Intrinsic::Lifetime(op), &[.., address]) => self.mark_lifetime(op, address),
            (Intrinsic::Transfer { op, inline }, &[to, from, size, _]) => {
                self.transfer(op, inline, [to, from, size], attributes)?
            }
            (Intrinsic::Identity, _) => {
                let count = match result {
                    Some(OperandType::Aggregate(_)) => arguments.len(),
                    _ => arguments.len().min(1),
                };
                arguments[..count].into()
            }
            (Intrinsic::Float(intrinsic), _) => self.float_intrinsic(intrinsic, arguments, result)?,
            (Intrinsic::Vector(intrinsic), _) => self.vector_intrinsic(intrinsic, arguments, (ty, result))?,
            (Intrinsic::WithOverflow(op, test), &[a, b]) => {
                let value = self.arithmetic(op, arguments)?;
                let flags = shaped_like(self.function.ty(a), Type::I1);
                smallvec![
                    value,
                    match test {
                        Some(test) => {
                            let operands = [self.function.insts[value].args[0], self.function.insts[value].args[1]];
                            self.function.operation(test, 0, flags, &operands)
                        }
                        None => self.compare(Comparison::Integer(Predicate::Ult as u8), a, b)?,
                    }
                ]
            }
            (Intrinsic::OnWords(op), _) => {
                if matches!(op, Op::Trap | Op::DebugTrap) {
                    attributes.function.check_trap()?;
                }
                let operands = arguments.get(..op.info().operands.len()).ok_or_else(bad_signature)?;
                operands.iter().try_for_each(|&operand| self.address(operand).map(drop))?;
                let ty = if op.info().results.is_empty() { Type::VOID } else { self.function.word };
                let value = self.function.operation(op, 0, ty, operands);
                if ty == Type::VOID { smallvec![] } else { smallvec![value] }
            }
            (Intrinsic::Prefetch, &[address, write, locality, is_data]) => {
                let hint = self.immediate(write, 1)? << 2 | self.immediate(locality, 3)?;
                if self.immediate(is_data, 1)? == 1 {
                    self.function.operation(Op::Prefetch, hint as u8, Type::VOID, &[self.address(address)?]);
                }
                smallvec![]
            }
            (Intrinsic::SaveRegisters, []) => {
                self.function.attributes.saves_all_registers = true;
                smallvec![]
            }
            (Intrinsic::ClearCache, &[start, end]) => {
                self.function.call_runtime("__clear_cache", &[self.address(start)?, self.address(end)?], &[]);
                smallvec![]
            }
            (Intrinsic::SetJump, &[buffer]) => smallvec![self.set_jump(buffer)?],
            (Intrinsic::LongJump, &[buffer]) => {
                let link = self.jump_link(buffer)?;
                let arguments = [self.function.load(self.function.word, link, 0), self.function.constant(Type::I32, 1)];
                self.function.call_runtime("_longjmp", &arguments, &[]);
                smallvec![]
            }
            _ => smallvec![self.scalar_intrinsic(intrinsic, arguments, ty)?],
        };
        match result {
            Some(ty) => self.assemble(ty, &values).map(Some),
            None if values.is_empty() => Ok(None),
            None => Err(bad_signature()),
        }
    }

    /// An intrinsic with one result, which is declared to have type `ty`.
    fn scalar_intrinsic(&mut self, intrinsic: Intrinsic, arguments: &[Value], ty: Type) -> Result<Value> {
        /// The most frames that `frameaddress` and `returnaddress` walk.
        const MAX_FRAMES: u64 = 1024;
        let word = self.function.word;
        Ok(match (intrinsic, arguments) {
            (Intrinsic::Arithmetic(op), _) => self.arithmetic(op, arguments)?,
            (Intrinsic::TypeSelector, _) => self.type_selector(arguments)?,
            (Intrinsic::Mask, &[_, _]) => self.arithmetic(Op::And, arguments)?,
            (Intrinsic::ThreeWay(less), &[_, _]) if has_integers(ty) && ty.lane().bits() > 1 => {
                self.lane_by_lane(ty, arguments, |this, ty, lanes| {
                    let mut holds = |predicate: Predicate| {
                        let flag = this.compare(Comparison::Integer(predicate as u8), lanes[0], lanes[1])?;
                        Ok::<_, Error>(this.function.resize(flag, ty, false))
                    };
                    let (above, below) = (holds(less.swapped())?, holds(less)?);
                    Ok(this.function.binary(Op::Sub, above, below))
                })?
            }
            (Intrinsic::SaturatingShift(undo), &[_, _]) => {
                self.lane_by_lane(ty, arguments, |this, _, lanes| this.saturating_shift(undo, lanes[0], lanes[1]))?
            }
            (Intrinsic::Reduce(op), &[ref start @ .., vector])
                if start.len() == usize::from(matches!(op, Op::Fadd | Op::Fmul)) =>
            {
                self.reduce(op, start.first().copied(), vector)?
            }
            (Intrinsic::Frame { return_address }, &[depth]) => {
                let mut frame = self.function.operation(Op::FrameAddress, 0, word, &[]);
                for _ in 0..self.immediate(depth, MAX_FRAMES)? {
                    frame = self.function.unary(Op::CallerFrame, word, frame);
                }
                self.check_size()?;
                if return_address { self.function.unary(Op::ReturnAddress, word, frame) } else { frame }
            }
            (Intrinsic::Constrained(intrinsic), [_, ..]) => self.constrained(intrinsic, arguments, ty)?,
            (Intrinsic::Number(number), _) if ty.is_integer() => self.function.constant(ty, number.into()),
            (Intrinsic::CycleCount, []) => self.function.cycle_count(),
            (Intrinsic::RoundingMode, []) => self.rounding_mode(),
            (Intrinsic::IsConstant, _) => {
                let is_number =
                    |&value: &Value| matches!(self.function.op(value), Op::Const | Op::Fconst | Op::WideConst);
                let answer = arguments.iter().all(is_number);
                self.function.constant(Type::I1, answer.into())
            }
            (Intrinsic::ObjectSize, &[_, least, ..]) if ty.is_integer() => {
                let unknown = self.immediate(least, 1)? as i64 - 1;
                self.function.constant(ty, unknown)
            }
            (Intrinsic::LoadRelative, &[base, offset]) if self.function.ty(offset).is_integer() => {
                let offset = self.function.resize(offset, word, true);
                let entry = self.function.binary(Op::Add, self.address(base)?, offset);
                let distance = self.function.load(Type::I32, entry, 2);
                let distance = self.function.resize(distance, word, true);
                self.function.binary(Op::Add, base, distance)
            }
            _ => return Err(bad_signature()),
        })
    }

    /// An argument that must be a constant from 0 to `most`.
    pub(super) fn immediate(&self, value: Value, most: u64) -> Result<u64> {
        let number = self.function.as_const(value).map(|number| self.function.ty(value).unsigned(number));
        number
            .filter(|&number| number <= most)
            .ok_or_else(|| Error::invalid(format_args!("an intrinsic needs a constant from 0 to {most}")))
    }

    /// Applies an operation whose operands and result have one type.
    pub(super) fn arithmetic(&mut self, op: Op, arguments: &[Value]) -> Result<Value> {
        let info = op.info();
        let (operands, flags) = arguments.split_at_checked(info.operands.len()).ok_or_else(bad_signature)?;
        let ty = self.function.ty(operands[0]);
        let applies = if info.t == TypeSet::Float { has_floats(ty) } else { has_integers(ty) };
        if !applies
            || operands.iter().any(|&operand| self.function.ty(operand) != ty)
            || op == Op::Bswap && !ty.lane().bits().is_multiple_of(16)
        {
            return Err(bad_signature());
        }
        Ok(match (operands, flags) {
            (_, &[flag]) if info.attribute.is_some() => {
                self.function.operation(op, self.immediate(flag, 1)? as u8, ty, operands)
            }
            (&[a, b], _) if op.is(Traits::COMMUTATIVE) => self.function.binary(op, a, b),
            _ => self.function.operation(op, 0, ty, operands),
        })
    }

    /// A value of type `ty` that `compute` gives from scalars: once, or for each lane of a vector.
    pub(super) fn lane_by_lane(
        &mut self,
        ty: Type,
        arguments: &[Value],
        mut compute: impl FnMut(&mut Self, Type, &[Value]) -> Result<Value>,
    ) -> Result<Value> {
        let fits = |argument: Type| !argument.is_vector() || ty.is_vector() && argument.lanes() == ty.lanes();
        if ty == Type::VOID || !arguments.iter().all(|&argument| fits(self.function.ty(argument))) {
            return Err(bad_signature());
        }
        if !ty.is_vector() {
            return compute(self, ty, arguments);
        }
        let mut lanes = Vec::new();
        for index in 0..ty.lanes() {
            let scalars: Vec<_> = arguments.iter().map(|&argument| self.lane(argument, index)).collect();
            let lane = compute(self, ty.lane(), &scalars)?;
            lanes.push(self.expect_scalar(lane, ty.lane())?);
        }
        self.check_size()?;
        Ok(self.function.operation(Op::BuildVector, 0, ty, &lanes))
    }

    fn saturating_shift(&mut self, undo: Op, a: Value, amount: Value) -> Result<Value> {
        let shifted = self.arithmetic(Op::Shl, &[a, amount])?;
        let function = &mut self.function;
        let ty = function.ty(a);
        let restored = function.binary(undo, shifted, amount);
        let mut limit = function.constant(ty, -1);
        if undo == Op::Ashr {
            let largest = function.binary_const(Op::Lshr, limit, 1);
            let sign = function.binary_const(Op::Ashr, a, i64::from(ty.bits()) - 1);
            limit = function.binary(Op::Xor, largest, sign);
        }
        let is_exact = function.icmp(Predicate::Eq, restored, a);
        Ok(function.select(is_exact, shifted, limit))
    }

    fn jump_link(&mut self, buffer: Value) -> Result<Value> {
        Ok(self.function.offset(self.address(buffer)?, self.function.word.bytes().into()))
    }

    fn set_jump(&mut self, buffer: Value) -> Result<Value> {
        /// More than the `jmp_buf` of any target's C library takes.
        const STATE_BYTES: u64 = 1024;
        let (link, state) = (self.jump_link(buffer)?, self.function.new_slot(STATE_BYTES, 3));
        self.function.store(link, state, 0);
        let call = self.function.call_runtime("_setjmp", &[state], &[Type::I32]);
        let site = self.function.insts[call].table_index();
        self.function.calls[site].returns_twice = true;
        Ok(call)
    }

    fn mark_lifetime(&mut self, op: Op, address: Value) -> Results {
        let inst = self.function.insts[address];
        match inst.op {
            Op::Slot if inst.offset() == 0 => drop(self.function.unary(op, Type::VOID, address)),
            Op::DynamicAlloca => {}
            _ => self.vague_lifetimes = true,
        }
        smallvec![]
    }

    fn transfer(
        &mut self,
        op: Op,
        inline: bool,
        [to, from, size]: [Value; 3],
        attributes: &AttributeList,
    ) -> Result<Results> {
        let align = |position| attributes.param(position).and_then(|param| param.align_log2).unwrap_or(0);
        let (source_type, align_log2) =
            if op == Op::Memset { (Type::I8, align(0)) } else { (self.function.word, align(0).min(align(1))) };
        let operands = [self.address(to)?, self.expect_scalar(from, source_type)?, self.as_word(size)?];
        if inline {
            self.transfer_inline(op, operands, align_log2)?;
        } else {
            self.function.push(op, align_log2, Type::VOID, operands);
        }
        Ok(smallvec![])
    }
}
