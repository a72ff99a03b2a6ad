//! One SIMD loop for each primitive and dtype.

mod complex;

use std::marker::PhantomData;

use fearless_simd::Simd;

use super::casts;
use super::simd::{end_of_vector, with_simd, with_word};
use super::vector::{Float, Lanes, One};
use crate::DType;
use crate::kernel::Op;
use crate::kernel::maths::{Formula, Visitor};

/// Loops work on whole groups of this many elements.
pub(super) const GROUP: usize = 16;

/// Where a loop finds an operand. With a step of zero, one group stands for all.
#[derive(Clone, Copy)]
pub(super) struct Stream {
    pub start: *const u8,
    /// Bytes from one group to the next.
    pub step: usize,
}

/// The arguments of a loop.
pub(super) struct Block {
    pub groups: usize,
    pub operands: [Stream; 3],
    pub output: *mut u8,
}

/// # Safety
/// The block's streams and output must each span its groups, in the dtypes that the loop was selected
/// for. The output must not overlap an operand.
pub(super) type Loop = unsafe fn(&Block);

impl Block {
    /// # Safety
    /// As for [`Loop`].
    #[inline(always)]
    pub unsafe fn for_each_group<A, B, C, O>(
        &self,
        body: impl Fn(&[A; GROUP], &[B; GROUP], &[C; GROUP], &mut [O; GROUP]),
    ) {
        let (mut operands, mut output) = (self.operands, self.output.cast::<[O; GROUP]>());
        for _ in 0..self.groups {
            // SAFETY: the caller's promise.
            unsafe {
                let [a, b, c] = operands;
                body(&*a.start.cast(), &*b.start.cast(), &*c.start.cast(), &mut *output);
                output = output.add(1);
                operands = [a.next(), b.next(), c.next()];
            }
        }
    }
}

impl Stream {
    /// # Safety
    /// The current group must be in bounds.
    #[inline(always)]
    unsafe fn next(self) -> Self {
        // SAFETY: the caller's promise.
        Self { start: unsafe { self.start.add(self.step) }, ..self }
    }
}

#[inline(always)]
pub(super) fn by_element<A: Copy, B: Copy, C: Copy, O>(
    (a, b, c): (&[A; GROUP], &[B; GROUP], &[C; GROUP]),
    output: &mut [O; GROUP],
    element: impl Fn(A, B, C) -> O,
) {
    let (a, b, c) = (*a, *b, *c);
    // An engine keeps wasm's order, and two inputs come from memory sooner if no store stands between their loads.
    if cfg!(target_family = "wasm")
        && const { size_of::<A>() == 4 && size_of::<B>() == 4 && size_of::<C>() == 0 }
    {
        end_of_vector();
    }
    for lane in 0..GROUP {
        output[lane] = element(a[lane], b[lane], c[lane]);
    }
}

/// A [`Loop`] from a function of single elements, which the compiler vectorises.
macro_rules! each {
    (|$a:ident: $A:ty| $body:expr) => {
        each!(|$a: $A, _b: (), _c: ()| $body)
    };
    (|$a:ident: $A:ty, $b:ident| $body:expr) => {
        each!(|$a: $A, $b: $A, _c: ()| $body)
    };
    (|$a:ident: $A:ty, $b:ident: $B:ty, $c:ident: $C:ty| $body:expr) => {
        groups!(_simd, |a: $A, b: $B, c: $C, output| {
            by_element(
                (a, b, c),
                output,
                #[inline(always)]
                |$a: $A, $b: $B, $c: $C| $body,
            )
        })
    };
}

/// A [`Loop`] from a function of groups.
macro_rules! groups {
    ($simd:ident, |$a:ident: $A:ty, $b:ident: $B:ty, $c:ident: $C:ty, $output:ident| $body:expr) => {
        (|block: &Block| {
            with_simd!($simd => {
                // SAFETY: this is a `Loop`, whose caller vouches for the block.
                unsafe { block.for_each_group::<$A, $B, $C, _>(#[inline(always)] |$a, $b, $c, $output| $body) }
            })
        }) as Loop
    };
}

pub(super) use {each, groups};

/// The primitives for which an integer's sign makes no difference.
macro_rules! wrapping {
    ($op:expr, $T:ty) => {
        match $op {
            Op::Bitcast => each!(|a: $T| a),
            Op::Select => each!(|a: u8, b: $T, c: $T| if a != 0 { b } else { c }),
            Op::Neg => each!(|a: $T| a.wrapping_neg()),
            Op::Add => each!(|a: $T, b| a.wrapping_add(b)),
            Op::Sub => each!(|a: $T, b| a.wrapping_sub(b)),
            Op::Mul => each!(|a: $T, b| a.wrapping_mul(b)),
            Op::And => each!(|a: $T, b| a & b),
            Op::Or => each!(|a: $T, b| a | b),
            Op::Xor => each!(|a: $T, b| a ^ b),
            Op::Shl => each!(|a: $T, b| if b < <$T>::BITS as $T { a.wrapping_shl(b as u32) } else { 0 }),
            Op::Eq => each!(|a: $T, b| u8::from(a == b)),
            Op::Ne => each!(|a: $T, b| u8::from(a != b)),
            op => unreachable!("{op:?} does not take integers"),
        }
    };
}

macro_rules! integer {
    ($op:expr, $T:ty, $U:ty) => {
        match $op {
            Op::Abs => each!(|a: $T| a.abs_diff(0)),
            Op::Max => each!(|a: $T, b| a.max(b)),
            Op::Min => each!(|a: $T, b| a.min(b)),
            Op::Lt => each!(|a: $T, b| u8::from(a < b)),
            Op::Le => each!(|a: $T, b| u8::from(a <= b)),
            Op::Shr => each!(|a: $T, b| match (b as $U) < <$T>::BITS as $U {
                true => a.wrapping_shr(b as u32),
                false => a >> (<$T>::BITS - 1) >> 1,
            }),
            Op::Div => scalar!(|a: $T, b| if b == 0 { 0 } else { a.wrapping_div(b) }),
            Op::Rem => scalar!(|a: $T, b| if b == 0 { 0 } else { a.wrapping_rem(b) }),
            Op::IntPow => scalar!(|a: $T, b| integer_power(a.into(), b.into()) as $T),
            op => sign_free(op, size_of::<$T>()),
        }
    };
}

/// A [`Loop`] for work that no instruction set has vector forms of.
macro_rules! scalar {
    (|$a:ident: $T:ty, $b:ident| $body:expr) => {
        (|block: &Block| {
            // SAFETY: this is a `Loop`, whose caller vouches for the block.
            unsafe {
                block.for_each_group::<$T, $T, (), $T>(|a, b, _, output| {
                    // The hidden length keeps the loop from being unrolled sixteen times.
                    for ((output, &$a), &$b) in
                        output.iter_mut().zip(a).zip(b).take(std::hint::black_box(GROUP))
                    {
                        *output = $body;
                    }
                })
            }
        }) as Loop
    };
}

macro_rules! float {
    ($op:expr, $T:ty, $I:ty, $remainder:expr) => {
        match $op {
            Op::Neg => each!(|a: $T| -a),
            Op::Abs => each!(|a: $T| a.abs()),
            Op::Sign => each!(|a: $T| if a.abs() > 0.0 { <$T>::copysign(1.0, a) } else { 0.0 }),
            Op::Key => each!(|a: $T| {
                let magnitude = a.abs().to_bits() as $I;
                let key = if a < 0.0 { -magnitude } else { magnitude };
                if a.is_nan() { <$I>::MAX } else { key }
            }),
            Op::Lerp => each!(|start: $T, end: $T, weight: $T| {
                let (base, share) = if weight.abs() < 0.5 { (start, weight) } else { (end, weight - 1.0) };
                base + share * (end - start)
            }),
            Op::Sqrt => each!(|a: $T| a.sqrt()),
            Op::Floor => each!(|a: $T| a.floor()),
            Op::Ceil => each!(|a: $T| a.ceil()),
            Op::Round => each!(|a: $T| a.round_ties_even()),
            Op::Trunc => each!(|a: $T| a.trunc()),
            Op::Add => each!(|a: $T, b| a + b),
            Op::Sub => each!(|a: $T, b| a - b),
            Op::Mul => each!(|a: $T, b| a * b),
            Op::Div => each!(|a: $T, b| a / b),
            Op::Rem => $remainder,
            Op::Max => each!(|a: $T, b| if a.is_nan() | (a > b) { a } else { b }),
            Op::Min => each!(|a: $T, b| if a.is_nan() | (a < b) { a } else { b }),
            Op::EqOrNan => each!(|a: $T, b| u8::from((a == b) | a.is_nan())),
            Op::CopySign => each!(|a: $T, b| a.copysign(b)),
            Op::Pair => each!(|a: $T, b| [a, b]),
            Op::Eq => each!(|a: $T, b| u8::from(a == b)),
            Op::Ne => each!(|a: $T, b| u8::from(a != b)),
            Op::Lt => each!(|a: $T, b| u8::from(a < b)),
            Op::Le => each!(|a: $T, b| u8::from(a <= b)),
            Op::Function(function) => function.accept(Vectorise::<$T>(PhantomData)),
            op => unreachable!("{op:?} does not take floats"),
        }
    };
}

/// The loop for `op`, given the dtypes of its last operand and of its result.
pub(super) fn select(op: Op, operand: DType, result: DType) -> Loop {
    match (op, operand) {
        (Op::Cast, _) => casts::select(operand, result),
        (Op::Bitcast | Op::Select, _) => sign_free(op, result.size()),
        (Op::Random, _) => {
            groups!(_simd, |keys: u64, counters: u64, _c: (), output| threefry(keys, counters, output))
        }
        (_, DType::Bool | DType::UInt8) => integer!(op, u8, u8),
        (_, DType::Int8) => integer!(op, i8, u8),
        (_, DType::UInt16) => integer!(op, u16, u16),
        (_, DType::Int16) => integer!(op, i16, u16),
        (_, DType::UInt32) => integer!(op, u32, u32),
        (_, DType::Int32) => integer!(op, i32, u32),
        (_, DType::UInt64) => integer!(op, u64, u64),
        (_, DType::Int64) => integer!(op, i64, u64),
        (_, DType::Float32) => {
            float!(op, f32, i32, groups!(_simd, |a: f32, b: f32, _c: (), output| remainder(a, b, output)))
        }
        (_, DType::Float64) => float!(op, f64, i64, scalar!(|a: f64, b| a % b)),
        (_, DType::Complex64 | DType::Complex128) => complex::select(op, operand),
        (_, DType::Float16 | DType::BFloat16) => unreachable!("halves compute in float32"),
    }
}

pub(super) fn sign_free(op: Op, size: usize) -> Loop {
    match (op, size) {
        (Op::Bitcast, 16) => each!(|a: [u64; 2]| a),
        (_, 16) => each!(|a: u8, b: [u64; 2], c: [u64; 2]| if a != 0 { b } else { c }),
        _ => with_word!(size, Word => wrapping!(op, Word); 1 => u8, 2 => u16, 4 => u32, _ => u64),
    }
}

struct Vectorise<T>(PhantomData<T>);

impl<T: Float> Visitor for Vectorise<T> {
    type Output = Loop;

    fn visit<F: Formula>(self) -> Loop {
        /// # Safety
        /// As for [`Loop`].
        #[inline(always)]
        unsafe fn run<S: Simd, T: Float, F: Formula>(simd: S, block: &Block) {
            let (len, one) = (Lanes::<S, T>::LEN, One::hidden());
            // Every lane of a uniform group is the same, so it can be read at its start throughout.
            let [(mut x, x_step), (mut y, y_step), _] = block
                .operands
                .map(|stream| (stream.start.cast::<T>(), if stream.step == 0 { 0 } else { len }));
            let output = block.output.cast::<T>();
            for vector in 0..block.groups * GROUP / len {
                // SAFETY: the caller's promise.
                unsafe {
                    F::apply(Lanes::read(simd, x).hoisting(one), Lanes::read(simd, y).hoisting(one))
                        .write(output.add(vector * len));
                    (x, y) = (x.add(x_step), y.add(y_step));
                }
            }
        }
        // SAFETY: this is a `Loop`, whose caller vouches for the block.
        |block| with_simd!(simd => unsafe { run::<_, T, F>(simd, block) })
    }
}

/// Exact in float64 while the quotient is modest, which it nearly always is.
#[inline(always)]
fn remainder(a: &[f32; GROUP], b: &[f32; GROUP], output: &mut [f32; GROUP]) {
    let mut modest = true;
    for lane in 0..GROUP {
        let (a, b) = (f64::from(a[lane]), f64::from(b[lane]));
        let quotient = (a / b).trunc();
        modest &= (quotient.abs() < f64::from(1 << 28)) & b.is_finite();
        output[lane] = (a - quotient * b).copysign(a) as f32;
    }
    if !modest {
        output.iter_mut().zip(a).zip(b).for_each(|((output, a), b)| *output = a % b);
    }
}

#[inline(always)]
fn integer_power(base: i128, exponent: i128) -> u64 {
    if exponent < 0 && base.abs() != 1 {
        return 0;
    }
    let (mut power, mut square, mut rest) = (1u64, base as u64, exponent.unsigned_abs() as u64);
    while rest != 0 {
        power = power.wrapping_mul(if rest & 1 == 1 { square } else { 1 });
        square = square.wrapping_mul(square);
        rest >>= 1;
    }
    power
}

#[inline(always)]
fn threefry(keys: &[u64; GROUP], counters: &[u64; GROUP], output: &mut [u64; GROUP]) {
    const ROTATIONS: [[u32; 4]; 2] = [[13, 15, 26, 6], [17, 29, 16, 24]];
    by_element(
        (keys, counters, keys),
        output,
        #[inline(always)]
        |key, counter, _| {
            let (low, high) = (key as u32, (key >> 32) as u32);
            let schedule = [low, high, low ^ high ^ 0x1bd1_1bda];
            let (mut x, mut y) =
                ((counter as u32).wrapping_add(low), ((counter >> 32) as u32).wrapping_add(high));
            macro_rules! rounds {
            ($($round:literal)*) => {$(
                for rotation in ROTATIONS[($round - 1) % 2] {
                    x = x.wrapping_add(y);
                    y = y.rotate_left(rotation) ^ x;
                }
                x = x.wrapping_add(schedule[$round % 3]);
                y = y.wrapping_add(schedule[($round + 1) % 3]).wrapping_add($round);
            )*};
        }
            rounds!(1 2 3 4 5);
            u64::from(y) << 32 | u64::from(x)
        },
    );
}

/// A word filled with copies of an element.
pub(super) fn repeated(bits: u64, size: usize) -> u64 {
    bits * [0x0101_0101_0101_0101, 0x0001_0001_0001_0001, 0x1_0000_0001, 1][size.ilog2() as usize]
}
