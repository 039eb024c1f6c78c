//! What the code that `backend!` generates may name. Nothing else should need it.

pub use frazil_macros::generate_backend;

pub use crate::built::*;
pub use crate::emit::{Emitter, Fields, Fit, far_jump};
pub use crate::ir::{Op, Type, TypeMask, Value};
pub use crate::select::{Matchers, NO_MATCHERS, Selector, argument, arithmetic};
pub use crate::target::*;
