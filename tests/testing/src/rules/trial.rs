//! One run of a case: the area before it, and the area that the interpreter leaves.

use std::fmt::Write;

use fastrand::Rng;
use frazil::ir::interpret::{Interpreter, Stop};
use frazil::ir::{Function, Op, Type};

use super::case::{Case, Cell, Content, PROBE_LIMIT};
use super::numbers;

/// How many sets of operands are drawn for each trial that is wanted.
const DRAWS: usize = 4;

pub struct Trial {
    pub before: Vec<u8>,
    /// `None` if the function must trap.
    pub after: Option<Vec<u8>>,
}

/// Up to `count` trials whose results the IR defines. Some operands are near `constants`.
pub fn trials(rng: &mut Rng, reference: &Case, constants: &[(Type, u128)], count: usize) -> Result<Vec<Trial>, Stop> {
    let trials = (0..DRAWS * count).map(|_| interpret(reference, operands(rng, reference, constants.to_vec())));
    trials.filter(|trial| !matches!(trial, Err(Stop::Undefined(_)))).take(count).collect()
}

fn operands(rng: &mut Rng, case: &Case, mut known: Vec<(Type, u128)>) -> Vec<u8> {
    let mut area = vec![0; case.size];
    rng.fill(&mut area);
    // The last operand is drawn first, so that a dividend can be a multiple of its divisor.
    for cell in case.cells.iter().rev() {
        let bits = match cell.content {
            Content::Result => continue,
            Content::Index(index) => index.into(),
            Content::Probe => (PROBE_LIMIT + rng.i64(-1..3)) as u128,
            Content::Dirty | Content::Exact => {
                let bits = numbers::sample(rng, cell.ty, &known);
                known.push((cell.ty, bits));
                if cell.content == Content::Dirty && cell.ty == Type::I1 { bits | rng.u128(..) << 1 } else { bits }
            }
        };
        write(&mut area, cell, bits);
    }
    area
}

fn interpret(case: &Case, before: Vec<u8>) -> Result<Trial, Stop> {
    let (mut interpreter, size) = (Interpreter::default(), case.size as u64);
    let area = interpreter.memory.allocate(size, 4);
    interpreter.memory.bytes(area, size)?.iter_mut().zip(&before).for_each(|(place, &byte)| *place = Some(byte));
    match interpreter.run(&case.function, &[vec![Some(area.into())]]) {
        Err(Stop::Trap) => return Ok(Trial { before, after: None }),
        ending => ending?,
    };
    let after: Option<_> = interpreter.memory.bytes(area, size)?.iter().copied().collect();
    let after: Vec<u8> = after.ok_or(Stop::Undefined("an undefined result"))?;
    let is_changed_to_tiny =
        |lane: Cell| numbers::is_tiny(read(&after, &lane), lane.ty) && read(&after, &lane) != read(&before, &lane);
    if case.cells.iter().filter(|cell| cell.ty == Type::V4F32).flat_map(lanes).any(is_changed_to_tiny) {
        return Err(Stop::Undefined("a result that a vector unit may flush"));
    }
    Ok(Trial { before, after: Some(after) })
}

/// A cell for each lane of a cell.
fn lanes(&Cell { offset, ty, content }: &Cell) -> impl Iterator<Item = Cell> {
    (0..ty.lanes()).map(move |place| Cell {
        offset: offset + (place * ty.lane().bytes()) as usize,
        ty: ty.lane(),
        content,
    })
}

fn read(area: &[u8], cell: &Cell) -> u128 {
    area[cell.offset..][..cell.ty.bytes() as usize].iter().rfold(0, |upper, &byte| upper << 8 | u128::from(byte))
}

fn write(area: &mut [u8], cell: &Cell, bits: u128) {
    let size = cell.ty.bytes() as usize;
    area[cell.offset..][..size].copy_from_slice(&bits.to_le_bytes()[..size]);
}

/// Whether two areas differ at most in what the IR leaves open: which NaN arithmetic gives, and which zero is least.
pub fn agree(function: &Function, cells: &[Cell], expected: &[u8], found: &[u8]) -> bool {
    if expected == found {
        return true;
    }
    use Op::*;
    let has = |ops: &[Op]| function.insts.iter().any(|inst| ops.contains(&inst.op));
    let computes =
        has(&[Fadd, Fsub, Fmul, Fdiv, Frem, Fma, Sqrt, Floor, Ceil, Ftrunc, Rint, Fmin, Fmax, Fpext, Fptrunc])
            || has(&[ConvertLow, ConvertNarrow]);
    let mut found = found.to_vec();
    for cell in &Vec::from_iter(cells.iter().flat_map(lanes).filter(|cell| cell.ty.is_float())) {
        let both = [read(expected, cell), read(&found, cell)];
        let are = |test: fn(u128, Type) -> bool| both.iter().all(|&bits| test(bits, cell.ty));
        if computes && are(numbers::is_nan) || has(&[Fmin, Fmax]) && are(numbers::is_zero) {
            write(&mut found, cell, both[0]);
        }
    }
    expected == found
}

impl Trial {
    /// The operands, and both results of each cell that changes.
    pub fn describe(&self, cells: &[Cell], found: Option<&[u8]>) -> String {
        let mut text = String::new();
        for cell in cells {
            let [before, expected, found] =
                [Some(&self.before[..]), self.after.as_deref(), found].map(|area| Some(read(area?, cell)));
            let hexadecimal = |bits: Option<u128>| bits.map_or("nothing".into(), |bits| format!("{bits:#x}"));
            let (place, is_operand) = (format!("{} at +{}", cell.ty, cell.offset), cell.content != Content::Result);
            if is_operand {
                _ = writeln!(text, "  operand {place}: {}", hexadecimal(before));
            }
            if !is_operand || expected != before || found.is_some_and(|found| Some(found) != before) {
                let mark = if expected == found { "" } else { "  <--" };
                _ = writeln!(
                    text,
                    "  result  {place}: expected {}, found {}{mark}",
                    hexadecimal(expected),
                    hexadecimal(found)
                );
            }
        }
        text
    }
}
