//! Conversions between float32 and the halves, free of branches so that they vectorise.

#[inline(always)]
pub(super) fn from_f16(bits: u16) -> f32 {
    let magnitude = u32::from(bits & 0x7fff) << 13;
    let normal = magnitude + (112 << 23);
    let subnormal = (f32::from_bits(normal + (1 << 23)) - f32::from_bits(113 << 23)).to_bits();
    let finite = if magnitude < 1 << 23 { subnormal } else { normal };
    let unsigned = if magnitude >= 31 << 23 { magnitude | 255 << 23 } else { finite };
    f32::from_bits(unsigned | u32::from(bits & 0x8000) << 16)
}

/// Rounds to nearest, ties to even.
#[inline(always)]
pub(super) fn to_f16(value: f32) -> u16 {
    let magnitude = value.abs().to_bits() as i32;
    // Adding one half shifts a subnormal's digits to the bottom, and rounds them.
    let subnormal = ((value.abs() + 0.5).to_bits() as i32).wrapping_sub(0.5f32.to_bits() as i32);
    let normal = magnitude.wrapping_add(0xfff - (112 << 23) + (magnitude >> 13 & 1)) >> 13;
    let finite = if magnitude < 113 << 23 { subnormal } else { normal.min(0x7c00) };
    let unsigned = if value.is_nan() { 0x7e00 } else { finite };
    (unsigned as u32 | value.to_bits() >> 16 & 0x8000) as u16
}

#[inline(always)]
pub(super) fn from_bf16(bits: u16) -> f32 {
    f32::from_bits(u32::from(bits) << 16)
}

/// Rounds to nearest, ties to even.
#[inline(always)]
pub(super) fn to_bf16(value: f32) -> u16 {
    let (bits, nan) = (value.to_bits(), u32::from(value.is_nan()).wrapping_neg());
    // A NaN is not rounded, which could carry into its sign, and gets its quiet bit.
    (bits.wrapping_add((0x7fff + (bits >> 16 & 1)) & !nan) >> 16 | (nan & 0x40)) as u16
}
