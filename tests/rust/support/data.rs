//! Tensors to and from plain numbers. The conversions are done here, so that no kernel takes part.

use tenrec::{Complex64, DType, Device, Result, Scalar, Tensor, bf16, f16};

pub(super) fn encode(value: Scalar, dtype: DType) -> Vec<u8> {
    if dtype.is_complex() {
        let Complex64 { re, im } = value.to_complex();
        return [re, im].map(|part| encode(part.into(), dtype.to_real())).concat();
    }
    let bits = match dtype {
        DType::Bool => (value.to_f64() != 0.0).into(),
        DType::Float16 => f16::from_f64(value.to_f64()).to_bits().into(),
        DType::BFloat16 => bf16::from_f64(value.to_f64()).to_bits().into(),
        DType::Float32 => (value.to_f64() as f32).to_bits().into(),
        DType::Float64 => value.to_f64().to_bits(),
        _ => value.to_i128() as u64,
    };
    bits.to_le_bytes()[..dtype.size()].into()
}

pub(super) fn decode(bytes: &[u8], dtype: DType) -> Scalar {
    if dtype.is_complex() {
        let [re, im] =
            [0, bytes.len() / 2].map(|at| decode(&bytes[at..][..bytes.len() / 2], dtype.to_real()));
        return Complex64::new(re.to_f64(), im.to_f64()).into();
    }
    let bits = bytes.iter().rfold(0, |bits, &byte| bits << 8 | u64::from(byte));
    let spare = 64 - 8 * dtype.size();
    match dtype {
        DType::Float16 => f16::from_bits(bits as u16).to_f64().into(),
        DType::BFloat16 => bf16::from_bits(bits as u16).to_f64().into(),
        DType::Float32 => f32::from_bits(bits as u32).into(),
        DType::Float64 => f64::from_bits(bits).into(),
        _ if dtype.is_signed() => ((bits << spare) as i64 >> spare).into(),
        _ => bits.into(),
    }
}

pub fn tensor(data: &[f64], shape: impl AsRef<[usize]>, dtype: DType, device: &Device) -> Tensor {
    let bytes: Vec<u8> = data.iter().flat_map(|&value| encode(value.into(), dtype)).collect();
    Tensor::from_bytes(&bytes, shape, dtype, device).expect("the data fills the shape")
}

/// A float32 vector.
pub fn floats(data: &[f64], device: &Device) -> Tensor {
    tensor(data, [data.len()], DType::Float32, device)
}

/// An int64 vector.
pub fn integers(data: &[i64], device: &Device) -> Tensor {
    Tensor::from_slice(data, [data.len()], device).expect("a vector can be made")
}

/// A bool vector, from text such as `"101"`.
pub fn mask(bits: &str, device: &Device) -> Tensor {
    let data: Vec<bool> = bits.chars().map(|bit| bit == '1').collect();
    Tensor::from_slice(&data, [data.len()], device).expect("a vector can be made")
}

pub fn scalars(x: &Tensor) -> Result<Vec<Scalar>> {
    Ok(x.to_bytes()?.chunks(x.dtype().size()).map(|bytes| decode(bytes, x.dtype())).collect())
}

pub fn values(x: &Tensor) -> Result<Vec<f64>> {
    Ok(scalars(x)?.into_iter().map(Scalar::to_f64).collect())
}

/// A copy of `x`, after `write` has changed it.
pub fn written(x: &Tensor, write: impl FnOnce(&Tensor) -> Result<Tensor>) -> Result<Tensor> {
    let copy = x.copy()?;
    write(&copy).map(|_| copy)
}
