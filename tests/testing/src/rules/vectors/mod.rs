//! Tests of vectors of every shape, which the legalizer takes apart before any rule sees them.
//!
//! Operations are held to the interpreter, which runs them as they were read. [`calls`] are held to `llc`.

mod calls;
mod operations;

use fastrand::Rng;
use frazil::ir::{Type, Value};
use frazil::options::Level;
use frazil::target::{Features, Machine, VectorPassing};

use self::calls::compare_calls;
use self::operations::operations;
use super::case::{Case, Cell, Content};
use super::program::{self, Outcome, Runnable};
use super::setting::Setting;
use super::text::{self, place, spelled};
use super::trial::{self, Trial};
use crate::{Report, Result, Target};

/// The room for each of the operands `%a`, `%b` and `%c`, and for the result `%r` after them.
const STRIDE: usize = 64;
const TRIALS: usize = 4;

fn shapes(lanes: &[Type], counts: &[u32]) -> Vec<Type> {
    let all = lanes.iter().flat_map(|&lane| counts.iter().filter_map(move |&count| Type::vector(lane, count)));
    all.filter(|ty| ty.lanes() * ty.lane().bits().next_power_of_two().max(8) <= 8 * STRIDE as u32).collect()
}

fn odd_lane() -> Type {
    Type::integer(24).expect("24 bits are few")
}

/// For each vector operation that needs a feature, those that bring it.
fn bringing_features(machine: &Machine) -> impl Iterator<Item = u64> {
    machine.vector_operations.iter().map(|known| known.features).filter(|&any| any != u64::MAX)
}

/// No features, each of those that bring more vector operations, and all of them.
fn feature_sets(machine: &Machine) -> Vec<(u64, u64)> {
    let least: std::collections::BTreeSet<_> =
        bringing_features(machine).map(|any| 1 << any.trailing_zeros()).collect();
    let switches = least.iter().sum();
    let sets = least.iter().map(|&bit| (bit, bit));
    std::iter::once((switches, 0)).chain(sets).chain([(switches, switches)]).collect()
}

/// Runs one in `share` of the operations.
pub fn test(target: &Target<'_>, share: usize, report: &mut Report) -> Result<()> {
    let (machine, mut rng, mut count) = (target.machine, Rng::with_seed(share as u64), 0);
    let lanes = [Type::I1, Type::I8, Type::I16, odd_lane(), Type::I32, Type::I64, Type::F32, Type::F64];
    for (turn, (switches, wanted)) in feature_sets(machine).into_iter().enumerate() {
        let mut all = Vec::new();
        for ty in shapes(&lanes, &[1, 2, 3, 4, 7, 8, 12, 16, 32]) {
            all.extend(operations(&mut rng, ty).into_iter().map(|(result, text)| (ty, result, text)));
        }
        all.retain(|_| rng.usize(..share) == 0);
        let pic = if turn % 2 == 0 { 0 } else { Features::PIC };
        let setting = Setting::new(machine, switches, wanted | pic, if turn == 2 { Level::Om1 } else { Level::O2 });
        count += compare_with_interpreter(target, &all, &setting, &mut rng, report)?;
    }
    let convention = machine.convention(frazil::ir::Convention::C)?;
    let calls = if convention.vectors == VectorPassing::Refused { 0 } else { compare_calls(target, share, report)? };
    report.summary = format!("{count} operations on vectors, and {calls} signatures");
    Ok(())
}

/// The cells that cover a value of type `ty` at `offset`.
fn cells(ty: Type, offset: usize, content: Content) -> impl Iterator<Item = Cell> {
    let ty = ty.whole_vector().unwrap_or(Type::V16I8);
    (offset..offset + STRIDE).step_by(16).map(move |offset| Cell { offset, ty, content })
}

fn compare_with_interpreter(
    target: &Target<'_>,
    operations: &[(Type, Type, String)],
    setting: &Setting,
    rng: &mut Rng,
    report: &mut Report,
) -> Result<usize> {
    let body = |(ty, result, text): &(Type, Type, String)| {
        let load = |(name, n)| {
            format!("{}%{name} = load {}, ptr %{name}.at, align 4\n", place(name, n * STRIDE), spelled(*ty))
        };
        let loads: String = ["a", "b", "c"].into_iter().zip(0..).map(load).collect();
        format!("{loads}{text}\n{}store {} %r, ptr %r.at, align 4", place("r", 3 * STRIDE), spelled(*result))
    };
    let bodies: Vec<_> = operations.iter().map(body).collect();
    let (object, functions) = text::compile(target, &text::module(&bodies), setting)?;
    let (mut cases, mut runnables) = (Vec::new(), Vec::new());
    for ((ty, result, text), function) in operations.iter().zip(functions) {
        let operands = (0..3).flat_map(|n| cells(*ty, n * STRIDE, Content::Exact));
        let cells = operands.chain(cells(*result, 3 * STRIDE, Content::Result)).collect();
        let case = Case { function, root: Value::NONE, cells, size: 4 * STRIDE, bystander_bytes: 0 };
        let trials = trial::trials(rng, &case, &[], TRIALS).map_err(|stop| format!("{stop}, in\n{text}"))?;
        runnables.push(Runnable { bystander_bytes: 0, trials });
        cases.push(case);
    }
    let outcomes = program::run(target.tools, &object, &Vec::from_iter(&runnables))?;
    for (n, case) in cases.iter().enumerate() {
        let fault = |(trial, outcome): (&Trial, &Outcome)| match (outcome, &trial.after) {
            (Outcome::Returned(found), Some(expected))
                if trial::agree(&case.function, &case.cells, expected, found) =>
            {
                None
            }
            (Outcome::Returned(found), _) => Some(trial.describe(&case.cells, Some(found))),
            (ending, _) => Some(format!("{ending:?}\n")),
        };
        let fault = runnables[n].trials.iter().zip(&outcomes[n]).find_map(fault);
        let name = operations[n].2.lines().last().unwrap_or_default();
        if runnables[n].trials.is_empty() {
            report.notes.push(format!("`{name}` is undefined for all the operands that were drawn"));
        }
        report.failures.extend(fault.map(|fault| format!("`{name}` is wrong with {setting}\n{}\n{fault}", bodies[n])));
    }
    Ok(runnables.iter().filter(|runnable| !runnable.trials.is_empty()).count())
}
