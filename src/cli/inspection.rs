//! `-dump-html` and `-rule-coverage`. Both come before the compilation proper, which they do not change.

use std::ffi::OsString;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

use super::{files, report};
use crate::error::Result;
use crate::inspect;
use crate::ir::Bodies;
use crate::pipeline::Session;

#[derive(Debug)]
pub(super) struct Inspection {
    /// A function's name, and where to write its page.
    pub page: Option<(OsString, PathBuf)>,
    pub rule_coverage: bool,
}

impl Inspection {
    pub fn run(&self, session: Session<'_>, bodies: &dyn Bodies) -> Result<()> {
        if let Some((name, path)) = &self.page {
            let page = inspect::page(session, bodies, inspect::function_named(session.module, name.as_bytes())?);
            files::output(path, |out| out.write_all(page.as_bytes()))?;
        }
        if self.rule_coverage {
            report(&inspect::rule_coverage(session, bodies)?);
        }
        Ok(())
    }
}
