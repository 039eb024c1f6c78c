//! `.debug_info` and its abbreviations.
//!
//! The entries for code are written as functions come. Those for the source's functions, which they refer to, are
//! known only at the end. They then go in front, each inside its namespaces, and the references are filled in.

use std::sync::Arc;

use gimli::constants::{self as dw, DwAt, DwForm, DwTag};
use rustc_hash::FxHashMap;

use super::buffer::Buffer;
use super::ranges::{FrameRanges, with_key};
use super::{DebugSection, Files, Point, VERSION};
use crate::emit::Lines;
use crate::ir::{CompileUnit, FrameId, GlobalId, Namespace, Subprogram};
use crate::layout::MARK;

/// The kinds of entry. Each has one abbreviation with children and one without.
#[derive(Clone, Copy)]
enum Kind {
    Unit,
    Namespace,
    AnonymousNamespace,
    Type,
    AnonymousType,
    Source,
    MangledSource,
    Code,
    Inlined,
    ScatteredInlined,
}

type Attribute = (DwAt, DwForm);

const NAME: &[Attribute] = &[(dw::DW_AT_name, dw::DW_FORM_string)];
const LINKAGE_NAME: &[Attribute] = &[(dw::DW_AT_linkage_name, dw::DW_FORM_string)];
const DECLARATION: &[Attribute] = &[(dw::DW_AT_declaration, dw::DW_FORM_flag_present)];
const ORIGIN: &[Attribute] = &[(dw::DW_AT_abstract_origin, dw::DW_FORM_ref4)];
const EXTENT: &[Attribute] = &[(dw::DW_AT_low_pc, dw::DW_FORM_addr), (dw::DW_AT_high_pc, dw::DW_FORM_data4)];
const RANGES: &[Attribute] = &[(dw::DW_AT_ranges, dw::DW_FORM_sec_offset)];
const UNIT: &[Attribute] = &[
    (dw::DW_AT_producer, dw::DW_FORM_string),
    (dw::DW_AT_comp_dir, dw::DW_FORM_string),
    (dw::DW_AT_language, dw::DW_FORM_data2),
    (dw::DW_AT_stmt_list, dw::DW_FORM_sec_offset),
    (dw::DW_AT_low_pc, dw::DW_FORM_addr),
];
const SOURCE: &[Attribute] = &[
    (dw::DW_AT_decl_file, dw::DW_FORM_udata),
    (dw::DW_AT_decl_line, dw::DW_FORM_udata),
    (dw::DW_AT_external, dw::DW_FORM_flag),
    (dw::DW_AT_inline, dw::DW_FORM_data1),
];
const CALL: &[Attribute] = &[
    (dw::DW_AT_call_file, dw::DW_FORM_udata),
    (dw::DW_AT_call_line, dw::DW_FORM_udata),
    (dw::DW_AT_call_column, dw::DW_FORM_udata),
];

const ABBREVIATIONS: [(Kind, DwTag, &[&[Attribute]]); 10] = [
    (Kind::Unit, dw::DW_TAG_compile_unit, &[NAME, UNIT, RANGES]),
    (Kind::Namespace, dw::DW_TAG_namespace, &[NAME]),
    (Kind::AnonymousNamespace, dw::DW_TAG_namespace, &[]),
    (Kind::Type, dw::DW_TAG_structure_type, &[NAME, DECLARATION]),
    (Kind::AnonymousType, dw::DW_TAG_structure_type, &[DECLARATION]),
    (Kind::Source, dw::DW_TAG_subprogram, &[NAME, SOURCE]),
    (Kind::MangledSource, dw::DW_TAG_subprogram, &[LINKAGE_NAME, NAME, SOURCE]),
    (Kind::Code, dw::DW_TAG_subprogram, &[ORIGIN, EXTENT]),
    (Kind::Inlined, dw::DW_TAG_inlined_subroutine, &[ORIGIN, EXTENT, CALL]),
    (Kind::ScatteredInlined, dw::DW_TAG_inlined_subroutine, &[ORIGIN, RANGES, CALL]),
];

impl Kind {
    fn code(self, has_children: bool) -> u8 {
        1 + 2 * self as u8 + u8::from(has_children)
    }
}

pub(super) fn abbreviations(mut out: Buffer) -> Buffer {
    for (kind, tag, attributes) in ABBREVIATIONS {
        for has_children in [false, true] {
            out.unsigned(kind.code(has_children));
            out.unsigned(tag.0);
            out.bytes(&[has_children.into()]);
            attributes.concat().iter().flat_map(|(name, form)| [name.0, form.0]).for_each(|code| out.unsigned(code));
            out.bytes(&[0, 0]);
        }
    }
    out.bytes(&[0]);
    out
}

/// Something that the source declares.
enum Item {
    Namespace(Arc<Namespace>),
    /// With the number of its file.
    Subprogram(Arc<Subprogram>, u32),
}

/// The parent of the items that lie in no namespace.
const TOP: u32 = u32::MAX;

pub(super) struct Entries {
    code: Buffer,
    items: Vec<Item>,
    /// The index of each item's parent, and its own.
    members: Vec<(u32, u32)>,
    by_identity: FxHashMap<u64, u32>,
    /// The places in `code` that refer to an item.
    references: Vec<(u32, u32)>,
    frames: FrameRanges,
}

/// What it takes to write the frames of one function.
struct Current<'a> {
    id: GlobalId,
    size: u32,
    lines: &'a Lines,
    frames: &'a FrameRanges,
    files: &'a mut Files,
    ranges: &'a mut Buffer,
}

impl Entries {
    pub fn new(code: Buffer) -> Self {
        let (items, members, by_identity, references, frames) = Default::default();
        Self { code, items, members, by_identity, references, frames }
    }

    pub fn add_function(&mut self, id: GlobalId, size: u32, lines: &Lines, files: &mut Files, ranges: &mut Buffer) {
        let mut frames = std::mem::take(&mut self.frames);
        frames.find(lines, size);
        self.add_frame(&mut Current { id, size, lines, frames: &frames, files, ranges }, FrameId(0));
        self.frames = frames;
    }

    fn add_frame(&mut self, function: &mut Current<'_>, id: FrameId) {
        let (frame, calls) = (&function.lines.frames[id], function.frames.calls(id));
        let (parts, has_children) = (function.frames.parts(id), calls.len() != 0);
        let (kind, extent) = match *parts {
            [] => (Kind::Code, Some([0, function.size])),
            [(_, only)] => (Kind::Inlined, Some(only)),
            _ => (Kind::ScatteredInlined, None),
        };
        let source = self.subprogram(&frame.subprogram, function.files);
        let out = &mut self.code;
        out.unsigned(kind.code(has_children));
        self.references.push((out.len(), source));
        out.fixed(0, 4);
        if let Some([start, end]) = extent {
            out.address(Point::Code(function.id, start));
            out.distance(function.id, start, end, 4);
        } else {
            let list = &mut *function.ranges;
            out.section_offset(DebugSection::Ranges, list.len());
            let ends = parts.iter().flat_map(|part| part.1);
            // A base address spares the relocations, but GNU `addr2line` knows its marker only in 64 bits.
            if list.word_bytes == 8 {
                list.words([u64::MAX]);
                list.address(Point::Code(function.id, 0));
                ends.for_each(|end| list.distance(function.id, 0, end, 8));
            } else {
                ends.for_each(|end| list.address(Point::Code(function.id, end)));
            }
            list.words([0, 0]);
        }
        if id != FrameId(0) {
            let place = [function.files.of_function[frame.call.file], frame.call.line, frame.call.column];
            place.into_iter().for_each(|number| out.unsigned(number));
        }
        if has_children {
            calls.for_each(|call| self.add_frame(function, call));
            self.code.bytes(&[0]);
        }
    }

    fn subprogram(&mut self, subprogram: &Arc<Subprogram>, files: &mut Files) -> u32 {
        let item = || Item::Subprogram(subprogram.clone(), files.number(&subprogram.file));
        self.item(subprogram.identity, subprogram.namespace.as_ref(), item)
    }

    fn namespace(&mut self, namespace: &Arc<Namespace>) -> u32 {
        self.item(namespace.identity, namespace.parent.as_ref(), || Item::Namespace(namespace.clone()))
    }

    /// The index of an item, which is added if it is new.
    fn item(&mut self, identity: u64, parent: Option<&Arc<Namespace>>, make: impl FnOnce() -> Item) -> u32 {
        if let Some(&known) = self.by_identity.get(&identity) {
            return known;
        }
        let parent = parent.map_or(TOP, |parent| self.namespace(parent));
        let index = self.items.len() as u32;
        self.items.push(make());
        self.members.push((parent, index));
        self.by_identity.insert(identity, index);
        index
    }

    /// `ranges` is where the unit's own list starts.
    pub fn finish(mut self, unit: &CompileUnit, ranges: u32) -> Buffer {
        let mut out = self.code.blank();
        out.fixed(0, 4);
        out.fixed(VERSION.into(), 2);
        out.section_offset(DebugSection::Abbreviations, 0);
        out.bytes(&[out.word_bytes, Kind::Unit.code(true)]);
        out.string(&unit.file.name);
        out.string(&[&*unit.producer, b" with ", MARK.as_bytes()].concat());
        out.string(&unit.file.directory);
        out.fixed(unit.language.into(), 2);
        out.section_offset(DebugSection::Lines, 0);
        out.words([0]);
        out.section_offset(DebugSection::Ranges, ranges);

        let mut offsets = vec![0; self.items.len()];
        self.members.sort_unstable();
        self.write_members(&mut out, TOP, &mut offsets);
        self.references.iter().for_each(|&(place, item)| self.code.set(place, offsets[item as usize]));
        out.append(self.code);
        out.bytes(&[0]);
        out.set_length(0);
        out
    }

    fn write_members(&self, out: &mut Buffer, parent: u32, offsets: &mut [u32]) {
        let begin = |out: &mut Buffer, [without, with]: [Kind; 2], name: &[u8], has_children| {
            out.unsigned(if name.is_empty() { without } else { with }.code(has_children));
            if !name.is_empty() {
                out.string(name);
            }
        };
        for &(_, index) in with_key(&self.members, parent) {
            offsets[index as usize] = out.len();
            match &self.items[index as usize] {
                Item::Namespace(namespace) => {
                    let kinds = match namespace.is_type {
                        true => [Kind::AnonymousType, Kind::Type],
                        false => [Kind::AnonymousNamespace, Kind::Namespace],
                    };
                    begin(out, kinds, &namespace.name, true);
                    self.write_members(out, index, offsets);
                    out.bytes(&[0]);
                }
                Item::Subprogram(subprogram, file) => {
                    begin(out, [Kind::Source, Kind::MangledSource], &subprogram.linkage_name, false);
                    out.string(&subprogram.name);
                    out.unsigned(*file);
                    out.unsigned(subprogram.line);
                    out.bytes(&[subprogram.is_external.into(), dw::DW_INL_inlined.0]);
                }
            }
        }
    }
}
