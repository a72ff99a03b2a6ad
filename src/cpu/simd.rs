//! Picks the instruction set at run time.

#[cfg(target_arch = "x86_64")]
pub(super) fn level() -> fearless_simd::Level {
    use fearless_simd::Level;
    /// `TENREC_SIMD` can lower the choice, to test and time the other kernels.
    static LEVEL: std::sync::LazyLock<Level> =
        std::sync::LazyLock::new(|| match (std::env::var("TENREC_SIMD").as_deref(), Level::new()) {
            (Ok("avx2"), best) => best.as_avx2().map_or(best, Level::Avx2),
            (Ok("sse2"), _) => Level::baseline(),
            (_, best) => best,
        });
    *LEVEL
}

/// Compiles `$body` for each instruction set, and runs the best. What it calls must be inlined.
#[cfg(target_arch = "x86_64")]
macro_rules! with_simd {
    ($simd:ident => $body:expr) => {{
        let level = $crate::cpu::simd::level();
        if let Some($simd) = level.as_avx512() {
            fearless_simd::Simd::vectorize(
                $simd,
                #[inline(always)]
                || $body,
            )
        } else if let Some($simd) = level.as_avx2() {
            fearless_simd::Simd::vectorize(
                $simd,
                #[inline(always)]
                || $body,
            )
        } else {
            let $simd = level.as_sse2().expect("x86-64 includes SSE2");
            fearless_simd::Simd::vectorize(
                $simd,
                #[inline(always)]
                || $body,
            )
        }
    }};
}

#[cfg(not(target_arch = "x86_64"))]
macro_rules! with_simd {
    ($simd:ident => $body:expr) => {
        fearless_simd::dispatch!(fearless_simd::Level::baseline(), $simd => $body)
    };
}

/// Runs `$body` with `$word` as plain data of `$size` bytes, for code that only moves elements.
macro_rules! with_word {
    ($size:expr, $word:ident => $body:expr) => {
        $crate::cpu::simd::with_word!($size, $word => $body; 1 => u8, 2 => u16, 4 => u32, 8 => u64, _ => [u64; 2])
    };
    ($size:expr, $word:ident => $body:expr; $($bytes:pat => $type:ty),*) => {
        match $size {
            $($bytes => {
                type $word = $type;
                $body
            })*
        }
    };
}

pub(super) use {with_simd, with_word};

/// Marks a loop whose every turn is already a vector. It emits nothing, and keeps the compiler from
/// vectorising across the turns, with gathers, or from turning the loop into a call.
#[inline(always)]
pub(super) fn end_of_vector() {
    std::sync::atomic::compiler_fence(std::sync::atomic::Ordering::SeqCst);
}

pub(crate) fn instruction_set() -> &'static str {
    #[cfg(target_arch = "x86_64")]
    return match (level().as_avx512(), level().as_avx2()) {
        (Some(_), _) => "avx512",
        (_, Some(_)) => "avx2",
        _ => "sse2",
    };
    #[cfg(not(target_arch = "x86_64"))]
    if cfg!(target_arch = "aarch64") {
        "neon"
    } else if cfg!(target_feature = "relaxed-simd") {
        "relaxed-simd"
    } else if cfg!(target_feature = "simd128") {
        "simd128"
    } else {
        "scalar"
    }
}
