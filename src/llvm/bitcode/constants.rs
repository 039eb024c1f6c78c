//! Blocks of constants, for the module and for each function.

use super::block;
use super::stream::{Entry, Extent, Fields, Record, Stream, damaged, signed, too_short};
use crate::error::Result;
use crate::index::Span;
use crate::ir::{Block, GlobalId, Type};
use crate::llvm::constants::{Constant, ConstantId, Form, Pool, ill_typed};
use crate::llvm::globals::{Entity, Source};
use crate::llvm::opcodes::{Binary, Cast, Comparison};
use crate::llvm::types::{Kind, TypeId, Types};

const SET_TYPE: u64 = 1;
const NULL: u64 = 2;
const UNDEF: u64 = 3;
const INTEGER: u64 = 4;
const WIDE_INTEGER: u64 = 5;
const FLOAT: u64 = 6;
const AGGREGATE: u64 = 7;
const STRING: u64 = 8;
const C_STRING: u64 = 9;
const BINARY: u64 = 10;
const CAST: u64 = 11;
const OLD_ELEMENT: u64 = 12;
const SELECT: u64 = 13;
const COMPARE: u64 = 17;
const OLD_ELEMENT_IN_BOUNDS: u64 = 20;
const BLOCK_ADDRESS: u64 = 21;
const DATA: u64 = 22;
const OLD_ELEMENT_IN_RANGE: u64 = 24;
const POISON: u64 = 26;
const DSO_LOCAL_EQUIVALENT: u64 = 27;
const NO_CFI: u64 = 29;
const ASSEMBLY: u64 = 30;
const ELEMENT_IN_RANGE: u64 = 31;
const ELEMENT: u64 = 32;

/// Appends a block's constants to `pool`.
pub fn read_constants<'a>(
    stream: &Stream<'a>,
    extent: Extent,
    record: &mut Record<'a>,
    types: &Types,
    pool: &mut Pool,
) -> Result<()> {
    let mut current = None;
    stream.for_each_record(extent, record, |code, record| {
        if let (SET_TYPE, &[ty]) = (code, record.fields()) {
            current = Some(types.id(ty)?);
            return Ok(());
        }
        let ty = current.ok_or_else(|| damaged("a constant has no type"))?;
        let form = match (code, record.fields()) {
            (INTEGER, &[field]) => Form::Bits(signed(field)),
            (NULL, _) => Form::Zero,
            (_, fields) => form(code, fields, types, ty, pool)?,
        };
        pool.items.push(Constant { ty, form });
        Ok(())
    })
}

/// The blocks whose addresses another function takes. A body's constants come right after its count of blocks.
pub fn find_borrowed_blocks(
    stream: &Stream<'_>,
    source: &Source<'_>,
    bodies: &[Extent],
) -> Result<Vec<(GlobalId, Block)>> {
    let (scope, mut record, mut borrowed) = (source.scope(), Record::default(), Vec::new());
    for declaration in &source.declarations {
        let Entity::Function { body: Some(body), .. } = declaration.entity else { continue };
        let mut contents = stream.open(bodies[body as usize]);
        let Ok(Entry::Block(extent @ Extent { id: block::CONSTANTS, .. })) =
            contents.next(&mut record).and_then(|_| contents.next(&mut record))
        else {
            continue;
        };
        let found = stream.for_each_record(extent, &mut record, |code, record| {
            if let (BLOCK_ADDRESS, &[_, function, block]) = (code, record.fields()) {
                let function = scope.global(ConstantId(function as u32))?;
                borrowed.extend((function != declaration.id).then_some((function, Block(block as u32))));
            }
            Ok(())
        });
        found.map_err(|error| declaration.blame(error))?;
    }
    Ok(borrowed)
}

fn form(code: u64, fields: &[u64], types: &Types, ty: TypeId, pool: &mut Pool) -> Result<Form> {
    let id = |field: u64| ConstantId(field as u32);
    let mut words = |words: &mut dyn Iterator<Item = u64>| {
        let size = types[ty].scalar.bytes() as usize;
        Form::Bytes(Span::append(&mut pool.bytes, words.flat_map(u64::to_le_bytes).take(size)))
    };
    Ok(match (code, fields) {
        (UNDEF | POISON, _) => Form::Undef,
        (WIDE_INTEGER | FLOAT, _) if types[ty].scalar.lane().bits() > 64 && types[ty].scalar.is_vector() => {
            Form::Refused
        }
        (WIDE_INTEGER, _) => words(&mut fields.iter().map(|&field| signed(field) as u64)),
        (FLOAT, &[bits]) => Form::Bits(bits as i64),
        (FLOAT, &[high, low]) if types[ty].scalar == Type::F80 => {
            words(&mut [high << 16 | low & 0xFFFF, high >> 48].into_iter())
        }
        (FLOAT, _) => words(&mut fields.iter().copied()),
        (AGGREGATE, _) => Form::Aggregate(Span::append(&mut pool.operands, fields.iter().map(|&field| id(field)))),
        (STRING | C_STRING | DATA, _) => {
            let (Kind::Array(_, element) | Kind::Vector(_, element)) = types[ty].kind else { return Err(ill_typed()) };
            let size = match types[element].size as usize {
                size @ 1..=8 => size,
                _ => return Err(ill_typed()),
            };
            let start = pool.bytes.len();
            match size {
                1 => pool.bytes.extend(fields.iter().map(|&field| field as u8)),
                _ => fields.iter().for_each(|field| pool.bytes.extend_from_slice(&field.to_le_bytes()[..size])),
            }
            if code == C_STRING {
                pool.bytes.push(0);
            }
            Form::Bytes(Span::new(start, pool.bytes.len()))
        }
        (BINARY, &[operator, a, b, ..]) => Form::Binary(Binary::from_code(operator)?, id(a), id(b)),
        (CAST, &[cast, _, a]) => Form::Cast(Cast::from_code(cast)?, id(a)),
        (SELECT, &[condition, a, b]) => Form::Select([condition, a, b].map(id)),
        (COMPARE, &[_, a, b, predicate]) => Form::Compare(Comparison::from_code(predicate)?, id(a), id(b)),
        (BLOCK_ADDRESS, &[_, function, block]) => Form::BlockAddress(id(function), Block(block as u32)),
        (DSO_LOCAL_EQUIVALENT | NO_CFI, &[_, global]) => Form::Same(id(global)),
        (OLD_ELEMENT | OLD_ELEMENT_IN_BOUNDS | OLD_ELEMENT_IN_RANGE | ELEMENT_IN_RANGE | ELEMENT, _) => {
            let mut fields = Fields(fields);
            let source = types.id(fields.next()?)?;
            if !matches!(code, OLD_ELEMENT | OLD_ELEMENT_IN_BOUNDS) {
                fields.next()?;
            }
            if code == ELEMENT_IN_RANGE {
                let bits = fields.next()?;
                fields.skip_range(bits)?;
            }
            Form::Element(source, Span::append(&mut pool.operands, fields.0.chunks_exact(2).map(|typed| id(typed[1]))))
        }
        (ASSEMBLY, &[_, flags, ref rest @ ..]) => {
            let mut rest = Fields(rest);
            let mut string = || rest.next().and_then(|length| rest.take(length));
            let (text, constraints) = (string()?, string()?);
            let bytes = Span::append(&mut pool.bytes, text.iter().chain(constraints).map(|&field| field as u8));
            Form::Assembly { bytes, split: text.len() as u32, intel: flags & 4 != 0, aligns_stack: flags & 2 != 0 }
        }
        (SET_TYPE | INTEGER | BINARY | CAST | SELECT | COMPARE | BLOCK_ADDRESS | ASSEMBLY, _) => {
            return Err(too_short());
        }
        _ => Form::Refused,
    })
}
