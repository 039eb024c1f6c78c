//! The grammar of instructions, each parsed into one call of the translator.

use super::body::Reader;
use super::lexer::Kind;
use super::types::{FLAG, POINTER, TypeList};
use crate::error::{Error, Result};
use crate::index::Span;
use crate::ir::{Tail, Value};
use crate::llvm::attributes::AttributeList;
use crate::llvm::constants::{Constant, Form};
use crate::llvm::layout::align_log2;
use crate::llvm::opcodes::{Atomicity, Binary, Cast, Update, refuse_instruction};
use crate::llvm::translate::{Access, Call, Callee, Intrinsic, Operand, SPECIAL_ALLOCA};
use crate::llvm::types::{ADDRESS_SPACE, Shape, TypeId};

const REFUSED: [&str; 5] = ["catchpad", "catchret", "catchswitch", "cleanuppad", "cleanupret"];

impl<'a> Reader<'a> {
    /// Parses an instruction or a debug record. Tells whether it ends the block.
    pub fn statement(&mut self) -> Result<bool> {
        if self.lexer.eat_if(self.lexer.token.kind == Kind::Hash && self.lexer.token.text.starts_with(b"dbg_")) {
            return self.lexer.skip_arguments().map(|()| false);
        }
        let name = (self.lexer.token.kind == Kind::Local).then(|| self.lexer.next());
        if name.is_some() {
            self.lexer.expect(b'=')?;
        }
        let opcode = self.lexer.word();
        let is_terminator = matches!(opcode, b"br" | b"ret" | b"switch" | b"indirectbr" | b"unreachable" | b"resume");
        let result = if is_terminator { self.terminator().map(|()| None)? } else { self.instruction()? };
        if self.more()? {
            return Err(self.lexer.expected("a metadata attachment"));
        }
        match result {
            Some(result) => self.define_value(name, result, self.host.result_type)?,
            None if name.is_some() => return Err(Error::invalid("an instruction without a result cannot have a name")),
            None => {}
        }
        Ok(is_terminator || matches!(opcode, b"invoke" | b"callbr"))
    }

    /// Takes a comma and tells whether an operand follows it. Metadata, which ends an instruction, is taken too.
    #[inline]
    fn more(&mut self) -> Result<bool> {
        while self.lexer.eat(b',') {
            if self.lexer.token.kind != Kind::Metadata {
                return Ok(true);
            }
            self.host.location = self.debug_attachment().or(self.host.location);
            self.host.profile = self.attachment(b"prof")?.or(self.host.profile);
        }
        Ok(false)
    }

    /// A type that the instruction's result has.
    fn result_type(&mut self) -> Result<TypeId> {
        let ty = self.ty()?;
        Ok(*self.host.result_type.insert(ty))
    }

    fn next_operand(&mut self) -> Result<Operand> {
        self.lexer.expect(b',')?;
        self.operand()
    }

    fn next_scalar(&mut self) -> Result<Value> {
        self.next_operand()?.scalar()
    }

    /// Two values of type `ty`.
    fn pair(&mut self, ty: TypeId) -> Result<(Value, Value)> {
        let a = self.operand_of(ty, false)?.scalar()?;
        self.lexer.expect(b',')?;
        Ok((a, self.operand_of(ty, false)?.scalar()?))
    }

    fn instruction(&mut self) -> Result<Option<Operand>> {
        let opcode = self.lexer.expect_kind(Kind::Word, "an instruction")?.text;
        let flag = self.flags()?;
        Ok(Some(match opcode {
            b"load" => {
                let (is_atomic, volatile) = (self.lexer.eat_word("atomic"), self.lexer.eat_word("volatile"));
                let (ty, address) = (self.result_type()?, self.next_scalar()?);
                let access = self.access(ty, is_atomic, volatile)?;
                self.host.translator.load(ty, address, access)?
            }
            b"store" => {
                let (is_atomic, volatile) = (self.lexer.eat_word("atomic"), self.lexer.eat_word("volatile"));
                let ty = self.ty()?;
                let (value, address) = (self.operand_of(ty, false)?, self.next_scalar()?);
                let access = self.access(ty, is_atomic, volatile)?;
                return self.host.translator.store(address, value, access).map(|()| None);
            }
            b"getelementptr" => {
                let source = self.ty()?;
                self.host.result_type = Some(POINTER);
                self.host.values.clear();
                while self.more()? {
                    let value = self.scalar()?;
                    self.host.values.push(value);
                }
                let address = self.host.translator.element_address(source, &self.host.values)?;
                self.host.result_type.take_if(|_| self.host.translator.function.ty(address).is_vector());
                address.into()
            }
            b"icmp" | b"fcmp" => {
                let (comparison, ty) = (self.comparison(opcode)?, self.ty()?);
                let (a, b) = self.pair(ty)?;
                self.host.translator.compare(comparison, a, b)?.into()
            }
            b"phi" => self.phi()?,
            b"call" => return self.call(Tail::Never, false),
            b"invoke" | b"callbr" => return self.call(Tail::Never, true),
            b"landingpad" => self.landing_pad()?,
            b"tail" | b"musttail" | b"notail" => {
                self.lexer.expect_word("call")?;
                self.flags()?;
                let tail = match opcode {
                    b"tail" => Tail::Allowed,
                    b"musttail" => Tail::Required,
                    _ => Tail::Never,
                };
                return self.call(tail, false);
            }
            b"select" => {
                let (condition, a, b) = (self.scalar()?, self.next_operand()?, self.next_operand()?);
                self.host.translator.select(condition, a, b)?
            }
            b"alloca" => self.alloca()?.into(),
            b"va_arg" => {
                let list = self.scalar()?;
                self.lexer.expect(b',')?;
                let ty = self.result_type()?;
                self.host.translator.next_argument(list, ty)?
            }
            b"freeze" => self.operand().and_then(|a| self.host.translator.freeze(a))?,
            b"fneg" => self.scalar().and_then(|a| self.host.translator.negate(a))?.into(),
            b"extractvalue" => {
                let (aggregate, path) = (self.operand()?, self.path()?);
                self.host.translator.extract_value(aggregate, &path)?
            }
            b"insertvalue" => {
                let (aggregate, member, path) = (self.operand()?, self.next_operand()?, self.path()?);
                self.host.translator.insert_value(aggregate, member, &path)?
            }
            b"extractelement" => {
                let (vector, index) = (self.scalar()?, self.next_scalar()?);
                self.host.translator.extract_lane(vector, index)?.into()
            }
            b"insertelement" => {
                let (vector, lane, index) = (self.scalar()?, self.next_scalar()?, self.next_scalar()?);
                self.host.translator.insert_lane(vector, lane, index)?.into()
            }
            b"shufflevector" => {
                let (a, b) = (self.scalar()?, self.next_scalar()?);
                self.lexer.expect(b',')?;
                let mask = self.typed_constant()?;
                self.host.translator.shuffle(a, b, mask)?.into()
            }
            b"cmpxchg" => self.compare_exchange()?,
            b"atomicrmw" => {
                self.lexer.eat_word("volatile");
                let update = self.lexer.keyword("an atomic operation", Update::from_name)?;
                let (address, operand, atomicity) = (self.scalar()?, self.next_scalar()?, self.atomicity()?.0);
                let access = self.atomic_access(operand, atomicity)?;
                self.host.translator.atomic_update(update, address, operand, access)?.into()
            }
            b"fence" => {
                let (atomicity, single_thread) = self.atomicity()?;
                return self.host.translator.fence(atomicity, single_thread).map(|()| None);
            }
            _ => self.operator(opcode, flag)?.into(),
        }))
    }

    /// A binary operator or a cast.
    fn operator(&mut self, opcode: &[u8], flag: bool) -> Result<Value> {
        if let Some(cast) = Cast::from_name(opcode) {
            let a = self.scalar()?;
            self.lexer.expect_word("to")?;
            let to = self.result_type()?;
            return self.host.translator.cast(cast, a, self.host.translator.types.scalar(to)?);
        }
        let on_floats = Binary::from_float_name(opcode);
        let Some(operator) = on_floats.or_else(|| Binary::from_name(opcode)) else {
            let refused = REFUSED.into_iter().find(|refused| refused.as_bytes() == opcode);
            let unknown = || Error::invalid(format_args!("`{}` is not an instruction", opcode.escape_ascii()));
            return Err(refused.map_or_else(unknown, refuse_instruction));
        };
        let stated = self.result_type()?;
        let (a, b) = self.pair(stated)?;
        let ty = self.host.translator.function.ty(a);
        if stated == POINTER || ty.lane().is_float() != on_floats.is_some() {
            let ty = if stated == POINTER { "ptr".to_owned() } else { ty.to_string() };
            return Err(Error::invalid(format_args!("`{}` does not apply to {ty}", opcode.escape_ascii())));
        }
        self.host.translator.binary(operator, a, b, flag)
    }

    /// The indices of `extractvalue` or `insertvalue`.
    fn path(&mut self) -> Result<Vec<u64>> {
        let mut path = Vec::new();
        while self.more()? {
            path.push(self.lexer.unsigned()?);
        }
        Ok(path)
    }

    /// An ordering, and whether it binds only one thread.
    fn atomicity(&mut self) -> Result<(Atomicity, bool)> {
        let mut single_thread = false;
        if self.lexer.eat_word("syncscope") {
            self.lexer.expect(b'(')?;
            single_thread = *self.lexer.string()? == *b"singlethread";
            self.lexer.expect(b')')?;
        }
        let named = |name: &[u8]| Atomicity::from_name(name).filter(|&atomicity| atomicity != Atomicity::None);
        Ok((self.lexer.keyword("an atomic ordering", named)?, single_thread))
    }

    /// `, align n`, if that comes next.
    fn alignment(&mut self) -> Result<Option<u8>> {
        if !self.more()? {
            return Ok(None);
        }
        self.lexer.expect_word("align")?;
        align_log2(self.lexer.unsigned()?).map(Some)
    }

    fn access(&mut self, ty: TypeId, is_atomic: bool, volatile: bool) -> Result<Access> {
        let atomicity = if is_atomic { self.atomicity()?.0 } else { Atomicity::None };
        let align_log2 = self.alignment()?.unwrap_or(self.host.translator.types[ty].align.required);
        Ok(Access { align_log2, volatile, atomicity })
    }

    /// The access of `cmpxchg` or `atomicrmw`, which is aligned to its size unless it says otherwise.
    fn atomic_access(&mut self, operand: Value, atomicity: Atomicity) -> Result<Access> {
        let natural = self.host.translator.function.ty(operand).bytes().ilog2() as u8;
        Ok(Access { align_log2: self.alignment()?.unwrap_or(natural), volatile: true, atomicity })
    }

    fn compare_exchange(&mut self) -> Result<Operand> {
        self.lexer.eat_word("weak");
        self.lexer.eat_word("volatile");
        let address = self.scalar()?;
        self.lexer.expect(b',')?;
        let ty = self.ty()?;
        let (expected, new) = (self.operand_of(ty, false)?.scalar()?, self.next_scalar()?);
        let (on_success, on_failure) = (self.atomicity()?.0, self.atomicity()?.0);
        let access = self.atomic_access(new, on_success)?;
        let pair = self.intern(Shape::Struct { packed: false, members: &[ty, FLAG] })?;
        self.host.translator.compare_exchange(pair, [address, expected, new], access, on_failure)
    }

    fn alloca(&mut self) -> Result<Value> {
        if matches!(self.lexer.word(), b"inalloca" | b"swifterror") {
            return Err(Error::unsupported(SPECIAL_ALLOCA));
        }
        let (ty, mut count, mut align) = (self.ty()?, None, None);
        while self.more()? {
            if self.lexer.eat_word("align") {
                align = Some(align_log2(self.lexer.unsigned()?)?);
            } else if self.lexer.word() != b"addrspace" && count.is_none() {
                count = Some(self.scalar()?);
            } else if self.address_space()? != 0 {
                return Err(Error::unsupported(ADDRESS_SPACE));
            }
        }
        self.host.result_type = Some(POINTER);
        self.host.translator.alloca(ty, count, align)
    }

    fn phi(&mut self) -> Result<Operand> {
        let ty = self.result_type()?;
        self.host.inputs.clear();
        let mut has_input = self.lexer.at(b'[');
        while has_input {
            self.lexer.expect(b'[')?;
            let input = self.operand_of(ty, true)?;
            self.lexer.expect(b',')?;
            let block = self.block_name()?;
            self.lexer.expect(b']')?;
            self.host.inputs.push((block, input));
            has_input = self.more()?;
        }
        self.host.translator.phi(self.host.translator.operand_type(ty)?, &self.host.inputs)
    }

    fn callee(&mut self) -> Result<Callee<'a>> {
        if self.lexer.eat_word("asm") {
            let (mut intel, mut aligns_stack) = (false, false);
            while matches!(self.lexer.word(), b"sideeffect" | b"alignstack" | b"inteldialect" | b"unwind") {
                let word = self.lexer.next().text;
                (intel, aligns_stack) = (intel || word == b"inteldialect", aligns_stack || word == b"alignstack");
            }
            let text = self.lexer.string()?;
            self.lexer.expect(b',')?;
            let (constraints, translator) = (self.lexer.string()?, &mut self.host.translator);
            let bytes = Span::append(&mut translator.constants.local.bytes, text.iter().chain(&*constraints).copied());
            let form = Form::Assembly { bytes, split: text.len() as u32, intel, aligns_stack };
            return Ok(Callee::Assembly(translator.add_constant(Constant { ty: POINTER, form })));
        }
        if self.lexer.token.kind != Kind::Global {
            return Ok(Callee::Address(self.operand_of(POINTER, false)?.scalar()?, None));
        }
        // An intrinsic needs no declaration.
        if let Some(name) = self.lexer.token.text.strip_prefix(b"llvm.")
            && !self.outline.globals.contains_key(&self.lexer.token.name())
        {
            return Callee::intrinsic(Intrinsic::named(name), self.lexer.next().text);
        }
        let id = self.global()?;
        self.host.translator.constant_callee(id)
    }

    fn landing_pad(&mut self) -> Result<Operand> {
        let (ty, is_cleanup, mut clauses) = (self.result_type()?, self.lexer.eat_word("cleanup"), Vec::new());
        while self.lexer.eat_word("catch") || self.lexer.eat_word("filter") {
            clauses.push(self.operand()?);
        }
        self.host.translator.landing_pad(ty, is_cleanup, &clauses)
    }

    fn call(&mut self, tail: Tail, has_targets: bool) -> Result<Option<Operand>> {
        let convention = self.convention()?;
        let mut attributes = AttributeList { result: self.param_attributes()?, ..AttributeList::default() };
        if self.address_space()? != 0 {
            return Err(Error::unsupported(ADDRESS_SPACE));
        }
        let (stated, callee) = (self.ty()?, self.callee()?);
        let mut types = TypeList::new();
        self.host.operands.clear();
        if callee.vanishes() && self.lexer.at(b'(') {
            self.lexer.skip_group()?;
        } else {
            self.lexer.expect(b'(')?;
            self.list(b')', |this| {
                if tail == Tail::Required && this.lexer.eat_word("...") {
                    return Ok(());
                }
                let is_metadata = callee.takes_metadata() && this.lexer.word() == b"metadata";
                let ty = this.ty()?;
                if is_metadata {
                    types.push(ty);
                    this.lexer.expect_kind(Kind::Metadata, "a metadata string")?;
                    let text = this.lexer.string()?;
                    this.host.operands.push(this.host.translator.metadata_argument(&text));
                    return Ok(());
                }
                attributes.push_param(types.len() as u32, this.param_attributes()?);
                types.push(ty);
                this.operand_of(ty, false).map(|argument| this.host.operands.push(argument))
            })?;
        }
        self.function_attributes(&mut attributes.function)?;
        let has_bundle = self.lexer.eat(b'[');
        if has_bundle {
            self.list(b']', |this| this.lexer.string().and_then(|_| this.lexer.skip_arguments()))?;
        }
        let ty = self.called_type(stated, &types, callee)?;
        self.host.result_type = Some(self.host.translator.types.function(ty)?.result);
        let call = Call { callee, ty, attributes: &attributes, convention, tail, has_bundle, unwinds: false };
        if !has_targets {
            return self.host.translator.call(&call, &self.host.operands);
        }
        let mut targets = vec![self.lexer.expect_word("to").and_then(|()| self.label())?];
        if self.lexer.eat(b'[') {
            self.list(b']', |this| this.label().map(|label| targets.push(label)))?;
            return self.host.translator.call_and_branch(&call, &self.host.operands, &targets);
        }
        let pad = self.lexer.expect_word("unwind").and_then(|()| self.label())?;
        self.host.translator.invoke(&call, &self.host.operands, [targets[0], pad])
    }

    /// The function type of a call, which may state only its result.
    fn called_type(&mut self, stated: TypeId, arguments: &[TypeId], callee: Callee<'_>) -> Result<TypeId> {
        let types = &self.host.translator.types;
        let crate::llvm::types::Kind::Function(function) = types[stated].kind else {
            return self.intern(Shape::Function { result: stated, params: arguments, variadic: false });
        };
        let params = types.members(function.params).iter().map(|param| &param.ty);
        let fixed = if function.variadic { params.len() } else { arguments.len() };
        if callee.vanishes() || params.eq(arguments.iter().take(fixed)) {
            return Ok(stated);
        }
        Err(Error::invalid("the arguments do not match the function type"))
    }

    fn terminator(&mut self) -> Result<()> {
        self.host.values.clear();
        self.host.blocks.clear();
        match self.lexer.next().text {
            b"br" if self.lexer.word() == b"label" => self.label().and_then(|target| self.host.translator.jump(target)),
            b"br" => {
                let condition = self.scalar()?;
                let mut target = || self.lexer.expect(b',').and_then(|()| self.label());
                let targets = [target()?, target()?];
                self.host.translator.branch(condition, targets)
            }
            b"ret" => {
                let result = if self.lexer.eat_word("void") { None } else { Some(self.operand()?) };
                self.host.translator.ret(result)
            }
            b"switch" => {
                self.case()?;
                self.lexer.expect(b'[')?;
                while !self.lexer.eat(b']') {
                    self.case()?;
                }
                self.host.translator.switch(&self.host.values, &self.host.blocks)
            }
            b"indirectbr" => {
                let address = self.scalar()?;
                self.lexer.expect(b',')?;
                self.lexer.expect(b'[')?;
                self.list(b']', |this| this.label().map(|target| this.host.blocks.push(target)))?;
                self.host.translator.indirect_branch(address, &self.host.blocks)
            }
            b"resume" => self.operand().and_then(|exception| self.host.translator.resume(exception)),
            _ => self.host.translator.unreachable(),
        }
    }

    /// A value of a `switch`, and its label.
    fn case(&mut self) -> Result<()> {
        let value = self.scalar()?;
        self.lexer.expect(b',')?;
        let target = self.label()?;
        self.host.values.push(value);
        self.host.blocks.push(target);
        Ok(())
    }
}
