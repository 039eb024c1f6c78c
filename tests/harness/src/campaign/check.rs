//! Compiles one program with Frazil in one way, and compares it with its oracle.

use std::fs::{self, File};
use std::io::Write;
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use super::case::{Oracle, Program};
use super::report::{Failure, Fault};
use crate::process::Run;
use crate::{Result, cache};

const COMPILE_LIMIT: Duration = Duration::from_secs(30);

/// A fault and its cause, if there is one.
pub type Finding = Result<Option<(Fault, String)>>;

/// Runs `frazil`, which has its options, from `input` to `output`.
pub fn compile(frazil: &mut Command, input: &Path, output: &Path) -> Finding {
    let finished = frazil.arg(input).arg("-o").arg(output).run_for(COMPILE_LIMIT)?;
    Ok(match finished.status.and_then(|status| status.code()) {
        Some(0) => None,
        Some(1) if !finished.stderr.contains("panicked at") => {
            let cause = cause(&finished.stderr, input);
            let fault = if cause.starts_with("internal error") { Fault::Crashed } else { Fault::Refused };
            Some((fault, cause))
        }
        _ => Some((Fault::Crashed, without_thread_name(&finished.describe()))),
    })
}

/// The first line of `stderr` without the file, the place and the function, so that like refusals are equal.
fn cause(stderr: &str, input: &Path) -> String {
    let line = stderr.lines().next().unwrap_or_default();
    let line = line.rsplit(&*input.to_string_lossy()).next().unwrap_or_default();
    let parts = line.split(": ").skip_while(|part| {
        part.starts_with("at byte ") || part.starts_with("in ") || !part.contains(char::is_alphabetic)
    });
    let line = parts.collect::<Vec<_>>().join(": ");
    let words = line.split(' ').map(|word| if word.starts_with(['@', '%']) { "_" } else { word });
    words.collect::<Vec<_>>().join(" ")
}

/// A panic's message holds the number of its thread, which would part like panics.
fn without_thread_name(description: &str) -> String {
    description.split_once("panicked at ").map_or(description, |(_, rest)| rest).to_owned()
}

/// Checks what `frazil` makes of `program`. `way` names its options; a wrong build is kept under that name.
pub fn check(
    program: &Program,
    oracle: &Oracle,
    mut frazil: Command,
    way: &str,
    as_text: bool,
) -> Result<Option<Failure>> {
    let scratch = cache::scratch()?;
    let output = scratch.path().join(if as_text { "program.s" } else { "program.o" });
    frazil.args(program.back_end_flags());
    let finding = match compile(&mut frazil, &program.input(), &output)? {
        None => compare(program, oracle, &output, as_text)?.map(|cause| (Fault::Wrong, cause)),
        finding => finding,
    };
    let finding = if as_text && finding.is_none() { assemble(program, oracle, &frazil, &output)? } else { finding };
    let Some((fault, cause)) = finding else { return Ok(None) };

    let (temporary, kept) = (scratch.path().to_string_lossy(), program.file(way));
    if kept.exists() {
        fs::remove_dir_all(&kept)?;
    }
    fs::rename(scratch.path(), &kept)?;
    let mut command = frazil.display().replace(&*temporary, &kept.to_string_lossy());
    if kept.join("program").exists() {
        command += &format!("  # linked as {}", kept.join("program").display());
    }
    Ok(Some(Failure { fault, cause: cause.replace(&*temporary, "."), case: program.case.name.clone(), command }))
}

/// Checks what Frazil's own assembler makes of its text.
fn assemble(program: &Program, oracle: &Oracle, frazil: &Command, text: &Path) -> Finding {
    let (mut assembler, object) = (Command::new(frazil.get_program()), text.with_extension("own.o"));
    assembler.args(["as", "-mtriple", program.target.triple]);
    let finding = match compile(&mut assembler, text, &object)? {
        None => compare(program, oracle, &object, false)?.map(|cause| (Fault::Wrong, cause)),
        finding => finding,
    };
    Ok(finding.map(|(fault, cause)| (fault, format!("frazil as: {cause}"))))
}

/// Checks that all `commands` make the same bytes of `program`.
pub fn same_bytes(program: &Program, commands: [Command; 3], output: &Path) -> Result<Option<Failure>> {
    let mut first = None;
    for mut frazil in commands {
        let mut finding = compile(frazil.args(program.back_end_flags()), &program.input(), output)?;
        if finding.is_none() {
            let bytes = cache::fingerprint((), [output])?;
            finding =
                (*first.get_or_insert(bytes.clone()) != bytes).then(|| (Fault::Wrong, "the bytes differ".to_owned()));
        }
        if let Some((fault, cause)) = finding {
            return Ok(Some(Failure { fault, cause, case: program.case.name.clone(), command: frazil.display() }));
        }
    }
    Ok(None)
}

/// How `output` behaves otherwise than the oracle, if it does. An output that has agreed before is not run again.
fn compare(program: &Program, oracle: &Oracle, output: &Path, as_text: bool) -> Result<Option<String>> {
    let (record, fingerprint) = (program.file("passed"), cache::fingerprint(&program.fingerprint, [output])?);
    if fs::read_to_string(&record).is_ok_and(|passed| passed.contains(&fingerprint)) {
        return Ok(None);
    }
    let object = output.with_extension("o");
    if as_text && let Err(failure) = program.target.gnu("as").arg(output).arg("-o").arg(&object).run()?.checked() {
        return Ok(Some(format!("as: {failure}")));
    }
    // Room for unoptimised code, and for threads that take turns.
    let limit =
        oracle.cpu_time * 10 + program.case.time_limit.clamp(Duration::from_millis(500), Duration::from_secs(3));
    let difference = match program.link_and_run(&object, limit)? {
        Ok(run) => first_difference(&oracle.output, &run.stdout, program.case.void_marker),
        Err(failure) => Some(failure),
    };
    if difference.is_none() {
        File::options().create(true).append(true).open(record)?.write_all(format!("{fingerprint}\n").as_bytes())?;
    }
    Ok(difference)
}

/// The first line in which two texts differ, and the number of such lines.
pub fn first_difference(expected: &str, found: &str, void_marker: Option<&str>) -> Option<String> {
    let lines = |text| str::split(text, '\n').chain(["(the end)"]);
    let mut differences = lines(expected)
        .zip(lines(found))
        .filter(|(expected, found)| expected != found && !void_marker.is_some_and(|marker| expected.ends_with(marker)));
    let (expected, found) = differences.next()?;
    Some(format!("`{found:.120}` in place of `{expected:.120}`, and {} more lines differ", differences.count()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn causes_leave_out_the_place() {
        let message = "frazil: error: /a/b.bc:3:4: in function `f`: no rule for %7\nmore";
        assert_eq!(cause(message, Path::new("/a/b.bc")), "no rule for _");
    }

    #[test]
    fn only_void_lines_may_differ() {
        assert_eq!(first_difference("a\nb void\n", "a\nc\n", Some("void")), None);
        assert!(first_difference("a\nb void\n", "c\nb void\n", Some("void")).is_some());
        assert!(first_difference("a\nb\n", "a\n", None).is_some());
        assert!(first_difference("", "a", None).is_some());
    }
}
