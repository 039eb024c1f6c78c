//! Random mixes of fixed, tied, early and clobbered registers in inline assembly, which the allocator's checker proves.

use std::fmt::Write;

use crate::{Random, frazil};

/// A statement of up to three outputs and three inputs, among values that come from `registers` and may live on.
fn function(random: &mut Random, name: usize, registers: [&str; 4]) -> String {
    let (mut unused, mut outputs, mut inputs) = (registers.to_vec(), Vec::new(), Vec::new());
    let mut fixed = |random: &mut Random| {
        (!unused.is_empty() && random.below(2) == 0).then(|| unused.swap_remove(random.below(unused.len())))
    };
    for number in 0..2 + random.below(2) {
        let (register, early) = (fixed(random), random.pick(&["", "", "&"]));
        outputs.push(format!("={early}{}", register.unwrap_or("r")));
        match (random.below(3), register) {
            (0, _) => inputs.push(number.to_string()),
            (1, Some(register)) if early.is_empty() => inputs.push(register.to_owned()),
            (1, _) => inputs.push("r".to_owned()),
            _ => {}
        }
    }
    let clobber = fixed(random).map(|register| format!("~{register}"));
    let values = ["%v0", "%v1", "%v2", "%v3", "7"];
    let arguments: Vec<_> = inputs.iter().map(|_| format!("i32 {}", random.pick(&values))).collect();
    let (count, results) = (outputs.len(), format!("{{{}}}", vec!["i32"; outputs.len()].join(",")));
    let constraints = Vec::from_iter(outputs.into_iter().chain(inputs).chain(clobber)).join(",");
    let mut text = format!("define void @f{name}(ptr %p) {{\n");
    for (n, register) in registers.iter().enumerate() {
        writeln!(text, "%v{n} = call i32 asm sideeffect \"nop\", \"={register}\"()").unwrap();
    }
    writeln!(text, "%all = call {results} asm \"nop\", \"{constraints}\"({})", arguments.join(", ")).unwrap();
    for n in 0..count {
        writeln!(text, "%r{n} = extractvalue {results} %all, {n}\nstore volatile i32 %r{n}, ptr %p").unwrap();
        writeln!(text, "store volatile i32 {}, ptr %p", random.pick(&values)).unwrap();
    }
    text + "ret void }\n"
}

#[test]
fn no_two_operands_collide() {
    let x86 = ["{ax}", "{cx}", "{dx}", "{si}"];
    let targets = [("x86_64", x86), ("i686", x86), ("armv7a", ["{r0}", "{r1}", "{r2}", "{r4}"])];
    let mut random = Random::new();
    for (triple, registers) in targets {
        let text: String = (0..3000).map(|name| function(&mut random, name, registers)).collect();
        for level in ["-O2", "-Om1"] {
            let finished = frazil(triple, &text, &[level, "-verify-machineinstrs"]);
            assert!(finished.stdout.contains("f2999:"), "{triple} {level}: {}", finished.stderr);
        }
    }
}
