//! The features of the processor that Frazil runs on.

/// Each feature that this kind of processor may have, as LLVM spells it, and whether this one has it.
#[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
pub fn host_features() -> Vec<(&'static str, bool)> {
    macro_rules! detect {
        ([$($name:tt)*] $($ours:literal = $rusts:tt)*) => {
            vec![$(($name, is_x86_feature_detected!($name)),)* $(($ours, is_x86_feature_detected!($rusts)),)*]
        };
    }
    detect!(
        ["sse" "sse2" "sse3" "ssse3" "sse4.1" "sse4.2" "popcnt" "lzcnt" "bmi2" "movbe" "adx" "avx" "avx2" "fma" "f16c"
        "avx512f" "aes" "sha"] "bmi" = "bmi1" "cx16" = "cmpxchg16b" "pclmul" = "pclmulqdq" "crc32" = "sse4.2"
    )
}

/// The kernel tells a process these in the bits of `AT_HWCAP`.
#[cfg(target_arch = "arm")]
pub fn host_features() -> Vec<(&'static str, bool)> {
    // SAFETY: it only reads the process's auxiliary vector.
    let bits = unsafe { libc::getauxval(libc::AT_HWCAP) };
    [("neon", 12), ("hwdiv-arm", 17), ("d32", 19)].map(|(name, bit)| (name, bits >> bit & 1 != 0)).into()
}

/// Rust has no stable way to ask other processors.
#[cfg(not(any(target_arch = "x86", target_arch = "x86_64", target_arch = "arm")))]
pub fn host_features() -> Vec<(&'static str, bool)> {
    Vec::new()
}
