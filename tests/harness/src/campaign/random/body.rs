//! The function being written: the values that its next instruction may use, and the hash that makes them count.

use fastrand::Rng;

use super::types::{Type, pick};

/// A name or a constant, with its type. It prints as an operand.
#[derive(Clone)]
pub struct Value {
    pub ty: Type,
    pub text: String,
}

impl std::fmt::Display for Value {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(out, "{} {}", self.ty, self.text)
    }
}

#[derive(Clone)]
pub struct Signature {
    pub name: String,
    pub convention: &'static str,
    /// Each parameter's type and attribute.
    pub params: Vec<(Type, &'static str)>,
    pub result: Type,
}

pub struct Body {
    pub rng: Rng,
    /// The few types that the function prefers, so that its instructions feed each other.
    pub palette: Vec<Type>,
    pub callees: Vec<Signature>,
    /// The lines of the current block.
    pub lines: String,
    /// The lines that open the entry block.
    pub allocas: String,
    /// The values that dominate the next instruction.
    pub available: Vec<Value>,
    /// Those of the current block that nothing has used.
    pub unused: Vec<Value>,
    pub hash: Value,
    /// The number in the last name.
    pub names: usize,
}

impl Body {
    pub fn new(mut rng: Rng, palette: Vec<Type>, callees: Vec<Signature>) -> Self {
        let hash = Value { ty: Type::Integer(pick(&mut rng, &[32, 32, 64])), text: "1".into() };
        let (lines, allocas, available, unused) = Default::default();
        Self { rng, palette, callees, lines, allocas, available, unused, hash, names: 0 }
    }

    pub fn name(&mut self, ty: &Type) -> Value {
        self.names += 1;
        Value { ty: ty.clone(), text: format!("%v{}", self.names) }
    }

    pub fn line(&mut self, instruction: String) {
        self.lines += &format!("  {instruction}\n");
    }

    /// Adds an instruction whose result only its maker uses.
    pub fn step(&mut self, ty: &Type, instruction: String) -> Value {
        let value = self.name(ty);
        self.line(format!("{} = {instruction}", value.text));
        value
    }

    /// Lets later instructions use a value.
    pub fn offer(&mut self, value: Value) {
        self.unused.push(value.clone());
        self.available.push(value);
    }

    pub fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        pick(&mut self.rng, choices)
    }

    pub fn constant(&mut self, ty: &Type) -> Value {
        Value { ty: ty.clone(), text: ty.any_constant(&mut self.rng) }
    }

    /// Any available value that passes the test, and by preference the latest that is unused.
    pub fn find(&mut self, test: impl Fn(&Type) -> bool) -> Option<Value> {
        if let Some(index) = self.unused.iter().rposition(|value| test(&value.ty)).filter(|_| self.rng.u8(..4) != 0) {
            return Some(self.unused.remove(index));
        }
        self.rng.choice(Vec::from_iter(self.available.iter().filter(|value| test(&value.ty)))).cloned()
    }

    pub fn operand(&mut self, ty: &Type) -> Value {
        let found = if self.rng.u8(..6) == 0 { None } else { self.find(|other| other == ty) };
        found.unwrap_or_else(
            || if ty.bits() == 0 || self.rng.u8(..3) == 0 { self.constant(ty) } else { self.derived(ty) },
        )
    }

    /// A number or vector that depends on what has been computed so far.
    fn derived(&mut self, ty: &Type) -> Value {
        if *ty == Type::Integer(1) {
            return self.comparison();
        }
        let source = self.find(|other| matches!(other, Type::Integer(2..))).unwrap_or_else(|| self.hash.clone());
        let lane = self.convert(source, ty.lane());
        let Some(lanes) = ty.lanes() else { return lane };
        let (others, index) = (self.constant(ty), self.rng.u32(..lanes));
        self.step(ty, format!("insertelement {others}, {lane}, i32 {index}"))
    }

    pub fn binary(&mut self, operator: &str, a: &Value, b: &str) -> Value {
        let ty = if operator.contains("cmp") { a.ty.with_lane(Type::Integer(1)) } else { a.ty.clone() };
        self.step(&ty, format!("{operator} {a}, {b}"))
    }

    pub fn select(&mut self, condition: &Value, a: &Value, b: &str) -> Value {
        self.step(&a.ty, format!("select {condition}, {a}, {} {b}", a.ty))
    }

    pub fn cast(&mut self, operator: &str, a: Value, to: &Type) -> Value {
        if a.ty == *to { a } else { self.step(to, format!("{operator} {a} to {to}")) }
    }

    /// Calls an intrinsic whose name ends in the type of its first argument.
    pub fn intrinsic(&mut self, result: &Type, name: &str, arguments: &[&Value]) -> Value {
        let (suffix, arguments) = (arguments[0].ty.suffix(), Vec::from_iter(arguments.iter().map(|a| a.to_string())));
        self.step(result, format!("call {result} @llvm.{name}.{suffix}({})", arguments.join(", ")))
    }

    /// Which NaN an operation gives is left open, so a float goes through this before its bits are seen.
    pub fn without_nans(&mut self, a: Value) -> Value {
        if !a.ty.has_floats() {
            return a;
        }
        let is_number = self.binary("fcmp ord", &a, &a.text);
        self.select(&is_number, &a, "zeroinitializer")
    }

    /// Makes the hash depend on all of a value.
    pub fn mix(&mut self, value: Value) {
        for (index, member) in value.ty.members().iter().enumerate() {
            let member = self.step(member, format!("extractvalue {value}, {index}"));
            self.mix(member);
        }
        if value.ty == Type::Pointer {
            let byte = self.step(&Type::Integer(8), format!("load i8, {value}"));
            return self.mix(byte);
        }
        let (bits, value) = (value.ty.bits(), self.without_nans(value));
        if bits == 0 {
            return;
        }
        let (whole, hash_type) = (self.cast("bitcast", value, &Type::Integer(bits)), self.hash.ty.clone());
        for start in (0..bits).step_by(hash_type.bits() as usize) {
            let shifted = if start == 0 { whole.clone() } else { self.binary("lshr", &whole, &start.to_string()) };
            let piece = self.convert(shifted, &hash_type);
            let stirred = self.binary("mul", &self.hash.clone(), "-1640531535");
            self.hash = self.binary("xor", &stirred, &piece.text);
        }
    }

    /// Mixes most of the values that nothing has used. The rest may be dead.
    pub fn mix_unused(&mut self) {
        for value in std::mem::take(&mut self.unused) {
            if self.rng.u8(..8) != 0 {
                self.mix(value);
            }
        }
    }

    /// Adds the hash to the program's.
    pub fn publish_hash(&mut self) {
        let (word, hash) = (Type::Integer(64), self.hash.clone());
        let (before, hash) = (self.step(&word, "load i64, ptr @hash".into()), self.cast("zext", hash, &word));
        let stirred = self.binary("mul", &before, "3");
        let after = self.binary("add", &stirred, &hash.text);
        self.line(format!("store {after}, ptr @hash"));
    }
}
