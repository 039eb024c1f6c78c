//! Each of the builder's methods makes the operation that it names.

use frazil::{AtomicOperation, Data, FloatPredicate, FunctionBuilder, Jit, Linkage, Module, Ordering, Predicate};
use frazil::{Protection, Signature, Type, Value};

use crate::support::{add, define, function, host, mappings, permissions};

/// Checks methods of two operands against Rust's. A narrower result is widened.
macro_rules! check {
    ($rust:ty, $ty:expr, $pairs:expr, |$f:ident, $a:ident, $b:ident| $($built:expr => $expected:expr,)*) => {$(
        let jit = Jit::new();
        let made: extern "C" fn($rust, $rust) -> $rust = add(&jit, "f", |$f| {
            #[allow(unused_variables)]
            let ($a, $b) = ($f.param(0), $f.param(1));
            let value = $built;
            if value.ty() == $ty { value } else if $ty.is_float() { $f.uitofp($ty, value) } else { $f.zext($ty, value) }
        });
        for ($a, $b) in $pairs {
            assert_eq!(made($a, $b), $expected as $rust, "{} of {} and {}", stringify!($built), $a, $b);
        }
    )*};
}

#[test]
fn integers() {
    let pairs = [(0x1234_5678i32, 5i32), (-77, 31), (i32::MIN, 1), (i32::MAX, 3), (0, 9)];
    check!(i32, Type::I32, pairs, |f, a, b|
        f.add(a, b) => a.wrapping_add(b), f.sub(a, b) => a.wrapping_sub(b), f.mul(a, b) => a.wrapping_mul(b),
        f.umul_high(a, b) => (u64::from(a as u32) * b as u64) >> 32, f.smul_high(a, b) => (i64::from(a) * i64::from(b)) >> 32,
        f.udiv(a, b) => a as u32 / b as u32, f.sdiv(a, b) => a / b, f.urem(a, b) => a as u32 % b as u32, f.srem(a, b) => a % b,
        { let high = f.and(a, -8); f.udiv_exact(high, 8) } => a as u32 >> 3,
        { let half = f.ashr(a, 4); let even = f.mul(half, 12); f.sdiv_exact(even, -12) } => -(a >> 4),
        f.ctlz_nonzero(b) => b.leading_zeros(), f.cttz_nonzero(b) => b.trailing_zeros(),
        f.and(a, b) => a & b, f.or(a, b) => a | b, f.xor(a, b) => a ^ b, f.not(a) => !a, f.neg(a) => a.wrapping_neg(),
        f.shl(a, b) => a << b, f.lshr(a, b) => a as u32 >> b, f.ashr(a, b) => a >> b,
        f.fshl(a, a, b) => a.rotate_left(b as u32), f.fshr(a, a, b) => a.rotate_right(b as u32),
        f.smin(a, b) => a.min(b), f.smax(a, b) => a.max(b), f.umin(a, b) => (a as u32).min(b as u32),
        f.umax(a, b) => (a as u32).max(b as u32), f.abs(a) => a.wrapping_abs(), f.ctlz(a) => a.leading_zeros(),
        f.cttz(a) => a.trailing_zeros(), f.ctpop(a) => a.count_ones(), f.bswap(a) => a.swap_bytes(),
        f.bitreverse(a) => a.reverse_bits(), f.uadd_sat(a, 99) => (a as u32).saturating_add(99),
        f.sadd_sat(a, b) => a.saturating_add(b), f.usub_sat(a, b) => (a as u32).saturating_sub(b as u32),
        f.ssub_sat(a, b) => a.saturating_sub(b), f.uadd_overflows(a, 99) => (a as u32).overflowing_add(99).1,
        f.sadd_overflows(a, b) => a.overflowing_add(b).1, f.ssub_overflows(a, b) => a.overflowing_sub(b).1,
        f.umul_overflows(a, b) => (a as u32).overflowing_mul(b as u32).1, f.smul_overflows(a, b) => a.overflowing_mul(b).1,
        f.icmp(Predicate::Slt, a, b) => a < b, f.trunc(Type::I8, a) => a as u8,
        { let low = f.trunc(Type::I8, a); f.sext(Type::I32, low) } => a as i8,
        { let less = f.icmp(Predicate::Ult, a, b); f.select(less, a, 7) } => if (a as u32) < b as u32 { a } else { 7 },
        { let wide = f.sext(Type::I128, a); let big = f.bits(Type::I128, 3 << 70); let product = f.mul(wide, big);
          let high = f.ashr(product, 70); f.trunc(Type::I32, high) } => a.wrapping_mul(3),
        { let float = f.sitofp(Type::F64, a); f.fptosi(Type::I32, float) } => a,
        { let float = f.uitofp(Type::F64, a); f.fptoui(Type::I32, float) } => a,
        { let (left, right) = (f.vector(&[a, b, b, a]), f.splat(Type::V4I32, 3)); let product = f.mul(left, right);
          let changed = f.insert_lane(product, 1, a); let mixed = f.shuffle(changed, left, &[1, 3, 6, 0]);
          let sum = f.add(mixed, 1); let index = f.and(b, 3); let index = f.zext(f.pointer_type(), index);
          f.extract_lane(sum, index) } => [a, a.wrapping_mul(3), b, a.wrapping_mul(3)][b as usize & 3].wrapping_add(1),
    );
}

#[test]
fn floats() {
    check!(f64, Type::F64, [(2.5f64, -0.75f64), (-7.3, 2.0), (1e10, 3.1)], |f, a, b|
        f.fadd(a, b) => a + b, f.fsub(a, b) => a - b, f.fmul(a, 0.1) => a * 0.1, f.fdiv(a, b) => a / b, f.frem(a, b) => a % b,
        f.fma(a, b, a) => a.mul_add(b, a), f.fneg(a) => -a, f.fabs(a) => a.abs(), f.copysign(a, b) => a.copysign(b),
        { let size = f.fabs(a); f.sqrt(size) } => a.abs().sqrt(), f.floor(a) => a.floor(), f.ceil(a) => a.ceil(),
        f.ftrunc(a) => a.trunc(), f.rint(a) => a.round_ties_even(), f.fmin(a, b) => a.min(b), f.fmax(a, b) => a.max(b),
        f.fcmp(FloatPredicate::Olt, a, b) => u8::from(a < b),
        { let single = f.fptrunc(Type::F32, a); let tenth = f.float(Type::F32, 0.1); let sum = f.fadd(single, tenth);
          f.fpext(Type::F64, sum) } => a as f32 + 0.1,
    );
}

#[test]
fn memory_and_atomics() {
    let jit = Jit::new();
    let run: extern "C" fn(*mut u8) -> u64 = add(&jit, "f", |f| {
        let (buffer, slot) = (f.param(0), f.stack_slot(100_000, 64));
        f.lifetime_start(slot);
        f.memset(slot, 0xAB, 100_000);
        let (mark, seven) = (f.stack_save(), f.int(Type::I64, 7));
        let more = f.alloca(40, 32);
        f.memcpy(more, slot, 40);
        let filled = f.load_unaligned(Type::I64, more, 3);
        f.store_unaligned(buffer, 17, filled);
        f.stack_restore(mark);
        f.lifetime_end(slot);
        f.prefetch(buffer, true, 3);
        f.atomic_store(buffer, seven, Ordering::Release);
        use AtomicOperation::*;
        for (how, operand) in [(Swap, 12), (Add, 1 << 32), (And, !4), (Or, 3), (Xor, 1)] {
            let operand = f.int(Type::I64, operand);
            f.atomic_update(how, buffer, operand, Ordering::SeqCst);
        }
        f.fence(Ordering::AcqRel);
        let (now, second) = (f.atomic_load(Type::I64, buffer, Ordering::Acquire), f.add(buffer, 8));
        f.memmove(second, buffer, 8);
        f.compare_exchange(buffer, now, seven, Ordering::SeqCst);
        f.load_volatile(Type::I64, buffer, 8)
    });
    #[repr(align(8))]
    struct Buffer([u64; 4]);
    let mut buffer = Buffer([0; 4]);
    assert_eq!(run(buffer.0.as_mut_ptr().cast()), 1 << 32 | 10);
    assert_eq!(buffer.0, [7, 1 << 32 | 10, 0xABAB_ABAB_ABAB_AB00, 0xAB]);
}

#[test]
fn a_block_is_reached_by_its_address() {
    let jit = Jit::new();
    let pick: extern "C" fn(bool) -> u32 = add(&jit, "f", |f| {
        let (first, second, which) = (f.block(), f.cold_block(), f.param(0));
        let (one, other) = (f.block_address(first), f.block_address(second));
        let address = f.select(which, one, other);
        f.indirect_jump(address, &[first, second]);
        f.switch_to(first);
        let ten = f.int(Type::I32, 10);
        f.ret(&[ten]);
        f.switch_to(second);
        f.int(Type::I32, 20)
    });
    assert_eq!((pick(true), pick(false)), (10, 20));
}

#[test]
fn data_has_its_contents_alignment_and_protection() {
    let (jit, mut module, word) = (Jit::new(), Module::new(&host()), size_of::<usize>() as u64);
    let text = module.add_data(Data::new("..hello")).unwrap();
    let [table, counter, huge] =
        ["table", "counter", "huge"].map(|name| module.declare_data(name, Linkage::Export).unwrap());
    module.define_data(counter, Data::new(40u32.to_le_bytes()).writable().with_align(256)).unwrap();
    module.define_data(huge, Data::zeroed(1 << 29).writable()).unwrap();
    let bump = define(&mut module, ("bump", Linkage::Local), &Signature::of::<extern "C" fn() -> u32>(), |f| {
        let address = f.address_of(counter);
        let old = f.load(Type::I32, address, 0);
        let new = f.add(old, 1);
        f.store(address, 0, new);
        new
    });
    module
        .define_data(
            table,
            Data::zeroed(2 * word).with_align(1024).with_address(word, bump, 0).with_address(0, text, 2),
        )
        .unwrap();
    jit.add(&module).unwrap();
    let [table, counter, huge] = ["table", "counter", "huge"].map(|name| jit.address(name).unwrap());
    #[repr(C)]
    struct Table(&'static [u8; 5], extern "C" fn() -> u32);
    // SAFETY: these are what the module has defined.
    let (Table(text, bump), last) = unsafe { (table.cast::<Table>().read(), huge.add((1 << 29) - 1).read()) };
    assert_eq!((text, bump(), bump(), last), (b"hello", 41, 42, 0));
    assert_eq!((table.addr() % 1024, counter.addr() % 256), (0, 0));
    assert_eq!([bump as usize, table.addr(), counter.addr()].map(permissions), ["r-x", "r--", "rw-"]);
    assert!(mappings().iter().all(|mapping| mapping.1 != "rwx"));
}

#[test]
fn each_thread_has_its_own_thread_local() {
    let (jit, mut module) = (Jit::new(), Module::new(&host()));
    let own = module.declare_thread_local("own", Linkage::Local).unwrap();
    module.define_data(own, Data::new([5, 0, 0, 0]).writable()).unwrap();
    define(&mut module, ("swap", Linkage::Export), &Signature::of::<extern "C" fn(u32) -> u32>(), |f| {
        let (address, new) = (f.address_of(own), f.param(0));
        let old = f.load(Type::I32, address, 0);
        f.store(address, 0, new);
        old
    });
    jit.add(&module).unwrap();
    let swap: extern "C" fn(u32) -> u32 = function(&jit, "swap");
    assert_eq!((swap(6), std::thread::spawn(move || swap(7)).join().unwrap(), swap(8)), (5, 5, 6));
}

#[test]
fn protected_constants_keep_their_values_and_stay_out_of_the_code() {
    const PLANTED: u32 = 0x3C90_5A58;
    let body = |f: &mut FunctionBuilder<'_>| -> Value {
        let (argument, float) = (f.param(0), f.bits(Type::F32, PLANTED.into()));
        let (mixed, real) = (f.xor(argument, PLANTED), f.uitofp(Type::F32, argument));
        let sum = f.fadd(real, float);
        let bits = f.bitcast(Type::I32, sum);
        f.add(mixed, bits)
    };
    let code = |protection, seed| {
        let (jit, mut module) = (Jit::new(), Module::new(&host().with_protection(protection, seed)));
        define(&mut module, ("f", Linkage::Export), &Signature::of::<extern "C" fn(u32) -> u32>(), body);
        jit.add(&module).unwrap();
        let made: extern "C" fn(u32) -> u32 = function(&jit, "f");
        assert_eq!(made(0), 2 * PLANTED);
        let (range, _) = mappings().into_iter().find(|mapping| mapping.0.contains(&(made as usize))).unwrap();
        // SAFETY: the mapping is the JIT's, and readable.
        let bytes = unsafe { std::slice::from_raw_parts(range.start as *const u8, range.len()) };
        assert!(bytes.windows(4).all(|window| window != PLANTED.to_le_bytes()));
        module.object().unwrap()
    };
    code(Protection::Pool, None);
    assert_eq!(code(Protection::Randomize, Some(1)), code(Protection::Randomize, Some(1)));
    assert_ne!(code(Protection::Randomize, Some(1)), code(Protection::Randomize, Some(2)));
    assert_ne!(code(Protection::Randomize, None), code(Protection::Randomize, None));
}

#[test]
fn inline_assembly_is_assembled_in_memory() {
    let text = if cfg!(target_arch = "arm") { "add $0, $0, $3\n mov $1, #5" } else { "addl $3, $0\n movl $$5, $1" };
    let jit = Jit::new();
    let sum: extern "C" fn(u32, u32) -> u32 = add(&jit, "f", |f| {
        let (inputs, outputs) = ([("0", f.param(0)), ("r", f.param(1))], [("r", Type::I32), ("&r", Type::I32)]);
        let first = f.inline_asm(text, &outputs, &inputs, &["cc"]);
        let (second, guard, _) = (f.result(first, 1), f.stack_guard(), f.cycle_count());
        let has_guard = f.icmp(Predicate::Ne, guard, 0);
        let product = f.mul(first, second);
        f.select(has_guard, product, 0)
    });
    assert_eq!(sum(3, 4), 35);
}
