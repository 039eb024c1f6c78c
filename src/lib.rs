//! Frazil: a fast, retargetable compiler back end, generated from declarative specs.
//!
//! Pick a [`Target`], make a [`Module`] for it, and fill that with a [`FunctionBuilder`] or from LLVM IR. The module then
//! gives an ELF object or assembly text, or goes into a `Jit`.
//!
//! ```
//! use frazil::{Jit, Linkage, Module, Signature, Target};
//!
//! type Line = extern "C" fn(i32, i32) -> i32;
//! let mut module = Module::new(&Target::host()?);
//! let line = module.declare_function("line", &Signature::of::<Line>(), Linkage::Export)?;
//!
//! let mut f = module.define_function(line)?;
//! let (x, slope) = (f.param(0), f.param(1));
//! let rise = f.mul(x, slope);
//! let y = f.add(rise, 2);
//! f.ret(&[y]);
//! f.finish()?;
//!
//! let jit = Jit::new();
//! jit.add(&module)?;
//! // SAFETY: the code is sound, and is not called after `jit` is dropped.
//! let line = unsafe { jit.function::<Line>("line") }?;
//! assert_eq!(line(8, 5), 42);
//! # Ok::<(), frazil::Error>(())
//! ```
//!
//! Misuse is an [`Error`] that names the caller's line, in release builds too. Frazil selects instructions and
//! allocates registers well, but does not inline, fold constants or remove repeated computations.
//!
//! | Cargo feature, each on by default | What it adds |
//! |---|---|
//! | `x86_64`, `x86_32`, `arm32` | That target. [`backend!`] makes others from specs. |
//! | `jit` | `Jit` |
//! | `vectors` | Vectors and the targets' intrinsics |
//! | `llvm` | `Module::from_llvm`, with `vectors` |
//! | `text` | `Module::assembly` |
//! | `assembler` | Inline assembly in objects and in memory, with `text` |
//! | `cli` | `cli::main` and the `frazil` program, with `jit` and `llvm` |
//! | `workbench` | The program's `spec` commands |
//! | `interpreter` | What the tests of a target compare its code with |

include!(concat!(env!("OUT_DIR"), "/backend.rs"));

mod api;
mod built;

pub use api::*;
#[doc(inline)]
pub use error::{Error, ErrorKind, Result};
#[doc(inline)]
pub use ir::{FloatPredicate, Ordering, Predicate, Type};
#[doc(inline)]
pub use options::{Level, Protection};

// The hidden modules serve generated back ends and Frazil's own tests, and may change in any release.
#[doc(hidden)]
pub mod address;
#[doc(hidden)]
pub mod analyze;
#[doc(hidden)]
pub mod asm;
#[cfg(feature = "assembler")]
pub mod assemble;
#[cfg(feature = "cli")]
pub mod cli;
#[doc(hidden)]
pub mod compile;
#[doc(hidden)]
pub mod dwarf;
pub mod elf;
#[doc(hidden)]
pub mod emit;
#[doc(hidden)]
pub mod error;
#[doc(hidden)]
pub mod generated;
#[doc(hidden)]
pub mod index;
#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod inspect;
#[doc(hidden)]
pub mod ir;
#[cfg(feature = "jit")]
#[doc(hidden)]
pub mod jit;
#[doc(hidden)]
pub mod layout;
#[doc(hidden)]
pub mod legalize;
#[cfg(feature = "llvm")]
#[doc(hidden)]
pub mod llvm;
#[doc(hidden)]
pub mod mir;
#[doc(hidden)]
pub mod options;
#[doc(hidden)]
pub mod pipeline;
#[doc(hidden)]
pub mod regalloc;
#[doc(hidden)]
pub mod select;
#[doc(hidden)]
pub mod target;
