//! What a compilation is asked to do.

use crate::ir::{FramePointer, Global, GlobalKind, Linkage, Module, TlsModel, Visibility};

/// How hard the compiler works.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Level {
    /// The fastest compile.
    Om1,
    /// The best code.
    #[default]
    O2,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum RelocationModel {
    Static,
    #[default]
    Pic,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Output {
    #[default]
    Object,
    Assembly,
    /// Code for this process, which may lie at any distance from the symbols that it imports.
    Memory,
}

/// How constants and offsets of more than 16 bits are kept out of executable memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Protection {
    /// Each integer is made from two random numbers. Floats and vectors are pooled.
    Randomize,
    /// Each is loaded from read-only data.
    Pool,
}

/// A step of the pipeline.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pass {
    Read,
    Legalize,
    Analyze,
    Address,
    Select,
    Liveness,
    Regalloc,
    Emit,
}

impl Pass {
    /// Every pass in order, with its name.
    pub const ALL: [(Self, &str); 8] = [
        (Self::Read, "read"),
        (Self::Legalize, "legalize"),
        (Self::Analyze, "analyze"),
        (Self::Address, "address"),
        (Self::Select, "select"),
        (Self::Liveness, "liveness"),
        (Self::Regalloc, "regalloc"),
        (Self::Emit, "emit"),
    ];
}

#[derive(Clone, Debug, Default)]
pub struct Options {
    pub level: Level,
    pub output: Output,
    pub relocation_model: RelocationModel,
    /// The CPU of functions that name none.
    pub cpu: Option<String>,
    /// Features to add or remove in every function, such as `+popcnt,-bmi`.
    pub features: Option<String>,
    /// Overrides what each function asks for.
    pub frame_pointer: Option<FramePointer>,
    /// The register units that are kept from the allocator.
    pub excluded_units: u64,
    /// Assembly text gets comments, and symbols for stack slots. These use the IR's names, if the reader kept them.
    pub verbose: bool,
    pub protection: Option<Protection>,
    /// What the keys of `protection` come from. Without it, each function's are fresh.
    pub seed: Option<u64>,
    /// Whether code addresses every global directly, or none. Without it, each global's linkage decides.
    pub direct: Option<bool>,
    /// A function that another library may define is called through its address, and not through a linker's stub.
    pub avoids_stubs: bool,
    pub function_sections: bool,
    pub data_sections: bool,
    /// Runs the IR verifier and the allocator's checker on every function.
    pub verify: bool,
    pub time_passes: bool,
    pub print_after: Vec<Pass>,
}

impl Options {
    pub fn is_pic(&self) -> bool {
        self.relocation_model == RelocationModel::Pic
    }

    /// Whether code may address `global` directly, and not through the global offset table.
    #[inline]
    pub fn is_direct(&self, global: &Global) -> bool {
        if let Some(is_direct) = self.direct {
            return is_direct;
        }
        if !global.is_defined() && (self.output == Output::Memory || self.is_pic() && global.linkage == Linkage::Weak) {
            return false;
        }
        !matches!(global.kind, GlobalKind::Indirect { .. }) && Self::binds_locally(global)
    }

    fn binds_locally(global: &Global) -> bool {
        global.dso_local
            || global.visibility != Visibility::Default
            || matches!(global.linkage, Linkage::Internal | Linkage::Private)
    }

    /// How code reaches a thread-local.
    pub fn tls_model(&self, module: &Module, global: &Global) -> TlsModel {
        if self.output == Output::Memory {
            return TlsModel::GeneralDynamic;
        }
        let model = match (module.is_executable || !self.is_pic(), Self::binds_locally(global)) {
            (true, true) => TlsModel::LocalExec,
            (true, false) => TlsModel::InitialExec,
            (false, _) => TlsModel::GeneralDynamic,
        };
        global.thread_local.map_or(model, |asked| asked.max(model))
    }
}
