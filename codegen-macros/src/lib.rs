//! The `backend!` macro.
