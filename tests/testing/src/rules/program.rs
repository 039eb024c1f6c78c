//! Links all of a target's cases into one program, and runs their trials with `driver.c`.

use frazil::emit::Code;
use frazil::ir::{Global, GlobalId, GlobalKind, Linkage, Module, Place, Reference, Variable, Visibility};
use frazil::options::{Options, RelocationModel};
use frazil::target::Machine;

use super::setting;
use super::trial::Trial;
use crate::{Result, Tools};

const HEADER_BYTES: usize = 16;

/// A case, as the program sees it.
pub struct Runnable {
    pub bystander_bytes: usize,
    pub trials: Vec<Trial>,
}

#[derive(Debug, PartialEq, Eq)]
pub enum Outcome {
    /// The program ended before this trial's turn.
    NotRun,
    /// The program ended in this trial.
    Died,
    /// With the area that it left.
    Returned(Vec<u8>),
    LostBystander,
    Signalled(u32),
}

fn global(name: String, kind: GlobalKind, linkage: Linkage) -> Global {
    Global {
        name: name.into_bytes().into(),
        kind,
        linkage,
        visibility: Visibility::Default,
        dso_local: true,
        thread_local: None,
        unnamed_address: false,
        retained: false,
        align_log2: 3,
        section: None,
        comdat: None,
    }
}

/// A module of `count` functions, and a table of them.
pub fn module(count: usize, word_bytes: u8) -> Module {
    let mut module = Module::default();
    module.globals.extend((0..count).map(|n| global(format!("case{n}"), GlobalKind::Function, Linkage::Internal)));
    let (size, stride) = (word_bytes, u64::from(word_bytes));
    let entry = |id: GlobalId| Reference {
        offset: u64::from(id.0) * stride,
        size,
        target: Place::Global(id),
        minus: None,
        addend: 0,
    };
    let references = module.globals.ids().map(entry).collect();
    let table = Variable { size: count as u64 * stride, references, ..Variable::default() };
    module.globals.push(global("cases".into(), GlobalKind::Variable(table), Linkage::External));
    module
}

/// An object with the cases' code and their table.
pub fn object(machine: &'static Machine, cases: &[&Code]) -> Result<Vec<u8>> {
    let module = module(cases.len(), machine.object.word_bytes);
    let options = Options { relocation_model: RelocationModel::Static, ..Options::default() };
    setting::object(machine, &module, &options, module.globals.ids().zip(cases.iter().copied()))
}

/// Gives the outcome of each case's trials.
pub fn run(tools: Tools<'_>, object: &[u8], cases: &[&Runnable]) -> Result<Vec<Vec<Outcome>>> {
    run_linked(tools, &[object], cases)
}

/// The same for cases that are spread over several objects.
pub fn run_linked(tools: Tools<'_>, objects: &[&[u8]], cases: &[&Runnable]) -> Result<Vec<Vec<Outcome>>> {
    if cases.is_empty() {
        return Ok(Vec::new());
    }
    let folder = tempfile::tempdir()?;
    let folder = folder.path();
    let names: Vec<_> = (0..objects.len()).map(|n| format!("cases{n}.o")).collect();
    names.iter().zip(objects).try_for_each(|(name, object)| std::fs::write(folder.join(name), object))?;
    std::fs::write(folder.join("driver.c"), include_str!("driver.c"))?;
    tools.compile(folder, &format!("-no-pie driver.c {} -lm -latomic -o cases", names.join(" ")))?;

    let mut records = Vec::new();
    for (number, case) in cases.iter().enumerate() {
        for trial in &case.trials {
            let header = [0, number, trial.before.len(), case.bystander_bytes];
            records.extend(header.into_iter().flat_map(|field| (field as u32).to_le_bytes()));
            records.extend(&trial.before);
        }
    }
    std::fs::write(folder.join("trials"), records)?;
    let ending = tools.run(folder, "cases")?;
    let records = std::fs::read(folder.join("trials"))?;
    let mut rest = &records[..];
    let mut outcome = |trial: &Trial| {
        let record = rest.split_off(..HEADER_BYTES + trial.before.len()).expect("the file keeps its size");
        match record[0] {
            0 => Outcome::NotRun,
            1 => Outcome::Died,
            2 => Outcome::Returned(record[HEADER_BYTES..].to_vec()),
            3 => Outcome::LostBystander,
            signalled => Outcome::Signalled(u32::from(signalled) - 4),
        }
    };
    let mut outcomes: Vec<Vec<_>> = cases.iter().map(|case| case.trials.iter().map(&mut outcome).collect()).collect();
    let (mut all, mut last_run) = (outcomes.iter_mut().flatten().peekable(), None);
    while let Some(outcome) = all.next_if(|outcome| **outcome != Outcome::NotRun) {
        last_run = Some(outcome);
    }
    match (last_run, all.next()) {
        (None, _) => return Err(format!("the tests did not start: {}", String::from_utf8_lossy(&ending.stderr)).into()),
        (Some(last), Some(_)) => *last = Outcome::Died,
        _ => {}
    }
    Ok(outcomes)
}
