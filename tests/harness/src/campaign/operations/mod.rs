//! Generates a module for each scalar type, with every operation on it in each form of operand.
//!
//! `tests/cases/support/operations.c` calls the functions with edge values. An operation is a template of IR lines
//! parted by `;`: `$T` is the type, `$a`, `$b` and `$c` the operands, and `#` makes a name unique. A line
//! `out TYPE VALUE` records a result. No template gives poison or undefined behaviour for any operand.

mod floats;
mod integers;

use std::collections::BTreeSet;

use super::case::{Case, Peer};
use crate::toolchain::Target;
use crate::{Result, cache, in_repository};

/// The bytes that the driver has for each operand and result.
const SLOT_BYTES: usize = 32;

pub fn cases(target: &Target) -> Result<Vec<Case>> {
    let integers = integers::WIDTHS.into_iter().map(|bits| integers::module(bits, target));
    let modules = integers.chain(target.float_types.iter().map(|name| floats::module(name, target)));
    let directory = cache::directory(&format!("operations/{}", target.name))?;
    let peer = Peer { source: in_repository("tests/cases/support/operations.c"), by_clang: false };
    let cases = modules.map(|module| {
        let source = cache::store(directory.join(format!("{}.ll", module.scalar)), &module.text())?;
        Ok(Case { peer: Some(peer.clone()), oracle_level: "-O0", ..Case::new(module.scalar, source) })
    });
    cases.collect()
}

/// The width of an integer type; `None` for a floating-point type.
fn integer_bits(scalar: &str) -> Option<u32> {
    scalar.strip_prefix('i')?.parse().ok()
}

/// The type in which a value lies in a slot.
fn stored_as(scalar: &str) -> String {
    integer_bits(scalar).map_or(scalar.to_owned(), |bits| format!("i{}", bits.next_power_of_two().max(8)))
}

struct Module {
    scalar: String,
    bits: u32,
    names: Vec<String>,
    definitions: String,
    declarations: BTreeSet<String>,
}

impl Module {
    fn new(scalar: String, bits: u32) -> Self {
        Self { scalar, bits, names: Vec::new(), definitions: String::new(), declarations: BTreeSet::new() }
    }

    /// Adds `template` twice: on operands straight from memory, and on operands that arrive as arguments.
    fn add(&mut self, name: &str, template: &str) {
        self.add_function(name, &[template.to_owned()]);
        let body = self.body(&[template.to_owned()]);
        let signature = format!("@test.{name}.inner($T %a, $T %b, $T %c, ptr %out)");
        self.definitions += &format!("define internal i32 {signature} noinline {{\n{body}}}\n");
        self.define(&format!("{name}.arguments"), &format!("  %count = call i32 {signature}\n  ret i32 %count\n"));
    }

    /// Adds a function that applies each of `templates`.
    fn add_function(&mut self, name: &str, templates: &[String]) {
        let body = self.body(templates);
        self.define(name, &body);
    }

    /// An operand narrower than its slot's type is truncated, which leaves it with arbitrary upper bits.
    fn define(&mut self, name: &str, body: &str) {
        let stored = stored_as(&self.scalar);
        let loads = ["a", "b", "c"].map(|operand| match stored == self.scalar {
            true => format!("  %{operand} = load $T, ptr %at.{operand}\n"),
            false => format!(
                "  %whole.{operand} = load {stored}, ptr %at.{operand}\n  \
                 %{operand} = trunc {stored} %whole.{operand} to $T\n"
            ),
        });
        self.definitions += &format!(
            "define i32 @test.{name}(ptr %at.a, ptr %at.b, ptr %at.c, ptr %out) {{\n{}{body}}}\n",
            loads.concat()
        );
        self.names.push(name.to_owned());
    }

    fn body(&mut self, templates: &[String]) -> String {
        let (mut body, mut slots) = (String::new(), 0);
        for (index, template) in templates.iter().enumerate() {
            let text = template.replace('#', &format!(".{index}")).replace("$T", &self.scalar).replace('$', "%");
            for line in text.split(';').map(str::trim) {
                self.declarations.extend(declaration(line));
                body += &match line.strip_prefix("out ").and_then(|result| result.split_once(' ')) {
                    Some((scalar, value)) => record(scalar, value, &mut slots),
                    None => format!("  {line}\n"),
                };
            }
        }
        body + &format!("  ret i32 {slots}\n")
    }

    fn text(&self) -> String {
        let mut text = self.definitions.replace("$T", &self.scalar);
        text.extend(self.declarations.iter().map(String::as_str));
        let mut entries = String::new();
        for name in &self.names {
            text += &format!("@name.{name} = private constant [{} x i8] c\"{name}\\00\"\n", name.len() + 1);
            entries += &format!("  [2 x ptr] [ptr @name.{name}, ptr @test.{name}],\n");
        }
        let (count, are_floats) = (self.names.len() + 1, u8::from(integer_bits(&self.scalar).is_none()));
        text += &format!("@operations = constant [{count} x [2 x ptr]] [\n{entries}  [2 x ptr] zeroinitializer]\n");
        text + &format!(
            "@operand_bits = constant i32 {}\n@operands_are_floats = constant i32 {are_floats}\n",
            self.bits
        )
    }
}

/// Stores a result in the next slot. A NaN's bits are not specified, so it is stored as a flag and a zero.
fn record(scalar: &str, value: &str, slots: &mut usize) -> String {
    let (stored, name) = (stored_as(scalar), format!("%result{slots}"));
    let (mut text, mut value) = (String::new(), value);
    if integer_bits(scalar).is_none() {
        text += &format!("  {name}.nan = fcmp uno {scalar} {value}, {value}\n");
        text += &format!("  {name}.number = select i1 {name}.nan, {scalar} zeroinitializer, {scalar} {value}\n");
        text += &record("i1", &format!("{name}.nan"), slots);
        return text + &store(scalar, &format!("{name}.number"), slots);
    }
    if stored != scalar {
        text += &format!("  {name} = zext {scalar} {value} to {stored}\n");
        value = &name;
    }
    text + &store(&stored, value, slots)
}

fn store(scalar: &str, value: &str, slots: &mut usize) -> String {
    let offset = *slots * SLOT_BYTES;
    *slots += 1;
    format!("  %slot{offset} = getelementptr i8, ptr %out, i32 {offset}\n  store {scalar} {value}, ptr %slot{offset}\n")
}

/// The declaration of the intrinsic that `line` calls, if it calls one.
fn declaration(line: &str) -> Option<String> {
    let (head, arguments) = line.split_once("call ")?.1.split_once('(').filter(|(head, _)| head.contains("@llvm."))?;
    let types: Vec<_> = arguments.split(", ").filter_map(|argument| argument.split(' ').next()).collect();
    Some(format!("declare {head}({})\n", types.join(", ")))
}

/// The template that records one instruction's result.
fn result(scalar: &str, instruction: &str) -> String {
    format!("%r# = {instruction}; out {scalar} %r#")
}

/// A comparison as a value, under a select and under a branch, each with its own instruction to fold.
fn comparison(compare: &str) -> String {
    format!(
        "%v# = {compare} $T $a, $b; out i1 %v#; %w# = {compare} $T $a, $b; %m# = sext i1 %w# to i32; out i32 %m#;\
         %s# = {compare} $T $a, $b; %r# = select i1 %s#, $T $c, $T $a; out $T %r#;\
         %t# = {compare} $T $a, $b; br i1 %t#, label %then#, label %join#; then#:; out i8 1; br label %join#; join#:"
    )
}
