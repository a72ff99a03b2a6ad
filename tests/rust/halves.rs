//! Conversions of every half, and of the float32s around every rounding boundary, against the `half` crate.

use tenrec::{DType, Element, Result, Tensor, bf16, f16};

use crate::support::on_every_device;

/// NaNs may differ in their payload.
fn bits(x: f32) -> u32 {
    if x.is_nan() { u32::MAX } else { x.to_bits() }
}

macro_rules! conversions {
    ($($name:ident: $half:ident),*) => {$(
        #[test]
        fn $name() -> Result<()> {
            let halves: Vec<$half> = (0..=u16::MAX).map($half::from_bits).collect();
            let mut singles = vec![65519.996, 65520.0, f32::MAX, f32::MIN, f32::from_bits(0x7f80_0001)];
            for pair in halves.windows(2) {
                let tie = pair[0].to_f64().midpoint(pair[1].to_f64()) as f32;
                singles.extend([pair[0].to_f32(), tie.next_down(), tie, tie.next_up()]);
            }
            on_every_device(|device| {
                let widened = Tensor::from_slice(&halves, [halves.len()], device)?.to(DType::Float32)?;
                for (half, single) in halves.iter().zip(widened.to_vec::<f32>()?) {
                    assert_eq!(bits(single), bits(half.to_f32()), "widening {half:e}");
                }
                let narrowed = Tensor::from_slice(&singles, [singles.len()], device)?.to($half::DTYPE)?;
                for (&single, half) in singles.iter().zip(narrowed.to_vec::<$half>()?) {
                    let expected = $half::from_f32(single);
                    assert_eq!(bits(half.to_f32()), bits(expected.to_f32()), "narrowing {single:e}");
                }
                Ok(())
            })
        }
    )*};
}

conversions!(float16: f16, bfloat16: bf16);
