//! The passes, in order.

mod record;

use std::fmt::{Display, Write};
use std::sync::Arc;
use std::time::{Duration, Instant};

use crate::analyze::{Analyzer, Cfg};
use crate::emit::{self, Code};
use crate::error::Result;
use crate::ir::{self, BodyReader, Function, GlobalId, Module};
use crate::legalize::{self, Legalizer, SwitchLowering};
use crate::mir::{Listing, MachineFunction};
use crate::options::{Level, Options, Pass};
use crate::target::{Features, Machine};
use crate::{regalloc, select};
pub use record::{Recording, Stage};

/// What all functions of one compilation share.
#[derive(Clone, Copy)]
pub struct Session<'a> {
    pub machine: &'static Machine,
    pub module: &'a Module,
    pub options: &'a Options,
}

/// One thread's working memory, reused from function to function.
#[derive(Default)]
pub struct Context {
    function: Function,
    cfg: Cfg,
    mir: MachineFunction,
    switches: SwitchLowering,
    legalizer: Legalizer,
    analyzer: Analyzer,
    selector: select::Workspace,
    allocator: regalloc::Workspace,
    checker: regalloc::Checker,
    emitter: emit::Workspace,
    /// The CPU and the feature list of the last function, and what they came to.
    known_features: Option<([Option<Arc<str>>; 2], Features)>,
    lap_start: Option<Instant>,
    /// The time spent in each pass, if the options ask for it.
    pub times: [Duration; Pass::ALL.len()],
    /// What `print_after` asked for, of the last function compiled.
    pub dump: String,
    /// Lets a test rearrange the instructions once they have their registers.
    pub after_allocation: Option<fn(&Machine, &mut MachineFunction)>,
    /// While a function is being recorded, this takes the place of `dump`.
    stages: Option<Vec<Stage>>,
}

impl Context {
    /// Reads one function and compiles it.
    pub fn compile(&mut self, session: Session<'_>, reader: &mut dyn BodyReader, id: GlobalId) -> Result<Code> {
        self.dump.clear();
        self.lap_start = session.options.time_passes.then(Instant::now);
        self.run_passes(session, reader, id).map_err(|error| error.within("function", &session.module.globals[id].name))
    }

    /// From now on, records which rules fire.
    pub fn trace_rules(&mut self) {
        self.selector.trace.get_or_insert_default();
    }

    /// The rules that fired for the last function, if [`Self::trace_rules`] was called before.
    pub fn rule_trace(&self) -> Option<&select::RuleTrace> {
        self.selector.trace.as_ref()
    }

    fn run_passes(&mut self, session: Session<'_>, reader: &mut dyn BodyReader, id: GlobalId) -> Result<Code> {
        let Session { machine, options, .. } = session;
        let optimizes = options.level == Level::O2;

        reader.read(id, &mut self.function)?;
        self.finish(session, Pass::Read)?;

        self.switches.run(&mut self.function, options.level);
        legalize::separate_indirect_branches(&mut self.function);
        if optimizes {
            legalize::expose_tail_calls(&mut self.function);
        }
        let features = self.features(session)?;
        self.legalizer.aim_at(machine, features);
        self.legalizer.pass_quads(legalize::Quads::of(machine));
        self.legalizer.run(&mut self.function, machine.legal_types)?;
        self.finish(session, Pass::Legalize)?;

        if optimizes {
            self.analyzer.run(&self.function, &mut self.cfg)?;
            self.analyzer.improve(&mut self.function, &mut self.cfg, machine, features);
        } else {
            self.analyzer.run_unweighted(&self.function, &mut self.cfg)?;
        }
        self.finish(session, Pass::Analyze)?;

        // Selection calls the address-mode optimizer for each access, with the modes of the chosen instruction.
        self.selector.folded_addresses = options.print_after.contains(&Pass::Address).then(Vec::new);
        self.selector.run(session, features, &mut self.function, &self.cfg, &mut self.mir)?;
        self.finish(session, Pass::Select)?;
        self.finish(session, Pass::Address)?;

        self.allocator.liveness.run(machine, &self.cfg, &self.mir, optimizes);
        self.finish(session, Pass::Liveness)?;

        self.allocator.run(machine, &self.cfg, &mut self.mir, optimizes)?;
        self.finish(session, Pass::Regalloc)?;
        if let Some(rearrange) = self.after_allocation {
            rearrange(machine, &mut self.mir);
        }

        let code = self.emitter.run(session, features, &self.function, &self.cfg, &mut self.mir)?;
        self.finish(session, Pass::Emit)?;
        Ok(code)
    }

    /// Times the pass that has just run, prints its result and verifies it, as far as the options ask.
    #[inline]
    fn finish(&mut self, session: Session<'_>, pass: Pass) -> Result<()> {
        if let Some(start) = self.lap_start {
            self.times[pass as usize] += start.elapsed();
        }
        if crate::built::HAS_TRACES && session.options.print_after.contains(&pass) {
            self.print(session, pass);
        }
        if session.options.verify {
            self.verify(session, pass)?;
        }
        self.lap_start = self.lap_start.map(|_| Instant::now());
        Ok(())
    }

    #[cold]
    fn verify(&mut self, Session { machine, module, .. }: Session<'_>, pass: Pass) -> Result<()> {
        let Self { function, cfg, mir, checker, .. } = self;
        match pass {
            Pass::Read | Pass::Legalize => ir::verify(function)?,
            Pass::Select => checker.remember(mir),
            Pass::Regalloc => checker.run(Listing { mir, cfg, function, module, machine })?,
            _ => {}
        }
        Ok(())
    }

    #[cold]
    fn print(&mut self, Session { machine, module, .. }: Session<'_>, pass: Pass) {
        let Self { function, cfg, mir, dump, .. } = self;
        let addresses = std::fmt::from_fn(|f| {
            let mut accesses = self.selector.folded_addresses.iter().flatten().rev();
            accesses.try_for_each(|(root, address)| {
                writeln!(f, "{}: {}", function.display(module).inst(*root), address.display(function, module))
            })
        });
        let (ir, listing) = (function.display(module), Listing { mir, cfg, function, module, machine });
        let result: &dyn Display = match pass {
            Pass::Read | Pass::Legalize => &ir,
            Pass::Analyze => cfg,
            Pass::Address => &addresses,
            Pass::Select | Pass::Liveness | Pass::Regalloc | Pass::Emit => &listing,
        };
        if let Some(stages) = &mut self.stages {
            return stages.push(Stage::new(pass, result, listing));
        }
        let name = String::from_utf8_lossy(&module.globals[function.id].name);
        _ = writeln!(dump, "*** `{}` after {} ***\n{result}", name.escape_debug(), Pass::ALL[pass as usize].1);
    }

    fn features(&mut self, Session { machine, options, .. }: Session<'_>) -> Result<Features> {
        let attributes = &self.function.attributes;
        let known =
            self.known_features.take().filter(|(key, _)| (&key[0], &key[1]) == (&attributes.cpu, &attributes.features));
        let lists = [attributes.features.as_deref(), options.features.as_deref()].into_iter().flatten();
        if known.is_none() {
            machine.check_features(lists.clone())?;
        }
        let (_, features) = self.known_features.insert(known.unwrap_or_else(|| {
            let cpu = attributes.cpu.as_deref().or(options.cpu.as_deref());
            ([attributes.cpu.clone(), attributes.features.clone()], machine.resolve_features(cpu, lists))
        }));
        let pic = if options.is_pic() { Features::PIC } else { 0 };
        Ok(Features(features.0 | pic | if attributes.optimize_size { Features::OPTIMIZE_SIZE } else { 0 }))
    }
}
