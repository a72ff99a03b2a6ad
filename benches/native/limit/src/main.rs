//! The hardware's limit for a row: a bare loop of its multiply-adds in registers, or of its reads and writes.
//! With the argument `wasm`, the multiply-adds have wasm's four lanes.

use std::hint::black_box;

use anyhow::{Context, Result};
use fearless_simd::{Level, dispatch, f32x4, prelude::*, u32x16};
use rayon::prelude::*;
use serde::Deserialize;
use serde_json::json;

#[derive(Deserialize)]
#[serde(tag = "method", rename_all = "lowercase")]
enum Request {
    Prepare { work: Option<Work> },
    Time { calls: usize },
}

#[derive(Deserialize)]
#[serde(untagged, rename_all_fields = "camelCase")]
enum Work {
    Arithmetic { multiply_adds: usize },
    Memory { read: usize, written: usize },
}

/// Enough independent sums to fill the pipelines, and few enough for sixteen registers.
const SUMS: usize = 12;

#[inline(always)]
fn multiply_add<S: Simd, V: SimdFloat<S, Element = f32>>(simd: S, count: usize) {
    let (factor, mut sums) = (V::splat(simd, black_box(1e-3)), black_box([V::splat(simd, 0.0); SUMS]));
    for _ in 0..count / SUMS / V::LEN {
        for sum in &mut sums {
            *sum = factor.mul_add(factor, *sum);
        }
    }
    black_box(sums);
}

#[inline(always)]
fn widest<S: Simd>(simd: S, count: usize) {
    multiply_add::<S, S::f32s>(simd, count);
}

#[derive(Clone, Copy)]
#[repr(align(64))]
struct Line([u32; 16]);

/// Reads `N` stretches of the source side by side, and fills `M` of the target.
#[inline(always)]
fn pass<S: Simd, const N: usize, const M: usize>(simd: S, source: &[Line], target: &mut [Line]) {
    let (len, mut total) = (source.len() / N, u32x16::splat(simd, 0));
    for at in 0..len {
        for stretch in 0..N {
            total ^= u32x16::from_slice(simd, &source[stretch * len + at].0);
        }
        for stretch in 0..M {
            total.store_slice(&mut target[stretch * len + at].0);
        }
    }
    black_box(total);
}

/// One thread's share of the work.
fn share(work: &Work, narrow: bool) -> Box<dyn FnMut() + Send> {
    let (level, threads) = (Level::new(), rayon::current_num_threads());
    match *work {
        Work::Arithmetic { multiply_adds } => Box::new(move || {
            let count = multiply_adds / threads;
            dispatch!(level, simd => if narrow { multiply_add::<_, f32x4<_>>(simd, count) } else { widest(simd, count) })
        }),
        Work::Memory { read, written } => {
            let lines = |bytes: usize| vec![Line([1; 16]); bytes / threads / 64 + 4];
            let (source, mut target) = (lines(read), lines(written + written / 1024));
            Box::new(move || {
                dispatch!(level, simd => match 2 * written / read {
                    0 => pass::<_, 4, 0>(simd, &source, &mut target),
                    1 => pass::<_, 2, 1>(simd, &source, &mut target),
                    2 => pass::<_, 1, 1>(simd, &source, &mut target),
                    _ => pass::<_, 1, 2>(simd, &source, &mut target),
                });
                black_box(&target);
            })
        }
    }
}

fn main() -> Result<()> {
    let narrow = std::env::args().nth(1).is_some_and(|lanes| lanes == "wasm");
    let mut shares: Option<Vec<_>> = None;
    harness::serve(|request| {
        Ok(match request {
            Request::Prepare { work } => {
                shares = work
                    .map(|work| (0..rayon::current_num_threads()).map(|_| share(&work, narrow)).collect());
                json!(shares.is_some())
            }
            Request::Time { calls } => {
                let shares = shares.as_mut().context("no row is prepared")?;
                json!(harness::milliseconds(1, || {
                    shares.par_iter_mut().for_each(|share| (0..calls).for_each(|_| share()));
                    Ok(())
                })?)
            }
        })
    })
}
