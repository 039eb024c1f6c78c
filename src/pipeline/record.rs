//! Compiles one function and keeps all that the passes made of it, for reports.

use std::fmt::Display;

use super::{Context, Session};
use crate::emit::{Code, Emitted};
use crate::error::Result;
use crate::ir::{BodyReader, GlobalId};
use crate::legalize::Lineage;
use crate::mir::{Line, Listing};
use crate::options::{Options, Pass};
use crate::select;

/// What `-print-after` prints for one pass.
pub struct Stage {
    pub pass: Pass,
    pub text: String,
    /// What each line of the text shows, if it is machine IR.
    pub lines: Vec<Line>,
}

impl Stage {
    pub(super) fn new(pass: Pass, text: &dyn Display, listing: Listing<'_>) -> Self {
        let is_listing = pass as usize >= Pass::Select as usize;
        Self { pass, text: text.to_string(), lines: if is_listing { listing.lines() } else { vec![] } }
    }
}

pub struct Recording<'a> {
    /// The passes that finished, in the order of [`Pass::ALL`].
    pub stages: Vec<Stage>,
    pub code: Result<Code>,
    pub emitted: Vec<Emitted>,
    pub lineage: Lineage,
    /// As the last pass left them.
    pub listing: Listing<'a>,
    pub selector: &'a select::Workspace,
}

impl Context {
    /// Compiles a function as [`Self::compile`] does, with every trace on.
    pub fn record<'a>(&'a mut self, session: Session<'a>, reader: &mut dyn BodyReader, id: GlobalId) -> Recording<'a> {
        let options = &Options { print_after: Pass::ALL.map(|pass| pass.0).into(), ..session.options.clone() };
        self.trace_rules();
        (self.stages, self.emitter.emitted, *self.legalizer.lineage()) = (Some(vec![]), Some(vec![]), Some(vec![]));
        let code = self.compile(Session { options, ..session }, reader, id);
        let mut stages = self.stages.take().unwrap_or_default();
        stages.sort_by_key(|stage| stage.pass as usize);
        let (emitted, lineage) = (self.emitter.emitted.take(), self.legalizer.lineage().take());
        let (emitted, lineage) = (emitted.unwrap_or_default(), lineage.unwrap_or_default());
        Recording { stages, code, emitted, lineage, listing: self.listing(session), selector: &self.selector }
    }

    /// The last function, as the last pass left it.
    pub fn listing<'a>(&'a self, Session { machine, module, .. }: Session<'a>) -> Listing<'a> {
        Listing { mir: &self.mir, cfg: &self.cfg, function: &self.function, module, machine }
    }
}
