//! Writes a program for ARM as an object, on any computer.
//!
//! ```sh
//! cargo run --example arm_object -- point.o
//! arm-linux-gnueabihf-gcc point.o -o point && qemu-arm -L /usr/arm-linux-gnueabihf ./point
//! ```

use frazil::{Data, Layout, Linkage, Module, Signature, Target, Type};

pub fn module() -> frazil::Result<Module> {
    let target = Target::from_triple("armv7a-linux-gnueabihf")?.with_cpu("cortex-a7")?;
    let mut module = Module::new(&target);

    // struct point { double x, y; }, which ARM passes in two float registers.
    let double = Layout::scalar(&target, Type::F64)?;
    let point = Layout::structure(&[double.clone(), double])?;
    let offsets = [0, 1].map(|member| point.offsets()[member] as i32);

    // double length(struct point p) { return sqrt(p.x * p.x + p.y * p.y); }
    let signature = Signature::default().with_param(point.clone()).with_result(Type::F64);
    let length = module.declare_function("length", &signature, Linkage::Export)?;
    let mut f = module.define_function(length)?;
    let argument = f.param(0);
    let [x, y] = offsets.map(|offset| f.load(Type::F64, argument, offset));
    let (x_squared, y_squared) = (f.fmul(x, x), f.fmul(y, y));
    let sum = f.fadd(x_squared, y_squared);
    let root = f.sqrt(sum);
    f.ret(&[root]);
    f.finish()?;

    // int main(void) { printf("...", 3.0, 4.0, length((struct point){ 3, 4 })); return 0; }
    let signature = Signature::new(&[target.pointer_type()], &[Type::I32]).variadic();
    let printf = module.declare_function("printf", &signature, Linkage::Import)?;
    let format = module.add_data(Data::new("the length of (%g, %g) is %.1f\n\0"))?;
    let main = module.declare_function("main", &Signature::new(&[], &[Type::I32]), Linkage::Export)?;
    let mut f = module.define_function(main)?;
    let (corner, x, y) = (f.stack_slot(point.size(), point.align()), f.float(Type::F64, 3.0), f.float(Type::F64, 4.0));
    f.store(corner, offsets[0], x);
    f.store(corner, offsets[1], y);
    let (text, distance) = (f.address_of(format), f.call(length, &[corner]));
    f.call(printf, &[text, x, y, distance]);
    let success = f.int(Type::I32, 0);
    f.ret(&[success]);
    f.finish()?;
    Ok(module)
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let path = std::env::args_os().nth(1).ok_or("usage: arm_object FILE")?;
    Ok(std::fs::write(path, module()?.object()?)?)
}
