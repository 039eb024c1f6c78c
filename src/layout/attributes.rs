//! Build attributes: what a module's code asks of the processor and of the code that it links with.

use std::collections::BTreeMap;

use gimli::leb128::write::Leb128;

use super::{Plan, StatedAttribute};
use crate::target::{AttributeValue, Features};

impl Plan<'_> {
    /// Records that a function was compiled with `features`.
    pub fn use_features(&mut self, features: Features) {
        self.used_features.get_or_insert_default().0 |= features.0;
    }

    /// The features that any function has. A module without functions has those that the options give.
    pub fn features(&self) -> Features {
        let (machine, options) = (self.session.machine, self.session.options);
        self.used_features.unwrap_or_else(|| {
            let pic = if options.is_pic() { Features::PIC } else { 0 };
            Features(machine.resolve_features(options.cpu.as_deref(), options.features.as_deref()).0 | pic)
        })
    }

    /// The attributes that hold, in the spec's order. The last value for a tag counts.
    pub fn attributes(&self) -> Vec<(u32, AttributeValue)> {
        let (features, mut attributes) = (self.features(), Vec::<(u32, _)>::new());
        for &(tag, value, _) in self.session.machine.object.attribute.iter().filter(|entry| features.pass(entry.2)) {
            match attributes.iter_mut().find(|earlier| earlier.0 == tag) {
                Some(earlier) => earlier.1 = value,
                None => attributes.push((tag, value)),
            }
        }
        attributes
    }

    /// The words of the note that tells the linker which checks of control flow the code is fit for, if any.
    pub fn property_note(&self) -> Option<Vec<u32>> {
        let (format, protection) = (&self.session.machine.object, self.session.module.protection);
        let bits = u32::from(protection.branches) | u32::from(protection.returns) << 1;
        let size = 12u32.next_multiple_of(format.word_bytes.into());
        let header = [4, size, object::elf::NT_GNU_PROPERTY_TYPE_0.0, u32::from_le_bytes(*b"GNU\0")];
        let property = [format.protection_property, 4, bits, 0];
        (bits != 0).then(|| [&header, &property[..size as usize / 4]].concat())
    }

    /// The bytes of the attribute section: a version, the vendor's part, and in that the part about the whole file.
    pub fn attribute_section(&self) -> Vec<u8> {
        const VERSION: u8 = b'A';
        const WHOLE_FILE: u8 = 1;
        let mut pairs = Vec::new();
        let own = self.attributes().into_iter().map(|(tag, value)| match value {
            AttributeValue::Number(number) => (tag, StatedAttribute::Number(number)),
            AttributeValue::Text(text) => (tag, StatedAttribute::Text(text.into())),
        });
        for (tag, value) in own.chain(self.stated_attributes.iter().cloned()).collect::<BTreeMap<_, _>>() {
            pairs.extend(Leb128::unsigned(tag.into()).bytes());
            match value {
                StatedAttribute::Number(number) => pairs.extend(Leb128::unsigned(number.into()).bytes()),
                StatedAttribute::Text(text) => pairs.extend(text.into_iter().chain([0])),
            }
        }
        let vendor = self.session.machine.object.attribute_vendor.as_bytes();
        let file_size = (1 + 4 + pairs.len()) as u32;
        let vendor_size = (4 + vendor.len() + 1) as u32 + file_size;
        [&[VERSION][..], &vendor_size.to_le_bytes(), vendor, &[0, WHOLE_FILE], &file_size.to_le_bytes(), &pairs]
            .concat()
    }
}
