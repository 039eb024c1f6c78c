//! The SSA IR: modules, functions, and the means to build, verify and print them.

mod builder;
mod call;
mod exceptions;
mod format;
mod function;
#[cfg(feature = "interpreter")]
pub mod interpret;
mod lanes;
mod module;
mod op;
mod print;
mod source;
mod types;
mod verify;

pub use builder::align_at;
pub use call::*;
pub use exceptions::*;
pub use format::FloatFormat;
pub use function::*;
pub use module::*;
pub use op::*;
pub use print::Printer;
pub use source::*;
pub use types::*;
pub use verify::verify;
