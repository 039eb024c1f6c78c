//! The values of integer and float literals.

use rustc_apfloat::ieee::{Double, Half, Quad, Single, X87DoubleExtended};
use rustc_apfloat::{Float, FloatConvert};
use smallvec::{SmallVec, smallvec};

use crate::ir::Type;

/// The words of an integer of type `ty`, the lowest first. As in LLVM, a literal that is too large wraps.
pub fn integer(text: &[u8], ty: Type) -> Option<SmallVec<[u64; 2]>> {
    let (digits, radix, is_negative) = match text {
        [b'-', digits @ ..] => (digits, 10, true),
        [b'u', b'0', b'x', digits @ ..] => (digits, 16, false),
        digits => (digits, 10, false),
    };
    let mut words: SmallVec<[u64; 2]> = smallvec![0; ty.bits().div_ceil(64) as usize];
    for &digit in digits {
        let digit = i128::from(char::from(digit).to_digit(radix)?);
        let mut carry = if is_negative { -digit } else { digit };
        for word in &mut words {
            let sum = i128::from(*word) * i128::from(radix) + carry;
            (*word, carry) = (sum as u64, sum >> 64);
        }
    }
    *words.last_mut()? &= u64::MAX >> (ty.bits().wrapping_neg() % 64);
    (!digits.is_empty()).then_some(words)
}

/// The bits of a float of type `ty`, if the literal is exactly such a float.
pub fn float(text: &[u8], ty: Type) -> Option<u128> {
    let text = str::from_utf8(text).ok()?;
    let hexadecimal =
        |digits: &str, bits: u32| u128::from_str_radix(digits, 16).ok().filter(|value| value.unbounded_shr(bits) == 0);
    let double = match text.strip_prefix("0x").map(|digits| (digits.split_at_checked(1), digits, ty)) {
        Some((Some(("H", digits)), _, Type::F16) | (Some(("K", digits)), _, Type::F80)) => {
            return hexadecimal(digits, ty.bits());
        }
        // The lower half is written first.
        Some((Some(("L", digits)), _, Type::F128)) => return Some(hexadecimal(digits, 128)?.rotate_left(64)),
        Some((_, digits, _)) => hexadecimal(digits, 64)?,
        None if text.contains('.') => text.parse::<f64>().ok()?.to_bits().into(),
        None => return None,
    };
    match ty {
        Type::F64 => Some(double),
        Type::F32 => convert::<Single>(double),
        Type::F16 => convert::<Half>(double),
        Type::F80 => convert::<X87DoubleExtended>(double),
        _ => convert::<Quad>(double),
    }
}

fn convert<T: Float>(bits: u128) -> Option<u128>
where
    Double: FloatConvert<T>,
{
    let (double, mut is_inexact) = (Double::from_bits(bits), false);
    let converted = double.convert(&mut is_inexact).value.to_bits();
    // Conversion makes a NaN quiet, but a literal means the bits that it states.
    let quiet = u128::from(double.is_signaling()) << (T::PRECISION - 2);
    (!is_inexact).then_some(converted & !quiet)
}
