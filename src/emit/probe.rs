//! Stack probes: the stack pointer never passes a guard page that has not been touched.
//!
//! A move of less than about half the interval goes unprobed. At most two of those come in a row, a caller's and
//! its callee's, since each call and each argument is written to the stack. A longer move touches both its ends and
//! a place in each interval between.

use super::function::Writer;
use crate::error::{Error, Result};
use crate::mir::FrameNeeds;
use crate::target::FormId;

/// More than the red zone, or than one instruction pushes.
const SLACK: i64 = 256;

/// The interval at which to probe a move of `bytes`, if it needs probes.
fn interval_for(needs: &FrameNeeds, bytes: i64) -> Option<i64> {
    needs.probe_interval.map(i64::from).filter(|&interval| 2 * bytes + SLACK >= interval)
}

impl Writer<'_> {
    pub(super) fn check_probes(&self) -> Result<()> {
        if self.mir.frame.probe_interval.is_some() && self.machine.hooks.probe_stack == FormId::NONE {
            return Err(Error::unsupported(format_args!("stack probes on {}", self.machine.name)));
        }
        Ok(())
    }

    /// Makes the frame below the saved registers, if that needs probes. Gives whether it did.
    pub(super) fn reserve_with_probes(&mut self, bytes: i64) -> bool {
        let (needs, hooks) = (self.mir.frame, &self.machine.hooks);
        let alignment = needs.realign_log2.map(|log2| 1 << log2);
        // A dynamic allocation starts from a place that has been touched.
        let most = if needs.is_dynamic { i32::MAX.into() } else { bytes + alignment.unwrap_or(0) };
        let Some(interval) = interval_for(&needs, most).filter(|_| most > 0) else { return false };
        if let Some(alignment) = alignment {
            if interval_for(&needs, alignment).is_some() {
                self.lower_in_loop(alignment, interval);
                self.emitter.inst(hooks.adjust_stack, &[alignment]);
            }
            self.emitter.inst(hooks.align_stack, &[alignment]);
        }
        if needs.has_frame_pointer && bytes > interval * i64::from(FrameNeeds::MOST_UNROLLED_PROBES) {
            self.lower_in_loop(bytes, interval);
        } else {
            // Once the frame is whole, nothing is pending.
            self.pending = -bytes;
            self.lower_in_steps(bytes, interval);
        }
        true
    }

    /// Moves the stack pointer around a call.
    pub(super) fn adjust_for_call(&mut self, amount: i64) {
        if let Some(interval) = interval_for(&self.mir.frame, -amount).filter(|_| amount < 0) {
            return self.lower_in_steps(-amount, interval);
        }
        self.emitter.inst(self.machine.hooks.adjust_stack, &[amount]);
        self.note_stack_change(amount);
    }

    /// No unwind row can describe the stack pointer in the loop, so the frame must have a frame pointer.
    fn lower_in_loop(&mut self, bytes: i64, interval: i64) {
        self.touch_stack(interval);
        self.emitter.inst(self.machine.hooks.probe_stack, &[bytes, interval]);
    }

    fn lower_in_steps(&mut self, mut bytes: i64, interval: i64) {
        self.touch_stack(interval);
        while bytes > 0 {
            let step = bytes.min(interval);
            self.emitter.check_pool();
            self.emitter.inst(self.machine.hooks.adjust_stack, &[-step]);
            self.note_stack_change(-step);
            self.touch_stack(interval);
            bytes -= step;
        }
    }

    fn touch_stack(&mut self, interval: i64) {
        self.emitter.inst(self.machine.hooks.probe_stack, &[0, interval]);
    }
}
