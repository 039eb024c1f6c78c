//! Reads the command line, which is spelled as `llc`'s: every option takes one dash or two.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use clap::builder::{BoolishValueParser, PossibleValuesParser, TypedValueParser};
use clap::{Arg, ArgAction, ArgMatches, Command, value_parser};

use super::files::STANDARD_STREAM;
use super::inspection::Inspection;
use crate::JitSettings;
use crate::ir::FramePointer;
use crate::options::{Level, Options, Output, Pass, Protection, RelocationModel};

const LEVELS: &[(Level, &str)] =
    &[(Level::Om1, "m1"), (Level::Om1, "0"), (Level::O2, "1"), (Level::O2, "2"), (Level::O2, "3")];
const FILE_TYPES: &[(Output, &str)] = &[(Output::Assembly, "asm"), (Output::Object, "obj")];
const MODELS: &[(RelocationModel, &str)] = &[(RelocationModel::Static, "static"), (RelocationModel::Pic, "pic")];
const PROTECTIONS: &[(Option<Protection>, &str)] =
    &[(None, "none"), (Some(Protection::Randomize), "randomize"), (Some(Protection::Pool), "pool")];
const FRAME_POINTERS: &[(FramePointer, &str)] =
    &[(FramePointer::None, "none"), (FramePointer::NonLeaf, "non-leaf"), (FramePointer::All, "all")];

/// Enough for any machine, and few enough that a slip of the finger starts no flood of threads.
const MAX_THREADS: i64 = 1024;

#[derive(Debug)]
pub(super) struct Request {
    pub input: PathBuf,
    pub triple: Option<String>,
    pub threads: Option<usize>,
    pub excluded_registers: Vec<String>,
    /// The names and ranges of the functions to compile. Empty for all.
    pub only: Vec<String>,
    pub options: Options,
    pub action: Action,
    pub inspection: Inspection,
}

#[derive(Debug, PartialEq)]
pub(super) enum Action {
    Write(PathBuf),
    Run(Program),
}

/// How to run the input.
#[derive(Debug, Default, PartialEq)]
pub(super) struct Program {
    /// Those after its name.
    pub arguments: Vec<OsString>,
    pub libraries: Vec<OsString>,
    pub settings: JitSettings,
}

/// Reads the words after the program's name. A call for help or for the version is an error too, as clap has it.
pub(super) fn parse(words: impl Iterator<Item = OsString>) -> Result<Request, clap::Error> {
    let mut words = words.peekable();
    let runs = words.next_if(|word| word == "run").is_some();
    let command = if runs { run_command() } else { compile_command() };
    let (words, arguments) = respell(&command, words, runs);
    let matches = command.try_get_matches_from(words)?;

    let input = matches.get_one::<PathBuf>("input").cloned().unwrap_or_else(|| STANDARD_STREAM.into());
    let features: Vec<_> = matches.get_many::<String>("mattr").into_iter().flatten().map(String::as_str).collect();
    let mut options = Options {
        level: value(&matches, "level").unwrap_or_default(),
        output: Output::Memory,
        cpu: value(&matches, "mcpu").filter(|cpu: &String| !cpu.is_empty()),
        features: Some(features.join(",")).filter(|features| !features.is_empty()),
        frame_pointer: value(&matches, "frame-pointer"),
        protection: value(&matches, "randomize-pool-immediates").flatten(),
        seed: value(&matches, "rng-seed"),
        verify: is_on(&matches, "verify-machineinstrs"),
        time_passes: is_on(&matches, "time-passes"),
        print_after: matches.get_many("print-after").into_iter().flatten().copied().collect(),
        ..Options::default()
    };
    let action = if runs {
        Action::Run(read_program(&matches, arguments))
    } else {
        Action::Write(read_output(&matches, &input, &mut options))
    };
    let triple = value(&matches, "mtriple").filter(|triple: &String| !triple.is_empty());
    let list = |name| matches.get_many(name).into_iter().flatten().cloned().collect();
    let (excluded_registers, only) = (list("reg-exclude"), if runs { Vec::new() } else { list("translate-only") });
    let threads = value::<u16>(&matches, "threads").map(usize::from);
    let page = (!runs).then(|| value(&matches, "dump-html").zip(value(&matches, "dump-html-file"))).flatten();
    let inspection = Inspection { page, rule_coverage: is_on(&matches, "rule-coverage") };
    Ok(Request { inspection, input, triple, threads, excluded_registers, only, options, action })
}

fn read_program(matches: &ArgMatches, arguments: Vec<OsString>) -> Program {
    let (gdb_names, perf_names) = (is_on(matches, "gdb-names"), is_on(matches, "perf-names"));
    let libraries = matches.get_many("load").into_iter().flatten().cloned().collect();
    Program { arguments, libraries, settings: JitSettings { gdb_names, perf_names, ..JitSettings::default() } }
}

/// Reads the options that only a file has use for, and gives the file's name.
fn read_output(matches: &ArgMatches, input: &Path, options: &mut Options) -> PathBuf {
    let path = value::<PathBuf>(matches, "output");
    let named_as_object = path.as_ref().is_some_and(|path| path.as_os_str().as_bytes().ends_with(b".o"));
    options.output =
        value(matches, "filetype").unwrap_or(if named_as_object { Output::Object } else { Output::Assembly });
    options.relocation_model = value(matches, "relocation-model").unwrap_or_default();
    options.verbose = options.output == Output::Assembly && is_on(matches, "asm-verbose");
    options.avoids_stubs = is_on(matches, "no-plt");
    options.function_sections = is_on(matches, "function-sections");
    options.data_sections = is_on(matches, "data-sections");
    path.unwrap_or_else(|| {
        if input == Path::new(STANDARD_STREAM) {
            return input.into();
        }
        let name = input.as_os_str().as_bytes();
        let stem = name.strip_suffix(b".bc").or(name.strip_suffix(b".ll")).unwrap_or(name);
        OsStr::from_bytes(&[stem, if options.output == Output::Object { b".o" } else { b".s" }].concat()).into()
    })
}

fn value<T: Clone + Send + Sync + 'static>(matches: &ArgMatches, name: &str) -> Option<T> {
    matches.get_one(name).cloned()
}

fn is_on(matches: &ArgMatches, name: &str) -> bool {
    value(matches, name).unwrap_or(false)
}

/// Gives each option the dashes that clap expects. If the program `runs`, the words after its name are its own, and
/// come back apart.
fn respell(command: &Command, mut words: impl Iterator<Item = OsString>, runs: bool) -> (Vec<OsString>, Vec<OsString>) {
    let mut respelled = Vec::new();
    while let Some(word) = words.next() {
        match word.as_bytes() {
            b"--" => {
                respelled.push(word);
                respelled.extend(words.by_ref().take(if runs { 1 } else { usize::MAX }));
                break;
            }
            [b'-', b'-', option @ ..] | [b'-', option @ ..] if !option.is_empty() => {
                let is_short = matches!(option, [b'O', ..] | [b'o' | b'h'] | [b'o', b'=', ..]);
                let dashes: &[u8] = if is_short { b"-" } else { b"--" };
                respelled.push(OsStr::from_bytes(&[dashes, option].concat()).into());
                let is_named = |arg: &&Arg| arg.get_long().is_some_and(|long| long.as_bytes() == option);
                let long = command.get_arguments().find(is_named);
                if matches!(option, b"o" | b"O") || long.is_some_and(Arg::is_allow_hyphen_values_set) {
                    respelled.extend(words.next());
                }
            }
            _ => {
                respelled.push(word);
                if runs {
                    break;
                }
            }
        }
    }
    (respelled, words.collect())
}

fn compile_command() -> Command {
    let command = Command::new("frazil")
        .about("Compiles LLVM IR to an object or to assembly text. Options take one dash or two.")
        .override_usage(
            "frazil [OPTIONS] [INPUT]\n       frazil run [OPTIONS] PROGRAM [ARGUMENTS]...\n       \
             frazil as [OPTIONS] [FILE]...\n       frazil cc|c++ [CLANG'S ARGUMENTS]...\n       frazil cargo [CARGO'S ARGUMENTS]...",
        )
        .after_help(if cfg!(feature = "workbench") {
            "For the tools that read specs, see `frazil spec -h`."
        } else {
            ""
        })
        .arg(input("INPUT", "Bitcode or text, or - for standard input [default: -]"))
        .arg(
            valued("output", "FILE", "Where to write, or - for standard output [default: INPUT, ending in .s or .o]")
                .short('o')
                .value_parser(value_parser!(PathBuf)),
        )
        .arg(choice("filetype", "TYPE", "What to write [default: obj for a FILE named *.o, else asm]", FILE_TYPES))
        .arg(choice("relocation-model", "MODEL", "Whether code may load at any address [default: pic]", MODELS))
        .arg(switch("asm-verbose", "Explain assembly text in comments, and name its stack slots"))
        .arg(list("translate-only", "FUNCTIONS", "Compile only these functions: names, indices or ranges such as 3:7"))
        .arg(
            option("dump-html", "FUNCTION", "Write a web page that shows this function after each pass")
                .value_parser(value_parser!(OsString)),
        )
        .arg(
            option("dump-html-file", "FILE", "Where to write that page")
                .value_parser(value_parser!(PathBuf))
                .default_value("frazil.html"),
        )
        .arg(switch("no-plt", "Call other libraries' functions through their addresses, and not through stubs"))
        .arg(switch("function-sections", "Give each function its own section"))
        .arg(switch("data-sections", "Give each variable its own section"));
    with_shared_options(command)
}

fn run_command() -> Command {
    let command = Command::new("frazil")
        .about("Compiles a program into memory and runs its `main`. Options take one dash or two.")
        .override_usage("frazil run [OPTIONS] PROGRAM [ARGUMENTS]...")
        .arg(input("PROGRAM", "Bitcode or text, or - for standard input").required(true))
        .arg(
            option("load", "LIBRARY", "Also take symbols from this shared library")
                .value_parser(value_parser!(OsString))
                .action(ArgAction::Append),
        )
        .arg(switch("gdb-names", "Tell gdb the names of the program's functions"))
        .arg(switch("perf-names", "Tell perf the names of the program's functions"));
    with_shared_options(command)
}

fn with_shared_options(command: Command) -> Command {
    let level = "0 and m1 compile fastest; 1, 2 and 3 make the best code [default: 2]";
    let threads =
        option("threads", "N", "How many threads compile [default: all cores, for input that is large enough]");
    let print_after = choice("print-after", "PASS", "Print each function after these passes", &Pass::ALL);
    command
        .version(env!("CARGO_PKG_VERSION"))
        .no_binary_name(true)
        .args_override_self(true)
        .disable_version_flag(true)
        .arg(valued("level", "LEVEL", level).short('O').value_parser(one_of(LEVELS)).hide_possible_values(true))
        .arg(option("mtriple", "TRIPLE", "The target [default: the module's, else this machine's]"))
        .arg(option("mcpu", "CPU", "The CPU of functions that name none, or `native`"))
        .arg(option("mattr", "FEATURES", "CPU features to add or remove, as in +a,-b").action(ArgAction::Append))
        .arg(choice("frame-pointer", "WHICH", "Which functions keep a frame pointer", FRAME_POINTERS))
        .arg(choice("randomize-pool-immediates", "HOW", "Keep large constants out of the code", PROTECTIONS))
        .arg(option("rng-seed", "N", "Make the random keys repeatable").value_parser(value_parser!(u64)))
        .arg(list("reg-exclude", "REGISTERS", "Keep these registers from the allocator"))
        .arg(threads.value_parser(value_parser!(u16).range(1..=MAX_THREADS)))
        .arg(switch("verify-machineinstrs", "Check the IR and the register allocation of every function"))
        .arg(switch("time-passes", "Print the time that each pass takes"))
        .arg(switch("rule-coverage", "Print which lowering rules fire, and how often"))
        .arg(print_after.value_delimiter(',').action(ArgAction::Append))
        .arg(Arg::new("version").long("version").help("Print the version").action(ArgAction::Version))
}

fn input(value_name: &'static str, help: &'static str) -> Arg {
    Arg::new("input").value_name(value_name).help(help).value_parser(value_parser!(PathBuf))
}

/// An argument that takes the next word as its value, whatever it starts with.
fn valued(name: &'static str, value_name: &'static str, help: &'static str) -> Arg {
    Arg::new(name).value_name(value_name).help(help).allow_hyphen_values(true)
}

fn option(name: &'static str, value_name: &'static str, help: &'static str) -> Arg {
    valued(name, value_name, help).long(name)
}

/// An option whose values are separated by commas, and add up.
fn list(name: &'static str, value_name: &'static str, help: &'static str) -> Arg {
    option(name, value_name, help).value_delimiter(',').action(ArgAction::Append)
}

fn choice<T: Copy + Send + Sync>(
    name: &'static str,
    value_name: &'static str,
    help: &'static str,
    choices: &'static [(T, &str)],
) -> Arg {
    option(name, value_name, help).value_parser(one_of(choices))
}

/// An option that is on when given alone, and also takes `=true` or `=false`.
fn switch(name: &'static str, help: &'static str) -> Arg {
    let arg = Arg::new(name).long(name).value_name("BOOL").help(help).hide_possible_values(true);
    arg.num_args(0..=1).require_equals(true).default_missing_value("true").value_parser(BoolishValueParser::new())
}

fn one_of<T: Copy + Send + Sync>(choices: &'static [(T, &str)]) -> impl TypedValueParser<Value = T> {
    let meaning = |word: String| choices.iter().find(|choice| choice.1 == word).expect("clap allows no other").0;
    PossibleValuesParser::new(choices.iter().map(|choice| choice.1)).map(meaning)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn request(line: &str) -> Result<Request, clap::Error> {
        parse(line.split_whitespace().map(OsString::from))
    }

    #[test]
    fn every_spelling_of_the_level_works() {
        for line in ["-O0", "-O 0", "-O=0", "--O0", "--O=0", "-Om1", "-O m1", "-O2 -Om1"] {
            assert_eq!(request(line).unwrap().options.level, Level::Om1, "{line}");
        }
        for line in ["", "-O1", "-O 2", "-O=3", "-O0 -O2"] {
            assert_eq!(request(line).unwrap().options.level, Level::O2, "{line}");
        }
    }

    #[test]
    fn options_take_one_dash_or_two_and_either_kind_of_value() {
        let line = "-mattr -a --mattr=+b,-c -mcpu native --relocation-model static -frame-pointer=all -data-sections \
                    in.bc -function-sections=false -print-after=select,emit -threads 3";
        let Request { input, options, threads, .. } = request(line).unwrap();
        assert_eq!((input.to_str(), threads), (Some("in.bc"), Some(3)));
        assert_eq!((options.features.as_deref(), options.cpu.as_deref()), (Some("-a,+b,-c"), Some("native")));
        assert_eq!((options.is_pic(), options.data_sections, options.function_sections), (false, true, false));
        assert_eq!(options.frame_pointer, Some(FramePointer::All));
        assert_eq!(options.print_after, [Pass::Select, Pass::Emit]);
    }

    #[test]
    fn the_output_name_and_type_imply_each_other() {
        for (line, path, output) in [
            ("dir/a.bc", "dir/a.s", Output::Assembly),
            ("a.ll -filetype=obj", "a.o", Output::Object),
            ("a.txt", "a.txt.s", Output::Assembly),
            ("a.bc -o b.o", "b.o", Output::Object),
            ("a.bc --o=b.o -filetype asm", "b.o", Output::Assembly),
            ("a.bc -o -odd", "-odd", Output::Assembly),
            ("-- -a.bc", "-a.s", Output::Assembly),
            ("a.bc -o -", "-", Output::Assembly),
            ("-filetype=obj", "-", Output::Object),
        ] {
            let request = request(line).unwrap();
            assert_eq!((request.action, request.options.output), (Action::Write(path.into()), output), "{line}");
        }
    }

    #[test]
    fn words_after_the_program_are_its_own() {
        let request = request("run -O 0 -threads 2 prog.bc -O2 -- --help").unwrap();
        assert_eq!((request.input.to_str(), request.options.level), (Some("prog.bc"), Level::Om1));
        let arguments = ["-O2", "--", "--help"].map(OsString::from).into();
        assert_eq!(request.action, Action::Run(Program { arguments, ..Program::default() }));
    }

    #[test]
    fn what_is_not_understood_is_refused() {
        for line in ["-O4", "-optimize-regalloc", "-threads=0", "-print-after=x", "a b", "-o", "run", "run -o a b"] {
            assert!(request(line).is_err_and(|error| error.use_stderr()), "{line}");
        }
    }
}
