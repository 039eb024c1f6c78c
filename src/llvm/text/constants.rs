//! The grammar of constants and constant expressions.

use super::lexer::Kind;
use super::outline::undefined;
use super::types::POINTER;
use super::{Host, Parser, numbers};
use crate::error::{Error, Result};
use crate::index::Span;
use crate::ir::Type;
use crate::llvm::constants::{Constant, ConstantId, Form, ill_typed};
use crate::llvm::opcodes::{Binary, Cast, Comparison};
use crate::llvm::types::{self, TypeId};

impl<'a, H: Host<'a>> Parser<'a, '_, H> {
    pub fn typed_constant(&mut self) -> Result<ConstantId> {
        let ty = self.ty()?;
        self.constant(ty)
    }

    pub fn global(&mut self) -> Result<ConstantId> {
        let name = self.lexer.expect_kind(Kind::Global, "a global's name")?;
        self.outline.globals.get(&name.name()).copied().ok_or_else(|| undefined(&self.lexer, name))
    }

    pub fn constant(&mut self, ty: TypeId) -> Result<ConstantId> {
        let info = *self.host.types().sized(ty).map_err(|error| self.lexer.blame(error))?;
        let token = self.lexer.token;
        let is_number = matches!(info.kind, types::Kind::Number);
        let form = match (token.kind, token.text) {
            (Kind::Global, _) if ty == POINTER => return self.global(),
            (Kind::Number, _) | (Kind::Word, [b'u', b'0', b'x', ..]) if is_number => {
                let scalar = self.host.types().scalar(ty).map_err(|error| self.lexer.blame(error))?;
                self.number(token.text, scalar)
            }
            (Kind::Word, b"true" | b"false") => {
                (info.scalar == Type::I1).then_some(Form::Bits(-i64::from(token.text == b"true")))
            }
            (Kind::Word, b"null") => (ty == POINTER).then_some(Form::Zero),
            (Kind::Word, b"zeroinitializer") => Some(Form::Zero),
            (Kind::Word, b"undef" | b"poison") => Some(Form::Undef),
            (Kind::Global | Kind::Number, _) => None,
            _ => {
                let form = self.nested(|this| this.compound_constant(ty))?;
                return Ok(self.host.add_constant(Constant { ty, form }));
            }
        };
        let Some(form) = form else {
            return Err(match info.kind {
                types::Kind::Number => self.lexer.expected(format_args!("a constant of type {}", info.scalar)),
                _ => self.lexer.blame(ill_typed()),
            });
        };
        self.lexer.advance();
        Ok(self.host.add_constant(Constant { ty, form }))
    }

    fn number(&mut self, text: &[u8], ty: Type) -> Option<Form> {
        let words = if ty.is_float() {
            let bits = numbers::float(text, ty)?;
            [bits as u64, (bits >> 64) as u64].into()
        } else {
            numbers::integer(text, ty)?
        };
        if ty.bits() <= 64 {
            return Some(Form::Bits(ty.wrap(words[0] as i64)));
        }
        let bytes = words.into_iter().flat_map(u64::to_le_bytes).take(ty.bytes() as usize);
        Some(Form::Bytes(Span::append(&mut self.host.pool().bytes, bytes)))
    }

    /// Typed constants up to `close`.
    fn constant_list(&mut self, close: u8) -> Result<Vec<ConstantId>> {
        let mut constants = Vec::new();
        self.list(close, |this| {
            this.lexer.eat_word("inrange");
            this.typed_constant().map(|constant| constants.push(constant))
        })?;
        Ok(constants)
    }

    fn operands<const N: usize>(&mut self) -> Result<[ConstantId; N]> {
        self.lexer.expect(b'(')?;
        let operands = self.constant_list(b')')?;
        operands.try_into().map_err(|_| self.lexer.blame(Error::invalid(format_args!("expected {N} operands"))))
    }

    fn compound_constant(&mut self, ty: TypeId) -> Result<Form> {
        let kind = self.host.types()[ty].kind;
        let close = match (self.lexer.token.kind, kind) {
            (Kind::Mark(b'['), types::Kind::Array(..)) => b']',
            (Kind::Mark(b'{'), types::Kind::Struct(_)) => b'}',
            (Kind::Mark(b'<'), types::Kind::Vector(..) | types::Kind::Struct(_)) => b'>',
            (Kind::Mark(b'[' | b'{' | b'<'), _) => return Err(self.lexer.blame(ill_typed())),
            _ => return self.constant_expression(ty),
        };
        self.lexer.advance();
        let is_packed = close == b'>' && self.lexer.eat(b'{');
        let parts = self.constant_list(if is_packed { b'}' } else { close })?;
        if is_packed {
            self.lexer.expect(close)?;
        }
        Ok(Form::Aggregate(Span::append(&mut self.host.pool().operands, parts)))
    }

    fn constant_expression(&mut self, ty: TypeId) -> Result<Form> {
        let (before, name) = (self.lexer.clone(), self.lexer.word());
        self.lexer.advance();
        self.flags()?;
        Ok(match name {
            b"c" => {
                let bytes = self.lexer.string()?;
                let types = self.host.types();
                if !matches!(types[ty].kind, types::Kind::Array(count, element) if count == bytes.len() as u64 && types[element].scalar == Type::I8)
                {
                    return Err(before.blame(ill_typed()));
                }
                Form::Bytes(Span::append(&mut self.host.pool().bytes, bytes.iter().copied()))
            }
            b"getelementptr" => {
                self.lexer.expect(b'(')?;
                let source = self.ty()?;
                self.lexer.expect(b',')?;
                let operands = self.constant_list(b')')?;
                Form::Element(source, Span::append(&mut self.host.pool().operands, operands))
            }
            b"blockaddress" => {
                self.lexer.expect(b'(')?;
                let function = self.global()?;
                self.lexer.expect(b',')?;
                let label = self.lexer.expect_kind(Kind::Local, "a label")?;
                self.lexer.expect(b')')?;
                self.host.block_address(function, label)?
            }
            b"dso_local_equivalent" | b"no_cfi" => Form::Same(self.global()?),
            b"splat" if matches!(self.host.types()[ty].kind, types::Kind::Vector(..)) => {
                Form::Splat(self.operands::<1>()?[0])
            }
            b"select" => Form::Select(self.operands()?),
            b"icmp" | b"fcmp" => {
                let comparison = self.comparison(name)?;
                let [a, b] = self.operands()?;
                Form::Compare(comparison, a, b)
            }
            b"extractelement" | b"insertelement" | b"shufflevector" | b"fneg" | b"ptrauth" => {
                self.lexer.skip_arguments()?;
                Form::Refused
            }
            _ => {
                if let Some(operator) = Binary::from_name(name) {
                    let [a, b] = self.operands()?;
                    return Ok(Form::Binary(operator, a, b));
                }
                let cast = Cast::from_name(name).ok_or_else(|| before.expected("a value"))?;
                self.lexer.expect(b'(')?;
                let operand = self.typed_constant()?;
                self.lexer.expect_word("to")?;
                if self.ty()? != ty {
                    return Err(before.blame(ill_typed()));
                }
                self.lexer.expect(b')')?;
                Form::Cast(cast, operand)
            }
        })
    }

    /// The predicate that follows `icmp` or `fcmp`.
    pub fn comparison(&mut self, instruction: &[u8]) -> Result<Comparison> {
        self.lexer.keyword("a predicate", |name| Comparison::from_name(instruction == b"fcmp", name))
    }

    /// Skips the flags of an operator. Tells whether `exact` or `disjoint` is among them.
    #[inline]
    pub fn flags(&mut self) -> Result<bool> {
        let mut matters = false;
        loop {
            match self.lexer.word() {
                b"exact" | b"disjoint" => matters = true,
                b"nuw" | b"nsw" | b"nusw" | b"inbounds" | b"nneg" | b"samesign" | b"fast" | b"nnan" | b"ninf"
                | b"nsz" | b"arcp" | b"contract" | b"afn" | b"reassoc" => {}
                b"inrange" => {
                    self.lexer.advance();
                    self.lexer.expect(b'(')?;
                    self.list(b')', |this| this.lexer.expect_kind(Kind::Number, "a number").map(drop))?;
                    continue;
                }
                _ => return Ok(matters),
            }
            self.lexer.advance();
        }
    }
}
