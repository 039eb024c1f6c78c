//! Fires the rules for which no test can be derived, with the fixed functions of `scenarios.ll`.

use std::collections::BTreeSet;

use frazil::ir::{Function, GlobalKind, Op, Type};
use frazil::llvm::{self, ReadOptions};
use frazil::options::Level;
use frazil::pipeline::{Context, Session};
use frazil::target::{Features, FormId, RuleId};
use frazil_spec::Spec;
use frazil_spec::model::Rule;

use super::pattern::operations;
use super::setting::{Setting, firings, object, switches};
use super::{Findings, places};
use crate::{Result, Target};

const LONG_DOUBLES: &str = "
declare x86_fp80 @halve_long_double(x86_fp80)
define x86_fp80 @long_doubles(x86_fp80 %a) {
  %1 = call x86_fp80 @halve_long_double(x86_fp80 %a)
  ret x86_fp80 %1
}";

/// The flag also changes how the other scenarios jump.
const BRANCH_MARKS: &str = "
!llvm.module.flags = !{!0}
!0 = !{i32 8, !\"cf-protection-branch\", i32 1}
define i32 @untracked_call(ptr %callee) {
  %1 = call i32 %callee(i32 1, i32 2, i32 3) nocf_check
  ret i32 %1
}";

const UPPER_HALVES: &str = "
define <8 x i32> @subtract_long(<8 x i32> %a, <8 x i32> %b) {
  %1 = sub <8 x i32> %a, %b
  ret <8 x i32> %1
}
define void @upper_halves(ptr %at) {
  %a = load <8 x i32>, ptr %at, align 4
  %b = mul <8 x i32> %a, %a
  %1 = call <8 x i32> @subtract_long(<8 x i32> %b, <8 x i32> %a)
  store <8 x i32> %1, ptr %at, align 4
  ret void
}";

/// For each atomic update and size, a function of an address and an operand that gives the old value.
fn contended_updates() -> String {
    let define = |(name, bits): (&str, u32)| {
        let update = match name {
            "cmpxchg" => format!(
                "%pair = cmpxchg ptr %at, i{bits} 6, i{bits} %a seq_cst seq_cst\n%old = extractvalue {{i{bits}, i1}} %pair, 0"
            ),
            _ => format!("%old = atomicrmw {name} ptr %at, i{bits} %a seq_cst"),
        };
        format!("\ndefine i{bits} @contended_{name}_{bits}(ptr %at, i{bits} %a) {{\n{update}\nret i{bits} %old\n}}")
    };
    let names = ["add", "and", "or", "xor", "xchg", "cmpxchg"];
    names.into_iter().flat_map(|name| [8, 16, 32, 64].map(|bits| (name, bits))).map(define).collect()
}

/// Whether a rule may have a path that only another thread's store leads to.
pub fn may_retry(rule: &Rule) -> bool {
    use Op::*;
    operations(rule)
        .any(|op| matches!(op, AtomicSwap | AtomicAdd | AtomicAnd | AtomicOr | AtomicXor | Cmpxchg | CmpxchgWide))
}

/// Whether a rule matches something that means nothing to the interpreter, or that only the selector makes.
pub fn is_needed_for(rule: &Rule) -> bool {
    use Op::*;
    let needs_machine = |op| {
        matches!(op, Symbol | TlsSymbol | Slot | ThreadPointer | GotBase | CallerFrame | ReturnAddress | IndirectBranch)
            || matches!(op, CallTo | JumpTo | ReturnToCaller | PushArgument | PushResult | PopResult | CopyBytes)
            || matches!(op, FillVaList | VaCopy | StackGuard | ProbeStack | NextArgument | CycleCount)
            || matches!(op, SetUpperHalf | UpperHalf | DropUpperHalves)
    };
    operations(rule).any(needs_machine)
}

/// Runs the scenarios as a static program, as a position-independent one, and as a shared library: each with
/// all of the features that their rules ask about, and with none.
pub fn run(target: &Target<'_>, spec: &Spec, findings: &mut Findings) -> Result<()> {
    let (machine, folder) = (target.machine, tempfile::tempdir()?);
    let (folder, has_f80) = (folder.path(), machine.holds(Type::F80));
    let has_rule = |op| spec.rules.values().flatten().flat_map(operations).any(|matched| matched == op);
    // What only some targets have: whether this one does, the functions, and the macro that enables their checks.
    let parts = [
        (true, include_str!("scenarios.ll"), ""),
        (true, &contended_updates(), ""),
        (has_f80, LONG_DOUBLES, " -DHAS_F80"),
        (machine.hooks.probe_stack != FormId::NONE, include_str!("probes.ll"), " -DHAS_PROBES"),
        (machine.hooks.branch_mark != FormId::NONE, BRANCH_MARKS, " -DHAS_MARKS"),
        (has_rule(Op::NextArgument), include_str!("arguments.ll"), " -DHAS_VA_ARG"),
        (has_rule(Op::UpperHalf), UPPER_HALVES, " -DHAS_UPPER_HALVES"),
    ];
    let (text, macros): (String, String) = parts.iter().filter(|part| part.0).map(|part| (part.1, part.2)).unzip();
    std::fs::write(folder.join("checks.c"), include_str!("scenarios.c"))?;
    target.tools.compile(folder, &format!("-c -fPIC checks.c{macros}"))?;

    let switches = switches(spec.rules.values().flatten().filter(|rule| is_needed_for(rule)));
    let extremes = BTreeSet::from([0, switches & !Features::PIC]);
    let modes = [(0, true, Level::O2), (Features::PIC, true, Level::Om1), (Features::PIC, false, Level::O2)];
    for (wanted, (pic, is_executable, level)) in
        extremes.into_iter().flat_map(|wanted| modes.map(|mode| (wanted, mode)))
    {
        let setting = Setting::new(machine, switches, wanted | pic, level);
        let read_options = ReadOptions { default_data_layout: machine.data_layout, ..ReadOptions::default() };
        let (options, (mut module, bodies)) = (setting.options(), llvm::read(text.as_bytes(), &read_options)?);
        module.is_executable = is_executable;
        frazil::compile::apply_relocation_model(&mut module, machine, &options);
        let session = Session { machine, module: &module, options: &options };

        let (mut context, mut function, mut compiled) = (Context::default(), Function::default(), Vec::new());
        for id in module.globals.ids().filter(|&id| matches!(module.globals[id].kind, GlobalKind::Function)) {
            bodies.reader().read(id, &mut function)?;
            let code = setting
                .compile(&mut context, session, &function)
                .map_err(|error| format!("with {setting}: {error}"))?;
            compiled.push((id, code, firings(&context).iter().map(|firing| firing.rule).collect::<Vec<RuleId>>()));
        }
        let functions = compiled.iter().map(|(id, code, _)| (*id, code));
        std::fs::write(folder.join("scenarios.o"), object(machine, &module, &options, functions)?)?;
        if is_executable {
            let linking = if setting.is_pic() { "-pie" } else { "-no-pie" };
            target.tools.compile(folder, &format!("{linking} checks.o scenarios.o -o scenarios"))?;
        } else {
            target.tools.compile(folder, "-shared scenarios.o -o library.so")?;
            target.tools.compile(folder, "checks.o ./library.so -o scenarios")?;
        }
        findings.fired.extend(compiled.iter().flat_map(|function| &function.2));

        let ending = target.tools.run(folder, "scenarios")?;
        let mut output = String::from_utf8_lossy(&ending.stdout).into_owned();
        if !ending.status.success() {
            output += &format!("  the program ended here, with {}\n", ending.status);
        }
        let lines: Vec<_> = output.lines().collect();
        for group in lines
            .chunk_by(|_, next| next.starts_with(' '))
            .filter(|group| group.last().is_some_and(|line| line.starts_with(' ')))
        {
            let own = compiled.iter().filter(|function| *module.globals[function.0].name == *group[0].as_bytes());
            let rules = places(machine, own.flat_map(|function| function.2.iter().copied()));
            let (name, complaints) = (group[0], group[1..].join("\n"));
            findings
                .scenario_failures
                .push(format!("the scenario `{name}` fails with {setting}\n{complaints}\n  rules: {rules}"));
        }
    }
    Ok(())
}
