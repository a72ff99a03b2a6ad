//! Small matrices, one in each lane of a vector. Every lane takes the same steps, and a mask stands in for
//! each branch, so a matrix's result does not depend on its neighbours.

use fearless_simd::prelude::*;

use super::{Part, cut};
use crate::Result;
use crate::cpu::matrix::{copy_matrix, matrix};
use crate::cpu::simd::with_simd;
use crate::cpu::vector::Float;
use crate::kernel::linalg::{Linalg, SWEEPS, Task};

pub(super) fn run<T: Float>(mut part: Part<T>) -> Result<()> {
    with_simd!(simd => groups::<_, T, T::Vector<_>>(simd, &mut part));
    Ok(())
}

#[inline(always)]
fn groups<S: Simd, T: Float, V: SimdFloat<S, Element = T>>(simd: S, part: &mut Part<T>) {
    let (sizes, count, Linalg { task, rows: m, columns: n, .. }) = (part.sizes(), part.count(), *part.linalg);
    let zero = V::splat(simd, T::zero());
    let mut room = vec![zero; m * m + sizes.iter().sum::<usize>()];
    let (coefficients, room) = room.split_at_mut(m * m);
    for first in (0..count).step_by(V::LEN) {
        let lanes = V::LEN.min(count - first);
        let [a, second, third, fourth] = cut(room, sizes);
        let matrices = matrix(part.outputs[0], first * m * n, [m * n, lanes], [1, (m * n) as isize]);
        copy_matrix(matrices, elements(a), V::LEN);
        match task {
            Task::Lu | Task::Inverse => lu(zero, a, second, &mut third[0], n),
            Task::Cholesky => cholesky(zero, a, n),
            Task::Triangular { upper, unit, .. } => {
                for lane in 0..lanes {
                    let (start, [down, along]) = part.coefficients(first + lane).expect("the task has them");
                    for (row, vectors) in coefficients.chunks_exact_mut(m).enumerate() {
                        for column in if upper { row..m } else { 0..row + 1 } {
                            vectors[column][lane] = part.operand
                                [start.wrapping_add_signed(row as isize * down + column as isize * along)];
                        }
                    }
                }
                substitute(coefficients, a, [m, n], upper, unit);
            }
            Task::Qr { q_columns } => qr(zero, a, second, third, [m, n, q_columns]),
            Task::Jacobi { symmetric, .. } => {
                third[0] = jacobi(zero, a, second, n, symmetric, T::from_f64(part.linalg.slack()));
            }
            Task::Spectrum { .. } => unreachable!("it takes one matrix at a time"),
        }
        if let Task::Inverse = task {
            for (row, origin) in fourth.chunks_exact_mut(n).zip(&*second) {
                for (column, element) in row.iter_mut().enumerate() {
                    *element =
                        origin.simd_eq(zero + T::from_f64(column as f64)).select(zero + T::one(), zero);
                }
            }
            for upper in [false, true] {
                substitute(a, fourth, [n, n], upper, !upper);
            }
        }
        for (output, vectors) in
            part.outputs.iter_mut().zip([a, second, third, fourth]).filter(|pair| !pair.1.is_empty())
        {
            let len = vectors.len();
            copy_matrix(
                matrix(elements(vectors), 0, [lanes, len], [1, V::LEN as isize]),
                &mut output[first * len..],
                len,
            );
        }
    }
}

/// The lanes of one vector after another.
#[inline(always)]
fn elements<S: Simd, T: Float, V: SimdFloat<S, Element = T>>(vectors: &mut [V]) -> &mut [T] {
    assert!(size_of::<V>() == V::LEN * size_of::<T>());
    // SAFETY: a vector of this size is its lanes and nothing else, and any bits are a valid lane.
    unsafe { std::slice::from_raw_parts_mut(vectors.as_mut_ptr().cast(), vectors.len() * V::LEN) }
}

/// Two different rows of length `n`.
#[inline(always)]
fn two_rows<V>(matrix: &mut [V], n: usize, first: usize, second: usize) -> [&mut [V]; 2] {
    let rows = [first * n..(first + 1) * n, second * n..(second + 1) * n];
    matrix.get_disjoint_mut(rows).expect("the rows differ")
}

#[inline(always)]
fn set_identity<S: Simd, T: Float, V: SimdFloat<S, Element = T>>(zero: V, matrix: &mut [V], columns: usize) {
    matrix.fill(zero);
    for one in matrix.iter_mut().step_by(columns + 1).take(columns) {
        *one = zero + T::one();
    }
}

#[inline(always)]
fn lu<S: Simd, T: Float, V: SimdFloat<S, Element = T>>(
    zero: V,
    a: &mut [V],
    order: &mut [V],
    sign: &mut V,
    n: usize,
) {
    let (m, one) = (order.len(), zero + T::one());
    for (row, origin) in order.iter_mut().enumerate() {
        *origin = zero + T::from_f64(row as f64);
    }
    *sign = one;
    for k in 0..n {
        for i in k + 1..m {
            let [top, row] = two_rows(a, n, k, i);
            let better = row[k].abs().simd_gt(top[k].abs());
            for (x, y) in top.iter_mut().zip(row) {
                (*x, *y) = (better.select(*y, *x), better.select(*x, *y));
            }
            (order[k], order[i]) = (better.select(order[i], order[k]), better.select(order[k], order[i]));
            *sign = better.select(-*sign, *sign);
        }
        let pivot = a[k * n + k].simd_eq(zero).select(one, a[k * n + k]);
        for i in k + 1..m {
            let [top, row] = two_rows(a, n, k, i);
            let factor = row[k] / pivot;
            row[k] = factor;
            // Rounding the product lets more singular matrices cancel to an exact zero.
            for (x, &y) in row[k + 1..].iter_mut().zip(&top[k + 1..]) {
                *x -= factor * y;
            }
        }
    }
}

#[inline(always)]
fn cholesky<S: Simd, T: Float, V: SimdFloat<S, Element = T>>(zero: V, a: &mut [V], n: usize) {
    for j in 0..n {
        for i in j..n {
            let mut rest = a[i * n + j];
            for (&x, &y) in a[i * n..][..j].iter().zip(&a[j * n..][..j]) {
                rest = (-x).mul_add(y, rest);
            }
            a[j * n + i] = zero;
            a[i * n + j] = if i == j { rest.sqrt() } else { rest / a[j * n + j] };
        }
    }
}

#[inline(always)]
fn substitute<S: Simd, V: SimdFloat<S>>(
    a: &[V],
    b: &mut [V],
    [n, columns]: [usize; 2],
    upper: bool,
    unit: bool,
) {
    for step in 0..n {
        let (i, known) = if upper { (n - 1 - step, n - step..n) } else { (step, 0..step) };
        for column in 0..columns {
            let mut rest = b[i * columns + column];
            for j in known.clone() {
                rest = (-a[i * n + j]).mul_add(b[j * columns + column], rest);
            }
            b[i * columns + column] = if unit { rest } else { rest / a[i * n + i] };
        }
    }
}

/// Reflects the columns of `matrix` from the `first` on in `v`, which starts at row `top`.
#[inline(always)]
fn reflect<S: Simd, V: SimdFloat<S>>(
    v: &[V],
    tau: V,
    matrix: &mut [V],
    columns: usize,
    [top, first]: [usize; 2],
) {
    for j in first..columns {
        let mut dot = v[0] * matrix[top * columns + j];
        for (i, &v) in v.iter().enumerate().skip(1) {
            dot = v.mul_add(matrix[(top + i) * columns + j], dot);
        }
        let weight = -(tau * dot);
        for (i, &v) in v.iter().enumerate() {
            let x = &mut matrix[(top + i) * columns + j];
            *x = weight.mul_add(v, *x);
        }
    }
}

#[inline(always)]
fn qr<S: Simd, T: Float, V: SimdFloat<S, Element = T>>(
    zero: V,
    a: &mut [V],
    r: &mut [V],
    q: &mut [V],
    [m, n, q_columns]: [usize; 3],
) {
    let (mut v, mut taus, one) = ([zero; 16], [zero; 16], zero + T::one());
    for k in 0..n {
        let (head, mut tail) = (a[k * n + k], zero);
        for i in k + 1..m {
            tail = a[i * n + k].mul_add(a[i * n + k], tail);
        }
        let idle = tail.simd_le(super::householder::negligible::<T>());
        let beta = idle.select(head, -head.mul_add(head, tail).sqrt().copysign(head));
        let scale = idle.select(zero, one / (head - beta));
        (v[k], taus[k]) = (idle.select(zero, one), idle.select(zero, (beta - head) / beta));
        for i in k + 1..m {
            v[i] = a[i * n + k] * scale;
        }
        reflect(&v[k..m], taus[k], a, n, [k, k + 1]);
        for i in 0..m {
            if i < n {
                r[i * n + k] = if i < k {
                    a[i * n + k]
                } else if i == k {
                    beta
                } else {
                    zero
                };
            }
            a[i * n + k] = if i < k { zero } else { v[i] };
        }
    }
    set_identity(zero, q, q_columns);
    for k in (0..n.min(q_columns)).rev() {
        for i in k..m {
            v[i] = a[i * n + k];
        }
        reflect(&v[k..m], taus[k], q, q_columns, [k, k]);
    }
}

/// Gives the sweeps that had work to do. `shaders/linalg/jacobi.wgsl` explains the method.
#[inline(always)]
fn jacobi<S: Simd, T: Float, V: SimdFloat<S, Element = T>>(
    zero: V,
    a: &mut [V],
    basis: &mut [V],
    n: usize,
    symmetric: bool,
    slack: T,
) -> V {
    let (one, floor) = (zero + T::one(), T::epsilon() / T::from_f64(16.0));
    set_identity(zero, basis, n);
    for i in (0..n).filter(|_| symmetric) {
        for j in 0..i {
            a[j * n + i] = a[i * n + j];
        }
    }
    let (mut sweeps, mut active) = (zero, zero.simd_eq(zero));
    for _ in 0..SWEEPS {
        let mut again = zero.simd_lt(zero);
        // Pairs with one sum share no row, so the processor can overlap their square roots.
        for sum in 1..(2 * n).saturating_sub(2) {
            for p in (sum + 1).saturating_sub(n)..sum.div_ceil(2) {
                let q = sum - p;
                let left = if symmetric { &*basis } else { &*a };
                let (mut alpha, mut beta, mut gamma, mut mirrored) = (zero, zero, zero, zero);
                let rows = a[p * n..][..n].iter().zip(&a[q * n..][..n]);
                for ((&x, &y), (&u, &v)) in rows.zip(left[p * n..][..n].iter().zip(&left[q * n..][..n])) {
                    (alpha, beta) = (u.mul_add(x, alpha), v.mul_add(y, beta));
                    (gamma, mirrored) = (u.mul_add(y, gamma), v.mul_add(x, mirrored));
                }
                let twice = gamma + mirrored;
                let (noise, counts) = match symmetric {
                    true => (alpha.abs().max(beta.abs()) * T::epsilon() + floor, active),
                    false => (
                        (alpha * beta).sqrt() * T::epsilon(),
                        active & alpha.min(beta).simd_gt(floor * floor),
                    ),
                };
                let turns = counts & twice.abs().simd_gt(noise + noise);
                if !turns.any_true() {
                    continue;
                }
                again |= turns & twice.abs().simd_gt((noise + noise) * slack);
                let cotangent = (beta - alpha) / twice;
                let tangent =
                    one / (cotangent + cotangent.mul_add(cotangent, one).sqrt().copysign(cotangent));
                let tangent = turns.select(tangent, zero);
                let secant = tangent.mul_add(tangent, one).sqrt();
                let (sine, half) = (tangent / secant, tangent / (secant + one));
                for matrix in [&mut *a, &mut *basis] {
                    if !matrix.is_empty() {
                        let [first, second] = two_rows(matrix, n, p, q);
                        for (x, y) in first.iter_mut().zip(second) {
                            (*x, *y) = (
                                (-sine).mul_add(half.mul_add(*x, *y), *x),
                                sine.mul_add((-half).mul_add(*y, *x), *y),
                            );
                        }
                    }
                }
            }
        }
        (sweeps, active) = (again.select(sweeps + one, sweeps), again);
        if !active.any_true() {
            break;
        }
    }
    sweeps
}
