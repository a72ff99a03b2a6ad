//! Prints a tensor as NumPy would, leaving out the middle of a large one.

use std::fmt;

use super::Tensor;
use super::tape::no_grad;
use crate::layout::Shape;
use crate::{DType, Result, Scalar};

/// Larger tensors show only `EDGE` entries at each end of each dimension.
const THRESHOLD: usize = 1000;
const EDGE: usize = 3;
const LINE_WIDTH: usize = 75;
/// The most digits after the point.
const PRECISION: usize = 8;
const PREFIX: &str = "tensor(";

/// All that printing needs beside the elements.
struct Printer {
    shape: Shape,
    /// The shape of the elements that are shown.
    shown: Shape,
    dtype: DType,
    suffix: String,
}

impl Tensor {
    /// The printed form, which only reads the elements that it shows.
    pub fn to_string_async(&self) -> impl Future<Output = Result<String>> + use<> {
        let text =
            self.printer().map(|(shown, printer)| shown.read(Ok(()), move |bytes| Ok(printer.print(bytes))));
        async move { text?.await }
    }

    fn suffix(&self, with_shape: bool) -> String {
        let shape = if with_shape { format!("shape={:?}, ", self.shape()) } else { String::new() };
        let device = if self.device().is_gpu() { ", device=gpu" } else { "" };
        format!(
            "{shape}dtype={}{device}{})",
            self.dtype(),
            if self.requires_grad() { ", requires_grad=true" } else { "" }
        )
    }

    fn printer(&self) -> Result<(Self, Printer)> {
        let mut shown = self.detach();
        for dim in (0..self.ndim()).filter(|&dim| self.numel() > THRESHOLD && self.shape()[dim] > 2 * EDGE) {
            let ends = [0, self.shape()[dim] - EDGE]
                .map(|start| shown.with_layout(shown.layout().slice(dim, start, EDGE, 1)));
            shown = no_grad(|| Self::cat(&ends, dim as isize))?;
        }
        let suffix = self.suffix(shown.shape() != self.shape() || (self.numel() == 0 && self.ndim() > 1));
        let printer =
            Printer { shape: self.shape().into(), shown: shown.shape().into(), dtype: self.dtype(), suffix };
        Ok((shown, printer))
    }

    fn to_text(&self) -> Result<String> {
        #[cfg(not(target_family = "wasm"))]
        if self.device().is_gpu() {
            return pollster::block_on(self.to_string_async());
        }
        if self.device().is_gpu() {
            return Ok(format!("{PREFIX}{}", self.suffix(true)));
        }
        let (shown, printer) = self.printer()?;
        Ok(printer.print(&shown.snapshot().read_on_cpu()?))
    }
}

/// Prints like NumPy. In a browser, a tensor on the GPU is described without its elements.
impl fmt::Display for Tensor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.to_text() {
            Ok(text) => f.write_str(&text),
            Err(error) => write!(f, "{PREFIX}<{error}>, {}", self.suffix(true)),
        }
    }
}

/// Describes it without computing it.
impl fmt::Debug for Tensor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{PREFIX}{}", self.suffix(true))
    }
}

impl Printer {
    fn print(&self, bytes: &[u8]) -> String {
        let values: Vec<_> =
            bytes.chunks(self.dtype.size()).map(|bytes| Scalar::from_bytes(bytes, self.dtype)).collect();
        let mut cells = if self.dtype.is_complex() {
            complex(&values, self.dtype.to_real())
        } else if self.dtype.is_float() {
            floats(&values, self.dtype)
        } else {
            values.iter().map(Scalar::to_string).collect()
        };
        let width = cells.iter().map(String::len).max().unwrap_or(0);
        cells.iter_mut().for_each(|cell| *cell = format!("{cell:>width$}"));
        let mut text = PREFIX.to_string();
        if cells.is_empty() {
            text.push_str("[]");
        } else {
            self.nest(&cells, 0, &mut text);
        }
        text.push(',');
        append(&mut text, &self.suffix, PREFIX.len(), 0);
        text
    }

    fn nest(&self, cells: &[String], dim: usize, text: &mut String) {
        let Some(&count) = self.shown.get(dim) else { return text.push_str(&cells[0]) };
        let (indent, below) = (PREFIX.len() + dim + 1, self.shown.len() - dim - 1);
        let mut entries: Vec<_> = cells.chunks(cells.len() / count).map(Some).collect();
        if count < self.shape[dim] {
            entries.insert(EDGE, None);
        }
        text.push('[');
        for (index, entry) in entries.into_iter().enumerate() {
            if index > 0 {
                text.push(',');
                if below == 0 {
                    append(text, entry.map_or("...", |cells| &cells[0]), indent, self.shown.len() + 1);
                    continue;
                }
                text.push_str(&("\n".repeat(below) + &" ".repeat(indent)));
            }
            match entry {
                Some(cells) => self.nest(cells, dim + 1, text),
                None => text.push_str("..."),
            }
        }
        text.push(']');
    }
}

/// Adds a word to the last line if it fits with `spare` columns left over, and else to a new one.
fn append(text: &mut String, word: &str, indent: usize, spare: usize) {
    let column = text.len() - text.rfind('\n').map_or(0, |newline| newline + 1);
    let fits = column + 1 + word.len() + spare <= LINE_WIDTH;
    text.push_str(&if fits { format!(" {word}") } else { format!("\n{}{word}", " ".repeat(indent)) });
}

/// The real parts lined up, each followed by its signed imaginary part.
fn complex(values: &[Scalar], part: DType) -> Vec<String> {
    let numbers = values.iter().map(|value| value.to_complex());
    let (re, im): (Vec<Scalar>, Vec<Scalar>) =
        numbers.map(|z| (Scalar::from(z.re), Scalar::from(z.im))).unzip();
    let signed = |cell: String| {
        let (digits, sign) = (cell.trim_end(), if cell.starts_with('-') { "" } else { "+" });
        format!("{sign}{digits}j{}", &cell[digits.len()..])
    };
    let im: Vec<_> = floats(&im, part).into_iter().map(signed).collect();
    let width = im.iter().map(String::len).max().unwrap_or(0);
    floats(&re, part).into_iter().zip(im).map(|(re, im)| format!("{re}{im:>width$}")).collect()
}

/// Each value with the fewest digits that tell it from its neighbours in `dtype`, lined up at the point.
fn floats(values: &[Scalar], dtype: DType) -> Vec<String> {
    let sizes = values
        .iter()
        .map(|value| value.to_f64().abs())
        .filter(|size| size.is_normal() || size.is_subnormal());
    let (least, greatest) =
        sizes.fold((f64::INFINITY, 0.0f64), |(least, greatest), size| (least.min(size), greatest.max(size)));
    let scientific = greatest >= 1e8 || least < 1e-4 || greatest / least > 1e3;
    let write = |value: f64, digits: usize| {
        if scientific { format!("{value:.digits$e}") } else { format!("{value:.digits$}") }
    };
    let digits_for = |value: Scalar| {
        let identifies = |&digits: &usize| {
            Scalar::Float(read_back(&write(value.to_f64(), digits))).to_bits(dtype) == value.to_bits(dtype)
        };
        let digits =
            if value.to_f64().is_finite() { (0..PRECISION).find(identifies).unwrap_or(PRECISION) } else { 0 };
        let text = write(value.to_f64(), digits);
        digits
            - text
                .split('e')
                .next()
                .unwrap_or("")
                .bytes()
                .rev()
                .take(digits)
                .take_while(|&digit| digit == b'0')
                .count()
    };
    let digits: Vec<usize> = values.iter().map(|&value| digits_for(value)).collect();
    let most = digits.iter().copied().max().unwrap_or(0);
    let cell = |(value, digits): (&Scalar, usize)| {
        let (text, point) = (write(value.to_f64(), digits), if digits == 0 { "." } else { "" });
        match text.split_once('e') {
            _ if !value.to_f64().is_finite() => text.to_ascii_lowercase(),
            Some((mantissa, power)) => {
                format!("{mantissa}{point}{}e{:+03}", "0".repeat(most - digits), power.parse().unwrap_or(0))
            }
            None => format!("{text}{point}{}", " ".repeat(most - digits)),
        }
    };
    values.iter().zip(digits).map(cell).collect()
}

/// The number that was written as `text`. JavaScript has a parser already, which spares the download of one.
fn read_back(text: &str) -> f64 {
    #[cfg(all(feature = "js", target_family = "wasm"))]
    return js_sys::parse_float(text);
    #[cfg(not(all(feature = "js", target_family = "wasm")))]
    text.parse().unwrap_or(f64::NAN)
}
