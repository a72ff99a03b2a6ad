//! Random data in a chosen layout, which can be put on any device.

use fastrand::Rng;
use tenrec::{DType, Device, Scalar, Tensor};

use super::data::{decode, encode};

/// Eighths from -4 to 4. Every float dtype holds them, and float32 adds very many without rounding.
pub fn eighths(rng: &mut Rng) -> Scalar {
    (f64::from(rng.i32(-32..=32)) / 8.0).into()
}

pub struct Sample {
    bytes: Vec<u8>,
    dtype: DType,
    shape: Vec<usize>,
    strides: Vec<isize>,
    offset: usize,
}

impl Sample {
    /// Row-major.
    pub fn plain(rng: &mut Rng, shape: &[usize], dtype: DType, draw: impl Fn(&mut Rng) -> Scalar) -> Self {
        Self::laid_out(rng, shape, dtype, (0..shape.len()).rev().map(|dim| (dim, 1)).collect(), 0, draw)
    }

    /// In any order, with an offset, gaps, negative steps and broadcast dimensions.
    pub fn strided(rng: &mut Rng, shape: &[usize], dtype: DType, draw: impl Fn(&mut Rng) -> Scalar) -> Self {
        const STEPS: [isize; 8] = [1, 1, 1, 2, 3, -1, -2, 0];
        let mut steps: Vec<_> = (0..shape.len()).map(|dim| (dim, STEPS[rng.usize(..STEPS.len())])).collect();
        rng.shuffle(&mut steps);
        let offset = rng.usize(..4);
        Self::laid_out(rng, shape, dtype, steps, offset, draw)
    }

    /// `steps` has each dimension, innermost first, with how many of the blocks inside it one step passes.
    pub fn laid_out(
        rng: &mut Rng,
        shape: &[usize],
        dtype: DType,
        steps: Vec<(usize, isize)>,
        mut offset: usize,
        draw: impl Fn(&mut Rng) -> Scalar,
    ) -> Self {
        let (mut strides, mut block, start) = (vec![0; shape.len()], 1, offset);
        for (dim, step) in steps {
            strides[dim] = step * block as isize;
            offset += strides[dim].min(0).unsigned_abs() * shape[dim].saturating_sub(1);
            block *= (step.unsigned_abs() * shape[dim]).max(1);
        }
        let bytes = (0..start + block).flat_map(|_| encode(draw(rng), dtype)).collect();
        Self { bytes, dtype, shape: shape.into(), strides, offset }
    }

    pub fn on(&self, device: &Device) -> Tensor {
        Tensor::from_bytes(&self.bytes, [self.bytes.len() / self.dtype.size()], self.dtype, device)
            .and_then(|storage| storage.as_strided(&self.shape, &self.strides, Some(self.offset)))
            .expect("the layout stays in its storage")
    }

    /// The elements in row-major order.
    pub fn values(&self) -> Vec<f64> {
        let mut addresses = vec![self.offset as isize];
        for (&size, &stride) in self.shape.iter().zip(&self.strides) {
            let line = |start: isize| (0..size as isize).map(move |n| start + n * stride);
            addresses = addresses.into_iter().flat_map(line).collect();
        }
        let size = self.dtype.size();
        addresses
            .iter()
            .map(|&at| decode(&self.bytes[at as usize * size..][..size], self.dtype).to_f64())
            .collect()
    }
}
