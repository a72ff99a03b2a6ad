//! Products with weights of a few bits.

use tenrec::nn::functional as F;
use tenrec::{DType, Device, Generator, Result, Tensor};

use super::{assert_all_close, leaf, with_gradients};
use crate::support::{assert_exact, assert_fails, lanes, tensor, values};

/// The weight that the documented format stands for.
fn decoded(words: &Tensor, scales: &Tensor, bits: usize, [outputs, inputs]: [usize; 2]) -> Result<Tensor> {
    let (words, scales) = (words.to_vec::<i32>()?, values(scales)?);
    let weight = (0..outputs * inputs).map(|at| {
        let (output, input) = (at / inputs, at % inputs);
        let raised = words[input * bits / 32 * outputs + output] << (32 - bits - input * bits % 32);
        f64::from(raised >> (32 - bits)) * scales[input / 32 * outputs + output]
    });
    Ok(tensor(&weight.collect::<Vec<_>>(), [outputs, inputs], DType::Float64, &Device::cpu()))
}

#[test]
fn a_quantised_product_is_that_of_its_decoded_weight() -> Result<()> {
    for (turn, [rows, inputs, outputs]) in
        [[1, 64, 200], [2, 45, 67], [9, 100, 3], [70, 600, 75]].into_iter().enumerate()
    {
        for (device, bits) in lanes(turn).iter().flat_map(|device| [(device, 8), (device, 4)]) {
            let original = (Generator::new(7).randn([outputs, inputs], device)? / (inputs as f64).sqrt())?;
            let (words, scales) = F::quantize_weight(&original, bits)?;
            let weight = decoded(&words, &scales, bits, [outputs, inputs])?;
            let error = (&weight - original.to_device(&Device::cpu())?)?.abs()?.max()?.item::<f64>()?;
            assert!(error <= f64::from(scales.abs()?.max()?.item::<f32>()?), "{error} is more than one step");

            let leaves = |dtype, device: &Device| -> Result<_> {
                Ok([leaf(1, &[rows, inputs], dtype, device)?, leaf(2, &[outputs], dtype, device)?])
            };
            let actual = with_gradients(&leaves(DType::Float32, device)?, |t| {
                F::quantized_linear(&t[0], &words, &scales, Some(&t[1]))
            })?;
            let expected = with_gradients(&leaves(DType::Float64, &Device::cpu())?, |t| {
                F::linear(&t[0], &weight, Some(&t[1]))
            })?;
            assert_all_close(&actual, &expected, 3e-5);
        }
    }
    Ok(())
}

#[test]
fn zeros_stay_zeros_and_misfits_are_refused() -> Result<()> {
    let (words, scales) = F::quantize_weight(&Tensor::zeros([2, 40], ())?, 4)?;
    assert_exact(&F::quantized_linear(&Tensor::ones([40], ())?, &words, &scales, None)?, &[0, 0]);
    assert_fails(
        F::quantized_linear(&Tensor::ones([80], ())?, &words, &scales, None),
        "shape",
        "quantized_linear",
        "does not fit",
    );
    assert_fails(F::quantize_weight(&scales, 3), "argument", "quantize_weight", "8 or 4");
    Ok(())
}
