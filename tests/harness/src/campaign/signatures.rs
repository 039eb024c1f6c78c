//! Generates C functions with random signatures, which call across compilers in both directions.
//!
//! One file serves both sides: each defines every function under its own prefix and calls the other's. A file runs
//! once with gcc as the peer, where a signature on which gcc and `llc` disagree is void, and once with clang.

use fastrand::Rng;

use super::case::{Case, Peer};
use crate::toolchain::Target;
use crate::{Result, cache, in_repository};

pub const PER_FILE: usize = 50;

const INTEGERS: [&str; 9] =
    ["_Bool", "signed char", "unsigned char", "short", "unsigned short", "int", "unsigned", "long long", "void *"];
const FLOATS: [&str; 7] = ["float", "float", "double", "double", "long double", "_Complex float", "_Complex double"];
/// The types that a variadic call passes as others.
const PROMOTED: [&str; 6] = ["_Bool", "signed char", "unsigned char", "short", "unsigned short", "float"];

pub fn cases(seed: usize, target: &Target) -> Result<[Case; 2]> {
    let text = std::fs::read_to_string(in_repository("tests/cases/support/signatures.h"))?;
    let mut generator = Generator { rng: Rng::with_seed(seed as u64), target, text, types: 0 };
    (0..PER_FILE).for_each(|number| generator.signature(number));
    let list: String = (0..PER_FILE).map(|number| format!(" X({number})")).collect();
    generator.text += &format!("#define SIGNATURES(X){list}\nMAIN\n");

    let source = cache::store(
        cache::directory(&format!("signatures/{}", target.name))?.join(format!("{seed}.c")),
        &generator.text,
    )?;
    Ok([("gcc", false), ("clang", true)].map(|(name, by_clang)| Case {
        peer: Some(Peer { source: source.clone(), by_clang }),
        clang_flags: vec![["-O2", "-O1", "-O0"][seed % 3].to_owned()],
        void_marker: (!by_clang).then_some("disagree"),
        ..Case::new(format!("{seed}-{name}"), source.clone())
    }))
}

/// A C type, and the path and type of each scalar that a value of it holds.
struct Type {
    name: String,
    leaves: Vec<(String, &'static str)>,
}

struct Generator<'a> {
    rng: Rng,
    target: &'a Target,
    text: String,
    types: usize,
}

impl Generator<'_> {
    fn below(&mut self, bound: usize) -> usize {
        self.rng.usize(..bound)
    }

    /// `floats` of ten scalars are floating-point.
    fn scalar(&mut self, floats: usize) -> &'static str {
        if self.below(10) < floats {
            FLOATS[self.below(FLOATS.len())]
        } else if self.target.widest_integer >= 128 && self.below(12) == 0 {
            "__int128"
        } else {
            INTEGERS[self.below(INTEGERS.len())]
        }
    }

    /// A scalar, or an aggregate at most `depth` deep. With `only`, all its scalars are of that type.
    fn any_type(&mut self, depth: u32, floats: usize, only: Option<&'static str>) -> Type {
        if depth == 0 || self.below(5) < 3 {
            let name = only.unwrap_or_else(|| self.scalar(floats));
            return Type { name: name.to_owned(), leaves: vec![(String::new(), name)] };
        }
        let only = only.or(["float", "double"].get(self.below(7)).copied());
        let (is_union, mut members, mut leaves) = (self.below(6) == 0, String::new(), Vec::new());
        for index in 0..1 + self.below(2) + self.below(3) {
            let member = self.any_type(depth - 1, floats, only);
            let length = (self.below(6) == 0).then(|| 1 + self.below(4));
            let alignment =
                if self.below(20) == 0 { format!(" ALIGNED({})", 8 << self.below(3)) } else { String::new() };
            let suffix = |length: Option<usize>| length.map_or(String::new(), |length| format!("[{length}]"));
            members += &format!(" {} m{index}{}{alignment};", member.name, suffix(length));
            // A union holds its member with the most scalars.
            let elements = (0..length.unwrap_or(1)).map(|element| suffix(length.and(Some(element))));
            let held = elements.flat_map(|element| {
                member.leaves.iter().map(move |(path, leaf)| (format!(".m{index}{element}{path}"), *leaf))
            });
            let held: Vec<_> = held.collect();
            if !is_union {
                leaves.extend(held);
            } else if held.len() > leaves.len() {
                leaves = held;
            }
        }
        self.types += 1;
        let name = format!("{} t{}", if is_union { "union" } else { "struct" }, self.types);
        let packed = if self.below(15) == 0 { " PACKED" } else { "" };
        self.text += &format!("{name} {{{members} }}{packed};\n");
        Type { name, leaves }
    }

    /// Statements that give `variable` a random value, and statements that check for that value.
    fn value(&mut self, variable: &str, of: &Type) -> (String, String) {
        let (mut set, mut check) = (String::new(), String::new());
        for (path, leaf) in &of.leaves {
            let (high, low) = (self.rng.u64(..), self.rng.u64(..));
            let real = |bits: u64| format!("{}.25", bits as i16);
            let value = match *leaf {
                "_Bool" => (low & 1).to_string(),
                "void *" => format!("(unsigned long){low}ULL"),
                "__int128" => format!("((unsigned __int128){high}ULL << 64 | {low}ULL)"),
                "_Complex float" | "_Complex double" => format!("({} + {}i)", real(high), real(low)),
                _ if FLOATS.contains(leaf) => real(low),
                _ => format!("{low}ULL"),
            };
            set += &format!(" {variable}{path} = ({leaf}){value};");
            check += &format!(" CHECK({variable}{path} == ({leaf}){value});");
        }
        (set, check)
    }

    fn signature(&mut self, number: usize) {
        let floats = [1, 4, 4, 9][self.below(4)];
        let count = self.below(8) + self.below(9);
        let fixed = if count > 0 && self.below(4) == 0 { 1 + self.below(count) } else { usize::MAX };
        let (mut parameters, mut arguments, mut caller, mut callee) =
            (Vec::new(), Vec::new(), String::new(), String::new());
        for index in 0..count {
            let mut of = self.any_type(2, floats, None);
            while index + 1 >= fixed && PROMOTED.contains(&of.name.as_str()) {
                of = self.any_type(2, floats, None);
            }
            let (variable, name) = (format!("a{index}"), &of.name);
            let (set, check) = self.value(&variable, &of);
            caller += &format!("  {name} {variable};{set}\n");
            if index < fixed {
                parameters.push(format!("{name} {variable}"));
            } else {
                callee += &format!("  {name} {variable} = va_arg(list, {name});\n");
            }
            callee += &format!(" {check}\n");
            if index + 1 == fixed {
                parameters.push("...".to_owned());
                callee += &format!("  va_list list; va_start(list, {variable});\n");
            }
            arguments.push(variable);
        }
        let result = self.any_type(2, floats, None);
        let ((set, check), name) = (self.value("r", &result), &result.name);
        let (parameters, arguments) =
            (if count == 0 { "void".to_owned() } else { parameters.join(", ") }, arguments.join(", "));
        let convention = self.rng.choice(self.target.c_conventions).filter(|_| self.below(3) == 0);
        let convention = convention.filter(|name| fixed == usize::MAX || name.starts_with("regparm"));
        let attribute = convention.map_or(String::new(), |name| format!("__attribute__(({name})) "));
        self.text += &format!(
            "{attribute}{name} OTHER(callee{number})({parameters});\n\
             {attribute}{name} SELF(callee{number})({parameters}) {{\n{callee}  {name} r;{set}\n  return r;\n}}\n\
             void SELF(caller{number})(void) {{\n{caller}  \
             {name} r = OTHER(callee{number})({arguments});\n {check}\n}}\n"
        );
    }
}
