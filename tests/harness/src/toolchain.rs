//! For each target, the commands that make IR for it, compile, link and run.

use std::path::Path;
use std::process::Command;

/// The LLVM whose `llc` says what a program must do.
pub const ORACLE_LLVM: u32 = 22;
/// The LLVM that timings are compared with.
pub const PEER_LLVM: u32 = 19;

/// One of LLVM's programs.
pub fn llvm(tool: &str, version: u32) -> Command {
    Command::new(format!("{tool}-{version}"))
}

#[derive(Debug, PartialEq, Eq)]
pub struct Target {
    pub name: &'static str,
    pub triple: &'static str,
    /// LLVM's data layout, as far as generated programs depend on it.
    pub data_layout: &'static str,
    /// What the names of the GNU tools start with.
    gnu_prefix: &'static str,
    /// Picks the processor, for clang and gcc.
    c_flags: &'static [&'static str],
    /// Picks the same processor for IR that names none.
    pub llc_flags: &'static [&'static str],
    link_flags: &'static [&'static str],
    /// Options of the cases that this target's linker cannot be given.
    pub unusable_link_flags: &'static [&'static str],
    /// The emulator and its arguments; empty if programs run natively.
    emulator: &'static [&'static str],
    /// The widest integer of C, in bits.
    pub widest_integer: u32,
    /// The IR's floating-point types.
    pub float_types: &'static [&'static str],
    /// Sets of features under which vectors cross calls in different ways.
    pub passing_features: &'static [&'static str],
    /// The IR's other calling conventions that have an ABI.
    pub conventions: &'static [&'static str],
    /// The attributes that pick a convention in C.
    pub c_conventions: &'static [&'static str],
    /// Whether TPDE compiles for it.
    pub has_tpde: bool,
}

pub const X86_64: Target = Target {
    name: "x86_64",
    triple: "x86_64-linux-gnu",
    data_layout: "e-i64:64-i128:128-f80:128",
    gnu_prefix: "x86_64-linux-gnu",
    c_flags: &[],
    llc_flags: &[],
    link_flags: &[],
    unusable_link_flags: &[],
    emulator: &[],
    widest_integer: 128,
    float_types: &["half", "float", "double", "x86_fp80", "fp128"],
    passing_features: &["+sse2", "+avx"],
    conventions: &["preserve_mostcc", "preserve_nonecc"],
    c_conventions: &["preserve_most"],
    has_tpde: true,
};

pub const I686: Target = Target {
    name: "i686",
    triple: "i686-linux-gnu",
    data_layout: "e-p:32:32-i128:128-f64:32:64-f80:32",
    gnu_prefix: "i686-linux-gnu",
    c_flags: &["-march=pentium4", "-mfpmath=sse"],
    llc_flags: &["-mcpu=pentium4"],
    link_flags: &[
        "-Wl,--dynamic-linker=/usr/i686-linux-gnu/lib/ld-linux.so.2",
        "-Wl,--disable-new-dtags,-rpath,/usr/i686-linux-gnu/lib",
    ],
    unusable_link_flags: &[],
    emulator: &[],
    widest_integer: 64,
    float_types: &["half", "float", "double", "x86_fp80", "fp128"],
    passing_features: &["+sse2", "+avx"],
    conventions: &["x86_stdcallcc", "x86_fastcallcc", "x86_thiscallcc"],
    c_conventions: &["regparm(1)", "regparm(3)", "stdcall", "fastcall"],
    has_tpde: false,
};

pub const ARMV7A: Target = Target {
    name: "armv7a",
    triple: "armv7a-linux-gnueabihf",
    data_layout: "e-p:32:32-i64:64-v128:64:128-a:0:32",
    gnu_prefix: "arm-linux-gnueabihf",
    c_flags: &[],
    llc_flags: &[],
    link_flags: &[],
    unusable_link_flags: &[],
    emulator: &["qemu-arm", "-L", "/usr/arm-linux-gnueabihf"],
    widest_integer: 64,
    float_types: &["half", "float", "double"],
    passing_features: &["+neon", "-neon"],
    conventions: &["arm_aapcscc"],
    c_conventions: &["pcs(\"aapcs\")"],
    has_tpde: false,
};

pub const RISCV64: Target = Target {
    name: "riscv64",
    triple: "riscv64-linux-gnu",
    data_layout: "e-i64:64-i128:128",
    gnu_prefix: "riscv64-linux-gnu",
    c_flags: &["-march=rv64gc"],
    llc_flags: &["-mattr=+m,+a,+f,+d"],
    link_flags: &["-Wl,--as-needed", "-latomic"],
    // There is no gold, and GNU ld 2.40 takes some thread-local relocations for ones that change code at load time.
    unusable_link_flags: &["-fuse-ld=gold", "-Wl,--fatal-warnings,-z,text,--as-needed"],
    emulator: &["qemu-riscv64", "-L", "/usr/riscv64-linux-gnu"],
    widest_integer: 128,
    float_types: &["float", "double"],
    passing_features: &["+m,+a,+f,+d"],
    conventions: &[],
    c_conventions: &[],
    has_tpde: false,
};

/// The targets of the `frazil` program.
pub const TARGETS: [&Target; 3] = [&X86_64, &I686, &ARMV7A];
/// The targets that a crate in `examples` has a program for.
pub const EXAMPLE_TARGETS: [&Target; 1] = [&RISCV64];

impl Target {
    /// A clang that writes bitcode without vectors. The flags that turn them off must follow the level.
    pub fn clang(&self, version: u32, flags: &[impl AsRef<std::ffi::OsStr>]) -> Command {
        let mut command = self.native_clang(version);
        command.args(flags).args(["-fno-vectorize", "-fno-slp-vectorize", "-emit-llvm"]);
        command
    }

    /// A clang that writes an object.
    pub fn native_clang(&self, version: u32) -> Command {
        let mut command = llvm("clang", version);
        command.arg(format!("--target={}", self.triple)).args(self.c_flags).args(["-w", "-c"]);
        command
    }

    /// One of the GNU programs.
    pub fn gnu(&self, tool: &str) -> Command {
        Command::new(format!("{}-{tool}", self.gnu_prefix))
    }

    /// A gcc that writes an optimised object.
    pub fn gcc(&self) -> Command {
        let mut command = self.gnu("gcc");
        command.args(self.c_flags).args(["-O2", "-w", "-Wno-psabi", "-c"]);
        command
    }

    /// Links `output`. The caller adds libraries and options.
    pub fn link(&self, objects: &[impl AsRef<Path>], output: &Path) -> Command {
        let mut command = self.gnu("gcc");
        command.args(objects.iter().map(AsRef::as_ref)).arg("-o").arg(output);
        command.args(self.link_flags).args(["-fno-use-linker-plugin", "-lm"]);
        command
    }

    pub fn is_emulated(&self) -> bool {
        !self.emulator.is_empty()
    }

    /// Runs `executable` in its own directory.
    pub fn execute(&self, executable: &Path) -> Command {
        let mut words = self.emulator.iter().map(Path::new).chain([executable]);
        let mut command = Command::new(words.next().expect("there is the executable"));
        command.args(words).current_dir(executable.parent().expect("a file is in a directory"));
        command
    }
}
