use frazil::{FunctionBuilder, Jit, Linkage, Module, Operand, Predicate, Signature, Target, Type, Value};

use crate::Backend;
use crate::program::{Compiled, Operator, Program, Step, mix};

type Mix = extern "C" fn(i64, i64) -> i64;

pub struct Frazil {
    target: Target,
    jit: Jit,
    signatures: [Signature; 2],
}

fn apply(f: &mut FunctionBuilder<'_>, operator: Operator, a: Value, b: Operand) -> Value {
    match operator {
        Operator::Add => f.add(a, b),
        Operator::Sub => f.sub(a, b),
        Operator::Mul => f.mul(a, b),
        Operator::Xor => f.xor(a, b),
        Operator::And => f.and(a, b),
        Operator::Or => f.or(a, b),
        Operator::Shl => f.shl(a, b),
        Operator::Lshr => f.lshr(a, b),
    }
}

impl Backend for Frazil {
    fn new() -> Self {
        let jit = Jit::new();
        jit.define_function("mix", mix as Mix).unwrap();
        Self { target: Target::host().unwrap(), jit, signatures: [Signature::of::<Compiled>(), Signature::of::<Mix>()] }
    }

    fn compile(&mut self, name: &str, program: &Program) -> Compiled {
        let mut module = Module::new(&self.target);
        let function = module.declare_function(name, &self.signatures[0], Linkage::Export).unwrap();
        let mut f = module.define_function(function).unwrap();
        let variables: Vec<_> = (0..program.variables).map(|_| f.variable(Type::I64)).collect();
        let blocks: Vec<_> = (0..program.blocks).map(|_| f.block()).collect();
        let (memory, mut mix) = (f.param(0), None);
        let mut condition = memory;
        for index in 0..2 {
            let argument = f.param(index + 1);
            f.set(variables[index], argument);
        }
        for &step in &program.steps {
            let (to, value) = match step {
                Step::Binary(operator, to, a, b) => {
                    let (a, b) = (f.get(variables[a]), f.get(variables[b]));
                    (to, apply(&mut f, operator, a, b.into()))
                }
                Step::WithConstant(operator, to, a, b) => {
                    let a = f.get(variables[a]);
                    (to, apply(&mut f, operator, a, b.into()))
                }
                Step::Constant(to, number) => (to, f.int(Type::I64, number)),
                Step::Load(to, offset) => (to, f.load(Type::I64, memory, offset)),
                Step::Call(to, a, b) => {
                    let declare = || f.module().declare_function("mix", &self.signatures[1], Linkage::Import).unwrap();
                    let (mix, arguments) =
                        (*mix.get_or_insert_with(declare), [f.get(variables[a]), f.get(variables[b])]);
                    (to, f.call(mix, &arguments))
                }
                Step::Select(to, a, b) => {
                    let (a, b) = (f.get(variables[a]), f.get(variables[b]));
                    (to, f.select(condition, a, b))
                }
                Step::Store(from, offset) => {
                    let value = f.get(variables[from]);
                    f.store(memory, offset, value);
                    continue;
                }
                Step::Less(a, b) => {
                    let (a, b) = (f.get(variables[a]), f.get(variables[b]));
                    condition = f.icmp(Predicate::Slt, a, b);
                    continue;
                }
                Step::LessThanConstant(a, b) => {
                    let a = f.get(variables[a]);
                    condition = f.icmp(Predicate::Slt, a, b);
                    continue;
                }
                Step::Branch(then, otherwise, next) => {
                    f.branch(condition, blocks[then], blocks[otherwise]);
                    f.switch_to(blocks[next]);
                    continue;
                }
                Step::Jump(target, next) => {
                    f.jump(blocks[target]);
                    f.switch_to(blocks[next]);
                    continue;
                }
                Step::Return(from) => {
                    let value = f.get(variables[from]);
                    f.ret(&[value]);
                    continue;
                }
            };
            f.set(variables[to], value);
        }
        f.finish().unwrap();
        self.jit.add(&module).unwrap();
        // SAFETY: the function stays within its words, and is not called after the JIT is dropped.
        unsafe { self.jit.function(name) }.unwrap()
    }
}
