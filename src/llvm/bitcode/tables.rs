//! The module's tables of types and of attributes.

use rustc_hash::FxHashMap;

use super::stream::{Extent, Fields, Record, Stream, damaged};
use crate::error::{Error, Result};
use crate::ir::Type;
use crate::llvm::attributes::{Argument, AttributeList, FunctionAttributes, ParamAttributes};
use crate::llvm::layout::Layout;
use crate::llvm::screening::UNKNOWN_ATTRIBUTE;
use crate::llvm::types::{Shape, TYPED_POINTER, TypeId, Types};

pub struct TypeTable {
    pub all: Types,
    pub pointer: TypeId,
    /// For a type `T`, the type `{ T, i1 }`: what `cmpxchg` gives, which its record does not state.
    pub flagged_pairs: FxHashMap<Type, TypeId>,
}

pub fn read_types(stream: &Stream<'_>, extent: Option<Extent>, layout: Layout) -> Result<TypeTable> {
    const LITERAL_STRUCT: u64 = 18;
    let mut table = TypeTable { all: Types::new(layout), pointer: TypeId::NONE, flagged_pairs: FxHashMap::default() };
    let mut members = Vec::new();
    let add = |code, record: &Record<'_>| {
        let Some(shape) = shape(code, record.fields(), &table.all, &mut members)? else { return Ok(()) };
        let id = table.all.add(shape)?;
        match shape {
            Shape::Pointer { address_space: 0 } => table.pointer = id,
            Shape::Struct { packed: false, members: &[value, flag] }
                if code == LITERAL_STRUCT && table.all[flag].scalar == Type::I1 =>
            {
                table.flagged_pairs.insert(table.all[value].scalar, id);
            }
            _ => {}
        }
        Ok(())
    };
    extent.map_or(Ok(()), |extent| stream.for_each_record(extent, &mut Record::default(), add))?;
    if table.pointer == TypeId::NONE {
        table.pointer = table.all.add(Shape::Pointer { address_space: 0 })?;
    }
    Ok(table)
}

/// The type that a record defines, if it defines one.
fn shape<'m>(code: u64, fields: &[u64], types: &Types, members: &'m mut Vec<TypeId>) -> Result<Option<Shape<'m>>> {
    let mut list = |ids: &[u64]| {
        members.clear();
        ids.iter().try_for_each(|&id| types.id(id).map(|id| members.push(id)))
    };
    Ok(Some(match (code, fields) {
        // The number of types, and the name of the next structure.
        (1 | 19, _) => return Ok(None),
        (2, _) => Shape::Void,
        (3, _) => Shape::Float(Type::F32),
        (4, _) => Shape::Float(Type::F64),
        (5 | 6 | 16, _) => Shape::Opaque,
        (7, &[bits]) => Shape::Integer(bits),
        (8, _) => return Err(Error::unsupported(TYPED_POINTER)),
        (10, _) => Shape::Float(Type::F16),
        (11, &[count, element]) => Shape::Array(count, types.id(element)?),
        (12, &[count, lane] | &[count, lane, 0]) => Shape::Vector(count, types.id(lane)?),
        (12, _) => Shape::SCALABLE,
        (13, _) => Shape::Float(Type::F80),
        (14, _) => Shape::Float(Type::F128),
        (15, _) => Shape::PPC_FP128,
        (17 | 24 | 26, _) => Shape::TARGET,
        (18 | 20, &[packed, ref ids @ ..]) => {
            list(ids)?;
            Shape::Struct { packed: packed != 0, members }
        }
        (21, &[variadic, result, ref ids @ ..]) => {
            list(ids)?;
            Shape::Function { result: types.id(result)?, params: members, variadic: variadic != 0 }
        }
        (22, _) => Shape::TOKEN,
        (23, _) => Shape::BFLOAT,
        (25, &[address_space]) => Shape::Pointer { address_space },
        _ => return Err(damaged("an unknown kind of type")),
    }))
}

/// The attributes of one function, result or parameter.
enum Group {
    Function(FunctionAttributes),
    Result(ParamAttributes),
    Param(u32, ParamAttributes),
}

/// The attribute lists by number. List 0 is empty.
pub fn read_attributes(
    stream: &Stream<'_>,
    groups: Option<Extent>,
    lists: Option<Extent>,
    types: &Types,
) -> Result<Vec<AttributeList>> {
    let mut all = vec![AttributeList::default()];
    let Some((group_block, list_block)) = groups.zip(lists) else { return Ok(all) };
    let (mut record, mut groups) = (Record::default(), FxHashMap::default());
    stream.for_each_record(group_block, &mut record, |_, record| {
        let mut fields = Fields(record.fields());
        groups.insert(fields.next()?, group(fields, types)?);
        Ok(())
    })?;
    stream.for_each_record(list_block, &mut record, |_, record| {
        let mut list = AttributeList::default();
        for id in record.fields() {
            match *groups.get(id).ok_or_else(|| damaged("an undefined attribute group"))? {
                Group::Function(ref attributes) => list.function.merge(attributes),
                Group::Result(attributes) => list.result = attributes,
                Group::Param(position, attributes) => list.push_param(position, attributes),
            }
        }
        list.params.sort_by_key(|param| param.0);
        all.push(list);
        Ok(())
    })?;
    Ok(all)
}

fn group(mut fields: Fields<'_>, types: &Types) -> Result<Group> {
    let mut group = match fields.next()? as u32 {
        u32::MAX => Group::Function(FunctionAttributes::default()),
        0 => Group::Result(ParamAttributes::default()),
        index => Group::Param(index - 1, ParamAttributes::default()),
    };
    let string = |fields: &mut Fields<'_>| -> Vec<u8> {
        std::iter::from_fn(|| fields.optional()).take_while(|&field| field != 0).map(|field| field as u8).collect()
    };
    while let Some(form) = fields.optional() {
        let (key, value);
        let (name, argument) = match form {
            0 | 5 => (attribute_name(fields.next()?), Argument::None),
            1 => (attribute_name(fields.next()?), Argument::Number(fields.next()?)),
            3 | 4 => {
                key = string(&mut fields);
                value = if form == 4 { string(&mut fields) } else { Vec::new() };
                (&key[..], Argument::Text(&value))
            }
            6 => (attribute_name(fields.next()?), Argument::Type(types.id(fields.next()?)?)),
            7 | 8 => {
                fields.next()?;
                let (count, bits) = (if form == 8 { fields.next()? } else { 1 }, fields.next()?);
                (0..count).try_for_each(|_| fields.skip_range(bits))?;
                continue;
            }
            _ => return Err(damaged("an unknown form of attribute")),
        };
        match &mut group {
            Group::Function(attributes) => attributes.apply(name, argument),
            Group::Result(attributes) | Group::Param(_, attributes) => attributes.apply(name, argument)?,
        }
    }
    Ok(group)
}

/// The name of an attribute that matters to the back end.
fn attribute_name(kind: u64) -> &'static [u8] {
    match kind {
        1 => b"align",
        3 => b"byval",
        5 => b"inreg",
        6 => b"minsize",
        7 => b"naked",
        8 => b"nest",
        10 => b"nobuiltin",
        13 => b"noimplicitfloat",
        16 => b"noredzone",
        18 => b"nounwind",
        19 => b"optsize",
        23 => b"returns_twice",
        24 => b"signext",
        25 => b"alignstack",
        26 => b"ssp",
        27 => b"sspreq",
        28 => b"sspstrong",
        29 => b"sret",
        33 => b"uwtable",
        34 => b"zeroext",
        36 => b"cold",
        38 => b"inalloca",
        44 => b"safestack",
        46 => b"swiftself",
        47 => b"swifterror",
        54 => b"strictfp",
        56 => b"nocf_check",
        58 => b"shadowcallstack",
        59 => b"speculative_load_hardening",
        64 => b"sanitize_memtag",
        65 => b"preallocated",
        75 => b"swiftasync",
        84 => b"fn_ret_thunk_extern",
        0 | 106.. => UNKNOWN_ATTRIBUTE.as_bytes(),
        _ => b"",
    }
}
