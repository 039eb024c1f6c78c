//! What generated matchers ask of the IR, and the IR that rules make.

use super::{Progress, Selector};
use crate::error::Error;
use crate::ir::{Inst, Op, Symbol, SymbolId, Traits, Type, Value};
use crate::pipeline::Session;

impl Session<'_> {
    /// Whether code may address a symbol directly, and not through the global offset table.
    #[inline]
    pub fn is_direct(&self, symbol: Symbol) -> bool {
        match symbol {
            Symbol::Global(id) => self.options.is_direct(&self.module.globals[id]),
            Symbol::Runtime(_) => false,
            Symbol::Data(_) | Symbol::Label(_) => true,
        }
    }
}

fn is_comparison(op: Op) -> bool {
    use Op::*;
    matches!(op, Icmp | IcmpWide | Fcmp | UaddOverflows | SaddOverflows | SsubOverflows | UmulOverflows | SmulOverflows)
}

impl Selector<'_> {
    #[inline]
    fn inst(&self, value: Value) -> &Inst {
        &self.function.insts[value]
    }

    #[inline]
    pub fn ty(&self, value: Value) -> Type {
        self.inst(value).ty
    }

    #[inline]
    pub fn is(&self, value: Value, op: Op) -> bool {
        self.inst(value).op == op
    }

    /// Whether the value is `op`, and may be computed as part of the root.
    #[inline(always)]
    pub fn folds(&self, value: Value, op: Op) -> bool {
        self.is(value, op) && self.may_fold(value, op)
    }

    /// Only an integer comparison is worth repeating in another block, and any comparison at each use. A load must
    /// not move past an effect.
    #[inline(never)]
    fn may_fold(&self, value: Value, op: Op) -> bool {
        let selected = &self.work.values[value];
        if value >= self.first_made {
            return selected.progress != Progress::Lowered && (selected.has_one_use || is_comparison(op));
        }
        op == Op::Icmp
            || (selected.has_one_use || is_comparison(op))
                && !op.is(Traits::EFFECTFUL)
                && self.cfg.usage[value].node == self.node
                && (!op.is(Traits::READING) || self.folds_loads && self.has_no_effect_after(value))
    }

    /// Whether the root follows a value closely, with no effect between them.
    #[inline]
    fn has_no_effect_after(&self, value: Value) -> bool {
        /// How many instructions and constants a load is moved past.
        const MAX_DISTANCE: usize = 64;
        let between = self.function.insts.get(value.0 as usize..self.root.0 as usize);
        between
            .is_some_and(|insts| insts.len() <= MAX_DISTANCE && !insts.iter().any(|inst| inst.op.is(Traits::EFFECTFUL)))
    }

    #[inline]
    pub fn operands(&self, value: Value) -> [Value; 3] {
        self.inst(value).args
    }

    pub fn listed_operands<const N: usize>(&self, value: Value) -> [Value; N] {
        std::array::from_fn(|index| self.function.operands(value)[index])
    }

    #[inline]
    pub fn same(&self, a: Value, b: Value) -> bool {
        self.function.is_same(a, b)
    }

    #[inline]
    pub fn bits(&self, constant: Value) -> i64 {
        self.inst(constant).bits()
    }

    #[inline]
    pub fn attribute(&self, value: Value) -> i64 {
        self.inst(value).attribute.into()
    }

    #[inline]
    pub fn offset(&self, symbol: Value) -> i64 {
        self.inst(symbol).offset().into()
    }

    pub fn is_direct(&self, symbol: Value) -> bool {
        self.is(symbol, Op::Symbol) && self.session.is_direct(self.function.resolve(self.inst(symbol).symbol()))
    }

    pub fn tls_model(&self, symbol: Value) -> i64 {
        let Session { module, options, .. } = self.session;
        match self.is(symbol, Op::TlsSymbol).then(|| self.function.resolve(self.inst(symbol).symbol())) {
            Some(Symbol::Global(id)) => options.tls_model(module, &module.globals[id]) as i64,
            _ => 0,
        }
    }

    pub fn is_used(&self, value: Value) -> bool {
        self.usage(value).count != 0
    }

    pub fn is_zero(&self, value: Value) -> bool {
        self.constant_bits(value) == Some(0)
    }

    /// The bits of a numeric constant.
    pub(super) fn constant_bits(&self, value: Value) -> Option<u128> {
        let inst = self.inst(value);
        match inst.op {
            Op::Const | Op::Fconst => Some(inst.ty.unsigned(inst.bits()).into()),
            Op::WideConst => self.function.as_wide_const(value),
            Op::Undef => Some(0),
            _ => None,
        }
    }

    /// Says that a rule uses a value twice, so that it is not folded into both.
    pub fn share(&mut self, value: Value) {
        self.work.values[value].has_one_use = false;
    }

    pub fn constant(&mut self, op: Op, ty: Type, words: &[i64]) -> Value {
        let value = match op {
            Op::Const => self.function.constant(ty, words[0]),
            Op::Fconst => self.function.float_constant(ty, ty.unsigned(words[0])),
            _ if ty.is_vector() && words.iter().all(|&word| word == 0) => {
                *self.work.zeros.entry(ty).or_insert_with(|| self.function.wide_constant(ty, [0]))
            }
            _ => self.function.wide_constant(ty, words.iter().map(|&word| word as u64)),
        };
        self.track(value)
    }

    pub(super) fn word_constant(&mut self, value: i64) -> Value {
        self.constant(Op::Const, self.machine.word, &[value])
    }

    /// The same symbol without its offset.
    pub fn bare(&mut self, symbol: Value) -> Value {
        self.symbol(self.inst(symbol).symbol())
    }

    pub(super) fn symbol(&mut self, symbol: SymbolId) -> Value {
        let value = self.function.symbol(symbol, 0);
        self.track(value)
    }

    /// The address of a new stack slot.
    pub fn scratch(&mut self, size: i64) -> Value {
        let align = (size as u64).next_power_of_two().min(self.own.convention.stack_align.into());
        let value = self.function.new_slot(size as u64, align.ilog2() as u8);
        self.track(value)
    }

    /// Makes an IR operation. One that touches memory is lowered at once, and the others when they are needed.
    pub fn operation(&mut self, op: Op, attribute: u8, ty: Type, operands: &[Value]) -> Value {
        let value = match *operands {
            [] if op == Op::GotBase => return self.got_base(),
            [a, b] if op == Op::Icmp => self.function.icmp(crate::ir::Predicate::from_attribute(attribute), a, b),
            [a, b] if op.is(Traits::COMMUTATIVE) && self.is(a, Op::Const) => {
                self.function.operation(op, attribute, ty, &[b, a])
            }
            _ => self.function.operation(op, attribute, ty, operands),
        };
        self.track(value);
        if op.is(Traits::READING.with(Traits::EFFECTFUL).with(Traits::TERMINATOR)) {
            self.lower_now(value);
        }
        if op.is(Traits::EFFECTFUL) {
            self.folds_loads = false;
        }
        value
    }

    /// Calls a function of the C library or the compiler's runtime.
    pub fn runtime(&mut self, name: &'static str, arguments: &[Value], results: &[Type]) -> Value {
        let call = self.function.call_runtime(name, arguments, results);
        self.track(call);
        self.lower_now(call);
        self.folds_loads = false;
        call
    }

    /// Makes the results of `root` other names for `values`.
    #[inline]
    pub fn define(&mut self, root: Value, values: &[Value]) {
        for (n, &value) in values.iter().enumerate() {
            self.work.values[root.result(n)].alias = self.need(value);
        }
    }

    /// Sets the flags from an `i1`, and gives the condition code that holds if it is true.
    pub fn condition(&mut self, value: Value) -> i64 {
        let op = self.inst(value).op;
        let is_being_lowered = value == self.root || is_comparison(op) && value >= self.first_made;
        let code = (is_being_lowered || self.may_fold(value, op))
            .then(|| (self.machine.condition_tests[op as usize])(self, value));
        let code = code.flatten().or_else(|| (self.machine.test_any)(self, value));
        code.inspect(|_| self.leave_rule()).unwrap_or_else(|| {
            self.refuse(Error::unsupported(format_args!("a condition that no rule of {} tests", self.machine.name)));
            0
        })
    }
}
