//! The spec compiler.
