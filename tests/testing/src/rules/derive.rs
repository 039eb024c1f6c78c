//! Finds the tests of one rule, and judges what became of them.

use fastrand::Rng;
use frazil::emit::Code;
use frazil::ir::{Function, Module, Op};
use frazil::pipeline::{Context, Session};
use frazil::target::{Machine, RuleId};
use frazil_spec::Spec;
use frazil_spec::model::{Action, Rule};

use super::case::{self, Cell, Surroundings};
use super::pattern::{Pattern, attributes, operations};
use super::program::{self, Outcome, Runnable};
use super::setting::{Setting, firings, switches};
use super::trial::{self, Trial};
use super::{flags, places};

/// A rule gets at least this many tests, unless this many trees are tried first.
const LEAST_TESTS: usize = 8;
const MAX_TURNS: usize = 90;
/// How often each test runs.
const TRIALS: usize = 16;

pub struct Test {
    pub rule: RuleId,
    pub code: Code,
    pub runnable: Runnable,
    /// Every rule that fired, and those that served the tree.
    pub fired: Vec<RuleId>,
    serving: Vec<RuleId>,
    setting: Setting,
    surroundings: Surroundings,
    reference: Function,
    cells: Vec<Cell>,
}

pub struct Deriver<'a> {
    machine: &'static Machine,
    spec: &'a Spec,
    switches: u64,
    module: Module,
    context: Context,
}

impl<'a> Deriver<'a> {
    pub fn new(machine: &'static Machine, spec: &'a Spec) -> Self {
        let (switches, module) =
            (switches(spec.rules.values().flatten()), program::module(1, machine.object.word_bytes));
        Self { machine, spec, switches, module, context: Context::default() }
    }

    /// Adds tests that fire the rule. They depend on nothing but the rule's number. Fails if one cannot be compiled
    /// or interpreted.
    pub fn derive(&mut self, id: RuleId, rule: &Rule, tests: &mut Vec<Test>) -> Result<(), String> {
        let (machine, mut rng) = (self.machine, Rng::with_seed(id.0.into()));
        let pattern = Pattern::new(self.spec, machine, rule);
        let choices = |op| if op == Op::Const { 12 } else { attributes(op).len().min(16) };
        // More can go wrong between instructions than within one.
        let instructions = rule.actions.iter().filter(|action| matches!(action, Action::Emit { .. })).count();
        let least_turns = operations(rule)
            .map(choices)
            .fold(if instructions > 1 && !rule.subject.has_vectors() { 40 } else { 0 }, usize::max);
        let start = tests.len();
        for turn in 0..MAX_TURNS {
            if turn >= least_turns && tests.len() >= start + LEAST_TESTS {
                break;
            }
            let Some(tree) = pattern.sample(&mut rng, self.switches, turn) else { continue };
            if let Some(op) = tree.folded_operation() {
                let name = op.info().name;
                return Err(format!(
                    "matches only a `{name}` of constants, which no optimizer leaves: is its attribute out of place?"
                ));
            }
            if !tree.has_its_vector_operations(machine) {
                continue;
            }
            let (surroundings, seed) = (Surroundings::ALL[turn % Surroundings::ALL.len()], rng.u64(..));
            let [case, reference] =
                [false, true].map(|is_reference| case::build(machine, &tree, surroundings, seed, is_reference));

            self.context.after_allocation =
                (surroundings == Surroundings::LiveFlags).then_some(flags::hoist_last_comparison);
            let session = Session { machine, module: &self.module, options: &tree.setting.options() };
            let code = tree.setting.compile(&mut self.context, session, &case.function).map_err(|error| {
                format!("cannot be compiled with {}: {error}\n{}", tree.setting, reference.function.display(None))
            })?;
            let firings = firings(&self.context);
            let Some(own) = firings
                .iter()
                .find(|firing| firing.rule == id && firing.value == case.root)
                .or_else(|| firings.iter().find(|firing| firing.rule == id && firing.root == case.root))
            else {
                continue;
            };
            let constants = tree.nodes.values().filter(|node| matches!(node.op, Some(Op::Const | Op::Fconst)));
            let constants: Vec<_> = constants.map(|node| (node.ty, node.bits)).collect();
            let trials = trial::trials(&mut rng, &reference, &constants, TRIALS)
                .map_err(|stop| format!("needs the interpreter to know it, or else a scenario: {stop}"))?;
            if trials.is_empty() {
                continue;
            }
            tests.push(Test {
                rule: id,
                code,
                runnable: Runnable { bystander_bytes: case.bystander_bytes, trials },
                fired: firings.iter().map(|firing| firing.rule).collect(),
                serving: firings.iter().filter(|firing| firing.root == own.root).map(|firing| firing.rule).collect(),
                setting: tree.setting,
                surroundings,
                reference: reference.function,
                cells: reference.cells,
            });
        }
        Ok(())
    }
}

impl Test {
    /// Describes the first trial that went wrong.
    pub fn judge(&self, machine: &Machine, outcomes: &[Outcome]) -> Option<String> {
        let (trial, (complaint, found)) = self
            .runnable
            .trials
            .iter()
            .zip(outcomes)
            .find_map(|(trial, outcome)| Some((trial, self.complaint(trial, outcome)?)))?;
        let context = match self.surroundings {
            Surroundings::LiveFlags => " and the last comparison's flags live across it",
            Surroundings::LiveRegisters | Surroundings::SomeRegisters => " and other values live across it",
            Surroundings::Constants => "",
        };
        Some(format!(
            "{complaint}, with {}{context}\n{}  rules: {}\n{}",
            self.setting,
            trial.describe(&self.cells, found),
            places(machine, self.serving.iter().copied()),
            self.reference.display(None)
        ))
    }

    fn complaint<'a>(&self, trial: &Trial, outcome: &'a Outcome) -> Option<(String, Option<&'a [u8]>)> {
        let complaint = match (outcome, &trial.after) {
            (Outcome::NotRun, _) | (Outcome::Signalled(_), None) => return None,
            (Outcome::Returned(found), Some(expected)) => {
                let agree = trial::agree(&self.reference, &self.cells, expected, found);
                return (!agree).then(|| ("gives a wrong result".into(), Some(&found[..])));
            }
            (Outcome::Died, _) => "hangs or ends the program".into(),
            (Outcome::Signalled(signal), _) => format!("raises signal {signal}"),
            (_, None) => "does not trap".into(),
            (Outcome::LostBystander, _) => "changes a register that it does not declare".into(),
        };
        Some((complaint, None))
    }
}
