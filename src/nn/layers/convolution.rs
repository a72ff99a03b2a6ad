//! Convolutional layers.

use super::weight_and_bias;
use crate::error::{Result, ensure, named};
use crate::nn::functional::{self as F, Conv, ConvTranspose, Extent};
use crate::nn::{Layer, module};
use crate::{Create, Tensor};

/// The parameters of a convolution from `channels[0]` to `channels[1]`.
fn filters(
    op: &'static str,
    channels @ [inputs, outputs]: [usize; 2],
    kernel: &[usize],
    groups: usize,
    [transposed, bias]: [bool; 2],
    create: &Create,
) -> Result<(Tensor, Option<Tensor>)> {
    let fits = groups > 0 && channels.iter().all(|count| count.is_multiple_of(groups));
    ensure!(fits, Argument, op, "{inputs} and {outputs} channels cannot be shared among {groups} groups");
    let leading = if transposed { [inputs, outputs / groups] } else { [outputs, inputs / groups] };
    named(op, || weight_and_bias(&[&leading, kernel].concat(), bias.then_some(outputs), create))
}

macro_rules! convolutions {
    ($($name:ident = $function:ident($rank:literal, $options:ident, $transposed:literal);)*) => {$(
        #[doc = concat!("[`F::", stringify!($function), "`] with its own filters.")]
        #[derive(Clone, Debug)]
        pub struct $name {
            /// The filters.
            pub weight: Tensor,
            /// One for each channel of the result.
            pub bias: Option<Tensor>,
            /// How the filters slide.
            pub options: $options,
        }

        impl $name {
            /// A layer with random parameters.
            pub fn new(
                in_channels: usize,
                out_channels: usize,
                kernel_size: impl Into<Extent>,
                options: $options,
                bias: bool,
                create: impl Into<Create>,
            ) -> Result<Self> {
                let (op, channels) = (stringify!($name), [in_channels, out_channels]);
                let kernel = kernel_size.into().each(op, "kernel size", $rank, 1)?;
                let (weight, bias) = filters(op, channels, &kernel, options.groups, [$transposed, bias], &create.into())?;
                Ok(Self { weight, bias, options })
            }
        }

        module!($name { weight, bias });

        impl Layer for $name {
            fn forward(&self, input: &Tensor) -> Result<Tensor> {
                F::$function(input, &self.weight, self.bias.as_ref(), self.options.clone())
            }
        }
    )*};
}

convolutions! {
    Conv1d = conv1d(1, Conv, false);
    Conv2d = conv2d(2, Conv, false);
    Conv3d = conv3d(3, Conv, false);
    ConvTranspose1d = conv_transpose1d(1, ConvTranspose, true);
    ConvTranspose2d = conv_transpose2d(2, ConvTranspose, true);
    ConvTranspose3d = conv_transpose3d(3, ConvTranspose, true);
}
