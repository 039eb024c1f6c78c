//! LLVM's operators and modes, by their names in text and their numbers in bitcode.

use crate::error::{Error, Result};
use crate::ir::{Convention, Op, Ordering, Predicate};

/// Defines an enum whose variants are in the order of their bitcode numbers.
macro_rules! opcodes {
    ($(#[$meta:meta])* $name:ident, $what:literal: $($variant:ident $text:literal)*) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum $name {
            $($variant),*
        }

        impl $name {
            #[inline]
            pub fn from_code(code: u64) -> Result<Self> {
                const ALL: &[$name] = &[$($name::$variant),*];
                let known = usize::try_from(code).ok().and_then(|index| ALL.get(index));
                known.copied().ok_or_else(|| Error::invalid(concat!("an unknown ", $what)))
            }

            pub fn from_name(name: &[u8]) -> Option<Self> {
                match name {
                    $($text => Some(Self::$variant),)*
                    _ => None,
                }
            }
        }
    };
}

opcodes!(Cast, "cast":
    Trunc b"trunc" Zext b"zext" Sext b"sext" FpToUi b"fptoui" FpToSi b"fptosi" UiToFp b"uitofp" SiToFp b"sitofp"
    FpTrunc b"fptrunc" FpExt b"fpext" PtrToInt b"ptrtoint" IntToPtr b"inttoptr" Bitcast b"bitcast"
    AddressSpace b"addrspacecast" PtrToAddr b"ptrtoaddr"
);

opcodes!(
    /// On floats, `Add`, `Sub`, `Mul`, `Sdiv` and `Srem` stand for the float operators.
    Binary, "operator":
    Add b"add" Sub b"sub" Mul b"mul" Udiv b"udiv" Sdiv b"sdiv" Urem b"urem" Srem b"srem" Shl b"shl" Lshr b"lshr"
    Ashr b"ashr" And b"and" Or b"or" Xor b"xor"
);

opcodes!(
    /// What `atomicrmw` does.
    Update, "atomic operation":
    Xchg b"xchg" Add b"add" Sub b"sub" And b"and" Nand b"nand" Or b"or" Xor b"xor" Max b"max" Min b"min" Umax b"umax"
    Umin b"umin" Fadd b"fadd" Fsub b"fsub" Fmax b"fmax" Fmin b"fmin" UincWrap b"uinc_wrap" UdecWrap b"udec_wrap"
    UsubCond b"usub_cond" UsubSat b"usub_sat" Fmaximum b"fmaximum" Fminimum b"fminimum"
);

opcodes!(Atomicity, "atomic ordering":
    None b"notatomic" Unordered b"unordered" Monotonic b"monotonic" Acquire b"acquire" Release b"release"
    AcqRel b"acq_rel" SeqCst b"seq_cst"
);

impl Binary {
    /// The operator that a float instruction's name stands for.
    pub fn from_float_name(name: &[u8]) -> Option<Self> {
        Some(match name {
            b"fadd" => Self::Add,
            b"fsub" => Self::Sub,
            b"fmul" => Self::Mul,
            b"fdiv" => Self::Sdiv,
            b"frem" => Self::Srem,
            _ => return None,
        })
    }

    #[inline]
    pub fn on_integers(self) -> Op {
        use Op::*;
        [Add, Sub, Mul, Udiv, Sdiv, Urem, Srem, Shl, Lshr, Ashr, And, Or, Xor][self as usize]
    }

    pub fn on_floats(self) -> Option<Op> {
        Some(match self {
            Self::Add => Op::Fadd,
            Self::Sub => Op::Fsub,
            Self::Mul => Op::Fmul,
            Self::Sdiv => Op::Fdiv,
            Self::Srem => Op::Frem,
            _ => return None,
        })
    }
}

impl Atomicity {
    pub fn ordering(self) -> Result<Ordering> {
        Ok(match self {
            Self::None => return Err(Error::invalid("an atomic instruction needs an ordering")),
            Self::Unordered | Self::Monotonic => Ordering::Relaxed,
            Self::Acquire => Ordering::Acquire,
            Self::Release => Ordering::Release,
            Self::AcqRel => Ordering::AcqRel,
            Self::SeqCst => Ordering::SeqCst,
        })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Comparison {
    Integer(u8),
    /// A set of outcomes as in [`FloatPredicate`](crate::ir::FloatPredicate), which may be empty or full.
    Float(u8),
}

const INTEGER_PREDICATES: [(&str, Predicate); 10] = {
    use Predicate::*;
    [
        ("eq", Eq),
        ("ne", Ne),
        ("ugt", Ugt),
        ("uge", Uge),
        ("ult", Ult),
        ("ule", Ule),
        ("sgt", Sgt),
        ("sge", Sge),
        ("slt", Slt),
        ("sle", Sle),
    ]
};
const FLOAT_PREDICATES: [&str; 16] =
    ["false", "oeq", "ogt", "oge", "olt", "ole", "one", "ord", "uno", "ueq", "ugt", "uge", "ult", "ule", "une", "true"];

impl Comparison {
    #[inline]
    pub fn from_code(code: u64) -> Result<Self> {
        match code {
            0..16 => Ok(Self::Float(code as u8)),
            32..42 => Ok(Self::Integer(INTEGER_PREDICATES[code as usize - 32].1 as u8)),
            _ => Err(Error::invalid("an unknown predicate")),
        }
    }

    pub fn from_name(float: bool, name: &[u8]) -> Option<Self> {
        if float {
            return FLOAT_PREDICATES
                .iter()
                .position(|known| known.as_bytes() == name)
                .map(|code| Self::Float(code as u8));
        }
        INTEGER_PREDICATES.iter().find(|known| known.0.as_bytes() == name).map(|known| Self::Integer(known.1 as u8))
    }
}

/// Each calling convention's number, its keyword and the name that specs give it.
const CONVENTIONS: [(u64, &str, &str); 23] = [
    (0, "ccc", "c"),
    (8, "fastcc", "fast"),
    (9, "coldcc", "cold"),
    (10, "ghccc", "ghc"),
    (13, "anyregcc", "anyreg"),
    (14, "preserve_mostcc", "preserve_most"),
    (15, "preserve_allcc", "preserve_all"),
    (16, "swiftcc", "swift"),
    (17, "cxx_fast_tlscc", "cxx_fast_tls"),
    (18, "tailcc", "tail"),
    (20, "swifttailcc", "swift_tail"),
    (21, "preserve_nonecc", "preserve_none"),
    (64, "x86_stdcallcc", "stdcall"),
    (65, "x86_fastcallcc", "fastcall"),
    (66, "arm_apcscc", "apcs"),
    (67, "arm_aapcscc", "aapcs"),
    (68, "arm_aapcs_vfpcc", "aapcs_vfp"),
    (70, "x86_thiscallcc", "thiscall"),
    (78, "x86_64_sysvcc", "sysv64"),
    (79, "win64cc", "win64"),
    (80, "x86_vectorcallcc", "vectorcall"),
    (83, "x86_intrcc", "interrupt"),
    (92, "x86_regcallcc", "regcall"),
];

#[inline]
pub fn convention(number: u64) -> Result<Convention> {
    let known = CONVENTIONS.iter().find(|known| known.0 == number);
    known
        .map(|known| Convention(known.2))
        .ok_or_else(|| Error::unsupported(format_args!("calling convention {number}")))
}

pub fn convention_number(keyword: &[u8]) -> Option<u64> {
    CONVENTIONS.iter().find(|known| known.1.as_bytes() == keyword).map(|known| known.0)
}

/// The refusal of an instruction, by its name.
pub fn refuse_instruction(name: &str) -> Error {
    Error::unsupported(format_args!("the `{name}` instruction"))
}
