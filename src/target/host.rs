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
        "aes" "sha"] "bmi" = "bmi1" "cx16" = "cmpxchg16b" "pclmul" = "pclmulqdq" "crc32" = "sse4.2"
    )
}

/// Rust has no stable way to ask other processors.
#[cfg(not(any(target_arch = "x86", target_arch = "x86_64")))]
pub fn host_features() -> Vec<(&'static str, bool)> {
    Vec::new()
}
