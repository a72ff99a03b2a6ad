//! Any subscript gives an error or a view that can be written, and one slice picks what a plain loop would.

#![no_main]

use libfuzzer_sys::fuzz_target;
use tenrec::{Device, Index, Tensor};

fn counting(shape: &[usize]) -> Tensor {
    let numbers: Vec<i64> = (0..shape.iter().product::<usize>() as i64).collect();
    Tensor::from_slice(&numbers, shape, &Device::cpu()).unwrap()
}

/// The positions that a well-formed slice picks from `len`.
fn picked(text: &str, len: i128) -> Vec<i64> {
    let part = |index| text.split(':').nth(index)?.trim().parse::<i128>().ok();
    let bound = |index| part(index).map(|bound| if bound < 0 { bound + len } else { bound });
    let step = part(2).unwrap_or(1);
    let mut all: Vec<_> = (0..len).collect();
    all.sort_by_key(|position| position * step.signum());
    all.retain(|position| bound(0).is_none_or(|start| (position - start) * step.signum() >= 0));
    all.retain(|position| bound(1).is_none_or(|end| (end - position) * step.signum() > 0));
    all.into_iter().step_by(step.unsigned_abs() as usize).map(|position| position as i64).collect()
}

fuzz_target!(|data: &[u8]| {
    let Some((&sizes, text)) = data.split_first() else { return };
    let text = String::from_utf8_lossy(text);
    let len = usize::from(sizes % 8);
    if let Some(view) = counting(&[len]).get(&*text).ok().filter(|_| text.contains(':')) {
        assert_eq!(view.to_vec::<i64>().unwrap(), picked(&text, len as i128), "{text:?}");
    }

    let x = counting(&[len, usize::from(sizes >> 3 & 3), usize::from(sizes >> 5)]);
    let entry = |part: &str| if part == "_" { Index::NewAxis } else { part.into() };
    let subscript: Vec<_> = text.split(',').map(entry).collect();
    if let Ok(view) = x.get(subscript.clone()) {
        let elements = view.to_vec::<i64>().unwrap();
        x.set(subscript, -1).unwrap();
        let expected = (0..x.numel() as i64).map(|at| if elements.contains(&at) { -1 } else { at });
        assert_eq!(x.to_vec::<i64>().unwrap(), expected.collect::<Vec<_>>(), "{text:?}");
    }
});
