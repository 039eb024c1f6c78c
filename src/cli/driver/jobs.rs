//! What clang would do for a command line, as `clang -###` prints it.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::process::Command;

/// What the lines start with that clang prints about itself.
const BANNER: [&str; 8] = [
    "Target: ",
    "Thread model: ",
    "InstalledDir: ",
    "Build config: ",
    "Configuration file: ",
    "System configuration file directory: ",
    "User configuration file directory: ",
    " (in-process)",
];

#[derive(Debug, Default)]
pub(super) struct Plan {
    pub jobs: Vec<Job>,
    /// All other lines.
    pub lines: Vec<String>,
    /// Whether clang refuses the command line.
    pub has_failed: bool,
}

/// A program and its arguments.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Job(pub Vec<OsString>);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Work {
    /// Code generation, to an object or to text.
    Compile,
    Assemble,
    /// Anything else that clang does itself, such as preprocessing.
    FrontEnd,
    /// Another program, such as the linker.
    Tool,
}

impl Plan {
    pub fn parse(mut text: &[u8]) -> Self {
        let mut plan = Self::default();
        while !text.is_empty() {
            let words: Vec<_> = std::iter::from_fn(|| quoted_word(&mut text)).collect();
            let end = text.iter().position(|&byte| byte == b'\n').map_or(text.len(), |end| end + 1);
            let line = String::from_utf8_lossy(text.split_off(..end).unwrap_or_default());
            if words.is_empty() { plan.lines.push(line.into_owned()) } else { plan.jobs.push(Job(words)) }
        }
        plan
    }

    /// The warnings and errors about the command line.
    pub fn diagnostics(&self) -> impl Iterator<Item = &String> {
        let is_banner =
            |line: &str| line.contains("clang version ") || BANNER.iter().any(|start| line.starts_with(start));
        self.lines.iter().filter(move |line| !is_banner(line))
    }
}

/// Takes a space and a word in quotes, in which a backslash protects the next byte.
fn quoted_word(text: &mut &[u8]) -> Option<OsString> {
    let (mut rest, mut word) = (text.strip_prefix(b" \"")?, Vec::new());
    loop {
        match *rest.split_off_first()? {
            b'"' => break,
            b'\\' => word.push(*rest.split_off_first()?),
            byte => word.push(byte),
        }
    }
    *text = rest;
    Some(OsString::from_vec(word))
}

impl Job {
    pub fn work(&self) -> Work {
        match self.0.get(1).and_then(|word| word.to_str()) {
            Some("-cc1") if self.action().is_some() => Work::Compile,
            Some("-cc1") => Work::FrontEnd,
            Some("-cc1as") => Work::Assemble,
            _ => Work::Tool,
        }
    }

    /// Where a job is told to generate code.
    pub fn action(&self) -> Option<usize> {
        self.0.iter().position(|word| word == "-emit-obj" || word == "-S")
    }

    pub fn has(&self, flag: &str) -> bool {
        self.0.iter().any(|word| word == flag)
    }

    /// The word after each `flag`.
    pub fn values<'a>(&'a self, flag: &'a str) -> impl DoubleEndedIterator<Item = &'a OsStr> {
        self.0.windows(2).filter(move |pair| pair[0] == flag).map(|pair| &*pair[1])
    }

    pub fn value<'a>(&'a self, flag: &'a str) -> Option<&'a OsStr> {
        self.values(flag).next_back()
    }

    pub fn input(&self) -> &OsStr {
        &self.0[self.0.len() - 1]
    }

    pub fn command(&self) -> Command {
        let mut command = Command::new(&self.0[0]);
        command.args(&self.0[1..]);
        command
    }

    /// The line that `clang -v` prints, from which CMake learns the linker's libraries.
    pub fn line(&self) -> String {
        let spell = |(index, word): (usize, &OsString)| {
            let is_plain = index > 0 && !word.as_bytes().iter().any(|byte| b" \"\\$".contains(byte));
            let word = word.to_string_lossy();
            if is_plain { format!(" {word}") } else { format!(" {word:?}") }
        };
        self.0.iter().enumerate().map(spell).chain(["\n".into()]).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn jobs_are_told_from_the_banner_and_from_warnings() {
        let text =
            "A clang version 19\nTarget: t\n (in-process)\nclang: warning: w\n \"ld\" \"a \\\"\\$\\\\\nb\" \"\"\n";
        let plan = Plan::parse(text.as_bytes());
        assert_eq!(plan.jobs, [Job(["ld", "a \"$\\\nb", ""].map(OsString::from).into())]);
        assert_eq!(plan.diagnostics().collect::<Vec<_>>(), ["clang: warning: w\n"]);
    }
}
