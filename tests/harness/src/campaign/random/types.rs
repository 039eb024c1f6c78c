//! The types of random functions, and constants of them that favour the edges.

use std::fmt;

use fastrand::Rng;

use crate::toolchain::Target;

const COMMON_WIDTHS: [u32; 5] = [1, 8, 16, 32, 64];
const ODD_WIDTHS: [u32; 16] = [2, 3, 7, 9, 17, 24, 31, 33, 48, 63, 65, 96, 127, 128, 129, 256];
const LANE_WIDTHS: [u32; 12] = [1, 8, 8, 16, 16, 32, 32, 32, 64, 64, 3, 24];
const LANE_COUNTS: [u32; 12] = [1, 2, 2, 3, 4, 4, 4, 5, 8, 8, 16, 32];
const MAX_VECTOR_BITS: u32 = 512;
/// Each float's name, its width and that of its exponent.
const FLOATS: [(&str, u32, u32); 5] =
    [("half", 16, 5), ("float", 32, 8), ("double", 64, 11), ("x86_fp80", 80, 15), ("fp128", 128, 15)];

#[derive(Clone, PartialEq, Eq)]
pub enum Type {
    Integer(u32),
    Float(u32),
    /// An address within the first [`POINTER_RANGE`](super::POINTER_RANGE) bytes of the area. Its bits are never seen.
    Pointer,
    Vector(u32, Box<Type>),
    Structure(Vec<Type>),
    Array(u32, Box<Type>),
}

pub fn pick<T: Clone>(rng: &mut Rng, choices: &[T]) -> T {
    choices[rng.usize(..choices.len())].clone()
}

impl Type {
    pub fn any_integer(rng: &mut Rng) -> Self {
        Self::Integer(match rng.u8(..10) {
            0..6 => pick(rng, &COMMON_WIDTHS),
            6..9 => pick(rng, &ODD_WIDTHS),
            _ => rng.u32(1..200),
        })
    }

    fn any_float(rng: &mut Rng, target: &Target) -> Self {
        let name = if rng.bool() { pick(rng, target.float_types) } else { pick(rng, &["float", "double"]) };
        Self::Float(FLOATS.iter().find(|float| float.0 == name).expect("a known float").1)
    }

    pub fn any_lane(rng: &mut Rng) -> Self {
        if rng.u8(..4) == 0 {
            Self::Float(pick(rng, &[16, 32, 32, 32, 64, 64]))
        } else {
            Self::Integer(pick(rng, &LANE_WIDTHS))
        }
    }

    /// A number, a vector, or an aggregate of at most `depth` levels.
    pub fn any(rng: &mut Rng, target: &Target, depth: u32) -> Self {
        match rng.u8(..if depth == 0 { 10 } else { 11 }) {
            0..6 => Self::any_integer(rng),
            6..8 => Self::any_float(rng, target),
            8..10 => {
                let lane = Self::any_lane(rng);
                let lanes = if rng.bool() { 128 / lane.bits().max(8) } else { pick(rng, &LANE_COUNTS) };
                Self::Vector(lanes.min(MAX_VECTOR_BITS / lane.bits()), lane.into())
            }
            _ if rng.u8(..3) == 0 => Self::Array(rng.u32(1..5), Self::any(rng, target, depth - 1).into()),
            _ => Self::Structure((0..rng.u8(1..5)).map(|_| Self::any(rng, target, depth - 1)).collect()),
        }
    }

    pub fn lane(&self) -> &Self {
        if let Self::Vector(_, lane) = self { lane } else { self }
    }

    pub fn lanes(&self) -> Option<u32> {
        if let Self::Vector(lanes, _) = *self { Some(lanes) } else { None }
    }

    /// `lane`, or a vector of it if this is a vector.
    pub fn with_lane(&self, lane: Self) -> Self {
        self.lanes().map_or(lane.clone(), |lanes| Self::Vector(lanes, lane.into()))
    }

    pub fn has_integers(&self) -> bool {
        matches!(self.lane(), Self::Integer(_))
    }

    pub fn has_floats(&self) -> bool {
        matches!(self.lane(), Self::Float(_))
    }

    /// The width of a number or a vector, and otherwise 0.
    pub fn bits(&self) -> u32 {
        match self {
            Self::Integer(bits) | Self::Float(bits) => *bits,
            Self::Vector(lanes, lane) => lanes * lane.bits(),
            _ => 0,
        }
    }

    /// Whether any bytes make a value of the type, and it fills them.
    pub fn is_plain_bytes(&self) -> bool {
        self.bits() != 0 && self.lane().bits().is_multiple_of(8) && *self != Self::Float(80)
    }

    /// Whether every target passes and returns it. Some vectors of floats, and some aggregates of vectors, are refused.
    pub fn crosses_calls(&self) -> bool {
        match self.lanes() {
            Some(lanes) if self.has_floats() => lanes.is_power_of_two() && self.lane().bits() != 16,
            _ => self.members().iter().all(Self::crosses_calls) && !self.is_unlike_vectors(),
        }
    }

    /// Whether it holds only vectors, of several types.
    pub fn is_unlike_vectors(&self) -> bool {
        let leaves = self.leaves();
        leaves.iter().all(|leaf| leaf.lanes().is_some()) && leaves.iter().any(|leaf| *leaf != leaves[0])
    }

    fn leaves(&self) -> Vec<Self> {
        let members = self.members();
        if members.is_empty() { vec![self.clone()] } else { members.iter().flat_map(Self::leaves).collect() }
    }

    pub fn members(&self) -> Vec<Self> {
        match self {
            Self::Structure(members) => members.clone(),
            Self::Array(count, element) => vec![(**element).clone(); *count as usize],
            _ => Vec::new(),
        }
    }

    /// How the names of intrinsics spell it.
    pub fn suffix(&self) -> String {
        let lanes = self.lanes().map(|lanes| format!("v{lanes}")).unwrap_or_default();
        format!("{lanes}{}{}", if self.has_floats() { 'f' } else { 'i' }, self.lane().bits())
    }

    /// A constant whose lanes `lane` gives.
    pub fn of_lanes(&self, mut lane: impl FnMut() -> String) -> String {
        let Some(lanes) = self.lanes() else { return lane() };
        format!("<{}>", Vec::from_iter((0..lanes).map(|_| format!("{} {}", self.lane(), lane()))).join(", "))
    }

    pub fn splat(&self, number: i128) -> String {
        self.of_lanes(|| wrapped(number, self.lane().bits()).to_string())
    }

    pub fn any_constant(&self, rng: &mut Rng) -> String {
        let mut members = || Vec::from_iter(self.members().iter().map(|ty| format!("{ty} {}", ty.any_constant(rng))));
        match *self {
            Self::Integer(bits) => any_integer(rng, bits).to_string(),
            Self::Float(bits) => format!("bitcast (i{bits} {} to {self})", any_float(rng, bits)),
            Self::Pointer => format!("getelementptr (i8, ptr @area, i32 {})", rng.u32(..super::POINTER_RANGE)),
            Self::Structure(_) => format!("{{ {} }}", members().join(", ")),
            Self::Array(..) => format!("[{}]", members().join(", ")),
            Self::Vector(..) if rng.bool() => format!("splat ({} {})", self.lane(), self.lane().any_constant(rng)),
            Self::Vector(..) => self.of_lanes(|| self.lane().any_constant(rng)),
        }
    }
}

pub fn wrapped(number: i128, bits: u32) -> i128 {
    let unused = 128u32.saturating_sub(bits);
    number << unused >> unused
}

pub fn any_integer(rng: &mut Rng, bits: u32) -> i128 {
    let place = rng.u32(..bits.min(128));
    let number = match rng.u8(..8) {
        0 => rng.i128(-2..3),
        1 => rng.i128(-40..300),
        2 => (1i128 << place).wrapping_add(rng.i128(-1..2)),
        3 => (1i128 << (bits.min(128) - 1)).wrapping_add(rng.i128(-1..2)),
        4 => rng.i128(-256..256) << place,
        5 => rng.i128(..) >> rng.u32(..128),
        _ => rng.i128(..),
    };
    wrapped(number, bits)
}

/// The bits of a float that is no signalling NaN.
fn any_float(rng: &mut Rng, bits: u32) -> i128 {
    let exponent_bits = FLOATS.iter().find(|float| float.1 == bits).expect("a known float").2;
    let (greatest, fraction_bits) = ((1 << exponent_bits) - 1, bits - 1 - exponent_bits - u32::from(bits == 80));
    let exponent: i128 = match rng.u8(..16) {
        0 | 1 => 0,
        2 => greatest,
        3..6 => (greatest / 2 + rng.i128(0..70)).min(greatest - 1),
        _ => greatest / 2 + rng.i128(-4..9),
    };
    let fraction = match rng.u8(..3) {
        _ if exponent == greatest => i128::from(rng.bool()) << (fraction_bits - 1),
        0 => 0,
        1 => rng.i128(0..16) << (fraction_bits - 4),
        _ => rng.i128(0..1 << fraction_bits),
    };
    let leading_one = i128::from(bits == 80 && exponent != 0) << fraction_bits;
    wrapped(
        (i128::from(rng.bool()) << exponent_bits | exponent) << (bits - 1 - exponent_bits) | leading_one | fraction,
        bits,
    )
}

impl fmt::Display for Type {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Integer(bits) => write!(out, "i{bits}"),
            Self::Float(bits) => out.write_str(FLOATS.iter().find(|float| float.1 == *bits).ok_or(fmt::Error)?.0),
            Self::Pointer => out.write_str("ptr"),
            Self::Vector(lanes, lane) => write!(out, "<{lanes} x {lane}>"),
            Self::Array(count, element) => write!(out, "[{count} x {element}]"),
            Self::Structure(members) => {
                write!(out, "{{ {} }}", Vec::from_iter(members.iter().map(Self::to_string)).join(", "))
            }
        }
    }
}
