//! What every form of output shares: the names of symbols, and the sections in which they lie.

pub mod names;

pub use names::write_symbol;
