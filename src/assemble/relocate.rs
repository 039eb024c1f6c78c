//! Which relocation suits an expression, given its operator and the field that it is in.

use object::elf;
use smallvec::SmallVec;

use super::Assembler;
use super::expression::Value;
use super::sections::Position;
use super::symbols::SymbolId;
use crate::target::{RelocationBase, RelocationKind, RelocationOrigin};

/// The symbol that stands for the distance to the global offset table, where a target has a relocation for that.
const OFFSET_TABLE: &[u8] = b"_GLOBAL_OFFSET_TABLE_";

#[derive(Clone, Copy, Debug)]
pub(super) struct Relocation {
    /// From the start of the instruction or datum.
    pub offset: u32,
    pub kind: &'static RelocationKind,
    /// Without one, the field takes the addend.
    pub symbol: Option<SymbolId>,
    pub addend: i64,
}

/// Whether the field is a whole unit, which holds the value as it is.
fn is_whole(kind: &RelocationKind) -> bool {
    (kind.patch)(0, 0x1234_5678) == Some(0x1234_5678)
}

fn is_relative(kind: &RelocationKind) -> bool {
    kind.origin == RelocationOrigin::Place
}

impl Assembler<'_> {
    /// The relocations that have this operator's spelling.
    fn asked_for(&self, operator: usize) -> impl Iterator<Item = &'static RelocationKind> + Clone + use<> {
        let (operators, kinds) = (self.machine.syntax.operators, self.machine.object.relocations);
        let (before, after, _) = operators[operator];
        operators.iter().filter(move |other| (other.0, other.1) == (before, after)).map(|other| &kinds[other.2])
    }

    /// Those of an operator whose fields lie among other bits, the best first.
    pub(super) fn field_relocations(
        &self,
        operator: Option<usize>,
        value: Value,
    ) -> SmallVec<[&'static RelocationKind; 4]> {
        let kinds = operator.into_iter().flat_map(|operator| self.asked_for(operator));
        let mut kinds: SmallVec<[_; 4]> = kinds.filter(|kind| !is_whole(kind)).collect();
        kinds.sort_by_key(|kind| is_relative(kind) != value.minus.is_some());
        kinds
    }

    /// What takes the place of an instruction's own relocation.
    pub(super) fn replacement(
        &self,
        own: &'static RelocationKind,
        operator: Option<usize>,
    ) -> Option<&'static RelocationKind> {
        let Some(operator) = operator else { return Some(own) };
        let mut kinds = self.asked_for(operator);
        let is_alike = |kind: &&RelocationKind| {
            is_whole(kind) && is_whole(own) && (kind.size, is_relative(kind)) == (own.size, is_relative(own))
        };
        kinds.clone().find(|kind| kind.elf_type == own.elf_type).or_else(|| kinds.find(is_alike))
    }

    /// The relocation for a field of `size` bytes, which the processor may extend with its sign.
    pub(super) fn whole_relocation(
        &self,
        size: u8,
        operator: Option<usize>,
        is_extended: bool,
    ) -> Option<&'static RelocationKind> {
        let format = &self.machine.object;
        if let Some(operator) = operator {
            return self.asked_for(operator).find(|kind| kind.size == size && is_whole(kind));
        }
        let is_signed = |kind: &&RelocationKind| {
            let formula = (kind.base, kind.origin, kind.size, kind.is_plain);
            is_extended && formula == (RelocationBase::Symbol, RelocationOrigin::Zero, size, false) && is_whole(kind)
        };
        format.relocations.iter().find(is_signed).or_else(|| format.data_relocation(size, RelocationOrigin::Zero))
    }

    /// Puts `value` in a relocation of the instruction or datum at `place`, if the linker can compute it.
    pub(super) fn in_instruction(&self, blank: Relocation, value: Value, place: Position) -> Option<Relocation> {
        let format = &self.machine.object;
        let mut relocation =
            Relocation { symbol: value.plus, addend: blank.addend.wrapping_add(value.constant), ..blank };
        let is_address = (blank.kind.base, blank.kind.origin) == (RelocationBase::Symbol, RelocationOrigin::Zero);
        if let Some(minus) = value.minus {
            let (origin, offset) = self.place_of(minus).filter(|_| value.plus.is_some())?;
            let distance = self.sections.distance(place, origin)?.wrapping_sub(offset);
            relocation.addend = relocation.addend.wrapping_add(distance).wrapping_add(blank.offset.into());
            if !is_relative(blank.kind) {
                (is_address && is_whole(blank.kind)).then_some(())?;
                relocation.kind = format.data_relocation(blank.kind.size, RelocationOrigin::Place)?;
            }
        }
        let is_table = value.plus.is_some_and(|symbol| self.symbols.list[symbol].name == OFFSET_TABLE);
        let to_table = |kind: &&RelocationKind| kind.base == RelocationBase::Got && kind.size == blank.kind.size;
        if let Some(kind) = format.relocations.iter().filter(|_| is_table).find(to_table) {
            let is_from_start = !is_relative(relocation.kind);
            relocation.addend = relocation.addend.wrapping_add(if is_from_start { blank.offset.into() } else { 0 });
            relocation.kind = kind;
        }
        let needs_symbol = relocation.kind.base != RelocationBase::Symbol || is_relative(relocation.kind);
        (value.plus.is_some() || !needs_symbol).then_some(relocation)
    }

    /// How far a value lies from `place`, if no linker can change that.
    pub(super) fn distance_from(&self, place: Position, value: Value) -> Option<i64> {
        let symbol = value.plus.filter(|_| value.minus.is_none())?;
        let attributes = &self.symbols.list[symbol].attributes;
        (attributes.binding != Some(elf::STB_WEAK) && attributes.kind != Some(elf::STT_GNU_IFUNC)).then_some(())?;
        let (target, offset) = self.place_of(symbol)?;
        Some(self.sections.distance(target, place)?.wrapping_add(offset).wrapping_add(value.constant))
    }
}
