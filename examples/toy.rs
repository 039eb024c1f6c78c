//! A small language with a JIT. It compiles as it parses, one function at a time.
//!
//! ```sh
//! cargo run --example toy [FILE]
//! ```
//!
//! A program is a list of definitions and of expressions, whose values are printed. Every value is a 64-bit integer.
//! Defining a function again replaces it, also for those that already call it.

use std::collections::HashMap;
use std::error::Error;
use std::iter::Peekable;

use frazil::{FunctionBuilder, Jit, Linkage, Module, Predicate, Signature, Target, Type, Value, Variable};

pub const SAMPLE: &str = "
    fn fibonacci(n) { if n < 2 { n } else { fibonacci(n - 1) + fibonacci(n - 2) } }
    fibonacci(30)

    fn collatz(n) {
        steps = 0;
        while 1 < n {
            n = if n % 2 < 1 { n / 2 } else { 3 * n + 1 };
            steps = steps + 1
        };
        steps
    }
    collatz(27)

    fn factor() { 2 }
    fn scaled(n) { factor() * n }
    scaled(21)
    fn factor() { show(3) }
    scaled(21)
";

type Result<T> = std::result::Result<T, Box<dyn Error>>;
type Tokens<'a> = Peekable<std::vec::IntoIter<&'a str>>;

/// The binary operators, the loosest first.
const OPERATORS: [&[&str]; 3] = [&["<"], &["+", "-"], &["*", "/", "%"]];

/// Words, numbers and single signs.
fn tokens(mut source: &str) -> Tokens<'_> {
    let mut tokens = Vec::new();
    while let Some(first) = source.trim_start().chars().next() {
        source = source.trim_start();
        let end = source.find(|c: char| !c.is_alphanumeric()).unwrap_or(source.len()).max(first.len_utf8());
        tokens.push(&source[..end]);
        source = &source[end..];
    }
    tokens.into_iter().peekable()
}

fn expect(tokens: &mut Tokens<'_>, sign: &str) -> Result<()> {
    tokens.next_if_eq(&sign).map(drop).ok_or_else(|| format!("expected `{sign}`").into())
}

fn signature(params: usize) -> Signature {
    Signature::new(&vec![Type::I64; params], &[Type::I64])
}

struct Compiler<'a, 'b> {
    tokens: &'b mut Tokens<'a>,
    f: FunctionBuilder<'b>,
    variables: HashMap<&'a str, Variable>,
}

impl<'a> Compiler<'a, '_> {
    fn block(&mut self) -> Result<Value> {
        expect(self.tokens, "{")?;
        let mut value = self.expression(0)?;
        while self.tokens.next_if_eq(&";").is_some() {
            value = self.expression(0)?;
        }
        expect(self.tokens, "}").map(|()| value)
    }

    fn expression(&mut self, level: usize) -> Result<Value> {
        let Some(operators) = OPERATORS.get(level) else { return self.operand() };
        let mut left = self.expression(level + 1)?;
        while let Some(operator) = self.tokens.next_if(|token| operators.contains(token)) {
            let (right, f) = (self.expression(level + 1)?, &mut self.f);
            left = match operator {
                "+" => f.add(left, right),
                "-" => f.sub(left, right),
                "*" => f.mul(left, right),
                "/" => f.sdiv(left, right),
                "%" => f.srem(left, right),
                _ => f.icmp(Predicate::Slt, left, right),
            };
            left = f.zext(Type::I64, left);
        }
        Ok(left)
    }

    fn operand(&mut self) -> Result<Value> {
        match self.tokens.next().unwrap_or_default() {
            "(" => self.expression(0).and_then(|value| expect(self.tokens, ")").map(|()| value)),
            "if" => self.conditional(),
            "while" => self.repetition(),
            name if name.starts_with(char::is_alphabetic) => self.named(name),
            other => Ok(self.f.int(Type::I64, other.parse().map_err(|_| format!("expected a number, not `{other}`"))?)),
        }
    }

    /// Compiles a condition, and begins the block for when it holds. Gives the other.
    fn test(&mut self) -> Result<frazil::Block> {
        let (condition, then, otherwise) = (self.expression(0)?, self.f.block(), self.f.block());
        let holds = self.f.icmp(Predicate::Ne, condition, 0);
        self.f.branch(holds, then, otherwise);
        self.f.switch_to(then);
        Ok(otherwise)
    }

    fn conditional(&mut self) -> Result<Value> {
        let (otherwise, join, result) = (self.test()?, self.f.block(), self.f.variable(Type::I64));
        for next in [otherwise, join] {
            let value = self.block()?;
            self.f.set(result, value);
            self.f.jump(join);
            self.f.switch_to(next);
            if next == otherwise {
                expect(self.tokens, "else")?;
            }
        }
        Ok(self.f.get(result))
    }

    fn repetition(&mut self) -> Result<Value> {
        let start = self.f.block();
        self.f.jump(start);
        self.f.switch_to(start);
        let exit = self.test()?;
        self.block()?;
        self.f.jump(start);
        self.f.switch_to(exit);
        Ok(self.f.int(Type::I64, 0))
    }

    /// An assignment, a call or a variable.
    fn named(&mut self, name: &'a str) -> Result<Value> {
        if self.tokens.next_if_eq(&"=").is_some() {
            return self.expression(0).inspect(|&value| self.assign(name, value));
        }
        if self.tokens.next_if_eq(&"(").is_none() {
            return Ok(self.f.get(*self.variables.get(name).ok_or_else(|| format!("`{name}` has no value"))?));
        }
        let mut arguments = Vec::new();
        while self.tokens.next_if_eq(&")").is_none() {
            arguments.push(self.expression(0)?);
            self.tokens.next_if_eq(&",");
        }
        let callee = self.f.module().declare_function(name, &signature(arguments.len()), Linkage::Import)?;
        Ok(self.f.call(callee, &arguments))
    }

    fn assign(&mut self, name: &'a str, value: Value) {
        let variable = *self.variables.entry(name).or_insert_with(|| self.f.variable(Type::I64));
        self.f.set(variable, value);
    }
}

/// Compiles a definition, or else an expression as a function named `result`.
fn compile(target: &Target, tokens: &mut Tokens<'_>, is_definition: bool) -> Result<Module> {
    let (mut module, mut name, mut params) = (Module::new(target), "result", Vec::new());
    if is_definition {
        name = tokens.next().unwrap_or_default();
        expect(tokens, "(")?;
        params.extend(tokens.take_while(|&token| token != ")").filter(|&token| token != ","));
    }
    let function = module.declare_function(name, &signature(params.len()), Linkage::Replaceable)?;
    let mut compiler = Compiler { tokens, f: module.define_function(function)?, variables: HashMap::new() };
    for (index, name) in params.into_iter().enumerate() {
        let value = compiler.f.param(index);
        compiler.assign(name, value);
    }
    let result = if is_definition { compiler.block() } else { compiler.expression(0) }?;
    compiler.f.ret(&[result]);
    compiler.f.finish()?;
    Ok(module)
}

extern "C" fn show(number: i64) -> i64 {
    println!("showing {number}");
    number
}

/// Runs a program, and gives the values of its expressions.
pub fn run(source: &str) -> Result<Vec<i64>> {
    let mut settings = frazil::JitSettings::default();
    settings.hide_process_symbols = true;
    let (target, jit, mut tokens, mut values) =
        (Target::host()?, Jit::with_settings(settings), tokens(source), Vec::new());
    jit.define_function("show", show as extern "C" fn(i64) -> i64)?;
    while tokens.peek().is_some() {
        let is_definition = tokens.next_if_eq(&"fn").is_some();
        let old = jit.replace(&compile(&target, &mut tokens, is_definition)?)?;
        // SAFETY: none of the program is running.
        unsafe { old.free() };
        if !is_definition {
            // SAFETY: the language touches no memory, and the function lasts until the next expression.
            values.push(unsafe { jit.function::<extern "C" fn() -> i64>("result") }?());
        }
    }
    Ok(values)
}

fn main() -> std::process::ExitCode {
    let source = std::env::args_os().nth(1).map_or_else(|| Ok(SAMPLE.into()), std::fs::read_to_string);
    match source.map_err(Into::into).and_then(|source| run(&source)) {
        Ok(values) => values.iter().for_each(|value| println!("{value}")),
        Err(error) => {
            eprintln!("error: {error}");
            return std::process::ExitCode::FAILURE;
        }
    }
    std::process::ExitCode::SUCCESS
}
