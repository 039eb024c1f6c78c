//! A machine, and how to compile for it.

use std::fmt;
use std::sync::{Arc, OnceLock};

use super::{Signature, require};
use crate::error::{Error, Result};
use crate::ir::{FramePointer, Type};
use crate::options::{Level, Options, Protection, RelocationModel};
use crate::target::{BUILT_IN, Machine, processor, triple};

/// A processor, and the settings to compile for it with. Clones are cheap and share the compiler's working memory, so
/// make a target once and keep it.
///
/// ```
/// use frazil::{Level, Target, Type};
///
/// let target = Target::from_triple("armv7a-linux-gnueabihf")?.with_cpu("cortex-a7")?.with_level(Level::Om1);
/// assert_eq!(target.pointer_type(), Type::I32);
/// # Ok::<(), frazil::Error>(())
/// ```
#[derive(Clone)]
pub struct Target(pub(super) Arc<Shared>);

pub(super) struct Shared {
    pub machine: &'static Machine,
    pub options: Options,
    pub unwind_tables: bool,
    #[cfg(feature = "jit")]
    pub compiler: OnceLock<crate::jit::Compiler>,
}

impl Target {
    /// The baseline processor of a back end, such as the `MACHINE` that [`backend!`](crate::backend) defines.
    pub fn new(machine: &'static Machine) -> Self {
        Self::with_options(machine, Options::default(), true)
    }

    fn with_options(machine: &'static Machine, options: Options, unwind_tables: bool) -> Self {
        Self(Arc::new(Shared {
            machine,
            options,
            unwind_tables,
            #[cfg(feature = "jit")]
            compiler: OnceLock::new(),
        }))
    }

    /// This computer, with all the features that its processor has.
    ///
    /// # Errors
    /// If the build lacks the cargo feature for this computer's architecture.
    pub fn host() -> Result<Self> {
        static HOST: OnceLock<Option<Target>> = OnceLock::new();
        let find = || Self::new(BUILT_IN.iter().find(|machine| machine.is_host())?).with_cpu("native").ok();
        let lack = || Error::unsupported("this computer's architecture, whose cargo feature is off or does not exist");
        HOST.get_or_init(find).clone().ok_or_else(lack)
    }

    /// The baseline processor of a triple such as `x86_64-linux-gnu`, `i686-linux-gnu` or `armv7a-linux-gnueabihf`.
    ///
    /// # Errors
    /// If the build has no back end for it.
    pub fn from_triple(triple: &str) -> Result<Self> {
        triple::machine(BUILT_IN, Some(triple)).map(Self::new)
    }

    /// Compiles for a named processor, or for this computer's if `cpu` is `native`. It forgets earlier features.
    ///
    /// # Errors
    /// If the name is unknown. The error lists the known ones.
    pub fn with_cpu(self, cpu: &str) -> Result<Self> {
        let mut options = Options { cpu: Some(cpu.into()), features: None, ..self.0.options.clone() };
        processor::resolve_cpu(self.machine(), &mut options)?;
        Ok(self.changed(|old| *old = options))
    }

    /// Adds and removes features, as in `+popcnt,-bmi`.
    ///
    /// # Errors
    /// If the target has no such feature.
    pub fn with_features(self, changes: &str) -> Result<Self> {
        let machine = self.machine();
        for change in changes.split(',').map(str::trim) {
            let name = change.strip_prefix(['+', '-']).filter(|name| !name.is_empty());
            let is_known = machine.features.iter().any(|feature| Some(feature.0) == name);
            require!(is_known, "`{}` is not `+` or `-` and a feature of {}", change.escape_debug(), machine.name);
        }
        Ok(self.changed(|options| {
            options.features = Some(format!("{},{changes}", options.features.take().unwrap_or_default()))
        }))
    }

    /// Sets how hard the compiler works. The default is [`Level::O2`].
    #[must_use]
    pub fn with_level(self, level: Level) -> Self {
        self.changed(|options| options.level = level)
    }

    /// Keeps large constants and offsets out of executable memory, for programs that are not trusted. The random
    /// keys are fresh for each function, unless there is a `seed`.
    #[must_use]
    pub fn with_protection(self, protection: Protection, seed: Option<u64>) -> Self {
        self.changed(|options| (options.protection, options.seed) = (Some(protection), seed))
    }

    /// Sets whether an object may be loaded at any address, as it may by default. The JIT needs that.
    #[must_use]
    pub fn with_position_independence(self, is_on: bool) -> Self {
        let model = if is_on { RelocationModel::Pic } else { RelocationModel::Static };
        self.changed(|options| options.relocation_model = model)
    }

    /// Sets whether every function keeps a frame pointer. By default only those do that need one.
    #[must_use]
    pub fn with_frame_pointers(self, is_on: bool) -> Self {
        self.changed(|options| options.frame_pointer = is_on.then_some(FramePointer::All))
    }

    /// Sets whether built functions get unwind tables, as they do by default. A panic or an exception that meets a
    /// function without one ends the process.
    #[must_use]
    pub fn with_unwind_tables(self, is_on: bool) -> Self {
        Self::with_options(self.machine(), self.0.options.clone(), is_on)
    }

    /// Sets whether Frazil checks its own work on each function, which is slow. Misuse is found either way.
    #[must_use]
    pub fn with_verifier(self, is_on: bool) -> Self {
        self.changed(|options| options.verify = is_on)
    }

    /// The back end's name, such as `x86_64`.
    pub fn name(&self) -> &'static str {
        self.machine().name
    }

    /// The integer type of addresses and sizes.
    pub fn pointer_type(&self) -> Type {
        self.machine().word
    }

    /// The name and signature of each intrinsic, for [`FunctionBuilder::intrinsic`](crate::FunctionBuilder::intrinsic).
    pub fn intrinsics(&self) -> impl Iterator<Item = (&'static str, Signature)> + use<> {
        self.machine().intrinsics.iter().map(|known| (known.name, Signature::new(known.params, known.results)))
    }

    #[inline]
    pub(super) fn machine(&self) -> &'static Machine {
        self.0.machine
    }

    fn changed(self, change: impl FnOnce(&mut Options)) -> Self {
        let mut options = self.0.options.clone();
        change(&mut options);
        Self::with_options(self.machine(), options, self.0.unwind_tables)
    }
}

impl fmt::Debug for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Target").field("name", &self.name()).field("options", &self.0.options).finish_non_exhaustive()
    }
}
