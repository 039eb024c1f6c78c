//! Compiles a whole module, on one thread or several.
//!
//! Threads claim functions one by one, and never wait for each other. The calling thread compiles too, and
//! between its own functions passes the finished ones on, in module order. So the bytes, the dumps and the
//! first error are the same for any number of threads.

use std::collections::BTreeMap;
use std::io::Write;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, mpsc};
use std::time::Duration;

use crate::asm;
use crate::emit::Code;
use crate::error::{Error, Result};
use crate::index::sort_by_number;
use crate::ir::{Bodies, GlobalId, GlobalKind, Module};
use crate::layout::{Builder, Plan, Unit};
use crate::options::{Options, Pass};
use crate::pipeline::{Context, Session};
use crate::target::Machine;

/// As much as a main thread usually has, so that it does not matter which thread takes a function.
pub(crate) const STACK_BYTES: usize = 8 << 20;

/// The time spent in each pass, summed over all threads.
pub type PassTimes = [Duration; Pass::ALL.len()];

/// Refuses a module whose data layout is for pointers of another size.
pub fn check_pointers(module: &Module, machine: &Machine) -> Result<()> {
    let (name, needed) = (machine.name, machine.object.word_bytes);
    module.word_bytes.filter(|&stated| stated != needed).map_or(Ok(()), |stated| {
        Err(Error::invalid(format_args!("the data layout has pointers of {stated} bytes, but {name} has {needed}")))
    })
}

/// Marks in `module` what the relocation model implies.
pub fn apply_relocation_model(module: &mut Module, machine: &Machine, options: &Options) {
    if options.is_pic() {
        return;
    }
    module.is_executable = true;
    if !machine.object.static_uses_got {
        // A thread-local may still be a library's: no copy relocation can move it into the executable.
        module.globals.iter_mut().for_each(|global| global.dso_local |= global.thread_local.is_none());
    }
}

/// One compilation of a module.
pub struct Driver<'a, 'b> {
    pub session: Session<'a>,
    pub bodies: &'a dyn Bodies,
    /// The most threads to use, the calling one included.
    pub threads: usize,
    /// Takes what `print_after` asks for.
    pub dumps: &'b mut dyn Write,
    /// Filled if the options ask for it.
    pub times: PassTimes,
}

/// What became of the function at `position` among the module's functions.
struct Outcome {
    position: usize,
    code: Result<Code>,
    dump: String,
    /// Takes the code back to the thread that made it. Freed on another, it makes both wait on the allocator's lock.
    maker: mpsc::Sender<Code>,
}

impl<'a> Driver<'a, '_> {
    /// Compiles for an object or for memory.
    pub fn unit(&mut self) -> Result<Unit<'a>> {
        let mut builder = Builder::new(Plan::new(self.session)?);
        let text = &self.session.module.assembly;
        if !text.trim_ascii().is_empty() {
            builder.add_assembled(&crate::emit::assemble_module(self.session.machine, text)?.0, None)?;
        }
        self.for_each_function(|id, code| builder.add_function(id, code))?;
        builder.finish()
    }

    /// Compiles to assembly text.
    pub fn assembly(&mut self) -> Result<Vec<u8>> {
        let mut writer = asm::Writer::new(Plan::new(self.session)?)?;
        self.for_each_function(|id, code| {
            writer.add_function(id, code);
            Ok(())
        })?;
        Ok(writer.finish())
    }

    fn for_each_function(&mut self, mut consume: impl FnMut(GlobalId, &Code) -> Result<()>) -> Result<()> {
        let globals = &self.session.module.globals;
        let functions: Vec<_> = globals.ids().filter(|&id| matches!(globals[id].kind, GlobalKind::Function)).collect();
        let (unclaimed, times) = (AtomicUsize::new(0), Mutex::new(self.times));
        let threads = self.threads.min(functions.len());
        let queue = &queue(self.bodies, &functions, threads);
        let work = Work { session: self.session, bodies: self.bodies, queue, unclaimed, times };

        let (mut next, mut early) = (0, BTreeMap::new());
        let mut accept = |outcome: Outcome| {
            early.insert(outcome.position, outcome);
            while let Some(Outcome { code, dump, maker, .. }) = early.remove(&next) {
                // The compilation goes on even if no one reads the dumps.
                let _ = self.dumps.write_all(dump.as_bytes());
                let code = code?;
                consume(functions[next], &code)?;
                // If its maker has finished, the code is freed here after all.
                let _ = maker.send(code);
                next += 1;
            }
            Ok(())
        };
        let result = match threads {
            0 | 1 => work.run(accept),
            threads => work.share(threads - 1, &mut accept),
        };
        self.times = work.times.into_inner().expect("a thread's panic has been passed on");
        result
    }
}

/// The functions with their positions. Those that could leave the other threads idle at the end come first.
fn queue(bodies: &dyn Bodies, functions: &[GlobalId], threads: usize) -> Vec<(usize, GlobalId)> {
    let mut queue: Vec<_> = functions.iter().copied().enumerate().collect();
    if threads > 1 {
        let large = functions.iter().map(|&id| bodies.size(id)).sum::<u64>() / (16 * threads as u64);
        sort_by_number(&mut queue, |&(_, id)| !bodies.size(id).max(large));
    }
    queue
}

/// What the threads share.
struct Work<'a> {
    session: Session<'a>,
    bodies: &'a dyn Bodies,
    queue: &'a [(usize, GlobalId)],
    /// The first entry of the queue that no thread has taken.
    unclaimed: AtomicUsize,
    times: Mutex<PassTimes>,
}

impl Work<'_> {
    /// Compiles functions until none is left, or `deliver` fails.
    fn run<E>(&self, mut deliver: impl FnMut(Outcome) -> Result<(), E>) -> Result<(), E> {
        let (mut context, mut reader) = (Context::default(), self.bodies.reader());
        let (maker, spent) = mpsc::channel();
        loop {
            spent.try_iter().for_each(drop);
            let Some(&(position, id)) = self.queue.get(self.unclaimed.fetch_add(1, Ordering::Relaxed)) else { break };
            let code = context.compile(self.session, &mut *reader, id);
            deliver(Outcome { position, code, dump: std::mem::take(&mut context.dump), maker: maker.clone() })
                .inspect_err(|_| self.unclaimed.store(self.queue.len(), Ordering::Relaxed))?;
        }
        let mut totals = self.times.lock().expect("nothing panics with the lock held");
        totals.iter_mut().zip(context.times).for_each(|(total, time)| *total += time);
        Ok(())
    }

    /// Runs on this thread and `helpers` more. Only this one calls `accept`.
    fn share(&self, helpers: usize, accept: &mut impl FnMut(Outcome) -> Result<()>) -> Result<()> {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(helpers).stack_size(STACK_BYTES).build();
        let pool = pool.map_err(|error| Error::system(format_args!("cannot start threads: {error}")))?;
        pool.in_place_scope(|scope| {
            let (sender, receiver) = mpsc::channel();
            for sender in std::iter::repeat_n(sender, helpers) {
                // Sending fails only when the calling thread has left with an error.
                scope.spawn(move |_| self.run(|outcome| sender.send(outcome).map_err(drop)).unwrap_or(()));
            }
            self.run(|own| receiver.try_iter().chain([own]).try_for_each(&mut *accept))?;
            receiver.iter().try_for_each(accept)
        })
    }
}
