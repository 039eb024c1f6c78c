//! The kinds of input that a program is measured as.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Input {
    /// Bitcode as the front end optimises it by default.
    Stock,
    /// The same without vectors, intrinsics or inline assembly.
    Scalar,
    /// Stock, with `-g`.
    Debug,
    Unoptimized,
    /// Stock as text, which is compiled to assembly text and not run.
    Text,
}

impl Input {
    pub const ALL: [Self; 5] = [Self::Stock, Self::Scalar, Self::Debug, Self::Unoptimized, Self::Text];

    pub fn name(self) -> &'static str {
        ["stock", "scalar", "debug", "unoptimized", "text"][self as usize]
    }

    pub(super) fn clang_flags(self) -> &'static [&'static str] {
        match self {
            Self::Stock | Self::Text => &["-O2"],
            Self::Scalar => &["-O2", "-fno-vectorize", "-fno-slp-vectorize"],
            Self::Debug => &["-O2", "-g"],
            Self::Unoptimized => &["-O0"],
        }
    }

    /// What differs from cargo's release profile.
    pub(super) fn rustc_flags(self) -> &'static str {
        match self {
            Self::Stock | Self::Text => "",
            Self::Scalar => "-Cno-vectorize-loops -Cno-vectorize-slp",
            Self::Debug => "-Cdebuginfo=2",
            Self::Unoptimized => "-Copt-level=0",
        }
    }
}
