//! From allocated machine IR to bytes or assembly text.
//!
//! Each instruction's operands become *fields* (register numbers and immediates) and one resolved [`Address`]. The
//! same fields and address go to the form's generated encoder or to its text emitter, so the two cannot disagree.

mod assembly;
mod branches;
mod code;
mod detours;
mod emitter;
mod frame;
mod function;
mod handlers;
mod instance;
mod instruction;
mod layout;
mod lines;
mod live;
mod marks;
mod pool;
mod probe;
mod reach;
mod template;
mod text;
mod trace;
mod unwind;
mod verbose;

pub use assembly::{assemble_module, padding};
pub use code::*;
pub use emitter::{Address, Emitter, Fields, Fit, far_jump, stub};
pub use function::Workspace;
pub use instance::Instance;
pub use lines::{LineRow, Lines};
pub use trace::Emitted;
