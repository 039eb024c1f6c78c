//! Generates IR functions with signatures that C does not have, which call across compilers in both directions.
//!
//! Two files differ only in their prefixes: each defines every function under its own and calls the other's. LLVM
//! compiles the peer. A signature on which LLVM disagrees with itself is void.

use fastrand::Rng;

use super::case::{Case, Peer};
use super::random::Type;
use crate::toolchain::Target;
use crate::{Result, cache};

pub const PER_FILE: usize = 50;

/// Prints a line for each signature, and says whether a value arrived changed.
const MAIN: &str = r#"@changed = global i1 false
@line = constant [7 x i8] c"%s %s\0A\00"
@agree = constant [3 x i8] c"ok\00"
@disagree = constant [9 x i8] c"disagree\00"
declare i32 @printf(ptr, ...)

define void @try(ptr %signature, ptr %caller) {
  store i1 false, ptr @changed
  call void %caller()
  %changed = load i1, ptr @changed
  %verdict = select i1 %changed, ptr @disagree, ptr @agree
  call i32 (ptr, ...) @printf(ptr @line, ptr %signature, ptr %verdict)
  ret void
}
"#;

const GROWTH: &str = "  %count = load volatile i1, ptr @changed
  %room = alloca i8, i1 %count
  call void asm sideeffect \"\", \"r\"(ptr %room)\n";

pub fn case(seed: usize, target: &Target) -> Result<Case> {
    let rng = &mut Rng::with_seed(seed as u64);
    let features = target.passing_features[seed % target.passing_features.len()];
    let mut functions = format!("attributes #0 = {{ \"target-features\"=\"{features}\" }}\n");
    let (mut own, mut tries) = (MAIN.to_owned(), String::new());
    for number in 0..PER_FILE {
        let signature = Signature::any(rng, target, features);
        functions += &signature.functions(rng, number);
        let signature = signature.declaration("", |_| String::new());
        own += &format!("@signature{number} = constant [{} x i8] c\"{signature}\\00\"\n", signature.len() + 1);
        own += &format!("declare void @peer.caller{number}()\n");
        for side in ["own", "peer"] {
            tries += &format!("  call void @try(ptr @signature{number}, ptr @{side}.caller{number})\n");
        }
    }
    let side = |this, other| functions.replace("SELF", this).replace("OTHER", other);
    own += &format!("{}define i32 @main() {{\n{tries}  ret i32 0\n}}\n", side("own", "peer"));
    let peer = format!("@changed = external global i1\n{}", side("peer", "own"));

    let directory = cache::directory(&format!("passing/{}", target.name))?;
    let peer = Peer { source: cache::store(directory.join(format!("{seed}.peer.ll")), &peer)?, by_clang: true };
    let source = cache::store(directory.join(format!("{seed}.ll")), &own)?;
    Ok(Case { peer: Some(peer), void_marker: Some("disagree"), ..Case::new(seed.to_string(), source) })
}

struct Signature {
    convention: &'static str,
    result: Type,
    /// Each with its attribute, if any.
    params: Vec<(Type, &'static str)>,
    is_variadic: bool,
}

impl Signature {
    fn any(rng: &mut Rng, target: &Target, features: &str) -> Self {
        let mut types: Vec<_> =
            (0..rng.usize(..4).min(1) * rng.usize(1..9)).map(|_| any_type(rng, target, 2)).collect();
        // Frazil refuses these, and `llc` runs out of memory on some.
        types.retain(|ty| features != "-neon" || !ty.is_unlike_vectors());
        let attribute = |rng: &mut Rng, ty: &Type| match ty {
            Type::Integer(..32) => ["", " signext", " zeroext", " inreg"][rng.usize(..4)],
            Type::Integer(..=64) | Type::Float(..=64) => ["", "", " inreg"][rng.usize(..3)],
            _ => "",
        };
        let params: Vec<_> = types.iter().map(|ty| (ty.clone(), attribute(rng, ty))).collect();
        let convention = rng.choice(target.conventions).filter(|_| rng.bool()).map_or("ccc", |name| name);
        let is_variadic = convention == "ccc" && !params.is_empty() && rng.u8(..3) == 0;
        Self { convention, result: any_type(rng, target, 2), params, is_variadic }
    }

    fn param_list(&self, mut value: impl FnMut(usize) -> String) -> String {
        let params =
            self.params.iter().enumerate().map(|(index, (ty, attribute))| format!("{ty}{attribute}{}", value(index)));
        Vec::from_iter(params).join(", ")
    }

    fn declaration(&self, name: &str, value: impl FnMut(usize) -> String) -> String {
        let rest = if self.is_variadic { ", ..." } else { "" };
        format!("{} {} {name}({}{rest})", self.convention, self.result, self.param_list(value))
    }

    /// A callee that checks its arguments, and a caller of the other side's that checks the result.
    fn functions(&self, rng: &mut Rng, number: usize) -> String {
        let Self { convention, result, params, is_variadic } = self;
        let (values, returned) =
            (Vec::from_iter(params.iter().map(|param| param.0.any_constant(rng))), result.any_constant(rng));
        let name = |index| format!(" %p{index}");
        let checks: String =
            (0..params.len()).map(|index| check(&name(index), &values[index], &params[index].0)).collect();
        let [own, other] = ["SELF", "OTHER"].map(|side| self.declaration(&format!("@{side}.callee{number}"), name));
        let types: String = params.iter().map(|param| format!("{}, ", param.0)).collect();
        let callee = if *is_variadic { format!("{result} ({types}...)") } else { result.to_string() };
        // `llc` may lose track of what a callee frees. A frame that has grown is left by its frame pointer.
        let growth = if convention.starts_with("x86_") { GROWTH } else { "" };
        format!(
            "declare {other}\ndefine {own} #0 {{\n{checks}  ret {result} {returned}\n}}\n\
             define void @SELF.caller{number}() #0 {{\n{growth}  %r = call {convention} {callee} @OTHER.callee{number}({})\n{}  ret void\n}}\n",
            self.param_list(|index| format!(" {}", values[index])),
            check("%r", &returned, result)
        )
    }
}

/// Aggregates are frequent, and many hold only one type, as those do that conventions keep together.
fn any_type(rng: &mut Rng, target: &Target, depth: u32) -> Type {
    match rng.u8(..if depth == 0 { 5 } else { 10 }) {
        0 => Type::Float([32, 64][rng.usize(..2)]),
        1..5 => std::iter::repeat_with(|| Type::any(rng, target, 0)).find(Type::crosses_calls).expect("endless"),
        5 | 6 => Type::Array(rng.u32(1..6), any_type(rng, target, depth - 1).into()),
        7 => Type::Structure(vec![any_type(rng, target, 0); rng.usize(1..6)]),
        _ => Type::Structure((0..rng.u8(1..5)).map(|_| any_type(rng, target, depth - 1)).collect()),
    }
}

/// Instructions that set `@changed` unless the value called `name` has the bits of `expected`.
fn check(name: &str, expected: &str, ty: &Type) -> String {
    if ty.bits() == 0 {
        let member = |(index, member)| {
            let (found, wanted) = (format!("{name}.{index}"), format!("{name}.{index}.expected"));
            let extract = |to, from| format!("  {to} = extractvalue {ty} {from}, {index}\n");
            extract(&found, name) + &extract(&wanted, expected) + &check(&found, &wanted, member)
        };
        return ty.members().iter().enumerate().map(member).collect();
    }
    let bits = ty.with_lane(Type::Integer(ty.lane().bits()));
    let (flags, all_flags) = (ty.with_lane(Type::Integer(1)), Type::Integer(ty.lanes().unwrap_or(1)));
    format!(
        "  {name}.bits = bitcast {ty} {name} to {bits}
  {name}.wanted = bitcast {ty} {expected} to {bits}
  {name}.flags = icmp ne {bits} {name}.bits, {name}.wanted
  {name}.all = bitcast {flags} {name}.flags to {all_flags}
  {name}.differs = icmp ne {all_flags} {name}.all, 0
  {name}.before = load i1, ptr @changed
  {name}.after = or i1 {name}.before, {name}.differs
  store i1 {name}.after, ptr @changed\n"
    )
}
