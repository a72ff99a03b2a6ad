//! Declares storage buffers, and the functions that read and write their elements.

use super::emit;
use super::primitive::{cast, narrow, type_of};
use crate::DType;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(in crate::gpu) enum Mode {
    /// `name(i)`.
    Read,
    /// Like `Read`, but halves come as float32, and but for float64 `name_quad(i)` gives four elements.
    Operand,
    /// Like `Operand`, where every quad starts on a multiple of four, and so loads in one go.
    Quads,
    /// Only `name_words`, as an array of `f16` to load cooperative matrices of this side from. It is a shader's first.
    #[cfg(not(target_family = "wasm"))]
    Matrices(usize),
    /// `name(i)` and `set_name(i, value)`. Packed elements use atomics, since neighbours share a word.
    Write,
    /// Like `Write`, but packed elements go through `store_words` alone, four at a time.
    WriteWords,
}

impl Mode {
    pub fn writes(self) -> bool {
        matches!(self, Self::Write | Self::WriteWords)
    }
}

#[derive(Hash)]
pub(in crate::gpu) struct Array {
    pub name: &'static str,
    pub index: Option<usize>,
    pub dtype: DType,
    pub mode: Mode,
}

impl Array {
    fn name(&self) -> String {
        self.index.map_or(self.name.into(), |index| format!("{}{index}", self.name))
    }

    fn by_words(&self) -> bool {
        self.mode == Mode::WriteWords && self.dtype.size() < 4
    }

    pub fn declare(&self, binding: usize, code: &mut String) {
        let (name, stored, bits) = (self.name(), type_of(self.dtype), 8 * self.dtype.size());
        let atomic = bits < 32 && self.mode == Mode::Write;
        let widens = bits < 32 && matches!(self.mode, Mode::Operand | Mode::Quads);
        let element = if widens { "f32" } else { stored };
        let word = match self.mode {
            Mode::Quads if widens => "vec2u",
            Mode::Quads => "vec4f",
            #[cfg(not(target_family = "wasm"))]
            Mode::Matrices(_) => "f16",
            _ if atomic => "atomic<u32>",
            _ => stored,
        };
        let access = if self.mode.writes() { "read_write" } else { "read" };
        emit!(code, "@group(0) @binding({binding}) var<storage, {access}> {name}_words: array<{word}>;");
        if word == "f16" {
            return;
        }

        let widened = |bits: &str| if widens { cast(bits, self.dtype, DType::Float32) } else { bits.into() };
        let (mut store, mut quad) = (String::new(), String::new());
        let load;
        if self.mode == Mode::Quads {
            load = format!("{name}_quad(i)[i % 4u]");
            quad = format!("{name}_words[i / 4u]");
            if widens {
                let halves = ["w.x", "(w.x >> 16u)", "w.y", "(w.y >> 16u)"].map(widened);
                emit!(code, "fn {name}_wide(w: vec2u) -> vec4f {{ return vec4f({}); }}", halves.join(", "));
                quad = format!("{name}_wide({quad})");
            }
        } else if bits >= 32 {
            (load, store) = (format!("{name}_words[i]"), format!("{name}_words[i] = v;"));
        } else {
            let (word, shift) =
                (format!("{name}_words[i / {}u]", 32 / bits), format!("(i % {}u * {bits}u)", 32 / bits));
            let loaded = if atomic { format!("atomicLoad(&{word})") } else { word.clone() };
            let mask = (1 << bits) - 1;
            load = widened(&narrow(&format!("({loaded} >> {shift})"), self.dtype));
            // Flipping the bits that differ leaves the neighbours alone.
            store = format!("atomicXor(&{word}, (({name}(i) ^ v) & {mask}u) << {shift});");
        }
        emit!(code, "fn {name}(i: u32) -> {element} {{ return {load}; }}");
        if self.mode == Mode::Operand && bits <= 32 {
            quad = format!("vec4f({name}(i), {name}(i + 1u), {name}(i + 2u), {name}(i + 3u))");
        }
        if !quad.is_empty() {
            emit!(code, "fn {name}_quad(i: u32) -> vec4f {{ return {quad}; }}");
        }
        if self.mode.writes() && !self.by_words() {
            emit!(code, "fn set_{name}(i: u32, v: {element}) {{ {store} }}");
        }
    }
}

/// Declares `store` and `store_words`, which between them write every result.
pub(super) fn declare_stores(arrays: &[Array], code: &mut String) {
    let (mut elements, mut words) = (String::new(), String::new());
    for (index, array) in arrays.iter().filter(|array| array.name == "result").enumerate() {
        if !array.by_words() {
            emit!(elements, "    set_result{index}(i, results.r{index});");
            continue;
        }
        let (size, together) = (array.dtype.size(), 4 / array.dtype.size());
        for word in 0..size {
            let field = |n| {
                format!(
                    "((four[{}].r{index} & {}u) << {}u)",
                    word * together + n,
                    (1 << (8 * size)) - 1,
                    8 * size * n
                )
            };
            let fields: Vec<_> = (0..together).map(field).collect();
            emit!(words, "    result{index}_words[first / {together}u + {word}u] = {};", fields.join(" | "));
        }
    }
    emit!(code, "fn store(i: u32, results: Results) {{\n{elements}}}");
    emit!(code, "fn store_words(first: u32, four: array<Results, 4>) {{\n{words}}}");
}
