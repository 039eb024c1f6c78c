//! Random instructions. Each is given operands for which the IR defines its result.

use super::body::{Body, Signature, Value};
use super::types::{self, Type};
use super::{LARGEST_ACCESS, POINTER_RANGE};

const FLAG: Type = Type::Integer(1);

fn flag(is_set: bool) -> Value {
    Value { ty: FLAG, text: is_set.to_string() }
}

impl Body {
    /// Adds a few instructions, and offers their result.
    pub fn statement(&mut self) {
        let ty = types::pick(&mut self.rng, &self.palette);
        let is_number = ty.bits() != 0;
        let value = match self.rng.u8(..40) {
            0..3 => {
                let shape = if ty.lanes().is_some() && self.rng.bool() { ty.with_lane(FLAG) } else { FLAG };
                let (condition, a, b) = (self.operand(&shape), self.operand(&ty), self.operand(&ty));
                self.select(&condition, &a, &b.text)
            }
            3 => self.operand(&ty).pipe(|a| self.step(&ty, format!("freeze {a}"))),
            4 | 5 => self.comparison(),
            6 => self.through_stack(&ty),
            7 if self.rng.bool() => return self.transfer(),
            7 => self.atomic(),
            8 | 9 if !self.callees.is_empty() => {
                types::pick(&mut self.rng, &self.callees).pipe(|callee| self.call(&callee, ""))
            }
            10..13 if ty.is_plain_bytes() => self.address(&ty).pipe(|place| {
                let volatile = self.pick(&["", "", "", "volatile "]);
                self.step(&ty, format!("load {volatile}{ty}, {place}"))
            }),
            13..15 if ty.is_plain_bytes() => return self.store(&ty),
            15..19 if is_number => self.conversion(&ty),
            19 | 20 if is_number => self.reinterpretation(&ty),
            21..27 if ty.lanes().is_some() => self.across_lanes(&ty),
            _ if ty.has_integers() => self.on_integers(&ty),
            _ if ty.has_floats() => self.on_floats(&ty),
            _ if ty == Type::Pointer => {
                self.index(POINTER_RANGE).pipe(|at| self.step(&ty, format!("getelementptr i8, ptr @area, {at}")))
            }
            _ => self.on_aggregate(&ty),
        };
        self.offer(value);
    }

    pub fn comparison(&mut self) -> Value {
        let a = self.find(|ty| matches!(ty, Type::Integer(2..) | Type::Float(_))).unwrap_or_else(|| self.hash.clone());
        self.compare(&a)
    }

    fn compare(&mut self, a: &Value) -> Value {
        let (operator, predicates) = match a.ty.has_floats() {
            true => ("fcmp", "oeq ogt oge olt ole one ord uno ueq ugt uge ult ule une"),
            false => ("icmp", "eq ne ugt uge ult ule sgt sge slt sle"),
        };
        let b = if self.rng.u8(..5) == 0 { "zeroinitializer".into() } else { self.operand(&a.ty).text };
        let predicate = self.word(predicates);
        self.binary(&format!("{operator} {predicate}"), a, &b)
    }

    fn word(&mut self, words: &'static str) -> &'static str {
        self.pick(&Vec::from_iter(words.split(' ')))
    }

    fn on_integers(&mut self, ty: &Type) -> Value {
        let (bits, a) = (ty.lane().bits(), self.operand(ty));
        match self.rng.u8(..20) {
            0..3 if bits > 1 => {
                let (operator, amount) = (self.word("shl lshr ashr"), self.shift_amount(ty));
                self.binary(operator, &a, &amount)
            }
            3 | 4 if bits > 2 => {
                let (operator, divisor) = (self.word("udiv sdiv urem srem"), self.divisor(ty));
                self.binary(operator, &a, &divisor)
            }
            5 | 6 => {
                let (name, b) =
                    (self.word("smin smax umin umax uadd.sat sadd.sat usub.sat ssub.sat"), self.operand(ty));
                self.intrinsic(ty, name, &[&a, &b])
            }
            7 => self.word("abs ctlz cttz").pipe(|name| self.intrinsic(ty, name, &[&a, &flag(false)])),
            8 => {
                let name =
                    self.word(if bits.is_multiple_of(16) { "ctpop bitreverse bswap" } else { "ctpop bitreverse" });
                self.intrinsic(ty, name, &[&a])
            }
            9 => {
                let b = if self.rng.bool() { a.clone() } else { self.operand(ty) };
                let (name, amount) = (self.word("fshl fshr"), self.operand(ty));
                self.intrinsic(ty, name, &[&a, &b, &amount])
            }
            10 => {
                let (name, b) = (self.word("uadd sadd usub ssub umul smul"), self.operand(ty));
                let results = [ty.clone(), ty.with_lane(FLAG)];
                let pair =
                    self.intrinsic(&Type::Structure(results.to_vec()), &format!("{name}.with.overflow"), &[&a, &b]);
                let first = self.step(&results[0], format!("extractvalue {pair}, 0"));
                self.offer(first);
                self.step(&results[1], format!("extractvalue {pair}, 1"))
            }
            _ => {
                let (operator, b) = (self.word("add add sub mul and or xor"), self.operand(ty));
                self.binary(operator, &a, &b.text)
            }
        }
    }

    fn shift_amount(&mut self, ty: &Type) -> String {
        let bits = ty.lane().bits();
        match self.rng.u8(..4) {
            0 => ty.of_lanes(|| self.rng.u32(..bits).to_string()),
            1 => ty.splat(self.rng.u32(..bits).into()),
            2 => self.operand(ty).pipe(|any| self.binary("urem", &any, &ty.splat(bits.into())).text),
            _ => self.operand(ty).pipe(|any| self.binary("and", &any, &ty.splat((1 << bits.ilog2()) - 1)).text),
        }
    }

    /// Neither 0 nor -1.
    fn divisor(&mut self, ty: &Type) -> String {
        if self.rng.bool() {
            let number = types::any_integer(&mut self.rng, ty.lane().bits());
            return ty.splat(if (-1..=0).contains(&number) { 3 } else { number });
        }
        let any = self.operand(ty);
        let next = self.binary("add", &any, &ty.splat(1));
        let is_safe = self.binary("icmp ugt", &next, &ty.splat(1));
        self.select(&is_safe, &any, &ty.splat(3)).text
    }

    fn on_floats(&mut self, ty: &Type) -> Value {
        let (a, b) = (self.operand(ty), self.operand(ty));
        match self.rng.u8(..16) {
            0 => self.step(ty, format!("fneg {a}")),
            1 | 2 => self.word("fabs sqrt floor ceil trunc rint").pipe(|name| self.intrinsic(ty, name, &[&a])),
            3 => self.without_nans(b).pipe(|sign| self.intrinsic(ty, "copysign", &[&a, &sign])),
            4 => self.word("minimum maximum").pipe(|name| self.intrinsic(ty, name, &[&a, &b])),
            5 => self.operand(ty).pipe(|c| self.intrinsic(ty, "fma", &[&a, &b, &c])),
            6 => {
                let predicate = self.pick(&["fcmp olt", "fcmp ogt", "fcmp ole", "fcmp ugt"]);
                let holds = self.binary(predicate, &a, &b.text);
                self.select(&holds, &a, &b.text)
            }
            _ => self.word("fadd fadd fsub fmul fmul fdiv").pipe(|operator| self.binary(operator, &a, &b.text)),
        }
    }

    /// From a value of any type of the same shape.
    fn conversion(&mut self, to: &Type) -> Value {
        let found = self.find(|ty| ty != to && ty.bits() != 0 && ty.lanes() == to.lanes());
        let source = found.filter(|_| self.rng.u8(..4) != 0).unwrap_or_else(|| {
            let lane =
                if to.lanes().is_some() { Type::any_lane(&mut self.rng) } else { Type::any_integer(&mut self.rng) };
            self.operand(&to.with_lane(lane))
        });
        self.convert(source, to)
    }

    pub fn convert(&mut self, a: Value, to: &Type) -> Value {
        let (widens, is_signed) = (to.bits() > a.ty.bits(), self.rng.bool());
        let operator = match (a.ty.has_floats(), to.has_floats()) {
            (false, false) if widens => ["zext", "sext"][usize::from(is_signed)],
            (false, false) => "trunc",
            (true, true) => ["fptrunc", "fpext"][usize::from(widens)],
            (false, true) if *to == Type::Float(128) && a.ty.bits() > 128 => {
                return self.convert(a, &Type::Integer(128)).pipe(|a| self.convert(a, to));
            }
            (false, true) => ["uitofp", "sitofp"][usize::from(is_signed)],
            (true, false) => {
                let name = format!("{}.sat.{}", ["fptoui", "fptosi"][usize::from(is_signed)], to.suffix());
                return self.intrinsic(to, &name, &[&a]);
            }
        };
        self.cast(operator, a, to)
    }

    /// The same bits as another type.
    fn reinterpretation(&mut self, from: &Type) -> Value {
        let (bits, lane) = (from.bits(), Type::any_lane(&mut self.rng));
        let fits = |ty: &&Type| ty.bits() == bits && *ty != from && **ty != Type::Float(80);
        let to = match self.palette.iter().find(fits) {
            Some(known) => known.clone(),
            None if bits.is_multiple_of(lane.bits()) && bits / lane.bits() <= 64 => {
                Type::Vector(bits / lane.bits(), lane.into())
            }
            None => Type::Integer(bits),
        };
        let a = self.operand(from).pipe(|a| self.without_nans(a));
        self.cast("bitcast", a, &to)
    }

    fn across_lanes(&mut self, ty: &Type) -> Value {
        let (a, lanes) = (self.operand(ty), ty.lanes().expect("a vector"));
        match self.rng.u8(..8) {
            0 => self.index(lanes).pipe(|index| self.step(ty.lane(), format!("extractelement {a}, {index}"))),
            1 => {
                let (lane, index) = (self.operand(ty.lane()), self.index(lanes));
                self.step(ty, format!("insertelement {a}, {lane}, {index}"))
            }
            2 if ty.has_integers() => {
                let name = self.word("add mul and or xor smin smax umin umax");
                self.intrinsic(ty.lane(), &format!("vector.reduce.{name}"), &[&a])
            }
            2..5 => self.compare(&a),
            _ => {
                let count = self.pick(&[lanes, lanes, lanes, lanes.div_ceil(2), (2 * lanes).min(16), 3]);
                let (b, start, stride) = (self.operand(ty), self.rng.u32(..2 * lanes), self.rng.u32(..6));
                // Masks that machines have instructions for: a splat, a run, every other lane, interleaved and blended.
                let mut picks = (0..).map(|n: u32| match stride {
                    0..3 => (start + n * stride) % (2 * lanes),
                    3 => (start % 2 * (lanes / 2) + n / 2) % lanes + n % 2 * lanes,
                    4 => n % lanes + self.rng.u32(..2) * lanes,
                    _ => self.rng.u32(..2 * lanes),
                });
                let shape = Type::Vector(count, Type::Integer(32).into());
                let mask = shape.of_lanes(|| picks.next().expect("endless").to_string());
                self.step(&shape.with_lane(ty.lane().clone()), format!("shufflevector {a}, {b}, {shape} {mask}"))
            }
        }
    }

    fn on_aggregate(&mut self, ty: &Type) -> Value {
        let (whole, members) = (self.operand(ty), ty.members());
        let index = self.rng.usize(..members.len());
        if self.rng.bool() {
            return self.step(&members[index], format!("extractvalue {whole}, {index}"));
        }
        let member = self.operand(&members[index]);
        self.step(ty, format!("insertvalue {whole}, {member}, {index}"))
    }

    /// A number below `end`, which is at most 128.
    fn index(&mut self, end: u32) -> Value {
        let ty = Type::Integer(self.pick(&[8, 16, 32, 32, 64]));
        if self.rng.bool() {
            return Value { ty, text: self.rng.u32(..end).to_string() };
        }
        let any = self.operand(&ty);
        self.binary("and", &any, &((1 << end.ilog2()) - 1).to_string())
    }

    /// A place in the area for a value of `ty`, with its alignment.
    fn address(&mut self, ty: &Type) -> String {
        assert!(ty.bits() <= 8 * LARGEST_ACCESS);
        if self.rng.bool() {
            let (base, offset) = (self.operand(&Type::Pointer), self.rng.u32(..POINTER_RANGE));
            return format!(
                "{}, align 1",
                self.step(&Type::Pointer, format!("getelementptr i8, {base}, i32 {offset}"))
            );
        }
        let align = self.pick(&[1, 2, 4, 8, 16]);
        format!("{}, align {align}", self.aligned_address(align))
    }

    fn aligned_address(&mut self, align: u32) -> Value {
        let (index, offset) = (self.index(POINTER_RANGE / align), self.rng.u32(..POINTER_RANGE / align));
        let element = self.step(&Type::Pointer, format!("getelementptr [{align} x i8], ptr @area, {index}"));
        self.step(&Type::Pointer, format!("getelementptr [{align} x i8], {element}, i32 {offset}"))
    }

    /// Often the store is of what was there, changed.
    fn store(&mut self, ty: &Type) {
        let (place, mut value) = (self.address(ty), self.operand(ty));
        if ty.has_integers() && self.rng.bool() {
            let (old, operator) = (self.step(ty, format!("load {ty}, {place}")), self.word("add sub and or xor"));
            value = self.binary(operator, &old, &value.text);
        }
        let value = self.without_nans(value);
        self.line(format!("store {value}, {place}"));
    }

    /// Two values go to a variable of their own, and one comes back.
    fn through_stack(&mut self, ty: &Type) -> Value {
        let (slot, align) = (self.name(&Type::Pointer), self.pick(&[1, 4, 8, 16, 16, 64]));
        let is_dynamic = self.rng.u8(..8) == 0;
        let lines = if is_dynamic { &mut self.lines } else { &mut self.allocas };
        *lines += &format!("  {} = alloca [2 x {ty}], align {align}\n", slot.text);
        for index in 0..2 {
            let (value, place) =
                (self.operand(ty), self.step(&slot.ty, format!("getelementptr {ty}, {slot}, i32 {index}")));
            self.line(format!("store {value}, {place}, align {}", if index == 0 { align } else { 1 }));
        }
        let index = self.index(2);
        let place = self.step(&slot.ty, format!("getelementptr {ty}, {slot}, {index}"));
        self.step(ty, format!("load {ty}, {place}, align 1"))
    }

    fn transfer(&mut self) {
        let (to, size) = (
            self.operand(&Type::Pointer),
            self.index(LARGEST_ACCESS).pipe(|size| self.convert(size, &Type::Integer(32))),
        );
        let (name, source) = self.pick(&[("memset.p0", Type::Integer(8)), ("memmove.p0.p0", Type::Pointer)]);
        let source = self.operand(&source);
        self.line(format!("call void @llvm.{name}.i32({to}, {source}, {size}, i1 false)"));
    }

    fn atomic(&mut self) -> Value {
        let (bytes, ordering) = (self.pick(&[1, 2, 4, 8]), self.word("monotonic acquire seq_cst"));
        let ty = Type::Integer(8 * bytes);
        let (place, value) = (self.aligned_address(bytes), self.operand(&ty));
        if self.rng.u8(..4) != 0 {
            let update = self.word("xchg add sub and or xor nand max umin");
            return self.step(&ty, format!("atomicrmw {update} {place}, {value} {ordering}"));
        }
        let expected = match self.rng.bool() {
            true => self.step(&ty, format!("load atomic {ty}, {place} {ordering}, align {bytes}")),
            false => self.operand(&ty),
        };
        self.step(
            &Type::Structure(vec![ty, FLAG]),
            format!("cmpxchg {place}, {expected}, {value} {ordering} monotonic"),
        )
    }

    /// `tail` goes before `call`.
    pub fn call(&mut self, callee: &Signature, tail: &str) -> Value {
        let Signature { name, convention, params, result } = callee;
        let arguments = params.iter().map(|(ty, attribute)| format!("{ty} {attribute}{}", self.operand(ty).text));
        let arguments = Vec::from_iter(arguments).join(", ");
        self.step(result, format!("{tail}call {convention}{result} @{name}({arguments})"))
    }
}

/// Lets a value that borrowed the body go to code that borrows it again.
trait Pipe: Sized {
    fn pipe<T>(self, next: impl FnOnce(Self) -> T) -> T {
        next(self)
    }
}

impl<T> Pipe for T {}
