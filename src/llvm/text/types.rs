//! The grammar of types. Equal types are added to the table once.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::lexer::{Kind, Lexer, Name, Token, decimal};
use super::outline::{defined_twice, undefined};
use super::{Host, Parser};
use crate::error::{Error, Result};
use crate::ir::Type;
use crate::llvm::types::{Shape, TYPED_POINTER, TypeId, Types};

/// The types that are one keyword. They open the table, in this order.
const KEYWORDS: [(&str, Shape<'static>); 19] = [
    ("ptr", Shape::Pointer { address_space: 0 }),
    ("i1", Shape::Integer(1)),
    ("i32", Shape::Integer(32)),
    ("i64", Shape::Integer(64)),
    ("i8", Shape::Integer(8)),
    ("i16", Shape::Integer(16)),
    ("void", Shape::Void),
    ("double", Shape::Float(Type::F64)),
    ("float", Shape::Float(Type::F32)),
    ("x86_fp80", Shape::Float(Type::F80)),
    ("fp128", Shape::Float(Type::F128)),
    ("half", Shape::Float(Type::F16)),
    ("label", Shape::Opaque),
    ("metadata", Shape::Opaque),
    ("token", Shape::TOKEN),
    ("bfloat", Shape::BFLOAT),
    ("ppc_fp128", Shape::PPC_FP128),
    ("x86_mmx", Shape::TARGET),
    ("x86_amx", Shape::TARGET),
];
pub const POINTER: TypeId = TypeId(0);
pub const FLAG: TypeId = TypeId(1);

pub type TypeList = SmallVec<[TypeId; 8]>;

#[derive(Clone, Copy)]
enum Named {
    /// Where its definition is.
    Unparsed(usize),
    Parsing,
    Parsed(TypeId),
}

/// What makes a type without a name the same as another: its kind, a number, and the types that it is made of.
type Key = (char, u64, TypeList);

#[derive(Clone, Default)]
pub struct TypeIndex<'a> {
    named: FxHashMap<Name<'a>, Named>,
    literal: FxHashMap<Key, TypeId>,
}

pub fn add_keyword_types(types: &mut Types) -> Result<()> {
    KEYWORDS.iter().try_for_each(|keyword| types.add(keyword.1).map(drop))
}

impl<'a, H: Host<'a>> Parser<'a, '_, H> {
    pub fn define_named_types(&mut self) -> Result<()> {
        for &(name, start) in &self.outline.types {
            if self.type_index.named.insert(name.name(), Named::Unparsed(start)).is_some() {
                return Err(defined_twice(&self.lexer, name));
            }
        }
        self.outline.types.iter().try_for_each(|&(name, _)| self.named_type(name).map(drop))
    }

    fn named_type(&mut self, name: Token<'a>) -> Result<TypeId> {
        let start = match self.type_index.named.get(&name.name()) {
            Some(&Named::Parsed(ty)) => return Ok(ty),
            Some(&Named::Unparsed(start)) => start,
            Some(Named::Parsing) if self.lexer.at(b'*') => {
                return Err(self.lexer.blame(Error::unsupported(TYPED_POINTER)));
            }
            Some(Named::Parsing) => {
                return Err(self.lexer.blame(Error::invalid(format_args!("type `%{}` contains itself", name.name()))));
            }
            None => return Err(undefined(&self.lexer, name)),
        };
        self.type_index.named.insert(name.name(), Named::Parsing);
        let definition = Lexer::new(self.lexer.text, start);
        let outer = std::mem::replace(&mut self.lexer, definition);
        self.lexer.expect_word("type")?;
        let ty = if self.lexer.eat_word("opaque") { self.host.types().add(Shape::Opaque)? } else { self.ty()? };
        self.outline.expect_entity(&self.lexer)?;
        self.lexer = outer;
        self.type_index.named.insert(name.name(), Named::Parsed(ty));
        Ok(ty)
    }

    pub fn intern(&mut self, shape: Shape<'_>) -> Result<TypeId> {
        let (letter, number, parts): (_, _, &[TypeId]) = match shape {
            Shape::Integer(bits) => ('i', bits, &[]),
            Shape::Pointer { address_space } => ('p', address_space, &[]),
            Shape::Array(count, element) => ('a', count, &[element]),
            Shape::Vector(count, lane) => ('v', count, &[lane]),
            Shape::Struct { packed, members } => ('s', packed.into(), members),
            Shape::Function { result, params, variadic } => (if variadic { 'F' } else { 'f' }, result.0.into(), params),
            _ => ('r', (shape == Shape::SCALABLE).into(), &[]),
        };
        let key = (letter, number, TypeList::from_slice(parts));
        if let Some(&ty) = self.type_index.literal.get(&key) {
            return Ok(ty);
        }
        let ty = self.host.types().add(shape).map_err(|error| self.lexer.blame(error))?;
        self.type_index.literal.insert(key, ty);
        Ok(ty)
    }

    pub fn ty(&mut self) -> Result<TypeId> {
        let word = self.lexer.word();
        let mut ty = match KEYWORDS.iter().position(|keyword| keyword.0.as_bytes() == word) {
            Some(index) => {
                self.lexer.advance();
                TypeId(index as u32)
            }
            None => self.nested(Self::compound_type)?,
        };
        if ty == POINTER && self.lexer.word() == b"addrspace" {
            let address_space = self.address_space()?;
            ty = if address_space == 0 { POINTER } else { self.intern(Shape::Pointer { address_space })? };
        }
        if self.lexer.eat(b'(') {
            ty = self.nested(|this| this.function_type(ty))?;
        }
        if self.lexer.at(b'*') {
            return Err(self.lexer.blame(Error::unsupported(TYPED_POINTER)));
        }
        Ok(ty)
    }

    /// `addrspace(n)`, or 0 if that does not come next.
    pub fn address_space(&mut self) -> Result<u64> {
        if !self.lexer.eat_word("addrspace") {
            return Ok(0);
        }
        self.lexer.expect(b'(')?;
        let number = self.lexer.unsigned()?;
        self.lexer.expect(b')').map(|()| number)
    }

    fn function_type(&mut self, result: TypeId) -> Result<TypeId> {
        let (mut params, mut variadic) = (TypeList::new(), false);
        self.list(b')', |this| this.param_type(&mut params, &mut variadic))?;
        self.intern(Shape::Function { result, params: &params, variadic })
    }

    /// A parameter's type, or the `...` that ends them.
    pub fn param_type(&mut self, params: &mut TypeList, variadic: &mut bool) -> Result<()> {
        if *variadic {
            return Err(self.lexer.blame(Error::invalid("no parameter can follow `...`")));
        }
        *variadic = self.lexer.eat_word("...");
        if !*variadic {
            params.push(self.ty()?);
        }
        Ok(())
    }

    fn compound_type(&mut self) -> Result<TypeId> {
        let token = self.lexer.token;
        if let Some(bits) = self.lexer.word().strip_prefix(b"i").and_then(decimal) {
            let ty = self.intern(Shape::Integer(bits));
            self.lexer.advance();
            return ty;
        }
        if self.lexer.eat_word("target") {
            self.lexer.skip_arguments()?;
            return self.intern(Shape::TARGET);
        }
        if !matches!(token.kind, Kind::Local | Kind::Mark(b'[' | b'{' | b'<')) {
            return Err(self.lexer.expected("a type"));
        }
        self.lexer.advance();
        match token.kind {
            Kind::Local => self.named_type(token),
            Kind::Mark(b'{') => self.struct_type(false),
            Kind::Mark(b'<') if self.lexer.eat(b'{') => self.struct_type(true),
            kind => {
                let is_vector = kind == Kind::Mark(b'<');
                let is_scalable = is_vector && self.lexer.eat_word("vscale") && self.lexer.eat_word("x");
                let count = self.lexer.unsigned()?;
                self.lexer.expect_word("x")?;
                let element = self.ty()?;
                self.lexer.expect(if is_vector { b'>' } else { b']' })?;
                self.intern(match (is_vector, is_scalable) {
                    (false, _) => Shape::Array(count, element),
                    (true, false) => Shape::Vector(count, element),
                    (true, true) => Shape::SCALABLE,
                })
            }
        }
    }

    fn struct_type(&mut self, packed: bool) -> Result<TypeId> {
        let mut members = TypeList::new();
        self.list(b'}', |this| this.ty().map(|member| members.push(member)))?;
        if packed {
            self.lexer.expect(b'>')?;
        }
        self.intern(Shape::Struct { packed, members: &members })
    }
}
