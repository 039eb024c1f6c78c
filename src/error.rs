//! The one error type.

use std::fmt;

/// What can fail with an [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a module could not be compiled, and where.
#[derive(Debug, thiserror::Error)]
#[error(transparent)]
pub struct Error(Box<Report>);

/// Whose fault an [`Error`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ErrorKind {
    /// The input is damaged or breaks the rules of its language.
    Invalid,
    /// The input is valid, but Frazil cannot compile it correctly.
    Unsupported,
    /// The system refused something, such as a file or memory.
    System,
    /// A fault in Frazil or in a target's specs.
    Internal,
}

/// A place in an input file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Position {
    Text { line: u32, column: u32 },
    Byte(u64),
}

#[derive(Debug, thiserror::Error)]
struct Report {
    kind: ErrorKind,
    cause: String,
    file: Option<String>,
    position: Option<Position>,
    /// Such as ``function `main` ``.
    within: Option<String>,
}

impl Error {
    #[cold]
    #[doc(hidden)]
    pub fn new(kind: ErrorKind, cause: impl fmt::Display) -> Self {
        Self(Box::new(Report { kind, cause: cause.to_string(), file: None, position: None, within: None }))
    }

    #[doc(hidden)]
    pub fn invalid(cause: impl fmt::Display) -> Self {
        Self::new(ErrorKind::Invalid, cause)
    }

    /// `construct` is a noun phrase, such as "the `invoke` instruction".
    #[doc(hidden)]
    pub fn unsupported(construct: impl fmt::Display) -> Self {
        Self::new(ErrorKind::Unsupported, construct)
    }

    #[doc(hidden)]
    pub fn system(cause: impl fmt::Display) -> Self {
        Self::new(ErrorKind::System, cause)
    }

    #[doc(hidden)]
    pub fn internal(cause: impl fmt::Display) -> Self {
        Self::new(ErrorKind::Internal, cause)
    }

    /// Whose fault it is.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// Says what was being done.
    pub(crate) fn prefixed(mut self, doing: impl fmt::Display) -> Self {
        self.0.cause = format!("{doing}: {}", self.0.cause);
        self
    }

    /// Names the file, unless one is named already.
    #[doc(hidden)]
    pub fn in_file(mut self, file: impl fmt::Display) -> Self {
        self.0.file.get_or_insert_with(|| file.to_string());
        self
    }

    /// Gives the place, unless it is given already.
    #[doc(hidden)]
    pub fn at(mut self, position: Position) -> Self {
        self.0.position.get_or_insert(position);
        self
    }

    /// Names the `what` ("function", "variable") that holds the fault, unless one is named already.
    #[doc(hidden)]
    pub fn within(mut self, what: &str, name: &[u8]) -> Self {
        self.0.within.get_or_insert_with(|| format!("{what} `{}`", String::from_utf8_lossy(name).escape_debug()));
        self
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (&self.file, self.position) {
            (Some(file), Some(Position::Text { line, column })) => write!(f, "{file}:{line}:{column}: ")?,
            (Some(file), Some(Position::Byte(byte))) => write!(f, "{file}: at byte {byte}: ")?,
            (Some(file), None) => write!(f, "{file}: ")?,
            (None, Some(Position::Text { line, column })) => write!(f, "{line}:{column}: ")?,
            (None, Some(Position::Byte(byte))) => write!(f, "at byte {byte}: ")?,
            (None, None) => {}
        }
        if let Some(within) = &self.within {
            write!(f, "in {within}: ")?;
        }
        match self.kind {
            ErrorKind::Unsupported => write!(f, "not supported: {}", self.cause),
            ErrorKind::Internal => write!(f, "internal error: {}", self.cause),
            ErrorKind::Invalid | ErrorKind::System => f.write_str(&self.cause),
        }
    }
}
