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
        let (text, constraints) = self.constants.pool(id).bytes[bytes.range()].split_at(split as usize);
        if intel && !text.trim_ascii().is_empty() {
            return Err(Error::unsupported("inline assembly in the Intel dialect"));
        }
        let assembly = parse(text, &String::from_utf8_lossy(constraints))?;
        let results = self.result_scalars(result)?;
        if (assembly.inputs.len(), assembly.outputs.len()) != (operands.len(), results.len()) {
            return Err(Error::invalid("inline assembly needs one scalar for each of its constraints"));
        }
        Ok(self.function.inline_asm(assembly, operands, &results))
    }
}

fn parse(text: &[u8], constraints: &str) -> Result<InlineAsm> {
    let mut assembly = InlineAsm { text: text.into(), outputs: Vec::new(), inputs: Vec::new(), clobbers: Vec::new() };
    // For each constraint, the result that it describes.
    let mut results = Vec::new();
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
            results.push(Some(assembly.outputs.len() as u32));
            assembly.outputs.push(constraint);
            continue;
        }
        if let Ok(position) = codes.parse::<usize>() {
            let output = results.get(position).ok_or_else(malformed)?;
            constraint.tied_to =
                Some(output.ok_or_else(|| Error::unsupported("an input tied to an output in memory"))?);
        }
        results.push(None);
        assembly.inputs.push(constraint);
    }
    Ok(assembly)
}
