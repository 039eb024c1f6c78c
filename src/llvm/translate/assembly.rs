//! Inline assembly: its constraint string is taken apart, and its text is passed on.

use super::{Call, Callee, Operand, Translator};
use crate::error::{Error, Result};
use crate::ir::{Block, Constraint, InlineAsm, Op, Type, Value};
use crate::llvm::constants::{ConstantId, Form, ill_typed};
use crate::llvm::types::TypeId;

impl Translator<'_> {
    /// Gives the first result.
    pub(super) fn inline_assembly(&mut self, id: ConstantId, operands: &[Value], result: TypeId) -> Result<Value> {
        let Form::Assembly { bytes, split, intel, aligns_stack } = self.constants.get(id)?.form else {
            return Err(ill_typed());
        };
        self.assembly_bytes += bytes.len();
        self.check_size()?;
        let (text, constraints) = self.constants.pool(id).bytes[bytes.range()].split_at(split as usize);
        let mut assembly = parse(text, &String::from_utf8_lossy(constraints))?;
        (assembly.statement.is_intel, assembly.statement.aligns_stack) = (intel, aligns_stack);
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
        let stored = results.len() - addresses.len();
        if !assembly.statement.labels.is_empty() {
            let number = u32::MAX;
            assembly.statement.outputs.push(Constraint { codes: "r".into(), number, ..Constraint::default() });
            results.push(Type::I32);
        }
        let first = self.function.inline_asm(assembly.statement, &operands, &results);
        for (index, &address) in (stored..).zip(&addresses) {
            self.function.store(address, first.result(index), 0);
        }
        Ok(first)
    }

    /// `callbr`. `targets` are the block that follows, and then those of the labels.
    pub fn call_and_branch(
        &mut self,
        call: &Call<'_>,
        arguments: &[Operand],
        targets: &[Block],
    ) -> Result<Option<Operand>> {
        if !matches!(call.callee, Callee::Assembly(_)) {
            return Err(Error::unsupported("a `callbr` of anything but inline assembly"));
        }
        let start = self.function.insts.len();
        let result = self.call(call, arguments)?;
        let labels = self.function.assembly.last().map_or(0, |statement| statement.labels.len());
        if labels + 1 != targets.len() {
            return Err(Error::invalid("a `callbr` needs one constraint for each of its labels"));
        }
        let mut made = (start..self.function.insts.len()).map(|index| Value(index as u32));
        let statement = made.find(|&value| self.function.op(value) == Op::InlineAsm).filter(|_| labels != 0);
        let Some(taken) = statement.and_then(|statement| self.function.results_of(statement).last()) else {
            return self.jump(targets[0]).map(|()| result);
        };
        let cases = (1..=labels).map(|label| self.function.constant(Type::I32, label as i64));
        let operands: Vec<_> = [taken].into_iter().chain(cases).collect();
        self.switch(&operands, targets).map(|()| result)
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
    let mut assembly = InlineAsm { text: text.into(), ..InlineAsm::default() };
    let (mut described, mut ties_to_memory) = (Vec::new(), Vec::new());
    for whole in constraints.split(',').filter(|_| !constraints.is_empty()) {
        let malformed = || Error::invalid(format_args!("malformed constraint `{}`", whole.escape_debug()));
        if let Some(clobber) = whole.strip_prefix('~') {
            assembly.clobbers.push(clobber.trim_matches(['{', '}']).into());
            continue;
        }
        let number = described.len() as u32;
        if whole.starts_with('!') {
            assembly.labels = if assembly.labels.is_empty() { number } else { assembly.labels.start }..number + 1;
            described.push(None);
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
            number,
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
