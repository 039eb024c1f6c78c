# CPU features, each with those that it implies. SSE2 is the floor: only an explicit `-sse2` takes it away, and
# with it `float` and `double`.

feature sse
feature sse2 = sse
feature sse3 = sse2
feature ssse3 = sse3
feature sse41 "sse4.1" = ssse3
feature sse42 "sse4.2" = sse41
feature popcnt
feature lzcnt
feature bmi
feature bmi2
feature cx16

cpu "generic" "x86-64" "k8" "pentium4" "pentium-m" "i686" "i586" "i486" "i386" = sse2
cpu "nocona" = sse3 && cx16
cpu "core2" "atom" "bonnell" = ssse3 && cx16
cpu "penryn" = sse41 && cx16
cpu "x86-64-v2" "nehalem" "corei7" "westmere" "sandybridge" "ivybridge" "silvermont" "goldmont" "tremont" =
  sse42 && popcnt && cx16
cpu "x86-64-v3" "x86-64-v4" "haswell" "broadwell" "skylake" "skylake-avx512" "cascadelake" "icelake-client" "icelake-server" "tigerlake" "alderlake" "sapphirerapids" "znver1" "znver2" "znver3" "znver4" "znver5" =
  sse42 && popcnt && cx16 && lzcnt && bmi && bmi2
