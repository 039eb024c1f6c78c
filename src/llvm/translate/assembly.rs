//! Inline assembly: its constraint string is taken apart, and its text is passed on.

use super::Translator;
use crate::error::{Error, Result};
use crate::ir::{Constraint, InlineAsm, Value};
use crate::llvm::constants::{ConstantId, Form, ill_typed};
use crate::llvm::types::TypeId;

impl Translator<'_> {
    /// Gives the first result.
    pub(super) fn inline_assembly(&mut self, id: ConstantId, operands: &[Value], result: TypeId) -> Result<Value> {
        let Form::Assembly { bytes, split, intel } = self.constants.get(id)?.form else { return Err(ill_typed()) };
        self.assembly_bytes += bytes.len();
        self.check_size()?;
        let (text, constraints) = self.constants.pool(id).bytes[bytes.range()].split_at(split as usize);
        if intel && !text.trim_ascii().is_empty() {
            return Err(Error::unsupported("inline assembly in the Intel dialect"));
        }
        let mut assembly = parse(text, &String::from_utf8_lossy(constraints))?;
        let mut results = self.result_scalars(result)?;
        if (assembly.statement.inputs.len(), assembly.statement.outputs.len()) != (operands.len(), results.len()) {
            return Err(Error::invalid("inline assembly needs one scalar for each of its constraints"));
        }
        // An output in memory that shares a register with an input becomes a result, which is then stored.
        let InlineAsm { inputs, outputs, .. } = &mut assembly.statement;
        let (mut addresses, mut is_kept) = (Vec::new(), vec![true; operands.len()]);
        for &(input, output) in &assembly.ties_to_memory {
            if !std::mem::take(&mut is_kept[output]) {
                return Err(Error::invalid("two inputs are tied to one output"));
            }
            inputs[input].tied_to = Some(outputs.len() as u32);
            outputs.push(Constraint { indirect: false, ..inputs[output].clone() });
            results.push(self.function.ty(operands[input]));
            addresses.push(self.address(operands[output])?);
        }
        let kept = inputs
            .drain(..)
            .zip(operands.iter().copied())
            .zip(is_kept)
            .filter_map(|(pair, is_kept)| is_kept.then_some(pair));
        let (kept_inputs, operands): (Vec<_>, Vec<_>) = kept.unzip();
        *inputs = kept_inputs;
        let first = self.function.inline_asm(assembly.statement, &operands, &results);
        for (index, &address) in (results.len() - addresses.len()..).zip(&addresses) {
            self.function.store(address, first.result(index), 0);
        }
        Ok(first)
    }
}

struct Parsed {
    statement: InlineAsm,
    /// An input, and the indirect input that is the output that it is tied to.
    ties_to_memory: Vec<(usize, usize)>,
}

/// What a constraint describes, if an input can be tied to it.
#[derive(Clone, Copy)]
enum Output {
    Result(usize),
    /// An indirect input.
    Memory(usize),
}

fn parse(text: &[u8], constraints: &str) -> Result<Parsed> {
    let mut assembly = InlineAsm { text: text.into(), outputs: Vec::new(), inputs: Vec::new(), clobbers: Vec::new() };
    let (mut described, mut ties_to_memory) = (Vec::new(), Vec::new());
    for whole in constraints.split(',').filter(|_| !constraints.is_empty()) {
        let malformed = || Error::invalid(format_args!("malformed constraint `{}`", whole.escape_debug()));
        if let Some(clobber) = whole.strip_prefix('~') {
            assembly.clobbers.push(clobber.trim_matches(['{', '}']).into());
            continue;
        }
        let alternatives = whole.trim_start_matches(['=', '*', '&', '%']);
        let modifiers = &whole[..whole.len() - alternatives.len()];
        let codes = alternatives.split('|').next().filter(|codes| !codes.is_empty()).ok_or_else(malformed)?;
        let mut constraint = Constraint {
            codes: codes.into(),
            early_clobber: modifiers.contains('&'),
            indirect: modifiers.contains('*'),
            tied_to: None,
        };
        if modifiers.contains('=') && !constraint.indirect {
            described.push(Some(Output::Result(assembly.outputs.len())));
            assembly.outputs.push(constraint);
            continue;
        }
        if let Ok(position) = codes.parse::<usize>() {
            match described
                .get(position)
                .copied()
                .flatten()
                .filter(|_| !modifiers.contains('='))
                .ok_or_else(malformed)?
            {
                Output::Result(result) => constraint.tied_to = Some(result as u32),
                Output::Memory(output) => ties_to_memory.push((assembly.inputs.len(), output)),
            }
        }
        described.push(modifiers.contains('=').then_some(Output::Memory(assembly.inputs.len())));
        assembly.inputs.push(constraint);
    }
    Ok(Parsed { statement: assembly, ties_to_memory })
}
