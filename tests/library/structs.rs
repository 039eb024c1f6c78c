//! Random structs and unions go by value between built functions and gcc's, in both directions.
//!
//! Each case has a variable `in` and a variable `out` for each parameter and for the result. A callee copies its
//! parameters to `out` and returns the result's `in`, and a caller does the rest. C then compares them, scalar by scalar.

use std::fmt::Write;

use frazil::{FunctionBuilder, Layout, Linkage, Module, Param, Signature, Target, Type, Value};
use frazil_harness::toolchain::TARGETS;

use crate::support::Random;

const CASES: usize = 250;

#[derive(Clone)]
struct CType {
    name: String,
    layout: Layout,
    scalar: Option<Type>,
    /// How C names each scalar in it. A union has those of its largest member.
    paths: Vec<String>,
}

struct Generator {
    random: Random,
    target: Target,
    scalars: Vec<(&'static str, Type)>,
    source: String,
    count: usize,
}

impl Generator {
    /// With `only`, all scalars are that one, since conventions treat such structs apart.
    fn ty(&mut self, depth: usize, only: Option<usize>) -> CType {
        if depth == 0 {
            let (name, ty) = self.scalars[only.unwrap_or_else(|| self.random.below(self.scalars.len()))];
            let paths = if ty.is_vector() {
                (0..ty.lanes()).map(|lane| format!("[{lane}]")).collect()
            } else {
                vec![String::new()]
            };
            return CType {
                name: name.into(),
                layout: Layout::scalar(&self.target, ty).unwrap(),
                scalar: Some(ty),
                paths,
            };
        }
        let (is_union, mut text, mut members) = (self.random.below(6) == 0, String::new(), Vec::new());
        for index in 0..self.random.pick(&[1, 1, 2, 2, 2, 3, 4, 5]) {
            let inner = if self.random.below(4) == 0 { depth - 1 } else { 0 };
            let (member, count) = (self.ty(inner, only), self.random.pick(&[1, 1, 1, 1, 2, 3]));
            write!(text, "{} m{index}[{count}]; ", member.name).unwrap();
            let paths = (0..count).flat_map(|at| member.paths.iter().map(move |path| format!(".m{index}[{at}]{path}")));
            members.push((member.layout.array(count).unwrap(), paths.collect::<Vec<_>>()));
        }
        let layouts: Vec<_> = members.iter().map(|member| member.0.clone()).collect();
        let layout = if is_union { Layout::union(&layouts) } else { Layout::structure(&layouts) }.unwrap();
        if is_union {
            members = members.into_iter().max_by_key(|member| member.0.size()).into_iter().collect();
        }
        self.count += 1;
        let (name, keyword) = (format!("t{}", self.count), if is_union { "union" } else { "struct" });
        writeln!(self.source, "typedef {keyword} {{ {text}}} {name};").unwrap();
        writeln!(
            self.source,
            "_Static_assert(sizeof({name}) == {} && _Alignof({name}) == {}, \"\");",
            layout.size(),
            layout.align()
        )
        .unwrap();
        CType { name, layout, scalar: None, paths: members.into_iter().flat_map(|member| member.1).collect() }
    }

    /// A struct, or a scalar that C does not widen.
    fn param(&mut self) -> CType {
        let only = (self.random.below(3) == 0).then(|| self.random.below(self.scalars.len()));
        let depth = self.random.pick(&[0, 0, 2, 2, 2]);
        let ty = self.ty(depth, only);
        let is_widened = ty.scalar.is_some_and(|ty| ty.bits() < 32 || ty == Type::F32);
        if is_widened || !self.is_supported(&ty) { self.param() } else { ty }
    }

    fn is_supported(&self, ty: &CType) -> bool {
        let mut module = Module::new(&self.target);
        let id = module.declare_function("f", &Signature::default().with_param(ty.param()), Linkage::Local).unwrap();
        module.define_function(id).err().is_none_or(|error| !error.to_string().contains("such a vector or float"))
    }

    fn case(&mut self, module: &mut Module, case: usize) {
        let types: Vec<_> = (0..2 + self.random.below(9)).map(|_| self.param()).collect();
        let (result, params) = types.split_first().unwrap();
        let named = if self.random.below(4) == 0 { 1 + self.random.below(params.len()) } else { usize::MAX };
        let signature_of = |named| {
            let add = |so_far: Signature, (index, ty): (usize, &CType)| {
                let longer = so_far.with_param(ty.param());
                if index + 1 == named { longer.variadic() } else { longer }
            };
            params.iter().enumerate().fold(Signature::default().with_result(result.param()), add)
        };
        let place = |f: &mut FunctionBuilder<'_>, side: &str, index: usize| {
            let data = f.module().declare_data(&format!("{side}{case}_{index}"), Linkage::Import).unwrap();
            f.address_of(data)
        };
        let get = |f: &mut FunctionBuilder<'_>, index: usize| {
            let address = place(f, "in", index);
            types[index].scalar.map_or(address, |ty| f.load(ty, address, 0))
        };
        let put = |f: &mut FunctionBuilder<'_>, index: usize, value: Value| {
            let (address, ty) = (place(f, "out", index), &types[index]);
            if ty.scalar.is_some() { f.store(address, 0, value) } else { f.memcpy(address, value, ty.layout.size()) }
        };
        let take = module.declare_function(&format!("take{case}"), &signature_of(usize::MAX), Linkage::Export).unwrap();
        let mut f = module.define_function(take).unwrap();
        for index in 0..params.len() {
            let value = f.param(index);
            put(&mut f, index + 1, value);
        }
        let value = get(&mut f, 0);
        f.ret(&[value]);
        f.finish().unwrap();

        let signature = Signature::new(&[self.target.pointer_type()], &[]);
        let give = module.declare_function(&format!("give{case}"), &signature, Linkage::Export).unwrap();
        let mut f = module.define_function(give).unwrap();
        let (callee, arguments): (_, Vec<_>) = (f.param(0), (1..types.len()).map(|index| get(&mut f, index)).collect());
        let value = f.call_indirect(&signature_of(named), callee, &arguments);
        put(&mut f, 0, value);
        f.ret(&[]);
        f.finish().unwrap();
        self.write_case(case, &types, named);
    }

    fn write_case(&mut self, case: usize, types: &[CType], named: usize) {
        let (mut fill, mut compare, mut body, out) = (String::new(), String::new(), String::new(), &mut self.source);
        for (index, ty) in types.iter().enumerate() {
            writeln!(out, "{} in{case}_{index}, out{case}_{index};", ty.name).unwrap();
            for path in &ty.paths {
                write!(fill, "in{case}_{index}{path} = next(); ").unwrap();
                write!(compare, "in{case}_{index}{path} == out{case}_{index}{path} && ").unwrap();
            }
            let value = if index > named { format!("va_arg(list, {})", ty.name) } else { format!("p{index}") };
            body.extend((index > 0).then(|| format!("out{case}_{index} = {value}; ")));
        }
        let list = |count: usize, word: &dyn Fn(usize) -> String| {
            (1..types.len()).take(count).map(word).collect::<Vec<_>>().join(", ")
        };
        let declared = |count| list(count, &|index| format!("{} p{index}", types[index].name));
        let (dots, start) = if named == usize::MAX {
            ("", String::new())
        } else {
            (", ...", format!("va_list list; va_start(list, p{named}); "))
        };
        let (result, arguments) = (&types[0].name, list(usize::MAX, &|index| format!("in{case}_{index}")));
        writeln!(out, "{result} take{case}({}); void give{case}(void *);", declared(usize::MAX)).unwrap();
        writeln!(out, "{result} peer{case}({}{dots}) {{ {start}{body}return in{case}_0; }}", declared(named)).unwrap();
        writeln!(out, "void case{case}(void) {{ for (int way = 0; way < 2; way++) {{ {fill}").unwrap();
        writeln!(out, "if (way) give{case}(peer{case}); else out{case}_0 = take{case}({arguments});").unwrap();
        writeln!(out, "if (!({compare}1)) printf(\"case {case}, way %d\\n\", way); }} }}").unwrap();
    }
}

impl CType {
    fn param(&self) -> Param {
        self.scalar.map_or_else(|| self.layout.clone().into(), Param::from)
    }
}

#[test]
fn structs_travel_as_gcc_has_them() {
    for tools in TARGETS {
        let mut scalars = vec![("char", Type::I8), ("short", Type::I16), ("int", Type::I32), ("long long", Type::I64)];
        scalars.extend([("float", Type::F32), ("double", Type::F64)].repeat(2));
        scalars.extend(tools.float_types.contains(&"x86_fp80").then_some(("long double", Type::F80)));
        scalars.extend((tools.widest_integer == 128).then_some(("__int128", Type::I128)));
        scalars.push(("v4si", Type::V4I32));
        // The baselines of the 32-bit targets pass vectors lane by lane.
        let cpu = if tools.is_emulated() { "cortex-a15" } else { "pentium4" };
        let target = Target::from_triple(tools.triple).unwrap().with_cpu(cpu).unwrap().with_verifier(true);
        let source = "#include <stdarg.h>\n#include <stdio.h>\n\
            typedef int v4si __attribute__((vector_size(16)));\n\
            static long long next(void) { static unsigned long long n; return n += 0x9E3779B97F4A7C15; }\n"
            .into();
        let (mut module, mut generator) =
            (Module::new(&target), Generator { random: Random::new(1), target, scalars, source, count: 0 });
        (0..CASES).for_each(|case| generator.case(&mut module, case));
        let calls: String = (0..CASES).map(|case| format!("case{case}(); ")).collect();
        let (source, folder) = (
            format!("{}int main(void) {{ {calls}puts(\"done\"); }}", generator.source),
            tempfile::tempdir().unwrap().keep(),
        );
        let printed = crate::run_with_c(tools, &module.object().unwrap(), &source, &folder);
        assert!(printed == "done\n", "{}, in {}:\n{printed}", tools.name, folder.display());
        std::fs::remove_dir_all(folder).unwrap();
    }
}
