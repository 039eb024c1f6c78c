//! Cranelift as its users are advised to run it: without its verifier, with contexts that are used again, and with each
//! block sealed as soon as it can be.

use cranelift_codegen::Context;
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::I64;
use cranelift_codegen::ir::{AbiParam, InstBuilder, MemFlagsData, Signature, Value};
use cranelift_codegen::settings::{self, Configurable};
use cranelift_frontend::{FunctionBuilder, FunctionBuilderContext};
use cranelift_jit::{JITBuilder, JITModule};
use cranelift_module::{FuncId, Linkage, Module};

use crate::Backend;
use crate::program::{Compiled, Operator, Program, Step, mix};

pub struct Cranelift {
    module: JITModule,
    context: Context,
    builder: FunctionBuilderContext,
    signature: Signature,
    mix: FuncId,
}

fn apply(f: &mut FunctionBuilder<'_>, operator: Operator, a: Value, b: Value) -> Value {
    match operator {
        Operator::Add => f.ins().iadd(a, b),
        Operator::Sub => f.ins().isub(a, b),
        Operator::Mul => f.ins().imul(a, b),
        Operator::Xor => f.ins().bxor(a, b),
        Operator::And => f.ins().band(a, b),
        Operator::Or => f.ins().bor(a, b),
        Operator::Shl => f.ins().ishl(a, b),
        Operator::Lshr => f.ins().ushr(a, b),
    }
}

impl Cranelift {
    /// All but making the code executable.
    pub fn define(&mut self, name: &str, program: &Program) -> FuncId {
        let id = self.module.declare_function(name, Linkage::Export, &self.signature).unwrap();
        self.context.func.signature.clone_from(&self.signature);
        let mut f = FunctionBuilder::new(&mut self.context.func, &mut self.builder);
        let entry = f.create_block();
        f.append_block_params_for_function_params(entry);
        f.switch_to_block(entry);
        f.seal_block(entry);
        let variables: Vec<_> = (0..program.variables).map(|_| f.declare_var(I64)).collect();
        let blocks: Vec<_> = (0..program.blocks).map(|_| f.create_block()).collect();
        let (memory, mut mix, flags) = (f.block_params(entry)[0], None, MemFlagsData::trusted());
        let mut condition = memory;
        for index in 0..2 {
            f.def_var(variables[index], f.block_params(entry)[index + 1]);
        }
        for (index, &step) in program.steps.iter().enumerate() {
            let (to, value) = match step {
                Step::Binary(operator, to, a, b) => {
                    let (a, b) = (f.use_var(variables[a]), f.use_var(variables[b]));
                    (to, apply(&mut f, operator, a, b))
                }
                Step::WithConstant(operator, to, a, b) => {
                    let (a, b) = (f.use_var(variables[a]), f.ins().iconst(I64, b));
                    (to, apply(&mut f, operator, a, b))
                }
                Step::Constant(to, number) => (to, f.ins().iconst(I64, number)),
                Step::Load(to, offset) => (to, f.ins().load(I64, flags, memory, offset)),
                Step::Call(to, a, b) => {
                    let mix = *mix.get_or_insert_with(|| self.module.declare_func_in_func(self.mix, f.func));
                    let arguments = [f.use_var(variables[a]), f.use_var(variables[b])];
                    let call = f.ins().call(mix, &arguments);
                    (to, f.inst_results(call)[0])
                }
                Step::Select(to, a, b) => {
                    let (a, b) = (f.use_var(variables[a]), f.use_var(variables[b]));
                    (to, f.ins().select(condition, a, b))
                }
                Step::Store(from, offset) => {
                    let value = f.use_var(variables[from]);
                    f.ins().store(flags, value, memory, offset);
                    continue;
                }
                Step::Less(a, b) => {
                    let (a, b) = (f.use_var(variables[a]), f.use_var(variables[b]));
                    condition = f.ins().icmp(IntCC::SignedLessThan, a, b);
                    continue;
                }
                Step::LessThanConstant(a, b) => {
                    let (a, b) = (f.use_var(variables[a]), f.ins().iconst(I64, b));
                    condition = f.ins().icmp(IntCC::SignedLessThan, a, b);
                    continue;
                }
                Step::Branch(then, otherwise, next) => {
                    f.ins().brif(condition, blocks[then], &[], blocks[otherwise], &[]);
                    f.seal_block(blocks[then]);
                    f.seal_block(blocks[otherwise]);
                    f.switch_to_block(blocks[next]);
                    continue;
                }
                Step::Jump(target, next) => {
                    f.ins().jump(blocks[target], &[]);
                    // A loop is entered after its counter is set, and is sealed at its end.
                    if target == next && !matches!(program.steps[index - 1], Step::Constant(..)) {
                        f.seal_block(blocks[target]);
                    }
                    f.switch_to_block(blocks[next]);
                    continue;
                }
                Step::Return(from) => {
                    let value = f.use_var(variables[from]);
                    f.ins().return_(&[value]);
                    continue;
                }
            };
            f.def_var(variables[to], value);
        }
        f.finalize(self.module.target_config());
        self.module.define_function(id, &mut self.context).unwrap();
        self.module.clear_context(&mut self.context);
        id
    }
}

impl Backend for Cranelift {
    fn new() -> Self {
        let mut flags = settings::builder();
        for (name, value) in [("opt_level", "speed"), ("enable_verifier", "false"), ("unwind_info", "false")] {
            flags.set(name, value).unwrap();
        }
        let isa = cranelift_native::builder().unwrap().finish(settings::Flags::new(flags)).unwrap();
        let mut builder = JITBuilder::with_isa(isa, cranelift_module::default_libcall_names());
        builder.symbol("mix", mix as *const u8);
        let mut module = JITModule::new(builder);
        let [of_mix, signature] = [2, 3].map(|count| Signature {
            params: vec![AbiParam::new(I64); count],
            returns: vec![AbiParam::new(I64)],
            ..module.make_signature()
        });
        let mix = module.declare_function("mix", Linkage::Import, &of_mix).unwrap();
        Self { context: module.make_context(), module, builder: FunctionBuilderContext::new(), signature, mix }
    }

    fn compile(&mut self, name: &str, program: &Program) -> Compiled {
        let id = self.define(name, program);
        self.module.finalize_definitions().unwrap();
        // SAFETY: that is its type, and its memory is never freed.
        unsafe { std::mem::transmute(self.module.get_finalized_function(id)) }
    }
}
