//! The passes, in order.

use std::time::Duration;

use crate::emit::Code;
use crate::error::{Error, Result};
use crate::ir::{BodyReader, Function, GlobalId, Module};
use crate::options::{Options, Pass};
use crate::target::Machine;

/// What all functions of one compilation share.
#[derive(Clone, Copy)]
pub struct Session<'a> {
    pub machine: &'static Machine,
    pub module: &'a Module,
    pub options: &'a Options,
}

/// One thread's working memory, reused from function to function.
#[derive(Default)]
pub struct Context {
    function: Function,
    /// The time spent in each pass, if the options ask for it.
    pub times: [Duration; Pass::ALL.len()],
    /// What `print_after` asked for, of the last function compiled.
    pub dump: String,
}

impl Context {
    /// Reads one function and compiles it.
    pub fn compile(&mut self, session: Session<'_>, reader: &mut dyn BodyReader, id: GlobalId) -> Result<Code> {
        reader.read(id, &mut self.function)?;
        Err(Error::unsupported("code generation").within("function", &session.module.globals[id].name))
    }
}
