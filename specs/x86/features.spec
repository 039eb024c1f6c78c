# CPU features, each with those that it implies. SSE2 is the floor: only an explicit `-sse2` takes it away, and
# with it `float` and `double`.

feature sse
feature sse2 = sse
## Whether the processor or the features do say SSE2. LLVM passes no vector in a register unless they do.
feature stated_sse2 "sse2" = sse2
feature sse3 = stated_sse2
feature ssse3 = sse3
feature sse41 "sse4.1" = ssse3
feature crc32
feature sse42 "sse4.2" = sse41 && crc32
## Registers of 256 bits are used only to cross calls, and those of `avx512f` not at all.
feature avx = sse42
feature avx2 = avx
feature fma3 "fma" = avx
feature f16c = avx
feature avx512f = avx2 && fma3 && f16c
feature aes = stated_sse2
feature pclmul = stated_sse2
feature sha = stated_sse2
feature rdrnd
feature rdseed
feature popcnt
feature lzcnt
feature bmi
feature bmi2
feature cx16

const level2 = sse42 && popcnt && cx16
const level3 = level2 && avx2 && fma3 && f16c && lzcnt && bmi && bmi2
const level4 = level3 && avx512f

cpu "generic" "i686" "i586" "i486" "i386" = sse2
cpu "x86-64" "k8" "opteron" "athlon64" "pentium4" "pentium-m" = stated_sse2
cpu "prescott" "yonah" = sse3
cpu "nocona" = sse3 && cx16
cpu "amdfam10" "barcelona" = sse3 && cx16 && popcnt && lzcnt
cpu "core2" "atom" "bonnell" = ssse3 && cx16
cpu "penryn" = sse41 && cx16
cpu "x86-64-v2" "nehalem" "corei7" "westmere" = level2
cpu "sandybridge" "corei7-avx" "ivybridge" "core-avx-i" = level2 && avx
cpu "silvermont" "goldmont" "goldmont-plus" "tremont" = level2
cpu "bdver1" = level2 && avx && lzcnt
cpu "bdver2" "bdver3" "btver2" = level2 && avx && lzcnt && bmi
cpu "x86-64-v3" "haswell" "core-avx2" "broadwell" "skylake" "alderlake" "raptorlake" "meteorlake" "arrowlake" = level3
cpu "bdver4" "znver1" "znver2" "znver3" = level3
cpu "x86-64-v4" "skylake-avx512" "cascadelake" "cooperlake" "cannonlake" "icelake-client" "icelake-server" = level4
cpu "rocketlake" "tigerlake" "sapphirerapids" "emeraldrapids" "graniterapids" "znver4" "znver5" = level4
