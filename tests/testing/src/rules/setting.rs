//! The features and options with which a test is compiled, and the compiling itself.

use std::panic::{AssertUnwindSafe, catch_unwind};

use fastrand::Rng;
use frazil::emit::Code;
use frazil::ir::{BodyReader, Function, GlobalId, Module};
use frazil::options::{Level, Options, RelocationModel};
use frazil::pipeline::{Context, Session};
use frazil::select::Firing;
use frazil::target::{Features, Machine};
use frazil_spec::model::{Rule, Variable};

use super::pattern::{guards, variables};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Setting {
    /// Such as `+popcnt,-bmi`.
    pub changes: String,
    /// What those come to, with the bits for position-independent code and for size.
    pub features: u64,
    pub level: Level,
}

/// The features that some rules' guards ask about.
pub fn switches<'a>(rules: impl Iterator<Item = &'a Rule>) -> u64 {
    let bit = |variable| if let Variable::Feature(bit) = variable { 1 << bit } else { 0 };
    rules.flat_map(guards).flat_map(variables).fold(0, |all, variable| all | bit(variable))
}

impl Setting {
    /// Turns each of `switches` on if it is in `wanted`, and else off.
    pub fn new(machine: &Machine, switches: u64, wanted: u64, level: Level) -> Self {
        let modes = Features::PIC | Features::OPTIMIZE_SIZE;
        let named = machine.features.iter().enumerate().filter(|(bit, _)| (switches & !modes) >> bit & 1 != 0);
        let changes = named.map(|(bit, feature)| format!("{}{}", ["-", "+"][(wanted >> bit & 1) as usize], feature.0));
        let changes = changes.collect::<Vec<_>>().join(",");
        Self { features: machine.resolve_features(None, [&*changes]).0 | wanted & modes, changes, level }
    }

    pub fn sample(rng: &mut Rng, machine: &Machine, switches: u64) -> Self {
        // A feature brings those that it builds on, so the early ones are seldom off unless all later ones are.
        let allowed = if rng.bool() { u64::MAX } else { !(u64::MAX << rng.usize(2..=machine.features.len().min(63))) };
        Self::new(machine, switches, rng.u64(..) & allowed, if rng.u8(..4) == 0 { Level::Om1 } else { Level::O2 })
    }

    pub fn is_pic(&self) -> bool {
        self.features & Features::PIC != 0
    }

    pub fn options(&self) -> Options {
        let relocation_model = if self.is_pic() { RelocationModel::Pic } else { RelocationModel::Static };
        Options { level: self.level, relocation_model, verify: true, ..Options::default() }
    }

    /// Compiles a function through the whole pipeline, with its checkers. A panic is one more error.
    pub fn compile(&self, context: &mut Context, session: Session<'_>, function: &Function) -> Result<Code, String> {
        let mut body = Body { function, setting: self };
        context.trace_rules();
        match catch_unwind(AssertUnwindSafe(|| context.compile(session, &mut body, function.id))) {
            Ok(code) => code.map_err(|error| error.to_string()),
            Err(_) => {
                *context = Context::default();
                Err("the compiler panicked".into())
            }
        }
    }
}

impl std::fmt::Display for Setting {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "-{:?} -relocation-model={}", self.level, if self.is_pic() { "pic" } else { "static" })?;
        if !self.changes.is_empty() {
            write!(f, " -mattr={}", self.changes)?;
        }
        f.write_str(if self.features & Features::OPTIMIZE_SIZE != 0 { ", for size" } else { "" })
    }
}

/// The rules that fired for the last function.
pub fn firings(context: &Context) -> &[Firing] {
    context.rule_trace().map_or(&[], |trace| &trace.firings)
}

/// Lays out compiled functions, with the module's data, as an object file.
pub fn object<'a>(
    machine: &'static Machine,
    module: &Module,
    options: &Options,
    functions: impl IntoIterator<Item = (GlobalId, &'a Code)>,
) -> crate::Result<Vec<u8>> {
    let mut builder = frazil::layout::Builder::new(frazil::layout::Plan::new(Session { machine, module, options })?);
    functions.into_iter().try_for_each(|(id, code)| builder.add_function(id, code))?;
    let mut bytes = Vec::new();
    frazil::elf::Object::new(builder.finish()?)?.write(&mut bytes)?;
    Ok(bytes)
}

struct Body<'a> {
    function: &'a Function,
    setting: &'a Setting,
}

impl BodyReader for Body<'_> {
    fn read(&mut self, _: GlobalId, function: &mut Function) -> frazil::error::Result<()> {
        function.clone_from(self.function);
        function.attributes.features = Some(self.setting.changes.as_str().into());
        function.attributes.optimize_size = self.setting.features & Features::OPTIMIZE_SIZE != 0;
        Ok(())
    }
}
