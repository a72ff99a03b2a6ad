//! Linear layers whose weights are integers of a few bits.

use super::correlation::lengthened;
use crate::engine::View;
use crate::error::{Result, ensure, named};
use crate::kernel::{Product, Quantized};
use crate::layout::{Shape, check_shape};
use crate::ops::Takes;
use crate::{DType, Reduce, Tensor, no_grad};

const GROUP: usize = Quantized::GROUP;

/// Rounds a weight of shape `[outputs, inputs]` to integers of 8 or 4 `bits`, with a scale for each 32 inputs of each
/// output. It gives the int32 words and the float32 scales that `quantized_linear` takes.
///
/// With the inputs padded to a multiple of 32, the words have shape `[inputs * bits / 32, outputs]`, and each holds
/// the signed integers of consecutive inputs from its low bits up. The scales have shape `[inputs / 32, outputs]`.
pub fn quantize_weight(weight: &Tensor, bits: usize) -> Result<(Tensor, Tensor)> {
    const OP: &str = "quantize_weight";
    ensure!(matches!(bits, 4 | 8), Argument, OP, "the bits must be 8 or 4, not {bits}");
    weight.check_rank(OP, "the weight", 2)?;
    Takes::Floats.check(OP, weight.dtype())?;
    let (outputs, groups, per_word) = (weight.shape()[0], weight.shape()[1].div_ceil(GROUP), 32 / bits);
    named(OP, || {
        no_grad(|| {
            let grouped = lengthened(&weight.to(DType::Float32)?, 1, groups * GROUP)?
                .reshaped(&[outputs, groups, GROUP])?;
            // The element of greatest magnitude becomes the least integer, which has no positive twin.
            let ([least, greatest], limit) =
                ([Tensor::amin, Tensor::amax].map(|end| end(&grouped, Reduce::keeping(2))), 1 << (bits - 1));
            let (least, greatest) = (least?, greatest?);
            let scales = (greatest.gt(-&least)?.choose(&greatest, &least)? / -limit)?;
            let integers = (&grouped / scales.eq(0)?.choose(1, &scales))?
                .round()?
                .clamp(-limit, limit - 1)?
                .to(DType::Int32)?;
            let fields = (integers & (2 * limit - 1))?.reshaped(&[outputs, groups * bits, per_word])?;
            let words = fields.bitwise_left_shift(shifts(weight, bits))?.sum_as(2, Some(DType::Int32))?;
            let [words, scales] = [words, scales.reshaped(&[outputs, groups])?].map(|x| {
                let stored = x.t()?.packed(OP, None)?;
                stored.compute().map(|()| stored)
            });
            Ok((words?, scales?))
        })
    })
}

/// Where each integer of a word starts.
fn shifts(beside: &Tensor, bits: usize) -> Result<Tensor> {
    Tensor::arange(0, 32, bits as i64, (DType::Int32, beside.device()))
}

/// The weight as floats of shape `[inputs, outputs]`.
fn dequantized(words: &Tensor, scales: &Tensor, inputs: usize) -> Result<Tensor> {
    let ([groups, outputs], bits) =
        ([0, 1].map(|dim| scales.shape()[dim]), words.shape()[0] / scales.shape()[0]);
    let raised =
        words.unsqueeze(1)?.bitwise_left_shift((32 - bits as i64 - shifts(words, bits)?)?.unsqueeze(1))?;
    let integers = raised.bitwise_right_shift(32 - bits)?.reshaped(&[groups, GROUP, outputs])?;
    (integers * scales.unsqueeze(1))?.reshaped(&[groups * GROUP, outputs])?.sliced(0, 0, inputs, 1)
}

/// `linear` with the words and scales from `quantize_weight`, which become floats only inside the kernel. It computes
/// in float32, and gradients flow to the input and the bias.
pub fn quantized_linear(
    input: &Tensor,
    weight: &Tensor,
    scales: &Tensor,
    bias: Option<&Tensor>,
) -> Result<Tensor> {
    const OP: &str = "quantized_linear";
    [weight, scales].into_iter().chain(bias).try_for_each(|other| input.check_same_device(OP, other))?;
    let dtypes = [input, weight, scales].map(Tensor::dtype);
    let typed = dtypes[0].arithmetic() == DType::Float32 && dtypes[1] == DType::Int32 && dtypes[2].is_float();
    ensure!(
        typed,
        DType,
        OP,
        "it takes an input of at most float32, int32 words and float scales, not {}, {} and {}",
        dtypes[0],
        dtypes[1],
        dtypes[2]
    );
    let (own, k) = (input.shape(), input.shape().last().copied().unwrap_or(0));
    let (groups, n) = (k.div_ceil(GROUP), scales.shape().last().copied().unwrap_or(0));
    let bits = [8, 4]
        .into_iter()
        .find(|bits| k > 0 && weight.shape() == [groups * bits, n] && scales.shape() == [groups, n]);
    let Some(bits) = bits else {
        let (words, scales) = (weight.shape(), scales.shape());
        return Err(crate::error::error!(
            Shape,
            OP,
            "an input of shape {own:?} does not fit words of shape {words:?} and scales of shape {scales:?}"
        ));
    };
    let shape: Shape = own[..own.len() - 1].iter().copied().chain([n]).collect();
    input.device().check_room(OP, check_shape(OP, &shape)?, DType::Float32)?;
    input.widened(OP, Takes::Floats, |x| {
        let (rows, scales) =
            (x.snapshot().reshaped(&[x.numel() / k, k])?, scales.detach().to(DType::Float32)?);
        let product = if shape.contains(&0) {
            View::constant(x.device(), x.dtype(), &shape, 0.into())
        } else {
            let [words, scales] = [weight, &scales].map(|operand| operand.snapshot().packed(None));
            let task = Product::Quantized(Quantized { a: rows.layout.clone(), n, bits });
            View::multiplied(task, &[&rows.value, &words?.value, &scales?.value], &shape)?
        };
        let gradient =
            move |g: &Tensor, [words, scales]: [&Tensor; 2]| g.matmul(&dequantized(words, scales, k)?.t()?);
        let product = Tensor::new(product).record(OP).wrt(x, [weight, &scales], gradient).finish()?;
        bias.iter().try_fold(product, |product, bias| product + bias.to(x.dtype())?.broadcast_to(&shape))
    })
}
