//! The directives that say something of a symbol, or of the whole file.

use std::sync::Arc;

use object::elf;

use super::Assembler;
use super::cursor::{Cursor, is_word_byte, shown};
use super::expression::{Expression, Node};
use super::symbols::{Meaning, Symbol};
use crate::error::{Error, Result};
use crate::ir::Visibility;
use crate::layout::StatedAttribute;

impl Assembler<'_> {
    pub(super) fn attribute_directive(&mut self, name: &[u8], cursor: &mut Cursor<'_>) -> Option<Result<()>> {
        let (machine, bind) = (self.machine, |binding| move |one: &mut Symbol| one.attributes.binding = Some(binding));
        let show = |visibility| move |one: &mut Symbol| one.attributes.visibility = Some(visibility);
        Some(match name {
            b".globl" | b".global" => {
                self.for_each_symbol(cursor, |one| _ = one.attributes.binding.get_or_insert(elf::STB_GLOBAL))
            }
            b".weak" => self.for_each_symbol(cursor, bind(elf::STB_WEAK)),
            b".local" => self.for_each_symbol(cursor, bind(elf::STB_LOCAL)),
            b".extern" => self.for_each_symbol(cursor, |_| {}),
            b".hidden" | b".internal" => self.for_each_symbol(cursor, show(Visibility::Hidden)),
            b".protected" => self.for_each_symbol(cursor, show(Visibility::Protected)),
            b".type" => self.symbol_type(cursor),
            b".size" => self.symbol_size(cursor),
            b".set" | b".equ" | b".equiv" => cursor.expect_name().and_then(|symbol| {
                cursor.expect(",")?;
                self.assign(symbol, cursor, name != b".equiv")
            }),
            b".weakref" => self.weak_reference(cursor),
            b".symver" => self.symbol_version(cursor),
            b".comm" | b".lcomm" => self.common(cursor, name == b".lcomm"),
            b".unreq" => {
                self.forget_encodings();
                Ok(_ = Arc::make_mut(&mut self.definitions.registers).remove(&cursor.word().to_ascii_lowercase()))
            }
            b".intel_syntax" | b".att_syntax" if machine.syntax.has_intel_dialect => {
                self.forget_encodings();
                self.is_intel = name == b".intel_syntax";
                cursor.eat_word(if self.is_intel { "noprefix" } else { "prefix" });
                Ok(())
            }
            _ if name == machine.object.attribute_directive.as_bytes() => self.build_attribute(cursor),
            _ => return None,
        })
    }

    fn next_symbol(&mut self, cursor: &mut Cursor<'_>) -> Result<&mut Symbol> {
        let symbol = self.symbol(cursor.expect_name()?);
        Ok(&mut self.symbols.list[symbol])
    }

    fn for_each_symbol(&mut self, cursor: &mut Cursor<'_>, change: impl Fn(&mut Symbol)) -> Result<()> {
        loop {
            change(self.next_symbol(cursor)?);
            if !cursor.eat(",") {
                return Ok(());
            }
        }
    }

    fn symbol_type(&mut self, cursor: &mut Cursor<'_>) -> Result<()> {
        let attributes = &mut self.next_symbol(cursor)?.attributes;
        cursor.take_while(|byte| b", \t@%#".contains(&byte));
        attributes.kind = Some(match cursor.expect_name()? {
            b"function" | b"STT_FUNC" => elf::STT_FUNC,
            b"object" | b"STT_OBJECT" | b"common" | b"STT_COMMON" => elf::STT_OBJECT,
            b"tls_object" | b"STT_TLS" => elf::STT_TLS,
            b"notype" | b"STT_NOTYPE" => elf::STT_NOTYPE,
            b"gnu_indirect_function" | b"STT_GNU_IFUNC" => elf::STT_GNU_IFUNC,
            b"gnu_unique_object" => {
                attributes.binding = Some(elf::STB_GNU_UNIQUE);
                elf::STT_OBJECT
            }
            other => return Err(Error::invalid(format_args!("`{}` is no type of symbol", shown(other)))),
        });
        Ok(())
    }

    fn symbol_size(&mut self, cursor: &mut Cursor<'_>) -> Result<()> {
        let symbol = self.symbol(cursor.expect_name()?);
        cursor.expect(",")?;
        self.symbols.list[symbol].size = Some((self.expression(cursor)?, self.origin));
        Ok(())
    }

    fn weak_reference(&mut self, cursor: &mut Cursor<'_>) -> Result<()> {
        let alias = self.symbol(cursor.expect_name()?);
        cursor.expect(",")?;
        let target = self.weak_symbol(cursor.expect_name()?);
        let value = self.node(Node::Symbol(target));
        self.define(alias, Meaning::Equal(value))
    }

    fn symbol_version(&mut self, cursor: &mut Cursor<'_>) -> Result<()> {
        let symbol = self.next_symbol(cursor)?;
        cursor.expect(",")?;
        let versioned = cursor.take_while(|byte| is_word_byte(byte) || byte == b'@');
        if !versioned.contains(&b'@') {
            return Err(Error::invalid("expected a name with a version, as in `name@VERSION`"));
        }
        symbol.attributes.versions.push(versioned.to_vec());
        Ok(())
    }

    fn common(&mut self, cursor: &mut Cursor<'_>, is_local: bool) -> Result<()> {
        let symbol = self.symbol(cursor.expect_name()?);
        cursor.expect(",")?;
        let size = self.constant(cursor)?;
        let natural = (size.clamp(1, 16) as u64).next_power_of_two() as i64;
        let align = if cursor.eat(",") { self.constant(cursor)?.max(1) } else { natural };
        if size < 0 || align.count_ones() != 1 || align > 1 << 30 {
            return Err(Error::invalid("expected a size, and an alignment that is a power of two up to 1 GiB"));
        }
        let entry = &mut self.symbols.list[symbol];
        (entry.size, entry.attributes.kind) = (Some((Expression::Constant(size), self.origin)), Some(elf::STT_OBJECT));
        if !is_local && entry.attributes.binding != Some(elf::STB_LOCAL) {
            return self.define(symbol, Meaning::Common(align as u64));
        }
        let zeros = self.sections.named(b".bss");
        self.within(zeros, |assembler| {
            assembler.align(align.ilog2().into(), None, u64::MAX)?;
            assembler.define(symbol, Meaning::Label(assembler.sections.position()))?;
            assembler.fill(Expression::Constant(size), &[0])
        })
    }

    fn build_attribute(&mut self, cursor: &mut Cursor<'_>) -> Result<()> {
        let tag = self.bounded(cursor, u32::MAX.into())? as u32;
        cursor.expect(",")?;
        let value = match cursor.peek() {
            Some(b'"') => StatedAttribute::Text(cursor.string()?),
            _ => StatedAttribute::Number(self.bounded(cursor, u32::MAX.into())? as u32),
        };
        self.result.attributes.push((tag, value));
        Ok(())
    }
}
