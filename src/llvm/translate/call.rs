//! Signatures and calls.

use super::{Builtin, Intrinsic, Operand, OperandType, Translator};
use crate::error::{Error, Result};
use crate::index::Span;
use crate::ir::{CallSite, Grouping, Param, Passing, Signature, Tail, Type, Value};
use crate::llvm::attributes::{AttributeList, ParamAttributes};
use crate::llvm::constants::{ConstantId, Form};
use crate::llvm::globals::{Declaration, Entity};
use crate::llvm::opcodes::convention;
use crate::llvm::types::{Kind, TypeId};

const MAX_UNIFORM_MEMBERS: usize = 4;

#[derive(Clone, Copy)]
pub enum Callee<'a> {
    /// An address, and the function that is known to be there.
    Address(Value, Option<&'a Declaration<'a>>),
    Intrinsic(Intrinsic),
    /// An intrinsic that is left to the target, by its whole name.
    OfTarget(&'a [u8]),
    Assembly(ConstantId),
}

impl<'a> Callee<'a> {
    /// The intrinsic `name`, unless it is refused.
    pub fn intrinsic(intrinsic: Intrinsic, name: &'a [u8]) -> Result<Self> {
        match intrinsic {
            Intrinsic::Refused => Err(Error::unsupported(format_args!("the intrinsic `{}`", name.escape_ascii()))),
            Intrinsic::OfTarget => Ok(Self::OfTarget(name)),
            _ => Ok(Self::Intrinsic(intrinsic)),
        }
    }

    /// Whether some arguments are metadata, which a reader hands to [`Translator::metadata_argument`].
    #[inline]
    pub fn takes_metadata(self) -> bool {
        matches!(self, Self::Intrinsic(Intrinsic::Constrained(_)))
    }

    /// Whether the call makes no code. Its arguments, which may be metadata, need not be read.
    #[inline]
    pub fn vanishes(self) -> bool {
        matches!(self, Self::Intrinsic(Intrinsic::Nothing))
    }
}

pub struct Call<'a> {
    pub callee: Callee<'a>,
    /// A function type, which the arguments match.
    pub ty: TypeId,
    pub attributes: &'a AttributeList,
    pub convention: u64,
    pub tail: Tail,
    pub has_bundle: bool,
    /// It is an `invoke`.
    pub unwinds: bool,
}

/// Whether these are a few floats of one type, or vectors of one size. Such an aggregate, or an array of integers, is
/// how a front end asks for adjacent registers.
fn is_uniform(members: &[Param]) -> bool {
    let kind = |member: &Param| match member.ty {
        ty if ty.is_vector() => matches!(ty.bits(), 64 | 128).then_some((true, ty.bits())),
        ty => matches!(ty, Type::F32 | Type::F64).then_some((false, ty.bits())),
    };
    members.len() <= MAX_UNIFORM_MEMBERS
        && members.iter().all(|member| kind(member).is_some() && kind(member) == kind(&members[0]))
}

impl<'a> Translator<'a> {
    #[inline]
    pub fn constant_callee(&mut self, id: ConstantId) -> Result<Callee<'a>> {
        let declaration = self.source.declarations.get(id.0 as usize);
        match declaration {
            Some(Declaration { intrinsic: Some(intrinsic), name, .. }) => Callee::intrinsic(*intrinsic, name),
            None if matches!(self.constants.get(id)?.form, Form::Assembly { .. }) => Ok(Callee::Assembly(id)),
            _ => Ok(Callee::Address(self.constant(id)?.scalar()?, declaration)),
        }
    }

    /// The type of what a function returns, if anything.
    #[inline]
    pub(super) fn result_type(&self, result: TypeId) -> Result<Option<OperandType>> {
        if matches!(self.types[result].kind, Kind::Void) { Ok(None) } else { self.operand_type(result).map(Some) }
    }

    /// Appends a parameter or a result to the function's pool.
    #[inline]
    fn push_param(&mut self, ty: OperandType, attributes: Option<ParamAttributes>) -> Result<()> {
        match (ty, attributes) {
            (OperandType::Scalar(ty), None) => {
                self.function.param_pool.push(ty.into());
                Ok(())
            }
            _ => self.push_special_param(ty, attributes.unwrap_or_default()),
        }
    }

    fn push_special_param(&mut self, ty: OperandType, attributes: ParamAttributes) -> Result<()> {
        attributes.check()?;
        let mut param = Param { passing: attributes.passing, in_register: attributes.in_register, ..Param::default() };
        let applies = match (attributes.passing, ty) {
            (Passing::Plain, _) => true,
            (Passing::ZeroExtended | Passing::SignExtended, OperandType::Scalar(ty)) => ty.lane().is_integer(),
            _ => ty == OperandType::Scalar(self.function.word),
        };
        if !applies {
            return Err(Error::invalid("an attribute does not apply to its parameter's type"));
        }
        match ty {
            OperandType::Scalar(ty) => {
                if let (Passing::ByValue, Some(pointee)) = (attributes.passing, attributes.pointee) {
                    let info = self.types.sized(pointee)?;
                    param.size =
                        info.size.try_into().map_err(|_| Error::unsupported("a `byval` parameter of 4 GiB or more"))?;
                    param.align_log2 =
                        attributes.stack_align_log2.or(attributes.align_log2).unwrap_or(info.align.required);
                }
                self.function.param_pool.push(Param { ty, ..param });
                Ok(())
            }
            OperandType::Aggregate(whole) => {
                let info = self.types[whole];
                let align_log2 = attributes.stack_align_log2.unwrap_or(info.align.required);
                let start = self.function.param_pool.len();
                self.for_each_scalar(whole, |this, _, ty, offset| {
                    let offset = offset.try_into().unwrap_or(u32::MAX);
                    this.function.param_pool.push(Param { ty, offset, is_member: true, ..param });
                    Ok(())
                })?;
                let is_integer = |ty| matches!(self.types[ty].kind, Kind::Number) && self.types[ty].scalar.is_integer();
                let members = &mut self.function.param_pool[start..];
                let is_group =
                    matches!(info.kind, Kind::Array(_, element) if is_integer(element)) || is_uniform(members);
                if let Some(first) = members.first_mut().filter(|_| is_group) {
                    *first = Param { grouping: Grouping::Members, align_log2, size: info.scalars, ..*first };
                }
                Ok(())
            }
        }
    }

    #[inline]
    fn push_results(&mut self, ty: Option<OperandType>, attributes: ParamAttributes) -> Result<Span> {
        let start = self.function.param_pool.len();
        if let Some(ty) = ty {
            if !matches!(attributes.passing, Passing::Plain | Passing::ZeroExtended | Passing::SignExtended) {
                return Err(Error::invalid("a result has an attribute that only parameters take"));
            }
            self.push_param(ty, Some(attributes).filter(|&attributes| attributes != ParamAttributes::default()))?;
        }
        Ok(Span::new(start, self.function.param_pool.len()))
    }

    pub(super) fn declare_signature(
        &mut self,
        declaration: &Declaration<'_>,
        operands: &mut Vec<Operand>,
    ) -> Result<()> {
        let Entity::Function { convention: number, .. } = declaration.entity else {
            return Err(Error::internal("not a function"));
        };
        let attributes = &self.source.attributes[declaration.attributes as usize];
        self.function.attributes = attributes.function.of_definition()?;
        self.strict_slot = attributes.function.is_strict.then_some(Value::NONE);
        self.no_tail_calls = attributes.function.no_tail_calls;
        self.no_builtins = attributes.function.no_builtins;
        let ty = self.types.function(declaration.ty)?;
        for position in 0..ty.params.len() {
            let param_type = self.operand_type(self.types.members(ty.params)[position].ty)?;
            let first = self.function.param_pool.len();
            self.push_param(param_type, attributes.param(position))?;
            operands.push(match param_type {
                OperandType::Scalar(ty) => self.function.param(ty, first as u32).into(),
                OperandType::Aggregate(ty) => {
                    self.build_aggregate(ty, |this, index, ty, _| Ok(this.function.param(ty, (first + index) as u32)))?
                }
            });
        }
        let params = Span::new(0, self.function.param_pool.len());
        self.result = self.result_type(ty.result)?;
        let results = self.push_results(self.result, attributes.result)?;
        let fixed_params = ty.variadic.then_some(params.end);
        self.function.signature = Signature { convention: convention(number)?, params, results, fixed_params };
        self.begin_guard(attributes.function.protection);
        if attributes.function.counts_calls {
            self.function.call_runtime("mcount", &[], &[]);
        }
        Ok(())
    }

    /// Gives the result, unless the type has none.
    pub fn call(&mut self, call: &Call<'_>, arguments: &[Operand]) -> Result<Option<Operand>> {
        let ty = self.types.function(call.ty)?;
        let result = self.result_type(ty.result)?;
        if call.callee.vanishes() {
            return result.map(|_| self.undefined(ty.result)).transpose();
        }
        if call.has_bundle {
            return Err(Error::unsupported("an operand bundle"));
        }
        let mut values = std::mem::take(&mut self.values);
        values.clear();
        for &argument in arguments {
            self.flatten(argument, &mut values);
            if argument.as_scalar().is_none() && values.len() > crate::llvm::limits::MAX_VALUES {
                return Err(Error::unsupported("a call with so many arguments"));
            }
        }
        let first = match call.callee {
            Callee::Address(address, declaration) => {
                let make = |this: &mut Self| this.call_address(call, address, declaration, arguments, &values);
                let expanded = match (declaration.and_then(|callee| self.builtin(call, callee)), result) {
                    (Some(builtin), Some(OperandType::Scalar(ty))) => {
                        self.expand_builtin(builtin, &values, ty, make)?
                    }
                    _ => None,
                };
                expanded.map_or_else(|| make(self), Ok)?
            }
            Callee::Assembly(assembly) => self.inline_assembly(assembly, &values, ty.result)?,
            Callee::OfTarget(name) => self.target_intrinsic(name, &values, ty.result)?,
            Callee::Intrinsic(intrinsic) => {
                let result = self.intrinsic(intrinsic, &values, result, call.attributes);
                self.values = values;
                return result;
            }
        };
        self.values = values;
        Ok(match result {
            None => None,
            Some(OperandType::Scalar(_)) => Some(first.into()),
            Some(OperandType::Aggregate(ty)) => {
                Some(self.build_aggregate(ty, |_, index, _, _| Ok(first.result(index)))?)
            }
        })
    }

    /// The function of the C library that a plain call is known to reach.
    #[inline]
    fn builtin(&self, call: &Call<'_>, callee: &Declaration<'_>) -> Option<Builtin> {
        callee.builtin.filter(|_| {
            let is_forbidden = self.no_builtins
                || call.attributes.function.no_builtins
                || self.source.attributes[callee.attributes as usize].function.no_builtins;
            !is_forbidden && !call.unwinds && call.tail != Tail::Required
        })
    }

    fn call_address(
        &mut self,
        call: &Call<'_>,
        address: Value,
        declaration: Option<&Declaration<'_>>,
        arguments: &[Operand],
        values: &[Value],
    ) -> Result<Value> {
        let ty = self.types.function(call.ty)?;
        let attributes_of = |callee: Option<&Declaration<'_>>| {
            &self.source.attributes[callee.map_or(0, |callee| callee.attributes as usize)]
        };
        let (stated, callee) = (&call.attributes.function, &attributes_of(declaration).function);
        stated.check_call().and(callee.check_call())?;
        // The attributes of a callee's parameters and result count only if the call agrees with it about its type.
        let declared = attributes_of(declaration.filter(|declaration| declaration.ty == call.ty));
        let start = self.function.param_pool.len();
        let mut fixed_params = 0;
        for (position, &argument) in arguments.iter().enumerate() {
            let attributes = match (call.attributes.param(position), declared.param(position)) {
                (Some(stated), Some(declared)) => Some(stated.or(declared)),
                (stated, declared) => stated.or(declared),
            };
            self.push_param(self.type_of(argument), attributes)?;
            if position < ty.params.len() {
                fixed_params = self.function.param_pool.len() - start;
            }
        }
        let params = Span::new(start, self.function.param_pool.len());
        let results = self.push_results(self.result_type(ty.result)?, call.attributes.result.or(declared.result))?;
        let fixed_params = ty.variadic.then_some(fixed_params as u32);
        let site = CallSite {
            signature: Signature { convention: convention(call.convention)?, params, results, fixed_params },
            tail: if call.tail == Tail::Allowed && self.no_tail_calls { Tail::Never } else { call.tail },
            untracked: stated.untracked,
            returns_twice: stated.returns_twice || callee.returns_twice,
            unwinds: call.unwinds,
        };
        self.function.blocks[self.block].cold |= stated.cold || callee.cold;
        if site.tail == Tail::Required {
            self.guard_tail_call();
        }
        Ok(self.function.call(site, self.address(address)?, values))
    }

    /// The IR types of a function's result.
    pub(super) fn result_scalars(&self, result: TypeId) -> Result<Vec<Type>> {
        let mut scalars = Vec::new();
        self.types.flatten(result, 0, &mut scalars)?;
        Ok(scalars.into_iter().map(|scalar| scalar.0).collect())
    }
}
