//! `frazil as`: assembles files into an object, with the flags of GNU `as`.

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::ExitCode;

use super::complain;
use super::files::{self, STANDARD_STREAM, input_name};
use crate::assemble::{self, Settings};
use crate::error::{Error, Result};
use crate::target::{Machine, triple};

const USAGE: &str = "\
Assembles GNU assembly text into an ELF object.

Usage: frazil as [OPTIONS] [FILE]...

  -o FILE              The object [default: a.out]
  -mtriple=TRIPLE      The target [default: this computer]; --32 and --64 pick one of x86
  -I FOLDER            Where .include and .incbin look
  --defsym NAME=VALUE  Sets a symbol
  -msyntax=intel       Starts in Intel syntax
";

/// Flags that change nothing: every instruction of the specs is accepted, no warning is given, no stack is
/// executable, and only `.loc` makes debug information. A name that ends in `=` may have a value after it.
const WITHOUT_EFFECT: &str = "-g --gen-debug --gdwarf2 --gdwarf-2 --gdwarf-3 --gdwarf-4 --gdwarf-5 -W --warn --no-warn \
    --fatal-warnings --noexecstack -EL -k -Qy -Qn -s -c -mnaked-reg -msyntax=att -march= -mtune= -mcpu= -mattr= -mfpu= \
    -mfloat-abi=hard -meabi= -mmnemonic= -mrelax-relocations= -mimplicit-it= -mabi= --debug-prefix-map= \
    --compress-debug-sections= --nocompress-debug-sections";

struct Request {
    inputs: Vec<PathBuf>,
    output: PathBuf,
    triple: Option<String>,
    settings: Settings,
}

pub(super) fn main(machines: &[&'static Machine], words: impl Iterator<Item = OsString>) -> ExitCode {
    let done = parse(words).and_then(|request| request.map_or(Ok(()), |request| run(machines, &request)));
    done.map_or_else(|error| complain(&error), |()| 0).into()
}

/// Gives `None` if the words only ask for help or the version.
fn parse(mut words: impl Iterator<Item = OsString>) -> Result<Option<Request>> {
    let mut request =
        Request { inputs: Vec::new(), output: "a.out".into(), triple: None, settings: Settings::default() };
    while let Some(word) = words.next() {
        let text = word.to_string_lossy();
        // Long names take one dash or two.
        let flag = text.strip_prefix('-').filter(|rest| rest.len() > 2 && rest.starts_with('-')).unwrap_or(&text);
        let mut value = |name: &str| match flag.strip_prefix(name)? {
            "" => Some(words.next().ok_or_else(|| Error::invalid(format_args!("`{text}` needs a value")))),
            joined if name.len() == 2 => Some(Ok(joined.into())),
            joined => joined.strip_prefix('=').map(|value| Ok(value.into())),
        };
        let is_known = |known: &str| if known.ends_with('=') { text.starts_with(known) } else { text == known };
        if let Some(path) = value("-o") {
            request.output = path?.into();
        } else if let Some(folder) = value("-I") {
            request.settings.include_folders.push(folder?.into());
        } else if let Some(triple) = value("-mtriple") {
            request.triple = Some(triple?.to_string_lossy().into());
        } else if let Some(definition) = value("-defsym") {
            request.settings.constants.push(constant(&definition?.to_string_lossy())?);
        } else {
            match flag {
                "--" => request.inputs.extend(words.by_ref().map(PathBuf::from)),
                "-32" | "-64" => request.triple = Some(if flag == "-32" { "i686" } else { "x86_64" }.into()),
                "-msyntax=intel" => request.settings.starts_in_intel_syntax = true,
                "-h" | "-help" | "-version" => {
                    let text = if flag == "-version" { format!("{}\n", crate::layout::MARK) } else { USAGE.into() };
                    return files::output(STANDARD_STREAM.as_ref(), |out| out.write_all(text.as_bytes()))
                        .map(|()| None);
                }
                _ if WITHOUT_EFFECT.split_whitespace().any(is_known) => {}
                _ if flag.starts_with('-') && flag != STANDARD_STREAM => {
                    return Err(Error::invalid(format_args!("`frazil as` has no option `{text}`")));
                }
                _ => request.inputs.push(word.into()),
            }
        }
    }
    request.inputs.extend(request.inputs.is_empty().then(|| STANDARD_STREAM.into()));
    Ok(Some(request))
}

fn constant(definition: &str) -> Result<(String, i64)> {
    let number =
        |text: &str| text.strip_prefix("0x").map_or_else(|| text.parse(), |digits| i64::from_str_radix(digits, 16));
    let parsed = definition.split_once('=').and_then(|(name, value)| Some((name.to_owned(), number(value).ok()?)));
    parsed.ok_or_else(|| Error::invalid(format_args!("`--defsym` takes `NAME=NUMBER`, not `{definition}`")))
}

fn run(machines: &[&'static Machine], request: &Request) -> Result<()> {
    let machine = triple::machine(machines, request.triple.as_deref())?;
    let mut text = Vec::new();
    for (path, position) in request.inputs.iter().zip(0..) {
        let (name, input) = (input_name(path), files::input(path)?);
        // The files are one text, in which a line marker names each but the first.
        text.extend((position != 0).then(|| format!("\n# 1 {name:?}\n")).iter().flat_map(|marker| marker.bytes()));
        text.extend_from_slice(input.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&input));
    }
    let object = assemble::object(machine, &input_name(&request.inputs[0]), &text, &request.settings)?;
    files::output(&request.output, |out| out.write_all(&object))
}
