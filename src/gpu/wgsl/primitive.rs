//! The WGSL for each scalar primitive. The functions that it names are in `shaders/lib/`.

use crate::DType;
use crate::kernel::Op;
use crate::kernel::maths::Function;

/// The type that holds a dtype. Narrow integers are extended to a word, and halves, float64 and the
/// parts of complex numbers stay as their bits.
pub(super) fn type_of(dtype: DType) -> &'static str {
    match dtype {
        DType::Float32 => "f32",
        DType::Complex128 => "vec4u",
        _ if dtype.size() == 8 => "vec2u",
        _ => "u32",
    }
}

/// Wraps a word to the width of `dtype`.
pub(super) fn narrow(word: &str, dtype: DType) -> String {
    let spare = 32usize.saturating_sub(8 * dtype.size());
    match dtype {
        _ if spare == 0 => word.into(),
        DType::Int8 | DType::Int16 => format!("i32_shr({word} << {spare}u, {spare}u)"),
        _ => format!("({word} & {}u)", u32::MAX >> spare),
    }
}

pub(super) fn from_words(low: &str, high: &str, dtype: DType) -> String {
    match type_of(dtype) {
        "f32" => format!("bitcast<f32>({low})"),
        "vec2u" => format!("vec2u({low}, {high})"),
        "vec4u" => format!("vec4u({low}, {high}, 0u, 0u)"),
        _ => narrow(low, dtype),
    }
}

/// Applies `op`, given the dtypes of its last operand and of its result.
pub(super) fn apply(op: Op, operands: [&str; 3], operand: DType, result: DType) -> String {
    let [a, b, c] = operands;
    match op {
        Op::Cast => cast(a, operand, result),
        Op::Bitcast if operand == DType::Float32 => from_words(&format!("bitcast<u32>({a})"), "", result),
        Op::Bitcast if operand.size() == 8 => a.into(),
        Op::Bitcast => from_words(a, "", result),
        Op::Select if result == DType::Float32 => format!("f32_select({c}, {b}, {a} != 0u)"),
        Op::Select => format!("select({c}, {b}, {a} != 0u)"),
        Op::Pair => pair(a, b, operand),
        _ if operand.is_complex() => complex(op, a, b, operand.to_real()),
        _ if operand == DType::Float64 => double(op, operands),
        Op::Lerp => format!("f32_lerp({a}, {b}, {c})"),
        _ if operand == DType::Float32 => float(op, a, b),
        _ => narrow(&format!("({})", integer(op, a, b, operand)), result),
    }
}

fn float(op: Op, a: &str, b: &str) -> String {
    let binary = |name: &str| format!("f32_{name}({a}, {b})");
    let whole = |name: &str| format!("rounded({a}, {name}({a}))");
    match op {
        Op::Neg => format!("f32_neg({a})"),
        Op::Abs => format!("f32_abs({a})"),
        Op::Sign => format!("f32_sign({a})"),
        Op::Key => format!("select(bitcast<u32>(rank({a})), ~SIGN, is_nan({a}))"),
        Op::Sqrt => format!("f32_sqrt({a})"),
        Op::Floor => whole("floor"),
        Op::Ceil => whole("ceil"),
        Op::Round => whole("round"),
        Op::Trunc => whole("trunc"),
        // Pinned, so that a result does not depend on which steps share a kernel, and `x - x` can be NaN.
        Op::Add => format!("pinned({a} + {b})"),
        Op::Sub => format!("pinned({a} - pinned({b}))"),
        Op::Mul => format!("pinned({a} * {b})"),
        Op::Div => binary("div"),
        Op::Rem => binary("rem"),
        Op::Max => binary("max"),
        Op::Min => binary("min"),
        Op::CopySign => binary("copysign"),
        Op::Eq => format!("u32({})", binary("eq")),
        Op::EqOrNan => format!("u32({} | is_nan({a}))", binary("eq")),
        Op::Ne => format!("u32(!{})", binary("eq")),
        Op::Lt => format!("u32({})", binary("lt")),
        Op::Le => format!("u32({})", binary("le")),
        Op::Function(function) => {
            format!("{}({})", maths_name(function, DType::Float32), [a, b][..function.arity()].join(", "))
        }
        _ => unreachable!("{op:?} does not take floats"),
    }
}

pub(super) fn maths_name(function: Function, dtype: DType) -> String {
    format!("{}maths_{}", if dtype == DType::Float64 { "f64_" } else { "" }, function.name())
}

fn double(op: Op, operands: [&str; 3]) -> String {
    let list = operands[..op.arity()].join(", ");
    let call = |op: Op| format!("f64_{}({list})", format!("{op:?}").to_ascii_lowercase());
    match op {
        Op::Eq | Op::Lt | Op::Le => format!("u32({})", call(op)),
        Op::Ne => format!("u32(!{})", call(Op::Eq)),
        Op::EqOrNan => format!("u32({} | f64_is_nan({}))", call(Op::Eq), operands[0]),
        Op::Function(function) => format!("{}({list})", maths_name(function, DType::Float64)),
        _ => call(op),
    }
}

fn pair(re: &str, im: &str, part: DType) -> String {
    match part {
        DType::Float32 => format!("bitcast<vec2u>(vec2f({re}, {im}))"),
        _ => format!("vec4u({re}, {im})"),
    }
}

fn complex(op: Op, a: &str, b: &str, part: DType) -> String {
    let split = |z: &str| match part {
        DType::Float32 => [format!("bitcast<f32>({z}.x)"), format!("bitcast<f32>({z}.y)")],
        _ => [format!("{z}.xy"), format!("{z}.zw")],
    };
    let real = |op: Op, a: &str, b: &str| apply(op, [a, b, ""], part, part);
    let ([p, q], [r, s]) = (split(a), split(b));
    match op {
        Op::Re => p,
        Op::Im => q,
        Op::Conj => pair(&p, &real(Op::Neg, &q, ""), part),
        Op::Eq => format!("{} & {}", real(op, &p, &r), real(op, &q, &s)),
        Op::Ne => format!("{} | {}", real(op, &p, &r), real(op, &q, &s)),
        Op::Mul => {
            let [pr, qs, ps, qr] = [(&p, &r), (&q, &s), (&p, &s), (&q, &r)].map(|(x, y)| real(op, x, y));
            pair(&real(Op::Sub, &pr, &qs), &real(Op::Add, &ps, &qr), part)
        }
        _ => pair(&real(op, &p, &r), &real(op, &q, &s), part),
    }
}

fn integer(op: Op, a: &str, b: &str, dtype: DType) -> String {
    let (wide, signed) = (dtype.size() == 8, dtype.is_signed());
    let width = if wide { 64 } else { 32 };
    let prefix = format!("{}{width}", if signed { 'i' } else { 'u' });
    let call = |name: &str| format!("{prefix}_{name}({a}, {b})");
    let infix = |symbol: char, name: &str| {
        if wide { format!("u64_{name}({a}, {b})") } else { format!("{a} {symbol} {b}") }
    };
    let less = |a: &str, b: &str| {
        if wide || signed { format!("{prefix}_lt({a}, {b})") } else { format!("({a} < {b})") }
    };
    let equal = if wide { format!("all({a} == {b})") } else { format!("({a} == {b})") };
    match op {
        Op::Neg if wide => format!("u64_neg({a})"),
        Op::Neg => format!("0u - {a}"),
        Op::Abs if signed => format!("{prefix}_abs({a})"),
        Op::Abs => a.into(),
        Op::Add => infix('+', "add"),
        Op::Sub => infix('-', "sub"),
        Op::Mul => infix('*', "mul"),
        Op::Div => call("div"),
        Op::Rem => call("rem"),
        Op::IntPow => call("pow"),
        Op::Max => format!("select({a}, {b}, {})", less(a, b)),
        Op::Min => format!("select({a}, {b}, {})", less(b, a)),
        Op::And => format!("{a} & {b}"),
        Op::Or => format!("{a} | {b}"),
        Op::Xor => format!("{a} ^ {b}"),
        Op::Shl => format!("u{width}_shl({a}, {b})"),
        Op::Shr => call("shr"),
        Op::Eq => format!("u32({equal})"),
        Op::Ne => format!("u32(!{equal})"),
        Op::Lt => format!("u32({})", less(a, b)),
        Op::Le => format!("u32(!{})", less(b, a)),
        Op::Random => format!("threefry({a}, {b})"),
        _ => unreachable!("{op:?} does not take integers"),
    }
}

pub(super) fn cast(a: &str, from: DType, to: DType) -> String {
    use DType::*;
    let short = |dtype: DType| format!("{}{}", &dtype.name()[..1], 8 * dtype.size());
    match (from, to) {
        (Float64, UInt32) => format!("i64_from_f64({a}).x"),
        (Float64, _) | (_, Float64) => format!("{}_from_{}({a})", short(to), short(from)),
        (Float16, _) => format!("f32_from_f16({a})"),
        (BFloat16, _) => format!("bitcast<f32>({a} << 16u)"),
        (Float32, Float16) => format!("f16_from_f32({a})"),
        (Float32, BFloat16) => format!("bf16_from_f32({a})"),
        (Float32, Int32) => format!("i32_from_f32({a})"),
        (Float32, UInt32) => format!("i64_from_f32({a}).x"),
        (Float32, Int64) => format!("i64_from_f32({a})"),
        (Float32, _) => format!("u64_from_f32({a})"),
        (Int32, Float32) => format!("f32(bitcast<i32>({a}))"),
        (UInt32, Float32) => format!("f32({a})"),
        (Int64, Float32) => format!("f32_from_i64({a})"),
        (_, Float32) => format!("f32_from_u64({a})"),
        (Int64 | UInt64, Int64 | UInt64) => a.into(),
        (Int64 | UInt64, _) => format!("{a}.x"),
        (Int32, Int64 | UInt64) => format!("i64_from_i32({a})"),
        _ => from_words(a, "0u", to),
    }
}
