//! The public operations, each with arguments drawn at random.

use tenrec::autograd::{GradOptions, grad};
use tenrec::io::{self, Checkpoint};
use tenrec::nn::functional::*;
use tenrec::nn::{self, Layer, Module, init};
use tenrec::optim::lr_scheduler::{ReduceLrOnPlateau, Scheduler};
use tenrec::optim::{self, Adam, AdamW, Optimizer, RmsProp, Sgd};
use tenrec::*;

use super::Call;
use super::any::{any, flags, indices, list, maybe, of, pick, ranked, x};

/// The tensors in a result.
trait Outcome {
    fn tensors(self) -> Vec<Tensor>;
}

macro_rules! outcomes {
    ($($type:ty, $result:tt => $tensors:expr;)*) => {$(
        impl Outcome for $type {
            fn tensors(self) -> Vec<Tensor> {
                let $result = self;
                $tensors
            }
        }
    )*};
}

outcomes! {
    (), () => Vec::new();
    Tensor, one => vec![one];
    (Tensor, Tensor), pair => <[_; 2]>::from(pair).into();
    (Tensor, Tensor, Tensor), triple => <[_; 3]>::from(triple).into();
    Vec<Tensor>, all => all;
    Tensors, named => named.into_values().collect();
}

macro_rules! calls {
    ($($call:expr),+ $(,)?) => {
        &[$((stringify!($call), || $call.map(Outcome::tensors))),+]
    };
}

fn operand() -> Operand<'static> {
    any()
}

fn scalar() -> Scalar {
    any()
}

fn sizes() -> Vec<usize> {
    any()
}

fn signed() -> Vec<isize> {
    any()
}

fn dims() -> Dims {
    any()
}

fn along() -> Reduce {
    any()
}

fn create() -> Create {
    any()
}

fn extent() -> Extent {
    any()
}

fn noise() -> Generator {
    Generator::new(any())
}

fn named() -> Tensors {
    list(|| (pick(&["", "a", "a.b", "/", "é\0", "state.0.step", "__metadata__"]).into(), x()))
        .into_iter()
        .collect()
}

/// A state with some of its tensors replaced.
fn spoiled(mut state: Tensors) -> Tensors {
    let odd =
        || if any() { x() } else { Tensor::full([], any::<f64>(), DType::Float64).expect("it is a number") };
    state.values_mut().filter(|_| fastrand::u8(..8) == 0).for_each(|tensor| *tensor = odd());
    state
}

fn forward(layer: Result<impl Layer>, input: Tensor) -> Result<Tensor> {
    layer?.forward(&input)
}

/// Steps, schedules, saves and reloads with an optimiser of tensors that have gradients.
fn train<O: Optimizer>(make: impl Fn(Vec<Tensor>) -> Result<O>) -> Result<Tensors> {
    let params = list(|| x().detach());
    params.iter().try_for_each(|param| param.set_grad(&param.ones_like(())?))?;
    optim::clip_grad_norm_(&params, any(), any())?;
    optim::clip_grad_value_(&params, any())?;
    let mut optimizer = make(params)?;
    let mut scheduler = Scheduler::starting_at(&mut optimizer, any(), pick(&[0, 0, 3, u64::MAX]))?;
    for _ in 0..2 {
        optimizer.step()?;
        scheduler.step(&mut optimizer)?;
        ReduceLrOnPlateau::new(&optimizer, any())
            .and_then(|mut plateau| plateau.step(&mut optimizer, any()))
            .ok();
        optimizer.load_state_dict(&spoiled(optimizer.state_dict()?)).ok();
        optim::lr_scheduler::LrScheduler::state_dict(&scheduler)
            .and_then(|state| {
                optim::lr_scheduler::LrScheduler::load_state_dict(&mut scheduler, &spoiled(state))
            })
            .ok();
    }
    let (mut file, mut checkpoint) =
        (Vec::new(), Checkpoint::new().optimizer(pick(&["a", "", "."]), &mut optimizer));
    checkpoint.save(&mut file, None)?;
    checkpoint.load(&file)?;
    optimizer.state_dict()
}

fn saved(save: impl Fn(&mut Vec<u8>) -> Result<()>) -> Result<Vec<u8>> {
    let mut file = Vec::new();
    save(&mut file).map(|()| file)
}

type Unary = fn(&Tensor) -> Result<Tensor>;

/// The elementwise functions of a kind share their checks, so they share a line.
macro_rules! one_of {
    ($($method:ident)*; $($arg:expr),*) => {
        one_of!(@ ($($arg),*) $($method)*)
    };
    (@ $args:tt $($method:ident)*) => {
        pick::<Unary>(&[$(|x| x.$method $args),*])(&x())
    };
}

#[rustfmt::skip]
pub const CALLS: &[(&str, Call)] = calls! {
    Tensor::zeros(sizes(), create()), Tensor::ones(sizes(), create()), Tensor::full(sizes(), scalar(), create()),
    x().full_like(scalar(), create()), x().zeros_like(create()), Tensor::eye(any(), any(), create()),
    Tensor::arange(scalar(), scalar(), scalar(), create()), Tensor::linspace(any(), any(), any(), create()),
    Tensor::from_bytes(&[2; 4], sizes(), any(), &Device::cpu()), noise().rand(sizes(), create()),
    noise().randn(sizes(), create()), noise().normal(operand(), operand(), maybe(sizes).as_deref(), create()),
    noise().randint(any(), any(), sizes(), create()), noise().randperm(any(), create()), noise().bernoulli(&x()),
    noise().multinomial(&x(), any(), any()), noise().set_state(&of(1, DType::UInt64)),

    one_of!(neg abs sign square reciprocal positive floor ceil round trunc frac isnan isinf isfinite;),
    one_of!(sqrt rsqrt exp exp2 expm1 log log2 log10 log1p sigmoid relu erf erfc erfinv lgamma digamma;),
    one_of!(sin cos tan asin acos atan sinh cosh tanh asinh acosh atanh logical_not bitwise_not;),
    one_of!(real imag conj angle sgn view_as_real view_as_complex adjoint;),
    one_of!(t mt reverse_dims contiguous copy trace max min median nonzero zero_ exp_ neg_;),
    one_of!(add sub mul div floor_divide remainder fmod copysign; operand()), x().pow(operand()),
    one_of!(atan2 hypot logaddexp maximum minimum clamp_min clamp_max eq ne lt le gt ge; operand()),
    one_of!(bitwise_and bitwise_or bitwise_xor bitwise_left_shift bitwise_right_shift; operand()),
    one_of!(add_ mul_ div_ copy_ fill_; operand()), one_of!(logical_and logical_or logical_xor type_as; &x()),
    one_of!(add_scaled sub_scaled; operand(), scalar()), one_of!(addcmul addcdiv; &x(), &x(), scalar()),
    x().div_rounded(operand(), any()), x().lerp(operand(), operand()), x().clip(any(), any()), x().nan_to_num(any()),
    x().isclose(operand(), any()), x().allclose(&x(), any()).map(drop), x().equal(&x()).map(drop),
    Tensor::r#where(&flags(), operand(), operand()), Tensor::complex(&x(), &x()), Tensor::polar(&x(), &x()),
    x().to(any()), x().copy_in(any()), x().item::<f32>().map(drop), x().to_ndarray::<f32>().map(drop),

    x().reshape(signed()), x().view(signed()), x().view_as(&x()), x().flatten(any(), any()), x().squeeze(dims()),
    x().unsqueeze(any()), x().permute(signed()), x().transpose(any(), any()), x().movedim(dims(), dims()),
    x().expand(signed()), x().expand_as(&x()), x().broadcast_to(signed()), x().narrow(any(), any(), any()),
    x().slice(any(), any(), any()), x().select(any(), any()), x().unfold(any(), any(), any()),
    x().as_strided(sizes(), signed(), any()), x().as_strided(sizes(), signed(), any())?.add_(operand()),
    x().split_with_sizes(sizes(), any()), x().split(any(), any()), x().chunk(any(), any()), x().unbind(any()),
    x().diagonal(any::<Diagonal>()), x().diag_embed(any::<Diagonal>()), x().diag(any()), one_of!(tril triu; any()),
    Tensor::cat(&list(x), any()), Tensor::stack(&list(x), any()), Tensor::meshgrid(&list(x), any()), x().flip(signed()),
    x().roll(signed(), maybe(signed).as_deref()), x().repeat(sizes()), x().tile(sizes()),
    x().repeat_interleave(any(), any()), x().repeat_interleave_by(&indices(), any()),

    x().get(any::<Vec<Index>>()), x().set(any::<Vec<Index>>(), operand()), x().gather(any(), &indices()),
    x().index_select(any(), &indices()), x().take_along_dim(&indices(), any()), x().gather_nd(&list(|| maybe(indices))),
    one_of!(scatter scatter_; any(), &indices(), operand()), one_of!(scatter_add scatter_add_; any(), &indices(), &x()),
    x().scatter_reduce(any(), &indices(), &x(), any(), any()), x().scatter_nd(&list(|| maybe(indices)), sizes()),
    one_of!(index_add index_add_; any(), &indices(), &x(), scalar()), one_of!(index_put index_put_; &list(indices), &x(), any()),
    x().masked_fill(&flags(), operand()), x().masked_scatter(&flags(), &x()), x().masked_select(&flags()),
    x().masked_get(&list(|| maybe(flags))), x().masked_set(&list(|| maybe(flags)), operand()),

    one_of!(sum_as mean_as prod_as; along(), any()), one_of!(amax amin argmax argmin all any logsumexp; along()),
    x().max_dim(any(), any()), x().min_dim(any(), any()), x().median_dim(any(), any()), x().count_nonzero(dims()),
    one_of!(var std; any::<Variance>()), x().norm(any::<Norm>()), x().quantile(operand(), any()), x().cdist(&x(), any()),
    one_of!(cumsum cumprod; any(), any()), x().diff(any(), any()), x().sort(any::<Sort>()), x().argsort(any::<Sort>()),
    x().topk(any(), any::<TopK>()), x().searchsorted(operand(), any()), x().find(operand(), any()),
    x().unique(any(), any()).map(|found| found.values), indices().bincount(maybe(x).as_ref(), any()),
    x().matmul(&x()), one_of!(mm bmm dot vdot outer kron; &x()), x().mv(&ranked(1)), one_of!(addmm baddbmm; &x(), &x(), any()),
    x().tensordot(&x(), any::<Contraction>()), Tensor::einsum(pick(&["", "...,...", "ii", "i...,...j->ji"]), &list(x)),
    grad(&list(x), &list(x), GradOptions { grad_outputs: any(), allow_unused: true, ..Default::default() }).map(drop),

    linalg::inv(&x()), linalg::det(&x()), linalg::slogdet(&x()), linalg::solve(&x(), &x()),
    linalg::solve_triangular(&x(), &x(), any()), linalg::cholesky(&x(), any()), linalg::qr(&x(), any()),
    linalg::svd(&x(), any()), linalg::svdvals(&x()), linalg::eigh(&x(), any()), linalg::eigvalsh(&x(), any()),
    linalg::lstsq(&x(), &x(), any()).map(|found| (found.solution, found.residuals, found.rank)), linalg::pinv(&x(), any()),
    linalg::matrix_rank(&x(), any()), linalg::matrix_power(&x(), any()), linalg::matrix_exp(&x()),
    linalg::matrix_norm(&x(), any::<linalg::Norm>()), linalg::norm(&x(), any::<linalg::Norm>()), linalg::cross(&x(), &x(), any()),

    pick(&[fft::fft, fft::ifft, fft::rfft, fft::irfft, fft::hfft, fft::ihfft])(&x(), any::<fft::FftOptions>()),
    pick(&[fft::fft2, fft::ifft2, fft::rfft2, fft::irfft2, fft::hfft2, fft::ihfft2])(&x(), any::<fft::FftnOptions>()),
    pick(&[fft::fftn, fft::ifftn, fft::rfftn, fft::irfftn, fft::hfftn, fft::ihfftn])(&x(), any::<fft::FftnOptions>()),
    fft::fftshift(&x(), dims()), fft::ifftshift(&x(), dims()), fft::fftfreq(any(), any(), create()),
    fft::rfftfreq(any(), any(), create()), fft::stft(&x(), any(), any()), fft::istft(&of(2, DType::Complex64), any(), any()),
    pick(&[fft::hann_window, fft::hamming_window, fft::blackman_window])(any(), any(), create()),

    pick(&[relu, relu6, silu, mish, logsigmoid, hardsigmoid, hardswish])(&x()), leaky_relu(&x(), any()), elu(&x(), any()),
    prelu(&x(), &ranked(1)), gelu(&x(), any()), softplus(&x(), any(), any()), hardtanh(&x(), any(), any()), glu(&x(), any()),
    pick(&[softmax, log_softmax])(&x(), any(), any()), linear(&x(), &ranked(2), maybe(|| ranked(1)).as_ref()),
    quantize_weight(&x(), pick(&[4, 8, any()])), embedding(&indices(), &x(), any()), dropout(&x(), any(), any(), Some(&noise())),
    quantize_weight(&ranked(2), pick(&[4, 8])).and_then(|(weight, scales)| quantized_linear(&x(), &pick(&[weight, of(2, DType::UInt8)]), &pick(&[scales, x()]), None)),
    pad(&x(), signed(), any::<Pad>()), one_hot(&indices(), any()), scaled_dot_product_attention(&x(), &x(), &x(), any()),
    batch_norm(&x(), maybe(|| ranked(1)).as_ref(), maybe(|| ranked(1)).as_ref(), maybe(|| ranked(1)).as_ref(), None, any()),
    layer_norm(&x(), sizes(), maybe(x).as_ref(), maybe(x).as_ref(), any()), rms_norm(&x(), sizes(), maybe(x).as_ref(), any()),
    group_norm(&x(), any(), maybe(|| ranked(1)).as_ref(), None, any()), normalize(&x(), any()), cosine_similarity(&x(), &x(), any()),
    pick(&[mse_loss, l1_loss])(&x(), &x(), any()), pick(&[smooth_l1_loss, huber_loss])(&x(), &x(), any(), any()),
    pick(&[cross_entropy, nll_loss])(&x(), &pick(&[x(), indices()]), any()), kl_div(&x(), &x(), any(), any()),
    binary_cross_entropy(&x(), &x(), maybe(x).as_ref(), any()),
    binary_cross_entropy_with_logits(&x(), &x(), maybe(x).as_ref(), any(), maybe(x).as_ref()),
    pick(&[conv1d, conv2d, conv3d])(&x(), &x(), maybe(|| ranked(1)).as_ref(), any()),
    conv2d(&ranked(4), &ranked(4), None, any()),
    pick(&[conv_transpose1d, conv_transpose2d, conv_transpose3d])(&x(), &x(), maybe(|| ranked(1)).as_ref(), any()),
    conv_transpose2d(&ranked(4), &ranked(4), None, any()),
    pick(&[max_pool1d, max_pool2d, max_pool3d])(&x(), any::<MaxPool>()), max_pool2d_with_indices(&x(), any::<MaxPool>()),
    pick(&[avg_pool1d, avg_pool2d, avg_pool3d])(&x(), any::<AvgPool>()), interpolate(&x(), any()),
    pick(&[adaptive_avg_pool1d, adaptive_avg_pool2d, adaptive_avg_pool3d])(&x(), extent()),

    forward(nn::Linear::new(any(), any(), any(), create()), x()), forward(nn::PReLU::new(any(), any(), create()), x()),
    forward(nn::Linear::new(any(), any(), any(), ())?.quantized(pick(&[4, 8, any()])), x()),
    forward(nn::Embedding::new(any(), any(), any(), create()), indices()),
    forward(nn::Conv1d::new(any(), any(), extent(), any(), any(), ()), ranked(3)),
    forward(nn::ConvTranspose1d::new(any(), any(), extent(), any(), any(), ()), ranked(3)),
    forward(nn::LayerNorm::new(sizes(), any(), create()), x()), forward(nn::RMSNorm::new(sizes(), any(), any(), create()), x()),
    forward(nn::GroupNorm::new(any(), any(), any(), create()), x()), forward(nn::BatchNorm::new(any(), any(), create()), x()),
    nn::MultiheadAttention::new(any(), any(), any(), ())?.forward(&x(), &x(), &x(), any()).map(|found| found.0),
    nn::LSTM::new(any(), any(), any(), ())?.forward(&x(), maybe(x).as_ref().map(|x| [x, x])).map(|found| found.0),
    nn::GRU::new(any(), any(), Recurrence { proj_size: 0, ..any() }, ())?.forward(&x(), maybe(x).as_ref()),
    nn::Linear::new(2, 2, any(), ()).and_then(|layer| layer.load_state_dict(&spoiled(layer.state_dict()))),
    pick(&[init::uniform_, init::normal_])(&x(), any(), any(), None), init::trunc_normal_(&x(), any(), None), init::eye_(&x()),
    pick(&[init::xavier_uniform_, init::xavier_normal_])(&x(), any(), None), init::constant_(&x(), operand()),
    pick(&[init::kaiming_uniform_, init::kaiming_normal_])(&x(), any(), None),

    train(|params| Sgd::new(params, any())), train(|params| Adam::new(params, any())),
    train(|params| AdamW::new(params, any())), train(|params| RmsProp::new(params, any())),
    io::load_safetensors(&saved(|file| io::save_safetensors(&named(), file, None))?, pick(&[DType::Float16, any()])),
    io::load_npz(&saved(|file| io::save_npz(&named(), file))?, ()), io::load_npy(&saved(|file| io::save_npy(&x(), file))?, ()),
};
