//! From a signature in C's terms to the IR's, which has no structs.
//!
//! The convention's `structs`, `small_structs` and `uniform_floats` say which structs travel as scalars. Any other
//! is copied as `byval` bytes, or returned at an address that the caller passes first.

use smallvec::SmallVec;

use super::{Layout, Param, Signature, require};
use crate::error::{Error, Result};
use crate::index::Span;
use crate::ir::{self, Convention, Grouping, Passing, Type};
use crate::target::{CallingConvention, Machine, Structs};

/// The most parameters or results of a signature.
const MAX_PARAMS: usize = 1 << 16;

/// The offset and type of each scalar in which a struct travels. Empty if it goes through memory.
pub(super) type Pieces = SmallVec<[(u32, Type); 4]>;

/// How a signature's structs travel.
#[derive(Default)]
pub(super) struct Carriers {
    /// For each parameter that is a struct, in order.
    pub params: Vec<Pieces>,
    pub result: Option<Pieces>,
}

/// Refuses a signature that makes no sense on `machine`.
pub(super) fn check(machine: &Machine, signature: &Signature) -> Result<&'static CallingConvention> {
    let Signature { params, results, .. } = signature;
    require!(params.len().max(results.len()) <= MAX_PARAMS, "a signature has more than {MAX_PARAMS} values");
    for param in params.iter().chain(results) {
        match param {
            Param::Value(ty) => require!(*ty != Type::VOID, "a signature has the type void"),
            Param::Signed(ty) => require!(ty.is_integer(), "a signature has a signed {ty}"),
            Param::Struct(layout) => {
                require!(layout.0.machine == machine.name, "a struct is laid out for {}", layout.0.machine)
            }
        }
    }
    let has_struct = results.iter().any(|result| matches!(result, Param::Struct(_)));
    require!(!has_struct || results.len() == 1, "a struct must be a function's only result");
    for param in signature.named.map_or(&[][..], |named| &params[named as usize..]) {
        let ty = param.value_type(machine.word);
        let promoted = if ty.is_float() { Type::F64 } else { Type::I32 };
        require!(ty.bits() >= promoted.bits(), "an unnamed argument is {ty}, which C would widen to {promoted}");
    }
    let convention = machine.convention(signature.convention)?;
    match convention.variadic_follows {
        name if signature.named.is_some() && !name.is_empty() => machine.convention(Convention(name)),
        _ => Ok(convention),
    }
}

/// Appends the IR's parameters and results to `pool`.
pub(super) fn lower(
    machine: &Machine,
    signature: &Signature,
    pool: &mut Vec<ir::Param>,
) -> Result<(ir::Signature, Carriers)> {
    let (convention, start) = (check(machine, signature)?, pool.len());
    let (mut carriers, mut fixed_params) = (Carriers::default(), signature.named);
    if let [Param::Struct(layout)] = &signature.results[..] {
        let pieces = carriers.result.insert(pieces(machine, convention, layout, true)?);
        pool.extend(pieces.is_empty().then(|| ir::Param { passing: Passing::StructReturn, ..machine.word.into() }));
    }
    let mut registers = Registers { counted: start, used: [0; 2] };
    for index in 0..=signature.params.len() {
        if signature.named == Some(index as u32) {
            fixed_params = Some((pool.len() - start) as u32);
        }
        match signature.params.get(index) {
            Some(Param::Struct(layout)) => {
                let mut pieces = pieces(machine, convention, layout, false)?;
                if convention.structs == Structs::Split && !registers.suffice(machine, convention, pool, &pieces)? {
                    pieces.clear();
                }
                push_struct(pool, layout, &pieces, machine.word, convention);
                carriers.params.push(pieces);
            }
            param => pool.extend(param.map(scalar)),
        }
    }
    let params = Span::new(start, pool.len());
    let results = match &carriers.result {
        Some(pieces) => Span::append(pool, pieces.iter().map(|piece| piece.1.into())),
        None => Span::append(pool, signature.results.iter().map(scalar)),
    };
    Ok((ir::Signature { convention: signature.convention, params, results, fixed_params }, carriers))
}

#[inline]
fn scalar(param: &Param) -> ir::Param {
    let ty = param.value_type(Type::VOID);
    let passing = match param {
        Param::Signed(_) => Passing::SignExtended,
        _ if ty.is_integer() && ty.bits() < 32 => Passing::ZeroExtended,
        _ => Passing::Plain,
    };
    ir::Param { passing, ..ty.into() }
}

fn push_struct(pool: &mut Vec<ir::Param>, layout: &Layout, pieces: &Pieces, word: Type, rules: &CallingConvention) {
    let (first, align_log2) = (pool.len(), layout.align_log2());
    if pieces.is_empty() {
        return pool.push(ir::Param { passing: Passing::ByValue, size: layout.size(), align_log2, ..word.into() });
    }
    pool.extend(pieces.iter().map(|piece| ir::Param::from(piece.1)));
    if rules.adjacent_groups {
        pool[first] = ir::Param { grouping: Grouping::Members, size: pieces.len() as u32, align_log2, ..pool[first] };
    }
}

fn pieces(machine: &Machine, convention: &CallingConvention, layout: &Layout, is_result: bool) -> Result<Pieces> {
    let refuse = |what| Err(Error::unsupported(format_args!("{what} by value on {}", machine.name)));
    let (scalars, size, word) = (&layout.0.scalars, layout.size(), machine.word.bytes());
    let splits = convention.structs == Structs::Split;
    if convention.structs == Structs::Refused {
        return refuse("a struct");
    }
    // Vectors of one size count as one type.
    let is_like = |a: Type, b: Type| a == b || a.is_vector() && b.is_vector() && a.bits() == b.bits();
    let only = scalars.first().map(|first| first.1).filter(|&ty| scalars.iter().all(|other| is_like(ty, other.1)));
    if let Some(ty) = only.filter(|ty| !ty.is_integer()) {
        let stride = ty.bytes().next_power_of_two();
        if size / stride <= convention.uniform_floats.max(u32::from(splits && stride > word)) && size >= stride {
            return Ok((0..size / stride).map(|index| (index * stride, ty)).collect());
        }
    }
    if size > convention.small_structs || !splits && !is_result {
        return Ok(Pieces::new());
    }
    if splits
        && scalars.iter().any(|&(_, ty)| !ty.is_integer() && (ty.bytes() > word || ty.is_vector() && ty.bytes() < word))
    {
        return refuse("a small struct or union with such a vector or float");
    }
    let piece = |offset: u32| {
        let bytes = word.min(size - offset);
        let overlaps = |&&(start, ty): &&(u32, Type)| start < offset + bytes && offset < start + ty.bytes();
        let is_float = splits && scalars.iter().filter(overlaps).all(|scalar| !scalar.1.is_integer());
        let float = [Type::F16, Type::F32, Type::F64].into_iter().find(|ty| ty.bytes() == bytes);
        Some((offset, if is_float { float } else { Type::integer(8 * bytes) }?))
    };
    (0..size).step_by(word as usize).map(piece).collect::<Option<_>>().map_or_else(|| refuse("such a struct"), Ok)
}

/// How many integer and float registers the parameters so far take.
struct Registers {
    /// The end of the parameters that have been counted.
    counted: usize,
    used: [usize; 2],
}

impl Registers {
    /// Whether all of `pieces` find registers after the parameters in `pool`.
    fn suffice(
        &mut self,
        machine: &Machine,
        convention: &CallingConvention,
        pool: &[ir::Param],
        pieces: &Pieces,
    ) -> Result<bool> {
        let all = [machine.word, Type::F64].map(|ty| convention.arguments[ty.index()].len());
        let demand = |ty: Type| match ty.is_integer() {
            true => (0, ty.bits().div_ceil(machine.word.bits()) as usize),
            false => (1, usize::from(!convention.stacked_results.contains(ty))),
        };
        for param in pool[self.counted..].iter().filter(|param| param.passing != Passing::ByValue) {
            if param.ty.bytes() > 16 {
                return Err(Error::unsupported(format_args!("a struct by value after a parameter of {}", param.ty)));
            }
            let (bank, count) = demand(param.ty);
            self.used[bank] += if self.used[bank] + count <= all[bank] { count } else { 0 };
        }
        self.counted = pool.len();
        let mut used = self.used;
        pieces.iter().map(|piece| demand(piece.1)).for_each(|(bank, count)| used[bank] += count);
        Ok(used[0] <= all[0] && used[1] <= all[1])
    }
}
