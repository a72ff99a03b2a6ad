//! Assertions about elements and errors.

use std::fmt::Debug;

use tenrec::{Result, Scalar, Tensor};

use super::scalars;

/// Describes the first pair that is further apart than `tolerance`, which is relative above one. Integers
/// must be equal, and NaN matches NaN.
pub fn first_difference(actual: &[Scalar], expected: &[Scalar], tolerance: f64) -> Option<String> {
    if actual.len() != expected.len() {
        return Some(format!("there are {} elements, not {}", actual.len(), expected.len()));
    }
    let differs = |(actual, expected): (&Scalar, &Scalar)| match (actual, expected) {
        (Scalar::Int(actual), Scalar::Int(expected)) => actual != expected,
        _ => {
            let (actual, expected) = (actual.to_complex(), expected.to_complex());
            let allowed = tolerance * expected.norm().max(1.0);
            [(actual.re, expected.re), (actual.im, expected.im)].into_iter().any(|(actual, expected)| {
                let near = (actual - expected).abs() <= allowed && expected.is_finite();
                !(actual == expected || (actual.is_nan() && expected.is_nan()) || near)
            })
        }
    };
    let at = actual.iter().zip(expected).position(differs)?;
    Some(format!("element {at} is {}, not {}", actual[at], expected[at]))
}

#[track_caller]
pub fn assert_close<T: Into<Scalar> + Copy>(actual: &Tensor, expected: &[T], tolerance: f64) {
    let expected: Vec<Scalar> = expected.iter().map(|&value| value.into()).collect();
    let read = scalars(actual).expect("the tensor can be read");
    if let Some(difference) = first_difference(&read, &expected, tolerance) {
        panic!("in {actual:?}, {difference}");
    }
}

#[track_caller]
pub fn assert_exact<T: Into<Scalar> + Copy>(actual: &Tensor, expected: &[T]) {
    assert_close(actual, expected, 0.0);
}

/// Asserts an error of the kind `code` that blames `op` and has `words` in its cause.
#[track_caller]
pub fn assert_fails<T: Debug>(result: Result<T>, code: &str, op: &str, words: &str) {
    let error = result.expect_err(op);
    assert_eq!((error.code(), error.op()), (code, op), "{error}");
    assert!(error.cause().contains(words), "{error} lacks {words:?}");
}
