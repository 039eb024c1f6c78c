//! The builder and the JIT, through the public interface alone.
//!
//! These tests need no tool and no other crate, so that `scripts/test-hosts` can run them on every kind of host.

mod calls;
mod lifetime;
mod misuse;
mod operations;
mod random_misuse;
mod support;
mod unwinding;
mod variables;
