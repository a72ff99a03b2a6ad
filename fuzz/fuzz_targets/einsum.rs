//! Any equation gives an error or the right number of products.

#![no_main]

use std::collections::BTreeMap;

use libfuzzer_sys::fuzz_target;
use tenrec::{DType, Tensor};

/// Letters of every kind of size: empty, broadcast and ordinary.
fn size(letter: u8) -> usize {
    if letter == b'z' { 0 } else { 1 + usize::from(letter) % 3 }
}

fuzz_target!(|data: &[u8]| {
    let Some((&hidden, text)) = data.split_first() else { return };
    let equation = String::from_utf8_lossy(text);
    let bare: String = equation.split_whitespace().collect();
    let (mut sizes, mut operands) = (BTreeMap::new(), Vec::new());
    for (index, part) in bare.split("->").next().unwrap_or_default().split(',').enumerate() {
        // An ellipsis stands for up to three dimensions, which are named by the codes below 3.
        let count = usize::from(hidden >> (index % 4 * 2) & 3);
        let labels = part.replacen("...", &"\x02\x01\x00"[3 - count..], 1);
        let shape: Vec<_> = labels.bytes().map(size).collect();
        sizes.extend(labels.bytes().zip(shape.iter().copied()));
        let Ok(operand) = Tensor::ones([], DType::Float64).and_then(|one| one.expand(&shape[..])) else {
            return;
        };
        operands.push(operand);
    }
    let span: f64 = sizes.values().map(|&size| size.max(1) as f64).product();
    if span > 4096.0 {
        return;
    }
    // Each choice of a position for every label adds a product of ones to one element.
    if let Ok(result) = Tensor::einsum(&equation, &operands) {
        let total = result.sum(..).and_then(|sum| sum.item::<f64>()).unwrap();
        assert_eq!(total, sizes.values().product::<usize>() as f64, "{equation:?}");
    }
});
