//! First and second derivatives against finite differences.

use tenrec::autograd::{GradOptions, GradcheckOptions, grad, gradcheck};
use tenrec::nn::functional::*;
use tenrec::*;

use crate::support::{assert_fails, gpus, integers, mask, table, tensor, written};

/// Two 2 × 3 matrices.
type Function = fn([&Tensor; 2]) -> Result<Tensor>;

fn index(like: &Tensor) -> Result<Tensor> {
    integers(&[2, 0, 2, 1, 1, 0], like.device()).reshape([2, 3])
}

fn labels(like: &Tensor) -> Tensor {
    integers(&[2, 0], like.device())
}

fn chosen(like: &Tensor) -> Result<Tensor> {
    mask("101001", like.device()).reshape([2, 3])
}

/// `x` after a write to it, or to a view of it.
/// One of each kind of backward kernel.
const ON_EVERY_LANE: &[(&str, Function)] = table! { |[x, y]|
    (x * y.sum(0))?.tanh(), x.matmul(&y.t()?), x.log_softmax(1), x.amax(1), x.cumsum(1, None),
    x.gather(1, &index(x)?), written(x, |z| z.get((.., 1..))?.mul_(y.get((.., ..2)))),
    cross_entropy(x, &labels(x), ClassLoss::default()),
};

const ON_THE_CPU: &[(&str, Function)] = table! { |[x, y]|
    x + y, x - y, x * y, x / y, -x, 2.0 / x, x.add_scaled(y, 3), x.sub_scaled(y, 0.5), (x - 0.5)?.abs(),
    x.copysign(y - 0.5), x.square(), x.pow(y), x.pow(3), x.pow(-2), x.pow(1), x.pow(1.7), x.reciprocal(),
    x.lerp(y, x * y), x.lerp(y, 0.8), x.addcmul(x, y, 2), x.addcdiv(x, y, 2), x.remainder(y), x.fmod(y),
    x.floor_divide(y), (x * 3)?.frac(), x.floor(), x.sign(), x.maximum(y), x.minimum(y), x.clamp(0.3, y),
    x.clamp_min(y), x.clamp_max(0.5), x.nan_to_num(Replacements::default()),
    Tensor::r#where(&chosen(x)?, x, y),

    x.sqrt(), x.rsqrt(), x.exp(), x.exp2(), x.expm1(), x.log(), x.log2(), x.log10(), x.log1p(),
    x.logaddexp(y), x.sigmoid(), x.sin(), x.cos(), x.tan(), x.asin(), x.acos(), x.atan(), x.atan2(y),
    x.hypot(y), x.sinh(), x.cosh(), x.asinh(), (x + 1)?.acosh(), x.atanh(), x.erf(), x.erfc(), x.erfinv(),
    x.lgamma(), x.digamma(),

    x.sum(..), x.mean(1), x.prod(1), x.prod(..), (x * chosen(x))?.prod(0), x.amin(0), x.max(),
    Ok(x.max_dim(1, true)?.0), Ok(x.min_dim(0, false)?.0), x.var(1), x.std(..), x.logsumexp(0), x.norm(1),
    x.norm(Norm { ord: 3.0, ..Norm::default() }), x.norm(Norm { ord: f64::INFINITY, ..Norm::default() }),
    x.cdist(y, 2.0), x.cdist(y, 1.5), x.median(), Ok(x.median_dim(1, false)?.0),
    x.quantile(0.3, Quantile::default()), x.cumprod(1, None), (x * chosen(x))?.cumprod(1, None), x.diff(1, 1),
    Ok(x.sort(1)?.0), Ok(x.topk(2, TopK::default())?.0),

    x.t()?.mm(y), x.mv(&y.get(0)?), x.get(0)?.dot(&y.get(1)?), x.get(0)?.outer(&y.get(1)?),
    x.unsqueeze(1)?.bmm(&y.unsqueeze(2)?), x.reshape([2, 1, 3, 1])?.matmul(&y.unsqueeze(1)?),
    x.get((.., ..2))?.addmm(x, &y.t()?, Scales { beta: 2.into(), alpha: 0.5.into() }), x.kron(y),
    Tensor::einsum("ij,kj,kl->il", &[x.clone(), y.clone(), x.clone()]), x.tensordot(y, 2),

    x.t()?.reshape([2, 3]), x.expand([2, 2, 3]), x.get((-1, "::-2")), x.unfold(1, 2, 1), x.diagonal(1),
    Tensor::cat(&[x.get((Index::NewAxis, .., 2))?, x.t()?.get((Index::NewAxis, "-1", "::-1"))?, y.get((..1, 1..))?], 0),
    x.as_strided([2, 2], [1, 1], Some(1)), x.diag_embed(1), x.trace(), x.tril(0), x.triu(1), x.flip([0, 1]),
    x.roll([1], Some(&[1])), x.repeat([2, 1]), x.repeat_interleave(2, Some(1)), x.copy_in(MemoryOrder::F),
    x.repeat_interleave_by(&labels(x), Some(0)), Tensor::cat(&[x.clone(), y.clone(), x.clone()], 1),
    Tensor::stack(&x.unbind(1)?, 0), Ok(x.chunk(2, 1)?.remove(1)),

    x.index_select(1, &labels(x)), x.take_along_dim(&index(x)?, Some(1)), x.get((.., &index(x)?)),
    x.get(chosen(x)?), x.gather_nd(&[None, Some(index(x)?)]), x.scatter_nd(&[None, Some(index(x)?)], [2, 4]),
    x.scatter(1, &labels(x).unsqueeze(1)?, y), x.scatter_add(1, &index(x)?, y),
    x.index_add(1, &index(x)?.get(0)?, y, 2), x.scatter_reduce(1, &index(x)?, y, ScatterReduce::Prod, true),
    x.scatter_reduce(1, &index(x)?, y, ScatterReduce::Mean, false),
    x.scatter_reduce(1, &index(x)?, y, ScatterReduce::Amax, true),
    x.index_put(&[integers(&[1, 1], x.device())], y, true), x.masked_fill(&chosen(x)?, 2),
    x.masked_select(&chosen(x)?), x.masked_scatter(&chosen(x)?, y),
    x.masked_get(&[None, Some(chosen(x)?.get(0)?)]),

    written(x, |z| z.mul_(y)?.exp_()), written(x, |z| z.t()?.get(1)?.zero_()),
    written(x, |z| z.set(0, y.get(1))), written(x, |z| z.set((.., 1..), z.get((.., ..2))?.sin())),
    written(x, |z| z.set(chosen(x)?, y.get(0))), written(x, |z| z.set((.., &labels(x)), y.get((.., 1..)))),
    written(&x.detach().zeros_like(())?, |z| z.get(1)?.add_(y.get(0))),
    written(&x.t()?, |z| z.set((1.., 0), y.get((1, ..2)))), written(x, |z| z.view([6])?.get("4:0:-2")?.mul_(y.get((0, 1..)))),
    written(x, |z| z.set(0, z.get(1)? * y.get(0))?.set(1, z.get(0)?.sin())), written(x, |z| z.diagonal(0)?.exp_()?.mul_(y.get((.., 0)))),
    x.t()?.copy().and_then(|z| z.get(1..).and_then(|early| z.get((.., 1))?.mul_(y.get(0)).map(|_| early))),
    Tensor::complex(x, y)?.imag()?.as_strided([2, 3], [5, 1], Some(1)), Tensor::polar(&(x - 0.5)?, y)?.view_as_real(),
    written(x, |z| z.masked_set(&[None, Some(chosen(x)?.get(0)?)], y.get((.., 1..)))),

    (x - 0.5)?.relu(), gelu(x, Approximate::None), gelu(x, Approximate::Tanh), x.softmax(0), x.softmax(1),
    linear(x, y, Some(&x.get((0, ..2))?)), mse_loss(x, y, Reduction::Mean),
    cross_entropy(x, y, ClassLoss::default()), nll_loss(x, &labels(x), ClassLoss::default()),
    dropout(x, 0.5, true, Some(&Generator::new(1))), pad(x, [1, -1], Pad::default()),
    pad(x, [2, 1], Pad { mode: PadMode::Reflect, value: None }),
    pad(x, [2, 1], Pad { mode: PadMode::Replicate, value: None }),
    pad(x, [2, 1], Pad { mode: PadMode::Circular, value: None }),
};

/// Points that are clear of every kink and tie in the tables, and inside every domain.
fn inputs(dtype: DType, device: &Device) -> Result<Vec<Tensor>> {
    [[0.61, 0.23, 0.87, 0.42, 0.74, 0.15], [0.35, 0.81, 0.19, 0.68, 0.56, 0.93]]
        .iter()
        .map(|data| tensor(data, [2, 3], dtype, device).requires_grad_(true))
        .collect()
}

/// The gradients of a sum of cubes, which makes the gradient that reaches `function` depend on the inputs.
fn derivatives(function: Function, inputs: &[Tensor]) -> Result<Tensor> {
    let loss = function([&inputs[0], &inputs[1]])?.pow(3)?.sum(..)?;
    let options = GradOptions { create_graph: true, allow_unused: true, ..GradOptions::default() };
    Tensor::stack(&grad(&[loss], inputs, options)?.into_iter().flatten().collect::<Vec<_>>(), 0)
}

fn check(functions: &[(&str, Function)], inputs: &[Tensor], options: GradcheckOptions) {
    let mut failures = Vec::new();
    for &(name, function) in functions {
        let first = gradcheck(|inputs| function([&inputs[0], &inputs[1]]), inputs, options);
        let second = gradcheck(|inputs| derivatives(function, inputs), inputs, options);
        failures.extend(first.err().map(|error| format!("{name}, first order: {error}")));
        failures.extend(second.err().map(|error| format!("{name}, second order: {error}")));
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn every_family_in_float64() -> Result<()> {
    check(
        &[ON_THE_CPU, ON_EVERY_LANE].concat(),
        &inputs(DType::Float64, &Device::cpu())?,
        GradcheckOptions::default(),
    );
    Ok(())
}

#[test]
fn a_selection_in_float32_on_the_gpu() -> Result<()> {
    for (gpu, functions) in gpus().iter().zip(ON_EVERY_LANE.chunks(ON_EVERY_LANE.len().div_ceil(2))) {
        check(functions, &inputs(DType::Float32, gpu)?, GradcheckOptions::default());
    }
    Ok(())
}

#[test]
fn a_wrong_gradient_is_caught() -> Result<()> {
    let (inputs, half_tracked) =
        (inputs(DType::Float64, &Device::cpu())?, |x: &[Tensor]| &x[0] * x[0].detach());
    assert_fails(
        gradcheck(half_tracked, &inputs, GradcheckOptions::default()),
        "gradient",
        "gradcheck",
        "input 0",
    );
    Ok(())
}
