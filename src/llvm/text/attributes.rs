//! The grammar of attributes. Only its name tells an attribute from the keyword that follows a list of them.

use std::sync::LazyLock;

use rustc_hash::FxHashSet;

use super::lexer::{Kind, Lexer};
use super::{Host, Parser};
use crate::error::Result;
use crate::llvm::attributes::{Argument, FunctionAttributes, ParamAttributes};
use crate::llvm::opcodes::convention_number;

/// The attributes of LLVM 15 to 22, but for `align`, which only a parameter has as an attribute.
const NAMES: &str = "
    alignstack allocalign allockind allocptr allocsize alwaysinline argmemonly builtin byref byval captures cold
    convergent coro_elide_safe coro_only_destroy_when_complete dead_on_return dead_on_unwind dereferenceable
    dereferenceable_or_null disable_sanitizer_instrumentation elementtype fn_ret_thunk_extern hot hybrid_patchable
    immarg inaccessiblemem_or_argmemonly inaccessiblememonly inalloca initializes inlinehint inreg jumptable memory
    minsize mustprogress naked nest noalias nobuiltin nocallback nocapture nocf_check nocreateundeforpoison
    nodivergencesource noduplicate noext nofpclass nofree noimplicitfloat noinline nomerge nonlazybind nonnull
    noprofile norecurse noredzone noreturn nosanitize_bounds nosanitize_coverage nosync noundef nounwind
    null_pointer_is_valid optdebug optforfuzzing optnone optsize preallocated presplitcoroutine range readnone
    readonly returned returns_twice safestack sanitize_address sanitize_alloc_token sanitize_hwaddress
    sanitize_memory sanitize_memtag sanitize_numerical_stability sanitize_realtime sanitize_realtime_blocking
    sanitize_thread sanitize_type shadowcallstack signext skipprofile speculatable speculative_load_hardening sret
    ssp sspreq sspstrong strictfp swiftasync swifterror swiftself uwtable vscale_range willreturn writable
    writeonly zeroext
";

fn is_attribute(word: &[u8]) -> bool {
    static SET: LazyLock<FxHashSet<&[u8]>> = LazyLock::new(|| NAMES.split_whitespace().map(str::as_bytes).collect());
    !word.is_empty() && SET.contains(word)
}

/// The number of an alignment, in any of its three spellings.
fn number(lexer: &mut Lexer<'_>) -> Result<Argument<'static>> {
    let is_enclosed = !lexer.eat(b'=') && lexer.eat(b'(');
    let number = lexer.unsigned()?;
    if is_enclosed {
        lexer.expect(b')')?;
    }
    Ok(Argument::Number(number))
}

/// Parses one attribute of a function, if one comes next.
pub fn function_attribute(lexer: &mut Lexer<'_>, attributes: &mut FunctionAttributes) -> Result<bool> {
    if lexer.token.kind == Kind::String {
        let key = lexer.string()?;
        let value = if lexer.eat(b'=') { lexer.string()? } else { Default::default() };
        attributes.apply(&key, Argument::Text(&value));
        return Ok(true);
    }
    let name = lexer.word();
    if !lexer.eat_if(is_attribute(name)) {
        return Ok(false);
    }
    let argument =
        if name == b"alignstack" { number(lexer)? } else { lexer.skip_arguments().map(|()| Argument::None)? };
    attributes.apply(name, argument);
    Ok(true)
}

impl<'a, H: Host<'a>> Parser<'a, '_, H> {
    /// Attributes and groups of them. As in LLVM, a group that is not defined is empty.
    pub fn function_attributes(&mut self, attributes: &mut FunctionAttributes) -> Result<()> {
        loop {
            if self.lexer.token.kind == Kind::Hash && self.lexer.token.text.first().is_some_and(u8::is_ascii_digit) {
                if let Some(group) = self.outline.attribute_groups.get(&self.lexer.next().name()) {
                    attributes.merge(group);
                }
            } else if !function_attribute(&mut self.lexer, attributes)? {
                return Ok(());
            }
        }
    }

    pub fn param_attributes(&mut self) -> Result<ParamAttributes> {
        let mut attributes = ParamAttributes::default();
        loop {
            if self.lexer.token.kind == Kind::String {
                function_attribute(&mut self.lexer, &mut FunctionAttributes::default())?;
                continue;
            }
            let name = self.lexer.word();
            if !self.lexer.eat_if(name == b"align" || is_attribute(name)) {
                return Ok(attributes);
            }
            let argument = match name {
                b"align" | b"alignstack" => number(&mut self.lexer)?,
                b"byval" if self.lexer.eat(b'(') => {
                    let ty = self.ty()?;
                    self.lexer.expect(b')').map(|()| Argument::Type(ty))?
                }
                _ => self.lexer.skip_arguments().map(|()| Argument::None)?,
            };
            attributes.apply(name, argument)?;
        }
    }

    /// A calling convention's number. That of C is 0.
    pub fn convention(&mut self) -> Result<u64> {
        match self.lexer.word() {
            b"cc" => {
                self.lexer.advance();
                self.lexer.unsigned()
            }
            [b'c', b'c', digits @ ..] if digits != b"c" => {
                self.lexer.keyword("a calling convention", |_| super::lexer::decimal(digits))
            }
            [.., b'c', b'c'] => self.lexer.keyword("a calling convention that Frazil knows", convention_number),
            _ => Ok(0),
        }
    }
}
