//! Links a compiled [`Unit`](crate::layout::Unit) into this process, and runs it.
//!
//! [`Image::link`] maps the unit's sections and fills every field, and runs none of its code. [`run_main`] then does
//! what a loader and the C library's start-up code would. No page is ever writable and executable at once.

mod host;
mod image;
mod link;
mod memory;
mod run;
mod segments;
mod tls;

pub use host::Host;
pub use image::Image;
pub use run::run_main;
