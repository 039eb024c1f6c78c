//! Sorts Frazil's refusals into those of input that it does not yet cover, and the rest.

use std::path::Path;

use crate::Result;
use crate::process::Run;
use crate::toolchain::{ORACLE_LLVM, llvm};

/// Input outside Frazil's scope: the words that name it in a message, and how to find it in a line of IR.
type Construct = (&'static [&'static str], fn(&str) -> bool);

const POSTPONED: [Construct; 3] = [
    (&["vector", " x i", " x float>", " x double>", " x ptr>"], has_vector),
    (&["exception", "invoke", "landingpad", "resume", "personality"], |line| line.contains(" personality ")),
    (&["half", "bfloat", "fp128", "f16", "f128"], |line| {
        words(line).any(|word| matches!(word, "half" | "bfloat" | "fp128"))
    }),
];

/// Whether `message` names a postponed construct that `input` does hold.
pub fn is_postponed(message: &str, input: &Path) -> Result<bool> {
    let mut named = POSTPONED.iter().filter(|(names, _)| names.iter().any(|name| message.contains(name))).peekable();
    if named.peek().is_none() {
        return Ok(false);
    }
    let text = llvm("opt", ORACLE_LLVM).arg("-S").arg(input).require()?.stdout;
    Ok(named.any(|(_, is_in)| text.lines().any(is_in)))
}

/// The first line of `stderr` without the file, the place and the function, so that like refusals are equal.
pub fn cause(stderr: &str, input: &Path) -> String {
    let line = stderr.lines().next().unwrap_or_default();
    let line = line.rsplit(&*input.to_string_lossy()).next().unwrap_or_default();
    let parts = line.split(": ").skip_while(|part| {
        part.starts_with("at byte ") || part.starts_with("in ") || !part.contains(char::is_alphabetic)
    });
    let line = parts.collect::<Vec<_>>().join(": ");
    let words = line.split(' ').map(|word| if word.starts_with(['@', '%']) { "_" } else { word });
    words.collect::<Vec<_>>().join(" ")
}

fn words(line: &str) -> impl Iterator<Item = &str> {
    line.split([' ', ',', '(', ')', '>', ']'])
}

/// Any vector but the `<2 x float>` of the calling convention.
fn has_vector(line: &str) -> bool {
    let mut types = line.split('<').skip(1).filter(|rest| !rest.starts_with("2 x float>"));
    types.any(|rest| rest.split_once(" x ").is_some_and(|(length, _)| length.parse::<u32>().is_ok()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn covered_input_is_not_postponed() {
        assert!(has_vector("%a = add <4 x i32> %b, %c"));
        assert!(!has_vector("%a = load <2 x float>, ptr %p ; <{ [2 x i8] }>"));
    }

    #[test]
    fn causes_leave_out_the_place() {
        let message = "frazil: error: /a/b.bc:3:4: in function `f`: no rule for %7\nmore";
        assert_eq!(cause(message, Path::new("/a/b.bc")), "no rule for _");
    }
}
