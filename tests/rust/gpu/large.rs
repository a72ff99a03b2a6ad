//! A tensor of 600 MB, on a device that is held to WebGPU's default limits.

use tenrec::nn::functional::embedding;
use tenrec::{DType, Device, Result, Tensor};

use super::limited;
use crate::support::table;

type Case = (&'static str, fn(&Tensor) -> Result<Tensor>);

const SHAPE: [usize; 2] = [15_001, 10_007];

#[test]
#[ignore = "long"]
fn long_600_mb_gives_the_answers_of_the_cpu() -> Result<()> {
    let Some(gpu) = limited(u64::MAX) else { return Ok(()) };
    // Small whole numbers have the same sums in any order.
    let mut rng = fastrand::Rng::with_seed(1);
    let data: Vec<f32> = (0..SHAPE[0] * SHAPE[1]).map(|_| rng.i8(-2..3).into()).collect();
    fn picks(x: &Tensor) -> Result<Tensor> {
        (Tensor::arange(0, 4000, 1, x.device())? * 7919)?.remainder(SHAPE[1] as i64)? + 4990
    }
    let cases: &[Case] = table!(
        |x| Ok(x.clone()),
        x.t()?.contiguous(),
        x.get(("::-3", "1::2")),
        (x * x)? + x.select(0, 9000)?,
        x.gt(0),
        x.to(DType::Float64)?.sum(..),
        x.sum(..),
        x.sum(0),
        x.argmax(1),
        x.cumsum(0, None),
        embedding(&picks(x)?, x, None),
        x.gather(0, &picks(x)?.view([40, 100])?),
        Tensor::cat(&[x.narrow(1, 5, 3)?, x.clone()], 1),
        x.matmul(&x.narrow(0, 0, 3)?.t()?),
        x.narrow(1, 0, 2)?.t()?.matmul(x),
        x.narrow(1, 0, 9)?.matmul(&x.narrow(0, 0, 9)?),
        x.index_add_(0, &picks(x)?, &x.narrow(0, 0, 4000)?, 1),
        x.narrow(1, 7, 5000)?.add_(1).map(|_| x.clone()),
    );
    let (expected, actual) =
        (Tensor::from_slice(&data, SHAPE, &Device::cpu())?, Tensor::from_slice(&data, SHAPE, &gpu)?);
    for (name, case) in cases {
        println!("{name}");
        // Adding zero makes -0 into 0, whose sign a sum does not promise.
        let bytes = |x| case(x).and_then(|y| if y.dtype().is_float() { y + 0 } else { Ok(y) })?.to_bytes();
        assert!(bytes(&actual)? == bytes(&expected)?, "{name} differs");
    }
    Ok(())
}
