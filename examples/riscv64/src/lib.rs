//! A back end for 64-bit RISC-V. All of it is in `specs/riscv64`.

frazil::backend!("specs/riscv64");
