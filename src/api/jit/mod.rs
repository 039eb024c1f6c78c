//! The JIT's interface. Compiling takes no lock; [`link`] then does its work under the only one.

mod link;
mod names;

use std::convert::Infallible;
use std::ffi::CString;
use std::fmt;
use std::panic::Location;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};

use smallvec::SmallVec;

use self::link::{Added, Request};
use self::names::{Claim, Name, State};
use super::module::Reader;
use super::{ExternFn, Module, Signature, blame, require};
use crate::error::{Error, Result};
use crate::ir::GlobalKind;
use crate::jit::Compiler;
use crate::layout::Unit;
use crate::options::Output;

/// How a [`Jit`] treats the process around it.
///
/// ```
/// let mut settings = frazil::JitSettings::default();
/// settings.hide_process_symbols = true;
/// let jit = frazil::Jit::with_settings(settings);
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct JitSettings {
    /// Imports find only what has been added to the JIT, and nothing of this process or its libraries.
    pub hide_process_symbols: bool,
    /// Tells gdb the names of the functions.
    pub gdb_names: bool,
    /// Tells `perf` the names of the functions, by appending to `/tmp/perf-PID.map`.
    pub perf_names: bool,
}

/// Compiles modules into this process's memory, and knows their exports by name. Any number of threads may use it at
/// once, while others run its code. Dropping it frees all of that code.
///
/// An import finds what was added or defined before it, or else a symbol of the process. The JIT's memory is shared
/// with the children of `fork`, so after one, neither process may change it while the other still runs its code.
///
/// ```
/// use frazil::{Jit, Linkage, Module, Signature, Target, Type};
///
/// type Version = extern "C" fn() -> i32;
/// let module_of = |number| {
///     let mut module = Module::new(&Target::host()?);
///     let version = module.declare_function("version", &Signature::of::<Version>(), Linkage::Replaceable)?;
///     let mut f = module.define_function(version)?;
///     let number = f.int(Type::I32, number);
///     f.ret(&[number]);
///     f.finish().map(|()| module)
/// };
///
/// let jit = Jit::new();
/// jit.add(&module_of(1)?)?;
/// // SAFETY: the code is sound, and is not called once it is freed.
/// let version = unsafe { jit.function::<Version>("version") }?;
/// assert_eq!(version(), 1);
///
/// let old = jit.replace(&module_of(2)?)?;
/// assert_eq!(version(), 2);
/// // SAFETY: no thread is in the old code.
/// unsafe { old.free() };
/// # Ok::<(), frazil::Error>(())
/// ```
#[derive(Default)]
pub struct Jit(Arc<Mutex<State>>);

/// Code or data that has been replaced or removed, and that a thread may still be using. If this is dropped, the memory
/// stays until the [`Jit`] is.
#[must_use = "the memory is given back only by `free`"]
pub struct Retired {
    state: Weak<Mutex<State>>,
    claims: SmallVec<[Claim; 2]>,
}

fn lock(state: &Mutex<State>) -> MutexGuard<'_, State> {
    state.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Jit {
    /// A JIT with the default settings.
    pub fn new() -> Self {
        Self::default()
    }

    /// A JIT with these settings.
    pub fn with_settings(settings: JitSettings) -> Self {
        Self(Arc::new(Mutex::new(State::new(settings))))
    }

    /// Lets later modules import a Rust function. One that declares it with another signature is refused.
    ///
    /// ```
    /// extern "C" fn print(number: i64) {
    ///     println!("{number}");
    /// }
    /// frazil::Jit::new().define_function("print", print as extern "C" fn(i64))?;
    /// # Ok::<(), frazil::Error>(())
    /// ```
    ///
    /// # Errors
    /// If the name is taken.
    #[track_caller]
    pub fn define_function<F: ExternFn>(&self, name: &str, function: F) -> Result<()> {
        // SAFETY: every `ExternFn` is a function pointer.
        self.define(name, unsafe { std::mem::transmute_copy(&function) }, Some(F::signature()))
    }

    /// Lets later modules import data, or a function whose signature is not checked.
    ///
    /// # Errors
    /// If the name is taken.
    #[track_caller]
    pub fn define_address<T>(&self, name: &str, address: *const T) -> Result<()> {
        self.define(name, address.cast(), None)
    }

    /// Compiles a module and links it. It runs none of the code.
    ///
    /// # Errors
    /// If an import is missing or has another signature, the name of an export is taken, the module is not for this
    /// computer, it has constructors, or it cannot be compiled. The JIT is then as it was.
    #[track_caller]
    pub fn add(&self, module: &Module) -> Result<()> {
        self.load(module, Request::Add).map(drop)
    }

    /// The same, but each export whose name is taken becomes the new code of that [`Replaceable`] function. Every call
    /// that begins later, by any pointer and from any code, runs the new code.
    ///
    /// # Errors
    /// As for [`Self::add`], and if the old function is not replaceable or has another signature.
    ///
    /// [`Replaceable`]: crate::Linkage::Replaceable
    #[track_caller]
    pub fn replace(&self, module: &Module) -> Result<Retired> {
        self.load(module, Request::Replace)
            .map(|added| Retired { state: Arc::downgrade(&self.0), claims: added.retired })
    }

    /// Adds a module of LLVM IR that has constructors, destructors or ifuncs, and runs the constructors. If there are
    /// any, the whole JIT's memory stays until the process ends, which is when the destructors run.
    ///
    /// # Safety
    /// The module's code must be sound.
    ///
    /// # Errors
    /// As for [`Self::add`].
    #[track_caller]
    pub unsafe fn add_and_initialize(&self, module: &Module) -> Result<()> {
        let startup = self.load(module, Request::Initialize)?.startup;
        if !startup.is_empty() {
            std::mem::forget(self.0.clone());
            // SAFETY: the caller vouches for the code, and it is never freed.
            unsafe { startup.run(None, Vec::new()) };
        }
        Ok(())
    }

    /// Runs a module as this process's program: its constructors, then its `main` with these arguments, then C's `exit`.
    ///
    /// # Safety
    /// The module's code must be sound.
    ///
    /// # Errors
    /// As for [`Self::add`], and if it defines no function `main`.
    pub unsafe fn run_main(&self, module: &Module, arguments: Vec<CString>) -> Result<Infallible> {
        check_host(module)?;
        // SAFETY: the caller vouches for the code.
        module
            .compile(Output::Memory, |driver| unsafe { self.run_unit(driver.unit()?, Some(module), arguments, || ()) })
    }

    /// [`Self::run_main`] for a compiled module. It calls `when_linked` before any of the code but ifuncs' resolvers.
    ///
    /// # Safety
    /// The unit's code must be sound.
    pub(crate) unsafe fn run_unit(
        &self,
        unit: Unit<'_>,
        module: Option<&Module>,
        arguments: Vec<CString>,
        when_linked: impl FnOnce(),
    ) -> Result<Infallible> {
        let Added { startup, main, .. } = lock(&self.0).link_whole(&unit, module, Request::Run)?;
        drop(unit);
        when_linked();
        // SAFETY: the caller vouches for the code, and the JIT is borrowed until the process ends.
        unsafe { startup.run(main, arguments) };
        unreachable!("a program has `main`")
    }

    /// Takes a name out of the JIT, so that it can be given again. The function or data stays usable until it is
    /// [freed](Retired::free).
    ///
    /// # Errors
    /// If there is no such name.
    #[track_caller]
    pub fn remove(&self, name: &str) -> Result<Retired> {
        let place = Location::caller();
        let claims = lock(&self.0).remove(name).map_err(|error| blame(error, place))?;
        Ok(Retired { state: Arc::downgrade(&self.0), claims })
    }

    /// An exported function, as a pointer that Rust can call.
    ///
    /// # Safety
    /// Calling it, and any code that replaces it, must be sound, and must not happen once it is freed or the JIT is
    /// dropped. A function of LLVM IR that has not been declared must have the signature of `F`.
    ///
    /// # Errors
    /// If there is no such function, or it was declared with another signature.
    #[track_caller]
    pub unsafe fn function<F: ExternFn>(&self, name: &str) -> Result<F> {
        let address = self.find(name, Some(&F::signature()))?;
        // SAFETY: every `ExternFn` is a function pointer, and the address is that of a function.
        Ok(unsafe { std::mem::transmute_copy(&address) })
    }

    /// The address of an exported function or data object.
    ///
    /// # Errors
    /// If there is no such name.
    #[track_caller]
    pub fn address(&self, name: &str) -> Result<*mut u8> {
        self.find(name, None)
    }

    #[track_caller]
    fn find(&self, name: &str, signature: Option<&Signature>) -> Result<*mut u8> {
        let place = Location::caller();
        let address = lock(&self.0).find(name, signature).map_err(|error| blame(error, place))?;
        Ok(std::ptr::with_exposed_provenance_mut(address))
    }

    #[track_caller]
    fn define(&self, name: &str, address: *const u8, signature: Option<Signature>) -> Result<()> {
        let (place, is_function) = (Location::caller(), signature.is_some().then_some(true));
        let entry = Name { address: address.expose_provenance(), signature, is_function, item: None, body: None };
        lock(&self.0).define(name, entry).map_err(|error| blame(error, place))
    }

    #[track_caller]
    fn load(&self, module: &Module, request: Request) -> Result<Added> {
        let place = Location::caller();
        self.compile_and_link(module, request).map_err(|error| blame(error, place))
    }

    fn compile_and_link(&self, module: &Module, request: Request) -> Result<Added> {
        check_host(module)?;
        let (globals, target) = (&module.ir.globals, &*module.target.0);
        if let Some(link_whole) = module.links_whole {
            return link_whole(self, module, request);
        }
        module.check_defined()?;
        let compiler = target.compiler.get_or_init(|| Compiler::new(target.machine, &target.options));
        let functions = globals.ids().filter(|&id| matches!(globals[id].kind, GlobalKind::Function));
        let mut pieces = SmallVec::new();
        compiler.compile((target.machine, &module.ir), &mut Reader(module), functions, &mut pieces)?;
        lock(&self.0).link_apart(module, &pieces, request)
    }
}

/// How a module with sections or thread-locals is added. Only such a module points to it, so that a program which
/// makes none does not carry the code.
pub(super) type LinkWhole = fn(&Jit, &Module, Request) -> Result<Added>;

pub(super) const LINK_WHOLE: LinkWhole = |jit, module, request| {
    module.compile(Output::Memory, |driver| {
        let unit = driver.unit()?;
        lock(&jit.0).link_whole(&unit, Some(module), request)
    })
};

fn check_host(module: &Module) -> Result<()> {
    let target = &module.target;
    require!(target.machine().is_host(), "the module is for {}, and cannot run on this computer", target.name());
    require!(target.0.options.is_pic(), "the module's target is not position-independent");
    Ok(())
}

impl Retired {
    /// Gives the memory back, with that of the local functions and data that nothing else needs. What other code in
    /// the JIT refers to stays until that is freed too; a replaceable function's code does not, so a later call of one
    /// that was removed ends the process. A module with thread-locals or of LLVM IR goes only with its last export.
    ///
    /// # Safety
    /// No thread may be running the retired code or have a frame of it on its stack, and no pointer to what was
    /// removed may be used again. After [`Jit::replace`], that holds once every call that began before it has ended.
    pub unsafe fn free(self) {
        if let Some(state) = self.state.upgrade() {
            let mut state = lock(&state);
            self.claims.into_iter().for_each(|claim| state.release(claim));
        }
    }
}

impl fmt::Debug for Jit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Jit").finish_non_exhaustive()
    }
}

impl fmt::Debug for Retired {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Retired").finish_non_exhaustive()
    }
}

fn undefined(name: &[u8]) -> Error {
    Error::invalid(format_args!("undefined symbol `{}`", name.escape_ascii()))
}
