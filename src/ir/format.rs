//! Where the fields of a float lie.

use super::Type;

#[derive(Clone, Copy)]
pub struct FloatFormat {
    /// The bits of the significand after its point.
    pub fraction: u32,
    /// The place of the exponent, which is past the leading one where that is stored.
    pub exponent_at: u32,
    pub bias: i64,
}

impl FloatFormat {
    /// `ty` is a scalar float.
    pub fn of(ty: Type) -> Self {
        let (fraction, exponent_at) = match ty {
            Type::F16 => (10, 10),
            Type::F32 => (23, 23),
            Type::F64 => (52, 52),
            Type::F80 => (63, 64),
            _ => (112, 112),
        };
        Self { fraction, exponent_at, bias: (1 << (ty.bits() - exponent_at - 2)) - 1 }
    }

    /// The biased exponent of infinities and NaNs.
    pub fn top_exponent(self) -> i64 {
        2 * self.bias + 1
    }

    /// The bit before the point, if it is stored.
    pub fn leading_one(self) -> u128 {
        u128::from(self.exponent_at > self.fraction) << self.fraction
    }

    pub fn sign(self) -> u128 {
        (self.top_exponent() as u128 + 1) << self.exponent_at
    }

    /// The positive float with this biased exponent and no fraction.
    pub fn with_exponent(self, biased: i64) -> u128 {
        (biased as u128) << self.exponent_at | self.leading_one()
    }

    /// Infinity if the power is too large.
    pub fn power_of_two(self, power: u32) -> u128 {
        self.with_exponent((self.bias + i64::from(power)).min(self.top_exponent()))
    }
}
