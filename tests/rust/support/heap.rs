//! The test binary's allocator, which counts what is held and can run out, and a process for the tests that use it.

use std::alloc::{GlobalAlloc, Layout, System};
use std::process::Command;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};

use tenrec::Result;

/// Allocations below this never fail, as in wasm, where the library keeps room for them.
const SMALL: usize = 128 << 10;
const ALONE: &str = "TENREC_TEST_ALONE";

/// Counting would slow the threads of the other tests, so it starts with `alone`.
static COUNTING: AtomicBool = AtomicBool::new(false);
/// It starts high, since what was allocated earlier may be freed.
static HELD: AtomicUsize = AtomicUsize::new(1 << 30);
static LIMIT: AtomicUsize = AtomicUsize::new(usize::MAX);

struct Heap;

#[global_allocator]
static HEAP: Heap = Heap;

fn admitted(size: usize, allocate: impl FnOnce() -> *mut u8) -> *mut u8 {
    if COUNTING.load(Relaxed) {
        if size >= SMALL && held().saturating_add(size) > LIMIT.load(Relaxed) {
            return std::ptr::null_mut();
        }
        HELD.fetch_add(size, Relaxed);
    }
    allocate()
}

// SAFETY: each call goes to the system's allocator as it is, or else fails with a null pointer.
unsafe impl GlobalAlloc for Heap {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's promise.
        admitted(layout.size(), || unsafe { System.alloc(layout) })
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's promise.
        admitted(layout.size(), || unsafe { System.alloc_zeroed(layout) })
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        if COUNTING.load(Relaxed) {
            HELD.fetch_sub(layout.size(), Relaxed);
        }
        // SAFETY: the caller's promise.
        unsafe { System.dealloc(pointer, layout) }
    }
}

/// The bytes that the process holds, from an arbitrary start.
pub fn held() -> usize {
    HELD.load(Relaxed)
}

/// Runs `body` with only `room` more bytes to be had.
pub fn with_room<T>(room: usize, body: impl FnOnce() -> T) -> T {
    assert!(COUNTING.load(Relaxed), "the test must run alone");
    LIMIT.store(held() + room, Relaxed);
    let result = body();
    LIMIT.store(usize::MAX, Relaxed);
    result
}

/// Runs the calling test again in a process of its own, and there runs `body`. No other test then adds to the CPU's
/// counters, and an abort fails only this one.
pub fn alone(body: impl FnOnce() -> Result<()>) -> Result<()> {
    if std::env::var_os(ALONE).is_some() {
        COUNTING.store(true, Relaxed);
        return body();
    }
    let test = std::thread::current();
    let child = Command::new(std::env::current_exe().expect("the tests are a program"))
        .args([
            "--exact",
            "--include-ignored",
            "--nocapture",
            test.name().expect("it is named after the test"),
        ])
        .env(ALONE, "1")
        .output()
        .expect("the tests can be started");
    let [output, errors] = [&child.stdout, &child.stderr].map(|text| String::from_utf8_lossy(text));
    println!("{output}{errors}");
    assert!(child.status.success() && output.contains("1 passed"), "{}", child.status);
    Ok(())
}
