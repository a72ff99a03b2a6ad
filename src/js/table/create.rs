//! Making tensors.

use js_sys::Uint8Array;

use crate::error::{Result, ensure};
use crate::js::args::Literal;
use crate::js::declare::entries;
use crate::js::runtime::fresh;
use crate::js::{Resource, host};
use crate::{Create, DType, Device, Generator, Operand, Scalar, Tensor};

fn stream(generator: Option<Generator>, seed: Option<u64>) -> Result<Generator> {
    ensure!(
        generator.is_none() || seed.is_none(),
        Argument,
        "random",
        "give a generator or a seed, not both"
    );
    Ok(generator.or(seed.map(Generator::new)).unwrap_or_else(|| Generator::global().clone()))
}

entries! {
    #[section = "Create"]
    #[internal] from_host(bytes: &Uint8Array, source: DType, shape: Vec<usize>, extremes: Vec<Scalar>, dtype: DType [?], device: Device [?], requires_grad: bool [Create]) => host::from_bytes(bytes, source, &shape, &extremes, fresh(dtype, device, requires_grad));
    zeros(size: Vec<usize>; dtype: DType [?], device: Device [?], requires_grad: bool [Create]) => Tensor::zeros(size, fresh(dtype, device, requires_grad));
    /// A tensor of zeros, since memory is never left unset.
    empty(size: Vec<usize>; dtype: DType [?], device: Device [?], requires_grad: bool [Create]) => Tensor::zeros(size, fresh(dtype, device, requires_grad));
    ones(size: Vec<usize>; dtype: DType [?], device: Device [?], requires_grad: bool [Create]) => Tensor::ones(size, fresh(dtype, device, requires_grad));
    full(size: Vec<usize>, fill_value: Literal; dtype: DType [?], device: Device [?], requires_grad: bool [Create]) => Tensor::full(size, fill_value.value, fresh(dtype.or(Some(fill_value.dtype)), device, requires_grad));
    #[alias = "empty_like"] zeros_like(input: &Tensor; dtype: DType [?], device: Device [?], requires_grad: bool [Create]) => input.zeros_like(Create { dtype, device, requires_grad });
    ones_like(input: &Tensor; dtype: DType [?], device: Device [?], requires_grad: bool [Create]) => input.ones_like(Create { dtype, device, requires_grad });
    full_like(input: &Tensor, fill_value: Scalar; dtype: DType [?], device: Device [?], requires_grad: bool [Create]) => input.full_like(fill_value, Create { dtype, device, requires_grad });
    eye(n: usize, m: usize [?]; dtype: DType [?], device: Device [?], requires_grad: bool [Create]) => Tensor::eye(n, m.unwrap_or(n), fresh(dtype, device, requires_grad));
    /// The numbers from `start` up to, but not including, `end`, `step` apart. With no `end`, they run from 0 up to `start`.
    arange(start: Literal, end: Scalar [?], step: Scalar = 1.into(); dtype: DType [?], device: Device [?], requires_grad: bool [Create]) => Tensor::arange(end.map_or(0.into(), |_| start.value), end.unwrap_or(start.value), step, fresh(dtype.or(Some(start.dtype)), device, requires_grad));
    linspace(start: f64, end: f64, steps: usize; dtype: DType [?], device: Device [?], requires_grad: bool [Create]) => Tensor::linspace(start, end, steps, fresh(dtype, device, requires_grad));

    #[section = "Random"]
    manual_seed(seed: u64) => { crate::manual_seed(seed); Ok(()) };
    #[internal] new_generator(seed: u64) => Ok(Resource(std::rc::Rc::new(Generator::new(seed))));
    #[internal] seed_generator(generator: Generator, seed: u64) => { generator.manual_seed(seed); Ok(()) };
    rand(size: Vec<usize>; dtype: DType [?], device: Device [?], requires_grad: bool [Create], generator: Generator [?], seed: u64 [?]) => stream(generator, seed)?.rand(size, fresh(dtype, device, requires_grad));
    randn(size: Vec<usize>; dtype: DType [?], device: Device [?], requires_grad: bool [Create], generator: Generator [?], seed: u64 [?]) => stream(generator, seed)?.randn(size, fresh(dtype, device, requires_grad));
    #[function] normal(mean: Operand, std: Operand, size: Vec<usize> [?]; dtype: DType [?], device: Device [?], requires_grad: bool [Create], generator: Generator [?], seed: u64 [?]) => { let on = [&mean, &std].into_iter().find_map(Operand::tensor).map(|tensor| tensor.device().clone()); stream(generator, seed)?.normal(mean, std, size.as_deref(), fresh(dtype, device.or(on), requires_grad)) };
    randint(low: i64, high: i64, size: Vec<usize>; dtype: DType [?], device: Device [?], requires_grad: bool [Create], generator: Generator [?], seed: u64 [?]) => stream(generator, seed)?.randint(low, high, size, fresh(dtype, device, requires_grad));
    randint(high: i64, size: Vec<usize>; dtype: DType [?], device: Device [?], requires_grad: bool [Create], generator: Generator [?], seed: u64 [?]) => stream(generator, seed)?.randint(0, high, size, fresh(dtype, device, requires_grad));
    randperm(n: usize; dtype: DType [?], device: Device [?], requires_grad: bool [Create], generator: Generator [?], seed: u64 [?]) => stream(generator, seed)?.randperm(n, fresh(dtype, device, requires_grad));
    bernoulli(input: &Tensor; generator: Generator [?], seed: u64 [?]) => stream(generator, seed)?.bernoulli(input);
    multinomial(input: &Tensor, num_samples: usize, replacement: bool = false; generator: Generator [?], seed: u64 [?]) => stream(generator, seed)?.multinomial(input, num_samples, replacement);
    rand_like(input: &Tensor; dtype: DType [?], device: Device [?], requires_grad: bool [Create], generator: Generator [?], seed: u64 [?]) => stream(generator, seed)?.rand(input.shape(), Create { dtype, device, requires_grad }.like(input));
    randn_like(input: &Tensor; dtype: DType [?], device: Device [?], requires_grad: bool [Create], generator: Generator [?], seed: u64 [?]) => stream(generator, seed)?.randn(input.shape(), Create { dtype, device, requires_grad }.like(input));
    randint_like(input: &Tensor, low: i64, high: i64; dtype: DType [?], device: Device [?], requires_grad: bool [Create], generator: Generator [?], seed: u64 [?]) => stream(generator, seed)?.randint(low, high, input.shape(), Create { dtype, device, requires_grad }.like(input));
    randint_like(input: &Tensor, high: i64; dtype: DType [?], device: Device [?], requires_grad: bool [Create], generator: Generator [?], seed: u64 [?]) => stream(generator, seed)?.randint(0, high, input.shape(), Create { dtype, device, requires_grad }.like(input));
}
