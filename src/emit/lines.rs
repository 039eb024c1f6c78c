//! Says which source line each part of a function's code is for.
//!
//! The rows are made from the [`Trace`] once the code is complete, so they cannot change it. Code that has no
//! location, such as a spill, goes with the code before it; at the start of a block, with the code after it; and on
//! an edge, with the branch that takes the edge.

use std::sync::Arc;

use super::trace::Trace;
use super::{Emitted, UnwindRow};
use crate::analyze::Cfg;
use crate::index::IdVec;
use crate::ir::{FileId, Frame, FrameId, Function, SourceFile, SourceLocation, Value};
use crate::target::{FormId, FormTraits, Machine};

/// The debug information of a compiled function.
#[derive(Debug)]
pub struct Lines {
    /// In order of offset. The first is at 0, in the function's own frame, and only it may cover no code.
    pub rows: Vec<LineRow>,
    pub frames: IdVec<FrameId, Frame>,
    pub files: IdVec<FileId, Arc<SourceFile>>,
    /// How to unwind at each instruction, unless the function's unwind table says that.
    pub unwind: Option<Vec<UnwindRow>>,
}

/// A location, which holds from `offset` in the bytes or the text.
#[derive(Clone, Copy, Debug)]
pub struct LineRow {
    pub offset: u32,
    pub location: SourceLocation,
    /// A line starts here, so a breakpoint may go here.
    pub is_statement: bool,
    pub ends_prologue: bool,
}

impl Lines {
    pub(super) fn new(machine: &Machine, function: &Function, cfg: &Cfg, trace: &Trace, code: &[Emitted]) -> Self {
        // What has left its loop would draw the breakpoints of its line out of the loop too.
        let mut hoisted: Vec<Value> = cfg.hoisted.iter().map(|entry| entry.1).collect();
        hoisted.sort_unstable();
        let own_location = |emitted: &Emitted| {
            let origin = emitted.inst?.origin;
            let location = (origin != Value::NONE).then(|| function.source_location(origin))??;
            // A call that serves several lines must not seem to be one of them in a backtrace.
            let is_telling = location.line != 0 || machine.form(emitted.form).is(FormTraits::CALLS);
            (is_telling && hoisted.binary_search(&origin).is_err()).then_some(location)
        };
        let is_code = |emitted: &&Emitted| emitted.form != FormId::NONE && !emitted.range.is_empty();

        let opening = function.source.frames[FrameId(0)].call;
        let mut last = LineRow { offset: 0, location: opening, is_statement: true, ends_prologue: false };
        let mut rows = vec![last];
        for (index, (stretch, terminator)) in trace.stretches().enumerate() {
            let stretch = code[stretch].iter().filter(is_code);
            // The entry block's first moves and stores still belong to the prologue.
            let mut start = (index > 0).then(|| {
                let of_branch = || function.source_location(terminator).filter(|location| location.line != 0);
                stretch.clone().find_map(own_location).or_else(of_branch)
            });
            for emitted in stretch {
                let Some(location) = start.take().flatten().or_else(|| own_location(emitted)) else { continue };
                let (before, ends_prologue) = (last.location, rows.len() == 1);
                if location != before || ends_prologue {
                    let is_new =
                        (location.frame, location.file, location.line) != (before.frame, before.file, before.line);
                    let is_statement = (is_new || ends_prologue) && location.line != 0;
                    last = LineRow { offset: emitted.range.start as u32, location, is_statement, ends_prologue };
                    rows.push(last);
                }
            }
        }
        Self { rows, frames: function.source.frames.clone(), files: function.source.files.clone(), unwind: None }
    }
}
