//! Stable sorting of integer keys: radix for long rows, comparisons for short rows and narrow windows.

use std::ops::Range;

use bytemuck::Pod;

use super::evaluator::{BLOCK, Job};
use super::{Buffer, parallel};
use crate::{DType, Result};

/// A key with its position. Items compare by key and then by position, so no two are equal.
trait Item: Pod + Ord {
    type Key: Pod;
    /// Flipping the sign bit makes a signed key order as an unsigned one.
    fn new(key: Self::Key, signed: bool, position: usize) -> Self;
    fn key(self) -> u64;
    fn position(self) -> i32;
}

impl Item for u64 {
    type Key = u32;

    fn new(key: u32, signed: bool, position: usize) -> Self {
        u64::from(key ^ u32::from(signed) << 31) << 32 | position as u64
    }

    fn key(self) -> u64 {
        self >> 32
    }

    fn position(self) -> i32 {
        self as i32
    }
}

impl Item for [u64; 2] {
    type Key = u64;

    fn new(key: u64, signed: bool, position: usize) -> Self {
        [key ^ u64::from(signed) << 63, position as u64]
    }

    fn key(self) -> u64 {
        self[0]
    }

    fn position(self) -> i32 {
        self[1] as i32
    }
}

pub(super) fn run(job: Job, len: usize, window: &Range<usize>, output: &mut Buffer) -> Result<()> {
    match job.expression.dtype() {
        DType::Int64 | DType::UInt64 => rows::<[u64; 2]>(job, len, window, output),
        _ => rows::<u64>(job, len, window, output),
    }
}

fn rows<I: Item>(job: Job, len: usize, window: &Range<usize>, output: &mut Buffer) -> Result<()> {
    let signed = job.expression.dtype().is_signed();
    let by_radix = window.len() >= 256 && window.len() >= len / 4;
    parallel::split(
        output.elements_mut::<i32>(),
        window.len(),
        job.cost().saturating_mul(16),
        |start, part| {
            let mut evaluator = job.evaluator()?;
            // Short rows get their keys together.
            let together = (BLOCK / len).clamp(1, part.len() / window.len());
            let mut items = Buffer::for_elements(together * len, size_of::<I>())?;
            let mut spare = Buffer::for_elements(if by_radix { len } else { 0 }, size_of::<I>())?;
            let mut first = start / window.len() * len;
            for rows in part.chunks_mut(together * window.len()) {
                let items = &mut items.elements_mut::<I>()[..rows.len() / window.len() * len];
                for (done, count) in evaluator.blocks(first, items.len()) {
                    let keys = evaluator.values(first + done, count);
                    for ((item, &key), position) in items[done..].iter_mut().zip(keys).zip(done..) {
                        *item = I::new(key, signed, position);
                    }
                }
                first += items.len();
                for row in 0..rows.len() / window.len() {
                    let items = &mut items[row * len..][..len];
                    let sorted = match len {
                        _ if !by_radix => select(items, window),
                        ..32768 => &radix::<I, 256>(items, spare.elements_mut())[window.clone()],
                        _ => &radix::<I, 2048>(items, spare.elements_mut())[window.clone()],
                    };
                    for (position, item) in rows[row * window.len()..].iter_mut().zip(sorted) {
                        *position = item.position() - (row * len) as i32;
                    }
                }
            }
            Ok(())
        },
    )
}

/// Sorts only the items that end in `window`.
fn select<'a, I: Item>(mut items: &'a mut [I], window: &Range<usize>) -> &'a [I] {
    if cfg!(tenrec_compact) && (window.end > 16 || window.start > 0) {
        quicksort(items, window.clone(), 2 * items.len().ilog2() + 4);
        return &items[window.clone()];
    }
    if window.len() == 1 {
        return std::slice::from_ref(items.select_nth_unstable(window.start).1);
    }
    if window.end <= 16 {
        // Few of the rest displace one of so few, so insertion takes about one pass.
        let (best, rest) = items.split_at_mut(window.end);
        best.sort_unstable();
        for &mut item in rest {
            let mut place = best.len() - 1;
            if item < best[place] {
                while place > 0 && item < best[place - 1] {
                    best[place] = best[place - 1];
                    place -= 1;
                }
                best[place] = item;
            }
        }
        return &best[window.start..];
    }
    if window.end < items.len() {
        items = items.select_nth_unstable(window.end).0;
    }
    if window.start > 0 {
        items = items.select_nth_unstable(window.start - 1).2;
    }
    items.sort_unstable();
    items
}

/// Puts the items of `window` in their places. The small build's standard library only has slower ways.
fn quicksort<I: Item>(items: &mut [I], window: Range<usize>, depth: u32) {
    if items.len() <= 12 {
        for next in 1..items.len() {
            (0..next).rev().for_each(|at| {
                (items[at], items[at + 1]) = (items[at].min(items[at + 1]), items[at].max(items[at + 1]));
            });
        }
        return;
    }
    let Some(depth) = depth.checked_sub(1) else { return items.sort_unstable() };
    let [a, b, c] = [1, 2, 3].map(|quarter| items[items.len() / 4 * quarter]);
    // Items hold their positions, so no two are equal, and the median of three leaves neither side empty.
    let (pivot, mut less) = (a.min(b).max(a.max(b).min(c)), 0);
    for at in 0..items.len() {
        items.swap(less, at);
        less += usize::from(items[less] < pivot);
    }
    if window.start < less {
        quicksort(&mut items[..less], window.clone(), depth);
    }
    if window.end > less {
        quicksort(&mut items[less..], window.start.saturating_sub(less)..window.end - less, depth);
    }
}

/// Sorts by one digit at a time from the lowest, skipping those that all keys share.
fn radix<'a, I: Item, const BASE: usize>(mut items: &'a mut [I], mut spare: &'a mut [I]) -> &'a [I] {
    let digit = |item: I, place: u32| (item.key() >> (place * BASE.ilog2())) as usize % BASE;
    let places = (8 * size_of::<I::Key>() as u32).div_ceil(BASE.ilog2());
    let mut counts = vec![[0u32; BASE]; places as usize];
    for &item in &*items {
        (0..places).zip(&mut counts).for_each(|(place, counts)| counts[digit(item, place)] += 1);
    }
    for (place, next) in (0..places).zip(&mut counts) {
        if next[digit(items[0], place)] as usize == items.len() {
            continue;
        }
        next.iter_mut().fold(0, |start, count| start + std::mem::replace(count, start));
        for &item in &*items {
            let next = &mut next[digit(item, place)];
            spare[*next as usize] = item;
            *next += 1;
        }
        std::mem::swap(&mut items, &mut spare);
    }
    items
}
