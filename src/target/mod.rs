//! Targets: the tables that `backend!` generates, and the built-in ones.

mod adjacent;
mod convention;
#[cfg(feature = "assembler")]
pub(crate) mod exception_directives;
pub mod exception_index;
mod form;
mod format;
mod host;
pub(crate) mod intel;
#[cfg(feature = "jit")]
pub(crate) mod native;
pub(crate) mod processor;
mod registers;
mod rule;
mod syntax;
pub(crate) mod triple;
mod vectors;

#[cfg(feature = "x86_64")]
pub mod x86_64 {
    //! x86 in 64-bit mode.
    backend!("specs/x86", "x86_64");
}

#[cfg(feature = "x86_32")]
pub mod x86_32 {
    //! x86 in 32-bit mode.
    backend!("specs/x86", "x86_32");
}

#[cfg(feature = "arm32")]
pub mod arm32 {
    //! ARMv7-A.
    backend!("specs/arm32", "arm32");
}

pub use convention::*;
pub use form::*;
pub use format::*;
pub use host::host_features;
pub use registers::*;
pub use rule::*;
pub use syntax::*;
pub use vectors::*;

use crate::error::{Error, Result};
use crate::ir::{Type, TypeMask};
use crate::select::{Matcher, Matchers};

/// The targets that this build holds.
pub static BUILT_IN: &[&Machine] = &[
    #[cfg(feature = "x86_64")]
    &x86_64::MACHINE,
    #[cfg(feature = "x86_32")]
    &x86_32::MACHINE,
    #[cfg(feature = "arm32")]
    &arm32::MACHINE,
];

/// A table with an entry for each [`Type::index`].
pub type ByType<T> = [T; Type::COMMON_COUNT + 1];

/// Everything that the specs say of one target.
#[derive(Debug)]
pub struct Machine {
    pub name: &'static str,
    /// The first parts of the triples that name this target.
    pub architectures: &'static [&'static str],
    /// The last parts that those triples may have. Empty if any will do.
    pub environments: &'static [&'static str],
    /// Changes of features, such as `+name`, that ask for what the specs cannot do.
    pub refused_features: &'static [&'static str],
    /// The data layout of modules that state none, as LLVM spells it.
    pub data_layout: &'static str,
    /// The integer as wide as a pointer.
    pub word: Type,
    /// The types that need no legalization.
    pub legal_types: TypeMask,
    /// Whether an `f128` is passed as an `i128` is, and how it is then aligned if not to its size.
    pub quads_in_words: bool,
    pub quad_align: u32,
    /// Whether an `f128` is passed as a `v2i64` is.
    pub quads_in_vectors: bool,
    /// Whether the specs may lack rules and hooks. A function that needs one is refused.
    pub draft: bool,
    pub object: ObjectFormat,
    pub syntax: Syntax,
    /// Code that jumps to an address at any distance, and changes no argument register.
    pub far_jump: fn(address: u64) -> Vec<u8>,
    /// Whether position-independent code addresses symbols from the global offset table, as the base register.
    pub pic_uses_got_base: bool,
    pub function_align: u32,
    /// What hot loops are aligned to, or 0.
    pub loop_align: u32,

    /// Each feature's name, with its own bit and those of all that it implies. Its position is its bit.
    pub features: &'static [(&'static str, u64)],
    pub cpus: &'static [(&'static str, u64)],
    pub default_cpu: &'static str,

    pub stack_pointer: Reg,
    pub frame_pointer: Reg,
    /// Points to the slots of a frame that is both realigned and dynamic.
    pub base_pointer: Reg,
    /// Where a call leaves the return address, if not on the stack.
    pub link_register: Reg,
    /// Serves as the base of slots that are out of reach.
    pub scratch_register: Reg,
    /// Where the unwinder leaves the exception and its selector for a landing pad.
    pub exception_pointer: Reg,
    pub exception_selector: Reg,
    pub allocatable: u64,
    /// Units that are kept from the allocator when the test holds.
    pub reserved: &'static [(u64, FeatureTest)],
    /// The first units of the registers of each [`ClassId`].
    pub classes: [u64; 256],
    pub shapes: &'static [RegisterShape],
    pub views: &'static [RegisterView],
    pub types: ByType<TypeInfo>,

    /// The modes of each address kind.
    pub addresses: &'static [&'static [AddressMode]],
    pub conventions: &'static [CallingConvention],
    pub forms: &'static [Form],
    /// What writes each of the target's own forms as text.
    pub printers: &'static [Routine],
    /// A plain access, what it may be fused with, and the form that results.
    pub fusions: &'static [(FormId, Fusion, FormId)],
    pub hooks: Hooks,
    /// For each operation, what lowers it to instructions.
    pub lowerings: Matchers,
    /// For each operation, what sets the flags from it and gives the condition code.
    pub condition_tests: Matchers,
    /// The same for any `i1`.
    pub test_any: Matcher,
    /// What [`RuleId`] indexes.
    pub rules: &'static [RuleInfo],
    /// Sorted by operation and types.
    pub vector_operations: &'static [VectorOperation],
    /// Sorted by name.
    pub intrinsics: &'static [TargetIntrinsic],
    /// The names of the spec files.
    pub spec_files: &'static [&'static str],
}

/// A set of a target's features.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Features(pub u64);

impl Features {
    pub const PIC: u64 = 1;
    pub const OPTIMIZE_SIZE: u64 = 2;

    #[inline]
    pub fn has(self, bit: usize) -> bool {
        self.0 >> bit & 1 != 0
    }

    #[inline]
    pub fn pass(self, test: FeatureTest) -> bool {
        self.0 & (test.present | test.absent) == test.present
    }
}

/// The features that must be present, and those that must be absent.
#[derive(Clone, Copy, Debug)]
pub struct FeatureTest {
    pub present: u64,
    pub absent: u64,
}

impl Machine {
    #[inline]
    pub fn form(&self, id: FormId) -> &'static Form {
        &self.forms[id.0 as usize]
    }

    #[inline]
    pub fn type_info(&self, ty: Type) -> &TypeInfo {
        &self.types[ty.index()]
    }

    /// The units in which a landing pad gets its exception.
    pub fn exception_units(&self) -> u64 {
        self.exception_pointer.bit() | self.exception_selector.bit()
    }

    /// Refuses lists of features that leave one of `refused_features` in force.
    pub fn check_features<'a>(&self, lists: impl Iterator<Item = &'a str> + Clone) -> Result<()> {
        let changes = lists.flat_map(|list| list.split(',')).map(str::trim);
        let is_in_force = |refused: &&&str| {
            changes.clone().filter(|change| change.get(1..) == refused.get(1..)).last() == Some(refused)
        };
        match self.refused_features.iter().find(is_in_force) {
            Some(refused) => Err(Error::unsupported(format_args!("the feature `{refused}` on {}", self.name))),
            None => Ok(()),
        }
    }

    /// The features of a CPU, changed by lists such as `+popcnt,-bmi`. A name that the specs lack adds nothing,
    /// since no rule depends on it.
    pub fn resolve_features<'a>(&self, cpu: Option<&str>, lists: impl IntoIterator<Item = &'a str>) -> Features {
        let of_cpu = |name: &str| self.cpus.iter().find(|cpu| cpu.0 == name).map(|cpu| cpu.1);
        let mut set = cpu.and_then(of_cpu).or_else(|| of_cpu(self.default_cpu)).unwrap_or(0);
        for change in lists.into_iter().flat_map(|list| list.split(',')).map(str::trim) {
            let name = change.trim_start_matches(['+', '-']);
            for bit in (0..self.features.len()).filter(|&bit| !name.is_empty() && self.features[bit].0 == name) {
                if change.starts_with('-') {
                    let dependents = self.features.iter().enumerate().filter(|(_, feature)| feature.1 >> bit & 1 != 0);
                    set = dependents.fold(set, |set, (dependent, _)| set & !(1 << dependent));
                } else {
                    set |= self.features[bit].1;
                }
            }
        }
        Features(set)
    }
}
