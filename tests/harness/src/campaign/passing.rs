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

pub fn case(seed: usize, target: &Target) -> Result<Case> {
    let rng = &mut Rng::with_seed(seed as u64);
    let features = target.passing_features[seed % target.passing_features.len()];
    let mut functions = format!("attributes #0 = {{ \"target-features\"=\"{features}\" }}\n");
    let (mut own, mut tries) = (MAIN.to_owned(), String::new());
    for number in 0..PER_FILE {
        let result = any_type(rng, target, 2);
        let mut params: Vec<_> = (0..rng.usize(..2) * rng.usize(1..9)).map(|_| any_type(rng, target, 2)).collect();
        // Frazil refuses these, and `llc` runs out of memory on some.
        params.retain(|param| features != "-neon" || !param.is_unlike_vectors());
        let rest = if !params.is_empty() && rng.u8(..4) == 0 { ", ..." } else { "" };
        let signature = format!("{result} ({}{rest})", Vec::from_iter(params.iter().map(Type::to_string)).join(", "));
        functions += &pair(rng, number, &signature, &result, &params);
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

/// A callee that checks its arguments, and a caller of the other side's that checks the result.
fn pair(rng: &mut Rng, number: usize, signature: &str, result: &Type, params: &[Type]) -> String {
    let (mut declared, mut passed, mut callee) = (Vec::new(), Vec::new(), String::new());
    for (index, param) in params.iter().enumerate() {
        let (name, value) = (format!("%p{index}"), param.any_constant(rng));
        callee += &check(&name, &value, param);
        declared.push(format!("{param} {name}"));
        passed.push(format!("{param} {value}"));
    }
    declared.extend(signature.ends_with("...)").then(|| "...".to_owned()));
    let (declared, passed, returned) = (declared.join(", "), passed.join(", "), result.any_constant(rng));
    format!(
        "declare {result} @OTHER.callee{number}({declared})\n\
         define {result} @SELF.callee{number}({declared}) #0 {{\n{callee}  ret {result} {returned}\n}}\n\
         define void @SELF.caller{number}() #0 {{\n  %r = call {signature} @OTHER.callee{number}({passed})\n{}  ret void\n}}\n",
        check("%r", &returned, result)
    )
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
