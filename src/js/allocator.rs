//! Keeps a few freed blocks of each small size for their thread to reuse.
//!
//! An operation makes and frees several, and with shared memory the standard allocator takes a lock for each.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::ptr::null_mut;

/// Small sizes are rounded up to a multiple of this, which is also their alignment.
const UNIT: usize = 8;
const CLASSES: usize = 64;
const KEPT_PER_CLASS: usize = 64;

/// A chain of free blocks, each of which starts with the address of the next.
struct Chain {
    first: Cell<*mut u8>,
    len: Cell<usize>,
}

thread_local! {
    static FREE: [Chain; CLASSES] =
        const { [const { Chain { first: Cell::new(null_mut()), len: Cell::new(0) } }; CLASSES] };
}

/// The class of a small block, and the layout that all blocks of that class have.
#[inline(always)]
fn class_of(layout: Layout) -> Option<(usize, Layout)> {
    let class = (layout.size() - 1) / UNIT;
    let small = class < CLASSES && layout.align() <= UNIT;
    small.then_some(class).zip(Layout::from_size_align((class + 1) * UNIT, UNIT).ok())
}

struct Allocator;

#[global_allocator]
static ALLOCATOR: Allocator = Allocator;

// SAFETY: each block comes from `System` and goes back to it, with its class's layout if it has a class and
// otherwise with its own. A block in a chain is used for nothing else, and has room for an address.
unsafe impl GlobalAlloc for Allocator {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        let class = class_of(layout);
        let kept = class.and_then(|(class, _)| {
            FREE.with(|free| {
                let Chain { first, len } = &free[class];
                len.set(len.get().checked_sub(1)?);
                // SAFETY: the chain is not empty.
                Some(first.replace(unsafe { first.get().cast::<*mut u8>().read() }))
            })
        });
        // SAFETY: neither layout is empty.
        kept.unwrap_or_else(|| unsafe { System.alloc(class.map_or(layout, |(_, rounded)| rounded)) })
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: the caller gives the block up, and it was allocated by the same rule.
        unsafe {
            let Some((class, rounded)) = class_of(layout) else { return System.dealloc(block, layout) };
            FREE.with(|free| match &free[class] {
                Chain { len, .. } if len.get() == KEPT_PER_CLASS => System.dealloc(block, rounded),
                Chain { first, len } => {
                    block.cast::<*mut u8>().write(first.replace(block));
                    len.set(len.get() + 1);
                }
            });
        }
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: neither layout is empty.
        unsafe { System.alloc_zeroed(class_of(layout).map_or(layout, |(_, rounded)| rounded)) }
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // SAFETY: the caller vouches for the block and the size, and `System` is told the layouts that it has.
        unsafe {
            let wanted = Layout::from_size_align_unchecked(size, layout.align());
            if class_of(layout).is_none() && class_of(wanted).is_none() {
                return System.realloc(block, layout, size);
            }
            let moved = self.alloc(wanted);
            if !moved.is_null() {
                moved.copy_from_nonoverlapping(block, size.min(layout.size()));
                self.dealloc(block, layout);
            }
            moved
        }
    }
}
