//! Random functions with more live values than registers, whose allocation the checker must accept.

use std::fmt::Write;

use frazil_harness::toolchain::TARGETS;

use crate::{Random, frazil};

const TYPES: [&str; 8] = ["i32", "i32", "i32", "i32", "i64", "i8", "float", "double"];

/// One step on the variables, each of which is a type and the name of its present value.
fn step(random: &mut Random, text: &mut String, variables: &mut [(&str, String)], invariants: usize) {
    let target = invariants + random.below(variables.len() - invariants);
    let (ty, name) = (variables[target].0, format!("%t{}", text.len()));
    let alike: Vec<_> = variables.iter().filter(|other| other.0 == ty).map(|other| other.1.as_str()).collect();
    let [a, b, c, d] = [(); 4].map(|()| random.pick(&alike));
    let (operations, comparison, constants) = match ty {
        "float" | "double" => (&["fadd", "fmul", "fdiv"][..], "fcmp olt", ["0.0", "1.5"]),
        _ => (&["add", "add", "xor", "and", "mul", "mul", "sub", "shl", "urem"][..], "icmp ult", ["0", "77"]),
    };
    let definition = match random.below(16) {
        0..3 => return variables[target].1 = a.into(),
        3 => return variables[target].1 = random.pick(&constants).into(),
        4 => return writeln!(text, "store {ty} {a}, ptr %p").unwrap(),
        5 => format!("call {ty} %p({ty} {a}, {ty} {b}, {ty} {c})"),
        6 => {
            writeln!(text, "{name}.if = {comparison} {ty} {a}, {b}").unwrap();
            format!("select i1 {name}.if, {ty} {c}, {ty} {d}")
        }
        _ => format!("{} {ty} {a}, {b}", random.pick(operations)),
    };
    writeln!(text, "{name} = {definition}").unwrap();
    variables[target].1 = name;
}

/// Blocks that branch anywhere, or unwind to the landing pads among them. Each has a phi for every variable but the invariants.
fn function(random: &mut Random, name: usize) -> String {
    let (blocks, invariants) = (2 + random.below(10), random.below(8));
    let types: Vec<_> = (0..invariants + 1 + random.below(24)).map(|_| random.pick(&TYPES)).collect();
    let (mut bodies, mut ends, mut edges) = (String::new(), Vec::new(), Vec::new());
    let mut starts = Vec::new();
    let is_pad: Vec<_> = (0..blocks).map(|block| block > 0 && random.below(5) == 0).collect();
    for block in 0..blocks {
        starts.push(bodies.len());
        let value = |n: usize| format!("%v{}.{n}", if n < invariants { 0 } else { block });
        let mut variables: Vec<_> = types.iter().enumerate().map(|(n, &ty)| (ty, value(n))).collect();
        if is_pad[block] {
            writeln!(bodies, "%e{block} = landingpad {{ ptr, i32 }} cleanup  store {{ ptr, i32 }} %e{block}, ptr %p")
                .unwrap();
        }
        (0..random.below(10)).for_each(|_| step(random, &mut bodies, &mut variables, invariants));
        let other = 1 + random.below(blocks - 1);
        if block + 1 == blocks {
            variables.iter().for_each(|(ty, value)| writeln!(bodies, "store {ty} {value}, ptr %p").unwrap());
            bodies += "ret void\n";
        } else {
            let mut targets = vec![block + 1, other];
            targets.sort_by_key(|&target| is_pad[target]);
            targets.dedup_by_key(|target| if is_pad[*target] { 0 } else { *target });
            let (ty, argument) = &variables[random.below(variables.len())];
            let invoke = format!("invoke {ty} %p({ty} {argument}) to label");
            match targets[..] {
                [pad] if is_pad[pad] => writeln!(bodies, "%r{block} = {invoke} %exit unwind label %b{pad}"),
                [next, pad] if is_pad[pad] => writeln!(bodies, "%r{block} = {invoke} %b{next} unwind label %b{pad}"),
                [first, second] => {
                    writeln!(bodies, "%c{block} = load i1, ptr %p  br i1 %c{block}, label %b{first}, label %b{second}")
                }
                _ => writeln!(bodies, "br label %b{other}"),
            }
            .unwrap();
            edges.extend(targets.iter().map(|&target| (block, target)));
        }
        ends.push(variables);
    }
    starts.push(bodies.len());
    let mut text = format!("define void @f{name}(ptr %p) personality ptr @f0 {{\n");
    for block in 0..blocks {
        writeln!(text, "b{block}:").unwrap();
        for (n, ty) in types.iter().enumerate().skip(if block == 0 { 0 } else { invariants }) {
            let sources = edges.iter().filter(|edge| edge.1 == block);
            let inputs: Vec<_> = sources.map(|&(from, _)| format!("[{}, %b{from}]", ends[from][n].1)).collect();
            match block {
                0 => writeln!(text, "%v0.{n} = load volatile {ty}, ptr %p").unwrap(),
                _ => writeln!(text, "%v{block}.{n} = phi {ty} {}", inputs.join(", ")).unwrap(),
            }
        }
        text += &bodies[starts[block]..starts[block + 1]];
    }
    text + "exit: ret void }\n"
}

#[test]
fn every_allocation_is_proved() {
    let mut random = Random::new();
    let text: String = (0..1000).map(|name| function(&mut random, name)).collect();
    for (target, level) in TARGETS.into_iter().flat_map(|target| [(target, "-O2"), (target, "-Om1")]) {
        let finished = frazil(target.triple, &text, &[level, "-verify-machineinstrs"]);
        assert!(finished.stdout.contains("f999:"), "{} {level}: {}", target.name, finished.stderr);
    }
}
