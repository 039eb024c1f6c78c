//! Random calls of the builder, with mostly fitting operands, end in an error or in a function that passes Frazil's own
//! checks on every target. `SEEDS` sets how many are tried.

use frazil::{
    AtomicOperation, Block, Catch, ErrorKind, FloatPredicate, FunctionBuilder, FunctionId, LandingPad, Layout, Level,
};
use frazil::{Linkage, Module, Ordering, Param, Predicate, Protection, Signature, Target, Type, Value, Variable};

use crate::support::Random;

type Builder<'a> = FunctionBuilder<'a>;

/// Handles that have been given out.
#[derive(Default)]
struct Handles {
    values: Vec<Value>,
    variables: Vec<(Variable, Type)>,
    blocks: Vec<Block>,
    empty_blocks: Vec<Block>,
    pads: Vec<LandingPad>,
    functions: Vec<(FunctionId, Signature)>,
}

struct Generator {
    random: Random,
    own: Handles,
    foreign: Handles,
    /// One choice in this many is made without regard to what fits.
    care: usize,
}

impl Generator {
    fn slips(&mut self) -> bool {
        self.random.below(self.care) == 0
    }

    fn ty(&mut self) -> Type {
        let odd = [Type::integer(1 + self.random.below(200) as u32).unwrap(), Type::F16, Type::F128, Type::I128];
        let lane =
            self.random.pick(&[Type::I1, Type::I8, Type::I16, Type::I32, Type::I32, Type::I64, Type::F32, Type::F64]);
        match self.random.below(12) {
            _ if self.slips() => self.random.pick(&[Type::VOID, Type::F80]),
            0 => self.random.pick(&odd),
            1 => Type::vector(lane, 1 + self.random.below(9) as u32).unwrap(),
            2 => Type::vector(lane, 128 / lane.bits().max(8)).unwrap(),
            _ => lane,
        }
    }

    fn ty_where(&mut self, fits: impl Fn(Type) -> bool) -> Type {
        (0..200).map(|_| self.ty()).find(|&ty| fits(ty)).unwrap_or(Type::I32)
    }

    fn value(&mut self, f: &mut Builder<'_>, ty: Type) -> Value {
        let pool = if self.slips() { &self.foreign.values } else { &self.own.values };
        let (all, number) = (pool.clone(), self.random.next() >> self.random.below(64));
        let is_careless = self.slips();
        let fitting: Vec<_> = all.into_iter().filter(|value| is_careless || value.ty() == ty).collect();
        match self.random.below(6) {
            0..4 if !fitting.is_empty() => self.random.pick(&fitting),
            4 if !ty.is_vector() => f.bits(ty, u128::from(number) & ((1 << ty.bits().min(64)) - 1)),
            5 if number % 4 == 0 => f.undefined(ty),
            _ => {
                let slot = f.stack_slot(ty.bytes(), 16);
                f.load(ty, slot, 0)
            }
        }
    }

    fn values(&mut self, f: &mut Builder<'_>, params: &[Param]) -> Vec<Value> {
        let word = f.pointer_type();
        let types =
            params.iter().map(|param| if let Param::Value(ty) | Param::Signed(ty) = param { *ty } else { word });
        types.skip(self.slips().into()).map(|ty| self.value(f, ty)).collect()
    }

    fn block(&mut self, f: &mut Builder<'_>) -> Block {
        if self.slips() && !self.foreign.blocks.is_empty() {
            return self.random.pick(&self.foreign.blocks);
        }
        if self.own.blocks.len() < 2 || self.own.blocks.len() < 9 && self.random.below(2) == 0 {
            let block = if self.random.below(4) == 0 { f.cold_block() } else { f.block() };
            self.own.blocks.push(block);
            self.own.empty_blocks.push(block);
        }
        self.random.pick(&self.own.blocks)
    }

    fn signature(&mut self, target: &Target) -> Signature {
        let param = |this: &mut Self| {
            let members: Vec<_> = (0..3).filter_map(|_| Layout::scalar(target, this.ty()).ok()).collect();
            let (members, ty) = (&members[..this.random.below(members.len() + 1)], this.ty());
            match this.random.below(8) {
                0 => Layout::structure(members).map_or(ty.into(), Param::Struct),
                1 => Layout::union(members).map_or(ty.into(), Param::Struct),
                2 if ty.is_integer() || this.slips() => Param::Signed(ty),
                _ => ty.into(),
            }
        };
        let signature =
            (0..self.random.below(6)).fold(Signature::default(), |so_far, _| so_far.with_param(param(self)));
        let signature =
            (0..self.random.pick(&[0, 1, 1, 1, 2])).fold(signature, |so_far, _| so_far.with_result(param(self)));
        match self.random.below(12) {
            0 => signature.variadic(),
            1 => signature.with_convention("fast"),
            2 => signature.returning_twice(),
            _ => signature,
        }
    }

    fn arithmetic(&mut self, f: &mut Builder<'_>) -> Value {
        macro_rules! methods {
            ($($name:ident $operands:tt)*) => { [$(|f: &mut Builder<'_>, v: [Value; 3]| methods!(@call f v $name $operands)),*] };
            (@call $f:ident $v:ident $name:ident ($($index:tt)*)) => { $f.$name($($v[$index]),*) };
        }
        type Method = fn(&mut Builder<'_>, [Value; 3]) -> Value;
        let on_integers: [Method; _] = methods!(
            add(0 1) sub(0 1) mul(0 1) umul_high(0 1) smul_high(0 1) udiv(0 1) sdiv(0 1) urem(0 1) srem(0 1) and(0 1) or(0 1)
            xor(0 1) shl(0 1) lshr(0 1) ashr(0 1) fshl(0 1 2) fshr(0 1 2) smin(0 1) smax(0 1) umin(0 1) umax(0 1) abs(0)
            ctlz(0) cttz(0) ctpop(0) bswap(0) bitreverse(0) uadd_sat(0 1) sadd_sat(0 1) usub_sat(0 1) ssub_sat(0 1) neg(0) not(0)
            uadd_overflows(0 1) sadd_overflows(0 1) ssub_overflows(0 1) umul_overflows(0 1) smul_overflows(0 1)
        );
        let on_floats: [Method; _] = methods!(
            fadd(0 1) fsub(0 1) fmul(0 1) fdiv(0 1) frem(0 1) fma(0 1 2) fneg(0) fabs(0) copysign(0 1) sqrt(0) floor(0) ceil(0)
            ftrunc(0) rint(0) fmin(0 1) fmax(0 1)
        );
        let ty = self.ty();
        let (operands, is_float) = ([(); 3].map(|()| self.value(f, ty)), ty.lane().is_float() != self.slips());
        let [a, b, c] = operands;
        let to = self.ty_where(|other| (other.lanes(), other.is_vector()) == (ty.lanes(), ty.is_vector()));
        let (widens, flag) = ((to.bits() > ty.bits()) != self.slips(), self.random.below(2) == 0);
        match (self.random.below(8), is_float, to.lane().is_float()) {
            (0 | 1, true, _) => {
                let holds =
                    f.fcmp(self.random.pick(&[FloatPredicate::Oeq, FloatPredicate::Ult, FloatPredicate::Ord]), a, b);
                if flag { holds } else { f.select(holds, b, c) }
            }
            (0 | 1, false, _) => {
                let holds = f.icmp(self.random.pick(&[Predicate::Ne, Predicate::Ult, Predicate::Sge]), a, b);
                if flag { holds } else { f.select(holds, b, c) }
            }
            (2, true, true) => {
                if widens {
                    f.fpext(to, a)
                } else {
                    f.fptrunc(to, a)
                }
            }
            (2, true, false) => {
                if flag {
                    f.fptosi(to, a)
                } else {
                    f.fptoui(to, a)
                }
            }
            (2, false, true) => {
                if flag {
                    f.sitofp(to, a)
                } else {
                    f.uitofp(to, a)
                }
            }
            (2, false, false) if !widens => f.trunc(to, a),
            (2, false, false) => {
                if flag {
                    f.sext(to, a)
                } else {
                    f.zext(to, a)
                }
            }
            (3, ..) => f.bitcast(self.ty_where(|other| other.bits() == ty.bits()), a),
            (_, true, _) => self.random.pick(&on_floats)(f, operands),
            (_, false, _) => self.random.pick(&on_integers)(f, operands),
        }
    }

    fn vector(&mut self, f: &mut Builder<'_>) -> Value {
        let ty = self.ty_where(Type::is_vector);
        let (a, lane, limit) =
            (self.value(f, ty), self.value(f, ty.lane()), ty.lanes() as usize + usize::from(self.slips()));
        let index = if self.random.below(2) == 0 {
            f.int(f.pointer_type(), self.random.below(limit) as i64)
        } else {
            f.frame_address()
        };
        match self.random.below(5) {
            0 => f.extract_lane(a, index),
            1 => f.insert_lane(a, index, lane),
            2 => f.splat(ty, lane),
            3 => f.vector(&vec![lane; limit]),
            _ => f.shuffle(
                a,
                a,
                &(0..=self.random.below(8)).map(|_| self.random.below(2 * limit) as u32).collect::<Vec<_>>(),
            ),
        }
    }

    fn effect(&mut self, f: &mut Builder<'_>) {
        let (ty, word, offset) = (self.ty(), f.pointer_type(), self.random.next() as i32 >> self.random.below(32));
        let (address, other, value) = (self.value(f, word), self.value(f, word), self.value(f, ty));
        let whole = self.ty_where(|ty| ty.is_integer() && [8, 16, 32, 64].contains(&ty.bits()));
        let (number, ordering) = (self.value(f, whole), self.random.pick(&[Ordering::Relaxed, Ordering::SeqCst]));
        let result = match self.random.below(14) {
            0 => f.load_volatile(ty, address, offset),
            1 => f.load_unaligned(ty, address, offset),
            2 => f.atomic_load(whole, address, ordering),
            3 => f.atomic_update(
                self.random.pick(&[AtomicOperation::Swap, AtomicOperation::Xor]),
                address,
                number,
                ordering,
            ),
            4 => f.compare_exchange(address, number, number, ordering),
            5 => f.alloca(other, 1 << self.random.below(8)),
            6 => f.return_address(address),
            7 => f.stack_slot(offset.unsigned_abs() >> 8, 1 << self.random.below(13)),
            8 => return f.atomic_store(address, number, ordering),
            9 => return f.memmove(address, other, offset & 63),
            10 => return f.memset(address, offset & 255, other),
            11 if self.slips() => return f.lifetime_start(address),
            12 if self.slips() => f.va_start(),
            12 => f.va_arg(self.random.pick(&[Type::I32, Type::I64, Type::F64]), address),
            13 if offset % 4 == 0 => f.inline_asm("", &[("r", whole)], &[("0", number), ("r", address)], &["memory"]),
            _ => return f.store(address, offset, value),
        };
        self.own.values.push(result);
    }

    fn step(&mut self, f: &mut Builder<'_>) {
        let result = match self.random.below(10) {
            0 => return self.effect(f),
            1 if self.random.below(3) == 0 => {
                let target = f.module().target().clone();
                let (name, signature) =
                    target.intrinsics().nth(self.random.below(target.intrinsics().count())).unwrap();
                let operands = self.values(f, signature.params());
                let first = f.intrinsic(name, &operands);
                if signature.results().is_empty() {
                    return;
                }
                f.result(first, signature.results().len() - 1)
            }
            1 => self.vector(f),
            2 => {
                let pool = if self.slips() && !self.foreign.functions.is_empty() {
                    &self.foreign.functions
                } else {
                    &self.own.functions
                };
                let (callee, signature) = self.random.pick(pool);
                let (arguments, index) = (self.values(f, signature.params()), usize::from(self.slips()));
                if self.own.pads.len() < 2 && self.random.below(4) == 0 {
                    self.own.pads.push(f.landing_pad());
                }
                let call = match self.own.pads.get(self.random.below(3)) {
                    Some(&pad) => f.invoke(callee, &arguments, pad),
                    None => f.call(callee, &arguments),
                };
                if signature.results().is_empty() && index == 0 {
                    return;
                }
                if signature.results().len() + index > 1 { f.result(call, 1) } else { call }
            }
            3..6 => {
                if self.own.variables.len() < 4 {
                    let ty = self.ty();
                    self.own.variables.push((f.variable(ty), ty));
                }
                let pool = if self.slips() && !self.foreign.variables.is_empty() {
                    &self.foreign.variables
                } else {
                    &self.own.variables
                };
                let (variable, ty) = self.random.pick(pool);
                let (old, new) = (f.get(variable), self.value(f, ty));
                f.set(variable, new);
                old
            }
            _ => self.arithmetic(f),
        };
        // What is not stored would be dropped before it could do harm.
        let slot = f.stack_slot(result.ty().bytes(), 16);
        f.store(slot, 0, result);
        self.own.values.push(result);
    }

    fn fill(&mut self, f: &mut Builder<'_>, own: &(FunctionId, Signature), lasting: usize) {
        if self.random.below(self.care / 8 + 1) != 0 {
            self.own.values.truncate(lasting);
        }
        (0..self.random.below(6)).for_each(|_| self.step(f));
        match self.random.below(9) {
            _ if self.slips() => {}
            0 | 1 => {
                let target = self.block(f);
                f.jump(target)
            }
            2..5 => {
                let (condition, then, otherwise) = (self.value(f, Type::I1), self.block(f), self.block(f));
                f.weighted_branch(
                    condition,
                    (then, self.random.next() as u32),
                    (otherwise, self.random.below(2) as u32),
                )
            }
            5 => {
                let (ty, stride) =
                    (self.ty_where(|ty| ty.is_integer() && ty.bits() > 7), self.random.below(9) as i64 + 1);
                let cases: Vec<_> =
                    (-2..self.random.below(8) as i64).map(|case| (case * stride, self.block(f))).collect();
                let (value, default) = (self.value(f, ty), self.block(f));
                f.switch(value, &cases, default)
            }
            6 => {
                let targets = [self.block(f), self.block(f)];
                let address = f.block_address(targets[0]);
                f.indirect_jump(address, &targets[..=self.random.below(2)])
            }
            7 if self.random.below(4) == 0 => {
                let arguments = self.values(f, own.1.params());
                f.tail_call(own.0, &arguments)
            }
            7 => f.trap(),
            _ => {
                let results = self.values(f, own.1.results());
                f.ret(&results)
            }
        }
    }

    fn module(&mut self, target: &Target) -> frazil::Result<Module> {
        let mut module = Module::new(target);
        self.foreign = std::mem::take(&mut self.own);
        for (name, linkage) in [("f", Linkage::Export), ("g", Linkage::Import), ("h", Linkage::Import)] {
            let signature = self.signature(target);
            self.own.functions.push((module.declare_function(name, &signature, linkage)?, signature));
        }
        let (own, personality) = (self.own.functions[0].clone(), self.own.functions[1].0);
        let mut f = module.define_function(own.0)?;
        self.own.values.extend((0..own.1.params().len()).map(|index| f.param(index)));
        let (lasting, mut pads) = (self.own.values.len(), 0);
        loop {
            self.fill(&mut f, &own, lasting);
            if let Some(&pad) = self.own.pads.get(pads) {
                pads += 1;
                let catches = self.random.pick(&[[Catch::Cleanup], [Catch::All]]);
                let (exception, _) = f.switch_to_landing_pad(pad, personality, &catches);
                self.own.values.insert(0, exception);
            } else if self.own.empty_blocks.is_empty() || self.slips() {
                break f.finish().map(|()| module);
            } else {
                f.switch_to(self.own.empty_blocks.swap_remove(self.random.below(self.own.empty_blocks.len())));
            }
        }
    }
}

#[test]
fn random_calls_give_an_error_or_a_sound_function() {
    let targets =
        ["x86_64", "i686", "armv7a"].map(|triple| Target::from_triple(triple).map(|target| target.with_verifier(true)));
    let with_neon =
        Target::from_triple("armv7a").map(|target| target.with_verifier(true).with_cpu("cortex-a15").unwrap());
    // A build for a 32-bit host has only its own target.
    let targets: Vec<_> = targets.into_iter().chain([with_neon]).flatten().chain([crate::support::host()]).collect();
    let seeds = std::env::var("SEEDS").map_or(3000, |seeds| seeds.parse().unwrap());
    let mut generator =
        Generator { random: Random::new(0), own: Handles::default(), foreign: Handles::default(), care: 1 };
    let (mut misused, mut compiled, mut faults) = (0, 0, Vec::new());
    for seed in 0..seeds {
        (generator.random, generator.care) = (Random::new(seed), [30, 400, 100_000][seed as usize % 3]);
        let target = generator.random.pick(&targets);
        let target = match generator.random.below(6) {
            0 => target.with_level(Level::Om1),
            1 => target.with_protection(Protection::Randomize, Some(seed)),
            2 => target.with_protection(Protection::Pool, None),
            _ => target,
        };
        let module = match generator.module(&target) {
            Ok(module) => module,
            Err(error) => {
                assert!(
                    error.kind() != ErrorKind::Internal && error.to_string().starts_with(file!()),
                    "seed {seed}: {error}"
                );
                misused += 1;
                continue;
            }
        };
        let outcome = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| module.object()));
        match outcome.map(|result| result.map_err(|error| (error.kind(), error))) {
            Ok(Ok(_)) => compiled += 1,
            Ok(Err((ErrorKind::Unsupported, _))) => {}
            Ok(Err((_, error))) => faults.push(format!("seed {seed} on {}: {error}\n{module}", target.name())),
            Err(_) => faults.push(format!("seed {seed} on {}: a panic\n{module}", target.name())),
        }
    }
    faults.sort_by_key(String::len);
    let headings: Vec<_> = faults.iter().filter_map(|fault| fault.lines().next()).collect();
    assert!(faults.is_empty(), "{}\n{}", headings.join("\n"), faults[0]);
    assert!(misused > seeds / 5 && compiled > seeds / 5, "{misused} misused, {compiled} compiled");
}
