//! The rule tests trust the interpreter. This holds it to `llc`'s code, on the same kind of operands.

use fastrand::Rng;
use frazil::ir::{Function, Type, Value};
use frazil::llvm::{self, ReadOptions};

use super::case::{Case, Cell, Content};
use super::program::{self, Outcome, Runnable};
use super::text::{self, place, spelled};
use super::trial;
use crate::Tools;
use crate::tools::{command, require};

const INTEGERS: [Type; 5] = [Type::I1, Type::I8, Type::I16, Type::I32, Type::I64];
const FLOATS: [Type; 3] = [Type::F32, Type::F64, Type::F80];
const TRIALS: usize = 150;

/// The operands' type, the result's, and the instructions that compute `%r` from `%a`, `%b` and `%c`.
fn operations() -> Vec<(Type, Type, String)> {
    let mut all = Vec::new();
    for ty in INTEGERS.into_iter().chain(FLOATS) {
        let t = spelled(ty);
        let mut add = |result, names: &str, text: &str| {
            all.extend(names.split(' ').map(|name| (ty, result, text.replace("NAME", name).replace("$T", &t))));
        };
        let call = |operands: &str| format!("%r = call $T @llvm.NAME.{ty}({operands})");
        let [unary, binary, ternary] = ["$T %a", "$T %a, $T %b", "$T %a, $T %b, $T %c"].map(call);
        if ty.is_integer() {
            add(ty, "add sub mul and or xor shl lshr ashr udiv sdiv urem srem", "%r = NAME $T %a, %b");
            add(Type::I1, "eq ne ult uge ugt ule slt sge sgt sle", "%r = icmp NAME $T %a, %b");
            add(ty, if ty.bits() < 16 { "ctpop bitreverse" } else { "ctpop bitreverse bswap" }, &unary);
            add(ty, "smin smax umin umax uadd.sat sadd.sat usub.sat ssub.sat", &binary);
            add(ty, "fshl fshr", &ternary);
            add(ty, "abs ctlz cttz", &call("$T %a, i1 false"));
            let overflows =
                "%p = call {$T, i1} @llvm.NAME.with.overflow.$T($T %a, $T %b)\n%r = extractvalue {$T, i1} %p, 1";
            add(Type::I1, "uadd sadd usub ssub umul smul", overflows);
        } else {
            add(ty, "fadd fsub fmul fdiv frem", "%r = NAME $T %a, %b");
            add(ty, "fneg", "%r = NAME $T %a");
            add(Type::I1, "oeq ogt oge olt ole one ord uno ueq ugt uge ult ule une", "%r = fcmp NAME $T %a, %b");
            add(ty, "fabs sqrt floor ceil trunc rint", &unary);
            add(ty, "copysign minnum maxnum", &binary);
            add(ty, "fma", &ternary);
        }
        for to in INTEGERS.into_iter().chain(FLOATS).filter(|&to| to != ty) {
            let names = match (ty.is_float(), to.is_float(), to.bits() > ty.bits()) {
                (false, false, true) => "zext sext",
                (false, false, false) => "trunc",
                (true, true, true) => "fpext",
                (true, true, false) => "fptrunc",
                (false, true, _) => "sitofp uitofp",
                (true, false, _) => "fptosi fptoui",
            };
            add(to, names, &format!("%r = NAME $T %a to {}", spelled(to)));
        }
    }
    all
}

#[test]
fn the_interpreter_agrees_with_llc() {
    let operations = operations();
    let body = |(ty, result, text): &(Type, Type, String)| {
        let load = |(name, offset)| format!("{}%{name} = load {}, ptr %{name}.at\n", place(name, offset), spelled(*ty));
        let loads = [("a", 0), ("b", 16), ("c", 32)].map(load).concat();
        format!("{loads}{text}\n{}store {} %r, ptr %r.at", place("r", 48), spelled(*result))
    };
    let text = text::module(&Vec::from_iter(operations.iter().map(body)));
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("cases.ll"), &text).unwrap();
    let object = require(command(folder.path(), "llc-22 -mtriple=x86_64-linux-gnu -filetype=obj cases.ll -o -"));

    let options = ReadOptions { default_data_layout: "e-i64:64-f80:128", ..ReadOptions::default() };
    let ((module, bodies), mut rng) = (llvm::read(text.as_bytes(), &options).unwrap(), Rng::with_seed(0));
    let read = |(number, &(ty, result, _)): (usize, &(Type, Type, String))| {
        let id = module.globals.ids().find(|&id| *module.globals[id].name == *format!("case{number}").as_bytes());
        let mut function = Function::default();
        bodies.reader().read(id.unwrap(), &mut function).unwrap();
        let mut cells = [0, 16, 32].map(|offset| Cell { offset, ty, content: Content::Exact }).to_vec();
        cells.push(Cell { offset: 48, ty: result, content: Content::Result });
        let case = Case { function, root: Value::NONE, cells, size: 64, bystander_bytes: 0 };
        (Runnable { bystander_bytes: 0, trials: trial::trials(&mut rng, &case, &[], TRIALS).unwrap() }, case)
    };
    let (runnables, cases): (Vec<_>, Vec<_>) = operations.iter().enumerate().map(read).unzip();
    let tools = Tools::built_in("x86_64").unwrap();
    let outcomes = program::run(tools, &object.unwrap().stdout, &Vec::from_iter(&runnables)).unwrap();

    let mut report = String::new();
    for (number, (case, Runnable { trials, .. })) in cases.iter().zip(&runnables).enumerate() {
        assert!(trials.len() >= TRIALS / 5, "`{}` is hardly ever defined", operations[number].2);
        let differences = trials.iter().zip(&outcomes[number]).filter_map(|(trial, outcome)| {
            let Outcome::Returned(found) = outcome else { return Some(trial.describe(&case.cells, None)) };
            let agree = trial::agree(&case.function, &case.cells, trial.after.as_ref().unwrap(), found);
            (!agree).then(|| trial.describe(&case.cells, Some(found)))
        });
        report.extend(differences.take(1).map(|difference| format!("{}\n{difference}", operations[number].2)));
    }
    assert!(report.is_empty(), "the interpreter expects other results than llc's code gives:\n{report}");
}
