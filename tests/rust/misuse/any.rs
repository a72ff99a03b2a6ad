//! Arguments of every type, drawn from the thread's seeded generator. Most are plausible, so that a call with one
//! absurd argument gets past the checks of the others.

use std::cell::Cell;

use tenrec::fft::{FftOptions, FftnOptions, IstftOptions, StftOptions};
use tenrec::linalg::{Cutoff, Order, QrMode, Triangle, Uplo};
use tenrec::nn::functional::*;
use tenrec::nn::init::{Fan, Kaiming, Nonlinearity, TruncNormal};
use tenrec::nn::{BatchNormalization, Multihead};
use tenrec::optim::lr_scheduler::{Goal, PlateauOptions, Schedule, ThresholdMode};
use tenrec::optim::{AdamOptions, AdamWOptions, ClipNorm, RmsPropOptions, SgdOptions};
use tenrec::*;

use crate::support::Sample;

thread_local! {
    /// The rank, size and dtype that most tensors of this call have.
    static USUAL: Cell<(usize, usize, DType)> = const { Cell::new((0, 0, DType::Float32)) };
}

/// Starts drawing the arguments of one call.
pub fn start(seed: u64) {
    fastrand::seed(seed);
    let dtype = if fastrand::bool() { DType::Float32 } else { any() };
    USUAL.set((pick(&[0, 1, 1, 2, 2, 2, 3, 3, 4, 4, 5]), pick(&[0, 1, 2, 2, 2, 3, 4]), dtype));
}

pub fn pick<T: Clone>(items: &[T]) -> T {
    items[fastrand::usize(..items.len())].clone()
}

fn rarely() -> bool {
    fastrand::u8(..8) == 0
}

fn mostly<T: Clone>(plausible: &[T], absurd: &[T]) -> T {
    pick(if rarely() { absurd } else { plausible })
}

/// A tensor of any layout and, if it is empty, of any size.
pub fn of(rank: usize, dtype: DType) -> Tensor {
    let (_, size, _) = USUAL.get();
    let mut shape = vec![size; if rarely() { fastrand::usize(..6) } else { rank }];
    shape.iter_mut().filter(|_| rarely()).for_each(|size| *size = fastrand::usize(..5));
    let dtype = if rarely() { any() } else { dtype };
    let unusual = match fastrand::u8(..40) {
        0 => Tensor::ones(vec![1; MAX_RANK], dtype).ok(),
        1 if shape.contains(&0) => {
            let last = fastrand::usize(..shape.len());
            shape.iter_mut().for_each(|size| *size = (*size).min(1));
            shape.insert(last, pick(&[MAX_ELEMENTS, 1 << 30]));
            Tensor::zeros(&shape, dtype).ok()
        }
        _ => None,
    };
    let (rng, wild) = (&mut fastrand::Rng::with_seed(fastrand::u64(..)), rarely());
    let element = |_: &mut _| if wild { any::<f64>().into() } else { fastrand::i32(0..2).into() };
    let tensor = unusual.unwrap_or_else(|| Sample::strided(rng, &shape, dtype, element).on(&Device::cpu()));
    let tensor = if fastrand::bool() { tensor.copy().expect("it is small") } else { tensor.detach() };
    // A leaf cannot be written, so most tracked tensors are results.
    match tensor.requires_grad_((dtype.is_float() || dtype.is_complex()) && fastrand::bool()) {
        Ok(leaf) if leaf.requires_grad() && !rarely() => leaf.copy().expect("it is small"),
        _ => tensor,
    }
}

pub fn x() -> Tensor {
    let (rank, _, dtype) = USUAL.get();
    of(rank, dtype)
}

/// A tensor of the usual dtype, and of this rank.
pub fn ranked(rank: usize) -> Tensor {
    of(rank, USUAL.get().2)
}

pub fn indices() -> Tensor {
    of(pick(&[1, USUAL.get().0]), DType::Int64)
}

pub fn flags() -> Tensor {
    of(pick(&[1, USUAL.get().0]), DType::Bool)
}

pub fn maybe<T>(draw: impl Fn() -> T) -> Option<T> {
    fastrand::bool().then(draw)
}

pub fn list<T>(draw: impl Fn() -> T) -> Vec<T> {
    (0..mostly(&[1, 2, USUAL.get().0], &[0, 3, 4, 6, MAX_RANK + 1])).map(|_| draw()).collect()
}

pub fn any<T: Any>() -> T {
    T::draw()
}

pub trait Any {
    fn draw() -> Self;
}

impl<T: Any> Any for Option<T> {
    fn draw() -> Self {
        maybe(any)
    }
}

impl<T: Any> Any for Vec<T> {
    fn draw() -> Self {
        list(any)
    }
}

macro_rules! draws {
    ($($type:ty = $draw:expr;)*) => {$(
        impl Any for $type {
            fn draw() -> Self {
                $draw
            }
        }
    )*};
}

/// Options, with about half of their fields as in `$usual`.
macro_rules! fields {
    ($usual:expr; $($($name:ident)::+ { $($field:ident)* })*) => {
        draws! {$(
            $($name)::+ = {
                let usual: Self = $usual;
                Self { $($field: if any() { usual.$field } else { any() }),* }
            };
        )*}
    };
}

macro_rules! variants {
    ($($type:ty { $($variant:ident)* })*) => {
        draws! { $($type = pick(&[$(Self::$variant),*]);)* }
    };
}

draws! {
    bool = fastrand::bool();
    usize = mostly(&[1, 1, 2, USUAL.get().1], &[0, 0, 5, 1 << 16, MAX_ELEMENTS, 1 << 32, 1 << 63, usize::MAX]);
    isize = mostly(&[-1, 0, 1, USUAL.get().1 as isize], &[-2, -3, 7, 1 << 31, -(1 << 31), isize::MIN, isize::MAX]);
    i64 = any::<isize>() as i64;
    u64 = any::<usize>() as u64;
    f64 = mostly(&[0.0, 0.1, 0.5, 0.5, 1.0, 2.0], &[-1.0, 1e-320, 1e19, -1e300, f64::INFINITY, -f64::INFINITY, f64::NAN]);
    [f64; 2] = [any(), any()];
    Tensor = x();
    DType = pick(DType::ALL);
    Scalar = mostly(&[any::<i64>().into(), any::<f64>().into()], &[true.into(), u64::MAX.into(), Complex64::new(any(), any()).into()]);
    Operand<'static> = if any() { x().into() } else { any::<Scalar>().into() };
    Dims = pick(&[(..).into(), any::<isize>().into(), [-2, -1].into(), any::<Vec<isize>>()[..].into()]);
    Extent = if rarely() { any::<Vec<usize>>()[..].into() } else { any::<usize>().into() };
    Padding = pick(&[Self::Same, 0.into(), Self::Each(any())]);
    Contraction = pick(&[Self::Count(any()), Self::Pairs(any(), any())]);
    Order = pick(&[Self::Frobenius, Self::Nuclear, Self::Power(any()), Self::Power(-any::<f64>())]);
    Triangle = Self { upper: any(), left: any(), unitriangular: any() };
    Create = Self { dtype: any(), device: None, requires_grad: rarely() };
    Index = pick(&[
        Self::At(any()), Self::Slice { start: any(), end: any(), step: any() }, Self::NewAxis, Self::Ellipsis,
        indices().into(), flags().into(), pick(&["", ":", "::-1", "1:2:3:4", "é"]).into(),
    ]);
    Schedule = match fastrand::u8(..30) {
        0 => Self::Chained(vec![any(), any()]),
        1 | 2 => Self::Sequential { schedules: vec![any(), any()], milestones: any() },
        _ => pick(&[
            Self::Step { step_size: any(), gamma: any() },
            Self::MultiStep { milestones: any(), gamma: any() },
            Self::Exponential { gamma: any() },
            Self::Constant { factor: any(), total_iters: any() },
            Self::Linear { start_factor: any(), end_factor: any(), total_iters: any() },
            Self::Polynomial { total_iters: any(), power: any() },
            Self::CosineAnnealing { t_max: any(), eta_min: any() },
            Self::CosineAnnealingWarmRestarts { t_0: any(), t_mult: any(), eta_min: any() },
            Self::lambda(|_| any()),
        ]),
    };
}

fields! {
    2.into();
    MaxPool { kernel_size stride padding dilation ceil_mode }
    AvgPool { kernel_size stride padding ceil_mode count_include_pad divisor_override }
}

fields! {
    Self::default();
    Tolerance { rtol atol equal_nan }
    Diagonal { offset dim1 dim2 }
    Scales { beta alpha }
    Quantile { dim keepdim interpolation }
    Reduce { dim keepdim }
    Replacements { nan posinf neginf }
    Sort { dim descending }
    TopK { dim largest }
    Variance { dim correction keepdim }
    Norm { ord dim keepdim }
    FftOptions { n dim norm }
    FftnOptions { s dim norm }
    StftOptions { hop_length win_length window center pad_mode normalized onesided return_complex }
    IstftOptions { hop_length win_length window center normalized onesided length return_complex }
    Cutoff { atol rtol }
    linalg::Norm { ord dim keepdim }
    AttentionOptions { attn_mask dropout_p is_causal scale enable_gqa }
    BatchNormOptions { training momentum eps }
    Conv { stride padding dilation groups padding_mode }
    ConvTranspose { stride padding output_padding groups dilation }
    Normalize { p dim eps }
    CosineSimilarity { dim eps }
    Interpolate { size scale_factor mode align_corners }
    ClassLoss { weight ignore_index reduction label_smoothing }
    Attend { key_padding_mask need_weights attn_mask average_attn_weights is_causal }
    Pad { mode value }
    Recurrence { num_layers bias batch_first dropout bidirectional proj_size }
    Kaiming { a mode nonlinearity }
    TruncNormal { mean std a b }
    Multihead { dropout bias add_bias_kv add_zero_attn kdim vdim batch_first }
    nn::Normalization { eps affine bias }
    BatchNormalization { eps momentum affine track_running_stats }
    SgdOptions { lr momentum dampening weight_decay nesterov maximize }
    AdamOptions { lr betas eps weight_decay amsgrad maximize decoupled_weight_decay }
    AdamWOptions { lr betas eps weight_decay amsgrad maximize }
    RmsPropOptions { lr alpha eps weight_decay momentum centered maximize }
    ClipNorm { norm_type error_if_nonfinite }
    PlateauOptions { mode factor patience threshold threshold_mode cooldown min_lr eps }
}

variants! {
    MemoryOrder { Keep C F }
    Rounding { Trunc Floor }
    Interpolation { Linear Lower Higher Nearest Midpoint }
    Indexing { Matrix Cartesian }
    ScatterReduce { Sum Prod Mean Amax Amin }
    fft::Normalization { Backward Forward Ortho }
    QrMode { Reduced Complete R }
    Uplo { Lower Upper }
    Approximate { None Tanh }
    PaddingMode { Zeros Reflect Replicate Circular }
    PadMode { Constant Reflect Replicate Circular }
    InterpolateMode { Nearest NearestExact Linear Bilinear Trilinear Bicubic Area }
    Reduction { None Mean Sum }
    KlReduction { None Mean Sum BatchMean }
    Nonlinearity { Linear Conv1d Sigmoid Tanh Relu LeakyRelu Selu }
    Fan { In Out }
    Goal { Min Max }
    ThresholdMode { Relative Absolute }
}
