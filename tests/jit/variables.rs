//! Variables behave as variables do, in any graph, and at any size.

use std::time::Instant;

use frazil::{FunctionBuilder, Jit, Level, Linkage, Module, Predicate, Signature, Target, Type, Value};

use crate::support::{Random, add, define, function, host};

type Unary = extern "C" fn(u32) -> u32;

/// Each step `[to, a, b]` sets a variable to `a * 3 + b + 1`, or copies one if `a` and `b` are the same. The block then
/// goes to the exit or, by the lowest bits of a variable, to one of its successors.
struct Node {
    steps: Vec<[usize; 3]>,
    test: usize,
    successors: Vec<usize>,
}

const FUEL: u32 = 60;

fn interpret(nodes: &[Node], count: usize, argument: u32) -> u32 {
    let (mut values, mut node) = (vec![0u32; count], &nodes[0]);
    values[0] = argument;
    for _ in 0..FUEL {
        for &[to, a, b] in &node.steps {
            values[to] =
                if a == b { values[a] } else { values[a].wrapping_mul(3).wrapping_add(values[b]).wrapping_add(1) };
        }
        node = &nodes[*node.successors.get(values[node.test] as usize & 3).unwrap_or(&node.successors[0])];
    }
    values.iter().step_by(2).fold(0, |hash: u32, &value| hash.wrapping_mul(31).wrapping_add(value))
}

fn build(f: &mut FunctionBuilder<'_>, nodes: &[Node], count: usize, random: &mut Random) -> Value {
    let (variables, fuel): (Vec<_>, _) = ((0..count).map(|_| f.variable(Type::I32)).collect(), f.variable(Type::I32));
    let (blocks, exit, argument): (Vec<_>, _, _) = (nodes.iter().map(|_| f.block()).collect(), f.block(), f.param(0));
    f.set(variables[0], argument);
    f.jump(blocks[0]);
    let mut order: Vec<_> = (0..nodes.len()).collect();
    (1..order.len()).for_each(|index| order.swap(index, random.below(index + 1)));
    for index in order {
        f.switch_to(blocks[index]);
        for &[to, a, b] in &nodes[index].steps {
            let (left, right) = (f.get(variables[a]), f.get(variables[b]));
            let product = f.mul(left, 3);
            let sum = f.add(product, right);
            let value = if a == b { left } else { f.add(sum, 1) };
            f.set(variables[to], value);
        }
        let (spent, onward) = (f.get(fuel), f.block());
        let spent = f.add(spent, 1);
        f.set(fuel, spent);
        let is_done = f.icmp(Predicate::Eq, spent, FUEL);
        f.branch(is_done, exit, onward);
        f.switch_to(onward);
        let tested = f.get(variables[nodes[index].test]);
        let low = f.and(tested, 3);
        let cases: Vec<_> = (0..).zip(nodes[index].successors.iter().map(|&next| blocks[next])).collect();
        if let [(_, only)] = cases[..] { f.jump(only) } else { f.switch(low, &cases[1..], cases[0].1) }
    }
    f.switch_to(exit);
    let zero = f.int(Type::I32, 0);
    variables.iter().step_by(2).fold(zero, |hash, &variable| {
        let (scaled, value) = (f.mul(hash, 31), f.get(variable));
        f.add(scaled, value)
    })
}

#[test]
fn random_graphs_agree_with_an_interpreter() {
    for seed in 0..400 {
        let random = &mut Random::new(seed);
        let (size, count) = (1 + random.below(14), 1 + random.below(9));
        // Mostly short edges give nested loops and deep dominator trees, and the rest irreducible ones.
        let mut node = |index: usize| Node {
            steps: (0..random.below(4)).map(|_| [(); 3].map(|()| random.below(count))).collect(),
            test: random.below(count),
            successors: (0..=random.below(3))
                .map(|way| if way == 0 && seed % 2 == 0 { (index + 1) % size } else { random.below(size) })
                .collect(),
        };
        let nodes: Vec<_> = (0..size).map(&mut node).collect();
        let (jit, mut module) =
            (Jit::new(), Module::new(&host().with_level(if seed % 4 == 3 { Level::Om1 } else { Level::O2 })));
        define(&mut module, ("f", Linkage::Export), &Signature::of::<Unary>(), |f| build(f, &nodes, count, random));
        jit.add(&module).unwrap();
        for argument in [0, 1, 2, 0xDEAD_BEEF] {
            assert_eq!(
                function::<Unary>(&jit, "f")(argument),
                interpret(&nodes, count, argument),
                "seed {seed}\n{module}"
            );
        }
    }
}

#[test]
fn a_variable_of_any_type_starts_as_zero() {
    let odd = [Type::integer(77).unwrap(), Type::vector(Type::I16, 3).unwrap()];
    for ty in [Type::I1, Type::I8, Type::I64, Type::I128, Type::F32, Type::F64, Type::V4I32].into_iter().chain(odd) {
        let jit = Jit::new();
        let is_zero: Unary = add(&jit, "f", |f| {
            let (variable, write, read, argument) = (f.variable(ty), f.block(), f.block(), f.param(0));
            let (writes, integer) = (f.icmp(Predicate::Ne, argument, 0), Type::integer(ty.bits()).unwrap());
            f.branch(writes, write, read);
            f.switch_to(write);
            let ones = f.int(integer, -1);
            let ones = f.bitcast(ty, ones);
            f.set(variable, ones);
            f.jump(read);
            f.switch_to(read);
            let value = f.get(variable);
            let bits = f.bitcast(integer, value);
            let is_zero = f.icmp(Predicate::Eq, bits, 0);
            f.zext(Type::I32, is_zero)
        });
        assert_eq!((is_zero(0), is_zero(1)), (1, 0), "{ty}");
    }
}

/// Loops within loops, each with its own counter, around an addition to one total.
fn nest(f: &mut FunctionBuilder<'_>, depth: usize) -> Value {
    let (total, limit) = (f.variable(Type::I32), f.param(0));
    let open = |_| {
        let (counter, [test, body, exit]) = (f.variable(Type::I32), [(); 3].map(|()| f.block()));
        f.set(counter, 0);
        f.jump(test);
        f.switch_to(test);
        let count = f.get(counter);
        let goes_on = f.icmp(Predicate::Ult, count, limit);
        f.branch(goes_on, body, exit);
        f.switch_to(body);
        (counter, test, exit)
    };
    for (counter, test, exit) in (0..depth).map(open).collect::<Vec<_>>().into_iter().rev() {
        for variable in [total, counter] {
            let old = f.get(variable);
            let new = f.add(old, 1);
            f.set(variable, new);
        }
        f.jump(test);
        f.switch_to(exit);
    }
    f.get(total)
}

/// Many variables, each set in one of a row of conditionals, and all read at the end.
fn row(f: &mut FunctionBuilder<'_>, length: usize) -> Value {
    let argument = f.param(0);
    let step = |index| {
        let (variable, then, join) = (f.variable(Type::I32), f.block(), f.block());
        let holds = f.icmp(Predicate::Ugt, argument, index as u32);
        f.branch(holds, then, join);
        f.switch_to(then);
        f.set(variable, 1);
        f.jump(join);
        f.switch_to(join);
        variable
    };
    (0..length).map(step).collect::<Vec<_>>().into_iter().fold(argument, |sum, variable| {
        let value = f.get(variable);
        f.add(sum, value)
    })
}

#[test]
fn large_functions_take_little_stack_and_near_linear_time() {
    let run = |shape: fn(&mut FunctionBuilder<'_>, usize) -> Value, argument, expected: fn(usize) -> usize| {
        let time = |size| {
            let (start, mut module) = (Instant::now(), Module::new(&Target::host().unwrap()));
            define(&mut module, ("f", Linkage::Export), &Signature::of::<Unary>(), |f| shape(f, size));
            (start.elapsed(), module)
        };
        let least = |size| (0..3).map(|_| time(size).0).min().unwrap();
        // Quadratic time would give 900.
        let (small, large) = (least(1_000), least(30_000));
        assert!(large < 300 * small, "{small:?} and {large:?}");
        let jit = Jit::new();
        jit.add(&time(300).1).unwrap();
        assert_eq!(function::<Unary>(&jit, "f")(argument) as usize, expected(300));
    };
    let both = move || {
        run(nest, 1, |depth| depth);
        run(row, 200, |_| 400);
    };
    std::thread::Builder::new().stack_size(256 << 10).spawn(both).unwrap().join().unwrap();
}
