//! The SSA IR: modules, functions, and the means to build, verify and print them.

mod builder;
mod call;
mod function;
mod module;
mod op;
mod types;

pub use call::*;
pub use function::*;
pub use module::*;
pub use op::*;
pub use types::*;
